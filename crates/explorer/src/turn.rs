//! A piece of an exploration that any thread can play.

use std::sync::{Arc, atomic::AtomicBool};

use crate::{
    examine::{Examiner, Finding},
    log::Log,
    plan::Brief,
    shrink::shrink,
    sighting::Sighting,
    trip::Trip,
};

pub struct Turn {
    pub(crate) brief: Arc<Brief>,
    pub(crate) task: Task,
}

pub(crate) enum Task {
    Trip(Trip, Purpose),
    Examine { sighting: Sighting, found_after_frames: u64 },
    Shrink { index: usize, finding: Box<Finding>, budget: u64, is_cut_short: Arc<AtomicBool> },
}

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// It holds `reserved` frames of the budget until it is back. A long run has an age.
    Search { reserved: u64, run_age: Option<u32> },
    /// It plays this piece of the plan's routes.
    Replay(usize),
}

/// What a [`Turn`] brings back.
pub struct Outcome(pub(crate) Report);

pub(crate) enum Report {
    Trip(Box<Log>, Purpose),
    Examined { finding: Option<Box<Finding>>, frames: u64 },
    Shrunk { index: usize, finding: Box<Finding>, frames: u64 },
}

impl Turn {
    /// Waits on nothing but [`pause`](framestep_session::pause).
    pub async fn play(self) -> Outcome {
        let mut examiner = Examiner { brief: &self.brief, frames: 0 };
        Outcome(match self.task {
            Task::Trip(trip, purpose) => Report::Trip(trip.play(&self.brief).await.into(), purpose),
            Task::Examine { sighting, found_after_frames } => {
                let mut finding = examiner.look_into(sighting).await;
                finding
                    .iter_mut()
                    .for_each(|it| it.discovery.found_after_frames = found_after_frames);
                Report::Examined { finding: finding.map(Box::new), frames: examiner.frames }
            }
            Task::Shrink { index, finding, budget, is_cut_short } => {
                let finding = shrink(&mut examiner, *finding, budget, &is_cut_short).await.into();
                Report::Shrunk { index, finding, frames: examiner.frames }
            }
        })
    }
}
