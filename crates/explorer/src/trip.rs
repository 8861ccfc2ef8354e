//! Some seconds of play from a kept state, and what was new on the way.

use std::{collections::HashSet, sync::Arc};

use framestep_debugger::footprints_for;
use framestep_gameboy::{Footprint, Footprints, SLIDE_FRAMES, Use};
use framestep_monitor::MachineMemory;
use framestep_types::{Buttons, Input};

use crate::{
    knowledge::Knowledge,
    log::{Log, Stop},
    look::{Confines, Eye, Look, hash},
    plan::Brief,
    player::{Player, Style},
    route::{MAX_ROUTE_FRAMES, Route},
    scenes::{Identity, Portrait},
    sighting::{Sighting, Sign},
    slowdown::{FEWEST_DROPPED_FRAMES, time_frames},
    states::Spot,
    trail::{Mark, Trail},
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
const STUCK_FRAMES: u64 = 1_000;
/// It has got away once it has seen this many more looks.
const ESCAPE_LOOKS: usize = 10;
/// Later stops of a trip take the place of earlier ones.
const MAX_SPOTS: usize = 16;
const MAX_SIGHTINGS: usize = 64;
/// Given inputs are looked at this often.
const LOOK_FRAMES: u32 = 16;

pub(crate) enum Course {
    /// About this many frames of a player's inputs.
    Roam {
        seed: u64,
        frames: u64,
        may_linger: bool,
        /// Begin in the style of play that led here.
        keeps_style: bool,
    },
    /// This many taps of each button, each from the same state.
    Fan(u32),
    Follow(Vec<Input>),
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
            &Course::Roam { seed, frames, may_linger, keeps_style } => {
                let mut player = Player::new(seed, brief.buttons);
                self.from
                    .style
                    .filter(|_| keeps_style)
                    .into_iter()
                    .for_each(|it| player.take_up(it));
                walk.roam(player, frames, may_linger).await;
            }
            Course::Follow(inputs) => walk.follow(inputs).await,
            &Course::Fan(taps) => {
                for button in brief.buttons.iter() {
                    walk.go_back(&self.from);
                    if self.from.walker.machine().buttons().contains(button) {
                        walk.go(&Player::tap(button)[1..]).await;
                    }
                    for _ in 0..taps {
                        walk.go(&Player::tap(button)).await;
                    }
                }
            }
        }
        if !matches!(self.course, Course::Fan(_)) && (self.is_timed || walk.is_worth_timing) {
            let (sightings, frames) =
                time_frames(brief, &self.from, &walk.route(), walk.scene).await;
            sightings.into_iter().for_each(|sighting| walk.sight(sighting));
            walk.log.other_frames += frames;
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
    /// Those of this trip alone, and their marks.
    footprints: Footprints,
    marks: Trail,
    /// The readings, places and wanted values that this trip has met.
    met: HashSet<u64>,
    is_worth_timing: bool,
    max_frames: u64,
    log: Log,

    walker: Walker,
    /// The route, and the inputs that are not in it yet.
    route: Route,
    inputs: Vec<Input>,
    trail: Trail,
    style: Option<Style>,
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
            footprints: footprints_for(&brief.game),
            marks: Trail::default(),
            met: HashSet::new(),
            is_worth_timing: false,
            max_frames,
            log: Log { first_scene: from.scene, branches: vec![Vec::new()], ..Log::default() },
            walker: from.walker.clone(),
            route: from.route.clone(),
            inputs: Vec::new(),
            trail: from.trail.clone(),
            style: None,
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
        self.trail = to.trail.clone();
        self.log.branches.push(Vec::new());
    }

    fn can_go_on(&self) -> bool {
        !self.is_over && self.log.frames < self.max_frames
    }

    async fn roam(&mut self, mut player: Player, mut frames: u64, may_linger: bool) {
        let patience = if may_linger { DEAF_FRAMES_WHEN_LINGERING } else { DEAF_FRAMES.end };
        let (mut confines, mut moved_at) = (Confines::default(), 0);
        while self.can_go_on() {
            let (played, deaf_frames) = (self.log.frames, self.walker.deaf_frames());
            if played >= frames && !(DEAF_FRAMES.start..patience).contains(&deaf_frames) {
                let is_untried = self.knowledge.visits.of(self.look.key) == 0;
                let is_still = played >= moved_at + STILL_FRAMES && deaf_frames < patience;
                if may_linger && is_untried && is_still && confines.holds() {
                    self.linger(player, confines).await;
                }
                return;
            }
            let next = player.next_move();
            self.style = Some(player.style());
            if self.go(&next).await && self.brief.is_guided {
                frames = frames.max(self.log.frames + FOLLOW_FRAMES);
            }
            if deaf_frames >= DEAF_FRAMES.end {
                self.log.lingered_frames += self.log.frames - played;
            }
            if confines.add(&self.look) {
                moved_at = self.log.frames;
            }
        }
    }

    /// Stays to see whether there is a way out. One tap is most often enough, as on a pause screen.
    async fn linger(&mut self, mut player: Player, mut confines: Confines) {
        let (entry, began, looks) = (self.route(), self.log.frames, confines.0.len());
        self.log.tried.extend(&confines.0);
        let mut taps = self.brief.buttons.iter().map(Player::tap);
        while self.can_go_on() && confines.holds() && confines.0.len() < looks + ESCAPE_LOOKS {
            if self.log.frames >= began + STUCK_FRAMES {
                self.log.tried.extend(&confines.0[looks..]);
                let end = Some(self.walker.clone().into());
                self.sight(Sighting { end, ..Sighting::new(Sign::Stuck(confines), entry) });
                break;
            }
            self.go(&taps.next().unwrap_or_else(|| player.next_move())).await;
            confines.add(&self.look);
        }
        self.log.lingered_frames += self.log.frames - began;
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
        for buttons in Input::each_frame(inputs) {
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
        let symptoms =
            self.walker.play(self.brief, buttons, false, Some(&mut self.footprints)).await;
        Input::push(&mut self.inputs, Input { buttons, frames: 1 }, Input::MAX_FRAMES);
        self.log.frames += 1;
        self.log.held |= self.walker.held;
        for symptom in symptoms {
            self.is_over |= symptom.is_fatal();
            let witness = self.first_new_code();
            if symptom.is_runaway() {
                self.footprints.take_back();
            }
            let end = matches!(symptom, Symptom::Stall(_)).then(|| self.walker.clone().into());
            let route = self.route();
            self.sight(Sighting { sign: Sign::Symptom(symptom), route, witness, end });
        }
        let best = self.log.best.as_ref().map_or(self.knowledge.best, |(best, _)| *best);
        if let Some(score) =
            self.walker.score(self.brief).filter(|&score| score > best && !self.is_over)
        {
            self.log.best = Some((score, self.route()));
        }
    }

    /// Since the last stop.
    fn first_new_code(&self) -> Option<u32> {
        let is_new = |it: &&Footprint| it.how == Use::Code && !self.knowledge.footprints.has(**it);
        self.footprints.fresh().iter().find(is_new).map(|code| code.offset)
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
        let (route, walker, trail) = (self.route(), self.walker.clone(), self.trail.clone());
        Spot { route, walker, trail, scene: self.scene, style: self.style }
    }

    async fn stop(&mut self) -> bool {
        if !self.is_over && !self.walker.machine().halted() && self.first_new_code().is_some() {
            self.log.other_frames += SLIDE_FRAMES as u64;
            if self.walker.runs_away(self.brief, SLIDE_FRAMES as u64).await {
                self.footprints.take_back();
            }
        }
        let (trail_before, position_before) = (self.trail.length(), self.look.position);
        let footprints = self.take_new_footprints();
        let mut stop = Stop { footprints, trail_length: self.trail.length(), ..Stop::default() };
        self.is_worth_timing |= stop.footprints.iter().any(|footprint| footprint.how == Use::Code);
        let mut met_content = !stop.footprints.is_empty();
        if !self.is_over {
            met_content |= self.look_around(&mut stop).await;
            self.listen_for_stutter();
            let is_new_place = self.scene.zip(stop.position).is_some_and(|at| self.meet(hash(at)));
            let has_moved =
                (trail_before, position_before) != (self.trail.length(), self.look.position);
            let is_new = self.read_variables(&mut stop) || is_new_place || met_content;
            if (is_new || has_moved) && self.brief.is_guided {
                stop.spot = Some(self.spot());
            }
        }
        let stops = self.log.branches.last_mut().expect("a trip begins with a branch");
        stops.push(stop);
        let mut with_spots: Vec<_> = stops.iter_mut().filter(|stop| stop.spot.is_some()).collect();
        if with_spots.len() > MAX_SPOTS {
            with_spots.pop();
            let least = with_spots
                .into_iter()
                .min_by_key(|stop| (stop.footprints.len(), stop.readings.len().min(1)));
            least.into_iter().for_each(|stop| stop.spot = None);
        }
        met_content
    }

    /// Marks all that were left since the last stop, and gives those that the search has not seen.
    fn take_new_footprints(&mut self) -> Vec<Footprint> {
        let mut footprints = self.footprints.take_fresh();
        for mark in footprints.iter().copied().map(Mark::of) {
            self.trail.add(mark);
            self.log.marks.extend(self.marks.add(mark).then_some(mark));
        }
        footprints.retain(|&footprint| !self.knowledge.footprints.has(footprint));
        footprints
    }

    /// A trip is timed if it stutters as none before it in its scene.
    fn listen_for_stutter(&mut self) {
        let degree = self.walker.unheard_frames() / FEWEST_DROPPED_FRAMES;
        let stutter = hash(("stutter", self.scene, degree));
        if degree > 0 && self.meet(stutter) {
            self.log.tried.push(stutter);
            self.is_worth_timing = true;
        }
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
        stop.position =
            (self.walker.deaf_frames() < DEAF_FRAMES.start).then_some(self.look.position);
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
        for reading @ Reading { index, value, .. } in self.ram.changes(self.walker.machine()) {
            self.log.changed.push(reading);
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
}
