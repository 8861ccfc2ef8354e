//! New sessions, booted or forked: all that were asked for, or none.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use framestep_api::Reason;
use framestep_monitor::WatchSpec;
use framestep_session::{Command, CommandError, Game, Session, Step, StopReason, TaskSpec, freeze};
use framestep_types::{Buttons, Console, Input};
use futures::future::{BoxFuture, try_join_all};
use tracing::Instrument;

use super::{
    Change, ChangeRequest, Committed, Grants, Handle, History, Opening, RecordingSetup,
    SessionActor, Sessions, Slot, Worker,
};
use crate::{
    Owner, Refusal, RequestKey, Result,
    catalog::{CommitRecord, Identity, LoadedCheckpoint, LoadedGame, PowerOn, Start, Writes},
    ids::creation_time,
};

/// Where a new session starts.
pub(crate) enum Source {
    PowerOn { settings: Arc<PowerOn>, initial_frames: u32 },
    Checkpoint(Arc<LoadedCheckpoint>),
}

impl Source {
    /// One console alone.
    pub fn first_session(
        &self,
        game: &Game,
        console: Console,
        watches: Vec<WatchSpec>,
    ) -> Result<Session> {
        Ok(match self {
            Self::PowerOn { settings, .. } => settings.side(console).boot(game, watches)?,
            Self::Checkpoint(checkpoint) => {
                Session::fork_console(&checkpoint.saved, console, &game.symbols, watches)?
            }
        })
    }
}

/// What is set up on one console.
#[derive(Default, PartialEq)]
pub(crate) struct ConsoleSpec {
    pub watches: Vec<WatchSpec>,
    pub listen: bool,
    pub freeze: Vec<String>,
    /// Played from the source, before the task begins.
    pub route: Vec<Input>,
    pub task: Option<TaskSpec>,
}

/// Everything else about new sessions.
pub(crate) struct SessionSpec {
    pub owner: Owner,
    pub request: Option<RequestKey>,
    pub count: u64,
    pub wait: Duration,
    pub ttl: Duration,
    pub labels: BTreeMap<String, String>,
    pub recording: Option<RecordingSetup>,
    pub consoles: [ConsoleSpec; 2],
}

impl SessionSpec {
    fn route(&self) -> Step {
        let [first, second] = self.consoles.each_ref().map(|it| Step::of(it.route.clone()));
        Step { partner: Some(Box::new(second)).filter(|step| step.frames() > 0), ..first }
    }
}

#[derive(Default)]
pub(crate) struct Created {
    pub sessions: Vec<(Arc<Handle>, Committed)>,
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
                handle.status().await.map(|status| (handle, status.committed))
            };
            let sessions = try_join_all(handles.into_iter().map(renewed)).await?;
            return Ok(Created { sessions, duplicate: true, ..Created::default() });
        }
        let (loaded, source) = load.await?;
        // Forks share this one state until they move.
        let first = first_state(&loaded, &source, &spec.consoles)?;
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

    pub(super) async fn set_up(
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
            partner: loaded.partner.as_deref().map(LoadedGame::files),
        };
        let handle =
            Handle::new(identity, loaded.clone(), Grants::default(), &self.resources.catalog);
        let changes = first_changes(source, spec, &first)?;
        let mut worker = Worker::new(&self.resources, &handle, first, None);
        let mut commits = Vec::new();
        for (console, change) in changes {
            let request = ChangeRequest { console, ..ChangeRequest::new(change) };
            commits.push(worker.apply(request).await?.commit);
        }
        let is_cut = |commit: &Arc<CommitRecord>| {
            matches!(commit.receipt.stop, StopReason::Limit | StopReason::Deadline)
                && commit.receipt.advanced < spec.route().frames()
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
        for ((mut worker, commits), slot) in workers.into_iter().zip(slots) {
            created.initial = commits.iter().find(|commit| commit.receipt.advanced > 0).cloned();
            tracing::debug!(session = worker.handle.id().as_str(), "session opened");
            worker.publish();
            let mut opening = Opening::of(worker, &commits);
            created.sessions.push((opening.handle.clone(), opening.held.awake().clone()));
            self.start_actor(opening, slot);
        }
        Ok(created)
    }

    pub(super) fn start_actor(&self, opening: Opening, slot: Slot) {
        SessionActor::launch(opening, slot, &self.registry, &self.resources, self.arbiters.next());
    }
}

pub(super) fn first_state(
    loaded: &LoadedGame,
    source: &Source,
    consoles: &[ConsoleSpec; 2],
) -> Result<Committed> {
    let alone = |console: Console| {
        let (game, spec) = (&loaded.side(console).game, &consoles[console.index()]);
        let mut watches = spec.watches.clone();
        if spec.listen {
            WatchSpec::listen(&mut watches, &game.symbols);
        }
        source.first_session(game, console, watches)
    };
    let mut session = alone(Console::First)?;
    if loaded.partner.is_some() {
        session = session.linked(alone(Console::Second)?)?;
    } else if consoles[1] != ConsoleSpec::default() {
        return Err(CommandError::NotLinked.into());
    }
    let history = match source {
        Source::PowerOn { settings, .. } => {
            History::new(0, &session, Some(Start::PowerOn(settings.clone())))
        }
        Source::Checkpoint(checkpoint) => History::after(0, &session, checkpoint),
    };
    Ok(Committed::new(session, 0, history))
}

/// The recording starts first, so that it holds the frozen values, the initial frames,
/// the route and the task.
fn first_changes(
    source: &Source,
    spec: &SessionSpec,
    first: &Committed,
) -> Result<Vec<(Console, Change)>> {
    let mut changes = Vec::new();
    let consoles = || first.consoles().iter().copied().zip(&spec.consoles);
    if let Some(setup) = spec.recording.clone().map(Box::new) {
        let power_on = match source {
            Source::PowerOn { settings, .. } => Some(settings.clone()),
            Source::Checkpoint(_) => None,
        };
        changes.push((Console::First, Change::StartRecording { setup, power_on }));
    }
    for (console, own) in consoles().filter(|(_, own)| !own.freeze.is_empty()) {
        let session = first.session.side(console);
        let edit = freeze(&own.freeze, session.symbols(), session.machine())?;
        changes.push((console, Change::Run(Command::Edit(vec![edit.into()]))));
    }
    let step = |step| (Console::First, Change::Run(Command::Step(Box::new(step))));
    if let &Source::PowerOn { initial_frames: frames @ 1.., .. } = source {
        changes.push(step(Step::of(vec![Input { buttons: Buttons::NONE, frames }])));
    }
    changes.extend(Some(spec.route()).filter(|route| route.frames() > 0).map(step));
    for (console, own) in consoles() {
        let task = own.task.as_ref().or(spec.consoles[0].task.as_ref());
        changes.extend(task.map(|task| (console, Change::Run(Command::BeginTask(task.clone())))));
    }
    Ok(changes)
}
