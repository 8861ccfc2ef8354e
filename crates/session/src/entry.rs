//! What a journal says about one command. `docs/format-archive.md` describes the JSON.

use framestep_gameboy::{Machine, STATE_PARTS};
use framestep_monitor::{Dropped, Observations, PlaytestConfig, WatchSpec};
use framestep_types::{ContentHash, Digest, Input, Location, Model, Tilt, is_default};
use serde::{Deserialize, Serialize};

use crate::{CommandError, Paired, TaskProgress, TaskSpec, TimedEdit};

const CHECK_BYTES: usize = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub action: Action,
    /// The frame and digests after the action.
    pub frame: u64,
    #[serde(flatten)]
    pub digests: Digests,
    #[serde(default, skip_serializing_if = "is_default")]
    pub observed: Observations,
    /// Items that were observed, then cut from `observed` at a step's or the recording's cap.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cut: Dropped,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub progress: Option<TaskProgress>,
    /// The other console's. Its action is a step as long as this one's, or one of the two waits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partner: Option<Box<Entry>>,
}

impl Entry {
    /// Its own, and then any partner's.
    pub fn consoles(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.partner.as_deref())
    }
}

impl Paired for Entry {
    fn partner_mut(&mut self) -> &mut Option<Box<Self>> {
        &mut self.partner
    }

    fn hand_over(&mut self, partner: &mut Self) {
        if self.action.is_shared() {
            partner.action = match std::mem::replace(&mut self.action, Action::Wait) {
                Action::Start(start) => Action::Start(Box::new(start.turned())),
                action => action,
            };
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Action {
    Start(Box<Start>),
    /// The frames that really ran.
    Step {
        inputs: Vec<Input>,
    },
    Restore {
        checkpoint: ContentHash,
        /// Absent for a state from outside the recording.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        from_entry: Option<u64>,
    },
    Reboot,
    Poke {
        at: Location,
        #[serde(with = "hex")]
        bytes: Vec<u8>,
    },
    Clock {
        seconds: u64,
    },
    /// An input, as the buttons are.
    Tilt(Tilt),
    Edit {
        edits: Vec<TimedEdit>,
    },
    Watch {
        watches: Vec<WatchSpec>,
    },
    Task {
        task: TaskSpec,
    },
    Mark {
        label: String,
    },
    Event {
        name: String,
        #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
        data: serde_json::Map<String, serde_json::Value>,
    },
    Claim(Claim),
    /// Ends the task, because this console's player stayed silent.
    Forfeit,
    /// The action is the other console's.
    Wait,
    Stop {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        outcome: Option<Outcome>,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        reason: String,
    },
}

impl Action {
    /// As in the JSON's `op`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Start(_) => "start",
            Self::Step { .. } => "step",
            Self::Restore { .. } => "restore",
            Self::Reboot => "reboot",
            Self::Poke { .. } => "poke",
            Self::Clock { .. } => "clock",
            Self::Tilt(_) => "tilt",
            Self::Edit { .. } => "edit",
            Self::Watch { .. } => "watch",
            Self::Task { .. } => "task",
            Self::Mark { .. } => "mark",
            Self::Event { .. } => "event",
            Self::Claim(_) => "claim",
            Self::Forfeit => "forfeit",
            Self::Wait => "wait",
            Self::Stop { .. } => "stop",
        }
    }

    /// Whether it concerns two linked consoles alike. Only the outer entry has it.
    pub fn is_shared(&self) -> bool {
        use Action::*;
        matches!(self, Start(_) | Restore { .. } | Mark { .. } | Event { .. } | Stop { .. })
    }

    /// Whether it changes the running machine by other means than the buttons.
    pub fn is_change(&self) -> bool {
        matches!(
            self,
            Self::Poke { .. }
                | Self::Reboot
                | Self::Clock { .. }
                | Self::Tilt(_)
                | Self::Edit { .. }
        )
    }

    /// Makes the change, if it is one. After an error, part of it may have been made.
    pub fn apply(&self, machine: &mut Machine) -> Result<(), CommandError> {
        match self {
            Self::Reboot => machine.reboot(),
            Self::Poke { at, bytes } => machine.poke_bytes(*at, bytes)?,
            Self::Clock { seconds } => {
                machine.advance_clock(*seconds).map_err(|_| CommandError::NoClock)?
            }
            Self::Tilt(tilt) => machine.set_tilt(*tilt)?,
            Self::Edit { edits } => edits.iter().try_for_each(|edit| edit.apply(machine))?,
            Self::Start(_)
            | Self::Step { .. }
            | Self::Restore { .. }
            | Self::Watch { .. }
            | Self::Task { .. }
            | Self::Mark { .. }
            | Self::Event { .. }
            | Self::Claim(_)
            | Self::Forfeit
            | Self::Wait
            | Self::Stop { .. } => {}
        }
        Ok(())
    }

    pub fn inputs(&self) -> &[Input] {
        match self {
            Self::Step { inputs } => inputs,
            _ => &[],
        }
    }

    pub fn frames(&self) -> u64 {
        Input::total_frames(self.inputs())
    }
}

/// What a player says that it has spent since its last claim.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    #[serde(skip_serializing_if = "is_default")]
    pub tokens: u64,
    /// In US dollars.
    #[serde(skip_serializing_if = "is_default")]
    pub cost: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub note: String,
}

impl Claim {
    /// As an event's data.
    pub fn data(&self) -> serde_json::Map<String, serde_json::Value> {
        serde_json::json!(self).as_object().cloned().unwrap_or_default()
    }
}

/// A journal's first entry: all that a replay needs to know, so that the chain covers it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub name: String,
    pub rom: ContentHash,
    pub title: String,
    pub model: Model,
    pub symbols: Vec<SymbolSource>,
    pub emulation_revision: u32,
    pub analysis_version: u32,
    pub origin: Origin,
    pub playtest: PlaytestConfig,
    /// The default frames between a clip's pictures.
    pub clip_every: u32,
    /// The other console's. A journal line has these keys beside the entry's own `partner`.
    #[serde(rename = "link", default, skip_serializing_if = "Option::is_none")]
    pub partner: Option<Box<Start>>,
}

impl Start {
    /// Its own, and then any partner's.
    pub fn consoles(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.partner.as_deref())
    }
}

impl Paired for Start {
    fn partner_mut(&mut self) -> &mut Option<Box<Self>> {
        &mut self.partner
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SymbolSource {
    pub name: String,
    pub sha256: ContentHash,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "from", rename_all = "snake_case")]
pub enum Origin {
    /// The first state follows from the ROM, these settings and the RAM seed that it names.
    PowerOn {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        save: Option<ContentHash>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        clock_seconds: Option<u64>,
    },
    /// The first state has to be taken on trust.
    State,
}

/// The caller's claim about a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Failed,
    NeedsReview,
    Cancelled,
}

/// Names a moment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digests {
    pub state: Digest,
    pub screen: Digest,
    /// The first bytes of each part's digest, so that a mismatch can name the part.
    #[serde(with = "hex")]
    pub parts: [u8; STATE_PARTS.len() * CHECK_BYTES],
}

impl Digests {
    /// The machine's last frame must have been drawn.
    pub fn of(machine: &Machine) -> Self {
        let digests = machine.state_digests();
        let parts = std::array::from_fn(|i| digests.parts[i / CHECK_BYTES].0[i % CHECK_BYTES]);
        Self { state: digests.whole, screen: machine.screen().digest(), parts }
    }

    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let checks = self.parts.chunks(CHECK_BYTES).zip(other.parts.chunks(CHECK_BYTES));
        let mut names: Vec<_> =
            checks.zip(STATE_PARTS).filter(|((a, b), _)| a != b).map(|(_, name)| name).collect();
        if names.is_empty() && self.state != other.state {
            names.push("state");
        }
        if self.screen != other.screen {
            names.push("screen");
        }
        names
    }
}
