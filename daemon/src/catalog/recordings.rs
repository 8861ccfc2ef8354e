use std::{sync::Arc, time::Duration};

use framestep_api::Reason;
use framestep_recording::Totals;
use framestep_session::Start;
use framestep_store::{Batch, Pending, Table};
use framestep_types::{RecordingId, SessionId};
use serde::{Deserialize, Serialize};

use super::{Catalog, Index, Page, Remover, Tag, journal, kind, shelf::Record};
use crate::{
    auth::{Owner, Principal},
    records,
    refusal::{Refusal, Result},
    requests::RequestKey,
    sessions::Tombstone,
};

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct RecordingLimits {
    pub frames: u64,
    pub bytes: u64,
    pub execution: Duration,
}

/// While the recording runs, the stored copy is as it was at the start; the journal has the rest.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RecordingRecord {
    pub id: RecordingId,
    pub tag: Tag,
    pub session: Option<SessionId>,
    pub running: bool,
    pub start: Arc<Start>,
    pub totals: Totals,
    pub limits: RecordingLimits,
    pub keep_pictures: bool,
    pub execution: Duration,
    /// Set when it was sealed because its session ended.
    pub tombstone: Option<Arc<Tombstone>>,
}

impl Record for RecordingRecord {
    fn id(&self) -> &str {
        self.id.as_str()
    }

    fn tag(&self) -> &Tag {
        &self.tag
    }
}

impl RecordingRecord {
    pub fn put(&self, batch: &mut Batch) {
        batch.put(
            Table::Objects,
            records::key(kind::RECORDING, self.id.as_str(), &[]),
            records::encode(self),
        );
    }

    fn readable_by(&self, principal: &Principal, owner: Option<&Owner>) -> bool {
        self.tag.owner.principal == *principal && (!self.running || owner == Some(&self.tag.owner))
    }
}

pub(super) fn kept_key(id: &RecordingId) -> Vec<u8> {
    records::key(kind::KEPT, id.as_str(), &[])
}

fn unknown(id: &RecordingId) -> Refusal {
    Refusal::new(
        Reason::RecordingNotFound,
        format!("there is no recording {id}; `framestep recording ls` lists yours"),
    )
}

impl Index {
    pub(super) fn put_recording(&mut self, record: Arc<RecordingRecord>) {
        let old = self.recordings.put(record.clone());
        self.account(old.as_ref().map(|old| &old.tag), Some(&record.tag), |usage| {
            &mut usage.recordings
        });
    }

    pub(super) fn remove_recording(&mut self, id: &RecordingId, batch: &mut Batch) {
        let Some(record) = self.recordings.remove(id.as_str()) else { return };
        self.account(Some(&record.tag), None, |usage| &mut usage.recordings);
        self.kept.remove(&kept_key(id));
        batch
            .delete(Table::Objects, records::key(kind::RECORDING, id.as_str(), &[]))
            .delete(Table::Objects, kept_key(id));
        journal::delete(batch, id);
    }
}

impl Catalog {
    /// Shows what has just been flushed.
    pub fn publish(&self, record: RecordingRecord) {
        self.index.lock().put_recording(Arc::new(record));
    }

    /// With no check of access.
    pub fn any_recording(&self, id: &RecordingId) -> Result<Arc<RecordingRecord>> {
        self.index.lock().recordings.get(id.as_str()).cloned().ok_or_else(|| unknown(id))
    }

    pub fn all_recordings(&self) -> Vec<Arc<RecordingRecord>> {
        self.index.lock().recordings.iter().cloned().collect()
    }

    pub fn recording(
        &self,
        principal: &Principal,
        owner: Option<&Owner>,
        id: &RecordingId,
    ) -> Result<Arc<RecordingRecord>> {
        Some(self.any_recording(id)?)
            .filter(|record| record.readable_by(principal, owner))
            .ok_or_else(|| unknown(id))
    }

    pub fn recording_made_by(
        &self,
        owner: &Owner,
        request: Option<&RequestKey>,
    ) -> Result<Option<Arc<RecordingRecord>>> {
        self.index.lock().recordings.made_by(owner, request)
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
        self.index.lock().kept.contains(&kept_key(id))
    }

    pub fn keep(&self, id: &RecordingId, keep: bool) -> Result<Pending> {
        let (mut index, mut batch) = (self.index.lock(), Batch::new().essential());
        index.recordings.get(id.as_str()).ok_or_else(|| unknown(id))?;
        if keep {
            index.kept.insert(kept_key(id));
            batch.put(Table::Objects, kept_key(id), Vec::new());
        } else {
            index.kept.remove(&kept_key(id));
            batch.delete(Table::Objects, kept_key(id));
        }
        Ok(self.store.write(batch))
    }

    pub fn delete_recording(&self, remover: Remover<'_>, id: &RecordingId) -> Result<Pending> {
        let (mut index, mut batch) = (self.index.lock(), Batch::new().essential());
        let visible = |record: &&Arc<RecordingRecord>| match remover {
            Remover::Owner(owner) => record.readable_by(&owner.principal, Some(owner)),
            Remover::Operator => true,
        };
        let record =
            index.recordings.get(id.as_str()).filter(visible).ok_or_else(|| unknown(id))?;
        remover.may_delete(&record.tag, || unknown(id))?;
        if record.running {
            return Err(Refusal::new(
                Reason::AlreadyRecording,
                format!("recording {id} is still running; stop it first"),
            ));
        }
        index.remove_recording(id, &mut batch);
        Ok(self.store.write(batch))
    }
}
