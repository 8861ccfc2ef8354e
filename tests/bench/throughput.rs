//! What the daemon and gRPC cost beside the bare core, by the wall clock on all cores.

use std::time::{Duration, Instant};

use framestep_client::{Batch, Client, Session, Setup, StepStream, v1};
use framestep_gameboy::Machine;
use framestep_hardware::{
    Drawing, Failure, STEP_FRAMES, Script, geometric_mean, power_on, time_frames,
};
use framestep_types::Buttons;
use parking_lot::Mutex;

use crate::{Game, daemon::Daemon, step};

const SESSIONS: usize = 64;
const STEPS: usize = 100;
/// The contenders take turns of this many steps, so that a noisy neighbour slows them all alike.
const TURN_STEPS: usize = 10;
const FRAMES: f64 = (SESSIONS * STEPS * STEP_FRAMES as usize) as f64;

pub async fn run(games: &[Game], script: &Script) -> Result<(), Failure> {
    let daemon = Daemon::start()?;
    let client = daemon.new_owner()?;
    let (mut plain_ratios, mut recorded_ratios) = (Vec::new(), Vec::new());
    println!(
        "{:20} {:>10} {:>10} {:>5} {:>10} {:>5}   (frames a second)",
        "game", "core", "gRPC", "", "recorded", ""
    );
    for game in games {
        let [core, plain, recorded] =
            times(&client, game, script).await?.map(|time| FRAMES / time.as_secs_f64());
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

/// Of the bare core, of plain sessions and of recorded ones.
async fn times(client: &Client, game: &Game, script: &Script) -> Result<[Duration; 3], Failure> {
    let mut machine = power_on(&game.path, None)?;
    time_frames(&mut machine, script.warm_up(), Drawing::Agent, Machine::run_plain_frame);
    let mut machines = vec![machine; SESSIONS];
    let checkpoint = game.warmed_up(client, script).await?.save_checkpoint("").await?.checkpoint_id;
    let fork = async |recording| {
        let options = v1::SessionOptions { recording, ..Default::default() };
        let setup = Setup { options, ..Default::default() };
        client.fork_with(&checkpoint, SESSIONS as u32, &setup).await
    };
    let (plain, recorded) = (fork(None).await?, fork(Some(Default::default())).await?);
    let (mut stream, mut times) = (client.step_stream(), [Duration::ZERO; 3]);
    let steps: Vec<_> = script.timed().iter().copied().cycle().take(STEPS).collect();
    for steps in steps.chunks(TURN_STEPS) {
        times[0] += bare(&mut machines, steps);
        times[1] += batched(&mut stream, &plain, steps).await?;
        times[2] += batched(&mut stream, &recorded, steps).await?;
    }
    client.close_all().await?;
    Ok(times)
}

/// Each thread takes the next machine and plays all its steps, so none waits for another.
fn bare(machines: &mut [Machine], steps: &[Buttons]) -> Duration {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let waiting = Mutex::new(machines.iter_mut());
    let play = || {
        for machine in std::iter::from_fn(|| waiting.lock().next()) {
            time_frames(machine, steps, Drawing::Agent, Machine::run_plain_frame);
        }
    };
    let began = Instant::now();
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(play))));
    began.elapsed()
}

async fn batched(
    stream: &mut StepStream,
    sessions: &[Session],
    steps: &[Buttons],
) -> Result<Duration, Failure> {
    let began = Instant::now();
    for &buttons in steps {
        let mut batch = Batch::new();
        for session in sessions {
            batch.step(session, step(buttons));
        }
        stream.send(&batch).await?.into_iter().try_for_each(|result| result.map(drop))?;
    }
    Ok(began.elapsed())
}
