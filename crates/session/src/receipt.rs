use std::sync::Arc;

use framestep_monitor::{ANALYSIS_VERSION, Event, Observations, RuntimeError, Tally};
use framestep_types::{Buttons, Digest};
use serde::{Deserialize, Serialize};

use crate::EventCap;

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
    Error,
    /// The step of the other console stopped, for a reason of its own.
    Partner,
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
    /// Present when the step asked for one. Unlike the lists above, it is never cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tally: Option<Arc<Tally>>,
}

impl Receipt {
    /// Of one step that ran in two parts, with no samples and no tally.
    pub fn then(mut self, next: Self) -> Self {
        let mut seen = Observations { errors: self.errors, ..Observations::default() };
        seen.append(Observations { errors: next.errors, ..Observations::default() });
        let mut cap = EventCap::new(ANALYSIS_VERSION);
        self.events.extend(next.events);
        let events = self.events.len();
        self.events.retain(|event| cap.admits(event));
        Self {
            advanced: self.advanced + next.advanced,
            stop: next.stop,
            dropped_events: self.dropped_events
                + next.dropped_events
                + (events - self.events.len()) as u64,
            errors: seen.errors,
            pad_read: self.pad_read || next.pad_read,
            reward: self.reward + next.reward,
            ..self
        }
    }
}
