//! What the work of a session draws on.

use std::{sync::Arc, time::Duration};

use super::{Committed, StepMemory};
use crate::{
    Budget, Ids, Result,
    catalog::{Catalog, Identity, NewCheckpoint},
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
}

impl Resources {
    /// A session's committed state as a checkpoint, ready to store.
    pub async fn checkpoint(
        &self,
        identity: &Identity,
        committed: &Committed,
        label: String,
    ) -> Result<NewCheckpoint> {
        let id = self.ids.fresh();
        let owner = identity.owner.clone();
        let session = committed.session.clone();
        let encode = async move {
            let state = session.checkpoint();
            NewCheckpoint::new(id, &owner, &state, state.encode())
        };
        let mut checkpoint = self.pool.run(&identity.owner, encode).await?;
        let record = &mut checkpoint.record;
        record.label = label;
        record.session = Some(identity.id.clone());
        record.symbols = identity.symbols.clone();
        record.partner = identity.partner.clone();
        if let Some(position) = &committed.recording {
            record.recorded_at = Some((position.id.clone(), position.entries - 1));
        }
        Ok(checkpoint)
    }
}
