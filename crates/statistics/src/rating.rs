//! Ratings from the results of matches, by the Bradley-Terry model.

use fastrand::Rng;

use crate::bootstrap::percentile_interval;

const MEAN_RATING: f64 = 1500.0;
/// A lead of so many points means odds of ten to one, as in chess.
const POINTS_PER_TENFOLD: f64 = 400.0;
/// Fewer than for a mean, since each is a fit.
const RESAMPLES: usize = 2_000;
const MOST_ROUNDS: usize = 2_000;
const SETTLED: f64 = 1e-7;

#[derive(Debug, Clone, Copy)]
pub struct Game {
    pub players: [usize; 2],
    /// The first player's: 1, a half or 0.
    pub points: f64,
}

/// In whole points, so that every platform's logarithm gives the same.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rating {
    pub value: f64,
    /// A percentile bootstrap's. `None` with fewer than two seeds.
    pub interval: Option<[f64; 2]>,
}

/// `by_seed` has the games of each seed. Every pair gets one drawn game besides, without which a
/// player that never lost would be infinitely strong.
pub fn ratings(players: usize, by_seed: &[Vec<Game>]) -> Vec<Rating> {
    let mut random = Rng::with_seed(0);
    let mut resampled = vec![Vec::new(); players];
    for _ in 0..if by_seed.len() < 2 { 0 } else { RESAMPLES } {
        let drawn =
            by_seed.iter().flat_map(|_| &by_seed[random.u32(..by_seed.len() as u32) as usize]);
        resampled
            .iter_mut()
            .zip(fit(players, drawn))
            .for_each(|(values, value)| values.push(value));
    }
    let rating = |(value, resampled)| Rating { value, interval: percentile_interval(resampled) };
    fit(players, by_seed.iter().flatten()).into_iter().zip(resampled).map(rating).collect()
}

/// Zermelo's iteration, which converges on the likeliest strengths.
fn fit<'a>(players: usize, games: impl Iterator<Item = &'a Game>) -> Vec<f64> {
    let mut won = vec![vec![0.5; players]; players];
    for &Game { players: [first, second], points } in games {
        won[first][second] += points;
        won[second][first] += 1.0 - points;
    }
    let mut strengths = vec![1.0; players];
    for _ in 0..MOST_ROUNDS {
        let mut moved = 0.0_f64;
        for own in 0..players {
            let (mut wins, mut expected) = (0.0, 0.0);
            for rival in (0..players).filter(|&rival| rival != own) {
                wins += won[own][rival];
                expected +=
                    (won[own][rival] + won[rival][own]) / (strengths[own] + strengths[rival]);
            }
            let strength = if players > 1 { wins / expected } else { 1.0 };
            moved = moved.max((strength / strengths[own] - 1.0).abs());
            strengths[own] = strength;
        }
        if moved < SETTLED {
            break;
        }
    }
    let logarithms: Vec<_> = strengths.into_iter().map(f64::log10).collect();
    let mean = logarithms.iter().sum::<f64>() / players as f64;
    logarithms.iter().map(|it| (MEAN_RATING + POINTS_PER_TENFOLD * (it - mean)).round()).collect()
}
