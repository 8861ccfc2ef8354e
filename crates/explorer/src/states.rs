//! The states that are kept, and the choice of one to play on from.

use std::sync::Arc;

use fastrand::Rng;
use framestep_gameboy::Machine;
use framestep_types::Region;

use crate::{knowledge::Knowledge, route::Route, walker::Walker};

const MAX_STATES: usize = 4_096;
const MAX_STATE_BYTES: usize = 192 << 20;

/// A game in play, and the way there.
#[derive(Clone)]
pub(crate) struct Spot {
    pub walker: Walker,
    pub route: Route,
    pub scene: Option<usize>,
}

/// What made a state worth keeping. Each kind gets its own share of the turns, so that a flood of
/// one cannot drown the others.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Merit {
    /// New code, scripts or data of the ROM, or a new scene.
    Content,
    Place,
    Variable,
    /// A new value of a variable that a condition reads.
    Wanted,
    Score,
}

const SHARES: [(Merit, u32); 5] = [
    (Merit::Content, 7),
    (Merit::Place, 7),
    (Merit::Variable, 8),
    (Merit::Wanted, 4),
    (Merit::Score, 10),
];

pub(crate) type Worth = [f32; SHARES.len()];

pub(crate) struct State {
    pub spot: Arc<Spot>,
    pub worth: Worth,
    pub place: u64,
    pub tries: u32,
    /// Each button has been tapped from here.
    pub is_fanned: bool,
}

pub(crate) struct States {
    all: Vec<State>,
    most: usize,
    /// The trips that began in each scene.
    scene_tries: Vec<u32>,
}

impl States {
    pub fn new(machine: &Machine) -> Self {
        // A state may have its own copy of each memory, and of the screen.
        let memories = [Region::Wram, Region::Vram, Region::CartridgeRam];
        let bytes = memories.map(|region| machine.region_len(region)).iter().sum::<usize>();
        let most = MAX_STATES.min(MAX_STATE_BYTES / (bytes + (64 << 10)));
        Self { all: Vec::new(), most, scene_tries: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn add(&mut self, state: State, knowledge: &Knowledge) {
        if state.worth[Merit::Score as usize] > 0.0 {
            // So the best has half of the weight, and those before it are ways out of a dead end.
            self.all.iter_mut().for_each(|old| old.worth[Merit::Score as usize] *= 0.5);
        }
        self.all.push(state);
        if self.all.len() > self.most {
            let mut is_kept = vec![false; self.all.len()];
            for &index in &self.ranked(knowledge)[..self.most * 7 / 8] {
                is_kept[index] = true;
            }
            let mut is_kept = is_kept.into_iter();
            self.all.retain(|_| is_kept.next() == Some(true));
        }
    }

    /// `None` while there is no state.
    pub fn choose(&mut self, rng: &mut Rng, knowledge: &Knowledge) -> Option<(&mut State, Merit)> {
        let has_any = |merit: Merit| self.all.iter().any(|state| state.worth[merit as usize] > 0.0);
        let shares = SHARES.map(|(merit, share)| if has_any(merit) { share as f32 } else { 0.0 });
        let (merit, _) = SHARES[draw(rng, &shares)?];
        let weights: Vec<_> = self.all.iter().map(|s| self.weight(s, merit, knowledge)).collect();
        let state = &mut self.all[draw(rng, &weights)?];
        if let Some(scene) = state.spot.scene {
            self.scene_tries.resize(self.scene_tries.len().max(scene + 1), 0);
            self.scene_tries[scene] += 1;
        }
        Some((state, merit))
    }

    /// The most promising first.
    pub fn routes(&self, knowledge: &Knowledge) -> impl Iterator<Item = &Route> {
        self.ranked(knowledge).into_iter().map(|index| &self.all[index].spot.route)
    }

    fn weight(&self, state: &State, merit: Merit, knowledge: &Knowledge) -> f32 {
        let (worth, tries) = (state.worth[merit as usize], 1.0 + state.tries as f32);
        let scene_tries = state.spot.scene.and_then(|scene| self.scene_tries.get(scene));
        let crowding = 8.0 + scene_tries.copied().unwrap_or(0) as f32;
        match merit {
            Merit::Score => worth / tries,
            Merit::Wanted => worth / (tries * tries),
            // The places that few trips have passed lie at the edge of what is known.
            Merit::Place => {
                let visits = f32::from(knowledge.visits.of(state.place));
                worth / ((tries + visits) * tries * crowding)
            }
            Merit::Content => worth / (tries * tries * crowding.sqrt()),
            Merit::Variable => worth * worth / (tries * tries * crowding.sqrt()),
        }
    }

    /// Indexes, by the chance of being chosen next.
    fn ranked(&self, knowledge: &Knowledge) -> Vec<usize> {
        let mut chances = vec![0.0; self.all.len()];
        for (merit, share) in SHARES {
            let weights = || self.all.iter().map(|state| self.weight(state, merit, knowledge));
            let scale = share as f32 / weights().sum::<f32>().max(f32::MIN_POSITIVE.sqrt());
            chances
                .iter_mut()
                .zip(weights())
                .for_each(|(chance, weight)| *chance += weight * scale);
        }
        let mut indexes: Vec<_> = (0..self.all.len()).collect();
        indexes.sort_by(|&a, &b| f32::total_cmp(&chances[b], &chances[a]));
        indexes
    }
}

fn draw(rng: &mut Rng, weights: &[f32]) -> Option<usize> {
    let mut roll = rng.f32() * weights.iter().sum::<f32>();
    let is_hit = |weight: &f32| {
        roll -= weight;
        roll < 0.0
    };
    weights.iter().position(is_hit).or_else(|| weights.iter().rposition(|&weight| weight > 0.0))
}
