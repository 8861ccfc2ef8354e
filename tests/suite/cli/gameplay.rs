//! Describing a game, acting in it and finding its variables, from the shell and in scenarios.

use super::*;

fn with_errand(cli: Cli, index: usize) -> Cli {
    cli.write("errand.gb", demo::ERRANDS[index].rom);
    cli.write("errand.noi", demo::ERRANDS[index].noi);
    cli
}

#[tokio::test]
async fn acts_are_recorded_as_plain_presses_that_verify() {
    let daemon = TestDaemon::start().await;
    let cli = with_errand(daemon.cli(), 0);
    let id = cli.ok("run errand.gb --record --listen");
    let menu = cli.json(&format!("step {id} start:2 none:90 --describe"));
    assert_eq!(menu["description"]["menu"]["choices"][2], "New game");
    assert_eq!(menu["events"][0]["text"], "Options Credits New game Old game");

    let refused = cli.json_exits(1, &format!("act {id} choose Quit"));
    assert_eq!((&refused["stop"], &refused["frame"]), (&json!("not_found"), &menu["frame"]));
    cli.ok(&format!("act {id} choose new"));
    assert_mentions(&cli.ok(&format!("act {id} read")), &["The radishes are gone!", "has control"]);

    let before = cli.json(&format!("status {id}"));
    let yard = cli.json(&format!("describe {id}"));
    assert_has_keys(&yard, "scene actors map player triggers");
    assert_eq!((yard.get("text"), yard.get("menu")), (Some(&Value::Null), Some(&Value::Null)));
    assert_eq!(
        (&yard["state_digest"], &yard["revision"]),
        (&before["state_digest"], &before["revision"])
    );
    let text = cli.ok(&format!("describe {id} --whole-map"));
    assert_mentions(
        &text,
        &["actor_gardener at 8,5", "leads to scene_house", "#.@@.0......#..........#"],
    );

    let talked = cli.json(&format!("act {id} talk gardener --describe"));
    assert_eq!(talked["description"]["text"], "Take my key?");
    cli.ok(&format!(
        "recording export {} --with-rom --out run.fsrec",
        yard["recording"].as_str().unwrap()
    ));
    assert_eq!(cli.json("verify run.fsrec")["result"], "verified");
}

#[tokio::test]
async fn another_game_is_described_by_its_tiles_and_sprites_and_has_no_acts() {
    let daemon = TestDaemon::start().await;
    let cli = user_of(&daemon);
    let id = cli.ok("run healthy.gb --listen");
    let seen = &cli.json(&format!("step {id} start:2 none:30 --describe"))["description"];
    assert_eq!((&seen["scene"], seen["map"]["rows"].as_array().unwrap().len()), (&Value::Null, 18));
    assert_eq!(seen["actors"][0]["sprite"]["width"], 16);
    assert_mentions(&cli.fails(2, &format!("act {id} read")), &["GB Studio"]);
    assert_mentions(
        &cli.fails(2, &format!("step {id} none:9 --until has_control()")),
        &["GB Studio"],
    );
}

const ERRAND: &str = r#"rom = "errand.gb"
steps = [
  { play = "none:60 start:2" },
  { choose = "New game" },
  { read = true },
  { talk_to = "gardener" },
  { choose = "Yes" },
  { wait = "has_control()", repeat = "a:2 none:8" },
  { walk_to = "door" },
  { expect = 'scene == "scene_house" && said("my key") == 1 && !said("locked")' },
  { expect_event = "said", count = 0 },
]"#;

#[test]
fn a_scenario_of_acts_survives_a_moved_wall_and_says_where_it_stopped() {
    for build in 0..demo::ERRANDS.len() {
        let cli = with_errand(Cli::new(), build);
        cli.write("errand.scenario.toml", ERRAND);
        assert_eq!(cli.json("test")["passed"], 1);
    }
    let cli = with_errand(Cli::new(), 0);
    let keyless = ERRAND.replace("Yes", "No").replace("a:2", "b:2").replace("door", "house");
    cli.write("errand.scenario.toml", keyless);
    assert_mentions(&cli.exits(1, "test").stdout, &["errand.scenario.toml:9", "It is locked."]);
    cli.write("errand.scenario.toml", format!("listen = true\n{}", ERRAND.replace("= 0", "= 5")));
    assert_eq!(cli.json("test")["passed"], 1);

    let cli = Cli::new().with_build(demo::HEALTHY);
    cli.write("demo.scenario.toml", "rom = 'healthy.gb'\nsteps = [{ walk_to = '3,3' }]");
    assert_mentions(&cli.exits(2, "test").stdout, &["GB Studio"]);
}

#[tokio::test]
async fn a_search_over_steps_or_frames_finds_the_score_and_names_it() {
    let daemon = TestDaemon::start().await;
    let cli = daemon.cli();
    cli.write("game.gb", demo::ROM);
    let id = cli.ok("run game.gb --record");
    let search = |clue: &str| cli.json(&format!("search {id} {clue} --keep score.search"));
    assert_mentions(&cli.fails(2, &format!("search {id} rose")), &["nothing to compare"]);
    assert!(search("0")["count"].as_u64().unwrap() > 1000);
    let recording = cli.json(&format!("step {id} {}", demo::WINNING_ROUTE))["recording"].take();
    search("rose");
    cli.exits(1, &format!("search {id} 123456789 --keep score.search"));

    // The game keeps copies of its score.
    let tied =
        cli.fails(2, &format!("search {id} 350 --keep score.search --name score --out x.json"));
    assert_mentions(&tied, &["more clues"]);
    cli.ok(&format!("recording export {} --with-rom --out run.fsrec", recording.as_str().unwrap()));
    let line = "search run.fsrec 120:0 190:rose 191:same 350 --name points --out game.data.json";
    let found = cli.json(&format!("{line} --pick ${:04X}:u16", address_of_score()));
    assert_eq!(found["count"], 3);

    let again = cli.ok("run game.gb");
    let step = cli.json(&format!("step {again} {} --read points", demo::WINNING_ROUTE));
    assert_eq!(step["variables"]["points"], 350);

    let other = with_errand(daemon.cli(), 0);
    other.write("score.search", cli.read("score.search"));
    let id = other.ok("run errand.gb");
    assert_mentions(&other.fails(2, &format!("search {id} same --keep score.search")), &["ROM"]);
}

fn address_of_score() -> u16 {
    let symbols = String::from_utf8_lossy(demo::HEALTHY.noi);
    let address = symbols.lines().find_map(|line| line.strip_prefix("DEF _score 0x"));
    u16::from_str_radix(address.unwrap(), 16).unwrap()
}

#[tokio::test]
async fn decimal_scores_are_found_and_read_in_either_order() {
    let daemon = TestDaemon::start().await;
    let cli = daemon.cli();
    cli.write("game.gb", tiny::rom(&[], &[]));
    for (bytes, entry, variable) in [
        ("123456", ">d3", "$C400:bcd3"),
        ("563412", "<d3", "$C400:bcd3le"),
        ("818283848586", ">n6", "$C400:digits6"),
        ("060504030201", "<n6", "$C400:digits6le"),
        ("01e240", ">u3", "$C400:u24be"),
    ] {
        let data =
            json!({"info": {"score": {"address": 0xC400, "type": entry}, "odd": {"type": "><u4"}}});
        cli.write("data.json", data.to_string());
        let run = cli.json("run game.gb --symbols data.json");
        assert_mentions(&run["warnings"].to_string(), &["odd"]);
        let id = run["session"].as_str().unwrap();
        cli.ok(&format!("poke {id} 0xC400 {bytes} --bytes"));
        let score =
            || cli.json(&format!("step {id} none:1 --read score"))["variables"]["score"].take();
        assert_eq!(score(), 123456);
        assert_eq!(cli.json(&format!("search {id} 123456"))["candidates"][0]["variable"], variable);
        cli.ok(&format!("poke {id} score 907"));
        assert_eq!(score(), 907);
    }
}
