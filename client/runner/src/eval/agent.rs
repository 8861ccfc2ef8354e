//! An agent's processes: started with a grant and no other credential, and ended together.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, Read, Write},
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use framestep_client::env;
use tokio::{
    process::{Child, Command},
    task::JoinHandle,
    time::timeout,
};

/// What one attempt may add to its log; an agent that prints for ever must not fill the disk.
const MAX_LOG_BYTES: u64 = 16 << 20;
/// Between being asked to end and being killed.
const GRACE: Duration = Duration::from_secs(2);

/// Dropping it kills the agent.
pub struct Process {
    child: Child,
    group: Group,
    logging: JoinHandle<io::Result<()>>,
}

impl Process {
    pub fn start(
        words: &[String],
        home: &Path,
        variables: Vec<(String, OsString)>,
        log: File,
    ) -> io::Result<Self> {
        // Whether a relative program is found from the old folder or the new differs between systems.
        let is_path = Path::new(&words[0]).components().count() > 1;
        let mut command =
            Command::new(if is_path { home.join(&words[0]) } else { words[0].clone().into() });
        let (output, pipe) = io::pipe()?;
        command.args(&words[1..]).current_dir(home).kill_on_drop(true);
        command.stdin(Stdio::null()).stdout(pipe.try_clone()?).stderr(pipe);
        command
            .env("PATH", path_with_framestep())
            .envs(variables)
            .env_remove(env::TOKEN)
            .env_remove(env::OWNER);
        let group = Group::around(&mut command)?;
        let child = command.spawn()?;
        Ok(Self { child, group, logging: tokio::task::spawn_blocking(|| keep_log(output, log)) })
    }

    pub async fn exit(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Ends the agent and all that it started.
    pub async fn end(mut self) {
        if self.group.ask_to_end() {
            let _in_time = timeout(GRACE, self.child.wait()).await;
        }
        self.group.kill().await;
        let _gone_already = self.child.kill().await;
        // A process that left the group may hold the pipe open for ever.
        let _written = timeout(GRACE, self.logging).await;
    }
}

/// Last, so that this program's folder hides none of the user's own tools.
fn path_with_framestep() -> OsString {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let ours = std::env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
    std::env::join_paths(std::env::split_paths(&path).chain(ours)).unwrap_or(path)
}

fn keep_log(mut output: impl Read, mut log: File) -> io::Result<()> {
    let kept = io::copy(&mut output.by_ref().take(MAX_LOG_BYTES), &mut log);
    if kept.as_ref().is_ok_and(|&bytes| bytes == MAX_LOG_BYTES) {
        let _ = writeln!(log, "\n[the log is cut at {MAX_LOG_BYTES} bytes]");
    }
    io::copy(&mut output, &mut io::sink()).and(kept).map(drop)
}

/// A process group, led by a shell that kills it once its input closes. So the group ends however
/// this process does, `kill -9` included, and its id cannot pass to a stranger while it is held.
#[cfg(unix)]
struct Group(Child);

#[cfg(unix)]
impl Group {
    fn around(command: &mut Command) -> io::Result<Self> {
        let mut leader = Command::new("/bin/sh");
        leader
            .args(["-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0"])
            .env_clear()
            .process_group(0);
        let leader =
            leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        command.process_group(leader.id().ok_or(io::ErrorKind::NotFound)? as i32);
        Ok(Self(leader))
    }

    fn signal(&self, signal: rustix::process::Signal) -> bool {
        let id = self.0.id().and_then(|id| rustix::process::Pid::from_raw(id as i32));
        id.is_some_and(|id| rustix::process::kill_process_group(id, signal).is_ok())
    }

    fn ask_to_end(&self) -> bool {
        self.signal(rustix::process::Signal::TERM)
    }

    async fn kill(&mut self) {
        self.signal(rustix::process::Signal::KILL);
        let _killed = self.0.wait().await;
    }
}

/// Only the agent's first process is ended. Any others lose their grant.
#[cfg(not(unix))]
struct Group;

#[cfg(not(unix))]
impl Group {
    fn around(_: &mut Command) -> io::Result<Self> {
        Ok(Self)
    }

    fn ask_to_end(&self) -> bool {
        false
    }

    async fn kill(&mut self) {}
}
