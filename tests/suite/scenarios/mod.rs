//! `framestep test`. The pages are tested in `tests/browser`.

mod checks;
mod coverage;
mod daemons;
mod demo_suite;
mod explanations;
mod files;
mod floods;
mod linked;
mod reports;
mod routines;

use std::{fs, path::Path};

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const DEMO: &str = "rom = 'healthy.gb'";
const TINY: &str = "rom = 'tiny.gb'";

/// A user who has the demo game.
fn maker() -> Cli {
    Cli::new().with_build(demo::HEALTHY)
}

/// `head` is one line, so the first step is on line 3.
fn text(head: &str, steps: &[&str]) -> String {
    let steps: String = steps.iter().map(|step| format!("{{ {step} }},\n")).collect();
    format!("{head}\nsteps = [\n{steps}]\n")
}

fn write(cli: &Cli, name: &str, head: &str, steps: &[&str]) {
    cli.write(&format!("{name}.scenario.toml"), text(head, steps));
}

/// Runs scenarios that all fail, and gives the first failure of each by its name.
fn failures(cli: &Cli) -> Value {
    let results = cli.json_exits(1, "test");
    assert_eq!(results["passed"], 0, "{results}");
    let first =
        |case: &Value| (case["name"].as_str().unwrap().to_string(), case["failures"][0].clone());
    Value::Object(results["scenarios"].as_array().unwrap().iter().map(first).collect())
}

#[track_caller]
fn assert_has(object: &Value, part: Value) {
    for (key, value) in part.as_object().unwrap() {
        assert_eq!(object[key], *value, "{key} of {object}");
    }
}

fn read_text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}
