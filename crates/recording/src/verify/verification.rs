//! What `framestep verify` says about an archive.

use std::fmt;

use framestep_monitor::ANALYSIS_VERSION;
use framestep_session::{Action, Origin, TaskProgress, TaskSpec};
use framestep_types::{ContentHash, game_seconds};
use serde::Serialize;

use crate::{Archive, ArchiveError, Line, ReplayError};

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
    /// `restore`, `poke`, `clock` or `reboot`.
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskResult>,
}

impl From<ArchiveError> for Verification {
    /// For a file that did not open.
    fn from(error: ArchiveError) -> Self {
        Self::default().failed(error.into())
    }
}

impl Verification {
    pub(super) fn of(archive: &Archive, fault: Option<ReplayError>) -> Self {
        let (journal, start, totals) =
            (archive.journal(), archive.journal().start(), archive.journal().totals());
        let mut not_compared = vec!["manifest", "outcome", "caller_marks", "caller_events"];
        if start.analysis_version != ANALYSIS_VERSION {
            not_compared.extend(["events", "errors", "load", "counters", "score"]);
        }
        let rules = || {
            let begun = journal.lines().iter().rev().find_map(|line| match &line.entry.action {
                Action::Task { task } => Some(task.clone()),
                _ => None,
            });
            begun.or_else(|| archive.state(journal.keyframes()[0].1.file).ok()?.task().cloned())
        };
        let verified = Self {
            result: Verdict::Verified,
            not_compared,
            origin: Some(match start.origin {
                Origin::PowerOn { save: None, .. } => "power_on",
                Origin::PowerOn { save: Some(_), .. } => "power_on_with_save",
                Origin::State => "state",
            }),
            interventions: journal.lines().iter().zip(1..).filter_map(intervention).collect(),
            entries: totals.entries,
            frames: totals.frames,
            branches: totals.branch + 1,
            sealed: totals.sealed,
            truncated: totals.dropped_items > 0,
            chain_head: Some(totals.head),
            task: totals.progress.map(|progress| TaskResult { rules: rules(), progress }),
            ..Self::default()
        };
        fault.into_iter().fold(verified, Self::failed)
    }

    fn failed(mut self, error: ReplayError) -> Self {
        self.reason = Some(error.to_string());
        self.line = error.entry().map(|entry| entry as u64 + 1);
        self.result = match error {
            ReplayError::Differs { frame, fields, .. } => {
                (self.frame, self.fields) = (Some(frame), fields);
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
        };
        Self { event: self.line, ..self }
    }
}

fn intervention((line, number): (&Line, u64)) -> Option<Intervention> {
    let detail = match &line.entry.action {
        Action::Restore { from_entry: Some(from), .. } => {
            format!("back to the state after line {}", from + 1)
        }
        Action::Restore { from_entry: None, .. } => {
            "of a state from outside the recording, which is not proved".into()
        }
        Action::Poke { at, bytes } => format!("of {bytes:02X?} to {at}"),
        Action::Clock { seconds } => format!("forward by {seconds} s"),
        Action::Reboot => "keeping battery RAM and the clock".into(),
        _ => return None,
    };
    Some(Intervention {
        line: number,
        frame: line.entry.frame,
        op: line.entry.action.name(),
        detail,
    })
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = self.reason.as_deref().unwrap_or_default();
        match self.result {
            Verdict::Malformed => return write!(f, "Malformed: {reason}."),
            Verdict::Unverifiable => writeln!(f, "Unverifiable: {reason}.")?,
            Verdict::Mismatch => writeln!(f, "Mismatch: {reason}.")?,
            Verdict::Verified => writeln!(f, "Verified: the replay matches every entry.")?,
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
