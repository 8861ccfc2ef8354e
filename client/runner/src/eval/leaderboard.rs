//! The results, as `leaderboard.json` holds them.

use serde::{Deserialize, Serialize};

use super::{Evaluation, plan::Task};

const FORMAT_VERSION: u32 = 1;

/// How a run ended. Whichever it is, the score reached by then stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Done,
    BudgetSpent,
    CpuLocked,
    RecordingFull,
    /// The agent left, with exit code 0, before the task was over.
    Exited,
    Crashed,
    TimedOut,
    Stalled,
    #[default]
    Unfinished,
}

impl Status {
    pub fn words(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::BudgetSpent => "budget spent",
            Self::CpuLocked => "game crashed",
            Self::RecordingFull => "recording full",
            Self::Exited => "left early",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed out",
            Self::Stalled => "stalled",
            Self::Unfinished => "unfinished",
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ending {
    pub status: Status,
    pub detail: String,
}

impl Ending {
    pub fn new(status: Status, detail: impl ToString) -> Self {
        Self { status, detail: detail.to_string() }
    }
}

/// One run. Paths are relative to the output folder.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    pub agent: String,
    pub task: String,
    pub start: String,
    pub status: Status,
    pub detail: String,
    pub score: Option<f64>,
    pub total_reward: f64,
    pub frames: u64,
    pub seconds: f64,
    pub attempts: u32,
    /// The archive was replayed to this score, by buttons alone.
    pub verified: bool,
    /// Why not.
    pub doubt: Option<String>,
    pub session: Option<String>,
    pub chain_head: Option<String>,
    pub archive: Option<String>,
    pub clip: Option<String>,
    pub picture: Option<String>,
    pub log: Option<String>,
    /// Frames used and the score then.
    pub curve: Vec<(u64, f64)>,
}

impl Row {
    /// The status, with what there is to add to it.
    pub fn outcome(&self) -> String {
        let doubt =
            self.doubt.as_ref().map(|doubt| format!("; not verified: {doubt}")).unwrap_or_default();
        match &*self.detail {
            "" => format!("{}{doubt}", self.status.words()),
            detail => format!("{} ({detail}){doubt}", self.status.words()),
        }
    }
}

/// An agent has a place only when all its runs are verified. Equals share one.
#[derive(Debug, Clone, Serialize)]
pub struct Standing {
    pub agent: String,
    pub place: Option<usize>,
    /// Over the tasks, since their scores need not share a scale.
    pub mean_place: Option<f64>,
    /// In the order of the tasks.
    pub tasks: Vec<TaskStanding>,
}

#[derive(Debug, Clone, Serialize)]
pub struct TaskStanding {
    pub task: String,
    pub place: Option<usize>,
    /// Over the starts.
    pub mean_score: Option<f64>,
}

#[derive(Debug, Clone, Serialize)]
pub struct TaskSummary {
    pub name: String,
    pub instructions: String,
    pub buttons: Vec<&'static str>,
    pub frame_budget: u64,
    pub score: String,
    pub done: String,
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
}

fn mean(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let values: Vec<_> = values.collect::<Option<_>>()?;
    let count = values.len() as f64;
    let plain = values.iter().sum::<f64>() / count;
    Some(if plain.is_finite() { plain } else { values.iter().map(|value| value / count).sum() })
}

/// Higher is better.
fn places(values: &[Option<f64>]) -> Vec<Option<usize>> {
    let place = |value: f64| 1 + values.iter().flatten().filter(|&&other| other > value).count();
    values.iter().map(|value| value.map(place)).collect()
}

fn standings(agents: &[&str], tasks: &[&str], runs: &[Row]) -> Vec<Standing> {
    let standing = |agent: &&str| Standing {
        agent: agent.to_string(),
        place: None,
        mean_place: None,
        tasks: Vec::new(),
    };
    let mut standings: Vec<_> = agents.iter().map(standing).collect();
    for task in tasks {
        let mean_score = |agent: &&str| {
            let own = runs.iter().filter(|row| row.agent == *agent && row.task == *task);
            mean(own.map(|row| row.score.filter(|_| row.verified)))
        };
        let scores: Vec<_> = agents.iter().map(mean_score).collect();
        for ((standing, place), mean_score) in standings.iter_mut().zip(places(&scores)).zip(scores)
        {
            standing.tasks.push(TaskStanding { task: task.to_string(), place, mean_score });
        }
    }
    for standing in &mut standings {
        standing.mean_place = mean(standing.tasks.iter().map(|task| Some(task.place? as f64)));
    }
    let merits: Vec<_> = standings.iter().map(|standing| Some(-standing.mean_place?)).collect();
    standings.iter_mut().zip(places(&merits)).for_each(|(standing, place)| standing.place = place);
    standings.sort_by_key(|standing| standing.place.unwrap_or(usize::MAX));
    standings
}

impl Leaderboard {
    pub(super) fn new(evaluation: &Evaluation, runs: Vec<Row>) -> Self {
        let agents: Vec<_> = evaluation.agents.iter().map(|agent| &*agent.name).collect();
        let tasks: Vec<_> = evaluation.tasks.iter().map(|task| &*task.name).collect();
        let summary = |task: &Task| TaskSummary {
            name: task.name.clone(),
            instructions: task.rules.instructions.clone(),
            buttons: task.buttons.names(),
            frame_budget: task.rules.frame_budget,
            score: task.rules.score.clone(),
            done: task.rules.done.clone(),
            time_limit_seconds: task.time_limit.as_secs_f64(),
            rom_sha256: task.rom.sha256().to_string(),
            starts: task.starts.iter().map(|start| start.name.clone()).collect(),
        };
        Self {
            format_version: FORMAT_VERSION,
            name: evaluation.name.clone(),
            complete: runs.iter().all(|row| row.status != Status::Unfinished),
            archives_hold_rom: evaluation.archive_rom,
            standings: standings(&agents, &tasks, &runs),
            tasks: evaluation.tasks.iter().map(summary).collect(),
            runs,
        }
    }

    /// A score as every format shows it: to two decimals at most, or a dash for none.
    pub fn figure(number: Option<f64>) -> String {
        number.map_or("-".into(), |number| match number.abs() < 1e15 {
            true => ((number * 100.0).round() / 100.0 + 0.0).to_string(),
            false => format!("{number:.2e}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agents_are_placed_by_mean_place_and_an_unverified_run_gives_none() {
        let row = |(agent, task, score, verified): (&str, &str, f64, bool)| Row {
            agent: agent.into(),
            task: task.into(),
            score: Some(score),
            verified,
            ..Row::default()
        };
        let runs = [
            ("cheat", "big", 9e9, false),
            ("cheat", "small", 0.0, true),
            ("last", "big", 10.0, true),
            ("last", "small", 1.0, true),
            ("even", "big", 500.0, true),
            ("even", "big", 700.0, true),
            ("even", "small", 3.0, true),
            ("spiky", "big", 9000.0, true),
            ("spiky", "small", 2.0, true),
        ];
        let standings =
            standings(&["cheat", "last", "even", "spiky"], &["big", "small"], &runs.map(row));

        let places: Vec<_> =
            standings.iter().map(|standing| (&*standing.agent, standing.place)).collect();
        assert_eq!(
            places,
            [("even", Some(1)), ("spiky", Some(1)), ("last", Some(3)), ("cheat", None)]
        );
        assert_eq!(standings[0].tasks[0].mean_score, Some(600.0));
    }
}
