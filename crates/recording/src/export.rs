//! A journal as one JSON document, a table or a controller trace.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use framestep_session::Action;
use serde_json::Value;

use crate::{Archive, Branch, Line, line_parser::Detail, zip_file::Manifest};

/// The manifest, the totals, and the journal's lines exactly as stored.
pub fn write_json(archive: &Archive, mut out: impl Write) -> io::Result<()> {
    let (manifest, totals) =
        (Manifest::of(archive, &archive.contents()?)?, archive.journal().totals());
    write!(out, r#"{{"manifest":{},"#, serde_json::to_string(&manifest)?)?;
    write!(out, r#""totals":{},"entries":["#, serde_json::to_string(totals)?)?;
    for text in archive.journal().read_texts(archive.journal().entries()) {
        let (index, text) = text?;
        write!(out, "{}\n{text}", if index == 0 { "" } else { "," })?;
    }
    out.write_all(b"\n]}\n")?;
    out.flush()
}

/// A branch's inputs and the caller's marks.
pub fn write_trace(branch: &Branch<'_>, out: impl Write) -> io::Result<()> {
    let mut trace = framestep_trace::Exporter::new(branch.first_frame(), out)?;
    for line in branch.read_in(0, Detail::Outline) {
        line?.1.route_steps().iter().try_for_each(|step| trace.add(step))?;
    }
    trace.finish()
}

const COLUMNS: [&str; 12] = [
    "entry",
    "branch",
    "op",
    "start_frame",
    "frame",
    "frames",
    "buttons",
    "name",
    "text",
    "data",
    "state_digest",
    "screen_digest",
];

/// A row for each input, each event and each other entry. It starts with a byte order mark, without
/// which spreadsheets misread UTF-8.
pub fn write_csv(archive: &Archive, mut out: impl Write) -> io::Result<()> {
    out.write_all("\u{feff}".as_bytes())?;
    let mut table = csv::Writer::from_writer(out);
    table.write_record(COLUMNS)?;
    for line in archive.journal().read(archive.journal().entries()) {
        let (index, line) = line?;
        let digests = &line.entry.digests;
        for row in rows(&line) {
            let digest = |digest: framestep_types::Digest| {
                if row.last { digest.to_string() } else { String::new() }
            };
            table.write_record([
                &index.to_string(),
                &line.branch.to_string(),
                row.op,
                &(row.frame - row.frames).to_string(),
                &row.frame.to_string(),
                &row.frames.to_string(),
                &row.buttons,
                &as_text(&row.name),
                &as_text(&row.text),
                &as_text(&row.data),
                &digest(digests.state),
                &digest(digests.screen),
            ])?;
        }
    }
    table.flush()
}

#[derive(Default)]
struct Row {
    op: &'static str,
    frame: u64,
    frames: u64,
    buttons: String,
    name: String,
    text: String,
    data: String,
    /// The entry's digests are those after this row.
    last: bool,
}

fn rows(line: &Line) -> Vec<Row> {
    let json = |data: &serde_json::Map<_, _>| {
        if data.is_empty() { String::new() } else { Value::from(data.clone()).to_string() }
    };
    let action = &line.entry.action;
    let row = Row { op: action.name(), frame: line.entry.frame, last: true, ..Row::default() };
    let only = match action {
        Action::Step { inputs } if !inputs.is_empty() => {
            let mut frame = line.start_frame();
            let inputs = inputs.iter().map(|input| {
                let frames = u64::from(input.frames);
                frame += frames;
                let (buttons, last) = (input.buttons.to_string(), frame == line.entry.frame);
                Row { op: "step", frame, frames, buttons, last, ..Row::default() }
            });
            let events = line.entry.observed.events.iter().map(|event| {
                let (name, text, data) =
                    (event.name.clone(), event.text.clone(), json(&event.data));
                Row { op: "game_event", frame: event.frame, name, text, data, ..Row::default() }
            });
            return inputs.chain(events).collect();
        }
        Action::Start(start) => Row { name: start.name.clone(), ..row },
        Action::Mark { label } => Row { name: label.clone(), ..row },
        Action::Event { name, data } => Row { name: name.clone(), data: json(data), ..row },
        Action::Claim(claim) => Row { data: json(&claim.data()), ..row },
        Action::Stop { outcome, reason } => {
            let outcome = serde_json::to_value(outcome).unwrap_or_default();
            Row { name: outcome.as_str().unwrap_or_default().into(), text: reason.clone(), ..row }
        }
        Action::Step { .. } | Action::Reboot | Action::Forfeit | Action::Wait => row,
        _ => Row { data: serde_json::to_string(action).unwrap_or_default(), ..row },
    };
    vec![only]
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn as_text(cell: &str) -> Cow<'_, str> {
    let like_formula =
        cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if like_formula { format!("'{cell}").into() } else { cell.into() }
}
