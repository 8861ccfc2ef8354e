//! Hardware test ROMs, judged by their screens.

use std::path::{Path, PathBuf};

use framestep_types::{Model, Screen, game_seconds};

use crate::{Failure, picture, power_on};

/// How far apart two grey levels may be and still count as equal.
const TOLERANCE: u8 = 50;

/// One row of the table. Paths are relative to the corpus folder.
#[derive(Debug, Clone, PartialEq)]
pub struct Test {
    pub name: String,
    pub rom: PathBuf,
    pub model: Model,
    pub max_seconds: f64,
    pub references: Vec<PathBuf>,
}

pub struct Verdict {
    /// Pixels by which the last screen differs from the nearest reference: zero for a pass.
    pub wrong_pixels: usize,
    pub screen: Screen,
}

/// Reads tab-separated rows under a header that names at least `name`, `rom`, `model`,
/// `max_seconds` and `references` (separated by `;`).
pub fn parse_table(text: &str) -> Result<Vec<Test>, Failure> {
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let header: Vec<&str> = lines.next().ok_or("the table is empty")?.1.split('\t').collect();
    let parse_row = |line: &str| -> Result<Test, Failure> {
        let cell = |column: &str| {
            let index = header.iter().position(|name| name.trim().eq_ignore_ascii_case(column));
            let cell = index.and_then(|index| line.split('\t').nth(index));
            cell.map(str::trim).ok_or(format!("no {column} column"))
        };
        let seconds = cell("max_seconds")?.parse().ok().filter(|n| (0.0..=3600.0).contains(n));
        Ok(Test {
            name: cell("name")?.to_owned(),
            rom: cell("rom")?.into(),
            model: cell("model")?.parse()?,
            max_seconds: seconds.ok_or("max_seconds is not a number from 0 to 3600")?,
            references: cell("references")?.split(';').map(PathBuf::from).collect(),
        })
    };
    lines
        .map(|(number, line)| parse_row(line).map_err(|why| format!("line {number}: {why}").into()))
        .collect()
}

fn wrong_pixels(screen: &[u8], reference: &[u8]) -> usize {
    screen
        .iter()
        .zip(reference)
        .filter(|(ours, theirs)| ours.abs_diff(**theirs) > TOLERANCE)
        .count()
}

impl Test {
    /// Passes as soon as a frame equals a reference. Any machine shows a blank screen at some
    /// time, so a test with a blank reference is judged on its last frame alone.
    pub fn run(&self, corpus: &Path) -> Result<Verdict, Failure> {
        let read = |path| picture::read_grey(&corpus.join(path));
        let references: Vec<_> = self.references.iter().map(read).collect::<Result<_, _>>()?;
        let blank = references.iter().any(|grey| grey.iter().all(|&level| level == grey[0]));
        let mut machine = power_on(&corpus.join(&self.rom), Some(self.model))?;
        let mut verdict =
            Verdict { wrong_pixels: Screen::PIXELS, screen: machine.screen().clone() };
        let mut frames = 0;
        while game_seconds(frames) < self.max_seconds && (blank || verdict.wrong_pixels > 0) {
            machine.run_plain_frame(true);
            frames += 1;
            if frames == 1 || machine.screen() != &verdict.screen {
                verdict.screen = machine.screen().clone();
                let grey = verdict.screen.to_grey();
                let distances = references.iter().map(|reference| wrong_pixels(&grey, reference));
                verdict.wrong_pixels = distances.min().unwrap_or(Screen::PIXELS);
            }
        }
        Ok(verdict)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_found_by_name() {
        let table =
            "Model\tname\trom\treferences\tmax_seconds\r\nCGB\tone\ta.gb\tb.png;c.png\t1.5\r\n";
        let expected = Test {
            name: "one".into(),
            rom: "a.gb".into(),
            model: Model::Cgb,
            max_seconds: 1.5,
            references: vec!["b.png".into(), "c.png".into()],
        };
        assert_eq!(parse_table(table).unwrap(), [expected]);
    }

    #[test]
    fn a_missing_column_is_named_with_its_line() {
        let error = parse_table("name\tmax_seconds\none\t1").unwrap_err();
        assert_eq!(error.to_string(), "line 2: no rom column");
    }

    #[test]
    fn greys_more_than_fifty_apart_differ() {
        assert_eq!(wrong_pixels(&[0, 0, 255], &[50, 51, 204]), 2);
    }
}
