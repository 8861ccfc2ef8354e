//! Channel 1's period sweep.

use super::channel::{Controls, period};

const SUBTRACTS: u8 = 0x08;

#[derive(Clone, Copy, Default)]
pub(crate) struct Sweep {
    pub enabled: bool,
    /// The period that the next sum starts from.
    pub shadow: u16,
    /// 128 Hz periods until the next change.
    pub countdown: u8,
    /// A subtraction has been made since the trigger.
    pub subtracted: bool,
    /// Ticks until the adder has its result and checks it for overflow, or zero.
    pub check_in: u8,
    /// Ticks until a trigger has loaded the shadow period. Until then the sweep makes no sum.
    pub loading: u8,
}

fn pace(controls: &Controls) -> u8 {
    controls[0] >> 4 & 7
}

fn shift(controls: &Controls) -> u8 {
    controls[0] & 7
}

impl Sweep {
    fn sum(&mut self, controls: &Controls) -> u16 {
        let change = self.shadow >> shift(controls);
        let subtracts = controls[0] & SUBTRACTS != 0;
        self.subtracted |= subtracts;
        if subtracts { self.shadow - change } else { self.shadow + change }
    }

    /// Whether nothing can come of it before the next trigger.
    pub fn idle(&self) -> bool {
        !self.enabled && self.check_in == 0
    }

    pub fn trigger(&mut self, controls: &Controls) {
        *self = Self {
            enabled: controls[0] & 0x77 != 0,
            shadow: period(controls),
            countdown: pace(controls),
            subtracted: false,
            loading: 5,
            check_in: if shift(controls) > 0 { 2 * shift(controls) + 4 } else { 0 },
        };
    }

    /// Returns whether the channel stays on.
    #[inline]
    pub fn run(&mut self, controls: &Controls, ticks: u32) -> bool {
        self.loading = u32::from(self.loading).saturating_sub(ticks) as u8;
        if self.check_in == 0 {
            return true;
        }
        self.check_in -= ticks as u8;
        self.check_in > 0 || self.sum(controls) < 0x800
    }

    pub fn clock(&mut self, controls: &mut Controls) {
        self.countdown = self.countdown.wrapping_sub(1) & 7;
        if self.countdown != 0 {
            return;
        }
        self.countdown = pace(controls);
        if !self.enabled || pace(controls) == 0 || self.loading > 0 {
            return;
        }
        let sum = self.sum(controls);
        if sum < 0x800 && shift(controls) > 0 {
            self.shadow = sum;
            (controls[3], controls[4]) = (sum as u8, controls[4] & 0xF8 | (sum >> 8) as u8);
        }
        self.check_in = 2 * shift(controls) + 2;
    }

    /// NR10 was written. A shift of zero abandons the sum under way. Returns whether the channel
    /// stays on: turning to addition after a subtraction overflows at once.
    pub fn rewrite(&mut self, control: u8) -> bool {
        if control & 7 == 0 {
            self.check_in = 0;
        }
        !self.subtracted || control & SUBTRACTS != 0
    }
}
