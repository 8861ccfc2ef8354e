//! Evaluations that are cut short.

use std::process::Child;

use super::{agents::has_ended, *};

/// Walks and then waits to be interrupted; the next time, it notes what it was given and finishes.
fn interruptible(cli: Cli) -> Cli {
    let script = format!(
        r#"if [ "$FRAMESTEP_ATTEMPT" = 1 ]; then
            echo "$FRAMESTEP_GRANT" > "$FRAMESTEP_NOTES/grant"; {WALK}
            framestep claim "$FRAMESTEP_SESSION" --note before; sleep 600 & echo $! > waiting; wait
        fi
        FRAMESTEP_GRANT=$(cat "$FRAMESTEP_NOTES/grant") {WALK} --json > old-grant
        echo "$FRAMESTEP_FRAMES_LEFT $FRAMESTEP_SECONDS_LEFT" > left
        framestep step "$FRAMESTEP_SESSION" right:3600"#
    );
    let once = r#"echo played >> plays; framestep step "$FRAMESTEP_SESSION" right:3600"#;
    evaluation(
        cli,
        &format!("parallel = 1\ntime_limit = 600\n{TASK}"),
        &[("first", once), ("second", &script), ("third", once)],
    )
}

/// Returns once the second agent has walked, and has been charged for some of its time.
async fn begin_evaluation(cli: &Cli) -> Child {
    let process = cli.command(EVAL).spawn().unwrap();
    eventually("the agent waits", async || {
        let state =
            serde_json::from_str::<Value>(&text_of(cli, "out/runs/second/walk/boot/run.json"));
        text_of(cli, "waiting").ends_with('\n')
            && state.is_ok_and(|state| state["seconds"].as_f64() > Some(1.0))
    })
    .await;
    process
}

/// Gives the resumed run's row.
async fn assert_it_resumes(cli: &Cli) -> Value {
    eventually("the agent is gone", async || has_ended(cli, "waiting")).await;

    let board = cli.json(EVAL);

    let left = text_of(cli, "left");
    let (frames, seconds) = left.trim().split_once(' ').unwrap();
    assert!(frames == "40" && seconds.parse::<u64>().unwrap() < 599, "{left}");
    assert_mentions(&text_of(cli, "old-grant"), &["invalid_grant"]);
    assert_eq!(text_of(cli, "plays"), "played\nplayed\n");
    assert_eq!(column(&board, "attempts"), [1, 2, 1]);
    assert_eq!(board["runs"][1]["claims"]["notes"], json!([[60, "before"]]));
    assert_eq!(column(&board, "score"), [&board["runs"][0]["score"]; 3]);
    assert_every_row_replays(cli, &board);
    board["runs"][1].clone()
}

#[tokio::test]
async fn an_interrupted_evaluation_resumes_on_a_private_daemon_with_what_was_left() {
    let cli = interruptible(Cli::new());
    let mut process = begin_evaluation(&cli).await;
    assert_mentions(&cli.fails(2, EVAL), &["another evaluation"]);

    rustix::process::kill_process(
        rustix::process::Pid::from_child(&process),
        rustix::process::Signal::INT,
    )
    .unwrap();

    assert_eq!(process.wait().unwrap().code(), Some(130));
    assert_mentions(&text_of(&cli, "out/leaderboard.md"), &["1 of 3", "unfinished"]);
    assert_it_resumes(&cli).await;
}

#[tokio::test]
async fn a_killed_evaluation_takes_its_agents_along_and_resumes_too() {
    let cli = interruptible(Cli::new());
    let mut process = begin_evaluation(&cli).await;

    process.kill().and_then(|()| process.wait()).unwrap();

    assert_it_resumes(&cli).await;
}

#[tokio::test]
async fn a_session_that_ended_meanwhile_is_rebuilt_from_its_recording() {
    let daemon = TestDaemon::alone().await;
    let cli = interruptible(daemon.cli());
    let mut process = begin_evaluation(&cli).await;
    process.kill().and_then(|()| process.wait()).unwrap();

    let operator = daemon.new_owner();
    let left_open =
        operator.all_sessions().await.unwrap().items.remove(0).moment().session_id.clone();
    operator.force_close(&left_open, "abandoned").await.unwrap();

    assert_ne!(assert_it_resumes(&cli).await["session"], left_open);
}

#[test]
fn a_new_agent_plays_alone_and_a_changed_task_is_refused() {
    let counting = ("old", "echo played >> plays");
    let cli = evaluation(Cli::new(), TASK, &[counting]);
    cli.ok(EVAL);

    let cli = evaluation(cli, TASK, &[counting, ("new", WALK)]);
    assert_eq!(cli.json(EVAL)["standings"][0]["agent"], "new");
    assert_eq!(text_of(&cli, "plays"), "played\n");

    let cli = evaluation(cli, &TASK.replace("100", "200"), &[counting]);
    assert_mentions(&cli.fails(2, EVAL), &["old on walk", "delete", "runs/old/walk/boot"]);
}

#[test]
fn a_folder_that_the_first_release_wrote_keeps_its_results() {
    let cli = Cli::new();
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/v1/evaluation.zip");
    let mut sample = zip::ZipArchive::new(std::fs::File::open(sample).unwrap()).unwrap();
    sample.extract(cli.path("")).unwrap();
    let before: Value = serde_json::from_slice(&cli.read("out/leaderboard.json")).unwrap();
    // That release took an empty save for none.
    assert_mentions(&cli.fails(2, EVAL), &["the save is empty"]);
    cli.write("eval.toml", text_of(&cli, "eval.toml").replace("save = 'empty.sav'", ""));

    assert_mentions(&cli.fails(2, "leaderboard check out"), &["`framestep eval`"]);

    let board = cli.json(EVAL);

    assert_eq!(column(&board, "verified"), [true; 3]);
    for (now, then) in runs(&board).iter().zip(runs(&before)) {
        let has_point = |point| now["curve"].as_array().unwrap().contains(point);
        assert!(then["curve"].as_array().unwrap().iter().all(has_point));
        let mut fields = then.as_object().unwrap().iter();
        assert!(fields.all(|(key, value)| key == "curve" || now[key] == *value), "{now} {then}");
    }
    cli.ok("leaderboard check out --rom .");
}
