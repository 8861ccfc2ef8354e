//! An evaluation with its files read and its defaults filled in.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    time::Duration,
};

use framestep_client::{Rom, SymbolFile};
use framestep_session::State;
use framestep_toolkit::game::{Cartridge, cartridge};
use framestep_types::{ContentHash, Input};
use serde_json::{Value, json};

use super::{
    file::Baseline,
    protocol::{Origin, Protocol, Run, Sees},
};

pub struct Evaluation {
    pub name: String,
    /// How many runs at once, if the file says.
    pub parallel: Option<usize>,
    /// About a file that can be used, but may not rank as its author means.
    pub warnings: Vec<String>,
    /// The file's folder, in which agents run.
    pub(super) home: PathBuf,
    pub(super) idle_limit: Option<Duration>,
    pub(super) archive_rom: bool,
    pub(super) protocol: Protocol,
    /// By the names that the protocol has.
    pub(super) agents: HashMap<String, Agent>,
    pub(super) games: HashMap<String, Game>,
}

pub(super) enum Agent {
    Program { command: Vec<String>, env: BTreeMap<String, String> },
    Baseline(Baseline),
}

/// The files of one task.
pub(super) struct Game {
    /// `FILE:LINE`, for messages.
    pub place: String,
    pub rom: Rom,
    /// With the ROM's patches.
    pub symbols: Vec<SymbolFile>,
    /// The saves and checkpoints of its starts.
    pub files: HashMap<ContentHash, Vec<u8>>,
}

impl Evaluation {
    /// By task, then start, then seed, then agent.
    pub fn runs(&self) -> Vec<Run<'_>> {
        self.protocol.runs().collect()
    }

    pub(super) fn game(&self, run: &Run<'_>) -> &Game {
        &self.games[run.rules.name()]
    }

    /// None if the ROM cannot be run, and then no archive of it exists.
    pub(super) fn cartridges(&self, run: &Run<'_>) -> Vec<Cartridge> {
        cartridge(&self.game(run).rom).into_iter().collect()
    }

    /// The frame at which the run's task begins.
    pub(super) fn task_frame(&self, run: &Run<'_>) -> u64 {
        let first = match run.start.origin {
            Origin::PowerOn { .. } => 0,
            Origin::Checkpoint(hash) => {
                State::decode(&self.game(run).files[&hash]).map_or(0, |state| state.frame)
            }
        };
        first + Input::total_frames(&run.inputs_before_task())
    }

    /// Changes when a result would no longer stand. Time limits, what only the leaderboard reads,
    /// and an agent's environment, which may hold a key that rotates, are left out.
    pub(super) fn fingerprint(&self, run: &Run<'_>) -> ContentHash {
        self.fingerprint_with(run, None)
    }

    /// Release 0.1.0 took an empty file for no save. Its runs stand once that file is left out.
    pub(super) fn has_fingerprint(&self, run: &Run<'_>, noted: ContentHash) -> bool {
        noted == self.fingerprint(run)
            || noted == self.fingerprint_with(run, Some(ContentHash::of(&[])))
    }

    fn command(&self, run: &Run<'_>) -> Value {
        match &self.agents[run.agent] {
            Agent::Program { command, .. } => json!(command),
            Agent::Baseline(baseline) => json!(baseline),
        }
    }

    /// A setting that release 0.1.0 lacked counts only when it is used, so that its runs stand.
    fn fingerprint_with(&self, run: &Run<'_>, default_save: Option<ContentHash>) -> ContentHash {
        let origin = match run.start.origin {
            Origin::PowerOn { model, initial_frames, save, clock_seconds, .. } => {
                let save = save.or(default_save);
                match run.ram_seed() {
                    None => json!([model, initial_frames, save, clock_seconds]),
                    Some(seed) => json!([model, initial_frames, save, clock_seconds, seed]),
                }
            }
            Origin::Checkpoint(hash) => json!(hash),
        };
        let agent = self.command(run);
        let symbols: Vec<_> = self.game(run).symbols.iter().map(SymbolFile::sha256).collect();
        let (rules, task) = (run.rules, &run.rules.task);
        let [score, reward, done] =
            [&task.score, &task.reward, &task.done].map(|text| text.as_deref().unwrap_or_default());
        let task = json!([task.instructions, task.allowed, task.frame_budget, score, reward, done]);
        let mut settings = json!([agent, task, rules.rom, symbols, origin]);
        if !rules.freeze.is_empty() {
            settings = json!([settings, rules.freeze]);
        }
        if rules.sees == Sees::Memory || !run.start.inputs.is_empty() {
            settings = json!([settings, rules.sees, run.start.inputs]);
        }
        if let Some(rival) = run.rival() {
            let (silence, inputs) = (rules.task.silence, &run.start.partner_inputs);
            settings = json!([settings, self.command(&rival), rules.partner, silence, inputs]);
        }
        ContentHash::of(settings.to_string().as_bytes())
    }
}
