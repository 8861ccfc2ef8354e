use std::sync::Arc;

use framestep_gameboy::Rom;
use framestep_monitor::{FrameEnd, RuntimeError};
use framestep_recording::{Archive, ReplayError};
use framestep_types::game_seconds;
use serde::Serialize;

use crate::{
    Finding, Playtest, Run,
    activity::{EventSummary, InputSummary, events},
    counters::{Counter, counters},
    findings::findings,
    frames::{FrameStats, GameFrame, STALL_FRAMES, display_ms, game_frames, rounded},
    profile::Function,
    render,
    sections::{Section, name_at, sections},
    spikes::{Spike, spikes, threshold_ms},
};

/// How many spikes are replayed, pictured and shown. The JSON lists them all.
const WORST_SPIKES: usize = 24;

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
    pub dropped_items: u64,
    #[serde(skip)]
    pub(crate) game_frames: Vec<GameFrame>,
    #[serde(skip)]
    pub(crate) playtest: Playtest,
}

impl Report {
    /// Reports on a recording. Given its ROM, or if it holds it, this replays up to 24 spikes, each
    /// from the keyframe before it; where it cannot, a note says why.
    pub fn of(
        archive: &Archive,
        rom: Option<Arc<Rom>>,
        options: &Options,
    ) -> Result<Self, ReportError> {
        let branch = archive.journal().branch(options.branch)?;
        let mut report = Self::of_playtest(Playtest::of(archive.journal(), &branch), options)?;
        if report.has_slow_frames() || rom.is_some() {
            match archive.game(rom).and_then(|game| report.replay(archive, &branch, &game)) {
                Ok(()) => report.findings = findings(&report),
                Err(error @ (ReplayError::OtherRom { .. } | ReplayError::Archive(_))) => {
                    return Err(error.into());
                }
                Err(error) => report
                    .notes
                    .push(format!("Slow frames were not profiled or pictured: {error}.")),
            }
        }
        Ok(report)
    }

    /// All that needs no replay.
    pub fn of_playtest(playtest: Playtest, options: &Options) -> Result<Self, ReportError> {
        let budget_ms = match options.target_fps {
            None | Some(60.0) => display_ms(),
            Some(fps @ 1.0..=1000.0) => 1000.0 / fps,
            Some(fps) => return Err(ReportError::Target(fps)),
        };
        let game_frames = game_frames(&playtest);
        let (sections, counters) = (sections(&playtest, &game_frames), counters(&playtest));
        let stall = |frame: &GameFrame| Stall {
            frame: frame.first,
            frames: frame.span,
            section: name_at(&sections, frame.first),
        };
        let mut errors = playtest.errors.clone();
        errors.sort_by_key(|error| (error.level, error.first_frame));
        let mut report = Self {
            findings: Vec::new(),
            notes: Vec::new(),
            run: playtest.run.clone(),
            display_frames: playtest.load.len() as u64,
            seconds: rounded(game_seconds(playtest.load.len() as u64)),
            lcd_off_frames: playtest
                .load
                .iter()
                .filter(|load| load.end() == FrameEnd::LcdOff)
                .count(),
            budget_ms: rounded(budget_ms),
            frames: FrameStats::of(&game_frames),
            stalls: game_frames
                .iter()
                .filter(|frame| frame.span >= STALL_FRAMES)
                .map(stall)
                .collect(),
            spike_threshold_ms: rounded(threshold_ms(&game_frames)),
            spikes: spikes(&playtest, &game_frames, &sections, &counters),
            functions: Vec::new(),
            events: events(&playtest, &sections),
            input: InputSummary::of(&playtest),
            dropped_items: playtest.dropped_items,
            counters,
            sections,
            errors,
            game_frames,
            playtest,
        };
        report.findings = findings(&report);
        Ok(report)
    }

    pub fn markdown(&self) -> String {
        render::report(self).markdown()
    }

    pub fn json(&self) -> String {
        render::json(self)
    }

    /// One page that needs no other file, no script and no network.
    pub fn html(&self) -> String {
        render::report(self).html()
    }

    /// Indexes of the spikes with the longest frames, in order of time.
    pub(crate) fn worst_spikes(&self) -> Vec<usize> {
        let mut indexes: Vec<_> = (0..self.spikes.len()).collect();
        indexes.sort_by(|&a, &b| self.spikes[b].worst_ms.total_cmp(&self.spikes[a].worst_ms));
        indexes.truncate(WORST_SPIKES);
        indexes.sort_unstable();
        indexes
    }

    /// The first, if several tie.
    pub(crate) fn worst_frame(&self) -> Option<GameFrame> {
        let late = |frame: &&GameFrame| self.frames.dropped == 0 || frame.dropped > 0;
        self.game_frames.iter().rev().filter(late).max_by(|a, b| a.ms.total_cmp(&b.ms)).copied()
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
