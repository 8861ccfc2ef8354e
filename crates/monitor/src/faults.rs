//! The runtime errors of one frame.

use framestep_symbols::Symbols;
use framestep_types::Location;
use serde::{Deserialize, Serialize};

use crate::{ErrorKind, Hang, Level, Observations, RuntimeError, Tallier, analysis::Analysis};

const MAX_PLACES_A_FRAME: usize = 32;

/// The CPU ran into `FF` bytes and began to loop on `rst $38`, whose pushes overwrite all of RAM.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crash {
    /// The first `FF` that it executed.
    pub location: Location,
    pub frame: u64,
}

#[derive(Default)]
pub(crate) struct Faults {
    frame: u64,
    analysis: Analysis,
    seen: Vec<(ErrorKind, Location, u64)>,
    /// The hang among them is not proved.
    doubtful_hang: bool,
    /// Those at further places, by kind.
    dropped: Vec<(ErrorKind, u64)>,
    /// The crashes that go on in this frame, each with where it began.
    pub crashes: Vec<(ErrorKind, Location)>,
    earlier_crashes: Vec<(ErrorKind, Location)>,
    /// All that goes wrong after it is its doing, and is not reported.
    pub rst38_loop: Option<Crash>,
}

impl Faults {
    #[inline(always)]
    pub fn new(
        frame: u64,
        analysis: Analysis,
        earlier_crashes: Vec<(ErrorKind, Location)>,
        rst38_loop: Option<Crash>,
    ) -> Self {
        Self { frame, analysis, earlier_crashes, rst38_loop, ..Self::default() }
    }

    #[cold]
    #[inline(never)]
    pub fn note(&mut self, kind: ErrorKind, at: Location) {
        if self.rst38_loop.is_none() {
            self.note_times(kind, at, 1);
        }
    }

    pub fn note_times(&mut self, kind: ErrorKind, at: Location, count: u64) {
        match self.seen.iter().position(|&(known, place, _)| (known, place) == (kind, at)) {
            Some(index) => self.seen[index].2 += count,
            // Warnings must not crowd out an error.
            None if self.seen.iter().filter(|seen| seen.0 == kind).count() < MAX_PLACES_A_FRAME => {
                self.seen.push((kind, at, count));
            }
            None => match self.dropped.iter_mut().find(|(known, _)| *known == kind) {
                Some((_, dropped)) => *dropped += count,
                None => self.dropped.push((kind, count)),
            },
        }
    }

    /// A CPU that has run off visits thousands of addresses. That is one error, at the place
    /// where it began. Version 1 counted it again in each frame that it lasted.
    #[cold]
    #[inline(never)]
    pub fn note_crash(&mut self, kind: ErrorKind, at: Location) {
        let origin = |crashes: &[(ErrorKind, Location)]| {
            crashes.iter().find(|crash| crash.0 == kind).map(|crash| crash.1)
        };
        if self.rst38_loop.is_some() || origin(&self.crashes).is_some() {
            return;
        }
        let earlier = origin(&self.earlier_crashes);
        let at = earlier.unwrap_or(at);
        if earlier.is_none() || self.analysis == Analysis::V1 {
            self.note(kind, at);
        }
        if kind == ErrorKind::Rst38Loop && self.analysis > Analysis::V1 {
            self.rst38_loop = Some(Crash { location: at, frame: self.frame });
        } else {
            self.crashes.push((kind, at));
        }
    }

    #[cold]
    #[inline(never)]
    pub fn note_crash_handler(&mut self, at: Location) {
        if self.analysis > Analysis::V1 {
            self.note(ErrorKind::CrashScreen, at);
        }
    }

    pub fn note_hang(&mut self, hang: &Hang) {
        self.doubtful_hang = hang.level() == Level::Warning;
        self.note(hang.kind, hang.at);
    }

    pub fn has_fatal(&self) -> bool {
        self.seen.iter().any(|(kind, ..)| kind.is_fatal())
    }

    fn level(&self, kind: ErrorKind) -> Level {
        if kind == ErrorKind::Hang && self.doubtful_hang { Level::Warning } else { kind.level() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.seen.is_empty()
    }

    pub fn report(
        &self,
        symbols: &Symbols,
        rom: &[u8],
        out: &mut Observations,
        tallier: Option<&mut Tallier>,
    ) {
        let error = |(kind, location, count): (ErrorKind, Location, u64)| RuntimeError {
            level: self.level(kind),
            kind,
            location,
            symbol: self.analysis.name(symbols, location, rom),
            count,
            first_frame: self.frame,
        };
        for seen @ (kind, location, count) in self.seen.iter().copied() {
            out.count_error((kind, self.level(kind), location), count, || error(seen));
        }
        out.dropped.errors += self.dropped.iter().map(|(_, count)| count).sum::<u64>();

        let Some(tallier) = tallier else { return };
        for seen @ (kind, _, count) in self.seen.iter().copied() {
            let total = tallier.errors_of(self.level(kind));
            total.count += count;
            total.first.get_or_insert_with(|| error(seen));
        }
        for &(kind, count) in &self.dropped {
            tallier.errors_of(kind.level()).count += count;
        }
    }
}
