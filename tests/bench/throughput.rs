//! What the daemon and gRPC cost beside the bare core, by the wall clock on all cores.

use std::time::{Duration, Instant};

use framestep_client::{Batch, Client, Session, Setup, StepStream, v1};
use framestep_gameboy::{Boot, Machine};
use framestep_hardware::{
    Drawing, Failure, STEP_FRAMES, Script, geometric_mean, power_on, time_frames,
};
use framestep_session::{Command, Session as LocalSession, Step, complete};
use framestep_types::Buttons;
use parking_lot::Mutex;

use crate::{Game, daemon::Daemon, inputs, step};

const SESSIONS: usize = 64;
const STEPS: usize = 100;
/// The contenders take turns of this many steps, so that a noisy neighbour slows them all alike.
const TURN_STEPS: usize = 10;
const FRAMES: f64 = (SESSIONS * STEPS * STEP_FRAMES as usize) as f64;

const CONTENDERS: [&str; 3] = ["in process", "gRPC", "recorded"];

pub async fn run(games: &[Game], script: &Script) -> Result<(), Failure> {
    let daemon = Daemon::start()?;
    let client = daemon.new_owner()?;
    let mut ratios = CONTENDERS.map(|_| Vec::new());
    let titles = CONTENDERS.map(|title| format!("{title:>16}")).concat();
    println!("{:20} {:>10}{titles}   (frames a second)", "game", "core");
    for game in games {
        let [core, speeds @ ..] =
            times(&client, game, script).await?.map(|time| FRAMES / time.as_secs_f64());
        print!("{:20} {core:10.0}", game.name);
        for (speed, ratios) in speeds.into_iter().zip(&mut ratios) {
            let percent = 100.0 * speed / core;
            print!(" {speed:10.0} {percent:3.0}%");
            ratios.push(percent);
        }
        println!();
    }
    let means = ratios.map(|ratios| format!("{:15.0}%", geometric_mean(&ratios))).concat();
    println!("{:31}{means}", "geometric mean");
    Ok(())
}

/// Of the bare core, and of each contender.
async fn times(client: &Client, game: &Game, script: &Script) -> Result<[Duration; 4], Failure> {
    let mut machine = power_on(&game.path, None)?;
    let loaded =
        framestep_session::Game { rom: machine.rom().clone(), symbols: Default::default() };
    let mut session = LocalSession::boot(&loaded, Boot::fresh(machine.model()), Vec::new())?;
    script.warm_up().iter().for_each(|&buttons| play(&mut session, buttons));
    let local: Vec<_> = (0..SESSIONS).map(|_| Mutex::new(session.clone())).collect();
    time_frames(&mut machine, script.warm_up(), Drawing::Agent, Machine::run_plain_frame);
    let mut machines = vec![machine; SESSIONS];
    let checkpoint = game.warmed_up(client, script).await?.save_checkpoint("").await?.checkpoint_id;
    let fork = async |recording| {
        let options = v1::SessionOptions { recording, ..Default::default() };
        let setup = Setup { options, ..Default::default() };
        client.fork_with(&checkpoint, SESSIONS as u32, &setup).await
    };
    let (plain, recorded) = (fork(None).await?, fork(Some(Default::default())).await?);
    let (mut stream, mut times) = (client.step_stream(), [Duration::ZERO; 4]);
    let steps: Vec<_> = script.timed().iter().copied().cycle().take(STEPS).collect();
    for steps in steps.chunks(TURN_STEPS) {
        times[0] += bare(&mut machines, steps);
        times[1] += in_process(&local, steps);
        times[2] += batched(&mut stream, &plain, steps).await?;
        times[3] += batched(&mut stream, &recorded, steps).await?;
    }
    client.close_all().await?;
    Ok(times)
}

/// Each thread takes the next machine and plays all its steps, so none waits for another.
fn bare(machines: &mut [Machine], steps: &[Buttons]) -> Duration {
    on_every_core(machines.iter_mut(), |machine| {
        time_frames(machine, steps, Drawing::Agent, Machine::run_plain_frame);
    })
}

/// What no daemon can beat: sessions in a batch's order, with no call, actor or wait between steps.
fn in_process(sessions: &[Mutex<LocalSession>], steps: &[Buttons]) -> Duration {
    let items = steps.iter().flat_map(|&buttons| sessions.iter().map(move |it| (it, buttons)));
    on_every_core(items, |(session, buttons)| play(&mut session.lock(), buttons))
}

fn play(session: &mut LocalSession, buttons: Buttons) {
    let step = Command::Step(Box::new(Step::of(inputs(buttons).into())));
    *session = complete(session.execute(step, |_| None)).expect("nothing refuses a step").session;
}

fn on_every_core<T>(items: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) -> Duration {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let waiting = Mutex::new(items);
    let serve = || std::iter::from_fn(|| waiting.lock().next()).for_each(&work);
    let began = Instant::now();
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(serve))));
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
