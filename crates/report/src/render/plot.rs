//! The geometry of plots, which `plot.html.j2` draws as inline SVG.
//! Their size does not grow with the length of the playtest.

use framestep_monitor::EventKind;
use minijinja::{Value, context};
use serde::{Serialize, Serializer};

use crate::{Report, counters::Counter, frames::median};

const LEFT: f64 = 48.0;
const RIGHT: f64 = 1032.0;
const TOP: f64 = 26.0;
const BOTTOM: f64 = 226.0;
const COLUMNS: u64 = 492;
const CHAR_WIDTH: f64 = 7.0;

pub(super) enum Plot<'a> {
    /// With the time at the top of the axis.
    FrameTimes(&'a Report, f64),
    Counter(&'a Counter),
}

impl Serialize for Plot<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let geometry = match *self {
            Self::FrameTimes(report, top_ms) => Timeline { report, top_ms }.geometry(),
            Self::Counter(counter) => context! { name => counter.name, line => sparkline(counter) },
        };
        geometry.serialize(serializer)
    }
}

/// High enough for the budget, and not so high that one loading screen flattens all else.
pub(super) fn axis_top(report: &Report) -> f64 {
    (1.08 * report.frames.max_ms)
        .clamp(1.2 * report.budget_ms, (4.0 * report.budget_ms).max(2.0 * report.frames.p50_ms))
}

/// Round values from `low` to `high`, about `count` of them.
fn ticks(low: f64, high: f64, count: f64) -> impl Iterator<Item = f64> {
    let steps = (0..16).flat_map(|power| [1, 2, 5].map(|digit| (digit * 10u64.pow(power)) as f64));
    let step = steps.into_iter().find(|step| step * count >= high - low).unwrap_or(high);
    ((low / step).ceil() as u64..=(high / step) as u64).map(move |i| i as f64 * step)
}

struct Timeline<'a> {
    report: &'a Report,
    top_ms: f64,
}

impl Timeline<'_> {
    /// Where a display frame begins.
    fn x(&self, frame: u64) -> f64 {
        let elapsed = frame.saturating_sub(self.report.run.first_frame + 1);
        LEFT + (RIGHT - LEFT) * elapsed as f64 / self.report.display_frames.max(1) as f64
    }

    fn y(&self, ms: f64) -> f64 {
        BOTTOM - (BOTTOM - TOP) * (ms / self.top_ms).min(1.0)
    }

    fn geometry(&self) -> Value {
        let first = (self.report.run.first_frame + 1) as f64;
        let last = self.report.playtest.last_frame() as f64;
        let frame_ticks = ticks(first, last, 10.0).map(|frame| (frame, self.x(frame as u64)));
        let time_ticks = ticks(0.0, self.top_ms, 6.0).map(|ms| (ms, self.y(ms)));
        context! {
            edges => [LEFT, RIGHT, TOP, BOTTOM].map(|edge| edge as u32),
            sections => self.sections(),
            time_ticks => Vec::from_iter(time_ticks),
            frame_ticks => Vec::from_iter(frame_ticks),
            budget_ms => self.report.budget_ms,
            budget_y => self.y(self.report.budget_ms),
            events => self.events(),
            ..self.bars()
        }
    }

    fn sections(&self) -> Vec<Value> {
        let mut bands = Vec::new();
        for (index, section) in self.report.sections.iter().enumerate() {
            let name = section.name();
            let x = self.x(section.frame);
            let width = self.x(section.frame + section.display_frames) - x;
            let room = ((width - 6.0) / CHAR_WIDTH) as usize;
            let label = match name.chars().count() {
                length if length <= room => name.clone(),
                _ if room < 4 => String::new(),
                _ => name.chars().take(room - 1).chain(['…']).collect(),
            };
            bands.push(context! { index, name, label, x, width });
        }
        bands
    }

    /// A column stands for one game frame or many: its worst, and over that its median.
    fn bars(&self) -> Value {
        let first = self.report.run.first_frame + 1;
        let frames_each = self.report.display_frames.div_ceil(COLUMNS).max(1);
        let column = |frame: u64| (frame - first) / frames_each;
        let [mut worst, mut late, mut usual] = [const { String::new() }; 3];
        let mut clipped = Vec::new();
        let mut free_from = 0.0;
        for frames in self.report.game_frames.chunk_by(|a, b| column(a.first) == column(b.first)) {
            let left = self.x(frames[0].first);
            let right = self.x(frames[frames.len() - 1].last() + 1);
            let bar = |ms| format!("M{left:.1} {BOTTOM}V{:.1}H{right:.1}V{BOTTOM}z", self.y(ms));
            let dropped = frames.iter().any(|frame| frame.dropped > 0);
            let most = frames.iter().map(|frame| frame.ms).fold(0.0, f64::max);
            *(if dropped { &mut late } else { &mut worst }) += &bar(most);
            if frames.iter().any(|frame| frame.dropped == 0) {
                usual += &bar(median(
                    frames.iter().filter(|frame| frame.dropped == 0).map(|frame| frame.ms),
                ));
            }
            if most > self.top_ms && left >= free_from && right < RIGHT - 44.0 {
                clipped.push((most, right));
                free_from = right + 40.0;
            }
        }
        context! { worst, late, usual, clipped }
    }

    fn events(&self) -> Vec<Value> {
        let mut events = Vec::from_iter(&self.report.playtest.events);
        events.retain(|event| !matches!(event.kind, EventKind::Log | EventKind::Mark));
        events.dedup_by_key(|event| (self.x(event.frame) / 4.0) as u32);
        let marker = |name, frame| context! { name, frame, x => self.x(frame) };
        events.iter().map(|event| marker(&event.name, event.frame)).collect()
    }
}

/// The path of a counter's peaks.
fn sparkline(counter: &Counter) -> String {
    const POINTS: usize = 160;
    let (first, last) = (counter.points[0].0, counter.points[counter.points.len() - 1].0);
    let low = counter.points.iter().map(|&(_, value)| value).fold(0, i64::min) as f64;
    let range = (counter.peak as f64 - low).max(1.0);
    let peaks = counter
        .points
        .chunks(counter.points.len().div_ceil(POINTS))
        .filter_map(|run| run.iter().max_by_key(|it| it.1));
    let mut line = String::new();
    for &(frame, value) in peaks {
        let x = 240.0 * (frame - first) as f64 / (last - first).max(1) as f64;
        let y = 56.0 - 52.0 * (value as f64 - low) / range;
        if line.is_empty() {
            line = format!("M0 {y:.1}");
        }
        line += &format!("L{x:.1} {y:.1}");
    }
    line + "H240"
}
