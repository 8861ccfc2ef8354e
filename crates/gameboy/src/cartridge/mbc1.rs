//! MBC1: two bank registers, the second shared between ROM and RAM.

use super::mapper::{Mapper, PartsMut, State, enables_ram};

#[derive(Clone, Copy)]
pub(super) struct Mbc1 {
    /// How many bits of `rom_bank` reach the ROM. A multicart's board leaves out the fifth.
    wired_bits: u16,
    ram_enabled: bool,
    rom_bank: u16,
    upper_bank: u8,
    /// `upper_bank` also picks the RAM bank and the bank at 0000.
    mode: bool,
}

impl Mbc1 {
    pub fn new(is_multicart: bool) -> Self {
        Self {
            wired_bits: if is_multicart { 4 } else { 5 },
            ram_enabled: false,
            rom_bank: 1,
            upper_bank: 0,
            mode: false,
        }
    }
}

impl Mapper for Mbc1 {
    #[inline]
    fn write_register(&mut self, _: PartsMut, address: u16, value: u8) {
        match address >> 13 {
            0 => self.ram_enabled = enables_ram(value),
            1 => self.rom_bank = u16::from(value & 0x1F),
            2 => self.upper_bank = value & 3,
            _ => self.mode = value & 1 != 0,
        }
    }

    #[inline]
    fn rom_banks(&self) -> [u16; 2] {
        let upper = u16::from(self.upper_bank) << self.wired_bits;
        let lower = self.rom_bank.max(1) & ((1 << self.wired_bits) - 1);
        [if self.mode { upper } else { 0 }, upper | lower]
    }

    fn select_rom_bank(&mut self, bank: u16) {
        self.rom_bank = bank & ((1 << self.wired_bits) - 1);
        // In a small cartridge's second mode the upper bits are the RAM's, and stay.
        if !self.mode || bank >> self.wired_bits != 0 {
            self.upper_bank = (bank >> self.wired_bits) as u8;
        }
    }

    fn ram_enabled(&self) -> bool {
        self.ram_enabled
    }

    fn ram_bank(&self) -> u8 {
        if self.mode { self.upper_bank } else { 0 }
    }

    fn state(&mut self) -> State<'_> {
        vec![
            ("ram_enabled", &mut self.ram_enabled),
            ("rom_bank", &mut self.rom_bank),
            ("ram_bank", &mut self.upper_bank),
            ("mode", &mut self.mode),
        ]
    }
}
