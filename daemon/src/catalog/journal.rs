//! Reads a recording's lines and parts from the store. Reading blocks.

use std::{io, ops::Range, sync::Arc};

use framestep_recording::{
    Archive, ArchiveError, Files, Journal, Label, LineSource, Part, ReplayError,
};
use framestep_session::{Game, Start};
use framestep_store::{StoreError, Table};
use framestep_types::RecordingId;

use super::{
    Catalog, RecordingRecord, Trailer,
    format::{Stored, TrailerV1, keys},
};
use crate::Principal;

/// About how much of a journal one read takes.
const READ_BYTES: usize = 32 << 10;

/// A stored value's line and trailer.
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
            _ => self.catalog.store.get(Table::Attachments, keys::part(&self.id, part)),
        };
        bytes.map_err(unreadable)
    }
}

/// The keys are in the journal's order, so the store is its index.
struct StoredLines {
    catalog: Arc<Catalog>,
    id: RecordingId,
}

impl LineSource for StoredLines {
    fn texts(&self, entries: Range<usize>) -> Result<Vec<String>, ArchiveError> {
        let mut texts = Vec::new();
        let mut bytes = 0;
        for text in self.catalog.lines(&self.id, entries.start as u64).take(entries.len()) {
            let text = text?;
            bytes += text.len();
            texts.push(text);
            if bytes >= READ_BYTES {
                break;
            }
        }
        Ok(texts)
    }
}

impl Catalog {
    /// Every stored line from index `from` on, acknowledged or not.
    pub fn lines(
        &self,
        id: &RecordingId,
        from: u64,
    ) -> impl Iterator<Item = Result<String, ArchiveError>> {
        let values =
            self.store.scan(Table::Journal, keys::journal(id), Some(&keys::line(id, from)));
        values.map(|item| {
            let (_, value) = item.map_err(unreadable)?;
            Ok(String::from_utf8_lossy(split(&value).0).into_owned())
        })
    }

    /// The trailers of the last `count` lines, oldest first.
    pub fn trailers(&self, id: &RecordingId, count: usize) -> Result<Vec<Trailer>, StoreError> {
        let mut trailers = Vec::new();
        for item in self.store.scan(Table::Journal, keys::journal(id), None).rev().take(count) {
            let (_, value) = item?;
            let (_, trailer) = split(&value);
            if !trailer.is_empty() {
                trailers.insert(0, TrailerV1::decode(trailer)?);
            }
        }
        Ok(trailers)
    }

    /// The recording as far as `record` goes. This reads only its last line.
    pub fn archive(self: &Arc<Self>, record: &RecordingRecord) -> Result<Archive, ArchiveError> {
        let source = StoredLines { catalog: self.clone(), id: record.id.clone() };
        let journal = Journal::stored(Start::clone(&record.start), record.totals.clone(), source)?;
        Ok(self.archive_with(record, journal))
    }

    /// The recording with up to this many of the lines that reached the store. It checks them all.
    pub fn archive_of_first(
        self: &Arc<Self>,
        record: &RecordingRecord,
        lines: usize,
    ) -> Result<Archive, ArchiveError> {
        let source = StoredLines { catalog: self.clone(), id: record.id.clone() };
        let journal = Journal::check(self.lines(&record.id, 0).take(lines), source)?;
        Ok(self.archive_with(record, journal))
    }

    fn archive_with(self: &Arc<Self>, record: &RecordingRecord, journal: Journal) -> Archive {
        let label = Label {
            recording: record.id.to_string(),
            created_unix_ms: record.meta.created_us / 1000,
        };
        let principal = record.meta.owner.principal.clone();
        let files = StoredFiles { catalog: self.clone(), id: record.id.clone(), principal };
        Archive::new(label, journal, files)
    }

    /// As [`Archive::game`], sharing the ROM with the sessions that run it.
    pub fn game(&self, record: &RecordingRecord, archive: &Archive) -> Result<Game, ReplayError> {
        let rom = self.rom(&record.meta.owner.principal, record.start.rom).ok();
        archive.game(rom.map(|(rom, _pin)| rom))
    }
}
