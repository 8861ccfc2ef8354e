//! A best-first search over forks, each a tile's walk further than the last.

use std::collections::{BTreeMap, BTreeSet};

use framestep_api::v1::ActStop;
use framestep_symbols::studio::Area;
use framestep_types::{Button, Buttons};

use super::{
    dialogue::AFTERMATH_FRAMES, distances::Distances, fork::Fork, outcome::Outcome, target::Target,
};

/// All that the forks of one walk may play.
const SEARCH_FRAMES: u64 = 150_000;
const MAX_OPEN_FORKS: usize = 400;
/// A tile takes 8 frames at the usual speed. Counting it as more makes the search bolder.
const FRAMES_PER_TILE: u64 = 24;
const LONGEST_MOVE_FRAMES: u32 = 64;
/// A player who has not moved for this long is blocked, or at rest.
const STILL_FRAMES: u32 = 4;
/// For an actor to get out of the way, or a door to open.
const WAIT_FRAMES: u64 = 40;
const MAX_WAITS: u32 = 6;
/// A script on the way may hold the controls for this long.
const INTERRUPTION_FRAMES: u64 = 400;
/// With a near miss in hand, this many more forks are tried for a hit.
const FORKS_AFTER_NEAR_MISS: u32 = 40;
const ANSWER_FRAMES: u64 = 30;
/// An actor that wanders needs new distances for each tile that it has stood on.
const MAX_DISTANCES: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Errand {
    Walk,
    Talk,
}

/// Forks with the same key are taken to have the same future.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    tile: (i32, i32),
    waits: u32,
    /// In a platform scene.
    is_jumping: bool,
    fall: i32,
}

enum Arrival {
    Hit,
    /// The player covers the tile without standing on it, or the actor did not seem to answer.
    NearMiss,
}

struct Search<'a> {
    target: Target<'a>,
    errand: Errand,
    scene: Option<&'a str>,
    is_platform: bool,
    distances: BTreeMap<Option<(i32, i32)>, Distances>,
    /// By their promise, and then the order in which they were made.
    open: BTreeMap<(u64, usize), (Key, Fork<'a>)>,
    seen: BTreeSet<Key>,
    played: u64,
    nearest: (u32, (i32, i32)),
    near_miss: Option<Fork<'a>>,
    /// The dialogue or menu that was met nearest to the target.
    obstacle: Option<(u32, ActStop, Fork<'a>)>,
}

pub(super) async fn walk(mut start: Fork<'_>, text: &str, errand: Errand) -> Outcome {
    let stop = start.settle(u64::MAX).await;
    if stop != ActStop::Control {
        return Outcome::of(start, false, stop, "The player cannot walk yet.");
    }
    let target = match Target::find(&start, text) {
        Ok(target) => target,
        Err(sentence) => return Outcome::impossible(ActStop::NotFound, sentence),
    };
    if errand == Errand::Talk && target.actor(&start).is_none_or(|actor| actor.script.is_none()) {
        return Outcome::impossible(
            ActStop::NotFound,
            format!("{text:?} is no actor with a script."),
        );
    }
    let mut search = Search {
        target,
        errand,
        scene: start.scene(),
        is_platform: start.engine.stage.scene_type(&start.memory()) == Some("platform"),
        distances: BTreeMap::new(),
        open: BTreeMap::new(),
        seen: BTreeSet::new(),
        played: 0,
        nearest: (u32::MAX, tile_of(&start)),
        near_miss: None,
        obstacle: None,
    };
    let max_frames = start.engine.max_frames;
    if let Some(mut fork) = search.run(start).await {
        // On a grid the player slides on to the next tile, and only there sets a trigger off.
        if search.is_trigger() {
            rest(&mut fork).await;
        }
        let stop = fork.settle(AFTERMATH_FRAMES).await;
        return match (&search.target, errand) {
            (&Target::Scene(scene, _), _) if fork.scene() != Some(scene) => Outcome::of(
                fork,
                false,
                stop,
                &format!("Reached the way to {scene}, but not the scene."),
            ),
            (_, Errand::Walk) => Outcome::of(fork, true, stop, &format!("Walked to {text}.")),
            (_, Errand::Talk) => Outcome::of(fork, true, stop, &format!("Talked to {text}.")),
        };
    }
    let (least, (x, y)) = search.nearest;
    match search.obstacle {
        Some((distance, stop, fork)) if distance <= least => {
            Outcome::of(fork, false, stop, &format!("Was stopped on the way to {text}."))
        }
        _ => Outcome::impossible(
            ActStop::NoWay,
            format!(
                "Found no way to {text} within {max_frames} frames. The nearest tile was {x},{y}."
            ),
        ),
    }
}

fn tile_of(fork: &Fork) -> (i32, i32) {
    let (x, y) = fork.player().position;
    ((x + 4) / 8, (y + 4) / 8)
}

impl<'a> Search<'a> {
    async fn run(&mut self, start: Fork<'a>) -> Option<Fork<'a>> {
        // A trigger fires only as the player comes onto it.
        if !self.is_trigger()
            && let Some(hit) = self.try_arriving(&start).await
        {
            return Some(hit);
        }
        self.keep(Key { tile: tile_of(&start), ..Key::default() }, start);
        let mut patience = FORKS_AFTER_NEAR_MISS;
        while self.played < SEARCH_FRAMES && patience > 0 {
            let Some((_, (key, fork))) = self.open.pop_first() else { break };
            if let Some(hit) = self.expand(key, fork).await {
                return Some(hit);
            }
            patience -= u32::from(self.near_miss.is_some());
        }
        self.near_miss.take()
    }

    fn is_trigger(&self) -> bool {
        matches!(self.target, Target::Trigger(_) | Target::Scene(..))
    }

    async fn expand(&mut self, key: Key, fork: Fork<'a>) -> Option<Fork<'a>> {
        let [left, right, up, down] = [Button::Left, Button::Right, Button::Up, Button::Down]
            .map(|button| Buttons::NONE.with(button));
        let mut moves = vec![left, right, up, down];
        if self.is_platform {
            moves.extend([left, right, Buttons::NONE].map(|held| held.with(Button::A)));
        }
        // Going on as before keeps the presses few.
        moves.sort_by_key(|&held| fork.inputs.last().is_none_or(|last| last.buttons != held));
        let mut has_come_nearer = false;
        for held in moves {
            let mut next = fork.clone();
            let has_entered = self.take_step(&mut next, held).await;
            self.played += next.frames - fork.frames;
            if has_entered && (self.is_trigger() || !next.has_control()) {
                return Some(next);
            }
            if !next.has_control() && !self.sit_out(&mut next).await {
                continue;
            }
            if let Some(hit) = self.try_arriving(&next).await {
                return Some(hit);
            }
            has_come_nearer |= self.distance(&next) < self.distance(&fork);
            let fall = next.player().fine_position.1.cmp(&fork.player().fine_position.1) as i32;
            let is_jumping = held.contains(Button::A);
            let fall = if self.is_platform { fall } else { 0 };
            self.keep(Key { tile: tile_of(&next), waits: 0, is_jumping, fall }, next);
        }
        if !has_come_nearer && key.waits < MAX_WAITS && self.distance(&fork) <= self.nearest.0 {
            let mut later = fork;
            for _ in 0..WAIT_FRAMES {
                later.play(Buttons::NONE).await;
            }
            self.played += WAIT_FRAMES;
            self.keep(Key { waits: key.waits + 1, ..key }, later);
        }
        None
    }

    /// Holds the buttons for a tile's way. Gives whether the player came onto the target.
    async fn take_step(&self, fork: &mut Fork<'a>, held: Buttons) -> bool {
        let areas = self.target.areas(fork);
        let is_on = |area: Area| areas.iter().any(|target| target.overlaps(area));
        let mut player = fork.player();
        let ((x, y), was_on) = (player.position, is_on(player.area));
        let (mut has_entered, mut still) = (false, 0);
        for _ in 0..LONGEST_MOVE_FRAMES {
            if !fork.play(held).await {
                return false;
            }
            let before = std::mem::replace(&mut player, fork.player());
            has_entered |= !was_on && is_on(player.area);
            still = if player.fine_position == before.fine_position { still + 1 } else { 0 };
            let way = player.position.0.abs_diff(x).max(player.position.1.abs_diff(y));
            if way >= 8 || still >= STILL_FRAMES || !fork.has_control() {
                break;
            }
        }
        has_entered && self.errand == Errand::Walk
    }

    /// Waits for a script that has taken the controls. Gives whether the walk can go on.
    async fn sit_out(&mut self, fork: &mut Fork<'a>) -> bool {
        let (distance, before) = (self.distance(fork), fork.frames);
        let stop = fork.settle(INTERRUPTION_FRAMES).await;
        self.played += fork.frames - before;
        let is_nearest = self.obstacle.as_ref().is_none_or(|(least, ..)| distance < *least);
        let is_talk = matches!(stop, ActStop::Dialogue | ActStop::Menu | ActStop::Button);
        if is_talk && is_nearest && fork.scene() == self.scene {
            self.obstacle = Some((distance, stop, fork.clone()));
        }
        stop == ActStop::Control && fork.scene() == self.scene
    }

    async fn try_arriving(&mut self, fork: &Fork<'a>) -> Option<Fork<'a>> {
        if self.is_trigger() || !self.is_there(fork) {
            return None;
        }
        let mut copy = fork.clone();
        let arrival = self.arrive(&mut copy).await;
        self.played += copy.frames - fork.frames;
        match arrival? {
            Arrival::Hit => Some(copy),
            Arrival::NearMiss => {
                self.near_miss.get_or_insert(copy);
                None
            }
        }
    }

    fn is_there(&self, fork: &Fork<'a>) -> bool {
        self.target.is_reached(&self.target.areas(fork), fork.player().area)
    }

    /// Comes to rest, and turns to an actor.
    async fn arrive(&self, fork: &mut Fork<'a>) -> Option<Arrival> {
        rest(fork).await;
        if let Some(actor) = self.target.actor(fork) {
            let facing = towards(fork.player().area, actor.area);
            let is_facing = |fork: &Fork| fork.player().facing == Some(facing);
            if !is_facing(fork) {
                fork.tap(Buttons::NONE.with(facing), is_facing).await;
                rest(fork).await;
            }
        }
        (self.is_there(fork) && fork.can_go_on() && fork.scene() == self.scene).then_some(())?;
        let (x, y) = fork.player().position;
        let is_hit = match (&self.target, self.errand) {
            (&Target::Tile(to_x, to_y), _) => (x / 8, y / 8) == (to_x, to_y),
            (_, Errand::Walk) => true,
            (_, Errand::Talk) => talk(fork).await,
        };
        Some(if is_hit { Arrival::Hit } else { Arrival::NearMiss })
    }

    fn distance(&mut self, fork: &Fork<'a>) -> u32 {
        let place = self.target.actor(fork).map(|it| (it.position.0 / 8, it.position.1 / 8));
        if self.distances.len() == MAX_DISTANCES && !self.distances.contains_key(&place) {
            self.distances.clear();
        }
        let distances = self.distances.entry(place);
        distances.or_insert_with(|| Distances::to(&self.target, fork)).from(tile_of(fork))
    }

    fn keep(&mut self, key: Key, fork: Fork<'a>) {
        if !fork.can_go_on() || fork.scene() != self.scene || !self.seen.insert(key) {
            return;
        }
        let distance = self.distance(&fork);
        self.nearest = self.nearest.min((distance, key.tile));
        let promise = fork.frames + FRAMES_PER_TILE * u64::from(distance);
        self.open.insert((promise, self.seen.len()), (key, fork));
        if self.open.len() > MAX_OPEN_FORKS {
            self.open.pop_last();
        }
    }
}

/// Holds nothing until the player stands still.
async fn rest(fork: &mut Fork<'_>) {
    let mut still = 0;
    for _ in 0..LONGEST_MOVE_FRAMES {
        let before = fork.player().fine_position;
        if still == STILL_FRAMES || !fork.play(Buttons::NONE).await {
            return;
        }
        still = if fork.player().fine_position == before { still + 1 } else { 0 };
    }
}

/// Gives whether a script answered.
async fn talk(fork: &mut Fork<'_>) -> bool {
    let before = fork.dialogue();
    let has_answered = |fork: &Fork| !fork.has_control() || fork.dialogue() != before;
    let mut answered = fork.tap(Buttons::NONE.with(Button::A), has_answered).await;
    for _ in 0..ANSWER_FRAMES {
        answered = answered || fork.play(Buttons::NONE).await && has_answered(fork);
    }
    answered
}

fn towards(player: Area, actor: Area) -> Button {
    let (across, down) = player.gaps(actor);
    match (across >= down, actor.left > player.left, actor.top > player.top) {
        (true, true, _) => Button::Right,
        (true, false, _) => Button::Left,
        (false, _, true) => Button::Down,
        (false, _, false) => Button::Up,
    }
}
