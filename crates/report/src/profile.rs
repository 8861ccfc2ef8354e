//! Replays the worst moments, to picture them and to name the functions that ran long.

use std::{collections::BTreeMap, ops::RangeInclusive};

use framestep_gameboy::play_partner;
use framestep_monitor::{FunctionTime, Profiler};
use framestep_recording::{Archive, Branch, Doubts, Position, Replay, ReplayError};
use framestep_session::{Game, Session, Step, complete};
use framestep_types::Buttons;
use serde::Serialize;

use crate::frames::rounded;

/// Of a long stall, only this much is profiled.
const MAX_PROFILED_FRAMES: u64 = 30;
/// Run first, so that the profiler knows the calls in progress.
const WARM_UP_FRAMES: u64 = 2;
const MAX_FUNCTIONS: usize = 8;
const LEAST_PERCENT: f64 = 3.0;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Function {
    pub name: String,
    /// Its busiest instruction.
    pub location: String,
    /// In its own instructions, and as a share of all that was profiled.
    pub self_ms: f64,
    pub self_percent: f64,
    /// With what it called.
    pub total_ms: f64,
    pub total_percent: f64,
}

pub(crate) struct Replayer<'a> {
    pub archive: &'a Archive,
    pub branch: &'a Branch<'a>,
    pub game: &'a Game,
    pub doubts: Doubts,
    pub replay: Option<Replay>,
}

impl Replayer<'_> {
    fn seek(&mut self, target: Position) -> Result<&Session, ReplayError> {
        let replay = match self.replay.take() {
            Some(replay) => replay,
            None => Replay::for_viewing(self.archive, self.game, target, &self.doubts)?,
        };
        let replay = self.replay.insert(replay);
        complete(replay.seek(target))?;
        Ok(replay.session())
    }

    /// Each frame is profiled on a copy of the replayed machine, so it starts from the true state
    /// even after a poke or a reboot.
    pub fn profile(
        &mut self,
        frames: RangeInclusive<u64>,
    ) -> Result<Vec<FunctionTime>, ReplayError> {
        let (first, last) = frames.into_inner();
        let mut profiler = Profiler::new(self.game.symbols.clone());
        let from = first.saturating_sub(WARM_UP_FRAMES).max(self.branch.first_frame() + 1);
        for frame in from..=last.min(first + MAX_PROFILED_FRAMES - 1) {
            let before = match self.branch.position(frame)? {
                Position { entry, offset: ..=1 } => {
                    self.archive.journal().try_end_of(entry.saturating_sub(1))?
                }
                Position { entry, offset } => Position { entry, offset: offset - 1 },
            };
            let session = self.seek(before)?.clone();
            let mut machine = session.machine().clone();
            let held = self.branch.try_held(frame)?.unwrap_or_default();
            let mut frames = 1;
            if let Some(partner) = session.partner() {
                let pair = [&mut machine, &mut partner.machine().clone()];
                let held = [held, self.partner_held(frame)?];
                frames = play_partner(session.console(), pair, held).expect("a session's pair");
            } else {
                machine.set_buttons(held);
            }
            if frame == first {
                profiler.clear();
            }
            (0..frames).for_each(|_| profiler.run_frame(&mut machine));
        }
        Ok(profiler.functions())
    }

    fn partner_held(&self, frame: u64) -> Result<Buttons, ReplayError> {
        let Position { entry, offset } = self.branch.position(frame)?;
        let line = self.archive.journal().line(entry)?;
        let step = Step::replaying(&line.entry, offset.saturating_sub(1), 1).turned();
        Ok(step.inputs.first().map_or(Buttons::NONE, |input| input.buttons))
    }

    pub fn picture(&mut self, frame: u64) -> Result<Vec<u8>, ReplayError> {
        Ok(framestep_media::png(self.seek(self.branch.position(frame)?)?.machine().screen(), 1))
    }
}

/// Sums by name, and keeps those that took much time themselves or most of it with their calls.
pub(crate) fn longest(times: &[FunctionTime]) -> Vec<Function> {
    let mut sums = BTreeMap::<&str, FunctionTime>::new();
    for time in times {
        let sum = sums.entry(&time.name).or_insert(FunctionTime {
            self_ms: 0.0,
            total_ms: 0.0,
            ..time.clone()
        });
        (sum.self_ms, sum.total_ms) = (sum.self_ms + time.self_ms, sum.total_ms + time.total_ms);
    }
    let whole: f64 = times.iter().map(|time| time.self_ms).sum();
    let function = |sum: FunctionTime| Function {
        name: sum.name,
        location: sum.location.to_string(),
        self_ms: rounded(sum.self_ms),
        self_percent: rounded(100.0 * sum.self_ms / whole),
        total_ms: rounded(sum.total_ms),
        total_percent: rounded(100.0 * sum.total_ms / whole),
    };
    let (mut busy, mut callers): (Vec<_>, Vec<_>) = sums
        .into_values()
        .map(function)
        .partition(|function| function.self_percent >= LEAST_PERCENT);
    busy.sort_by(|a, b| b.self_ms.total_cmp(&a.self_ms));
    busy.truncate(MAX_FUNCTIONS);
    callers.retain(|function| function.total_percent >= 50.0);
    callers.sort_by(|a, b| a.total_ms.total_cmp(&b.total_ms));
    busy.into_iter().chain(callers).collect()
}
