use framestep_gameboy::EMULATION_REVISION;
use framestep_types::ContentHash;

use crate::FORMAT_VERSION;

/// The panic of the deprecated functions that have no way to return an error.
pub(crate) const UNREADABLE: &str = "the journal's lines can no longer be read";

/// Why a recording cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("this is not a Framestep recording: {0}")]
    Foreign(&'static str),
    #[error(
        "the recording has format version {0}, and this release reads up to {FORMAT_VERSION}; upgrade"
    )]
    Newer(u64),
    #[error("{what} unpacks to more than the limit of {limit} bytes")]
    TooLarge { what: String, limit: u64 },
    #[error("the recording is cut short or damaged: {0}")]
    Damaged(String),
    /// Lines count from 1.
    #[error("journal line {line} {cause}")]
    Line { line: u64, cause: String },
    #[error("cannot read or write the recording: {0}")]
    Io(#[from] std::io::Error),
}

impl ArchiveError {
    pub(crate) fn in_entry(entry: usize, cause: String) -> Self {
        Self::Line { line: entry as u64 + 1, cause }
    }
}

/// [`std::io::Error::downcast`] gives it back.
impl From<ArchiveError> for std::io::Error {
    fn from(error: ArchiveError) -> Self {
        Self::other(error)
    }
}

/// Why a recording cannot be played.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("replay needs the ROM with SHA-256 {0}")]
    NoRom(ContentHash),
    #[error("the recording is of the ROM with SHA-256 {recorded}, and the one given has {given}")]
    OtherRom { recorded: ContentHash, given: ContentHash },
    #[error(
        "the recording was made under emulation revision {0} and this release has revision {EMULATION_REVISION}, so a \
         replay cannot match; use a release with revision {0}, or `framestep play` its inputs"
    )]
    OtherRevision(u32),
    #[error("at journal line {}, frame {frame}, the replay differs in {}", .entry + 1, .fields.join(", "))]
    Differs { entry: usize, frame: u64, fields: Vec<&'static str> },
    #[error("journal line {} cannot be replayed: {cause}", .entry + 1)]
    Refused { entry: usize, cause: String },
    #[error("{0}")]
    OutOfRange(String),
    #[error(transparent)]
    Archive(#[from] ArchiveError),
}

impl ReplayError {
    /// The index of the entry to blame.
    pub(crate) fn entry(&self) -> Option<usize> {
        match self {
            Self::Differs { entry, .. } | Self::Refused { entry, .. } => Some(*entry),
            _ => None,
        }
    }

    /// Whether stored pictures may stand in for the replay: neither the request nor the file is bad.
    pub(crate) fn allows_stored_pictures(&self) -> bool {
        !matches!(self, Self::Archive(_) | Self::OutOfRange(_))
    }
}
