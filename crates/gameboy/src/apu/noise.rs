//! The noise channel: a divider, a 14-bit counter, and a shift register clocked by one of its bits.

use super::channel::{Controls, count_down};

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

/// The feedback for this many shifts is already in the register.
pub(super) fn foreseen_shifts(controls: &Controls) -> u32 {
    if controls[3] & SHORT != 0 { 6 } else { 14 }
}

#[inline]
pub(super) fn shifted(lfsr: u16, controls: &Controls, count: u32) -> u16 {
    let mask = (1 << count) - 1;
    let feedback = !(lfsr ^ lfsr >> 1) & mask;
    let long = lfsr >> count | feedback << (15 - count);
    if controls[3] & SHORT == 0 {
        long
    } else {
        long & !(mask << (7 - count)) | feedback << (7 - count)
    }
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
        let short = controls[3] & SHORT != 0;
        let mut shifts = std::mem::take(&mut self.owed);
        if shifts > 16 {
            shifts = 16 + (shifts - 16) % if short { 127 } else { 32_767 };
        }
        while shifts > 0 {
            let count = shifts.min(foreseen_shifts(controls));
            self.lfsr = shifted(self.lfsr, controls, count);
            shifts -= count;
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
