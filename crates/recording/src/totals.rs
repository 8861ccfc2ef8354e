use framestep_monitor::{CounterSample, Dropped, EventKind, FrameEnd};
use framestep_session::{Action, Entry, KEYFRAME_PERIOD, Outcome, Paired, TaskProgress};
use framestep_types::ContentHash;
use serde::{Deserialize, Serialize};

use crate::Line;

/// What a journal adds up to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub entries: u64,
    /// The last line's hash.
    pub head: ContentHash,
    /// Played on all branches together.
    pub frames: u64,
    /// The last line's.
    pub branch: u32,
    pub events: u64,
    pub marks: u64,
    pub samples: u64,
    /// Occurrences of runtime errors and warnings.
    pub errors: u64,
    /// Items of the side streams that a cap turned away.
    pub dropped_items: u64,
    pub dropped_frames: u64,
    pub latest_sample: Option<CounterSample>,
    pub progress: Option<TaskProgress>,
    pub sealed: bool,
    pub outcome: Option<Outcome>,
    pub reason: String,
    /// The other console's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partner: Option<Box<Totals>>,
}

impl Paired for Totals {
    fn partner_mut(&mut self) -> &mut Option<Box<Self>> {
        &mut self.partner
    }
}

impl Totals {
    pub(crate) fn add(&mut self, line: &Line, hash: ContentHash) {
        self.add_entry(line, &line.entry, hash);
        if let Some(entry) = &line.entry.partner {
            self.partner.get_or_insert_default().add_entry(line, entry, hash);
        }
    }

    /// Its own, and then any partner's.
    pub(crate) fn consoles(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.partner.as_deref())
    }

    fn add_entry(&mut self, line: &Line, entry: &Entry, hash: ContentHash) {
        (self.head, self.branch, self.progress) = (hash, line.branch, entry.progress);
        self.entries += 1;
        self.frames += entry.action.frames();
        // What the caller notes counts for both consoles.
        match &line.entry.action {
            Action::Mark { .. } => self.marks += 1,
            Action::Event { .. } => self.events += 1,
            Action::Stop { outcome, reason } => {
                (self.sealed, self.outcome, self.reason) = (true, *outcome, reason.clone())
            }
            _ => {}
        }
        let observed = &entry.observed;
        let marks =
            observed.events.iter().filter(|event| event.kind == EventKind::Mark).count() as u64;
        self.marks += marks;
        self.events += observed.events.len() as u64 - marks;
        self.samples += observed.samples.len() as u64;
        self.errors =
            observed.errors.iter().map(|error| error.count).fold(self.errors, u64::saturating_add);
        let dropped = [entry.cut, observed.dropped]
            .map(|Dropped { events, errors, samples }| [events, errors, samples]);
        let dropped = dropped.into_iter().flatten().chain([line.dropped_notes]);
        self.dropped_items = dropped.fold(self.dropped_items, u64::saturating_add);
        self.dropped_frames +=
            observed.load.iter().filter(|load| load.end() == FrameEnd::Dropped).count() as u64;
        if let Some(sample) = observed.samples.last() {
            self.latest_sample = Some(sample.clone());
        }
    }

    /// How many frames into the next step a keyframe is due.
    pub fn frames_to_keyframe(&self) -> u64 {
        KEYFRAME_PERIOD - self.frames % KEYFRAME_PERIOD
    }
}
