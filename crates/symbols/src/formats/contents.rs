//! What every reader of a symbol file fills in.

use framestep_types::Location;

use crate::{CharMap, canonical, layout::Layout, lines::LineRecords};

const MAX_NAMES: usize = 1_000_000;
pub(crate) const MAKEBIN_NAME_BYTES: usize = 32;
pub(crate) const CUT_NAMES_WARNING: &str =
    "the linker cut its names to nine characters; give the build's .noi file, or link with -Wl-w";

#[derive(Debug)]
pub(crate) struct Label {
    pub name: String,
    pub location: Location,
    pub layout: Option<Layout>,
    /// From SDCC's tools, which put `_` before every C name.
    pub from_c: bool,
    /// As long as the tool that wrote it allows.
    pub maybe_cut: bool,
}

impl Label {
    /// RGBDS 0.5 lists anonymous labels as `!0`, and GBDK has a name for each area of memory.
    /// Neither is the name of a routine or a variable.
    pub fn names_nothing(&self) -> bool {
        const AREAS: [&str; 6] = ["__SRAM", "__RAM", "__RAMBANK", "__OAMRAM", "__IO", "__HRAM"];
        self.name.starts_with('!') || self.from_c && AREAS.contains(&&*self.name)
    }

    /// GBDK's `rROMB0` and the like lie in the middle of code, and must not lend it their names.
    pub fn is_mapper_port(&self) -> bool {
        self.location.address < 0x8000
            && ["_rRAM", "_rROM", "_rMBC"].iter().any(|port| self.name.starts_with(port))
    }
}

/// What the files read so far hold, and notes on the one being read.
#[derive(Default)]
pub(crate) struct Contents {
    pub labels: Vec<Label>,
    pub constants: Vec<(String, i64)>,
    pub globals: Vec<(String, u16)>,
    pub global_count: Option<u16>,
    pub scene_titles: Vec<(String, String)>,
    pub lines: LineRecords,
    pub charmap: CharMap,
    /// Numbers of the lines that were not understood.
    pub(super) skipped: Vec<usize>,
    pub(super) warnings: Vec<String>,
}

impl Contents {
    pub(super) fn symbols(&self) -> usize {
        self.labels.len() + self.globals.len() + self.scene_titles.len() + self.charmap.len()
    }

    /// Where the one label of this name is. The labels must be sorted.
    pub fn place(&self, name: &str) -> Option<Location> {
        let [label] = labels_named(&self.labels, name) else { return None };
        Some(label.location)
    }

    pub(super) fn label(&mut self, name: &str, location: Location) -> &mut Label {
        let location = canonical(location);
        self.labels.push_mut(Label {
            name: name.into(),
            location,
            layout: None,
            from_c: false,
            maybe_cut: false,
        })
    }

    /// Gives each trimmed line that is not blank to `read`, which answers `None` if it makes no sense.
    pub(super) fn each_line<'a>(
        &mut self,
        text: &'a str,
        mut read: impl FnMut(&mut Self, &'a str) -> Option<()>,
    ) -> Result<(), String> {
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            if !line.is_empty() && read(self, line).is_none() {
                self.skipped.push(number);
            }
            if self.symbols() + self.constants.len() + self.skipped.len() > MAX_NAMES {
                return Err(format!(
                    "the symbol files hold more than the limit of {MAX_NAMES} names"
                ));
            }
        }
        Ok(())
    }
}

/// `labels` must be sorted by name.
pub(crate) fn labels_named<'a>(labels: &'a [Label], name: &str) -> &'a [Label] {
    let rest = &labels[labels.partition_point(|label| label.name.as_str() < name)..];
    &rest[..rest.partition_point(|label| label.name == name)]
}

/// A constant's value, unless the files disagree about it. `constants` must be sorted.
pub(crate) fn constant(constants: &[(String, i64)], name: &str) -> Option<i64> {
    let rest = &constants[constants.partition_point(|(known, _)| known.as_str() < name)..];
    match &rest[..rest.partition_point(|(known, _)| known == name)] {
        [(_, value)] => Some(*value),
        _ => None,
    }
}

pub(super) fn uncommented(line: &str) -> &str {
    line.split(';').next().unwrap_or(line).trim()
}

pub(super) fn cut_short(evidence: &str) -> String {
    format!("it is cut short ({evidence}); build or copy it again")
}
