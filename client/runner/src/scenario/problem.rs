//! A mistake in a scenario file, or a check of it that failed.

use std::{fmt, path::Path};

use framestep_client::v1;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::with_slashes;

pub(super) type Checked<T> = Result<T, Box<Problem>>;

/// How much of a long line is quoted.
const QUOTED_CHARS: usize = 110;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Place {
    /// Empty when no file is to blame.
    pub file: String,
    /// From 1; 0 for the file as a whole.
    pub line: usize,
    pub column: usize,
    /// The line's text.
    #[serde(skip)]
    pub source: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Problem {
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
    /// Such as `expected` and `actual`. No name comes twice.
    #[serde(flatten, serialize_with = "as_map")]
    pub facts: Vec<(&'static str, String)>,
    /// The frame to look at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<u64>,
    /// A PNG of expected, actual and their difference.
    #[serde(skip)]
    pub diff: Option<Vec<u8>>,
    #[serde(flatten)]
    pub explanation: Explanation,
}

/// What a replay found behind a failure. It is empty where there was nothing to find.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Explanation {
    /// A crash, hang or other runtime error, as in the JSON of `framestep explain`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Value>,
    /// By variable: its last write as in the JSON of `framestep why`, or null if nothing wrote it.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub last_writes: Map<String, Value>,
    /// The same for people, in several lines.
    #[serde(rename = "explanation", skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// A fault in plain words.
    #[serde(skip)]
    pub sentence: String,
    /// A fault's cause, then each call that led to it.
    #[serde(skip)]
    pub causes: Vec<v1::Place>,
}

fn as_map<S: Serializer>(
    facts: &[(&'static str, String)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(facts.iter().map(|(name, value)| (name, value)))
}

impl Place {
    pub(super) fn whole(file: &Path) -> Self {
        Self { file: with_slashes(file), ..Self::default() }
    }

    pub(super) fn warning(&self, message: impl fmt::Display) -> String {
        one_line(&format!("{}:{}: {message}", self.file, self.line))
    }

    pub(super) fn problem(&self, message: impl ToString) -> Box<Problem> {
        Box::new(Problem {
            place: self.clone(),
            message: message.to_string(),
            ..Problem::default()
        })
    }
}

impl Problem {
    /// An empty value is left out.
    pub(super) fn fact(mut self: Box<Self>, name: &'static str, value: impl ToString) -> Box<Self> {
        self.facts.extend(Some((name, value.to_string())).filter(|(_, value)| !value.is_empty()));
        self
    }

    pub(super) fn at_frame(mut self: Box<Self>, frame: u64) -> Box<Self> {
        self.frame = Some(frame);
        self
    }

    pub(super) fn explained(mut self: Box<Self>, explanation: Explanation) -> Box<Self> {
        self.explanation = explanation;
        self
    }

    /// The facts, one a line, and then the explanation.
    pub fn details(&self) -> String {
        let frame = self.frame.map(|frame| ("at frame", frame.to_string()));
        let line = |(name, value): &(&str, String)| format!("  {name:<10} {}\n", one_line(value));
        let explanation =
            self.explanation.text.lines().map(|line| format!("  {}\n", one_line(line)));
        self.facts.iter().chain(&frame).map(line).chain(explanation).collect()
    }
}

/// No text of a user's may begin a line of a CI log, where it could pass for a command.
pub(super) fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// `file:line:column: message`, the line with a caret, and the facts.
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Place { file, line, column, source } = &self.place;
        let (file, message) = (one_line(file), one_line(&self.message));
        match line {
            0 if file.is_empty() => writeln!(f, "{message}")?,
            0 => writeln!(f, "{file}: {message}")?,
            _ => {
                let skipped = column.saturating_sub(QUOTED_CHARS * 3 / 4);
                let quoted: String = source.chars().skip(skipped).take(QUOTED_CHARS).collect();
                writeln!(f, "{file}:{line}:{column}: {message}")?;
                writeln!(f, "{line:>5} | {}", one_line(&quoted))?;
                writeln!(f, "      | {:>1$}", "^", column - skipped)?;
            }
        }
        f.write_str(&self.details())
    }
}
