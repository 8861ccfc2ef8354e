//! The wave channel.

use super::channel::{Controls, count_down, period};

#[derive(Clone, Copy, Default)]
pub(crate) struct Wave {
    pub ram: [u8; 16],
    /// Ticks until the next sample.
    pub countdown: u16,
    pub position: u8,
    /// The byte last read from `ram`.
    pub buffer: u8,
    /// That read happened in the last tick.
    pub just_read: bool,
}

pub(super) fn step_ticks(controls: &Controls) -> u16 {
    2048 - period(controls)
}

/// A byte's two samples, at the channel's volume.
#[inline]
pub(super) fn samples(controls: &Controls, byte: u8) -> [u8; 2] {
    let shift = [4, 0, 1, 2][usize::from(controls[2] >> 5 & 3)];
    [byte >> 4 >> shift, (byte & 15) >> shift]
}

impl Wave {
    #[inline]
    pub fn run(&mut self, controls: &Controls, ticks: u32) {
        let reload = step_ticks(controls);
        let steps = count_down(&mut self.countdown, reload.into(), ticks);
        self.just_read = steps > 0 && self.countdown == reload;
        if steps > 0 {
            self.position = ((u32::from(self.position) + steps) % 32) as u8;
            self.buffer = self.ram[usize::from(self.position / 2)];
        }
    }

    /// `fragile` is a DMG's channel that is playing: a trigger just as it reads corrupts its RAM.
    pub fn trigger(&mut self, controls: &Controls, fragile: bool) {
        if fragile && self.countdown == 1 {
            match usize::from(self.position.div_ceil(2) % 16) {
                byte @ ..4 => self.ram[0] = self.ram[byte],
                byte => self.ram.copy_within(byte & !3..(byte & !3) + 4, 0),
            }
        }
        (self.position, self.just_read) = (0, false);
        self.countdown = step_ticks(controls) + 3;
    }

    pub fn output(&self, controls: &Controls) -> u8 {
        samples(controls, self.buffer)[usize::from(self.position % 2)]
    }
}
