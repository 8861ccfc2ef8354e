//! Battery save files: the RAM, perhaps packed or padded, then an optional clock footer.

use super::Board;
use crate::{
    rom::Rom,
    rtc::{MASKS, Rtc},
};

/// Ten 32-bit clock registers and a 64-bit Unix time, which some programs write as 32 bits.
const FOOTER: usize = 48;
const SHORT_FOOTER: usize = 44;
/// The largest RAM of any cartridge, and so the most that a save is padded to.
const LARGEST_RAM: usize = 128 << 10;

/// Why a save or a clock setting does not fit the cartridge.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SaveError {
    #[error("this cartridge has no battery-backed memory, so it cannot take a save")]
    NoBattery,
    #[error("this cartridge has no clock to set")]
    NoClock,
    #[error("the save is {size} bytes, {}", misfit(*size, *expected))]
    WrongSize { size: usize, expected: usize },
}

fn misfit(size: usize, expected: usize) -> String {
    if is_padded(without_footer(size), expected) {
        format!(
            "and holds data past this cartridge's {expected} bytes of RAM, where only padding may \
             be; is it another game's save?"
        )
    } else {
        format!(
            "but this cartridge takes {expected} bytes of RAM, alone or followed by a 44- or \
             48-byte clock footer; is it another game's save, or a save state?"
        )
    }
}

/// Every size of RAM is a multiple of 256, so what is left over can only be a footer.
fn without_footer(size: usize) -> usize {
    match size % 256 {
        footer @ (SHORT_FOOTER | FOOTER) => size - footer,
        _ => size,
    }
}

/// PyBoy and flash cartridges write a whole bank or chip, however little of it the game has.
fn is_padded(size: usize, ram_size: usize) -> bool {
    size > ram_size && size.is_power_of_two() && (512..=LARGEST_RAM).contains(&size)
}

/// Padding is blank, or repeats the RAM, as a dump of mirrored addresses does.
fn holds_data(padding: &[u8], ram: &[u8]) -> bool {
    let is_blank = |part: &[u8]| part.iter().all(|&byte| byte == part[0]);
    let part_size = if ram.is_empty() { padding.len() } else { ram.len() };
    padding.chunks(part_size).any(|part| part != ram && !is_blank(part))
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
        let (stored, footer) = save.split_at(without_footer(save.len()));
        let missing = self.cartridge.missing_ram_bits();
        // mGBA packs two of the MBC2's four-bit cells into a byte, the first in its low half.
        let mut ram: Vec<u8> = if missing != 0 && 2 * stored.len() == expected {
            stored.iter().flat_map(|&pair| [pair | missing, pair >> 4 | missing]).collect()
        } else {
            stored.iter().map(|byte| byte | missing).collect()
        };
        if is_padded(ram.len(), expected) && !holds_data(&ram[expected..], &ram[..expected]) {
            ram.truncate(expected);
        }
        if ram.len() != expected {
            return Err(SaveError::WrongSize { size: save.len(), expected });
        }
        *self.cartridge_ram.get_mut() = ram;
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

    pub(crate) fn battery_save(&self, rom: &Rom, unix_seconds: u64) -> Option<Vec<u8>> {
        let mut save = self.keeps_a_save(rom).then(|| self.cartridge_ram.to_vec())?;
        if let Some(clock) = self.cartridge.clock {
            // mGBA takes the time from the latched copies, which the game may have left long ago.
            let registers = [clock.at(self.now).live; 2];
            save.extend(registers.as_flattened().iter().flat_map(|&value| [value, 0, 0, 0]));
            save.extend(unix_seconds.to_le_bytes());
        }
        Some(save)
    }
}
