//! Runs of game frames that took far longer than most.

use serde::Serialize;

use crate::{
    Playtest,
    causes::{Cause, causes},
    counters::Counter,
    frames::{GameFrame, median, rounded},
    profile::Function,
    sections::{Section, name_at},
};

const MARGIN_MS: f64 = 8.0;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Spike {
    /// Its first and last display frames.
    pub frame: u64,
    pub last_frame: u64,
    /// Game frames.
    pub frames: usize,
    pub total_ms: f64,
    pub worst_ms: f64,
    pub section: String,
    /// Only one that beats chance.
    pub cause: Option<Cause>,
    pub counter_jumps: Vec<Jump>,
    /// Of the worst spikes only, and only when they could be replayed.
    pub functions: Vec<Function>,
    /// A PNG of its last frame.
    #[serde(skip)]
    pub picture: Option<Vec<u8>>,
}

/// A counter's usual value and its highest during a spike.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Jump {
    pub counter: String,
    pub from: i64,
    pub to: i64,
}

pub(crate) fn threshold_ms(frames: &[GameFrame]) -> f64 {
    let median = median(frames.iter().map(|frame| frame.ms));
    (2.0 * median).max(median + MARGIN_MS)
}

pub(crate) fn spikes(
    playtest: &Playtest,
    frames: &[GameFrame],
    sections: &[Section],
    counters: &[Counter],
) -> Vec<Spike> {
    let threshold = threshold_ms(frames);
    let is_slow = |frame: &GameFrame| frame.ms >= threshold;
    let runs = frames.chunk_by(|a, b| is_slow(a) && is_slow(b) && a.last() + 1 == b.first);
    let runs: Vec<_> = runs.filter(|run| is_slow(&run[0])).collect();
    let causes = causes(playtest, &Vec::from_iter(runs.iter().map(|run| run[0].first)));
    let spike = |(run, cause): (&[GameFrame], _)| {
        let (frame, last_frame) = (run[0].first, run[run.len() - 1].last());
        Spike {
            frame,
            last_frame,
            frames: run.len(),
            total_ms: rounded(run.iter().map(|frame| frame.ms).sum()),
            worst_ms: rounded(run.iter().map(|frame| frame.ms).fold(0.0, f64::max)),
            section: name_at(sections, frame),
            cause,
            counter_jumps: counters
                .iter()
                .filter_map(|counter| jump(counter, frame, last_frame))
                .collect(),
            functions: Vec::new(),
            picture: None,
        }
    };
    runs.into_iter().zip(causes).map(spike).collect()
}

/// Measured from the last regular sample before the spike.
fn jump(counter: &Counter, first: u64, last: u64) -> Option<Jump> {
    let before = |points: &[(u64, i64)]| points.partition_point(|&(frame, _)| frame < first);
    let &(_, from) = counter.regular[..before(&counter.regular)]
        .last()
        .filter(|_| counter.name != "cpu_percent")?;
    let to = counter.highest_within(first, last)?;
    let rise = to as f64 - from as f64;
    (rise >= counter.floor().max(from as f64 / 2.0)).then(|| Jump {
        counter: counter.name.clone(),
        from,
        to,
    })
}

impl Counter {
    pub(crate) fn highest_within(&self, first: u64, last: u64) -> Option<i64> {
        let later = &self.points[self.points.partition_point(|&(frame, _)| frame < first)..];
        later.iter().take_while(|&&(frame, _)| frame <= last).map(|&(_, value)| value).max()
    }
}
