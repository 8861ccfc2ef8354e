//! The two pulse channels' waveform.

use super::channel::{Controls, count_down, period};

/// A bit for each eighth of the wave.
const DUTIES: [u8; 4] = [0x80, 0x81, 0xE1, 0x7E];

#[derive(Clone, Copy, Default)]
pub(crate) struct Pulse {
    /// Ticks until the next eighth.
    pub countdown: u16,
    pub position: u8,
    /// The output is latched at each step, so a new duty waits for the next one.
    pub high: bool,
}

pub(super) fn duty(controls: &Controls) -> u8 {
    DUTIES[usize::from(controls[1] >> 6)]
}

pub(super) fn step_ticks(controls: &Controls) -> u16 {
    2 * (2048 - period(controls))
}

impl Pulse {
    #[inline]
    pub fn run(&mut self, controls: &Controls, ticks: u32) {
        let steps = count_down(&mut self.countdown, step_ticks(controls).into(), ticks);
        if steps > 0 {
            self.position = ((u32::from(self.position) + steps) % 8) as u8;
            self.high = duty(controls) >> self.position & 1 != 0;
        }
    }

    /// A period that changes in the tick of a reload is the one that is loaded.
    pub fn retune(&mut self, old: &Controls, new: &Controls) {
        if self.countdown == step_ticks(old) {
            self.countdown = step_ticks(new);
        }
    }

    pub fn trigger(&mut self, controls: &Controls, was_active: bool, phase: u8) {
        let delay = if was_active { 2 } else { 4 };
        self.countdown = step_ticks(controls) + delay + u16::from(phase % 2);
        self.high &= was_active;
    }
}
