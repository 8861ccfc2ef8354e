//! MBC3 and MBC30, whose RAM bank register can also pick a register of the clock.

use super::mapper::{Mapper, Parts, PartsMut, State, enables_ram, read_bank, write_bank};

#[derive(Clone, Copy)]
pub(super) struct Mbc3 {
    /// Only the MBC30 of 4 MiB cartridges has the eighth bit.
    rom_bank_mask: u16,
    ram_enabled: bool,
    rom_bank: u16,
    ram_bank: u8,
}

impl Mbc3 {
    pub fn new(rom_banks: usize) -> Self {
        Self {
            rom_bank_mask: if rom_banks > 0x80 { 0xFF } else { 0x7F },
            ram_enabled: false,
            rom_bank: 1,
            ram_bank: 0,
        }
    }

    fn selects_ram(&self, ram: &[u8]) -> bool {
        self.ram_bank < if ram.len() > 0x8000 { 8 } else { 4 }
    }

    fn clock_register(&self) -> Option<usize> {
        matches!(self.ram_bank, 8..=12).then(|| usize::from(self.ram_bank - 8))
    }
}

impl Mapper for Mbc3 {
    #[inline]
    fn write_register(&mut self, parts: PartsMut, address: u16, value: u8) {
        match (address >> 13, parts.clock) {
            (0, _) => self.ram_enabled = enables_ram(value),
            (1, _) => self.rom_bank = u16::from(value) & self.rom_bank_mask,
            (2, _) => self.ram_bank = value & 0x0F,
            (_, Some(clock)) => clock.latch(parts.now),
            (_, None) => {}
        }
    }

    #[inline]
    fn rom_banks(&self) -> [u16; 2] {
        [0, self.rom_bank.max(1)]
    }

    fn select_rom_bank(&mut self, bank: u16) {
        self.rom_bank = bank;
    }

    fn ram_enabled(&self) -> bool {
        self.ram_enabled
    }

    fn ram_bank(&self) -> u8 {
        self.ram_bank
    }

    fn read_ram(&self, parts: Parts, address: u16) -> u8 {
        if self.selects_ram(parts.ram) {
            return read_bank(parts.ram, self.ram_bank, address);
        }
        parts.clock.zip(self.clock_register()).map_or(0xFF, |(clock, index)| clock.latched[index])
    }

    fn write_ram(&mut self, parts: PartsMut, address: u16, value: u8) {
        if self.selects_ram(parts.ram) {
            write_bank(parts.ram, self.ram_bank, address, value);
        } else if let Some((clock, index)) = parts.clock.zip(self.clock_register()) {
            clock.write(parts.now, index, value);
        }
    }

    fn state(&mut self) -> State<'_> {
        vec![
            ("ram_enabled", &mut self.ram_enabled),
            ("rom_bank", &mut self.rom_bank),
            ("ram_bank", &mut self.ram_bank),
        ]
    }
}
