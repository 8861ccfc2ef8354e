use std::fmt::Display;

use framestep_session::CommandError;
use pyo3::PyErr;

pyo3::import_exception!(framestep._errors, InvalidError);

/// With the reason that a daemon would give.
pub fn invalid(reason: &'static str, cause: impl Display) -> PyErr {
    InvalidError::new_err((cause.to_string(), reason))
}

pub fn bad_argument(cause: impl Display) -> PyErr {
    invalid("INVALID_ARGUMENT", cause)
}

pub fn refused(error: impl Into<CommandError>) -> PyErr {
    let error = error.into();
    let reason = match error {
        CommandError::Expression(_) => "INVALID_EXPRESSION",
        CommandError::Save(_) => "INVALID_SAVE",
        CommandError::State(_) => "INVALID_FILE",
        CommandError::OtherRom { .. } | CommandError::OtherModel { .. } => "CHECKPOINT_MISMATCH",
        _ => "INVALID_ARGUMENT",
    };
    invalid(reason, error)
}
