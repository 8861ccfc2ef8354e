//! Something worth a closer look, and the test of whether a route shows it.

use std::collections::HashSet;

use framestep_types::{Buttons, Input};

use crate::{
    look::{Confines, Eye},
    plan::Brief,
    player::Player,
    route::{Route, each_frame},
    walker::{Symptom, Walker},
};

#[derive(Debug, Clone)]
pub(crate) enum Sign {
    Symptom(Symptom),
    /// Play from here keeps to these few looks.
    Stuck(Confines),
    /// This many frames of the last second were dropped.
    Slow(u32),
    /// What is maximized has this value.
    Best(f64),
}

#[derive(Clone)]
pub(crate) struct Sighting {
    pub sign: Sign,
    pub route: Route,
    /// Tells apart sightings of one sign that may have different causes.
    pub witness: Option<u32>,
    /// The game as it was left, when it seemed to be stuck.
    pub end: Option<Box<Walker>>,
}

impl Sighting {
    pub fn new(sign: Sign, route: Route) -> Self {
        Self { sign, route, witness: None, end: None }
    }
}

impl Sign {
    pub fn is_same(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Symptom(one), Self::Symptom(other)) if one == other)
    }

    /// A walker at the start that can see it.
    pub fn walker(&self, brief: &Brief) -> Walker {
        let walker = Walker::at_start(brief);
        match self {
            Self::Slow(_) | Self::Symptom(Symptom::StackOutsideRam) => walker.in_playtest(),
            _ => walker,
        }
    }

    /// Plays `inputs` until it shows, and gives whether it did. The walker is left there.
    pub async fn shows(&self, brief: &Brief, walker: &mut Walker, inputs: &[Input]) -> bool {
        for buttons in each_frame(inputs) {
            let symptoms = walker.play(brief, buttons, false, None).await;
            match self {
                Self::Symptom(symptom) if symptoms.contains(symptom) => return true,
                _ if symptoms.iter().any(Symptom::is_fatal) => return false,
                &Self::Slow(dropped) if walker.dropped_frames() >= dropped => return true,
                &Self::Best(best) if walker.score(brief) >= Some(best) => return true,
                _ => {}
            }
        }
        let look = || Eye::new(&brief.game.symbols).look(walker.machine());
        matches!(self, Self::Stuck(confines) if confines.0.contains(&look().key))
    }
}

/// What a player can make of a game that seems to be stuck.
pub(crate) struct Struggle {
    pub frames: u64,
    pub confines: Confines,
    /// What was on the screen that would not have been without the buttons. Leaves fall either way,
    /// but in a small room the player is all over it.
    effects: HashSet<u64>,
    pub was_heard: bool,
    pub has_crashed: bool,
}

impl Struggle {
    /// Enough for a jump in a pit.
    const MOST_EFFECTS: usize = 40;

    /// Plays on a copy for `frames`, or until it is heard and gets away.
    pub async fn of(brief: &Brief, from: &Walker, confines: Confines, frames: u64) -> Self {
        let (mut walker, mut idler) = (from.clone(), from.clone());
        let (mut player, eye) = (Player::new(frames, brief.buttons), Eye::new(&brief.game.symbols));
        let effects = HashSet::new();
        let mut it = Self { frames: 0, confines, effects, was_heard: false, has_crashed: false };
        while walker.frames - from.frames < frames
            && !it.has_crashed
            && (it.is_confined() || !it.was_heard)
        {
            for buttons in each_frame(&player.next_move()) {
                let symptoms = walker.play(brief, buttons, false, None).await;
                it.has_crashed |= symptoms.iter().any(Symptom::is_fatal);
                it.was_heard |= walker.deaf_frames() == 0;
            }
            let look = eye.look(walker.machine());
            it.confines.add(&look);
            while it.is_confined() && idler.frames < walker.frames {
                idler.play(brief, Buttons::NONE, false, None).await;
            }
            if it.is_confined() {
                it.effects.extend(look.differences(&eye.look(idler.machine())));
            }
        }
        Self { frames: walker.frames + idler.frames - 2 * from.frames, ..it }
    }

    fn is_confined(&self) -> bool {
        self.confines.holds() && self.effects.len() <= Self::MOST_EFFECTS
    }

    pub fn is_soft_lock(&self) -> bool {
        self.was_heard && self.is_confined() && !self.has_crashed
    }
}
