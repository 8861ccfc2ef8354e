//! New sessions, booted or forked: all that were asked for, or none.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use framestep_gameboy::Boot;
use framestep_monitor::WatchSpec;
use framestep_session::{Command, Origin, Receipt, Saved, Session, Step, TaskSpec};
use framestep_store::Batch;
use framestep_types::{Buttons, ContentHash, Input, Model};
use futures::future::try_join_all;
use tracing::Instrument;

use super::{
    Change, Committed, Handle, Order, RecordingSetup, Reply, View, actor::SessionActor,
    admission::Slot, handle::Identity, worker::Worker,
};
use crate::{
    auth::Owner,
    catalog::Loaded,
    ids::creation_time,
    node::Node,
    refusal::{Refusal, Result},
    requests::RequestKey,
};

pub(crate) enum Source {
    PowerOn { model: Model, save: Option<Vec<u8>>, clock_seconds: Option<u64>, initial_frames: u32 },
    Checkpoint(Arc<Saved>),
}

/// Everything about a new session but where it starts.
pub(crate) struct Plan {
    pub owner: Owner,
    pub request: Option<RequestKey>,
    pub count: u64,
    pub wait: Duration,
    pub ttl: Duration,
    pub labels: BTreeMap<String, String>,
    pub watches: Vec<WatchSpec>,
    pub recording: Option<RecordingSetup>,
    pub task: Option<TaskSpec>,
}

pub(crate) struct Created {
    pub handles: Vec<Arc<Handle>>,
    /// One for each handle.
    pub views: Vec<View>,
    pub duplicate: bool,
    /// Of the initial frames.
    pub receipt: Receipt,
}

/// `load` is awaited only if the request is new. A caller that goes while it waits for room leaves
/// the queue; once there is room, the sessions are made whatever becomes of the call.
pub(crate) async fn create(
    node: &Arc<Node>,
    plan: Plan,
    load: impl Future<Output = Result<(Loaded, Source)>>,
) -> Result<Created> {
    let turn = node.in_flight.turn(&plan.owner, plan.request.as_ref()).await;
    if let Some(handles) = node.sessions.made_by(&plan.owner, plan.request.as_ref())? {
        handles.iter().for_each(|handle| handle.renew());
        let views = try_join_all(handles.iter().map(|handle| handle.look(node))).await?;
        return Ok(Created { handles, views, duplicate: true, receipt: Receipt::default() });
    }
    let (loaded, source) = load.await?;
    let first = Committed::new(first_state(&loaded, &source, &plan)?);
    let slots = node.admission.admit(&plan.owner, plan.count, plan.wait).await?;
    let node = node.clone();
    let making = async move {
        let (_turn, _before_shutdown) = (turn, node.creating.read().await);
        if node.is_stopping() {
            return Err(Refusal::shutting_down());
        }
        let workers = slots.iter().map(|_| set_up(&node, &plan, &loaded, &source, first.clone()));
        launch(&node, try_join_all(workers).await?, slots).await
    };
    tokio::spawn(making.in_current_span()).await?
}

/// Forks share this one state until they move.
fn first_state(loaded: &Loaded, source: &Source, plan: &Plan) -> Result<Session> {
    Ok(match source {
        &Source::PowerOn { model, ref save, clock_seconds, .. } => Session::boot(
            &loaded.game,
            Boot { model, save: save.as_deref(), clock_seconds },
            plan.watches.clone(),
        )?,
        Source::Checkpoint(saved) => {
            Session::fork(saved, &loaded.game.symbols, plan.watches.clone())?
        }
    })
}

async fn set_up(
    node: &Arc<Node>,
    plan: &Plan,
    loaded: &Loaded,
    source: &Source,
    first: Committed,
) -> Result<(Worker, Vec<Arc<Reply>>)> {
    let identity = Identity {
        id: node.ids.fresh(),
        owner: plan.owner.clone(),
        created_us: creation_time(),
        labels: plan.labels.clone(),
        ttl: plan.ttl,
        rom: loaded.game.rom.info().sha256,
        symbols: loaded.sources.clone(),
        request: plan.request.clone(),
    };
    let (origin, save, frames) = match source {
        &Source::PowerOn { ref save, clock_seconds, initial_frames, .. } => (
            Origin::PowerOn { save: save.as_deref().map(ContentHash::of), clock_seconds },
            save.clone(),
            initial_frames,
        ),
        Source::Checkpoint(_) => (Origin::State, None, 0),
    };
    let idle = || Command::Step(Box::new(Step::of(vec![Input { buttons: Buttons::NONE, frames }])));
    let changes = [
        plan.recording.clone().map(|setup| Change::StartRecording {
            setup: Box::new(setup),
            origin,
            save,
        }),
        (frames > 0).then(|| Change::Run(idle())),
        plan.task.clone().map(|task| Change::Run(Command::BeginTask(task))),
    ];
    let mut worker =
        Worker::new(node, &Handle::new(identity, loaded.clone(), Default::default()), first, None);
    let mut replies = Vec::new();
    for change in changes.into_iter().flatten() {
        replies.push(worker.apply(Order::new(change)).await?.reply);
    }
    Ok((worker, replies))
}

/// One write for all, so that a crash cannot leave a session half set up.
async fn launch(
    node: &Node,
    mut workers: Vec<(Worker, Vec<Arc<Reply>>)>,
    slots: Vec<Slot>,
) -> Result<Created> {
    let mut batch = Batch::new();
    for (worker, _) in &mut workers {
        batch.append(worker.take_batch());
    }
    if !batch.is_empty() {
        node.catalog.store.write(batch).await?;
    }
    let initial = workers
        .iter()
        .take(1)
        .flat_map(|(_, replies)| replies)
        .find(|reply| reply.receipt.advanced > 0);
    let receipt = initial.map(|reply| reply.receipt.clone()).unwrap_or_default();
    let view = |(worker, _): &(Worker, _)| View {
        state: worker.state.clone(),
        busy: false,
        recent_events: Arc::default(),
    };
    let views = workers.iter().map(view).collect();
    let handles = workers.into_iter().zip(slots).map(|((mut worker, replies), slot)| {
        worker.publish();
        tracing::debug!(session = worker.handle.id().as_str(), "session opened");
        SessionActor::launch(worker, replies, slot)
    });
    Ok(Created { handles: handles.collect(), views, duplicate: false, receipt })
}
