//! Changes to stored sessions and recordings, gathered so that they happen together or not at all.

use std::sync::Arc;

use framestep_recording::Appended;
use framestep_store::{Batch, Table};
use framestep_types::{RecordingId, SessionId};

use super::{
    CommitRecord, RecordingRecord, SessionRecord, Tombstone, Trailer,
    format::{GrantV1, RecordingV1, SessionV1, Stored, TombstoneV1, TrailerV1, keys},
};
use crate::Grant;

#[derive(Default)]
pub(crate) struct Writes(pub(super) Batch);

impl Writes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn append(&mut self, other: Self) {
        self.0.append(other.0);
    }

    pub fn put_recording(&mut self, record: &RecordingRecord) {
        self.0.put(Table::Objects, keys::recording(&record.id), RecordingV1::encode(record));
    }

    /// A line with the commit that made it, whose bytes are added to the record.
    pub fn put_change(
        &mut self,
        record: &mut RecordingRecord,
        line: Appended,
        commit: Arc<CommitRecord>,
    ) {
        let RecordingRecord { execution, receipt_bytes, .. } = *record;
        let trailer = TrailerV1::encode(&Trailer {
            commit,
            size: record.meta.size,
            execution,
            receipt_bytes,
        });
        record.receipt_bytes += trailer.len() as u64;
        self.put_line_and_trailer(&record.id, line, &trailer);
    }

    pub fn put_line(&mut self, id: &RecordingId, line: Appended) {
        self.put_line_and_trailer(id, line, &[]);
    }

    fn put_line_and_trailer(&mut self, id: &RecordingId, line: Appended, trailer: &[u8]) {
        for (part, bytes) in line.files {
            self.0.put(Table::Attachments, keys::part(id, part), bytes);
        }
        let value = [line.text.as_bytes(), b"\n", trailer].concat();
        self.0.put(Table::Journal, keys::line(id, line.index), value);
    }

    /// Removes all that there may be of a recording, finished or half imported.
    pub(super) fn delete_recording(&mut self, id: &RecordingId) {
        for key in [keys::recording(id), keys::kept(id), keys::importing(id)] {
            self.0.delete(Table::Objects, key);
        }
        self.0.delete_prefix(Table::Journal, keys::journal(id));
        self.0.delete_prefix(Table::Attachments, keys::journal(id));
    }

    pub fn put_session(&mut self, record: &SessionRecord) {
        self.0.put(Table::Sessions, keys::session(&record.identity.id), SessionV1::encode(record));
    }

    /// Keeps the record of a session that could not be resumed, where no start looks for one.
    pub fn put_lost_session(&mut self, record: &SessionRecord, base: Option<&[u8]>) {
        if let Some(base) = base {
            self.0.put(Table::Sessions, keys::lost_base(&record.identity.id), base.into());
        }
        self.0.put(
            Table::Sessions,
            keys::lost_session(&record.identity.id),
            SessionV1::encode(record),
        );
    }

    pub fn delete_session(&mut self, id: &SessionId) {
        self.0.delete(Table::Sessions, keys::session(id));
    }

    pub fn put_grants(&mut self, session: &SessionId, grants: Vec<Grant>) {
        if grants.is_empty() {
            self.0.delete(Table::Sessions, keys::grants(session));
        } else {
            self.0.put(Table::Sessions, keys::grants(session), Vec::<GrantV1>::encode(&grants));
        }
    }

    pub fn put_tombstones(&mut self, tombstones: Vec<Arc<Tombstone>>) {
        self.0.put(Table::Meta, keys::TOMBSTONES, Vec::<Box<TombstoneV1>>::encode(&tombstones));
    }
}
