//! A step that keyframes cut through is played in pieces, by different threads.

use std::collections::BTreeMap;

use framestep_monitor::Observations;
use framestep_session::{Entry, MAX_STEP_EVENT_BYTES, MAX_STEP_EVENTS, event_bytes};

#[derive(Default)]
pub(super) struct Pieces {
    pub frames: u64,
    events: usize,
    event_bytes: usize,
    is_capped: bool,
    by_offset: BTreeMap<u64, Entry>,
}

impl Pieces {
    pub fn add(&mut self, offset: u64, piece: Entry) {
        self.frames += piece.action.frames();
        self.events += piece.observed.events.len();
        self.event_bytes += piece.observed.events.iter().map(event_bytes).sum::<usize>();
        self.is_capped |= piece.cut.any()
            || self.events > MAX_STEP_EVENTS
            || self.event_bytes > MAX_STEP_EVENT_BYTES;
        self.by_offset.insert(offset, piece);
        if self.is_capped {
            self.by_offset.clear();
        }
    }

    /// What the whole step observed, but with its first piece's action. `None` if the step reached
    /// one of its own caps, since what those keep cannot be told from pieces.
    pub fn join(self) -> Option<Entry> {
        let whole = self.by_offset.into_values().reduce(|mut whole, piece| {
            whole.observed.append(piece.observed);
            whole.progress = piece.progress;
            whole
        });
        whole.filter(|whole| whole.observed.errors.len() < Observations::MAX_ERRORS)
    }
}
