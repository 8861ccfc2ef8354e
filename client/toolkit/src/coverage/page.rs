//! A report as one page that needs no other file.

use framestep_report::html;
use serde_json::{Value, json};

use super::{
    measured::count_bits,
    report::{BANK_BYTES, Measure, Report, SourceFile, Tally},
};

/// A line of source may be a whole table.
const SHOWN_LETTERS: usize = 200;
/// Of the ROM, in one cell of its map.
const CELL_BYTES: usize = 256;

pub(super) fn html(report: &Report) -> String {
    let tallies = Measure::ALL.map(|measure| json!([measure.name(), report.tally(measure)]));
    let mut functions = Vec::from_iter(&report.functions);
    functions.sort_by_key(|it| std::cmp::Reverse(it.instructions.known - it.instructions.ran));
    let files = report.files.iter().map(|(name, file)| source(name, file));
    let page = json!({
        "style": html::STYLE,
        "title": report.coverage.outline.title,
        "rom_sha256": report.coverage.ran.rom_sha256,
        "instructions": report.coverage.ran.instructions,
        "never_run": report.instructions_never_run(),
        "tallies": tallies,
        "shortfalls": report.shortfalls,
        "scenes": report.scenes,
        "scripts": report.scripts,
        "functions": functions,
        "has_lines": report.has_lines(),
        "files": files.collect::<Value>(),
        "banks": banks(&report.coverage.ran.executed),
        "all_banks": report.coverage.ran.executed.len() * 8 / BANK_BYTES as usize,
    });
    let templates = html::environment();
    let html = templates.render_named_str("coverage.html", include_str!("page.html.j2"), page);
    html.expect("the template takes any report")
}

/// Each line as its number, whether it ran and its text. With no text, only those that have code.
fn source(name: &str, file: &SourceFile) -> Value {
    let lines: Value = match &file.found {
        Some((_, text)) => {
            let line = |(number, text): (u32, &str)| {
                let shown: String = text.chars().take(SHOWN_LETTERS).collect();
                json!([number, file.lines.get(&number), shown.replace('\t', "    ")])
            };
            (1..).zip(text.lines()).map(line).collect()
        }
        None => file.lines.iter().map(|(number, ran)| json!([number, ran, ""])).collect(),
    };
    json!({"name": name, "tally": Tally::of(file.ran()), "found": file.found.is_some(), "lines": lines})
}

/// Those in which anything ran.
fn banks(executed: &[u8]) -> Value {
    let banks = executed.chunks(BANK_BYTES as usize / 8).enumerate();
    let bank = |(number, bits): (usize, &[u8])| {
        let cells = Vec::from_iter(bits.chunks(CELL_BYTES / 8).map(count_bits));
        json!({"name": format!("{number:02X}"), "instructions": count_bits(bits), "cells": cells})
    };
    banks.filter(|(_, bits)| count_bits(bits) > 0).map(bank).collect()
}
