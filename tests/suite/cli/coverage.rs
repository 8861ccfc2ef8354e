//! `framestep coverage`: its figures, its files, and what merges.

use std::{collections::BTreeSet, process::Command};

use super::*;

const PLAYER: &str = include_str!("../../../crates/demo/game/player.c");
/// In a tiny ROM: the entry's two, `main`'s fifteen, and the set-up's `ret`.
const TINY_INSTRUCTIONS: u64 = 18;
const INC_B: u8 = 0x04;

/// Plays a ROM from power-on into `NAME.fsrec`. Gives the ids of the session and the recording.
fn record(cli: &Cli, rom: &str, name: &str, route: &str) -> (String, String) {
    let id = cli.ok(&format!("run {rom} --record --initial-frames 0"));
    let step = Ran::from(cli.command(&format!("step {id} {route} --json")).output().unwrap());
    let step: Value = serde_json::from_str(&step.stdout).unwrap();
    let recording = step["recording"].as_str().unwrap().to_string();
    cli.ok(&format!("recording export {recording} --with-rom --out {name}.fsrec"));
    (id, recording)
}

/// What the real `genhtml` says of the last report, run from another folder.
fn genhtml(cli: &Cli) -> String {
    let mut command = Command::new("genhtml");
    command.arg(cli.path(".framestep/coverage/lcov.info")).arg("-o").arg(cli.path("html"));
    let ran = Ran::from(command.output().expect("genhtml is missing; install lcov"));
    assert_eq!((ran.exit, &*ran.stderr), (0, ""), "{}", ran.stdout);
    ran.stdout
}

fn lines_of(coverage: &Value) -> String {
    format!("({} of {} lines)", coverage["lines"]["ran"], coverage["lines"]["known"])
}

fn player_line(text: &str) -> Value {
    json!(PLAYER.lines().position(|line| line.contains(text)).unwrap() + 1)
}

#[tokio::test]
async fn the_instructions_that_count_are_those_that_a_listing_shows() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo_game().initial_frames(0)).await.unwrap();
    session.step("none:12 start:2 right:4").await.unwrap();
    let mut listed = BTreeSet::new();
    for frame in 1..=18 {
        let frames = Some(v1::FrameRange { from_frame: Some(frame), to_frame: Some(frame) });
        for skip in [0, 10_000] {
            let request = v1::ListInstructionsRequest {
                frames,
                skip,
                max_instructions: 10_000,
                ..Default::default()
            };
            let ran = session.list_instructions(request).await.unwrap().instructions;
            listed.extend(ran.into_iter().map(|it| it.at.unwrap().address as usize));
        }
    }
    listed.retain(|&address| address < 0x8000);

    let coverage = session.measure_coverage(Default::default()).await.unwrap().coverage.unwrap();

    let executed = (0..0x8000).filter(|at| coverage.executed[at / 8] >> (at % 8) & 1 == 1);
    assert_eq!(BTreeSet::from_iter(executed), listed);
    assert!(listed.len() > 1_000 && coverage.instructions == listed.len() as u64);
}

#[tokio::test]
async fn a_session_its_recording_and_its_file_give_the_same_functions_and_lines() {
    let daemon = TestDaemon::with_config("[limits]\ndebug_frames = 40").await;
    let cli = user_of(&daemon);
    let (id, recording) = record(&cli, "healthy.gb", "run", "none:30 start:2 right:120");

    let coverage = cli.with("FRAMESTEP_ADDR", &nowhere(&cli)).json("coverage run.fsrec");

    let functions = coverage["by_function"].as_array().unwrap();
    let function = |name: &str| functions.iter().find(|it| it["name"] == name).unwrap();
    assert_eq!(function("walk")["line"], player_line("void walk("));
    assert_eq!(function("hurt_player")["ran"], true);
    let files = coverage["by_file"].as_array().unwrap();
    let player = files.iter().find(|it| it["file"] == "player.c").unwrap();
    let has = |key: &str, text: &str| player[key].as_array().unwrap().contains(&player_line(text));
    assert!(has("ran", r#"hurt_player("thorns")"#) && has("never", r#"hurt_player("water")"#));
    assert!(has("never", "play_sound(SOUND_JUMP)"));
    assert!(!has("ran", "A press just before") && !has("never", "A press just before"));
    assert_eq!((&coverage["scenes"], &coverage["scripts"]), (&Value::Null, &Value::Null));
    for source in [&id, &recording] {
        assert_eq!(cli.json(&format!("coverage {source}")), coverage);
    }
}

#[tokio::test]
async fn genhtml_takes_the_lcov_whether_the_source_is_there_missing_or_changed() {
    let daemon = TestDaemon::start().await;
    let cli = user_of(&daemon);
    record(&cli, "healthy.gb", "run", "none:30 start:2 right:120");
    let marked = PLAYER.replace("Walking and", "<script>").replace('\n', "\r\n");
    cli.write("my src/Player.C", format!("\u{FEFF}{marked}"));
    cli.write("my src/world.c", "int cut_short;\n");

    let bare = cli.json("coverage run.fsrec");
    assert_mentions(&genhtml(&cli), &[&lines_of(&bare)]);
    let sourced = cli.json("coverage run.fsrec --source 'my src'");
    assert_mentions(&genhtml(&cli), &[&lines_of(&bare), "my src/Player.C"]);

    assert_eq!(lines_of(&sourced), lines_of(&bare));
    assert_mentions(&sourced["warnings"].to_string(), &["too short", "world.c", "does not hold"]);
    let lcov = cli.text(".framestep/coverage/lcov.info");
    let player = lcov.split("end_of_record").find(|it| it.contains("Player.C")).unwrap();
    let water = format!("\nDA:{},0\n", player_line(r#"hurt_player("water")"#));
    assert_mentions(player, &[&water, "\nFNDA:1,walk\n"]);
    let page = cli.text(".framestep/coverage/coverage.html");
    assert!(page.contains("&lt;script&gt; jumping") && !page.contains("<script>"));
}

#[tokio::test]
async fn runs_merge_as_a_union_and_another_rom_is_refused_by_name() {
    let daemon = TestDaemon::start().await;
    let cli = user_of(&daemon).with_build(demo::SLOW);
    record(&cli, "healthy.gb", "jump", "none:30 start:2 none:9 a:9");
    record(&cli, "healthy.gb", "walk", "none:30 start:2 right:20");
    record(&cli, "slow.gb", "slow", "none:5");
    let count = |line: &str| cli.json(line)["instructions"].as_u64().unwrap();
    let (jump, walk) = (count("coverage jump.fsrec --out a"), count("coverage walk.fsrec --out b"));

    let both = count("coverage jump.fsrec walk.fsrec");

    assert!(jump.max(walk) < both && both < jump + walk);
    assert_eq!(count("coverage b/coverage.fscov jump.fsrec jump.fsrec"), both);
    assert_eq!(count("coverage a b --out a"), both);
    let refusal = cli.fails(2, "coverage a slow.fsrec --out a");
    assert_mentions(&refusal, &["slow.fsrec", "coverage.fscov", "one build"]);
    assert_eq!(count(&format!("coverage a --min-coverage instructions={both}")), both);
    let short = cli.json_exits(1, &format!("coverage b --min-coverage instructions={both}"));
    assert_mentions(&short["shortfalls"].to_string(), &[&format!("{walk} ran")]);
}

#[tokio::test]
async fn every_branch_counts_unless_one_is_named() {
    let daemon = TestDaemon::start().await;
    let cli = daemon.cli().with_tiny(tiny::on_tenth_count(&[INC_B]));
    let (id, recording) = record(&cli, "tiny.gb", "run", "none:5");
    let checkpoint = cli.ok(&format!("checkpoint save {id}"));
    cli.ok(&format!("step {id} none:20"));
    cli.ok(&format!("checkpoint restore {id} {checkpoint}"));
    cli.ok(&format!("recording export {recording} --with-rom --out run.fsrec"));

    for source in [&id, &recording, "run.fsrec"] {
        let count =
            |flag: &str| cli.json(&format!("coverage {source} {flag}"))["instructions"].clone();
        assert_eq!(
            [count(""), count("--branch 1")],
            [TINY_INSTRUCTIONS + 8, TINY_INSTRUCTIONS + 6]
        );
    }
}

#[tokio::test]
async fn what_a_crashed_cpu_runs_is_not_counted() {
    let daemon = TestDaemon::with_config("[limits]\ndebug_frames = 7").await;
    let cli = daemon.cli().with_tiny(tiny::crashing());
    let (id, _) = record(&cli, "tiny.gb", "run", "none:30");
    cli.exits(1, &format!("step {id} none:30"));

    for source in [&id, "run.fsrec"] {
        let coverage = cli.json(&format!("coverage {source}"));
        assert_eq!(coverage["instructions"], TINY_INSTRUCTIONS + 6);
        assert_mentions(&coverage["warnings"].to_string(), &["crashed"]);
    }
}

#[tokio::test]
async fn nor_is_a_slide_of_several_frames_that_ends_in_a_crash() {
    let daemon = TestDaemon::start().await;
    let mut rom = tiny::crashing();
    rom[0x300..].fill(INC_B);
    let cli = daemon.cli().with_tiny(tiny::with_header(rom, &[]));
    record(&cli, "tiny.gb", "run", "none:30");
    assert_eq!(cli.json("coverage run.fsrec")["instructions"], TINY_INSTRUCTIONS + 6);

    let explored = cli.command("explore tiny.gb --frames 200 --json").output().unwrap();
    let explored: Value = serde_json::from_slice(&explored.stdout).unwrap();
    assert!(explored["coverage"]["instructions"].as_u64().unwrap() <= TINY_INSTRUCTIONS + 6);
}

#[tokio::test]
async fn a_recording_that_began_late_says_what_it_lacks() {
    let daemon = TestDaemon::start().await;
    let cli = daemon.cli().with_tiny(tiny::ticker());
    let id = cli.ok("run tiny.gb");
    let recording = cli.ok(&format!("recording start {id}"));
    cli.ok(&format!("step {id} none:5"));

    let coverage = cli.json(&format!("coverage {recording}"));

    assert_eq!(coverage["functions"]["never"], json!(["setup"]));
    assert_mentions(&coverage["warnings"].to_string(), &[&recording, "from frame 120"]);
}

#[tokio::test]
async fn without_symbols_no_total_is_claimed() {
    let daemon = TestDaemon::start().await;
    let cli = daemon.cli();
    cli.write("bare.gb", tiny::ticker());
    cli.write(".framestep/coverage/lcov.info", "of an earlier game");
    record(&cli, "bare.gb", "run", "none:5");

    let coverage = cli.json("coverage run.fsrec");

    assert_eq!(coverage["instructions"], TINY_INSTRUCTIONS + 5);
    for unknown in ["instructions_never_run", "functions", "lines", "scenes", "scripts"] {
        assert_eq!(coverage.get(unknown), Some(&Value::Null));
    }
    assert!(!cli.ok("coverage run.fsrec").contains('%'));
    assert!(!cli.path(".framestep/coverage/lcov.info").exists());
    let refusal = cli.fails(2, "coverage run.fsrec --min-coverage functions=1%");
    assert_mentions(&refusal, &["functions=1%", "symbol file"]);
}

#[tokio::test]
async fn assembly_has_its_labels_marked_and_its_data_left_out() {
    let daemon = TestDaemon::start().await;
    let mut rom = tiny::on_tenth_count(&[INC_B]);
    // ld a,[count]; ret; and then a table.
    rom[0x300..0x30A].copy_from_slice(b"\xFA\x00\xC0\xC9RADISH");
    let cli = daemon.cli().with_tiny(tiny::with_header(rom, &[]));
    let more = "00:020a body.tenth\n00:0300 unused\n00:0304 name\n";
    cli.write("tiny.sym", format!("{}{more}", tiny::SYMBOLS));
    cli.write("src/game.asm", "main:\nsetup:\nbody:\n  ret nz\n.tenth\nunused:\nname: db 0\n");
    record(&cli, "tiny.gb", "run", "none:5");

    let coverage = cli.json("coverage run.fsrec --source src");

    let functions = json!({"ran": 3, "known": 4, "percent": 75.0, "never": ["unused"]});
    assert_eq!((&coverage["functions"], &coverage["lines"]), (&functions, &Value::Null));
    assert_eq!(coverage["instructions_never_run"], 4);
    assert_eq!(
        coverage["by_file"],
        json!([{"file": "src/game.asm", "ran": [1, 2, 3], "never": [5, 6]}])
    );
    assert_mentions(&genhtml(&cli), &["(3 of 4 functions)", "game.asm"]);
}

/// Symbols laid out as GB Studio's, for [`studio_game`].
const STUDIO_NOI: &str = "\
DEF _main 0x150\nDEF _VM_STEP 0x300\nDEF _vm_idle 0x304
DEF _game_time 0xC010\nDEF _current_scene 0xC020\nDEF _script_memory 0xC100
DEF _scene_2 0x14000\nDEF ___bank_scene_2 0x1\nDEF _scene_10 0x14010\nDEF ___bank_scene_10 0x1
DEF _scene_3 0x14020\nDEF ___bank_scene_3 0x1
DEF _scene_2_collisions 0x14200\nDEF _scene_10_collisions 0x14210\nDEF _scene_3_collisions 0x14220
DEF _scene_2_init 0x14100\nDEF ___bank_scene_2_init 0x1
DEF _scene_10_init 0x14110\nDEF ___bank_scene_10_init 0x1
DEF _scene_3_init 0x14120\nDEF ___bank_scene_3_init 0x1
";

/// It enters `scene_2`, whose script its engine reads. Other code reads that of `scene_3`.
fn studio_game() -> Vec<u8> {
    let enter = [0x21, 0x20, 0xC0, 0x36, 0x01, 0x23, 0x36, 0x00, 0x23, 0x36, 0x40];
    let mut rom = tiny::rom(&enter, &[0xCD, 0x00, 0x03, 0xFA, 0x20, 0x41]);
    rom[0x300..0x305].copy_from_slice(&[0xFA, 0x00, 0x41, 0xC9, 0xC9]);
    tiny::with_header(rom, &[])
}

#[tokio::test]
async fn a_gb_studio_game_has_its_scenes_and_scripts_counted() {
    let daemon = TestDaemon::start().await;
    let cli = daemon.cli();
    cli.write("bare/game.gb", studio_game());
    cli.write("game.gb", studio_game());
    cli.write("game.noi", STUDIO_NOI);
    cli.write(
        "scene.gbsres",
        r#"{"_resourceType": "scene", "name": "The Cave", "symbol": "scene_3"}"#,
    );
    record(&cli, "game.gb", "run", "none:5");
    record(&cli, "bare/game.gb", "bare", "none:5");

    let coverage = cli.json("coverage bare.fsrec run.fsrec --min-coverage scenes=1,scripts=33.3%");

    let third = |never: [&str; 2]| json!({"ran": 1, "known": 3, "percent": 33.3, "never": never});
    assert_eq!(coverage["scenes"], third(["scene_3", "scene_10"]));
    assert_eq!(coverage["scripts"], third(["scene_3_init", "scene_10_init"]));
    assert_mentions(&coverage["warnings"].to_string(), &["bare.fsrec has none"]);
    assert_mentions(&genhtml(&cli), &["scenes.txt", "scripts.txt", "functions.txt"]);
    let short =
        cli.exits(1, "coverage run.fsrec --symbols scene.gbsres --min-coverage scenes=33.4%");
    assert_mentions(&short.stdout, &["scene_3 (The Cave), scene_10", "1 of 3"]);
}

#[tokio::test]
async fn a_file_that_is_no_whole_coverage_is_refused_by_name() {
    let daemon = TestDaemon::start().await;
    let cli = daemon.cli().with_tiny(tiny::ticker());
    record(&cli, "tiny.gb", "run", "none:5");
    cli.ok("coverage run.fsrec --out good");
    let good = cli.read("good/coverage.fscov");
    let mut flipped = good.clone();
    flipped[good.len() - 6] ^= 1;
    cli.write("cut.fscov", &good[..good.len() - 3]);
    cli.write("flipped.fscov", flipped);
    cli.write("empty.fscov", "");
    cli.write("none/notes.txt", "");

    for (source, cause) in [
        ("cut.fscov", "damaged"),
        ("flipped.fscov", "damaged"),
        ("empty.fscov", "not a coverage file"),
        ("missing.fscov", "missing.fscov"),
        ("good/lcov.info", "coverage.fscov"),
        ("none", "no .fscov"),
        ("tiny.gb", "tiny.gb"),
    ] {
        let refusal = cli.fails(2, &format!("coverage run.fsrec {source} --out good"));
        assert_mentions(&refusal, &[source, cause]);
    }
    assert_eq!(cli.read("good/coverage.fscov"), good);
}
