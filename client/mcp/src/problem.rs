//! Why a tool has no result, and what the model can do about it.

use std::{fmt, io, path::Path};

use framestep_client::{Error, Reason};
use framestep_toolkit::error::{OUTCOME_UNKNOWN, code};
use framestep_types::ParseError;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

const INVALID_ARGUMENT: &str = "invalid_argument";

#[derive(Debug, Clone)]
pub struct Problem {
    /// In snake case: a refusal's reason, or one of this server's own.
    pub reason: String,
    pub message: String,
    /// The next useful action, where the message does not give it.
    pub next: Option<&'static str>,
}

impl Problem {
    pub(crate) fn new(reason: &str, message: impl ToString) -> Self {
        Self { reason: reason.into(), message: message.to_string(), next: None }
    }

    pub(crate) fn invalid(message: impl ToString) -> Self {
        Self::new(INVALID_ARGUMENT, message)
    }

    pub(crate) fn next(self, advice: &'static str) -> Self {
        Self { next: Some(advice), ..self }
    }

    pub fn is_invalid_argument(&self) -> bool {
        self.reason == INVALID_ARGUMENT
    }

    pub(crate) fn is_outcome_unknown(&self) -> bool {
        self.reason == OUTCOME_UNKNOWN
    }

    pub(crate) fn file(path: &Path, error: &io::Error) -> Self {
        Error::file(path, error).into()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}

impl From<ParseError> for Problem {
    fn from(error: ParseError) -> Self {
        Self::invalid(error)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let next = match &error {
            Error::File { .. } => Some("Check the path; it is relative to the workspace."),
            Error::Unreachable(_) => Some(
                "Nothing changed. Try again; if it persists, tell the user that the daemon is down.",
            ),
            Error::OutcomeUnknown(_) => {
                Some("Do not repeat the call yet. emulator_status shows whether it took effect.")
            }
            _ => next_after(error.reason()),
        };
        let message = match &error {
            Error::OutcomeUnknown(lost) => {
                format!("no answer came to {} ({})", lost.rpc, lost.cause)
            }
            _ => error.to_string(),
        };
        Self { reason: code(&error), message, next }
    }
}

fn next_after(reason: Reason) -> Option<&'static str> {
    use Reason::*;
    Some(match reason {
        SessionNotFound | SessionClosed | SessionExpired | SessionLost => {
            "Start again with emulator_run, or from a checkpoint with emulator_fork."
        }
        CheckpointNotFound => r#"emulator_checkpoint {"action":"list"} names the checkpoints."#,
        RecordingNotFound => r#"emulator_recording {"action":"list"} names the recordings."#,
        CheckpointMismatch => {
            "On a new build, repeat the route with emulator_play. emulator_fork opens the checkpoint on its own ROM."
        }
        RecordingFull | AlreadyRecording => r#"Call emulator_recording {"action":"stop"} first."#,
        NotRecording => r#"emulator_recording {"action":"start"} begins one."#,
        InvalidExpression => "emulator_debug {} lists variables; emulator_run takes symbolPaths.",
        InvalidRom | UnsupportedMapper => {
            "Check that romPath is the built ROM; rom_inspect describes it."
        }
        InvalidSymbols => "Correct symbolPaths, or pass [] to run without symbols.",
        TaskOver => "The task is over: stop playing. emulator_status gives the score.",
        PermissionDenied => {
            "This is not allowed here. Go on with emulator_observe and emulator_step."
        }
        InvalidGrant => "Your turn is over: stop playing.",
        NoRoom => "Close a session with emulator_close, or try again later.",
        Busy | Draining | ShuttingDown => "Nothing changed. Try again shortly.",
        Unauthenticated => "Ask the user to set FRAMESTEP_TOKEN for this server.",
        _ => return None,
    })
}
