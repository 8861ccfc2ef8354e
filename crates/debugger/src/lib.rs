//! Answers questions about the inside of frames by playing a copy again under a heavier probe.
//!
//! The daemon and the offline commands both ask it, so it takes and gives the API's own messages.
//! Each answer is a future that pauses between frames; dropping it stops the work.

mod calls;
mod condition;
mod coverage;
mod debugger;
mod error;
mod explain;
mod follower;
mod hit;
mod listing;
mod names;
mod outline;
mod routine;
mod search;
mod source;
mod stretch;
#[cfg(test)]
mod tests;
mod tracker;
mod video;
mod writes;

pub use coverage::{coverage_to_wire, footprints_for};
pub use debugger::{DEFAULT_MAX_FRAMES, Debugger};
pub use error::{DebugError, Result};
pub use names::{place_to_wire, registers_to_wire, variable_to_wire};
pub use outline::outline;
pub use source::Source;
pub use stretch::{Load, Stretch};
