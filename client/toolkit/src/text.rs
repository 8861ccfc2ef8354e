//! Words and phrases that every front end shows alike.

use std::{
    collections::HashSet,
    fmt::{Debug, Display},
};

use framestep_client::v1;
use framestep_types::Buttons;

use crate::sources::Sources;

/// Fewer calls than this, all of them shown already, are not worth folding.
const SHORTEST_FOLD: usize = 3;
/// The CPU goes on after a warning, so less of what led up to it matters.
const WARNING_INSTRUCTIONS: usize = 4;
/// A line of source may be a whole table.
const SHOWN_SOURCE_LETTERS: usize = 160;

/// The parts that are not empty, one under another.
pub fn lines(parts: impl IntoIterator<Item = String>) -> String {
    joined(parts, "\n")
}

pub fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

pub fn when(condition: bool, text: impl Into<String>) -> String {
    if condition { text.into() } else { String::new() }
}

/// The items, with commas between them.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `1 frame`, `2 frames`, `3 branches`, `4 entries`.
pub fn count(number: u64, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ies"),
        None if noun.ends_with("ch") => format!("{number} {noun}es"),
        None => format!("{number} {noun}s"),
    }
}

/// A value of one of the API's enums: `CpuLocked` is `cpu_locked`.
pub fn word(value: impl Debug) -> String {
    let mut word = String::new();
    for letter in format!("{value:?}").chars() {
        if letter.is_uppercase() && !word.is_empty() {
            word.push('_');
        }
        word.push(letter.to_ascii_lowercase());
    }
    word
}

/// The same with hyphens: `cpu-locked`.
pub fn hyphenated(value: impl Debug) -> String {
    word(value).replace('_', "-")
}

pub fn outcome(outcome: v1::Outcome) -> Option<String> {
    (outcome != v1::Outcome::Unspecified).then(|| hyphenated(outcome))
}

pub fn level(error: &v1::RuntimeError) -> &'static str {
    level_word(error.is_error)
}

pub fn level_word(is_error: bool) -> &'static str {
    if is_error { "error" } else { "warning" }
}

/// The buttons that the API's numbers stand for.
pub fn buttons(numbers: &[i32]) -> Buttons {
    framestep_api::buttons_from_wire(numbers).unwrap_or_default()
}

/// `01:4A20 symbol`.
pub fn address(v1::Location { bank, address, symbol }: &v1::Location) -> String {
    format!("{bank:02X}:{address:04X} {symbol}").trim_end().into()
}

/// `01:4A20 (symbol)`, or nothing.
pub fn location(location: Option<&v1::Location>) -> String {
    let Some(at) = location else { return String::new() };
    let symbol = when(!at.symbol.is_empty(), format!(" ({})", at.symbol));
    format!("{:02X}:{:04X}{symbol}", at.bank, at.address)
}

/// Each line, two spaces further in.
pub fn indent(text: &str) -> String {
    lines(text.lines().map(|line| format!("  {line}")))
}

/// A heading over indented text, or nothing when there is no text.
pub fn section(heading: &str, body: &str) -> String {
    when(!body.is_empty(), format!("{heading}:\n{}", indent(body)))
}

/// `player.c:42`, or nothing.
pub fn file_and_line(place: &v1::Place) -> String {
    when(!place.file.is_empty(), format!("{}:{}", place.file, place.line))
}

/// `01:4A20 update_player+$1F (player.c:42)`, as far as that is known.
pub fn place(place: &v1::Place) -> String {
    let line = when(!place.file.is_empty(), format!("({})", file_and_line(place)));
    joined([format!("{:02X}:{:04X}", place.bank, place.address), place.symbol.clone(), line], " ")
}

/// The text of a place's line, cut to a length that can be shown.
pub fn source_line(place: &v1::Place, sources: &Sources) -> Option<String> {
    let line = sources.line_of(place)?;
    Some(match line.char_indices().nth(SHOWN_SOURCE_LETTERS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    })
}

/// A place, over the text of its line.
pub fn quoted_place(at: &v1::Place, sources: &Sources) -> String {
    let quote = source_line(at, sources).map(|line| format!("  {} | {line}", at.line));
    lines([place(at), quote.unwrap_or_default()])
}

/// A place a line, innermost first, with the first one's source. A recursion is shown once.
pub fn backtrace(places: &[v1::Place], sources: &Sources) -> String {
    let Some((first, mut callers)) = places.split_first() else { return String::new() };
    let mut shown = vec![quoted_place(first, sources)];
    let mut seen = HashSet::new();
    while let Some(caller) = callers.first() {
        let is_repeat = |call: &&v1::Place| seen.contains(&(call.bank, call.address));
        let repeats = callers.iter().take_while(is_repeat).count();
        if repeats >= SHORTEST_FOLD {
            // No count is given, since a very deep backtrace comes without its middle.
            shown.push("... and so on, recursively".into());
            callers = &callers[repeats..];
        } else {
            shown.push(format!("from {}", place(caller)));
            seen.insert((caller.bank, caller.address));
            callers = &callers[1..];
        }
    }
    lines(shown)
}

/// `AF 0180  BC 0013  DE 00D8  HL 014D  SP FFFE`.
pub fn registers(v1::Registers { a, f, b, c, d, e, h, l, sp, .. }: &v1::Registers) -> String {
    format!(
        "AF {a:02X}{f:02X}  BC {b:02X}{c:02X}  DE {d:02X}{e:02X}  HL {h:02X}{l:02X}  SP {sp:04X}"
    )
}

/// One a line, in columns: the place, the instruction, and the registers before it or else its bytes.
pub fn instructions(instructions: &[v1::Instruction]) -> Vec<String> {
    let nowhere = v1::Place::default();
    let symbols = instructions.iter().flat_map(|one| &one.at).map(|at| at.symbol.len());
    let symbol_width = symbols.max().unwrap_or(0);
    let text_width = instructions.iter().map(|one| one.text.len()).max().unwrap_or(0);
    let row = |one: &v1::Instruction| {
        let at = one.at.as_ref().unwrap_or(&nowhere);
        let code = || format!("{:6}", hex::encode_upper(&one.code));
        let columns = [
            format!("{:02X}:{:04X}", at.bank, at.address),
            format!("{:symbol_width$}", at.symbol),
            format!("{:text_width$}", one.text),
            one.registers.as_ref().map_or_else(code, registers),
            file_and_line(at),
        ];
        joined(columns, "  ").trim_end().into()
    };
    instructions.iter().map(row).collect()
}

/// A disassembly, with its place marked and each line of source over its instructions.
pub fn listing(code: &v1::DisassembleResponse, sources: &Sources) -> Vec<String> {
    let address = |at: &Option<v1::Place>| at.as_ref().map(|at| at.address);
    let mut rows = Vec::new();
    let mut last_line = String::new();
    for (one, row) in code.instructions.iter().zip(instructions(&code.instructions)) {
        if let Some(at) = one.at.as_ref().filter(|at| file_and_line(at) != last_line) {
            last_line = file_and_line(at);
            rows.extend(source_line(at, sources).map(|line| format!("  ; {line}")));
        }
        let mark = if address(&one.at) == address(&code.place) { '>' } else { ' ' };
        rows.push(format!("{mark} {row}"));
    }
    rows
}

/// `frame 311: 3 -> 255, by 00:0A12 hurt+$1F (player.c:42)`.
pub fn write(write: &v1::MemoryWrite) -> String {
    let started = when(write.by() != v1::Writer::Cpu, writer(write) + ", started at ");
    let by = write.at.as_ref().map_or_else(|| writer(write), |at| started + &place(at));
    format!("{}, by {by}", change(write))
}

/// The same over its backtrace.
pub fn write_in_full(write: &v1::MemoryWrite, sources: &Sources) -> String {
    let by = when(write.by() != v1::Writer::Cpu, format!(", by {}", writer(write)));
    let calls = if write.backtrace.is_empty() { write.at.as_slice() } else { &write.backtrace };
    lines([change(write) + &by, indent(&backtrace(calls, sources))])
}

fn change(write: &v1::MemoryWrite) -> String {
    format!("frame {}: {} -> {}", write.frame, write.from_json, write.to_json)
}

fn writer(write: &v1::MemoryWrite) -> String {
    match write.by() {
        v1::Writer::Cpu | v1::Writer::Unspecified => "the CPU",
        v1::Writer::OamDma => "OAM DMA",
        v1::Writer::VramDma => "VRAM DMA",
        v1::Writer::Poke => "a poke",
        v1::Writer::Reboot => "a reboot",
    }
    .into()
}

/// `error in frame 312: stack overflow`.
pub fn fault_heading(fault: &v1::Fault) -> String {
    let kind = fault.kind.replace('_', " ");
    format!("{} in frame {}: {kind}", level_word(fault.is_error), fault.frame)
}

fn cause_heading(fault: &v1::Fault) -> String {
    let likely = when(!fault.cause_is_certain, "likely ");
    format!("{likely}cause, in frame {}", fault.cause_frame)
}

/// A few lines: what happened, and the place that set it off.
pub fn fault(fault: &v1::Fault, sources: &Sources) -> String {
    let cause = |cause| format!("{}: {}", cause_heading(fault), quoted_place(cause, sources));
    let body = lines([fault.sentence.clone(), fault.cause.as_ref().map(cause).unwrap_or_default()]);
    lines([fault_heading(fault), indent(&body)])
}

/// The same with its backtraces and its last instructions.
pub fn fault_in_full(fault: &v1::Fault, sources: &Sources) -> String {
    let cause = if fault.cause_backtrace.is_empty() {
        fault.cause.as_slice()
    } else {
        &fault.cause_backtrace
    };
    let last_write = fault.last_write.as_ref().map(|write| {
        let target = write.target.as_ref().map(place).unwrap_or_default();
        format!("last write to {target}, in {}", write_in_full(write, sources))
    });
    let ran = &fault.instructions;
    let skipped = if fault.is_error { 0 } else { ran.len().saturating_sub(WARNING_INSTRUCTIONS) };
    let body = lines([
        fault.sentence.clone(),
        section(&cause_heading(fault), &backtrace(cause, sources)),
        last_write.unwrap_or_default(),
        when(
            !are_same_calls(cause, &fault.backtrace),
            section("backtrace", &backtrace(&fault.backtrace, sources)),
        ),
        section("last instructions", &lines(instructions(&ran[skipped..]))),
    ]);
    lines([fault_heading(fault), indent(&body)])
}

/// Whether two backtraces differ at most within their first line of source.
pub fn are_same_calls(one: &[v1::Place], other: &[v1::Place]) -> bool {
    let (Some((first, callers)), Some((other_first, other_callers))) =
        (one.split_first(), other.split_first())
    else {
        return one == other;
    };
    let same_line = first.line > 0 && file_and_line(first) == file_and_line(other_first);
    (first == other_first || same_line) && callers == other_callers
}

/// `frames 0 to 600`, and what lies before them if that was not looked at.
pub fn searched(searched: Option<&v1::Searched>) -> String {
    let searched = searched.copied().unwrap_or_default();
    let before = match searched {
        v1::Searched { has_earlier_frames: true, .. } => " (earlier ones were not looked at)",
        v1::Searched { from_power_on: false, .. } => " (earlier ones were not kept)",
        _ => "",
    };
    format!("frames {} to {}{before}", searched.from_frame, searched.to_frame)
}

/// `start:2 right+a:12`.
pub fn inputs(inputs: &[framestep_types::Input]) -> String {
    joined(inputs.iter().map(ToString::to_string), " ")
}
