//! `framestep leaderboard`: a results folder in someone else's hands.

use super::*;

const BOARD: &str = "out/leaderboard.json";
const AGENTS: [(&str, &str); 2] = [("walker", WALK), ("sitter", SPEND_THE_REST)];

fn board_of(cli: &Cli, path: &str) -> Value {
    serde_json::from_slice(&cli.read(path)).unwrap()
}

#[test]
fn a_check_finds_any_edit_of_what_a_replay_decides() {
    let task = format!("seeds = 2\n{TASK}\nmilestone = [{{ name = 'coin', when = 'coins' }}]");
    let cli = evaluation(Cli::new(), &task, &AGENTS);
    cli.ok(EVAL);
    for name in ["eval.toml", "healthy.gb", "out/runs/walker/walk/boot/seed-1/run.json"] {
        std::fs::remove_file(cli.path(name)).unwrap();
    }
    let honest = board_of(&cli, BOARD);
    cli.write(BOARD, format!("\u{feff}{honest:#}").replace('\n', "\r\n").replace(".0,", ","));
    assert_eq!(cli.json("leaderboard check out")["result"], "verified");

    let all_but_one = json!(runs(&honest)[1..]);
    for (pointer, value, words) in [
        ("/runs/0/score", json!(999), "`score` is listed as 999"),
        ("/runs/0/milestones/0/frame", json!(1), "`milestones`"),
        ("/runs/0/verified", json!(false), "`verified`"),
        ("/runs/0/claims", json!({"tokens": 1, "cost": 0, "count": 1, "notes": []}), "`claims`"),
        ("/runs/1/status", json!("done"), "`status`"),
        ("/runs/0/chain_head", json!("00"), "not the one that this run left"),
        ("/runs", all_but_one, "does not list the runs"),
        ("/standings/1/place", json!(2), "`standings`"),
        ("/standings/0/tasks/0/interval/1", json!(500), "`standings`"),
        ("/comparisons/0/differs", json!(true), "`comparisons`"),
        ("/tasks/0/frame_budget", json!(50), "`tasks`"),
        ("/protocol/tasks/0/task/frame_budget", json!(50), "other rules"),
        ("/protocol/tasks/0/starts/0/inputs", json!(["a:1"]), "another start"),
    ] {
        let mut forged = honest.clone();
        *forged.pointer_mut(pointer).unwrap() = value;
        cli.write(BOARD, forged.to_string());
        assert_mentions(&cli.exits(1, "leaderboard check out").stdout, &["Mismatch", words]);
    }

    let mut doubled = honest.clone();
    doubled["protocol"]["seeds"] = json!([1, 1]);
    for (text, words) in [(doubled.to_string(), "twice"), ("[]".into(), "not a leaderboard")] {
        cli.write(BOARD, text);
        assert_mentions(&cli.fails(2, "leaderboard check out"), &["leaderboard.json", words]);
    }
}

#[tokio::test]
async fn without_its_rom_a_folder_is_undecided_and_its_checkpoint_is_held_to_its_hash() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo_game()).await.unwrap();
    let checkpoint = session.save_checkpoint("").await.unwrap().checkpoint_id;
    let start = "[[start]]\nname = 'kept'\ncheckpoint = 'start.fsstate'";
    let settings = format!("archive_rom = false\nseeds = 1\n{TASK}\n{start}");
    let cli = evaluation(Cli::new(), &settings, &AGENTS[..1]);
    cli.write("start.fsstate", owner.export_checkpoint(&checkpoint).await.unwrap());
    let board = cli.json(EVAL);

    assert_eq!(cli.json_exits(3, "leaderboard check out")["result"], "unverifiable");
    cli.ok("leaderboard merge out --out copy --rom healthy.gb");
    cli.ok("leaderboard check copy --rom .");

    let hash = board["protocol"]["tasks"][0]["starts"][0]["origin"]["checkpoint"].as_str().unwrap();
    cli.write(&format!("copy/starts/{hash}.fsstate"), "other");
    assert_mentions(&cli.exits(1, "leaderboard check copy --rom .").stdout, &["another start"]);
}

#[test]
fn the_shares_of_several_machines_merge_into_the_whole() {
    let cli = evaluation(Cli::new(), &format!("seeds = 3\n{TASK}"), &AGENTS);
    let whole = cli.json(EVAL);
    cli.ok("eval eval.toml --out a --seeds ..2 --agent walker");
    cli.ok("eval eval.toml --out b --seeds ..2 --agent sitter");
    cli.ok("eval eval.toml --out c --seeds 3..");

    let merged = cli.json("leaderboard merge a b c a --out all");

    assert_eq!(
        [&merged["standings"], &merged["comparisons"]],
        [&whole["standings"], &whole["comparisons"]]
    );
    cli.ok("leaderboard check all");
    let gap = cli.exits(1, "leaderboard merge a c --out gap").stdout;
    assert_mentions(&gap, &["sitter on walk from boot, seed 1: no folder has it"]);
    cli.ok("leaderboard check gap");
    assert_mentions(&cli.fails(2, "leaderboard merge a b --out all"), &["not empty"]);

    cli.write("walker.sh", WALK.replace("60", "90"));
    cli.ok("eval eval.toml --out second-try --seeds ..1 --agent walker");
    assert_mentions(
        &cli.fails(2, "leaderboard merge a second-try --out x"),
        &["only one can count"],
    );
    cli.write("eval.toml", text_of(&cli, "eval.toml").replace("100", "200"));
    cli.ok("eval eval.toml --out longer --seeds 3.. --agent walker");
    assert_mentions(&cli.fails(2, "leaderboard merge a longer --out x"), &["differs", "walk"]);
    assert!(!cli.path("x").exists());
}

#[test]
fn a_video_without_ffmpeg_says_so_and_writes_nothing() {
    let cli = evaluation(Cli::new(), TASK, &AGENTS[..1]);
    cli.ok(EVAL);
    let cli = cli.with("PATH", "");
    let error = cli.fails(2, "clip out/runs/walker/walk/boot/run.fsrec --out run.mp4");
    assert_mentions(&error, &["needs ffmpeg"]);
    assert!(!cli.path("run.mp4").exists());
}
