//! Hudson's HuC1, which shows an infrared port in place of RAM. It never sees light.

use super::mapper::{Mapper, Parts, PartsMut, State, read_bank, write_bank};

pub(super) const NO_LIGHT: u8 = 0xC0;

#[derive(Clone, Copy)]
pub(super) struct Huc1 {
    shows_infrared: bool,
    rom_bank: u16,
    ram_bank: u8,
}

impl Huc1 {
    pub const NEW: Self = Self { shows_infrared: false, rom_bank: 1, ram_bank: 0 };
}

impl Mapper for Huc1 {
    fn write_register(&mut self, _: PartsMut, address: u16, value: u8) {
        match address >> 13 {
            0 => self.shows_infrared = value & 0x0F == 0x0E,
            1 => self.rom_bank = u16::from(value & 0x3F),
            2 => self.ram_bank = value & 7,
            _ => {}
        }
    }

    fn rom_banks(&self) -> [u16; 2] {
        [0, self.rom_bank]
    }

    fn select_rom_bank(&mut self, bank: u16) {
        self.rom_bank = bank;
    }

    fn ram_bank(&self) -> u8 {
        self.ram_bank
    }

    fn read_ram(&self, parts: Parts, address: u16) -> u8 {
        if self.shows_infrared { NO_LIGHT } else { read_bank(parts.ram, self.ram_bank, address) }
    }

    fn write_ram(&mut self, parts: PartsMut, address: u16, value: u8) {
        if !self.shows_infrared {
            write_bank(parts.ram, self.ram_bank, address, value);
        }
    }

    fn state(&mut self) -> State<'_> {
        vec![
            ("rom_bank", &mut self.rom_bank),
            ("ram_bank", &mut self.ram_bank),
            ("mode", &mut self.shows_infrared),
        ]
    }
}
