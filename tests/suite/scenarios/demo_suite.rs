//! The demo game's own scenarios, on its three builds.

use super::*;

fn on_build(build: &str, exit: i32) -> (Cli, Value) {
    let (cli, demo) = (Cli::new(), format!("{ROOT}/crates/demo"));
    let results =
        cli.json_exits(exit, &format!("test '{demo}/scenarios' --rom '{demo}/builds/{build}.gb'"));
    (cli, results)
}

#[test]
fn the_demo_game_passes_its_suite_and_leaves_no_files() {
    let cli = Cli::new();
    assert_has(
        &cli.json(&format!("test '{ROOT}/crates/demo/scenarios'")),
        json!({"passed": 8, "failed": 0}),
    );
    assert!(!cli.path(".framestep").exists());
}

#[test]
fn a_build_whose_variables_moved_passes_the_same_files() {
    assert_eq!(on_build("moved", 0).1["passed"], 8);
}

#[test]
fn the_slow_build_fails_only_its_budget_and_the_function_is_named() {
    let (cli, results) = on_build("slow", 1);

    assert_has(&results, json!({"passed": 6, "failed": 2}));
    for case in
        results["scenarios"].as_array().unwrap().iter().filter(|case| case["status"] == "failed")
    {
        let [dropped, regressed] = &case["failures"].as_array().unwrap()[..] else {
            panic!("{case}")
        };
        assert_eq!(dropped["where"], format!("{} in orchard", dropped["actual"].as_str().unwrap()));
        assert!(
            dropped["ran long"].as_str().unwrap().starts_with("compute_wind_table"),
            "{dropped}"
        );
        assert_eq!(regressed["where"], "orchard");
        let archive = case["files"]["archive"].as_str().unwrap();
        assert_eq!(cli.json(&format!("verify {archive}"))["result"], "verified");
    }
}

#[test]
fn the_published_schema_is_current() {
    let published = read_text(format!("{ROOT}/client/runner/scenario.schema.json"));
    let advice = "run `framestep test --schema > client/runner/scenario.schema.json`";
    assert!(
        Cli::new().json("test --schema") == serde_json::from_str::<Value>(&published).unwrap(),
        "{advice}"
    );
}

#[test]
fn the_reference_names_every_key_and_its_first_example_passes() {
    let (cli, page) = (maker(), read_text(format!("{ROOT}/docs/scenarios.md")));
    let schema = cli.json("test --schema");
    for table in schema["definitions"].as_object().unwrap().values().chain([&schema]) {
        for key in table["properties"].as_object().unwrap().keys() {
            assert!(
                page.contains(&format!("`{key}`")) || page.contains(&format!("`{key} =")),
                "{key}"
            );
        }
    }
    let example = page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    cli.write("example.scenario.toml", example.replace("../build/game.gb", "healthy.gb"));
    assert_eq!(cli.json("test --update")["passed"], 2);
}
