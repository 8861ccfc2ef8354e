//! The layout of a report.

use base64::prelude::{BASE64_STANDARD, Engine};
use framestep_monitor::Level;

use super::{
    count,
    document::{Block, Callout, Cell, Document, Tile, Tone},
    plot::{Plot, axis_top},
};
use crate::{Finding, Report, Run, Severity, profile::Function, spikes::Spike};

pub(crate) fn report(report: &Report) -> Document<'_> {
    let mut page = Document {
        kind: "Playtest report",
        title: title(&report.run),
        subtitle: summary(report),
        blocks: Vec::new(),
    };
    page.blocks.extend([tiles(report), Block::Heading("Findings")]);
    let (minor, grave): (Vec<_>, Vec<_>) =
        report.findings.iter().partition(|finding| finding.severity == Severity::Info);
    let mut callouts: Vec<_> = grave.into_iter().map(callout).collect();
    if callouts.is_empty() {
        let title = match minor.len() {
            0 => "No dropped frame, no runtime error, and nothing else that stands out",
            _ => "No slowdown, no hang and no runtime error",
        };
        let title = title.into();
        callouts.push(Callout { tone: Tone::Good, tag: "none", title, detail: String::new() });
    }
    page.blocks.push(Block::Callouts(callouts));
    page.blocks.extend(report.notes.iter().cloned().map(Block::Paragraph));
    frame_times(&mut page, report);
    if !minor.is_empty() {
        let callouts = minor.into_iter().map(callout).collect();
        page.blocks.extend([Block::Heading("Worth knowing"), Block::Callouts(callouts)]);
    }
    functions(&mut page, &report.functions);
    sections(&mut page, report);
    spikes(&mut page, report);
    counters(&mut page, report);
    activity(&mut page, report);
    errors(&mut page, report);
    page
}

pub(super) fn title(run: &Run) -> String {
    let parts: Vec<_> =
        [run.title.trim(), run.name.trim()].into_iter().filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { format!("ROM {:.12}", run.rom) } else { parts.join(", ") }
}

pub(super) fn summary(report: &Report) -> String {
    let run = &report.run;
    format!(
        "{:.1} s on {}, frames {} to {} of branch {}. ROM {:.12}, emulation revision {}, lag rule: {}.",
        report.seconds,
        run.model.to_string().to_uppercase(),
        run.first_frame,
        report.playtest.last_frame(),
        run.branch,
        run.rom,
        run.emulation_revision,
        run.lag_rule
    )
}

fn callout(finding: &Finding) -> Callout {
    let tone = match finding.severity {
        Severity::Error => Tone::Bad,
        Severity::Warning => Tone::Warn,
        Severity::Info => Tone::Plain,
    };
    Callout {
        tone,
        tag: finding.code,
        title: finding.title.clone(),
        detail: format!("Look at {}.", finding.look_at),
    }
}

fn tiles(report: &Report) -> Block<'_> {
    let frames = &report.frames;
    let errors = report.errors.iter().filter(|it| it.level == Level::Error).count();
    let late = if report.has_slowdown() { Tone::Bad } else { Tone::Plain };
    let none_is_good = |number: u64, otherwise, label| Tile {
        tone: if number == 0 { Tone::Good } else { otherwise },
        value: number.to_string(),
        label,
    };
    let time = |ms: f64, label| Tile {
        tone: if ms > report.budget_ms { late } else { Tone::Plain },
        value: format!("{ms:.1} ms"),
        label,
    };
    Block::Tiles(vec![
        none_is_good(frames.dropped, late, "dropped frames"),
        time(frames.p50_ms, "median frame"),
        time(frames.p99_ms, "99th percentile"),
        time(frames.max_ms, "worst frame"),
        Tile {
            tone: Tone::Plain,
            value: format!("{:.1} fps", frames.one_percent_low_fps),
            label: "1% low",
        },
        none_is_good(errors as u64, Tone::Bad, "runtime errors"),
        none_is_good(report.crashes, Tone::Bad, "crashes"),
        none_is_good(report.hangs, Tone::Bad, "hangs"),
    ])
}

fn frame_times<'a>(page: &mut Document<'a>, report: &'a Report) {
    let it = &report.frames;
    let mut about = format!(
        "The CPU time that each game frame used, against a budget of {:.1} ms.",
        report.budget_ms
    );
    if report.lcd_off_frames > 0 {
        about += &format!(" Left out: {} with the LCD off.", count(report.lcd_off_frames, "frame"));
    }
    let row = vec![
        ("Game frames", Cell::number(it.count)),
        ("Dropped", Cell::number(it.dropped)),
        ("Mean ms", Cell::tenths(it.mean_ms)),
        ("p50 ms", Cell::tenths(it.p50_ms)),
        ("p95 ms", Cell::tenths(it.p95_ms)),
        ("p99 ms", Cell::tenths(it.p99_ms)),
        ("Worst ms", Cell::tenths(it.max_ms)),
        ("Mean fps", Cell::tenths(it.average_fps)),
        ("1% low", Cell::tenths(it.one_percent_low_fps)),
        ("0.1% low", Cell::tenths(it.point_one_percent_low_fps)),
    ];
    page.table("Frame time", &about, vec![row]);
    page.blocks.insert(
        page.blocks.len() - 1,
        Block::Plots(vec![(String::new(), Plot::FrameTimes(report, axis_top(report)))]),
    );
}

pub(super) fn functions(page: &mut Document, functions: &[Function]) {
    let rows = functions.iter().map(|it| {
        vec![
            ("Function", Cell::text(&it.name)),
            ("Busiest at", Cell::text(&it.location)),
            ("Own ms", Cell::tenths(it.self_ms)),
            ("Own share", Cell::Percent(it.self_percent)),
            ("With calls ms", Cell::tenths(it.total_ms)),
            ("Share with calls", Cell::Percent(it.total_percent)),
        ]
    });
    let about = "The slowest frames, replayed under a profiler and summed.";
    page.table("Functions that ran long", about, rows.collect());
}

fn sections(page: &mut Document, report: &Report) {
    let rows = report.sections.iter().map(|it| {
        vec![
            ("Section", Cell::text(it.name())),
            ("From frame", Cell::number(it.frame)),
            ("Seconds", Cell::tenths(it.seconds)),
            ("Dropped", Cell::number(it.frames.dropped)),
            ("p50 ms", Cell::tenths(it.frames.p50_ms)),
            ("p95 ms", Cell::tenths(it.frames.p95_ms)),
            ("Worst ms", Cell::tenths(it.frames.max_ms)),
            ("Mean fps", Cell::tenths(it.frames.average_fps)),
        ]
    });
    page.table("Sections", "", rows.collect());
}

fn spikes(page: &mut Document, report: &Report) {
    let worst: Vec<_> =
        report.worst_spikes().into_iter().map(|index| &report.spikes[index]).collect();
    let busiest =
        |spike: &Spike| spike.functions.first().map_or(String::new(), |it| it.name.clone());
    let rows = worst.iter().map(|&spike| {
        let jumps = spike.counter_jumps.iter();
        let jumps: Vec<_> =
            jumps.map(|it| format!("{} {} → {}", it.counter, it.from, it.to)).collect();
        let cause =
            spike.cause.as_ref().map(|cause| format!("{} at {}", cause.text(), cause.frame));
        vec![
            ("Frame", Cell::number(spike.frame)),
            ("Game frames", Cell::number(spike.frames)),
            ("Worst ms", Cell::tenths(spike.worst_ms)),
            ("Section", Cell::text(&spike.section)),
            ("Cause", Cell::text(cause.unwrap_or_default())),
            ("Busiest function", Cell::text(busiest(spike))),
            ("Counter jumps", Cell::text(jumps.join(", "))),
        ]
    });
    let spikes = count(report.spikes.len(), "spike");
    let mut about = format!("{spikes} of {:.1} ms or more.", report.spike_threshold_ms);
    if worst.len() < report.spikes.len() {
        about += &format!(" These are the worst {}.", worst.len());
    }
    page.table("Spikes", &about, rows.collect());
    let pictured = |&spike: &&Spike| {
        let caption =
            vec![format!("Frame {} · {:.1} ms", spike.frame, spike.worst_ms), busiest(spike)];
        Some((BASE64_STANDARD.encode(spike.picture.as_ref()?), caption))
    };
    let pictures: Vec<_> = worst.iter().filter_map(pictured).collect();
    if !pictures.is_empty() {
        page.blocks.push(Block::Gallery(pictures));
    }

    let stalls = report.stalls.iter().map(|it| {
        vec![
            ("Section", Cell::text(&it.section)),
            ("From frame", Cell::number(it.frame)),
            ("Display frames", Cell::number(it.frames)),
        ]
    });
    let about = "Game frames that spanned eight display frames or more; most are loading.";
    page.table("Stalls", about, stalls.collect());
}

fn counters<'a>(page: &mut Document<'a>, report: &'a Report) {
    let rows = report.counters.iter().map(|it| {
        vec![
            ("Counter", Cell::text(&it.name)),
            ("Start", Cell::number(it.start)),
            ("End", Cell::number(it.end)),
            ("Peak", Cell::number(it.peak)),
            ("Peak at frame", Cell::number(it.peak_frame)),
            ("Slope a minute", Cell::tenths(it.slope_per_minute)),
        ]
    });
    let about =
        format!("Sampled every {}, and on slow frames.", count(report.run.sample_every, "frame"));
    page.table("Counters", &about, rows.collect());
    if !report.counters.is_empty() {
        let plots = report
            .counters
            .iter()
            .map(|it| (format!("{} · peak {}", it.name, it.peak), Plot::Counter(it)));
        page.blocks.push(Block::Plots(plots.collect()));
    }
}

fn activity(page: &mut Document, report: &Report) {
    let rows = report.events.iter().map(|it| {
        vec![
            ("Name", Cell::text(&it.name)),
            ("Count", Cell::number(it.count)),
            ("A minute", Cell::tenths(it.per_minute)),
            ("First frame", Cell::number(it.first_frame)),
            ("Most in", Cell::text(&it.top_section)),
            ("The last said", Cell::text(&it.last_text)),
        ]
    });
    page.table("Events", "", rows.collect());
    let buttons: Vec<_> =
        report.input.buttons.iter().map(|(name, presses)| format!("{name} {presses}")).collect();
    let input = match report.input.presses {
        0 => "No button was pressed.".into(),
        presses => format!(
            "Presses: {presses}, or {:.1} a minute ({}).",
            report.input.per_minute,
            buttons.join(", ")
        ),
    };
    page.blocks.extend([Block::Heading("Input"), Block::Paragraph(input)]);
}

fn errors(page: &mut Document, report: &Report) {
    let rows = report.errors.iter().map(|it| {
        let tone = if it.level == Level::Error { Tone::Bad } else { Tone::Warn };
        vec![
            ("Level", Cell::Badge(tone, it.level.name())),
            ("What happened", Cell::text(it.kind.explanation())),
            ("At", Cell::text(it.location)),
            ("Symbol", Cell::text(it.symbol.as_deref().unwrap_or_default())),
            ("Count", Cell::number(it.count)),
            ("First frame", Cell::number(it.first_frame)),
        ]
    });
    let Report { crashes, hangs, possible_hangs, .. } = report;
    let about = format!("Crashes: {crashes}. Hangs: {hangs}. Possible hangs: {possible_hangs}.");
    page.table("Runtime errors and warnings", &about, rows.collect());
}
