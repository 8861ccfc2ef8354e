//! What the CPU sees of the PPU's progress: LY, STAT, the memory locks and the interrupts.

use super::{EARLIEST_HBLANK, LATEST_HBLANK, LINE_DOTS, LINES, MODE_3_START, Ppu, VISIBLE_LINES};

// STAT's interrupt selects.
const HBLANK: u8 = 0x08;
const VBLANK: u8 = 0x10;
const SCAN: u8 = 0x20;
const MATCH: u8 = 0x40;

const LAST_LINE: u8 = LINES - 1;
/// LY turns to zero early in the last line, and is compared as zero from this dot.
const ZERO_MATCH_DOT: u16 = 9;

#[derive(Clone, Copy)]
pub(crate) struct Events {
    pub stat: bool,
    pub vblank: bool,
    pub hblank: bool,
}

impl Ppu {
    #[inline]
    pub(super) fn ly(&self, (line, dot): (u8, u16)) -> u8 {
        if line == LAST_LINE && dot >= if self.cgb { 5 } else { 3 } { 0 } else { line }
    }

    #[inline]
    pub fn read_ly(&mut self, now: u64) -> u8 {
        if !self.lcd_on() {
            return 0;
        }
        let dot = self.seek(now);
        self.ly((self.line, dot))
    }

    /// Whether LYC matches. On a line's first dot LY is changing, and only a latch that `holds`
    /// the last result still shows one.
    #[inline]
    fn matches(&self, line: u8, dot: u16, holds: bool) -> bool {
        let compared = match (line, dot) {
            (0, _) | (LAST_LINE, ZERO_MATCH_DOT..) => 0,
            (_, 0) | (LAST_LINE, 5..) if !holds => return false,
            (_, 0) => line - 1,
            _ => line,
        };
        compared == self.registers.compare
    }

    #[inline]
    fn stat(&self, line: u8, dot: u16, past_mode_3: bool) -> u8 {
        let mode = match (line, dot) {
            (0, 0) => self.cgb.into(),
            (_, 0) if line <= VISIBLE_LINES => 0,
            (VISIBLE_LINES.., _) => 1,
            (0, ..MODE_3_START) if self.warming_up => 0,
            (_, ..MODE_3_START) => 2,
            _ if past_mode_3 => 0,
            _ => 3,
        };
        0x80 | self.registers.selects | u8::from(self.matches(line, dot, self.cgb)) << 2 | mode
    }

    #[inline]
    pub fn read_stat(&mut self, now: u64) -> u8 {
        if !self.lcd_on() {
            return self.peek_stat(now);
        }
        let dot = self.seek(now);
        let past_mode_3 = self.past_mode_3(dot);
        self.stat(self.line, dot, past_mode_3)
    }

    pub(super) fn peek_stat(&self, now: u64) -> u8 {
        if !self.lcd_on() {
            return 0x80 | self.registers.selects | u8::from(self.frozen_match) << 2;
        }
        let (line, dot) = self.position(now);
        let plan = self.plan.filter(|_| line == self.line);
        let hblank = || plan.unwrap_or_else(|| self.make_plan(line)).hblank;
        self.stat(line, dot, line < VISIBLE_LINES && dot >= EARLIEST_HBLANK && dot >= hblank())
    }

    /// Whether the current line is a visible one that has reached HBlank at `dot`.
    #[inline]
    pub(super) fn past_mode_3(&mut self, dot: u16) -> bool {
        self.line < VISIBLE_LINES
            && dot >= EARLIEST_HBLANK
            && (dot >= LATEST_HBLANK && self.plan.is_none() || dot >= self.plan().hblank)
    }

    /// Whether the current line is a visible one between `from` and HBlank. Catches drawing up,
    /// since a caller that finds the way free may write.
    #[inline]
    pub(super) fn busy_from(&mut self, dot: u16, from: u16) -> bool {
        self.draw_up_to(dot);
        self.line < VISIBLE_LINES && dot >= from && !self.past_mode_3(dot)
    }

    pub fn in_hblank(&mut self, now: u64) -> bool {
        self.lcd_on() && {
            let dot = self.seek(now);
            self.past_mode_3(dot)
        }
    }

    /// The line on which the LCD comes on has no OAM scan.
    #[inline]
    pub(super) fn on_first_line(&self) -> bool {
        self.warming_up && self.line == 0
    }

    #[inline]
    pub fn vram_locked(&mut self, now: u64, for_write: bool) -> bool {
        self.lcd_on() && {
            let dot = self.seek(now);
            let early = !for_write && !self.cgb && !self.on_first_line();
            self.busy_from(dot, MODE_3_START - u16::from(early))
        }
    }

    pub fn palettes_locked(&mut self, now: u64) -> bool {
        self.vram_locked(now, true)
    }

    /// The line that ORs STAT's selected conditions. Its rising edge requests the interrupt.
    #[inline]
    fn stat_line(&self, line: u8, dot: u16, in_hblank: bool) -> bool {
        let conditions = match (line, dot) {
            (0, 0) => VBLANK,
            (VISIBLE_LINES, 0) => SCAN,
            (VISIBLE_LINES.., _) => VBLANK,
            (_, ..4) => SCAN,
            _ if in_hblank => HBLANK,
            _ => 0,
        };
        let matched = if self.matches(line, dot, true) { MATCH } else { 0 };
        self.registers.selects & (conditions | matched) != 0
    }

    /// `stat_line` on the current line. The HBlank condition follows the mode by one dot.
    #[inline]
    fn stat_line_at(&mut self, dot: u16) -> bool {
        let in_hblank =
            self.registers.selects & HBLANK != 0 && dot > 0 && self.past_mode_3(dot - 1);
        self.stat_line(self.line, dot, in_hblank)
    }

    fn stat_line_now(&mut self, now: u64) -> bool {
        if !self.lcd_on() {
            return self.frozen_match && self.registers.selects & MATCH != 0;
        }
        let dot = self.seek(now);
        self.stat_line_at(dot)
    }

    /// Makes a change, and returns whether it raised the STAT line.
    pub(super) fn raises_stat(&mut self, now: u64, change: impl FnOnce(&mut Self)) -> bool {
        let was_high = self.stat_line_now(now);
        change(self);
        !was_high && self.stat_line_now(now)
    }

    /// What begins exactly at `now`.
    pub fn run_event(&mut self, now: u64) -> Events {
        let dot = self.seek(now);
        let stat = self.stat_line_at(dot)
            && !match dot.checked_sub(1) {
                Some(before) => self.stat_line_at(before),
                None => self.stat_line(
                    self.line.checked_sub(1).unwrap_or(LAST_LINE),
                    LINE_DOTS - 1,
                    true,
                ),
            };
        Events {
            stat,
            vblank: (self.line, dot) == (VISIBLE_LINES, 1),
            hblank: dot > 1 && self.past_mode_3(dot - 1) && !self.past_mode_3(dot - 2),
        }
    }

    /// The first time after `now` at which VBlank, a selected condition or, if asked for, HBlank
    /// or the first line may begin.
    pub fn next_event(&mut self, now: u64, wants_hblank: bool, wants_first_line: bool) -> u64 {
        let dot = self.seek(now);
        let (line, selects) = (self.line, self.registers.selects);
        let place = |line: u8, dot: u16| u32::from(line) * u32::from(LINE_DOTS) + u32::from(dot);
        let here = place(line, dot);
        let until = |line: u8, dot: u16| {
            let there = place(line, dot);
            if there > here { there - here } else { there + place(LINES, 0) - here }
        };
        let mut wait = until(VISIBLE_LINES, 1);
        if wants_first_line {
            wait = wait.min(until(0, 0));
        }
        if selects & MATCH != 0 {
            wait = wait.min(match self.registers.compare {
                0 => until(LAST_LINE, ZERO_MATCH_DOT),
                compare @ ..LINES => until(compare, 1),
                _ => wait,
            });
        }
        if selects & SCAN != 0 {
            wait = wait.min(until(0, 1));
            if line < VISIBLE_LINES {
                wait = wait.min(until(line + 1, 0));
            }
        }
        if selects & HBLANK != 0 || wants_hblank {
            wait = wait.min(if line >= VISIBLE_LINES {
                until(0, EARLIEST_HBLANK + 1)
            } else if dot > 0 && self.past_mode_3(dot - 1) {
                until(line + 1, EARLIEST_HBLANK + 1)
            } else {
                until(line, self.plan.map_or(EARLIEST_HBLANK, |plan| plan.hblank) + 1)
            });
        }
        now + u64::from(wait)
    }
}
