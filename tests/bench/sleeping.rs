//! A hundred thousand sessions that have each stepped, and then idle.

use std::time::{Duration, Instant};

use framestep_client::{Batch, Client, HasMoment, Session};
use framestep_gameboy::Machine;
use framestep_hardware::{Drawing, Failure, Script, median, power_on, time_frames};
use framestep_types::Buttons;

use crate::{Game, daemon::Daemon, step};

const SESSIONS: usize = 100_000;
const BATCH: usize = 1_000;
const SAMPLED: usize = 1_000;

pub async fn run(game: &Game, script: &Script) -> Result<(), Failure> {
    let mut daemon = Daemon::start()?;
    let client = daemon.new_owner()?;
    let first = game.warmed_up(&client, script).await?;
    let checkpoint = first.save_checkpoint("").await?.checkpoint_id;
    first.close().await?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut sessions = Vec::new();
    while sessions.len() < SESSIONS {
        let mut batch = Batch::new();
        for session in client.fork(&checkpoint, BATCH as u32).await? {
            let buttons = Buttons::from_bits(random.u8(..));
            batch.step(&session, step(buttons));
            sessions.push((session, buttons));
        }
        client.batch(&batch).await?.into_iter().try_for_each(|result| result.map(drop))?;
    }
    report("asleep", &daemon, &client).await?;
    let [stop, start] = daemon.restart()?;
    println!("stopped in {stop:.1?} and started in {start:.1?}");
    report("after the restart", &daemon, &client).await?;

    let mut warm = power_on(&game.path, None)?;
    time_frames(&mut warm, script.warm_up(), Drawing::Agent, Machine::run_plain_frame);
    random.shuffle(&mut sessions);
    let mut added = Vec::new();
    for (session, buttons) in &sessions[..SAMPLED] {
        added.push(look(session).await? - look(session).await?);
        let mut machine = warm.clone();
        time_frames(&mut machine, &[*buttons; 2], Drawing::Agent, Machine::run_plain_frame);
        let reply = session.step(step(*buttons)).await?;
        let expected = [machine.state_digests().whole, machine.screen().digest()];
        if [&reply.moment().state_digest, &reply.moment().screen_digest]
            != expected.map(|digest| digest.to_string()).each_ref()
        {
            return Err(format!("session {} differs from the bare core", session.id()).into());
        }
    }
    println!("{SAMPLED} went on as the bare core does; waking added {:.0} µs", median(added));
    Ok(())
}

/// The µs that a call takes which needs the machine and does nothing with it.
async fn look(session: &Session) -> Result<f64, Failure> {
    let began = Instant::now();
    session.observe_with(Default::default()).await?;
    Ok(began.elapsed().as_secs_f64() * 1e6)
}

async fn report(when: &str, daemon: &Daemon, client: &Client) -> Result<(), Failure> {
    while client.node().await?.sleeping_sessions < SESSIONS as u64 {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    // Giving memory back is part of falling asleep, and not of idling.
    tokio::time::sleep(Duration::from_secs(5)).await;
    let idle = daemon.idle_load().await? * 100.0;
    let [now, peak] = [daemon.resident_kib()?, daemon.peak_kib()?].map(|kib| kib / 1024.0);
    println!("{SESSIONS} {when}: {now:.0} MiB ({peak:.0} at the peak), {idle:.3}% of a core");
    Ok(())
}
