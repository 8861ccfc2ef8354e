use crate::{ArchiveError, ReplayError};

/// Why a recording is not verified.
#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error("at journal line {}, frame {frame}, the play breaks its task's rules: {cause}", .entry + 1)]
    Rule { entry: usize, frame: u64, field: &'static str, cause: String },
    #[error(
        "the recording's events, errors and scores follow analysis version {0}, which this release \
         cannot compute; use a release that has it"
    )]
    UnknownAnalysis(u32),
}

impl From<ArchiveError> for Fault {
    fn from(error: ArchiveError) -> Self {
        Self::Replay(error.into())
    }
}

impl Fault {
    /// The index of the entry to blame.
    pub fn entry(&self) -> Option<usize> {
        match self {
            Self::Replay(error) => error.entry(),
            Self::Rule { entry, .. } => Some(*entry),
            Self::UnknownAnalysis(_) => None,
        }
    }
}
