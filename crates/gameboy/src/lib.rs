//! A deterministic Game Boy (DMG-ABC) and Game Boy Color (CGB-E).
//!
//! The CPU runs to one deadline, and every other chip catches up when its registers are touched
//! or its event is due. `docs/emulator.md` defines frames, digests and snapshots.

mod apu;
mod board;
mod cartridge;
mod cpu;
mod digest;
mod edit;
mod footprints;
mod hooks;
mod inspect;
mod instruction;
mod interpreter;
mod joypad;
mod link;
mod machine;
mod portable;
mod ppu;
mod probe;
mod rom;
mod runs;
mod serial;
mod shared;
mod snapshot;
mod sound;
#[cfg(test)]
mod tests;
mod timer;
mod wram;

pub use board::Framing;
pub use cartridge::SaveError;
pub use digest::{STATE_PARTS, StateDigests};
pub use edit::{Edit, EditError, MAX_FROZEN_BYTES, Store};
pub use footprints::{Footprint, Footprints, SLIDE_FRAMES, Use};
pub use hooks::Hooks;
pub use inspect::PokeError;
pub use instruction::{Flow, Instruction};
pub use link::{OutOfStep, check_link, link_frame, play_partner};
pub use machine::{Boot, MAX_FRAME_DOTS, Machine, NoClock, NoTiltSensor, Startup};
pub use portable::Portable;
pub use probe::{Lock, NoProbe, Probe, View, Write};
pub use rom::{ColourMode, MAX_ROM_BYTES, Rom, RomError, RomInfo};
pub use snapshot::{Snapshot, SnapshotError};
pub use sound::SoundSink;

/// Rises only when a release changes what a game sees.
pub const EMULATION_REVISION: u32 = 2;
