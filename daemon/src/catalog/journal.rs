//! A recording's lines and parts in the store. Reading blocks.

use std::{io, sync::Arc, time::Duration};

use framestep_recording::{
    Appended, Archive, ArchiveError, Files, Journal, Label, Part, ReplayError,
};
use framestep_session::Game;
use framestep_store::{Batch, StoreError, Table};
use framestep_types::RecordingId;
use serde::{Deserialize, Serialize};

use super::{Catalog, RecordingRecord};
use crate::{auth::Principal, records, sessions::Reply};

/// What the daemon keeps with a line, in the same value so that a step costs one key. It is not exported.
#[derive(Serialize, Deserialize)]
pub(crate) struct Trailer {
    pub reply: Arc<Reply>,
    /// The recording's, after this line.
    pub size: u64,
    pub execution: Duration,
}

fn line_key(id: &RecordingId, index: u64) -> Vec<u8> {
    records::key(&[], id.as_str(), &index.to_be_bytes())
}

pub(super) fn part_key(id: &RecordingId, part: Part) -> Vec<u8> {
    records::key(&[], id.as_str(), part.path().as_bytes())
}

/// The value is the line, a line feed, and the trailer if there is one.
pub(crate) fn put_line(
    batch: &mut Batch,
    id: &RecordingId,
    appended: Appended,
    trailer: Option<&Trailer>,
) {
    for (part, bytes) in appended.files {
        batch.put(Table::Attachments, part_key(id, part), bytes);
    }
    let trailer = trailer.map(records::encode).unwrap_or_default();
    batch.put(
        Table::Journal,
        line_key(id, appended.index),
        [appended.text.as_bytes(), b"\n", &trailer].concat(),
    );
}

pub(super) fn delete(batch: &mut Batch, id: &RecordingId) {
    let prefix = records::key(&[], id.as_str(), &[]);
    batch.delete_prefix(Table::Journal, &prefix).delete_prefix(Table::Attachments, &prefix);
}

fn split(value: &[u8]) -> (&[u8], &[u8]) {
    let end = value.iter().position(|&byte| byte == b'\n').unwrap_or(value.len());
    (&value[..end], value.get(end + 1..).unwrap_or_default())
}

fn unreadable(error: StoreError) -> ArchiveError {
    ArchiveError::Io(io::Error::other(error))
}

struct StoredFiles {
    catalog: Arc<Catalog>,
    id: RecordingId,
    principal: Principal,
}

impl Files for StoredFiles {
    fn get(&self, part: Part) -> Result<Option<Vec<u8>>, ArchiveError> {
        let bytes = match part {
            Part::Rom(hash) | Part::Symbols(hash) => self.catalog.read_file(&self.principal, hash),
            _ => self.catalog.store.get(Table::Attachments, part_key(&self.id, part)),
        };
        bytes.map_err(unreadable)
    }
}

impl Catalog {
    /// Every stored line from index `from` on, acknowledged or not.
    pub fn lines(
        &self,
        id: &RecordingId,
        from: u64,
    ) -> impl Iterator<Item = Result<String, ArchiveError>> {
        let values = self.store.scan(
            Table::Journal,
            records::key(&[], id.as_str(), &[]),
            Some(&line_key(id, from)),
        );
        values.map(|item| {
            Ok(String::from_utf8_lossy(split(&item.map_err(unreadable)?.1).0).into_owned())
        })
    }

    /// Those of the last `count` lines, oldest first.
    pub fn trailers(&self, id: &RecordingId, count: usize) -> Result<Vec<Trailer>, StoreError> {
        let mut trailers = Vec::new();
        for item in self
            .store
            .scan(Table::Journal, records::key(&[], id.as_str(), &[]), None)
            .rev()
            .take(count)
        {
            match split(&item?.1).1 {
                [] => {}
                bytes => trailers.insert(0, records::decode(bytes)?),
            }
        }
        Ok(trailers)
    }

    /// The recording as far as `record` goes.
    pub fn archive(self: &Arc<Self>, record: &RecordingRecord) -> Result<Archive, ArchiveError> {
        let archive = self.archive_of_first(record, record.totals.entries as usize)?;
        if archive.journal().totals().head != record.totals.head {
            return Err(ArchiveError::Damaged(
                "lines are missing; it may have just been deleted".into(),
            ));
        }
        Ok(archive)
    }

    pub fn archive_of_first(
        self: &Arc<Self>,
        record: &RecordingRecord,
        lines: usize,
    ) -> Result<Archive, ArchiveError> {
        let label = Label {
            recording: record.id.to_string(),
            created_unix_ms: record.tag.created_us / 1000,
        };
        let principal = record.tag.owner.principal.clone();
        let files = StoredFiles { catalog: self.clone(), id: record.id.clone(), principal };
        Ok(Archive::new(label, Journal::parse(self.lines(&record.id, 0).take(lines))?, files))
    }

    /// As [`Archive::game`], sharing the ROM with the sessions that run it.
    pub fn game(&self, record: &RecordingRecord, archive: &Archive) -> Result<Game, ReplayError> {
        archive
            .game(self.rom(&record.tag.owner.principal, record.start.rom).ok().map(|(rom, _)| rom))
    }
}
