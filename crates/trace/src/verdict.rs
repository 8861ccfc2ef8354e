use std::fmt;

use serde::Serialize;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Verified,
    Mismatch,
    Malformed,
    Unverifiable,
}

impl Outcome {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Verified => 0,
            Self::Mismatch => 1,
            Self::Malformed => 2,
            Self::Unverifiable => 3,
        }
    }
}

/// A control that the file records otherwise than the rules give. An absent one is `null`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Difference {
    pub path: String,
    pub expected: Value,
    pub actual: Value,
}

/// A command that could not be judged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Unverified {
    pub line: u64,
    pub event: u64,
    pub reason: String,
}

/// What verifying a trace found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Verdict {
    pub result: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<u64>,
    /// The paths of `differences`.
    pub fields: Vec<String>,
    pub differences: Vec<Difference>,
    pub verified_commands: u64,
    pub unverifiable_commands: u64,
    /// Records that are not commands.
    pub skipped_records: u64,
    /// The first [`Self::MAX_LISTED`] of the unverifiable commands.
    pub unverifiable: Vec<Unverified>,
    pub not_compared: &'static [&'static str],
    pub scope: &'static str,
}

impl Verdict {
    pub const MAX_LISTED: usize = 20;

    pub(crate) fn new() -> Self {
        Self {
            result: Outcome::Verified,
            reason: None,
            line: None,
            event: None,
            fields: Vec::new(),
            differences: Vec::new(),
            verified_commands: 0,
            unverifiable_commands: 0,
            skipped_records: 0,
            unverifiable: Vec::new(),
            not_compared: &[
                "updatedAt",
                "feedback",
                "status",
                "id",
                "profile",
                "connected",
                "timestamp",
                "frame",
                "screenDigest",
            ],
            scope: "This checks controller state only, not delivery to a device or what a game did.",
        }
    }
}

/// Text from the file must not steer the terminal.
fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.result)?;
        if let Some((line, event)) = self.line.zip(self.event) {
            write!(f, " at line {line} (event {event})")?;
        }
        let reason = self.reason.as_deref().unwrap_or("every command gives its recorded state");
        writeln!(f, ": {}", plain(reason))?;

        let shown =
            |value: &Value| if value.is_null() { "nothing".into() } else { value.to_string() };
        for Difference { path, expected, actual } in &self.differences {
            let path = plain(path);
            writeln!(f, "  {path}: expected {}, recorded {}", shown(expected), shown(actual))?;
        }
        for Unverified { line, event, reason } in &self.unverifiable {
            if Some(*line) != self.line {
                writeln!(f, "Unverifiable at line {line} (event {event}): {}", plain(reason))?;
            }
        }
        if let more @ 1.. = self.unverifiable_commands - self.unverifiable.len() as u64 {
            writeln!(f, "... and {more} more")?;
        }
        writeln!(
            f,
            "Commands verified: {}, unverifiable: {}. Other records skipped: {}.",
            self.verified_commands, self.unverifiable_commands, self.skipped_records
        )?;
        write!(f, "Not compared: {}.\n{}", self.not_compared.join(", "), self.scope)
    }
}
