use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    process::{Command, Output, Stdio},
    sync::Arc,
};

use framestep_demo::Build;
use serde_json::Value;
use tempfile::TempDir;

/// A user at a shell, with a home and a working folder of their own. Clones share the folder.
#[derive(Clone)]
pub struct Cli {
    folder: Arc<TempDir>,
    environment: BTreeMap<String, String>,
}

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    pub exit: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            exit: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

pub(super) fn clear_environment(command: &mut Command) -> &mut Command {
    let interferes = |name: &str| {
        ["FRAMESTEP_", "XDG_", "OTEL_", "GITHUB_", "CLICOLOR"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    for (name, _) in std::env::vars_os().filter(|(name, _)| interferes(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command.env_remove("CI").env_remove("RUST_LOG").env_remove("TRACEPARENT")
}

#[cfg(unix)]
pub fn signal(process: &std::process::Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(process), signal).unwrap();
}

/// Sends SIGTERM.
#[cfg(unix)]
pub fn terminate(process: &std::process::Child) {
    signal(process, rustix::process::Signal::TERM);
}

impl Cli {
    /// With no daemon named. `TestDaemon::cli` gives one that has a daemon.
    pub fn new() -> Self {
        Self { folder: Arc::new(TempDir::new().unwrap()), environment: BTreeMap::new() }
    }

    /// With one more environment variable.
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut cli = self.clone();
        cli.environment.insert(name.into(), value.into());
        cli
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        framestep_client::write_atomically(self.path(name), bytes.as_ref()).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes `tiny.gb` and `tiny.sym`.
    pub fn with_tiny(self, rom: Vec<u8>) -> Self {
        self.write("tiny.gb", rom);
        self.write("tiny.sym", super::tiny::SYMBOLS);
        self
    }

    /// Writes `NAME.gb` with its symbol files beside it: `healthy.gb`, `slow.gb` or `moved.gb`.
    pub fn with_build(self, build: Build) -> Self {
        for (extension, bytes) in [("gb", build.rom), ("noi", build.noi), ("cdb", build.cdb)] {
            self.write(&format!("{}.{extension}", build.name), bytes);
        }
        self
    }

    /// `framestep` with the arguments in `line`, split as a shell would. `$FRAMESTEP` names the
    /// program for commands that it runs.
    pub fn command(&self, line: &str) -> Command {
        let program = env!("CARGO_BIN_EXE_framestep");
        let mut command = Command::new(program);
        clear_environment(&mut command).args(shlex::split(line).expect("a quote is not closed"));
        command.env("HOME", self.path("home")).env("FRAMESTEP", program).envs(&self.environment);
        command
            .current_dir(self.folder.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Asserts the exit code, and that nothing of the program's insides shows.
    #[track_caller]
    pub fn exits(&self, exit: i32, line: &str) -> Ran {
        let ran = Ran::from(self.command(line).output().unwrap());
        assert_eq!(ran.exit, exit, "framestep {line}\n{}{}", ran.stdout, ran.stderr);
        for leak in ["panicked", "stack backtrace", "status: ", "code: ", "MetadataMap", "os error"]
        {
            assert!(!ran.stderr.contains(leak), "framestep {line}\n{}", ran.stderr);
        }
        ran
    }

    /// The standard output of a command that succeeds, without its last line end.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.exits(0, line).stdout.trim_end().into()
    }

    /// The standard error of a command that fails and prints no result.
    #[track_caller]
    pub fn fails(&self, exit: i32, line: &str) -> String {
        let ran = self.exits(exit, line);
        assert_eq!(ran.stdout, "", "framestep {line}");
        ran.stderr
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.json_exits(0, line)
    }

    /// Runs with `--json`, and asserts that standard output is one object.
    #[track_caller]
    pub fn json_exits(&self, exit: i32, line: &str) -> Value {
        let stdout = self.exits(exit, &format!("{line} --json")).stdout;
        let object: Value = serde_json::from_str(&stdout)
            .unwrap_or_else(|error| panic!("framestep {line}: {error}\n{stdout}"));
        assert!(object.is_object(), "framestep {line}\n{stdout}");
        object
    }
}
