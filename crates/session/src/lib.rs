//! A session as a pure state machine. A [`Command`] goes in; the next [`Session`], a [`Receipt`] and
//! a journal [`Entry`] come out. Live play, recovery, verification, review and clips all go this way.

mod command;
mod cooperate;
mod edits;
mod entry;
mod error;
mod event_cap;
mod handheld;
mod link;
mod lock_step;
mod memory;
mod paired;
mod receipt;
mod scout;
mod session;
mod state;
mod step;
mod task;
#[cfg(test)]
mod tests;

pub use command::{Command, Effect};
pub use cooperate::{complete, pause};
pub use edits::{TimedEdit, freeze};
pub use entry::{Action, Claim, Digests, Entry, Origin, Outcome, Start, SymbolSource};
pub use error::{CommandError, MAX_STATE_BYTES, STATE_FORMAT_VERSION, StateError};
pub use event_cap::{EventCap, MAX_STEP_EVENT_BYTES, MAX_STEP_EVENTS, event_bytes};
pub use handheld::{Handheld, Move};
pub use memory::{error_memory, event_memory};
pub use paired::Paired;
pub use receipt::{Receipt, Sample, StopReason};
pub use scout::Scout;
pub use session::{Game, Session};
pub use state::{Saved, State};
pub use step::{KEYFRAME_PERIOD, Keyframe, Progress, Step, Stepped};
pub use task::{Silence, TaskProgress, TaskSpec};
