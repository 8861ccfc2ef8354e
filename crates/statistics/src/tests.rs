use super::{Statistic::*, *};

fn sample(seeds: usize, tasks: usize, salt: usize) -> Vec<Vec<f64>> {
    let score = |seed: usize, task: usize| {
        ((seed * 37 + task * 11 + salt).pow(2) % 101) as f64 / 10.0 + (salt % 2) as f64 * 1.5
    };
    (0..seeds).map(|seed| (0..tasks).map(|task| score(seed, task)).collect()).collect()
}

/// The values are those of rliable 1.2's `aggregate_iqm`, and of SciPy 1.17's `bootstrap` and
/// `permutation_test` over whole seeds, with 20,000 resamples.
#[test]
fn results_are_those_of_rliable_and_scipy() {
    for (seeds, tasks, statistic, value, interval, of_difference, p_value) in [
        (10, 1, Mean, 4.880000, [3.35, 6.59], [-2.49, 1.90], 0.832031),
        (10, 3, InterquartileMean, 6.400000, [5.28, 7.53], [0.12, 3.02], 0.087891),
        (30, 3, Mean, 6.248889, [5.75, 6.75], [0.76, 2.26], 0.000200),
        (30, 4, InterquartileMean, 6.396667, [5.64, 7.15], [0.30, 2.18], 0.014899),
    ] {
        let (first, second) = (sample(seeds, tasks, 5), sample(seeds, tasks, 8));
        let of_seeds = |sample: &Sample| -> Vec<_> {
            sample.chunks(1).flat_map(|row| statistic.of(row)).collect()
        };
        let compared = compare(&of_seeds(&first), &of_seeds(&second));

        assert!((statistic.of(&first).unwrap() - value).abs() < 1e-6);
        let tolerance = if seeds <= MOST_EXACT_SEEDS { 1e-6 } else { 0.006 };
        assert!((compared.p_value - p_value).abs() < tolerance, "{compared:?}");
        let ours = [statistic.interval(&first), compared.interval].map(Option::unwrap).concat();
        let theirs = [interval, of_difference].concat();
        assert!(ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() < 0.08), "{ours:?} {theirs:?}");
    }
}

/// A published leaderboard is checked by computing it again, so the random numbers may not change.
#[test]
fn resampling_is_the_same_in_every_release() {
    let compared = compare(&sample(30, 1, 5).concat(), &sample(30, 1, 8).concat());
    let found = format!("{:.4?} {}", compared.interval, compared.p_value);
    assert_eq!(found, "Some([-0.7867, 1.9433]) 0.4075");
}

#[test]
fn runs_that_repeat_a_seed_are_no_more_evidence_than_one() {
    let once: Vec<_> = (0..8).map(|seed| vec![f64::from(seed)]).collect();
    let repeated: Vec<_> = once.iter().map(|row| row.repeat(9)).collect();
    assert_eq!(Mean.interval(&repeated), Mean.interval(&once));
}

#[test]
fn equal_huge_or_missing_scores_give_no_difference_and_no_infinity() {
    assert_eq!(compare(&[f64::MAX; 8], &[f64::MAX; 8]).p_value, 1.0);
    let widest = compare(&[f64::MAX; 8], &[f64::MIN; 8]);
    assert_eq!(
        widest,
        Comparison { difference: f64::MAX, interval: Some([f64::MAX; 2]), p_value: 2.0 / 256.0 }
    );
    assert_eq!(Mean.interval(&[vec![], vec![1.0], vec![]]), None);
}

#[test]
fn holm_never_lowers_a_later_p_value_and_few_seeds_tell_nothing_apart() {
    assert_eq!(holm(&[0.03125, 0.0078125, 0.5, 0.03125]), [0.09375, 0.03125, 0.5, 0.09375]);
    assert_eq!([1, 2, 3, 4].map(fewest_seeds), [0, 6, 7, 8]);
    let p_value = |seeds| compare(&vec![1.0; seeds], &vec![0.0; seeds]).p_value;
    assert!(p_value(5) > ALPHA && p_value(6) <= ALPHA);
}

/// The values are those of SciPy 1.17's `minimize` on the likelihood, with the same added draws.
#[test]
fn ratings_are_the_likeliest_and_stay_finite_for_a_player_that_never_lost() {
    let game = |first, second, points| Game { players: [first, second], points };
    let seed = |upset| vec![game(0, 1, 1.0), game(0, 2, 1.0), game(1, 2, upset), game(1, 2, 0.5)];

    let found = ratings(3, &[seed(1.0), seed(1.0), seed(0.0), seed(1.0)]);

    assert_eq!(found.iter().map(|it| it.value).collect::<Vec<_>>(), [1756.0, 1407.0, 1336.0]);
    assert!(found[1].interval.is_some_and(|[low, high]| low < 1407.0 && 1407.0 < high));
    assert_eq!(ratings(2, &[vec![game(0, 1, 0.5)]]), [Rating { value: 1500.0, interval: None }; 2]);
}
