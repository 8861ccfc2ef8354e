//! A game in play, and what shows in each of its frames.

use framestep_gameboy::{Footprints, Machine};
use framestep_monitor::{ErrorKind, EventKind, FrameEnd, Level, Observations};
use framestep_session::{Scout, pause};
use framestep_types::{Buttons, Input, Location};

use crate::{plan::Brief, route::each_frame};

const FRAMES_PER_PAUSE: u64 = 4;
/// Dropped frames are counted over a second.
pub(crate) const SLOWDOWN_FRAMES: u32 = 60;
/// A game that drops more in a row is loading.
const LONGEST_STUTTER: u32 = 7;

/// What one frame can show, before its cause is known.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Symptom {
    Error(ErrorKind, Location),
    /// A hang that is not proved.
    Stall(Location),
    /// An `@fail`'s text less its digits, which are most often values.
    Fail(String),
    /// These two have the index of their condition.
    Broken(usize),
    Goal(usize),
}

impl Symptom {
    pub fn is_fatal(&self) -> bool {
        matches!(self, Self::Error(kind, _) if kind.is_fatal())
    }

    pub fn needs_playtest(&self) -> bool {
        matches!(self, Self::Error(ErrorKind::PushOutsideRam, _))
    }
}

#[derive(Clone)]
pub(crate) struct Walker {
    scout: Scout,
    /// Since the start.
    pub frames: u64,
    /// Since the game last read the pad.
    pub deaf_frames: u32,
    /// A bit for each condition that has held, and for each that has been told of.
    pub held: u32,
    told: u32,
    /// A bit for each recent frame that was dropped, and how many are being dropped now.
    dropped: u64,
    dropping: u32,
    /// The whole text of the last `@fail`.
    pub failure: String,
}

impl Walker {
    pub fn at_start(brief: &Brief) -> Self {
        Self {
            scout: brief.start.clone(),
            frames: 0,
            deaf_frames: 0,
            held: 0,
            told: 0,
            dropped: 0,
            dropping: 0,
            failure: String::new(),
        }
    }

    /// One that also times frames, and sees every runtime error.
    pub fn in_playtest(mut self) -> Self {
        self.scout.set_playtest(true);
        self
    }

    pub fn machine(&self) -> &Machine {
        self.scout.machine()
    }

    /// The value of what is maximized, if it is a finite number.
    pub fn score(&self, brief: &Brief) -> Option<f64> {
        let score = self.scout.conditions()[brief.maximize?].value().as_f64();
        score.is_finite().then_some(score)
    }

    /// In a playtest, how many frames of the last second were dropped during play.
    pub fn dropped_frames(&self) -> u32 {
        (self.dropped << (u64::BITS - SLOWDOWN_FRAMES)).count_ones()
    }

    pub async fn play(
        &mut self,
        brief: &Brief,
        buttons: Buttons,
        draw: bool,
        footprints: Option<&mut Footprints>,
    ) -> Vec<Symptom> {
        if self.frames.is_multiple_of(FRAMES_PER_PAUSE) {
            pause().await;
        }
        let seen = self.scout.play(buttons, draw, footprints);
        self.frames += 1;
        self.deaf_frames = if seen.pad_read { 0 } else { self.deaf_frames.saturating_add(1) };
        seen.load.iter().for_each(|load| self.time_frame(load.end()));
        self.symptoms(brief, seen)
    }

    /// Plays inputs whose symptoms are known already.
    pub async fn follow(&mut self, brief: &Brief, inputs: &[Input], draw_last: bool) {
        let last = self.frames + Input::total_frames(inputs);
        for buttons in each_frame(inputs) {
            self.play(brief, buttons, draw_last && self.frames + 1 == last, None).await;
        }
    }

    pub fn picture(&self) -> Vec<u8> {
        framestep_media::png(self.machine().screen(), 1)
    }

    fn time_frame(&mut self, end: FrameEnd) {
        self.dropped <<= 1;
        let run = std::mem::take(&mut self.dropping);
        match end {
            FrameEnd::Dropped => self.dropping = run.saturating_add(1),
            FrameEnd::Finished if run <= LONGEST_STUTTER && self.deaf_frames <= run => {
                self.dropped |= ((1 << run) - 1) << 1;
            }
            _ => {}
        }
    }

    fn symptoms(&mut self, brief: &Brief, seen: Observations) -> Vec<Symptom> {
        let mut symptoms = Vec::new();
        for error in seen.errors {
            match (error.level, error.kind) {
                (Level::Error, kind) => symptoms.push(Symptom::Error(kind, error.location)),
                (_, ErrorKind::Hang) => symptoms.push(Symptom::Stall(error.location)),
                _ => {}
            }
        }
        // What a crashed game leaves in memory, or prints, means nothing.
        if let Some(fatal) = symptoms.iter().find(|symptom| symptom.is_fatal()) {
            return vec![fatal.clone()];
        }
        for event in seen.events.into_iter().filter(|event| event.kind == EventKind::Fail) {
            symptoms.push(Symptom::Fail(event.text.replace(|c: char| c.is_ascii_digit(), "")));
            self.failure = event.text;
        }
        for (index, condition) in self.scout.conditions()[..brief.invariants.end].iter().enumerate()
        {
            let (bit, holds) = (1 << index, condition.holds());
            self.held |= if holds { bit } else { 0 };
            let symptom = match brief.goals.contains(&index) {
                true => holds.then_some(Symptom::Goal(index)),
                false => (!holds && self.held & bit != 0).then_some(Symptom::Broken(index)),
            };
            if symptom.is_some() && self.told & bit == 0 {
                self.told |= bit;
                symptoms.extend(symptom);
            }
        }
        symptoms
    }
}
