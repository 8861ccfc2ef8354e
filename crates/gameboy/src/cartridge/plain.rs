//! A cartridge with no mapper: 32 KiB of ROM, and perhaps RAM.

use super::mapper::{Mapper, PartsMut, State};

#[derive(Clone, Copy)]
pub(super) struct Plain;

impl Mapper for Plain {
    fn write_register(&mut self, _: PartsMut, _: u16, _: u8) {}

    fn rom_banks(&self) -> [u16; 2] {
        [0, 1]
    }

    fn select_rom_bank(&mut self, _: u16) {}

    fn state(&mut self) -> State<'_> {
        vec![]
    }
}
