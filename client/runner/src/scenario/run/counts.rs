//! Adds up the daemon's tallies. Verdicts rest on these, since a reply's lists are capped.

use std::collections::{BTreeSet, HashMap, VecDeque};

use framestep_client::v1::{self, event_filter::Subject};
use framestep_monitor::ErrorKind;

const QUOTED_EVENTS: usize = 4;

/// The events since the start of the first set-up.
#[derive(Clone, Default)]
pub struct EventCounts {
    counts: HashMap<v1::EventFilter, v1::EventCount>,
    names: BTreeSet<String>,
    labels: BTreeSet<String>,
    /// The last few that replies listed, of each name that is counted. They only explain a verdict.
    examples: HashMap<String, VecDeque<v1::Event>>,
}

impl EventCounts {
    pub fn add(&mut self, filters: &[v1::EventFilter], tally: &v1::Tally, listed: &[v1::Event]) {
        for (filter, more) in filters.iter().zip(&tally.counts) {
            let total = self.counts.entry(filter.clone()).or_default();
            total.count += more.count;
            total.unread += more.unread;
            total.last_frame = total.last_frame.max(more.last_frame);
            if let Some(Subject::Name(name) | Subject::Event(name)) = &filter.subject {
                self.examples.entry(name.clone()).or_default();
            }
        }
        self.names.extend(tally.names.iter().cloned());
        self.labels.extend(tally.labels.iter().cloned());
        for event in listed {
            if let Some(examples) = self.examples.get_mut(&event.name) {
                examples.push_back(event.clone());
                examples.drain(..examples.len().saturating_sub(QUOTED_EVENTS));
            }
        }
    }

    pub fn of(&self, filter: &v1::EventFilter) -> v1::EventCount {
        self.counts.get(filter).copied().unwrap_or_default()
    }

    pub fn examples(&self, name: &str) -> impl Iterator<Item = &v1::Event> {
        self.examples.get(name).into_iter().flatten()
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.names.iter()
    }

    /// Says so if the filter names what never came, and something spelt almost the same did.
    pub fn near_miss(&self, filter: &v1::EventFilter) -> Option<String> {
        let (noun, wanted, seen) = match filter.subject.as_ref()? {
            Subject::Name(name) | Subject::Event(name) => ("event", name, &self.names),
            Subject::Mark(label) => ("mark", label, &self.labels),
            Subject::Logged(_) | Subject::Said(_) => return None,
        };
        if seen.contains(wanted) || self.of(filter).count > 0 {
            return None;
        }
        let meant = seen.iter().find(|seen| is_misspelling(wanted, seen))?;
        Some(format!("no {noun} was named {wanted:?}; did you mean {meant:?}?"))
    }
}

fn is_misspelling(written: &str, seen: &str) -> bool {
    let digits = |name: &str| name.replace(|c: char| !c.is_ascii_digit(), "");
    let slips = strsim::osa_distance(&written.to_lowercase(), &seen.to_lowercase());
    // `level2` is another event than `level1`, and `hit` than `hat`.
    digits(written) == digits(seen) && slips <= (written.len() / 4).min(2)
}

/// Adds the errors of a later step.
pub fn add_errors(total: &mut v1::ErrorCount, more: Option<&v1::ErrorCount>) {
    let Some(more) = more else { return };
    total.count += more.count;
    if total.first.is_none() {
        total.first = more.first.clone();
    }
}

/// A step's warnings without its possible hangs, since a game's own ending may be one.
pub fn budgeted_warnings(tally: &v1::Tally, listed: &[v1::RuntimeError]) -> v1::ErrorCount {
    let is_hang = |error: &&v1::RuntimeError| kind_of(&error.kind) == Some(ErrorKind::Hang);
    let warnings = listed.iter().filter(|error| !error.is_error);
    let hangs: u64 = warnings.clone().filter(is_hang).map(|hang| hang.count).sum();
    let all = tally.warnings.clone().unwrap_or_default();
    let first = all.first.iter().chain(warnings).find(|error| !is_hang(error)).cloned();
    v1::ErrorCount { count: all.count.saturating_sub(hangs), first }
}

/// `None` for a kind that only a later release knows.
pub fn kind_of(name: &str) -> Option<ErrorKind> {
    serde_json::from_value(name.into()).ok()
}
