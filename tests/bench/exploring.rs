//! What guidance adds to random play, and what exploring costs beside the bare core.

use std::time::Instant;

use framestep_client::{Boot, Client, Explore, SymbolFile, v1};
use framestep_gameboy::Machine;
use framestep_hardware::{Failure, geometric_mean, power_on};
use framestep_types::Input;

use crate::{Game, daemon::Daemon};

#[derive(clap::Args)]
pub struct Budget {
    /// The frames of each search, for `exploring`
    #[arg(long, default_value_t = 1_000_000)]
    frames: u64,
    /// How many seeds each strategy gets, for `exploring`
    #[arg(long, default_value_t = 3)]
    seeds: u64,
}

struct Run {
    progress: v1::ExplorationProgress,
    seconds: f64,
    routes: Vec<v1::Leg>,
}

pub async fn run(games: &[Game], budget: &Budget) -> Result<(), Failure> {
    let daemon = Daemon::start()?;
    let client = daemon.new_owner()?;
    let (mut emulating, mut searching) = (Vec::new(), Vec::new());
    println!("game: instructions, guided / random; scenes, guided / random; speed, of the core's");
    for game in games {
        let random = runs(&client, game, v1::Strategy::Random, budget).await?;
        let guided = runs(&client, game, v1::Strategy::Guided, budget).await?;
        let Run { progress, seconds, routes } = guided.last().ok_or("there must be a seed")?;
        let core = bare_speed(&power_on(&game.path, None)?, routes)?;
        let percent = |frames: u64| 100.0 * frames as f64 / seconds / core;
        let (all, own) =
            (percent(progress.frames + progress.other_frames), percent(progress.frames));
        let both = |figure: fn(&v1::ExplorationProgress) -> u64| {
            let each = |runs: &[Run]| Vec::from_iter(runs.iter().map(|run| figure(&run.progress)));
            format!("{:?} / {:?}", each(&guided), each(&random))
        };
        let (instructions, scenes) = (both(|it| it.instructions), both(|it| it.scenes.into()));
        println!("{}: {instructions}; {scenes}; {all:.0}% of {core:.0}", game.name);
        emulating.push(all);
        searching.push(own);
    }
    println!(
        "geometric mean: {:.0}% of the core's speed, or {:.0}% in the search's own frames",
        geometric_mean(&emulating),
        geometric_mean(&searching)
    );
    Ok(())
}

async fn runs(
    client: &Client,
    game: &Game,
    strategy: v1::Strategy,
    budget: &Budget,
) -> Result<Vec<Run>, Failure> {
    let mut runs = Vec::new();
    for seed in 1..=budget.seeds {
        let mut boot = Boot::new(std::fs::read(&game.path)?);
        for path in ["noi", "sym", "map"].map(|ending| game.path.with_extension(ending)) {
            if path.exists() {
                boot = boot.symbols(SymbolFile::read(path)?);
            }
        }
        let plan = Explore::new(boot).frames(budget.frames).seed(seed).strategy(strategy);
        let began = Instant::now();
        let exploration = client.explore(plan).await?;
        exploration.wait().await?;
        let seconds = began.elapsed().as_secs_f64();
        let found = exploration.discoveries().await?;
        exploration.delete().await?;
        runs.push(Run {
            progress: found.progress.unwrap_or_default(),
            seconds,
            routes: found.routes,
        });
    }
    Ok(runs)
}

/// Frames a second on all cores, each of which plays all of an exploration's routes.
fn bare_speed(start: &Machine, routes: &[v1::Leg]) -> Result<f64, Failure> {
    let parse = |leg: &v1::Leg| Ok((leg.after as usize, Input::parse_list(&leg.inputs)?));
    let legs = routes.iter().map(parse).collect::<Result<Vec<_>, Failure>>()?;
    let play = || {
        let mut ends = vec![start.clone()];
        for (after, inputs) in &legs {
            let mut machine = ends[*after].clone();
            for input in inputs {
                machine.set_buttons(input.buttons);
                (0..input.frames).for_each(|_| machine.run_plain_frame(false));
            }
            ends.push(machine);
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let began = Instant::now();
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(play))));
    let frames: u64 = legs.iter().map(|(_, inputs)| Input::total_frames(inputs)).sum();
    Ok((frames * threads as u64) as f64 / began.elapsed().as_secs_f64())
}
