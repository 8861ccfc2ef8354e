//! One owner's stay on a daemon: its sessions wait for room, and nothing of it is left afterwards.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use framestep_client::{Boot, Client, Filter, LeaseGuard, Reason, Result, Session, Setup, v1};
use framestep_types::Model;
use futures::{StreamExt, stream};
use tokio::sync::RwLock;

use crate::scenario::model::Game;

/// A create cannot be taken back, so it waits this long at a time, and Ctrl-C no longer than that.
const WAIT_SLICE: Duration = Duration::from_secs(2);
const RETRY_PAUSE: Duration = Duration::from_millis(100);
const DELETES_AT_ONCE: usize = 16;

/// What a new session starts from.
#[derive(Clone)]
pub(crate) enum Origin {
    PowerOn { model: Model, save: Option<Vec<u8>>, clock_seconds: Option<u64> },
    Checkpoint(String),
}

/// A fresh owner on a daemon. Its leases are renewed while this lives.
pub struct Visit {
    pub(crate) client: Client,
    ttl: Duration,
    patience_for_room: Duration,
    /// Held for reading by each create under way.
    creating: Arc<RwLock<()>>,
    _leases: LeaseGuard,
}

impl Visit {
    /// `client` must be an owner that nobody else is, since [`Visit::leave`] deletes all that it has.
    /// `ttl` is how long its sessions outlive a process that is killed.
    pub async fn begin(client: Client, ttl: Duration, patience_for_room: Duration) -> Result<Self> {
        // A wrong address or token is found now, once, and not by every scenario.
        client.renew_all().await?;
        let ttl = ttl.min(Duration::from_secs(client.limits().await?.max_ttl_seconds));
        Ok(Self {
            _leases: client.keep_alive(),
            client,
            ttl,
            patience_for_room,
            creating: Arc::default(),
        })
    }

    /// Stores a state on one node, with the ROM that its forks need.
    pub(crate) async fn import(&self, game: &Game, state: &[u8]) -> Result<Origin> {
        let import = async |node: Client| {
            node.upload_rom(&game.rom).await?;
            Ok(Origin::Checkpoint(node.import_checkpoint(state.to_vec()).await?.checkpoint_id))
        };
        self.client.while_placed(import).await?
    }

    /// `symbols` is false when a checkpoint has the game's already.
    pub(crate) async fn session(
        &self,
        game: &Game,
        origin: &Origin,
        options: v1::SessionOptions,
        symbols: bool,
    ) -> Result<Session> {
        let longest_wait = Duration::from_secs(self.client.limits().await?.wait_seconds);
        let symbols = if symbols { game.files.clone() } else { Vec::new() };
        let mut setup = Setup { options, symbols, ..Setup::default() };
        setup.options.ttl_ms = self.ttl.as_millis() as u64;
        let began = Instant::now();
        loop {
            let left = self.patience_for_room.saturating_sub(began.elapsed());
            setup.options.wait_ms = left.min(WAIT_SLICE).min(longest_wait).as_millis() as u64;
            match self.create(game, origin.clone(), setup.clone()).await {
                Err(error) if error.reason() == Reason::NoRoom && !left.is_zero() => {
                    tokio::time::sleep(RETRY_PAUSE).await
                }
                created => return created,
            }
        }
    }

    /// Runs to its end even if this future is dropped, so that `leave` finds the session.
    async fn create(&self, game: &Game, origin: Origin, setup: Setup) -> Result<Session> {
        let (client, rom, under_way) =
            (self.client.clone(), game.rom.clone(), self.creating.clone().read_owned().await);
        let create = async move {
            let _under_way = under_way;
            match origin {
                Origin::Checkpoint(id) => Ok(client.fork_with(&id, 1, &setup).await?.remove(0)),
                Origin::PowerOn { model, save, clock_seconds } => {
                    let boot = Boot::new(&rom)
                        .setup(setup)
                        .model(model)
                        .initial_frames(0)
                        .save(save.unwrap_or_default());
                    client.run(clock_seconds.into_iter().fold(boot, Boot::clock_seconds)).await
                }
            }
        };
        tokio::spawn(create)
            .await
            .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }

    /// Closes the owner's sessions and deletes its recordings and checkpoints. Gives a warning if
    /// something may be left.
    pub async fn leave(self) -> Option<String> {
        let _no_more = self.creating.write().await;
        let error = self.remove_all().await.err()?;
        Some(format!(
            "sessions, recordings or checkpoints may be left on the daemon until they expire: {error}"
        ))
    }

    async fn remove_all(&self) -> Result<()> {
        let (client, mine) = (&self.client, Filter { mine: true, ..Filter::default() });
        let closed = client.close_all().await?;
        let (recordings, checkpoints) =
            (client.recordings(&mine).await?, client.checkpoints(&mine).await?);
        let recordings = stream::iter(&recordings.items)
            .map(|stored| client.delete_recording(&stored.recording_id, false));
        let checkpoints = stream::iter(&checkpoints.items)
            .map(|stored| client.delete_checkpoint(&stored.checkpoint_id, false));
        let deleted = recordings
            .buffer_unordered(DELETES_AT_ONCE)
            .chain(checkpoints.buffer_unordered(DELETES_AT_ONCE));
        deleted
            .collect::<Vec<_>>()
            .await
            .into_iter()
            .chain(closed.unreached.into_iter().map(|node| Err(node.error)))
            .collect()
    }
}
