//! The button matrix.

use framestep_types::Buttons;

#[derive(Clone, Copy, Default)]
pub(crate) struct Joypad {
    pub held: Buttons,
    /// Bits 4 and 5 of P1: a zero selects the directions or the actions.
    pub select: u8,
}

impl Joypad {
    /// The input lines that a held, selected button pulls low.
    pub fn low_lines(self) -> u8 {
        let row = |bit: u8, buttons: u8| if self.select & bit == 0 { buttons } else { 0 };
        row(0x10, self.held.bits() >> 4) | row(0x20, self.held.bits() & 0x0F)
    }

    pub fn read(self) -> u8 {
        0xCF & !self.low_lines() | self.select
    }

    /// Returns whether a line fell, which requests the interrupt.
    pub fn change_to(&mut self, next: Self) -> bool {
        let before = std::mem::replace(self, next).low_lines();
        next.low_lines() & !before != 0
    }
}
