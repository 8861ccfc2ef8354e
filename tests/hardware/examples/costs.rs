//! What a machine's other operations cost beside running it.

use std::{hint::black_box, path::PathBuf, process::ExitCode, time::Duration};

use clap::Parser;
use cpu_time::ThreadTime;
use framestep_gameboy::{Machine, SoundSink};
use framestep_hardware::{
    Drawing, Failure, PyBoy, Script, exit_with, geometric_mean, median, power_on, roms_in,
    time_frames,
};

/// Times clones, digests, snapshots and sound. Prints geometric means over the games.
#[derive(Parser)]
struct Arguments {
    /// ROMs, or folders of them
    #[arg(required = true)]
    games: Vec<PathBuf>,
    /// A Python that has PyBoy, to time its save states too
    #[arg(long)]
    python: Option<PathBuf>,
    /// One 24-frame step a line, in place of the built-in script
    #[arg(long)]
    script: Option<PathBuf>,
}

const ROWS: [&str; 7] = [
    "clone, µs",
    "state digests, µs",
    "snapshot, µs",
    "from_snapshot, µs",
    "time with sound, ×",
    "PyBoy save_state, µs",
    "PyBoy load_state, µs",
];

fn main() -> ExitCode {
    exit_with(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<(), Failure> {
    let script = arguments.script.as_deref().map_or(Ok(Script::built_in()), Script::read)?;
    let mut games = Vec::new();
    for game in roms_in(&arguments.games)? {
        let mut machine = power_on(&game, None)?;
        time_frames(&mut machine, script.warm_up(), Drawing::Agent, Machine::run_plain_frame);
        let mut figures =
            [&operations(&machine)[..], &[sound_slowdown(&machine, &script)]].concat();
        if let Some(python) = arguments.python.clone() {
            let times = PyBoy { python }.time_states(&game, &script)?;
            figures.extend(times.map(|time| time.as_secs_f64() * 1e6));
        }
        games.push(figures);
    }
    println!("{:<34}{:>10}{:>10}", "", "mean", "worst");
    for (row, name) in ROWS.iter().enumerate().take(games[0].len()) {
        let values: Vec<f64> = games.iter().map(|figures| figures[row]).collect();
        let worst = values.iter().copied().fold(0.0, f64::max);
        println!("{name:<34}{:>10.2}{worst:>10.2}", geometric_mean(&values));
    }
    Ok(())
}

fn microseconds<T>(mut operation: impl FnMut() -> T) -> f64 {
    let batch = |_| {
        let start = ThreadTime::now();
        (0..100).for_each(|_| drop(black_box(operation())));
        start.elapsed().as_secs_f64() * 1e4
    };
    median((0..9).map(batch).collect())
}

fn operations(machine: &Machine) -> [f64; 4] {
    let snapshot = machine.snapshot();
    [
        microseconds(|| black_box(machine).clone()),
        microseconds(|| black_box(machine).state_digests()),
        microseconds(|| black_box(machine).snapshot()),
        microseconds(|| Machine::from_snapshot(machine.rom().clone(), &snapshot)),
    ]
}

/// The two take turns every ten steps, so that a noisy neighbour slows both alike.
fn sound_slowdown(machine: &Machine, script: &Script) -> f64 {
    let (mut silent, mut heard, mut sink) = (machine.clone(), machine.clone(), SoundSink::new());
    let (mut without, mut with) = (Duration::ZERO, Duration::ZERO);
    for steps in script.timed().chunks(10) {
        without +=
            time_frames(&mut silent, steps, Drawing::Agent, Machine::run_plain_frame).cpu_time;
        let listen = |machine: &mut Machine, draw| machine.run_frame_with_sound(draw, &mut sink);
        with += time_frames(&mut heard, steps, Drawing::Agent, listen).cpu_time;
        black_box(sink.take_samples());
    }
    with.div_duration_f64(without)
}
