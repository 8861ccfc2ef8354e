//! Something worth a closer look, and the test of whether a route shows it.

use framestep_types::Input;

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
}

impl Sign {
    pub fn is_same(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Symptom(one), Self::Symptom(other)) if one == other)
    }

    /// A walker at the start that can see it.
    pub fn walker(&self, brief: &Brief) -> Walker {
        let walker = Walker::at_start(brief);
        match self {
            Self::Slow(_) => walker.in_playtest(),
            Self::Symptom(symptom) if symptom.needs_playtest() => walker.in_playtest(),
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
    pub was_heard: bool,
    pub has_crashed: bool,
}

impl Struggle {
    /// Plays on a copy for `frames`, or until it is heard and gets away.
    pub async fn of(brief: &Brief, walker: &Walker, mut confines: Confines, frames: u64) -> Self {
        let (mut walker, first) = (walker.clone(), walker.frames);
        let (mut player, eye) = (Player::new(frames, brief.buttons), Eye::new(&brief.game.symbols));
        let (mut was_heard, mut has_crashed) = (false, false);
        while walker.frames - first < frames && !has_crashed && (confines.holds() || !was_heard) {
            for buttons in each_frame(&player.next_move()) {
                let symptoms = walker.play(brief, buttons, false, None).await;
                has_crashed |= symptoms.iter().any(Symptom::is_fatal);
                was_heard |= walker.deaf_frames == 0;
            }
            confines.add(&eye.look(walker.machine()));
        }
        Self { frames: walker.frames - first, confines, was_heard, has_crashed }
    }

    pub fn is_soft_lock(&self) -> bool {
        self.was_heard && self.confines.holds() && !self.has_crashed
    }
}
