use framestep_gameboy::SnapshotError;

/// Why another emulator's state cannot be loaded.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ForeignError {
    #[error(
        "this looks like a PyBoy state of version {0}, and only those of PyBoy 1.6 to 2.8 load \
         (9 to 12, 14, 15, 17 and 29); load it in one of those and save it again"
    )]
    PyBoyVersion(u8),
    #[error("the state has a BESS block of version {0}, and only version 1 loads")]
    BessVersion(u16),
    #[error("the state is of another game: {0}")]
    OtherGame(String),
    #[error("the state is cut short, or is of another game")]
    Cut,
    #[error("the state is damaged: {0}")]
    Damaged(&'static str),
    #[error(
        "the state was saved before the boot ROM had ended; play on for two seconds, and save again"
    )]
    InBootRom,
    #[error(
        "the state is of a colour game on a Game Boy Color in its DMG mode, which cannot be played"
    )]
    ForcedDmgMode,
    #[error(transparent)]
    Impossible(#[from] SnapshotError),
}

pub(crate) type Result<T> = std::result::Result<T, ForeignError>;
