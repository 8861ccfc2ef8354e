//! The records of recordings.

use std::sync::Arc;

use framestep_api::Reason;
use framestep_store::{Pending, Table};
use framestep_types::RecordingId;

use super::{Asker, Catalog, Page, RecordingRecord, Writes, format::keys};
use crate::{Owner, Principal, Refusal, RequestKey, Result};

impl Catalog {
    /// The recording that an earlier send of this request made.
    pub fn recording_made_by(
        &self,
        owner: &Owner,
        request: Option<&RequestKey>,
    ) -> Result<Option<Arc<RecordingRecord>>> {
        self.index.lock().recordings.made_by(owner, request)
    }

    fn unknown_recording(&self, id: &RecordingId) -> Refusal {
        let message = format!("there is no recording {id}; `framestep recording ls` lists yours");
        self.not_found(Reason::RecordingNotFound, message)
    }

    /// Shows what has just been flushed.
    pub fn publish(&self, record: RecordingRecord) {
        self.index.lock().put_recording(record);
    }

    /// With no check of access.
    pub fn any_recording(&self, id: &RecordingId) -> Result<Arc<RecordingRecord>> {
        self.index
            .lock()
            .recordings
            .get(id.as_str())
            .cloned()
            .ok_or_else(|| self.unknown_recording(id))
    }

    pub fn recording(
        &self,
        principal: &Principal,
        owner: Option<&Owner>,
        id: &RecordingId,
    ) -> Result<Arc<RecordingRecord>> {
        let record = self.any_recording(id)?;
        if record.readable_by(principal, owner) {
            Ok(record)
        } else {
            Err(self.unknown_recording(id))
        }
    }

    pub fn recordings(
        &self,
        principal: &Principal,
        owner: Option<&Owner>,
        page: Page,
        wanted: impl Fn(&RecordingRecord) -> bool,
    ) -> (Vec<Arc<RecordingRecord>>, Option<u64>) {
        let listed =
            |record: &RecordingRecord| record.readable_by(principal, owner) && wanted(record);
        self.index.lock().recordings.newest_first(principal, page, listed)
    }

    pub fn is_kept(&self, id: &RecordingId) -> bool {
        self.index.lock().kept.contains(&keys::kept(id))
    }

    pub fn keep(&self, id: &RecordingId, keep: bool) -> Result<Pending> {
        let mut writes = Writes::default();
        let mut index = self.index.lock();
        index.recordings.get(id.as_str()).ok_or_else(|| self.unknown_recording(id))?;
        if keep {
            index.kept.insert(keys::kept(id));
            writes.0.put(Table::Objects, keys::kept(id), Vec::new());
        } else {
            index.kept.remove(&keys::kept(id));
            writes.0.delete(Table::Objects, keys::kept(id));
        }
        Ok(self.write(writes))
    }

    pub fn delete_recording(&self, asker: Asker<'_>, id: &RecordingId) -> Result<Pending> {
        let mut writes = Writes::default();
        let mut index = self.index.lock();
        let visible = |record: &&Arc<RecordingRecord>| match asker {
            Asker::Owner(owner) => record.readable_by(&owner.principal, Some(owner)),
            Asker::Operator => true,
        };
        let record = index
            .recordings
            .get(id.as_str())
            .filter(visible)
            .ok_or_else(|| self.unknown_recording(id))?;
        asker.may_delete(&record.meta, || self.unknown_recording(id))?;
        if record.running {
            let message = format!("recording {id} is still running; stop it first");
            return Err(Refusal::new(Reason::AlreadyRecording, message));
        }
        index.remove_recording(id, &mut writes);
        Ok(self.write(writes))
    }
}
