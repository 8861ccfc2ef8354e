//! Which presses, events and marks are followed by spikes more often than chance would have it.

use std::collections::BTreeMap;

use framestep_monitor::EventKind;
use serde::Serialize;

use crate::{Playtest, activity::presses, playtest::takes_effect};

/// A spike may begin this many frames after its cause: at once, soon, or after a fade.
const DELAYS: [u64; 3] = [3, 15, 60];
/// Chance is judged by the frames this near to each occurrence. Where spikes come thick anyway,
/// whatever else happens there is thus not blamed.
const NEARBY_FRAMES: u64 = 120;
/// The most often that a report may name any cause by luck.
const SIGNIFICANCE: f64 = 0.01;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Cause {
    /// `input`, `event` or `mark`.
    pub kind: &'static str,
    pub name: String,
    pub frame: u64,
}

impl Cause {
    pub(crate) fn text(&self) -> String {
        format!("{} {}", self.kind, self.name)
    }
}

#[derive(Clone, Copy)]
struct Occurrence {
    frame: u64,
    /// The first frame that it can bear on.
    effective: u64,
}

/// By kind and name, each in order.
fn occurrences(playtest: &Playtest) -> BTreeMap<(&'static str, String), Vec<Occurrence>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for (frame, new) in presses(playtest) {
        all.entry(("input", new.to_string()))
            .or_default()
            .push(Occurrence { frame, effective: frame });
    }
    for event in &playtest.events {
        let key = match event.kind {
            EventKind::Log => continue,
            EventKind::Mark => ("mark", event.text.clone()),
            _ => ("event", event.name.clone()),
        };
        let occurrence = Occurrence { frame: event.frame, effective: takes_effect(event) };
        all.entry(key).or_default().push(occurrence);
    }
    all
}

/// The cause of each spike, given their first frames in order. Where several beat chance, it is the
/// one that does so by the most.
pub(crate) fn causes(playtest: &Playtest, spikes: &[u64]) -> Vec<Option<Cause>> {
    let all = occurrences(playtest);
    let threshold = (SIGNIFICANCE / (all.len() * DELAYS.len()) as f64).ln();
    let mut proven = Vec::new();
    for (key, occurrences) in &all {
        for delay in DELAYS {
            let chance = log_chance(playtest, occurrences, spikes, delay);
            if chance < threshold {
                proven.push((chance, key, occurrences, delay));
            }
        }
    }
    proven.sort_by(|a, b| a.0.total_cmp(&b.0));
    let cause = |&spike: &u64| {
        proven.iter().find_map(|&(_, &(kind, ref name), occurrences, delay)| {
            let before = &occurrences[..occurrences.partition_point(|it| it.effective <= spike)];
            let last = before.last().filter(|last| spike - last.effective <= delay)?;
            Some(Cause { kind, name: name.clone(), frame: last.frame })
        })
    };
    spikes.iter().map(cause).collect()
}

/// The logarithm of a bound on the chance that this many occurrences have a spike within `delay`
/// frames, had each fallen on any frame nearby.
fn log_chance(playtest: &Playtest, occurrences: &[Occurrence], spikes: &[u64], delay: u64) -> f64 {
    let mut trials = 0.0;
    let mut hits = 0.0;
    let mut expected = 0.0;
    let mut free_from = 0;
    for &Occurrence { effective, .. } in occurrences {
        // Occurrences that could share one spike are one trial.
        if effective < free_from {
            continue;
        }
        free_from = effective + delay + 1;
        let first = effective.saturating_sub(NEARBY_FRAMES).max(playtest.run.first_frame + 1);
        let last = (effective + NEARBY_FRAMES).min(playtest.last_frame());
        let followed = frames_followed(spikes, first, last, delay);
        if followed > 0 {
            trials += 1.0;
            hits += frames_followed(spikes, effective, effective, delay) as f64;
            expected += followed as f64 / (last - first + 1) as f64;
        }
    }
    if hits <= expected {
        return 0.0;
    }
    // Chernoff's bound on the tail of a sum of trials.
    let term = |seen: f64, due: f64| if seen > 0.0 { seen * (due / seen).ln() } else { 0.0 };
    term(hits, expected) + term(trials - hits, trials - expected)
}

/// How many of the frames from `first` to `last` have a spike begin within `delay` frames.
fn frames_followed(spikes: &[u64], first: u64, last: u64, delay: u64) -> u64 {
    let later = &spikes[spikes.partition_point(|&spike| spike < first)..];
    let mut uncounted = first;
    let mut count = 0;
    for &spike in later.iter().take_while(|&&spike| spike <= last + delay) {
        let end = spike.min(last) + 1;
        count += end.saturating_sub(uncounted.max(spike.saturating_sub(delay)));
        uncounted = end;
    }
    count
}
