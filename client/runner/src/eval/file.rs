//! The evaluation file as it is written. `docs/evaluation.md` describes it.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use framestep_types::{Buttons, ContentHash, DOTS_PER_FRAME, DOTS_PER_SECOND, Input, Model};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, IntoDeserializer},
};
use toml::{Spanned, Value};

use super::protocol::Sees;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub name: Option<String>,
    pub rom: Option<Spanned<PathBuf>>,
    pub symbols: Option<Vec<Spanned<PathBuf>>>,
    #[serde(default, deserialize_with = "in_any_case")]
    pub suite: Option<Suite>,
    pub games: Option<PathBuf>,
    pub seeds: Option<Spanned<u32>>,
    pub parallel: Option<std::num::NonZeroUsize>,
    pub time_limit: Option<Time>,
    pub idle_limit: Option<Time>,
    pub archive_rom: Option<bool>,
    #[serde(default, rename = "agent")]
    pub agents: Vec<Agent>,
    #[serde(default, rename = "task")]
    pub tasks: Vec<Task>,
    #[serde(default, rename = "start")]
    pub starts: Vec<Start>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    pub name: Spanned<String>,
    pub command: Option<Words>,
    #[serde(default, deserialize_with = "in_any_case")]
    pub baseline: Option<Baseline>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub name: Spanned<String>,
    #[serde(default)]
    pub instructions: String,
    pub rom: Option<Spanned<PathBuf>>,
    pub sha256: Option<ContentHash>,
    pub url: Option<String>,
    pub symbols: Option<Vec<Spanned<PathBuf>>>,
    #[serde(default)]
    pub patches: Vec<PathBuf>,
    #[serde(default)]
    pub freeze: Vec<String>,
    pub buttons: Option<ButtonList>,
    pub budget: Budget,
    pub score: String,
    pub reward: Option<String>,
    pub done: Option<String>,
    #[serde(default, deserialize_with = "in_any_case")]
    pub sees: Option<Sees>,
    pub describe: Option<bool>,
    pub range: Option<[f64; 2]>,
    #[serde(default, rename = "milestone")]
    pub milestones: Vec<Milestone>,
    pub require_done: Option<Spanned<bool>>,
    #[serde(default)]
    pub link: bool,
    pub silence: Option<Time>,
    pub forfeit: Option<bool>,
    pub partner: Option<Partner>,
    pub time_limit: Option<Time>,
    #[serde(default, rename = "start")]
    pub starts: Vec<Start>,
}

/// Where the second console's task differs from the first's.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Partner {
    pub instructions: Option<String>,
    pub score: Option<String>,
    pub reward: Option<String>,
    pub done: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Start {
    pub name: Spanned<String>,
    pub model: Option<Model>,
    pub initial_frames: Option<u32>,
    pub save: Option<Spanned<PathBuf>>,
    pub rtc: Option<Time>,
    pub ram_seed: Option<u64>,
    #[serde(default)]
    pub random_ram: bool,
    pub checkpoint: Option<Spanned<PathBuf>>,
    #[serde(default)]
    pub inputs: Inputs,
    #[serde(default)]
    pub partner_inputs: Inputs,
}

impl Start {
    /// With every default.
    pub fn named(name: &str) -> Self {
        Self {
            name: Spanned::new(0..0, name.into()),
            model: None,
            initial_frames: None,
            save: None,
            rtc: None,
            ram_seed: None,
            random_ram: false,
            checkpoint: None,
            inputs: Inputs::default(),
            partner_inputs: Inputs::default(),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Milestone {
    pub name: Spanned<String>,
    pub when: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Suite {
    Demo,
    Duel,
    Homebrew,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Baseline {
    Random,
    Explorer,
}

/// Such as `"start:2 none:60"`, or a list of such texts.
#[derive(Default)]
pub struct Inputs(pub Vec<Input>);

/// Seconds, or text such as `"1h 30m"`.
#[derive(Clone, Copy)]
pub struct Time(pub Duration);

/// Frames, or game time such as `"10h"`.
pub struct Budget(pub u64);

/// A list of words, or one line to split as a shell would, with nothing expanded.
pub struct Words(pub Vec<String>);

pub struct ButtonList(pub Buttons);

fn in_any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(String::deserialize(deserializer)?.to_lowercase().into_deserializer()).map(Some)
}

fn read<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    form: &str,
    parse: impl Fn(Value) -> Option<T>,
) -> Result<T, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let quoted_number = value.as_str().and_then(|text| text.trim().parse::<u64>().ok());
    parse(value).ok_or_else(|| match quoted_number {
        Some(number @ 1..) => {
            Error::custom(format!("write {number} without quotes, or with a unit"))
        }
        _ => Error::custom(format!("write {form}")),
    })
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read(deserializer, r#"whole seconds, or a time such as "90s" or "1h 30m""#, |value| {
            match value {
                Value::Integer(seconds) => {
                    seconds.try_into().ok().map(Duration::from_secs).map(Self)
                }
                _ => humantime::parse_duration(value.as_str()?).ok().map(Self),
            }
        })
    }
}

impl<'de> Deserialize<'de> for Budget {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read(deserializer, r#"1 or more frames, or game time such as "90s" or "10h""#, |value| {
            let frames = match value {
                Value::Integer(frames) => frames.try_into().ok()?,
                _ => {
                    let seconds = humantime::parse_duration(value.as_str()?).ok()?.as_secs_f64();
                    (seconds * DOTS_PER_SECOND as f64 / DOTS_PER_FRAME as f64).round() as u64
                }
            };
            (frames > 0).then_some(Self(frames))
        })
    }
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read(
            deserializer,
            r#"a program and its arguments, such as ["python3", "agent.py"]"#,
            |value| {
                let words: Vec<String> = match value {
                    Value::String(line) => shlex::split(&line)?,
                    list => list.try_into().ok()?,
                };
                (!words.is_empty()).then_some(Self(words))
            },
        )
    }
}

impl<'de> Deserialize<'de> for ButtonList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Buttons::from_names(Vec::<String>::deserialize(deserializer)?)
            .map_err(Error::custom)?
        {
            Buttons::NONE => {
                Err(Error::custom("name at least one button, or leave the key out to allow all"))
            }
            buttons => Ok(Self(buttons)),
        }
    }
}

impl<'de> Deserialize<'de> for Inputs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text =
            read(deserializer, r#"inputs, such as "start:2 none:60""#, |value| match value {
                Value::String(text) => Some(text),
                list => Some(list.try_into::<Vec<String>>().ok()?.join(" ")),
            })?;
        Input::parse_list(&text).map(Self).map_err(Error::custom)
    }
}
