use std::ops::Range;

use framestep_types::ContentHash;

use crate::{ArchiveError, Line, Totals};

/// Where a journal's lines are: a temporary file, or a daemon's store.
pub trait LineSource: Send + Sync {
    /// The first of `entries` and as many of the next as are cheap to read and hold, without line ends.
    fn texts(&self, entries: Range<usize>) -> Result<Vec<String>, ArchiveError>;
}

/// Checks that each line follows from the one before it, and that the last is the one expected.
pub(super) struct Chained<S> {
    source: S,
    entries: usize,
    head: ContentHash,
}

impl<S> Chained<S> {
    pub fn new(source: S, totals: &Totals) -> Self {
        Self { source, entries: totals.entries as usize, head: totals.head }
    }
}

impl<S: LineSource> LineSource for Chained<S> {
    fn texts(&self, entries: Range<usize>) -> Result<Vec<String>, ArchiveError> {
        let mut previous = ContentHash::default();
        if let Some(before) = entries.start.checked_sub(1) {
            let text = self.source.texts(before..entries.start)?.pop().ok_or_else(missing)?;
            let stated = Line::stated_hash(&text);
            previous = stated.map_err(|cause| ArchiveError::in_entry(before, cause))?;
        }
        let texts = self.source.texts(entries.clone())?;
        for (entry, text) in entries.zip(&texts) {
            let hash = Line::check_chain(text, previous);
            previous = hash.map_err(|cause| ArchiveError::in_entry(entry, cause))?;
            if entry + 1 == self.entries && previous != self.head {
                return Err(missing());
            }
        }
        Ok(texts)
    }
}

pub(super) fn missing() -> ArchiveError {
    ArchiveError::Damaged("lines are missing; it may have just been deleted".into())
}
