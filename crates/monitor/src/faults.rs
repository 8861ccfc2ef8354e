//! The runtime errors of one frame.

use framestep_symbols::Symbols;
use framestep_types::Location;

use crate::{ErrorKind, Observations, RuntimeError};

const MAX_PLACES_A_FRAME: usize = 32;

#[derive(Default)]
pub(crate) struct Faults {
    seen: Vec<(ErrorKind, Location, u64)>,
    dropped: u64,
    /// The crashes that go on in this frame, each with where it began.
    pub crashes: Vec<(ErrorKind, Location)>,
    pub earlier_crashes: Vec<(ErrorKind, Location)>,
}

impl Faults {
    #[cold]
    #[inline(never)]
    pub fn note(&mut self, kind: ErrorKind, at: Location) {
        self.note_times(kind, at, 1);
    }

    pub fn note_times(&mut self, kind: ErrorKind, at: Location, count: u64) {
        match self.seen.iter().position(|&(known, place, _)| (known, place) == (kind, at)) {
            Some(index) => self.seen[index].2 += count,
            // Warnings must not crowd out an error.
            None if self.seen.iter().filter(|seen| seen.0 == kind).count() < MAX_PLACES_A_FRAME => {
                self.seen.push((kind, at, count));
            }
            None => self.dropped += count,
        }
    }

    /// A CPU that has run off visits thousands of addresses. That is one error, at the place
    /// where it began, counted once for each frame that it lasts.
    #[cold]
    #[inline(never)]
    pub fn note_crash(&mut self, kind: ErrorKind, at: Location) {
        let origin = |crashes: &[(ErrorKind, Location)]| {
            crashes.iter().find(|crash| crash.0 == kind).map(|crash| crash.1)
        };
        if origin(&self.crashes).is_none() {
            let at = origin(&self.earlier_crashes).unwrap_or(at);
            self.crashes.push((kind, at));
            self.note(kind, at);
        }
    }

    pub fn report(&self, frame: u64, symbols: &Symbols, out: &mut Observations) {
        for &(kind, location, count) in &self.seen {
            out.count_error(kind, location, count, || RuntimeError {
                level: kind.level(),
                kind,
                location,
                symbol: symbols.describe(location),
                count,
                first_frame: frame,
            });
        }
        out.dropped.errors += self.dropped;
    }
}
