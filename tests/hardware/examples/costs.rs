//! What a machine's other operations cost beside running it.

use std::{hint::black_box, path::PathBuf, process::ExitCode};

use clap::Parser;
use cpu_time::ThreadTime;
use framestep_gameboy::{Machine, NoProbe, Probe, SoundSink, View, Write};
use framestep_hardware::{
    Drawing, Failure, PyBoy, Script, exit_with, geometric_mean, median, power_on, roms_in,
    time_frames,
};

/// Times clones, digests, snapshots, probes and sound. Prints geometric means over the games.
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

/// Counts calls of the rare hooks and, if `BUSY`, of those that a playtest needs.
#[derive(Default)]
struct Counter<const BUSY: bool>(u64);

impl<const BUSY: bool> Counter<BUSY> {
    #[inline(always)]
    fn count_if_busy(&mut self, amount: u64) {
        if BUSY {
            self.0 = self.0.wrapping_add(amount);
        }
    }

    #[cold]
    #[inline(never)]
    fn look(&mut self, view: &View) {
        self.0 += u64::from(view.registers().a);
    }
}

impl<const BUSY: bool> Probe for Counter<BUSY> {
    fn breakpoint(&mut self, view: &View, _: u16) {
        self.look(view);
    }
    fn debug_message(&mut self, view: &View, _: u16) {
        self.look(view);
    }
    fn serial(&mut self, view: &View, _: u8) {
        self.look(view);
    }
    fn pad_read(&mut self, _: &View) {
        self.0 += 1;
    }
    #[inline(always)]
    fn write(&mut self, _: &View, write: Write) {
        self.count_if_busy(write.address.into());
    }
    #[inline(always)]
    fn backward_jump(&mut self, view: &View, _: u16, _: u16) {
        self.count_if_busy(view.registers().l.into());
    }
    #[inline(always)]
    fn ret(&mut self, _: &View, sp: u16) {
        self.count_if_busy(sp.into());
    }
    fn halt(&mut self, view: &View) {
        self.count_if_busy(view.cycles());
    }
    fn interrupt(&mut self, view: &View, _: u16) {
        self.count_if_busy(view.cycles());
    }
}

const ROWS: [&str; 9] = [
    "clone_from, µs",
    "state digests, µs",
    "snapshot, µs",
    "from_snapshot, µs",
    "time with the rare hooks, ×",
    "time with a playtest's hooks, ×",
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
        let mut figures = [&operations(&machine)[..], &slowdowns(&machine, &script)].concat();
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
    let (mut copy, snapshot) = (machine.clone(), machine.snapshot());
    [
        microseconds(|| black_box(&mut copy).clone_from(machine)),
        microseconds(|| black_box(machine).state_digests()),
        microseconds(|| black_box(machine).snapshot()),
        microseconds(|| Machine::from_snapshot(machine.rom().clone(), &snapshot)),
    ]
}

/// The contenders take turns every ten steps, so that a noisy neighbour slows them all alike.
fn slowdowns(machine: &Machine, script: &Script) -> [f64; 3] {
    let (mut rare, mut busy) = (Counter::<false>::default(), Counter::<true>::default());
    let mut sink = SoundSink::new();
    let mut machines = [(); 4].map(|()| machine.clone());
    let mut seconds = [0.0; 4];
    for steps in script.timed().chunks(10) {
        for (contender, machine) in machines.iter_mut().enumerate() {
            let timing =
                time_frames(machine, steps, Drawing::Agent, |machine, draw| match contender {
                    0 => machine.run_plain_frame(draw),
                    1 => machine.run_frame(draw, &mut rare),
                    2 => machine.run_frame(draw, &mut busy),
                    _ => machine.run_frame_with_sound(draw, &mut NoProbe, &mut sink),
                });
            seconds[contender] += timing.cpu_time.as_secs_f64();
        }
        black_box((sink.take_samples(), rare.0, busy.0));
    }
    [1, 2, 3].map(|contender| seconds[contender] / seconds[0])
}
