//! Bounded load from many owners, and how the daemon bore it.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use framestep_client::{Batch, Boot, Client, Session, Step};
use framestep_toolkit::owner::delete_stored;
use framestep_types::{Button, Buttons, Input};
use futures::future::{join_all, try_join_all};

use crate::{interrupt::unless_ctrl_c, prelude::*};

const LONGEST: Duration = Duration::from_secs(3_600);

#[derive(clap::Args)]
pub struct Bench {
    /// The game to play [default: the demo game]
    rom: Option<PathBuf>,
    /// Owners that play at once, each on a connection of its own
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=1024))]
    owners: u16,
    /// Sessions of each owner
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=4096))]
    sessions: u16,
    /// How long to play, up to 1h
    #[arg(long, default_value = "10s", value_parser = parse::duration)]
    duration: Duration,
    /// Frames in each step
    #[arg(long, default_value_t = 24, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// PNG pictures to ask for with each step
    #[arg(long, default_value_t = 0)]
    samples: u32,
    /// Step all of an owner's sessions in one call
    #[arg(long)]
    batch: bool,
    /// Record the sessions; the recordings are deleted afterwards
    #[arg(long)]
    record: bool,
}

#[derive(Default)]
struct Tally {
    steps: u64,
    frames: u64,
    /// Of each call.
    latencies: Vec<Duration>,
}

impl Tally {
    fn add(mut self, other: Self) -> Self {
        self.latencies.extend(other.latencies);
        Self { steps: self.steps + other.steps, frames: self.frames + other.frames, ..self }
    }

    /// By nearest rank, of latencies that are sorted.
    fn percentile_ms(&self, fraction: f64) -> f64 {
        let rank = (fraction * self.latencies.len() as f64).ceil() as usize;
        self.latencies[rank.max(1) - 1].as_secs_f64() * 1e3
    }
}

impl Bench {
    pub async fn run(self, context: &Context) -> Result<Output> {
        if self.duration.is_zero() || self.duration > LONGEST {
            return Err(Failure::usage("--duration must be above 0 and at most 1h"));
        }
        let daemon = context.own_daemon().await?;
        let owners =
            (0..self.owners).map(|_| daemon.new_connection(context)).collect::<Result<Vec<_>>>()?;
        let output = unless_ctrl_c(self.measure(&owners)).await;
        let cleaned: Result<Vec<()>> =
            join_all(owners.iter().map(clean_up)).await.into_iter().collect();
        output.and_then(|output| cleaned.map(|_| output))
    }

    async fn measure(&self, owners: &[Client]) -> Result<Output> {
        let opened = join_all(owners.iter().map(|owner| self.open_sessions(owner))).await;
        let opened = opened.into_iter().collect::<Result<Vec<_>>>()?;
        let together = if self.batch { self.sessions.into() } else { 1 };
        let began = Instant::now();
        let players = opened.iter().flat_map(|sessions| sessions.chunks(together));
        let tallies =
            try_join_all(players.map(|sessions| self.play(sessions, began + self.duration)))
                .await?;
        let seconds = began.elapsed().as_secs_f64();
        let mut tally = tallies.into_iter().fold(Tally::default(), Tally::add);
        tally.latencies.sort_unstable();

        let sessions = usize::from(self.owners) * usize::from(self.sessions);
        let steps = tally.steps as f64 / seconds;
        let frames = tally.frames as f64 / seconds;
        let [p50, p95, p99, max] =
            [0.5, 0.95, 0.99, 1.0].map(|fraction| tally.percentile_ms(fraction));
        let json = json!({
            "owners": self.owners, "sessions": sessions, "seconds": seconds, "calls": tally.latencies.len(),
            "steps": tally.steps, "frames": tally.frames, "steps_per_second": steps, "frames_per_second": frames,
            "latency": {"p50_ms": p50, "p95_ms": p95, "p99_ms": p99, "max_ms": max},
        });
        let text = format!(
            "{sessions} sessions of {} owners, for {seconds:.1} s\n\
             throughput  {steps:.0} steps and {frames:.0} frames a second\n\
             each call   p50 {p50:.2} ms, p95 {p95:.2} ms, p99 {p99:.2} ms, worst {max:.2} ms",
            self.owners
        );
        Ok(Output::new(json, text))
    }

    async fn open_sessions(&self, owner: &Client) -> Result<Vec<Session>> {
        let mut boot =
            self.rom.as_ref().map_or_else(|| Boot::new(framestep_demo::ROM), Boot::from_path);
        if self.record {
            let limits = owner.limits().await?;
            boot = boot.record_with(v1::RecordingOptions {
                max_frames: limits.max_recording_frames,
                max_bytes: limits.max_recording_bytes,
                max_execution_ms: limits.max_recording_seconds * 1000,
                ..Default::default()
            });
        }
        let mut sessions = Vec::new();
        for _ in 0..self.sessions {
            sessions.push(owner.run(boot.clone().label("purpose", "bench")).await?);
        }
        Ok(sessions)
    }

    /// One call at a time, and at least one.
    async fn play(&self, sessions: &[Session], until: Instant) -> Result<Tally> {
        let right = Buttons::NONE.with(Button::Right);
        let moves = [Buttons::NONE.with(Button::Start), right, right.with(Button::A), right];
        let mut tally = Tally::default();
        for buttons in moves.into_iter().cycle() {
            let step = Step::new(Input { buttons, frames: self.frames }).samples(self.samples);
            let began = Instant::now();
            if self.batch {
                let mut batch = Batch::new();
                for session in sessions {
                    batch.step(session, step.clone());
                }
                for result in sessions[0].client().batch(&batch).await? {
                    tally.frames += result?.into_step().map_or(0, |reply| reply.advanced_frames);
                }
            } else {
                tally.frames += sessions[0].step(step).await?.advanced_frames;
            }
            tally.steps += sessions.len() as u64;
            tally.latencies.push(began.elapsed());
            if Instant::now() >= until {
                break;
            }
        }
        Ok(tally)
    }
}

async fn clean_up(owner: &Client) -> Result<()> {
    owner.close_all().await?;
    Ok(delete_stored(owner).await?)
}
