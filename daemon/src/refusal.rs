//! Why a call did not succeed, and the reason that each error of the crates below stands for.

use std::{fmt::Display, time::Duration};

use framestep_api::Reason;
use framestep_debugger::DebugError;
use framestep_recording::{ArchiveError, ReplayError};
use framestep_session::{CommandError, StateError};
use framestep_store::StoreError;

/// The message travels in a header, twice, and some clients allow 8 KiB of headers in all.
const MAX_MESSAGE_BYTES: usize = 1_500;

/// Why a call did not succeed. With a reason it changed nothing; without one its outcome is unknown.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    reason: Reason,
    message: String,
    /// The name and value of the limit that was reached.
    pub limit: Option<(&'static str, u64)>,
    /// More for the caller's program to read, by name.
    pub facts: Vec<(&'static str, String)>,
    pub retry_after: Option<Duration>,
}

pub(crate) type Result<T, E = Refusal> = std::result::Result<T, E>;

impl Refusal {
    pub fn new(reason: Reason, message: impl Display) -> Self {
        let mut message = message.to_string();
        if message.len() > MAX_MESSAGE_BYTES {
            message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
            message.push_str("...");
        }
        Self { reason, message, limit: None, facts: Vec::new(), retry_after: None }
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
        let message = format!("too many {what}: the limit is {value} ({name}); try again shortly");
        let refusal = Self::new(Reason::Busy, message).with_limit(name, value);
        refusal.retry_after(Duration::from_millis(100))
    }

    pub fn shutting_down() -> Self {
        let message = "the daemon is stopping; sessions resume when it is back, so try again then";
        Self::new(Reason::ShuttingDown, message).retry_after(Duration::from_millis(500))
    }

    pub fn damaged(cause: impl Display) -> Self {
        tracing::error!(%cause, "a call met damaged data");
        Self::new(Reason::DataDamaged, cause)
    }

    /// A fault of ours or of the disk, after which the caller cannot know what happened.
    pub fn unknown_outcome(cause: impl Display) -> Self {
        tracing::error!(%cause, "a call failed with an unknown outcome");
        let message = format!("{cause}; the outcome is unknown, so send the same request again");
        Self::new(Reason::Unspecified, message)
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
}

impl Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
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
            StoreError::Damaged(_) => Self::damaged(error),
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
            CommandError::Poke(_) | CommandError::Edit(_) | CommandError::NotLinked => {
                Reason::InvalidArgument
            }
            CommandError::NoClock | CommandError::NoTiltSensor(_) => Reason::NotOnCartridge,
            CommandError::OtherRom { .. }
            | CommandError::OtherModel { .. }
            | CommandError::StateIsLinked
            | CommandError::StateIsNotLinked => Reason::CheckpointMismatch,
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
                let message = "the disk is full, so nothing was written; free some space";
                Self::new(Reason::DiskFull, message)
            }
            ArchiveError::Io(ref cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => {
                Self::new(Reason::Unspecified, "the caller has gone")
            }
            ArchiveError::Io(ref cause) => {
                match cause.get_ref().and_then(|cause| cause.downcast_ref::<StoreError>()) {
                    Some(of_the_store) => of_the_store.clone().into(),
                    None => Self::unknown_outcome(error),
                }
            }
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

impl From<DebugError> for Refusal {
    fn from(error: DebugError) -> Self {
        match error {
            DebugError::Invalid(_) => Self::invalid(error),
            DebugError::Expression(_) => Self::expression(error),
            DebugError::TooManyFrames { limit, .. } => {
                Self::new(Reason::LimitExceeded, format_args!("{error} (debug_frames)"))
                    .with_limit("debug_frames", limit)
            }
            DebugError::Replay(error) => error.into(),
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
