//! The background and window tiles that are on the screen.

use std::collections::BTreeMap;

use framestep_api::v1;
use framestep_gameboy::Machine;
use framestep_monitor::tile_map;
use framestep_types::{Region, Screen as Picture};

#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub number: u8,
    pub drawing: [u8; 16],
    /// False where the picture is one colour, as when a palette or a change in mid-frame hides it.
    pub is_drawn: bool,
}

pub(super) struct Screen {
    pub rows: Vec<Vec<Tile>>,
}

impl Screen {
    pub fn of(machine: &Machine) -> Self {
        let (map, view) = (tile_map(machine), machine.view());
        let (drawings, _) = view.memory(Region::Vram)[0].as_chunks();
        let tile = |row: usize, column: usize| Tile {
            number: map.tiles[row][column],
            drawing: drawings[map.drawing_index(row, column)],
            is_drawn: !is_flat(machine.screen(), row, column),
        };
        let row = |row: usize| (0..map.tiles[row].len()).map(|column| tile(row, column)).collect();
        Self { rows: (0..map.tiles.len()).map(row).collect() }
    }

    /// Two tiles that look alike may be a mine and a safe square. `by_look` gives them one number.
    pub fn grid(&self, by_look: bool) -> v1::Grid {
        let mut first_numbers = BTreeMap::new();
        let mut number = |tile: &Tile| match by_look {
            false => tile.number,
            true => *first_numbers.entry(tile.drawing).or_insert(tile.number),
        };
        let numbers: Vec<Vec<u8>> =
            self.rows.iter().map(|row| row.iter().map(&mut number).collect()).collect();
        let mut counts = [0; 256];
        numbers.iter().flatten().for_each(|&number| counts[usize::from(number)] += 1);
        let commonest = (0..=u8::MAX).max_by_key(|&number| counts[usize::from(number)]);
        let cell = |&number: &u8| match Some(number) == commonest {
            true => "..".into(),
            false => format!("{number:02X}"),
        };
        v1::Grid {
            rows: numbers.iter().map(|row| row.iter().map(cell).collect()).collect(),
            legend: format!("two hex digits to a tile, and .. for {:02X}", commonest.unwrap_or(0)),
            ..Default::default()
        }
    }
}

/// With half a tile more on each side, by which a scroll may have moved the cell's tile.
fn is_flat(picture: &Picture, row: usize, column: usize) -> bool {
    let around = |cell: usize, end: usize| (8 * cell).saturating_sub(4)..end.min(8 * cell + 12);
    let line = |y| &picture.pixels[y * Picture::WIDTH..][around(column, Picture::WIDTH)];
    let mut pixels = around(row, Picture::HEIGHT).flat_map(line);
    pixels.next().is_none_or(|first| pixels.all(|pixel| pixel == first))
}
