//! What the tiles on the screen spell.

use std::collections::BTreeMap;

use framestep_symbols::CharMap;

use super::screen::{Screen, Tile};

/// GBDK keeps its fonts in the two banks that are mapped at the start.
const SEARCHED_BYTES: usize = 0x8000;
/// A font's first byte, for one of a bit to a pixel, with the length of the table that follows.
const FONT_KINDS: [(u8, usize); 2] = [(5, 128), (4, 256)];
const PRINTABLE: std::ops::RangeInclusive<u8> = b'!'..=b'~';
/// A few letters may look alike, such as l and I.
const FEWEST_SHAPES: usize = 88;

type Glyph = [u8; 8];

/// `None` if there is no way to tell which tiles are letters, or none is of GBDK's font.
pub(super) fn text(screen: &Screen, rom: &[u8], charmap: &CharMap) -> Option<String> {
    if !charmap.is_empty() {
        return Some(spell(screen, |tile| charmap.get(tile.number).map(Into::into)));
    }
    let font = gbdk_font(rom)?;
    let letter = |tile: &Tile| glyphs(tile).find_map(|glyph| font.get(&glyph)).map(char::to_string);
    Some(spell(screen, letter)).filter(|text| !text.is_empty())
}

fn spell(screen: &Screen, letter: impl Fn(&Tile) -> Option<String>) -> String {
    let line = |row: &Vec<Tile>| {
        let cell = |tile: &Tile| letter(tile).filter(|_| tile.is_drawn).unwrap_or(" ".into());
        let cells: String = row.iter().map(cell).collect();
        Vec::from_iter(cells.split_whitespace()).join(" ")
    };
    Vec::from_iter(screen.rows.iter().map(line).filter(|line| !line.is_empty())).join("\n")
}

/// GBDK's default font is known by its table, which has all of ASCII in order. Its shapes are
/// taken from the game's own copy, so they are read wherever it has loaded them.
fn gbdk_font(rom: &[u8]) -> Option<BTreeMap<Glyph, char>> {
    (0..rom.len().min(SEARCHED_BYTES)).find_map(|start| {
        let &(_, length) = FONT_KINDS.iter().find(|(kind, _)| *kind == rom[start])?;
        let (table, glyphs) = rom.get(start + 2..)?.split_at_checked(length)?;
        let index = |code: u8| usize::from(table[usize::from(code)]);
        PRINTABLE.clone().all(|code| index(code) == index(code - 1) + 1).then_some(())?;
        let (glyphs, _) = glyphs.as_chunks();
        let glyph = |code: u8| glyphs.get(index(code)).copied();
        let font = PRINTABLE.map(|code| Some((glyph(code)?, char::from(code))));
        let font: BTreeMap<Glyph, char> = font.collect::<Option<_>>()?;
        // The map of a full-screen picture counts upwards too, but no letters follow it.
        let has_low_stop = glyph(b'.')?[..3] == [0; 3] && !font.contains_key(&[0; 8]);
        (glyph(b' ')? == [0; 8] && has_low_stop && font.len() >= FEWEST_SHAPES).then_some(font)
    })
}

/// A letter may be drawn in any two colours, so each bit plane may hold it or its negative.
fn glyphs(tile: &Tile) -> impl Iterator<Item = Glyph> {
    let plane = |plane: usize| std::array::from_fn(|row| tile.drawing[2 * row + plane]);
    [0, 1].map(plane).into_iter().flat_map(|rows: Glyph| [rows, rows.map(|row| !row)])
}
