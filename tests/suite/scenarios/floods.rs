//! No verdict depends on a cap: that of a frame, of a step, of a recording, or on errors.

use super::*;

/// Logs 30 lines in every frame, which is past the cap of a step by frame 401, when it runs `code`.
#[rustfmt::skip]
fn chatty(code: &[u8]) -> Vec<u8> {
    let wait = [
        0x21, 0x00, 0xC0, 0x34, 0x20, 0x02, 0x2C, 0x34, // count in 16 bits
        0xFA, 0x01, 0xC0, 0x3D, 0xC0,                   // return unless it is
        0xFA, 0x00, 0xC0, 0xFE, 144, 0xC0,              // 256 + 144
    ];
    tiny::rom(&[], &[&tiny::repeated(30, &tiny::message("chatter")), &wait[..], code].concat())
}

#[test]
fn a_fail_past_the_cap_of_a_step_fails_a_wait_or_a_play_on_its_frame() {
    let cli = Cli::new().with_tiny(chatty(&tiny::message("@fail too late")));
    write(&cli, "wait", TINY, &["wait = 'held == 99'"]);
    write(&cli, "play", TINY, &["play = 'none:1800'"]);

    let failed = failures(&cli);

    for name in ["wait", "play"] {
        let said = json!({"message": "the game said @fail", "because": "too late", "frame": 401});
        assert_has(&failed[name], said);
    }
}

#[test]
fn a_fail_past_the_cap_of_a_frame_fails_too() {
    let code = [tiny::repeated(40, &tiny::message("@tick")), tiny::message("@fail hidden")];
    let cli = Cli::new().with_tiny(tiny::on_tenth_count(&code.concat()));
    write(&cli, "play", TINY, &["play = 'none:30'"]);

    assert_has(&failures(&cli)["play"], json!({"because": "hidden", "frame": 11}));
}

#[test]
fn events_are_counted_exactly_through_a_flood_and_from_the_set_up_on() {
    let code = [
        tiny::repeated(33, &tiny::message("noise")),
        tiny::repeated(100, &tiny::message("@coin left=%B%")),
        tiny::message("the end"),
        tiny::message("@mark boss"),
    ];
    let cli = Cli::new().with_tiny(tiny::on_tenth_count(&code.concat()));
    let wait = "wait = 'event(\"coin\") == 100 && logged(\"the end\")', within = 20";
    cli.write("flood.setup.toml", text(TINY, &[wait]));
    let steps = [
        "expect_event = 'coin', count = 100",
        "expect_event = 'coin', data = { left = 1 }, count = 1",
        "expect_event = 'death', count = 0",
        "play = 'none:256'",
        "expect = 'event(\"coin\") == 200 && logged(\"noise\") == 66 && logged(\"e\") == 68'",
        "expect = 'mark(\"boss\") == 2 && peek(0xC000) == 10'",
    ];
    write(&cli, "exact", "setup = 'flood.setup.toml'", &steps);
    assert_eq!(cli.json("test")["passed"], 1);

    let hidden = "expect_event = 'coin', data = { left = 1 }, count = 0";
    write(&cli, "exact", "setup = 'flood.setup.toml'", &[hidden]);
    assert_has(&failures(&cli)["exact"], json!({"actual": "1 time"}));
}

#[test]
fn the_hits_of_a_watch_are_counted_past_its_cap() {
    // The watch is on the loop's `nop`.
    let cli = Cli::new().with_tiny(tiny::on_tenth_count(&tiny::repeated(200, &[0x00])));
    let at = tiny::TENTH_COUNT_CODE + 2;
    let head = format!(
        "{TINY}\nwatches = [{{ name = 'turn', reaches = '${at:04X}', capture = ['cpu.b'] }}]"
    );
    let wait = "wait = 'event(\"turn\") == 200', within = 20";
    write(&cli, "names", &head, &[wait, "expect_event = 'turn', count = 200"]);
    write(&cli, "data", &head, &[wait, "expect_event = 'turn', data = { 'cpu.b' = 1 }, count = 1"]);

    assert_eq!(cli.json("test")["passed"], 2);
}

#[test]
fn warnings_past_every_cap_are_counted_and_hide_no_error() {
    // Each frame touches disabled cartridge RAM in 40 new places, and the last pushes into ROM.
    let touch = [0xFA, 0x00, 0xA0].repeat(40);
    let next_frame = [0xAF, 0xE0, 0x0F, 0x76, 0x00];
    let stray_push = [0xF8, 0x00, 0x31, 0x02, 0x40, 0xF5, 0xF9];
    let frames = [&touch[..], &next_frame].concat().repeat(40);
    let rom = tiny::on_tenth_count(&[&frames[..], &stray_push].concat());
    let cli = Cli::new().with_tiny(tiny::with_header(rom, &[(0x147, 0x03), (0x149, 2)]));
    write(&cli, "error", TINY, &["play = 'none:60'"]);
    let budget = "budget = { runtime_errors = 1, runtime_warnings = 1599 }";
    write(&cli, "warnings", &format!("{TINY}\n{budget}"), &["play = 'none:60'"]);

    let failed = failures(&cli);

    assert_has(&failed["error"], json!({"message": "the game made 1 runtime error", "frame": 51}));
    assert_has(&failed["warnings"], json!({"actual": "1600", "frame": 11}));
}

#[test]
fn a_section_opens_past_the_cap_of_a_step() {
    // After the mark it never waits for VBlank again.
    let busy = [0x21, 0x10, 0xC0, 0x34, 0x18, 0xFD];
    let cli = Cli::new().with_tiny(chatty(&[&tiny::message("@mark boss"), &busy[..]].concat()));
    let head = format!("{TINY}\nbudget = {{ dropped_frames = 0, sections = ['boss'] }}");
    write(&cli, "boss", &head, &["play = 'none:410'"]);

    assert_has(&failures(&cli)["boss"], json!({"where": "10 in boss", "frame": 401}));
}

#[test]
fn sections_are_not_judged_from_a_recording_that_lost_marks() {
    let cli = Cli::new().with_tiny(tiny::rom(&[], &tiny::repeated(20, &tiny::message("@mark a"))));
    let head = format!("{TINY}\nbudget = {{ dropped_frames = 0, sections = ['a'] }}");
    write(&cli, "marks", &head, &["play = 'none:61'"]);

    assert_mentions(&cli.exits(4, "test").stdout, &["holds 1000 of 1200 marks", "1 could not run"]);
}

#[tokio::test]
async fn a_wait_that_a_limit_of_the_daemon_cuts_short_is_no_failure_of_the_game() {
    let daemon = TestDaemon::with_config("limits.step_frames = 3600").await;
    let cli = daemon.cli().with_tiny(tiny::ticker());
    write(&cli, "long", TINY, &["wait = 'frames() == 4000', within = 5000"]);

    let printed = cli.exits(4, "test").stdout;

    assert_mentions(&printed, &["line 3 cannot be judged", "shorten `within`", "1 could not run"]);
}
