//! MBC2: 512 cells of four bits inside the chip.

use super::mapper::{Mapper, PartsMut, State, enables_ram, write_bank};

pub(super) const CELLS: usize = 512;
/// The bits that a cell lacks read as ones.
pub(super) const MISSING_BITS: u8 = 0xF0;

#[derive(Clone, Copy)]
pub(super) struct Mbc2 {
    ram_enabled: bool,
    rom_bank: u16,
}

impl Mbc2 {
    pub const NEW: Self = Self { ram_enabled: false, rom_bank: 1 };
}

impl Mapper for Mbc2 {
    fn write_register(&mut self, _: PartsMut, address: u16, value: u8) {
        match address {
            0x4000.. => {}
            _ if address & 0x100 != 0 => self.rom_bank = u16::from(value & 0x0F),
            _ => self.ram_enabled = enables_ram(value),
        }
    }

    fn rom_banks(&self) -> [u16; 2] {
        [0, self.rom_bank.max(1)]
    }

    fn select_rom_bank(&mut self, bank: u16) {
        self.rom_bank = bank;
    }

    fn ram_enabled(&self) -> bool {
        self.ram_enabled
    }

    fn write_ram(&mut self, parts: PartsMut, address: u16, value: u8) {
        write_bank(parts.ram, 0, address, value | MISSING_BITS);
    }

    fn state(&mut self) -> State<'_> {
        vec![("ram_enabled", &mut self.ram_enabled), ("rom_bank", &mut self.rom_bank)]
    }
}
