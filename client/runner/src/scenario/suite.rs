//! Which scenarios run, and on which models.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    str::FromStr,
    sync::Arc,
};

use framestep_client::read_limited;
use framestep_toolkit::coverage::Minimum;
use framestep_types::Model;

use super::{
    Build, Place, Problem,
    coverage::SuiteCoverage,
    model::{SCENARIO_SUFFIX, Scenario},
    read::{Reader, check_goldens, files_under, tidy},
    with_slashes,
};

/// One of `count` parts of a suite, from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("write I/N with I from 1 to N, as in 2/4")
    }
}

#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Scenario files, and folders to search. Empty: the current folder.
    pub paths: Vec<PathBuf>,
    /// If any are given, a scenario's name or path must hold one of them.
    pub filters: Vec<String>,
    pub model: Option<Model>,
    pub shard: Option<Shard>,
    /// Replaces the ROM and symbols that the files name.
    pub build: Option<Build>,
    /// Replaces the source folder that the files name.
    pub source: Option<PathBuf>,
    /// Goldens and baselines are written, and need not exist.
    pub update: bool,
    /// Set to measure coverage, with the minimums that it must reach.
    pub coverage: Option<Vec<Minimum>>,
}

/// A scenario on one model.
#[derive(Clone)]
pub(super) struct Case {
    pub scenario: Arc<Scenario>,
    pub model: Model,
}

impl Case {
    pub fn key(&self) -> (PathBuf, Model) {
        (self.scenario.identity.clone(), self.model)
    }

    /// Itself, then the set-ups that it needs.
    pub fn lineage(&self) -> impl Iterator<Item = Self> {
        self.scenario
            .lineage()
            .map(|scenario| Self { scenario: scenario.clone(), model: self.model })
    }
}

/// Scenarios that are ready to run.
pub struct Suite {
    pub(super) cases: Vec<Case>,
    pub(super) update: bool,
    pub(super) coverage: Option<SuiteCoverage>,
    pub warnings: Vec<String>,
}

impl Suite {
    /// Fails with every mistake in the files, or when there is no scenario to run.
    pub fn plan(selection: &Selection) -> Result<Self, Vec<Problem>> {
        let mut reader = Reader::new(selection.build.clone());
        reader.source_folder = selection.source.clone();
        let (files, others) = find_files(&selection.paths);
        let scenarios: Vec<_> =
            files.iter().filter_map(|path| reader.scenario(path, &Place::default())).collect();
        let mut warnings = std::mem::take(&mut reader.games.warnings);
        let misnamed: Vec<_> = others
            .iter()
            .filter(|path| !reader.has_read(path) && looks_like_scenario(path))
            .collect();
        warnings.extend(misnamed.iter().map(|path| {
            format!("{} is not run: its name does not end in {SCENARIO_SUFFIX}", path.display())
        }));

        let mut seen = HashSet::new();
        let mut cases = Vec::new();
        for scenario in &scenarios {
            let case_on = |&model| Case { scenario: scenario.clone(), model };
            cases
                .extend(scenario.models.iter().map(case_on).filter(|case| seen.insert(case.key())));
        }
        let found = cases.len();
        cases.retain(|case| selection.takes(case));
        if cases.is_empty() && reader.mistakes.is_empty() {
            return Err(vec![*nothing_to_run(selection, found).fact("note", warnings.join("; "))]);
        }
        if let Some(Shard { index, count }) = selection.shard {
            cases = cases.into_iter().skip(index - 1).step_by(count).collect();
            if cases.is_empty() {
                warnings.push("there are more shards than scenarios, and this one has none".into());
            }
        }

        let mut checked = HashSet::new();
        let mut warned = HashSet::new();
        for case in cases.iter().flat_map(Case::lineage) {
            if !selection.update && checked.insert(case.key()) {
                reader.mistakes.extend(check_goldens(&case.scenario, case.model));
            }
            if warned.insert(case.scenario.identity.clone()) {
                warnings.extend(constant_conditions(&case.scenario));
            }
        }
        reader.mistakes.dedup();
        if !reader.mistakes.is_empty() {
            return Err(reader.mistakes);
        }
        let coverage = selection.coverage.clone().map(|minimums| {
            let scenarios = cases.iter().flat_map(|case| case.scenario.lineage());
            SuiteCoverage::new(selection.coverage_folder(), minimums, scenarios)
        });
        let coverage =
            coverage.transpose().map_err(|error| vec![*Place::default().problem(error)])?;
        Ok(Self { cases, update: selection.update, coverage, warnings })
    }

    /// Each scenario's name, model and file, in the order in which they start.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = (&str, Model, &Path)> {
        self.cases.iter().map(|case| (&*case.scenario.name, case.model, &*case.scenario.path))
    }
}

impl Selection {
    /// Shards have a folder each, so that their results can be put together.
    fn coverage_folder(&self) -> String {
        match self.shard {
            Some(Shard { index, count }) => format!("coverage-{index}-of-{count}"),
            None => "coverage".into(),
        }
    }

    fn takes(&self, case: &Case) -> bool {
        let known_as =
            format!("{}\n{}", case.scenario.name, with_slashes(&case.scenario.path)).to_lowercase();
        let is_named = self.filters.iter().any(|filter| known_as.contains(&filter.to_lowercase()));
        (is_named || self.filters.is_empty()) && self.model.is_none_or(|model| model == case.model)
    }
}

fn constant_conditions(scenario: &Scenario) -> impl Iterator<Item = String> {
    scenario.steps.iter().filter_map(|step| {
        let condition = step.action.condition().filter(|condition| condition.is_constant())?;
        let message =
            format!("`{condition}` is constant: nothing that the game does can change it");
        Some(step.place.warning(message))
    })
}

fn nothing_to_run(selection: &Selection, found: usize) -> Box<Problem> {
    let searched: Vec<_> = selection.paths.iter().map(|path| path.display().to_string()).collect();
    let searched = if searched.is_empty() { "this folder".into() } else { searched.join(", ") };
    Place::default().problem(match found {
        0 => format!("no scenario found: there is no *{SCENARIO_SUFFIX} under {searched}; `framestep test --init ROM` writes one"),
        _ => format!("no scenario matches; `framestep test --list` shows the {found} under {searched}"),
    })
}

/// The scenario files, and the other TOML files that were met on the way.
fn find_files(paths: &[PathBuf]) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let here = [PathBuf::from(".")];
    let (mut scenarios, mut others) = (Vec::new(), Vec::new());
    for path in if paths.is_empty() { &here } else { paths } {
        if !path.is_dir() {
            scenarios.push(tidy(path));
            continue;
        }
        for file in files_under(path) {
            match file.to_string_lossy().to_lowercase() {
                name if name.ends_with(SCENARIO_SUFFIX) => scenarios.push(tidy(&file)),
                name if name.ends_with(".toml") && !name.ends_with(".setup.toml") => {
                    others.push(tidy(&file))
                }
                _ => {}
            }
        }
    }
    (scenarios, others)
}

fn looks_like_scenario(path: &Path) -> bool {
    let text = read_limited(path, "", 1 << 20)
        .ok()
        .filter(|_| path.is_file())
        .and_then(|bytes| String::from_utf8(bytes).ok());
    let table = text.and_then(|text| text.parse::<toml::Table>().ok()).unwrap_or_default();
    table.contains_key("steps") && (table.contains_key("rom") || table.contains_key("setup"))
}
