use std::path::PathBuf;

use framestep_client::env;

use crate::{context::OwnDaemon, interrupt::Interrupts, prelude::*};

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
        match framestep_mcp::serve(options, interrupts.next()).await {
            Ok(()) => Ok(Output::silent()),
            Err(problem) if problem.is_invalid_argument() => Err(Failure::usage(problem)),
            Err(problem) => Err(Failure::new(Exit::REFUSED, &problem.reason, &problem)),
        }
    }
}
