//! The results, as `leaderboard.json` holds them.

use framestep_gameboy::EMULATION_REVISION;
use framestep_statistics::fewest_seeds;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Row, Standing, Status,
    figures::Precision,
    protocol::{Protocol, Rules},
    standings::{Comparison, standings},
};

pub(super) const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize)]
pub struct TaskSummary {
    pub name: String,
    pub instructions: String,
    pub buttons: Vec<&'static str>,
    pub frame_budget: u64,
    pub score: String,
    pub done: String,
    pub require_done: bool,
    pub time_limit_seconds: f64,
    pub rom_sha256: String,
    pub starts: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Leaderboard {
    pub format_version: u32,
    pub name: String,
    /// No run is unfinished.
    pub complete: bool,
    pub archives_hold_rom: bool,
    /// Best first.
    pub standings: Vec<Standing>,
    pub tasks: Vec<TaskSummary>,
    pub runs: Vec<Row>,
    /// With seeds, every pair of agents: overall, and then on each task.
    pub comparisons: Vec<Comparison>,
    /// Why the places say little of chance, if they do.
    pub caveat: Option<String>,
    pub protocol: Protocol,
}

fn caveat(protocol: &Protocol) -> Option<String> {
    let (agents, fewest) = (protocol.agents.len(), fewest_seeds(protocol.agents.len()));
    match protocol.seeds.len() {
        seeds if seeds >= fewest => None,
        0 => {
            Some(format!("These places may be chance. To find out, set seeds = {fewest} or more."))
        }
        _ => Some(format!("It takes {fewest} seeds or more to tell any of {agents} agents apart.")),
    }
}

impl Leaderboard {
    /// The emulator that replayed every score.
    pub const EMULATION_REVISION: u32 = EMULATION_REVISION;

    pub(super) fn new(
        name: String,
        archives_hold_rom: bool,
        protocol: Protocol,
        runs: Vec<Row>,
    ) -> Self {
        let summary = |rules: &Rules| TaskSummary {
            name: rules.name().into(),
            instructions: rules.task.instructions.clone(),
            buttons: rules.task.allowed.names(),
            frame_budget: rules.budget(),
            score: rules.task.score.clone().unwrap_or_default(),
            done: rules.task.done.clone().unwrap_or_default(),
            require_done: rules.require_done,
            time_limit_seconds: rules.time_limit_seconds,
            rom_sha256: rules.rom.to_string(),
            starts: rules.starts.iter().map(|start| start.name.clone()).collect(),
        };
        let (standings, comparisons) = standings(&protocol, &runs);
        Self {
            format_version: FORMAT_VERSION,
            name,
            complete: runs.iter().all(|row| row.status != Status::Unfinished),
            archives_hold_rom,
            standings,
            tasks: protocol.tasks.iter().map(summary).collect(),
            runs,
            comparisons,
            caveat: caveat(&protocol),
            protocol,
        }
    }

    /// As `leaderboard.json` holds it.
    pub fn json(&self) -> Value {
        let mut json = json!(self);
        json["emulation_revision"] = Self::EMULATION_REVISION.into();
        json
    }

    /// A number on its own: to two decimals or three significant digits, or a dash for none.
    pub fn figure(number: Option<f64>) -> String {
        Precision::default().figure(number)
    }

    /// As in `[1.5, 2]`, or empty for none.
    pub fn interval_figure(interval: Option<[f64; 2]>) -> String {
        Precision::default().interval(interval)
    }
}
