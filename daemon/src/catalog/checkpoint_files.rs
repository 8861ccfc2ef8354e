//! The states and routes of durable checkpoints. Most states are packed against the file of an
//! earlier checkpoint of their game, which stays for as long as any needs it. Everything here blocks.

use std::sync::Arc;

use framestep_session::State;
use framestep_store::Table;
use framestep_types::CheckpointId;

use super::{
    Catalog, CheckpointRecord, NewCheckpoint, Route, Writes,
    format::{CheckpointV1, RouteV2, Stored, keys},
};
use crate::Result;

/// A route of the usual length counts against no quota.
const FREE_BYTES: u64 = 4 << 10;

impl Catalog {
    pub(super) fn store_checkpoint(&self, new: NewCheckpoint) -> Result<CheckpointRecord> {
        // An imported checkpoint has no route, and is given back byte for byte.
        let base = new.route.as_ref().and_then(|_| self.index.lock().borrow_base(&new.record));
        let stored = self.write_checkpoint(new, base.as_ref());
        if let Some(base) = base {
            let (mut index, mut writes) = (self.index.lock(), Writes::default());
            index.release_file(&base, &mut writes);
            if !writes.is_empty() {
                drop(self.write(writes));
            }
        }
        stored
    }

    fn write_checkpoint(
        &self,
        NewCheckpoint { mut record, mut file, route }: NewCheckpoint,
        mut base: Option<&CheckpointId>,
    ) -> Result<CheckpointRecord> {
        if base == Some(&record.id) {
            // Others are packed against the file that it had, so that must not change.
            file = self.blob(&record.id)?;
            base = None;
        }
        let route = route.map(|route| RouteV2::write(&route, &file)).transpose()?;
        let pack = |base| State::decode(&file).ok()?.pack(&self.blob(base).ok()?).ok();
        // One that has little in common with the base serves those after it better.
        let packed = base.and_then(pack).filter(|packed| packed.len() <= file.len() / 2);
        record.base = packed.as_ref().and(base.cloned());
        let state = packed.unwrap_or(file);
        let bytes = state.len() + route.as_ref().map_or(0, Vec::len);
        record.extra_bytes = (bytes as u64).saturating_sub(record.meta.size + FREE_BYTES);

        let key = keys::checkpoint(&record.id);
        let mut writes = Writes::default();
        writes.0.put(Table::Blobs, &key, state);
        if let Some(route) = route {
            writes.0.put(Table::Blobs, keys::route(&record.id), route);
        }
        writes.0.put(Table::Objects, &key, CheckpointV1::encode(&record));
        self.write(writes).wait()?;
        self.index.lock().add_checkpoint(record.clone());
        // No id names both a durable checkpoint and a scratch one.
        self.discard(&record.meta.owner, &record.id);
        Ok(record)
    }

    fn blob(&self, id: &CheckpointId) -> Result<Vec<u8>> {
        match self.store.get(Table::Blobs, keys::checkpoint(id))? {
            Some(file) => Ok(file),
            None if self.index.lock().has_checkpoint_file(id) => {
                Err(self.incomplete(format_args!("the state of checkpoint {id}")).into())
            }
            None => Err(self.unknown_checkpoint(id)),
        }
    }

    pub(super) fn stored_file(&self, record: &CheckpointRecord) -> Result<Vec<u8>> {
        let state = self.blob(&record.id)?;
        let Some(base) = &record.base else { return Ok(state) };
        Ok(State::unpack_file(&state, &self.blob(base)?)?)
    }

    pub(super) fn stored_route(
        &self,
        id: &CheckpointId,
        file: &[u8],
    ) -> Result<Option<Arc<Route>>> {
        let stored = self.store.get(Table::Blobs, keys::route(id))?;
        stored.map(|bytes| RouteV2::read(&bytes, file).map(Arc::new)).transpose()
    }
}
