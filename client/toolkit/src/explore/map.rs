//! Lays out scenes on a grid, each near the one from which it is first reached.

use std::collections::{HashSet, VecDeque};

use framestep_client::v1;

pub const CARD: Point = Point { x: 128.0, y: 138.0 };
const PITCH: Point = Point { x: 172.0, y: 178.0 };
const COLUMNS: usize = 6;
const MARGIN: f64 = 22.0;
/// How far a way bends for its length, so that it does not hide the way back.
const BEND: f64 = 0.12;
/// Between a card and the end of a way.
const GAP: f64 = 4.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub struct Map {
    /// By scene, its card's top left corner.
    pub corners: Vec<Point>,
    /// By scene, the one before it on a shortest way from the first.
    pub parents: Vec<Option<usize>>,
    pub size: Point,
}

/// The other scenes that play went to from this one.
pub fn exits(scenes: &[v1::Scene], from: usize) -> impl Iterator<Item = usize> {
    let all = scenes[from].leads_to.iter().map(|&to| to as usize);
    all.filter(move |&to| to < scenes.len() && to != from)
}

/// The cells are numbered row by row.
fn free_cell_near(cell: usize, taken: &HashSet<usize>) -> usize {
    let cost = |other: &usize| {
        let across = (other % COLUMNS).abs_diff(cell % COLUMNS);
        let down = (other / COLUMNS).abs_diff(cell / COLUMNS);
        across * across + down * down
    };
    let end = taken.iter().max().map_or(0, |last| last + COLUMNS);
    // Of two that are as near, the earlier leaves fewer holes.
    (0..=end).filter(|other| !taken.contains(other)).min_by_key(cost).unwrap_or(end)
}

impl Map {
    pub fn of(scenes: &[v1::Scene]) -> Self {
        let mut cells = vec![None; scenes.len()];
        let mut parents = vec![None; scenes.len()];
        let mut taken = HashSet::new();
        let mut queue = VecDeque::new();
        for root in 0..scenes.len() {
            queue.push_back((root, None));
            while let Some((scene, parent)) = queue.pop_front() {
                if cells[scene].is_some() {
                    continue;
                }
                let near = parent.and_then(|parent: usize| cells[parent]);
                let cell = free_cell_near(near.unwrap_or(0), &taken);
                taken.insert(cell);
                cells[scene] = Some(cell);
                parents[scene] = parent;
                queue.extend(exits(scenes, scene).map(|next| (next, Some(scene))));
            }
        }
        let corner = |cell: usize| Point {
            x: MARGIN + PITCH.x * (cell % COLUMNS) as f64,
            y: MARGIN + PITCH.y * (cell / COLUMNS) as f64,
        };
        let last_row = taken.iter().max().map_or(0, |last| last / COLUMNS);
        let last = corner(last_row * COLUMNS + COLUMNS - 1);
        Self {
            corners: cells.into_iter().flatten().map(corner).collect(),
            parents,
            size: Point { x: last.x + CARD.x + MARGIN, y: last.y + CARD.y + MARGIN },
        }
    }

    /// An SVG path from the edge of one card to the edge of another.
    pub fn way(&self, from: usize, to: usize) -> String {
        let centre = |scene: usize| Point {
            x: self.corners[scene].x + CARD.x / 2.0,
            y: self.corners[scene].y + CARD.y / 2.0,
        };
        let (from, to) = (centre(from), centre(to));
        let bend = Point {
            x: (from.x + to.x) / 2.0 + (to.y - from.y) * BEND,
            y: (from.y + to.y) / 2.0 - (to.x - from.x) * BEND,
        };
        let (start, end) = (edge_towards(from, bend), edge_towards(to, bend));
        format!(
            "M{:.0} {:.0}Q{:.0} {:.0} {:.0} {:.0}",
            start.x, start.y, bend.x, bend.y, end.x, end.y
        )
    }
}

fn edge_towards(centre: Point, target: Point) -> Point {
    let (across, down) = (target.x - centre.x, target.y - centre.y);
    let share = f64::min((CARD.x / 2.0 + GAP) / across.abs(), (CARD.y / 2.0 + GAP) / down.abs());
    Point { x: centre.x + across * share, y: centre.y + down * share }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_scene_has_a_place_of_its_own_even_one_that_nothing_leads_to() {
        let scene = |leads_to: Vec<u32>| v1::Scene { leads_to, ..Default::default() };
        let mut scenes = vec![scene((0..40).collect())];
        scenes.extend((1..60).map(|_| scene(vec![0, 999])));

        let map = Map::of(&scenes);

        let places: HashSet<_> = map.corners.iter().map(|at| (at.x as u32, at.y as u32)).collect();
        assert_eq!(places.len(), 60);
        assert!(map.corners.iter().all(|at| at.y + CARD.y < map.size.y));
        assert_eq!([map.parents[0], map.parents[39], map.parents[40]], [None, Some(0), None]);
    }
}
