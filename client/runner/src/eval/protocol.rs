//! Who plays what, and under which rules. It is published with the results, so that anyone can
//! hold the archives to it.

use std::{
    collections::BTreeSet,
    fmt,
    path::{Path, PathBuf},
};

use framestep_session::TaskSpec;
use framestep_types::{Buttons, ContentHash, Input, Model};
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

/// One agent on one task from one start, with one seed.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub(super) agent: &'a str,
    pub(super) rules: &'a Rules,
    pub(super) start: &'a Start,
    pub(super) seed: Option<u32>,
}

impl Protocol {
    /// By task, then start, then seed, then agent.
    pub(super) fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let starts =
            self.tasks.iter().flat_map(|rules| rules.starts.iter().map(move |it| (rules, it)));
        starts.flat_map(move |(rules, start)| {
            self.seeds_or_none().flat_map(move |seed| {
                self.agents.iter().map(move |agent| Run { agent, rules, start, seed })
            })
        })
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

pub(super) fn run_name(agent: &str, task: &str, start: &str, seed: Option<u32>) -> String {
    let seed = seed.map(|seed| format!(", seed {seed}")).unwrap_or_default();
    format!("{agent} on {task} from {start}{seed}")
}

impl fmt::Display for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&run_name(self.agent, self.rules.name(), &self.start.name, self.seed))
    }
}

impl Run<'_> {
    /// Its folder within the output folder, which is also safe in a URL.
    pub(super) fn folder(&self) -> String {
        let [agent, task, start] = [self.agent, self.rules.name(), &self.start.name].map(slug);
        let seed = self.seed.map(|seed| format!("/seed-{seed}")).unwrap_or_default();
        format!("runs/{agent}/{task}/{start}{seed}")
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
        idle.into_iter().chain(self.start.inputs.iter().copied()).collect()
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
