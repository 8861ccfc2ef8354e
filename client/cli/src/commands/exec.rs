use std::{ffi::OsString, io, path::Path, process::ExitStatus, time::Duration};

use framestep_client::env;
use tokio::process::{Child, Command};

use crate::{
    context::Context,
    failure::{Exit, Failure, Result},
    output::Output,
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
        // A wrong address or token is found now, and not halfway through the job.
        client.renew_all().await?;
        let leases = client.keep_alive_every(RENEW_INTERVAL);

        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .env(env::OWNER, client.owner_key())
            .env(env::ADDR, client.address())
            .env_remove(env::GRANT);
        let status = supervise(command)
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

/// Outlives the signals that end a job, passing them on, so that the sessions can still be closed.
#[cfg(unix)]
async fn supervise(mut command: Command) -> io::Result<ExitStatus> {
    use std::io::IsTerminal;

    use rustix::process::{Pid, Signal, kill_process};
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut child: Child = command.spawn()?;
    loop {
        let passed_on = tokio::select! {
            status = child.wait() => return status,
            // A terminal sends Ctrl-C to the command itself.
            _ = interrupt.recv() => (!io::stdin().is_terminal()).then_some(Signal::INT),
            _ = terminate.recv() => Some(Signal::TERM),
            _ = hangup.recv() => Some(Signal::HUP),
        };
        if let Some((pid, signal)) =
            child.id().and_then(|id| Pid::from_raw(id as i32)).zip(passed_on)
        {
            // It fails only when the command has just ended.
            let _ = kill_process(pid, signal);
        }
    }
}

#[cfg(not(unix))]
async fn supervise(mut command: Command) -> io::Result<ExitStatus> {
    let mut child: Child = command.spawn()?;
    loop {
        tokio::select! {
            status = child.wait() => return status,
            interrupt = tokio::signal::ctrl_c() => interrupt?,
        }
    }
}

/// As a shell gives it: 128 and the number, for a command ended by a signal.
fn exit_of(status: ExitStatus) -> Exit {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Exit(128 + signal as u8);
    }
    Exit(status.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX))
}
