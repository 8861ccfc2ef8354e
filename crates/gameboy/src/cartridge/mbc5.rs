//! MBC5: nine bits of ROM bank, and perhaps a rumble motor.

use super::mapper::{Mapper, PartsMut, State};

/// A motor takes the RAM bank's top line.
const MOTOR: u8 = 0x08;

#[derive(Clone, Copy)]
pub(super) struct Mbc5 {
    has_motor: bool,
    ram_enabled: bool,
    rom_bank: u16,
    ram_bank: u8,
}

impl Mbc5 {
    pub fn new(has_motor: bool) -> Self {
        Self { has_motor, ram_enabled: false, rom_bank: 1, ram_bank: 0 }
    }

    #[inline]
    pub fn motor_is_on(&self) -> bool {
        self.has_motor && self.ram_bank & MOTOR != 0
    }
}

impl Mapper for Mbc5 {
    #[inline]
    fn write_register(&mut self, _: PartsMut, address: u16, value: u8) {
        match address >> 12 {
            0 | 1 => self.ram_enabled = value == 0x0A,
            2 => self.rom_bank = self.rom_bank & 0x100 | u16::from(value),
            3 => self.rom_bank = self.rom_bank & 0xFF | u16::from(value & 1) << 8,
            4 | 5 => self.ram_bank = value & 0x0F,
            _ => {}
        }
    }

    #[inline]
    fn rom_banks(&self) -> [u16; 2] {
        [0, self.rom_bank]
    }

    fn select_rom_bank(&mut self, bank: u16) {
        self.rom_bank = bank;
    }

    fn ram_enabled(&self) -> bool {
        self.ram_enabled
    }

    fn ram_bank(&self) -> u8 {
        if self.has_motor { self.ram_bank & !MOTOR } else { self.ram_bank }
    }

    fn state(&mut self) -> State<'_> {
        vec![
            ("ram_enabled", &mut self.ram_enabled),
            ("rom_bank", &mut self.rom_bank),
            ("ram_bank", &mut self.ram_bank),
        ]
    }
}
