//! GitHub Actions: annotations on the lines at fault, and a summary of the step.

use std::{fmt::Write, path::Path};

use super::{Results, Status};
use crate::scenario::{Problem, problem::one_line, with_slashes};

impl Results {
    /// Workflow commands, one a line. GitHub wants paths from `workspace`, the repository's root.
    pub fn github_annotations(&self, workspace: &Path) -> String {
        let mistakes =
            self.mistakes.iter().map(|mistake| annotation("Scenario file", mistake, workspace));
        let failures = self.failures().into_iter().flat_map(|group| {
            let case = group[0];
            case.problems.iter().map(move |problem| annotation(&case.title(), problem, workspace))
        });
        mistakes.chain(failures).collect()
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

fn annotation(title: &str, problem: &Problem, workspace: &Path) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(&one_line(text)).replace(':', "%3A").replace(',', "%2C");
    let mut properties = format!("title={}", property(title));
    let place = &problem.place;
    if !place.file.is_empty() {
        let whole = Path::new(&place.file).canonicalize().ok().zip(workspace.canonicalize().ok());
        let file = whole.and_then(|(file, root)| file.strip_prefix(root).ok().map(with_slashes));
        let file = property(file.as_ref().unwrap_or(&place.file));
        let line = place.line.max(1);
        properties = format!("file={file},line={line},col={},{properties}", place.column.max(1));
    }
    let message = format!("{}\n{}", one_line(&problem.message), problem.details());
    format!("::error {properties}::{}\n", data(message.trim_end()))
}
