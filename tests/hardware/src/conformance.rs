//! Hardware test ROMs, judged by their screens or by what they leave in memory.

use std::path::{Path, PathBuf};

use framestep_gameboy::Machine;
use framestep_types::{Location, Model, Screen, game_seconds};

use crate::{Failure, picture, power_on};

/// How far apart two grey levels may be and still count as equal.
const TOLERANCE: u8 = 50;
const MAX_SECONDS: f64 = 3600.0;
const MAX_FRAMES: u32 = 216_000;
const FIRST_MAP: u16 = 0x9800;
/// Where gbmicrotest's programs leave their verdict.
const HRAM_VERDICT: u16 = 0xFF82;

/// One row of a table. Paths are relative to the corpus folder.
#[derive(Debug, Clone, PartialEq)]
pub struct Test {
    pub name: String,
    pub rom: PathBuf,
    pub model: Model,
    pub check: Check,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Check {
    AnyScreen { max_seconds: f64, references: Vec<PathBuf> },
    LastScreen { frames: u32, reference: PathBuf },
    Memory { frames: u32, address: u16, expected: Vec<u8> },
}

pub struct Verdict {
    /// What is wrong, unless the test passed.
    pub fault: Option<String>,
    pub screen: Screen,
}

struct Row<'a> {
    header: &'a [&'a str],
    line: &'a str,
}

/// Reads tab-separated rows under a header. `docs/accuracy.md` has the columns of both tables.
pub fn parse_table(text: &str) -> Result<Vec<Test>, Failure> {
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let header: Vec<&str> = lines.next().ok_or("the table is empty")?.1.split('\t').collect();
    lines
        .map(|(number, line)| {
            let test = Row { header: &header, line }.test();
            test.map_err(|why| format!("line {number}: {why}").into())
        })
        .collect()
}

impl Row<'_> {
    fn cell(&self, column: &str) -> Result<&str, String> {
        let index = self.header.iter().position(|name| name.trim().eq_ignore_ascii_case(column));
        let cell = index.and_then(|index| self.line.split('\t').nth(index));
        cell.map(str::trim).ok_or(format!("no {column} column"))
    }

    fn test(&self) -> Result<Test, Failure> {
        let rom = self.cell("rom")?;
        let model: Model = self.cell("model")?.parse()?;
        let check = match self.cell("check") {
            Ok(kind) => self.final_check(kind)?,
            Err(_) => self.screen_check()?,
        };
        let name = self.cell("name").map_or_else(|_| format!("{rom} {model}"), str::to_owned);
        Ok(Test { name, rom: rom.into(), model, check })
    }

    fn screen_check(&self) -> Result<Check, Failure> {
        let seconds = self.cell("max_seconds")?.parse().ok();
        Ok(Check::AnyScreen {
            max_seconds: seconds
                .filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds))
                .ok_or(format!("max_seconds is not a number from 0 to {MAX_SECONDS}"))?,
            references: self.cell("references")?.split(';').map(PathBuf::from).collect(),
        })
    }

    fn final_check(&self, kind: &str) -> Result<Check, Failure> {
        let frames = self.cell("frames")?.parse().ok().filter(|frames| *frames <= MAX_FRAMES);
        let frames = frames.ok_or(format!("frames is not a number from 0 to {MAX_FRAMES}"))?;
        let expected = self.cell("expected")?;
        Ok(match &*kind.to_ascii_lowercase() {
            "picture" => Check::LastScreen { frames, reference: expected.into() },
            "hram" => Check::Memory { frames, address: HRAM_VERDICT, expected: vec![1] },
            "tiles" => {
                let digits = expected.chars().map(|digit| digit.to_digit(16).map(|n| n as u8));
                let tiles = digits.collect::<Option<Vec<u8>>>().filter(|tiles| !tiles.is_empty());
                let expected = tiles.ok_or("expected is not hex digits")?;
                Check::Memory { frames, address: FIRST_MAP, expected }
            }
            _ => return Err(format!("check is {kind}, not tiles, hram or picture").into()),
        })
    }
}

fn wrong_pixels(screen: &[u8], reference: &[u8]) -> usize {
    screen
        .iter()
        .zip(reference)
        .filter(|(ours, theirs)| ours.abs_diff(**theirs) > TOLERANCE)
        .count()
}

fn screen_fault(screen: &Screen, references: &[Vec<u8>]) -> Option<String> {
    let grey = screen.to_grey();
    let distances = references.iter().map(|reference| wrong_pixels(&grey, reference));
    let nearest = distances.min().unwrap_or(Screen::PIXELS);
    (nearest > 0).then(|| format!("{nearest} pixels differ"))
}

/// Passes as soon as a frame equals a reference. Any machine shows a blank screen at some time,
/// so a test with a blank reference is judged on its last frame alone.
fn watch(machine: &mut Machine, max_seconds: f64, references: &[Vec<u8>]) -> Option<String> {
    let blank = references.iter().any(|grey| grey.iter().all(|&level| level == grey[0]));
    let mut fault = Some("no frame was shown".to_owned());
    let mut frames = 0;
    while game_seconds(frames) < max_seconds && (blank || fault.is_some()) {
        let before = machine.shared_screen();
        machine.run_plain_frame(true);
        frames += 1;
        if frames == 1 || machine.screen() != &*before {
            fault = screen_fault(machine.screen(), references);
        }
    }
    fault
}

fn play(machine: &mut Machine, frames: u32) {
    (1..=frames).for_each(|frame| machine.run_plain_frame(frame == frames));
}

impl Test {
    pub fn run(&self, corpus: &Path) -> Result<Verdict, Failure> {
        let read = |path| picture::read_grey(&corpus.join(path));
        let mut machine = power_on(&corpus.join(&self.rom), Some(self.model))?;
        let fault = match &self.check {
            Check::AnyScreen { max_seconds, references } => {
                let references: Vec<_> = references.iter().map(read).collect::<Result<_, _>>()?;
                watch(&mut machine, *max_seconds, &references)
            }
            Check::LastScreen { frames, reference } => {
                play(&mut machine, *frames);
                screen_fault(machine.screen(), &[read(reference)?])
            }
            Check::Memory { frames, address, expected } => {
                play(&mut machine, *frames);
                let addresses = (*address..=u16::MAX).take(expected.len());
                let found: Vec<u8> =
                    addresses.map(|address| machine.peek(Location { bank: 0, address })).collect();
                (found != *expected).then(|| format!("found {found:X?}, not {expected:X?}"))
            }
        };
        Ok(Verdict { fault, screen: machine.screen().clone() })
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
            check: Check::AnyScreen {
                max_seconds: 1.5,
                references: vec!["b.png".into(), "c.png".into()],
            },
        };
        assert_eq!(parse_table(table).unwrap(), [expected]);
    }

    #[test]
    fn a_timing_test_is_named_by_its_rom_and_model() {
        let table = "rom\tmodel\tframes\tcheck\texpected\na.gb\tdmg\t16\ttiles\t1e";
        let check = Check::Memory { frames: 16, address: 0x9800, expected: vec![1, 14] };
        let expected =
            Test { name: "a.gb dmg".into(), rom: "a.gb".into(), model: Model::Dmg, check };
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
