//! The API's messages as people read them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use comfy_table::{Table, presets::NOTHING};
use framestep_client::v1;
use framestep_toolkit::sources::Sources;
use framestep_toolkit::text::{
    self as shared, buttons, count, joined, level, lines, location, when,
};
use indicatif::HumanBytes;

/// The most events that a reply shows; `--json` has them all.
const SHOWN_EVENTS: usize = 40;
const BYTES_PER_LINE: usize = 16;

/// Aligned columns, with no borders.
pub fn table<Row: IntoIterator<Item = String>>(
    header: &[&str],
    rows: impl IntoIterator<Item = Row>,
) -> String {
    let mut table = Table::new();
    table.load_preset(NOTHING);
    if !header.is_empty() {
        table.set_header(header);
    }
    table.add_rows(
        rows.into_iter().map(|row| row.into_iter().map(|cell| one_line(&cell)).collect::<Vec<_>>()),
    );
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

/// Names and values, one a line. Those with no value are left out.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
    table(&[], known.map(|(name, value)| [name.into(), value]))
}

fn one_line(text: &str) -> String {
    text.replace('\n', "\\n")
}

pub fn bytes(size: u64) -> String {
    HumanBytes(size).to_string()
}

/// Its two largest units: `14m 59s`.
pub fn span(milliseconds: u64) -> String {
    let whole =
        humantime::format_duration(Duration::from_secs(milliseconds.saturating_add(500) / 1_000));
    whole.to_string().split(' ').take(2).collect::<Vec<_>>().join(" ")
}

pub fn ago(unix_ms: u64) -> String {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
    format!("{} ago", span(now.saturating_sub(unix_ms)))
}

pub fn input(input: &v1::Input) -> String {
    format!("{}:{}", buttons(&input.buttons), input.frames)
}

/// Where a session stands, with its task and its lock or crash if it has them.
pub fn moment(moment: &v1::Moment) -> String {
    let held = buttons(&moment.buttons);
    let place = format!("frame {}, revision {}, holding {held}", moment.frame, moment.revision);
    lines([place, task(moment.task.as_ref()), lock(moment)])
}

pub fn task(task: Option<&v1::TaskProgress>) -> String {
    let Some(task) = task else { return String::new() };
    let budget = when(task.frame_budget > 0, format!(" of {}", task.frame_budget));
    let done = when(task.done, if task.forfeited { ", forfeited" } else { ", done" });
    format!("score {}, {}{budget} frames used{done}", task.score, task.frames_used)
}

pub fn lock(moment: &v1::Moment) -> String {
    let what = if let Some(crash) = &moment.crash {
        let at = location(crash.location.as_ref());
        format!("the game crashed into rst $38 in frame {}, at {at}", crash.frame)
    } else if let Some(lock) = &moment.lock {
        let at = location(lock.location.as_ref());
        format!("the CPU locked on undefined opcode {:02X} at {at}", lock.opcode)
    } else {
        return String::new();
    };
    format!("{what}; reboot, or restore a checkpoint")
}

pub fn event(event: &v1::Event) -> String {
    let words = match event.kind() {
        v1::EventKind::Log if !event.text.is_empty() => vec![event.text.clone()],
        _ if event.data_json.len() > "{}".len() => {
            vec![event.name.clone(), event.data_json.clone()]
        }
        _ => vec![event.name.clone(), event.text.clone()],
    };
    one_line(&joined(words, " "))
}

pub fn events(events: &[v1::Event]) -> String {
    let shown = events
        .iter()
        .take(SHOWN_EVENTS)
        .map(|shown| format!("  frame {:<6} {}", shown.frame, event(shown)));
    let hidden = events.len().saturating_sub(SHOWN_EVENTS);
    lines(shown.chain([when(hidden > 0, format!("  and {hidden} more; --json shows all"))]))
}

pub fn runtime_errors(errors: &[v1::RuntimeError]) -> String {
    lines(errors.iter().map(|error| {
        let level = level(error);
        let kind = error.kind.replace('_', " ");
        let at = location(error.location.as_ref());
        let times = count(error.count, "time");
        format!("  frame {:<6} runtime {level}: {kind} at {at}, {times}", error.first_frame)
    }))
}

/// What set a crash or a hang off, and the command that says more.
pub fn faults(faults: &[v1::Fault], sources: &Sources, session_id: &str) -> String {
    let more =
        format!("for the backtrace and the last instructions: framestep explain {session_id}");
    let causes = faults.iter().map(|fault| shared::fault(fault, sources));
    lines(causes.chain([when(!faults.is_empty(), more)]))
}

/// `name = value`, one a line.
pub fn values(variables: &[v1::Variable]) -> String {
    lines(variables.iter().map(|read| format!("{} = {}", read.name, read.value_json)))
}

pub fn registers(cpu: &v1::Registers) -> String {
    let shown = |(bit, flag): (usize, char)| if cpu.f & (0x80 >> bit) != 0 { flag } else { '-' };
    let flags: String = "ZNHC".chars().enumerate().map(shown).collect();
    format!("{}  PC {:04X}  {flags}", shared::registers(cpu), cpu.pc)
}

pub fn hex_dump(offset: usize, bytes: &[u8]) -> String {
    let line = |(index, chunk): (usize, &[u8])| {
        let digits = joined(chunk.iter().map(|byte| format!("{byte:02X}")), " ");
        let letters: String = chunk
            .iter()
            .map(|&byte| if (0x20..0x7F).contains(&byte) { byte.into() } else { '.' })
            .collect();
        let address = offset + index * BYTES_PER_LINE;
        format!("{address:04X}  {digits:width$} {letters}", width = 3 * BYTES_PER_LINE)
    };
    lines(bytes.chunks(BYTES_PER_LINE).enumerate().map(line))
}

fn watch(watch: &v1::Watch) -> String {
    let trigger = match &watch.trigger {
        Some(v1::watch::Trigger::Changes(variable)) => variable.clone(),
        Some(v1::watch::Trigger::Reaches(symbol)) => format!("@{symbol}"),
        None => String::new(),
    };
    let name = when(watch.name != trigger.trim_start_matches('@'), &watch.name);
    joined([name, joined([trigger].into_iter().chain(watch.capture.clone()), ",")], "=")
}

pub fn watches(watches: &[v1::Watch]) -> String {
    joined(watches.iter().map(watch), " ")
}

/// How much a recording holds.
pub fn extent(recording: &v1::Recording) -> String {
    let branches = when(recording.branches > 1, count(recording.branches.into(), "branch"));
    let parts = [
        count(recording.frames, "frame"),
        count(recording.entries, "entry"),
        branches,
        bytes(recording.size),
    ];
    joined(parts, ", ")
}

pub fn symbol_files(session: &v1::Session) -> String {
    let describe = |summary: &v1::SymbolFileSummary| {
        let name = summary.file.as_ref().map_or("", |file| &file.name);
        let lines = count(summary.skipped_lines, "line");
        let skipped = when(summary.skipped_lines > 0, format!(", {lines} skipped"));
        format!("{name} ({}{skipped})", count(summary.symbols, "symbol"))
    };
    joined(session.symbol_files.iter().map(describe), ", ")
}

/// A warning when pictures are not from a replay, or from one that differs.
pub fn picture_source(source: Option<&v1::PictureSource>) -> Option<String> {
    match source? {
        source if source.replayed => {
            Some(source.may_be_off.clone()).filter(|text| !text.is_empty())
        }
        source => Some(format!("only the stored pictures were used: {}", source.why_not_replayed)),
    }
}
