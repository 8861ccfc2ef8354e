//! What one run leaves to the next of its sessions. Reading blocks.

use std::{collections::HashMap, sync::Arc};

use framestep_store::{StoreError, Table};
use framestep_types::ContentHash;
use futures::FutureExt;

use super::{
    Catalog, RecordingRecord, SessionRecord, Tombstone, Writes,
    format::{GrantV1, SessionV1, Stored, TombstoneV1, in_record, keys, readable},
};
use crate::Grant;

#[derive(Default)]
pub(crate) struct StoredSessions {
    pub sessions: Vec<(SessionRecord, Vec<Grant>)>,
    /// The state files that their snapshots are packed against.
    pub bases: HashMap<ContentHash, Arc<[u8]>>,
}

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

    /// The removal of what is needed no longer goes to `cleanup`, except for spilled sessions. Those
    /// go at once, since their keys are about to be used again.
    pub fn stored_sessions(&self, cleanup: &mut Writes) -> StoredSessions {
        let mut stored = StoredSessions::default();
        let mut grants = HashMap::new();
        let mut spilled = Writes::default();
        for (key, value) in self.store.scan(Table::Sessions, [], None).filter_map(readable) {
            if key.ends_with(keys::GRANTS) {
                let found = readable(Vec::<GrantV1>::decode(&value).map_err(in_record(&key)));
                grants.extend(found.map(|found| (key, found)));
            } else if key.ends_with(keys::SESSION) {
                let found = readable(SessionV1::decode(&value).map_err(in_record(&key)));
                stored.sessions.extend(found.map(|session| (session, Vec::new())));
            } else if key.ends_with(keys::BASE) {
                stored.bases.insert(ContentHash::of(&value), value.into());
                cleanup.0.delete(Table::Sessions, key);
            } else if key.ends_with(keys::SPILLED) {
                spilled.0.delete(Table::Sessions, key);
            }
        }
        for (session, its_grants) in &mut stored.sessions {
            *its_grants = grants.remove(&keys::grants(&session.identity.id)).unwrap_or_default();
        }
        for orphan in grants.into_keys() {
            cleanup.0.delete(Table::Sessions, orphan);
        }
        if !spilled.is_empty() {
            drop(self.write(spilled));
        }
        stored
    }

    /// Stores a state file that snapshots are packed against, once however many of them ask.
    pub async fn store_base(&self, file: &[u8]) -> Result<ContentHash, StoreError> {
        let hash = ContentHash::of(file);
        let write = || {
            let mut writes = Writes::default();
            writes.0.put(Table::Sessions, keys::base(hash), file.into());
            self.write(writes).shared()
        };
        let written = self.stored_bases.lock().entry(hash).or_insert_with(write).clone();
        written.await.map(|()| hash)
    }

    pub fn running_recordings(&self) -> Vec<Arc<RecordingRecord>> {
        self.index.lock().recordings.matching(|record| record.running)
    }
}
