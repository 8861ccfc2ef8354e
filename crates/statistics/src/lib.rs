//! How much of a difference between agents is chance.
//!
//! A sample has a row of scores for each seed. A seed's runs share their luck, so rows are only
//! ever resampled whole. The random numbers are seeded: equal samples give equal results.

mod bootstrap;
mod rating;
#[cfg(test)]
mod tests;

use fastrand::Rng;

pub use bootstrap::ALPHA;
use bootstrap::percentile_interval;
pub use rating::{Game, Rating, ratings};

const RESAMPLES: usize = 10_000;
/// With more seeds than this there are too many ways to swap them, and some are drawn at random.
const MOST_EXACT_SEEDS: usize = 14;

pub type Sample = [Vec<f64>];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Statistic {
    Mean,
    /// The mean of the middle half.
    InterquartileMean,
}

/// Two agents on the same seeds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Comparison {
    /// The first one's mean lead.
    pub difference: f64,
    pub interval: Option<[f64; 2]>,
    /// Of a two-sided permutation test, which swaps the agents within each seed.
    pub p_value: f64,
}

impl Statistic {
    /// `None` for no scores.
    pub fn of(self, sample: &Sample) -> Option<f64> {
        // A sum depends on its order, and the same scores from other starts must tie.
        let mut scores = sample.concat();
        scores.sort_by(f64::total_cmp);
        self.of_scores(&mut scores)
    }

    fn of_scores(self, scores: &mut [f64]) -> Option<f64> {
        let mut counted = &*scores;
        if self == Self::InterquartileMean {
            scores.sort_unstable_by(f64::total_cmp);
            counted = &scores[scores.len() / 4..scores.len() - scores.len() / 4];
        }
        let count = counted.len() as f64;
        let plain = counted.iter().sum::<f64>() / count;
        let safe = || finite(counted.iter().map(|score| score / count).sum());
        (!counted.is_empty()).then(|| if plain.is_finite() { plain } else { safe() })
    }

    /// A percentile bootstrap's. `None` with fewer than two seeds that have scores.
    pub fn interval(self, sample: &Sample) -> Option<[f64; 2]> {
        if sample.iter().filter(|row| !row.is_empty()).count() < 2 {
            return None;
        }
        let mut random = Rng::with_seed(0);
        let mut scores = Vec::new();
        let resample = |_| {
            scores.clear();
            for _ in sample {
                scores.extend(&sample[random.u32(..sample.len() as u32) as usize]);
            }
            self.of_scores(&mut scores)
        };
        percentile_interval((0..RESAMPLES).filter_map(resample).collect())
    }
}

/// Takes each agent's one figure for each seed.
pub fn compare(first: &[f64], second: &[f64]) -> Comparison {
    let leads: Vec<_> = first.iter().zip(second).map(|(a, b)| vec![finite(a - b)]).collect();
    // On this scale no sum overflows.
    let largest = leads.iter().fold(f64::MIN_POSITIVE, |most, lead| lead[0].abs().max(most));
    let scaled: Vec<_> = leads.iter().map(|lead| lead[0] / largest).collect();
    // Rounding must not make an equal sum look smaller.
    let least_extreme = scaled.iter().sum::<f64>().abs() - 1e-9;

    let is_exact = leads.len() <= MOST_EXACT_SEEDS;
    let ways = if is_exact { 1 << leads.len() } else { RESAMPLES };
    let mut random = Rng::with_seed(0);
    let mut as_extreme = 0;
    // The first way swaps nothing.
    for way in 0..ways {
        let mut sum = 0.0;
        for (seed, &lead) in scaled.iter().enumerate() {
            let is_swapped = if is_exact { way >> seed & 1 == 1 } else { way > 0 && random.bool() };
            sum += if is_swapped { -lead } else { lead };
        }
        as_extreme += usize::from(sum.abs() >= least_extreme);
    }
    Comparison {
        difference: Statistic::Mean.of(&leads).unwrap_or(0.0),
        interval: Statistic::Mean.interval(&leads),
        p_value: as_extreme as f64 / ways as f64,
    }
}

fn finite(number: f64) -> f64 {
    number.clamp(f64::MIN, f64::MAX)
}

/// Holm's correction: the p-values of several tests, raised so that [`ALPHA`] bounds the chance of
/// any false difference among them.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<_> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![0.0; p_values.len()];
    let mut highest = 0.0_f64;
    for (rank, index) in order.into_iter().enumerate() {
        highest = highest.max(p_values[index] * (p_values.len() - rank) as f64);
        adjusted[index] = highest.min(1.0);
    }
    adjusted
}

/// With fewer, not even an agent that wins on every seed is told apart from the others.
pub fn fewest_seeds(agents: usize) -> usize {
    let pairs = agents * agents.saturating_sub(1) / 2;
    (2.0 * pairs as f64 / ALPHA).log2().ceil() as usize
}
