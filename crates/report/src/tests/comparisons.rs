use Verdict::*;

use super::*;

fn compare(before: Playtest, after: Playtest) -> Comparison {
    Comparison::between(before.report(), after.report())
}

fn verdict(name: &str, before: Playtest, after: Playtest) -> Verdict {
    compare(before, after).metrics.iter().find(|metric| metric.name == name).unwrap().verdict
}

#[test]
fn a_time_is_graded_past_five_percent_and_its_floor_given_enough_frames() {
    let cases = [
        ("p50_ms", 50, 4.0, 4.4, Unchanged),
        ("p50_ms", 50, 4.0, 4.7, Regressed),
        ("p50_ms", 50, 15.0, 15.65, Unchanged),
        ("p50_ms", 50, 4.7, 4.0, Improved),
        ("p95_ms", 199, 4.0, 5.0, Ungraded),
        ("p95_ms", 200, 4.0, 5.0, Regressed),
        ("p95_ms", 20, 4.0, 6.2, Regressed),
        ("p99_ms", 1000, 4.0, 4.9, Unchanged),
        ("p99_ms", 999, 4.0, 5.5, Ungraded),
        ("max_ms", 1000, 8.0, 9.9, Unchanged),
        ("max_ms", 1000, 8.0, 10.5, Regressed),
        ("one_percent_low_fps", 999, 4.0, 20.0, Ungraded),
        ("one_percent_low_fps", 1000, 4.0, 20.0, Regressed),
        ("one_percent_low_fps", 1000, 20.0, 4.0, Improved),
    ];
    for (name, frames, before, after, expected) in cases {
        assert_eq!(
            verdict(name, playtest(&[(frames, before)]), playtest(&[(frames, after)])),
            expected,
            "{name} {frames} {after}"
        );
    }
}

#[test]
fn any_move_of_a_count_is_graded() {
    assert_eq!(verdict("dropped", playtest(&[(100, 20.0)]), playtest(&[(101, 20.0)])), Regressed);
    assert_eq!(verdict("errors", steady().with_error(ErrorKind::Rst38Loop), steady()), Improved);
}

#[test]
fn a_new_hang_is_a_regression_unless_it_is_only_a_warning() {
    let hung = || steady().with_error(ErrorKind::Hang);
    assert_eq!(verdict("hangs", steady(), hung()), Regressed);
    assert!(compare(steady().with_error(ErrorKind::LcdOffOutsideVblank), hung()).regressed());
    assert_eq!(compare(hung(), hung()).verdict, Unchanged);
    assert_eq!(compare(steady(), steady().with_possible_hang()).verdict, Unchanged);
    assert_eq!(verdict("possible_hangs", steady(), steady().with_possible_hang()), Changed);
}

#[test]
fn slopes_need_a_minute_and_a_stack_that_stops_shrinking_has_not_regressed() {
    let stack = |frames, slope: i64| {
        playtest(&[(frames, 4.0)])
            .counting("stack_bytes", move |frame| 200 + slope * frame as i64 / 30)
    };
    assert_eq!(verdict("stack_bytes_per_minute", stack(3600, 0), stack(3600, 1)), Regressed);
    assert_eq!(verdict("stack_bytes_per_minute", stack(3000, 0), stack(3000, 1)), Ungraded);
    assert_eq!(verdict("stack_bytes_per_minute", stack(3600, -1), stack(3600, 0)), Unchanged);
}

#[test]
fn rates_and_duration_change_without_regressing() {
    let comparison =
        compare(steady(), playtest(&[(2000, 4.0)]).pressing("a:5").with_events("hit", &[3]));
    let changed: Vec<_> =
        comparison.metrics.iter().filter(|it| it.verdict == Changed).map(|it| &it.name).collect();
    assert_eq!(changed, ["presses_per_minute", "events_per_minute", "seconds"]);
    assert_eq!(comparison.verdict, Unchanged);
}

#[test]
fn one_regressed_section_fails_a_run_that_improved_as_a_whole() {
    let before =
        playtest(&[(900, 9.0), (30, 2.0), (9, 2.0)]).marked(&[(1, "a"), (901, "a"), (931, "old")]);
    let after =
        playtest(&[(900, 6.0), (30, 5.0), (9, 2.0)]).marked(&[(1, "a"), (901, "a"), (931, "new")]);
    let comparison = compare(before, after);
    let rows: Vec<_> = comparison
        .sections
        .iter()
        .map(|it| (&*it.label, it.visit, it.verdict, it.only_in))
        .collect();
    assert_eq!(
        rows,
        [
            ("a", 1, Improved, None),
            ("a", 2, Regressed, None),
            ("old", 1, Ungraded, Some("before")),
            ("new", 1, Ungraded, Some("after"))
        ]
    );
    assert!(
        comparison.regressed()
            && comparison.markdown().contains("**regressed**: Section a (visit 2)")
    );
}

#[test]
fn differences_in_how_the_two_ran_are_listed_but_not_how_steps_were_cut() {
    assert_eq!(
        compare(steady().pressing("a:1200"), steady().pressing("a:200 a:1000")).warnings,
        [""; 0]
    );
    let mut other = steady().pressing("a:200 b:1000");
    (other.run.model, other.run.emulation_revision, other.run.lag_rule) =
        (Model::Cgb, 2, "frame counter t".into());
    let expected = [
        "The model differs: dmg before, cgb after.",
        "The emulation revision differs: 1 before, 2 after.",
        "The lag rule differs: waiting before, frame counter t after.",
        "The inputs differ from frame 201 on.",
    ];
    assert_eq!(compare(steady().pressing("a:1200"), other).warnings, expected);
}
