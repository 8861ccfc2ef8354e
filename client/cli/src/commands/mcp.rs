use std::path::PathBuf;

use framestep_client::env;

use crate::{
    context::{Context, OwnDaemon},
    failure::{Exit, Failure, Result},
    interrupt::Interrupts,
    output::Output,
};

#[derive(clap::Args)]
pub struct Mcp {
    /// The only folder in which the tools read and write files
    #[arg(long, value_name = "DIR", default_value = ".")]
    workspace: PathBuf,
}

impl Mcp {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let mut interrupts = Interrupts::listen()?;
        let daemon = match env::get(env::GRANT) {
            Some(_) => OwnDaemon { client: context.owner()?, private: None },
            None => context.own_daemon().await?,
        };
        let options = framestep_mcp::Options {
            client: daemon.client.clone(),
            workspace: self.workspace,
            daemon_is_private: daemon.private.is_some(),
        };
        framestep_mcp::serve(options, interrupts.next()).await.map(|()| Output::silent()).map_err(
            |problem| {
                let is_usage = problem.reason == "invalid_argument";
                Failure::new(
                    if is_usage { Exit::BAD_INPUT } else { Exit::REFUSED },
                    &problem.reason,
                    &problem,
                )
            },
        )
    }
}
