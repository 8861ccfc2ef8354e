//! What to watch, as users say it and as recordings store it.

use std::{fmt, str::FromStr};

use framestep_symbols::Symbols;
use framestep_types::ParseError;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct MonitorConfig {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub watches: Vec<WatchSpec>,
    /// Gathers frame times, counters and warnings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub playtest: Option<PlaytestConfig>,
}

impl MonitorConfig {
    pub const MAX_WATCHES: usize = 64;
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlaytestConfig {
    /// Counters are sampled on the frames that are multiples of this.
    pub sample_every: u32,
    pub lag_rule: LagRule,
    /// Variables to sample beside the built-in counters.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub counters: Vec<String>,
}

impl PlaytestConfig {
    pub const MAX_SAMPLE_EVERY: u32 = 3600;
    pub const MAX_COUNTERS: usize = 32;
}

impl Default for PlaytestConfig {
    fn default() -> Self {
        Self { sample_every: 30, lag_rule: LagRule::Waiting, counters: Vec::new() }
    }
}

/// How to tell that the game finished its work within a display frame.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LagRule {
    /// It was halted or spinning when VBlank came.
    #[default]
    Waiting,
    /// This variable changed.
    Counter(String),
    /// This symbol was reached.
    MainLoop(String),
}

impl fmt::Display for LagRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str("waiting"),
            Self::Counter(variable) => write!(f, "frame counter {variable}"),
            Self::MainLoop(symbol) => write!(f, "main loop {symbol}"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// A variable, or `scene`, differs at the end of a frame from its start.
    Changes(String),
    /// The CPU is about to execute a symbol.
    Reaches(String),
}

/// Makes events for a game that cannot be changed. Written `[NAME=]VARIABLE` or `[NAME=]@SYMBOL`,
/// then a comma and each value to capture: `say=@PrintText,wLine:text18,cpu.hl`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WatchSpec {
    /// The name of its events.
    pub name: String,
    pub trigger: Trigger,
    /// Variables or registers to read at that instant.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub capture: Vec<String>,
}

impl WatchSpec {
    /// In place of a variable: each text that a GB Studio game shows.
    pub const DIALOGUE: &str = "ui.dialogue";

    /// Adds the watches `said` and `scene_changed`, as far as the symbols allow them.
    pub fn listen(watches: &mut Vec<Self>, symbols: &Symbols) {
        let said = symbols.overlay().map(|_| ("said", Self::DIALOGUE));
        let scene_changed = symbols.is_gb_studio().then_some(("scene_changed", "scene"));
        for (name, subject) in said.into_iter().chain(scene_changed) {
            if watches.iter().all(|watch| watch.name != name) {
                let trigger = Trigger::Changes(subject.into());
                watches.push(Self { name: name.into(), trigger, capture: Vec::new() });
            }
        }
    }
}

impl FromStr for WatchSpec {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (name, rest) = text.split_once('=').unwrap_or(("", text));
        let mut words = rest.split(',').map(str::trim);
        let subject = words.next().unwrap_or_default();
        let target = subject.strip_prefix('@').unwrap_or(subject);
        if target.is_empty() || words.clone().any(str::is_empty) {
            return Err(ParseError(format!(
                "{text:?} is not a watch; write [NAME=]VARIABLE or [NAME=]@SYMBOL, then ,VARIABLE for each value to capture"
            )));
        }
        let is_address = target.starts_with(|c: char| c.is_ascii_digit());
        let untyped = target.split(':').next().filter(|_| !is_address).unwrap_or(target);
        Ok(Self {
            name: Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or(untyped).into(),
            trigger: if target == subject {
                Trigger::Changes(target.into())
            } else {
                Trigger::Reaches(target.into())
            },
            capture: words.map(Into::into).collect(),
        })
    }
}

impl fmt::Display for WatchSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.trigger {
            Trigger::Changes(variable) => write!(f, "{}={variable}", self.name)?,
            Trigger::Reaches(symbol) => write!(f, "{}=@{symbol}", self.name)?,
        }
        self.capture.iter().try_for_each(|value| write!(f, ",{value}"))
    }
}

/// A watch, counter or lag rule that cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{subject}: {cause}")]
pub struct ConfigError {
    pub subject: String,
    pub cause: String,
}

impl ConfigError {
    pub(crate) fn new(subject: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self { subject: subject.to_string(), cause: cause.to_string() }
    }
}
