//! Where the window begins: the latch that LY = WY sets, and the column that WX names.

use super::{
    LINES, Ppu, VISIBLE_LINES, lcdc, place,
    timing::{EARLIEST_HBLANK, FIRST_WY_SAMPLE, SAMPLE, WY_LAG},
};

/// The window's left edge is at WX less this.
pub(super) const WINDOW_OFFSET: u8 = 7;
/// The WX of the screen's last column.
pub(super) const LAST_WINDOW_X: u8 = 166;
/// The latch is not set in this frame.
pub(super) const NOT_REACHED: u32 = u32::MAX;

impl Ppu {
    /// Finds when the latch is set, looking from the place `from` in the frame on. WY is compared
    /// with LY once every four dots, while the window is on.
    pub(super) fn await_window(&mut self, from: u32) {
        let y = self.registers.window_y;
        let first = place(y, if y == 0 { self.dots(FIRST_WY_SAMPLE) } else { SAMPLE });
        let sample = first + from.saturating_sub(first).next_multiple_of(4);
        let matches =
            self.control(lcdc::WINDOW) && y < VISIBLE_LINES && sample < place(y + 1, SAMPLE);
        self.window_from = if matches { sample } else { NOT_REACHED };
    }

    /// WY or LCDC was written on `dot` of the current line.
    pub(super) fn window_written(&mut self, dot: u16) {
        self.review_window(dot + self.dots(WY_LAG));
    }

    /// Forgets a match that would have come from `dot` of the current line on, and looks again.
    pub(super) fn review_window(&mut self, dot: u16) {
        let from = match place(self.line, dot) {
            from if self.line >= VISIBLE_LINES => from.saturating_sub(place(LINES, 0)),
            from => from,
        };
        if self.window_from >= from {
            self.await_window(from);
        }
    }

    /// Puts back what [`Self::resume_at`] cleared.
    pub fn resume_window(&mut self, reached: bool, carried: bool) {
        if reached && self.line < VISIBLE_LINES {
            self.window_from = 0;
        }
        self.window_carried = carried && !self.cgb;
    }

    /// Whether the latch is set at `dot` of `line`.
    #[inline]
    pub fn window_reached(&self, line: u8, dot: u16) -> bool {
        line < VISIBLE_LINES && self.window_from <= place(line, dot)
    }

    /// A DMG's window that matches in the last column starts too late for its line.
    #[inline]
    pub(super) fn matches_too_late(&self, line: u8) -> bool {
        self.registers.window_x == LAST_WINDOW_X
            && !self.cgb
            && self.control(lcdc::WINDOW)
            && self.window_reached(line, EARLIEST_HBLANK)
    }

    /// A register is about to change at `dot`.
    #[inline]
    pub(super) fn note_window_carry(&mut self, dot: u16) {
        if !self.cgb && self.carries_window.is_none() && self.past_mode_3(dot) {
            self.carries_window = Some(self.matches_too_late(self.line));
        }
    }

    /// What the last line carries lasts through VBlank.
    #[inline]
    pub(super) fn carry_window_to(&mut self, line: u8) {
        let noted = self.carries_window.take().filter(|_| line == self.line + 1);
        if (1..=VISIBLE_LINES).contains(&line) {
            self.window_carried = noted.unwrap_or_else(|| self.matches_too_late(line - 1));
        }
    }

    /// For how many lines, from the current one on, the window does the same.
    #[inline]
    pub(super) fn lines_of_same_window(&self) -> u32 {
        let first = self.window_from / place(1, 0);
        match first.checked_sub(self.line.into()) {
            Some(lines @ 1..) => lines,
            _ if self.matches_too_late(self.line) => 1,
            _ if self.window_reached(self.line, EARLIEST_HBLANK) => u32::MAX,
            _ => 1,
        }
    }

    /// WX, if a match with it starts the window on `line`.
    #[inline]
    pub(super) fn window_on(&self, line: u8) -> Option<u8> {
        let x = self.registers.window_x;
        let in_reach = x < LAST_WINDOW_X + u8::from(self.cgb) && !self.window_carried;
        (self.control(lcdc::WINDOW) && in_reach && self.window_reached(line, EARLIEST_HBLANK))
            .then_some(x)
    }

    /// WX, if a DMG's window is off on `line` but would start on the edge of a background tile.
    /// One blank pixel goes out there, and moves the rest of the line.
    #[inline]
    pub(super) fn window_gap(&self, line: u8, fine_scroll: u8) -> Option<u8> {
        let x = self.registers.window_x;
        let on_edge = (1..=LAST_WINDOW_X).contains(&x) && (x + fine_scroll) % 8 == WINDOW_OFFSET;
        (!self.cgb
            && on_edge
            && !self.control(lcdc::WINDOW)
            && self.window_reached(line, EARLIEST_HBLANK))
        .then_some(x)
    }
}
