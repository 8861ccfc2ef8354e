//! The rules that turn figures into findings. Each names a number and a place.

use std::{cmp::Reverse, collections::BTreeMap};

use framestep_monitor::{ErrorKind, EventKind, Level, RuntimeError};

use crate::{
    Finding, Report, Severity,
    activity::EventSummary,
    counters::{Counter, CounterKind, LINE_OBJECTS, STACK, VRAM},
    crashes::is_hang,
    frames::MINUTE_SECONDS,
    render::count,
    sections::Section,
};

/// Of one code, so that a thousand sections do not bury the rest.
const MAX_ALIKE: usize = 5;
/// A picture that stands for this long, three seconds, is more than loading.
const LONG_STALL_FRAMES: u64 = 180;

/// What a rule found: a title, and the place to look at. A rule gives the gravest first.
type Found = (String, String);

/// The gravest first. What healthy games do too is never more than information.
pub(crate) fn findings(report: &Report) -> Vec<Finding> {
    use Severity::{Error, Info, Warning};
    let warning_if = |is_grave| if is_grave { Warning } else { Info };
    let pace = warning_if(report.has_slowdown());
    let long_stall = warning_if(has_long_stall(report));
    let stray_access =
        warning_if(report.errors.iter().any(|it| it.kind == ErrorKind::CartridgeRamDisabled));
    let mut findings = [
        coded(Error, "runtime_errors", runtime(report, Level::Error)),
        coded(Error, "hangs", hangs(report, Level::Error)),
        coded(Warning, "possible_hangs", hangs(report, Level::Warning)),
        coded(pace, "dropped_frames", dropped_frames(report)),
        coded(pace, "slow_function", slow_function(report)),
        coded(pace, "slow_section", slow_section(report)),
        coded(Warning, "below_target", below_target(report)),
        coded(pace, "frame_tail", frame_tail(report)),
        coded(long_stall, "stalls", stalls(report)),
        coded(pace, "spike_cause", spike_cause(report)),
        coded(pace, "spike_vram_upload", spike_vram_upload(report)),
        coded(Warning, "stack_growth", growth(report, |name| name == STACK)),
        coded(Warning, "counter_growth", growth(report, |name| name != STACK)),
        coded(Info, "sprite_overflow", sprite_overflow(report)),
        coded(stray_access, "runtime_warnings", runtime(report, Level::Warning)),
        coded(Warning, "truncated", truncated(report)),
        coded(Info, "event_cluster", event_cluster(report)),
        coded(Info, "section_retries", section_retries(report)),
        coded(Info, "short_session", short_session(report)),
    ]
    .concat();
    findings.sort_by_key(|finding| finding.severity);
    findings
}

/// A crash or a hang stops the picture too, and is reported as itself.
fn has_long_stall(report: &Report) -> bool {
    report.stalls.iter().filter(|stall| stall.frames >= LONG_STALL_FRAMES).any(|stall| {
        let frames = stall.frame.saturating_sub(1)..stall.frame + stall.frames;
        !report.errors.iter().any(|it| it.kind.is_fatal() && frames.contains(&it.first_frame))
    })
}

fn coded(
    severity: Severity,
    code: &'static str,
    found: impl IntoIterator<Item = Found>,
) -> Vec<Finding> {
    let finding = |(title, look_at)| Finding { severity, code, title, look_at };
    found.into_iter().take(MAX_ALIKE).map(finding).collect()
}

/// Hangs have findings of their own.
fn runtime(report: &Report, level: Level) -> Option<Found> {
    let errors: Vec<_> = report.errors_of(level).filter(|error| !is_hang(error)).collect();
    let first = errors.first()?;
    let number = count(errors.len(), &format!("runtime {level}"));
    Some((format!("{number}; the first: {}", first.kind.explanation()), whereabouts(report, first)))
}

fn hangs(report: &Report, level: Level) -> Option<Found> {
    let first = report.errors_of(level).find(|error| is_hang(error))?;
    let title = match level {
        Level::Error => {
            format!("{}: the game could no longer respond", count(report.hangs, "hang"))
        }
        Level::Warning => format!(
            "{}: the game stopped reading the pad, which may be meant",
            count(report.possible_hangs, "possible hang")
        ),
    };
    Some((title, whereabouts(report, first)))
}

fn whereabouts(report: &Report, error: &RuntimeError) -> String {
    let symbol = error.symbol.as_ref().map_or(String::new(), |symbol| format!("{symbol} at "));
    format!("{symbol}{}, {}", error.location, report.place(error.first_frame))
}

fn dropped_frames(report: &Report) -> Option<Found> {
    let dropped = report.frames.dropped;
    let worst = report.worst_frame().filter(|_| dropped > 0)?;
    let most = report.sections.iter().min_by_key(|section| Reverse(section.frames.dropped));
    let most = most.filter(|_| report.sections.len() > 1);
    let within = most.map_or(String::new(), |section| match section.frames.dropped {
        all if all == dropped => format!(", all in {}", section.name()),
        some => format!(", {some} of them in {}", section.name()),
    });
    let number = count(dropped, "dropped frame");
    let title = format!("{number} out of {}{within}", report.display_frames);
    Some((title, format!("{}, which took {:.1} ms", report.place(worst.first), worst.ms)))
}

fn slow_function(report: &Report) -> Option<Found> {
    let overran = report.frames.dropped > 0 || report.frames.max_ms > report.budget_ms;
    let busiest = report.functions.first().filter(|_| overran)?;
    let name = &busiest.name;
    let mut title = format!("{name} takes {:.0}% of the slowest frames", busiest.self_percent);
    // The innermost function under which most of the time went.
    let callers = report.functions.iter().filter(|function| function.total_percent >= 50.0);
    if let Some(caller) = callers.min_by(|a, b| a.total_ms.total_cmp(&b.total_ms))
        && caller.name != *name
    {
        title +=
            &format!("; {} takes {:.0}% with what it calls", caller.name, caller.total_percent);
    }
    let spike = report.spikes.iter().find(|spike| spike.functions.iter().any(|f| f.name == *name));
    let frame = spike.map(|spike| spike.frame).or(report.worst_frame().map(|frame| frame.first));
    let place = report.place(frame.unwrap_or_default());
    Some((title, format!("{name} (busiest at {}), {place}", busiest.location)))
}

fn extent(section: &Section) -> String {
    let last = section.frame + section.display_frames.max(1) - 1;
    format!("{}, frames {} to {last}", section.name(), section.frame)
}

fn slow_section(report: &Report) -> impl Iterator<Item = Found> {
    let mut sections: Vec<_> = report.sections.iter().collect();
    sections.sort_by(|a, b| b.frames.p95_ms.total_cmp(&a.frames.p95_ms));
    sections.into_iter().filter_map(|section| {
        let own = section.frames.p95_ms;
        let others = section.others_p95_ms?;
        let is_slow = section.display_frames >= 60 && own >= 1.5 * others && own > 0.0;
        let figures = format!("p95 is {own:.1} ms, against {others:.1} ms elsewhere");
        is_slow.then(|| (format!("Section {} is slow: {figures}", section.name()), extent(section)))
    })
}

fn below_target(report: &Report) -> Option<Found> {
    let median = report.frames.p50_ms;
    let budget = report.budget_ms;
    let slowest = report.sections.iter().max_by(|a, b| a.frames.p50_ms.total_cmp(&b.frames.p50_ms));
    let title = format!("The median frame takes {median:.1} ms, over the budget of {budget:.1} ms");
    (median > 1.1 * budget).then_some((title, extent(slowest?)))
}

fn frame_tail(report: &Report) -> Option<Found> {
    let tail = report.frames.p99_ms;
    let budget = report.budget_ms;
    let title = format!(
        "One frame in a hundred takes {tail:.1} ms or more, over twice the budget of {budget:.1} ms"
    );
    (tail > 2.0 * budget).then_some((title, report.place(report.worst_frame()?.first)))
}

fn stalls(report: &Report) -> Option<Found> {
    let longest = report.stalls.iter().min_by_key(|stall| Reverse(stall.frames))?;
    let stalls = count(report.stalls.len(), "stall");
    let title = format!("{stalls}; the longest held the picture for {} frames", longest.frames);
    Some((title, report.place(longest.frame)))
}

fn spike_cause(report: &Report) -> impl Iterator<Item = Found> {
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for spike in &report.spikes {
        if let Some(cause) = &spike.cause {
            by_cause.entry(cause.text()).or_default().push(spike.frame);
        }
    }
    let all = report.spikes.len();
    by_cause.retain(|_, frames| frames.len() >= 2 && 10 * frames.len() >= 3 * all);
    by_cause.into_iter().map(move |(cause, frames)| {
        (format!("{} of {all} spikes follow {cause}", frames.len()), report.place(frames[0]))
    })
}

fn spike_vram_upload(report: &Report) -> Option<Found> {
    let vram = report.counter(VRAM)?;
    let usual = vram.usual();
    let written = report.spikes.iter().filter_map(|spike| {
        Some((vram.highest_within(spike.frame, spike.last_frame)?, spike.frame))
    });
    let uploads: Vec<_> =
        written.filter(|&(bytes, _)| bytes as f64 >= (4.0 * usual).max(usual + 512.0)).collect();
    let &(bytes, frame) = uploads.iter().min_by_key(|(bytes, _)| Reverse(bytes))?;
    let spikes = count(uploads.len(), "spike");
    let title =
        format!("{spikes} wrote up to {bytes} bytes to VRAM, where a usual frame writes {usual}");
    Some((title, report.place(frame)))
}

fn growth(report: &Report, is_wanted: fn(&str) -> bool) -> impl Iterator<Item = Found> {
    report.counters.iter().filter_map(move |counter| {
        let Counter { name, kind, slope_per_minute, peak, peak_frame, .. } = counter;
        if *kind == CounterKind::PerFrame || !is_wanted(name) || report.seconds < MINUTE_SECONDS {
            return None;
        }
        let (from, to) = counter.climb()?;
        let title = format!("{name} climbs from {from} to {to}, by {slope_per_minute:.1} a minute");
        Some((title, format!("its peak of {peak} at {}", report.place(*peak_frame))))
    })
}

fn sprite_overflow(report: &Report) -> Option<Found> {
    let line = report.counter(LINE_OBJECTS).filter(|line| line.peak > 10)?;
    let title = format!("A line held {} objects, and the hardware draws only 10", line.peak);
    Some((title, report.place(line.peak_frame)))
}

fn truncated(report: &Report) -> Option<Found> {
    let title = format!("Caps left out {} of the events, samples and errors", report.dropped_items);
    let place = report.events.first().map_or("the recording's counter samples".into(), |most| {
        format!("{}, kept {} from frame {}", most.name, count(most.count, "time"), most.first_frame)
    });
    (report.dropped_items > 0).then_some((title, place))
}

fn event_cluster(report: &Report) -> impl Iterator<Item = Found> {
    report.events.iter().filter(|event| event.kind != EventKind::Log).filter_map(|event| {
        let EventSummary { name, count, top_section, top_section_count, .. } = event;
        let share = *top_section_count as f64 / *count as f64;
        let time_share = event.top_section_frames as f64 / report.display_frames as f64;
        let title = format!(
            "{top_section_count} of {count} {name} events fall in {top_section}, which is {:.0}% of the time",
            100.0 * time_share
        );
        let is_cluster = *count >= 3 && share >= 0.5 && share >= 2.0 * time_share;
        is_cluster.then(|| (title, top_section.clone()))
    })
}

fn section_retries(report: &Report) -> impl Iterator<Item = Found> {
    let last_visits: BTreeMap<_, _> =
        report.sections.iter().map(|section| (&section.label, section)).collect();
    let mut retried: Vec<_> =
        last_visits.into_values().filter(|section| section.visit >= 2).collect();
    retried.sort_by_key(|section| Reverse(section.visit));
    retried.into_iter().map(|last| {
        (format!("Section {} was visited {} times", last.label, last.visit), extent(last))
    })
}

fn short_session(report: &Report) -> Option<Found> {
    let seconds = report.seconds;
    let title = format!("The playtest lasts {seconds:.1} s, too short for its figures to say much");
    let place = format!("its end at frame {}; record 10 s or more", report.playtest.last_frame());
    (seconds < 10.0).then_some((title, place))
}
