//! The one place where an error becomes a gRPC status.

use std::{collections::HashMap, fmt::Display, time::Duration};

use framestep_api::{Reason, metadata, v1};
use framestep_recording::{ArchiveError, ReplayError};
use framestep_session::{CommandError, StateError};
use framestep_store::StoreError;
use tonic::{Code, Status, metadata::MetadataValue};
use tonic_types::{ErrorDetails, StatusExt};

/// The message travels in a header, twice, and some clients allow 8 KiB of headers in all.
const MAX_MESSAGE_BYTES: usize = 1_500;

/// Why a call did not succeed. With a reason it changed nothing; without one its outcome is unknown.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    reason: Reason,
    message: String,
    limit: Option<(&'static str, u64)>,
    retry_after: Option<Duration>,
}

pub(crate) type Result<T, E = Refusal> = std::result::Result<T, E>;

impl Refusal {
    pub fn new(reason: Reason, message: impl Display) -> Self {
        let mut message = message.to_string();
        if message.len() > MAX_MESSAGE_BYTES {
            message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
            message.push_str("...");
        }
        Self { reason, message, limit: None, retry_after: None }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(Reason::InvalidArgument, message)
    }

    pub fn expression(message: impl Display) -> Self {
        Self::new(Reason::InvalidExpression, message)
    }

    pub fn denied(message: impl Display) -> Self {
        Self::new(Reason::PermissionDenied, message)
    }

    pub fn busy(what: &str, name: &'static str, value: u64) -> Self {
        Self::new(
            Reason::Busy,
            format!("too many {what}: the limit is {value} ({name}); try again shortly"),
        )
        .with_limit(name, value)
        .retry_after(Duration::from_millis(100))
    }

    pub fn shutting_down() -> Self {
        Self::new(
            Reason::ShuttingDown,
            "the daemon is stopping; sessions resume when it is back, so try again then",
        )
        .retry_after(Duration::from_millis(500))
    }

    /// A fault of ours or of the disk, after which the caller cannot know what happened.
    pub fn unknown_outcome(cause: impl Display) -> Self {
        tracing::error!(%cause, "a call failed with an unknown outcome");
        Self::new(
            Reason::Unspecified,
            format!("{cause}; the outcome is unknown, so send the same request again"),
        )
    }

    pub fn with_limit(self, name: &'static str, value: u64) -> Self {
        Self { limit: Some((name, value)), ..self }
    }

    pub fn retry_after(self, delay: Duration) -> Self {
        Self { retry_after: Some(delay), ..self }
    }

    pub fn reason(&self) -> Reason {
        self.reason
    }

    fn code(&self) -> Code {
        use Reason::*;
        match self.reason {
            Unspecified => Code::Internal,
            InvalidArgument | LimitExceeded | InvalidRom | UnsupportedMapper | InvalidSave
            | InvalidSymbols | InvalidExpression | InvalidFile | NewerFormat | RequestIdReused => {
                Code::InvalidArgument
            }
            Unauthenticated | OwnerKeyMissing | InvalidGrant => Code::Unauthenticated,
            PermissionDenied => Code::PermissionDenied,
            SessionNotFound | SessionClosed | SessionExpired | SessionLost | FileNotFound
            | CheckpointNotFound | RecordingNotFound => Code::NotFound,
            StaleRevision => Code::Aborted,
            WrongNode | CheckpointMismatch | AlreadyRecording | NotRecording | RecordingFull
            | NotOnCartridge | TaskOver | CannotReplay => Code::FailedPrecondition,
            NoRoom | Busy | QuotaExceeded | DiskFull => Code::ResourceExhausted,
            Draining | ShuttingDown => Code::Unavailable,
        }
    }

    fn log(&self) {
        tracing::debug!(reason = self.reason.name(), "refused");
        crate::telemetry::metrics::refused(self.reason);
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        refusal.log();
        if refusal.reason == Reason::Unspecified {
            return Self::new(refusal.code(), refusal.message);
        }
        let limit = refusal.limit.iter().flat_map(|(name, value)| {
            [("limit".to_owned(), name.to_string()), ("value".to_owned(), value.to_string())]
        });
        let facts: HashMap<_, _> = limit.collect();
        let mut details =
            ErrorDetails::with_error_info(refusal.reason.name(), metadata::ERROR_DOMAIN, facts);
        let mut trailers = tonic::metadata::MetadataMap::new();
        trailers.insert(metadata::REASON, MetadataValue::from_static(refusal.reason.name()));
        if let Some(delay) = refusal.retry_after {
            details.set_retry_info(Some(delay));
            trailers.insert(metadata::RETRY_AFTER_MS, (delay.as_millis() as u64).into());
        }
        Self::with_error_details_and_metadata(refusal.code(), refusal.message, details, trailers)
    }
}

impl From<Refusal> for v1::Failure {
    fn from(refusal: Refusal) -> Self {
        refusal.log();
        let retry_after_ms = refusal.retry_after.unwrap_or_default().as_millis() as u64;
        Self { reason: refusal.reason.into(), message: refusal.message, retry_after_ms }
    }
}

impl From<framestep_types::ParseError> for Refusal {
    fn from(error: framestep_types::ParseError) -> Self {
        Self::invalid(error)
    }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::DiskFull { .. } => Self::new(Reason::DiskFull, error),
            StoreError::Closed => Self::shutting_down(),
            _ => Self::unknown_outcome(error),
        }
    }
}

impl From<tokio::task::JoinError> for Refusal {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::unknown_outcome(error)
    }
}

impl From<framestep_gameboy::RomError> for Refusal {
    fn from(error: framestep_gameboy::RomError) -> Self {
        let reason = match error {
            framestep_gameboy::RomError::UnsupportedMapper { .. } => Reason::UnsupportedMapper,
            framestep_gameboy::RomError::TooLarge { .. } => Reason::LimitExceeded,
            _ => Reason::InvalidRom,
        };
        Self::new(reason, error)
    }
}

impl From<CommandError> for Refusal {
    fn from(error: CommandError) -> Self {
        let reason = match error {
            CommandError::Expression(_) => Reason::InvalidExpression,
            CommandError::Save(_) => Reason::InvalidSave,
            CommandError::Poke(_) => Reason::InvalidArgument,
            CommandError::NoClock => Reason::NotOnCartridge,
            CommandError::OtherRom { .. } | CommandError::OtherModel { .. } => {
                Reason::CheckpointMismatch
            }
            CommandError::ButtonNotAllowed { .. } => Reason::PermissionDenied,
            CommandError::TaskDone | CommandError::BudgetSpent(_) => Reason::TaskOver,
            CommandError::State(_) => Reason::InvalidFile,
        };
        Self::new(reason, error)
    }
}

impl From<StateError> for Refusal {
    fn from(error: StateError) -> Self {
        let newer = matches!(error, StateError::Newer(_));
        Self::new(if newer { Reason::NewerFormat } else { Reason::InvalidFile }, error)
    }
}

impl From<ArchiveError> for Refusal {
    fn from(error: ArchiveError) -> Self {
        match error {
            ArchiveError::Newer(_) => Self::new(Reason::NewerFormat, error),
            ArchiveError::TooLarge { limit, .. } => {
                Self::new(Reason::LimitExceeded, error).with_limit("archive_bytes", limit)
            }
            ArchiveError::Io(ref cause) if cause.kind() == std::io::ErrorKind::StorageFull => {
                Self::new(
                    Reason::DiskFull,
                    "the disk is full, so nothing was written; free some space",
                )
            }
            ArchiveError::Io(_) => Self::unknown_outcome(error),
            _ => Self::new(Reason::InvalidFile, error),
        }
    }
}

impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Self {
        ArchiveError::Io(error).into()
    }
}

impl From<ReplayError> for Refusal {
    fn from(error: ReplayError) -> Self {
        match error {
            ReplayError::Archive(error) => error.into(),
            ReplayError::OutOfRange(_) => Self::invalid(error),
            _ => Self::new(Reason::CannotReplay, error),
        }
    }
}

impl From<framestep_report::ReportError> for Refusal {
    fn from(error: framestep_report::ReportError) -> Self {
        match error {
            framestep_report::ReportError::Replay(error) => error.into(),
            _ => Self::invalid(error),
        }
    }
}
