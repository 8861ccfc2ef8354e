//! From runs to places. With seeds, only a difference that a paired test finds separates two agents.

use framestep_statistics::{ALPHA, Statistic, holm};
use serde::Serialize;

use super::{
    Row, Status,
    figures::Precision,
    matches,
    protocol::{Protocol, Rules},
};

/// An agent has a place only when all its runs are verified. Equals share one.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Standing {
    pub agent: String,
    pub place: Option<usize>,
    /// Over the tasks, since their scores need not share a scale.
    pub mean_place: Option<f64>,
    /// With seeds: the interquartile mean of its normalised scores.
    pub iqm: Option<f64>,
    pub interval: Option<[f64; 2]>,
    /// The agents that it cannot be told apart from.
    pub tied_with: Vec<String>,
    /// The sums of its own claims, if it made any.
    pub claimed_tokens: Option<u64>,
    pub claimed_cost: Option<f64>,
    /// In the order of the tasks.
    pub tasks: Vec<TaskStanding>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct TaskStanding {
    pub task: String,
    pub place: Option<usize>,
    /// Over its runs; where the task requires `done`, over those that were done.
    pub mean_score: Option<f64>,
    /// Of that mean, over the seeds.
    pub interval: Option<[f64; 2]>,
    pub tied_with: Vec<String>,
    pub done_runs: usize,
    /// What every format shows.
    pub figure: String,
    /// The interval in the same way, or empty.
    pub interval_figure: String,
    pub milestones: Vec<MilestoneStanding>,
    /// In a linked task, where the mean is that of its points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rating: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rating_interval: Option<[f64; 2]>,
}

#[derive(Debug, Clone, Serialize)]
pub struct MilestoneStanding {
    pub name: String,
    pub reached_runs: usize,
    /// The lower median, over those runs.
    pub median_frame: Option<u64>,
}

/// A paired test of two agents.
#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    /// Absent for the one across tasks.
    pub task: Option<String>,
    pub agents: [String; 2],
    /// The first one's mean lead.
    pub difference: f64,
    pub interval: Option<[f64; 2]>,
    pub p_value: f64,
    /// For the number of pairs.
    pub adjusted_p_value: f64,
    pub differs: bool,
}

/// A row of scores for each seed.
type Sample = Vec<Vec<f64>>;

/// `None` for no values.
pub(super) fn mean(values: Vec<f64>) -> Option<f64> {
    Statistic::Mean.of(&[values])
}

/// `value` for each of one agent's runs of a task, by seed.
pub(super) fn by_seed(
    protocol: &Protocol,
    rows: &[&Row],
    value: impl Fn(&Row) -> Option<f64>,
) -> Sample {
    let mut sample = vec![Vec::new(); protocol.seeds.len().max(1)];
    for row in rows {
        sample[protocol.index_of(row.seed)].extend(value(row));
    }
    sample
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
        let scores: Vec<_> =
            rows.iter().filter_map(|row| counted_score(row, require_done)).collect();
        let merit =
            Self { done_runs: require_done.then_some(scores.len()), mean_score: mean(scores) };
        rows.iter().all(|row| row.verified).then_some(merit)
    }
}

fn counted_score(row: &Row, require_done: bool) -> Option<f64> {
    row.points.or(row.score).filter(|_| !require_done || row.status == Status::Done)
}

/// Gives a run's score on a scale that all tasks share. Without a range of its own, a task's is that
/// of every agent's runs, which favours none of them.
fn normaliser(rules: &Rules, rows: &[Vec<&Row>]) -> impl Fn(&Row) -> f64 + use<> {
    let require_done = rules.require_done;
    let scores = || rows.iter().flatten().filter_map(|row| counted_score(row, require_done));
    let seen = [scores().fold(f64::MAX, f64::min), scores().fold(f64::MIN, f64::max)];
    // Halves, since the whole distance may not fit a float.
    let of_points = rules.partner.as_ref().map(|_| [0.0, 1.0]);
    let [low, high] = of_points.or(rules.range).unwrap_or(seen).map(|end| end / 2.0);
    move |row| {
        let Some(score) = counted_score(row, require_done) else { return 0.0 };
        let share = if high > low { (score / 2.0 - low) / (high - low) } else { 0.0 };
        if require_done { 0.5 + share.max(0.0) / 2.0 } else { share }.clamp(f64::MIN, f64::MAX)
    }
}

/// Tests every pair of the agents that have a sample, on the `statistic` of each seed's scores.
fn compare(
    protocol: &Protocol,
    task: Option<&str>,
    statistic: Statistic,
    samples: &[Option<Sample>],
) -> Vec<Comparison> {
    let mut sampled = Vec::new();
    for (agent, sample) in protocol.agents.iter().zip(samples) {
        let Some(sample) = sample else { continue };
        sampled.push((
            agent,
            sample.chunks(1).flat_map(|seed| statistic.of(seed)).collect::<Vec<_>>(),
        ));
    }
    let mut tests = Vec::new();
    for (index, (first, its)) in sampled.iter().enumerate() {
        for (second, others) in &sampled[index + 1..] {
            tests.push((
                [first, second].map(ToString::to_string),
                framestep_statistics::compare(its, others),
            ));
        }
    }
    let adjusted = holm(&tests.iter().map(|(_, test)| test.p_value).collect::<Vec<_>>());
    let mut comparisons = Vec::new();
    for ((agents, test), adjusted_p_value) in tests.into_iter().zip(adjusted) {
        comparisons.push(Comparison {
            task: task.map(String::from),
            agents,
            difference: test.difference,
            interval: test.interval,
            p_value: test.p_value,
            adjusted_p_value,
            differs: adjusted_p_value <= ALPHA,
        });
    }
    comparisons
}

/// One more than the agents that are found to be better, and those that it is tied with.
fn place_among(comparisons: &[Comparison], agent: &str) -> (Option<usize>, Vec<String>) {
    let (mut place, mut tied_with) = (1, Vec::new());
    for Comparison { agents, difference, differs, .. } in comparisons {
        let Some(side) = agents.iter().position(|name| name == agent) else { continue };
        if !differs {
            tied_with.push(agents[1 - side].clone());
        } else if (*difference < 0.0) == (side == 0) {
            place += 1;
        }
    }
    (Some(place), tied_with)
}

fn milestone_standing(name: &str, rows: &[&Row]) -> MilestoneStanding {
    let reached = rows.iter().flat_map(|row| &row.milestones).filter(|it| it.name == name);
    let mut frames: Vec<_> = reached.filter_map(|it| it.frame).collect();
    frames.sort_unstable();
    let median_frame = frames.get(frames.len().saturating_sub(1) / 2).copied();
    MilestoneStanding { name: name.into(), reached_runs: frames.len(), median_frame }
}

/// Each agent's runs of a task, in the order of the agents.
pub(super) fn rows_by_agent<'a>(
    protocol: &Protocol,
    task: &str,
    runs: &'a [Row],
) -> Vec<Vec<&'a Row>> {
    let rows_of = |agent: &String| {
        runs.iter().filter(|row| row.agent == *agent && row.task == task).collect()
    };
    protocol.agents.iter().map(rows_of).collect()
}

/// In the order of the agents, and placed by their merits alone.
fn task_standings(protocol: &Protocol, rules: &Rules, rows: &[Vec<&Row>]) -> Vec<TaskStanding> {
    let merits: Vec<_> = rows.iter().map(|rows| Merit::of(rows, rules.require_done)).collect();
    let precision = Precision::for_scores(merits.iter().flatten().filter_map(|at| at.mean_score));
    let mut standings = Vec::new();
    let mut ratings =
        rules.partner.as_ref().and_then(|_| matches::rate(protocol, rows)).into_iter().flatten();
    for ((rows, merit), place) in rows.iter().zip(&merits).zip(places(&merits)) {
        let rating = ratings.next();
        let mean_score = merit.and_then(|merit| merit.mean_score);
        let score = precision.figure(mean_score);
        let figure = match merit.and_then(|merit| merit.done_runs) {
            Some(0) => "not done".into(),
            Some(done) if done < rows.len() => format!("{score} ({done} of {} done)", rows.len()),
            _ => score,
        };
        let scores = by_seed(protocol, rows, |row| counted_score(row, rules.require_done));
        let interval = merit.and_then(|_| Statistic::Mean.interval(&scores));
        standings.push(TaskStanding {
            task: rules.name().into(),
            place,
            mean_score,
            interval,
            tied_with: Vec::new(),
            done_runs: rows.iter().filter(|row| row.verified && row.status == Status::Done).count(),
            figure,
            rating: rating.map(|it| it.value),
            rating_interval: rating.and_then(|it| it.interval),
            interval_figure: precision.interval(interval),
            milestones: rules
                .milestones
                .iter()
                .map(|it| milestone_standing(&it.name, rows))
                .collect(),
        });
    }
    standings
}

/// Places `standings` again, by tests over the seeds.
fn place_by_tests(
    protocol: &Protocol,
    runs: &[Row],
    standings: &mut [Standing],
) -> Vec<Comparison> {
    let mut all = Vec::new();
    let mut across_tasks = vec![Some(vec![Vec::new(); protocol.seeds.len()]); standings.len()];
    for (index, rules) in protocol.tasks.iter().enumerate() {
        let rows = rows_by_agent(protocol, rules.name(), runs);
        let normalised = normaliser(rules, &rows);
        let tested = |row: &Row| {
            if rules.require_done { Some(normalised(row)) } else { counted_score(row, false) }
        };
        let mut samples = Vec::new();
        for (rows, across_tasks) in rows.iter().zip(&mut across_tasks) {
            let is_verified = rows.iter().all(|row| row.verified);
            samples.push(is_verified.then(|| by_seed(protocol, rows, tested)));
            across_tasks.take_if(|_| !is_verified);
            // A task weighs the same however many starts it has.
            let of_seeds = by_seed(protocol, rows, |row| Some(normalised(row)));
            for (scores, of_starts) in across_tasks.iter_mut().flatten().zip(of_seeds) {
                scores.extend(mean(of_starts));
            }
        }
        let comparisons = compare(protocol, Some(rules.name()), Statistic::Mean, &samples);
        for Standing { agent, tasks, .. } in standings.iter_mut() {
            let in_task = &mut tasks[index];
            if in_task.place.is_some() {
                (in_task.place, in_task.tied_with) = place_among(&comparisons, agent);
            }
        }
        all.extend(comparisons);
    }
    let iqm = Statistic::InterquartileMean;
    let overall = compare(protocol, None, iqm, &across_tasks);
    for (standing, sample) in standings.iter_mut().zip(&across_tasks) {
        let Some(sample) = sample else { continue };
        (standing.iqm, standing.interval) = (iqm.of(sample), iqm.interval(sample));
        (standing.place, standing.tied_with) = place_among(&overall, &standing.agent);
    }
    [overall, all].concat()
}

/// Best first.
pub(super) fn standings(protocol: &Protocol, runs: &[Row]) -> (Vec<Standing>, Vec<Comparison>) {
    let standing = |agent: &String| {
        let claims = || runs.iter().filter(|row| row.agent == *agent).flat_map(|row| &row.claims);
        Standing {
            agent: agent.clone(),
            claimed_tokens: claims().map(|it| it.tokens).reduce(u64::saturating_add),
            claimed_cost: claims().map(|it| it.cost).reduce(|sum, cost| sum + cost),
            ..Standing::default()
        }
    };
    let mut standings: Vec<_> = protocol.agents.iter().map(standing).collect();
    for rules in &protocol.tasks {
        let in_task = task_standings(protocol, rules, &rows_by_agent(protocol, rules.name(), runs));
        for (standing, in_task) in standings.iter_mut().zip(in_task) {
            standing.tasks.push(in_task);
        }
    }
    let is_seeded = !protocol.seeds.is_empty();
    let comparisons =
        if is_seeded { place_by_tests(protocol, runs, &mut standings) } else { vec![] };
    for standing in &mut standings {
        let places = standing.tasks.iter().map(|task| Some(task.place? as f64));
        standing.mean_place = places.collect::<Option<_>>().and_then(mean);
    }
    if !is_seeded {
        let merits: Vec<_> = standings.iter().map(|standing| Some(-standing.mean_place?)).collect();
        standings.iter_mut().zip(places(&merits)).for_each(|(it, place)| it.place = place);
    }
    standings.sort_by(|a, b| b.iqm.unwrap_or(0.0).total_cmp(&a.iqm.unwrap_or(0.0)));
    standings.sort_by_key(|standing| standing.place.unwrap_or(usize::MAX));
    (standings, comparisons)
}
