//! What watching costs, as a ratio to the bare emulator within one run.
//!
//! `cargo run --release -p framestep-monitor --example overhead -- GAMES SCRIPT [ROUNDS]`
//!
//! Each line of the script names the buttons of one 24-frame step. The first quarter is not timed.

#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

use std::{error::Error, fs, sync::Arc, time::Instant};

use framestep_gameboy::{Boot, Machine, Rom};
use framestep_monitor::{Monitor, MonitorConfig, Observations, PlaytestConfig};
use framestep_types::Buttons;

const STEP_FRAMES: u64 = 24;
/// Buttons other than the d-pad are let go after this many frames.
const TAP_FRAMES: u64 = 8;
/// Long enough that one player does not train the host's branch predictor for the next.
const TURN_STEPS: usize = 10;
const NAMES: [&str; 3] = ["light", "playtest", "traced"];

fn step(machine: &mut Machine, mut monitor: Option<&mut Monitor>, number: u64, buttons: Buttons) {
    let mut seen = Observations::default();
    for frame in 1..=STEP_FRAMES {
        machine.set_buttons(if frame <= TAP_FRAMES {
            buttons
        } else {
            Buttons::from_bits(buttons.bits() & 0xF0)
        });
        let draw = frame == STEP_FRAMES;
        match &mut monitor {
            Some(monitor) => {
                _ = monitor.run_frame(
                    machine,
                    number * STEP_FRAMES + frame,
                    draw,
                    &mut [],
                    &mut seen,
                )
            }
            None => machine.run_plain_frame(draw),
        }
    }
    std::hint::black_box(seen);
}

/// Seconds for each monitor. They take turns, and each step counts at its fastest, so that
/// other load on the machine falls out.
fn measure(
    start: &Machine,
    monitors: &[Option<Monitor>],
    script: &[Buttons],
    rounds: usize,
) -> Vec<f64> {
    let mut fastest = vec![vec![f64::MAX; script.len()]; monitors.len()];
    for _ in 0..rounds {
        let mut players: Vec<_> =
            monitors.iter().map(|monitor| (start.clone(), monitor.clone())).collect();
        for first in (0..script.len()).step_by(TURN_STEPS) {
            for ((machine, monitor), times) in players.iter_mut().zip(&mut fastest) {
                for number in (first..script.len()).take(TURN_STEPS) {
                    let began = Instant::now();
                    step(machine, monitor.as_mut(), number as u64, script[number]);
                    times[number] = times[number].min(began.elapsed().as_secs_f64());
                }
            }
        }
        let digests = players[0].0.state_digests();
        assert!(
            players.iter().all(|(machine, _)| machine.state_digests() == digests),
            "watching changed the game"
        );
    }
    fastest.iter().map(|times| times[script.len() / 4..].iter().sum()).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [games, script, rest @ ..] = &arguments[..] else {
        return Err("usage: overhead GAMES SCRIPT [ROUNDS]".into());
    };
    let rounds = rest.first().map_or(Ok(5), |rounds| rounds.parse())?;
    let script: Vec<Buttons> =
        fs::read_to_string(script)?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let playtest = MonitorConfig { playtest: Some(PlaytestConfig::default()), watches: Vec::new() };
    let traced = MonitorConfig { watches: vec!["@$0040".parse()?], ..playtest.clone() };
    let mut monitors = vec![None, Some(Monitor::default())];
    for config in [playtest, traced] {
        monitors.push(Some(Monitor::new(Arc::default(), &config)?));
    }

    let mut paths: Vec<_> =
        fs::read_dir(games)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    paths.retain(|path| {
        path.extension().is_some_and(|extension| extension == "gb" || extension == "gbc")
    });
    paths.sort();
    let names = NAMES.map(|name| format!("{name:>10}")).concat();
    println!("{:24}{:>14}{names}", "time against no probe", "bare frames/s");
    let mut means = [1.0; NAMES.len()];
    for path in &paths {
        let rom = Arc::new(Rom::new(fs::read(path)?)?);
        let start = Machine::new(rom.clone(), Boot::fresh(rom.info().default_model()))?;
        let seconds = measure(&start, &monitors, &script, rounds);
        let frames = (script.len() - script.len() / 4) as u64 * STEP_FRAMES;
        let game = path.file_stem().unwrap_or_default().to_string_lossy();
        print!("{game:24}{:14.0}", frames as f64 / seconds[0]);
        for (mean, watched) in means.iter_mut().zip(&seconds[1..]) {
            *mean *= (watched / seconds[0]).powf(1.0 / paths.len() as f64);
            print!("{:10.3}", watched / seconds[0]);
        }
        println!();
    }
    println!("{:38}{}", "geometric mean", means.map(|mean| format!("{mean:10.3}")).concat());
    Ok(())
}
