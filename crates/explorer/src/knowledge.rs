//! All that the search has seen, against which a trip judges what is new.

use std::sync::Arc;

use framestep_debugger::footprints_for;
use framestep_gameboy::Footprints;

use crate::{
    pages::Pages,
    plan::Brief,
    scenes::Scenes,
    variables::{Ram, Variables},
};

/// Each turn has it as it stood when the turn was handed out. A part is copied when it changes.
#[derive(Clone)]
pub(crate) struct Knowledge {
    pub footprints: Arc<Footprints>,
    pub variables: Arc<Variables>,
    pub scenes: Arc<Scenes>,
    /// Of places, of the values of wanted variables, and of the looks that were tried for a way out.
    pub visits: Arc<Visits>,
    pub best: f64,
}

impl Knowledge {
    pub fn new(brief: &Brief) -> Self {
        Self {
            footprints: Arc::new(footprints_for(&brief.game)),
            variables: Arc::new(Variables::new(&Ram::of(brief.start.machine()))),
            scenes: Arc::default(),
            visits: Arc::new(Visits(Pages::new(Visits::SLOTS))),
            best: f64::NEG_INFINITY,
        }
    }
}

/// How many trips have met each hash. Hashes share slots, so that it never grows.
#[derive(Clone)]
pub(crate) struct Visits(Pages<u8, 2048>);

impl Visits {
    const SLOTS: usize = 1 << 18;

    pub fn of(&self, hash: u64) -> u8 {
        self.0[hash as usize % Self::SLOTS]
    }

    pub fn add(&mut self, hash: u64) {
        self.0[hash as usize % Self::SLOTS] = self.of(hash).saturating_add(1);
    }
}
