//! `framestep eval`, with shell scripts as agents.

mod agents;
mod files;
mod matches;
mod publishing;
mod resuming;
mod scores;
mod seeds;

use crate::support::*;

/// Walks 60 frames, over the first coins.
const WALK: &str = r#"framestep step "$FRAMESTEP_SESSION" right:60"#;
const SPEND_THE_REST: &str = r#"framestep step "$FRAMESTEP_SESSION" none:3600"#;
const TASK: &str =
    "[[task]]\nname = 'walk'\ninstructions = 'Walk right.'\nbudget = 100\nscore = 'player_x'";

/// Writes `eval.toml` with these agents, after `settings`.
fn evaluation(cli: Cli, settings: &str, agents: &[(&str, &str)]) -> Cli {
    let mut file = format!("rom = 'healthy.gb'\n{settings}\n");
    for (name, script) in agents {
        cli.write(&format!("{name}.sh"), script);
        file += &format!("[[agent]]\nname = '{name}'\ncommand = 'sh {name}.sh'\n");
    }
    cli.write("eval.toml", file);
    cli.with_build(demo::HEALTHY)
}

const EVAL: &str = "eval eval.toml --out out";

fn runs(board: &Value) -> &[Value] {
    board["runs"].as_array().unwrap()
}

fn column<'a>(board: &'a Value, key: &str) -> Vec<&'a Value> {
    runs(board).iter().map(|run| &run[key]).collect()
}

fn text_of(cli: &Cli, name: &str) -> String {
    std::fs::read_to_string(cli.path(name)).unwrap_or_default()
}

#[track_caller]
fn assert_every_row_replays(cli: &Cli, board: &Value) {
    for run in runs(board) {
        let replay = cli.json(&format!("verify out/{}", run["archive"].as_str().unwrap()));
        assert_eq!(
            [&replay["task"]["score"], &replay["task"]["frames_used"]],
            [&run["score"], &run["frames"]]
        );
        assert_eq!((&replay["interventions"], &run["verified"]), (&json!([]), &json!(true)));
    }
}

#[test]
fn every_agent_plays_every_task_and_start_and_each_row_replays_to_its_score() {
    let starts =
        "[[start]]\nname = 'grey'\nmodel = 'dmg'\n[[start]]\nname = 'late'\ninitial_frames = 300";
    let agents = [("sitter", SPEND_THE_REST), ("walker", &format!("{WALK}; {SPEND_THE_REST}"))];
    let coin = "[[task]]\nname = 'coin'\nbudget = '2s'\nscore = 'coins'\ndone = 'event(\"coin\")'";
    let cli = evaluation(Cli::new(), &format!("{TASK}\n{coin}\n{starts}"), &agents);

    let ran = cli.exits(0, EVAL);

    assert_mentions(&ran.stderr, &["8 runs", "Watch at http://127.0.0.1:"]);
    assert!(!ran.stderr.contains("auth off") && !cli.path("out/unfinished").exists());
    let board: Value = serde_json::from_slice(&cli.read("out/leaderboard.json")).unwrap();
    assert_every_row_replays(&cli, &board);
    assert_eq!(column(&board, "status")[4..], ["budget_spent", "done", "budget_spent", "done"]);
    assert_eq!(column(&board, "frames")[..5], [100, 100, 100, 100, 119]);
    assert_eq!(board["standings"][0]["agent"], "walker");
    for clip in column(&board, "clip") {
        assert!(cli.read(&format!("out/{}", clip.as_str().unwrap())).starts_with(b"GIF89a"));
    }
    assert_mentions(
        &text_of(&cli, "out/leaderboard.md"),
        &["| 1 | walker | 1 |", "| 2 | sitter | 2 |"],
    );
}

#[tokio::test]
async fn runs_spread_over_a_fleet_from_a_checkpoint_and_leave_nothing_behind() {
    let node = |name| format!("node = '{name}'\nfleet = ['n0', 'n1']\n{ONE_TOKEN}");
    let nodes =
        [TestDaemon::with_config(&node("n0")).await, TestDaemon::with_config(&node("n1")).await];
    let router = Router::to(&[("n0", &nodes[0]), ("n1", &nodes[1])]);
    let owner = nodes[0].new_owner_at(router.address());
    let session = owner.run(demo_game()).await.unwrap();
    session.step("right:30").await.unwrap();
    let checkpoint = session.save_checkpoint("").await.unwrap().checkpoint_id;
    let file = owner.export_checkpoint(&checkpoint).await.unwrap();
    session.step("right:60").await.unwrap();
    let expected = number(&session, "player_x").await as f64;
    session.close().await.unwrap();
    // Each waits for the others, so that all four sessions are open at once.
    let script = format!(
        r#"touch "$FRAMESTEP_SESSION.here"; until [ "$(ls *.here | wc -l)" -eq 4 ]; do sleep 0.1; done; {WALK}"#
    );
    let agents = ["a", "b", "c", "d"].map(|name| (name, &*script));
    let settings = format!(
        "parallel = 4\n{TASK}\n[[task.start]]\nname = 'under way'\ncheckpoint = 'start.fsstate'"
    );
    let cli =
        evaluation(nodes[0].cli().with("FRAMESTEP_ADDR", router.address()), &settings, &agents);
    cli.write("start.fsstate", file);

    let running = cli.clone();
    let board = tokio::task::spawn_blocking(move || running.json(EVAL)).await.unwrap();

    assert_eq!(column(&board, "score"), [expected; 4]);
    let on_first = column(&board, "session")
        .iter()
        .filter(|id| id.as_str().unwrap().starts_with("n0."))
        .count();
    assert!((1..=3).contains(&on_first), "{board}");
    assert_every_row_replays(&cli, &board);
    assert!(owner.nodes().await.unwrap().items.iter().all(|node| node.sessions == 0));
    assert_eq!(owner.checkpoints(&Filter::default()).await.unwrap().items.len(), 1);
    assert_eq!(owner.recordings(&Filter::default()).await.unwrap().items, []);
}

#[tokio::test]
async fn a_daemon_with_auth_off_draws_a_warning_and_a_full_one_is_waited_for() {
    let daemon = TestDaemon::with_config("[limits]\nnode_sessions = 1").await;
    let cli = evaluation(daemon.cli(), TASK, &[("one", WALK), ("two", WALK)]);

    assert_mentions(&cli.exits(0, EVAL).stderr, &["auth off", "two on walk"]);
}
