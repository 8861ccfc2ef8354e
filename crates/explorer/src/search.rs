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
    log::{Log, Stop},
    look::hash,
    plan::Brief,
    route::{MAX_ROUTE_FRAMES, Route},
    scenes::Identity,
    states::{Merit, Spot, State, States, Worth},
    trail::{Mark, Trail},
    trip::{Course, MAX_TRIP_FRAMES, Trip},
    walker::Walker,
};

const TRIP_FRAMES: std::ops::Range<u64> = 100..400;
/// One trip in this many is timed, beside those that meet new code.
const TIMED_TRIPS: u32 = 48;
/// Looking for a way out takes at most one frame in this many.
const LINGERING_SHARE: u64 = 16;
/// Random play starts again after one trip in this many, which is about ten minutes.
const RANDOM_RUN_TRIPS: u32 = 128;
/// Some things take nothing but time and luck, so this share of a guided search's turns go to long
/// runs. Half of those end by this many trips, and the older a run is, the longer it lives on.
const RUN_SHARE: f32 = 0.38;
const GUIDED_RUN_TRIPS: u32 = 10;
/// One in this many begins at the start, since an early choice may decide much.
const FRESH_RUNS: u32 = 4;
const MAX_COUNTERS: usize = 16;
/// A menu may need the same press a few times.
const REPEATED_TAPS: u32 = 4;
const MARKS_PER_STOP: usize = 4;

pub(crate) struct Search {
    rng: Rng,
    is_guided: bool,
    start: Arc<Spot>,
    pub knowledge: Knowledge,
    pub states: States,
    /// Where the long runs that are not out have got to, and in how many trips.
    runs: VecDeque<(Arc<Spot>, u32)>,
    runs_out: u64,
    /// Where one tap has counted something up, and so another may.
    to_fan: Vec<Arc<Spot>>,
    /// The routes to new code and scripts, which outlast their states.
    pub landmarks: Vec<Route>,
    /// The names of all scenes entered, however many.
    pub scene_names: BTreeSet<String>,
    pub instructions: u64,
    pub places: u64,
    /// The highest score of any kept state.
    best_kept: f64,
    frames: u64,
    /// Spent on seeing whether the game is stuck, and on sightings that came to nothing.
    pub lingered_frames: u64,
}

impl Search {
    pub fn new(brief: &Brief, seed: u64) -> Self {
        let (walker, route, trail) = (Walker::at_start(brief), Route::default(), Trail::default());
        let start = Spot { walker, route, trail, scene: None, style: None };
        Self {
            rng: Rng::with_seed(seed),
            is_guided: brief.is_guided,
            start: Arc::new(start),
            knowledge: Knowledge::new(brief),
            states: States::new(brief.start.machine()),
            runs: VecDeque::new(),
            runs_out: 0,
            to_fan: Vec::new(),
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

    /// For a part of a long run, gives too how many trips came before it.
    pub fn next_trip(&mut self, max_frames: u64, most_turns: u64) -> (Trip, Option<u32>) {
        let is_run = !self.is_guided || self.runs_out < (RUN_SHARE * most_turns as f32) as u64;
        self.runs_out += u64::from(is_run);
        let run = self.runs.pop_front_if(|_| is_run);
        let age = is_run.then(|| run.as_ref().map_or(0, |&(_, age)| age));
        let mut course = Course::Roam {
            seed: self.rng.u64(..),
            frames: self.rng.u64(TRIP_FRAMES),
            may_linger: self.lingered_frames * LINGERING_SHARE < self.frames,
            keeps_style: !is_run && self.rng.bool(),
        };
        let from = run.map(|(spot, _)| spot).or_else(|| {
            if is_run && self.is_guided && self.rng.u32(..FRESH_RUNS) == 0 {
                return None;
            }
            if let Some(spot) = self.to_fan.pop_if(|_| !is_run) {
                course = Course::Fan(1);
                return Some(spot);
            }
            let (state, merit) = self.states.choose(&mut self.rng, &self.knowledge)?;
            let taps = match merit {
                // One right press may be all that a variable needs to take its next value.
                Merit::Variable | Merit::Count | Merit::Wanted => 1,
                Merit::Content if state.tries > 0 => REPEATED_TAPS,
                _ => 0,
            };
            if !is_run && taps > state.taps {
                (state.taps, course) = (taps, Course::Fan(taps));
            }
            state.tries += 1;
            Some(state.spot.clone())
        });
        let (from, knowledge) = (from.unwrap_or_else(|| self.start()), self.knowledge.clone());
        let is_timed = self.rng.u32(..TIMED_TRIPS) == 0;
        (Trip { from, course, max_frames, is_timed, knowledge }, age)
    }

    /// Takes the trip's stops. `frames` is how many the exploration has played.
    pub fn learn(&mut self, log: &mut Log, frames: u64) {
        self.frames += log.frames;
        self.lingered_frames += log.lingered_frames;
        let looks = log.branches.iter().map(Vec::len).sum::<usize>();
        if !log.changed.is_empty() {
            Arc::make_mut(&mut self.knowledge.variables).note_changes(looks as u64, &log.changed);
        }
        log.marks.iter().for_each(|&mark| self.states.traffic.add(mark));
        let mut visited = BTreeSet::from_iter(log.tried.iter().copied());
        let is_fan = log.branches.len() > 1;
        for stops in std::mem::take(&mut log.branches) {
            let (mut scene, mut worth) = (log.first_scene, Worth::default());
            let mut is_landmark = false;
            let (count, mut marks, mut counters) = (stops.len(), Vec::new(), Vec::new());
            for (index, mut stop) in stops.into_iter().enumerate() {
                is_landmark |= self.learn_content(&mut stop, &mut scene, &mut worth, frames);
                let spacing = stop.footprints.len().div_ceil(MARKS_PER_STOP).max(1);
                marks.extend(stop.footprints.iter().step_by(spacing).copied().map(Mark::of));
                let place = scene.zip(stop.position).map(hash);
                self.learn_counts(&stop, &mut counters, &mut worth);
                self.learn_values(&stop, place, &mut visited, &mut worth);
                let Some(mut spot) = stop.spot else { continue };
                if std::mem::take(&mut is_landmark) && self.landmarks.len() < MAX_LEGS / 4 {
                    self.landmarks.push(spot.route.clone());
                }
                let has_room = spot.route.frames() + MAX_TRIP_FRAMES < MAX_ROUTE_FRAMES;
                // No input matters while the game is deaf, so a later stop takes the credit.
                let is_heard = stop.position.is_some() || index + 1 == count;
                if has_room && is_heard && worth != Worth::default() {
                    spot.scene = scene;
                    let (worth, place) = (std::mem::take(&mut worth), place.unwrap_or_default());
                    let (spot, marks) = (spot.into(), std::mem::take(&mut marks));
                    let counters = std::mem::take(&mut counters);
                    let mut state =
                        State { spot, worth, place, marks, counters, tries: 0, taps: 0 };
                    if is_fan && !state.counters.is_empty() && self.to_fan.len() < MAX_COUNTERS {
                        self.to_fan.push(state.spot.clone());
                        state.taps = 1;
                    }
                    self.states.add(state, &self.knowledge);
                }
            }
            log.end.iter_mut().for_each(|end| end.scene = scene);
        }
        let visits = Arc::make_mut(&mut self.knowledge.visits);
        visited.into_iter().for_each(|hash| visits.add(hash));
    }

    /// A long run goes on from where a trip ended.
    pub fn run_on(&mut self, end: Option<Spot>, age: u32) {
        self.runs_out -= 1;
        let has_room = |end: &Spot| end.route.frames() + MAX_TRIP_FRAMES < MAX_ROUTE_FRAMES;
        let trips = if self.is_guided { GUIDED_RUN_TRIPS + age } else { RANDOM_RUN_TRIPS };
        let end = end.filter(|end| has_room(end) && self.rng.u32(..trips) != 0);
        self.runs.extend(end.map(|end| (end.into(), age + 1)));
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
        let mut content =
            (steps as f32).sqrt().min(8.0) + ((data_bytes as f32).sqrt() / 8.0).min(3.0);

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

    fn learn_counts(&self, stop: &Stop, counters: &mut Vec<u32>, worth: &mut Worth) {
        let variables = &self.knowledge.variables;
        for &reading in &stop.readings {
            let is_new = variables.is_counted(reading) && variables.worth(reading) > 0.0;
            if is_new && counters.len() < MAX_COUNTERS {
                counters.push(reading.index);
                raise(worth, Merit::Count, 1.0);
            }
        }
    }

    fn learn_values(
        &mut self,
        stop: &Stop,
        place: Option<u64>,
        visited: &mut BTreeSet<u64>,
        worth: &mut Worth,
    ) {
        if let Some(place) = place.filter(|_| stop.spot.is_some())
            && self.states.records.visit(place, stop.trail_length, !visited.contains(&place))
        {
            raise(worth, Merit::Record, 1.0);
        }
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
