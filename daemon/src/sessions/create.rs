//! New sessions, booted or forked: all that were asked for, or none.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use framestep_api::Reason;
use framestep_monitor::WatchSpec;
use framestep_session::{Command, Game, Origin, Session, Step, StopReason, TaskSpec, freeze};
use framestep_types::{Buttons, ContentHash, Input};
use futures::future::{BoxFuture, try_join_all};
use tracing::Instrument;

use super::{
    Change, ChangeRequest, Committed, Grants, Handle, PowerOn, RecordingSetup, SessionActor,
    Sessions, Slot, Start, Status, Worker,
};
use crate::{
    Owner, Refusal, RequestKey, Result,
    catalog::{CommitRecord, Identity, LoadedCheckpoint, LoadedGame, Writes},
    ids::creation_time,
};

/// Where a new session starts.
pub(crate) enum Source {
    PowerOn { settings: Arc<PowerOn>, initial_frames: u32 },
    Checkpoint(Arc<LoadedCheckpoint>),
}

impl Source {
    pub fn first_session(&self, game: &Game, watches: Vec<WatchSpec>) -> Result<Session> {
        Ok(match self {
            Self::PowerOn { settings, .. } => settings.boot(game, watches)?,
            Self::Checkpoint(checkpoint) => {
                Session::fork(&checkpoint.saved, &game.symbols, watches)?
            }
        })
    }
}

/// Everything else about new sessions.
pub(crate) struct SessionSpec {
    pub owner: Owner,
    pub request: Option<RequestKey>,
    pub count: u64,
    pub wait: Duration,
    pub ttl: Duration,
    pub labels: BTreeMap<String, String>,
    pub watches: Vec<WatchSpec>,
    pub listen: bool,
    pub freeze: Vec<String>,
    pub recording: Option<RecordingSetup>,
    /// Played from the source, before the task begins.
    pub route: Vec<Input>,
    pub task: Option<TaskSpec>,
}

#[derive(Default)]
pub(crate) struct Created {
    pub sessions: Vec<(Arc<Handle>, Status)>,
    pub duplicate: bool,
    /// Of the initial frames.
    pub initial: Option<Arc<CommitRecord>>,
}

impl Sessions {
    /// `load` is awaited only if the request is new. A caller that goes while it waits for room leaves
    /// the queue; once there is room, the sessions are made whatever becomes of the call.
    pub async fn create(
        self: &Arc<Self>,
        spec: SessionSpec,
        load: BoxFuture<'_, Result<(LoadedGame, Source)>>,
    ) -> Result<Created> {
        let in_flight = self.in_flight.lock(&spec.owner, spec.request.as_ref()).await;
        if let Some(handles) = self.registry.made_by(&spec.owner, spec.request.as_ref())? {
            let renewed = async |handle: Arc<Handle>| {
                handle.renew();
                handle.status().await.map(|status| (handle, status))
            };
            let sessions = try_join_all(handles.into_iter().map(renewed)).await?;
            return Ok(Created { sessions, duplicate: true, ..Created::default() });
        }
        let (loaded, source) = load.await?;
        // Forks share this one state until they move.
        let first = first_state(&loaded, &source, &spec)?;
        let slots = self.admission.admit(&spec.owner, spec.count, spec.wait).await?;
        let sessions = self.clone();
        let making = async move {
            let _in_flight = in_flight;
            let _holds_up_shutdown = sessions.creating.read().await;
            if sessions.stopping.is_cancelled() {
                return Err(Refusal::shutting_down());
            }
            let set_up = |_| sessions.set_up(&spec, &loaded, &source, first.clone());
            let workers = try_join_all((0..slots.len()).map(set_up)).await?;
            sessions.launch(workers, slots).await
        };
        tokio::spawn(making.in_current_span()).await?
    }

    async fn set_up(
        &self,
        spec: &SessionSpec,
        loaded: &LoadedGame,
        source: &Source,
        first: Committed,
    ) -> Result<(Worker, Vec<Arc<CommitRecord>>)> {
        let identity = Identity {
            id: self.resources.ids.fresh(),
            owner: spec.owner.clone(),
            created_us: creation_time(),
            labels: spec.labels.clone(),
            ttl: spec.ttl,
            rom: loaded.game.rom.info().sha256,
            symbols: loaded.sources.clone(),
            request: spec.request.clone(),
        };
        let handle = Handle::new(identity, loaded.clone(), Grants::default());
        let changes = first_changes(source, spec, &first.session)?;
        let mut worker = Worker::new(&self.resources, &handle, first, None);
        let mut commits = Vec::new();
        for change in changes {
            commits.push(worker.apply(ChangeRequest::new(change)).await?.commit);
        }
        let is_cut = |commit: &Arc<CommitRecord>| {
            matches!(commit.receipt.stop, StopReason::Limit | StopReason::Deadline)
                && commit.receipt.advanced < Input::total_frames(&spec.route)
        };
        if commits.iter().any(is_cut) {
            let message = "the route was cut short by the recording's limits or by step_seconds, \
                           so no session was made";
            return Err(Refusal::new(Reason::LimitExceeded, message));
        }
        Ok((worker, commits))
    }

    /// One write for all, so that a crash cannot leave a session half set up.
    async fn launch(
        &self,
        mut workers: Vec<(Worker, Vec<Arc<CommitRecord>>)>,
        slots: Vec<Slot>,
    ) -> Result<Created> {
        let mut writes = Writes::default();
        for (worker, _) in &mut workers {
            writes.append(worker.take_writes());
        }
        if !writes.is_empty() {
            self.resources.catalog.write(writes).await?;
        }
        let mut created = Created::default();
        for ((worker, commits), slot) in workers.into_iter().zip(slots) {
            created.initial = commits.iter().find(|commit| commit.receipt.advanced > 0).cloned();
            tracing::debug!(session = worker.handle.id().as_str(), "session opened");
            let (handle, committed) =
                SessionActor::launch(worker, &commits, slot, &self.registry, self.arbiters.next());
            created
                .sessions
                .push((handle, Status { committed, busy: false, recent_events: Arc::default() }));
        }
        Ok(created)
    }
}

fn first_state(loaded: &LoadedGame, source: &Source, spec: &SessionSpec) -> Result<Committed> {
    let mut watches = spec.watches.clone();
    if spec.listen {
        WatchSpec::listen(&mut watches, &loaded.game.symbols);
    }
    let session = source.first_session(&loaded.game, watches)?;
    let start = match source {
        Source::PowerOn { settings, .. } => Start::PowerOn(settings.clone()),
        Source::Checkpoint(checkpoint) => Start::Checkpoint(checkpoint.file.clone()),
    };
    Ok(Committed::new(session, 0, Some(start)))
}

/// The recording starts first, so that it holds the frozen values, the initial frames,
/// the route and the task.
fn first_changes(source: &Source, spec: &SessionSpec, first: &Session) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    if let Some(setup) = spec.recording.clone().map(Box::new) {
        changes.push(match source {
            Source::PowerOn { settings, .. } => {
                let PowerOn { ref save, clock_seconds, .. } = **settings;
                let origin =
                    Origin::PowerOn { save: save.as_deref().map(ContentHash::of), clock_seconds };
                Change::StartRecording { setup, origin, save: save.clone() }
            }
            Source::Checkpoint(_) => {
                Change::StartRecording { setup, origin: Origin::State, save: None }
            }
        });
    }
    if !spec.freeze.is_empty() {
        let edit = freeze(&spec.freeze, first.symbols(), first.machine())?;
        changes.push(Change::Run(Command::Edit(vec![edit.into()])));
    }
    if let &Source::PowerOn { initial_frames: frames @ 1.., .. } = source {
        let idle = Step::of(vec![Input { buttons: Buttons::NONE, frames }]);
        changes.push(Change::Run(Command::Step(Box::new(idle))));
    }
    if !spec.route.is_empty() {
        changes.push(Change::Run(Command::Step(Box::new(Step::of(spec.route.clone())))));
    }
    if let Some(task) = &spec.task {
        changes.push(Change::Run(Command::BeginTask(task.clone())));
    }
    Ok(changes)
}
