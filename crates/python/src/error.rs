use std::fmt::Display;

use framestep_gameboy::RomError;
use framestep_session::{CommandError, StateError};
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
        CommandError::Poke(_) | CommandError::Edit(_) | CommandError::NotLinked => {
            "INVALID_ARGUMENT"
        }
        CommandError::NoClock | CommandError::NoTiltSensor(_) => "NOT_ON_CARTRIDGE",
        CommandError::OtherRom { .. }
        | CommandError::OtherModel { .. }
        | CommandError::StateIsLinked
        | CommandError::StateIsNotLinked => "CHECKPOINT_MISMATCH",
        CommandError::ButtonNotAllowed { .. } => "PERMISSION_DENIED",
        CommandError::TaskDone | CommandError::BudgetSpent(_) => "TASK_OVER",
        CommandError::State(StateError::Newer(_)) => "NEWER_FORMAT",
        CommandError::State(_) => "INVALID_FILE",
    };
    invalid(reason, error)
}

pub fn bad_rom(error: RomError) -> PyErr {
    let reason = match error {
        RomError::UnsupportedMapper { .. } => "UNSUPPORTED_MAPPER",
        RomError::TooLarge { .. } => "LIMIT_EXCEEDED",
        _ => "INVALID_ROM",
    };
    invalid(reason, error)
}
