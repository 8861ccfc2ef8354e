//! A session's changes, waiting and recently committed. A resent request finds its original here,
//! and so runs once.

use std::{
    collections::VecDeque,
    sync::{Arc, OnceLock},
    time::Instant,
};

use framestep_session::StopReason;
use tokio::sync::OwnedSemaphorePermit;

use super::{ChangeRequest, ChangeResponse, Committed, Receipts, ReplyRoom, Responder};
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
            response.death = now.death_in(&response.commit);
            response.commit = room.fit(&response.commit);
        }
        let _ = self.responder.send(result);
    }
}

/// An accepted change and those who wait for it.
pub(super) struct QueuedChange {
    key: Option<RequestKey>,
    /// Only a step can be stopped.
    stop_step: Option<Arc<OnceLock<StopReason>>>,
    accepted: Instant,
    /// Taken when it starts to run.
    request: Option<ChangeRequest>,
    caller: Waiter,
    resenders: Vec<Waiter>,
    _permit: OwnedSemaphorePermit,
}

impl QueuedChange {
    pub fn new(
        request: ChangeRequest,
        permit: OwnedSemaphorePermit,
        caller: Responder<ChangeResponse>,
    ) -> Self {
        Self {
            key: request.key.clone(),
            stop_step: request.step().map(|_| request.stop.clone()),
            accepted: Instant::now(),
            caller: Waiter { responder: caller, room: request.room.clone() },
            request: Some(request),
            resenders: Vec::new(),
            _permit: permit,
        }
    }
}

enum Original {
    Committed(Arc<CommitRecord>),
    Queued(usize),
}

pub(super) struct ChangeQueue {
    /// The first one runs.
    waiting: VecDeque<QueuedChange>,
    pub receipts: Receipts,
}

impl ChangeQueue {
    pub fn new(receipts: Receipts) -> Self {
        Self { waiting: VecDeque::new(), receipts }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Says whether the change was queued. A known request id comes before `open` and every other
    /// check, whatever has happened to the session since.
    pub fn offer(&mut self, change: QueuedChange, open: Result<()>, now: &Committed) -> bool {
        let response = match (self.find_original(change.key.as_ref()), open) {
            (Ok(Some(Original::Committed(commit))), _) => Ok(duplicate(commit, now)),
            (Ok(Some(Original::Queued(place))), _) => {
                let resenders = &mut self.waiting[place].resenders;
                resenders.retain(|earlier| !earlier.responder.is_closed());
                resenders.push(change.caller);
                return false;
            }
            (Err(refusal), _) | (_, Err(refusal)) => Err(refusal),
            (Ok(None), Ok(())) if self.waiting.len() >= MAX_QUEUED => {
                let what = "changes are waiting on this session";
                Err(Refusal::busy(what, "session_queue", MAX_QUEUED as u64))
            }
            (Ok(None), Ok(())) => {
                self.waiting.push_back(change);
                return true;
            }
        };
        change.caller.send(response, now);
        false
    }

    fn find_original(&self, key: Option<&RequestKey>) -> Result<Option<Original>> {
        let Some(key) = key else { return Ok(None) };
        for commit in self.receipts.oldest_first() {
            if key.repeats(commit.request.as_ref())? {
                return Ok(Some(Original::Committed(commit.clone())));
            }
        }
        for (place, change) in self.waiting.iter().enumerate() {
            if key.repeats(change.key.as_ref())? {
                return Ok(Some(Original::Queued(place)));
            }
        }
        Ok(None)
    }

    /// The change stays in the queue until [`Self::finish_first`].
    pub fn start_first(&mut self) -> Option<ChangeRequest> {
        self.waiting.front_mut()?.request.take()
    }

    pub fn finish_first(&mut self, result: Result<ChangeResponse>, now: &Committed) {
        let Some(change) = self.waiting.pop_front() else { return };
        if let Ok(ChangeResponse { commit, .. }) = &result {
            self.receipts.remember(commit);
            if change.stop_step.is_some() {
                let recorded = commit.recorded_in.is_some();
                metrics::step(commit.receipt.advanced, change.accepted.elapsed(), recorded);
            }
        }
        for resender in change.resenders {
            let response = match &result {
                Ok(response) => Ok(duplicate(response.commit.clone(), now)),
                Err(refusal) => Err(refusal.clone()),
            };
            resender.send(response, now);
        }
        change.caller.send(result, now);
    }

    /// Stops the step with this request id, or with an empty id every step. Says whether there was any.
    pub fn stop_steps(&self, reason: StopReason, request_id: &str) -> bool {
        let mut found = false;
        for change in &self.waiting {
            let is_named = change.key.as_ref().is_some_and(|key| key.id == request_id);
            if let Some(stop) = &change.stop_step
                && (request_id.is_empty() || is_named)
            {
                stop.get_or_init(|| reason);
                found = true;
            }
        }
        found
    }
}

fn duplicate(commit: Arc<CommitRecord>, now: &Committed) -> ChangeResponse {
    let session = (commit.moment.revision == now.revision).then(|| now.session.clone());
    ChangeResponse { commit, duplicate: true, session, images: None, sound: None, death: None }
}
