//! Pictures of video memory, by the registers as they stand at the end of a frame.

use framestep_api::v1;
use framestep_gameboy::Machine;
use framestep_media::{Emphasis, Figure, MAX_SCALE, Picture, Rgb};
use framestep_monitor::{Object, objects, palettes, tile_map};
use framestep_types::{Location, Screen};

use crate::{DebugError, Debugger, Result};

const LCDC: u16 = 0xFF40;
const LCD_ON: u8 = 0x80;
const WINDOW_MAP: u8 = 0x40;
const BACKGROUND_MAP: u8 = 0x08;
const OBJECTS_ON: u8 = 0x02;

const FLIP_Y: u8 = 0x40;
const FLIP_X: u8 = 0x20;
const BEHIND: u8 = 0x80;
const DMG_PALETTE: u8 = 0x10;
const BANK: u8 = 0x08;
const PALETTE: u8 = 0x07;

const DEFAULT_SCALE: u32 = 2;
const MARGIN: u32 = 4;
const LINE: u32 = Figure::LINE_HEIGHT;
/// Under a title and the columns' numbers.
const GRID_TOP: u32 = MARGIN + 2 * LINE + 4;
/// Beside the rows' addresses.
const GRID_LEFT: u32 = MARGIN + 4 * Figure::LETTER_WIDTH + 2;
/// A tile and the line after it.
const TILE_PITCH: u32 = 9;
const BANK_WIDTH: u32 = GRID_LEFT + 16 * TILE_PITCH + MARGIN;
const MAP_SIZE: u32 = 256;
const OBJECT_COLUMNS: u32 = 8;
const OBJECT_WIDTH: u32 = 44;
const OBJECT_ZOOM: u32 = 2;

const OUTLINE: Rgb = [0xFF, 0x20, 0x60];
/// Shows through an object's colour 0. No palette gives these two.
const CHECKERS: [Rgb; 2] = [[0x4C, 0x62, 0x80], [0x5E, 0x76, 0x96]];

type Palette = [Rgb; 4];

impl Debugger {
    pub async fn draw_video(
        &self,
        request: &v1::DrawVideoRequest,
    ) -> Result<v1::DrawVideoResponse> {
        let draw = match request.view() {
            v1::VideoView::Tiles => draw_tiles,
            v1::VideoView::Background => draw_background,
            v1::VideoView::Window => draw_window,
            v1::VideoView::Objects => draw_objects,
            v1::VideoView::Unspecified => {
                return Err(DebugError::invalid(
                    "name a view: tiles, background, window or objects",
                ));
            }
        };
        let scale = match request.scale {
            0 => DEFAULT_SCALE,
            scale @ ..=MAX_SCALE => scale,
            scale => {
                return Err(DebugError::invalid(format!("scale is 1 to {MAX_SCALE}, not {scale}")));
            }
        };
        let (machine, frame) = self.machine_at(request.frame).await?;
        let picture = draw(&machine).scaled(scale);
        let png = picture.to_png().into();
        Ok(v1::DrawVideoResponse { frame, png, width: picture.width(), height: picture.height() })
    }
}

/// The colour numbers of the tile at `address`, with their x and y, turned and taken from the bank
/// that `attributes` say. A tall object's rows run on into the next tile.
fn tile_pixels(
    machine: &Machine,
    address: u16,
    height: u32,
    attributes: u8,
) -> impl Iterator<Item = (u32, u32, usize)> {
    let bank = u16::from(machine.colour_mode() && attributes & BANK != 0);
    (0..height).flat_map(move |y| {
        let row = if attributes & FLIP_Y == 0 { y } else { height - 1 - y };
        let plane =
            |offset| machine.peek(Location { bank, address: address + 2 * row as u16 + offset });
        let [low, high] = [0, 1].map(plane);
        (0..8).map(move |x| {
            let bit = if attributes & FLIP_X == 0 { 7 - x } else { x };
            (x, y, usize::from((high >> bit & 1) << 1 | low >> bit & 1))
        })
    })
}

fn colours(palette: &[String; 4]) -> Palette {
    palette.each_ref().map(|hex| {
        let [_, rgb @ ..] = u32::from_str_radix(&hex[1..], 16).unwrap_or(0).to_be_bytes();
        rgb
    })
}

/// In greys by colour number, since a tile has no palette until a map or an object uses it.
fn draw_tiles(machine: &Machine) -> Picture {
    let banks = if machine.colour_mode() { 2 } else { 1 };
    let mut figure = Figure::new(banks * BANK_WIDTH, GRID_TOP + 24 * TILE_PITCH + MARGIN);
    for bank in 0..banks {
        let edge = bank * BANK_WIDTH;
        figure.label(edge + MARGIN, MARGIN, &format!("Tiles of bank {bank}"), Emphasis::Title);
        for tile in 0..384 {
            let address = 0x8000 + 16 * tile as u16;
            let left = edge + GRID_LEFT + tile % 16 * TILE_PITCH;
            let top = GRID_TOP + tile / 16 * TILE_PITCH;
            if tile < 16 {
                figure.label(left + 2, top - LINE, &format!("{tile:X}"), Emphasis::Faint);
            }
            if tile % 16 == 0 {
                // The three blocks of 128 tiles stand out.
                let emphasis = if tile % 128 == 0 { Emphasis::Title } else { Emphasis::Faint };
                figure.label(edge + MARGIN, top + 1, &format!("{address:04X}"), emphasis);
            }
            for (x, y, number) in tile_pixels(machine, address, 8, bank as u8 * BANK) {
                figure.set(left + x, top + y, Screen::pixel_rgb(Screen::shade(number as u8)));
            }
        }
    }
    figure.into_picture()
}

fn draw_background(machine: &Machine) -> Picture {
    let layout = tile_map(machine);
    let title = format!("Background, scrolled to {},{}", layout.scroll_x, layout.scroll_y);
    let mut figure = draw_map(machine, BACKGROUND_MAP, &title);
    let corner = (layout.scroll_x.into(), layout.scroll_y.into());
    outline(&mut figure, corner, Screen::WIDTH as u32, Screen::HEIGHT as u32);
    figure.into_picture()
}

fn draw_window(machine: &Machine) -> Picture {
    let Some((x, y)) = tile_map(machine).window else {
        return draw_map(machine, WINDOW_MAP, "Window, not on screen").into_picture();
    };
    let mut figure = draw_map(machine, WINDOW_MAP, &format!("Window, on screen at {x},{y}"));
    let width = Screen::WIDTH as u32 - x.max(0) as u32;
    outline(&mut figure, ((-x).max(0) as u32, 0), width, Screen::HEIGHT as u32 - y as u32);
    figure.into_picture()
}

/// `map_bit` is the bit of LCDC that chooses the map.
fn draw_map(machine: &Machine, map_bit: u8, title: &str) -> Figure {
    let control = machine.peek_mapped(LCDC);
    let map = if control & map_bit == 0 { 0x9800 } else { 0x9C00 };
    let tile_data = tile_map(machine).tile_data;
    let palettes: Vec<_> = palettes(machine).background.iter().map(colours).collect();

    let mut figure = Figure::new(GRID_LEFT + MAP_SIZE + MARGIN, GRID_TOP + MAP_SIZE + MARGIN);
    let off = if control & LCD_ON == 0 { ", LCD off" } else { "" };
    let title = format!("{title}, tiles {tile_data:04X}{off}");
    figure.label(MARGIN, MARGIN, &title, Emphasis::Title);
    for cell in 0..1024 {
        let address = map + cell as u16;
        let left = GRID_LEFT + cell % 32 * 8;
        let top = GRID_TOP + cell / 32 * 8;
        if cell < 32 && cell % 4 == 0 {
            figure.label(left, top - LINE, &format!("{cell:X}"), Emphasis::Faint);
        }
        if cell % 32 == 0 {
            figure.label(MARGIN, top + 1, &format!("{address:04X}"), Emphasis::Faint);
        }
        let tile = machine.peek(Location { bank: 0, address });
        let attributes =
            if machine.colour_mode() { machine.peek(Location { bank: 1, address }) } else { 0 };
        // Tiles 128 to 255 are at 8800 in both modes.
        let base = if tile < 128 { tile_data } else { 0x8000 };
        let palette = palettes[usize::from(attributes & PALETTE)];
        for (x, y, number) in tile_pixels(machine, base + 16 * u16::from(tile), 8, attributes) {
            figure.set(left + x, top + y, palette[number]);
        }
    }
    figure
}

/// Draws over the outermost pixels of what the screen shows of a map, which wraps round.
fn outline(figure: &mut Figure, (left, top): (u32, u32), width: u32, height: u32) {
    let across = (0..width).flat_map(|x| [(x, 0), (x, height - 1)]);
    let down = (0..height).flat_map(|y| [(0, y), (width - 1, y)]);
    for (x, y) in across.chain(down) {
        figure.set(GRID_LEFT + (left + x) % MAP_SIZE, GRID_TOP + (top + y) % MAP_SIZE, OUTLINE);
    }
}

/// Where an object's cell begins. It holds a line with its number, its picture, and three more lines.
fn object_corner(object: &Object) -> (u32, u32) {
    let index = u32::from(object.index);
    let cell_height = OBJECT_ZOOM * u32::from(object.height) + 5 * LINE;
    let left = MARGIN + index % OBJECT_COLUMNS * OBJECT_WIDTH;
    (left, MARGIN + 2 * LINE + index / OBJECT_COLUMNS * cell_height)
}

fn draw_objects(machine: &Machine) -> Picture {
    let objects = objects(machine).objects;
    let palettes: Vec<_> = palettes(machine).objects.iter().map(colours).collect();
    let height = u32::from(objects[0].height);
    let (_, bottom) = object_corner(&Object { index: objects.len() as u8, ..objects[0] });

    let mut figure = Figure::new(2 * MARGIN + OBJECT_COLUMNS * OBJECT_WIDTH, bottom);
    let off = if machine.peek_mapped(LCDC) & OBJECTS_ON == 0 { ", off in LCDC" } else { "" };
    let title = format!("Objects, 8x{height}{off}: x,y, tile, palette and flags");
    figure.label(MARGIN, MARGIN, &title, Emphasis::Title);
    for object in &objects {
        let (left, top) = object_corner(object);
        // Not `object.visible`: many games switch objects off only for the last lines of the screen.
        let on_screen =
            (-7..160).contains(&object.x) && (1 - height as i16..144).contains(&object.y);
        let emphasis = if on_screen { Emphasis::Title } else { Emphasis::Faint };
        figure.label(left, top, &format!("#{}", object.index), emphasis);

        let palette = match machine.colour_mode() {
            true => object.attributes & PALETTE,
            false => u8::from(object.attributes & DMG_PALETTE != 0),
        };
        draw_object(&mut figure, machine, object, palettes[usize::from(palette)]);

        let has_bank = machine.colour_mode() && object.attributes & BANK != 0;
        let flags = [(FLIP_X, " X"), (FLIP_Y, " Y"), (BEHIND, " B")];
        let flags = flags.iter().filter(|(bit, _)| object.attributes & bit != 0);
        let captions = [
            format!("{},{}", object.x, object.y),
            format!("{}${:02X}", if has_bank { "1:" } else { "" }, object.tile),
            format!("P{palette}{}", flags.map(|(_, letter)| *letter).collect::<String>()),
        ];
        let emphasis = if on_screen { Emphasis::Plain } else { Emphasis::Faint };
        for (line, caption) in (1..).zip(captions) {
            figure.label(left, top + OBJECT_ZOOM * height + 2 + line * LINE, &caption, emphasis);
        }
    }
    figure.into_picture()
}

fn draw_object(figure: &mut Figure, machine: &Machine, object: &Object, palette: Palette) {
    let (left, top) = object_corner(object);
    let tile = if object.height == 16 { object.tile & !1 } else { object.tile };
    let address = 0x8000 + 16 * u16::from(tile);
    for (x, y, number) in tile_pixels(machine, address, object.height.into(), object.attributes) {
        let colour = if number == 0 { CHECKERS[(x + y) as usize % 2] } else { palette[number] };
        for dot in 0..OBJECT_ZOOM * OBJECT_ZOOM {
            let x = left + x * OBJECT_ZOOM + dot % OBJECT_ZOOM;
            figure.set(x, top + LINE + y * OBJECT_ZOOM + dot / OBJECT_ZOOM, colour);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use framestep_gameboy::{Boot, Rom};
    use framestep_types::Model;

    use super::*;

    const SCROLL: (u32, u32) = (201, 173);
    const WINDOW: (u32, u32) = (40, 50);

    /// A DMG, a CGB that runs a DMG game, and a CGB in colour.
    const CONSOLES: [(Model, u8); 3] = [(Model::Dmg, 0), (Model::Cgb, 0), (Model::Cgb, 0x80)];

    /// An idle game with noise for its tiles, maps, attributes and palettes, and its objects apart.
    fn noisy_machine((model, colour_flag): (Model, u8), control: u8) -> Machine {
        let mut rom = vec![0; 0x8000];
        rom[0x100..0x102].copy_from_slice(&[0x18, 0xFE]);
        rom[0x143] = colour_flag;
        let rom = Arc::new(Rom::new(rom).unwrap());
        let mut machine = Machine::new(rom, Boot::fresh(model)).unwrap();
        let mut seed = 1u32;
        let mut noise = || {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (seed >> 24) as u8
        };
        let banks = 1 + u16::from(machine.colour_mode());
        let mut poke =
            |bank, address, value| machine.poke(Location { bank, address }, value).unwrap();

        poke(0, LCDC, 0);
        for bank in 0..banks {
            (0x8000..0xA000).for_each(|address| poke(bank, address, noise()));
        }
        for index_register in [0xFF68, 0xFF6A].into_iter().filter(|_| banks == 2) {
            poke(0, index_register, 0x80);
            (0..64).for_each(|_| poke(0, index_register + 1, noise()));
        }
        for index in 0..40 {
            let object = [16 + index / 8 * 20, 8 + index % 8 * 12, noise(), noise() & !BEHIND];
            let addresses = 0xFE00 + 4 * u16::from(index)..;
            addresses.zip(object).for_each(|(address, byte)| poke(0, address, byte));
        }
        poke(0, 0xFF42, SCROLL.1 as u8);
        poke(0, 0xFF43, SCROLL.0 as u8);
        poke(0, 0xFF47, 0b00_11_01_10);
        poke(0, 0xFF48, 0b01_10_11_00);
        poke(0, 0xFF49, 0b10_11_00_01);
        poke(0, 0xFF4A, WINDOW.1 as u8);
        poke(0, 0xFF4B, WINDOW.0 as u8 + 7);
        poke(0, LCDC, control);
        (0..3).for_each(|_| machine.run_plain_frame(true));
        machine
    }

    /// The screen from `on_screen` on is the map from `on_map` on, inside its outline.
    fn assert_outlines(
        map: &Picture,
        on_map: (u32, u32),
        machine: &Machine,
        on_screen: (u32, u32),
    ) {
        let screen = Picture::from_screen(machine.screen());
        let (width, height) = (160 - on_screen.0, 144 - on_screen.1);
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let is_edge = x == 0 || y == 0 || x == width - 1 || y == height - 1;
            let expected =
                if is_edge { Some(OUTLINE) } else { screen.get(on_screen.0 + x, on_screen.1 + y) };
            let drawn = map.get(GRID_LEFT + (on_map.0 + x) % 256, GRID_TOP + (on_map.1 + y) % 256);
            assert_eq!(drawn, expected, "at {x},{y}");
        }
    }

    #[test]
    fn the_background_shows_the_screen_inside_an_outline_that_wraps() {
        for (console, control) in CONSOLES.into_iter().flat_map(|c| [(c, 0x91), (c, 0x89)]) {
            let machine = noisy_machine(console, control);
            assert_outlines(&draw_background(&machine), SCROLL, &machine, (0, 0));
        }
    }

    #[test]
    fn the_window_shows_its_part_of_the_screen() {
        for (console, control) in CONSOLES.into_iter().flat_map(|c| [(c, 0xF1), (c, 0xA9)]) {
            let machine = noisy_machine(console, control);
            assert_outlines(&draw_window(&machine), (0, 0), &machine, WINDOW);
        }
    }

    #[test]
    fn objects_are_drawn_as_the_screen_shows_them() {
        for (console, control) in CONSOLES.into_iter().flat_map(|c| [(c, 0x82), (c, 0x86)]) {
            let machine = noisy_machine(console, control);
            let screen = Picture::from_screen(machine.screen());
            let bare = Picture::from_screen(noisy_machine(console, 0x80).screen());
            let sheet = draw_objects(&machine);
            for object in objects(&machine).objects {
                let (left, top) = object_corner(&object);
                for (x, y) in (0..object.height.into()).flat_map(|y| (0..8).map(move |x| (x, y))) {
                    let at =
                        |picture: &Picture| picture.get(object.x as u32 + x, object.y as u32 + y);
                    let drawn = sheet.get(left + x * OBJECT_ZOOM, top + LINE + y * OBJECT_ZOOM);
                    let seen = drawn.filter(|colour| !CHECKERS.contains(colour)).or(at(&bare));
                    assert_eq!(seen, at(&screen), "{object:?} at {x},{y}");
                }
            }
        }
    }

    #[test]
    fn each_tile_of_both_banks_has_its_place() {
        let mut machine = noisy_machine(CONSOLES[2], 0);
        for (address, byte) in [(0x97F0, 0b0101_0000), (0x97F1, 0b0011_0000)] {
            machine.poke(Location { bank: 1, address }, byte).unwrap();
        }
        let sheet = draw_tiles(&machine);

        let left = BANK_WIDTH + GRID_LEFT + 15 * TILE_PITCH;
        let greys =
            [0, 1, 2, 3].map(|x| sheet.get(left + x, GRID_TOP + 23 * TILE_PITCH).unwrap()[0]);
        assert_eq!(greys, [0xFF, 0xAA, 0x55, 0]);
        assert_eq!(draw_tiles(&noisy_machine(CONSOLES[0], 0)).width(), BANK_WIDTH);
    }
}
