use framestep_types::{Buttons, Screen};

use crate::{
    Picture,
    text::{ACCENT, BACKGROUND, BRIGHT, DIM, GAP, LINE_HEIGHT, draw_line},
};

const MAX_COLUMNS: u32 = 3;
const SCALE: u32 = 2;

/// One picture of a contact sheet.
#[derive(Debug, Clone)]
pub struct Tile<'a> {
    pub screen: &'a Screen,
    pub frame: u64,
    pub buttons: Buttons,
    pub caption: Option<String>,
}

/// The screens doubled, in up to three columns, each under its frame, held buttons and caption.
pub fn contact_sheet(tiles: &[Tile<'_>]) -> Picture {
    let count = (tiles.len() as u32).max(1);
    let rows = count.div_ceil(MAX_COLUMNS);
    // No wider than the rows need, so that four tiles make a square.
    let columns = count.div_ceil(rows);
    let lines = 1 + u32::from(tiles.iter().any(|tile| tile.caption.is_some()));
    let width = Screen::WIDTH as u32 * SCALE;
    let height = Screen::HEIGHT as u32 * SCALE + lines * LINE_HEIGHT;

    let mut sheet =
        Picture::filled(GAP + columns * (width + GAP), GAP + rows * (height + GAP), BACKGROUND);
    for (index, tile) in (0..).zip(tiles) {
        let x = GAP + index % columns * (width + GAP);
        let y = GAP + index / columns * (height + GAP);
        let (frame, buttons) = (format!("frame {}  ", tile.frame), tile.buttons.to_string());
        let held = if tile.buttons.is_empty() { DIM } else { ACCENT };
        let caption = tile.caption.as_deref().unwrap_or_default();
        draw_line(&mut sheet, x, y, width, &[(caption, BRIGHT)]);
        let label_y = y + (lines - 1) * LINE_HEIGHT;
        draw_line(&mut sheet, x, label_y, width, &[(&frame, BRIGHT), (&buttons, held)]);
        sheet.paste(&Picture::from_screen(tile.screen).scaled(SCALE), x, label_y + LINE_HEIGHT);
    }
    sheet
}
