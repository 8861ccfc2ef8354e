//! Reading lines, one or many.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use framestep_types::Console;

use super::{Journal, source::missing};
use crate::{ArchiveError, Line, line_parser::Detail};

/// A line of this many bytes is worth keeping parsed.
const LONG_LINE_BYTES: usize = 16 << 10;

/// Reads ahead, for whoever mostly asks for the next line.
#[derive(Clone, Default)]
pub(crate) struct Reader {
    detail: Detail,
    next: usize,
    ahead: VecDeque<String>,
}

impl Reader {
    pub fn new(detail: Detail) -> Self {
        Self { detail, ..Self::default() }
    }

    /// The text of the first of `entries`.
    fn text(&mut self, journal: &Journal, entries: Range<usize>) -> Result<String, ArchiveError> {
        if !journal.entries().contains(&entries.start) {
            return Err(ArchiveError::in_entry(entries.start, "is past the end".into()));
        }
        if entries.start != self.next || self.ahead.is_empty() {
            let end = entries.end.min(journal.entries().end);
            self.ahead = journal.source.texts(entries.start..end)?.into();
        }
        self.next = entries.start + 1;
        self.ahead.pop_front().ok_or_else(missing)
    }

    /// The first of `entries`.
    pub fn line(
        &mut self,
        journal: &Journal,
        entries: Range<usize>,
    ) -> Result<Arc<Line>, ArchiveError> {
        let entry = entries.start;
        if let Some((at, detail, line)) = &*journal.long_line.lock()
            && *at == entry
            && *detail >= self.detail
        {
            return Ok(line.clone());
        }
        let text = self.text(journal, entries)?;
        let is_long = text.len() >= LONG_LINE_BYTES;
        if is_long {
            *journal.long_line.lock() = None;
        }
        let line = Line::parse_in(&text, self.detail)
            .map_err(|cause| ArchiveError::in_entry(entry, cause))?;
        let line = Arc::new(if journal.console == Console::First { line } else { line.turned() });
        if is_long {
            *journal.long_line.lock() = Some((entry, self.detail, line.clone()));
        }
        Ok(line)
    }
}

impl Journal {
    pub fn line(&self, entry: usize) -> Result<Arc<Line>, ArchiveError> {
        Reader::new(Detail::Full).line(self, entry..entry + 1)
    }

    pub(crate) fn outline(&self, entry: usize) -> Result<Arc<Line>, ArchiveError> {
        Reader::new(Detail::Outline).line(self, entry..entry + 1)
    }

    /// Lines with their indexes. Stop at the first error.
    pub fn read(
        &self,
        entries: Range<usize>,
    ) -> impl Iterator<Item = Result<(usize, Arc<Line>), ArchiveError>> {
        self.read_in(entries, Detail::Full)
    }

    pub(crate) fn read_in(
        &self,
        entries: Range<usize>,
        detail: Detail,
    ) -> impl Iterator<Item = Result<(usize, Arc<Line>), ArchiveError>> {
        let mut reader = Reader::new(detail);
        let end = entries.end;
        entries.map(move |entry| Ok((entry, reader.line(self, entry..end)?)))
    }

    /// Lines as they were stored, without line ends.
    pub fn read_texts(
        &self,
        entries: Range<usize>,
    ) -> impl Iterator<Item = Result<(usize, String), ArchiveError>> {
        let mut reader = Reader::default();
        let end = entries.end;
        entries.map(move |entry| Ok((entry, reader.text(self, entry..end)?)))
    }
}
