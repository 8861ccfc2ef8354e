//! GitHub Actions: annotations on the lines at fault, and a summary of the step.

use std::{cell::OnceCell, fmt::Write, path::Path};

use framestep_client::v1;
use framestep_toolkit::sources::Sources;

use super::{Results, Status};
use crate::scenario::{Problem, problem::one_line, with_slashes};

impl Results {
    /// Workflow commands, one a line. GitHub wants paths from `workspace`, the repository's root.
    pub fn github_annotations(&self, workspace: &Path) -> String {
        let repository = Repository { root: workspace, sources: OnceCell::new() };
        let mut text = String::new();
        for mistake in &self.mistakes {
            text += &annotation("Scenario file", mistake, &repository);
        }
        for group in self.failures() {
            for problem in &group[0].problems {
                text += &annotation(&group[0].title(), problem, &repository);
            }
        }
        for shortfall in self.shortfalls() {
            text += &annotation("Coverage", &shortfall, &repository);
        }
        text
    }

    pub fn github_summary(&self) -> String {
        let mut text = format!("### Framestep: {}\n\n", self.summary());
        let mut block = |title: &str, body: &str| {
            // An indented block has no fence for the game's text to close.
            let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
            _ = write!(text, "**{}**\n\n{body}\n", escaped(title));
        };
        self.mistakes.iter().for_each(|mistake| block("Mistake", &mistake.to_string()));
        self.failures().iter().for_each(|group| block(&group[0].title(), &group[0].explanation()));
        self.coverage.iter().for_each(|(_, report)| block("Coverage", &report.to_string()));
        self.shortfalls().for_each(|shortfall| block("Too little ran", &shortfall.to_string()));
        if !self.cases.is_empty() {
            text.push_str("| | Scenario | Model | Frames |\n| --- | --- | --- | ---: |\n");
        }
        for case in &self.cases {
            let sign = match case.status {
                Status::Passed => "✅",
                Status::Failed | Status::Error => "❌",
                Status::NotRun => "not run",
            };
            let name = escaped(&case.name);
            _ = writeln!(text, "| {sign} | {name} | {} | {} |", case.model, case.frames);
        }
        text + "\n"
    }
}

fn escaped(text: &str) -> String {
    one_line(text)
        .chars()
        .flat_map(|c| c.is_ascii_punctuation().then_some('\\').into_iter().chain([c]))
        .collect()
}

struct Repository<'a> {
    root: &'a Path,
    /// Read only when a cause is in a file that no source folder held.
    sources: OnceCell<Sources>,
}

impl Repository<'_> {
    /// From the root, for a file that is under it.
    fn path_of(&self, file: &str) -> Option<String> {
        let file = Path::new(file).canonicalize().ok()?;
        file.strip_prefix(self.root.canonicalize().ok()?).ok().map(with_slashes)
    }

    fn source_line(&self, place: &v1::Place) -> Option<(String, u32)> {
        let search = || {
            let read = || Sources::read_in(self.root, self.root).unwrap_or_default();
            self.sources.get_or_init(read).path_of(place).map(|path| with_slashes(path.as_ref()))
        };
        let line = Some(place.line).filter(|&line| line > 0)?;
        Some((self.path_of(&place.file).or_else(search)?, line))
    }
}

/// On the game's line at fault if the repository has it, and else on the scenario's.
fn annotation(title: &str, problem: &Problem, repository: &Repository) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(&one_line(text)).replace(':', "%3A").replace(',', "%2C");
    let place = &problem.place;
    let scenario = repository.path_of(&place.file).unwrap_or_else(|| place.file.clone());
    let mut heading = problem.message.clone();
    let cause = problem.explanation.causes.iter().find_map(|cause| repository.source_line(cause));
    let position = match cause {
        Some((file, line)) => {
            heading += &format!(" ({scenario}:{})", place.line);
            format!("file={},line={line},", property(&file))
        }
        None if scenario.is_empty() => String::new(),
        None => format!(
            "file={},line={},col={},",
            property(&scenario),
            place.line.max(1),
            place.column.max(1)
        ),
    };
    let message = format!("{}\n{}", one_line(&heading), problem.details());
    format!("::error {position}title={}::{}\n", property(title), data(message.trim_end()))
}
