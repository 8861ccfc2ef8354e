//! What to watch, as users say it and as recordings store it.

use std::{fmt, str::FromStr};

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

impl FromStr for LagRule {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.trim().parse() {
            _ if text.trim() == "waiting" => Ok(Self::Waiting),
            Ok(Trigger::Changes(variable)) => Ok(Self::Counter(variable)),
            Ok(Trigger::Reaches(symbol)) => Ok(Self::MainLoop(symbol)),
            Err(_) => Err(ParseError(format!(
                "{text:.80?} is not a lag rule; write waiting, changes(VARIABLE) or reaches(SYMBOL)"
            ))),
        }
    }
}

impl fmt::Display for LagRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str("waiting"),
            Self::Counter(variable) => write!(f, "changes({variable})"),
            Self::MainLoop(symbol) => write!(f, "reaches({symbol})"),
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

impl FromStr for Trigger {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let call = text.trim().strip_suffix(')').and_then(|call| call.split_once('('));
        match call.map(|(verb, target)| (verb.trim(), target.trim())) {
            Some(("changes", target)) if !target.is_empty() => Ok(Self::Changes(target.into())),
            Some(("reaches" | "reached", target)) if !target.is_empty() => {
                Ok(Self::Reaches(target.into()))
            }
            _ => Err(ParseError(format!(
                "{text:.80?} is not a watch; write [NAME=]changes(VARIABLE) or [NAME=]reaches(SYMBOL), \
                 then optionally: capture VARIABLE,VARIABLE"
            ))),
        }
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changes(variable) => write!(f, "changes({variable})"),
            Self::Reaches(symbol) => write!(f, "reaches({symbol})"),
        }
    }
}

/// Makes events for a game that cannot be changed. Written `say=reaches(PrintText) capture
/// wLine:text18,cpu.hl`; a variable alone means `changes` it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WatchSpec {
    /// The name of its events.
    pub name: String,
    pub trigger: Trigger,
    /// Variables or registers to read at that instant.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub capture: Vec<String>,
}

impl FromStr for WatchSpec {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (head, capture) = text.trim().split_once(" capture ").unwrap_or((text, ""));
        let (name, trigger) =
            head.split_once('=').map_or((None, head), |(name, rest)| (Some(name), rest));
        let trigger = match trigger.trim() {
            bare if !bare.is_empty() && !bare.contains(['(', ')', ' ', '=']) => {
                Trigger::Changes(bare.into())
            }
            call => call.parse()?,
        };
        let (Trigger::Changes(target) | Trigger::Reaches(target)) = &trigger;
        let is_address = target.starts_with(|c: char| c.is_ascii_digit());
        let untyped = target.split(':').next().filter(|_| !is_address).unwrap_or(target);
        let capture = capture.split(',').map(str::trim).filter(|name| !name.is_empty());
        Ok(Self {
            name: name.unwrap_or(untyped).trim().into(),
            capture: capture.map(Into::into).collect(),
            trigger,
        })
    }
}

impl fmt::Display for WatchSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.trigger)?;
        if self.capture.is_empty() {
            Ok(())
        } else {
            write!(f, " capture {}", self.capture.join(","))
        }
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
