use framestep_foreign::ForeignError;
use framestep_gameboy::{EditError, NoTiltSensor, PokeError, SaveError, SnapshotError};
use framestep_types::{Buttons, ContentHash, Model};

/// The newest. A file is written in the oldest version that can hold it.
pub const STATE_FORMAT_VERSION: u32 = 2;
/// The most that a state file, or its unpacked body, may be.
pub const MAX_STATE_BYTES: usize = 16 << 20;

/// Why a command was refused. The session is unchanged.
#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    #[error("{0}")]
    Expression(String),
    #[error(transparent)]
    Save(#[from] SaveError),
    #[error(transparent)]
    Poke(#[from] PokeError),
    #[error(transparent)]
    Edit(#[from] EditError),
    #[error(transparent)]
    State(#[from] StateError),
    #[error("this cartridge has no clock")]
    NoClock,
    #[error(transparent)]
    NoTiltSensor(#[from] NoTiltSensor),
    #[error(
        "the checkpoint is of ROM {saved:.12} and the session runs {running:.12}; a state fits only its own ROM"
    )]
    OtherRom { saved: ContentHash, running: ContentHash },
    #[error(
        "the checkpoint is of a {saved} and the session is a {running}; fork it, or run with --model {saved}"
    )]
    OtherModel { saved: Model, running: Model },
    #[error("the task does not allow {held}; its buttons are {}", .allowed.names().join(", "))]
    ButtonNotAllowed { held: Buttons, allowed: Buttons },
    #[error("the task is done, so no more frames can be played")]
    TaskDone,
    #[error("the task's budget of {0} frames is spent, so no more can be played")]
    BudgetSpent(u64),
    #[error("the session has one console; start one with two by `framestep run ROM --link ROM2`")]
    NotLinked,
    #[error("the state holds two linked consoles, and only a linked session can take it")]
    StateIsLinked,
    #[error("the state holds one console, and the session has two")]
    StateIsNotLinked,
}

impl CommandError {
    pub(crate) fn expression(error: impl ToString) -> Self {
        Self::Expression(error.to_string())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error(
        "this is not a Framestep checkpoint, a PyBoy state or a state with a BESS block; export \
         one with `framestep checkpoint export`"
    )]
    Foreign,
    #[error("this is another emulator's state, which does not name its ROM; give the ROM with it")]
    NeedsRom,
    #[error(transparent)]
    Import(#[from] ForeignError),
    #[error(
        "the checkpoint has format version {0}, and this release reads up to {STATE_FORMAT_VERSION}; upgrade"
    )]
    Newer(u32),
    #[error("the checkpoint is cut short: it has {found} of {expected} bytes")]
    Cut { found: usize, expected: usize },
    #[error("the checkpoint is damaged or was edited: its checksum does not match")]
    Checksum,
    #[error("the checkpoint is over the limit of {MAX_STATE_BYTES} bytes")]
    TooLarge,
    #[error("the checkpoint is malformed: {0}")]
    Malformed(String),
    #[error("the checkpoint holds an impossible machine: {0}")]
    Impossible(#[from] SnapshotError),
}
