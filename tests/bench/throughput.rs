//! What the daemon and gRPC cost beside the bare core, by the wall clock on all cores.

use std::time::Instant;

use framestep_client::{Batch, Client, Setup, v1};
use framestep_gameboy::Machine;
use framestep_hardware::{
    Drawing, Failure, STEP_FRAMES, Script, geometric_mean, median, power_on, time_frames,
};
use framestep_types::Buttons;

use crate::{Game, daemon::Daemon, step};

const SESSIONS: usize = 64;
const STEPS: usize = 30;
const ROUNDS: usize = 3;
const FRAMES: f64 = (SESSIONS * STEPS * STEP_FRAMES as usize) as f64;

pub async fn run(games: &[Game], script: &Script) -> Result<(), Failure> {
    let daemon = Daemon::start()?;
    let (client, steps) = (daemon.new_owner()?, &script.timed()[..STEPS]);
    let (mut plain_ratios, mut recorded_ratios) = (Vec::new(), Vec::new());
    println!(
        "{:20} {:>10} {:>10} {:>5} {:>10} {:>5}   (frames a second)",
        "game", "core", "gRPC", "", "recorded", ""
    );
    for game in games {
        let mut machine = power_on(&game.path, None)?;
        time_frames(&mut machine, script.warm_up(), Drawing::Agent, Machine::run_plain_frame);
        let checkpoint =
            game.warmed_up(&client, script).await?.save_checkpoint("").await?.checkpoint_id;
        let mut rounds: [Vec<f64>; 3] = Default::default();
        for _ in 0..ROUNDS {
            rounds[0].push(bare(&machine, steps));
            rounds[1].push(batched(&client, &checkpoint, steps, None).await?);
            rounds[2].push(batched(&client, &checkpoint, steps, Some(Default::default())).await?);
        }
        let [core, plain, recorded] = rounds.map(median);
        let percent = |speed: f64| 100.0 * speed / core;
        println!(
            "{:20} {core:10.0} {plain:10.0} {:4.0}% {recorded:10.0} {:4.0}%",
            game.name,
            percent(plain),
            percent(recorded)
        );
        plain_ratios.push(percent(plain));
        recorded_ratios.push(percent(recorded));
    }
    println!(
        "geometric mean: {:.0}%, recorded {:.0}%",
        geometric_mean(&plain_ratios),
        geometric_mean(&recorded_ratios)
    );
    Ok(())
}

/// Each thread plays its share of the machines from start to end, waiting for no other.
fn bare(machine: &Machine, steps: &[Buttons]) -> f64 {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let mut machines = vec![machine.clone(); SESSIONS];
    let began = Instant::now();
    std::thread::scope(|scope| {
        for share in machines.chunks_mut(SESSIONS.div_ceil(threads)) {
            scope.spawn(move || {
                for machine in share {
                    time_frames(machine, steps, Drawing::Agent, Machine::run_plain_frame);
                }
            });
        }
    });
    FRAMES / began.elapsed().as_secs_f64()
}

async fn batched(
    client: &Client,
    checkpoint: &str,
    steps: &[Buttons],
    recording: Option<v1::RecordingOptions>,
) -> Result<f64, Failure> {
    let setup = Setup {
        options: v1::SessionOptions { recording, ..Default::default() },
        ..Default::default()
    };
    let sessions = client.fork_with(checkpoint, SESSIONS as u32, &setup).await?;
    let began = Instant::now();
    for &buttons in steps {
        let mut batch = Batch::new();
        for session in &sessions {
            batch.step(session, step(buttons));
        }
        client.batch(&batch).await?.into_iter().try_for_each(|result| result.map(drop))?;
    }
    let speed = FRAMES / began.elapsed().as_secs_f64();
    client.close_all().await?;
    Ok(speed)
}
