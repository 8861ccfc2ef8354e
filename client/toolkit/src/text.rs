//! Words and phrases that every front end shows alike.

use std::fmt::{Debug, Display};

use framestep_client::v1;
use framestep_types::Buttons;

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
    if error.is_error { "error" } else { "warning" }
}

/// The buttons that the API's numbers stand for.
pub fn buttons(numbers: &[i32]) -> Buttons {
    framestep_api::buttons_from_wire(numbers).unwrap_or_default()
}

/// `01:4A20 symbol`.
pub fn address(v1::Location { bank, address, symbol }: &v1::Location) -> String {
    format!("{bank:02X}:{address:04X} {symbol}").trim_end().into()
}
