//! The noise channel: a divider, a 14-bit counter, and a shift register clocked by one of its bits.

use super::{
    channel::{Controls, count_down},
    lfsr::{self, Cycle},
};

const SHORT: u8 = 0x08;

#[derive(Clone, Copy, Default)]
pub(crate) struct Noise {
    /// Ticks until the counter next rises.
    pub countdown: u16,
    pub counter: u16,
    pub lfsr: u16,
    /// Shifts still to be made. Nearly always a trigger comes before anyone looks.
    pub owed: u32,
}

fn divider_ticks(controls: &Controls) -> u16 {
    (4 * u16::from(controls[3] & 7)).max(2)
}

fn tap(controls: &Controls) -> u32 {
    (controls[3] >> 4).into()
}

pub(super) fn cycle(controls: &Controls) -> &'static Cycle {
    if controls[3] & SHORT != 0 { &lfsr::SHORT } else { &lfsr::LONG }
}

impl Noise {
    #[inline]
    pub fn run(&mut self, controls: &Controls, ticks: u32) {
        let counts = count_down(&mut self.countdown, divider_ticks(controls).into(), ticks);
        let (from, tap) = (u32::from(self.counter), tap(controls));
        self.counter = ((from + counts) & 0x3FFF) as u16;
        if tap < 14 {
            let rises = |count: u32| (count + (1 << tap)) >> (tap + 1);
            self.owed += rises(from + counts) - rises(from);
            // Past its first few shifts the register repeats, in either width, after this many.
            const CYCLE: u32 = 32_767 * 127;
            if self.owed >= 2 * CYCLE {
                self.owed -= CYCLE;
            }
        }
    }

    /// The ticks until the next shift, and between shifts. The slowest settings make none.
    pub fn next_shifts(&self, controls: &Controls) -> Option<(u32, u32)> {
        let (bit, divider) = (1 << tap(controls), u32::from(divider_ticks(controls)));
        let counts = !(u32::from(self.counter) + bit) % (2 * bit);
        (tap(controls) < 14)
            .then(|| (u32::from(self.countdown) + counts * divider, 2 * bit * divider))
    }

    /// Makes the shifts that are owed.
    pub fn settle(&mut self, controls: &Controls) {
        let mut shifts = std::mem::take(&mut self.owed);
        if shifts > 0 && controls[3] & SHORT == 0 {
            self.lfsr = lfsr::LONG.after(self.lfsr, shifts);
            return;
        }
        // The short register's feedback also goes in at the top, and the last eight stay there.
        if shifts > 8 {
            self.lfsr = lfsr::SHORT.after(self.lfsr, shifts - 8);
            shifts = 8;
        }
        for _ in 0..shifts {
            let long = lfsr::shift(self.lfsr, 15);
            self.lfsr = long & !0x40 | long >> 8 & 0x40;
        }
    }

    pub fn high(mut self, controls: &Controls) -> bool {
        self.settle(controls);
        self.lfsr & 1 != 0
    }

    pub fn trigger(&mut self, controls: &Controls, phase: u8) {
        (self.lfsr, self.owed) = (0, 0);
        let wait = alignment(controls, phase);
        let delay = match controls[3] & 7 {
            0 => 4,
            1 if wait > 0 => 4,
            _ if wait >= 2 => 0,
            _ => 4,
        };
        self.countdown = divider_ticks(controls) + wait + delay;
    }

    /// A write to NR43 in the tick of a reload gets its own divider loaded.
    pub fn rewrite(&mut self, old: &Controls, new: &Controls, phase: u8) {
        self.settle(old);
        if self.countdown == divider_ticks(old) {
            self.countdown = divider_ticks(new) + alignment(new, phase);
        }
    }
}

/// Ticks until the divider's clock: 512 kHz, or 1 MHz when it divides by a half.
fn alignment(controls: &Controls, phase: u8) -> u16 {
    u16::from(if controls[3] & 7 == 0 { phase % 2 } else { (6 - phase) % 4 })
}
