//! Telling symbol files apart by their content, and reading them.

mod cdb;
mod gb_studio;
mod rgbds;
mod sdld;

use std::{
    fmt,
    path::{Path, PathBuf},
};

use framestep_types::Location;
use serde::{Deserialize, Serialize};

use crate::{canonical, layout::Layout};

pub const MAX_FILE_BYTES: usize = 64 << 20;
const MAX_NAMES: usize = 1_000_000;
/// How much of a file decides its format.
const SNIFFED_LINES: usize = 2000;
pub(crate) const MAKEBIN_NAME_BYTES: usize = 32;
pub(crate) const CUT_NAMES_WARNING: &str =
    "the linker cut its names to nine characters; give the build's .noi file, or link with -Wl-w";

const EXTENSIONS: [&str; 4] = ["sym", "noi", "map", "cdb"];
const GLOBALS_FILES: [&str; 2] = ["globals.i", "game_globals.i"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SymbolFile {
    /// Used in messages only.
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Sym,
    Noi,
    SdldMap,
    RgblinkMap,
    Cdb,
    Globals,
    Gbsres,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Sym => "sym",
            Self::Noi => "noi",
            Self::SdldMap => "sdld-map",
            Self::RgblinkMap => "rgblink-map",
            Self::Cdb => "cdb",
            Self::Globals => "globals",
            Self::Gbsres => "gbsres",
        })
    }
}

/// What one file gave.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileSummary {
    pub name: String,
    pub format: Format,
    /// Labels and variables; constants are not counted.
    pub symbols: usize,
    /// Lines that could not be understood.
    pub skipped: usize,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot read symbols from {file}: {cause}")]
pub struct SymbolError {
    pub file: String,
    pub cause: String,
}

/// The files that a build may have left beside `rom`; the caller loads those that exist.
pub fn files_beside(rom: &Path) -> Vec<PathBuf> {
    let own =
        EXTENSIONS.iter().chain(&GLOBALS_FILES).map(|extension| rom.with_extension(extension));
    own.chain(GLOBALS_FILES.map(|name| rom.with_file_name(name))).collect()
}

/// Whether a file is named as symbol files are, in any letter case.
pub fn is_symbol_file_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    EXTENSIONS.contains(&extension) || extension == "gbsres" || name.ends_with("globals.i")
}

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
    /// Numbers of the lines that were not understood.
    skipped: Vec<usize>,
    warnings: Vec<String>,
}

impl Contents {
    fn symbols(&self) -> usize {
        self.labels.len() + self.globals.len() + self.scene_titles.len()
    }

    fn label(&mut self, name: &str, location: Location) -> &mut Label {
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
    fn each_line<'a>(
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

fn uncommented(line: &str) -> &str {
    line.split(';').next().unwrap_or(line).trim()
}

fn cut_short(evidence: &str) -> String {
    format!("it is cut short ({evidence}); build or copy it again")
}

fn recognise(text: &str) -> Option<Format> {
    if text.trim_start().starts_with('{') {
        return Some(Format::Gbsres);
    }
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty()).take(SNIFFED_LINES);
    if lines().any(|line| line.starts_with("ASxxxx Linker") || line.ends_with("Bytes (Attributes)"))
    {
        return Some(Format::SdldMap);
    }
    if lines().any(|line| line.starts_with("SECTION: $")) {
        return Some(Format::RgblinkMap);
    }
    if lines().any(|line| line == "[labels]" || line.contains("File generated by rgblink")) {
        return Some(Format::Sym);
    }
    type Fits = fn(&str) -> bool;
    let shapes: [(Format, Fits); 4] = [
        (Format::Sym, |line| rgbds::banked_label(line).is_some()),
        (Format::Noi, |line| sdld::definition(line).is_some()),
        (Format::Cdb, cdb::is_record),
        (Format::Globals, |line| gb_studio::assignment(line).is_some()),
    ];
    let votes = shapes
        .map(|(format, fits)| (lines().filter(|line| fits(uncommented(line))).count(), format));
    votes
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .max_by_key(|&(count, _)| count)
        .map(|(_, format)| format)
}

pub(crate) fn read(file: &SymbolFile, all: &mut Contents) -> Result<FileSummary, SymbolError> {
    let before = all.symbols();
    let format = read_bytes(&file.bytes, all)
        .map_err(|cause| SymbolError { file: file.name.clone(), cause })?;
    let (skipped, mut warnings) =
        (std::mem::take(&mut all.skipped), std::mem::take(&mut all.warnings));
    if let Some(first) = skipped.first() {
        warnings.push(format!(
            "lines not understood and skipped: {}, the first being line {first}",
            skipped.len()
        ));
    }
    let symbols = all.symbols() - before;
    Ok(FileSummary { name: file.name.clone(), format, symbols, skipped: skipped.len(), warnings })
}

fn read_bytes(bytes: &[u8], all: &mut Contents) -> Result<Format, String> {
    const FORMATS: &str = "give a .sym, .noi, .map or .cdb file, or GB Studio's globals.i";
    if bytes.len() > MAX_FILE_BYTES {
        return Err(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    if bytes.contains(&0) {
        return Err(format!("it is binary or UTF-16, not plain text; {FORMATS}"));
    }
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let text = text.trim_start_matches('\u{FEFF}');
    if text.trim().is_empty() {
        return Err("it is empty".into());
    }
    let format = recognise(text).ok_or(format!("no line of it looks like a symbol; {FORMATS}"))?;
    match format {
        Format::Sym => rgbds::read_sym(text, all),
        Format::RgblinkMap => rgbds::read_map(text, all),
        Format::Noi => sdld::read_noi(text, all),
        Format::SdldMap => sdld::read_map(text, all),
        Format::Cdb => cdb::read(text, all),
        Format::Globals => gb_studio::read_globals(text, all),
        Format::Gbsres => gb_studio::read_resource(text, all),
    }?;
    if !text.ends_with('\n') && all.skipped.last() == Some(&text.lines().count()) {
        return Err(cut_short("it ends in the middle of a line"));
    }
    Ok(format)
}
