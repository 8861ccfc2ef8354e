//! Seeds, starts from inputs, milestones, claims, what an agent sees, and the ready tasks.

use super::*;

const STEP: &str = r#"framestep step "$FRAMESTEP_SESSION""#;

fn standing_column<'a>(board: &'a Value, key: &str) -> Vec<&'a Value> {
    board["standings"].as_array().unwrap().iter().map(|standing| &standing[key]).collect()
}

#[test]
fn every_agent_gets_the_same_seeds_and_only_a_real_lead_separates_them() {
    let walk = |frames: &str| format!("{STEP} right:$(({frames}))");
    let scripts = [
        walk("20 + FRAMESTEP_SEED * 3"),
        walk("44 - FRAMESTEP_SEED * 3"),
        walk("60 + FRAMESTEP_SEED"),
    ];
    let agents = [("up", &*scripts[0]), ("down", &scripts[1]), ("far", &scripts[2])];
    let start = "[[start]]\nname = 'lucky'\nrandom_ram = true";
    let cli = evaluation(Cli::new(), &format!("seeds = 7\n{TASK}\n{start}"), &agents);

    let board = cli.json(EVAL);

    assert_eq!(standing_column(&board, "place"), [1, 2, 2]);
    assert_eq!(board["standings"][1]["tied_with"], json!([board["standings"][2]["agent"]]));
    let far = &board["standings"][0]["tasks"][0];
    let [low, mean, high] =
        [&far["interval"][0], &far["mean_score"], &far["interval"][1]].map(Value::as_f64);
    assert!(low < mean && mean < high && board["caveat"].is_null(), "{far}");
    for run in &runs(&board)[12..15] {
        let replay = cli.json(&format!("verify out/{}", run["archive"].as_str().unwrap()));
        let idle = replay["frames"].as_u64().unwrap() - run["frames"].as_u64().unwrap();
        assert_eq!((&run["seed"], &replay["ram_seed"], idle), (&json!(5), &json!(5), 125));
    }
    assert_mentions(&text_of(&cli, "out/leaderboard.md"), &["| 2= | up |", "| 2= | down |"]);

    let one_seed = |seed| format!("out/runs/far/walk/lucky/seed-{seed}");
    for file in ["run.fsrec", "run.json"] {
        let mut other = cli.read(&format!("{}/{file}", one_seed(7)));
        if file == "run.json" {
            let mut state: Value =
                serde_json::from_slice(&cli.read(&format!("{}/{file}", one_seed(1)))).unwrap();
            state["row"] = serde_json::from_slice::<Value>(&other).unwrap()["row"].take();
            other = state.to_string().into();
        }
        cli.write(&format!("{}/{file}", one_seed(1)), other);
    }
    assert_mentions(&cli.exits(1, EVAL).stderr, &["seed 1", "another run"]);
}

#[test]
fn too_few_seeds_and_none_at_all_are_said_to_prove_little() {
    let agents = [("walker", WALK), ("sitter", SPEND_THE_REST)];
    for (seeds, places, words) in [("", [1, 2], "may be chance"), ("seeds = 2", [1, 1], "6 seeds")]
    {
        let cli = evaluation(Cli::new(), &format!("{seeds}\n{TASK}"), &agents);
        assert_mentions(&cli.ok(EVAL), &[words]);
        assert_eq!(standing_column(&cli.json(EVAL), "place"), places);
    }
}

#[tokio::test]
async fn a_milestone_has_its_exact_frame_and_start_inputs_are_no_part_of_the_run() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo_game()).await.unwrap();
    session.step("start:2 right:10").await.unwrap();
    let begun = session.status().await.unwrap().moment().frame;
    let events = session.step("right:60").await.unwrap().events;
    let coin = events.iter().find(|event| event.name == "coin").unwrap().frame - begun;
    let settings = format!(
        "{TASK}\nmilestone = [{{ name = 'coin', when = 'event(\"coin\")' }}, {{ name = 'begun', when = 'event(\"start\")' }}]\n\
         [[start]]\nname = 'under way'\ninputs = ['start:2', 'right:10']"
    );
    let cli = evaluation(Cli::new(), &settings, &[("walker", WALK)]);

    let board = cli.json(EVAL);

    let run = &runs(&board)[0];
    let reached = json!([{"name": "coin", "frame": coin}, {"name": "begun", "frame": null}]);
    assert_eq!((&run["milestones"], &run["frames"]), (&reached, &json!(60)));
    assert_eq!(run["score"], number(&session, "player_x").await as f64);
    assert!(run["curve"].as_array().unwrap().len() > 30, "one long step has a whole curve");
    let cli = evaluation(cli, &settings.replace("right:10", "right:11"), &[("walker", WALK)]);
    assert_mentions(&cli.fails(2, EVAL), &["another command, task, game or start"]);
}

#[test]
fn claims_are_tied_to_frames_and_shown_as_the_agents_own() {
    let claim = r#"framestep claim "$FRAMESTEP_SESSION""#;
    let script = format!(
        "{claim} --tokens 1200 --cost 0.25; {WALK}; {claim} --tokens 34 --note '<b>tired</b>'
         {claim} --cost nan; {claim} --cost=-1; {SPEND_THE_REST}; {claim} --cost 0.5"
    );
    let cli = evaluation(Cli::new(), TASK, &[("spender", &script), ("silent", WALK)]);

    let board = cli.json(EVAL);

    let claims = json!({"tokens": 1234, "cost": 0.75, "count": 3, "notes": [[60, "<b>tired</b>"]]});
    assert_eq!(column(&board, "claims"), [&claims, &Value::Null]);
    let page = text_of(&cli, "out/leaderboard.html");
    assert_mentions(&page, &["Its own claim", "1234 tokens", "$0.75", "&lt;b&gt;tired"]);
    let run = "out/runs/spender/walk/boot";
    assert_mentions(&text_of(&cli, &format!("{run}/agent.log")), &["cost must be from 0"]);
    assert_mentions(&cli.ok(&format!("review {run}/run.fsrec")), &["claim", "1200"]);
    assert_every_row_replays(&cli, &board);
}

#[test]
fn an_agent_sees_only_what_its_task_allows() {
    let script = r#"framestep describe "$FRAMESTEP_SESSION" | grep -q sprite && printf 'words '
        framestep debug "$FRAMESTEP_SESSION" lives >/dev/null && printf 'bytes '
        echo "under $FRAMESTEP_SEES""#;
    for (sees, printed) in [("pixels", ""), ("description", "words "), ("memory", "words bytes ")] {
        let script = format!("exec 2>/dev/null\n{script}");
        let cli = evaluation(Cli::new(), &format!("{TASK}\nsees = '{sees}'"), &[("spy", &script)]);
        cli.ok(EVAL);
        assert_eq!(
            text_of(&cli, "out/runs/spy/walk/boot/agent.log"),
            format!("{printed}under {sees}\n")
        );
    }
}

#[test]
fn the_baselines_keep_to_the_rules_and_the_explorer_beats_chance() {
    let baselines = "agent = [{ name = 'chance', baseline = 'random' }, { name = 'search', baseline = 'explorer' }]";
    let task = TASK.replace("budget = 100", "budget = 100\nbuttons = ['left', 'right']");
    let cli = evaluation(Cli::new(), &format!("{baselines}\n{task}"), &[]);

    let board = cli.json(EVAL);

    assert_every_row_replays(&cli, &board);
    assert_eq!(standing_column(&board, "agent"), ["search", "chance"]);
    assert_eq!(column(&cli.json("eval eval.toml --out again"), "score"), column(&board, "score"));
}

#[test]
fn the_demo_suite_needs_no_file_and_the_homebrew_one_says_how_to_fetch_its_games() {
    let cli = Cli::new();
    let file =
        |suite| format!("suite = '{suite}'\nagent = [{{ name = 'chance', baseline = 'random' }}]");
    cli.write("eval.toml", file("Demo"));
    assert_eq!(column(&cli.json(EVAL), "verified"), [true; 3]);

    cli.write("eval.toml", file("homebrew"));
    let error = cli.fails(2, EVAL);
    assert_eq!(error.lines().filter(|line| line.trim().starts_with("curl ")).count(), 8, "{error}");
    std::fs::create_dir(cli.path("games")).unwrap();
    cli.write("games/2048.gb", demo::HEALTHY.rom);
    assert_mentions(&cli.fails(2, &format!("{EVAL} --task 2048")), &["2048.gb", "3ea2376b15b3"]);
}
