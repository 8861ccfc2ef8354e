use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::ParseError;

/// An end of a link cable. A console with no partner is the first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub enum Console {
    #[default]
    First,
    Second,
}

impl Console {
    pub const BOTH: [Self; 2] = [Self::First, Self::Second];

    pub fn other(self) -> Self {
        Self::BOTH[1 - self.index()]
    }

    pub fn index(self) -> usize {
        self as usize
    }

    /// From the order of this console and its partner to that of first and second, or back.
    pub fn order<T>(self, mut pair: [T; 2]) -> [T; 2] {
        pair.rotate_left(self.index());
        pair
    }

    /// Its own of what is kept for each. Panics for a second console that is not there.
    pub fn pick<T>(self, first: T, second: Option<T>) -> T {
        match self {
            Self::First => first,
            Self::Second => second.expect("only a linked session is asked for its second console"),
        }
    }
}

impl From<Console> for u32 {
    fn from(console: Console) -> Self {
        console as Self + 1
    }
}

impl TryFrom<u32> for Console {
    type Error = ParseError;

    fn try_from(number: u32) -> Result<Self, ParseError> {
        number.to_string().parse()
    }
}

impl FromStr for Console {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.trim() {
            "1" => Ok(Self::First),
            "2" => Ok(Self::Second),
            _ => Err(ParseError(format!("there is no console {text:?}; they are 1 and 2"))),
        }
    }
}

impl fmt::Display for Console {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        u32::from(*self).fmt(f)
    }
}
