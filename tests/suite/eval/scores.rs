//! Where a listed score comes from, how it ranks and how it reads.

use super::*;

const RUN: &str = "out/runs/walker/walk/boot";
const RACE: &str =
    "[[task]]\nname = 'race'\nbudget = 300\nscore = '-frames()'\ndone = 'coins == 2'";

fn edit_row(cli: &Cli, run: &str, changes: Value) {
    let path = format!("{run}/run.json");
    let mut state: Value = serde_json::from_slice(&cli.read(&path)).unwrap();
    state["row"].as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    cli.write(&path, state.to_string());
}

/// Puts an archive in the walker's place, and makes its `run.json` agree. Gives the doubt.
#[track_caller]
fn doubt_about(cli: &Cli, archive: Vec<u8>) -> String {
    let head = open_archive(archive.clone()).journal().totals().head;
    cli.write(&format!("{RUN}/run.fsrec"), archive);
    edit_row(cli, RUN, json!({"chain_head": head}));

    let board = cli.json_exits(1, EVAL);

    let run = runs(&board).iter().find(|run| run["verified"] == false).unwrap();
    assert_eq!([&run["agent"], &run["score"]], [&json!("walker"), &Value::Null]);
    assert_eq!(board["standings"].as_array().unwrap().last().unwrap()["place"], Value::Null);
    run["doubt"].as_str().unwrap().into()
}

#[test]
fn nothing_in_a_run_json_changes_a_result() {
    let cli = evaluation(Cli::new(), TASK, &[("walker", WALK), ("sitter", SPEND_THE_REST)]);
    let honest = cli.json(EVAL);
    let forged = json!({
        "score": 9999.0, "total_reward": 1.0, "frames": 1, "curve": [[1, 9999.0]], "status": "done",
        "agent": "walker", "task": "other", "start": "other", "verified": false, "doubt": "none",
        "archive": "javascript:1", "clip": "elsewhere.gif", "picture": null, "log": "../log",
    });

    edit_row(&cli, "out/runs/sitter/walk/boot", forged);
    assert_eq!(cli.json(EVAL), honest);

    edit_row(&cli, RUN, json!({"status": "done"}));
    assert_eq!(column(&cli.json(EVAL), "status"), ["exited", "budget_spent"]);
    let revision = format!("under emulation revision {}", honest["emulation_revision"]);
    assert!(honest["emulation_revision"].is_u64());
    assert_mentions(&cli.ok(EVAL), &[&revision]);
    for page in ["out/leaderboard.md", "out/leaderboard.html"] {
        assert_mentions(&text_of(&cli, page), &[&revision]);
    }
}

#[test]
fn an_archive_that_was_made_under_other_settings_gives_no_score() {
    let cli = evaluation(Cli::new(), TASK, &[("walker", WALK)]).with_build(demo::MOVED);
    cli.ok(EVAL);
    cli.write("lucky.sav", [1; 8192]);
    cli.write("more.sym", "00:c000 extra\n");
    let file = text_of(&cli, "eval.toml");
    let start = |keys| format!("{file}[[start]]\nname = 'boot'\n{keys}");
    let others = [
        (file.replace("name = 'walker'", "name = 'rival'"), "another run"),
        (file.replace("budget = 100", "budget = 200"), "other rules"),
        (file.replace("'player_x'", "'9 * player_x'"), "other rules"),
        (file.replace("healthy.gb", "moved.gb"), "another ROM"),
        (format!("symbols = ['healthy.noi', 'healthy.cdb', 'more.sym']\n{file}"), "symbol files"),
        (start("initial_frames = 121"), "another start"),
        (start("model = 'dmg'"), "another start"),
        (start("ram_seed = 0"), "another start"),
        (start("save = 'lucky.sav'"), "another start"),
    ];
    for (index, (other, doubt)) in others.iter().enumerate() {
        cli.write("other.toml", other);
        let board = cli.json(&format!("eval other.toml --out {index}"));
        let archive =
            cli.read(&format!("{index}/{}", board["runs"][0]["archive"].as_str().unwrap()));

        assert_mentions(&doubt_about(&cli, archive), &[doubt]);
    }
}

#[test]
fn a_start_with_a_ram_seed_verifies_and_stands_for_no_other_seed() {
    let settings = |seed| format!("{TASK}\n[[start]]\nname = 'boot'\nram_seed = {seed}");
    let cli = evaluation(Cli::new(), &settings(7), &[("walker", WALK)]);
    assert_every_row_replays(&cli, &cli.json(EVAL));
    assert_eq!(cli.json(&format!("verify {RUN}/run.fsrec"))["ram_seed"], 7);

    let cli = evaluation(cli, &settings(8), &[("walker", WALK)]);
    assert_mentions(&cli.exits(2, EVAL).stderr, &[RUN]);
}

#[test]
fn an_archive_that_was_edited_or_replaced_gives_no_score() {
    let cli = evaluation(Cli::new(), TASK, &[("walker", WALK)]);
    cli.ok(EVAL);
    let archive = format!("{RUN}/run.fsrec");
    let honest = cli.read(&archive);

    cli.write("walker.sh", WALK.replace("60", "90"));
    cli.ok("eval eval.toml --out again");
    cli.write(&archive, cli.read("again/runs/walker/walk/boot/run.fsrec"));
    assert_mentions(&cli.exits(1, EVAL).stderr, &["not the one that this run left"]);
    cli.write(&archive, &honest[..honest.len() / 2]);
    assert_eq!(column(&cli.json_exits(1, EVAL), "score"), [&Value::Null]);

    for (key, value) in [("score", json!(999.0)), ("done", json!(true)), ("frames_used", json!(1))]
    {
        let forged =
            edit_journal(&honest, |lines| lines.last_mut().unwrap()["progress"][key] = value);
        assert_mentions(&doubt_about(&cli, forged), &["score"]);
    }
}

#[tokio::test]
async fn an_archive_from_another_checkpoint_or_with_a_watch_gives_no_score() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo_game()).await.unwrap();
    let settings = format!("{TASK}\n[[start]]\nname = 'boot'\ncheckpoint = 'start.fsstate'");
    let cli = evaluation(Cli::new(), &settings, &[("walker", WALK)]);
    let mut checkpoint = String::new();
    for out in ["earlier", "out"] {
        session.step("right:30").await.unwrap();
        checkpoint = session.save_checkpoint("").await.unwrap().checkpoint_id;
        cli.write("start.fsstate", owner.export_checkpoint(&checkpoint).await.unwrap());
        cli.ok(&format!("eval eval.toml --out {out}"));
    }

    let earlier = cli.read("earlier/runs/walker/walk/boot/run.fsrec");
    assert_mentions(&doubt_about(&cli, earlier), &["another start"]);

    let task = v1::Task {
        name: "walk".into(),
        instructions: "Walk right.".into(),
        frame_budget: 100,
        score: "player_x".into(),
        ..Default::default()
    };
    let name = "walker on walk from boot".into();
    let trigger = Some(v1::watch::Trigger::Changes("seed".into()));
    let options = v1::SessionOptions {
        task: Some(task),
        recording: Some(v1::RecordingOptions { name, ..Default::default() }),
        watches: vec![v1::Watch { name: "goal".into(), trigger, capture: Vec::new() }],
        ..Default::default()
    };
    let setup = framestep_client::Setup { options, ..Default::default() };
    let watched = owner.fork_with(&checkpoint, 1, &setup).await.unwrap().remove(0);
    let recording = watched.close().await.unwrap().recording_id;
    let archive = owner.export_recording(&recording, false).await.unwrap();
    assert_mentions(&doubt_about(&cli, archive), &["watches"]);
}

#[test]
fn a_race_that_requires_done_is_not_won_by_leaving() {
    let dawdle = r#"framestep step "$FRAMESTEP_SESSION" none:20 right:200"#;
    let run = r#"framestep step "$FRAMESTEP_SESSION" right:200"#;
    let agents = [("quitter", "true"), ("dawdler", dawdle), ("runner", run)];
    let cli = evaluation(Cli::new(), RACE, &agents);
    assert_mentions(&cli.exits(0, EVAL).stderr, &["eval.toml:3:", "require_done = true"]);

    let cli = evaluation(cli, &format!("{RACE}\nrequire_done = true"), &agents);
    let board = cli.json(EVAL);

    let standings = board["standings"].as_array().unwrap();
    let order: Vec<_> = standings.iter().map(|standing| &standing["agent"]).collect();
    assert_eq!(order, ["runner", "dawdler", "quitter"]);
    assert_eq!(board["warnings"], json!([]));
    let page = text_of(&cli, "out/leaderboard.md");
    assert_mentions(&page, &["| 3 | quitter | 3 | not done |"]);
    assert!(page.find("| boot | dawdler").unwrap() < page.find("| boot | quitter").unwrap());
}

#[test]
fn small_and_close_scores_are_told_apart_wherever_they_are_shown() {
    let small = TASK.replace("'player_x'", "'frames() / 100000'");
    let close = TASK.replace("'walk'", "'close'").replace("'player_x'", "'7 + frames() / 50000'");
    let agents = [("walker", WALK), ("sitter", SPEND_THE_REST)];
    let cli = evaluation(Cli::new(), &format!("{small}\n{close}"), &agents);

    let ran = cli.exits(0, EVAL);

    let pages = ["md", "html"].map(|kind| text_of(&cli, &format!("out/leaderboard.{kind}")));
    for text in [&ran.stdout, &ran.stderr, &pages[0], &pages[1]] {
        assert_mentions(text, &["0.0006", "0.001", "7.001", "7.002"]);
    }
}
