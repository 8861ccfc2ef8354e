//! Which line of source an instruction came from, as SDCC's `.cdb` records it.

use std::{collections::BTreeMap, fmt};

use framestep_types::Location;

use crate::{NameError, canonical};

/// SDCC marks where a function's last step starts, not where it ends. The optimiser can make that
/// step a few instructions.
const LAST_STEP_BYTES: u32 = 8;
const LONGEST_INSTRUCTION_BYTES: u32 = 3;

/// A line of a source file, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SourceLine<'a> {
    /// A `.cdb` has no folders, and has `_` for most punctuation: `src/my-game.c` is `my_game.c`.
    pub file: &'a str,
    pub line: u32,
}

impl SourceLine<'_> {
    /// Whether `path` may be the file that is meant.
    pub fn is_in(&self, path: &str) -> bool {
        fn letters(path: &str) -> impl Iterator<Item = char> {
            let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
            name.bytes().map(|b| match b.is_ascii_alphanumeric() {
                true => b.to_ascii_lowercase().into(),
                false => '_',
            })
        }
        letters(self.file).eq(letters(path))
    }
}

impl fmt::Display for SourceLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A line's code starts at this offset in the ROM.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Record {
    offset: u32,
    line: u32,
    file: u16,
}

/// The records as they are read, in any order.
#[derive(Default)]
pub(crate) struct LineRecords {
    files: BTreeMap<String, u16>,
    c: Vec<Record>,
    assembly: Vec<Record>,
    /// Where each C function starts, and its last step unless it is `__naked`.
    functions: Vec<(u32, Option<u32>)>,
}

impl LineRecords {
    pub fn add_c(&mut self, file: &str, line: u32, at: Location) {
        let record = self.record(file, line, at);
        self.c.extend(record);
    }

    pub fn add_assembly(&mut self, file: &str, line: u32, at: Location) {
        let record = self.record(file, line, at);
        self.assembly.extend(record);
    }

    pub fn add_function(&mut self, start: Location, last_step: Option<Location>) {
        let last_step = last_step.and_then(rom_offset);
        self.functions.extend(rom_offset(start).map(|start| (start, last_step)));
    }

    fn record(&mut self, file: &str, line: u32, at: Location) -> Option<Record> {
        if !self.files.contains_key(file) {
            self.files.insert(file.into(), self.files.len().try_into().ok()?);
        }
        Some(Record { offset: rom_offset(at)?, line, file: self.files[file] })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Lines {
    files: Vec<String>,
    /// Each of these is sorted.
    c: Vec<Record>,
    assembly: Vec<Record>,
    functions: Vec<(u32, Option<u32>)>,
    /// The offsets of all labels, since one ends the function before it.
    labels: Vec<u32>,
}

impl Lines {
    pub fn new(records: LineRecords, labels: impl Iterator<Item = Location>) -> Self {
        let LineRecords { files, mut c, mut assembly, mut functions } = records;
        if files.is_empty() {
            return Self::default();
        }
        let mut files: Vec<_> = files.into_iter().collect();
        files.sort_by_key(|&(_, index)| index);
        let mut labels: Vec<_> = labels.filter_map(rom_offset).collect();
        labels.sort_unstable();
        functions.sort_unstable();
        for records in [&mut c, &mut assembly] {
            records.sort_unstable();
            records.shrink_to_fit();
        }
        let files = files.into_iter().map(|(name, _)| name).collect();
        Self { files, c, assembly, functions, labels }
    }

    pub fn line_at(&self, at: Location) -> Option<SourceLine<'_>> {
        let offset = rom_offset(at)?;
        let in_assembly = up_to(&self.assembly, offset).last();
        let record = match in_assembly {
            Some(record) if record.offset == offset => record,
            _ => self.c_record(offset).or_else(|| {
                in_assembly.filter(|record| offset - record.offset < LONGEST_INSTRUCTION_BYTES)
            })?,
        };
        Some(self.source_line(record))
    }

    fn c_record(&self, offset: u32) -> Option<&Record> {
        let (start, last_step) = self.function_before(offset)?;
        let next_label = |after| self.labels.get(self.labels.partition_point(|&at| at <= after));
        let last_record = match last_step {
            Some(last_step) => up_to(&self.c, last_step).last()?,
            // A naked function's closing brace lies just past its code.
            None => up_to(&self.c, next_label(start).copied().unwrap_or(u32::MAX)).last()?,
        };
        let end = match last_step {
            Some(at) => (at + LAST_STEP_BYTES).min(next_label(at).copied().unwrap_or(u32::MAX)),
            None => last_record.offset,
        };
        let records = up_to(&self.c, offset);
        let nearest = records.last().filter(|record| record.offset >= start && offset < end)?;
        let mut here = records.iter().rev().take_while(|record| record.offset == nearest.offset);
        // Lines with no code of their own, such as a function's head or a `case`, share an address
        // with the statement after them. A closing brace shares one with a last call made a jump.
        match last_step {
            Some(at) if at == nearest.offset => {
                here.find(|record| record.line < nearest.line).or(Some(nearest))
            }
            Some(_) => here.find(|record| record.file == last_record.file).or(Some(nearest)),
            None => Some(nearest),
        }
    }

    pub fn starts(&self) -> impl Iterator<Item = (Location, SourceLine<'_>)> {
        let records = self.c.iter().chain(&self.assembly);
        records.map(|record| (Location::in_rom(record.offset), self.source_line(record)))
    }

    pub fn is_function(&self, at: Location) -> bool {
        let starts_at = |offset| self.function_before(offset).is_some_and(|it| it.0 == offset);
        rom_offset(at).is_some_and(starts_at)
    }

    fn function_before(&self, offset: u32) -> Option<(u32, Option<u32>)> {
        let before = self.functions.partition_point(|&(start, _)| start <= offset);
        self.functions[..before].last().copied()
    }

    /// Where the code of `file:line` starts.
    pub fn location(&self, file: &str, line: u32) -> Result<Location, NameError> {
        if self.files.is_empty() {
            return Err(NameError::new(format!(
                "{file}:{line} is not known: only a .cdb file has source lines, and SDCC writes it with --debug"
            )));
        }
        let is_meant: Vec<_> =
            self.files.iter().map(|known| SourceLine { file: known, line }.is_in(file)).collect();
        let all = self.c.iter().chain(&self.assembly);
        let in_file = all.filter(|record| is_meant[usize::from(record.file)]);
        if in_file.clone().next().is_none() {
            let message = format!("the symbols have no lines of a file {file:?}");
            return Err(NameError::near(message, file, self.files.iter().map(String::as_str)));
        }
        let from_here = in_file.filter(|record| record.line >= line);
        let Some(first) = from_here.clone().min_by_key(|record| (record.line, record.offset))
        else {
            return Err(NameError::new(format!("{file} has no code at or after line {line}")));
        };
        if first.line != line {
            let message = format!("{file}:{line} has no code");
            return Err(NameError { message, nearest: vec![format!("{file}:{}", first.line)] });
        }
        let function = self.function_before(first.offset);
        let mut same_line = from_here.filter(|record| record.line == line);
        match same_line.find(|record| self.function_before(record.offset) != function) {
            Some(other) => Err(NameError::new(format!(
                "{file}:{line} is ambiguous: it has code at {} and at {}; write the address you mean",
                Location::in_rom(first.offset),
                Location::in_rom(other.offset)
            ))),
            None => Ok(Location::in_rom(first.offset)),
        }
    }

    fn source_line(&self, record: &Record) -> SourceLine<'_> {
        SourceLine { file: &self.files[usize::from(record.file)], line: record.line }
    }
}

fn up_to(records: &[Record], offset: u32) -> &[Record] {
    &records[..records.partition_point(|record| record.offset <= offset)]
}

/// Offsets run on from bank 0 into bank 1, as a function of an unbanked ROM may.
fn rom_offset(at: Location) -> Option<u32> {
    (at.address < 0x8000).then(|| canonical(at).rom_offset())
}
