//! Who plays what, and under which rules. It is published with the results, so that anyone can
//! hold the archives to it.

use std::{
    collections::BTreeSet,
    fmt,
    path::{Path, PathBuf},
};

use framestep_session::TaskSpec;
use framestep_types::{Buttons, Console, ContentHash, Input, Model};
use serde::{Deserialize, Serialize};

pub const MAX_SEEDS: u32 = 1_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Protocol {
    pub agents: Vec<String>,
    /// Ascending. With none, each agent plays each start once.
    pub seeds: Vec<u32>,
    pub tasks: Vec<Rules>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// As a journal holds it.
    pub task: TaskSpec,
    /// The second console's, which makes it a task for two. Both run the same ROM.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partner: Option<TaskSpec>,
    pub rom: ContentHash,
    /// With the ROM's patches.
    pub symbols: BTreeSet<ContentHash>,
    pub freeze: Vec<String>,
    pub sees: Sees,
    pub time_limit_seconds: f64,
    /// A run that is not done ranks below every run that is.
    pub require_done: bool,
    /// The scores that count as 0 and 1 across tasks.
    pub range: Option<[f64; 2]>,
    pub milestones: Vec<Milestone>,
    pub starts: Vec<Start>,
}

/// Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sees {
    Pixels,
    Description,
    Memory,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Milestone {
    pub name: String,
    pub when: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub name: String,
    pub origin: Origin,
    pub inputs: Vec<Input>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partner_inputs: Vec<Input>,
}

/// Files are named by their hashes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    PowerOn {
        model: Option<Model>,
        initial_frames: u32,
        save: Option<ContentHash>,
        clock_seconds: Option<u64>,
        ram_seed: Option<u64>,
        /// The run's seed is the RAM's.
        random_ram: bool,
    },
    Checkpoint(ContentHash),
}

/// One agent on one task from one start, with one seed. A match is two of these.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub(super) agent: &'a str,
    pub(super) rules: &'a Rules,
    pub(super) start: &'a Start,
    pub(super) seed: Option<u32>,
    /// In a match: the other agent, and this one's console.
    pub(super) against: Option<(&'a str, Console)>,
}

impl Protocol {
    /// By task, then start, then seed, then agent. A match's second run follows its first.
    pub(super) fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let starts =
            self.tasks.iter().flat_map(|rules| rules.starts.iter().map(move |it| (rules, it)));
        starts.flat_map(move |(rules, start)| {
            self.seeds_or_none().flat_map(move |seed| {
                let alone = move |agent| Run { agent, rules, start, seed, against: None };
                self.agents.iter().flat_map(move |agent| self.pairings(alone(agent)))
            })
        })
    }

    /// The run itself, or for a linked task its matches on the first console against every other agent.
    fn pairings<'a>(&'a self, run: Run<'a>) -> Vec<Run<'a>> {
        if run.rules.partner.is_none() {
            return vec![run];
        }
        let rivals = self.agents.iter().filter(|rival| *rival != run.agent);
        rivals
            .flat_map(|rival| Run { against: Some((rival, Console::First)), ..run }.sides())
            .collect()
    }

    /// A seed's place among the seeds.
    pub(super) fn index_of(&self, seed: Option<u32>) -> usize {
        seed.and_then(|seed| self.seeds.binary_search(&seed).ok()).unwrap_or(0)
    }

    pub(super) fn seeds_or_none(&self) -> impl Iterator<Item = Option<u32>> {
        self.seeds.iter().copied().map(Some).chain(self.seeds.is_empty().then_some(None))
    }
}

impl Rules {
    pub(super) fn name(&self) -> &str {
        &self.task.name
    }

    pub(super) fn budget(&self) -> u64 {
        self.task.frame_budget.unwrap_or(u64::MAX)
    }
}

impl Sees {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Pixels => "pixels",
            Self::Description => "description",
            Self::Memory => "memory",
        }
    }
}

pub(super) type RunKey<'a> = (&'a str, &'a str, &'a str, Option<u32>, Option<(&'a str, Console)>);

pub(super) fn run_name((agent, task, start, seed, against): RunKey<'_>) -> String {
    let seed = seed.map(|seed| format!(", seed {seed}")).unwrap_or_default();
    let against = against.map(|(rival, console)| format!(" (console {console}) against {rival}"));
    format!("{agent}{} on {task} from {start}{seed}", against.unwrap_or_default())
}

impl fmt::Display for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&run_name(self.key()))
    }
}

impl<'a> Run<'a> {
    pub(super) fn key(&self) -> RunKey<'a> {
        (self.agent, self.rules.name(), &self.start.name, self.seed, self.against)
    }

    /// As its recording has it, within the 256 bytes of a name.
    pub(super) fn name(&self) -> String {
        let name = self.to_string();
        match name.len() {
            ..=256 => name,
            _ => format!(
                "{} {}",
                &name[..name.floor_char_boundary(190)],
                ContentHash::of(name.as_bytes())
            ),
        }
    }

    pub(super) fn console(&self) -> Console {
        self.against.map_or(Console::First, |(_, console)| console)
    }

    /// The other run of its match.
    pub(super) fn rival(&self) -> Option<Self> {
        let (agent, console) = self.against?;
        Some(Self { agent, against: Some((self.agent, console.other())), ..*self })
    }

    /// The runs that share its session, by console.
    pub(super) fn sides(&self) -> Vec<Self> {
        self.rival().map_or(vec![*self], |rival| self.console().order([*self, rival]).into())
    }

    /// The run on the first console, which names the session's recording and keeps its archive.
    pub(super) fn host(&self) -> Self {
        self.sides()[0]
    }

    pub(super) fn task(&self) -> &'a TaskSpec {
        self.console().pick(&self.rules.task, self.rules.partner.as_ref())
    }

    /// Its folder within the output folder, which is also safe in a URL.
    pub(super) fn folder(&self) -> String {
        let [agent, task, start] = [self.agent, self.rules.name(), &self.start.name].map(slug);
        let seed = self.seed.map(|seed| format!("/seed-{seed}")).unwrap_or_default();
        let against =
            self.against.map(|(rival, console)| format!("/{}/console-{console}", slug(rival)));
        format!("runs/{agent}/{task}/{start}{seed}{}", against.unwrap_or_default())
    }

    pub(super) fn file(&self, results: &Path, name: &str) -> PathBuf {
        results.join(self.folder()).join(name)
    }

    /// The file's path within the results, if the run has that file.
    pub(super) fn link(&self, results: &Path, name: &str) -> Option<String> {
        self.file(results, name).is_file().then(|| format!("{}/{name}", self.folder()))
    }

    /// What follows the initial frames. Games take their luck from the frame on which a button is
    /// first pressed, so the seed's idle frames come first.
    pub(super) fn start_inputs(&self) -> Vec<Input> {
        let idle = self.seed.map(|frames| Input { buttons: Buttons::NONE, frames });
        let [own, other] = self.console().order([&self.start.inputs, &self.start.partner_inputs]);
        idle.into_iter().chain(Input::padded(own, Input::total_frames(other))).collect()
    }

    /// All that is recorded before the task begins.
    pub(super) fn inputs_before_task(&self) -> Vec<Input> {
        let mut inputs = self.start_inputs();
        if let Origin::PowerOn { initial_frames: frames @ 1.., .. } = self.start.origin {
            inputs.insert(0, Input { buttons: Buttons::NONE, frames });
        }
        inputs
    }

    pub(super) fn ram_seed(&self) -> Option<u64> {
        match self.start.origin {
            Origin::PowerOn { random_ram: true, .. } => self.seed.map(u64::from),
            Origin::PowerOn { ram_seed, .. } => ram_seed,
            Origin::Checkpoint(_) => None,
        }
    }
}

/// Where the results keep a checkpoint that runs start from.
pub(super) fn checkpoint_file(results: &Path, hash: ContentHash) -> PathBuf {
    results.join(format!("starts/{hash}.fsstate"))
}

/// Names that differ only in case or punctuation still get folders of their own.
fn slug(name: &str) -> String {
    let plain = |letter: char| {
        if letter.is_ascii_alphanumeric() || letter == '_' {
            letter.to_ascii_lowercase()
        } else {
            '-'
        }
    };
    let slug: String = name.chars().map(plain).collect();
    if slug == name { slug } else { format!("{slug}.{:.8}", ContentHash::of(name.as_bytes())) }
}
