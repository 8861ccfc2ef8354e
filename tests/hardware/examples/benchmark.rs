//! Times the bare core on real games, beside PyBoy.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::Parser;
use framestep_hardware::{
    Drawing, Failure, PyBoy, Script, about, exit_with, geometric_mean, median, picture, power_on,
    roms_in, time_core,
};

/// Frames per CPU-second on one thread with sound off, as medians of alternating rounds.
#[derive(Parser)]
struct Arguments {
    /// ROMs, or folders of them
    #[arg(required = true)]
    games: Vec<PathBuf>,
    /// A Python that has PyBoy. Without it, only the core is timed
    #[arg(long)]
    python: Option<PathBuf>,
    /// One 24-frame step a line, in place of the built-in script
    #[arg(long)]
    script: Option<PathBuf>,
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Leave out the mode in which every frame is drawn
    #[arg(long)]
    agent_only: bool,
    /// Write each contender's last screen into this folder
    #[arg(long)]
    screens: Option<PathBuf>,
}

fn main() -> ExitCode {
    exit_with(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<(), Failure> {
    let script = arguments.script.as_deref().map_or(Ok(Script::built_in()), Script::read)?;
    let modes = &[Drawing::Agent, Drawing::EveryFrame][..2 - usize::from(arguments.agent_only)];
    if let Some(folder) = &arguments.screens {
        about(folder, std::fs::create_dir_all(folder))?;
    }
    let games = roms_in(&arguments.games)?;
    for &drawing in modes {
        println!("{:<24}{:>10}{:>10}{:>8}", format!("{drawing:?}"), "Framestep", "PyBoy", "ratio");
        let (mut all_ours, mut all_theirs) = (Vec::new(), Vec::new());
        for game in &games {
            let (ours, theirs) = race(arguments, game, &script, drawing)?;
            print_row(&game.file_stem().unwrap_or_default().to_string_lossy(), ours, theirs);
            all_ours.push(ours);
            all_theirs.extend(theirs);
        }
        let theirs = (!all_theirs.is_empty()).then(|| geometric_mean(&all_theirs));
        print_row("geometric mean", geometric_mean(&all_ours), theirs);
    }
    Ok(())
}

/// The core's median frames per second, and PyBoy's.
fn race(
    arguments: &Arguments,
    game: &Path,
    script: &Script,
    drawing: Drawing,
) -> Result<(f64, Option<f64>), Failure> {
    let screen = arguments.screens.as_ref().zip(game.file_name()).map(|(dir, name)| dir.join(name));
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..arguments.rounds {
        let mut machine = power_on(game, None)?;
        ours.push(time_core(&mut machine, script, drawing).frames_per_second());
        if let Some(screen) = &screen {
            picture::write(&screen.with_extension("png"), machine.screen())?;
        }
        if let Some(python) = arguments.python.clone() {
            let screen = screen.as_ref().map(|screen| screen.with_extension("pyboy.rgba"));
            let timing = PyBoy { python }.time(game, script, drawing, screen.as_deref())?;
            theirs.push(timing.frames_per_second());
        }
    }
    Ok((median(ours), (!theirs.is_empty()).then(|| median(theirs))))
}

fn print_row(name: &str, ours: f64, theirs: Option<f64>) {
    let rival = theirs.map(|theirs| format!("{theirs:>10.0}{:>8.2}", ours / theirs));
    println!("{name:<24}{ours:>10.0}{}", rival.unwrap_or_default());
}
