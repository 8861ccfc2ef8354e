//! The high-water mark: the number of the last flush, kept outside sled's log.
//!
//! sled takes damage near the end of its log for a write that a crash cut short, and drops it and
//! all that follows. Each flush also writes its number into the log, so a log that ends on a lower
//! number than the mark has lost writes that were acknowledged.

use std::{
    fs::File,
    io::{Seek, Write},
    path::{Path, PathBuf},
};

use crate::{Result, StoreError};

/// The file beside sled's, and the key in its default tree.
pub(crate) const NAME: &str = "flushes";

pub(crate) struct Mark {
    file: File,
    path: PathBuf,
    pub flushes: u64,
    is_synced: bool,
}

impl Mark {
    pub fn open(database: &Path, flushes: u64) -> Result<Self> {
        let path = database.join(NAME);
        let file = File::options().create(true).write(true).truncate(false).open(&path);
        Ok(Self {
            file: file.map_err(StoreError::at("open", &path))?,
            path,
            flushes,
            is_synced: true,
        })
    }

    /// Call it only after the flush. It does not wait for the disk: a mark that a power cut leaves
    /// behind accuses nobody, and a second sync would halve the speed of recording.
    pub fn raise(&mut self) -> Result<()> {
        self.flushes += 1;
        self.is_synced = false;
        let written = self.file.rewind().and_then(|()| self.file.write_all(&encode(self.flushes)));
        written.map_err(StoreError::at("write", &self.path))
    }

    pub fn sync(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.is_synced, true) {
            self.file.sync_data().map_err(StoreError::at("flush", &self.path))?;
        }
        Ok(())
    }
}

/// The number, and its CRC-32.
pub(crate) fn encode(flushes: u64) -> Vec<u8> {
    let number = flushes.to_be_bytes();
    [&number[..], &crc32fast::hash(&number).to_be_bytes()].concat()
}

pub(crate) fn decode(bytes: &[u8]) -> Option<u64> {
    let flushes = u64::from_be_bytes(*bytes.first_chunk()?);
    (bytes == encode(flushes)).then_some(flushes)
}
