//! What the CPU sees of the PPU's progress: LY, STAT and the memory locks.

use super::{
    LAST_LINE, Ppu, VISIBLE_LINES,
    timing::{
        EARLIEST_HBLANK, FIRST_LINE_DELAY, FLAG_GAP, LATEST_HBLANK, LINE_DOTS, LY_LEAD, LY_ZERO,
        MODE_0_LAG, MODE_2_START, MODE_3_START, PALETTE_LAG, PALETTE_LOCK, SAMPLE, VRAM_READ_LOCK,
        VRAM_WRITE_LOCK, ZERO_SAMPLE,
    },
};

/// The number that is compared with LYC on `dot` of `line`.
#[inline]
pub(super) fn compared_line(line: u8, dot: u16) -> u8 {
    match (line, dot) {
        (0, _) | (LAST_LINE, ZERO_SAMPLE..) => 0,
        (_, ..SAMPLE) => line - 1,
        _ => line,
    }
}

impl Ppu {
    #[inline]
    pub(super) fn ly(&self, (line, dot): (u8, u16)) -> u8 {
        let changes = LINE_DOTS - self.dots(LY_LEAD);
        match line {
            LAST_LINE if dot >= self.dots(LY_ZERO) => 0,
            _ if dot < changes - 1 => line,
            // While the counter changes, only the bits of both numbers are set.
            _ if dot < changes => line & (line + 1),
            _ => line + 1,
        }
    }

    #[inline]
    pub fn read_ly(&mut self, now: u64) -> u8 {
        if !self.lcd_on() {
            return 0;
        }
        let dot = self.seek(now);
        self.ly((self.line, dot))
    }

    #[inline(always)]
    fn stat(&self, line: u8, dot: u16, in_mode_0: bool) -> u8 {
        let mode = match (line, dot) {
            _ if in_mode_0 => 0,
            (VISIBLE_LINES, ..SAMPLE) => 0,
            (VISIBLE_LINES.., _) => 1,
            (0, _) if self.warming_up => 3 * u8::from(dot >= MODE_3_START + FIRST_LINE_DELAY),
            (_, MODE_3_START..) => 3,
            _ if dot >= MODE_2_START => 2,
            _ => u8::from(line == 0 && self.cgb),
        };
        let compare = self.registers.compare;
        let matches = compared_line(line, dot) == compare
            && compared_line(line, dot + self.dots(FLAG_GAP)) == compare;
        0x80 | self.registers.selects | u8::from(matches) << 2 | mode
    }

    #[inline(always)]
    pub fn read_stat(&mut self, now: u64) -> u8 {
        if !self.lcd_on() {
            return self.peek_stat(now);
        }
        let dot = self.seek(now);
        let in_mode_0 = self.past_mode_3(dot.saturating_sub(self.dots(MODE_0_LAG)));
        self.stat(self.line, dot, in_mode_0)
    }

    /// For how many dots STAT or LY, which has just been read, surely stays as it is.
    #[inline]
    pub fn steady_dots(&self, now: u64, register: u8) -> u16 {
        let dot = now.wrapping_sub(self.line_start) as u16;
        let has_modes = register == 0x41 && self.line < VISIBLE_LINES;
        let hblank = self
            .plan
            .map_or(if dot < LATEST_HBLANK { EARLIEST_HBLANK } else { 0 }, |plan| plan.hblank);
        let change = match dot {
            _ if !self.lcd_on() || dot < ZERO_SAMPLE => 0,
            _ if has_modes && dot < MODE_3_START + FIRST_LINE_DELAY => MODE_3_START,
            _ if has_modes && dot <= hblank => hblank,
            _ => LINE_DOTS - 2,
        };
        change.saturating_sub(dot + 1)
    }

    /// Where the game would find the beam.
    pub(super) fn seen_position(&self, now: u64) -> (u8, u16) {
        self.stopped_at.unwrap_or_else(|| self.position(now))
    }

    pub(super) fn peek_stat(&self, now: u64) -> u8 {
        if !self.lcd_on() {
            return 0x80 | self.registers.selects | u8::from(self.frozen_match) << 2;
        }
        let (line, dot) = self.seen_position(now);
        let plan = self.plan.filter(|_| line == self.line);
        let hblank = || plan.unwrap_or_else(|| self.make_plan(line)).hblank;
        let may_be_over = line < VISIBLE_LINES && dot >= EARLIEST_HBLANK;
        self.stat(line, dot, may_be_over && dot >= hblank() + self.dots(MODE_0_LAG))
    }

    /// Whether the current line is a visible one that has reached HBlank at `dot`.
    #[inline]
    pub(super) fn past_mode_3(&mut self, dot: u16) -> bool {
        self.line < VISIBLE_LINES
            && dot >= EARLIEST_HBLANK
            && (dot >= LATEST_HBLANK && self.plan.is_none() || dot >= self.plan().hblank)
    }

    /// Whether the current line is a visible one, between the dot `from` and `lag` dots into
    /// HBlank. Catches drawing up, since a caller that finds the way free may write.
    #[inline]
    pub(super) fn busy(&mut self, dot: u16, from: u16, lag: u16) -> bool {
        self.draw_up_to(dot);
        self.line < VISIBLE_LINES && dot >= from && !self.past_mode_3(dot.saturating_sub(lag))
    }

    /// The line on which the LCD comes on has no OAM scan.
    #[inline]
    pub(super) fn on_first_line(&self) -> bool {
        self.warming_up && self.line == 0
    }

    #[inline(always)]
    pub fn vram_locked(&mut self, now: u64, for_write: bool) -> bool {
        self.lcd_on() && {
            let dot = self.seek(now);
            if self.line >= VISIBLE_LINES {
                return false;
            }
            let from = match for_write || self.on_first_line() {
                true => self.dots(VRAM_WRITE_LOCK) + self.line_delay(self.line),
                false => self.dots(VRAM_READ_LOCK),
            };
            self.busy(dot, from, self.dots(MODE_0_LAG))
        }
    }

    pub fn palettes_locked(&mut self, now: u64) -> bool {
        self.lcd_on() && {
            let dot = self.seek(now);
            let from = self.dots(PALETTE_LOCK) + self.line_delay(self.line);
            self.busy(dot, from, self.dots(PALETTE_LAG))
        }
    }
}
