//! Recordings that a user names: whether a word is a file or an id, and the archive behind it.

use std::{
    fmt,
    io::Cursor,
    path::{Path, PathBuf},
};

use framestep_client::{Client, Error, Evidence, Reason, Result};
use framestep_recording::{Archive, MAX_ARCHIVE_BYTES};
use framestep_types::RecordingId;

/// Where a recording is.
#[derive(Debug, Clone)]
pub enum Locator {
    File(PathBuf),
    /// On a daemon, by its id.
    Stored(String),
}

impl Locator {
    /// `run.fsrec` is spelled like an id too, so a word that has one of `file_endings` is a file.
    pub fn parse(word: &Path, file_endings: &[&str]) -> Self {
        match word.to_str().unwrap_or_default().parse::<RecordingId>() {
            Ok(id) if !file_endings.contains(&id.local_part()) => Self::Stored(id.to_string()),
            _ => Self::File(word.into()),
        }
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Stored(id) => id.fmt(f),
        }
    }
}

/// The name of the node that holds the session, recording or checkpoint with this id.
pub fn node_of(id: &str) -> &str {
    id.split('.').next().unwrap_or_default()
}

pub fn read(path: &Path) -> Result<Archive> {
    let cause = match Evidence::open(path)? {
        Evidence::Archive(Ok(archive)) => return Ok(archive),
        Evidence::Archive(Err(error)) => error.to_string(),
        Evidence::Trace(_) => {
            "this is not a .fsrec archive; `framestep recording export` writes one".into()
        }
    };
    Err(Error::in_file(Reason::InvalidFile, path, cause))
}

/// A stored recording's archive, with the ROM if the daemon has it.
pub async fn fetch_bytes(client: &Client, id: &str) -> Result<Vec<u8>> {
    match client.export_recording(id, true).await {
        Err(error) if error.reason() == Reason::FileNotFound => {
            client.export_recording(id, false).await
        }
        exported => exported,
    }
}

/// The same, opened.
pub async fn fetch(client: &Client, id: &str) -> Result<Archive> {
    let file = Cursor::new(fetch_bytes(client, id).await?);
    Archive::from_zip(file, MAX_ARCHIVE_BYTES)
        .map_err(|error| Error::invalid(Reason::InvalidFile, error))
}
