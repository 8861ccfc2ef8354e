use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{FORMAT_VERSION, MAX_KEY_BYTES};

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Why the store refused or failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    #[error("{} is in use by another process; stop it, or choose another data directory", .0.display())]
    InUse(PathBuf),
    #[error("{} holds other files and is not a Framestep store; choose an empty or new directory", .0.display())]
    Foreign(PathBuf),
    #[error("there is no Framestep store in {}", .0.display())]
    Missing(PathBuf),
    #[error("{} is not empty; restore into an empty or new directory", .0.display())]
    NotEmpty(PathBuf),
    #[error(
        "{what} has format version {found}, and this release reads up to {FORMAT_VERSION}; use a newer Framestep"
    )]
    Newer { what: String, found: u32 },
    #[error("the store is damaged: {0}; see `framestepd check`")]
    Damaged(String),
    #[error("the backup cannot be restored: {0}")]
    BadBackup(String),
    /// Nothing was written. `floor` is the free space that the refused write needed.
    #[error(
        "the disk is nearly full ({} MiB free, {} MiB needed), so nothing was written; free some space",
        .free >> 20,
        .floor.div_ceil(1 << 20)
    )]
    DiskFull { free: u64, floor: u64 },
    /// Nothing was written.
    #[error("a key of {0} bytes was refused; keys and prefixes are 1 to {MAX_KEY_BYTES} bytes")]
    BadKey(usize),
    /// A write failed, so its outcome is unknown, and the store takes no more.
    #[error("the store stopped after a failed write ({0}); mend the cause and restart")]
    Failed(String),
    /// Nothing was written.
    #[error("the store is closed")]
    Closed,
    #[error(
        "this build does not replace sync_file_range, so a power cut could destroy the store; use an official build"
    )]
    NotDurable,
    #[error("cannot {action}: {cause}")]
    Io { action: String, kind: io::ErrorKind, cause: String },
}

impl StoreError {
    pub(crate) fn io(action: impl Into<String>, error: &io::Error) -> Self {
        Self::Io { action: action.into(), kind: error.kind(), cause: error.to_string() }
    }

    /// For `map_err`: names what was being done to which path.
    pub(crate) fn at(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::io(format!("{verb} {}", path.display()), &error)
    }
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) => {
                // sled passes an error between threads as its Debug text, with the words in quotes.
                let text = error.to_string();
                let quoted =
                    text.split_once("message: \"").and_then(|(_, rest)| rest.split('"').next());
                let cause = quoted.unwrap_or(&text).into();
                Self::Io { action: "use the database".into(), kind: error.kind(), cause }
            }
            sled::Error::Corruption { .. } => {
                Self::Damaged("a part of sled/db fails its checksum".into())
            }
            other => Self::Damaged(other.to_string()),
        }
    }
}
