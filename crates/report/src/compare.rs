//! Two playtests, metric by metric.

use std::{collections::BTreeMap, sync::Arc};

use framestep_gameboy::Rom;
use framestep_monitor::{EventKind, Level};
use framestep_recording::Archive;
use framestep_types::Input;
use serde::Serialize;

use crate::{
    Options, Playtest, Report, ReportError, Run,
    activity::per_minute,
    counters::CounterKind,
    crashes::is_hang,
    frames::{FrameStats, MINUTE_SECONDS},
    profile::Function,
    sections::Section,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Improved,
    Regressed,
    Unchanged,
    /// It moved, and neither way is better.
    Changed,
    /// It moved, but on too little data to judge.
    Ungraded,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Improved => "improved",
            Self::Regressed => "regressed",
            Self::Unchanged => "unchanged",
            Self::Changed => "changed",
            Self::Ungraded => "ungraded",
        }
    }

    /// One regression outweighs any improvement.
    fn overall(verdicts: impl Iterator<Item = Self> + Clone) -> Self {
        let any = |wanted: &Self| verdicts.clone().any(|verdict| verdict == *wanted);
        [Self::Regressed, Self::Improved].into_iter().find(any).unwrap_or(Self::Unchanged)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Metric {
    pub name: String,
    pub before: f64,
    pub after: f64,
    pub verdict: Verdict,
}

#[derive(Clone, Copy)]
enum Grading {
    /// Lower is better, and a move of half is graded however short the runs.
    FrameTime {
        floor: f64,
        enough: bool,
    },
    Fps {
        enough: bool,
    },
    Slope {
        floor: f64,
        enough: bool,
    },
    /// Lower is better, and any move is graded.
    Count,
    Neutral,
}

impl Metric {
    fn new(name: &str, [before, after]: [f64; 2], grading: Grading) -> Self {
        let distance = (after - before).abs();
        let moved = |floor: f64| distance > floor.max(0.05 * before.abs());
        let (moved, graded) = match grading {
            Grading::FrameTime { floor, enough } => {
                (moved(floor), enough || distance >= before / 2.0)
            }
            Grading::Fps { enough } => (moved(1.0), enough),
            Grading::Slope { floor, enough } => (moved(floor), enough),
            Grading::Count => (distance > 0.0, true),
            Grading::Neutral => (moved(0.0), true),
        };
        let verdict = match grading {
            _ if !moved => Verdict::Unchanged,
            _ if !graded => Verdict::Ungraded,
            Grading::Neutral => Verdict::Changed,
            _ if (after > before) == matches!(grading, Grading::Fps { .. }) => Verdict::Improved,
            _ => Verdict::Regressed,
        };
        Self { name: name.into(), before, after, verdict }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SectionComparison {
    pub label: String,
    pub visit: u32,
    pub verdict: Verdict,
    /// `before` or `after` for a section that one run lacks; it then has no metrics.
    pub only_in: Option<&'static str>,
    pub metrics: Vec<Metric>,
    #[serde(skip)]
    pub(crate) name: String,
}

/// Its fields are the keys of its JSON.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    pub verdict: Verdict,
    /// Differences in how the two ran.
    pub warnings: Vec<String>,
    pub metrics: Vec<Metric>,
    pub sections: Vec<SectionComparison>,
    /// After a regression, what ran long in the later run's slowest frames.
    pub functions: Vec<Function>,
    pub before: Run,
    pub after: Run,
    #[serde(skip)]
    pub(crate) reports: [Report; 2],
}

impl Comparison {
    /// `rom` is that of `after`, for naming the functions that ran long if it does not hold its own.
    pub fn of(
        before: &Archive,
        after: &Archive,
        rom: Option<Arc<Rom>>,
        options: &Options,
    ) -> Result<Self, ReportError> {
        let earlier = Playtest::read(before.journal(), options.branch)?;
        Ok(Self::between(Report::of_playtest(earlier, options)?, Report::of(after, rom, options)?))
    }

    pub fn between(before: Report, after: Report) -> Self {
        let both = [&before, &after];
        let (metrics, sections) = (metrics(both), sections(both));
        let verdicts = metrics
            .iter()
            .map(|metric| metric.verdict)
            .chain(sections.iter().map(|section| section.verdict));
        let verdict = Verdict::overall(verdicts);
        Self {
            verdict,
            warnings: warnings(both),
            metrics,
            sections,
            functions: if verdict == Verdict::Regressed {
                after.functions.clone()
            } else {
                Vec::new()
            },
            before: before.run.clone(),
            after: after.run.clone(),
            reports: [before, after],
        }
    }

    pub fn regressed(&self) -> bool {
        self.verdict == Verdict::Regressed
    }
}

fn frame_metrics(both: [&FrameStats; 2]) -> Vec<Metric> {
    let frames = both[0].count.min(both[1].count);
    let time = |floor, needed| Grading::FrameTime { floor, enough: frames >= needed };
    let mut metrics = vec![
        Metric::new("dropped", both.map(|it| it.dropped as f64), Grading::Count),
        Metric::new("p50_ms", both.map(|it| it.p50_ms), time(0.5, 0)),
        Metric::new("p95_ms", both.map(|it| it.p95_ms), time(0.5, 200)),
        Metric::new("p99_ms", both.map(|it| it.p99_ms), time(1.0, 1000)),
        Metric::new("max_ms", both.map(|it| it.max_ms), time(2.0, 1000)),
        Metric::new("average_fps", both.map(|it| it.average_fps), Grading::Fps { enough: true }),
        Metric::new(
            "one_percent_low_fps",
            both.map(|it| it.one_percent_low_fps),
            Grading::Fps { enough: frames >= 1000 },
        ),
    ];
    // With no frames on one side, its zeros are no times.
    for metric in metrics
        .iter_mut()
        .skip(1)
        .filter(|metric| frames == 0 && metric.verdict != Verdict::Unchanged)
    {
        metric.verdict = Verdict::Ungraded;
    }
    metrics
}

fn metrics(both: [&Report; 2]) -> Vec<Metric> {
    let mut metrics = frame_metrics(both.map(|report| &report.frames));
    let errors = both
        .map(|report| report.errors_of(Level::Error).fold(0.0, |sum, it| sum + it.count as f64));
    metrics.push(Metric::new("errors", errors, Grading::Count));
    // Warnings recur for as long as a healthy game runs, so they are counted by place.
    let warnings = both
        .map(|report| report.errors_of(Level::Warning).filter(|it| !is_hang(it)).count() as f64);
    metrics.push(Metric::new("warnings", warnings, Grading::Count));
    metrics.push(Metric::new("crashes", both.map(|it| it.crashes as f64), Grading::Count));
    metrics.push(Metric::new("hangs", both.map(|it| it.hangs as f64), Grading::Count));
    // A game's own ending may be one.
    let possible_hangs = both.map(|report| report.possible_hangs as f64);
    metrics.push(Metric::new("possible_hangs", possible_hangs, Grading::Neutral));
    let enough = both.iter().all(|report| report.seconds >= MINUTE_SECONDS);
    for before in both[0].counters.iter().filter(|counter| counter.kind != CounterKind::PerFrame) {
        let Some(after) = both[1].counter(&before.name) else { continue };
        // A slope below zero is no better than none, so it cannot make none a regression.
        let flat = before.slope_per_minute.max(after.slope_per_minute) <= before.floor();
        let is_steady = flat && before.kind == CounterKind::Resource;
        let floor = if is_steady { f64::INFINITY } else { before.floor() };
        let slopes = [before.slope_per_minute, after.slope_per_minute];
        let name = format!("{}_per_minute", before.name);
        let mut metric = Metric::new(&name, slopes, Grading::Slope { floor, enough });
        if before.kind == CounterKind::Variable
            && matches!(metric.verdict, Verdict::Improved | Verdict::Regressed)
        {
            metric.verdict = Verdict::Changed;
        }
        metrics.push(metric);
    }
    let event_rate = |report: &Report| {
        let events = report.events.iter().filter(|it| it.kind != EventKind::Log);
        per_minute(events.map(|it| it.count).sum(), &report.playtest)
    };
    let presses = both.map(|report| report.input.per_minute);
    metrics.push(Metric::new("presses_per_minute", presses, Grading::Neutral));
    metrics.push(Metric::new("events_per_minute", both.map(event_rate), Grading::Neutral));
    metrics.push(Metric::new("seconds", both.map(|report| report.seconds), Grading::Neutral));
    metrics
}

fn sections([before, after]: [&Report; 2]) -> Vec<SectionComparison> {
    let key = |section: &Section| (section.label.clone(), section.visit);
    let row = |section: &Section, metrics: Vec<Metric>, only_in: Option<&'static str>| {
        SectionComparison {
            label: section.label.clone(),
            visit: section.visit,
            verdict: only_in
                .map_or(Verdict::overall(metrics.iter().map(|metric| metric.verdict)), |_| {
                    Verdict::Ungraded
                }),
            only_in,
            metrics,
            name: section.name(),
        }
    };
    let mut unmatched: BTreeMap<_, _> =
        after.sections.iter().map(|section| (key(section), section)).collect();
    let compare = |old: &Section| match unmatched.remove(&key(old)) {
        Some(new) => row(old, frame_metrics([&old.frames, &new.frames]), None),
        None => row(old, Vec::new(), Some("before")),
    };
    let mut rows: Vec<_> = before.sections.iter().map(compare).collect();
    let added = after.sections.iter().filter(|section| unmatched.contains_key(&key(section)));
    rows.extend(added.map(|section| row(section, Vec::new(), Some("after"))));
    rows
}

fn warnings(both: [&Report; 2]) -> Vec<String> {
    let runs = both.map(|report| &report.run);
    let settings = [
        ("model", runs.map(|run| run.model.to_string())),
        ("emulation revision", runs.map(|run| run.emulation_revision.to_string())),
        ("analysis version", runs.map(|run| run.analysis_version.to_string())),
        ("lag rule", runs.map(|run| run.lag_rule.clone())),
        ("cartridge's title", runs.map(|run| run.title.clone())),
        ("first frame", runs.map(|run| run.first_frame.to_string())),
        (
            "number of pokes, reboots and clock changes",
            runs.map(|run| run.interventions.to_string()),
        ),
    ];
    let differing = settings.into_iter().filter(|(_, [before, after])| before != after);
    let mut warnings: Vec<_> = differing
        .map(|(what, [before, after])| {
            format!("The {what} differs: {before} before, {after} after.")
        })
        .collect();
    let [mut old, mut new] = both
        .map(|report| Input::each_frame(&report.playtest.inputs).take(report.playtest.load.len()));
    let parting = (1..)
        .map(|frame| (frame, old.next(), new.next()))
        .find(|(_, old, new)| old != new || old.is_none());
    if let Some((frame, ..)) = parting.filter(|(_, old, new): &(u64, _, _)| old != new) {
        warnings.push(format!("The inputs differ from frame {} on.", runs[1].first_frame + frame));
    }
    warnings
}
