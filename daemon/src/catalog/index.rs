//! The records of all stored objects, in memory, and what each principal's add up to.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
    time::Instant,
};

use framestep_store::{Store, StoreError, Table};
use framestep_types::{CheckpointId, ContentHash, RecordingId, SessionId};

use super::{
    CheckpointRecord, ExplorationRecord, FileRecord, Metadata, RecordSet, RecordingRecord, Writes,
    format::{CheckpointV1, ExplorationV2, FileV1, RecordingV1, Stored, in_record, keys, readable},
};
use crate::{ExplorationId, Principal, budget::give_back};

/// However small an object is, it has a record on disk and in memory.
const LEAST_OBJECT_BYTES: u64 = 1 << 10;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    pub files: u64,
    pub checkpoints: u64,
    pub recordings: u64,
    pub explorations: u64,
    pub bytes: u64,
}

/// Keeps a file from being collected while it is held.
pub(crate) type Pin = Arc<()>;

pub(super) struct FileEntry {
    pub meta: Metadata,
    pub last_used: Instant,
    pub pin: Pin,
}

#[derive(Default)]
pub(super) struct Index {
    pub files: HashMap<(Principal, ContentHash), FileEntry>,
    pub checkpoints: RecordSet<CheckpointRecord>,
    pub recordings: RecordSet<RecordingRecord>,
    pub explorations: RecordSet<ExplorationRecord>,
    /// Recordings exempt from retention, by their key in the store.
    pub kept: HashSet<Vec<u8>>,
    pub checkpoints_of_session: HashMap<SessionId, u64>,
    /// How many need the stored state of each checkpoint, which may have been deleted since.
    file_users: HashMap<CheckpointId, u64>,
    /// For each game, the checkpoint against which the next is packed.
    bases: HashMap<(Principal, ContentHash), CheckpointId>,
    pub usage: BTreeMap<Principal, Usage>,
}

fn game_of(record: &CheckpointRecord) -> (Principal, ContentHash) {
    (record.meta.owner.principal.clone(), record.rom)
}

impl Index {
    /// Also removes what unfinished imports wrote. Blocks.
    pub fn read(store: &Store) -> Result<Self, StoreError> {
        let mut index = Self::default();
        let mut unfinished = Writes::default();
        for (key, value) in store.scan(Table::Objects, [], None).filter_map(readable) {
            let mut add = || {
                match &key[..1] {
                    // Left out, so that uploading it again mends it.
                    keys::FILE if !store.contains(Table::Blobs, &key)? => {
                        return Err(StoreError::Damaged(
                            "a ROM or symbol file has lost its bytes".into(),
                        ));
                    }
                    keys::FILE => drop(index.add_file(FileV1::decode(&value)?)),
                    keys::CHECKPOINT => index.add_checkpoint(CheckpointV1::decode(&value)?),
                    keys::RECORDING => index.put_recording(RecordingV1::decode(&value)?),
                    keys::EXPLORATION => index.put_exploration(ExplorationV2::decode(&value)?),
                    keys::KEPT => drop(index.kept.insert(key.clone())),
                    keys::IMPORTING => unfinished.delete_recording(&RecordingId::decode(&value)?),
                    _ => {}
                }
                Ok(())
            };
            readable(add().map_err(in_record(&key)));
        }
        store.write(unfinished.0.essential()).wait()?;
        Ok(index)
    }

    /// Counts an object's bytes, and gives its principal's usage so that the caller counts its kind.
    fn charge(&mut self, meta: &Metadata) -> &mut Usage {
        let usage = self.usage.entry(meta.owner.principal.clone()).or_default();
        usage.bytes += meta.size.max(LEAST_OBJECT_BYTES);
        usage
    }

    fn refund(&mut self, meta: &Metadata) -> &mut Usage {
        let usage = self.usage.entry(meta.owner.principal.clone()).or_default();
        usage.bytes -= meta.size.max(LEAST_OBJECT_BYTES);
        usage
    }

    fn refund_recording(&mut self, record: &RecordingRecord) {
        let usage = self.refund(&record.meta);
        usage.recordings -= 1;
        usage.bytes -= record.receipt_bytes;
    }

    fn refund_exploration(&mut self, record: &ExplorationRecord) {
        let usage = self.refund(&record.meta);
        usage.explorations -= 1;
        usage.bytes -= record.result_bytes;
    }

    pub fn add_file(&mut self, FileRecord { hash, meta }: FileRecord) -> Pin {
        let key = (meta.owner.principal.clone(), hash);
        if !self.files.contains_key(&key) {
            self.charge(&meta).files += 1;
        }
        let entry = FileEntry { meta, last_used: Instant::now(), pin: Pin::default() };
        self.files.entry(key).or_insert(entry).pin.clone()
    }

    pub fn remove_file(&mut self, file: &(Principal, ContentHash), writes: &mut Writes) {
        let Some(entry) = self.files.remove(file) else { return };
        self.refund(&entry.meta).files -= 1;
        let key = keys::file(&file.0, file.1);
        writes.0.delete(Table::Objects, &key).delete(Table::Blobs, &key);
    }

    pub fn add_checkpoint(&mut self, record: CheckpointRecord) {
        let usage = self.charge(&record.meta);
        usage.checkpoints += 1;
        usage.bytes += record.extra_bytes;
        for id in record.base.iter().chain([&record.id]) {
            *self.file_users.entry(id.clone()).or_default() += 1;
        }
        if record.base.is_none() {
            self.bases.insert(game_of(&record), record.id.clone());
        }
        if let Some(session) = &record.session {
            *self.checkpoints_of_session.entry(session.clone()).or_default() += 1;
        }
        self.checkpoints.put(Arc::new(record));
    }

    pub fn remove_checkpoint(&mut self, id: &CheckpointId, writes: &mut Writes) {
        let Some(record) = self.checkpoints.remove(id.as_str()) else { return };
        let usage = self.refund(&record.meta);
        usage.checkpoints -= 1;
        usage.bytes -= record.extra_bytes;
        if let Some(session) = &record.session {
            give_back(&mut self.checkpoints_of_session, session, 1);
        }
        writes.0.delete(Table::Objects, keys::checkpoint(id)).delete(Table::Blobs, keys::route(id));
        record.base.iter().chain([id]).for_each(|id| self.release_file(id, writes));
        if self.bases.get(&game_of(&record)) == Some(id) {
            self.bases.remove(&game_of(&record));
        }
    }

    /// The checkpoint to pack this one against. Its file stays until [`Self::release_file`].
    /// One that was deleted, and is persisted again while its file is still needed, gets itself.
    pub fn borrow_base(&mut self, record: &CheckpointRecord) -> Option<CheckpointId> {
        let own = self.has_checkpoint_file(&record.id).then_some(&record.id);
        let base = own.or(self.bases.get(&game_of(record)))?;
        *self.file_users.get_mut(base)? += 1;
        Some(base.clone())
    }

    pub fn has_checkpoint_file(&self, id: &CheckpointId) -> bool {
        self.file_users.contains_key(id)
    }

    pub fn release_file(&mut self, id: &CheckpointId, writes: &mut Writes) {
        if let Some(users @ 2..) = self.file_users.get_mut(id) {
            *users -= 1;
        } else {
            self.file_users.remove(id);
            writes.0.delete(Table::Blobs, keys::checkpoint(id));
        }
    }

    pub fn put_recording(&mut self, record: RecordingRecord) {
        let usage = self.charge(&record.meta);
        usage.recordings += 1;
        usage.bytes += record.receipt_bytes;
        if let Some(replaced) = self.recordings.put(Arc::new(record)) {
            self.refund_recording(&replaced);
        }
    }

    pub fn remove_recording(&mut self, id: &RecordingId, writes: &mut Writes) {
        let Some(record) = self.recordings.remove(id.as_str()) else { return };
        self.refund_recording(&record);
        self.kept.remove(&keys::kept(id));
        writes.delete_recording(id);
    }

    pub fn put_exploration(&mut self, record: ExplorationRecord) {
        let usage = self.charge(&record.meta);
        usage.explorations += 1;
        usage.bytes += record.result_bytes;
        if let Some(replaced) = self.explorations.put(Arc::new(record)) {
            self.refund_exploration(&replaced);
        }
    }

    pub fn remove_exploration(&mut self, id: &ExplorationId, writes: &mut Writes) {
        let Some(record) = self.explorations.remove(id.as_str()) else { return };
        self.refund_exploration(&record);
        writes.0.delete(Table::Objects, keys::exploration(id));
        for part in [keys::PLAN, keys::STATE, keys::RESULTS] {
            writes.0.delete(Table::Blobs, keys::exploration_part(id, part));
        }
    }
}
