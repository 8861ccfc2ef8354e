//! What the last run left of its sessions. Reading blocks.

use std::{collections::HashMap, sync::Arc};

use framestep_store::{StoreError, Table};

use super::{
    Catalog, SessionRecord, Tombstone, Writes,
    format::{GrantV1, SessionV1, Stored, TombstoneV1, keys},
};
use crate::Grant;

impl Catalog {
    /// Those of sealed recordings, and then those of the last graceful stop.
    pub fn stored_tombstones(&self) -> Result<Vec<Arc<Tombstone>>, StoreError> {
        let index = self.index.lock();
        let sealed = index.recordings.iter().filter_map(|record| record.tombstone.clone());
        let mut tombstones: Vec<_> = sealed.collect();
        if let Some(bytes) = self.store.get(Table::Meta, keys::TOMBSTONES)? {
            tombstones.extend(Vec::<Box<TombstoneV1>>::decode(&bytes)?);
        }
        Ok(tombstones)
    }

    /// Each session with its grants. The removal of grants that have no session goes to `cleanup`.
    pub fn stored_sessions(
        &self,
        cleanup: &mut Writes,
    ) -> Result<Vec<(SessionRecord, Vec<Grant>)>, StoreError> {
        let mut sessions = Vec::new();
        let mut grants = HashMap::new();
        for item in self.store.scan(Table::Sessions, [], None) {
            let (key, value) = item?;
            if key.ends_with(keys::GRANTS) {
                grants.insert(key, Vec::<GrantV1>::decode(&value)?);
            } else {
                sessions.push((SessionV1::decode(&value)?, Vec::new()));
            }
        }
        for (session, its_grants) in &mut sessions {
            *its_grants = grants.remove(&keys::grants(&session.identity.id)).unwrap_or_default();
        }
        for orphan in grants.into_keys() {
            cleanup.0.delete(Table::Sessions, orphan);
        }
        Ok(sessions)
    }
}
