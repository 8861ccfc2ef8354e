//! Answers questions about the inside of frames by playing a copy again under a heavier probe.
//!
//! The daemon and the offline commands both ask it, so it takes and gives the API's own messages.
//! Each answer is a future that pauses between frames; dropping it stops the work.

mod error;
mod source;
mod stretch;

pub use error::{DebugError, Result};
pub use source::Source;
pub use stretch::{Load, Stretch};
