//! Runs a table of hardware test ROMs, and fails if one that is known to pass does not.

use std::{collections::BTreeSet, path::PathBuf, process::ExitCode};

use clap::Parser;
use framestep_hardware::{Failure, about, conformance::parse_table, exit_with, picture, read_text};

const PASSING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/passing.txt");

/// Runs hardware test ROMs and judges them as their table says.
#[derive(Parser)]
struct Arguments {
    /// The folder that the table's paths start from
    corpus: PathBuf,
    /// Tab-separated: screen tests or timing tests, as docs/accuracy.md describes
    table: PathBuf,
    /// Run only the tests whose name contains this
    #[arg(long, default_value = "")]
    only: String,
    /// The names of the tests that must pass, one a line
    #[arg(long, default_value = PASSING)]
    passing: PathBuf,
    /// Add the tests that pass to that list
    #[arg(long)]
    update: bool,
    /// Write each failing test's last screen into this folder
    #[arg(long)]
    screens: Option<PathBuf>,
}

fn main() -> ExitCode {
    exit_with(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut tests = about(&arguments.table, parse_table(&read_text(&arguments.table)?))?;
    tests.retain(|test| test.name.contains(&arguments.only));
    if tests.is_empty() {
        return Err("the table has no such test".into());
    }
    let listed = read_text(&arguments.passing)?;
    let mut known: BTreeSet<&str> = listed.lines().filter(|line| !line.is_empty()).collect();
    let (mut passed, mut lost) = (0, 0);
    for test in &tests {
        let verdict = test.run(&arguments.corpus)?;
        let Some(fault) = verdict.fault else {
            passed += 1;
            if known.insert(&test.name) {
                println!("new   {}", test.name);
            }
            continue;
        };
        let was_known = known.contains(test.name.as_str());
        lost += usize::from(was_known);
        let word = if was_known { "LOST" } else { "fail" };
        println!("{word}  {} ({fault})", test.name);
        if let Some(folder) = &arguments.screens {
            about(folder, std::fs::create_dir_all(folder))?;
            let name = test.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            picture::write(&folder.join(name + ".png"), &verdict.screen)?;
        }
    }
    println!("{passed} of {} pass", tests.len());
    if arguments.update {
        let list: String = known.iter().flat_map(|name| [name, "\n"]).collect();
        about(&arguments.passing, std::fs::write(&arguments.passing, list))?;
    }
    if lost > 0 { Err(format!("{lost} that passed before now fail").into()) } else { Ok(()) }
}
