//! Each counter over time.

use framestep_monitor::CounterSample;
use framestep_types::game_seconds;
use serde::Serialize;

use crate::{
    Playtest,
    frames::{display_ms, mean, median, rounded},
};

pub(crate) const STACK: &str = "stack_bytes";
pub(crate) const VRAM: &str = "vram_bytes";
pub(crate) const LINE_OBJECTS: &str = "objects_on_a_line";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum CounterKind {
    /// Belongs to one frame, and says nothing of the next.
    PerFrame,
    /// Should come back down: the stack, scripts, actors.
    Resource,
    /// The user's; only they know which way is good.
    Variable,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Counter {
    pub name: String,
    pub start: i64,
    pub end: i64,
    pub peak: i64,
    pub peak_frame: u64,
    /// By least squares over the regular samples.
    pub slope_per_minute: f64,
    #[serde(skip)]
    pub(crate) kind: CounterKind,
    /// Frames and values.
    #[serde(skip)]
    pub(crate) points: Vec<(u64, i64)>,
    #[serde(skip)]
    pub(crate) regular: Vec<(u64, i64)>,
}

impl Counter {
    fn of(name: &str, kind: CounterKind, points: Vec<(u64, i64)>, every: u64) -> Option<Self> {
        let regular: Vec<_> =
            points.iter().copied().filter(|(frame, _)| frame.is_multiple_of(every)).collect();
        let &(peak_frame, peak) = points.iter().rev().max_by_key(|(_, value)| value)?;
        let ends = if regular.is_empty() { &points } else { &regular };
        let (start, end, slope_per_minute) =
            (ends[0].1, ends[ends.len() - 1].1, rounded(slope(&regular)));
        Some(Self {
            name: name.into(),
            start,
            end,
            peak,
            peak_frame,
            slope_per_minute,
            kind,
            points,
            regular,
        })
    }

    pub(crate) fn usual(&self) -> f64 {
        median(self.regular.iter().map(|&(_, value)| value as f64))
    }

    /// The least change that is worth a mention.
    pub(crate) fn floor(&self) -> f64 {
        match (self.kind, self.name.as_str()) {
            (CounterKind::Variable, _) => 2.0,
            (_, VRAM) => 128.0,
            (_, STACK | "bank_switches" | "interrupts") => 16.0,
            (CounterKind::PerFrame, _) => 5.0,
            (CounterKind::Resource, _) => 2.0,
        }
    }

    /// The medians of the first and last quarters, if each quarter's is above the one before. A
    /// slope alone would also take one step, or one burst, for growth.
    pub(crate) fn climb(&self) -> Option<(f64, f64)> {
        let count = self.regular.len();
        let quarter = |i: usize| {
            median(self.regular[i * count / 4..(i + 1) * count / 4].iter().map(|it| it.1 as f64))
        };
        let quarters = [0, 1, 2, 3].map(quarter);
        let climbs = count >= 4
            && quarters.is_sorted_by(|a, b| a < b)
            && quarters[3] - quarters[0] >= self.floor();
        climbs.then_some((quarters[0], quarters[3]))
    }
}

fn slope(points: &[(u64, i64)]) -> f64 {
    let (minutes, values): (Vec<_>, Vec<_>) =
        points.iter().map(|&(frame, value)| (game_seconds(frame) / 60.0, value as f64)).unzip();
    let (mean_minute, mean_value) = (mean(&minutes), mean(&values));
    let spread: f64 = minutes.iter().map(|minute| (minute - mean_minute).powi(2)).sum();
    let pairs = minutes.iter().zip(&values);
    let together: f64 =
        pairs.map(|(minute, value)| (minute - mean_minute) * (value - mean_value)).sum();
    if spread > 0.0 { together / spread } else { 0.0 }
}

pub(crate) fn counters(playtest: &Playtest) -> Vec<Counter> {
    let every = playtest.run.sample_every.max(1).into();
    let own = playtest.own_counters.iter().map(|name| (name.as_str(), CounterKind::Variable));
    let built_in = CounterSample::BUILT_IN.map(|name| match name {
        STACK | "scripts" | "actors" => (name, CounterKind::Resource),
        _ => (name, CounterKind::PerFrame),
    });
    let cpu = Counter::of("cpu_percent", CounterKind::PerFrame, cpu_share(playtest, every), every);
    let mut counters = Vec::from_iter(cpu);
    for (column, (name, kind)) in built_in.into_iter().chain(own).enumerate() {
        let point = |sample: &CounterSample| Some((sample.frame, *sample.values.get(column)?));
        let mut points: Vec<_> = playtest.samples.iter().filter_map(point).collect();
        points.retain(|&(_, value)| value >= 0 || kind == CounterKind::Variable);
        counters.extend(Counter::of(name, kind, points, every));
    }
    counters
}

/// The mean over each stretch that ends at a regular sample.
fn cpu_share(playtest: &Playtest, every: u64) -> Vec<(u64, i64)> {
    let (mut points, mut stretch) = (Vec::new(), Vec::new());
    for (frame, load) in (playtest.run.first_frame + 1..).zip(&playtest.load) {
        stretch.push((100.0 * load.busy_ms() / display_ms()).min(100.0));
        if frame.is_multiple_of(every) {
            points.push((frame, mean(&stretch).round() as i64));
            stretch.clear();
        }
    }
    points
}
