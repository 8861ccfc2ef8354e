//! Battery save files: the RAM, perhaps packed or padded, then an optional clock footer.

use super::{Cartridge, Chip, rtc::MASKS};
use crate::rom::Rom;

/// Ten 32-bit clock registers and a 64-bit Unix time, which some programs write as 32 bits.
const FOOTER: usize = 48;
const SHORT_FOOTER: usize = 44;
/// SameBoy's for the HuC3: the Unix time, minutes and days of 16 bits, and an alarm.
const HUC3_FOOTER: usize = 17;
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
        footer @ (HUC3_FOOTER | SHORT_FOOTER | FOOTER) => size - footer,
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

impl Cartridge {
    fn keeps_a_save(&self, rom: &Rom) -> bool {
        rom.info().has_battery && (!self.ram.is_empty() || rom.info().has_clock)
    }

    pub(crate) fn load_save(&mut self, rom: &Rom, save: &[u8]) -> Result<(), SaveError> {
        if !self.keeps_a_save(rom) {
            return Err(SaveError::NoBattery);
        }
        let expected = self.ram.len();
        let (stored, footer) = save.split_at(without_footer(save.len()));
        let missing = self.missing_ram_bits();
        // mGBA packs two of the MBC2's four-bit cells into a byte, the first in its low half.
        let mut ram: Vec<u8> = if missing != 0 && 2 * stored.len() == expected {
            stored.iter().flat_map(|&pair| [pair | missing, pair >> 4 | missing]).collect()
        } else {
            stored.iter().map(|byte| byte | missing).collect()
        };
        if is_padded(ram.len(), expected) && !holds_data(&ram[expected..], &ram[..expected]) {
            ram.truncate(expected);
        }
        let is_foreign = footer.len() == HUC3_FOOTER && !matches!(self.chip, Chip::Huc3(_));
        if ram.len() != expected || is_foreign {
            return Err(SaveError::WrongSize { size: save.len(), expected });
        }
        *self.ram.get_mut() = ram;
        self.load_footer(footer);
        Ok(())
    }

    fn load_footer(&mut self, footer: &[u8]) {
        let Some(clock) = &mut self.clock else { return };
        match (&mut self.chip, footer.len()) {
            (Chip::Huc3(chip), HUC3_FOOTER) => {
                let number = |at: usize| u16::from_le_bytes([footer[at], footer[at + 1]]);
                chip.set_time(clock, [number(8), number(10)]);
            }
            (_, SHORT_FOOTER | FOOTER) => {
                let registers =
                    |from: usize| std::array::from_fn(|n| footer[from + 4 * n] & MASKS[n]);
                (clock.live, clock.latched) = (registers(0), registers(20));
            }
            _ => {}
        }
    }

    pub(crate) fn set_clock(&mut self, seconds: u64) -> Result<(), SaveError> {
        let clock = self.clock.as_mut().ok_or(SaveError::NoClock)?;
        if let Chip::Huc3(chip) = &mut self.chip {
            chip.set_time(clock, [0, 0]);
        }
        clock.set(seconds);
        Ok(())
    }

    pub(crate) fn battery_save(&self, rom: &Rom, now: u64, unix_seconds: u64) -> Option<Vec<u8>> {
        let mut save = self.keeps_a_save(rom).then(|| self.ram.to_vec())?;
        match (&self.chip, self.clock.map(|clock| clock.at(now))) {
            (_, None) => {}
            (Chip::Huc3(chip), Some(clock)) => {
                save.extend(unix_seconds.to_le_bytes());
                save.extend(chip.time(&clock).map(u16::to_le_bytes).as_flattened());
                save.resize(self.ram.len() + HUC3_FOOTER, 0);
            }
            (_, Some(clock)) => {
                // mGBA takes the time from the latched copies, which the game may have left long ago.
                let registers = [clock.live; 2];
                save.extend(registers.as_flattened().iter().flat_map(|&value| [value, 0, 0, 0]));
                save.extend(unix_seconds.to_le_bytes());
            }
        }
        Some(save)
    }
}
