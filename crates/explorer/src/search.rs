//! Chooses each trip, and learns from it when it is back.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use fastrand::Rng;
use framestep_gameboy::Use;

use crate::{
    knowledge::Knowledge,
    legs::MAX_LEGS,
    look::hash,
    plan::Brief,
    route::{MAX_ROUTE_FRAMES, Route},
    scenes::Identity,
    states::{Merit, Spot, State, States, Worth},
    trip::{Course, Log, MAX_TRIP_FRAMES, Stop, Trip},
    walker::Walker,
};

const TRIP_FRAMES: std::ops::Range<u64> = 100..400;
/// One trip in this many is timed, beside those that meet new code.
const TIMED_TRIPS: u32 = 48;
/// Looking for a way out takes at most one frame in this many.
const LINGERING_SHARE: u64 = 24;
/// Random play starts again after one trip in this many, which is about ten minutes.
const RANDOM_RUN_TRIPS: u32 = 128;

pub(crate) struct Search {
    rng: Rng,
    start: Arc<Spot>,
    pub knowledge: Knowledge,
    pub states: States,
    /// Where the runs of random play have got to.
    runs: VecDeque<Arc<Spot>>,
    /// The routes to new code and scripts, which outlast their states.
    pub landmarks: Vec<Route>,
    /// The names of all scenes entered, however many.
    pub scene_names: BTreeSet<String>,
    pub instructions: u64,
    pub places: u64,
    /// The highest score of any kept state.
    best_kept: f64,
    frames: u64,
    lingered_frames: u64,
}

impl Search {
    pub fn new(brief: &Brief, seed: u64) -> Self {
        let start = Spot { walker: Walker::at_start(brief), route: Route::default(), scene: None };
        Self {
            rng: Rng::with_seed(seed),
            start: Arc::new(start),
            knowledge: Knowledge::new(brief),
            states: States::new(brief.start.machine()),
            runs: VecDeque::new(),
            landmarks: Vec::new(),
            scene_names: BTreeSet::new(),
            instructions: 0,
            places: 0,
            best_kept: f64::NEG_INFINITY,
            frames: 0,
            lingered_frames: 0,
        }
    }

    pub fn start(&self) -> Arc<Spot> {
        self.start.clone()
    }

    pub fn next_trip(&mut self, max_frames: u64) -> Trip {
        let mut course = Course::Roam {
            seed: self.rng.u64(..),
            frames: self.rng.u64(TRIP_FRAMES),
            may_linger: self.lingered_frames * LINGERING_SHARE < self.frames,
        };
        let from = match self.states.choose(&mut self.rng, &self.knowledge) {
            // One right press may be all that a variable needs to take its next value.
            Some((state, Merit::Variable | Merit::Wanted)) if !state.is_fanned => {
                (state.is_fanned, course) = (true, Course::Fan);
                state.tries += 1;
                state.spot.clone()
            }
            Some((state, _)) => {
                state.tries += 1;
                state.spot.clone()
            }
            None => self.runs.pop_front().unwrap_or_else(|| self.start()),
        };
        let is_timed = self.rng.u32(..TIMED_TRIPS) == 0;
        Trip { from, course, max_frames, is_timed, knowledge: self.knowledge.clone() }
    }

    /// Takes the trip's stops. `frames` is how many the exploration has played.
    pub fn learn(&mut self, log: &mut Log, frames: u64) {
        self.frames += log.frames;
        self.lingered_frames += log.lingered_frames;
        let looks = log.branches.iter().map(Vec::len).sum::<usize>();
        if !log.changed.is_empty() {
            Arc::make_mut(&mut self.knowledge.variables).note_changes(looks as u64, &log.changed);
        }
        let mut visited = BTreeSet::from_iter(log.tried.iter().copied());
        for stops in std::mem::take(&mut log.branches) {
            let (mut scene, mut worth) = (log.first_scene, Worth::default());
            let count = stops.len();
            for (index, mut stop) in stops.into_iter().enumerate() {
                let is_landmark = self.learn_content(&mut stop, &mut scene, &mut worth, frames);
                let place = scene.zip(stop.position).map(hash);
                self.learn_values(&stop, place, &mut visited, &mut worth);
                let Some(mut spot) = stop.spot else { continue };
                if is_landmark && self.landmarks.len() < MAX_LEGS / 4 {
                    self.landmarks.push(spot.route.clone());
                }
                let has_room = spot.route.frames() + MAX_TRIP_FRAMES < MAX_ROUTE_FRAMES;
                // No input matters while the game is deaf, so a later stop takes the credit.
                let is_heard = stop.position.is_some() || index + 1 == count;
                if has_room && is_heard && worth != Worth::default() {
                    spot.scene = scene;
                    let (worth, place) = (std::mem::take(&mut worth), place.unwrap_or_default());
                    let state =
                        State { spot: spot.into(), worth, place, tries: 0, is_fanned: false };
                    self.states.add(state, &self.knowledge);
                }
            }
            log.end.iter_mut().for_each(|end| end.scene = scene);
        }
        let visits = Arc::make_mut(&mut self.knowledge.visits);
        visited.into_iter().for_each(|hash| visits.add(hash));
    }

    /// Random play goes on from where a trip ended.
    pub fn run_on(&mut self, end: Spot) {
        let has_room = end.route.frames() + MAX_TRIP_FRAMES < MAX_ROUTE_FRAMES;
        if has_room && self.states.len() == 0 && self.rng.u32(..RANDOM_RUN_TRIPS) != 0 {
            self.runs.push_back(end.into());
        }
    }

    /// Gives whether the stop has new code or script.
    fn learn_content(
        &mut self,
        stop: &mut Stop,
        scene: &mut Option<usize>,
        worth: &mut Worth,
        frames: u64,
    ) -> bool {
        let (mut steps, mut data_bytes) = (0, 0);
        for &footprint in &stop.footprints {
            if !self.knowledge.footprints.has(footprint) {
                Arc::make_mut(&mut self.knowledge.footprints).insert(footprint);
                self.instructions += u64::from(footprint.how == Use::Code);
                *if footprint.how == Use::Data { &mut data_bytes } else { &mut steps } += 1;
            }
        }
        // Music reads a little new data on every frame, whatever the player does.
        let mut content = (steps as f32).sqrt().min(8.0) + (data_bytes as f32 / 128.0).min(2.0);

        if let Some(identity) = stop.scene.take() {
            if let Identity::Named(name) = &identity
                && !self.scene_names.contains(&**name)
            {
                self.scene_names.insert(name.to_string());
            }
            let scenes = &mut self.knowledge.scenes;
            let mut now = scenes.find(&identity, *scene);
            if let Some(portrait) = stop.portrait.take().filter(|_| scenes.wants_portrait(now)) {
                content += if now.is_none() { 8.0 } else { 0.0 };
                now = Some(Arc::make_mut(scenes).add_portrait(now, identity, portrait, frames));
            }
            if let Some((from, to)) = scene.zip(now).filter(|&(from, to)| !scenes.leads(from, to)) {
                Arc::make_mut(scenes).join(from, to);
            }
            *scene = now.or(*scene);
        }
        raise(worth, Merit::Content, content);
        steps > 0
    }

    fn learn_values(
        &mut self,
        stop: &Stop,
        place: Option<u64>,
        visited: &mut BTreeSet<u64>,
        worth: &mut Worth,
    ) {
        let mut is_new = |hash| visited.insert(hash) && self.knowledge.visits.of(hash) == 0;
        if place.is_some_and(&mut is_new) {
            self.places += 1;
            raise(worth, Merit::Place, 1.0);
        }
        if stop.wanted.iter().filter(|&&hash| is_new(hash)).count() > 0 {
            raise(worth, Merit::Wanted, 1.0);
        }
        for &reading in &stop.readings {
            raise(worth, Merit::Variable, self.knowledge.variables.worth(reading));
            Arc::make_mut(&mut self.knowledge.variables).insert(reading);
        }
        if let Some(score) = stop.score.filter(|&score| score > self.best_kept) {
            self.best_kept = score;
            raise(worth, Merit::Score, 1.0);
        }
    }
}

fn raise(worth: &mut Worth, merit: Merit, to: f32) {
    worth[merit as usize] = worth[merit as usize].max(to);
}
