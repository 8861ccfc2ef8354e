//! The first release's view of a journal as slices, which loads all of it.

use std::sync::Arc;

use super::{Journal, Position};
use crate::{ArchiveError, Line, error::UNREADABLE};

#[derive(Default)]
pub(super) struct Whole {
    lines: Vec<Line>,
    texts: Vec<Box<str>>,
}

impl Journal {
    fn load(&self) -> Result<Whole, ArchiveError> {
        let mut whole = Whole::default();
        for line in self.read(self.entries()) {
            whole.lines.push(Arc::unwrap_or_clone(line?.1));
        }
        for text in self.read_texts(self.entries()) {
            whole.texts.push(text?.1.into());
        }
        Ok(whole)
    }

    fn whole(&self) -> &Whole {
        self.whole.get_or_init(|| self.load().expect(UNREADABLE))
    }

    #[deprecated = "loads the whole journal, and panics if it cannot; use `read` or `line`"]
    pub fn lines(&self) -> &[Line] {
        &self.whole().lines
    }

    #[deprecated = "loads the whole journal, and panics if it cannot; use `read_texts`"]
    pub fn texts(&self) -> &[Box<str>] {
        &self.whole().texts
    }

    #[deprecated = "panics if the line cannot be read; use `try_end_of`"]
    pub fn end_of(&self, entry: usize) -> Position {
        self.try_end_of(entry).expect(UNREADABLE)
    }
}
