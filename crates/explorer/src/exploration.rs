//! An exploration from its first turn to its last: replay the routes, search, then shrink.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use framestep_api::v1;
use framestep_debugger::coverage_to_wire;

use crate::{
    casebook::{Casebook, Shelf},
    examine::discovery,
    legs::{MAX_LEG_FRAMES, Pieces, Tree},
    log::Log,
    merge::{MAX_TIMELINE_POINTS, resumed, thin},
    plan::{Brief, Plan},
    route::Route,
    search::Search,
    sighting::{Sighting, Sign},
    states::Spot,
    trip::{Course, MAX_TRIP_FRAMES, Trip},
    turn::{Outcome, Purpose, Report, Task, Turn},
};

/// How many turns may be out at once. Each knows nothing of the others, so a young search, in
/// which every turn teaches much, has few.
const FEWEST_TURNS: u64 = 8;
const MOST_TURNS: u64 = 32;
const FRAMES_PER_FURTHER_TURN: u64 = 250_000;
/// Second looks at known symptoms stop when work beside the search passes this share of it.
const SPARE_SHARE: u64 = 12;
const SPARE_FRAMES: u64 = 60_000;
/// What one finding's shrinking may play: a share of the search or its route so many times, within
/// these bounds.
const SHRINK_SHARE: u64 = 8;
const SHRINK_PLAYS: u64 = 24;
const SHRINK_FRAMES: std::ops::RangeInclusive<u64> = 40_000..=1_000_000;
/// Slowdowns and suspicions get this part of that, since a sound game has them too.
const MINOR_SHRINK_SHARE: u64 = 4;
/// A game must have this many places before it can be stuck in a few of them.
const FEWEST_PLACES: u64 = 24;

pub struct Exploration {
    brief: Arc<Brief>,
    earlier: Option<v1::Discoveries>,
    search: Search,
    casebook: Casebook,
    pieces: Arc<Pieces>,
    /// The pieces of the routes whose turn has come, each with where it begins.
    to_replay: Vec<(usize, Arc<Spot>)>,
    replaying: usize,
    turns_out: u64,
    frames: u64,
    /// Held by the trips that are out.
    reserved_frames: u64,
    other_frames: u64,
    replayed_frames: u64,
    /// The conditions that have held anywhere.
    held: u32,
    /// The best route that has not been examined, and when it was found.
    best: Option<(Route, u64)>,
    is_stopped: bool,
    /// How many findings have been handed out to be shrunk, once that has begun.
    shrunk: Option<usize>,
    is_cut_short: Arc<AtomicBool>,
    timeline: Vec<v1::ExplorationProgress>,
}

impl Exploration {
    /// It goes on from what it had found `earlier`, whose frames count against the budget.
    pub fn new(Plan(brief): Plan, earlier: Option<v1::Discoveries>) -> Self {
        let so_far = earlier.as_ref().and_then(|earlier| earlier.progress).unwrap_or_default();
        let learnt = earlier.as_ref().filter(|_| so_far.frames > 0);
        let learnt = learnt.and_then(|earlier| Pieces::of(&earlier.routes).ok());
        let mut exploration = Self {
            search: Search::new(&brief, brief.seed.wrapping_add(so_far.frames.rotate_left(32))),
            casebook: Casebook::default(),
            pieces: learnt.map_or_else(|| brief.routes.clone(), Arc::new),
            to_replay: Vec::new(),
            replaying: 0,
            turns_out: 0,
            frames: so_far.frames,
            reserved_frames: 0,
            other_frames: 0,
            replayed_frames: so_far.other_frames,
            held: 0,
            best: None,
            is_stopped: false,
            shrunk: None,
            is_cut_short: Arc::default(),
            timeline: earlier.as_ref().map_or(Vec::new(), |earlier| earlier.timeline.clone()),
            earlier,
            brief,
        };
        exploration.replay_after(0, exploration.search.start());
        exploration
    }

    /// `None` until the oldest turn that is out has been accepted. With none out, it is done.
    /// Take all that there are after each [`Self::accept`], or the result depends on timing.
    pub fn next_turn(&mut self) -> Option<Turn> {
        if self.turns_out >= if self.is_searching() { self.most_turns() } else { MOST_TURNS } {
            return None;
        }
        let task = match self.casebook.to_examine.pop_front() {
            Some((sighting, found_after_frames)) => Task::Examine { sighting, found_after_frames },
            None if self.is_searching() => self.next_trip()?,
            None => self.next_closing_task()?,
        };
        self.turns_out += 1;
        Some(Turn { brief: self.brief.clone(), task })
    }

    /// Takes outcomes in the order in which their turns were handed out.
    pub fn accept(&mut self, Outcome(report): Outcome) {
        self.turns_out -= 1;
        match report {
            Report::Trip(log, purpose) => self.accept_trip(*log, purpose),
            Report::Examined { finding, frames } => {
                self.other_frames += frames;
                match finding {
                    Some(finding) => self.casebook.file(*finding),
                    None => self.search.lingered_frames += frames,
                }
            }
            Report::Shrunk { index, finding, frames } => {
                self.other_frames += frames;
                self.casebook.findings[index] = *finding;
            }
        }
        let last = self.timeline.last();
        if last.is_none_or(|last| self.frames > last.frames + self.frames / 128) {
            self.timeline.push(self.progress());
            thin(&mut self.timeline, MAX_TIMELINE_POINTS - 1);
        }
    }

    /// Ends the search. Without `shrink`, the findings also stay as long as they are by now.
    pub fn stop(&mut self, shrink: bool) {
        self.is_stopped = true;
        self.is_cut_short.fetch_or(!shrink, Ordering::Relaxed);
    }

    pub fn is_searching(&self) -> bool {
        let goals = self.brief.goals.len();
        let is_there =
            goals > 0 && self.brief.maximize.is_none() && self.count(Shelf::Goal) >= goals as u32;
        let has_work = self.is_replaying() || self.frames < self.brief.frames;
        has_work && !self.is_stopped && !is_there
    }

    pub fn progress(&self) -> v1::ExplorationProgress {
        let earlier = self.earlier.as_ref().and_then(|it| it.progress).unwrap_or_default();
        let best = self.search.knowledge.best.max(earlier.best.unwrap_or(f64::NEG_INFINITY));
        v1::ExplorationProgress {
            frames: self.frames,
            other_frames: self.other_frames + self.replayed_frames,
            instructions: self.search.instructions.max(earlier.instructions),
            scenes: (self.search.knowledge.scenes.len() as u32).max(earlier.scenes),
            states: self.search.states.len() as u32,
            faults: self.count(Shelf::Fault).max(earlier.faults),
            suspicions: self.count(Shelf::Suspicion).max(earlier.suspicions),
            goals_reached: self.count(Shelf::Goal).max(earlier.goals_reached),
            best: best.is_finite().then_some(best),
        }
    }

    pub fn discoveries(&self) -> v1::Discoveries {
        let (game, Search { knowledge, scene_names, .. }) = (&self.brief.game, &self.search);
        let mut found = v1::Discoveries {
            progress: Some(self.progress()),
            coverage: Some(coverage_to_wire(game, &knowledge.footprints, scene_names.clone())),
            faults: self.casebook.shelf(Shelf::Fault),
            suspicions: self.casebook.shelf(Shelf::Suspicion),
            slowdowns: self.casebook.shelf(Shelf::Slowdown),
            goals: self.casebook.shelf(Shelf::Goal),
            best: self.casebook.shelf(Shelf::Best).pop(),
            scenes: knowledge.scenes.to_wire(&game.symbols),
            timeline: self.timeline.clone(),
            routes: self.routes(),
        };
        found.faults.extend(self.invariants_that_never_held());
        resumed(self.earlier.clone(), found, self.is_replaying())
    }

    fn most_turns(&self) -> u64 {
        MOST_TURNS.min(FEWEST_TURNS + self.frames / FRAMES_PER_FURTHER_TURN)
    }

    fn count(&self, shelf: Shelf) -> u32 {
        self.casebook.on(shelf).count() as u32
    }

    fn is_replaying(&self) -> bool {
        self.replaying + self.to_replay.len() > 0
    }

    fn replay_after(&mut self, piece: usize, from: Arc<Spot>) {
        let next = self.pieces.0[piece].next.iter().rev();
        self.to_replay.extend(next.map(|&next| (next, from.clone())));
    }

    fn next_trip(&mut self) -> Option<Task> {
        if self.is_replaying() {
            let (piece, from) = self.to_replay.pop()?;
            self.replaying += 1;
            let course = Course::Follow(self.pieces.0[piece].inputs.clone());
            let knowledge = self.search.knowledge.clone();
            let trip = Trip { from, course, max_frames: u64::MAX, is_timed: false, knowledge };
            return Some(Task::Trip(trip, Purpose::Replay(piece)));
        }
        let frames = MAX_TRIP_FRAMES.min(self.brief.frames - self.frames - self.reserved_frames);
        self.reserved_frames += frames;
        let most_turns = self.most_turns();
        let (trip, run_age) = (frames > 0).then(|| self.search.next_trip(frames, most_turns))?;
        Some(Task::Trip(trip, Purpose::Search { reserved: frames, run_age }))
    }

    fn next_closing_task(&mut self) -> Option<Task> {
        if self.shrunk.is_none() && self.turns_out > 0 {
            return None;
        }
        if !self.is_cut_short.load(Ordering::Relaxed)
            && let Some((sighting, found_after_frames)) = self.casebook.take_slowdown()
        {
            return Some(Task::Examine { sighting, found_after_frames });
        }
        if let Some((route, found_after_frames)) = self.best.take() {
            let sighting = Sighting::new(Sign::Best(self.search.knowledge.best), route);
            return Some(Task::Examine { sighting, found_after_frames });
        }
        let index = *self.shrunk.get_or_insert(0);
        let finding = self.casebook.findings.get(index)?;
        if self.is_cut_short.load(Ordering::Relaxed) {
            return None;
        }
        self.shrunk = Some(index + 1);
        let is_minor = matches!(Shelf::of(&finding.sign), Shelf::Slowdown | Shelf::Suspicion);
        let budget = (self.frames / SHRINK_SHARE).max(SHRINK_PLAYS * finding.route.frames());
        let budget = budget.clamp(*SHRINK_FRAMES.start(), *SHRINK_FRAMES.end());
        let budget = if is_minor { budget / MINOR_SHRINK_SHARE } else { budget };
        let (finding, is_cut_short) = (finding.clone().into(), self.is_cut_short.clone());
        Some(Task::Shrink { index, finding, budget, is_cut_short })
    }

    fn accept_trip(&mut self, mut log: Log, purpose: Purpose) {
        self.other_frames += log.other_frames;
        self.held |= log.held;
        match purpose {
            Purpose::Search { reserved, .. } => {
                (self.frames, self.reserved_frames) =
                    (self.frames + log.frames, self.reserved_frames - reserved);
            }
            Purpose::Replay(_) => {
                (self.replayed_frames, self.replaying) =
                    (self.replayed_frames + log.frames, self.replaying - 1);
            }
        }
        self.search.learn(&mut log, self.frames);
        match (log.end, purpose) {
            (end, Purpose::Search { run_age: Some(age), .. }) => self.search.run_on(end, age),
            (Some(end), Purpose::Replay(piece)) => self.replay_after(piece, end.into()),
            _ => {}
        }
        if let Some((best, route)) = log.best.filter(|(best, _)| *best > self.search.knowledge.best)
        {
            (self.search.knowledge.best, self.best) = (best, Some((route, self.frames)));
        }
        let can_spare =
            self.other_frames < SPARE_FRAMES + (self.frames + self.replayed_frames) / SPARE_SHARE;
        for sighting in log.sightings {
            let can_be_stuck = self.search.places >= FEWEST_PLACES;
            if can_be_stuck || !matches!(sighting.sign, Sign::Stuck(_)) {
                self.casebook.report(sighting, self.frames, can_spare);
            }
        }
    }

    /// Known only when the search is over.
    fn invariants_that_never_held(&self) -> impl Iterator<Item = v1::Discovery> {
        let is_over = self.shrunk.is_some() && self.frames > 0 && self.earlier.is_none();
        let never = move |index: &usize| is_over && self.held & 1 << index == 0;
        self.brief.invariants.clone().filter(never).map(|index| {
            let condition = self.brief.conditions[index].text();
            let sentence = format!("The invariant {condition} held on no frame that was played.");
            v1::Discovery {
                condition: condition.into(),
                ..discovery("invariant", condition, sentence)
            }
        })
    }

    /// The ways to all that was found, then to as many kept states as are quick to play again.
    fn routes(&self) -> Vec<v1::Leg> {
        let findings = self.casebook.findings.iter().map(|finding| &finding.route);
        let needed = (findings.chain(self.best.iter().map(|(route, _)| route)))
            .chain(self.search.knowledge.scenes.routes())
            .chain(&self.search.landmarks);
        let mut tree = Tree::default();
        needed.for_each(|route| tree.add(route, MAX_LEG_FRAMES));
        let quick = (self.frames / 4).max(self.replayed_frames).min(MAX_LEG_FRAMES / 4);
        self.search.states.routes(&self.search.knowledge).for_each(|route| tree.add(route, quick));
        tree.legs()
    }
}
