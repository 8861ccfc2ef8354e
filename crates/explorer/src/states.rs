//! The states that are kept, and the choice of one to play on from.

use std::sync::Arc;

use fastrand::Rng;
use framestep_gameboy::Machine;
use framestep_types::Region;

use crate::{
    knowledge::Knowledge,
    player::Style,
    records::Records,
    route::Route,
    trail::{Mark, TRAIL_BYTES, Traffic, Trail},
    walker::Walker,
};

const MAX_STATES: usize = 4_096;
const MAX_STATE_BYTES: usize = 192 << 20;
/// What is left of a state's worth each time that another counts further. It may be the way out of
/// that one's dead end.
const COUNT_FADE: f32 = 0.4;

/// A game in play, and the way there.
#[derive(Clone)]
pub(crate) struct Spot {
    pub walker: Walker,
    pub route: Route,
    pub trail: Trail,
    pub scene: Option<usize>,
    /// How it was being played.
    pub style: Option<Style>,
}

/// What made a state worth keeping. Each kind gets its own share of the turns, so that a flood of
/// one cannot drown the others.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Merit {
    /// New code, scripts or data of the ROM, or a new scene.
    Content,
    Place,
    /// The longest trail to a place.
    Record,
    Variable,
    /// One more step of a counter.
    Count,
    /// A new value of a variable that a condition reads.
    Wanted,
    Score,
}

const SHARES: [(Merit, u32); 7] = [
    (Merit::Content, 8),
    (Merit::Place, 5),
    (Merit::Record, 6),
    (Merit::Variable, 5),
    (Merit::Count, 7),
    (Merit::Wanted, 4),
    (Merit::Score, 10),
];

pub(crate) type Worth = [f32; SHARES.len()];

pub(crate) struct State {
    pub spot: Arc<Spot>,
    pub worth: Worth,
    pub place: u64,
    /// Some of those that it was the first to leave.
    pub marks: Vec<Mark>,
    /// The counters whose newest value it has.
    pub counters: Vec<u32>,
    pub tries: u32,
    /// How often each button has been tapped from here.
    pub taps: u32,
}

pub(crate) struct States {
    all: Vec<State>,
    most: usize,
    /// The trips that began in each scene.
    scene_tries: Vec<u32>,
    pub traffic: Traffic,
    pub records: Records,
}

impl States {
    pub fn new(machine: &Machine) -> Self {
        // A state may have its own copy of each memory, and of the screen.
        let memories = [Region::Wram, Region::Vram, Region::CartridgeRam];
        let bytes = memories.map(|region| machine.region_len(region)).iter().sum::<usize>();
        let most = MAX_STATES.min(MAX_STATE_BYTES / (bytes + TRAIL_BYTES + (64 << 10)));
        let (traffic, records) = Default::default();
        Self { all: Vec::new(), most, scene_tries: Vec::new(), traffic, records }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn add(&mut self, state: State, knowledge: &Knowledge) {
        if state.worth[Merit::Score as usize] > 0.0 {
            // So the best has half of the weight, and those before it are ways out of a dead end.
            self.all.iter_mut().for_each(|old| old.worth[Merit::Score as usize] *= 0.5);
        }
        if !state.counters.is_empty() {
            for old in self.all.iter_mut().filter(|old| old.worth[Merit::Count as usize] > 0.0) {
                if old.counters.iter().all(|counter| state.counters.contains(counter)) {
                    old.worth[Merit::Count as usize] *= COUNT_FADE;
                } else {
                    old.counters.retain(|counter| !state.counters.contains(counter));
                }
            }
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
        let mut shares = SHARES.map(|(_, share)| share as f32);
        let (merit, index) = loop {
            let (merit, _) = SHARES[draw(rng, &shares)?];
            let weights: Vec<_> =
                self.all.iter().map(|s| self.weight(s, merit, knowledge)).collect();
            match draw(rng, &weights) {
                Some(index) => break (merit, index),
                None => shares[merit as usize] = 0.0,
            }
        };
        let state = &mut self.all[index];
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
            Merit::Count => worth / (tries * tries.sqrt()),
            Merit::Wanted => worth / (tries * tries),
            // The places that few trips have passed lie at the edge of what is known.
            Merit::Place => {
                let visits = f32::from(knowledge.visits.of(state.place));
                worth / ((tries + visits) * tries * crowding)
            }
            Merit::Record if worth > 0.0 => {
                self.records.promise(state.place, state.spot.trail.length()) / (tries * tries)
            }
            Merit::Record => 0.0,
            // What every trip has run since, such as the music, needs no more of them.
            Merit::Content => {
                let traffic = f32::from(self.traffic.least(&state.marks));
                worth / ((tries + traffic) * tries * crowding.sqrt())
            }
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
