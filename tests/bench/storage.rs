//! What checkpoints and recordings cost.

use std::{
    path::Path,
    process::{Command, ExitStatus, Stdio},
    time::{Duration, Instant},
};

use framestep_client::{Batch, HasMoment, v1};
use framestep_gameboy::Machine;
use framestep_hardware::{
    Drawing, Failure, PyBoy, STEP_FRAMES, Script, geometric_mean, median, power_on, time_frames,
};
use framestep_types::Buttons;

use crate::{
    Game,
    daemon::{Daemon, children_cpu_time, status_kib},
    step,
};

const SAVES: usize = 15;
const FORKS: u32 = 1_000;
/// No write makes this true, so `why` goes back to the start, as for a byte that was written only there.
const WHOLE_SEARCH: &[&str] = &["$DD00", "--made-true", "$DD00 > 255"];
const VERIFY_ROUNDS: usize = 3;
const STEPS_AN_HOUR: usize = 9_000;

pub async fn checkpoints(games: &[Game], script: &Script, pyboy: &PyBoy) -> Result<(), Failure> {
    let daemon = Daemon::start()?;
    let client = daemon.new_owner()?;
    let (mut save_ratios, mut fork_ratios) = (Vec::new(), Vec::new());
    println!(
        "{:20} {:>8} {:>10} {:>7} {:>8} {:>10} {:>7}",
        "game", "save ms", "PyBoy ms", "ratio", "fork µs", "PyBoy ms", "ratio"
    );
    for game in games {
        let [their_save, their_load] =
            pyboy.time_states(&game.path, script)?.map(|time| time.as_secs_f64());
        let session = game.warmed_up(&client, script).await?;
        let (mut saves, mut checkpoint) = (Vec::new(), v1::Checkpoint::default());
        for &buttons in &script.timed()[..SAVES] {
            session.step(step(buttons)).await?;
            let began = Instant::now();
            checkpoint = session.save_checkpoint("").await?;
            saves.push(began.elapsed().as_secs_f64());
        }
        let began = Instant::now();
        client.fork(&checkpoint.checkpoint_id, FORKS).await?;
        let (save, fork) = (median(saves), began.elapsed().as_secs_f64() / f64::from(FORKS));
        client.close_all().await?;
        let (save_ratio, fork_ratio) = (their_save / save, their_load / fork);
        println!(
            "{:20} {:8.2} {:10.1} {save_ratio:7.1} {:8.1} {:10.1} {fork_ratio:7.0}",
            game.name,
            save * 1e3,
            their_save * 1e3,
            fork * 1e6,
            their_load * 1e3
        );
        save_ratios.push(save_ratio);
        fork_ratios.push(fork_ratio);
    }
    println!(
        "geometric mean: save {:.1}×, fork {:.0}×",
        geometric_mean(&save_ratios),
        geometric_mean(&fork_ratios)
    );
    Ok(())
}

pub async fn archives(games: &[Game], script: &Script, hours: usize) -> Result<(), Failure> {
    let daemon = Daemon::start()?;
    let client = daemon.new_owner()?;
    let played = script.warm_up().iter().chain(script.timed().iter().cycle());
    let played: Vec<_> = played.copied().take(hours * STEPS_AN_HOUR).collect();
    let max_frames = played.len() as u64 * u64::from(STEP_FRAMES);
    let options = v1::RecordingOptions {
        max_frames,
        max_bytes: 1 << 30,
        max_execution_ms: 90_000_000,
        ..Default::default()
    };
    let mut sessions = Vec::new();
    for game in games {
        sessions.push(client.run(game.boot()?.record_with(options.clone())).await?);
    }
    let began = Instant::now();
    for &buttons in &played {
        let mut batch = Batch::new();
        for session in &sessions {
            batch.step(session, step(buttons));
        }
        client.batch(&batch).await?.into_iter().try_for_each(|result| result.map(drop))?;
    }
    println!(
        "recorded in {:.1} s; the daemon holds {:.0} MiB",
        began.elapsed().as_secs_f64(),
        daemon.resident_kib()? / 1024.0
    );

    let (mut ratios, mut sizes) = (Vec::new(), Vec::new());
    let mut searches = Vec::new();
    println!(
        "{:20} {:>8} {:>10} {:>10} {:>7} {:>9} {:>11}",
        "game", "MiB", "verify s", "core s", "speed", "peak MiB", "why/verify"
    );
    for (game, session) in games.iter().zip(&sessions) {
        let id = session.status().await?.moment().recording_id.clone();
        session.close().await?;
        let (file, archive) =
            (daemon.folder.path().join("run.fsrec"), client.export_recording(&id, false).await?);
        std::fs::write(&file, &archive)?;
        let (machine, mut rounds) = (power_on(&game.path, None)?, Vec::new());
        for _ in 0..VERIFY_ROUNDS {
            rounds.push((
                framestep("verify", &file, &game.path)?.success()?,
                bare(&machine, &played),
            ));
        }
        rounds.sort_by_key(|(cost, core)| (1e6 * core.div_duration_f64(cost.cpu_time)) as u64);
        let (cost, core) = rounds[VERIFY_ROUNDS / 2];
        let verify = cost.cpu_time;
        let why = framestep_with("why", &file, &game.path, WHOLE_SEARCH)?.success()?.cpu_time;
        searches.push(why.div_duration_f64(verify));
        let (size, ratio) =
            (archive.len() as f64 / f64::from(1 << 20), core.div_duration_f64(verify));
        println!(
            "{:20} {size:8.2} {:10.2} {:10.2} {:6.0}% {:9.0} {:11.2}",
            game.name,
            verify.as_secs_f64(),
            core.as_secs_f64(),
            ratio * 100.0,
            cost.peak_mib(),
            why.div_duration_f64(verify)
        );
        ratios.push(ratio);
        sizes.push(size);
    }
    let largest = sizes.iter().copied().fold(0.0, f64::max);
    println!(
        "size: median {:.2} MiB, largest {largest:.2}; speed: geometric mean {:.0}%; why: {:.2} of verify",
        median(sizes),
        geometric_mean(&ratios) * 100.0,
        geometric_mean(&searches)
    );
    Ok(())
}

/// The CPU time of one play. It runs on every core at once as verification does, since cores slow
/// each other down.
fn bare(machine: &Machine, steps: &[Buttons]) -> Duration {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let play = || {
        time_frames(&mut machine.clone(), steps, Drawing::Agent, Machine::run_plain_frame).cpu_time
    };
    std::thread::scope(|scope| {
        let plays: Vec<_> = (0..threads).map(|_| scope.spawn(play)).collect();
        let total: Duration = plays.into_iter().map(|play| play.join().unwrap()).sum();
        total / threads as u32
    })
}

/// Of a whole `framestep` process.
#[derive(Clone, Copy)]
pub struct Cost {
    pub status: ExitStatus,
    pub cpu_time: Duration,
    peak_kib: f64,
}

impl Cost {
    pub fn peak_mib(self) -> f64 {
        self.peak_kib / 1024.0
    }

    pub fn success(self) -> Result<Self, Failure> {
        if self.status.success() {
            Ok(self)
        } else {
            Err(format!("framestep: {}", self.status).into())
        }
    }
}

/// Runs `verify`, `review` or `report` on an archive.
pub fn framestep(subcommand: &str, archive: &Path, rom: &Path) -> Result<Cost, Failure> {
    framestep_with(subcommand, archive, rom, &[])
}

fn framestep_with(
    subcommand: &str,
    archive: &Path,
    rom: &Path,
    more: &[&str],
) -> Result<Cost, Failure> {
    let before = children_cpu_time()?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_framestep"));
    let mut process = command
        .arg(subcommand)
        .arg(archive)
        .args(more)
        .arg("--rom")
        .arg(rom)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let mut peak_kib = 0.0;
    while process.try_wait()?.is_none() {
        peak_kib = status_kib(process.id(), "VmHWM:").unwrap_or(peak_kib);
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(Cost { status: process.wait()?, cpu_time: children_cpu_time()? - before, peak_kib })
}
