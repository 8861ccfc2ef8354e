//! Counts that are taken before any cap applies, so that a verdict can rest on them.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::{Event, EventKind, Level, RuntimeError};

/// Names and labels are hints for a reader, so only a few short ones are kept.
const MAX_NAMES: usize = 64;
const MAX_NAME_BYTES: usize = 64;

/// Which events to count.
#[derive(Debug, Clone, PartialEq)]
pub enum EventFilter {
    /// Those of this name that have all of these values.
    Named { name: String, data: Map<String, Json> },
    /// Those of this name that are no log line or mark, as a condition counts them.
    Event(String),
    /// Marks with this label.
    Mark(String),
    /// Log lines that hold this text.
    Logged(String),
    /// GB Studio's dialogues that hold this text.
    Said(String),
}

impl EventFilter {
    pub const MAX_COUNT: usize = 4096;

    fn matches(&self, event: &Event) -> bool {
        match self {
            Self::Named { name, data } => {
                let has = |(key, wanted): (&String, &Json)| {
                    event.data.get(key).is_some_and(|actual| same_value(wanted, actual))
                };
                event.name == *name && data.iter().all(has)
            }
            Self::Event(name) => {
                !matches!(event.kind, EventKind::Log | EventKind::Mark) && event.name == *name
            }
            Self::Mark(label) => event.kind == EventKind::Mark && event.text == *label,
            Self::Logged(text) => event.kind == EventKind::Log && event.text.contains(text),
            Self::Said(_) => false,
        }
    }
}

/// As a game sees it: true is 1, 2.0 is 2, and there is no scene before the first.
pub fn same_value(expected: &Json, actual: &Json) -> bool {
    let number = |value: &Json| value.as_f64().or(value.as_bool().map(f64::from));
    match (expected, actual) {
        (Json::Array(a), Json::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_value(a, b))
        }
        (Json::String(text), Json::Null) => text.is_empty(),
        _ if expected.is_i64() && actual.is_i64() => expected == actual,
        _ => number(expected).zip(number(actual)).map_or(expected == actual, |(a, b)| a == b),
    }
}

/// What some frames added up to. Stores keep it as it is, so fields are only ever added.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tally {
    /// One for each filter.
    pub counts: Vec<EventCount>,
    /// The first `@fail`.
    pub fail: Option<Event>,
    pub marks: u64,
    pub errors: ErrorCount,
    pub warnings: ErrorCount,
    /// The first few different names of events, and labels of marks.
    pub names: Vec<String>,
    pub labels: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct EventCount {
    pub count: u64,
    pub last_frame: u64,
    /// Events of the filter's name that came too fast for their data to be compared.
    pub unread: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ErrorCount {
    pub count: u64,
    pub first: Option<RuntimeError>,
}

/// Keeps a [`Tally`] while frames run.
#[derive(Debug, Clone, Default)]
pub struct Tallier {
    filters: Vec<EventFilter>,
    /// The names of the filters that look at data.
    names_with_data: HashSet<String>,
    tally: Tally,
}

impl Tallier {
    pub fn new(filters: Vec<EventFilter>) -> Self {
        let mut names_with_data = HashSet::new();
        for filter in &filters {
            if let EventFilter::Named { name, data } = filter
                && !data.is_empty()
            {
                names_with_data.insert(name.clone());
            }
        }
        let counts = vec![EventCount::default(); filters.len()];
        Self { filters, names_with_data, tally: Tally { counts, ..Tally::default() } }
    }

    pub fn has_failed(&self) -> bool {
        self.tally.fail.is_some()
    }

    pub fn finish(self) -> Tally {
        self.tally
    }

    pub(crate) fn needs_data(&self, name: &str) -> bool {
        self.names_with_data.contains(name)
    }

    pub(crate) fn needs_dialogue(&self) -> bool {
        self.filters.iter().any(|filter| matches!(filter, EventFilter::Said(_)))
    }

    pub(crate) fn add_dialogue(&mut self, frame: u64, words: &str) {
        for (filter, counted) in self.filters.iter().zip(&mut self.tally.counts) {
            if matches!(filter, EventFilter::Said(text) if words.contains(text)) {
                counted.count += 1;
                counted.last_frame = frame;
            }
        }
    }

    pub(crate) fn add_event(&mut self, event: &Event) {
        let tally = &mut self.tally;
        for (filter, counted) in self.filters.iter().zip(&mut tally.counts) {
            if filter.matches(event) {
                counted.count += 1;
                counted.last_frame = event.frame;
            }
        }
        remember(&mut tally.names, &event.name);
        match event.kind {
            EventKind::Fail if tally.fail.is_none() => tally.fail = Some(event.clone()),
            EventKind::Mark => {
                tally.marks += 1;
                remember(&mut tally.labels, &event.text);
            }
            _ => {}
        }
    }

    /// Adds events that are known by their name alone.
    pub(crate) fn add_unread(&mut self, frame: u64, event_name: &str, times: u64) {
        for (filter, counted) in self.filters.iter().zip(&mut self.tally.counts) {
            match filter {
                EventFilter::Named { name, data } if name == event_name && !data.is_empty() => {
                    counted.unread += times
                }
                EventFilter::Named { name, .. } | EventFilter::Event(name)
                    if name == event_name =>
                {
                    counted.count += times;
                    counted.last_frame = frame;
                }
                _ => {}
            }
        }
        remember(&mut self.tally.names, event_name);
    }

    pub(crate) fn errors_of(&mut self, level: Level) -> &mut ErrorCount {
        match level {
            Level::Error => &mut self.tally.errors,
            Level::Warning => &mut self.tally.warnings,
        }
    }
}

fn remember(known: &mut Vec<String>, name: &str) {
    let has_room = known.len() < MAX_NAMES && name.len() <= MAX_NAME_BYTES;
    if has_room && !known.iter().any(|other| other == name) {
        known.push(name.into());
    }
}
