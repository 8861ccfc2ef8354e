use std::{ffi::OsString, io, path::Path, process::ExitStatus, time::Duration};

use framestep_client::env;
use tokio::process::{Child, Command};

use crate::{
    interrupt::{Interrupt, Interrupts},
    prelude::*,
};

/// The command makes the sessions, so their leases are learned only by asking.
const RENEW_INTERVAL: Duration = Duration::from_millis(400);

#[derive(clap::Args)]
pub struct Exec {
    /// Gets FRAMESTEP_OWNER and FRAMESTEP_ADDR; its exit code becomes ours
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Exec {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let client = context.fresh_owner()?;
        // A wrong address or token is found now, and not halfway through the command.
        client.renew_all().await?;
        let leases = client.keep_alive_every(RENEW_INTERVAL);

        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .env(env::OWNER, client.owner_key())
            .env(env::ADDR, client.address())
            .env_remove(env::GRANT);
        let status = supervise(command, Interrupts::listen()?)
            .await
            .map_err(|error| Failure::file(Path::new(&self.command[0]), &error))?;

        drop(leases);
        let left_open = match client.close_all().await {
            Ok(closed) => closed.unreached.into_iter().map(|node| node.error).collect(),
            Err(error) => vec![error],
        };
        let warnings = left_open
            .iter()
            .map(|error| format!("sessions may stay open until their leases end: {error}"));
        Ok(Output::silent().warnings(warnings).exit(exit_of(status)))
    }
}

/// Outlives the signals that end the command, passing them on, so that the sessions can still be closed.
async fn supervise(mut command: Command, mut interrupts: Interrupts) -> io::Result<ExitStatus> {
    let mut child = command.spawn()?;
    loop {
        tokio::select! {
            status = child.wait() => return status,
            interrupt = interrupts.next_kind() => pass_on(interrupt, &child),
        }
    }
}

#[cfg(unix)]
fn pass_on(interrupt: Interrupt, child: &Child) {
    use rustix::process::{Pid, Signal, kill_process};
    let signal = match interrupt {
        // A terminal sends Ctrl-C to the command itself.
        Interrupt::CtrlC if io::IsTerminal::is_terminal(&io::stdin()) => return,
        Interrupt::CtrlC => Signal::INT,
        Interrupt::Terminate => Signal::TERM,
        Interrupt::HangUp => Signal::HUP,
    };
    if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id as i32)) {
        // It fails only when the command has just ended.
        let _ = kill_process(pid, signal);
    }
}

#[cfg(not(unix))]
fn pass_on(_: Interrupt, _: &Child) {}

/// As a shell gives it: 128 and the number, for a command ended by a signal.
fn exit_of(status: ExitStatus) -> Exit {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Exit(128 + signal as u8);
    }
    Exit(status.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX))
}
