//! How far each tile is from a target, by the collision map. It guides the forks, which decide.

use std::{cmp::Reverse, collections::BinaryHeap};

use framestep_symbols::studio::{Area, Collisions};

use super::{fork::Fork, target::Target};

/// A script may move a wall or an actor, and a trigger may do no harm, so each only costs more.
const WALL_COST: u32 = 40;
const OBSTACLE_COST: u32 = 6;

pub(super) struct Distances {
    map: Collisions,
    tiles: Vec<u32>,
}

impl Distances {
    pub fn to<'a>(target: &Target<'a>, fork: &Fork<'a>) -> Self {
        let (stage, memory, player) = (fork.engine.stage, fork.memory(), fork.player());
        let open = || Collisions { width: 256, height: 64, tiles: vec![0; 256 * 64] };
        let map = stage.collisions(&memory).unwrap_or_else(open);
        let body = player.area.moved(-player.position.0, -player.position.1);
        let body_at = |(x, y): (i32, i32)| body.moved(8 * x, 8 * y);
        let actors = stage.actors(&memory).into_iter().filter(|it| it.is_solid && !it.is_pinned);
        let triggers = stage.triggers(&memory).into_iter().map(|trigger| trigger.area);
        let obstacles: Vec<Area> = actors.map(|actor| actor.area).chain(triggers).collect();
        let cost = |tile| match body_at(tile) {
            body if body.tiles().any(|tile| map.is_wall(tile)) => WALL_COST,
            body if obstacles.iter().any(|area| area.overlaps(body)) => OBSTACLE_COST,
            _ => 1,
        };

        let areas = target.areas(fork);
        let is_goal = |&tile: &(i32, i32)| match *target {
            Target::Tile(x, y) => tile == (x, y),
            _ => target.is_reached(&areas, body_at(tile)),
        };
        let all = (0..map.height).flat_map(|y| (0..map.width).map(move |x| (x, y)));
        let mut open: BinaryHeap<_> =
            all.filter(is_goal).map(|it| Reverse((cost(it), it))).collect();
        let mut tiles = vec![u32::MAX; map.tiles.len()];
        while let Some(Reverse((distance, tile @ (x, y)))) = open.pop() {
            let Some(index) = map.index(tile).filter(|&index| tiles[index] == u32::MAX) else {
                continue;
            };
            tiles[index] = distance;
            for next in [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)] {
                if map.index(next).is_some_and(|index| tiles[index] == u32::MAX) {
                    open.push(Reverse((distance + cost(next), next)));
                }
            }
        }
        Self { map, tiles }
    }

    pub fn from(&self, (x, y): (i32, i32)) -> u32 {
        let tile = (x.clamp(0, self.map.width - 1), y.clamp(0, self.map.height - 1));
        self.map.index(tile).map_or(u32::MAX, |index| self.tiles[index])
    }
}
