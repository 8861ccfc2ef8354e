//! What the last run left of its sessions. Reading blocks.

use std::{collections::HashMap, sync::Arc};

use framestep_store::Table;

use super::{
    Catalog, RecordingRecord, SessionRecord, Tombstone, Writes,
    format::{GrantV1, SessionV1, Stored, TombstoneV1, in_record, keys, readable},
};
use crate::Grant;

impl Catalog {
    /// Those of sealed recordings, and then those of the last graceful stop.
    pub fn stored_tombstones(&self) -> Vec<Arc<Tombstone>> {
        let index = self.index.lock();
        let sealed = index.recordings.iter().filter_map(|record| record.tombstone.clone());
        let mut tombstones: Vec<_> = sealed.collect();
        if let Some(bytes) = readable(self.store.get(Table::Meta, keys::TOMBSTONES)).flatten() {
            let stored =
                Vec::<Box<TombstoneV1>>::decode(&bytes).map_err(in_record(keys::TOMBSTONES));
            tombstones.extend(readable(stored).unwrap_or_default());
        }
        tombstones
    }

    /// Each session with its grants. The removal of grants that have no session goes to `cleanup`.
    pub fn stored_sessions(&self, cleanup: &mut Writes) -> Vec<(SessionRecord, Vec<Grant>)> {
        let mut sessions = Vec::new();
        let mut grants = HashMap::new();
        for (key, value) in self.store.scan(Table::Sessions, [], None).filter_map(readable) {
            if key.ends_with(keys::GRANTS) {
                let stored = readable(Vec::<GrantV1>::decode(&value).map_err(in_record(&key)));
                grants.extend(stored.map(|stored| (key, stored)));
            } else if key.ends_with(keys::SESSION) {
                let stored = readable(SessionV1::decode(&value).map_err(in_record(&key)));
                sessions.extend(stored.map(|session| (session, Vec::new())));
            }
        }
        for (session, its_grants) in &mut sessions {
            *its_grants = grants.remove(&keys::grants(&session.identity.id)).unwrap_or_default();
        }
        for orphan in grants.into_keys() {
            cleanup.0.delete(Table::Sessions, orphan);
        }
        sessions
    }

    pub fn running_recordings(&self) -> Vec<Arc<RecordingRecord>> {
        self.index.lock().recordings.matching(|record| record.running)
    }
}
