//! The `framestep` command line: it parses, calls a library and prints.
//!
//! A command is a module in `commands` and a line in the table there. It gets a `Context`, and
//! returns an `Output` or a `Failure`, which are printed here for people or as JSON.

mod commands;
mod context;
mod failure;
mod interrupt;
mod link;
mod output;
mod parse;
mod pictures;
mod prelude;
mod subject;
mod text;

use std::process::ExitCode;

use clap::FromArgMatches;

pub use crate::context::PrivateDaemon;
use crate::{
    commands::Cli,
    context::{Context, StartPrivateDaemon},
    failure::Failure,
    link::LinkFlags,
    output::print_failure,
};

/// Runs the command that the process's arguments name. `start_private_daemon` may block.
pub fn main(start_private_daemon: StartPrivateDaemon) -> ExitCode {
    let parse = |matches| Ok((Cli::from_arg_matches(&matches)?, LinkFlags::of(&matches)));
    let (Cli { globals, command }, link) = match Cli::whole().try_get_matches().and_then(parse) {
        Ok(parsed) => parsed,
        Err(error) => return usage(&error),
    };
    let context = Context::new(globals, link, start_private_daemon);
    let run = || {
        let runtime = tokio::runtime::Runtime::new()
            .map_err(|error| Failure::unavailable(format!("cannot start threads: {error}")))?;
        let outcome = runtime.block_on(command.run(&context));
        runtime.shutdown_background();
        outcome?.print(context.json())
    };
    run().unwrap_or_else(|failure| print_failure(failure, context.json())).into()
}

fn usage(error: &clap::Error) -> ExitCode {
    let wants_json =
        std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json");
    if wants_json && error.use_stderr() {
        let text = error.to_string();
        let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        return print_failure(Failure::usage(cause.trim()), true).into();
    }
    // Nobody is left to tell about a closed pipe.
    let _ = error.print();
    ExitCode::from(error.exit_code() as u8)
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_flags_or_commands_collide() {
        super::Cli::whole().debug_assert();
    }
}
