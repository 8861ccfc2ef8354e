//! The picture processor.
//!
//! It does nothing dot by dot unless it must. Its position follows from the time, the length of a
//! line's mode 3 is worked out when somebody asks, and lines are drawn in batches just before
//! anything they depend on changes.

mod draw;
mod events;
mod line;
mod oam;
mod pipeline;
mod registers;
mod scan;
mod status;
mod timing;
mod window;

use std::sync::Arc;

use framestep_types::{Pixel, Screen};

use draw::{Canvas, Inks};
pub(crate) use events::{ALL_SELECTS, Replaced};
use line::LinePlan;
pub(crate) use oam::{OamGlitch, OamTaken};
use pipeline::Pipeline;
pub(crate) use registers::Registers;
use scan::{ObjectIndex, Scan};
pub(crate) use timing::LINE_DOTS;
use timing::{Clocking, Dots};

pub(crate) const LINES: u8 = 154;
const LAST_LINE: u8 = LINES - 1;
const VISIBLE_LINES: u8 = 144;

/// Dots from the start of the frame.
#[inline]
fn place(line: u8, dot: u16) -> u32 {
    u32::from(line) * u32::from(LINE_DOTS) + u32::from(dot)
}

/// The bits of LCDC.
mod lcdc {
    pub const BACKGROUND: u8 = 0x01;
    pub const OBJECTS: u8 = 0x02;
    pub const TALL_OBJECTS: u8 = 0x04;
    pub const BACKGROUND_MAP: u8 = 0x08;
    pub const UNSIGNED_TILES: u8 = 0x10;
    pub const WINDOW: u8 = 0x20;
    pub const WINDOW_MAP: u8 = 0x40;
    pub const ON: u8 = 0x80;
}

/// The bits of an object's or a CGB tile's attributes.
mod attribute {
    pub const PALETTE: u8 = 0x07;
    pub const BANK: u8 = 0x08;
    pub const DMG_PALETTE: u8 = 0x10;
    pub const FLIP_X: u8 = 0x20;
    pub const FLIP_Y: u8 = 0x40;
    pub const BACKGROUND_FIRST: u8 = 0x80;
}

#[repr(C)]
pub(crate) struct Ppu {
    cgb: bool,
    colour: bool,
    clocking: Clocking,
    pub registers: Registers,
    /// The line that the PPU was last caught up to, and when it began.
    line: u8,
    line_start: u64,
    /// The LCD came on and has not reached VBlank since.
    pub warming_up: bool,
    /// STAT's LY = LYC flag, which freezes while the LCD is off.
    pub frozen_match: bool,
    pub old_selects: Replaced,
    pub old_compare: Replaced,
    /// The place in the frame at which LY equalled WY with the window on, or will if no register
    /// changes. In VBlank it speaks of the next frame.
    window_from: u32,
    /// A DMG's window matched in the last column of the line before, and so fills this one.
    pub window_carried: bool,
    /// Whether this line carries the window, once a write after its last column could hide that.
    carries_window: Option<bool>,
    /// A CGB that executes STOP in mode 3 goes on showing its picture.
    pub lit_in_stop: bool,
    /// The line and dot at which STOP stopped a DMG's PPU. Lines are still counted, to end frames.
    pub stopped_at: Option<(u8, u16)>,
    pub oam_taken: Option<OamTaken>,
    scan: Scan,
    plan: Option<LinePlan>,
    /// Present once a register has been written during this line's mode 3.
    pipeline: Option<Pipeline>,

    // What follows only serves drawing, and the game must never be able to tell.
    drawing: bool,
    line_drawn: bool,
    /// The window's rows that have been drawn in this frame.
    window_row: u8,
    inks: Inks,
    object_index: ObjectIndex,

    /// Only the first 160 bytes exist. The rest lets any byte index it unchecked.
    pub oam: [u8; 0x100],
    /// Background, then objects.
    pub palettes: [[u8; 64]; 2],
    pub vram: [u8; 0x4000],
    /// The lines of the frame that is being drawn. It grows as they are, and is never cleared or
    /// copied: either would cost a light game a tenth of its step.
    drawn: Vec<Pixel>,
    pub screen: Arc<Screen>,
}

impl Ppu {
    pub fn new(cgb: bool, colour: bool) -> Self {
        Self {
            cgb,
            colour,
            registers: Registers::after_boot(colour),
            line: 0,
            line_start: 0,
            warming_up: false,
            frozen_match: false,
            clocking: if cgb { Clocking::Cgb } else { Clocking::Dmg },
            old_selects: Replaced::default(),
            old_compare: Replaced::default(),
            window_from: window::NOT_REACHED,
            window_carried: false,
            carries_window: None,
            scan: Scan::default(),
            lit_in_stop: false,
            stopped_at: None,
            oam_taken: None,
            plan: None,
            pipeline: None,
            drawing: false,
            line_drawn: false,
            window_row: 0,
            inks: Inks::STALE,
            object_index: ObjectIndex::STALE,
            oam: [0; 0x100],
            palettes: [[0; 64]; 2],
            vram: [0; 0x4000],
            drawn: Vec::new(),
            screen: Arc::new(Screen::filled(Self::white(cgb))),
        }
    }

    /// A copy, between frames.
    #[inline(always)]
    pub fn with_screen(&self, screen: Arc<Screen>) -> Self {
        Self { screen, drawn: Vec::new(), ..*self }
    }

    fn white(cgb: bool) -> [u8; 2] {
        if cgb { Screen::colour(0x7FFF) } else { Screen::shade(0) }
    }

    #[inline]
    pub fn lcd_on(&self) -> bool {
        self.control(lcdc::ON)
    }

    #[inline]
    fn control(&self, bit: u8) -> bool {
        self.registers.control & bit != 0
    }

    #[inline]
    fn dots(&self, dots: Dots) -> u16 {
        dots[self.clocking as usize]
    }

    #[inline]
    pub fn vram_offset(&self, address: u16) -> usize {
        usize::from(self.registers.vram_bank & 1) << 13 | usize::from(address & 0x1FFF)
    }

    /// Puts the beam on `line` and `dot` at time `now`.
    pub fn resume_at(&mut self, now: u64, line: u8, dot: u16) {
        self.line_start = now.wrapping_sub(dot.into());
        self.window_from = window::NOT_REACHED;
        self.enter_line(line);
        self.window_carried = false;
        self.review_window(dot);
    }

    /// Forgets what a snapshot does not hold of a frame that ends just inside the first line.
    #[inline]
    pub fn rest(&mut self, now: u64) {
        if self.lcd_on()
            && let (0, dot) = self.position(now)
        {
            let (reached, carried) = (self.window_reached(0, dot), self.window_carried);
            self.resume_at(now, 0, dot);
            self.resume_window(reached, carried);
        }
    }

    pub fn set_double_speed(&mut self, double_speed: bool) {
        if self.cgb {
            self.clocking = if double_speed { Clocking::DoubleSpeed } else { Clocking::Cgb };
        }
    }

    pub fn enter_stop(&mut self, now: u64) {
        self.lit_in_stop = self.cgb && self.read_stat(now) & 3 == 3;
        self.stopped_at = (!self.cgb && self.lcd_on()).then(|| self.position(now));
    }

    pub fn leave_stop(&mut self, now: u64) {
        self.lit_in_stop = false;
        if let Some((line, dot)) = self.stopped_at.take() {
            self.resume_at(now, line, dot);
        }
    }

    /// Holds the PPU still for some dots.
    pub fn stall(&mut self, dots: u64) {
        self.line_start = self.line_start.wrapping_add(dots);
    }

    /// The line and dot at `now`: both zero while the LCD is off.
    #[inline]
    pub fn position(&self, now: u64) -> (u8, u16) {
        if !self.lcd_on() {
            return (0, 0);
        }
        let (dots, length) = (now.wrapping_sub(self.line_start) as u32, u32::from(LINE_DOTS));
        let line = (u32::from(self.line) + dots / length) % u32::from(LINES);
        (line as u8, (dots % length) as u16)
    }

    /// Catches up to the line of `now` and returns the dot. The LCD must be on.
    #[inline]
    fn seek(&mut self, now: u64) -> u16 {
        if now.wrapping_sub(self.line_start) >= LINE_DOTS.into() {
            self.pass_lines(now);
        }
        now.wrapping_sub(self.line_start) as u16
    }

    fn pass_lines(&mut self, now: u64) {
        let (target, dot) = self.position(now);
        if self.drawing {
            self.draw_lines((now.wrapping_sub(self.line_start) / u64::from(LINE_DOTS)) as usize);
        } else {
            self.enter_line(target);
        }
        self.line_start = now.wrapping_sub(dot.into());
    }

    /// Draws the current line and those after it, and enters the next.
    fn draw_lines(&mut self, mut count: usize) {
        self.finish_line();
        self.advance(1);
        count -= 1;
        // Nothing has touched the rest. Setting up to draw them in bands pays from a few on.
        let mut canvases = None;
        while count > 0 {
            let is_plain = self.oam_taken.is_none() && !self.window_carried;
            let drawn = if self.line >= VISIBLE_LINES {
                count.min((LINES - self.line).into())
            } else if is_plain && (count > 2 || canvases.is_some()) {
                #[expect(clippy::unnecessary_lazy_evaluations, reason = "they are large")]
                let canvases = canvases.get_or_insert_with(|| [Canvas::BLANK; 8]);
                let rows = self.band_rows().min(count);
                self.draw_band(&mut canvases[..rows]);
                rows
            } else {
                self.finish_line();
                1
            };
            self.advance(drawn as u8);
            count -= drawn;
        }
    }

    #[inline]
    fn advance(&mut self, lines: u8) {
        self.line_start = self.line_start.wrapping_add(place(lines, 0).into());
        self.enter_line((self.line + lines) % LINES);
    }

    #[inline]
    fn enter_line(&mut self, line: u8) {
        self.carry_window_to(line);
        self.line = line;
        (self.plan, self.pipeline, self.line_drawn) = (None, None, false);
        self.scan.restart();
        if line >= VISIBLE_LINES {
            self.window_row = 0;
        }
    }

    /// Draws the current line if mode 3 is over at `dot`, since what it shows is about to change.
    #[inline]
    fn draw_up_to(&mut self, dot: u16) {
        if self.drawing && !self.line_drawn && self.past_mode_3(dot) {
            self.finish_line();
        }
    }

    fn finish_line(&mut self) {
        if self.line >= VISIBLE_LINES || std::mem::replace(&mut self.line_drawn, true) {
            return;
        }
        if self.pipeline.is_some()
            || self.window_carried
            || self.oam_taken.is_some() && self.plan().objects.any()
        {
            self.drain_pipeline();
        } else {
            self.draw_band(&mut [Canvas::BLANK]);
        }
    }

    pub fn begin_frame(&mut self, draw: bool) {
        self.drawing = draw;
        if draw {
            self.drawn.reserve_exact(Screen::PIXELS);
        }
    }

    /// Ends what is drawn at the start of this line, plus `pixels`. What was skipped is white.
    #[inline]
    fn draw_to(&mut self, pixels: usize) {
        self.drawn.resize(usize::from(self.line) * Screen::WIDTH + pixels, Self::white(self.cgb));
    }

    /// Shows the frame if it was drawn, and says whether it was.
    #[inline]
    pub fn end_frame(&mut self, has_picture: bool, cpu_stopped: bool) -> bool {
        let drawn = std::mem::take(&mut self.drawing);
        if drawn {
            self.show(has_picture, cpu_stopped);
        }
        drawn
    }

    fn show(&mut self, has_picture: bool, cpu_stopped: bool) {
        let mut pixels = std::mem::take(&mut self.drawn);
        let black = has_picture && cpu_stopped && self.cgb && !self.lit_in_stop;
        if black || !has_picture || cpu_stopped && !self.cgb {
            pixels.clear();
        }
        pixels
            .resize(Screen::PIXELS, if black { Screen::colour(0) } else { Self::white(self.cgb) });
        self.screen = Arc::new(Screen { pixels: pixels.try_into().expect("it has every pixel") });
    }
}
