//! What the work of a session draws on.

use std::{sync::Arc, time::Duration};

use framestep_types::ContentHash;

use super::{Awake, Committed, StepMemory};
use crate::{
    Budget, Ids, Result,
    catalog::{Cache, Catalog, CheckpointRecord, Identity, NewCheckpoint},
    compute::Pool,
};

pub(crate) struct Resources {
    pub(super) ids: Ids,
    pub(super) catalog: Arc<Catalog>,
    pub(super) pool: Arc<Pool>,
    pub(super) longest_step: Duration,
    pub(super) step_memory: StepMemory,
    pub(super) receipts: Arc<Budget>,
    pub(super) histories: Arc<Budget>,
    pub(super) sleep_after: Duration,
    pub(super) awake: Arc<Awake>,
    pub(super) sleepers: Arc<Budget>,
    /// Each sleeping session holds a clone, and so is counted.
    pub(super) sleeping: Arc<()>,
    /// For each ROM, a state file for packing the sessions that came from no checkpoint.
    pub(super) game_bases: Cache<ContentHash, [u8], 0>,
}

impl Resources {
    /// A session's committed state as a checkpoint, ready to store.
    pub async fn checkpoint(
        &self,
        identity: &Identity,
        committed: &Committed,
        label: String,
    ) -> Result<NewCheckpoint> {
        let Committed { session, history, recording, .. } = committed.clone();
        let record = CheckpointRecord::of(self.ids.fresh(), identity, &session, recording.as_ref());
        let record = CheckpointRecord { label, ..record };
        let encode = async move { NewCheckpoint::new(record, &session, history.route(&session)) };
        Ok(self.pool.run(&identity.owner, encode).await?)
    }
}
