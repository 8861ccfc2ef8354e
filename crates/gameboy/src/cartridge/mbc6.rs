//! MBC6: two halves of ROM or flash at 4000, and two halves of RAM at A000.

use super::flash::Flash;
use super::mapper::{Mapper, Parts, PartsMut, State, enables_ram, store};

pub(super) const RAM_BYTES: usize = 32 << 10;
const HALF_ROM: usize = 0x2000;
const HALF_RAM: usize = 0x1000;
const SHOWS_FLASH: u8 = 0x08;

#[derive(Clone, Copy)]
pub(super) struct Mbc6 {
    ram_enabled: bool,
    /// One for each half.
    ram_banks: [u8; 2],
    rom_banks: [u8; 2],
    sources: [u8; 2],
    flash_enabled: bool,
    pub flash: Flash,
}

/// What a half of 4000 to 7FFF shows.
pub(super) enum Half {
    /// At this offset in the ROM.
    Rom(usize),
    Byte(u8),
}

impl Mbc6 {
    pub const NEW: Self = Self {
        ram_enabled: false,
        ram_banks: [0, 1],
        rom_banks: [2, 3],
        sources: [0; 2],
        flash_enabled: false,
        flash: Flash::NEW,
    };

    /// Whether the halves are not one ordinary bank of ROM.
    pub fn is_split(&self) -> bool {
        let [first, second] = self.rom_banks;
        first % 2 != 0 || second != first + 1 || self.sources != [0; 2]
    }

    pub fn read_half(&self, memory: &[u8], address: u16) -> Half {
        match self.locate(address) {
            (offset, false) => Half::Rom(offset),
            (offset, true) if self.flash_enabled => {
                Half::Byte(self.flash.read(&memory[RAM_BYTES..], offset))
            }
            (_, true) => Half::Byte(0xFF),
        }
    }

    /// The offset that an address of 4000 to 7FFF reaches, and whether that is in the flash.
    fn locate(&self, address: u16) -> (usize, bool) {
        let half = usize::from(address >> 13 & 1);
        let offset =
            usize::from(self.rom_banks[half] & 0x7F) * HALF_ROM + usize::from(address) % HALF_ROM;
        (offset, self.sources[half] != 0)
    }

    fn ram_offset(&self, address: u16) -> usize {
        usize::from(self.ram_banks[usize::from(address >> 12 & 1)] & 7) * HALF_RAM
            + usize::from(address) % HALF_RAM
    }
}

impl Mapper for Mbc6 {
    fn write_register(&mut self, parts: PartsMut, address: u16, value: u8) {
        let half = usize::from(address >> 12 & 1);
        match address {
            ..0x0400 => self.ram_enabled = enables_ram(value),
            0x0400..0x0800 => self.ram_banks[0] = value & 7,
            0x0800..0x0C00 => self.ram_banks[1] = value & 7,
            0x0C00..0x1000 => self.flash_enabled = value & 1 != 0,
            0x1000..0x2000 => self.flash.unguarded = value & 1 != 0,
            0x2000..0x4000 if address & 0x800 == 0 => self.rom_banks[half] = value & 0x7F,
            0x2000..0x4000 => self.sources[half] = value & SHOWS_FLASH,
            0x4000.. => {
                if let (offset, true) = self.locate(address)
                    && self.flash_enabled
                {
                    self.flash.write(&mut parts.ram.get_mut()[RAM_BYTES..], offset, value);
                }
            }
        }
    }

    fn rom_banks(&self) -> [u16; 2] {
        [0, (self.rom_banks[0] / 2).into()]
    }

    fn select_rom_bank(&mut self, bank: u16) {
        self.rom_banks = [0, 1].map(|half| (bank as u8) << 1 | half);
        self.sources = [0; 2];
    }

    fn ram_enabled(&self) -> bool {
        self.ram_enabled
    }

    fn ram_bank(&self) -> u8 {
        self.ram_banks[0] / 2
    }

    fn read_ram(&self, parts: Parts, address: u16) -> u8 {
        parts.ram[self.ram_offset(address)]
    }

    fn write_ram(&mut self, parts: PartsMut, address: u16, value: u8) {
        store(parts.ram, self.ram_offset(address), value);
    }

    fn state(&mut self) -> State<'_> {
        vec![
            ("ram_enabled", &mut self.ram_enabled),
            ("ram_banks", &mut self.ram_banks),
            ("rom_banks", &mut self.rom_banks),
            ("sources", &mut self.sources),
            ("flash_enabled", &mut self.flash_enabled),
            ("flash_unguarded", &mut self.flash.unguarded),
            ("flash_protected", &mut self.flash.protected),
            ("flash_step", &mut self.flash.step),
            ("flash_prefix", &mut self.flash.prefix),
            ("flash_mode", &mut self.flash.mode),
            ("flash_hidden", &mut self.flash.hidden),
        ]
    }
}
