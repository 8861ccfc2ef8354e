//! `explore` and `exploration`. Routes lead to what must be found, so that no test depends on how
//! the search is tuned.

use demo::secrets;

use super::*;

/// With no daemon named.
fn user_with(build: demo::Build) -> Cli {
    Cli::new().with_build(build)
}

/// Writes `hints.routes`, with each route played from the title screen.
fn write_hints(cli: &Cli, routes: &[String]) {
    let leg = |(index, route)| format!("leg{index} - none:120 {route} none:120\n");
    let legs: String = routes.iter().enumerate().map(leg).collect();
    cli.write("hints.routes", format!("framestep-routes 1\n{legs}"));
}

#[track_caller]
fn text_of<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_else(|| panic!("{key} is no text in {object}"))
}

#[track_caller]
fn with<'a>(list: &'a Value, key: &str, value: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|item| item[key] == value);
    found.unwrap_or_else(|| panic!("none has the {key} {value} in {list}"))
}

/// Asserts that its scenario fails, and gives the first message.
#[track_caller]
fn failure_of(cli: &Cli, found: &Value) -> String {
    let results = cli.json_exits(1, &format!("test {}", text_of(found, "scenario")));
    text_of(&results["scenarios"][0]["failures"][0], "message").into()
}

#[test]
fn each_kind_of_fault_leaves_a_failing_scenario_an_archive_and_a_clip() {
    let cli = user_with(demo::SECRETS);
    let planted = [secrets::BACK_OF_SIGN, secrets::LAST_LIFE_SOLD, secrets::ERASE_BEST_SCORE];
    write_hints(&cli, &planted.map(|secret| secret.route()));

    let found = cli.json_exits(
        1,
        "explore secrets.gb --from hints.routes --frames 1 --out o \
         --invariant 'lives == 3' --invariant 'delta(lives) >= 0' --invariant 'lives == 77'",
    );

    assert_eq!(found["frames"], 1);
    assert!(found["coverage"]["instructions"].as_u64().unwrap() > 1_000);
    assert_has_keys(&found["scenes"][0], "name route leads_to");
    for (key, value, message) in [
        ("kind", "unbalanced_stack", "crashed"),
        ("kind", "fail", "@fail"),
        ("kind", "hang", "hung"),
        ("condition", "lives == 3", "does not hold"),
        ("condition", "delta(lives) >= 0", "did not end"),
        ("condition", "lives == 77", "did not end"),
    ] {
        let fault = with(&found["faults"], key, value);
        assert_mentions(&failure_of(&cli, fault), &[message]);
        let verified = cli.json(&format!("verify {}", text_of(fault, "archive")));
        assert_eq!(verified["result"], "verified");
        let explanation = cli.text(text_of(fault, "explanation"));
        assert_mentions(&explanation, &[text_of(fault, "sentence")]);
    }
    let crash = with(&found["faults"], "kind", "unbalanced_stack");
    assert!(crash["frames"].as_u64() < crash["unshrunk_frames"].as_u64(), "{crash}");
    assert!(cli.read(text_of(crash, "clip")).starts_with(b"GIF89a"));
    let explained = cli.json_exits(1, &format!("explain {}", text_of(crash, "archive")));
    assert_eq!(with(&explained["faults"], "kind", "unbalanced_stack")["frame"], crash["frames"]);
    assert_mentions(&cli.text("o/exploration.html"), &["sign_text", "delta(lives) &gt;= 0"]);
    assert_mentions(&cli.text("o/coverage/lcov.info"), &["sign_text"]);

    // The healthy build has no menu in which to sell a life.
    let cli = cli.with_build(demo::HEALTHY);
    for condition in ["lives == 3", "delta(lives) >= 0"] {
        let scenario = text_of(with(&found["faults"], "condition", condition), "scenario");
        cli.ok(&format!("test {scenario} --rom healthy.gb"));
    }
}

#[test]
fn the_next_run_starts_from_the_kept_routes_and_a_mended_bug_passes() {
    let cli = user_with(demo::BUGS);
    write_hints(&cli, &["select:2".into(), "select+start:2".into()]);
    let first = cli.json_exits(1, "explore bugs.gb --from hints.routes --frames 1");
    let out = text_of(&first, "out");
    cli.write(&format!("{out}/faults/mine/notes.txt"), "mine");
    let overrun = with(&first["faults"], "kind", "return_address_overwritten");
    let scenario = text_of(overrun, "scenario");
    assert_mentions(&failure_of(&cli, with(&first["faults"], "kind", "assert")), &["assert"]);
    failure_of(&cli, overrun);

    cli.write("bugs.gb", demo::BUGS_FIXED.rom);
    cli.ok(&format!("test {scenario}"));
    let second = cli.json_exits(1, "explore bugs.gb --frames 1");

    assert_eq!(second["faults"].as_array().unwrap().len(), 1, "{second}");
    assert_eq!(second["faults"][0]["kind"], "assert");
    assert!(!cli.path(scenario).exists());
    assert!(cli.path(&format!("{out}/faults/mine/notes.txt")).exists());
    let routes = cli.read(text_of(&second, "routes"));
    for flag in ["--no-routes", "--strategy random", "--seed 1"] {
        assert_eq!(cli.json(&format!("explore bugs.gb --frames 1 {flag}"))["routes_played"], 0);
        assert_eq!(cli.read(text_of(&second, "routes")), routes, "{flag}");
    }
}

#[test]
fn a_goal_and_the_best_value_become_passing_scenarios() {
    let cli = user_with(demo::HEALTHY);
    write_hints(&cli, &[demo::LOSING_ROUTE.into()]);

    let found = cli.json(
        r#"explore healthy.gb --from hints.routes --frames 1 --out o --model dmg --ram-seed 7
           --goal 'score >= 30' --goal 'event("death")' --goal 'score > 60000' --maximize score"#,
    );

    assert_eq!(with(&found["goals"], "condition", "score > 60000")["reached"], false);
    assert!(found["best"]["value"].as_f64().unwrap() >= 30.0);
    let results = cli.json("test o");
    assert_eq!((&results["passed"], &results["scenarios"][0]["model"]), (&json!(3), &json!("dmg")));
    let scenario = text_of(with(&found["goals"], "condition", "score >= 30"), "scenario");
    assert_mentions(&cli.text(scenario), &["ram_seed = 7", r#"expect = "score >= 30""#]);
    let refusal = cli.fails(2, &format!("explore {scenario} --out o"));
    assert_mentions(&refusal, &["would replace it"]);
}

#[test]
fn a_slowdown_exits_0_and_its_scenario_fails_only_on_the_slow_build() {
    let cli = user_with(demo::SLOW).with_build(demo::HEALTHY);
    let to_the_orchard: Vec<_> = demo::WINNING_ROUTE.split_whitespace().take(10).collect();
    write_hints(&cli, &[to_the_orchard.join(" ")]);

    let found = cli.json("explore slow.gb --from hints.routes --frames 1");

    let slowdown = &found["slowdowns"][0];
    assert_mentions(&failure_of(&cli, slowdown), &["dropped"]);
    cli.ok(&format!("test {} --rom healthy.gb", text_of(slowdown, "scenario")));
}

#[test]
fn a_seed_gives_the_same_result_on_any_number_of_threads() {
    let cli = user_with(demo::HEALTHY);
    let explore = |flags: &str| {
        let found = cli.json(&format!("explore healthy.gb --frames 8000 {flags}"));
        ["frames", "coverage", "scenes", "timeline"].map(|key| found[key].clone())
    };

    let one = explore("--seed 5 --threads 1");

    assert_eq!(explore("--seed 5 --threads 3"), one);
    assert_ne!(explore("--seed 6"), one);
}

#[tokio::test]
async fn it_starts_from_a_scenario_a_checkpoint_or_a_recording() {
    let daemon = TestDaemon::alone().await;
    let cli = daemon.cli().with_build(demo::SECRETS).with_build(demo::HEALTHY);
    cli.write("near.setup.toml", "rom = 'secrets.gb'\nsteps = [{ play = 'none:120 start:2' }]");
    cli.write("on.routes", "framestep-routes 1\non - right:24 left:2 up:30");
    let whole = cli.ok("run secrets.gb --record --model dmg");
    cli.ok(&format!("step {whole} start:2"));
    let checkpoint = cli.ok(&format!("checkpoint save {whole}"));
    cli.ok(&format!("checkpoint export {checkpoint} --out near.fsstate"));
    let part = cli.ok(&format!("checkpoint fork {checkpoint} --record"));
    let [whole, part] = [whole, part].map(|session| {
        let step = cli.json_exits(1, &format!("step {session} right:24 left:2 up:30"));
        text_of(&step, "recording").to_string()
    });
    cli.ok(&format!("recording export {whole} --out runs/whole.fsrec"));

    for (start, line) in [
        ("near.setup.toml --from on.routes", r#"setup = "../../../near.setup.toml""#),
        ("secrets.gb --from near.fsstate --from on.routes", "start.fsstate"),
        (&format!("secrets.gb --from {checkpoint} --from on.routes"), "start.fsstate"),
        ("secrets.gb --from runs", r#"models = ["dmg"]"#),
        (&format!("secrets.gb --from {part}"), "start.fsstate"),
    ] {
        let found = cli.json_exits(1, &format!("explore {start} --frames 1 --no-routes --out o"));

        let crash = with(&found["faults"], "kind", "unbalanced_stack");
        assert_mentions(&cli.text(text_of(crash, "scenario")), &[line]);
        assert_mentions(&failure_of(&cli, crash), &["crashed"]);
        cli.ok(&format!("verify {}", text_of(crash, "archive")));
        assert!(found["warnings"].is_null(), "{found}");
    }
    for (list, left) in [("exploration", 0), ("checkpoint", 1), ("recording", 2)] {
        let listed = cli.json(&format!("{list} ls"));
        assert_eq!(listed[format!("{list}s")].as_array().unwrap().len(), left, "{listed}");
    }
    assert_mentions(
        &cli.fails(2, "explore healthy.gb --from near.fsstate"),
        &["near.fsstate", "ROM"],
    );
    assert_mentions(&cli.fails(2, "explore secrets.gb --from near.fsstate --model cgb"), &["dmg"]);
    assert_mentions(&cli.fails(2, "explore near.setup.toml --from near.fsstate"), &["one start"]);
    assert_mentions(&cli.fails(2, "explore near.setup.toml --ram-seed 1"), &["its own"]);
    assert_mentions(&cli.fails(2, "open near.setup.toml --ram-seed 1"), &["--ram-seed"]);
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_keeps_what_was_found() {
    let daemon = TestDaemon::alone().await;
    let cli = daemon.cli().with_build(demo::BUGS);
    write_hints(&cli, &["select+start:2".into()]);
    let line = "explore bugs.gb --from hints.routes --time 2m --buttons right --threads 1 --json";
    let running = cli.command(line).spawn().unwrap();
    eventually("it has found a fault", async || {
        cli.json("exploration ls")["explorations"][0]["progress"]["faults"].as_u64() > Some(0)
    })
    .await;

    signal(&running, rustix::process::Signal::INT);

    let ran = Ran::from(running.wait_with_output().unwrap());
    assert_eq!(ran.exit, 130, "{ran:?}");
    let found: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(found["interrupted"], true);
    failure_of(&cli, with(&found["faults"], "kind", "assert"));
    assert_mentions(&cli.text(text_of(&found, "routes")), &["select"]);
}

#[tokio::test]
async fn a_detached_exploration_is_stopped_followed_and_deleted() {
    let tokens = "tokens = [{ principal = 'studio', token = 'ours' }, \
                  { principal = 'ops', token = 'root', operator = true }]";
    let daemon = TestDaemon::with_config(tokens).await;
    let user = daemon.cli().with("FRAMESTEP_TOKEN", "ours").with_build(demo::BUGS);
    let other = user.with("FRAMESTEP_OWNER", "someone else");
    let operator = daemon.cli().with("FRAMESTEP_TOKEN", "root").with("CI", "1");
    write_hints(&user, &["select+start:2".into()]);
    let id = user.ok("explore bugs.gb --from hints.routes --time 2m --buttons right --detach");
    eventually("it has found a fault", async || {
        user.json(&format!("exploration status {id}"))["progress"]["faults"] != 0
    })
    .await;

    assert_mentions(&user.ok("exploration ls"), &[&id, "searching", "1 fault"]);
    assert_mentions(&other.ok("exploration ls"), &["no explorations"]);
    for verb in ["status", "follow", "stop", "rm"] {
        let refusal = other.json_exits(4, &format!("exploration {verb} {id}"));
        assert_eq!(refusal["reason"], "exploration_not_found", "{verb}");
    }
    assert_mentions(&other.fails(4, &format!("exploration stop {id} --force")), &["operator"]);
    assert_mentions(&operator.ok("exploration ls --all"), &[&id, "studio"]);
    operator.ok(&format!("exploration stop {id} --force"));

    for (flags, rom) in [("", "game.gb"), ("--rom bugs.gb", "../bugs.gb")] {
        let found = user.json_exits(1, &format!("exploration follow {id} --out o {flags}"));
        let fault = with(&found["faults"], "kind", "assert");
        assert_mentions(&user.text(text_of(fault, "scenario")), &[rom]);
        assert_mentions(&failure_of(&user, fault), &["assert"]);
    }
    operator.ok(&format!("exploration rm {id} --force"));
    user.fails(4, &format!("exploration status {id}"));
    user.exits(1, "explore bugs.gb --routes o/followed.routes --frames 1");
}

#[tokio::test]
async fn a_fleet_shares_the_frames_and_merges_the_findings() {
    let mut nodes = Vec::new();
    for name in ["n0", "n1"] {
        nodes
            .push(TestDaemon::with_config(&format!("node = '{name}'\nfleet = ['n0', 'n1']")).await);
    }
    let router = Router::to(&[("n0", &nodes[0]), ("n1", &nodes[1])]);
    let cli = user_with(demo::BUGS).with("FRAMESTEP_ADDR", router.address());
    cli.write("title.setup.toml", "rom = 'bugs.gb'\nsteps = [{ play = 'none:60' }]");
    write_hints(&cli, &["select+start:2".into()]);
    let line = "explore title.setup.toml --from hints.routes --frames 1001 --buttons right --json";

    let mut command = cli.command(line);
    let ran = tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap();

    let ran = Ran::from(ran);
    assert_eq!(ran.exit, 1, "{ran:?}");
    assert_mentions(&ran.stderr, &["exploration n0.", ",n1."]);
    let found: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(found["frames"], 1001);
    assert_eq!(found["faults"].as_array().unwrap().len(), 1, "{found}");
    cli.ok(&format!("verify {}", text_of(&found["faults"][0], "archive")));
}

#[test]
fn a_mistake_is_refused_before_the_search_and_loses_no_routes() {
    let cli = user_with(demo::HEALTHY);
    let kept = "framestep-routes 1 power-on.cgb\na - start:2\n";
    cli.write("o/power-on.cgb.routes", kept);
    cli.write("notes.txt", "not routes");
    cli.write("bad.toml", "rom = 'healthy.gb'\nsteps = [{ expect = 'lives == 9' }]");

    for (flags, mention) in [
        ("--goal 'scroe > 1'", "did you mean score"),
        ("--buttons a,jump", "jump"),
        ("--frames 0", "--frames"),
        ("--time 0", "longer than 0"),
        ("--routes notes.txt", "not a routes file"),
        ("--routes o/power-on.cgb.routes --model dmg", "begin at power-on.cgb"),
        ("--from nothing.fsrec", "nothing.fsrec"),
        ("--from notes.txt", "notes.txt"),
        ("--from o", "no .fsrec"),
        ("--from bad.toml", "does not hold"),
        ("--from bad.toml --from bad.toml", "one scenario"),
        ("--source nowhere", "nowhere"),
    ] {
        assert_mentions(&cli.fails(2, &format!("explore healthy.gb --out o {flags}")), &[mention]);
    }
    assert_mentions(&cli.fails(2, "explore healthy.gb --out notes.txt"), &["notes.txt"]);
    assert_mentions(&cli.fails(2, "explore notes.txt"), &["notes.txt"]);
    assert_eq!(cli.text("o/power-on.cgb.routes"), kept);
    assert_eq!(cli.text("notes.txt"), "not routes");
}
