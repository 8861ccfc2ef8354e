//! How a run went, for people and for CI services.

mod github;
mod junit;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::PathBuf,
};

use framestep_toolkit::{coverage::Report, text::count};
use framestep_types::Model;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Place, Problem, problem::one_line, suite::Case, with_slashes};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    /// It could not be judged, as when the daemon refused it.
    Error,
    /// The run was given up first.
    NotRun,
}

/// One scenario on one model.
#[derive(Debug, Clone, Serialize)]
pub struct CaseResult {
    pub name: String,
    pub file: String,
    pub model: Model,
    pub status: Status,
    pub frames: u64,
    pub seconds: f64,
    #[serde(rename = "failures")]
    pub problems: Vec<Problem>,
    /// Its evidence: `trace`, `archive`, `report`, and perhaps `actual`, `diff` and `comparison`.
    pub files: BTreeMap<&'static str, String>,
    /// The command that reopens the moment of failure.
    pub open: Option<String>,
    /// The goldens and baselines that it or its set-ups wrote.
    pub updated: Vec<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Results {
    pub cases: Vec<CaseResult>,
    /// When there are any, nothing ran.
    pub mistakes: Vec<Problem>,
    /// If it was measured: that of each ROM, with the folder for its files.
    pub coverage: Vec<(PathBuf, Report)>,
    pub seconds: f64,
}

impl CaseResult {
    pub(super) fn not_run(case: &Case) -> Self {
        Self {
            name: case.scenario.name.clone(),
            file: with_slashes(&case.scenario.path),
            model: case.model,
            status: Status::NotRun,
            frames: 0,
            seconds: 0.0,
            problems: Vec::new(),
            files: BTreeMap::new(),
            open: None,
            updated: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn title(&self) -> String {
        format!("{} [{}]", one_line(&self.name), self.model)
    }

    /// Its problems, and where to look next.
    pub fn explanation(&self) -> String {
        let problems = self.problems.iter().map(ToString::to_string);
        let picture =
            if self.files.contains_key("diff") { ("diff", "diff") } else { ("screen", "actual") };
        let files = [picture, ("comparison", "comparison"), ("trace", "trace")]
            .into_iter()
            .filter_map(|(name, key)| Some((name, self.files.get(key)?)));
        let pointers = files.chain(self.open.iter().map(|command| ("reopen", command)));
        problems
            .chain(pointers.map(|(name, value)| format!("  {name:<10} {}\n", one_line(value))))
            .collect()
    }
}

/// One line of progress.
impl fmt::Display for CaseResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = match self.status {
            Status::Passed => "ok",
            Status::Failed => "FAILED",
            Status::Error => "ERROR",
            Status::NotRun => "not run",
        };
        let frames = count(self.frames, "frame");
        write!(f, "{word:>7}  {}  ({frames}, {:.2} s)", self.title(), self.seconds)
    }
}

impl Results {
    pub fn of_mistakes(mistakes: Vec<Problem>) -> Self {
        Self { mistakes, ..Self::default() }
    }

    pub fn count(&self, status: Status) -> usize {
        self.cases.iter().filter(|case| case.status == status).count()
    }

    /// Every scenario was read and passed, and coverage reached its minimums.
    pub fn has_passed(&self) -> bool {
        self.mistakes.is_empty()
            && self.count(Status::Passed) == self.cases.len()
            && self.shortfalls().next().is_none()
    }

    fn shortfalls(&self) -> impl Iterator<Item = Problem> {
        let all = self.coverage.iter().flat_map(|(_, report)| &report.shortfalls);
        all.map(|shortfall| *Place::default().problem(shortfall))
    }

    /// Each file once, though several scenarios share its set-up.
    pub fn updated(&self) -> Vec<&str> {
        let mut files: Vec<_> =
            self.cases.iter().flat_map(|case| &case.updated).map(String::as_str).collect();
        files.sort_unstable();
        files.dedup();
        files
    }

    /// Each once.
    pub fn warnings(&self) -> BTreeSet<String> {
        let of_coverage = self.coverage.iter().flat_map(|(_, report)| &report.warnings);
        self.cases.iter().flat_map(|case| &case.warnings).chain(of_coverage).cloned().collect()
    }

    /// The scenarios that went wrong, together where a set-up's failure is theirs in common.
    fn failures(&self) -> Vec<Vec<&CaseResult>> {
        let mut groups: Vec<Vec<&CaseResult>> = Vec::new();
        for case in self.cases.iter().filter(|case| !case.problems.is_empty()) {
            match groups
                .iter_mut()
                .find(|group| !case.files.is_empty() && group[0].files == case.files)
            {
                Some(group) => group.push(case),
                None => groups.push(vec![case]),
            }
        }
        groups
    }

    pub fn summary(&self) -> String {
        if !self.mistakes.is_empty() {
            return format!("{}; nothing ran", count(self.mistakes.len() as u64, "mistake"));
        }
        let others = [
            (Status::Failed, "failed"),
            (Status::Error, "could not run"),
            (Status::NotRun, "not run"),
        ];
        let others = others
            .iter()
            .filter(|(status, _)| self.count(*status) > 0)
            .map(|(status, word)| format!(", {} {word}", self.count(*status)));
        let frames: u64 = self.cases.iter().map(|case| case.frames).sum();
        let passed = self.count(Status::Passed);
        let others: String = others.collect();
        format!("{passed} passed{others} ({} in {:.1} s)", count(frames, "frame"), self.seconds)
    }

    pub fn json(&self) -> Value {
        json!({
            "passed": self.count(Status::Passed),
            "failed": self.count(Status::Failed),
            "errors": self.count(Status::Error),
            "not_run": self.count(Status::NotRun),
            "seconds": self.seconds,
            "scenarios": self.cases,
            "mistakes": self.mistakes,
            "updated": self.updated(),
        })
    }
}

/// All that went wrong, then the totals.
impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.mistakes.iter().try_for_each(|mistake| writeln!(f, "error: {mistake}"))?;
        for group in self.failures() {
            let word = if group[0].status == Status::Error { "ERROR" } else { "FAILED" };
            group.iter().try_for_each(|case| write!(f, "\n{word} {}", case.title()))?;
            write!(f, "\n{}", group[0].explanation())?;
        }
        if self.mistakes.is_empty() {
            writeln!(f)?;
        }
        let passed = self.cases.iter().filter(|case| case.status == Status::Passed);
        passed
            .filter_map(|case| case.files.get("trace"))
            .map(String::as_str)
            .chain(self.updated())
            .try_for_each(|file| writeln!(f, "wrote {}", one_line(file)))?;
        f.write_str(&self.summary())
    }
}
