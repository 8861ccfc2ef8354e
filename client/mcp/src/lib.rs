//! Framestep's tools for coding agents, served over standard input and output.
//!
//! A tool is a struct of its arguments in `tools`, whose doc comments are what the model reads.

mod arguments;
mod local_store;
mod output;
mod prelude;
mod problem;
mod script;
mod server;
mod subject;
mod tools;
mod views;
mod workspace;

use std::{path::PathBuf, pin::pin, sync::Arc};

use framestep_client::{Client, HasMoment};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
};

pub use crate::problem::Problem;
use crate::{
    server::{Call, Server},
    tools::Access,
    workspace::Workspace,
};

const OWNER_INSTRUCTIONS: &str = "Plays Game Boy ROMs frame by frame; nothing moves between calls. \
    Play: emulator_run with recording:{}, then emulator_step; describe:true gives the scene in words. \
    In a GB Studio game, emulator_act walks, talks, reads and chooses. \
    Fix: emulator_explain names the line behind a crash or a hang, and emulator_why who wrote a \
    value. emulator_explore plays unaided, to find the bugs that you did not. \
    Retest: emulator_scenario saves what you played as a test, and runs it on each new build. \
    A session or a recording defaults to the newest. emulator_help explains all of a tool's arguments.";
const GRANT_INSTRUCTIONS: &str = "You hold one running Game Boy game; nothing moves between calls. \
    Look with emulator_observe and play with emulator_step.";
/// It shows a model none of the pictures of a result that has structured content.
const CODEX: &str = "codex-mcp-client";

pub struct Options {
    /// A fresh owner, or the holder of a grant.
    pub client: Client,
    /// The only folder in which files are read and written.
    pub workspace: PathBuf,
    /// The daemon ends with this process, so recordings and checkpoints are copied to the workspace.
    pub daemon_is_private: bool,
}

struct Handler {
    server: Arc<Server>,
    access: Access,
    instructions: String,
}

/// Serves until standard input ends or `stop` is ready, then closes this owner's sessions.
pub async fn serve(options: Options, stop: impl Future<Output = ()>) -> Result<(), Problem> {
    let workspace = Workspace::open(&options.workspace)?;
    let server = Arc::new(Server::new(options.client, workspace, options.daemon_is_private));
    let handler = Handler::new(server.clone()).await?;
    let _leases = server.client.keep_alive();

    let talk = async {
        match handler.serve((tokio::io::stdin(), tokio::io::stdout())).await {
            Ok(service) => service.waiting().await.map(drop).map_err(|error| error.to_string()),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(format!("{error}; this command is for an MCP client to start")),
        }
    };
    let talked = tokio::select! {
        talked = talk => talked.map_err(Problem::invalid),
        () = pin!(stop) => Ok(()),
        never = server.copy_running_recordings() => match never {},
    };
    server.close_all().await.and(talked)
}

impl Handler {
    async fn new(server: Arc<Server>) -> Result<Self, Problem> {
        if server.client.granted_session_id().is_none() {
            return Ok(Self {
                server,
                access: Access::Owner,
                instructions: OWNER_INSTRUCTIONS.into(),
            });
        }
        let session = server.client.granted_session().await?;
        let sees_memory = !session.info().moment().state_digest.is_empty();
        let task =
            session.info().task.as_ref().map(|task| format!(" Your task: {}", task.instructions));
        server.add(session, Vec::new());
        Ok(Self {
            server,
            access: if sees_memory { Access::Inspect } else { Access::Play },
            instructions: format!("{GRANT_INSTRUCTIONS}{}", task.unwrap_or_default()),
        })
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("framestep", env!("CARGO_PKG_VERSION")))
            .with_instructions(&self.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::list(self.access)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default().into();
        let is_codex = context.client_info().is_some_and(|client| client.name == CODEX);
        let call = Call { server: &self.server, cancelled: context.ct };
        let Some(outcome) = tools::call(&request.name, arguments, &call).await else {
            let message = format!("there is no tool {:?}; tools/list names them", request.name);
            return Err(ErrorData::invalid_params(message, None));
        };
        let output = outcome.unwrap_or_else(Into::into).warn(self.server.take_copy_trouble());
        let is_structured = !(is_codex && output.has_images());
        let mut result = output.into_result();
        result.structured_content.take_if(|_| !is_structured);
        Ok(result.into())
    }
}
