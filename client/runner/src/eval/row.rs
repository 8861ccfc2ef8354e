//! The result of one run.

use framestep_session::Claim;
use framestep_types::Console;
use serde::{Deserialize, Serialize};

use super::protocol::{Run, RunKey, run_name};

const MAX_NOTES: usize = 100;

/// How a run ended. Whichever it is, the score reached by then stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Done,
    BudgetSpent,
    CpuLocked,
    RecordingFull,
    /// The agent left, with exit code 0, before the task was over.
    Exited,
    Crashed,
    TimedOut,
    Stalled,
    #[default]
    Unfinished,
}

impl Status {
    pub fn words(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::BudgetSpent => "budget spent",
            Self::CpuLocked => "game crashed",
            Self::RecordingFull => "recording full",
            Self::Exited => "left early",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed out",
            Self::Stalled => "stalled",
            Self::Unfinished => "unfinished",
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ending {
    pub status: Status,
    pub detail: String,
}

impl Ending {
    pub fn new(status: Status, detail: impl ToString) -> Self {
        Self { status, detail: detail.to_string() }
    }
}

/// One run. Paths are relative to the output folder.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    pub agent: String,
    pub task: String,
    pub start: String,
    pub seed: Option<u32>,
    /// These three are set in a match, and the points once it is verified: 1, a half or 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opponent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub console: Option<Console>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub points: Option<f64>,
    pub status: Status,
    pub detail: String,
    /// Absent unless the run is verified.
    pub score: Option<f64>,
    pub total_reward: f64,
    pub frames: u64,
    pub seconds: f64,
    pub attempts: u32,
    /// The archive was replayed to this score, by buttons alone.
    pub verified: bool,
    /// Why not.
    pub doubt: Option<String>,
    pub session: Option<String>,
    pub chain_head: Option<String>,
    pub archive: Option<String>,
    pub clip: Option<String>,
    pub picture: Option<String>,
    pub log: Option<String>,
    /// Frames used and the score then.
    pub curve: Vec<(u64, f64)>,
    pub milestones: Vec<Reached>,
    /// Absent if the agent made none.
    pub claims: Option<Claims>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reached {
    pub name: String,
    /// The frames used when it first held.
    pub frame: Option<u64>,
}

/// The agent's own word, which nothing checks.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Claims {
    pub tokens: u64,
    /// In US dollars.
    pub cost: f64,
    pub count: u64,
    /// The first that have a note, each with the frames used by then. The archive has them all.
    pub notes: Vec<(u64, String)>,
}

impl Claims {
    pub(super) fn add(&mut self, frames_used: u64, claim: &Claim) {
        self.tokens = self.tokens.saturating_add(claim.tokens);
        self.cost += claim.cost;
        self.count += 1;
        if !claim.note.is_empty() && self.notes.len() < MAX_NOTES {
            self.notes.push((frames_used, claim.note.clone()));
        }
    }
}

impl Row {
    /// Of a run that has not been played.
    pub(super) fn of(run: &Run<'_>) -> Self {
        let (agent, task, start) =
            (run.agent.into(), run.rules.name().into(), run.start.name.clone());
        let (opponent, console) =
            run.against.map(|(rival, console)| (rival.into(), console)).unzip();
        Self { agent, task, start, seed: run.seed, opponent, console, ..Self::default() }
    }

    pub(super) fn key(&self) -> RunKey<'_> {
        (
            &self.agent,
            &self.task,
            &self.start,
            self.seed,
            self.opponent.as_deref().zip(self.console),
        )
    }

    /// As in `hopper on race from boot, seed 3`.
    pub fn name(&self) -> String {
        run_name(self.key())
    }

    /// The status, with what there is to add to it.
    pub fn outcome(&self) -> String {
        let doubt =
            self.doubt.as_ref().map(|doubt| format!("; not verified: {doubt}")).unwrap_or_default();
        let result = self
            .points
            .map_or("", |points| ["lost, ", "drew, ", "won, "][(2.0 * points) as usize % 3]);
        match &*self.detail {
            "" => format!("{result}{}{doubt}", self.status.words()),
            detail => format!("{result}{} ({detail}){doubt}", self.status.words()),
        }
    }
}
