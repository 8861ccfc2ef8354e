//! The layout of a comparison.

use super::{
    document::{Block, Callout, Cell, Document, Row, Tone},
    plot::{Plot, axis_top},
    report::{functions, summary, title},
};
use crate::{Comparison, Metric, SectionComparison, Verdict};

/// How many regressed sections the verdict spells out.
const MAX_NAMED_SECTIONS: usize = 5;

pub(crate) fn comparison(comparison: &Comparison) -> Document<'_> {
    let [before, after] = &comparison.reports;
    let mut page = Document {
        kind: "Playtest comparison",
        title: match [&before.run, &after.run].map(title) {
            [old, new] if old == new => new,
            [old, new] => format!("{old} → {new}"),
        },
        subtitle: format!("Verdict: {}.", comparison.verdict.name()),
        blocks: vec![Block::Callouts(callouts(comparison))],
    };
    let top_ms = axis_top(before).max(axis_top(after));
    let plots = [("Before", before), ("After", after)]
        .map(|(when, it)| (format!("{when}: {}", summary(it)), Plot::FrameTimes(it, top_ms)));
    page.blocks.push(Block::Plots(plots.into()));

    let row = |it: &Metric| {
        let change = Some(it).filter(|it| it.before > 0.0 && it.after != it.before);
        let change = change
            .map_or(String::new(), |it| format!("{:+.0}%", 100.0 * (it.after / it.before - 1.0)));
        vec![
            ("Metric", Cell::text(&it.name)),
            ("Before", Cell::Number(figure(it, it.before))),
            ("After", Cell::Number(figure(it, it.after))),
            ("Change", Cell::Number(change)),
            ("Verdict", badge(it.verdict)),
        ]
    };
    let ungraded = comparison.metrics.iter().any(|metric| metric.verdict == Verdict::Ungraded);
    let about = if ungraded {
        "An ungraded metric moved, but the runs are too short to judge it."
    } else {
        ""
    };
    page.table("Metrics", about, comparison.metrics.iter().map(row).collect());
    page.table("Sections", "", comparison.sections.iter().map(section_row).collect());
    functions(&mut page, &comparison.functions);
    page.blocks.extend(
        after.notes.iter().filter(|_| comparison.regressed()).cloned().map(Block::Paragraph),
    );
    page
}

fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Regressed => Tone::Bad,
        Verdict::Improved => Tone::Good,
        Verdict::Ungraded => Tone::Warn,
        Verdict::Changed | Verdict::Unchanged => Tone::Plain,
    }
}

fn badge(verdict: Verdict) -> Cell {
    Cell::Badge(tone(verdict), verdict.name())
}

fn figure(metric: &Metric, value: f64) -> String {
    let is_count = matches!(
        metric.name.as_str(),
        "dropped" | "errors" | "warnings" | "crashes" | "hangs" | "possible_hangs"
    );
    format!("{value:.*}", if is_count { 0 } else { 1 })
}

fn movement(metric: &Metric) -> String {
    format!("{} → {}", figure(metric, metric.before), figure(metric, metric.after))
}

fn callouts(comparison: &Comparison) -> Vec<Callout> {
    let verdict = comparison.verdict;
    let callout = |title: String, metrics: &[Metric]| {
        let moved =
            metrics.iter().filter(|it| it.verdict == verdict && verdict != Verdict::Unchanged);
        let moved: Vec<_> = moved.map(|it| format!("{} {}", it.name, movement(it))).collect();
        Callout { tone: tone(verdict), tag: verdict.name(), title, detail: moved.join(", ") }
    };
    let mut callouts = match verdict {
        Verdict::Unchanged => vec![callout("Nothing got measurably better or worse".into(), &[])],
        _ => {
            let sections = comparison
                .sections
                .iter()
                .filter(|it| it.verdict == verdict && comparison.sections.len() > 1);
            let sections = sections
                .take(MAX_NAMED_SECTIONS)
                .map(|it| callout(format!("Section {}", it.name), &it.metrics));
            let whole = Some(callout("The whole run".into(), &comparison.metrics))
                .filter(|it| !it.detail.is_empty());
            whole.into_iter().chain(sections).collect()
        }
    };
    callouts.extend(comparison.warnings.iter().map(|warning| Callout {
        tone: Tone::Warn,
        tag: "differs",
        title: warning.trim_end_matches('.').into(),
        detail: String::new(),
    }));
    callouts
}

fn section_row(section: &SectionComparison) -> Row {
    let cell = |name| {
        Cell::Number(
            section.metrics.iter().find(|it| it.name == name).map_or(String::new(), movement),
        )
    };
    let name = section
        .only_in
        .map_or(section.name.clone(), |run| format!("{} (only {run})", section.name));
    vec![
        ("Section", Cell::text(name)),
        ("Dropped", cell("dropped")),
        ("p50 ms", cell("p50_ms")),
        ("p95 ms", cell("p95_ms")),
        ("Worst ms", cell("max_ms")),
        ("Verdict", badge(section.verdict)),
    ]
}
