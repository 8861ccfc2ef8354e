//! Scores as text, with as many digits as it takes to tell them apart.

use std::collections::HashSet;

/// With this many significant digits, no two numbers look alike.
const MOST_DIGITS: usize = 17;
const FEWEST_DIGITS: usize = 3;
/// Numbers of any other size but 0 are written with an exponent.
const PLAIN_SIZES: std::ops::Range<f64> = 1e-6..1e15;

/// By default two decimals, or three significant digits if that is more.
#[derive(Debug, Clone, Copy, Default)]
pub struct Precision {
    more_digits: usize,
}

impl Precision {
    /// The least at which different scores read differently.
    pub fn for_scores(scores: impl IntoIterator<Item = f64>) -> Self {
        let mut scores: Vec<_> = scores.into_iter().collect();
        scores.sort_by(f64::total_cmp);
        scores.dedup();
        let tells_apart = |precision: &Self| {
            let texts: HashSet<_> = scores.iter().map(|&score| precision.text(score)).collect();
            texts.len() == scores.len()
        };
        let mut candidates = (0..MOST_DIGITS).map(|more_digits| Self { more_digits });
        candidates.find(tells_apart).unwrap_or_default()
    }

    /// A dash for no score.
    pub fn figure(self, score: Option<f64>) -> String {
        score.map_or("-".into(), |score| self.text(score))
    }

    /// Empty for no interval.
    pub fn interval(self, interval: Option<[f64; 2]>) -> String {
        interval
            .map(|[low, high]| format!("[{}, {}]", self.text(low), self.text(high)))
            .unwrap_or_default()
    }

    fn text(self, score: f64) -> String {
        if score == 0.0 {
            return "0".into();
        }
        let is_plain = PLAIN_SIZES.contains(&score.abs());
        let whole_digits = if is_plain { (score.abs() as u64).to_string().len() } else { 1 };
        let digits = (FEWEST_DIGITS.max(whole_digits + 2) + self.more_digits).min(MOST_DIGITS);
        let scientific = format!("{score:.*e}", digits - 1);
        match scientific.parse::<f64>() {
            Ok(rounded) if is_plain => rounded.to_string(),
            _ => scientific,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn different_scores_never_read_alike() {
        for (scores, expected) in [
            (&[350.0, -0.0, 0.0, 350.0][..], "350 0 0 350"),
            (&[1.0 / 3.0, 1234.5678, -20.0 / 3.0], "0.333 1234.57 -6.67"),
            (&[0.004, 0.0001234, 0.0], "0.004 0.000123 0"),
            (&[1000.001, 1000.002, 1.0 / 3.0], "1000.001 1000.002 0.3333"),
            (&[0.3, 0.1 + 0.2], "0.3 0.30000000000000004"),
            (&[1e-9, f64::MAX], "1.00e-9 1.80e308"),
        ] {
            let precision = Precision::for_scores(scores.iter().copied());
            let texts: Vec<_> = scores.iter().map(|&score| precision.text(score)).collect();
            assert_eq!(texts.join(" "), expected);
        }
    }
}
