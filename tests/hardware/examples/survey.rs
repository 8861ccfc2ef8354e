//! Plays a script on many games, and says which crash or show nothing.

use std::{collections::BTreeMap, path::PathBuf, process::ExitCode};

use clap::Parser;
use framestep_gameboy::Machine;
use framestep_hardware::{
    Drawing, Failure, Script, about, exit_with, picture, power_on, roms_in, time_frames,
};
use framestep_monitor::{Level, Monitor, Observations};
use rayon::prelude::*;

/// Prints a line for each game: its file, outcome, frames per CPU-second and any cause.
#[derive(Parser)]
struct Arguments {
    /// ROMs, or folders of them
    #[arg(required = true)]
    games: Vec<PathBuf>,
    /// One 24-frame step a line, in place of the built-in script
    #[arg(long)]
    script: Option<PathBuf>,
    /// Write each game's last picture that was not blank into this folder
    #[arg(long)]
    screens: Option<PathBuf>,
}

struct Played {
    outcome: &'static str,
    frames_per_second: f64,
    cause: String,
}

fn main() -> ExitCode {
    exit_with(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<(), Failure> {
    let script = arguments.script.as_deref().map_or(Ok(Script::built_in()), Script::read)?;
    if let Some(folder) = &arguments.screens {
        about(folder, std::fs::create_dir_all(folder))?;
    }
    let survey = |game: &PathBuf| {
        let name = game.file_name().unwrap_or_default();
        let screen =
            arguments.screens.as_ref().map(|folder| folder.join(name).with_added_extension("png"));
        let Played { outcome, frames_per_second, cause } = match power_on(game, None) {
            Ok(machine) => play(machine, &script, screen)?,
            Err(error) => {
                Played { outcome: "refused", frames_per_second: 0.0, cause: error.to_string() }
            }
        };
        println!("{}\t{outcome}\t{frames_per_second:.0}\t{cause}", name.display());
        Ok(outcome)
    };
    let outcomes =
        roms_in(&arguments.games)?.par_iter().map(survey).collect::<Result<Vec<_>, Failure>>()?;
    let mut counts = BTreeMap::<_, u32>::new();
    outcomes.into_iter().for_each(|outcome| *counts.entry(outcome).or_default() += 1);
    println!("{counts:?}");
    Ok(())
}

fn play(mut machine: Machine, script: &Script, screen: Option<PathBuf>) -> Result<Played, Failure> {
    let (mut monitor, mut seen) = (Monitor::default(), Observations::default());
    let (mut frame, mut shown, mut last_shown_frame) = (0, None, 0);
    let steps = [script.warm_up(), script.timed()].concat();
    let timing = time_frames(&mut machine, &steps, Drawing::Agent, |machine, draw| {
        frame += 1;
        // Some demos blank every other frame.
        let draw = draw || frame % 48 == 47;
        monitor.run_frame(machine, frame, draw, &mut [], &mut seen);
        seen.events.clear();
        let pixels = &machine.screen().pixels;
        if draw && pixels.iter().any(|pixel| *pixel != pixels[0]) {
            (shown, last_shown_frame) = (Some(machine.shared_screen()), frame);
        }
    });
    if let Some((path, shown)) = screen.zip(shown) {
        picture::write(&path, &shown)?;
    }
    let fatal =
        seen.errors.iter().find(|error| error.kind.is_fatal() && error.level == Level::Error);
    let (outcome, cause) = match fatal {
        Some(error) => (
            "stops",
            format!("{} at {} in frame {}", error.kind, error.location, error.first_frame),
        ),
        // A fade between two scenes is not that long.
        None if 4 * last_shown_frame < 3 * frame => {
            ("blank", format!("since frame {last_shown_frame}"))
        }
        None => ("runs", String::new()),
    };
    Ok(Played { outcome, frames_per_second: timing.frames_per_second(), cause })
}
