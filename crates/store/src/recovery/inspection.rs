//! Judges whether a closed database still holds all that was flushed to it.

use std::{
    fmt,
    fs::{self, File},
    io::{Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use super::{
    bits,
    log::{Log, SEGMENT_BYTES},
    pages::{DEFAULT_LEAF, Pages},
};
use crate::{Result, StoreError, mark};

const LOG: &str = "db";
const SETTINGS: &str = "conf";
/// sled's list of where each page is, named for the position up to which it goes.
const SNAPSHOT_PREFIX: &str = "snap.";

/// What a piece of damage costs, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// One bit, which its checksum points out.
    FlippedBit,
    /// A file that can be made again from the rest.
    NeedsRebuild,
    /// Writes that were acknowledged may be gone.
    Loss,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Damage {
    pub harm: Harm,
    pub description: String,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

struct Flip {
    file: &'static str,
    offset: u64,
    mask: u8,
}

pub(crate) struct Inspection {
    pub damage: Vec<Damage>,
    /// How many flushes are known to have been made.
    pub mark: u64,
    database: PathBuf,
    flips: Vec<Flip>,
    pub(super) log: Log,
    pub(super) pages: Pages,
}

impl Inspection {
    /// Reads the whole log. A database of format 1 has no mark.
    pub fn of(database: &Path, has_mark: bool) -> Result<Self> {
        let mut found = Self {
            damage: Vec::new(),
            mark: 0,
            database: database.into(),
            flips: Vec::new(),
            log: Log::open(&database.join(LOG))?,
            pages: Pages::default(),
        };
        if has_mark {
            found.mark = found.read_mark();
        }
        found.check_sleds_file(SETTINGS, 0);
        let flushed = found.read_snapshot()?.max(found.log.flushed);
        found.pages = Pages::read(&mut found.log, flushed)?;
        found.check_log()?;
        if found.harm() == Some(Harm::Loss) {
            found.pages = Pages::read(&mut found.log, u64::MAX)?;
        }
        for (offset, mask) in found.log.flips.clone() {
            found.note_flip(Flip { file: LOG, offset, mask });
        }
        Ok(found)
    }

    /// The worst.
    pub fn harm(&self) -> Option<Harm> {
        self.damage.iter().map(|damage| damage.harm).max()
    }

    /// The part of the log that sled cannot write over.
    pub fn bytes_in_use(&self) -> u64 {
        self.pages.segments_in_use().len() as u64 * SEGMENT_BYTES
    }

    /// Flips each flipped bit back, in its file.
    pub fn mend(&self) -> Result<()> {
        for flip in &self.flips {
            let path = self.database.join(flip.file);
            let mend = |mut file: File| {
                let mut byte = [0];
                file.seek(SeekFrom::Start(flip.offset))?;
                file.read_exact(&mut byte)?;
                file.seek(SeekFrom::Start(flip.offset))?;
                file.write_all(&[byte[0] ^ flip.mask])?;
                file.sync_data()
            };
            let file = File::options().read(true).write(true).open(&path);
            file.and_then(mend).map_err(StoreError::at("mend", &path))?;
        }
        Ok(())
    }

    pub fn note(&mut self, harm: Harm, description: String) {
        self.damage.push(Damage { harm, description });
    }

    pub(super) fn note_missing_pages(&mut self) {
        self.note(Harm::Loss, format!("parts of sled/{LOG} are missing"));
    }

    fn note_flip(&mut self, flip: Flip) {
        self.note(
            Harm::FlippedBit,
            format!("sled/{} has a flipped bit in byte {}", flip.file, flip.offset),
        );
        self.flips.push(flip);
    }

    fn read_mark(&mut self) -> u64 {
        let mut bytes = fs::read(self.database.join(mark::NAME)).unwrap_or_default();
        let is_valid = |bytes: &[u8]| mark::decode(bytes).is_some();
        if let Some(bit) = bits::mend(&mut bytes, mark::encode(0).len(), is_valid) {
            self.note_flip(Flip { file: mark::NAME, offset: bit.byte as u64, mask: bit.mask });
        }
        mark::decode(&bytes).unwrap_or_else(|| {
            let description =
                format!("sled/{} cannot be read, so the newest writes may be missing", mark::NAME);
            self.note(Harm::Loss, description);
            0
        })
    }

    /// Such a file ends in `unchecked` bytes, and then the CRC-32 of all before them.
    fn check_sleds_file(&mut self, name: &str, unchecked: usize) {
        let bytes = fs::read(self.database.join(name)).unwrap_or_default();
        let is_whole = bytes.split_last_chunk().is_some_and(|(rest, &checksum)| {
            rest.len() > unchecked
                && crc32fast::hash(&rest[..rest.len() - unchecked]) == u32::from_le_bytes(checksum)
        });
        if !is_whole {
            self.note(Harm::NeedsRebuild, format!("sled/{name} fails its checksum"));
        }
    }

    /// The position up to which the newest snapshot goes.
    fn read_snapshot(&mut self) -> Result<u64> {
        let entries =
            fs::read_dir(&self.database).map_err(StoreError::at("read", &self.database))?;
        let names = entries.flatten().flat_map(|entry| entry.file_name().into_string());
        let Some(name) = names.filter(|name| name.starts_with(SNAPSHOT_PREFIX)).max() else {
            return Ok(0);
        };
        self.check_sleds_file(&name, size_of::<u64>());
        Ok(u64::from_str_radix(&name[SNAPSHOT_PREFIX.len()..], 16).unwrap_or_default())
    }

    fn check_log(&mut self) -> Result<()> {
        let mark = self.mark;
        let in_use = self.pages.segments_in_use();
        for gap in self.pages.gaps.clone() {
            // A crash leaves gaps where it caught sled writing over a segment that it no longer needed.
            if in_use.contains(&(gap.start / SEGMENT_BYTES)) {
                let (offset, length) = (self.log.offset_of(gap.start), gap.end - gap.start);
                self.note(
                    Harm::Loss,
                    format!("{length} bytes of sled/{LOG} from byte {offset} cannot be read"),
                );
            }
        }
        for segment in
            self.log.headless.clone().into_iter().filter(|number| in_use.contains(number))
        {
            let offset = self.log.offset_of(segment * SEGMENT_BYTES);
            self.note(
                Harm::NeedsRebuild,
                format!("the header at byte {offset} of sled/{LOG} cannot be read"),
            );
        }
        let default_tree = self.pages.node(&self.log, DEFAULT_LEAF)?.unwrap_or_default().entries;
        let stored = default_tree.get(mark::NAME.as_bytes());
        let flushes = stored.and_then(|bytes| mark::decode(bytes)).unwrap_or_default();
        if flushes < mark {
            self.note(
                Harm::Loss,
                format!(
                    "sled/{LOG} breaks off after {flushes} of the {mark} flushes that were made"
                ),
            );
        } else if default_tree.is_empty() || self.pages.missing() > 0 {
            self.note_missing_pages();
        }
        Ok(())
    }
}
