//! Each finding, with a playtest that makes it fire and the nearest one that keeps it quiet.

use super::*;

#[track_caller]
fn check(code: &str, fires: Playtest, says: &str, quiet: Playtest) {
    let find =
        |test: Playtest| test.report().findings.into_iter().find(|finding| finding.code == code);
    let finding = find(fires).expect("it should fire");
    assert_eq!(format!("{} @ {}", finding.title, finding.look_at), says);
    assert_eq!(find(quiet), None);
}

fn one_slow_frame(ms: f64) -> Playtest {
    playtest(&[(600, 4.0), (1, ms), (600, 4.0)])
}

#[test]
fn a_healthy_playtest_has_no_findings() {
    assert_eq!(steady().counting("stack_bytes", |_| 20).report().findings, []);
}

#[test]
fn what_healthy_games_do_too_is_no_warning() {
    let warnings = |test: Playtest| {
        let findings = test.report().findings.into_iter();
        Vec::from_iter(findings.filter(|it| it.severity < Severity::Info).map(|it| it.code))
    };
    let late = |gap, count| {
        playtest(&[&[(600, 4.0)], &[(gap, 4.0), (1, 21.0)].repeat(count)[..]].concat())
    };
    let loading = playtest(&[(100, 4.0), (1, 400.0), (3, 60.0)].repeat(8))
        .counting("objects_on_a_line", |_| 12)
        .with_error(ErrorKind::VramWriteBlocked);

    assert!(loading.clone().report().markdown().contains("No slowdown"));
    assert_eq!(warnings(loading), [""; 0]);
    assert_eq!(warnings(late(11, 9)), [""; 0]);
    assert_eq!(warnings(late(12, 10)), [""; 0]);
    assert_eq!(warnings(late(11, 10)), ["dropped_frames"]);
    assert_eq!(warnings(playtest(&[(2_000, 4.0), (10, 300.0)])), ["dropped_frames"]);
    assert_eq!(warnings(one_slow_frame(3_100.0)), ["stalls"]);
    assert_eq!(
        warnings(steady().with_error(ErrorKind::CartridgeRamDisabled)),
        ["runtime_warnings"]
    );
    let crashed = playtest(&[(8, 4.0), (1, 20_000.0)]).with_error(ErrorKind::Rst38Loop);
    assert_eq!(warnings(crashed), ["runtime_errors"]);
}

#[test]
fn hangs() {
    let proved = || steady().with_error(ErrorKind::Hang);
    let possible = || steady().with_possible_hang();
    let says = "1 hang: the game could no longer respond @ Boss at 01:4A20, frame 9";
    check("hangs", proved(), says, possible());
    let says = "1 possible hang: the game stopped reading the pad, which may be meant @ Boss at 01:4A20, frame 9";
    check("possible_hangs", possible(), says, proved());
}

#[test]
fn asserts_and_crash_screens_count_as_crashes_and_hangs_do_not() {
    use ErrorKind::*;
    let kinds = [Assert, CrashScreen, Hang, LcdOffOutsideVblank, StrayExecution, Rst38Loop];
    let mut test = kinds.into_iter().fold(steady(), Playtest::with_error);
    // The last two are one crash.
    for (error, frame) in test.errors.iter_mut().zip([100, 200, 300, 400, 500, 501]) {
        error.first_frame = frame;
    }
    let report = test.report();
    assert_eq!((report.crashes, report.hangs, report.possible_hangs), (3, 1, 0));
    assert!(report.markdown().contains("Crashes: 3. Hangs: 1."));
}

#[test]
fn runtime_errors() {
    let says =
        "1 runtime error; the first: an undefined opcode locked the CPU @ Boss at 01:4A20, frame 9";
    check(
        "runtime_errors",
        steady().with_error(ErrorKind::UndefinedOpcode),
        says,
        steady().with_error(ErrorKind::OamWriteBlocked),
    );
}

#[test]
fn runtime_warnings() {
    let says = "1 runtime warning; the first: cartridge RAM was touched while disabled @ Boss at 01:4A20, frame 9";
    check(
        "runtime_warnings",
        steady().with_error(ErrorKind::CartridgeRamDisabled),
        says,
        steady().with_error(ErrorKind::Rst38Loop),
    );
}

#[test]
fn truncated() {
    let says =
        "Caps left out 7 of the events, samples and errors @ shot, kept 2 times from frame 5";
    check(
        "truncated",
        Playtest { dropped_items: 7, ..steady().with_events("shot", &[5, 6]) },
        says,
        steady(),
    );
}

#[test]
fn dropped_frames() {
    let says = "1 dropped frame out of 1202, all in cave @ frame 601 in cave, which took 21.0 ms";
    check(
        "dropped_frames",
        one_slow_frame(21.0).marked(&[(500, "cave")]),
        says,
        one_slow_frame(16.5),
    );
}

#[test]
fn stalls() {
    check(
        "stalls",
        one_slow_frame(120.0),
        "1 stall; the longest held the picture for 8 frames @ frame 601",
        one_slow_frame(115.0),
    );
}

#[test]
fn below_target() {
    let says =
        "The median frame takes 19.0 ms, over the budget of 16.7 ms @ (start), frames 1 to 1200";
    check("below_target", playtest(&[(600, 19.0)]), says, playtest(&[(600, 18.0)]));
}

#[test]
fn frame_tail() {
    let says = "One frame in a hundred takes 35.0 ms or more, over twice the budget of 16.7 ms @ frame 990";
    check(
        "frame_tail",
        playtest(&[(989, 4.0), (11, 35.0)]),
        says,
        playtest(&[(990, 4.0), (10, 35.0)]),
    );
}

#[test]
fn spike_cause() {
    let spikes =
        |count| playtest(&[(99, 4.0), (1, 15.0)].repeat(count)).with_events("bomb", &[98, 198]);
    check("spike_cause", spikes(6), "2 of 6 spikes follow event bomb @ frame 100", spikes(7));
}

#[test]
fn spike_vram_upload() {
    let upload = |at| {
        one_slow_frame(15.0)
            .counting("vram_bytes", move |frame| if frame == at { 2048 } else { 20 })
    };
    check(
        "spike_vram_upload",
        upload(601),
        "1 spike wrote up to 2048 bytes to VRAM, where a usual frame writes 20 @ frame 601",
        upload(602),
    );
}

#[test]
fn stack_growth() {
    let leak =
        |frames| playtest(&[(frames, 4.0)]).counting("stack_bytes", |frame| frame as i64 / 30);
    check(
        "stack_growth",
        leak(3600),
        "stack_bytes climbs from 15 to 105, by 119.5 a minute @ its peak of 120 at frame 3600",
        leak(3500),
    );
}

#[test]
fn counter_growth() {
    for name in ["scripts", "actors", "bullets"] {
        let minute = || playtest(&[(3600, 4.0)]);
        let says =
            format!("{name} climbs from 0 to 6, by 7.9 a minute @ its peak of 8 at frame 3600");
        let one_step = minute().counting(name, |frame| if frame > 1800 { 50 } else { 0 });
        check(
            "counter_growth",
            minute().counting(name, |frame| frame as i64 / 451 + i64::from(frame == 3600)),
            &says,
            one_step,
        );
    }
}

#[test]
fn sprite_overflow() {
    let crowd = |objects| {
        steady().counting("objects_on_a_line", move |frame| if frame == 77 { objects } else { 2 })
    };
    check(
        "sprite_overflow",
        crowd(11),
        "A line held 11 objects, and the hardware draws only 10 @ frame 77",
        crowd(10),
    );
}

#[test]
fn slow_section() {
    let boss = |frames, ms| playtest(&[(100, 4.0), (frames, ms)]).marked(&[(101, "boss")]);
    let says =
        "Section boss is slow: p95 is 6.5 ms, against 4.0 ms elsewhere @ boss, frames 101 to 160";
    check("slow_section", boss(60, 6.5), says, boss(59, 6.5));
    check("slow_section", boss(60, 6.5), says, boss(900, 5.8));
}

#[test]
fn event_cluster() {
    let deaths =
        |mark, frames: &[u64]| steady().marked(&[(mark, "pit")]).with_events("death", frames);
    let says = "2 of 3 death events fall in pit, which is 25% of the time @ pit";
    check("event_cluster", deaths(901, &[5, 1000, 1100]), says, deaths(601, &[5, 1000, 1100]));
    check("event_cluster", deaths(901, &[5, 1000, 1100]), says, deaths(901, &[1000, 1100]));
}

#[test]
fn section_retries() {
    let visits = |last| steady().marked(&[(1, "a"), (100, "b"), (200, last)]);
    check(
        "section_retries",
        visits("a"),
        "Section a was visited 2 times @ a (visit 2), frames 200 to 1200",
        visits("c"),
    );
}

#[test]
fn short_session() {
    let says = "The playtest lasts 9.9 s, too short for its figures to say much @ its end at frame 590; record 10 s or more";
    check("short_session", playtest(&[(590, 4.0)]), says, playtest(&[(600, 4.0)]));
}
