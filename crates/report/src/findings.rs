//! The rules that turn figures into findings. Each names a number and a place.

use std::{cmp::Reverse, collections::BTreeMap};

use framestep_monitor::{EventKind, Level};
use serde::Serialize;

use crate::{
    Report,
    counters::{LINE_OBJECTS, Nature, STACK, VRAM},
    render::count,
    sections::Section,
};

/// Of one code, so that a thousand sections do not bury the rest.
const MAX_ALIKE: usize = 5;
pub(crate) const MINUTE_SECONDS: f64 = 60.0;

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

/// A rule gives titles with places, the gravest first.
type Rule = fn(&Report) -> Vec<(String, String)>;

const RULES: [(Severity, &str, Rule); 17] = [
    (Severity::Error, "runtime_errors", |report| runtime(report, Level::Error)),
    (Severity::Warning, "dropped_frames", dropped_frames),
    (Severity::Warning, "slow_function", slow_function),
    (Severity::Warning, "slow_section", slow_section),
    (Severity::Warning, "below_target", below_target),
    (Severity::Warning, "frame_tail", frame_tail),
    (Severity::Warning, "stalls", stalls),
    (Severity::Warning, "spike_cause", spike_cause),
    (Severity::Warning, "spike_vram_upload", spike_vram_upload),
    (Severity::Warning, "stack_growth", |report| growth(report, true)),
    (Severity::Warning, "counter_growth", |report| growth(report, false)),
    (Severity::Warning, "sprite_overflow", sprite_overflow),
    (Severity::Warning, "runtime_warnings", |report| runtime(report, Level::Warning)),
    (Severity::Warning, "truncated", truncated),
    (Severity::Info, "event_cluster", event_cluster),
    (Severity::Info, "section_retries", section_retries),
    (Severity::Info, "short_session", short_session),
];

pub(crate) fn findings(report: &Report) -> Vec<Finding> {
    let apply = |(severity, code, rule): (Severity, &'static str, Rule)| {
        rule(report).into_iter().take(MAX_ALIKE).map(move |(title, look_at)| Finding {
            severity,
            code,
            title,
            look_at,
        })
    };
    RULES.into_iter().flat_map(apply).collect()
}

fn runtime(report: &Report, level: Level) -> Vec<(String, String)> {
    let errors: Vec<_> = report.errors.iter().filter(|error| error.level == level).collect();
    let finding = errors.first().map(|first| {
        let title = format!(
            "{}; the first: {}",
            count(errors.len(), &format!("runtime {level}")),
            first.kind.explanation()
        );
        let symbol = first.symbol.as_ref().map_or(String::new(), |symbol| format!("{symbol} at "));
        (title, format!("{symbol}{}, {}", first.location, report.place(first.first_frame)))
    });
    Vec::from_iter(finding)
}

fn dropped_frames(report: &Report) -> Vec<(String, String)> {
    let (dropped, Some(worst)) = (report.frames.dropped, report.worst_frame()) else {
        return Vec::new();
    };
    let most = report.sections.iter().min_by_key(|section| Reverse(section.frames.dropped));
    let most = most.filter(|_| report.sections.len() > 1);
    let within = most.map_or(String::new(), |section| match section.frames.dropped {
        all if all == dropped => format!(", all in {}", section.name()),
        some => format!(", {some} of them in {}", section.name()),
    });
    let title =
        format!("{} out of {}{within}", count(dropped, "dropped frame"), report.display_frames);
    Vec::from_iter(
        (dropped > 0).then(|| {
            (title, format!("{}, which took {:.1} ms", report.place(worst.first), worst.ms))
        }),
    )
}

fn slow_function(report: &Report) -> Vec<(String, String)> {
    let overran = report.frames.dropped > 0 || report.frames.max_ms > report.budget_ms;
    let finding = report.functions.first().filter(|_| overran).map(|busiest| {
        // The innermost function under which most of the time went.
        let holders = report.functions.iter().filter(|function| function.total_percent >= 50.0);
        let holder = holders
            .min_by(|a, b| a.total_ms.total_cmp(&b.total_ms))
            .filter(|it| it.name != busiest.name);
        let mut title =
            format!("{} takes {:.0}% of the slowest frames", busiest.name, busiest.self_percent);
        title.extend(
            holder.map(|it| {
                format!("; {} takes {:.0}% with what it calls", it.name, it.total_percent)
            }),
        );
        let its_spike = report
            .spikes
            .iter()
            .find(|spike| spike.functions.iter().any(|it| it.name == busiest.name));
        let frame =
            its_spike.map(|spike| spike.frame).or(report.worst_frame().map(|frame| frame.first));
        (
            title,
            format!(
                "{} (busiest at {}), {}",
                busiest.name,
                busiest.location,
                report.place(frame.unwrap_or_default())
            ),
        )
    });
    Vec::from_iter(finding)
}

fn extent(section: &Section) -> String {
    format!(
        "{}, frames {} to {}",
        section.name(),
        section.frame,
        section.frame + section.display_frames.max(1) - 1
    )
}

fn slow_section(report: &Report) -> Vec<(String, String)> {
    let compared = report
        .sections
        .iter()
        .filter_map(|section| Some((section, section.frames.p95_ms, section.others_p95_ms?)));
    let mut slow: Vec<_> = compared
        .filter(|&(section, own, others)| {
            section.display_frames >= 60 && own >= 1.5 * others && own > 0.0
        })
        .collect();
    slow.sort_by(|a, b| b.1.total_cmp(&a.1));
    let finding = |(section, own, others): (&Section, f64, f64)| {
        (
            format!(
                "Section {} is slow: p95 is {own:.1} ms, against {others:.1} ms elsewhere",
                section.name()
            ),
            extent(section),
        )
    };
    slow.into_iter().map(finding).collect()
}

fn below_target(report: &Report) -> Vec<(String, String)> {
    let (median, budget) = (report.frames.p50_ms, report.budget_ms);
    let slowest = report.sections.iter().max_by(|a, b| a.frames.p50_ms.total_cmp(&b.frames.p50_ms));
    let title = format!("The median frame takes {median:.1} ms, over the budget of {budget:.1} ms");
    Vec::from_iter(
        slowest.filter(|_| median > 1.1 * budget).map(|section| (title, extent(section))),
    )
}

fn frame_tail(report: &Report) -> Vec<(String, String)> {
    let (tail, budget) = (report.frames.p99_ms, report.budget_ms);
    let title = format!(
        "One frame in a hundred takes {tail:.1} ms or more, over twice the budget of {budget:.1} ms"
    );
    Vec::from_iter(
        report
            .worst_frame()
            .filter(|_| tail > 2.0 * budget)
            .map(|worst| (title, report.place(worst.first))),
    )
}

fn stalls(report: &Report) -> Vec<(String, String)> {
    let finding = report.stalls.iter().min_by_key(|stall| Reverse(stall.frames)).map(|longest| {
        let title = format!(
            "{}; the longest held the picture for {} frames",
            count(report.stalls.len(), "stall"),
            longest.frames
        );
        (title, report.place(longest.frame))
    });
    Vec::from_iter(finding)
}

fn spike_cause(report: &Report) -> Vec<(String, String)> {
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for (spike, cause) in
        report.spikes.iter().filter_map(|spike| Some((spike, spike.cause.as_ref()?)))
    {
        by_cause.entry(cause.text()).or_default().push(spike.frame);
    }
    let all = report.spikes.len();
    let common = by_cause
        .into_iter()
        .filter(|(_, frames)| frames.len() >= 2 && 10 * frames.len() >= 3 * all);
    common
        .map(|(cause, frames)| {
            (format!("{} of {all} spikes follow {cause}", frames.len()), report.place(frames[0]))
        })
        .collect()
}

fn spike_vram_upload(report: &Report) -> Vec<(String, String)> {
    let Some(vram) = report.counter(VRAM) else { return Vec::new() };
    let usual = vram.usual();
    let written = report.spikes.iter().filter_map(|spike| {
        Some((vram.highest_within(spike.frame, spike.last_frame)?, spike.frame))
    });
    let uploads: Vec<_> =
        written.filter(|&(bytes, _)| bytes as f64 >= (4.0 * usual).max(usual + 512.0)).collect();
    let finding = uploads.iter().min_by_key(|(bytes, _)| Reverse(bytes)).map(|&(bytes, frame)| {
        let spikes = count(uploads.len(), "spike");
        (
            format!(
                "{spikes} wrote up to {bytes} bytes to VRAM, where a usual frame writes {usual}"
            ),
            report.place(frame),
        )
    });
    Vec::from_iter(finding)
}

fn growth(report: &Report, of_stack: bool) -> Vec<(String, String)> {
    let watched = report
        .counters
        .iter()
        .filter(|it| it.nature != Nature::Passing && (it.name == STACK) == of_stack);
    let climbing = watched.filter(|_| report.seconds >= MINUTE_SECONDS).filter_map(|counter| {
        let (from, to) = counter.climb()?;
        let title = format!(
            "{} climbs from {from} to {to}, by {:.1} a minute",
            counter.name, counter.slope_per_minute
        );
        Some((
            title,
            format!("its peak of {} at {}", counter.peak, report.place(counter.peak_frame)),
        ))
    });
    climbing.collect()
}

fn sprite_overflow(report: &Report) -> Vec<(String, String)> {
    let finding = report.counter(LINE_OBJECTS).filter(|line| line.peak > 10).map(|line| {
        (
            format!("A line held {} objects, and the hardware draws only 10", line.peak),
            report.place(line.peak_frame),
        )
    });
    Vec::from_iter(finding)
}

fn truncated(report: &Report) -> Vec<(String, String)> {
    let title = format!("Caps left out {} of the events, samples and errors", report.dropped_items);
    let place = report.events.first().map_or("the recording's counter samples".into(), |most| {
        format!("{}, kept {} from frame {}", most.name, count(most.count, "time"), most.first_frame)
    });
    Vec::from_iter((report.dropped_items > 0).then_some((title, place)))
}

fn event_cluster(report: &Report) -> Vec<(String, String)> {
    let clustered =
        report.events.iter().filter(|event| event.kind != EventKind::Log).filter_map(|event| {
            let share = event.top_section_count as f64 / event.count as f64;
            let time_share = event.top_section_frames as f64 / report.display_frames as f64;
            let title = format!(
                "{} of {} {} events fall in {}, which is {:.0}% of the time",
                event.top_section_count,
                event.count,
                event.name,
                event.top_section,
                100.0 * time_share
            );
            (event.count >= 3 && share >= 0.5 && share >= 2.0 * time_share)
                .then(|| (title, event.top_section.clone()))
        });
    clustered.collect()
}

fn section_retries(report: &Report) -> Vec<(String, String)> {
    let last_visits: BTreeMap<_, _> =
        report.sections.iter().map(|section| (&section.label, section)).collect();
    let mut retried: Vec<_> =
        last_visits.into_values().filter(|section| section.visit >= 2).collect();
    retried.sort_by_key(|section| Reverse(section.visit));
    retried
        .into_iter()
        .map(|last| {
            (format!("Section {} was visited {} times", last.label, last.visit), extent(last))
        })
        .collect()
}

fn short_session(report: &Report) -> Vec<(String, String)> {
    let title = format!(
        "The playtest lasts {:.1} s, too short for its figures to say much",
        report.seconds
    );
    let place = format!("its end at frame {}; record 10 s or more", report.playtest.last_frame());
    Vec::from_iter((report.seconds < 10.0).then_some((title, place)))
}
