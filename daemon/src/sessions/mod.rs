//! Live sessions: one actor each, found through the registry.

mod actor;
mod admission;
mod authorize;
mod awake;
mod capture;
mod change;
mod close;
mod committed;
mod create;
mod ending;
mod execute;
mod fork;
mod grants;
mod handle;
mod history;
mod last_moment;
mod message;
mod players;
mod queue;
mod receipts;
mod recording;
mod registry;
mod reply_room;
mod resources;
mod resume;
mod retrace;
mod sleeping;
mod state;
mod step_memory;
mod summary;
mod turn;
mod worker;

use std::{io, sync::Arc, time::Duration};

use tokio::sync::{OwnedSemaphorePermit, RwLock, Semaphore};
use tokio_util::sync::CancellationToken;

use self::{
    actor::{Opening, SessionActor},
    admission::Slot,
    awake::{Awake, Rank},
    change::TurnSoFar,
    grants::Grants,
    history::{History, Played},
    message::{Message, Responder},
    players::{Next, Players},
    queue::{ChangeQueue, QueuedChange},
    receipts::{KEPT_COMMITS, Receipts},
    recording::{ActiveRecording, Allowance},
    registry::Registry,
    resources::Resources,
    sleeping::{Held, Packed, Sleeping},
    state::{State, Trigger},
    step_memory::{StepMemory, StepRoom},
    turn::Turn,
    worker::Worker,
};
pub(crate) use self::{
    admission::Admission,
    authorize::{Access, Need, not_found},
    capture::{Capture, Describe, ImageSpec, Images, MemoryRange, sound_bytes},
    change::{Change, ChangeRequest, ChangeResponse, Output, RecordingSetup, Sender},
    committed::{Committed, Death},
    create::{ConsoleSpec, Created, SessionSpec, Source},
    ending::Ending,
    handle::{Handle, Outbox},
    history::LOOK_BACK_FRAMES,
    message::Status,
    reply_room::ReplyRoom,
    summary::{ConsoleSummary, Summary},
};
use crate::{
    Budget, Ids, InFlight, Limits, Refusal, Result,
    catalog::{Cache, Catalog},
    compute::{Arbiters, Pool},
};

pub(crate) struct Sessions {
    pub registry: Arc<Registry>,
    pub admission: Arc<Admission>,
    pub resources: Arc<Resources>,
    arbiters: Arbiters,
    in_flight: InFlight,
    /// Read while sessions are being made, so that a shutdown can wait for them.
    creating: RwLock<()>,
    stopping: CancellationToken,
    /// Bounds the changes that wait in all actors together, since an actix mailbox bounds nothing.
    queue_room: Arc<Semaphore>,
    queue_limit: u64,
}

impl Sessions {
    pub fn start(
        ids: Ids,
        catalog: Arc<Catalog>,
        pool: Arc<Pool>,
        limits: &Limits,
        sleep_after: Duration,
        stopping: CancellationToken,
    ) -> io::Result<Arc<Self>> {
        let longest_step = Duration::from_secs(limits.step_seconds);
        let step_memory = StepMemory::new(limits.running_step_bytes, pool.threads);
        let receipts =
            Budget::new("receipt_bytes", limits.receipt_bytes, "bytes of receipts are kept");
        let histories =
            Budget::new("history_bytes", limits.history_bytes, "bytes of play are kept");
        Ok(Arc::new(Self {
            registry: Arc::default(),
            admission: Admission::new(limits),
            arbiters: Arbiters::start("actors", pool.threads)?,
            resources: Arc::new(Resources {
                ids,
                catalog,
                pool,
                longest_step,
                step_memory,
                receipts,
                histories,
                sleep_after,
                awake: Awake::new(limits.awake_bytes),
                sleepers: Budget::new("sleeping_bytes", limits.sleeping_bytes, "sessions sleep"),
                sleeping: Arc::default(),
                game_bases: Cache::default(),
            }),
            in_flight: InFlight::default(),
            creating: RwLock::new(()),
            stopping,
            queue_room: Arc::new(Semaphore::new(limits.queued_commands as usize)),
            queue_limit: limits.queued_commands,
        }))
    }

    /// Queues the change at once; it runs even if the returned future is dropped.
    pub fn submit(
        &self,
        handle: &Arc<Handle>,
        request: ChangeRequest,
    ) -> impl Future<Output = Result<ChangeResponse>> + use<> {
        self.submit_by(None, handle, request)
    }

    /// The same, or with an `outbox` as soon as that is dropped.
    pub fn submit_by(
        &self,
        outbox: Option<&mut Outbox>,
        handle: &Arc<Handle>,
        request: ChangeRequest,
    ) -> impl Future<Output = Result<ChangeResponse>> + use<> {
        let response = self.place_in_queue().map(|permit| handle.submit(request, permit, outbox));
        async { response?.await }
    }

    fn place_in_queue(&self) -> Result<OwnedSemaphorePermit> {
        let full = |_| Refusal::busy("changes are waiting", "queued_commands", self.queue_limit);
        self.queue_room.clone().try_acquire_owned().map_err(full)
    }

    pub fn sleeping(&self) -> u64 {
        Arc::strong_count(&self.resources.sleeping) as u64 - 1
    }

    pub fn budgets(&self) -> [Arc<Budget>; 4] {
        let Resources { step_memory, receipts, histories, sleepers, .. } = &*self.resources;
        [&step_memory.budget, receipts, histories, sleepers].map(Arc::clone)
    }

    /// Drops every actor.
    pub fn stop(&self) {
        self.arbiters.stop();
    }
}
