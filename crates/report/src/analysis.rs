//! Makes a report: the figures first, then a replay of the worst moments, then the findings.

use std::sync::Arc;

use framestep_gameboy::Rom;
use framestep_monitor::{FrameEnd, Level};
use framestep_recording::{Archive, Branch, Doubts, ReplayError};
use framestep_session::Game;
use framestep_types::game_seconds;

use crate::{
    Options, Playtest, Report, ReportError,
    activity::{InputSummary, events},
    counters::counters,
    crashes::{crashes, hangs},
    findings::findings,
    frames::{FrameStats, GameFrame, STALL_FRAMES, display_ms, game_frames, rounded},
    profile::{Replayer, longest},
    report::Stall,
    sections::{name_at, sections},
    spikes::{spikes, threshold_ms},
};

impl Report {
    /// Reports on a recording. Given its ROM, or if it holds it, this replays up to 24 spikes, each
    /// from the keyframe before it; where it cannot, a note says why.
    pub fn of(
        archive: &Archive,
        rom: Option<Arc<Rom>>,
        options: &Options,
    ) -> Result<Self, ReportError> {
        let branch = archive.journal().branch(options.branch)?;
        let mut report =
            Self::of_playtest(Playtest::read(archive.journal(), options.branch)?, options)?;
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
        let sections = sections(&playtest, &game_frames);
        let counters = counters(&playtest);
        let stalls = game_frames.iter().filter(|frame| frame.span >= STALL_FRAMES);
        let lcd_off = playtest.load.iter().filter(|load| load.end() == FrameEnd::LcdOff);
        let stall = |frame: &GameFrame| Stall {
            frame: frame.first,
            frames: frame.span,
            section: name_at(&sections, frame.first),
        };
        let mut errors = playtest.errors.clone();
        errors.sort_by_key(|error| (error.level, error.first_frame));
        let mut report = Self {
            crashes: crashes(&errors),
            hangs: hangs(&errors, Level::Error),
            possible_hangs: hangs(&errors, Level::Warning),
            findings: Vec::new(),
            notes: Vec::new(),
            run: playtest.run.clone(),
            display_frames: playtest.load.len() as u64,
            seconds: rounded(game_seconds(playtest.load.len() as u64)),
            lcd_off_frames: lcd_off.count(),
            budget_ms: rounded(budget_ms),
            frames: FrameStats::of(&game_frames),
            stalls: stalls.map(stall).collect(),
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

    /// Whether there is anything for [`Self::replay`] to look at.
    fn has_slow_frames(&self) -> bool {
        !self.spikes.is_empty() || self.frames.dropped > 0
    }

    fn replay(
        &mut self,
        archive: &Archive,
        branch: &Branch,
        game: &Game,
    ) -> Result<(), ReplayError> {
        let mut replayer =
            Replayer { archive, branch, game, doubts: Doubts::about(archive), replay: None };
        let mut all = Vec::new();
        for index in self.worst_spikes() {
            let spike = &mut self.spikes[index];
            let times = replayer.profile(spike.frame..=spike.last_frame)?;
            spike.functions = longest(&times);
            spike.picture = Some(replayer.picture(spike.last_frame)?);
            all.extend(times);
        }
        // A game that is slow throughout has no spike, and is profiled at its worst.
        if let Some(worst) = self.worst_frame().filter(|_| self.spikes.is_empty()) {
            all = replayer.profile(worst.first..=worst.last())?;
        }
        self.functions = longest(&all);
        let doubts = replayer.doubts.describe(&[branch.first_frame()..=branch.last_frame()]);
        self.notes.extend(doubts.map(|doubts| format!("The profiles and pictures of {doubts}.")));
        Ok(())
    }
}
