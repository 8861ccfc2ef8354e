//! Where a replay of an older emulation revision's recording parted from it.

use std::{
    ops::RangeInclusive,
    sync::{Arc, Mutex, PoisonError},
};

use framestep_gameboy::EMULATION_REVISION;

use crate::Archive;

const MOST_NAMED: usize = 4;

/// The frames that may be off. Clones share them, as the copies of one replay do.
#[derive(Clone)]
pub struct Doubts {
    revision: u32,
    frames: Arc<Mutex<Vec<RangeInclusive<u64>>>>,
}

impl Doubts {
    pub fn about(archive: &Archive) -> Self {
        Self { revision: archive.journal().start().emulation_revision, frames: Arc::default() }
    }

    /// Under the recording's own revision, a difference is an error.
    pub(crate) fn are_allowed(&self) -> bool {
        self.revision < EMULATION_REVISION
    }

    pub(crate) fn add(&self, frames: RangeInclusive<u64>) {
        let mut known = self.frames.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut first, mut last) = frames.into_inner();
        known.retain(|other| {
            let touches = *other.start() <= last + 1 && first <= other.end() + 1;
            if touches {
                (first, last) = (first.min(*other.start()), last.max(*other.end()));
            }
            !touches
        });
        known.push(first..=last);
        known.sort_by_key(|frames| *frames.start());
    }

    /// A sentence on those among `shown`, if there are any.
    pub fn describe(&self, shown: &[RangeInclusive<u64>]) -> Option<String> {
        let known = self.frames.lock().unwrap_or_else(PoisonError::into_inner);
        let overlaps = shown.iter().flat_map(|shown| {
            known.iter().map(|off| *off.start().max(shown.start())..=*off.end().min(shown.end()))
        });
        let mut named: Vec<_> = overlaps
            .filter(|frames| !frames.is_empty())
            .map(|frames| format!("{} to {}", frames.start(), frames.end()))
            .collect();
        if named.len() > MOST_NAMED {
            named.splice(MOST_NAMED - 1..named.len() - 1, ["others".into()]);
        }
        (!named.is_empty()).then(|| {
            format!(
                "frames {} may be off: they were recorded under emulation revision {}, and a \
                 replay under revision {EMULATION_REVISION} differs there",
                named.join(", "),
                self.revision
            )
        })
    }
}
