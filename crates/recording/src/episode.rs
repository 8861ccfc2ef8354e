//! A branch as an agent would have met it: an action, then what it led to.

use std::{collections::VecDeque, num::NonZeroU32};

use framestep_session::{Action, Game, Session};
use framestep_types::Buttons;

use crate::{Archive, Position, Replay, ReplayError};

/// It begins where the branch's task does, if it has one.
pub struct Episode {
    replay: Replay,
    holds: VecDeque<Hold>,
}

/// Frames of one step, in which the same buttons are held.
struct Hold {
    from: Position,
    frames: u32,
    buttons: Buttons,
    ends_transition: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Transition {
    /// Those of its first frame.
    pub buttons: Buttons,
    pub frames: u32,
    /// The task's, or 0.
    pub reward: f64,
}

impl Episode {
    /// A transition is `frame_skip` frames long, or with `None` one recorded input.
    pub async fn new(
        archive: &Archive,
        game: &Game,
        branch: Option<u32>,
        frame_skip: Option<NonZeroU32>,
    ) -> Result<Self, ReplayError> {
        let branch = archive.journal().branch(branch)?;
        let mut start = branch.position(branch.first_frame())?;
        let mut holds = VecDeque::new();
        let mut frames_so_far = 0;
        for line in branch.outlines(0) {
            let (entry, line) = line?;
            let mut from = Position { entry, offset: 0 };
            if let Action::Task { .. } = line.entry.action {
                (start, frames_so_far) = (from, 0);
                holds.clear();
            }
            for input in line.entry.action.inputs() {
                let mut left = input.frames;
                while left > 0 {
                    let room = frame_skip.map_or(left, |skip| skip.get() - frames_so_far);
                    let frames = left.min(room);
                    let ends_transition = frames == room;
                    holds.push_back(Hold { from, frames, buttons: input.buttons, ends_transition });
                    frames_so_far = if ends_transition { 0 } else { frames_so_far + frames };
                    from.offset += u64::from(frames);
                    left -= frames;
                }
            }
        }
        Ok(Self { replay: Replay::at(archive, game, start).await?, holds })
    }

    /// After the latest transition.
    pub fn session(&self) -> &Session {
        self.replay.session()
    }

    /// `None` at the end.
    pub async fn advance(&mut self) -> Result<Option<Transition>, ReplayError> {
        let Some(&Hold { buttons, .. }) = self.holds.front() else { return Ok(None) };
        let mut transition = Transition { buttons, frames: 0, reward: 0.0 };
        while let Some(Hold { from, frames, ends_transition, .. }) = self.holds.pop_front() {
            // A restore on the way sets the total back, and that is no reward.
            self.replay.seek(from).await?;
            let before = self.total_reward();
            self.replay.seek(Position { offset: from.offset + u64::from(frames), ..from }).await?;
            transition.frames += frames;
            transition.reward += self.total_reward() - before;
            if ends_transition {
                break;
            }
        }
        Ok(Some(transition))
    }

    fn total_reward(&self) -> f64 {
        self.session().task().map_or(0.0, |(_, progress)| progress.total_reward)
    }
}
