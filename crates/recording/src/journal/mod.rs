//! A journal whose chain and shape have been checked. Its lines stay where they are stored, and are
//! read as they are needed.

mod reader;
mod shape;
mod source;
mod spool;
mod whole;

use std::{
    collections::HashMap,
    ops::Range,
    sync::{Arc, OnceLock},
};

use framestep_session::{Paired, Start};
use framestep_types::Console;
use parking_lot::Mutex;

pub(crate) use self::reader::Reader;
pub use self::source::LineSource;
use self::{shape::Shape, source::Chained, spool::SpoolWriter, whole::Whole};
use crate::{ArchiveError, Line, Totals, line_parser::Detail};

const MAX_KNOWN_PLACES: usize = 4_096;

/// The moment after `offset` frames of an entry. For any entry but a step, 0 is after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub entry: usize,
    pub offset: u64,
}

/// What a search needs of a line.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub branch: u32,
    pub start_frame: u64,
    pub frame: u64,
}

/// Never empty: its first line is a start, with a keyframe.
pub struct Journal {
    start: Start,
    totals: Totals,
    end: Position,
    source: Arc<dyn LineSource>,
    /// The one whose entries are outside in its lines, though not in their texts.
    console: Console,
    /// The latest long line. A step that spans many keyframes is asked for again at each.
    long_line: Mutex<Option<(usize, Detail, Arc<Line>)>>,
    /// Searches begin with the same few lines.
    places: Mutex<HashMap<usize, Place>>,
    whole: OnceLock<Whole>,
}

impl Journal {
    /// Stops at the first line that breaks the chain or could not have been recorded. The lines are
    /// kept compressed, in a temporary file if they are many.
    pub fn parse(
        texts: impl IntoIterator<Item = Result<String, ArchiveError>>,
    ) -> Result<Self, ArchiveError> {
        Self::parse_with(texts, |_| Ok(()))
    }

    /// The same, with a further check of each line's outline.
    pub(crate) fn parse_with(
        texts: impl IntoIterator<Item = Result<String, ArchiveError>>,
        mut check: impl FnMut(&Line) -> Result<(), ArchiveError>,
    ) -> Result<Self, ArchiveError> {
        let mut shape = Shape::default();
        let mut spool = SpoolWriter::new()?;
        for text in texts {
            let text = text?;
            check(&shape.add(&text)?)?;
            spool.add(&text)?;
        }
        Self::of_shape(shape, spool.finish()?)
    }

    /// Checks `texts` as [`Journal::parse`] does, and keeps none: `source` gives them again.
    pub fn check(
        texts: impl IntoIterator<Item = Result<String, ArchiveError>>,
        source: impl LineSource + 'static,
    ) -> Result<Self, ArchiveError> {
        let mut shape = Shape::default();
        for text in texts {
            shape.add(&text?)?;
        }
        let source = Chained::new(source, &shape.totals);
        Self::of_shape(shape, source)
    }

    /// A journal that was checked when it was stored, and added up to `totals`. Only its last line is
    /// read now. Each line's link in the chain is checked whenever that line is read.
    pub fn stored(
        start: Start,
        totals: Totals,
        source: impl LineSource + 'static,
    ) -> Result<Self, ArchiveError> {
        let source = Chained::new(source, &totals);
        Self::new(start, totals, source)
    }

    fn of_shape(shape: Shape, source: impl LineSource + 'static) -> Result<Self, ArchiveError> {
        let start = shape.start.ok_or(ArchiveError::Damaged("its journal is empty".into()))?;
        let journal = Self::new(start, shape.totals, source)?;
        for ((from, frame), restore) in shape.restores {
            if journal.place(from)?.frame != frame {
                return Err(ArchiveError::in_entry(restore, shape::malformed(shape::NO_FOLLOW)));
            }
        }
        Ok(journal)
    }

    fn new(
        start: Start,
        totals: Totals,
        source: impl LineSource + 'static,
    ) -> Result<Self, ArchiveError> {
        let last = Position { entry: totals.entries.saturating_sub(1) as usize, offset: 0 };
        let mut journal = Self {
            start,
            totals,
            end: last,
            source: Arc::new(source),
            console: Console::First,
            long_line: Mutex::default(),
            places: Mutex::default(),
            whole: OnceLock::new(),
        };
        journal.end = journal.try_end_of(last.entry)?;
        Ok(journal)
    }

    /// As the other console met it.
    pub(crate) fn turned(&self) -> Self {
        Self {
            start: self.start.clone().turned(),
            totals: self.totals.clone().turned(),
            end: self.end,
            source: self.source.clone(),
            console: self.console.other(),
            long_line: Mutex::default(),
            places: Mutex::default(),
            whole: OnceLock::new(),
        }
    }

    pub fn console(&self) -> Console {
        self.console
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    pub fn totals(&self) -> &Totals {
        &self.totals
    }

    /// The indexes of all its lines.
    pub fn entries(&self) -> Range<usize> {
        0..self.totals.entries as usize
    }

    /// Just after the entry.
    pub fn try_end_of(&self, entry: usize) -> Result<Position, ArchiveError> {
        let place = self.place(entry)?;
        Ok(Position { entry, offset: place.frame - place.start_frame })
    }

    pub fn end(&self) -> Position {
        self.end
    }

    pub(crate) fn place(&self, entry: usize) -> Result<Place, ArchiveError> {
        if let Some(&place) = self.places.lock().get(&entry) {
            return Ok(place);
        }
        let line = self.outline(entry)?;
        let place =
            Place { branch: line.branch, start_frame: line.start_frame(), frame: line.entry.frame };
        let mut places = self.places.lock();
        if places.len() == MAX_KNOWN_PLACES {
            places.clear();
        }
        places.insert(entry, place);
        Ok(place)
    }

    /// The first of `entries` that is `reached`, or their end. All later ones must be reached too.
    pub(crate) fn bisect(
        &self,
        mut entries: Range<usize>,
        reached: impl Fn(Place) -> bool,
    ) -> Result<usize, ArchiveError> {
        while !entries.is_empty() {
            let middle = entries.start.midpoint(entries.end - 1);
            if reached(self.place(middle)?) {
                entries.end = middle;
            } else {
                entries.start = middle + 1;
            }
        }
        Ok(entries.end)
    }
}
