//! What the play page needs of the program that opened it.

use std::path::PathBuf;

use framestep_types::Input;

use crate::route::Move;

/// How the game came to the frame at which the page opens.
#[derive(Debug, Clone, Default)]
pub struct History {
    /// Up to that frame, from the earliest that can be gone back to.
    pub inputs: Vec<Input>,
    /// The frames on which something other than the buttons changed the game, ascending.
    pub changes: Vec<u64>,
}

#[derive(Debug, Clone, Default)]
pub struct SavedScenario {
    pub path: PathBuf,
    /// It was run, and passed.
    pub passed: bool,
    /// Why it did not, and whatever else its author should know.
    pub remarks: Vec<String>,
}

/// Both methods may block. An error is shown to the person.
pub trait Project: Send + Sync {
    /// A `.fsstate` file of a frame of the history, after any changes on that frame.
    fn state_at(&self, frame: u64) -> Result<Vec<u8>, String>;

    /// Writes a scenario that follows the history to `frame`, and then makes the moves.
    fn save(&self, name: &str, frame: u64, moves: &[Move]) -> Result<SavedScenario, String>;
}
