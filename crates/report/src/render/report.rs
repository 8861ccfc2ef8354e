//! The layout of a report.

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
    let mut callouts: Vec<_> = report.findings.iter().map(callout).collect();
    if callouts.is_empty() {
        let title = "No dropped frame, no runtime error, and nothing else that stands out".into();
        callouts.push(Callout { tone: Tone::Good, tag: "none", title, detail: String::new() });
    }
    page.blocks.push(Block::Callouts(callouts));
    page.blocks.extend(report.notes.iter().cloned().map(Block::Paragraph));
    frame_times(&mut page, report);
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
    let (frames, errors) =
        (&report.frames, report.errors.iter().filter(|it| it.level == Level::Error).count());
    let none_is_good = |number: u64, label| Tile {
        tone: if number == 0 { Tone::Good } else { Tone::Bad },
        value: number.to_string(),
        label,
    };
    let time = |ms: f64, label| Tile {
        tone: if ms > report.budget_ms { Tone::Bad } else { Tone::Plain },
        value: format!("{ms:.1} ms"),
        label,
    };
    Block::Tiles(vec![
        none_is_good(frames.dropped, "dropped frames"),
        time(frames.p50_ms, "median frame"),
        time(frames.p99_ms, "99th percentile"),
        time(frames.max_ms, "worst frame"),
        Tile {
            tone: Tone::Plain,
            value: format!("{:.1} fps", frames.one_percent_low_fps),
            label: "1% low",
        },
        none_is_good(errors as u64, "runtime errors"),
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
    let figures = [
        it.mean_ms,
        it.p50_ms,
        it.p95_ms,
        it.p99_ms,
        it.max_ms,
        it.average_fps,
        it.one_percent_low_fps,
        it.point_one_percent_low_fps,
    ];
    let row = [Cell::number(it.count), Cell::number(it.dropped)]
        .into_iter()
        .chain(figures.map(Cell::tenths))
        .collect();
    let columns = &[
        "Game frames",
        "Dropped",
        "Mean ms",
        "p50 ms",
        "p95 ms",
        "p99 ms",
        "Worst ms",
        "Mean fps",
        "1% low",
        "0.1% low",
    ];
    page.table("Frame time", about, columns, vec![row]);
    page.blocks.insert(
        page.blocks.len() - 1,
        Block::Plots(vec![(String::new(), Plot::FrameTimes(report, axis_top(report)))]),
    );
}

pub(super) fn functions(page: &mut Document, functions: &[Function]) {
    let row = |it: &Function| {
        let times = [
            Cell::tenths(it.self_ms),
            Cell::Percent(it.self_percent),
            Cell::tenths(it.total_ms),
            Cell::Percent(it.total_percent),
        ];
        [Cell::text(&it.name), Cell::text(&it.location)].into_iter().chain(times).collect()
    };
    let about = "The slowest frames, replayed under a profiler and summed.".into();
    let columns =
        &["Function", "Busiest at", "Own ms", "Own share", "With calls ms", "Share with calls"];
    page.table("Functions that ran long", about, columns, functions.iter().map(row).collect());
}

fn sections(page: &mut Document, report: &Report) {
    let rows = report.sections.iter().map(|section| {
        let it = &section.frames;
        let place = [
            Cell::text(section.name()),
            Cell::number(section.frame),
            Cell::tenths(section.seconds),
            Cell::number(it.dropped),
        ];
        place
            .into_iter()
            .chain([it.p50_ms, it.p95_ms, it.max_ms, it.average_fps].map(Cell::tenths))
            .collect()
    });
    let columns = &[
        "Section",
        "From frame",
        "Seconds",
        "Dropped",
        "p50 ms",
        "p95 ms",
        "Worst ms",
        "Mean fps",
    ];
    page.table("Sections", String::new(), columns, rows.collect());
}

fn spikes<'a>(page: &mut Document<'a>, report: &'a Report) {
    let worst: Vec<_> =
        report.worst_spikes().into_iter().map(|index| &report.spikes[index]).collect();
    let busiest =
        |spike: &Spike| spike.functions.first().map_or(String::new(), |it| it.name.clone());
    let rows = worst.iter().map(|&spike| {
        let jumps: Vec<_> = spike
            .counter_jumps
            .iter()
            .map(|it| format!("{} {} → {}", it.counter, it.from, it.to))
            .collect();
        vec![
            Cell::number(spike.frame),
            Cell::number(spike.frames),
            Cell::tenths(spike.worst_ms),
            Cell::text(&spike.section),
            Cell::text(
                spike
                    .cause
                    .as_ref()
                    .map_or(String::new(), |cause| format!("{} at {}", cause.text(), cause.frame)),
            ),
            Cell::text(busiest(spike)),
            Cell::text(jumps.join(", ")),
        ]
    });
    let mut about = format!(
        "{} of {:.1} ms or more.",
        count(report.spikes.len(), "spike"),
        report.spike_threshold_ms
    );
    if worst.len() < report.spikes.len() {
        about += &format!(" These are the worst {}.", worst.len());
    }
    page.table(
        "Spikes",
        about,
        &[
            "Frame",
            "Game frames",
            "Worst ms",
            "Section",
            "After",
            "Busiest function",
            "Counter jumps",
        ],
        rows.collect(),
    );
    let pictured = worst.iter().filter_map(|&spike| {
        Some((
            spike.picture.as_deref()?,
            vec![format!("Frame {} · {:.1} ms", spike.frame, spike.worst_ms), busiest(spike)],
        ))
    });
    page.blocks.extend(
        Some(pictured.collect::<Vec<_>>())
            .filter(|pictures| !pictures.is_empty())
            .map(Block::Gallery),
    );

    let stalls = report
        .stalls
        .iter()
        .map(|it| vec![Cell::text(&it.section), Cell::number(it.frame), Cell::number(it.frames)]);
    let about = "Game frames that spanned eight display frames or more; most are loading.".into();
    page.table("Stalls", about, &["Section", "From frame", "Display frames"], stalls.collect());
}

fn counters<'a>(page: &mut Document<'a>, report: &'a Report) {
    let rows = report.counters.iter().map(|it| {
        let values = [it.start, it.end, it.peak].map(Cell::number);
        [Cell::text(&it.name)]
            .into_iter()
            .chain(values)
            .chain([Cell::number(it.peak_frame), Cell::tenths(it.slope_per_minute)])
            .collect()
    });
    let about =
        format!("Sampled every {}, and on slow frames.", count(report.run.sample_every, "frame"));
    page.table(
        "Counters",
        about,
        &["Counter", "Start", "End", "Peak", "Peak at frame", "Slope a minute"],
        rows.collect(),
    );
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
            Cell::text(&it.name),
            Cell::number(it.count),
            Cell::tenths(it.per_minute),
            Cell::number(it.first_frame),
            Cell::text(&it.top_section),
            Cell::text(&it.last_text),
        ]
    });
    page.table(
        "Events",
        String::new(),
        &["Name", "Count", "A minute", "First frame", "Most in", "The last said"],
        rows.collect(),
    );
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
        vec![
            Cell::Badge(
                if it.level == Level::Error { Tone::Bad } else { Tone::Warn },
                it.level.name(),
            ),
            Cell::text(it.kind.explanation()),
            Cell::text(it.location),
            Cell::text(it.symbol.as_deref().unwrap_or_default()),
            Cell::number(it.count),
            Cell::number(it.first_frame),
        ]
    });
    page.table(
        "Runtime errors and warnings",
        String::new(),
        &["Level", "What happened", "At", "Symbol", "Count", "First frame"],
        rows.collect(),
    );
}
