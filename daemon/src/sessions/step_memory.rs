//! Bounds what running steps have gathered: events, errors, samples and keyframes.
//!
//! What a step gathers must not depend on its neighbours, so one that has outgrown its room is not
//! cut but made to wait. A few steps at a time get a lane, in which they may grow to their end.
//! Without those, steps that had all the room between them would wait for each other for ever.

use std::{sync::Arc, time::Duration};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Budget, Charge, Owner};

/// How often a waiting step looks for room again, and whether it should stop.
const PATIENCE: Duration = Duration::from_millis(100);

pub(super) struct StepMemory {
    pub budget: Arc<Budget>,
    lanes: Arc<Semaphore>,
}

/// One step's room. It is kept until the step's journal line is flushed.
pub(super) struct StepRoom {
    charge: Charge,
    lanes: Arc<Semaphore>,
    lane: Option<OwnedSemaphorePermit>,
}

impl StepMemory {
    pub fn new(limit: u64, lanes: usize) -> Self {
        let budget = Budget::new("running_step_bytes", limit, "bytes are held by running steps");
        Self { budget, lanes: Arc::new(Semaphore::new(lanes)) }
    }

    pub fn room(&self, owner: &Owner) -> StepRoom {
        StepRoom { charge: self.budget.open(owner), lanes: self.lanes.clone(), lane: None }
    }
}

impl StepRoom {
    /// So much needs no room.
    pub const FREE_BYTES: u64 = 16 << 10;

    pub fn has_lane(&self) -> bool {
        self.lane.is_some()
    }

    /// Waits for room for more than `gathered` bytes, and says for how many.
    pub async fn grow(&mut self, gathered: u64, should_stop: impl Fn() -> bool) -> u64 {
        let wanted = 2 * gathered;
        let mut lane = std::pin::pin!(self.lanes.clone().acquire_owned());
        while self.charge.grow_to(wanted).is_err() && !should_stop() {
            if let Ok(lane) = tokio::time::timeout(PATIENCE, &mut lane).await {
                self.lane = lane.ok();
                return u64::MAX;
            }
        }
        wanted
    }
}
