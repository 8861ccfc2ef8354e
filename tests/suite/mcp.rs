//! How `framestep mcp` lives and ends. `tests/mcp` has the tools, through the official client.

use crate::support::*;

fn with_game(cli: Cli) -> Cli {
    cli.with_build(demo::HEALTHY)
}

fn record(server: &mut Mcp) -> Value {
    server.call("emulator_run", json!({"romPath": "healthy.gb", "recording": {}}));
    server.call("emulator_step", json!({"buttons": ["right"], "frames": 60}))
}

async fn open_sessions(daemon: &TestDaemon) -> u64 {
    daemon.new_owner().node().await.unwrap().sessions
}

#[tokio::test]
async fn on_a_shared_daemon_sessions_end_with_the_server_and_their_evidence_stays_there() {
    let daemon = TestDaemon::alone().await;
    let cli = with_game(daemon.cli().with("FRAMESTEP_OWNER", "the same for both"));
    let (mut first, mut second) = (Mcp::start(&cli), Mcp::start(&cli));
    let step = record(&mut first);
    let checkpoint =
        first.call("emulator_checkpoint", json!({"action": "save"}))["checkpointId"].take();
    second.call("emulator_run", json!({"romPath": "healthy.gb"}));

    first.hang_up();

    assert_eq!(open_sessions(&daemon).await, 1);
    let restored = second
        .call("emulator_checkpoint", json!({"action": "restore", "checkpointId": checkpoint}));
    assert_eq!(restored["stateDigest"], step["stateDigest"]);
    assert_eq!(
        second.call("emulator_verify", json!({"recording": step["recordingId"]}))["sealed"],
        true
    );
    assert!(!cli.path(".framestep").exists());
}

#[cfg(unix)]
#[tokio::test]
async fn a_server_that_is_told_to_end_closes_its_sessions() {
    let daemon = TestDaemon::alone().await;
    let mut server = Mcp::start(&with_game(daemon.cli()));
    record(&mut server);

    terminate(&server.process);

    eventually("the server ends", async || server.process.try_wait().unwrap().is_some()).await;
    assert_eq!(open_sessions(&daemon).await, 0);
}

#[tokio::test]
async fn an_exploration_outlives_its_lease_while_the_model_thinks_and_ends_with_the_server() {
    let daemon = TestDaemon::with_config("[limits]\nttl_seconds = 3").await;
    let mut server = Mcp::start(&with_game(daemon.cli()));
    let start = json!({"romPath": "healthy.gb", "seconds": 3_600, "waitSeconds": 0});
    server.call("emulator_explore", start);

    let observer = daemon.new_owner();
    observer.run(demo::ROM).await.unwrap();
    eventually("a later lease ends", async || open_sessions(&daemon).await == 0).await;

    let status = server.call("emulator_exploration", json!({"waitSeconds": 0}));
    assert_eq!(status["state"], "searching");
    server.hang_up();
    assert_eq!(observer.usage().await.unwrap().items[0].1.principals[0].explorations, 0);
}

#[tokio::test]
async fn a_session_outlives_its_lease_while_the_model_thinks() {
    let daemon = TestDaemon::with_config("[limits]\nttl_seconds = 3").await;
    let mut server = Mcp::start(&with_game(daemon.cli()));
    record(&mut server);

    daemon.new_owner().run(demo::ROM).await.unwrap();
    eventually("a younger session expires", async || open_sessions(&daemon).await < 2).await;

    assert_eq!(server.call("emulator_status", json!({}))["frame"], 180);
}

#[tokio::test]
async fn cancelling_a_call_ends_the_step_and_not_the_session() {
    let mut server = Mcp::start(&with_game(Cli::new()));
    server.call("emulator_run", json!({"romPath": "healthy.gb"}));
    let inputs = vec![json!({"buttons": [], "frames": 3600}); 60];
    let id = server
        .send("tools/call", json!({"name": "emulator_step", "arguments": {"inputs": inputs}}));
    eventually("the step runs", async || server.call("emulator_status", json!({}))["busy"] == true)
        .await;

    server.notify("notifications/cancelled", json!({"requestId": id}));

    let next = server.call("emulator_step", json!({"buttons": [], "frames": 1}));
    assert!(next["frame"].as_u64() < Some(216_000), "{next}");
}

#[tokio::test]
async fn a_killed_server_leaves_its_running_recording_in_the_workspace() {
    let cli = with_game(Cli::new());
    // A killed process cannot remove its private daemon's folder.
    let mut killed = Mcp::start(&cli.with("TMPDIR", cli.path("").to_str().unwrap()));
    let id = record(&mut killed)["recordingId"].take();
    let note = cli.path(&format!(".framestep/recordings/{}.json", id.as_str().unwrap()));
    let is_copied =
        async || std::fs::read_to_string(&note).is_ok_and(|note| note.contains(r#""frames":180"#));
    eventually("the step is copied", is_copied).await;

    drop(killed);

    let verdict = Mcp::start(&cli).call("emulator_verify", json!({"recording": id}));
    assert_eq!((&verdict["result"], &verdict["frames"]), (&json!("verified"), &json!(180)));
}

#[tokio::test]
async fn a_lost_daemon_is_never_reported_as_a_step_that_ran() {
    let mut daemon = TestDaemon::restartable("").await;
    let cli = with_game(daemon.cli());
    let mut server = Mcp::start_with(&cli, "mcp --retry-for 1s");
    record(&mut server);

    daemon.kill();
    let failed = server.refused("emulator_step", json!({"buttons": [], "frames": 5}));
    assert!(
        ["unknown", "pre-execution-rejected"].contains(&failed["execution"].as_str().unwrap()),
        "{failed}"
    );

    daemon.restart().await;
    assert_eq!(server.call("emulator_step", json!({"buttons": [], "frames": 5}))["frame"], 185);
}

#[tokio::test]
async fn a_play_grant_is_all_that_a_server_needs_and_opens_nothing_else() {
    let daemon = TestDaemon::with_config(ONE_TOKEN).await;
    let task = v1::Task {
        instructions: "Find the flag.".into(),
        frame_budget: 100,
        score: "score".into(),
        ..Default::default()
    };
    let watch = v1::Watch {
        trigger: Some(v1::watch::Trigger::Changes("player_x".into())),
        ..Default::default()
    };
    let session =
        daemon.new_owner().run(demo_game().record().task(task).watch(watch)).await.unwrap();
    let checkpoint = session.save_checkpoint("").await.unwrap();
    let grant = session.grant(v1::Right::Play).await.unwrap().token;
    let cli = with_game(Cli::new())
        .with("FRAMESTEP_ADDR", daemon.address())
        .with("FRAMESTEP_GRANT", &grant);
    let mut server = Mcp::start(&cli);

    assert_mentions(server.greeting["instructions"].as_str().unwrap(), &["Find the flag."]);
    let tools = server.request("tools/list", json!({}));
    let names: Vec<_> =
        tools["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["emulator_step", "emulator_observe", "emulator_status", "emulator_claim"]);
    assert!(tools["tools"][0]["inputSchema"]["properties"]["play"]["description"].is_string());
    let step =
        server.call("emulator_step", json!({"buttons": ["right"], "frames": 60})).to_string();
    assert!(
        step.contains("meadow") && !step.contains("player_x") && !step.contains("stateDigest"),
        "{step}"
    );
    for (tool, arguments) in [
        ("emulator_inspect", json!({"view": "memory", "region": "wram"})),
        ("emulator_inspect", json!({"view": "oam"})),
        ("emulator_debug", json!({})),
        ("emulator_explain", json!({})),
        ("emulator_why", json!({"variable": "lives"})),
        ("emulator_why", json!({"variable": "lives", "symbolPaths": ["healthy.noi"]})),
        ("emulator_code", json!({"view": "disassembly"})),
        ("emulator_draw", json!({"view": "tiles"})),
        ("emulator_call", json!({"routine": "add_score"})),
        ("emulator_step", json!({"buttons": [], "frames": 1, "until": "lives == 3"})),
        ("emulator_run", json!({"romPath": "healthy.gb"})),
        ("emulator_checkpoint", json!({"action": "save"})),
        (
            "emulator_checkpoint",
            json!({"action": "restore", "checkpointId": checkpoint.checkpoint_id}),
        ),
        ("emulator_fork", json!({"checkpointId": checkpoint.checkpoint_id})),
        ("emulator_recording", json!({"action": "stop"})),
        ("emulator_recording", json!({"action": "archive"})),
        ("emulator_recording", json!({"action": "export"})),
        ("emulator_coverage", json!({})),
        ("emulator_review", json!({})),
        ("emulator_report", json!({})),
        ("emulator_verify", json!({})),
        ("emulator_event", json!({"name": "goal"})),
        ("emulator_close", json!({})),
    ] {
        assert_eq!(
            server.refused(tool, arguments.clone())["reason"],
            "permission_denied",
            "{tool} {arguments}"
        );
    }
    let last = server.call("emulator_step", json!({"buttons": [], "frames": 3600}));
    assert_eq!(
        (&last["advancedFrames"], &last["stopReason"]),
        (&json!(40), &json!("budget-spent"))
    );
    assert_eq!(
        server.refused("emulator_step", json!({"buttons": [], "frames": 1}))["reason"],
        "task_over"
    );

    server.hang_up();
    assert_eq!(session.status().await.unwrap().moment().frame, 220);
}

#[tokio::test]
async fn only_an_inspect_grant_is_told_the_cause_of_a_crash() {
    let daemon = TestDaemon::with_config(ONE_TOKEN).await;
    let crash_with = async |right| {
        let session = daemon.new_owner().run(tiny::boot(tiny::crashing())).await.unwrap();
        let grant = session.grant(right).await.unwrap().token;
        let cli = Cli::new().with("FRAMESTEP_ADDR", daemon.address());
        let mut server = Mcp::start(&cli.with("FRAMESTEP_GRANT", &grant));
        (server.call("emulator_step", json!({"buttons": [], "frames": 60})), server)
    };

    let (step, _) = crash_with(v1::Right::Play).await;
    assert_eq!((&step["stopReason"], &step["faults"]), (&json!("cpu-locked"), &Value::Null));

    let (step, mut server) = crash_with(v1::Right::Inspect).await;
    assert_eq!(step["faults"][0]["cause"]["function"], "body");
    let explained = server.call("emulator_explain", json!({}));
    assert_eq!(explained["faults"][0]["cause"], step["faults"][0]["cause"]);
}
