//! A paused machine's objects, palettes and tile map. Nothing here has a side effect.

use framestep_gameboy::Machine;
use framestep_types::{Region, Screen};
use serde::{Deserialize, Serialize};

const LCDC: u16 = 0xFF40;
const OBJECTS_A_LINE: u8 = 10;

/// One entry of OAM, in screen coordinates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    pub index: u8,
    pub x: i16,
    pub y: i16,
    pub tile: u8,
    pub attributes: u8,
    pub width: u8,
    pub height: u8,
    /// Objects are switched on, and some of it lies on the screen.
    pub visible: bool,
}

/// An object counts on its lines even when it is off the side of the screen.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScanlineSummary {
    pub peak_objects: u8,
    /// The lines with more than the ten objects that the hardware draws.
    pub lines_over_limit: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objects {
    /// All 40.
    pub objects: Vec<Object>,
    pub scanlines: ScanlineSummary,
}

/// The height of objects, and whether they are shown at all.
fn object_mode(machine: &Machine) -> (u8, bool) {
    let control = machine.peek_mapped(LCDC);
    (if control & 4 == 0 { 8 } else { 16 }, control & 0x82 == 0x82)
}

fn each_object(machine: &Machine) -> impl Iterator<Item = Object> {
    let (height, shown) = object_mode(machine);
    (0..).zip(machine.view().oam().as_chunks().0).map(move |(index, &[y, x, tile, attributes])| {
        let (x, y) = (i16::from(x) - 8, i16::from(y) - 16);
        let visible = shown && (-7..160).contains(&x) && (1 - i16::from(height)..144).contains(&y);
        Object { index, x, y, tile, attributes, width: 8, height, visible }
    })
}

pub(crate) struct ObjectLines {
    counts: [u8; Screen::HEIGHT],
    pub visible: u32,
}

impl ObjectLines {
    pub fn of(machine: &Machine) -> Self {
        let mut lines = Self { counts: [0; Screen::HEIGHT], visible: 0 };
        let (_, shown) = object_mode(machine);
        for object in each_object(machine).filter(|_| shown) {
            let [top, bottom] =
                [object.y, object.y + i16::from(object.height)].map(|y| y.clamp(0, 144) as usize);
            lines.counts[top..bottom].iter_mut().for_each(|count| *count += 1);
            lines.visible += u32::from(object.visible);
        }
        lines
    }

    pub fn peak(&self) -> u8 {
        self.counts.into_iter().max().unwrap_or(0)
    }

    /// Whether `peak` would be over the limit. This runs often in a playtest, so it counts only on
    /// the lines where an object begins, all at once in vector code.
    pub fn overflow(machine: &Machine) -> bool {
        let (height, shown) = object_mode(machine);
        let mut tops = [0; 48];
        for (top, object) in tops.iter_mut().zip(machine.view().oam().as_chunks::<4>().0) {
            *top = object[0];
        }
        // OAM counts the screen's lines from 16.
        let (lines, mut counts) = (tops.map(|top| top.clamp(16, 159)), [0u8; 48]);
        for &top in &tops[..40] {
            for (count, line) in counts.iter_mut().zip(lines) {
                *count += u8::from(line.wrapping_sub(top) < height);
            }
        }
        shown && counts.into_iter().fold(0, u8::max) > OBJECTS_A_LINE
    }
}

pub fn objects(machine: &Machine) -> Objects {
    let lines = ObjectLines::of(machine);
    let over =
        (0..).zip(lines.counts).filter(|&(_, count)| count > OBJECTS_A_LINE).map(|(line, _)| line);
    let scanlines =
        ScanlineSummary { peak_objects: lines.peak(), lines_over_limit: over.collect() };
    Objects { objects: each_object(machine).collect(), scanlines }
}

/// Each palette as the four `#RRGGBB` colours that the screen shows for it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Palettes {
    /// Eight of each in colour mode; else BGP, and OBP0 and OBP1.
    pub background: Vec<[String; 4]>,
    pub objects: Vec<[String; 4]>,
    pub bgp: u8,
    pub obp0: u8,
    pub obp1: u8,
}

pub fn palettes(machine: &Machine) -> Palettes {
    let [bgp, obp0, obp1] = [0xFF47, 0xFF48, 0xFF49].map(|address| machine.peek_mapped(address));
    let list = |region, registers: &[u8]| {
        let ram = machine.read_region(region, 0, 64);
        let colour = |palette: usize, shade: u8| {
            let stored =
                ram.as_ref().map(|ram| ram.as_chunks().0[4 * palette + usize::from(shade)]);
            let pixel = stored
                .map_or(Screen::shade(shade), |bytes| Screen::colour(u16::from_le_bytes(bytes)));
            let [r, g, b] = Screen::pixel_rgb(pixel);
            format!("#{r:02X}{g:02X}{b:02X}")
        };
        const IN_ORDER: u8 = 0b11_10_01_00;
        let registers = if machine.colour_mode() { &[IN_ORDER; 8] } else { registers };
        let shades = |(palette, register): (usize, &u8)| {
            [0, 2, 4, 6].map(|shift| colour(palette, register >> shift & 3))
        };
        registers.iter().enumerate().map(shades).collect()
    };
    let (background, objects) =
        (list(Region::BackgroundPalettes, &[bgp]), list(Region::ObjectPalettes, &[obp0, obp1]));
    Palettes { background, objects, bgp, obp0, obp1 }
}

/// The background and window as the registers stand at the end of the frame; a split that the
/// game makes in mid-frame is not seen.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TileMap {
    /// 18 rows of 20: the tile number under the middle of each 8×8 cell of the screen.
    pub tiles: Vec<Vec<u8>>,
    /// The same cells' attributes, in colour mode.
    pub attributes: Option<Vec<Vec<u8>>>,
    pub scroll_x: u8,
    pub scroll_y: u8,
    /// The window's top left corner, when it is on the screen.
    pub window: Option<(i16, i16)>,
    /// Where tile 0 is: 0x8000, or 0x9000 with signed numbers.
    pub tile_data: u16,
}

impl TileMap {
    /// Which 16 bytes of VRAM, over both banks, draw a cell.
    pub fn drawing_index(&self, row: usize, column: usize) -> usize {
        let tile = self.tiles[row][column];
        let bank = self.attributes.as_ref().map_or(0, |all| all[row][column] >> 3 & 1);
        let is_high = self.tile_data == 0x9000 && tile < 128;
        512 * usize::from(bank) + 256 * usize::from(is_high) + usize::from(tile)
    }
}

pub fn tile_map(machine: &Machine) -> TileMap {
    let [control, scroll_y, scroll_x, wy, wx] =
        [LCDC, 0xFF42, 0xFF43, 0xFF4A, 0xFF4B].map(|at| machine.peek_mapped(at));
    let window =
        (control & 0x20 != 0 && wx < 167 && wy < 144).then_some((i16::from(wx) - 7, i16::from(wy)));
    // The row of a map in which a line of the screen lies.
    let map_row = |map_bit: u8, y: i16| {
        (if control & map_bit == 0 { 0x1800 } else { 0x1C00 }) + usize::from(y as u8 / 8) * 32
    };
    let view = machine.view();
    let [vram, _] = view.memory(Region::Vram);
    let row = |vram: &[u8], y: i16| -> Vec<u8> {
        let background = &vram[map_row(0x08, y + i16::from(scroll_y))..][..32];
        let cell = |x: i16| match window {
            Some((left, top)) if x >= left && y >= top => {
                vram[map_row(0x40, y - top) + (x - left) as usize / 8]
            }
            _ => background[usize::from(scroll_x.wrapping_add(x as u8) / 8)],
        };
        (0..20).map(|column| cell(8 * column + 4)).collect()
    };
    let grid = |bank: usize| (0..18).map(|at| row(&vram[bank * 0x2000..], 8 * at + 4)).collect();
    let tile_data = if control & 0x10 == 0 { 0x9000 } else { 0x8000 };
    TileMap {
        tiles: grid(0),
        attributes: machine.colour_mode().then(|| grid(1)),
        scroll_x,
        scroll_y,
        window,
        tile_data,
    }
}
