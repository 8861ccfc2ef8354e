//! Battery save files: the RAM, then an optional clock footer.

use super::Board;
use crate::{
    rom::Rom,
    rtc::{MASKS, Rtc},
};

/// Ten 32-bit clock registers and a 64-bit Unix time, which some programs write as 32 bits.
const FOOTER: usize = 48;
const SHORT_FOOTER: usize = 44;

/// Why a save or a clock setting does not fit the cartridge.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SaveError {
    #[error("this cartridge has no battery-backed memory, so it cannot take a save")]
    NoBattery,
    #[error("this cartridge has no clock to set")]
    NoClock,
    #[error(
        "the save is {size} bytes, but this cartridge takes {expected} bytes of RAM, alone or \
         followed by a 44- or 48-byte clock footer; is it another game's save, or a save state?"
    )]
    WrongSize { size: usize, expected: usize },
}

impl Board {
    fn keeps_a_save(&self, rom: &Rom) -> bool {
        rom.info().has_battery && (!self.cartridge_ram.is_empty() || rom.info().has_clock)
    }

    pub(crate) fn load_save(&mut self, rom: &Rom, save: &[u8]) -> Result<(), SaveError> {
        if !self.keeps_a_save(rom) {
            return Err(SaveError::NoBattery);
        }
        let expected = self.cartridge_ram.len();
        let (ram, footer) = save
            .split_at_checked(expected)
            .filter(|(_, footer)| matches!(footer.len(), 0 | SHORT_FOOTER | FOOTER))
            .ok_or(SaveError::WrongSize { size: save.len(), expected })?;
        let missing = self.cartridge.missing_ram_bits();
        *self.cartridge_ram.get_mut() = ram.iter().map(|byte| byte | missing).collect();
        if let (Some(clock), false) = (&mut self.cartridge.clock, footer.is_empty()) {
            let registers = |from: usize| std::array::from_fn(|n| footer[from + 4 * n] & MASKS[n]);
            (clock.live, clock.latched) = (registers(0), registers(20));
        }
        Ok(())
    }

    pub(crate) fn set_clock(&mut self, seconds: u64) -> Result<(), SaveError> {
        let clock = self.cartridge.clock.as_mut().ok_or(SaveError::NoClock)?;
        *clock = Rtc::default();
        clock.advance(seconds);
        clock.latched = clock.live;
        Ok(())
    }

    pub(crate) fn battery_save(&self, rom: &Rom) -> Option<Vec<u8>> {
        let mut save = self.keeps_a_save(rom).then(|| self.cartridge_ram.to_vec())?;
        if let Some(clock) = self.cartridge.clock {
            let registers = [clock.at(self.now).live, clock.latched];
            save.extend(registers.as_flattened().iter().flat_map(|&value| [value, 0, 0, 0]));
            save.resize(self.cartridge_ram.len() + FOOTER, 0);
        }
        Some(save)
    }
}
