//! The results, as `leaderboard.json` holds them.

use framestep_gameboy::EMULATION_REVISION;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Evaluation, figures::Precision, plan::Task};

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
    /// Absent unless the run is verified.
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
    /// Over the starts; where the task requires `done`, over those from which it was done.
    pub mean_score: Option<f64>,
    pub done_runs: usize,
    /// What every format shows.
    pub figure: String,
}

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
}

/// `None` for no values.
fn mean(mut values: Vec<f64>) -> Option<f64> {
    // A sum depends on its order, and the same scores from other starts must tie.
    values.sort_by(f64::total_cmp);
    let count = values.len() as f64;
    let plain = values.iter().sum::<f64>() / count;
    let safe = || values.iter().map(|value| value / count).sum();
    (!values.is_empty()).then(|| if plain.is_finite() { plain } else { safe() })
}

/// Higher is better.
fn places<T: PartialOrd>(merits: &[Option<T>]) -> Vec<Option<usize>> {
    let place = |merit: &T| 1 + merits.iter().flatten().filter(|&other| other > merit).count();
    merits.iter().map(|merit| merit.as_ref().map(place)).collect()
}

/// How well some runs of one task went. The fields are compared in order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Merit {
    /// Set where the task requires `done`. The other runs then do not count, since their scores may
    /// be high only because they stopped early.
    done_runs: Option<usize>,
    mean_score: Option<f64>,
}

impl Merit {
    /// `None` unless all are verified.
    pub(super) fn of(rows: &[&Row], require_done: bool) -> Option<Self> {
        let counted = rows.iter().filter(|row| !require_done || row.status == Status::Done);
        let scores: Vec<_> = counted.filter_map(|row| row.score).collect();
        let merit =
            Self { done_runs: require_done.then_some(scores.len()), mean_score: mean(scores) };
        rows.iter().all(|row| row.verified).then_some(merit)
    }
}

/// In the order of the agents.
fn task_standings(
    agents: &[&str],
    task: &str,
    require_done: bool,
    runs: &[Row],
) -> Vec<TaskStanding> {
    let rows_of = |agent: &&str| -> Vec<_> {
        runs.iter().filter(|row| row.agent == *agent && row.task == task).collect()
    };
    let rows: Vec<_> = agents.iter().map(rows_of).collect();
    let merits: Vec<_> = rows.iter().map(|rows| Merit::of(rows, require_done)).collect();
    let precision = Precision::for_scores(merits.iter().flatten().filter_map(|at| at.mean_score));
    let mut standings = Vec::new();
    for ((rows, merit), place) in rows.iter().zip(&merits).zip(places(&merits)) {
        let mean_score = merit.and_then(|merit| merit.mean_score);
        let score = precision.figure(mean_score);
        let figure = match merit.and_then(|merit| merit.done_runs) {
            Some(0) => "not done".into(),
            Some(done) if done < rows.len() => format!("{score} ({done} of {} done)", rows.len()),
            _ => score,
        };
        let done_runs =
            rows.iter().filter(|row| row.verified && row.status == Status::Done).count();
        standings.push(TaskStanding { task: task.into(), place, mean_score, done_runs, figure });
    }
    standings
}

/// Each task is its name, and whether it requires `done`.
fn standings(agents: &[&str], tasks: &[(&str, bool)], runs: &[Row]) -> Vec<Standing> {
    let standing = |agent: &&str| Standing {
        agent: agent.to_string(),
        place: None,
        mean_place: None,
        tasks: Vec::new(),
    };
    let mut standings: Vec<_> = agents.iter().map(standing).collect();
    for &(task, require_done) in tasks {
        let in_task = task_standings(agents, task, require_done, runs);
        for (standing, in_task) in standings.iter_mut().zip(in_task) {
            standing.tasks.push(in_task);
        }
    }
    for standing in &mut standings {
        let places = standing.tasks.iter().map(|task| Some(task.place? as f64));
        standing.mean_place = places.collect::<Option<_>>().and_then(mean);
    }
    let merits: Vec<_> = standings.iter().map(|standing| Some(-standing.mean_place?)).collect();
    standings.iter_mut().zip(places(&merits)).for_each(|(standing, place)| standing.place = place);
    standings.sort_by_key(|standing| standing.place.unwrap_or(usize::MAX));
    standings
}

impl Leaderboard {
    /// The emulator that replayed every score.
    pub const EMULATION_REVISION: u32 = EMULATION_REVISION;

    pub(super) fn new(evaluation: &Evaluation, runs: Vec<Row>) -> Self {
        let agents: Vec<_> = evaluation.agents.iter().map(|agent| &*agent.name).collect();
        let tasks = evaluation.tasks.iter().map(|task| (&*task.name, task.require_done));
        let summary = |task: &Task| TaskSummary {
            name: task.name.clone(),
            instructions: task.rules.instructions.clone(),
            buttons: task.buttons.names(),
            frame_budget: task.rules.frame_budget,
            score: task.rules.score.clone(),
            done: task.rules.done.clone(),
            require_done: task.require_done,
            time_limit_seconds: task.time_limit.as_secs_f64(),
            rom_sha256: task.rom.sha256().to_string(),
            starts: task.starts.iter().map(|start| start.name.clone()).collect(),
        };
        Self {
            format_version: FORMAT_VERSION,
            name: evaluation.name.clone(),
            complete: runs.iter().all(|row| row.status != Status::Unfinished),
            archives_hold_rom: evaluation.archive_rom,
            standings: standings(&agents, &tasks.collect::<Vec<_>>(), &runs),
            tasks: evaluation.tasks.iter().map(summary).collect(),
            runs,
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
        let standings = standings(
            &["cheat", "last", "even", "spiky"],
            &[("big", false), ("small", false)],
            &runs.map(row),
        );

        let places: Vec<_> =
            standings.iter().map(|standing| (&*standing.agent, standing.place)).collect();
        assert_eq!(
            places,
            [("even", Some(1)), ("spiky", Some(1)), ("last", Some(3)), ("cheat", None)]
        );
        assert_eq!(standings[0].tasks[0].mean_score, Some(600.0));
    }

    #[test]
    fn where_done_is_required_no_score_makes_up_for_a_run_without_it() {
        let row = |(agent, score, status): (&str, f64, Status)| Row {
            agent: agent.into(),
            task: "race".into(),
            score: Some(score),
            status,
            verified: true,
            ..Row::default()
        };
        let runs = [
            ("quitter", 0.0, Status::Exited),
            ("quitter", 0.0, Status::Exited),
            ("trier", -900.0, Status::BudgetSpent),
            ("trier", -900.0, Status::BudgetSpent),
            ("half-quitter", -200.0, Status::Done),
            ("half-quitter", 0.0, Status::Exited),
            ("half-trier", -100.0, Status::Done),
            ("half-trier", -900.0, Status::BudgetSpent),
            ("slow", -800.0, Status::Done),
            ("slow", -700.0, Status::Done),
        ];
        let agents = ["quitter", "trier", "half-quitter", "half-trier", "slow"];

        let standings = standings(&agents, &[("race", true)], &runs.map(row));

        let shown =
            standings.iter().map(|at| (at.place.unwrap(), &*at.agent, &*at.tasks[0].figure));
        assert_eq!(
            shown.collect::<Vec<_>>(),
            [
                (1, "slow", "-750"),
                (2, "half-trier", "-100 (1 of 2 done)"),
                (3, "half-quitter", "-200 (1 of 2 done)"),
                (4, "quitter", "not done"),
                (4, "trier", "not done"),
            ]
        );
    }
}
