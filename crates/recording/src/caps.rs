//! How much of each side stream a recording keeps. Verification applies the same caps to its replay.

use std::collections::HashSet;

use framestep_monitor::{ErrorKind, EventKind};
use framestep_session::{Action, Entry};
use framestep_types::Location;

use crate::Totals;

/// The caps hold for each this many frames, an hour of play.
const CAP_FRAMES: u64 = 216_000;
const CAP_SAMPLES: u64 = 20_000;
const CAP_EVENTS: u64 = 10_000;
const CAP_MARKS: u64 = 1_000;
const CAP_ERRORS: u64 = 1_000;

/// What makes an error distinct.
pub(crate) type ErrorKey = (ErrorKind, Location);

pub(crate) fn error_keys(entry: &Entry) -> impl Iterator<Item = ErrorKey> {
    entry.consoles().flat_map(|it| &it.observed.errors).map(|error| (error.kind, error.location))
}

pub(crate) fn hold(totals: &Totals) -> bool {
    totals.consoles().all(|totals| {
        totals.events <= cap(CAP_EVENTS, totals.frames)
            && totals.marks <= cap(CAP_MARKS, totals.frames)
            && totals.samples <= cap(CAP_SAMPLES, totals.frames)
    })
}

fn marks_are_full(totals: &Totals) -> bool {
    totals.consoles().any(|totals| totals.marks >= cap(CAP_MARKS, totals.frames))
}

fn events_are_full(totals: &Totals) -> bool {
    totals.consoles().any(|totals| totals.events >= cap(CAP_EVENTS, totals.frames))
}

/// Whether a caller's mark or event is within its cap.
pub(crate) fn admit(totals: &Totals, note: &Action) -> bool {
    match note {
        Action::Mark { .. } => !marks_are_full(totals),
        Action::Event { .. } => !events_are_full(totals),
        _ => true,
    }
}

pub(crate) fn may_drop_notes(totals: &Totals) -> bool {
    marks_are_full(totals) || events_are_full(totals)
}

/// Cuts what does not fit after the lines that `totals` and `known_errors` sum up, and counts it.
pub(crate) fn apply(entry: &mut Entry, totals: &Totals, known_errors: &mut HashSet<ErrorKey>) {
    let Entry { action, observed, cut, partner, .. } = entry;
    let frames = totals.frames + action.frames();
    let room = |base, used| cap(base, frames).saturating_sub(used);
    let mut events = room(CAP_EVENTS, totals.events);
    let mut marks = room(CAP_MARKS, totals.marks);
    let mut samples = room(CAP_SAMPLES, totals.samples);
    let mut errors = room(CAP_ERRORS, known_errors.len() as u64);
    cut.events += retain(&mut observed.events, |event| {
        take_one(if event.kind == EventKind::Mark { &mut marks } else { &mut events })
    });
    cut.samples += retain(&mut observed.samples, |_| take_one(&mut samples));
    cut.errors += retain(&mut observed.errors, |error| {
        let key = (error.kind, error.location);
        known_errors.contains(&key) || (take_one(&mut errors) && known_errors.insert(key))
    });
    if let Some((entry, totals)) = partner.as_mut().zip(totals.partner.as_ref()) {
        apply(entry, totals, known_errors);
    }
}

fn cap(base: u64, frames: u64) -> u64 {
    base * frames.div_ceil(CAP_FRAMES).max(1)
}

fn take_one(room: &mut u64) -> bool {
    room.checked_sub(1).map(|left| *room = left).is_some()
}

/// Returns how many items went.
fn retain<T>(items: &mut Vec<T>, keep: impl FnMut(&T) -> bool) -> u64 {
    let before = items.len();
    items.retain(keep);
    (before - items.len()) as u64
}
