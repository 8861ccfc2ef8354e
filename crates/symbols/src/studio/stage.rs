//! What stands in GB Studio's loaded scene: actors, triggers and collisions.

use std::{collections::BTreeSet, sync::Arc};

use framestep_types::{Button, Location};

use super::vm::bytes;
use crate::{
    Memory,
    formats::Contents,
    memory::{far_pointer, offset, peek_word},
    scenes::Scenes,
    scripts::Scripts,
};

const MAX_ACTORS: u8 = 21;
const MAX_TRIGGERS: u8 = 31;
const TRIGGER_BYTES: usize = 8;
/// In an actor: its bounds, and the bytes between those and its scripts.
const BOUNDS: usize = 6;
const BYTES_BEFORE_SCRIPTS: usize = 27;
/// A scene's collisions lie in one bank.
const MAX_TILES: usize = 0x4000;
const CHANGE_SCENE: [u8; 3] = [0x27, 3, 2];
const CALL_FAR: u8 = 0x0A;
const MAX_SCRIPTS_FOLLOWED: usize = 8;
const SCENE_TYPES: [&str; 6] = ["topdown", "platform", "adventure", "shmup", "pointnclick", "logo"];

/// Where the actors are, and how the build stores positions.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ActorTable {
    pub first: Location,
    pub bytes_each: u16,
    pub fraction_bits: u8,
}

/// The bits of an actor's first byte.
#[derive(Debug)]
struct Flags {
    pinned: u8,
    hidden: u8,
    disabled: u8,
    solid: u8,
}

/// A rectangle of pixels in the scene, with all of its edges.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Area {
    pub left: i32,
    pub right: i32,
    pub top: i32,
    pub bottom: i32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Actor<'a> {
    /// Its place in the scene's list. The player is 0.
    pub id: u8,
    /// From the symbol of its script. One that has no script has no name.
    pub name: Option<&'a str>,
    /// In pixels, and in the engine's own finer units.
    pub position: (i32, i32),
    pub fine_position: (u16, u16),
    pub facing: Option<Button>,
    pub area: Area,
    pub is_solid: bool,
    pub is_hidden: bool,
    /// Its position is on the screen, not in the scene.
    pub is_pinned: bool,
    /// What runs when the player talks to it or is hit by it.
    pub script: Option<Location>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trigger<'a> {
    pub id: u8,
    pub name: Option<&'a str>,
    pub area: Area,
    pub script: Option<Location>,
}

/// A byte for each tile, row by row. The low four bits are its solid sides: top, bottom, left, right.
pub struct Collisions {
    pub width: i32,
    pub height: i32,
    pub tiles: Vec<u8>,
}

#[derive(Debug)]
pub struct Stage {
    scenes: Arc<Scenes>,
    scripts: Arc<Scripts>,
    actors: ActorTable,
    flags: Flags,
    actor_count: Location,
    triggers: Location,
    trigger_count: Location,
    collision_bank: Location,
    collision_pointer: Location,
    width: Location,
    height: Location,
    scroll: [Location; 2],
    scene_type: Location,
    updates: Location,
    scene_types: Vec<(Location, &'static str)>,
}

impl Stage {
    pub(crate) fn recognise(
        all: &Contents,
        scenes: &Arc<Scenes>,
        scripts: &Arc<Scripts>,
        actors: ActorTable,
    ) -> Option<Self> {
        // Each of these routines came in the same release as a new order of the flags.
        let flags = if all.place("_vm_actor_move_to_init").is_some() {
            Flags { pinned: 0x01, hidden: 0x02, disabled: 0x40, solid: 0x08 }
        } else if all.place("_vm_actor_move_cancel").is_some() {
            Flags { pinned: 0x02, hidden: 0x04, disabled: 0x08, solid: 0x20 }
        } else {
            Flags { pinned: 0x02, hidden: 0x04, disabled: 0, solid: 0x10 }
        };
        let update = |name| Some((all.place(&format!("_{name}_update"))?, name));
        Some(Self {
            scenes: scenes.clone(),
            scripts: scripts.clone(),
            actors,
            flags,
            actor_count: all.place("_actors_len")?,
            triggers: all.place("_triggers")?,
            trigger_count: all.place("_triggers_len")?,
            collision_bank: all.place("_collision_bank")?,
            collision_pointer: all.place("_collision_ptr")?,
            width: all.place("_image_tile_width")?,
            height: all.place("_image_tile_height")?,
            scroll: [all.place("_scroll_x")?, all.place("_scroll_y")?],
            scene_type: all.place("_scene_type")?,
            updates: all.place("_state_update_fns")?,
            scene_types: SCENE_TYPES.into_iter().filter_map(update).collect(),
        })
    }

    /// Such as `topdown` or `platform`. A plugin's own type has no name.
    pub fn scene_type(&self, memory: &impl Memory) -> Option<&'static str> {
        let entry = offset(self.updates, 3 * usize::from(memory.peek(self.scene_type)));
        let update = far_pointer(bytes(memory, entry));
        self.scene_types.iter().find(|(at, _)| *at == update).map(|&(_, name)| name)
    }

    /// The pixel of the scene that is at the screen's top left.
    pub fn scroll(&self, memory: &impl Memory) -> (i32, i32) {
        self.scroll.map(|at| i32::from(peek_word(memory, at) as i16)).into()
    }

    pub fn player(&self, memory: &impl Memory) -> Actor<'_> {
        Actor { name: None, script: None, ..self.actor(memory, 0) }
    }

    /// All but the player and those that a script has deactivated.
    pub fn actors(&self, memory: &impl Memory) -> Vec<Actor<'_>> {
        let ids = 1..memory.peek(self.actor_count).min(MAX_ACTORS);
        let ids = ids.filter(|&id| memory.peek(self.slot(id)) & self.flags.disabled == 0);
        ids.map(|id| self.actor(memory, id)).collect()
    }

    pub fn triggers(&self, memory: &impl Memory) -> Vec<Trigger<'_>> {
        let trigger = |id: u8| {
            let at = offset(self.triggers, usize::from(id) * TRIGGER_BYTES);
            let [left, right, top, bottom] = match bytes(memory, at).map(i32::from) {
                edges if self.is_4_2() => edges,
                [x, y, width, height] => [x, x + width - 1, y, y + height - 1],
            };
            let area =
                Area { left: 8 * left, right: 8 * right + 7, top: 8 * top, bottom: 8 * bottom + 7 };
            let script = script_at(memory, offset(at, 4));
            Trigger { id, name: self.owner_of(script), area, script }
        };
        (0..memory.peek(self.trigger_count).min(MAX_TRIGGERS)).map(trigger).collect()
    }

    /// The scene's width and height, in tiles.
    pub fn size(&self, memory: &impl Memory) -> (i32, i32) {
        [self.width, self.height].map(|at| memory.peek(at).into()).into()
    }

    /// `None` for a scene that has none.
    pub fn collisions(&self, memory: &impl Memory) -> Option<Collisions> {
        let [low, high] = bytes(memory, self.collision_pointer);
        let first = far_pointer([memory.peek(self.collision_bank), low, high]);
        let (width, height) = self.size(memory);
        let count = (width * height) as usize;
        (first.address != 0 && (1..=MAX_TILES).contains(&count)).then(|| Collisions {
            width,
            height,
            tiles: (0..count).map(|index| memory.peek(offset(first, index))).collect(),
        })
    }

    /// The scenes that a script, or one that it calls, may change to.
    pub fn leads_to(&self, memory: &impl Memory, script: Option<Location>) -> Vec<&str> {
        let (mut scripts, mut scenes) = (Vec::from_iter(script), BTreeSet::new());
        for index in 0..MAX_SCRIPTS_FOLLOWED {
            let Some(&start) = scripts.get(index) else { break };
            let length = self.scripts.by_start.get(&start).map_or(0, |script| script.bytes);
            let code: Vec<_> = (0..length).map(|at| memory.peek(offset(start, at))).collect();
            // Other bytes can look like an instruction, but hardly with a known address after it.
            for &[first, second, third, bank, low, high] in code.array_windows() {
                if [first, second, third] == CHANGE_SCENE {
                    scenes.extend(self.scenes.names.get(&far_pointer([bank, low, high])));
                }
                let called = far_pointer([bank, third, second]);
                if first == CALL_FAR
                    && self.scripts.by_start.contains_key(&called)
                    && !scripts.contains(&called)
                {
                    scripts.push(called);
                }
            }
        }
        scenes.into_iter().map(|name| &**name).collect()
    }

    /// Version 4.2 keeps bounds in fine units, and triggers by their edges.
    fn is_4_2(&self) -> bool {
        self.actors.fraction_bits == 5
    }

    fn slot(&self, id: u8) -> Location {
        offset(self.actors.first, usize::from(id) * usize::from(self.actors.bytes_each))
    }

    fn actor(&self, memory: &dyn Memory, id: u8) -> Actor<'_> {
        let (at, fraction_bits) = (self.slot(id), self.actors.fraction_bits);
        let [fine_x, fine_y] = [1, 3].map(|skip| peek_word(memory, offset(at, skip)));
        let [x, y] = [fine_x, fine_y].map(|fine| i32::from(fine >> fraction_bits));
        let bound_bytes = if self.is_4_2() { 2 } else { 1 };
        let [left, right, top, bottom] = [0, 1, 2, 3].map(|index| {
            let bound = offset(at, BOUNDS + index * bound_bytes);
            match self.is_4_2() {
                true => i32::from(peek_word(memory, bound) as i16 >> fraction_bits),
                false => i32::from(memory.peek(bound) as i8),
            }
        });
        let scripts = offset(at, BOUNDS + 4 * bound_bytes + BYTES_BEFORE_SCRIPTS);
        let [script, update] = [0, 3].map(|skip| script_at(memory, offset(scripts, skip)));
        let directions = [Button::Down, Button::Right, Button::Up, Button::Left];
        let flags = memory.peek(at);
        Actor {
            id,
            name: self.owner_of(script).or(self.owner_of(update)),
            position: (x, y),
            fine_position: (fine_x, fine_y),
            facing: directions.get(usize::from(memory.peek(offset(at, 5)))).copied(),
            area: Area { left: x + left, right: x + right, top: y + top, bottom: y + bottom },
            is_solid: flags & self.flags.solid != 0,
            is_hidden: flags & self.flags.hidden != 0,
            is_pinned: flags & self.flags.pinned != 0,
            script,
        }
    }

    /// `actor_sage` for the script `actor_sage_interact`.
    fn owner_of(&self, script: Option<Location>) -> Option<&str> {
        let (name, _) = &self.scripts.starts[self.scripts.by_start.get(&script?)?.index];
        name.rsplit_once('_').map(|(owner, _)| owner)
    }
}

fn script_at(memory: &dyn Memory, pointer: Location) -> Option<Location> {
    Some(bytes::<3>(memory, pointer)).filter(|&[bank, ..]| bank != 0).map(far_pointer)
}

impl Area {
    pub fn of_tile(x: i32, y: i32) -> Self {
        Self { left: 8 * x, right: 8 * x + 7, top: 8 * y, bottom: 8 * y + 7 }
    }

    pub fn moved(self, x: i32, y: i32) -> Self {
        let Self { left, right, top, bottom } = self;
        Self { left: left + x, right: right + x, top: top + y, bottom: bottom + y }
    }

    /// The pixels between the two, across and down. Negative where they overlap.
    pub fn gaps(self, other: Self) -> (i32, i32) {
        let across = (other.left - self.right).max(self.left - other.right);
        let down = (other.top - self.bottom).max(self.top - other.bottom);
        (across - 1, down - 1)
    }

    pub fn overlaps(self, other: Self) -> bool {
        matches!(self.gaps(other), (..0, ..0))
    }

    /// Each tile that it touches.
    pub fn tiles(self) -> impl Iterator<Item = (i32, i32)> {
        let row = move |y| (self.left >> 3..=self.right >> 3).map(move |x| (x, y));
        (self.top >> 3..=self.bottom >> 3).flat_map(row)
    }
}

impl Collisions {
    /// `None` outside the scene.
    pub fn index(&self, (x, y): (i32, i32)) -> Option<usize> {
        let is_inside = (0..self.width).contains(&x) && (0..self.height).contains(&y);
        is_inside.then_some((y * self.width + x) as usize)
    }

    pub fn is_wall(&self, tile: (i32, i32)) -> bool {
        self.index(tile).is_some_and(|index| self.tiles[index] & 0x0F == 0x0F)
    }
}
