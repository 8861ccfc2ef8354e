use framestep_gameboy::MAX_ROM_BYTES;
use framestep_session::MAX_STATE_BYTES;
use framestep_types::{ContentHash, Digest};

/// A file beside the journal, named by its content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    State(ContentHash),
    Picture(Digest),
    Save(ContentHash),
    Symbols(ContentHash),
    Rom(ContentHash),
}

impl Part {
    /// Its name in an archive.
    pub fn path(self) -> String {
        match self {
            Self::State(hash) => format!("states/{hash}.fsstate"),
            Self::Picture(digest) => format!("pictures/{digest}.png"),
            Self::Save(hash) => format!("saves/{hash}.sav"),
            Self::Symbols(hash) => format!("symbols/{hash}"),
            Self::Rom(hash) => format!("roms/{hash}.gb"),
        }
    }

    pub(crate) fn max_bytes(self) -> u64 {
        match self {
            Self::State(_) => MAX_STATE_BYTES as u64,
            Self::Picture(_) => 1 << 20,
            Self::Save(_) => 2 << 20,
            Self::Symbols(_) => framestep_symbols::MAX_FILE_BYTES as u64,
            Self::Rom(_) => MAX_ROM_BYTES as u64,
        }
    }
}
