//! A step that keyframes cut through is played in pieces, by different threads.

use std::collections::BTreeMap;

use framestep_monitor::Observations;
use framestep_session::{Entry, EventCap};

pub(super) struct Pieces {
    pub frames: u64,
    event_cap: EventCap,
    is_capped: bool,
    by_offset: BTreeMap<u64, Entry>,
}

impl Pieces {
    pub fn new(analysis_version: u32) -> Self {
        let event_cap = EventCap::new(analysis_version);
        Self { frames: 0, event_cap, is_capped: false, by_offset: BTreeMap::new() }
    }

    pub fn add(&mut self, offset: u64, piece: Entry) {
        self.frames += piece.action.frames();
        self.is_capped |= piece.cut.any()
            || !piece.observed.events.iter().all(|event| self.event_cap.admits(event));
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
