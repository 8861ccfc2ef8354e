//! A game and its past, and the ways to play that past which the questions share.

use std::ops::RangeInclusive;

use framestep_api::v1;
use framestep_gameboy::Machine;
use framestep_recording::ReplayError;
use framestep_session::Game;

use crate::{
    DebugError, Result, Source,
    names::Names,
    stretch::{Unwatched, Watcher},
};

/// Two hours of play.
pub const DEFAULT_MAX_FRAMES: u64 = 432_000;

/// How far back a replay begins only to see the calls that were open already: ten minutes.
pub(crate) const BACKTRACE_FRAMES: u64 = 36_000;

/// Answers questions about one run. The ids and the branch in a request are for whoever builds it.
#[derive(Clone)]
pub struct Debugger {
    pub game: Game,
    pub source: Source,
    /// The most frames that one answer looks at.
    pub max_frames: u64,
    /// Whether a search may use every core. It then blocks between its pauses.
    pub parallel: bool,
}

impl Debugger {
    pub(crate) fn names(&self) -> Names<'_> {
        Names::of(&self.game)
    }

    /// A frame of the source. `None` is its last.
    pub(crate) fn frame(&self, frame: Option<u64>) -> Result<u64> {
        let (first, last) = self.source.frames()?.into_inner();
        let frame = frame.unwrap_or(last);
        if (first..=last).contains(&frame) {
            return Ok(frame);
        }
        let hint = match self.source {
            Source::Stretches(_) if frame < first => "; record a session to keep all of its play",
            _ => "",
        };
        let cause =
            format!("frame {frame} is outside this run, which has frames {first} to {last}{hint}");
        Err(ReplayError::OutOfRange(cause).into())
    }

    /// The frames asked for. With no start, they go back as far as the source and the limit allow.
    pub(crate) fn frames(&self, range: v1::FrameRange) -> Result<RangeInclusive<u64>> {
        let to = self.frame(range.to_frame)?;
        let from = match range.from_frame {
            Some(from) => self.frame(Some(from))?,
            None => self.look_back(to, self.max_frames)?,
        };
        match to.checked_sub(from) {
            None => {
                Err(DebugError::invalid(format!("the frames from {from} to {to} run backwards")))
            }
            Some(asked) if asked > self.max_frames => {
                Err(DebugError::TooManyFrames { asked, limit: self.max_frames })
            }
            Some(_) => Ok(from..=to),
        }
    }

    /// The frame that lies `frames` before `frame`, or the source's first.
    pub(crate) fn look_back(&self, frame: u64, frames: u64) -> Result<u64> {
        Ok(frame.saturating_sub(frames).max(*self.source.frames()?.start()))
    }

    /// Plays from the last kept state that is not after the first of `frames`, to the end of the last.
    pub(crate) async fn play(
        &self,
        frames: RangeInclusive<u64>,
        watcher: &mut impl Watcher,
    ) -> Result<(Machine, v1::Searched)> {
        let to = *frames.end();
        let stretches = self.source.stretches(&self.game, frames).await?;
        let mut machine = stretches[0].machine()?;
        let searched = self.searched(stretches[0].first_frame()..=to, machine.cycles() == 0)?;
        for stretch in &stretches {
            if stretch.play(&mut machine, to, watcher).await?.is_break() {
                break;
            }
        }
        Ok((machine, searched))
    }

    pub(crate) fn searched(
        &self,
        frames: RangeInclusive<u64>,
        from_power_on: bool,
    ) -> Result<v1::Searched> {
        let (from_frame, to_frame) = frames.into_inner();
        let has_earlier_frames = *self.source.frames()?.start() < from_frame;
        Ok(v1::Searched { from_frame, to_frame, from_power_on, has_earlier_frames })
    }

    /// The machine at the end of a frame, which is not drawn, and that frame's number.
    pub(crate) async fn machine_at(&self, frame: Option<u64>) -> Result<(Machine, u64)> {
        let frame = self.frame(frame)?;
        Ok((self.play(frame..=frame, &mut Unwatched).await?.0, frame))
    }
}

/// A count from a request, in which 0 stands for `default`.
pub(crate) fn count(name: &str, asked: u32, default: u32, most: u32) -> Result<usize> {
    match asked {
        0 => Ok(default as usize),
        _ if asked <= most => Ok(asked as usize),
        _ => Err(DebugError::invalid(format!("{name} is {asked}; the most is {most}"))),
    }
}
