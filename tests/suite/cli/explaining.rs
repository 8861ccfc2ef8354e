//! `explain`, `why` and the commands that look closer, on sessions, recordings and files.

use framestep_media::Picture;

use super::*;

const HINT: &str = include_str!("../../../crates/demo/bugs/hint.c");

/// A user with `bugs.gb`, and the source of its first bug in `src`.
fn hunter_of(daemon: &TestDaemon) -> Cli {
    let cli = daemon.cli().with_build(demo::BUGS);
    cli.write("src/hint.c", HINT);
    cli
}

/// Records a route into `run.fsrec`, which holds no ROM. Gives the ids of the session and the recording.
fn record(cli: &Cli, run: &str, exit: i32, route: &str) -> (String, String) {
    let id = cli.ok(&format!("run {run} --record"));
    let step = cli.json_exits(exit, &format!("step {id} {route}"));
    let recording = step["recording"].as_str().unwrap().to_string();
    cli.ok(&format!("recording export {recording} --out run.fsrec"));
    (id, recording)
}

fn overrun_line() -> u32 {
    demo::bugs::LOCAL_OVERRUN.marked_lines().unwrap().1[0]
}

#[tokio::test]
async fn a_session_its_recording_and_its_file_are_explained_alike() {
    let daemon = TestDaemon::alone().await;
    let cli = hunter_of(&daemon);
    let (id, recording) = record(&cli, "bugs.gb", 1, &demo::bugs::LOCAL_OVERRUN.route());
    let offline = cli.with("FRAMESTEP_ADDR", &nowhere(&cli));

    let explained = offline.json_exits(1, "explain run.fsrec --rom bugs.gb");

    let fault = &explained["faults"][0];
    assert_has_keys(fault, "kind level frame at backtrace instructions sentence cause");
    assert_eq!(fault["kind"], "return_address_overwritten");
    assert_eq!(fault["cause"]["function"], "show_hint");
    assert_eq!(fault["cause"]["file"], "hint.c");
    assert_eq!(fault["cause"]["line"], overrun_line());
    for source in [&id, &recording] {
        assert_eq!(cli.json_exits(1, &format!("explain {source}")), explained);
    }
    cli.ok(&format!("close {id}"));
    assert_eq!(cli.json_exits(1, &format!("explain {id}")), explained);
    assert_mentions(&offline.fails(2, "explain run.fsrec"), &["ROM"]);
    assert_mentions(&cli.fails(4, "explain local.nothing"), &["local.nothing"]);
}

#[tokio::test]
async fn an_explanation_quotes_the_faulty_line_and_writes_its_picture() {
    let daemon = TestDaemon::alone().await;
    let cli = hunter_of(&daemon);
    let (id, _) = record(&cli, "bugs.gb", 1, &demo::bugs::LOCAL_OVERRUN.route());

    let text = cli.exits(1, &format!("explain {id} --source src")).stdout;
    let json = cli.json_exits(1, &format!("explain {id} --out shots --scale 2"));

    assert_mentions(&text, &[&format!("src/hint.c:{}", overrun_line()), "BUG: local_overrun"]);
    let png = cli.read(json["faults"][0]["picture"].as_str().unwrap());
    assert_eq!(Picture::from_png(&png).unwrap().width(), 320);
    assert_mentions(
        &cli.ok(&format!("explain {id} --frames ..100")),
        &["no faults in frames 0 to 100"],
    );
    assert_mentions(&cli.fails(2, &format!("explain {id} --source bugs.gb")), &["not a folder"]);
}

#[tokio::test]
async fn a_crash_names_its_cause_unasked() {
    let daemon = TestDaemon::alone().await;
    let cli = hunter_of(&daemon);
    cli.write("crash.gb", tiny::crashing());
    let route = demo::bugs::LOCAL_OVERRUN.route();
    record(&cli, "bugs.gb", 1, &route);
    let fresh = || cli.ok("run bugs.gb");

    let text = cli.exits(1, &format!("step {} {route} --source src", fresh())).stdout;
    assert_mentions(&text, &["show_hint", "BUG: local_overrun", "framestep explain"]);
    for command in [format!("step {} {route}", fresh()), format!("play {} run.fsrec", fresh())] {
        assert_eq!(cli.json_exits(1, &command)["faults"][0]["cause"]["line"], overrun_line());
    }
    assert_eq!(cli.json("run crash.gb")["faults"][0]["cause"]["address"], tiny::TENTH_COUNT_CODE);
}

#[tokio::test]
async fn a_hang_stops_a_step_only_when_asked_and_a_warning_exits_0() {
    let daemon = TestDaemon::alone().await;
    let cli = hunter_of(&daemon);
    let route = |name| demo::bugs::PLANTED.iter().find(|case| case.name == name).unwrap().route();
    let step = |rest: String| format!("step {} {rest}", cli.ok("run bugs.gb"));

    let stopped = cli.json_exits(1, &step(route("endless_loop") + " --stop-on-error"));
    assert_eq!(stopped["stop_reason"], "error");
    assert_eq!(stopped["faults"][0]["cause"]["function"], "fade_out");
    assert_mentions(
        &cli.ok(&step(route("endless_loop"))),
        &["ran 602 frames", "runtime error: hang"],
    );

    let id = cli.json(&step(route("unset_variable") + " --stop-on-error"))["session"].take();
    let warning = cli.json(&format!("explain {}", id.as_str().unwrap()))["faults"][0].take();
    assert_eq!([&warning["kind"], &warning["level"]], ["read_before_write", "warning"]);
}

#[tokio::test]
async fn a_ram_seed_decides_what_ram_starts_as() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let ram = |seed: &str| {
        let id = cli.ok(&format!("run healthy.gb --initial-frames 0 {seed}"));
        cli.json(&format!("inspect {id} memory wram 0 16"))["hex"].take()
    };

    assert_eq!(ram(""), "00".repeat(16));
    assert_eq!(ram("--ram-seed 7"), ram("--ram-seed 7"));
    assert_ne!(ram("--ram-seed 7"), ram("--ram-seed 8"));
}

#[tokio::test]
async fn why_lists_writes_newest_first() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let (id, _) = record(&cli, "healthy.gb", 0, demo::LOSING_ROUTE);
    cli.ok(&format!("poke {id} lives 9"));

    let writes = cli.json(&format!("why {id} lives --changed --limit 2"))["writes"].take();
    assert_eq!(json!([writes[0]["by"], writes[0]["from"], writes[0]["to"]]), json!(["poke", 2, 9]));
    assert_eq!(writes[1]["at"]["function"], "hurt_player");
    // `update_player` jumps to it as its last act.
    assert_eq!(writes[1]["backtrace"][1]["function"], "update_player");
    assert_eq!(writes[1]["backtrace"][2]["function"], "play_frame");

    let made_true = cli.ok(&format!("why {id} lives --made-true 'lives == 2'"));
    assert_mentions(&made_true, &["lives is 9", "3 -> 2", "hurt_player", "1 write that made"]);
    assert_eq!(cli.json(&format!("why {id} lives --frame 150"))["value"], 3);
    assert_mentions(&cli.fails(2, &format!("why {id} livse")), &["lives"]);
}

#[tokio::test]
async fn each_branch_has_its_own_faults() {
    let daemon = TestDaemon::alone().await;
    let cli = hunter_of(&daemon);
    let id = cli.ok("run bugs.gb --record");
    let checkpoint = cli.ok(&format!("checkpoint save {id}"));
    cli.exits(1, &format!("step {id} {}", demo::bugs::LOCAL_OVERRUN.route()));
    cli.ok(&format!("checkpoint restore {id} {checkpoint}"));
    let recording = cli.json(&format!("step {id} none:60"))["recording"].take();
    cli.ok(&format!("recording export {} --out run.fsrec --with-rom", recording.as_str().unwrap()));

    for source in [&id, "run.fsrec"] {
        assert_eq!(cli.ok(&format!("explain {source}")), "no faults in frames 0 to 180");
        assert_mentions(
            &cli.exits(1, &format!("explain {source} --branch 0")).stdout,
            &["show_hint"],
        );
    }
}

#[tokio::test]
async fn a_recording_made_without_symbols_can_be_given_them() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let (id, recording) = record(&cli, "healthy.gb --no-symbols", 0, demo::LOSING_ROUTE);
    let symbols = "--symbols healthy.noi --symbols healthy.cdb";

    cli.fails(2, &format!("why {recording} lives"));
    for source in [
        format!("{id} {symbols}"),
        format!("{recording} {symbols}"),
        "run.fsrec --rom healthy.gb".into(),
    ] {
        let found = cli.json(&format!("why {source} lives"));
        assert_eq!(found["writes"][0]["at"]["function"], "hurt_player", "{source}");
    }
    let unrecorded = cli.ok("run healthy.gb");
    assert_mentions(
        &cli.fails(2, &format!("why {unrecorded} lives {symbols}")),
        &["not recording"],
    );
}

#[tokio::test]
async fn a_hit_its_instructions_and_its_disassembly_agree() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let (id, _) = record(&cli, "healthy.gb", 0, demo::LOSING_ROUTE);

    let hit = cli.json(&format!("hit {id} hurt_player --read lives"))["hit"].take();
    let frame = &hit["frame"];
    let list = format!("instructions {id} --frames {frame}..{frame} --function hurt_player");
    let ran = cli.json(&list)["instructions"].take();
    let code = cli.json(&format!("disassemble {id} hurt_player --before 0"))["instructions"].take();

    assert_eq!(hit["variables"], json!({"lives": 3}));
    assert_eq!([&ran[0]["at"], &code[0]["at"]], [&hit["at"]; 2]);
    assert_eq!(ran[0]["registers"]["sp"], hit["registers"]["sp"]);
    assert_eq!(ran[0]["text"], code[0]["text"]);
    assert_mentions(&cli.ok(&format!("{list} --limit 2 --skip 1")), &["--skip 3"]);
    assert_mentions(&cli.ok(&format!("disassemble {id} hurt_player")), &["\n> 00:"]);
    assert_mentions(
        &cli.exits(1, &format!("hit {id} hurt_player --nth 2")).stdout,
        &["only 1 hit"],
    );
}

#[tokio::test]
async fn a_routine_runs_on_a_copy() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let id = cli.ok("run healthy.gb");
    let score = cli.json(&format!("debug {id} score"))["details"][0]["address"].take();
    let call = format!("call {id} add_score --register a=7 --read score --memory {score}:2");

    let called = cli.json(&format!("{call} --poke score=300"));

    assert_eq!(json!([called["variables"], called["memory"]]), json!([{"score": 307}, ["3301"]]));
    assert_mentions(
        &cli.ok(&format!("{call} --poke-bytes score=0100")),
        &["returned after", "score = 8"],
    );
    assert_eq!(cli.json(&format!("debug {id} score"))["variables"]["score"], 0);
    assert_eq!(cli.json_exits(1, &format!("call {id} main --max-frames 1"))["returned"], false);
}

#[tokio::test]
async fn a_file_and_a_session_draw_the_same_video_memory() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let (id, _) = record(&cli, "healthy.gb", 0, demo::LOSING_ROUTE);

    for view in ["tiles", "background", "window", "objects"] {
        let drawn = cli.json(&format!("draw {id} {view} --frame 200 --out live.png"));
        cli.ok(&format!("draw run.fsrec {view} --rom healthy.gb --frame 200 --out kept.png"));
        assert_eq!(cli.read("live.png"), cli.read("kept.png"));
        assert_eq!(drawn["width"], Picture::from_png(&cli.read("live.png")).unwrap().width());
    }
    assert_mentions(&cli.fails(2, &format!("draw {id} tiles")), &["--out"]);
    assert_mentions(&cli.fails(2, &format!("draw {id} tiles --out a.png --frame 9999")), &["9999"]);
}
