use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
};

use framestep_client::{Client, Config, env};
use tempfile::TempDir;

use super::{Cli, eventually};

/// Hundreds of daemons come and go, and none needs room set aside on disk.
const SMALL_STORE: &str = "ballast_bytes = 0\nfree_space_floor = 0";

/// A real `framestepd` in a folder of its own, killed when this is dropped.
pub struct TestDaemon {
    address: String,
    token: Option<String>,
    /// Behind a proxy, the node on which this test's owners stay.
    node: Option<String>,
    folder: TempDir,
    process: Option<Child>,
    /// Its environment variables, from the next restart on.
    pub variables: Vec<(&'static str, String)>,
}

impl TestDaemon {
    /// A daemon with the default config, or the endpoint in `FRAMESTEP_TEST_ADDR`, which other tests share.
    pub async fn start() -> Self {
        let Some(address) = env::get("FRAMESTEP_TEST_ADDR") else { return Self::alone().await };
        let (token, folder) = (env::get("FRAMESTEP_TEST_TOKEN"), TempDir::new().unwrap());
        let mut endpoint =
            Self { address, token, node: None, folder, process: None, variables: Vec::new() };
        endpoint.node = Some(endpoint.new_owner().node().await.unwrap().name);
        endpoint
    }

    /// A daemon with the default config that no other test uses.
    pub async fn alone() -> Self {
        Self::with_config("").await
    }

    /// On a free port. Its owners use the first token in `config`, if there is one.
    pub async fn with_config(config: &str) -> Self {
        Self::launch(config, |_| "127.0.0.1:0".into()).await
    }

    /// On a Unix socket, which no other test can take while the daemon is down for a restart.
    pub async fn restartable(config: &str) -> Self {
        Self::launch(config, |folder| {
            if cfg!(unix) {
                format!("unix:{}", folder.join("socket").display())
            } else {
                "127.0.0.1:0".into()
            }
        })
        .await
    }

    async fn launch(config: &str, address: fn(&Path) -> String) -> Self {
        let folder = TempDir::new().unwrap();
        let mut daemon = Self {
            address: address(folder.path()),
            token: None,
            node: None,
            folder,
            process: None,
            variables: Vec::new(),
        };
        daemon.set_config(config);
        daemon.restart().await;
        daemon
    }

    /// Takes effect at the next restart.
    pub fn set_config(&mut self, config: &str) {
        let mut config: toml::Table = config.parse().unwrap();
        config.entry("store").or_insert(SMALL_STORE.parse::<toml::Table>().unwrap().into());
        self.token = config
            .get("tokens")
            .and_then(|tokens| Some(tokens.get(0)?.get("token")?.as_str()?.into()));
        fs::write(self.path("config.toml"), config.to_string()).unwrap();
    }

    /// `framestepd`, untouched by the environment of whoever runs the tests.
    pub fn program() -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_framestepd"));
        super::cli::clear_environment(&mut command).stdin(Stdio::null());
        command
    }

    /// Starts the daemon again after [`Self::kill`] or [`Self::stop`], with the same address and data.
    pub async fn restart(&mut self) {
        assert!(self.try_restart().await, "the daemon ended");
    }

    /// Says whether it started.
    pub async fn try_restart(&mut self) -> bool {
        assert!(self.process.is_none(), "the daemon still runs");
        let log = File::create(self.path("log")).unwrap();
        let mut command = Self::program();
        command
            .envs(self.variables.iter().cloned())
            .args(["--listen", &self.address])
            .arg("--config")
            .arg(self.path("config.toml"))
            .arg("--data-dir")
            .arg(self.data_dir());
        self.process = Some(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap());
        eventually("the daemon listens", async || {
            self.process.take_if(|process| process.try_wait().unwrap().is_some()).is_some()
                || announced_address(&self.log()).map(|address| self.address = address).is_some()
        })
        .await;
        self.process.is_some()
    }

    /// The most resident memory that it has had, in bytes.
    #[cfg(target_os = "linux")]
    pub fn peak_memory(&self) -> u64 {
        let id = self.process.as_ref().unwrap().id();
        let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap();
        let (_, rest) = status.split_once("VmHWM:").expect("the daemon runs");
        rest.split_whitespace().next().unwrap().parse::<u64>().unwrap() << 10
    }

    /// As `kill -9` does.
    pub fn kill(&mut self) {
        let mut process = self.process.take().expect("this test does not own a running daemon");
        process.kill().unwrap();
        process.wait().unwrap();
    }

    /// Asks for a graceful shutdown, and waits for it.
    #[cfg(unix)]
    pub async fn stop(&mut self) -> ExitStatus {
        let process = self.process.as_mut().expect("this test does not own a running daemon");
        super::cli::terminate(process);
        eventually("the daemon stops", async || process.try_wait().unwrap().is_some()).await;
        self.process.take().unwrap().wait().unwrap()
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    /// A file in the daemon's folder, beside `config.toml`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn data_dir(&self) -> PathBuf {
        self.path("data")
    }

    /// All that it has printed since it last started.
    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap_or_default()
    }

    /// A fresh owner on a connection of its own.
    pub fn new_owner(&self) -> Client {
        self.new_owner_at(&self.address)
    }

    /// The same by way of another address, such as a proxy's.
    pub fn new_owner_at(&self, address: &str) -> Client {
        let client =
            Client::new(Config { token: self.token.clone(), ..Config::new(address) }).unwrap();
        self.node.as_ref().map_or_else(|| client.clone(), |node| client.on_node(node))
    }

    /// A fresh user at a shell.
    pub fn cli(&self) -> Cli {
        Cli::new()
            .with(env::ADDR, &self.address)
            .with(env::TOKEN, self.token.as_deref().unwrap_or_default())
    }
}

fn announced_address(log: &str) -> Option<String> {
    let (line, _) = log.split_once("listening on ")?.1.split_once('\n')?;
    line.split([' ', ',']).next().map(Into::into)
}

impl Drop for TestDaemon {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("---- the daemon's log ----\n{}", self.log());
        }
        if let Some(process) = &mut self.process {
            // It may have ended already, which the test has seen for itself.
            let _ = process.kill().and_then(|()| process.wait());
        }
    }
}
