//! A scenario file's text, and places in it.

use std::{
    ops::Range,
    path::{Component, Path, PathBuf},
};

use framestep_client::read_limited;
use toml::Spanned;

use super::format::File;
use crate::{
    scenario::{Place, Problem, problem::Checked},
    toml_file,
};

const MAX_BYTES: u64 = 1 << 20;
/// The most of a line that a place keeps.
const KEPT_CHARS: usize = 1_000;

pub struct Source {
    pub path: PathBuf,
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn read(path: &Path, named_at: &Place) -> Checked<Self> {
        let bytes =
            read_limited(path, "a scenario", MAX_BYTES).map_err(|error| named_at.problem(error))?;
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| {
            Place::whole(path)
                .problem("this is not UTF-8 text, which TOML must be; save it as UTF-8")
        })?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let line_starts =
            std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(Self { path: path.into(), text, line_starts })
    }

    pub fn parse(&self) -> Checked<File> {
        toml_file::parse(&self.text)
            .map_err(|(offset, message)| self.place_at(offset).problem(message))
    }

    pub fn place_at(&self, offset: usize) -> Place {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let start = self.line_starts[line - 1];
        let source =
            self.text[start..].chars().take_while(|&c| c != '\n').take(KEPT_CHARS).collect();
        Place {
            line,
            column: self.text[start..offset].chars().count() + 1,
            source,
            ..Place::whole(&self.path)
        }
    }

    pub fn place<T>(&self, value: &Spanned<T>) -> Place {
        self.place_at(value.span().start)
    }

    /// Where `part` is first written in a value, or failing that the value's own place.
    pub fn place_of(&self, value: Range<usize>, part: &str) -> Place {
        self.place_at(
            value.start + self.text.get(value).and_then(|written| written.find(part)).unwrap_or(0),
        )
    }

    /// The place of a byte of a string, as nearly as its escapes allow.
    pub fn place_in(&self, span: Range<usize>, string: &str, offset: usize) -> Place {
        match self.text.get(span.clone()).and_then(|written| written.find(string)) {
            Some(start) => self.place_at(span.start + start + offset),
            None => self.place_at(span.start),
        }
    }

    pub fn problem<T>(&self, value: &Spanned<T>, message: impl ToString) -> Box<Problem> {
        self.place(value).problem(message)
    }

    /// A path that the file names. Either slash will do, so that one file serves on every system.
    pub fn resolve(&self, written: &str) -> PathBuf {
        tidy(&self.path.with_file_name("").join(written.replace('\\', "/")))
    }
}

/// Without `./` and `folder/..`, where that names the same file.
pub fn tidy(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if short.file_name().is_some() && !short.is_symlink() => {
                _ = short.pop()
            }
            _ => short.push(part),
        }
    }
    short
}
