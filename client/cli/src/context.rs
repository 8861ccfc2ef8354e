//! Which daemon a command talks to, and as whom.

use std::{
    error::Error,
    path::{Path, PathBuf},
    time::Duration,
};

use framestep_client::{Client, Config, Session, env};
use framestep_recording::Archive;
use framestep_toolkit::{archive, owner::read_or_make_key};
use framestep_types::SessionId;

use crate::{
    failure::{Exit, Failure, Result},
    link::LinkFlags,
    parse,
};

/// A daemon inside this process, for commands that are given no address.
pub struct PrivateDaemon {
    pub address: String,
    pub token: String,
    /// Dropping it stops the daemon.
    pub guard: Box<dyn Send>,
}

/// Given a directory, the daemon keeps its data there for the next one.
pub type StartPrivateDaemon =
    fn(Option<&Path>) -> Result<PrivateDaemon, Box<dyn Error + Send + Sync>>;

#[derive(clap::Args)]
pub struct Globals {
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

pub struct Context {
    globals: Globals,
    pub link: LinkFlags,
    start_private_daemon: StartPrivateDaemon,
}

/// A fresh owner, and the private daemon that it lives on when no other was named.
pub struct OwnDaemon {
    pub client: Client,
    pub private: Option<PrivateDaemon>,
}

impl Context {
    pub fn new(
        globals: Globals,
        link: LinkFlags,
        start_private_daemon: StartPrivateDaemon,
    ) -> Self {
        Self { globals, link, start_private_daemon }
    }

    pub fn json(&self) -> bool {
        self.globals.json
    }

    /// The address given by `--addr` or the environment.
    pub fn named_address(&self) -> Option<String> {
        self.globals.addr.clone().or_else(|| env::get(env::ADDR))
    }

    fn config(&self) -> Config {
        let config = Config::from_env();
        Config {
            address: self.named_address().unwrap_or(config.address),
            patience: self.globals.retry_for.unwrap_or(config.patience),
            ..config
        }
    }

    /// The user, as the same owner from one command to the next.
    pub fn owner(&self) -> Result<Client> {
        let mut config = self.config();
        if config.owner.is_none() && config.grant.is_none() {
            config.owner = Some(kept_owner_key()?);
        }
        self.connect(config)
    }

    fn connect(&self, config: Config) -> Result<Client> {
        let client = connect(config)?;
        Ok(self.link.console.map(|console| client.on_console(console)).unwrap_or(client))
    }

    pub fn archive(&self, path: &Path) -> Result<Archive> {
        self.link.apply(archive::read(path)?)
    }

    /// For commands that work without an owner key, and see more with one.
    pub fn principal(&self) -> Result<Client> {
        self.owner().or_else(|_| self.connect(self.config()))
    }

    /// An operator needs no owner key.
    pub fn owner_unless(&self, as_operator: bool) -> Result<Client> {
        if as_operator { self.principal() } else { self.owner() }
    }

    /// An owner that nobody else is.
    pub fn fresh_owner(&self) -> Result<Client> {
        connect(Config { owner: None, grant: None, ..self.config() })
    }

    /// For commands that own their sessions from start to end.
    pub async fn own_daemon(&self) -> Result<OwnDaemon> {
        self.own_daemon_in(None).await
    }

    /// The same, with a private daemon's data kept in `data_dir` for the next one.
    pub async fn own_daemon_in(&self, data_dir: Option<PathBuf>) -> Result<OwnDaemon> {
        if self.named_address().is_some() {
            return Ok(OwnDaemon { client: self.fresh_owner()?, private: None });
        }
        let start = self.start_private_daemon;
        let started = tokio::task::spawn_blocking(move || start(data_dir.as_deref())).await;
        let daemon = started.unwrap_or_else(|panic| Err(panic.into()));
        let daemon = daemon.map_err(|error| {
            Failure::unavailable(format!("cannot start a private daemon: {error}"))
        })?;
        Ok(OwnDaemon { client: daemon.connect()?, private: Some(daemon) })
    }

    /// Other commands of the same owner may be changing it at the same time.
    pub async fn session(&self, id: &SessionId) -> Result<Session> {
        Ok(self.owner()?.session(id.as_str()).await?.shared())
    }
}

fn connect(config: Config) -> Result<Client> {
    let client = Client::new(config)?;
    Ok(match env::get("TRACEPARENT") {
        Some(parent) => client.with_traceparent(parent),
        None => client,
    })
}

fn kept_owner_key() -> Result<String> {
    let missing = |why: &str| {
        let advice = "run the job as `framestep exec -- COMMAND`, or set FRAMESTEP_OWNER to a secret of its own";
        let message = format!("there is no owner key, and {why}; {advice}");
        Failure::new(Exit::BAD_INPUT, "owner_key_missing", message)
    };
    if env::get("CI").is_some_and(|value| !["0", "false"].contains(&&*value.to_lowercase())) {
        return Err(missing("in CI a saved one would be shared by parallel jobs"));
    }
    let state = dirs::state_dir()
        .or_else(dirs::data_local_dir)
        .ok_or_else(|| missing("no home directory to keep one in"))?;
    let folder = state.join("framestep");
    read_or_make_key(&folder)
        .map_err(|error| missing(&format!("one cannot be kept in {} ({error})", folder.display())))
}

impl OwnDaemon {
    /// A fresh owner that shares no connection with the others.
    pub fn new_connection(&self, context: &Context) -> Result<Client> {
        self.private.as_ref().map_or_else(|| context.fresh_owner(), PrivateDaemon::connect)
    }
}

impl PrivateDaemon {
    fn connect(&self) -> Result<Client> {
        connect(Config { token: Some(self.token.clone()), ..Config::new(&self.address) })
    }
}
