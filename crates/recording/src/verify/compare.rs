//! What the archive holds, beside what the replay gave.

use std::collections::HashSet;

use framestep_monitor::Observations;
use framestep_session::{Entry, State};

use crate::{
    Archive, Line, ReplayError, Totals,
    caps::{self, ErrorKey},
    replay::differs,
};

/// Cuts `replayed` as the recorder would have after the lines that `totals` and `known_errors` sum
/// up. What is left, and the counts of what went, must be the stored line's.
pub(super) fn check_line(
    index: usize,
    line: &Line,
    mut replayed: Entry,
    totals: &Totals,
    known_errors: &mut HashSet<ErrorKey>,
) -> Result<(), ReplayError> {
    caps::apply(&mut replayed, totals, known_errors);
    let mut fields = entry_differences(&line.entry, &replayed);
    fields.extend(
        (line.dropped_notes > 0 && !caps::may_drop_notes(totals)).then_some("dropped_notes"),
    );
    differs(index, line.entry.frame, fields)
}

fn entry_differences(stored: &Entry, replayed: &Entry) -> Vec<&'static str> {
    // Every field is named, so that a new one cannot go uncompared. The action is what was played,
    // and the replay checks the frame and digests as it goes.
    let Entry { action: _, frame: _, digests: _, observed, cut, progress, partner } = stored;
    let Observations { events, errors, load, samples, pad_read, dropped } = observed;
    let ours = &replayed.observed;
    let mut partners = partner.iter().zip(&replayed.partner);
    let checks = [
        ("events", *events == ours.events),
        ("counters", *samples == ours.samples),
        ("errors", *errors == ours.errors),
        ("cut", *cut == replayed.cut),
        ("dropped", *dropped == ours.dropped),
        ("load", *load == ours.load),
        ("pad_read", *pad_read == ours.pad_read),
        ("score", *progress == replayed.progress),
        ("partner", partners.all(|(stored, ours)| entry_differences(stored, ours).is_empty())),
    ];
    checks.into_iter().filter(|(_, same)| !same).map(|(name, _)| name).collect()
}

/// For a state that the recording made itself.
pub(super) fn state_differences(
    archive: &Archive,
    stored: &State,
    replayed: &State,
) -> Vec<&'static str> {
    let mut fields = stored.differences(replayed, true);
    if stored.emulation_revision != archive.journal().start().emulation_revision {
        fields.push("emulation_revision");
    }
    fields
}
