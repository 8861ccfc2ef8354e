//! Other tools' files: states and patches. And frozen values, which often come with them.

mod patches;
mod states;

use crate::support::*;

fn write_scenario(cli: &Cli, head: &str, steps: &str) {
    cli.write("start.scenario.toml", format!("{head}\nsteps = [{steps}]\n"));
}

/// The row of an agent that walks for ten frames.
fn evaluate(cli: &Cli, settings: &str) -> Value {
    let agent =
        "{ name = 'a', command = ['sh', '-c', 'framestep step $FRAMESTEP_SESSION right:10'] }";
    cli.write("eval.toml", format!("agent = [{agent}]\n{settings}\n"));
    let run = cli.json("eval eval.toml --out out")["runs"][0].take();
    assert_eq!(run["verified"], true, "{run}");
    run
}
