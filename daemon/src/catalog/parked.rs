//! The snapshot of a sleeping session: compressed in memory, or in the store when there is no room.

use std::sync::Arc;

use framestep_store::{Batch, Table};

use super::{
    Catalog, Identity, Snapshot, Writes,
    format::{SnapshotV1, Stored, keys},
};
use crate::{Budget, Charge, Result};

pub(crate) enum Parked {
    InMemory { frame: Box<[u8]>, _charge: Charge },
    Spilled(Spilled),
}

/// Its key goes when this is dropped, or at the next start.
pub(crate) struct Spilled {
    catalog: Arc<Catalog>,
    key: Vec<u8>,
}

impl Parked {
    /// A session may have one at a time.
    pub async fn new(
        catalog: &Arc<Catalog>,
        budget: &Arc<Budget>,
        identity: &Identity,
        snapshot: &Snapshot,
    ) -> Self {
        let frame = SnapshotV1::compress(snapshot);
        let charge = budget.open(&identity.owner);
        if charge.grow_to(frame.len() as u64).is_err() {
            let key = keys::spilled(&identity.id);
            let mut batch = Batch::new();
            batch.put(Table::Sessions, &key, frame.clone());
            if catalog.store.write(batch).await.is_ok() {
                return Self::Spilled(Spilled { catalog: catalog.clone(), key });
            }
            // The disk is full, and this is still far smaller than the session is awake.
            charge.force_to(frame.len() as u64);
        }
        Self::InMemory { frame: frame.into(), _charge: charge }
    }

    pub async fn read(&self) -> Result<Snapshot> {
        let Spilled { catalog, key } = match self {
            Self::InMemory { frame, .. } => return Ok(SnapshotV1::decompress(frame)?),
            Self::Spilled(spilled) => spilled,
        };
        let key = key.clone();
        let read = catalog.blocking(move |catalog| {
            let frame = catalog.store.get(Table::Sessions, key)?;
            let frame = frame.ok_or_else(|| catalog.incomplete("a sleeping session's state"))?;
            Ok(SnapshotV1::decompress(&frame)?)
        });
        read.await
    }
}

impl Drop for Spilled {
    fn drop(&mut self) {
        let mut writes = Writes::default();
        writes.0.delete(Table::Sessions, &self.key);
        drop(self.catalog.write(writes));
    }
}
