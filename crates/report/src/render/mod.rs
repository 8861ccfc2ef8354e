//! Reports as text and pages. The layouts build a [`Document`]; only it and the templates write markup.

mod comparison;
mod document;
pub mod html;
mod plot;
mod report;

pub(crate) use comparison::comparison;
pub(crate) use report::report;

pub(crate) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports have only text keys") + "\n"
}

/// `1 spike`, `2 spikes`.
pub(crate) fn count(number: impl ToString, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}
