use framestep_monitor::{Level, RuntimeError};
use framestep_recording::ReplayError;
use serde::Serialize;

use crate::{
    Playtest, Run,
    activity::{EventSummary, InputSummary},
    counters::Counter,
    frames::{FrameStats, GameFrame, display_ms},
    profile::Function,
    sections::{Section, name_at},
    spikes::Spike,
};

/// How many spikes are replayed, pictured and shown. The JSON lists them all.
const WORST_SPIKES: usize = 24;
/// Slowdown is this many late game frames in a row, or within `SLOWDOWN_FRAMES`. Of 18 released
/// games, none had more than 6 from loading its scenes.
const SLOWDOWN_LATE_FRAMES: usize = 10;
const SLOWDOWN_FRAMES: u64 = 120;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Options {
    /// The last if absent.
    pub branch: Option<u32>,
    /// The display's rate if absent; 60 means the same.
    pub target_fps: Option<f64>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("a target of {0} frames a second is not within 1 to 1000")]
    Target(f64),
    #[error(transparent)]
    Replay(#[from] ReplayError),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub code: &'static str,
    pub title: String,
    pub look_at: String,
}

/// A game frame that spanned eight display frames or more.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Stall {
    pub frame: u64,
    pub frames: u64,
    pub section: String,
}

/// Its fields are the keys of its JSON.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// What the report could not do, and why.
    pub notes: Vec<String>,
    pub run: Run,
    pub display_frames: u64,
    pub seconds: f64,
    pub lcd_off_frames: usize,
    pub budget_ms: f64,
    pub frames: FrameStats,
    pub stalls: Vec<Stall>,
    pub spike_threshold_ms: f64,
    pub spikes: Vec<Spike>,
    /// Summed over the spikes that were replayed.
    pub functions: Vec<Function>,
    pub counters: Vec<Counter>,
    pub sections: Vec<Section>,
    pub events: Vec<EventSummary>,
    pub input: InputSummary,
    pub errors: Vec<RuntimeError>,
    /// Of the errors: how often the game crashed, failed an assert or showed its crash screen.
    pub crashes: u64,
    /// Of the errors: how often it was proved to hang.
    pub hangs: u64,
    /// Of the warnings: how often it stopped answering where that may be meant.
    pub possible_hangs: u64,
    pub dropped_items: u64,
    #[serde(skip)]
    pub(crate) game_frames: Vec<GameFrame>,
    #[serde(skip)]
    pub(crate) playtest: Playtest,
}

impl Report {
    /// Indexes of the spikes with the longest frames, in order of time.
    pub(crate) fn worst_spikes(&self) -> Vec<usize> {
        let mut indexes: Vec<_> = (0..self.spikes.len()).collect();
        indexes.sort_by(|&a, &b| self.spikes[b].worst_ms.total_cmp(&self.spikes[a].worst_ms));
        indexes.truncate(WORST_SPIKES);
        indexes.sort_unstable();
        indexes
    }

    /// Whether the game ran late again and again, and not just now and then, as in loading.
    pub(crate) fn has_slowdown(&self) -> bool {
        // The margin lets two display frames pass for a thirtieth of a second.
        let longest_span = 1.01 * self.budget_ms.max(display_ms());
        let is_late = |frame: &GameFrame| {
            frame.ms > 1.01 * self.budget_ms || frame.span as f64 * display_ms() > longest_span
        };
        let late: Vec<_> =
            self.game_frames.iter().enumerate().filter(|(_, it)| is_late(it)).collect();
        late.array_windows::<SLOWDOWN_LATE_FRAMES>().any(|[(from, first), .., (to, last)]| {
            last.first - first.first < SLOWDOWN_FRAMES || to - from < SLOWDOWN_LATE_FRAMES
        })
    }

    /// The first, if several tie.
    pub(crate) fn worst_frame(&self) -> Option<GameFrame> {
        let late = |frame: &&GameFrame| self.frames.dropped == 0 || frame.dropped > 0;
        self.game_frames.iter().rev().filter(late).max_by(|a, b| a.ms.total_cmp(&b.ms)).copied()
    }

    pub(crate) fn errors_of(&self, level: Level) -> impl Iterator<Item = &RuntimeError> {
        self.errors.iter().filter(move |error| error.level == level)
    }

    pub(crate) fn counter(&self, name: &str) -> Option<&Counter> {
        self.counters.iter().find(|counter| counter.name == name)
    }

    /// `frame 512 in boss`.
    pub(crate) fn place(&self, frame: u64) -> String {
        match &self.sections[..] {
            [only] if only.label == "(start)" => format!("frame {frame}"),
            sections => format!("frame {frame} in {}", name_at(sections, frame)),
        }
    }
}
