//! A session's changes, waiting and recently committed. A resent request finds its original here,
//! and so runs once.

use std::{
    collections::VecDeque,
    sync::{Arc, OnceLock},
    time::Instant,
};

use framestep_session::{Step, StopReason};
use framestep_types::Console;
use tokio::sync::OwnedSemaphorePermit;

use super::{
    ChangeRequest, ChangeResponse, Committed, Receipts, ReplyRoom, Responder, Sender, Worker,
};
use crate::{Refusal, RequestKey, Result, catalog::CommitRecord, metrics};

const MAX_QUEUED: usize = 64;

/// A call that waits for a change's response.
struct Waiter {
    responder: Responder<ChangeResponse>,
    room: Option<Arc<ReplyRoom>>,
}

impl Waiter {
    /// The response is cut here, since a batch may leave it unread for as long as its other items run.
    fn send(self, mut result: Result<ChangeResponse>, now: &Committed) {
        if let (Ok(response), Some(room)) = (&mut result, &self.room) {
            for (&console, output) in now.consoles().iter().zip(&mut response.outputs) {
                output.death = now.death_in(&response.commit, console);
            }
            response.commit = room.fit(&response.commit);
        }
        let _ = self.responder.send(result);
    }
}

/// An accepted change and those who wait for it.
pub(super) struct QueuedChange {
    pub console: Console,
    pub key: Option<RequestKey>,
    /// Only a step can be stopped.
    stop_step: Option<Arc<OnceLock<StopReason>>>,
    frames: u64,
    accepted: Instant,
    /// Taken when it starts to run.
    pub request: Option<ChangeRequest>,
    caller: Waiter,
    resenders: Vec<Waiter>,
    /// The actor's own changes need none.
    _permit: Option<OwnedSemaphorePermit>,
}

impl QueuedChange {
    pub fn new(
        request: ChangeRequest,
        permit: Option<OwnedSemaphorePermit>,
        caller: Responder<ChangeResponse>,
    ) -> Self {
        Self {
            console: request.console,
            key: request.key.clone(),
            stop_step: request.step().map(|_| request.stop.clone()),
            frames: request.step().map_or(0, Step::frames),
            accepted: Instant::now(),
            caller: Waiter { responder: caller, room: request.room.clone() },
            request: Some(request),
            resenders: Vec::new(),
            _permit: permit,
        }
    }

    pub fn is_resent_as(&self, other: &Self) -> Result<bool> {
        let key = other.key.as_ref().filter(|_| other.console == self.console);
        key.map_or(Ok(false), |key| key.repeats(self.key.as_ref()))
    }

    /// Lets a resend wait for this one's response.
    pub fn join(&mut self, resend: Self) {
        self.resenders.retain(|earlier| !earlier.responder.is_closed());
        self.resenders.push(resend.caller);
    }

    /// Stops it if it is a step with this request id, or any step for an empty id. Says whether it was.
    pub fn stop(&self, reason: StopReason, request_id: &str) -> bool {
        let is_named = self.key.as_ref().is_some_and(|key| key.id == request_id);
        let stop = self.stop_step.as_ref().filter(|_| request_id.is_empty() || is_named);
        stop.map(|stop| stop.get_or_init(|| reason)).is_some()
    }

    pub fn respond(self, result: Result<ChangeResponse>, now: &Committed) {
        for resender in self.resenders {
            let response = match &result {
                Ok(response) => Ok(duplicate(response.commit.clone(), now)),
                Err(refusal) => Err(refusal.clone()),
            };
            resender.send(response, now);
        }
        self.caller.send(result, now);
    }
}

pub(super) struct ChangeQueue {
    /// The first one runs.
    waiting: VecDeque<QueuedChange>,
    /// Of each console, so that neither player can push out the other's.
    pub receipts: Box<[Receipts]>,
}

impl ChangeQueue {
    /// `commits` are oldest first.
    pub fn after(commits: &[Arc<CommitRecord>], worker: &Worker) -> Self {
        let (budget, owner) = (&worker.resources.receipts, &worker.handle.identity.owner);
        let receipts = |&console| Receipts::after(commits, console, budget, owner);
        let receipts = worker.committed.consoles().iter().map(receipts).collect();
        Self { waiting: VecDeque::new(), receipts }
    }

    /// Gives up its memory, once [`Self::commits`] are packed with the session.
    pub fn forget(&mut self) {
        self.waiting.shrink_to_fit();
        self.receipts.iter_mut().for_each(Receipts::forget);
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Gives the change back if it is new and can be taken, and otherwise sees to its response.
    /// A known request id comes before `open` and every other check, whatever has happened since.
    pub fn admit(
        &mut self,
        change: QueuedChange,
        open: Result<()>,
        now: &Committed,
    ) -> Option<QueuedChange> {
        // Each console has its own room, so that neither player can keep the other out.
        let queued = self.waiting.iter().filter(|other| other.console == change.console).count();
        let response = match (self.find_original(&change), open) {
            (Ok(Some(Original::Committed(commit))), _) => Ok(duplicate(commit, now)),
            (Ok(Some(Original::Queued(place))), _) => {
                self.waiting[place].join(change);
                return None;
            }
            (Err(refusal), _) | (_, Err(refusal)) => Err(refusal),
            (Ok(None), Ok(())) if queued >= MAX_QUEUED => {
                let what = "changes are waiting on this session";
                Err(Refusal::busy(what, "session_queue", MAX_QUEUED as u64))
            }
            (Ok(None), Ok(())) => return Some(change),
        };
        change.respond(response, now);
        None
    }

    pub fn push(&mut self, change: QueuedChange) {
        self.waiting.push_back(change);
    }

    fn find_original(&self, change: &QueuedChange) -> Result<Option<Original>> {
        let Some(key) = &change.key else { return Ok(None) };
        if let Some(commit) = self.receipts[change.console.index()].with_id_of(key)
            && key.repeats(commit.side(change.console).request.as_ref())?
        {
            return Ok(Some(Original::Committed(commit.clone())));
        }
        for (place, queued) in self.waiting.iter().enumerate() {
            if queued.is_resent_as(change)? {
                return Ok(Some(Original::Queued(place)));
            }
        }
        Ok(None)
    }

    /// A player cannot know how often the other has moved, so only its own requests make it stale.
    pub fn check_revision(&self, request: &ChangeRequest, now: &Committed) -> Result<()> {
        let oldest = match request.sender {
            Sender::Player => self.receipts[request.console.index()].changed_at,
            _ => now.revision,
        };
        now.expect_revision_since(oldest, request.expected_revision)
    }

    /// What the consoles remember, oldest first.
    pub fn commits(&self) -> Vec<Arc<CommitRecord>> {
        let mut commits: Vec<_> =
            self.receipts.iter().flat_map(Receipts::oldest_first).cloned().collect();
        commits.sort_by_key(|commit| commit.moment.revision);
        commits
    }

    /// The change stays in the queue until [`Self::finish_first`].
    pub fn start_first(&mut self) -> Option<ChangeRequest> {
        self.waiting.front_mut()?.request.take()
    }

    pub fn finish_first(&mut self, result: Result<ChangeResponse>, now: &Committed) {
        let Some(change) = self.waiting.pop_front() else { return };
        if let Ok(ChangeResponse { commit, .. }) = &result {
            self.receipts.iter_mut().for_each(|receipts| receipts.remember(commit));
            if change.stop_step.is_some() {
                // The receipt of a turn counts its earlier parts too.
                let frames = commit.receipt.advanced.min(change.frames);
                metrics::step(frames, change.accepted.elapsed(), commit.recorded_in.is_some());
            }
        }
        change.respond(result, now);
    }

    /// Stops the step with this request id, or with an empty id every step. Says whether there was any.
    pub fn stop_steps(&self, reason: StopReason, request_id: &str) -> bool {
        self.waiting.iter().filter(|change| change.stop(reason, request_id)).count() > 0
    }
}

enum Original {
    Committed(Arc<CommitRecord>),
    Queued(usize),
}

fn duplicate(commit: Arc<CommitRecord>, now: &Committed) -> ChangeResponse {
    let session = (commit.moment.revision == now.revision).then(|| now.session.clone());
    ChangeResponse { duplicate: true, ..ChangeResponse::bare(commit, session) }
}
