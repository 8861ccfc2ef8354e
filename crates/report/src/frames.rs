//! Game frames and the statistics of their times.

use framestep_monitor::FrameEnd;
use framestep_types::game_seconds;
use serde::Serialize;

use crate::Playtest;

pub(crate) const STALL_FRAMES: u64 = 8;
pub(crate) const MINUTE_SECONDS: f64 = 60.0;

/// One turn of the game's loop.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct GameFrame {
    /// The display frame in which it began.
    pub first: u64,
    /// How many display frames it spanned, and how many of them were dropped.
    pub span: u64,
    pub dropped: u64,
    pub ms: f64,
}

impl GameFrame {
    pub fn last(&self) -> u64 {
        self.first + self.span - 1
    }
}

/// One that the LCD going off or the end of the recording cuts short counts as far as it got.
pub(crate) fn game_frames(playtest: &Playtest) -> Vec<GameFrame> {
    let (mut frames, mut open) = (Vec::new(), None);
    for (first, load) in (playtest.run.first_frame + 1..).zip(&playtest.load) {
        if load.end() != FrameEnd::LcdOff {
            let frame = open.get_or_insert(GameFrame { first, span: 0, dropped: 0, ms: 0.0 });
            frame.span += 1;
            frame.dropped += u64::from(load.end() == FrameEnd::Dropped);
            frame.ms += load.busy_ms();
        }
        if load.end() != FrameEnd::Dropped {
            frames.extend(open.take());
        }
    }
    frames.extend(open);
    frames
}

pub(crate) fn display_ms() -> f64 {
    1000.0 * game_seconds(1)
}

/// To a hundredth, which is finer than anything is measured, and never `-0`.
pub(crate) fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0 + 0.0
}

pub(crate) fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values
}

/// `ceil(q × n)`, at least 1, in whole numbers so that no rounding can move it.
pub(crate) fn rank(per_mille: usize, count: usize) -> usize {
    (per_mille * count).div_ceil(1000).max(1)
}

/// By nearest rank; 0 of nothing.
pub(crate) fn percentile(ascending: &[f64], per_mille: usize) -> f64 {
    ascending.get(rank(per_mille, ascending.len()) - 1).copied().unwrap_or(0.0)
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(&sorted(values), 500)
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FrameStats {
    /// Game frames.
    pub count: usize,
    /// Display frames that showed no new game frame.
    pub dropped: u64,
    pub mean_ms: f64,
    pub p50_ms: f64,
    pub p95_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
    pub average_fps: f64,
    pub one_percent_low_fps: f64,
    pub point_one_percent_low_fps: f64,
}

impl FrameStats {
    pub(crate) fn of(frames: &[GameFrame]) -> Self {
        let times = sorted(frames.iter().map(|frame| frame.ms));
        let spans = sorted(frames.iter().map(|frame| frame.span as f64 * display_ms()));
        let fps = |per_mille| match spans.len() {
            0 => 0.0,
            count => rounded(1000.0 / mean(&spans[count - rank(per_mille, count)..])),
        };
        let ms = |per_mille| rounded(percentile(&times, per_mille));
        Self {
            count: frames.len(),
            dropped: frames.iter().map(|frame| frame.dropped).sum(),
            mean_ms: rounded(mean(&times)),
            p50_ms: ms(500),
            p95_ms: ms(950),
            p99_ms: ms(990),
            max_ms: ms(1000),
            average_fps: fps(1000),
            one_percent_low_fps: fps(10),
            point_one_percent_low_fps: fps(1),
        }
    }
}
