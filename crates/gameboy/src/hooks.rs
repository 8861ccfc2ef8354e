//! The instructions before which a frame can be paused.

use std::collections::BTreeSet;

use framestep_types::Location;

use crate::{Probe, View};

/// A set of places in code. A bank counts only where there is a choice of them.
#[derive(Clone)]
pub struct Hooks {
    places: BTreeSet<Location>,
    /// Whether any bank has one at this address.
    addresses: Box<[bool; 1 << 16]>,
}

impl Default for Hooks {
    fn default() -> Self {
        Self { places: BTreeSet::new(), addresses: Box::new([false; _]) }
    }
}

impl Hooks {
    pub fn insert(&mut self, at: Location) {
        self.places.insert(at);
        self.addresses[usize::from(at.address)] = true;
    }

    pub fn remove(&mut self, at: Location) {
        self.places.remove(&at);
        self.addresses[usize::from(at.address)] =
            self.places.iter().any(|place| place.address == at.address);
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }
}

impl Probe for &Hooks {
    #[inline(always)]
    fn hears_instructions(&self) -> bool {
        false
    }

    #[inline(always)]
    fn may_pause(&self, pc: u16) -> bool {
        self.addresses[usize::from(pc)]
    }

    fn pauses(&self, view: &View) -> bool {
        self.places.contains(&view.location())
    }
}
