//! What each kind of step and budget lets pass, and what it says when it does not.

use super::*;

const PLAYING: &str = "play = 'none:30 start:2 right:84'";

#[test]
fn checks_that_hold_pass_and_run_no_frame() {
    let cli = maker();
    let steps = [
        PLAYING,
        "expect = { score = 30, beetle.alive = true, 'score:u8[2]' = [30, 0], on_ground = 1 }",
        "expect = 'score == 10 * coins && event(\"coin\") == 3 && mark(\"meadow\") && cpu.sp > 0xC000'",
        "expect_event = 'coin', data = { score = 20 }, count = 1",
        "expect_event = 'death', count = 0",
        "expect_event = 'coins', count = 3",
        "poke = { lives = 9, beetle.x = 300 }",
        "expect = { lives = 9, beetle = { x = 300 } }",
    ];
    write(&cli, "all", &format!("{DEMO}\nwatches = [{{ changes = 'coins' }}]"), &steps);

    assert_eq!(cli.json("test")["scenarios"][0]["frames"], 116);
}

#[test]
fn a_check_that_does_not_hold_gives_its_line_and_both_values() {
    let cli = maker();
    for (name, step) in [
        ("values", "expect = { score = 40, lives = 3 }"),
        ("condition", "expect = 'lives > 3 || event(\"goal\")'"),
        ("event", "expect_event = 'coin', count = 2"),
        ("data", "expect_event = 'coin', data = { score = 25 }"),
        ("late", "wait = 'event(\"start\")', within = 5"),
    ] {
        write(&cli, name, DEMO, &[PLAYING, step, "play = 'a:1'"]);
    }

    let failed = failures(&cli);

    assert_has(
        &failed["values"],
        json!({"file": "values.scenario.toml", "line": 4, "expected": "score = 40", "actual": "score = 30", "frame": 116}),
    );
    assert_has(&failed["condition"], json!({"actual": "lives = 3, event(\"goal\") = 0"}));
    assert_has(&failed["event"], json!({"expected": "coin, 2 times", "actual": "3 times"}));
    assert_has(&failed["data"], json!({"actual": "0 times"}));
    assert_has(
        &failed["late"],
        json!({"message": "the wait did not end within 5 frames", "frame": 121}),
    );
    assert_mentions(failed["late"]["note"].as_str().unwrap(), &["start came at frame 31"]);
}

#[test]
fn a_wait_may_repeat_inputs_and_play_may_outlast_any_one_step() {
    let cli = Cli::new().with_tiny(tiny::tap_counter());
    let many_taps = format!("play = '{}'", "none:1 a:1 ".repeat(600));
    let steps = [
        "wait = 'count == 5', repeat = 'none:2 a:2'",
        &many_taps,
        "play = 'none:4000'",
        "expect = { count = 93 }",
    ];
    write(&cli, "taps", TINY, &steps);

    assert_eq!(cli.json("test")["scenarios"][0]["frames"], 19 + 1_200 + 4_000);
}

#[test]
fn a_game_that_crashes_or_says_fail_ends_the_step_on_that_frame() {
    let cli = Cli::new().with_tiny(tiny::on_tenth_count(&[0xDD]));
    cli.write("fails.gb", tiny::on_tenth_count(&tiny::message("@fail out of cheese")));
    write(&cli, "locks", TINY, &["play = 'a:100'"]);
    write(&cli, "says", "rom = 'fails.gb'", &["wait = 'false'"]);

    let failed = failures(&cli);

    assert_has(
        &failed["locks"],
        json!({"message": "the CPU locked on undefined opcode DD", "where": "00:020A body+$A", "frame": 11}),
    );
    assert_mentions(failed["locks"]["pad"].as_str().unwrap(), &["never read", "line 3"]);
    assert_has(&failed["says"], json!({"because": "out of cheese", "frame": 11}));
}

#[test]
fn a_crash_into_rst_38_is_the_one_failure_and_is_reopened_at_its_frame() {
    let cli = Cli::new().with_tiny(tiny::crashing());
    write(&cli, "waits", TINY, &["wait = 'count == 200'"]);
    write(&cli, "lenient", &format!("{TINY}\nbudget.runtime_errors = 9"), &["play = 'a:100'"]);

    for case in cli.json_exits(1, "test")["scenarios"].as_array().unwrap() {
        let [failure] = &case["failures"].as_array().unwrap()[..] else { panic!("{case}") };
        assert_has(failure, json!({"where": "00:3F00", "frame": 11}));
        assert_mentions(failure["message"].as_str().unwrap(), &["crashed", "rst $38"]);
        assert!(case["open"].as_str().unwrap().ends_with("--frame 11"), "{case}");
    }
}

#[test]
fn a_runtime_error_is_told_before_the_timeout_that_followed_it() {
    // It writes `jr` to itself into VRAM, and goes there.
    let code = [0x21, 0x00, 0x80, 0x36, 0x18, 0x23, 0x36, 0xFE, 0xC3, 0x00, 0x80];
    let cli = Cli::new().with_tiny(tiny::on_tenth_count(&code));
    write(&cli, "strays", TINY, &["wait = 'count == 200', within = 30"]);

    let case = &cli.json_exits(1, "test")["scenarios"][0];

    assert_mentions(case["failures"][0]["first"].as_str().unwrap(), &["ran off into VRAM"]);
    assert_mentions(case["failures"][1]["message"].as_str().unwrap(), &["did not end"]);
    assert!(case["open"].as_str().unwrap().ends_with("--frame 11"), "{case}");
}

#[test]
fn a_check_that_can_never_fail_is_pointed_out() {
    let cli = maker();
    let steps = [
        PLAYING,
        "expect_event = 'Coin', count = 0",
        "expect = '!mark(\"medow\")'",
        "expect = '3 == 3'",
        "expect_event = 'death', count = 0",
    ];
    write(&cli, "idle", DEMO, &steps);
    assert_eq!(
        cli.json("test")["warnings"],
        json!([
            "idle.scenario.toml:6: `3 == 3` is constant: nothing that the game does can change it",
            "idle.scenario.toml:4: no event was named \"Coin\"; did you mean \"coin\"?",
            "idle.scenario.toml:5: no mark was named \"medow\"; did you mean \"meadow\"?",
        ])
    );

    write(&cli, "idle", DEMO, &[PLAYING, "expect_event = 'coins'"]);
    assert_mentions(failures(&cli)["idle"]["spelling"].as_str().unwrap(), &["mean \"coin\""]);
}

#[test]
fn any_failure_leaves_the_picture_of_the_frame_that_it_blames() {
    // The palette follows `count`, and the stack is pushed into ROM in frame 11.
    let cli =
        Cli::new().with_tiny(tiny::on_tenth_count(&[0xF8, 0x00, 0x31, 0x02, 0x40, 0xF5, 0xF9]));
    let lenient = format!("{TINY}\nbudget.runtime_errors = 1");
    write(&cli, "golden", &lenient, &["play = 'none:11'", "screenshot = 'eleven'"]);
    cli.ok("test --update");
    write(&cli, "wait", &lenient, &["wait = 'count == 99', within = 11"]);
    write(&cli, "budget", TINY, &["play = 'none:12'"]);

    let printed = cli.exits(1, "test").stdout;

    let picture = |path: &str| framestep_media::Picture::from_png(&cli.read(path)).unwrap();
    for name in ["wait", "budget"] {
        let path = format!(".framestep/results/{name}.dmg/actual.png");
        assert_eq!(picture(&path).pixels(), picture("goldens/golden/eleven.dmg.png").pixels());
        assert_mentions(&printed, &[&format!("screen     {path}")]);
    }
}

#[test]
fn a_runtime_error_fails_a_scenario_that_has_no_budget_for_it() {
    // ld hl,sp+0; ld sp,$4002; push af; ld sp,hl
    let cli =
        Cli::new().with_tiny(tiny::on_tenth_count(&[0xF8, 0x00, 0x31, 0x02, 0x40, 0xF5, 0xF9]));
    let steps = ["play = 'none:5'", "play = 'none:20'"];
    write(&cli, "strict", TINY, &steps);
    assert_has(&failures(&cli)["strict"], json!({"line": 4, "expected": "at most 0", "frame": 11}));

    write(&cli, "strict", &format!("{TINY}\nbudget.runtime_errors = 2"), &steps);
    cli.ok("test");
    assert!(!cli.path(".framestep/results/strict.dmg").exists(), "old evidence stays");
}

#[test]
fn dropped_frames_can_be_budgeted_by_section_but_not_by_one_that_never_came() {
    let cli = Cli::new().with_tiny(tiny::busy());
    let steps = ["play = 'none:20'", "mark = 'short'", "play = 'none:5'"];
    let budget = |name, keys| write(&cli, name, &format!("{TINY}\nbudget = {{ {keys} }}"), &steps);
    budget("over", "dropped_frames = 4, sections = ['short']");
    budget("misspelt", "dropped_frames = 9, sections = ['shrot']");
    let failed = failures(&cli);
    assert_has(&failed["over"], json!({"line": 2, "actual": "5", "frame": 21}));
    assert_has(&failed["misspelt"], json!({"seen": "(start), short"}));

    budget("within", "dropped_frames = 5, sections = ['short']");
    budget("within-by-counter", "dropped_frames = 3, frame_counter = 'count'");
    assert_eq!(cli.json("test --filter within")["passed"], 2);
}

#[test]
fn a_ram_seed_holds_through_a_set_up_and_a_reboot() {
    let cli = Cli::new().with_tiny(tiny::ticker());
    let is_seeded = "expect = { '$FF80' = 0x20 }";
    let head = format!("{TINY}\nram_seed = {}", u64::MAX);
    cli.write("seeded.setup.toml", text(&head, &[is_seeded, "poke = { '$FF80' = 1 }"]));
    write(&cli, "seeded", "setup = 'seeded.setup.toml'", &["reboot = true", is_seeded]);
    write(&cli, "plain", TINY, &["expect = { '$FF80' = 0 }"]);

    assert_eq!(cli.json("test")["passed"], 2);
}

#[test]
fn a_tilt_is_held_until_the_next() {
    let cli = Cli::new().with_tiny(tiny::spirit_level());
    let steps = ["tilt = [-0.25, 0]", "play = 'none:5'", "expect = { count = 0xEC }"];
    write(&cli, "tilted", TINY, &steps);

    assert_eq!(cli.json("test")["passed"], 1);
}

#[test]
fn a_save_and_a_clock_are_inputs_that_survive_a_reboot_and_are_never_written() {
    let (cli, save) = (Cli::new().with_tiny(tiny::clock()), vec![41; tiny::SAVE_BYTES]);
    cli.write("tiny.sav", &save);
    let later = [
        "advance_clock = '1d 1h'",
        "reboot = true",
        "play = 'none:5'",
        "expect = { boots = 43, clock_days = 3, clock_hours = 4 }",
    ];
    write(
        &cli,
        "named",
        &format!("{TINY}\nsave = 'tiny.sav'\nclock = '2d 3h'"),
        &[&["play = 'none:5'"], &later[..]].concat(),
    );
    write(&cli, "beside", TINY, &["play = 'none:5'", "expect = 'boots != 42'"]);

    assert_eq!(cli.json("test")["passed"], 2);
    assert_eq!(cli.read("tiny.sav"), save);
}

/// Pressing Start a frame later changes where the leaves fall.
#[test]
fn a_screenshot_outlasts_another_seed_by_a_mask_or_a_poke() {
    let cli = maker();
    let all = |title_frames: u32| {
        let start = format!("play = 'none:{title_frames}'");
        let route = |seed, shot| {
            [
                &*start,
                "wait = 'scene == 1', hold = 'start'",
                seed,
                "poke = { section = 1, game_frame = 0 }",
                "play = 'none:90'",
                shot,
            ]
        };
        write(&cli, "bare", DEMO, &route("mark = 'any seed'", "screenshot = 'leaves'"));
        write(
            &cli,
            "masked",
            DEMO,
            &route("mark = 'any seed'", "screenshot = 'leaves', masks = [[0, 0, 160, 100]]"),
        );
        write(
            &cli,
            "tolerant",
            DEMO,
            &route("mark = 'any seed'", "screenshot = 'leaves', tolerance = 400"),
        );
        write(&cli, "pinned", DEMO, &route("poke = { seed = 7 }", "screenshot = 'leaves'"));
    };
    all(40);
    assert_eq!(cli.json("test --update")["updated"].as_array().unwrap().len(), 4);
    all(41);

    let results = cli.json_exits(1, "test");

    assert_has(&results, json!({"passed": 3, "failed": 1}));
    let files = &results["scenarios"][0]["files"];
    let [actual, diff] = ["actual", "diff"].map(|key| cli.read(files[key].as_str().unwrap()));
    assert!(framestep_media::Picture::from_png(&diff).unwrap().width() > 3 * 160);
    assert_eq!(cli.json("test --update")["updated"], json!(["goldens/bare/leaves.cgb.png"]));
    assert_eq!(cli.read("goldens/bare/leaves.cgb.png"), actual);
}

#[test]
fn a_baseline_is_rewritten_only_when_the_run_has_changed_and_passes() {
    let cli = maker();
    let updated = |exit, steps: &[&str]| {
        write(&cli, "run", &format!("{DEMO}\nbudget.baseline = true"), steps);
        cli.json_exits(exit, "test --update")["updated"].as_array().unwrap().len()
    };
    assert_eq!([updated(0, &[PLAYING]), updated(0, &[PLAYING])], [1, 0]);
    assert_eq!(
        [updated(1, &["play = 'a:9'", "expect = 'false'"]), updated(0, &["play = 'a:9'"])],
        [0, 1]
    );
}

#[test]
fn a_set_up_that_fails_fails_all_that_follow_it_and_is_explained_once() {
    let cli = maker();
    cli.write("start.setup.toml", text(DEMO, &[PLAYING, "expect = { lives = 4 }"]));
    cli.write("more.setup.toml", text("setup = 'start.setup.toml'", &["play = 'a:1'"]));
    write(&cli, "one", "setup = 'start.setup.toml'", &["play = 'a:1'"]);
    write(&cli, "two", "setup = 'more.setup.toml'", &["play = 'b:1'"]);

    let printed = cli.exits(1, "test").stdout;

    assert_mentions(
        &printed,
        &["FAILED one [cgb]\nFAILED two [cgb]\nstart.setup.toml:4:", "0 passed, 2 failed"],
    );
    assert_eq!(printed.matches("lives = 3").count(), 1);
}
