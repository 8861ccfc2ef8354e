//! A step that keyframes cut through is played in pieces, by different threads.

use std::collections::BTreeMap;

use framestep_monitor::Observations;
use framestep_session::{Entry, EventCap, Start};

pub(super) struct Pieces {
    pub frames: u64,
    /// One for each console.
    event_caps: [EventCap; 2],
    is_capped: bool,
    by_offset: BTreeMap<u64, Entry>,
}

impl Pieces {
    pub fn new(start: &Start) -> Self {
        let cap = EventCap::new(start.analysis_version).halved_if(start.partner.is_some());
        let event_caps = [cap.clone(), cap];
        Self { frames: 0, event_caps, is_capped: false, by_offset: BTreeMap::new() }
    }

    pub fn add(&mut self, offset: u64, piece: Entry) {
        self.frames += piece.action.frames();
        for (piece, cap) in piece.consoles().zip(&mut self.event_caps) {
            self.is_capped |=
                piece.cut.any() || !piece.observed.events.iter().all(|event| cap.admits(event));
        }
        self.by_offset.insert(offset, piece);
        if self.is_capped {
            self.by_offset.clear();
        }
    }

    /// What the whole step observed, but with its first piece's action. `None` if the step reached
    /// one of its own caps, since what those keep cannot be told from pieces.
    pub fn join(self) -> Option<Entry> {
        let whole = self.by_offset.into_values().reduce(|mut whole, piece| {
            append(&mut whole, piece);
            whole
        });
        let is_whole = |entry: &Entry| entry.observed.errors.len() < Observations::MAX_ERRORS;
        whole.filter(|whole| whole.consoles().all(is_whole))
    }
}

fn append(whole: &mut Entry, piece: Entry) {
    whole.observed.append(piece.observed);
    whole.progress = piece.progress;
    if let Some((whole, piece)) = whole.partner.as_mut().zip(piece.partner) {
        append(whole, *piece);
    }
}
