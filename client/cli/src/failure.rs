//! Exit codes, and the one place where errors become them.

use std::{io, path::Path, process::ExitCode};

use framestep_client::Error;
use framestep_runner::{eval, scenario};
use framestep_toolkit::error::{code, is_bad_input};
use framestep_types::ParseError;
use serde_json::{Value, json};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    pub const DONE: Self = Self(0);
    /// A test, a mismatch, a regression, a condition not met, a locked CPU.
    pub const CHECK_FAILED: Self = Self(1);
    /// Bad usage or malformed input.
    pub const BAD_INPUT: Self = Self(2);
    /// Unverifiable, or of unknown outcome.
    pub const UNDECIDED: Self = Self(3);
    /// The daemon refused or could not be reached.
    pub const REFUSED: Self = Self(4);
    /// By Ctrl-C, as a shell gives it.
    pub const INTERRUPTED: Self = Self(130);

    pub fn check(holds: bool) -> Self {
        if holds { Self::DONE } else { Self::CHECK_FAILED }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        exit.0.into()
    }
}

/// Why a command has no result. The message names the cause and the next thing to try.
#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    /// In snake case, for scripts.
    pub reason: String,
    pub message: String,
    /// More keys for the JSON object.
    pub details: Vec<(String, Value)>,
}

impl Failure {
    pub fn new(exit: Exit, reason: &str, message: impl ToString) -> Self {
        Self { exit, reason: reason.into(), message: message.to_string(), details: Vec::new() }
    }

    pub fn usage(message: impl ToString) -> Self {
        Self::new(Exit::BAD_INPUT, "invalid_argument", message)
    }

    pub fn file(path: &Path, error: &io::Error) -> Self {
        Error::file(path, error).into()
    }

    pub fn unavailable(message: impl ToString) -> Self {
        Self::new(Exit::REFUSED, "unreachable", message)
    }

    pub fn interrupted() -> Self {
        Self::new(Exit::INTERRUPTED, "interrupted", "interrupted")
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.details.push((key.into(), value.into()));
        self
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let reason = code(&error);
        match &error {
            Error::Refused(refusal) => {
                let exit = if is_bad_input(&error) { Exit::BAD_INPUT } else { Exit::REFUSED };
                let mut failure = Self::new(exit, &reason, &error);
                for (key, text) in &refusal.details {
                    failure =
                        failure.with(key, text.parse::<u64>().map_or(json!(text), Value::from));
                }
                match refusal.retry_after {
                    Some(delay) => failure.with("retry_after_ms", delay.as_millis() as u64),
                    None => failure,
                }
            }
            Error::Invalid { .. } | Error::File { .. } => {
                Self::new(Exit::BAD_INPUT, &reason, error)
            }
            Error::OutcomeUnknown(unsettled) => {
                let advice = "`framestep status` and `framestep ls` show what there is, once the daemon answers";
                let message = format!(
                    "it is unknown whether {} took effect ({}); {advice}",
                    unsettled.rpc, unsettled.cause
                );
                Self::new(Exit::UNDECIDED, &reason, message)
                    .with("request_id", &*unsettled.request_id)
                    .with("expected_revision", unsettled.expected_revision)
            }
            _ => Self::unavailable(error),
        }
    }
}

impl From<ParseError> for Failure {
    fn from(error: ParseError) -> Self {
        Self::usage(error)
    }
}

impl From<eval::Error> for Failure {
    fn from(error: eval::Error) -> Self {
        match error {
            eval::Error::Invalid(message) => Self::new(Exit::BAD_INPUT, "invalid_file", message),
            eval::Error::Client(error) => error.into(),
        }
    }
}

impl From<scenario::Error> for Failure {
    fn from(error: scenario::Error) -> Self {
        match error {
            scenario::Error::Input(message) => Self::usage(message),
            scenario::Error::Client(error) => error.into(),
        }
    }
}
