//! Plots, as inline SVG. Their size does not grow with the length of the playtest.

use framestep_monitor::EventKind;

use super::document::{html, join};
use crate::{Report, counters::Counter, frames::median};

const WIDTH: f64 = 1040.0;
const LEFT: f64 = 48.0;
const RIGHT: f64 = WIDTH - 8.0;
const TOP: f64 = 26.0;
const BOTTOM: f64 = 226.0;
const COLUMNS: u64 = 492;
const CHAR_WIDTH: f64 = 7.0;

pub(super) enum Plot<'a> {
    /// With the time at the top of the axis.
    FrameTimes(&'a Report, f64),
    Counter(&'a Counter),
}

impl Plot<'_> {
    pub fn svg(&self) -> String {
        match *self {
            Self::FrameTimes(report, top_ms) => Timeline { report, top_ms }.svg(),
            Self::Counter(counter) => sparkline(counter),
        }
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

    fn svg(&self) -> String {
        let (budget, y) = (self.report.budget_ms, self.y(self.report.budget_ms));
        format!(
            "<svg viewBox=\"0 0 {WIDTH} 286\" role=\"img\" aria-label=\"Frame times\">{}{}{}\
             <path class=\"budget\" d=\"M{LEFT} {y:.1}H{RIGHT}\"/><text class=\"end halo\" x=\"{}\" y=\"{:.1}\">budget {budget:.1} ms</text>{}{}</svg>",
            self.sections(),
            self.axes(),
            self.bars(),
            RIGHT - 4.0,
            y - 5.0,
            self.events(),
            legend(),
        )
    }

    fn sections(&self) -> String {
        join(self.report.sections.iter().enumerate(), |(index, section)| {
            let (x, name) = (self.x(section.frame), section.name());
            let width = self.x(section.frame + section.display_frames) - x;
            let room = ((width - 6.0) / CHAR_WIDTH) as usize;
            let label = match name.chars().count() {
                _ if width < 1.0 => return String::new(),
                length if length <= room => name.clone(),
                _ if room < 4 => String::new(),
                _ => name.chars().take(room - 1).chain(['…']).collect(),
            };
            format!(
                "<rect class=\"band{}\" x=\"{x:.1}\" y=\"2\" width=\"{width:.1}\" height=\"{}\"><title>{}</title></rect>\
                 <text class=\"label\" x=\"{:.1}\" y=\"18\">{}</text>",
                index % 2,
                BOTTOM - 2.0,
                html(&name),
                x + 5.0,
                html(&label)
            )
        })
    }

    fn axes(&self) -> String {
        let times = join(ticks(0.0, self.top_ms, 6.0), |ms| {
            let y = self.y(ms);
            format!(
                "<path class=\"grid\" d=\"M{LEFT} {y:.1}H{RIGHT}\"/><text class=\"end\" x=\"{}\" y=\"{:.1}\">{ms} ms</text>",
                LEFT - 6.0,
                y + 4.0
            )
        });
        let (first, last) = (self.report.run.first_frame + 1, self.report.playtest.last_frame());
        let inside = |frame: &f64| self.x(*frame as u64) < RIGHT - 20.0;
        times
            + &join(ticks(first as f64, last as f64, 10.0).filter(inside), |frame| {
                format!(
                    "<text class=\"middle\" x=\"{:.1}\" y=\"{}\">{frame}</text>",
                    self.x(frame as u64),
                    BOTTOM + 30.0
                )
            })
    }

    /// A column stands for one game frame or many: its worst, and over that its median.
    fn bars(&self) -> String {
        let (first, frames_each) =
            (self.report.run.first_frame + 1, self.report.display_frames.div_ceil(COLUMNS).max(1));
        let column = |frame: u64| (frame - first) / frames_each;
        let [mut worst, mut late, mut usual] = [const { String::new() }; 3];
        let mut clipped = String::new();
        let mut free_from = 0.0;
        for frames in self.report.game_frames.chunk_by(|a, b| column(a.first) == column(b.first)) {
            let (left, right) =
                (self.x(frames[0].first), self.x(frames[frames.len() - 1].last() + 1));
            let bar = |ms| format!("M{left:.1} {BOTTOM}V{:.1}H{right:.1}V{BOTTOM}z", self.y(ms));
            let (times, dropped) =
                (frames.iter().map(|frame| frame.ms), frames.iter().any(|frame| frame.dropped > 0));
            let most = times.clone().fold(0.0, f64::max);
            *(if dropped { &mut late } else { &mut worst }) += &bar(most);
            if frames.iter().any(|frame| frame.dropped == 0) {
                usual += &bar(median(
                    frames.iter().filter(|frame| frame.dropped == 0).map(|frame| frame.ms),
                ));
            }
            if most > self.top_ms && left >= free_from && right < RIGHT - 44.0 {
                clipped += &format!(
                    "<text class=\"halo\" x=\"{:.1}\" y=\"{}\">↑{most:.0}</text>",
                    right + 2.0,
                    TOP + 10.0
                );
                free_from = right + 40.0;
            }
        }
        format!(
            "<path class=\"worst\" d=\"{worst}\"/><path class=\"late\" d=\"{late}\"/><path class=\"usual\" d=\"{usual}\"/>{clipped}"
        )
    }

    fn events(&self) -> String {
        let mut events: Vec<_> = self
            .report
            .playtest
            .events
            .iter()
            .filter(|it| !matches!(it.kind, EventKind::Log | EventKind::Mark))
            .collect();
        events.dedup_by_key(|event| (self.x(event.frame) / 4.0) as u32);
        join(events, |event| {
            let (x, title) =
                (self.x(event.frame), html(&format!("{} at frame {}", event.name, event.frame)));
            format!(
                "<circle class=\"event\" cx=\"{x:.1}\" cy=\"{}\" r=\"3\"><title>{title}</title></circle>",
                BOTTOM + 9.0
            )
        })
    }
}

fn legend() -> String {
    let keys = [("usual", "median"), ("worst", "slowest"), ("late", "dropped"), ("event", "event")];
    let keys = join((0..).zip(keys), |(index, (class, name))| {
        let x = LEFT + 90.0 * f64::from(index);
        format!(
            "<circle class=\"{class}\" cx=\"{}\" cy=\"275\" r=\"4.5\"/><text x=\"{}\" y=\"279\">{name}</text>",
            x + 5.0,
            x + 15.0
        )
    });
    format!("{keys}<text class=\"end\" x=\"{RIGHT}\" y=\"279\">frame number</text>")
}

fn sparkline(counter: &Counter) -> String {
    const POINTS: usize = 160;
    let (first, last) = (counter.points[0].0, counter.points[counter.points.len() - 1].0);
    let low = counter.points.iter().map(|&(_, value)| value).fold(0, i64::min) as f64;
    let range = (counter.peak as f64 - low).max(1.0);
    let peaks = counter
        .points
        .chunks(counter.points.len().div_ceil(POINTS))
        .filter_map(|run| run.iter().max_by_key(|it| it.1));
    let points: Vec<_> = peaks
        .map(|&(frame, value)| {
            (
                240.0 * (frame - first) as f64 / (last - first).max(1) as f64,
                56.0 - 52.0 * (value as f64 - low) / range,
            )
        })
        .collect();
    let line =
        format!("M0 {:.1}{}H240", points[0].1, join(&points, |(x, y)| format!("L{x:.1} {y:.1}")));
    format!(
        "<svg viewBox=\"0 0 240 58\" role=\"img\" aria-label=\"{} over time\"><path class=\"area\" d=\"{line}V56H0z\"/><path class=\"line\" d=\"{line}\"/></svg>",
        html(&counter.name)
    )
}
