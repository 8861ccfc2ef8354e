//! The `framestep` command line: it parses, calls a library and prints.
//!
//! A command is a module in `commands` and a variant of its `Command`. It gets a `Context`, and
//! returns an `Output` or a `Failure`, which are printed here for people or as JSON.

mod commands;
mod context;
mod failure;
mod interrupt;
mod json;
mod output;
mod parse;
mod pictures;
mod text;

use std::{error::Error, process::ExitCode, time::Duration};

use clap::Parser;

use crate::{commands::Command, context::Context, failure::Failure};

/// A daemon inside this process, for commands that are given no address.
pub struct PrivateDaemon {
    pub address: String,
    pub token: String,
    /// Dropping it stops the daemon.
    pub guard: Box<dyn Send>,
}

/// Given a directory, the daemon keeps its data there for the next one.
type StartPrivateDaemon =
    fn(Option<&std::path::Path>) -> Result<PrivateDaemon, Box<dyn Error + Send + Sync>>;

const ENVIRONMENT_HELP: &str = "\
Environment:
  FRAMESTEP_ADDR, FRAMESTEP_TOKEN    the daemon, and its bearer token
  FRAMESTEP_OWNER                    any secret text; only its holder sees the sessions it makes
  FRAMESTEP_GRANT                    stands in for token and owner on one session
  FRAMESTEP_CA, _CERT, _KEY          PEM files for TLS and mutual TLS

Exit: 0 done, 1 a check failed, 2 bad usage or input, 3 undecided, 4 refused or unreachable.
New here? Try `framestep demo`.";

/// Run, step, record and inspect Game Boy games on a Framestep daemon.
#[derive(Parser)]
#[command(name = "framestep", bin_name = "framestep", version, after_help = ENVIRONMENT_HELP, max_term_width = 100)]
struct Cli {
    #[command(flatten, next_help_heading = "Options of every command")]
    globals: Globals,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Args)]
struct Globals {
    /// The daemon: HOST:PORT, https://HOST:PORT or unix:PATH [default: FRAMESTEP_ADDR, or 127.0.0.1:7224]
    #[arg(long, global = true)]
    addr: Option<String>,
    /// Print one JSON object, for errors too
    #[arg(long, global = true)]
    json: bool,
    /// How long to go on resending a call that got no answer [default: 30s]
    #[arg(long, global = true, value_name = "TIME", value_parser = parse::duration)]
    retry_for: Option<Duration>,
}

/// Runs the command that the process's arguments name. `start_private_daemon` may block.
pub fn main(start_private_daemon: StartPrivateDaemon) -> ExitCode {
    let Cli { globals, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage(&error),
    };
    let context = Context::new(globals, start_private_daemon);
    let run = || {
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build();
        let runtime = runtime
            .map_err(|error| Failure::unavailable(format!("cannot start threads: {error}")))?;
        let outcome = runtime.block_on(command.run(&context));
        runtime.shutdown_background();
        outcome?.print(context.json())
    };
    run().unwrap_or_else(|failure| failure.print(context.json())).into()
}

fn usage(error: &clap::Error) -> ExitCode {
    let wants_json =
        std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json");
    if wants_json && error.use_stderr() {
        let text = error.to_string();
        let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        return Failure::usage(cause.trim()).print(true).into();
    }
    // Nobody is left to tell about a closed pipe.
    let _ = error.print();
    ExitCode::from(error.exit_code() as u8)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_flags_or_commands_collide() {
        super::Cli::command().debug_assert();
    }
}
