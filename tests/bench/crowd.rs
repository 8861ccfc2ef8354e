//! What neighbours cost: thousands of open sessions, and long steps beside short ones.

use std::time::Instant;

use framestep_client::{Batch, Client, Session, Step};
use framestep_hardware::{Failure, STEP_FRAMES, Script, median};
use framestep_types::Buttons;
use futures::future::try_join_all;

use crate::{Game, daemon::Daemon, step};

const FEW: usize = 100;
const MANY: usize = 10_000;

async fn step_all(client: &Client, sessions: &[Session], buttons: Buttons) -> Result<(), Failure> {
    let mut batch = Batch::new();
    for session in sessions {
        batch.step(session, step(buttons));
    }
    Ok(client.batch(&batch).await?.into_iter().try_for_each(|result| result.map(drop))?)
}

/// The daemon's CPU time in µs for a step, when each session takes the same steps in batches of a hundred.
async fn cost(
    daemon: &Daemon,
    client: &Client,
    sessions: &[Session],
    steps: &[Buttons],
) -> Result<f64, Failure> {
    let before = daemon.cpu_time()?;
    for &buttons in steps {
        for hundred in sessions.chunks(FEW) {
            step_all(client, hundred, buttons).await?;
        }
    }
    Ok(daemon.cpu_time()?.saturating_sub(before).as_secs_f64() * 1e6
        / (sessions.len() * steps.len()) as f64)
}

pub async fn sessions(game: &Game, script: &Script) -> Result<(), Failure> {
    let daemon = Daemon::start()?;
    let (client, steps) = (daemon.new_owner()?, &script.timed()[..2]);
    let checkpoint =
        game.warmed_up(&client, script).await?.save_checkpoint("").await?.checkpoint_id;
    client.close_all().await?;
    let empty_kib = daemon.resident_kib()?;
    let mut costs = Vec::new();
    for _ in 0..15 {
        costs.push(
            cost(&daemon, &client, &client.fork(&checkpoint, FEW as u32).await?, steps).await?,
        );
        client.close_all().await?;
    }
    let mut sessions = Vec::new();
    while sessions.len() < MANY {
        sessions.extend(client.fork(&checkpoint, 1_000).await?);
    }
    // Forks share one state until they move, so memory is read after they all have.
    let (few, many) = (median(costs), cost(&daemon, &client, &sessions, steps).await?);

    let each_kib = (daemon.resident_kib()? - empty_kib) / MANY as f64;
    let idle = daemon.idle_load().await?;
    println!(
        "{}: {each_kib:.0} KiB a session, with the cartridge RAM of those that wrote to it",
        game.name
    );
    println!("idle with {MANY} open: {:.3}% of a core", idle * 100.0);
    println!(
        "CPU a step: {few:.0} µs with {FEW} open, {many:.0} µs with {MANY}: {:.2}×",
        many / few
    );
    Ok(())
}

/// In µs, over the same frames each time.
async fn median_latency(session: &Session, checkpoint: &str, frames: u32) -> Result<f64, Failure> {
    session.restore(checkpoint).await?;
    let (mut latencies, input) = (Vec::new(), format!("none:{frames}"));
    for _ in 0..400 {
        let began = Instant::now();
        session.step(&*input).await?;
        latencies.push(began.elapsed().as_secs_f64() * 1e6);
    }
    Ok(median(latencies))
}

/// Measures while `count` sessions of one other owner are each in a step that outlasts the measuring.
async fn beside<T>(
    daemon: &Daemon,
    checkpoint: &str,
    count: u32,
    measure: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let neighbour = daemon.new_owner()?;
    let sessions = neighbour.fork(checkpoint, count).await?;
    let mut batch = Batch::new();
    for session in &sessions {
        batch.step(session, Step::new(&*"none:3600 ".repeat(60)));
    }
    let measured = async {
        while !sessions[sessions.len() - 1].status().await?.busy {}
        let measured = measure.await;
        try_join_all(sessions.iter().map(Session::close)).await?;
        measured
    };
    let (steps, measured) = tokio::join!(neighbour.batch(&batch), measured);
    let cancelled = |reply: framestep_client::BatchReply| {
        reply.into_step().is_some_and(|step| step.advanced_frames < 216_000)
    };
    if !steps?.into_iter().all(|result| result.is_ok_and(cancelled)) {
        return Err("a long step ended before the measuring did".into());
    }
    measured
}

pub async fn latency(game: &Game, script: &Script) -> Result<(), Failure> {
    let daemon = Daemon::start()?;
    let session = game.warmed_up(&daemon.new_owner()?, script).await?;
    let checkpoint = session.save_checkpoint("").await?.checkpoint_id;
    for (frames, neighbours) in [(1, 64), (STEP_FRAMES, 64), (STEP_FRAMES, 1_000)] {
        let idle = median_latency(&session, &checkpoint, frames).await?;
        let busy =
            beside(&daemon, &checkpoint, neighbours, median_latency(&session, &checkpoint, frames))
                .await?;
        println!(
            "{}: a {frames}-frame step takes {idle:.0} µs idle and {busy:.0} µs beside {neighbours} long steps: {:.2}×",
            game.name,
            busy / idle
        );
    }
    Ok(())
}
