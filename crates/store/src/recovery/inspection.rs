//! Judges whether a closed database still holds all that was flushed to it.

use std::{
    collections::BTreeSet,
    fmt,
    fs::{self, File},
    io::{ErrorKind, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use super::{
    bits,
    log::{Log, SEGMENT_BYTES},
    pages::{DEFAULT_LEAF, Pages},
    snapshot::{self, Snapshot},
};
use crate::{Result, StoreError, mark};

const LOG: &str = "db";
const SETTINGS: &str = "conf";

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
    /// Snapshots that a crash cut short. They are no damage, but sled would not open beside them.
    unfinished: Vec<PathBuf>,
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
            unfinished: Vec::new(),
            log: Log::open(&database.join(LOG))?,
            pages: Pages::default(),
        };
        if has_mark {
            found.mark = found.read_mark()?;
        }
        if found.read_sleds_file(SETTINGS, 0)?.is_none() {
            found.note_bad_file(SETTINGS);
        }
        let snapshot = found.read_snapshot()?;
        found.read_log(snapshot.position.max(found.log.flushed))?;
        found.check_log(&snapshot)?;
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
        for path in &self.unfinished {
            fs::remove_file(path).map_err(StoreError::at("remove", path))?;
        }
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

    fn read_mark(&mut self) -> Result<u64> {
        let mut bytes = self.read_file(mark::NAME)?;
        let is_valid = |bytes: &[u8]| mark::decode(bytes).is_some();
        if let Some(bit) = bits::mend(&mut bytes, mark::encode(0).len(), is_valid) {
            self.note_flip(Flip { file: mark::NAME, offset: bit.byte as u64, mask: bit.mask });
        }
        Ok(mark::decode(&bytes).unwrap_or_else(|| {
            let description =
                format!("sled/{} cannot be read, so the newest writes may be missing", mark::NAME);
            self.note(Harm::Loss, description);
            0
        }))
    }

    /// A file that is missing is empty. One that cannot be read now is not known to be damaged.
    fn read_file(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.database.join(name);
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            read => read.map_err(StoreError::at("read", &path)),
        }
    }

    /// Its body, if that is whole. `unchecked` bytes follow the body, and then its CRC-32.
    fn read_sleds_file(&self, name: &str, unchecked: usize) -> Result<Option<Vec<u8>>> {
        let bytes = self.read_file(name)?;
        let body = bytes.split_last_chunk().and_then(|(rest, &checksum)| {
            let body = rest.get(..rest.len().checked_sub(unchecked)?)?;
            (!body.is_empty() && crc32fast::hash(body) == u32::from_le_bytes(checksum))
                .then_some(body)
        });
        Ok(body.map(<[u8]>::to_vec))
    }

    fn note_bad_file(&mut self, name: &str) {
        self.note(Harm::NeedsRebuild, format!("sled/{name} fails its checksum"));
    }

    /// The newest, as sled will choose it.
    fn read_snapshot(&mut self) -> Result<Snapshot> {
        let entries =
            fs::read_dir(&self.database).map_err(StoreError::at("read", &self.database))?;
        let names = entries.flatten().flat_map(|entry| entry.file_name().into_string());
        let names: BTreeSet<_> = names.filter(|name| name.starts_with(snapshot::PREFIX)).collect();
        for name in names.into_iter().rev() {
            let body = self.read_sleds_file(&name, size_of::<u64>())?;
            let newest = body.as_deref().and_then(snapshot::newest_messages);
            if newest.is_none() && name.ends_with(snapshot::UNFINISHED) {
                self.unfinished.push(self.database.join(name));
                continue;
            }
            if newest.is_none() {
                self.note_bad_file(&name);
            }
            return Ok(Snapshot {
                position: snapshot::position_in(&name),
                newest: newest.unwrap_or_default(),
            });
        }
        Ok(Snapshot::default())
    }

    fn read_log(&mut self, flushed: u64) -> Result<()> {
        self.pages = Pages::read(&mut self.log, flushed)?;
        if self.mark == 0 || self.log.flips.is_empty() {
            return Ok(());
        }
        // A torn write can look like one flipped bit by chance. So the log's end is mended only if
        // it falls short of the mark otherwise.
        let mut log = Log::open(&self.database.join(LOG))?;
        log.mends_before = flushed / SEGMENT_BYTES;
        let pages = Pages::read(&mut log, flushed)?;
        if flushes(&log, &pages)?.is_some_and(|flushes| flushes >= self.mark) {
            self.log = log;
            self.pages = pages;
        }
        Ok(())
    }

    fn check_log(&mut self, snapshot: &Snapshot) -> Result<()> {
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
        let found = flushes(&self.log, &self.pages)?;
        let flushes = found.unwrap_or_default();
        if flushes < mark {
            self.note(
                Harm::Loss,
                format!(
                    "sled/{LOG} breaks off after {flushes} of the {mark} flushes that were made"
                ),
            );
        } else if found.is_none() || self.pages.lacks_any(snapshot) {
            self.note_missing_pages();
        }
        Ok(())
    }
}

/// The number of the last flush in the log, which is 0 in format 1. `None` if its page is gone.
fn flushes(log: &Log, pages: &Pages) -> Result<Option<u64>> {
    let Some(leaf) = pages.node(log, DEFAULT_LEAF)? else { return Ok(None) };
    let stored = leaf.entries.get(mark::NAME.as_bytes());
    Ok(Some(stored.and_then(|bytes| mark::decode(bytes)).unwrap_or_default()))
}
