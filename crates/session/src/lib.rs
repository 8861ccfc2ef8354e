//! A session as a pure state machine. A [`Command`] goes in; the next [`Session`], a [`Receipt`] and
//! a journal [`Entry`] come out. Live play, recovery, verification, review and clips all go this way.

mod command;
mod cooperate;
mod entry;
mod session;
mod state;
mod step;
mod task;
#[cfg(test)]
mod tests;

pub use command::{Command, CommandError, Effect, Keyframe, Receipt, Sample, StopReason};
pub use cooperate::{complete, pause};
pub use entry::{Action, Digests, Entry, Origin, Outcome, Start, SymbolSource};
pub use session::{Game, Session};
pub use state::{MAX_STATE_BYTES, STATE_FORMAT_VERSION, Saved, State, StateError};
pub use step::{
    KEYFRAME_PERIOD, MAX_STEP_EVENT_BYTES, MAX_STEP_EVENTS, Progress, Step, Stepped, event_bytes,
};
pub use task::{TaskProgress, TaskSpec};
