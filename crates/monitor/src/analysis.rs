//! The versions of the rules by which play becomes events, errors and scores.

use std::ops::RangeInclusive;

use framestep_symbols::Symbols;
use framestep_types::Location;

/// Rises when a release would derive other [`Observations`](crate::Observations) from the same play.
pub const ANALYSIS_VERSION: u32 = Analysis::V2 as u32;
/// Those that a monitor can follow, so that older recordings are still compared in full.
pub const ANALYSIS_VERSIONS: RangeInclusive<u32> = Analysis::V1 as u32..=ANALYSIS_VERSION;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Analysis {
    V1 = 1,
    /// Conditions count the events past a frame's cap, and marks have a cap of their own. A crash
    /// is one error. Names stop at vectors and empty ROM. Messages take BGB's expressions.
    /// Hangs, failed asserts and crash handlers are errors. A rumble motor makes events.
    #[default]
    V2 = 2,
}

impl Analysis {
    pub fn numbered(version: u32) -> Option<Self> {
        [Self::V1, Self::V2].into_iter().find(|&known| known as u32 == version)
    }

    pub fn name(self, symbols: &Symbols, at: Location, rom: &[u8]) -> Option<String> {
        match self {
            Self::V1 => symbols.describe(at),
            Self::V2 => symbols.code_at(at, rom).map(|place| place.to_string()),
        }
    }
}
