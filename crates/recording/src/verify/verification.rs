//! What `framestep verify` says about an archive.

use std::fmt;

use framestep_gameboy::EMULATION_REVISION;
use framestep_session::{Origin, Start, TaskProgress, TaskSpec};
use framestep_types::{ContentHash, game_seconds};
use serde::Serialize;

use super::fault::Fault;
use crate::{ArchiveError, Journal, ReplayError};

/// The most interventions that the text lists; the JSON has them all.
const LISTED_INTERVENTIONS: usize = 50;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Verified,
    Mismatch,
    Unverifiable,
    #[default]
    Malformed,
}

/// A change that did not come through the buttons.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Intervention {
    pub line: u64,
    pub frame: u64,
    /// `restore`, `poke`, `edit`, `clock`, `reboot`, `forfeit`, `patch`, `start` for an altered first
    /// state, `task` for one that begins late or again, or `watch` for one whose events the task counts.
    pub op: &'static str,
    pub detail: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TaskResult {
    pub rules: Option<TaskSpec>,
    #[serde(flatten)]
    pub progress: TaskProgress,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Verification {
    pub result: Verdict,
    /// Why it is not verified. If it is, and is of an older emulation revision, this names both.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The journal line to blame, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The same number: a journal has no blank lines, unlike a controller trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<u64>,
    pub fields: Vec<&'static str>,
    pub not_compared: Vec<&'static str>,
    /// `power_on`, `power_on_with_save`, or `state` for one that a replay cannot prove.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<&'static str>,
    /// What filled RAM at power-on, if not zeros.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ram_seed: Option<u64>,
    pub interventions: Vec<Intervention>,
    pub entries: u64,
    pub frames: u64,
    pub branches: u32,
    /// False for a recording that was exported while it ran.
    pub sealed: bool,
    /// A cap cut a side stream short.
    pub truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chain_head: Option<ContentHash>,
    /// Only if it is verified, and the recording holds all the play that the score rests on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskResult>,
    /// Whether it has two consoles. The origin's RAM seed and the task above are then the first one's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub linked: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partner_task: Option<TaskResult>,
}

impl From<ArchiveError> for Verification {
    /// For a file that did not open.
    fn from(error: ArchiveError) -> Self {
        Self::default().failed(error.into())
    }
}

impl Verification {
    pub(super) fn of(
        journal: &Journal,
        interventions: Vec<Intervention>,
        outcome: Result<Vec<Option<TaskResult>>, Fault>,
    ) -> Self {
        let start = journal.start();
        let totals = journal.totals();
        let mut not_compared =
            vec!["manifest", "names", "outcome", "caller_marks", "caller_events"];
        let result = |console| outcome.as_ref().ok()?.get::<usize>(console).cloned().flatten();
        let [task, partner_task] = [0, 1].map(result);
        let mut scores = totals.consoles().zip([task.is_some(), partner_task.is_some()]);
        if scores.any(|(totals, is_proved)| totals.progress.is_some() && !is_proved) {
            not_compared.push("score");
        }
        let has_save = |it: &Start| matches!(it.origin, Origin::PowerOn { save: Some(_), .. });
        let described = Self {
            not_compared,
            task,
            partner_task,
            linked: start.partner.is_some(),
            origin: Some(match start.origin {
                Origin::PowerOn { .. } if start.consoles().any(has_save) => "power_on_with_save",
                Origin::PowerOn { .. } => "power_on",
                Origin::State => "state",
            }),
            interventions,
            entries: totals.entries,
            frames: totals.frames,
            branches: totals.branch + 1,
            sealed: totals.sealed,
            truncated: totals.consoles().any(|totals| totals.dropped_items > 0),
            chain_head: Some(totals.head),
            ..Self::default()
        };
        let revision = start.emulation_revision;
        let revisions = (revision < EMULATION_REVISION).then(|| {
            format!(
                "it was recorded under emulation revision {revision} and replayed under revision \
                 {EMULATION_REVISION}"
            )
        });
        match (outcome, revisions) {
            (Ok(_), reason) => Self { result: Verdict::Verified, reason, ..described },
            // An honest recording may differ under another revision, so nobody is accused.
            (Err(fault), Some(revisions)) if fault.entry().is_some() => {
                let reason = format!("{revisions}, and matches only up to a point: {fault}");
                Self {
                    result: Verdict::Unverifiable,
                    reason: Some(reason),
                    ..described.failed(fault)
                }
            }
            (Err(fault), _) => described.failed(fault),
        }
    }

    fn failed(mut self, fault: Fault) -> Self {
        self.reason = Some(fault.to_string());
        self.line = fault.entry().map(|entry| entry as u64 + 1);
        self.result = match fault {
            Fault::Rule { frame, field, .. } => {
                self.frame = Some(frame);
                self.fields = vec![field];
                Verdict::Mismatch
            }
            Fault::UnknownAnalysis(_) => Verdict::Unverifiable,
            Fault::Replay(error) => self.take_in(error),
        };
        Self { event: self.line, ..self }
    }

    fn take_in(&mut self, error: ReplayError) -> Verdict {
        match error {
            ReplayError::Differs { frame, fields, .. } => {
                self.frame = Some(frame);
                self.fields = fields;
                Verdict::Mismatch
            }
            ReplayError::NoRom(_) | ReplayError::OtherRom { .. } => {
                self.reason = Some(format!(
                    "{error}; name it with --rom, or export the recording --with-rom"
                ));
                Verdict::Unverifiable
            }
            ReplayError::OtherRevision(_) => Verdict::Unverifiable,
            ReplayError::Archive(ArchiveError::Line { line, .. }) => {
                self.line = Some(line);
                Verdict::Malformed
            }
            ReplayError::Archive(_) | ReplayError::Refused { .. } | ReplayError::OutOfRange(_) => {
                Verdict::Malformed
            }
        }
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = self.reason.as_deref().unwrap_or_default();
        match self.result {
            Verdict::Malformed => return write!(f, "Malformed: {reason}."),
            Verdict::Unverifiable => writeln!(f, "Unverifiable: {reason}.")?,
            Verdict::Mismatch => writeln!(f, "Mismatch: {reason}.")?,
            Verdict::Verified if reason.is_empty() => {
                writeln!(f, "Verified: the replay matches every entry.")?
            }
            Verdict::Verified => writeln!(f, "Verified: {reason}, and every entry matches.")?,
        }
        let seconds = game_seconds(self.frames);
        let branches = if self.branches == 1 { "branch" } else { "branches" };
        let Self { entries, frames, .. } = self;
        writeln!(
            f,
            "{entries} entries, {frames} frames ({seconds:.1} s), {} {branches}.",
            self.branches
        )?;
        f.write_str(match self.origin {
            Some("power_on") => "It starts from power-on.\n",
            Some("power_on_with_save") => {
                "It starts from power-on, with a battery save that it cannot prove.\n"
            }
            _ => "It starts from a saved state that it cannot prove.\n",
        })?;
        if self.linked {
            writeln!(f, "It has two linked consoles.")?;
        }
        if let Some(seed) = self.ram_seed {
            writeln!(f, "Its RAM seed is {seed}.")?;
        }
        if !self.sealed {
            writeln!(f, "It was still running when it was exported.")?;
        }
        if self.truncated {
            writeln!(
                f,
                "Some events, counters or errors were dropped at a cap. Every input is there."
            )?;
        }
        if let Some(TaskResult { progress, .. }) = &self.task {
            let frames = progress.frames_used;
            writeln!(f, "Its task's score is {} after {frames} frames.", progress.score)?;
        } else if self.result == Verdict::Verified && self.not_compared.contains(&"score") {
            writeln!(f, "Its task began before the recording did, so no score is proved.")?;
        }
        if let Some(TaskResult { progress, .. }) = &self.partner_task {
            writeln!(f, "On console 2 the score is {}.", progress.score)?;
        }
        if self.interventions.is_empty() {
            writeln!(f, "It has no restore, memory write, clock change or reboot.")?;
        }
        for Intervention { line, frame, op, detail } in
            self.interventions.iter().take(LISTED_INTERVENTIONS)
        {
            writeln!(f, "  line {line}, frame {frame}: {op} {detail:.120}")?;
        }
        if let Some(more @ 1..) = self.interventions.len().checked_sub(LISTED_INTERVENTIONS) {
            writeln!(f, "  and {more} more, which --json lists")?;
        }
        write!(f, "Not compared: {}.", self.not_compared.join(", "))
    }
}
