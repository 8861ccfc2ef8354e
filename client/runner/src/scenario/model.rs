//! A scenario once it has been read: every name in it is known, and every file it needs is loaded.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use framestep_client::{
    Rom, SymbolFile, v1,
    v1::{event_filter::Subject, plan_act_request::Act},
};
use framestep_media::Rect;
use framestep_symbols::{Expression, Happening, Symbols};
use framestep_toolkit::{game::Cartridge, sources::Sources};
use framestep_types::{Console, Input, Model};
use serde_json::{Map, Value, json};

use super::Place;

pub const SCENARIO_SUFFIX: &str = ".scenario.toml";

pub struct Game {
    pub rom: Rom,
    pub cartridge: Cartridge,
    pub files: Vec<SymbolFile>,
    pub symbols: Arc<Symbols>,
    /// The file that the ROM came from, and the symbols that were named for it.
    pub rom_path: PathBuf,
    pub symbol_paths: Vec<PathBuf>,
}

pub struct Scenario {
    pub name: String,
    /// As it is shown.
    pub path: PathBuf,
    /// The same however the file was reached.
    pub identity: PathBuf,
    pub models: Vec<Model>,
    pub game: Arc<Game>,
    pub link: Option<Link>,
    pub sources: Arc<Sources>,
    pub start: Start,
    pub watches: Vec<v1::Watch>,
    pub listen: bool,
    /// Beside those that its start has.
    pub freeze: Vec<String>,
    /// The variables that its trace shows.
    pub shown: Vec<String>,
    pub steps: Vec<Step>,
    pub budget: Budget,
}

/// The second console of a linked scenario.
#[derive(Clone)]
pub struct Link {
    /// The very same as the first console's when both run one ROM.
    pub game: Arc<Game>,
    pub save: Option<Vec<u8>>,
    pub shown: Vec<String>,
}

pub enum Start {
    PowerOn {
        save: Option<Vec<u8>>,
        clock_seconds: Option<u64>,
        ram_seed: Option<u64>,
    },
    /// The bytes of a `.fsstate` file.
    State(Vec<u8>),
    After(Arc<Scenario>),
}

pub struct Step {
    pub place: Place,
    /// For people.
    pub text: String,
    pub action: Action,
    /// The one that it is about, and what the other holds meanwhile.
    pub console: Console,
    pub partner: Vec<Input>,
}

pub enum Action {
    Play(Vec<Input>),
    Wait { condition: Expression, inputs: Vec<Input> },
    Act { act: Act, within: u32 },
    Expect(Expression),
    ExpectValues(Vec<ExpectedValue>),
    ExpectEvent(ExpectedEvent),
    Screenshot(Screenshot),
    Mark(String),
    Poke(Vec<(String, String)>),
    Reboot,
    AdvanceClock(u64),
    Tilt([f64; 2]),
    Call(Box<Call>),
}

/// Where it is written, a variable's name, and its value.
pub type ExpectedValue = (Place, String, Value);

/// A routine to run on a copy of the machine.
pub struct Call {
    /// It reads the variables of `returns`.
    pub request: v1::CallRoutineRequest,
    pub returns: Vec<ExpectedValue>,
    pub max_cycles: Option<(Place, u64)>,
}

pub struct ExpectedEvent {
    pub name: String,
    pub data: Map<String, Value>,
    /// Absent: one or more.
    pub count: Option<u64>,
}

pub struct Screenshot {
    pub name: String,
    pub masks: Vec<Rect>,
    pub tolerance: u64,
}

#[derive(Default)]
pub struct Budget {
    pub place: Place,
    pub runtime_errors: (Place, u64),
    pub runtime_warnings: Option<(Place, u64)>,
    pub dropped_frames: Option<(Place, u64)>,
    pub sections: Vec<(Place, String)>,
    /// The path may hold `{model}`.
    pub baseline: Option<(Place, PathBuf)>,
    pub lag_rule: Option<v1::recording_options::LagRule>,
}

impl Budget {
    /// Whether it asks for more than that there be no errors.
    pub fn is_stated(&self) -> bool {
        self.runtime_warnings.is_some() || self.dropped_frames.is_some() || self.baseline.is_some()
    }

    pub fn baseline_for(&self, model: Model) -> Option<(&Place, PathBuf)> {
        let (place, path) = self.baseline.as_ref()?;
        Some((place, path.to_string_lossy().replace("{model}", &model.to_string()).into()))
    }
}

impl Step {
    /// The most that it may play.
    pub fn frames(&self) -> u64 {
        self.action.frames().max(Input::total_frames(&self.partner))
    }
}

impl Action {
    pub fn frames(&self) -> u64 {
        match self {
            Self::Play(inputs) | Self::Wait { inputs, .. } => Input::total_frames(inputs),
            &Self::Act { within, .. } => within.into(),
            _ => 0,
        }
    }

    pub fn condition(&self) -> Option<&Expression> {
        match self {
            Self::Wait { condition, .. } | Self::Expect(condition) => Some(condition),
            _ => None,
        }
    }

    /// What the daemon must count for it.
    pub fn filters(&self) -> Vec<v1::EventFilter> {
        match self {
            Self::ExpectEvent(expected) => vec![expected.filter()],
            _ => {
                self.condition().into_iter().flat_map(Expression::counted).map(filter_for).collect()
            }
        }
    }
}

impl ExpectedEvent {
    pub fn filter(&self) -> v1::EventFilter {
        let data_json =
            if self.data.is_empty() { String::new() } else { json!(self.data).to_string() };
        v1::EventFilter { subject: Some(Subject::Name(self.name.clone())), data_json }
    }
}

pub fn filter_for(counted: Happening) -> v1::EventFilter {
    let subject = match counted {
        Happening::Event(name) => Subject::Event(name.into()),
        Happening::Mark(label) => Subject::Mark(label.into()),
        Happening::Log(text) => Subject::Logged(text.into()),
        Happening::Said(text) => Subject::Said(text.into()),
    };
    v1::EventFilter { subject: Some(subject), data_json: String::new() }
}

impl Scenario {
    pub fn setup(&self) -> Option<&Arc<Self>> {
        if let Start::After(setup) = &self.start { Some(setup) } else { None }
    }

    /// Itself, then its set-up, then that one's.
    pub fn lineage(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        std::iter::successors(Some(self), |scenario| scenario.setup())
    }

    pub fn frames(&self) -> u64 {
        self.steps.iter().map(Step::frames).sum()
    }

    /// A console's game, and the variables that the trace shows of it.
    pub fn side(&self, console: Console) -> (&Game, &[String]) {
        let second = self.link.as_ref().map(|link| (&*link.game, &link.shown[..]));
        console.pick((&self.game, &self.shown), second)
    }

    /// Whether two consoles run one ROM, and so share its watches and its coverage.
    pub fn is_mirrored(&self) -> bool {
        self.link.as_ref().is_some_and(|link| Arc::ptr_eq(&link.game, &self.game))
    }
}

/// `title` for `title.scenario.toml`, and `title.setup` for `title.setup.toml`.
pub fn stem(scenario: &Path) -> String {
    let name = scenario.file_name().unwrap_or_default().to_string_lossy();
    let lower = name.to_ascii_lowercase();
    let stem = lower.strip_suffix(SCENARIO_SUFFIX).or(lower.strip_suffix(".toml"));
    name[..stem.map_or(name.len(), str::len)].into()
}

pub fn goldens_folder(scenario: &Path) -> PathBuf {
    scenario.with_file_name("goldens").join(stem(scenario))
}

pub fn golden_path(scenario: &Path, name: &str, model: Model) -> PathBuf {
    goldens_folder(scenario).join(format!("{name}.{model}.png"))
}
