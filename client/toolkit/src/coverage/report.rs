//! A coverage in the game's own words: its functions, source lines, scenes and scripts.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use framestep_client::v1;
use framestep_types::Location;
use serde::Serialize;

use super::Coverage;
use crate::{sources::Sources, text::list};

pub(super) const BANK_BYTES: u32 = 0x4000;
/// Over all files. A line's number is only a claim of the symbols, and lcov's files must be that long.
const MAX_LINES: u64 = 5_000_000;

#[derive(Debug, Clone)]
pub struct Report {
    pub(super) coverage: Coverage,
    /// In the ROM's order.
    pub(super) functions: Vec<Function>,
    pub(super) files: BTreeMap<String, SourceFile>,
    pub(super) scenes: Vec<Part>,
    pub(super) scripts: Vec<Part>,
    /// For each minimum that was not reached, a sentence.
    pub shortfalls: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct Function {
    pub name: String,
    /// `01:4A20`.
    pub address: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub ran: bool,
    /// Of those that were found by reading it. A table of jumps may hide more.
    pub instructions: Tally,
}

#[derive(Debug, Clone, Default)]
pub(super) struct SourceFile {
    /// Those that have code, and whether any of it ran.
    pub lines: BTreeMap<u32, bool>,
    /// Its whole path and its text, if it is in the source folder.
    pub found: Option<(PathBuf, String)>,
}

/// A scene or a script.
#[derive(Debug, Clone, Serialize)]
pub(super) struct Part {
    pub name: String,
    /// As the editor shows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub ran: bool,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub(super) struct Tally {
    pub ran: u64,
    pub known: u64,
    /// Rounded down to a tenth, so that only all is 100.
    pub percent: f64,
}

impl Tally {
    pub fn of(ran: impl IntoIterator<Item = bool>) -> Self {
        let (ran, known) =
            ran.into_iter().fold((0, 0), |(ran, known), it| (ran + u64::from(it), known + 1));
        Self { ran, known, percent: (ran * 1000 / known.max(1)) as f64 / 10.0 }
    }
}

/// What can be counted against a total.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Measure {
    Functions,
    Lines,
    Scenes,
    Scripts,
}

impl Measure {
    pub const ALL: [Self; 4] = [Self::Functions, Self::Lines, Self::Scenes, Self::Scripts];

    pub fn name(self) -> &'static str {
        match self {
            Self::Functions => "functions",
            Self::Lines => "lines",
            Self::Scenes => "scenes",
            Self::Scripts => "scripts",
        }
    }
}

impl Report {
    pub fn new(coverage: Coverage, sources: &Sources) -> Self {
        let Coverage { ran, outline } = &coverage;
        let mut report = Self {
            functions: Vec::new(),
            files: BTreeMap::new(),
            scenes: parts(&outline.scenes, &ran.scenes, &outline.scene_titles),
            scripts: parts(&outline.scripts, &ran.scripts, &BTreeMap::new()),
            shortfalls: Vec::new(),
            warnings: Vec::new(),
            coverage,
        };
        let places = places(&report.coverage, sources);
        for (&offset, place) in &places {
            let file = report.files.entry(place.file.clone()).or_default();
            *file.lines.entry(place.line).or_default() |= report.coverage.has_run(offset);
        }
        let labels = report.coverage.outline.labels.iter();
        report.functions =
            labels.filter_map(|label| function(&report.coverage, label, &places)).collect();
        report.read_files(sources);
        report
    }

    /// `None` where the symbols know of none. Labels stand in for lines only where files are shown.
    pub(super) fn tally(&self, measure: Measure) -> Option<Tally> {
        let tally = match measure {
            Measure::Functions => Tally::of(self.functions.iter().map(|it| it.ran)),
            Measure::Lines if !self.has_lines() => return None,
            Measure::Lines => Tally::of(self.files.values().flat_map(SourceFile::ran)),
            Measure::Scenes => Tally::of(self.scenes.iter().map(|it| it.ran)),
            Measure::Scripts => Tally::of(self.scripts.iter().map(|it| it.ran)),
        };
        (tally.known > 0).then_some(tally)
    }

    pub(super) fn has_lines(&self) -> bool {
        !self.coverage.outline.lines.is_empty()
    }

    /// How many were found by reading the functions and never ran. There may be more.
    pub(super) fn instructions_never_run(&self) -> Option<u64> {
        let counts = self.functions.iter().map(|it| it.instructions.known - it.instructions.ran);
        (!self.functions.is_empty()).then(|| counts.sum())
    }

    fn read_files(&mut self, sources: &Sources) {
        let (mut missing, mut changed) = (Vec::new(), Vec::new());
        for (name, file) in &mut self.files {
            match sources.file(name) {
                Some((_, text)) if text.lines().count() < file.last_line() as usize => {
                    changed.push(name)
                }
                None => missing.push(name),
                found => file.found = found,
            }
        }
        let some = |names: &[&String]| match names.split_at_checked(3) {
            Some((first, rest)) if !rest.is_empty() => {
                format!("{} and {} more", list(first), rest.len())
            }
            _ => list(names),
        };
        if !changed.is_empty() {
            let cause = "too short to be what the ROM was built from, and so not shown";
            self.warnings.push(format!("{cause}: {}", some(&changed)));
        }
        if !missing.is_empty() {
            let cause = match sources.is_empty() {
                true => "name the game's source folder to see the text of",
                false => "the source folder does not hold",
            };
            self.warnings.push(format!("{cause} {}", some(&missing)));
        }
    }
}

impl SourceFile {
    pub fn ran(&self) -> impl Iterator<Item = bool> {
        self.lines.values().copied()
    }

    pub fn last_line(&self) -> u32 {
        self.lines.last_key_value().map_or(0, |(&line, _)| line)
    }
}

fn parts(all: &[String], ran: &[String], titles: &BTreeMap<String, String>) -> Vec<Part> {
    let ran = BTreeSet::from_iter(ran);
    let part = |name: &String| Part {
        name: name.clone(),
        title: titles.get(name).cloned(),
        ran: ran.contains(name),
    };
    // `scene_2` comes before `scene_10`.
    let order = |name: &&String| {
        let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        Vec::from_iter(runs.map(|run| (run[0].is_ascii_digit().then_some(run.len()), run.to_vec())))
    };
    let mut names = Vec::from_iter(BTreeSet::from_iter(all));
    names.sort_by_cached_key(order);
    names.into_iter().map(part).collect()
}

/// The lines that have code, by offset. Without a `.cdb`, only those that define a label are known.
fn places(coverage: &Coverage, sources: &Sources) -> BTreeMap<u32, v1::Place> {
    let v1::Outline { labels, lines, .. } = &coverage.outline;
    let (mut offsets, mut places) = (Vec::new(), Vec::new());
    for v1::OutlineLine { file, line, offset } in lines {
        let before = labels[..labels.partition_point(|label| label.offset <= *offset)].last();
        let function = before.map(|label| label.name.clone()).unwrap_or_default();
        offsets.push(*offset);
        places.push(v1::Place { file: file.clone(), line: *line, function, ..Default::default() });
    }
    for label in labels.iter().filter(|_| lines.is_empty()) {
        for (name, &offset) in label.locals.iter().chain([(&label.name, &label.offset)]) {
            if label.instructions.binary_search(&offset).is_ok() || coverage.has_run(offset) {
                offsets.push(offset);
                places.push(v1::Place { symbol: name.clone(), ..Default::default() });
            }
        }
    }
    sources.locate(&mut places);

    let (mut lengths, mut total) = (BTreeMap::<String, u32>::new(), 0);
    let is_possible = |(_, place): &(u32, v1::Place)| {
        let length = lengths.entry(place.file.clone()).or_default();
        let added = place.line.saturating_sub(*length);
        let fits = place.line > 0 && total + u64::from(added) <= MAX_LINES;
        if fits {
            *length += added;
            total += u64::from(added);
        }
        fits
    };
    offsets.into_iter().zip(places).filter(is_possible).collect()
}

/// `None` for a label that nothing shows to be code.
fn function(
    coverage: &Coverage,
    label: &v1::OutlineLabel,
    places: &BTreeMap<u32, v1::Place>,
) -> Option<Function> {
    let instructions = Tally::of(label.instructions.iter().map(|&at| coverage.has_run(at)));
    let mut entries = label.locals.values().chain([&label.offset]);
    let ran = instructions.ran > 0 || entries.any(|&at| coverage.has_run(at));
    let place = places.get(&label.offset);
    (ran || instructions.known > 0).then(|| Function {
        name: label.name.clone(),
        address: Location::in_rom(label.offset).to_string(),
        file: place.map(|place| place.file.clone()),
        line: place.map(|place| place.line),
        ran,
        instructions,
    })
}
