//! Some seconds of play from a kept state, and what was new on the way.

use std::{collections::HashSet, sync::Arc};

use framestep_gameboy::{Footprint, Footprints, Use};
use framestep_monitor::MachineMemory;
use framestep_types::{Button, Buttons, Input};

use crate::{
    knowledge::Knowledge,
    look::{Confines, Eye, Look, hash},
    plan::Brief,
    player::Player,
    route::{self, MAX_ROUTE_FRAMES, Route, each_frame},
    scenes::{Identity, Portrait},
    sighting::{Sighting, Sign},
    states::Spot,
    variables::{Ram, Reading},
    walker::{Symptom, Walker},
};

pub(crate) const MAX_TRIP_FRAMES: u64 = 3_000;
/// A trip that meets new content plays at least this much longer.
const FOLLOW_FRAMES: u64 = 120;
/// A trip does not end on a game that has not read the pad for a time in this range: it is loading,
/// or about to be found hanging.
const DEAF_FRAMES: std::ops::Range<u32> = 8..520;
const DEAF_FRAMES_WHEN_LINGERING: u32 = 2_050;
/// With no new look for this long, a trip that may linger stays to see whether it is stuck.
const STILL_FRAMES: u64 = 90;
const STUCK_FRAMES: u64 = 1_500;
/// Later stops of a trip take the place of earlier ones.
const MAX_SPOTS: usize = 16;
const MAX_SIGHTINGS: usize = 64;
/// Given inputs are looked at this often.
const LOOK_FRAMES: u32 = 16;
const FEWEST_DROPPED_FRAMES: u32 = 6;

pub(crate) enum Course {
    /// About this many frames of a player's inputs.
    Roam {
        seed: u64,
        frames: u64,
        may_linger: bool,
    },
    /// A tap of each button, all from the same state.
    Fan,
    Follow(Vec<Input>),
}

/// A look at the game between two moves.
#[derive(Default)]
pub(crate) struct Stop {
    /// Absent when there is nothing to return for.
    pub spot: Option<Spot>,
    /// Absent until a screen has settled.
    pub scene: Option<Identity>,
    pub portrait: Option<Portrait>,
    pub position: Option<(i64, i64)>,
    /// These three hold only what the trip took to be new.
    pub footprints: Vec<Footprint>,
    pub readings: Vec<Reading>,
    pub wanted: Vec<u64>,
    pub score: Option<f64>,
}

#[derive(Default)]
pub(crate) struct Log {
    pub first_scene: Option<usize>,
    /// A fan has a branch for each button, and any other trip has one.
    pub branches: Vec<Vec<Stop>>,
    pub frames: u64,
    /// Played again, to time them.
    pub timed_frames: u64,
    pub lingered_frames: u64,
    /// Each byte of RAM, once for each time that it differed from the stop before.
    pub changed: Vec<u32>,
    pub sightings: Vec<Sighting>,
    /// The looks from which it has tried to find a way out.
    pub tried: Vec<u64>,
    /// The conditions that held at some time.
    pub held: u32,
    pub best: Option<(f64, Route)>,
    /// Absent if the game is over there.
    pub end: Option<Spot>,
}

pub(crate) struct Trip {
    pub from: Arc<Spot>,
    pub course: Course,
    pub max_frames: u64,
    /// Time its frames even if it meets no new code.
    pub is_timed: bool,
    pub knowledge: Knowledge,
}

impl Trip {
    pub async fn play(self, brief: &Brief) -> Log {
        let room = MAX_ROUTE_FRAMES - self.from.route.frames();
        let mut walk = Walk::new(brief, &self.knowledge, &self.from, self.max_frames.min(room));
        match &self.course {
            &Course::Roam { seed, frames, may_linger } => walk.roam(seed, frames, may_linger).await,
            Course::Follow(inputs) => walk.follow(inputs).await,
            Course::Fan => {
                for button in Button::ALL.into_iter().filter(|&one| brief.buttons.contains(one)) {
                    walk.go_back(&self.from);
                    walk.go(&Player::tap(button)).await;
                }
            }
        }
        if !matches!(self.course, Course::Fan) && (self.is_timed || walk.met_code) {
            walk.time_frames(&self.from).await;
        }
        walk.log.end = (!walk.is_over).then(|| walk.spot());
        walk.log
    }
}

/// A trip under way.
struct Walk<'a> {
    brief: &'a Brief,
    knowledge: &'a Knowledge,
    eye: Eye,
    footprints: Footprints,
    /// The readings, places and wanted values that this trip has met.
    met: HashSet<u64>,
    met_code: bool,
    max_frames: u64,
    log: Log,

    walker: Walker,
    /// The route, and the inputs that are not in it yet.
    route: Route,
    inputs: Vec<Input>,
    ram: Ram,
    look: Look,
    scene: Option<usize>,
    is_over: bool,
}

impl<'a> Walk<'a> {
    fn new(brief: &'a Brief, knowledge: &'a Knowledge, from: &Spot, max_frames: u64) -> Self {
        let eye = Eye::new(&brief.game.symbols);
        Self {
            brief,
            knowledge,
            footprints: Footprints::clone(&knowledge.footprints),
            met: HashSet::new(),
            met_code: false,
            max_frames,
            log: Log { first_scene: from.scene, branches: vec![Vec::new()], ..Log::default() },
            walker: from.walker.clone(),
            route: from.route.clone(),
            inputs: Vec::new(),
            ram: Ram::of(from.walker.machine()),
            look: eye.look(from.walker.machine()),
            scene: from.scene,
            is_over: false,
            eye,
        }
    }

    fn go_back(&mut self, to: &Spot) {
        (self.walker, self.route, self.scene) = (to.walker.clone(), to.route.clone(), to.scene);
        (self.ram, self.inputs, self.is_over) = (Ram::of(to.walker.machine()), Vec::new(), false);
        self.log.branches.push(Vec::new());
    }

    fn can_go_on(&self) -> bool {
        !self.is_over && self.log.frames < self.max_frames
    }

    async fn roam(&mut self, seed: u64, mut frames: u64, may_linger: bool) {
        let mut player = Player::new(seed, self.brief.buttons);
        let patience = if may_linger { DEAF_FRAMES_WHEN_LINGERING } else { DEAF_FRAMES.end };
        let (mut confines, mut moved_at, mut entry) = (Confines::default(), 0, None);
        while self.can_go_on() {
            let (played, deaf_frames) = (self.log.frames, self.walker.deaf_frames);
            if played >= frames && !(DEAF_FRAMES.start..patience).contains(&deaf_frames) {
                let is_untried = self.knowledge.visits.of(self.look.key) == 0;
                let is_still = played >= moved_at + STILL_FRAMES && deaf_frames < patience;
                if !(may_linger && confines.holds() && (entry.is_some() || is_untried && is_still))
                {
                    break;
                }
                let entry = entry.get_or_insert_with(|| self.route());
                if played >= STUCK_FRAMES {
                    let (sign, route) = (Sign::Stuck(confines.clone()), entry.clone());
                    self.log.sightings.push(Sighting { sign, route, witness: None });
                    break;
                }
            }
            if self.go(&player.next_move()).await && self.brief.is_guided {
                frames = frames.max(self.log.frames + FOLLOW_FRAMES);
            }
            if confines.add(&self.look) {
                moved_at = self.log.frames;
            }
        }
        self.log.tried = entry.map_or(Vec::new(), |_| confines.0);
        self.log.lingered_frames = self.log.frames.saturating_sub(frames) * u64::from(may_linger);
    }

    async fn follow(&mut self, inputs: &[Input]) {
        let mut next = Vec::new();
        for &Input { buttons, frames } in inputs {
            for done in (0..frames).step_by(LOOK_FRAMES as usize) {
                next.push(Input { buttons, frames: LOOK_FRAMES.min(frames - done) });
                // A tap and its release are one move.
                if buttons.is_empty() || Input::total_frames(&next) >= u64::from(LOOK_FRAMES) {
                    self.go(&std::mem::take(&mut next)).await;
                }
            }
        }
        self.go(&next).await;
    }

    /// Plays a move and looks at the game. Gives whether it met new content.
    async fn go(&mut self, inputs: &[Input]) -> bool {
        let frames_before = self.log.frames;
        let mut scene = self.scene_name();
        let mut met_content = false;
        for buttons in each_frame(inputs) {
            if !self.can_go_on() {
                break;
            }
            // A scene may last only a few frames.
            if scene != self.scene_name() {
                scene = self.scene_name();
                met_content |= self.stop().await;
            }
            self.frame(buttons).await;
        }
        self.log.frames > frames_before && (self.stop().await || met_content)
    }

    fn scene_name(&self) -> Option<&'a str> {
        self.brief.game.symbols.scene(&MachineMemory::of(self.walker.machine()))
    }

    async fn frame(&mut self, buttons: Buttons) {
        let known = self.footprints.fresh().len();
        let symptoms =
            self.walker.play(self.brief, buttons, false, Some(&mut self.footprints)).await;
        route::push(&mut self.inputs, Input { buttons, frames: 1 });
        self.log.frames += 1;
        self.log.held |= self.walker.held;
        for symptom in symptoms {
            self.is_over |= symptom.is_fatal();
            let is_code = |footprint: &&Footprint| footprint.how == Use::Code;
            let witness = self.footprints.fresh().iter().find(is_code).map(|code| code.offset);
            if matches!(symptom, Symptom::Error(kind, _) if kind.is_runaway()) {
                self.footprints.take_back(known);
            }
            let route = self.route();
            self.sight(Sighting { sign: Sign::Symptom(symptom), route, witness });
        }
        let best = self.log.best.as_ref().map_or(self.knowledge.best, |(best, _)| *best);
        if let Some(score) =
            self.walker.score(self.brief).filter(|&score| score > best && !self.is_over)
        {
            self.log.best = Some((score, self.route()));
        }
    }

    fn sight(&mut self, sighting: Sighting) {
        let is_same = |known: &Sighting| known.sign.is_same(&sighting.sign);
        if self.log.sightings.len() < MAX_SIGHTINGS && !self.log.sightings.iter().any(is_same) {
            self.log.sightings.push(sighting);
        }
    }

    fn route(&mut self) -> Route {
        self.route = self.route.then(&std::mem::take(&mut self.inputs));
        self.route.clone()
    }

    fn spot(&mut self) -> Spot {
        Spot { route: self.route(), walker: self.walker.clone(), scene: self.scene }
    }

    async fn stop(&mut self) -> bool {
        let mut stop = Stop { footprints: self.footprints.take_fresh(), ..Stop::default() };
        self.met_code |= stop.footprints.iter().any(|footprint| footprint.how == Use::Code);
        let mut met_content = !stop.footprints.is_empty();
        if !self.is_over {
            met_content |= self.look_around(&mut stop).await;
            let is_new_place = self.scene.zip(stop.position).is_some_and(|at| self.meet(hash(at)));
            let is_new = self.read_variables(&mut stop) || is_new_place || met_content;
            if is_new && self.brief.is_guided {
                stop.spot = Some(self.spot());
            }
        }
        let stops = self.log.branches.last_mut().expect("a trip begins with a branch");
        stops.push(stop);
        let mut with_spots: Vec<_> = stops.iter_mut().filter(|stop| stop.spot.is_some()).collect();
        if with_spots.len() > MAX_SPOTS {
            with_spots.pop();
            let least = with_spots.into_iter().min_by_key(|stop| stop.footprints.len());
            least.into_iter().for_each(|stop| stop.spot = None);
        }
        met_content
    }

    fn meet(&mut self, hash: u64) -> bool {
        self.knowledge.visits.of(hash) == 0 && self.met.insert(hash)
    }

    /// Gives whether the scene is new.
    async fn look_around(&mut self, stop: &mut Stop) -> bool {
        let before = std::mem::replace(&mut self.look, self.eye.look(self.walker.machine()));
        let is_live = self.walker.machine().view().lcd_on();
        let name = self.scene_name();
        stop.scene = if self.brief.game.symbols.is_gb_studio() {
            name.map(|name| Identity::Named(name.into()))
        } else {
            let is_settled = is_live && before.sketch.resembles(&self.look.sketch);
            is_settled.then(|| Identity::Screen(Arc::new(self.look.sketch.clone())))
        };
        let Some(identity) = &stop.scene else { return false };
        self.scene = self.knowledge.scenes.find(identity, self.scene);
        stop.position = (self.walker.deaf_frames < DEAF_FRAMES.start).then_some(self.look.position);
        if !self.knowledge.scenes.wants_portrait(self.scene) {
            return false;
        }
        let input = Input { buttons: self.walker.machine().buttons(), frames: 1 };
        let mut sitter = self.walker.clone();
        sitter.follow(self.brief, &[input], true).await;
        stop.portrait =
            Some(Portrait { route: self.route().then(&[input]), png: sitter.picture() });
        self.scene.is_none()
    }

    /// Gives whether any has a new value.
    fn read_variables(&mut self, stop: &mut Stop) -> bool {
        if !self.brief.is_guided {
            return false;
        }
        for reading @ (index, value) in self.ram.changes(self.walker.machine()) {
            self.log.changed.push(index);
            let is_new = self.knowledge.variables.worth(reading) > 0.0;
            if is_new && self.met.insert(u64::from(index) << 8 | u64::from(value)) {
                stop.readings.push(reading);
            }
        }
        for (index, variable) in self.brief.wanted.iter().enumerate() {
            let value = variable.value(&MachineMemory::of(self.walker.machine()));
            let wanted = hash((index, value.map(|value| value.as_i64())));
            stop.wanted.extend(self.meet(wanted).then_some(wanted));
        }
        stop.score = self.walker.score(self.brief).filter(|&score| score > self.knowledge.best);
        !stop.readings.is_empty() || !stop.wanted.is_empty() || stop.score.is_some()
    }

    /// Plays the trip again as a playtest, which costs too much to do every time.
    async fn time_frames(&mut self, from: &Spot) {
        let inputs = self.route().inputs_after(&from.route);
        let mut walker = from.walker.clone().in_playtest();
        let route_to = |walker: &Walker| {
            from.route.then(&Input::window(&inputs, 0, walker.frames - from.walker.frames))
        };
        let mut worst = None;
        for buttons in each_frame(&inputs) {
            self.log.timed_frames += 1;
            let symptoms = walker.play(self.brief, buttons, false, None).await;
            if symptoms.iter().any(Symptom::is_fatal) {
                break;
            }
            for symptom in symptoms.into_iter().filter(Symptom::needs_playtest) {
                let (sign, route) = (Sign::Symptom(symptom), route_to(&walker));
                self.sight(Sighting { sign, route, witness: None });
            }
            let dropped = walker.dropped_frames();
            if dropped > worst.as_ref().map_or(FEWEST_DROPPED_FRAMES - 1, |(most, _)| *most) {
                worst = Some((dropped, route_to(&walker)));
            }
        }
        if let Some((dropped, route)) = worst {
            let witness = self.scene.map(|scene| scene as u32);
            self.sight(Sighting { sign: Sign::Slow(dropped), route, witness });
        }
    }
}
