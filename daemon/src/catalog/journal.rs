//! Reads a recording's lines and parts from the store. Reading blocks.

use std::{fmt::Display, io, ops::Range, sync::Arc};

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
        match bytes.map_err(unreadable)? {
            // An archive need not come with its ROM.
            None if !matches!(part, Part::Rom(_)) => {
                Err(self.catalog.missing(&self.id, part.path()))
            }
            bytes => Ok(bytes),
        }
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
        if texts.is_empty() && !entries.is_empty() {
            return Err(self.catalog.missing(&self.id, format_args!("line {}", entries.start)));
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
        values.zip(from..).map(move |(item, index)| match item.map_err(unreadable)? {
            (key, value) if key == keys::line(id, index) => {
                Ok(String::from_utf8_lossy(split(&value).0).into_owned())
            }
            _ => Err(self.missing(id, format_args!("line {index}"))),
        })
    }

    /// How many lines there are before the first that is missing or damaged.
    pub fn unbroken_lines(&self, id: &RecordingId) -> usize {
        self.lines(id, 0).take_while(Result::is_ok).count()
    }

    fn missing(&self, id: &RecordingId, what: impl Display) -> ArchiveError {
        match self.any_recording(id) {
            Ok(_) => unreadable(self.incomplete(format_args!("{what} of recording {id}"))),
            Err(_) => ArchiveError::Damaged("it has just been deleted".into()),
        }
    }

    /// The trailers of the last `count` lines, oldest first.
    pub fn trailers(&self, id: &RecordingId, count: usize) -> Result<Vec<Trailer>, StoreError> {
        let mut trailers = Vec::new();
        for item in self.store.scan(Table::Journal, keys::journal(id), None).rev().take(count) {
            let (_, value) = item?;
            let (_, trailer) = split(&value);
            if !trailer.is_empty() {
                let mut decoded = TrailerV1::decode(trailer)?;
                decoded.receipt_bytes += trailer.len() as u64;
                trailers.insert(0, decoded);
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

    /// About the memory that [`Self::game`] takes, which parses the recording's symbols.
    pub fn game_memory(&self, record: &RecordingRecord) -> u64 {
        const PARSED_BYTES_PER_BYTE: u64 = 10;
        let bytes =
            |start: &Start| self.symbol_file_bytes(&record.meta.owner.principal, &start.symbols);
        PARSED_BYTES_PER_BYTE * record.start.consoles().map(bytes).sum::<u64>()
    }

    /// As [`Archive::game`], sharing the ROM with the sessions that run it.
    pub fn game(&self, record: &RecordingRecord, archive: &Archive) -> Result<Game, ReplayError> {
        let rom = self.rom(&record.meta.owner.principal, archive.journal().start().rom).ok();
        archive.game(rom.map(|(rom, _pin)| rom))
    }
}
