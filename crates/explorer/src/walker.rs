//! A game in play, and what shows in each of its frames.

use framestep_gameboy::{Footprints, Machine};
use framestep_monitor::{ErrorKind, EventKind, FrameEnd, Level, Observations};
use framestep_session::{Scout, pause};
use framestep_types::{Buttons, Input, Location};

use crate::{misses::Misses, plan::Brief};

const FRAMES_PER_PAUSE: u64 = 4;

/// What one frame can show, before its cause is known.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Symptom {
    Error(ErrorKind, Location),
    /// It has no place, since once the stack is there every push is the same error. Only a playtest
    /// sees it.
    StackOutsideRam,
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

    pub fn is_runaway(&self) -> bool {
        matches!(self, Self::Error(kind, _) if kind.is_runaway())
    }
}

#[derive(Clone)]
pub(crate) struct Walker {
    scout: Scout,
    /// Since the start.
    pub frames: u64,
    /// The frames on which the game did not read the pad, and in a playtest those that it dropped.
    unheard: Misses,
    dropped: Misses,
    /// A bit for each condition that has held, and for each that has been told of.
    pub held: u32,
    told: u32,
    /// The whole text of the last `@fail`.
    pub failure: String,
}

impl Walker {
    pub fn at_start(brief: &Brief) -> Self {
        Self {
            scout: brief.start.clone(),
            frames: 0,
            unheard: Misses::default(),
            dropped: Misses::default(),
            held: 0,
            told: 0,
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
        if self.unheard.is_in_play() { self.dropped.count() } else { 0 }
    }

    /// A free guess at [`Self::dropped_frames`]: most games read the pad once for each frame that
    /// they finish.
    pub fn unheard_frames(&self) -> u32 {
        self.unheard.count()
    }

    /// Since the game last read the pad.
    pub fn deaf_frames(&self) -> u32 {
        self.unheard.in_a_row()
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
        let is_lcd_on = self.machine().view().lcd_on();
        self.unheard.note(!seen.pad_read, is_lcd_on);
        for load in &seen.load {
            self.dropped.note(load.end() == FrameEnd::Dropped, is_lcd_on);
        }
        self.symptoms(brief, seen)
    }

    /// Plays inputs whose symptoms are known already.
    pub async fn follow(&mut self, brief: &Brief, inputs: &[Input], draw_last: bool) {
        let last = self.frames + Input::total_frames(inputs);
        for buttons in Input::each_frame(inputs) {
            self.play(brief, buttons, draw_last && self.frames + 1 == last, None).await;
        }
    }

    /// Whether a copy dies within so many frames. Until then it may run and write anything.
    pub async fn runs_away(&self, brief: &Brief, frames: u64) -> bool {
        let (mut copy, buttons) = (self.clone(), self.machine().buttons());
        for _ in 0..frames {
            if copy.play(brief, buttons, false, None).await.iter().any(Symptom::is_runaway) {
                return true;
            }
        }
        false
    }

    pub fn picture(&self) -> Vec<u8> {
        framestep_media::png(self.machine().screen(), 1)
    }

    fn symptoms(&mut self, brief: &Brief, seen: Observations) -> Vec<Symptom> {
        let mut symptoms = Vec::new();
        for error in seen.errors {
            match (error.level, error.kind) {
                (_, ErrorKind::PushOutsideRam) => symptoms.push(Symptom::StackOutsideRam),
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
