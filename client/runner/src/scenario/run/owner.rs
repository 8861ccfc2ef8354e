//! An owner for the length of one command: its sessions wait for room, and nothing of it is left afterwards.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use framestep_client::{Boot, Client, LeaseGuard, Reason, Result, Session, Setup, v1};
use framestep_toolkit::{
    game::{PowerOn, fork_one},
    owner::delete_stored,
};
use tokio::sync::RwLock;

use crate::{scenario::model::Game, task_result};

/// A create cannot be taken back, so it waits this long at a time, and Ctrl-C no longer than that.
const WAIT_SLICE: Duration = Duration::from_secs(2);
const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// What a new session starts from.
#[derive(Clone)]
pub(crate) enum Origin {
    /// No initial frames are run.
    PowerOn(PowerOn),
    /// The same with a second console, which is ready to boot.
    Linked(PowerOn, Box<Boot>),
    Checkpoint(String),
    /// The checkpoint at the end of a set-up, which has the game's symbols already.
    AfterSetup(String),
}

/// A fresh owner on a daemon. Its leases are renewed while this lives.
pub struct TemporaryOwner {
    pub(crate) client: Client,
    ttl: Duration,
    patience_for_room: Duration,
    /// Held for reading by each create under way.
    creating: Arc<RwLock<()>>,
    _leases: LeaseGuard,
}

#[deprecated(note = "renamed to `TemporaryOwner`")]
pub type Visit = TemporaryOwner;

impl TemporaryOwner {
    /// `client` must be an owner that nobody else is, since [`TemporaryOwner::leave`] deletes all that it has.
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

    /// The same owner, for work that had better fail than wait for room.
    pub(crate) fn without_waiting(&self) -> Self {
        Self {
            client: self.client.clone(),
            ttl: self.ttl,
            patience_for_room: Duration::ZERO,
            creating: self.creating.clone(),
            _leases: self.client.keep_alive(),
        }
    }

    /// Stores a state on one node, with the ROM that its forks need.
    pub(crate) async fn import(&self, game: &Game, state: &[u8]) -> Result<Origin> {
        self.import_linked(game, None, state).await
    }

    /// The same, with all that a second console needs.
    pub(crate) async fn import_linked(
        &self,
        game: &Game,
        link: Option<&Game>,
        state: &[u8],
    ) -> Result<Origin> {
        let import = async |node: Client| {
            if let Some(link) = link {
                node.upload_rom(&link.rom).await?;
                for file in &link.files {
                    node.upload_symbols(file).await?;
                }
            }
            node.import_checkpoint_with(state.to_vec(), &game.rom).await
        };
        Ok(Origin::Checkpoint(self.client.while_placed(import).await??.checkpoint_id))
    }

    pub(crate) async fn session(
        &self,
        game: &Game,
        origin: &Origin,
        options: v1::SessionOptions,
    ) -> Result<Session> {
        let longest_wait = Duration::from_secs(self.client.limits().await?.wait_seconds);
        let symbols =
            if let Origin::AfterSetup(_) = origin { Vec::new() } else { game.files.clone() };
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
        let client = self.client.clone();
        let boot = Boot::new(&game.rom).initial_frames(0);
        let under_way = self.creating.clone().read_owned().await;
        let create = async move {
            let _under_way = under_way;
            match origin {
                Origin::PowerOn(power_on) => client.run(power_on.apply(boot).setup(setup)).await,
                Origin::Linked(power_on, partner) => {
                    client.run(power_on.apply(boot).setup(setup).link(*partner)).await
                }
                Origin::Checkpoint(id) | Origin::AfterSetup(id) => {
                    fork_one(&client, &id, &setup).await
                }
            }
        };
        task_result(tokio::spawn(create)).await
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
        let closed = self.client.close_all().await?;
        delete_stored(&self.client).await?;
        closed.unreached.into_iter().next().map_or(Ok(()), |node| Err(node.error))
    }
}
