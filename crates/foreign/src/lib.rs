//! Files that other tools write. All of them are untrusted. `docs/importing.md` says what is read.

mod bess;
mod error;
mod fit;
mod patch;
mod pyboy;
mod reader;

use std::sync::Arc;

pub use error::ForeignError;
use framestep_gameboy::{Machine, Rom};
pub use patch::{MAX_PATCH_BYTES, PatchError, apply_patch};

/// Whether the file looks like a state of PyBoy's, or has a BESS block.
pub fn is_state(file: &[u8]) -> bool {
    bess::is_one(file) || pyboy::is_one(file)
}

/// The machine that such a state describes.
pub fn load_state(file: &[u8], rom: &Arc<Rom>) -> Result<Machine, ForeignError> {
    if bess::is_one(file) {
        return Ok(Machine::from_portable(rom.clone(), &bess::read(file, rom)?)?);
    }
    let machine = Machine::from_portable(rom.clone(), &pyboy::read(file, rom)?)?;
    fit::check(&machine)?;
    Ok(machine)
}
