//! The objects on the screen, joined into the sprites that a player sees.

use framestep_api::v1;
use framestep_gameboy::Machine;
use framestep_monitor::{Object, objects};
use framestep_types::Region;

pub(super) fn sprites(machine: &Machine) -> Vec<v1::Actor> {
    let mut loose = objects(machine).objects;
    loose.retain(|object| object.visible && !is_clear(machine, object));
    let mut sprites = Vec::new();
    while !loose.is_empty() {
        let mut parts = vec![loose.remove(0)];
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            parts.extend(loose.extract_if(.., |other| are_joined(&part, other)));
            next += 1;
        }
        sprites.push(sprite(&parts));
    }
    sprites
}

/// Two sprites that pass each other are seldom on one grid of tiles.
fn are_joined(one: &Object, other: &Object) -> bool {
    let (across, down) = (one.x.abs_diff(other.x), one.y.abs_diff(other.y));
    across % 8 == 0 && down % 8 == 0 && across <= 8 && down <= one.height.into()
}

fn is_clear(machine: &Machine, object: &Object) -> bool {
    let bank = usize::from(machine.colour_mode() && object.attributes & 8 != 0);
    let tile = if object.height == 16 { object.tile & !1 } else { object.tile };
    let view = machine.view();
    let drawing = &view.memory(Region::Vram)[0][0x2000 * bank + 16 * usize::from(tile)..];
    drawing[..2 * usize::from(object.height)].iter().all(|&row| row == 0)
}

fn sprite(parts: &[Object]) -> v1::Actor {
    let first = parts[0];
    let extent = |edge: fn(&Object) -> i16, size: u8| {
        let edges = || parts.iter().map(edge).map(i32::from);
        let (low, high) = (edges().min().unwrap_or(0), edges().max().unwrap_or(0));
        (low, high.abs_diff(low) + u32::from(size))
    };
    let (x, width) = extent(|part| part.x, first.width);
    let (y, height) = extent(|part| part.y, first.height);
    v1::Actor {
        id: first.index.into(),
        x: (x + 4).div_euclid(8),
        y: (y + 4).div_euclid(8),
        sprite: Some(v1::Sprite { x, y, width, height, tile: first.tile.into() }),
        ..Default::default()
    }
}
