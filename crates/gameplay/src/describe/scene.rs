//! A GB Studio scene: its actors and triggers, and a map that marks them.

use framestep_api::{buttons_to_wire, v1};
use framestep_monitor::MachineMemory;
use framestep_symbols::studio::{Actor, Area, Collisions, Stage, Trigger};
use framestep_types::Buttons;

const PLAYER: char = '@';
const LEGEND: [(char, &str); 9] = [
    ('#', "wall"),
    ('^', "solid from above"),
    ('v', "solid from below"),
    ('<', "solid from the left"),
    ('>', "solid from the right"),
    ('+', "solid from some sides"),
    ('=', "ladder"),
    ('/', "slope or other property"),
    (PLAYER, "player"),
];

pub(super) fn describe(
    stage: &Stage,
    memory: &MachineMemory,
    options: v1::DescribeOptions,
    description: &mut v1::Description,
) {
    let scene_type = stage.scene_type(memory);
    let (mut actors, triggers) = (stage.actors(memory), stage.triggers(memory));
    actors.retain(|actor| !actor.is_hidden || actor.is_solid || actor.script.is_some());
    let player = Some(stage.player(memory)).filter(|_| scene_type != Some("logo"));
    let leads_to = |script| stage.leads_to(memory, script).into_iter().map(Into::into).collect();
    let actor = |actor: &Actor| v1::Actor {
        id: actor.id.into(),
        name: actor.name.unwrap_or_default().into(),
        x: actor.position.0 / 8,
        y: actor.position.1 / 8,
        facing: actor.facing.map_or(0, |facing| buttons_to_wire(Buttons::NONE.with(facing))[0]),
        mark: actor_mark(actor).map(Into::into).unwrap_or_default(),
        solid: actor.is_solid,
        hidden: actor.is_hidden,
        pinned: actor.is_pinned,
        has_script: actor.script.is_some(),
        leads_to: leads_to(actor.script),
        sprite: None,
    };
    let trigger = |trigger @ &Trigger { area, .. }: &Trigger| v1::SceneTrigger {
        id: trigger.id.into(),
        name: trigger.name.unwrap_or_default().into(),
        x: area.left / 8,
        y: area.top / 8,
        width: ((area.right + 1 - area.left) / 8).max(0) as u32,
        height: ((area.bottom + 1 - area.top) / 8).max(0) as u32,
        mark: trigger_mark(trigger).into(),
        leads_to: leads_to(trigger.script),
    };
    description.scene_type = scene_type.unwrap_or_default().into();
    description.player = player.as_ref().map(actor);
    description.actors = actors.iter().map(actor).collect();
    description.triggers = triggers.iter().map(trigger).collect();

    let Some(collisions) = stage.collisions(memory) else {
        return description.unknown.push("map: the scene has no collisions".into());
    };
    let mut cells: Vec<_> = collisions.tiles.iter().copied().map(collision_mark).collect();
    let marked_triggers = triggers.iter().map(|trigger| (trigger.area, trigger_mark(trigger)));
    let marked_actors = actors.iter().chain(&player);
    let marked_actors = marked_actors.filter_map(|actor| Some((feet(actor), actor_mark(actor)?)));
    for (area, mark) in marked_triggers.chain(marked_actors) {
        area.tiles().filter_map(|tile| collisions.index(tile)).for_each(|at| cells[at] = mark);
    }
    let scroll = (!options.whole_map).then(|| stage.scroll(memory));
    description.map = Some(grid(&collisions, &cells, scroll));
}

/// The row of tiles that it stands on, from its position to the right.
fn feet(&Actor { position: (x, y), area, .. }: &Actor) -> Area {
    let first = Area::of_tile(x / 8, y / 8);
    Area { right: first.right.max(first.left + area.right - x), ..first }
}

/// The whole scene, or the screen's part of it.
fn grid(collisions: &Collisions, cells: &[char], scroll: Option<(i32, i32)>) -> v1::Grid {
    let &Collisions { width, height, .. } = collisions;
    let (columns, rows) = match scroll {
        Some((x, y)) => (x.div_euclid(8)..(x + 167) / 8, y.div_euclid(8)..(y + 151) / 8),
        None => (0..width, 0..height),
    };
    let row = |y| {
        let row = columns.clone().filter_map(|x| collisions.index((x, y)));
        Some(row.map(|index| cells[index]).collect()).filter(|row: &String| !row.is_empty())
    };
    let (x, y) = (columns.start.max(0), rows.start.max(0));
    let rows: Vec<String> = rows.filter_map(row).collect();
    let used = LEGEND.iter().filter(|(mark, _)| rows.iter().any(|row| row.contains(*mark)));
    let legend = Vec::from_iter(used.map(|(mark, meaning)| format!("{mark} {meaning}"))).join(", ");
    v1::Grid { x, y, scene_width: width as u32, scene_height: height as u32, rows, legend }
}

fn collision_mark(tile: u8) -> char {
    match (tile & 0x0F, tile >> 4) {
        (0x0F, _) => '#',
        (_, 1) => '=',
        (_, 2..) => '/',
        (0, _) => '.',
        (1, _) => '^',
        (2, _) => 'v',
        (4, _) => '<',
        (8, _) => '>',
        _ => '+',
    }
}

/// From a to t. One that is pinned to the screen stands nowhere in the scene.
fn actor_mark(actor: &Actor) -> Option<char> {
    let mark = if actor.id == 0 { PLAYER } else { char::from(b'a' + actor.id - 1) };
    (!actor.is_pinned).then_some(mark)
}

/// From 0 to 9, and then from A.
fn trigger_mark(trigger: &Trigger) -> char {
    char::from_digit(trigger.id.into(), 36).unwrap_or('?').to_ascii_uppercase()
}
