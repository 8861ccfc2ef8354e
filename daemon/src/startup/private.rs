//! A daemon inside another program, for commands that are given no address.

use std::{
    path::{Path, PathBuf},
    sync::mpsc,
    thread::JoinHandle,
};

use tokio::sync::oneshot;

use super::{Address, Config, Daemon, StartError, TokenEntry};

/// It listens on loopback and demands a random token. Dropping it stops it.
pub struct PrivateDaemon {
    pub address: String,
    pub token: String,
    stop: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

fn environment(error: impl std::fmt::Display) -> StartError {
    StartError::Environment(error.to_string())
}

impl PrivateDaemon {
    /// Blocks until it answers. With no `data_dir` it uses a temporary one, which goes when it stops.
    /// With one, its sessions and recordings are there for the next private daemon.
    pub fn start(data_dir: Option<&Path>) -> Result<Self, StartError> {
        let scratch = match data_dir {
            Some(_) => None,
            None => Some(tempfile::TempDir::with_prefix("framestep-").map_err(environment)?),
        };
        let token = crate::ids::secret();
        let mut config = Config {
            listen: vec![Address::Tcp("127.0.0.1:0".into())],
            data_dir: data_dir
                .or(scratch.as_ref().map(|scratch| scratch.path()))
                .map(PathBuf::from),
            tokens: vec![TokenEntry {
                principal: "local".into(),
                token: Some(token.clone()),
                operator: true,
                sha256: None,
            }],
            // It shares its machine with builds and agents, which would starve a pool of lower priority.
            normal_priority: true,
            ..Config::default()
        };
        // Its user decides how long to explore, and has nobody to share with.
        config.limits.exploration_frames = 1 << 50;
        config.limits.exploration_seconds = u32::MAX.into();
        if scratch.is_some() {
            // It is never opened again, so it needs no room to open on a full disk.
            config.store.ballast_bytes = 0;
            config.store.free_space_floor = 16 << 20;
        }
        let runtime = tokio::runtime::Runtime::new().map_err(environment)?;
        let (stop, stopped) = oneshot::channel::<()>();
        let (report, started) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            runtime.block_on(async {
                let daemon = match Daemon::start(config).await {
                    Ok(daemon) => daemon,
                    Err(error) => return drop(report.send(Err(error))),
                };
                let _ = report.send(Ok(daemon.addresses()[0].to_string()));
                let _ = stopped.await;
                let stopped =
                    if scratch.is_some() { daemon.discard().await } else { daemon.stop().await };
                if let Err(error) = stopped {
                    tracing::warn!(%error, "the private daemon did not stop cleanly");
                }
            });
        });
        Ok(Self {
            address: started.recv().map_err(environment)??,
            token,
            stop: Some((stop, thread)),
        })
    }
}

impl Drop for PrivateDaemon {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.stop.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
