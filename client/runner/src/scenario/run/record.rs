//! What is noted of a scenario while it is played.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use framestep_client::{Error, Reason, v1};
use framestep_types::Input;
use framestep_web::ShownEvent;
use serde_json::{Map, Value};

use super::counts::EventCounts;
use crate::scenario::{Explanation, Place, Problem};

#[derive(Clone, Default)]
pub struct Observation {
    pub frame: u64,
    pub png: Bytes,
    pub variables: Map<String, Value>,
}

/// What one step did.
#[derive(Clone, Default)]
pub struct StepRecord {
    pub place: Place,
    pub text: String,
    pub ran: bool,
    pub inputs: Vec<Input>,
    /// The first few, and how many followed them.
    pub events: Vec<ShownEvent>,
    pub more_events: u64,
    /// Absent when nothing changed.
    pub after: Option<Observation>,
    pub problems: Vec<Problem>,
}

/// A scenario's run.
#[derive(Clone, Default)]
pub struct CaseRecord {
    pub setup: Option<Arc<CaseRecord>>,
    pub start: Observation,
    pub now: Observation,
    pub steps: Vec<StepRecord>,
    /// Of each console. Those of its set-ups too.
    pub events: [EventCounts; 2],
    /// These three are of its own steps only.
    pub runtime_errors: v1::ErrorCount,
    pub runtime_warnings: v1::ErrorCount,
    pub marks: u64,
    /// Of the first runtime error and the first warning, where they are over budget.
    pub error_explanation: Explanation,
    pub warning_explanation: Explanation,
    /// A step has failed on a crash or a hang.
    pub crashed: bool,
    pub problems: Vec<Problem>,
    /// What its `call` steps ran, which is in no recording.
    pub routine_coverage: Vec<v1::Coverage>,
    /// The PNG of a screenshot that differed.
    pub actual: Option<Bytes>,
    /// Of its end, when it is a set-up and passed.
    pub checkpoint: Option<String>,
    /// That set-up's recording, which knows who wrote a variable before its end.
    pub archive: Option<Bytes>,
    pub recording_id: String,
    pub updated: Vec<String>,
    pub warnings: Vec<String>,
    pub files: BTreeMap<&'static str, String>,
    pub open: Option<String>,
}

impl CaseRecord {
    /// Itself, then its set-up's, then that one's.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |played| played.setup.as_deref())
    }

    /// Its one runtime error has failed a step, and need not be told a second time.
    pub fn has_only_crashed(&self) -> bool {
        self.crashed && self.runtime_errors.count == 1
    }
}

/// Why a step did not pass.
pub enum StepError {
    Failed(Box<Problem>),
    Client(Error),
}

impl StepError {
    /// A limit of the daemon's is in the way, which says nothing about the game.
    pub fn undecided(place: &Place, cause: &str) -> Self {
        let message = format!("the step of line {} cannot be judged: {cause}", place.line);
        Self::Client(Error::invalid(Reason::LimitExceeded, message))
    }
}

impl From<Box<Problem>> for StepError {
    fn from(problem: Box<Problem>) -> Self {
        Self::Failed(problem)
    }
}

impl From<Error> for StepError {
    fn from(error: Error) -> Self {
        Self::Client(error)
    }
}
