//! What the PPU asks of the other chips: its two interrupts, and a block of VRAM DMA in HBlank.
//!
//! One line ORs the conditions that STAT selects, and its rising edge requests the interrupt.
//! The line is a function of time, so only the moments at which it may rise are looked at.

use super::{
    LAST_LINE, LINES, Ppu, VISIBLE_LINES, place,
    status::compared_line,
    timing::{
        EARLIEST_HBLANK, HBLANK_LAG, LAST_BLOCK_START, LINE_DOTS, LYC_LAG, SAMPLE, SCAN_PULSE,
        SELECT_OFF_LAG, SELECT_ON_LAG, ZERO_SAMPLE,
    },
};

// STAT's interrupt selects.
const HBLANK: u8 = 0x08;
const VBLANK: u8 = 0x10;
const SCAN: u8 = 0x20;
const MATCH: u8 = 0x40;
pub(crate) const ALL_SELECTS: u8 = HBLANK | VBLANK | SCAN | MATCH;

/// A line with no scrolling, window or objects reaches its last column on this dot.
const EARLIEST_LAST_COLUMN: u16 = EARLIEST_HBLANK - 1;

#[derive(Clone, Copy)]
pub(crate) struct Events {
    pub stat: bool,
    pub vblank: bool,
    pub hblank: bool,
}

/// A write takes a few dots to reach the interrupt line, which sees `value` until then.
#[derive(Clone, Copy, Default)]
pub(crate) struct Replaced {
    pub value: u8,
    pub until: u64,
}

impl Ppu {
    /// When the selects that the last write set come on.
    #[inline]
    fn selects_on_from(&self) -> u64 {
        let early = self.dots(SELECT_OFF_LAG) - self.dots(SELECT_ON_LAG);
        self.old_selects.until.saturating_sub(early.into())
    }

    #[inline]
    fn selects_at(&self, time: u64) -> u8 {
        match time {
            _ if time >= self.old_selects.until => self.registers.selects,
            _ if time < self.selects_on_from() => self.old_selects.value,
            _ if self.cgb => self.old_selects.value | self.registers.selects,
            _ => ALL_SELECTS,
        }
    }

    #[inline]
    fn compare_at(&self, time: u64) -> u8 {
        if time < self.old_compare.until { self.old_compare.value } else { self.registers.compare }
    }

    /// The conditions that hold on `dot` of `line`, but for that line's own HBlank. One that
    /// begins before another ends makes no edge.
    #[inline]
    fn conditions(&self, line: u8, dot: u16, compare: u8) -> u8 {
        let modes = match (line, dot) {
            (0, _) if self.warming_up => 0,
            (0, ..SAMPLE) => VBLANK,
            _ if dot == 0 && line <= VISIBLE_LINES => HBLANK | SCAN,
            // The match with the last visible line ends just before VBlank begins.
            (VISIBLE_LINES, ..SAMPLE) => return HBLANK | SCAN,
            (VISIBLE_LINES.., _) => VBLANK,
            (_, ..SCAN_PULSE) => SCAN,
            _ => 0,
        };
        modes | if compared_line(line, dot) == compare { MATCH } else { 0 }
    }

    /// The HBlank condition follows the last column, whatever is still fetched there.
    #[inline]
    fn past_last_column(&mut self, dot: u16) -> bool {
        self.line < VISIBLE_LINES
            && dot >= EARLIEST_LAST_COLUMN + HBLANK_LAG
            && (self.past_mode_3(dot - HBLANK_LAG) || dot >= self.plan().last_column + HBLANK_LAG)
    }

    /// The interrupt line at `time`, which is in the current line or on the dot before it.
    #[inline]
    fn stat_line(&mut self, time: u64) -> bool {
        let selects = self.selects_at(time);
        let (line, dot, in_hblank) = match time.wrapping_sub(self.line_start) as u16 {
            u16::MAX => {
                let line = self.line.checked_sub(1).unwrap_or(LAST_LINE);
                (line, LINE_DOTS - 1, line < VISIBLE_LINES)
            }
            dot => (self.line, dot, selects & HBLANK != 0 && self.past_last_column(dot)),
        };
        let hblank = if in_hblank { HBLANK } else { 0 };
        selects & (self.conditions(line, dot, self.compare_at(time)) | hblank) != 0
    }

    fn stat_line_now(&mut self, now: u64) -> bool {
        if !self.lcd_on() {
            return self.frozen_match && self.selects_at(now) & MATCH != 0;
        }
        self.seek(now);
        self.stat_line(now)
    }

    /// Makes a change, and returns whether it raised the STAT line at once.
    pub(super) fn raises_stat(&mut self, now: u64, change: impl FnOnce(&mut Self)) -> bool {
        let was_high = self.stat_line_now(now);
        change(self);
        !was_high && self.stat_line_now(now)
    }

    /// Returns whether it raised the STAT line at once.
    pub(super) fn write_selects(&mut self, now: u64, value: u8) -> bool {
        // With the LCD off there are no events, so nothing may be left for later.
        let lag = if self.lcd_on() || !self.cgb { self.dots(SELECT_OFF_LAG) } else { 0 };
        self.raises_stat(now, |ppu| {
            let value = std::mem::replace(&mut ppu.registers.selects, value & ALL_SELECTS);
            ppu.old_selects = Replaced { value, until: now + u64::from(lag) };
        })
    }

    pub(super) fn write_compare(&mut self, now: u64, value: u8) {
        let old = self.compare_at(now);
        self.registers.compare = value;
        let arrives = now + u64::from(self.dots(LYC_LAG));
        let to_sample = self.line_start.wrapping_add(SAMPLE.into()).wrapping_sub(arrives) % 4;
        self.old_compare = Replaced { value: old, until: arrives + to_sample };
    }

    /// Whether VRAM DMA sees an HBlank. It does until the next line's second dot.
    pub fn in_hblank(&mut self, now: u64) -> bool {
        self.lcd_on()
            && match self.seek(now) {
                0 => (1..=VISIBLE_LINES).contains(&self.line),
                dot => self.past_mode_3(dot.saturating_sub(HBLANK_LAG)),
            }
    }

    /// Whether an HBlank DMA that is started now moves a block at once.
    pub fn has_time_for_block(&mut self, now: u64) -> bool {
        !self.lcd_on()
            || self.in_hblank(now) && (1..self.dots(LAST_BLOCK_START)).contains(&self.seek(now))
    }

    /// What begins exactly at `now`.
    pub fn run_event(&mut self, now: u64, wants_hblank: bool) -> Events {
        let dot = self.seek(now);
        let vblank = (self.line, dot) == (VISIBLE_LINES, SAMPLE);
        if vblank {
            self.await_window(0);
        }
        let ended = dot.saturating_sub(HBLANK_LAG);
        Events {
            stat: self.stat_line(now) && !self.stat_line(now.wrapping_sub(1)),
            vblank,
            hblank: wants_hblank && self.past_mode_3(ended) && !self.past_mode_3(ended - 1),
        }
    }

    /// The first time after `now` at which VBlank, a selected condition or, if asked for, HBlank
    /// or the first line may begin.
    pub fn next_event(&mut self, now: u64, wants_hblank: bool, wants_first_line: bool) -> u64 {
        let dot = self.seek(now);
        let line = self.line;
        let here = place(line, dot);
        let until = |line: u8, dot: u16| {
            let there = place(line, dot);
            if there > here { there - here } else { there + place(LINES, 0) - here }
        };
        let mut wait = until(VISIBLE_LINES, SAMPLE);
        if wants_first_line {
            wait = wait.min(until(0, 0));
        }
        let mut selects = self.registers.selects;
        if now < self.old_selects.until {
            selects |= self.old_selects.value;
            if let lag @ 1.. = self.selects_on_from().saturating_sub(now) {
                wait = wait.min(lag as u32);
            }
        }
        if selects & MATCH != 0 {
            let until_match = |compare: u8| match compare {
                0 => until(LAST_LINE, ZERO_SAMPLE),
                1..LINES => until(compare, SAMPLE),
                _ => u32::MAX,
            };
            let compare = self.registers.compare;
            wait = wait.min(until_match(compare));
            if let lag @ 1.. = self.old_compare.until.saturating_sub(now) {
                wait = wait.min(until_match(self.old_compare.value));
                if compared_line(line, dot) == compare {
                    wait = wait.min(lag as u32);
                }
            }
        }
        if selects & SCAN != 0 {
            wait = wait.min(until(0, SAMPLE));
            if line < VISIBLE_LINES {
                wait = wait.min(until(line + 1, 0));
            }
        }
        // Until a line's plan is made, its mode 3 may end as early as any.
        let until_end = |is_past: bool, planned: Option<u16>, earliest: u16| match line {
            VISIBLE_LINES.. => until(0, earliest + HBLANK_LAG),
            _ if is_past => until(line + 1, earliest + HBLANK_LAG),
            _ => until(line, planned.unwrap_or(earliest) + HBLANK_LAG),
        };
        if selects & HBLANK != 0 {
            let is_past = self.past_last_column(dot);
            let planned = self.plan.map(|plan| plan.last_column);
            wait = wait.min(until_end(is_past, planned, EARLIEST_LAST_COLUMN));
        }
        if wants_hblank {
            let is_past = self.past_mode_3(dot.saturating_sub(HBLANK_LAG));
            wait = wait.min(until_end(is_past, self.plan.map(|plan| plan.hblank), EARLIEST_HBLANK));
        }
        now + u64::from(wait)
    }
}
