//! Benchmarks of the real daemon, each a ratio within one run. `docs/performance.md` has the method
//! and the figures. They read `/proc`, so they need Linux.

mod crowd;
mod daemon;
mod exploring;
mod journals;
mod sleeping;
mod storage;
mod throughput;

use std::{path::PathBuf, process::ExitCode};

use clap::{Parser, ValueEnum};
use framestep_client::{Boot, Client, Session, Step};
use framestep_hardware::{Failure, PyBoy, Script, exit_with, roms_in};
use framestep_types::{Buttons, Input};

#[derive(Clone, Copy, ValueEnum)]
enum Benchmark {
    /// Saving and forking, beside PyBoy's save_state and load_state
    Checkpoints,
    /// The size of a recording and the cost of verifying and searching it, beside the bare core
    Archives,
    /// Memory and time to verify and review a long recording, beside a short one (first game only)
    Journals,
    /// Batched steps over gRPC, beside the bare core on all cores
    Throughput,
    /// Memory and cost per step with 10,000 sessions open (first game only)
    Sessions,
    /// Memory, a restart and waking with 100,000 sessions asleep (first game only)
    Sleeping,
    /// A short step's latency beside long ones (first game only)
    Latency,
    /// Guided exploration beside random play, and its speed beside the bare core on all cores
    Exploring,
}

#[derive(Parser)]
struct Arguments {
    benchmark: Benchmark,
    /// ROMs, or folders of them
    #[arg(required = true)]
    games: Vec<PathBuf>,
    /// One step's buttons on each line [default: a built-in script]
    #[arg(long)]
    script: Option<PathBuf>,
    /// A Python that has PyBoy
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    /// The length of each recording, for `archives`
    #[arg(long, default_value_t = 1)]
    hours: usize,
    #[command(flatten)]
    lengths: journals::Lengths,
    #[command(flatten)]
    budget: exploring::Budget,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

struct Game {
    path: PathBuf,
    name: String,
}

fn inputs(step: Buttons) -> [Input; 2] {
    Script::inputs(step).map(|(buttons, frames)| Input { buttons, frames })
}

fn step(buttons: Buttons) -> Step {
    Step::new(&inputs(buttons)[..])
}

impl Game {
    /// From the cartridge's entry point, with no symbols.
    fn boot(&self) -> Result<Boot, Failure> {
        Ok(Boot::new(std::fs::read(&self.path)?).initial_frames(0))
    }

    /// A session that has played the script's warm-up.
    async fn warmed_up(&self, client: &Client, script: &Script) -> Result<Session, Failure> {
        let session = client.run(self.boot()?).await?;
        let warm_up: Vec<_> = script.warm_up().iter().flat_map(|&step| inputs(step)).collect();
        session.step(&warm_up[..]).await?;
        Ok(session)
    }
}

async fn run(arguments: Arguments) -> Result<(), Failure> {
    let script =
        arguments.script.as_deref().map_or_else(|| Ok(Script::built_in()), Script::read)?;
    let game = |path: PathBuf| Game {
        name: path.file_stem().unwrap_or_default().display().to_string(),
        path,
    };
    let games: Vec<_> = roms_in(&arguments.games)?.into_iter().map(game).collect();
    match arguments.benchmark {
        Benchmark::Checkpoints => {
            storage::checkpoints(&games, &script, &PyBoy { python: arguments.python }).await
        }
        Benchmark::Archives => storage::archives(&games, &script, arguments.hours).await,
        Benchmark::Journals => journals::run(&games[0], &script, &arguments.lengths).await,
        Benchmark::Throughput => throughput::run(&games, &script).await,
        Benchmark::Exploring => exploring::run(&games, &arguments.budget).await,
        Benchmark::Sessions => crowd::sessions(&games[0], &script).await,
        Benchmark::Sleeping => sleeping::run(&games[0], &script).await,
        Benchmark::Latency => crowd::latency(&games[0], &script).await,
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    exit_with(run(Arguments::parse()).await)
}
