use std::sync::Arc;

use framestep_gameboy::{PokeError, SaveError, SoundSink};
use framestep_monitor::{Event, PlaytestConfig, RuntimeError, WatchSpec};
use framestep_types::{Buttons, ContentHash, Digest, Location, Model, Screen};
use serde::{Deserialize, Serialize};

use crate::{Action, Entry, Saved, Session, State, StateError, Step, TaskSpec};

/// Every way to change a session.
pub enum Command {
    Step(Box<Step>),
    Restore {
        saved: Arc<Saved>,
        /// The entry of the running recording after which the state was saved.
        from_entry: Option<u64>,
    },
    Reboot,
    Poke {
        at: Location,
        bytes: Vec<u8>,
    },
    AdvanceClock {
        seconds: u64,
    },
    Watch(Vec<WatchSpec>),
    BeginTask(TaskSpec),
    /// Opens or closes a journal, and gathers playtest data meanwhile.
    Playtest {
        config: Option<PlaytestConfig>,
        note: Action,
    },
    /// Changes nothing but the journal.
    Note(Action),
}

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
    State(#[from] StateError),
    #[error("this cartridge has no clock")]
    NoClock,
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
}

impl CommandError {
    pub(crate) fn expression(error: impl ToString) -> Self {
        Self::Expression(error.to_string())
    }
}

/// What a command led to. Nothing is committed until the caller keeps `session`.
pub struct Effect {
    pub session: Session,
    pub entry: Entry,
    pub receipt: Receipt,
    /// The pictures of the receipt's samples.
    pub screens: Vec<Arc<Screen>>,
    pub keyframes: Vec<Keyframe>,
    pub sound: Option<SoundSink>,
}

/// The whole session part of the way through a step.
pub struct Keyframe {
    /// Frames into the step.
    pub offset: u64,
    pub state: State,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    #[default]
    Completed,
    ConditionMet,
    Cancelled,
    Deadline,
    Limit,
    Shutdown,
    CpuLocked,
    Breakpoint,
    TaskDone,
    BudgetSpent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    pub frame: u64,
    pub buttons: Buttons,
    pub screen: Digest,
}

/// What the caller of a step is told. Other commands leave it empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    pub advanced: u64,
    pub stop: StopReason,
    pub samples: Vec<Sample>,
    pub events: Vec<Event>,
    pub dropped_events: u64,
    pub errors: Vec<RuntimeError>,
    pub pad_read: bool,
    pub reward: f64,
}
