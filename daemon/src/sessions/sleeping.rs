//! A session whose machine is packed against the state that it came from, with its receipts.

use std::sync::Arc;

use framestep_api::Reason;
use framestep_session::{Session, State};

use super::{Committed, Handle, Resources, Summary};
use crate::{
    Refusal, Result,
    catalog::{CommitRecord, Parked, SessionRecord, Snapshot, Writes},
    compute::Scheduling,
};

/// What an actor has of its session.
#[derive(Clone)]
pub(super) enum Held {
    Awake(Box<Committed>),
    Asleep(Arc<Sleeping>),
}

impl Held {
    /// Panics if it sleeps. The actor wakes it before any work that needs this.
    pub fn awake(&mut self) -> &mut Committed {
        match self {
            Self::Awake(committed) => committed,
            Self::Asleep(_) => unreachable!("a session is woken before it is used"),
        }
    }
}

pub(super) struct Packed {
    pub state: Vec<u8>,
    /// The state file that it is packed against.
    pub base: Arc<[u8]>,
}

impl Packed {
    pub async fn of(resources: &Arc<Resources>, handle: &Handle, now: &Committed) -> Result<Self> {
        let (rom, session) = (handle.identity.rom, now.session.clone());
        let base = now.history.checkpoint().cloned().or_else(|| resources.game_bases.get(&rom));
        let shared = resources.clone();
        let pack = async move {
            let first = || shared.game_bases.share(rom, session.checkpoint().encode().into());
            let base = base.unwrap_or_else(first);
            Ok(Self { state: session.keyframe().pack(&base)?, base })
        };
        resources.pool.run(&handle.identity.owner, pack).await?
    }

    /// With `commits` oldest first.
    pub fn into_snapshot(self, now: &Committed, commits: Vec<Arc<CommitRecord>>) -> Snapshot {
        let Committed { revision, execution, .. } = *now;
        Snapshot { state: self.state.into(), base: None, revision, execution, commits }
    }
}

pub(super) struct Sleeping {
    pub summary: Summary,
    committed: Committed<()>,
    analysis_version: u32,
    base: Arc<[u8]>,
    parked: Parked,
    _counted: Arc<()>,
}

impl Sleeping {
    pub async fn new(
        resources: &Resources,
        handle: &Handle,
        now: Committed,
        packed: Packed,
        commits: Vec<Arc<CommitRecord>>,
    ) -> Arc<Self> {
        let (base, summary) = (packed.base.clone(), Summary::of(&now, false));
        let snapshot = packed.into_snapshot(&now, commits);
        let analysis_version = now.session.analysis_version();
        let committed = now.with(());
        let Resources { catalog, sleepers, sleeping, .. } = resources;
        let parked = Parked::new(catalog, sleepers, &handle.identity, &snapshot).await;
        let _counted = sleeping.clone();
        Arc::new(Self { summary, committed, analysis_version, base, parked, _counted })
    }

    /// The session as it fell asleep, and its commits.
    pub async fn wake(
        self: Arc<Self>,
        resources: Arc<Resources>,
        handle: Arc<Handle>,
        scheduling: Scheduling,
    ) -> Result<(Committed, Vec<Arc<CommitRecord>>)> {
        let Snapshot { state, commits, .. } = self.parked.read().await?;
        let loaded = handle.loaded.clone();
        let unpack = Box::pin(async move {
            let mut session = loaded.resume(&State::unpack(&state, &self.base)?)?;
            session.set_analysis_version(self.analysis_version)?;
            self.check(&session)?;
            Ok((self.committed.clone().with(Arc::new(session)), commits))
        });
        resources.pool.run_as(scheduling, &handle.identity.owner, unpack).await?
    }

    fn check(&self, session: &Session) -> Result<()> {
        let found = session.consoles().map(|it| (it.digests().state, it.digests().screen));
        if found.eq(self.summary.consoles.iter().map(|it| (it.moment.state, it.moment.screen))) {
            return Ok(());
        }
        Err(Refusal::new(Reason::SessionLost, "its state has changed while it slept"))
    }

    /// Stores it for the next start, without waking it.
    pub async fn suspend(&self, resources: &Resources, handle: &Handle) -> Result<()> {
        store(resources, handle, &self.committed, self.parked.read().await?, &self.base).await
    }
}

/// Stores a session that is awake for the next start.
pub(super) async fn suspend(
    resources: &Arc<Resources>,
    handle: &Handle,
    now: Committed,
    commits: Vec<Arc<CommitRecord>>,
) -> Result<()> {
    let packed = Packed::of(resources, handle, &now).await?;
    let base = packed.base.clone();
    store(resources, handle, &now, packed.into_snapshot(&now, commits), &base).await
}

async fn store<S>(
    Resources { catalog, .. }: &Resources,
    handle: &Handle,
    now: &Committed<S>,
    snapshot: Snapshot,
    base: &[u8],
) -> Result<()> {
    let base = catalog.store_base(base).await?;
    let mut writes = Writes::default();
    writes.put_session(&SessionRecord {
        identity: handle.identity.clone(),
        recording: now.recording_id().cloned(),
        snapshot: Some(Snapshot { base: Some(base), ..snapshot }),
    });
    Ok(catalog.write(writes).await?)
}
