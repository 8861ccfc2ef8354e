//! `framestep test --coverage`, its shards and its minimums.

use super::*;

const INTO_THORNS: &str = "play = 'none:30 start:2 right:120'";
const TITLE: &str = "play = 'none:30'";

/// The figures without the paths of the files.
fn figures(mut coverage: Value) -> Value {
    coverage
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !["files", "warnings"].contains(&key.as_str()) && !key.starts_with("by_"));
    coverage
}

fn never_ran(coverage: &Value, function: &str) -> bool {
    coverage["functions"]["never"].as_array().unwrap().contains(&json!(function))
}

#[test]
fn the_shards_of_the_demo_s_suite_merge_into_the_coverage_of_the_whole() {
    let (cli, demo) = (Cli::new(), format!("{ROOT}/crates/demo"));
    let test = format!("test '{demo}/scenarios' --model dmg --coverage --source '{demo}/game'");
    let whole = cli.json(&test)["coverage"][0].clone();
    let shards = [1, 2].map(|index| cli.json(&format!("{test} --shard {index}/2 --out shards")));

    let merged =
        cli.json(&format!("coverage shards --source '{demo}/game' --min-coverage lines=90%"));

    // No scenario is hurt by the beetle, or waits at the flag.
    let source = read_text(format!("{demo}/game/world.c"));
    let beetle = source.lines().position(|line| line.contains(r#"hurt_player("beetle")"#)).unwrap();
    let files = merged["by_file"].as_array().unwrap();
    let world = files.iter().find(|it| it["file"].as_str().unwrap().ends_with("world.c")).unwrap();
    assert!(world["never"].as_array().unwrap().contains(&json!(beetle + 1)), "{world}");
    assert_has(&whole["functions"], json!({"never": ["load_colours"]}));
    let Value::Object(lines) = &whole["lines"] else { panic!("{whole}") };
    let shown = format!("{} of {} known ({}%)", lines["ran"], lines["known"], lines["percent"]);
    assert_mentions(&read_text(format!("{ROOT}/docs/coverage.md")), &[&shown]);
    for shard in shards {
        assert!(shard["coverage"][0]["instructions"].as_u64() < whole["instructions"].as_u64());
    }
    assert_eq!(figures(merged), figures(whole));
}

#[test]
fn set_ups_called_routines_and_failed_scenarios_all_count() {
    let cli = maker();
    cli.write("title.setup.toml", text(DEMO, &[TITLE]));
    write(&cli, "waits", "setup = 'title.setup.toml'", &["expect = { lives = 3 }"]);
    let before = cli.json("test --coverage")["coverage"][0].clone();
    write(&cli, "calls", "setup = 'title.setup.toml'", &["call = 'save_best_score'"]);
    write(&cli, "fails", DEMO, &[INTO_THORNS, "expect = { lives = 3 }"]);

    let after = cli.json_exits(1, "test --coverage")["coverage"][0].clone();

    assert!(!never_ran(&before, "start_video"));
    assert!(never_ran(&before, "save_best_score") && never_ran(&before, "hurt_player"));
    assert!(!never_ran(&after, "hurt_player"));
    let called = cli.json("test calls.scenario.toml --coverage")["coverage"][0].clone();
    assert!(!never_ran(&called, "save_best_score"));
}

#[test]
fn a_minimum_that_is_not_reached_fails_the_suite_wherever_it_is_reported() {
    let cli = maker();
    write(&cli, "title", DEMO, &[TITLE]);
    let ran = cli.json("test --coverage")["coverage"][0]["lines"]["ran"].as_u64().unwrap();
    let github = cli.with("GITHUB_ACTIONS", "true").with("GITHUB_STEP_SUMMARY", "summary.md");

    cli.ok(&format!("test --min-coverage lines={ran},functions=10%"));
    let short = format!("lines={}", ran + 1);
    let failed = github.exits(1, &format!("test --min-coverage {short} --junit junit.xml"));

    assert_mentions(&failed.stdout, &["1 passed", "FAILED coverage", &short]);
    assert_mentions(&failed.stderr, &["::error title=Coverage::", &short]);
    assert_mentions(&cli.text("junit.xml"), &[r#"failures="1""#, &short]);
    for file in ["summary.md", ".framestep/results/coverage/coverage.html"] {
        assert_mentions(&cli.text(file), &[&short]);
    }
}

#[test]
fn a_minimum_that_cannot_be_judged_is_refused_before_anything_runs() {
    let cli = maker().with("FRAMESTEP_ADDR", "127.0.0.1:0");
    write(&cli, "title", DEMO, &[TITLE]);

    assert_mentions(&cli.exits(2, "test --min-coverage scenes=3").stdout, &["GB Studio"]);
    for (flags, advice) in [
        ("lines=50% --shard 1/2", "framestep coverage"),
        ("instructions=50%", "give a count"),
        ("lines=101%", "0 to 100"),
        ("lines=NaN%", "0 to 100"),
        ("80", "lines=80%"),
        ("branches=3", "lines=80%"),
    ] {
        assert_mentions(&cli.fails(2, &format!("test --min-coverage {flags}")), &[advice]);
    }
}

#[test]
fn each_rom_of_a_suite_has_its_own_coverage() {
    let cli = maker().with_tiny(tiny::ticker());
    write(&cli, "demo", DEMO, &[TITLE]);
    write(&cli, "tiny", TINY, &[TITLE]);

    let results = cli.json("test --coverage");

    let all = results["coverage"].as_array().unwrap();
    assert_eq!(all.len(), 2);
    for coverage in all {
        let saved = cli.json(&format!("coverage {}", coverage["files"]["saved"]));
        assert_eq!(figures(saved), figures(coverage.clone()));
    }
}
