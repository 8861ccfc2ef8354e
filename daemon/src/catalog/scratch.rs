//! Checkpoints that are in memory only, and last for as long as their owner has a session.

use std::{collections::HashMap, sync::Arc};

use framestep_api::Reason;
use framestep_session::Session;
use framestep_types::CheckpointId;
use parking_lot::Mutex;

use super::{Catalog, CheckpointRecord, Route};
use crate::{Budget, Charge, Owner, Refusal, Result};

pub(crate) struct Scratch {
    pub record: Arc<CheckpointRecord>,
    /// As a fork of it begins.
    pub session: Arc<Session>,
    pub route: Arc<Route>,
    pub _charge: Charge,
}

/// One owner's. Each of its sessions holds this, so it goes with the last of them.
#[derive(Default)]
pub(crate) struct ScratchSpace(Mutex<HashMap<CheckpointId, Arc<Scratch>>>);

impl ScratchSpace {
    pub fn get(&self, id: &CheckpointId) -> Option<Arc<Scratch>> {
        self.0.lock().get(id).cloned()
    }

    fn insert(&self, scratch: Scratch) {
        self.0.lock().entry(scratch.record.id.clone()).or_insert_with(|| Arc::new(scratch));
    }

    pub fn remove(&self, id: &CheckpointId) -> Option<Arc<Scratch>> {
        self.0.lock().remove(id)
    }
}

impl Catalog {
    pub fn scratch_space(&self, owner: &Owner) -> Arc<ScratchSpace> {
        self.scratch.share(owner.clone(), Arc::default())
    }

    pub fn is_durable(&self, id: &CheckpointId) -> bool {
        self.index.lock().checkpoints.get(id.as_str()).is_some()
    }

    /// A resent branch keeps nothing if its result has been made durable.
    pub fn keep_scratch(&self, space: &ScratchSpace, scratch: Scratch) {
        // The lock is held throughout, since that may be happening now.
        let index = self.index.lock();
        if index.checkpoints.get(scratch.record.id.as_str()).is_none() {
            space.insert(scratch);
        }
    }

    /// Says whether the owner had such a one.
    pub fn discard(&self, owner: &Owner, id: &CheckpointId) -> bool {
        self.scratch.get(owner).and_then(|space| space.remove(id)).is_some()
    }

    pub fn scratch_budget(&self) -> Arc<Budget> {
        self.scratch_budget.clone()
    }

    pub fn room_for_scratch(&self, owner: &Owner, bytes: u64) -> Result<Charge> {
        self.scratch_budget.take(owner, bytes).map_err(|_| {
            let limit = self.limits.scratch_bytes;
            let message = format!(
                "your share of the {limit} bytes for scratch checkpoints is used up (scratch_bytes), \
                 so nothing ran; discard some, or make them durable"
            );
            Refusal::new(Reason::QuotaExceeded, message).with_limit("scratch_bytes", limit)
        })
    }
}
