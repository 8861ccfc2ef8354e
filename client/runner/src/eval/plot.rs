//! A task's scores against frames: a line for each agent, in the band of its interval.

use framestep_statistics::Statistic;
use serde::Serialize;

use super::{
    Row,
    figures::Precision,
    protocol::Protocol,
    standings::{by_seed, rows_by_agent},
};

const STEPS: u64 = 32;

/// Points are in percent of the width and the height, from the top left.
#[derive(Serialize)]
pub struct Plot {
    frames: u64,
    low: String,
    high: String,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    agent: String,
    /// The agent's place in the protocol, so that it has one colour in every plot.
    colour: usize,
    mean: String,
    band: String,
}

/// A run that has ended keeps its score.
fn score_at(row: &Row, frame: u64) -> Option<f64> {
    let passed = row.curve.partition_point(|&(at, _)| at <= frame);
    Some(row.curve.get(passed.checked_sub(1)?)?.1)
}

impl Plot {
    /// `None` if no agent whose runs are all verified has played a frame.
    pub fn of(protocol: &Protocol, task: &str, runs: &[Row]) -> Option<Self> {
        let mut agents: Vec<_> =
            rows_by_agent(protocol, task, runs).into_iter().enumerate().collect();
        agents.retain(|(_, rows)| rows.iter().all(|row| row.verified));
        let frames = agents.iter().flat_map(|(_, rows)| rows).map(|row| row.frames).max();
        let frames = frames.filter(|&frames| frames > 0)?;
        // The low end, the mean and the high end.
        let at_step = |rows: &[&Row], step: u64| {
            let sample = by_seed(protocol, rows, |row| score_at(row, frames * step / STEPS));
            let mean = Statistic::Mean.of(&sample).unwrap_or_default();
            let [low, high] = Statistic::Mean.interval(&sample).unwrap_or([mean; 2]);
            [low, mean, high]
        };
        let curve = |(_, rows): &(_, Vec<_>)| (0..=STEPS).map(|step| at_step(rows, step)).collect();
        let curves: Vec<Vec<_>> = agents.iter().map(curve).collect();

        let values = || curves.iter().flatten().flatten().copied();
        let (low, high) = (values().fold(0.0, f64::min), values().fold(0.0, f64::max));
        let points = |curve: &[[f64; 3]], which: usize| -> Vec<_> {
            let point = |(step, values): (usize, &[f64; 3])| {
                let share = (values[which] / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
                let x = 100.0 * step as f64 / STEPS as f64;
                format!("{x:.1},{:.1}", if high > low { 100.0 * (1.0 - share) } else { 100.0 })
            };
            curve.iter().enumerate().map(point).collect()
        };
        let mut lines = Vec::new();
        for (&(colour, _), curve) in agents.iter().zip(&curves) {
            let mut band = points(curve, 0);
            band.extend(points(curve, 2).into_iter().rev());
            let (agent, mean) = (protocol.agents[colour].clone(), points(curve, 1).join(" "));
            lines.push(Line { agent, colour, mean, band: band.join(" ") });
        }
        let [low, high] = [low, high].map(|end| Precision::default().figure(Some(end)));
        Some(Self { frames, low, high, lines })
    }
}
