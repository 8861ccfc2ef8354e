//! What kind of failure an error is. Its type and its reason decide that, never its text.

use framestep_client::{Error, Reason};

pub const OUTCOME_UNKNOWN: &str = "outcome_unknown";

/// The `reason` that scripts and models are given, in snake case.
pub fn code(error: &Error) -> String {
    match error {
        Error::File { .. } => "file_error".into(),
        Error::Unreachable(_) => "unreachable".into(),
        Error::OutcomeUnknown(_) => OUTCOME_UNKNOWN.into(),
        _ => error.reason().name().to_lowercase(),
    }
}

pub fn session_has_ended(error: &Error) -> bool {
    use Reason::*;
    matches!(error.reason(), SessionNotFound | SessionClosed | SessionExpired | SessionLost)
}

/// Input that is wrong in itself is the user's to mend, whichever side noticed.
pub fn is_bad_input(error: &Error) -> bool {
    use Reason::*;
    let game = [InvalidRom, UnsupportedMapper, InvalidSave, InvalidSymbols];
    let other = [InvalidArgument, LimitExceeded, InvalidExpression, InvalidFile, NewerFormat];
    game.contains(&error.reason()) || other.contains(&error.reason())
}
