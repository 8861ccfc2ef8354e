//! Draws whole lines, eight pixels at a time, in loops that the compiler turns into vector code.
//! Lines that cross the same tiles are drawn as one band, so that each tile is looked up once.

use std::array::from_fn;

use framestep_types::Screen;

use super::{
    Ppu, VISIBLE_LINES, attribute, lcdc,
    scan::{OBJECTS, Object, Objects},
    window::WINDOW_OFFSET,
};

/// Eight pixels, or a mask over them.
type Row = [u16; 8];

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Aligned<T>(T);

/// For each byte of a bit plane, all ones in the lanes of its set bits: as stored, then flipped.
static MASKS: Aligned<[Row; 512]> = {
    let mut masks = [[0; 8]; 512];
    let mut index = 0;
    while index < 512 * 8 {
        let (byte, lane) = (index / 8, index % 8);
        let bit = if byte < 256 { 7 - lane } else { lane };
        masks[byte][lane] = if byte >> bit & 1 != 0 { u16::MAX } else { 0 };
        index += 1;
    }
    Aligned(masks)
};

/// A palette as four terms, so that two bit planes pick a colour by AND and XOR alone.
type Ink = Aligned<[Row; 4]>;

/// The eight background palettes, then the eight for objects.
#[derive(Clone, Copy)]
pub(super) struct Inks {
    /// A bit for each ink that no longer matches its palette.
    pub stale: u16,
    inks: [Ink; 16],
}

impl Inks {
    pub const STALE: Self = Self { stale: u16::MAX, inks: [Aligned([[0; 8]; 4]); 16] };
}

#[inline(always)]
fn paint(Aligned([base, one, two, both]): &Ink, low: &Row, high: &Row) -> Row {
    from_fn(|i| base[i] ^ low[i] & one[i] ^ high[i] & (two[i] ^ low[i] & both[i]))
}

// What covers a pixel, as far as objects care.
const OPAQUE: u16 = 1;
const OPAQUE_AND_FIRST: u16 = 2;
const TAKEN_BY_OBJECT: u16 = 4;

/// Screen column 0 is at this index, so that tiles and objects may hang over either edge.
const MARGIN: usize = 8;

#[repr(align(16))]
pub(super) struct Canvas {
    pixels: [u16; Screen::WIDTH + 3 * MARGIN],
    cover: [u16; Screen::WIDTH + 3 * MARGIN],
}

impl Canvas {
    pub const BLANK: Self = Self { pixels: [0; _], cover: [0; _] };
}

/// A run of tiles along one row of a map.
struct Strip {
    map_bit: u8,
    first_column: u8,
    y: u8,
    /// Where it starts and ends on the canvas.
    from: usize,
    to: usize,
}

impl Ppu {
    /// The pixel for colour `index` of a palette: 0 to 7 for the background, 8 to 15 for objects.
    #[inline]
    pub(super) fn pixel(&self, palette: usize, index: u8) -> u16 {
        let index = match self.colour {
            true => index,
            false => self.registers.shades[palette / 8 + palette % 2] >> (2 * index) & 3,
        };
        u16::from_le_bytes(if self.cgb {
            let colours = self.palettes[palette / 8].as_chunks().0;
            Screen::colour(u16::from_le_bytes(colours[palette % 8 * 4 + usize::from(index)]))
        } else {
            Screen::shade(index)
        })
    }

    fn refresh_inks(&mut self) {
        while self.inks.stale != 0 {
            let palette = self.inks.stale.trailing_zeros() as usize;
            self.inks.stale &= self.inks.stale - 1;
            let [a, b, c, d] = [0, 1, 2, 3].map(|index| self.pixel(palette, index));
            self.inks.inks[palette] =
                Aligned([a, a ^ b, a ^ c, a ^ b ^ c ^ d].map(|term| [term; 8]));
        }
    }

    #[inline]
    pub(super) fn map_offset(&self, map_bit: u8, column: u8, y: u8) -> usize {
        let map = if self.control(map_bit) { 0x1C00 } else { 0x1800 };
        map + usize::from(y / 8) * 32 + usize::from(column % 32)
    }

    /// Where the low plane of a background tile's row lies in VRAM.
    #[inline(always)]
    pub(super) fn tile_offset(&self, tile: u8, attributes: u8, y: u8) -> usize {
        let signed = if self.control(lcdc::UNSIGNED_TILES) { 0 } else { 0x80 };
        let tile = usize::from(tile ^ signed) + usize::from(signed);
        let row = if attributes & attribute::FLIP_Y != 0 { !y } else { y } & 7;
        usize::from(attributes & attribute::BANK) << 10 | tile << 4 | usize::from(row) << 1
    }

    /// An object's attributes, and where the low plane of its row lies in VRAM.
    #[inline]
    pub(super) fn object_offset(&self, object: Object, entry: usize) -> (u8, usize) {
        let (tile, attributes) = (self.oam[entry], self.oam[entry + 1]);
        let rows = if self.control(lcdc::TALL_OBJECTS) { 15 } else { 7 };
        let row = if attributes & attribute::FLIP_Y != 0 { !object.row } else { object.row };
        let bank = if self.colour { attributes & attribute::BANK } else { 0 };
        let row = usize::from(tile) << 3 & !usize::from(rows) | usize::from(row & rows);
        (attributes, usize::from(bank) << 10 | row << 1)
    }

    #[inline]
    pub(super) fn object_palette(&self, attributes: u8) -> usize {
        8 + match self.colour {
            true => usize::from(attributes & attribute::PALETTE),
            false => usize::from(attributes & attribute::DMG_PALETTE != 0),
        }
    }

    #[inline(always)]
    fn planes(&self, offset: usize, attributes: u8) -> [&'static Row; 2] {
        let flip = usize::from(attributes & attribute::FLIP_X) << 3;
        [0, 1].map(|plane| &MASKS.0[flip | usize::from(self.vram[offset & 0x3FFE | plane])])
    }

    /// How many lines, from the current one on, cross the same tiles.
    #[inline]
    pub(super) fn band_rows(&self) -> usize {
        let mut rows = 8 - self.line.wrapping_add(self.registers.scroll_y) % 8;
        if self.window_on(self.line).is_some() {
            rows = rows.min(8 - self.window_row % 8);
        }
        u32::from(rows.min(VISIBLE_LINES - self.line)).min(self.lines_of_same_window()) as usize
    }

    /// Draws a line on each canvas, from the current one on.
    #[inline(always)]
    pub(super) fn draw_band(&mut self, canvases: &mut [Canvas]) {
        self.refresh_inks();
        let fine_scroll = self.plan.map_or(self.registers.scroll_x & 7, |plan| plan.fine_scroll);
        let has_objects = self.control(lcdc::OBJECTS)
            && match &self.plan {
                Some(plan) => plan.objects.any(),
                None => self.may_have_objects(canvases.len()),
            };
        self.draw_tiles(canvases, fine_scroll, has_objects);
        self.draw_to(0);
        for (canvas, line) in canvases.iter_mut().zip(self.line..) {
            if has_objects {
                self.draw_objects(canvas, line);
            }
            let pixels = &canvas.pixels[MARGIN..][..Screen::WIDTH];
            self.drawn.extend(pixels.iter().map(|pixel| pixel.to_le_bytes()));
        }
    }

    #[inline(always)]
    fn draw_tiles(&mut self, canvases: &mut [Canvas], fine_scroll: u8, has_objects: bool) {
        let end = MARGIN + Screen::WIDTH;
        let window = self.window_on(self.line);
        let split = window.map_or(end, |x| MARGIN + usize::from(x) - usize::from(WINDOW_OFFSET));
        // At WX = 0 the window starts before the fine scroll, and so moves with it.
        let hidden = if window == Some(0) { usize::from(fine_scroll) + 7 } else { 0 };
        let strips = [
            Strip {
                map_bit: lcdc::BACKGROUND_MAP,
                first_column: self.registers.scroll_x / 8,
                y: self.line.wrapping_add(self.registers.scroll_y),
                from: MARGIN - usize::from(fine_scroll),
                to: split,
            },
            Strip {
                map_bit: lcdc::WINDOW_MAP,
                first_column: (hidden / 8) as u8,
                y: self.window_row,
                from: if hidden > 0 { MARGIN - hidden % 8 } else { split },
                to: end,
            },
        ];
        let starts_window = window.is_some() || self.matches_too_late(self.line);
        self.window_row =
            self.window_row.wrapping_add(u8::from(starts_window) * canvases.len() as u8);
        let background = self.control(lcdc::BACKGROUND);
        for strip in strips.iter().filter(|strip| strip.from < strip.to) {
            match (self.colour, has_objects && background) {
                (true, true) => self.draw_strip::<true, true>(canvases, strip),
                (true, false) => self.draw_strip::<true, false>(canvases, strip),
                (false, true) => self.draw_strip::<false, true>(canvases, strip),
                (false, false) if background => self.draw_strip::<false, false>(canvases, strip),
                (false, false) => {
                    canvases.iter_mut().for_each(|canvas| canvas.pixels.fill(self.pixel(0, 0)))
                }
            }
        }
        if has_objects && !background {
            canvases.iter_mut().for_each(|canvas| canvas.cover.fill(0));
        }
        if let Some(x) = self.window_gap(self.line, fine_scroll) {
            let gap = usize::from(x) + 1;
            for Canvas { pixels, cover } in canvases {
                for (layer, blank) in [(pixels, self.pixel(0, 0)), (cover, 0)] {
                    layer.copy_within(gap..end, gap + 1);
                    layer[gap] = blank;
                }
            }
        }
    }

    #[inline(always)]
    fn draw_strip<const COLOUR: bool, const COVER: bool>(
        &self,
        canvases: &mut [Canvas],
        strip: &Strip,
    ) {
        let map = self.map_offset(strip.map_bit, 0, strip.y);
        let tiles = self.vram.as_chunks::<16>().0;
        let mut column = strip.first_column;
        for x in (strip.from..strip.to.min(MARGIN + Screen::WIDTH)).step_by(8) {
            let entry = map + usize::from(column % 32);
            column = column.wrapping_add(1);
            let attributes = if COLOUR { self.vram[0x2000 + entry] } else { 0 };
            let tile = &tiles[self.tile_offset(self.vram[entry], attributes, 0) / 16 % 0x400];
            let masks = &MASKS.0[usize::from(attributes & attribute::FLIP_X) << 3..][..256];
            let flip = if attributes & attribute::FLIP_Y != 0 { 14 } else { 0 };
            let ink = self.inks.inks[usize::from(attributes & attribute::PALETTE)];
            let first = attributes & attribute::BACKGROUND_FIRST != 0;
            let marks = if first { OPAQUE | OPAQUE_AND_FIRST } else { OPAQUE };
            for (canvas, y) in canvases.iter_mut().zip(usize::from(strip.y)..) {
                let [low, high] =
                    [0, 1].map(|plane| &masks[usize::from(tile[((2 * y) & 14 ^ flip) + plane])]);
                canvas.pixels[x..][..8].copy_from_slice(&paint(&ink, low, high));
                if COVER {
                    let cover: Row = from_fn(|i| (low[i] | high[i]) & marks);
                    canvas.cover[x..][..8].copy_from_slice(&cover);
                }
            }
        }
    }

    #[inline(never)]
    fn draw_objects(&self, canvas: &mut Canvas, line: u8) {
        let mut objects = Objects::default();
        match &self.plan {
            Some(plan) => objects = plan.objects,
            None => self.search(line, OBJECTS, &mut objects),
        }
        if self.colour {
            objects.sort_by_index();
        }
        for &object in objects.as_slice().iter().filter(|object| object.x < 168) {
            let (attributes, offset) = self.object_offset(object, object.entry());
            let [low, high] = self.planes(offset, attributes);
            let painted = paint(&self.inks.inks[self.object_palette(attributes)], low, high);
            let behind = if attributes & attribute::BACKGROUND_FIRST != 0 { OPAQUE } else { 0 };
            let hidden_by = behind | OPAQUE_AND_FIRST | TAKEN_BY_OBJECT;
            let x = usize::from(object.x);
            let (Some(pixels), Some(cover)) = (
                canvas.pixels[x..].first_chunk_mut::<8>(),
                canvas.cover[x..].first_chunk_mut::<8>(),
            ) else {
                continue;
            };
            let solid: Row = from_fn(|i| low[i] | high[i]);
            let shown: Row = from_fn(|i| if cover[i] & hidden_by == 0 { solid[i] } else { 0 });
            *pixels = from_fn(|i| pixels[i] & !shown[i] | painted[i] & shown[i]);
            *cover = from_fn(|i| cover[i] | solid[i] & TAKEN_BY_OBJECT);
        }
    }
}
