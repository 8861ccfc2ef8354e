/// The share of intervals that may miss, and of tests that may find a difference where none is.
pub const ALPHA: f64 = 0.05;

/// Of a statistic's values over many resamples.
pub fn percentile_interval(mut values: Vec<f64>) -> Option<[f64; 2]> {
    values.sort_by(f64::total_cmp);
    let tail = (values.len() as f64 * ALPHA / 2.0) as usize;
    Some([*values.get(tail)?, values[values.len() - 1 - tail]])
}
