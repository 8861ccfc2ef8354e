use std::sync::Arc;

use framestep_monitor::{Event, RuntimeError, Tally};
use framestep_types::{Buttons, Digest};
use serde::{Deserialize, Serialize};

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
