//! Something worth a closer look, and the test of whether a route shows it.

use framestep_types::Input;

use crate::{
    look::{Confines, Eye},
    plan::Brief,
    route::Route,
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
        for buttons in Input::each_frame(inputs) {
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
