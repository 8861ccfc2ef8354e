//! Mode 3 dot by dot, for the few lines in which a register changes.
//!
//! A fetcher reads a tile's number and two bit planes in six dots, and hands them to a shift
//! register when that runs empty. An object stops the shifting while it is fetched in turn.

use framestep_types::Screen;

use super::{
    Ppu, attribute, lcdc,
    scan::Objects,
    timing::{Clocking, EARLIEST_HBLANK, LINE_DOTS},
    window::LAST_WINDOW_X,
};

/// Columns count as objects' X does: the screen starts at 8, after a tile that nobody sees.
const FIRST_COLUMN: u8 = 8;
const END_COLUMN: u8 = FIRST_COLUMN + Screen::WIDTH as u8;
const FIRST_DOT: u16 = EARLIEST_HBLANK - END_COLUMN as u16;
/// However often a game restarts the window, the line ends.
const LAST_DOT: u16 = LINE_DOTS - 8;
/// The fetcher's step while it waits with a whole row.
const FETCHED: u8 = 6;

#[derive(Clone, Copy, Default)]
struct TileRow {
    planes: [u8; 2],
    attributes: u8,
}

#[derive(Clone, Copy, Default)]
struct ObjectPixel {
    colour: u8,
    attributes: u8,
    index: u8,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Pipeline {
    dot: u16,
    column: u8,
    /// Pixels dropped so far for the fine scroll, until it is done.
    dropped: Option<u8>,
    shifter: TileRow,
    shifter_len: u8,
    step: u8,
    tile: u8,
    tile_y: u8,
    fetched: TileRow,
    /// Tiles fetched from the background and from the window.
    tiles: [u8; 2],
    in_window: bool,
    /// The WX that last matched. It does not match again while the column stands still.
    matched_x: Option<u8>,
    window_overdue: bool,
    /// Its first tile is being fetched.
    window_is_starting: bool,
    window_starts: u8,
    pause: u8,
    /// LCDC before a write in this dot, which the mixer has not seen yet.
    stale_control: Option<u8>,
    objects: Objects,
    next_object: usize,
    /// Dots spent on the object being fetched.
    object_step: u8,
    object_entry: usize,
    object_planes: [u8; 2],
    /// By column, modulo 8.
    object_pixels: [ObjectPixel; 8],
}

impl Ppu {
    fn take_pipeline(&mut self) -> Pipeline {
        let in_window = self.window_carried && self.control(lcdc::WINDOW);
        self.pipeline.take().unwrap_or_else(|| Pipeline {
            in_window,
            window_starts: in_window.into(),
            tiles: [0, 1],
            dot: FIRST_DOT + self.line_delay(self.line),
            dropped: Some(0),
            shifter_len: 8,
            objects: self.plan().objects,
            ..Pipeline::default()
        })
    }

    /// Runs the dots before `until`.
    pub(super) fn run_pipeline(&mut self, until: u16) {
        let mut pipeline = self.take_pipeline();
        let row = usize::from(self.line) * Screen::WIDTH;
        if self.drawing {
            self.draw_to(Screen::WIDTH);
        }
        while pipeline.dot < until && pipeline.column < END_COLUMN {
            if let Some((x, pixel)) = pipeline.tick(self)
                && self.drawing
            {
                self.drawn[row + x] = pixel.to_le_bytes();
            }
        }
        self.pipeline = Some(pipeline);
    }

    pub(super) fn drain_pipeline(&mut self) {
        self.run_pipeline(u16::MAX);
        let starts = self.pipeline.map_or(0, |pipeline| pipeline.window_starts);
        self.window_row = self.window_row.wrapping_add(starts);
    }

    #[inline]
    pub fn has_pipeline(&self) -> bool {
        self.pipeline.is_some()
    }

    /// Whether the pixels of the fine scroll are still being dropped.
    pub(super) fn is_scrolling(&self) -> bool {
        self.pipeline.is_some_and(|pipeline| pipeline.dropped.is_some())
    }

    /// LCDC has just changed from `old`.
    pub(super) fn note_control_change(&mut self, old: u8) {
        if let Some(pipeline) = &mut self.pipeline {
            pipeline.stale_control = Some(old);
        }
    }

    /// Finds when mode 3 ends, after a write at `dot` that may have moved it.
    pub(super) fn retime_line(&mut self, dot: u16) {
        let Some(pipeline) = &self.pipeline else { return };
        let mut ahead = *pipeline;
        if ahead.dropped.is_some() {
            self.plan().fine_scroll = self.registers.scroll_x & 7;
        }
        if ahead.column < END_COLUMN - 1 {
            while ahead.column < END_COLUMN - 1 && ahead.dot < LAST_DOT {
                ahead.tick(self);
            }
            self.plan().last_column = ahead.dot;
        }
        while ahead.column < END_COLUMN && ahead.dot < LAST_DOT {
            ahead.tick(self);
        }
        self.plan().hblank = ahead.dot.max(dot);
    }
}

impl Pipeline {
    /// One dot. Returns the pixel that reached the screen, and its X.
    #[inline(always)]
    fn tick(&mut self, ppu: &Ppu) -> Option<(usize, u16)> {
        self.dot += 1;
        if self.pause > 0 {
            self.pause -= 1;
            return None;
        }
        if self.object_step == 0 {
            self.watch_window(ppu);
        }
        if self.shifter_len == 0 && self.step == FETCHED {
            (self.shifter, self.shifter_len, self.step) = (self.fetched, 8, 0);
            self.window_is_starting = false;
        }
        let shifts = self.shifter_len > 0 && !self.fetch_object(ppu);
        self.fetch_background(ppu);
        let stale = self.stale_control.take().filter(|_| !ppu.cgb && self.column != FIRST_COLUMN);
        if shifts { self.shift(ppu, stale.unwrap_or(ppu.registers.control)) } else { None }
    }

    #[inline(always)]
    fn watch_window(&mut self, ppu: &Ppu) {
        let x = ppu.registers.window_x;
        let overdue = std::mem::take(&mut self.window_overdue);
        // WX = 0 matches after the first pixel, even if that one was dropped for the fine scroll.
        let passed = if self.column == 0 { self.dropped.unwrap_or(0) } else { self.column };
        let matches = ppu.window_reached(ppu.line, self.dot)
            && passed.checked_sub(1) == Some(x)
            && (x == 0 || self.column > 0)
            && self.matched_x != Some(x);
        let is_on = ppu.control(lcdc::WINDOW);
        let was_on = self.stale_control.map_or(is_on, |old| old & lcdc::WINDOW != 0);
        // In the dot of a write, the two values meet differently (Gambatte's `window`).
        let on = match ppu.clocking {
            Clocking::Dmg => was_on || is_on,
            Clocking::Cgb => was_on,
            Clocking::DoubleSpeed => was_on && is_on,
        };
        if ppu.cgb && !on && self.window_is_starting && self.shifter_len == 0 {
            // A CGB stops waiting for a window that is switched off, and shifts what it has.
            self.shifter_len = 8;
        }
        if !(matches || overdue) || !on && ppu.cgb {
            return;
        }
        self.matched_x = Some(x);
        if on && !was_on {
            // Switched on in this very dot, the window starts in the next.
            self.window_overdue = true;
        } else if on && !ppu.cgb && x == LAST_WINDOW_X {
            self.window_starts += u8::from(!self.in_window);
        } else if on && !self.in_window {
            self.window_is_starting = true;
            (self.in_window, self.shifter_len, self.step) = (true, 0, 0);
            self.window_starts += 1;
            self.tiles[1] = 0;
            self.pause = u8::from(x == 0 && ppu.plan.is_some_and(|plan| plan.fine_scroll > 0));
        } else if self.shifter_len == 0 && self.step == FETCHED {
            // A match that starts nothing still holds back a tile that is due, and a blank pixel
            // goes out in its place.
            (self.shifter, self.shifter_len) = (TileRow::default(), 1);
        }
    }

    #[inline(always)]
    fn fetch_background(&mut self, ppu: &Ppu) {
        let registers = &ppu.registers;
        if self.step == 0 {
            self.in_window &= ppu.control(lcdc::WINDOW);
        }
        let (map_bit, column, y) = if self.in_window {
            (lcdc::WINDOW_MAP, self.tiles[1], ppu.window_row.wrapping_add(self.window_starts - 1))
        } else {
            let column = (registers.scroll_x / 8).wrapping_add(self.tiles[0]);
            (lcdc::BACKGROUND_MAP, column, ppu.line.wrapping_add(registers.scroll_y))
        };
        match self.step {
            0 => {
                let entry = ppu.map_offset(map_bit, column, y);
                (self.tile, self.tile_y) = (ppu.vram[entry], y);
                self.fetched.attributes = if ppu.colour { ppu.vram[0x2000 + entry] } else { 0 };
                self.tiles[0] += 1;
                self.tiles[1] += 1;
            }
            2 | 4 => {
                let (plane, attributes) = (usize::from(self.step / 4), self.fetched.attributes);
                // A CGB reads SCY once a tile. If it loses the tile area's select in the dot of a
                // read, the tile's number stays on the bus.
                let y = if ppu.cgb { self.tile_y } else { y };
                let cleared = self.stale_control.unwrap_or(0) & !registers.control;
                let byte = match ppu.cgb && cleared & lcdc::UNSIGNED_TILES != 0 {
                    true => self.tile,
                    false => ppu.vram[ppu.tile_offset(self.tile, attributes, y) + plane],
                };
                self.fetched.planes[plane] = flipped(byte, attributes);
            }
            _ => {}
        }
        self.step = FETCHED.min(self.step + 1);
    }

    /// Returns whether an object holds up this dot.
    fn fetch_object(&mut self, ppu: &Ppu) -> bool {
        let object = loop {
            match self.objects.as_slice().get(self.next_object) {
                Some(object) if object.x > self.column => return false,
                Some(&object) if ppu.cgb || ppu.control(lcdc::OBJECTS) => break object,
                Some(_) => (self.next_object, self.object_step) = (self.next_object + 1, 0),
                None => return false,
            }
        };
        if self.step < FETCHED - 1 {
            return true;
        }
        if self.object_step == 0 {
            self.object_entry = ppu.fetched_entry(object, self.dot);
        }
        let (attributes, offset) = ppu.object_offset(object, self.object_entry);
        self.object_step += 1;
        match self.object_step {
            4 => self.object_planes[0] = flipped(ppu.vram[offset], attributes),
            6 => {
                self.object_planes[1] = flipped(ppu.vram[offset + 1], attributes);
                for lane in 0..8 {
                    let colour = colour_at(self.object_planes, lane);
                    let pixel = &mut self.object_pixels[usize::from((self.column + lane) % 8)];
                    if colour != 0
                        && (pixel.colour == 0 || ppu.colour && object.index < pixel.index)
                    {
                        *pixel = ObjectPixel { colour, attributes, index: object.index };
                    }
                }
                (self.next_object, self.object_step) = (self.next_object + 1, 0);
            }
            _ => {}
        }
        true
    }

    #[inline(always)]
    fn shift(&mut self, ppu: &Ppu, control: u8) -> Option<(usize, u16)> {
        let TileRow { planes, attributes } = self.shifter;
        self.shifter.planes = planes.map(|plane| plane << 1);
        self.shifter_len -= 1;
        if let Some(dropped) = self.dropped {
            let fine_scroll = ppu.plan.map_or(0, |plan| plan.fine_scroll);
            self.dropped = (dropped != fine_scroll).then_some((dropped + 1) % 8);
            if self.dropped.is_some() {
                return None;
            }
        }
        let object = std::mem::take(&mut self.object_pixels[usize::from(self.column % 8)]);
        self.column += 1;
        let x = usize::from(self.column.checked_sub(FIRST_COLUMN + 1)?);
        let background = control & lcdc::BACKGROUND != 0;
        let colour = if background || ppu.colour { colour_at(planes, 0) } else { 0 };
        let behind = (attributes | object.attributes) & attribute::BACKGROUND_FIRST != 0;
        let hidden = behind && background && colour != 0;
        let pixel = if object.colour != 0 && control & lcdc::OBJECTS != 0 && !hidden {
            ppu.pixel(ppu.object_palette(object.attributes), object.colour)
        } else {
            ppu.pixel((attributes & attribute::PALETTE).into(), colour)
        };
        Some((x, pixel))
    }
}

fn flipped(plane: u8, attributes: u8) -> u8 {
    if attributes & attribute::FLIP_X != 0 { plane.reverse_bits() } else { plane }
}

fn colour_at([low, high]: [u8; 2], lane: u8) -> u8 {
    low >> (7 - lane) & 1 | (high >> (7 - lane) & 1) << 1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::Random;

    #[test]
    fn a_line_without_writes_is_the_same_dot_by_dot_as_drawn_whole() {
        let mut random = Random(1);
        for (cgb, colour) in [(false, false), (true, false), (true, true)] {
            let mut ppu = Ppu::new(cgb, colour);
            ppu.vram.fill_with(|| random.byte());
            ppu.palettes.as_flattened_mut().fill_with(|| random.byte());
            ppu.registers.shades = [0xE4, 0x1B, 0x72];
            ppu.begin_frame(true);
            for case in 0..5000 {
                for index in 0..160 {
                    let most = [90, [176, 24][case % 2], 256, 256][index % 4];
                    ppu.store_oam(index, random.below(most) as u8);
                }
                ppu.registers.control = random.byte() | lcdc::ON;
                (ppu.registers.scroll_x, ppu.registers.scroll_y) = (random.byte(), random.byte());
                ppu.registers.window_x = random.below([170, 170, 9][case % 3]) as u8;
                ppu.window_row = 3;
                ppu.resume_at(0, 20, 0);
                ppu.resume_window(true, false);
                let ends = (ppu.plan().last_column, ppu.plan().hblank);
                ppu.draw_band(&mut [crate::ppu::Canvas::BLANK]);
                let whole = (ppu.drawn.split_off(20 * Screen::WIDTH), ppu.window_row, ends);

                ppu.window_row = 3;
                ppu.run_pipeline(0);
                ppu.retime_line(0);
                ppu.drain_pipeline();
                let dotted = (
                    ppu.drawn.split_off(20 * Screen::WIDTH),
                    ppu.window_row,
                    (ppu.plan().last_column, ppu.plan().hblank),
                );

                let registers = ppu.registers;
                let seen = [registers.control, registers.scroll_x & 7, registers.window_x];
                assert_eq!(dotted, whole, "case {case}: LCDC, fine scroll and WX {seen:02X?}");
            }
        }
    }
}
