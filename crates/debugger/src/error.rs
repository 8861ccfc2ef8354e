use framestep_recording::{ArchiveError, ReplayError};

/// Why a question has no answer.
#[derive(Debug, thiserror::Error)]
pub enum DebugError {
    /// The request is at fault.
    #[error("{0}")]
    Invalid(String),
    /// A name or a condition means nothing in this game.
    #[error("{0}")]
    Expression(String),
    #[error("{asked} frames are more than the {limit} that one call looks at; ask for fewer")]
    TooManyFrames { asked: u64, limit: u64 },
    #[error(transparent)]
    Replay(#[from] ReplayError),
}

impl DebugError {
    pub(crate) fn invalid(cause: impl ToString) -> Self {
        Self::Invalid(cause.to_string())
    }

    pub(crate) fn expression(cause: impl ToString) -> Self {
        Self::Expression(cause.to_string())
    }
}

impl From<ArchiveError> for DebugError {
    fn from(error: ArchiveError) -> Self {
        Self::Replay(error.into())
    }
}

pub type Result<T> = std::result::Result<T, DebugError>;
