//! MBC7: an accelerometer, and an EEPROM in place of RAM.

use framestep_types::Tilt;

use super::eeprom::Eeprom;
use super::mapper::{Mapper, Parts, PartsMut, State, enables_ram};

/// What an axis reads while level, what gravity adds to it, and what an erased latch reads.
const LEVEL: i32 = 0x81D0;
const GRAVITY: i32 = 0x70;
const ERASED: u16 = 0x8000;

#[derive(Clone, Copy)]
pub(super) struct Mbc7 {
    pub tilt: Tilt,
    /// Both must be set.
    first_enable: bool,
    second_enable: bool,
    rom_bank: u16,
    latched_x: u16,
    latched_y: u16,
    eeprom: Eeprom,
}

impl Mbc7 {
    pub const NEW: Self = Self {
        tilt: Tilt { x: 0, y: 0 },
        first_enable: false,
        second_enable: false,
        rom_bank: 1,
        latched_x: ERASED,
        latched_y: ERASED,
        eeprom: Eeprom::IDLE,
    };
}

fn reading(thousandths: i16) -> u16 {
    (LEVEL - GRAVITY * i32::from(thousandths) / 1000) as u16
}

/// Bits 4 to 7 of the address pick a register, below B000.
fn register(address: u16) -> u16 {
    address >> 4 & 0x10F
}

impl Mapper for Mbc7 {
    fn write_register(&mut self, _: PartsMut, address: u16, value: u8) {
        match address >> 13 {
            0 => self.first_enable = enables_ram(value),
            1 => self.rom_bank = u16::from(value & 0x7F),
            2 => self.second_enable = value == 0x40,
            _ => {}
        }
    }

    fn rom_banks(&self) -> [u16; 2] {
        [0, self.rom_bank]
    }

    fn select_rom_bank(&mut self, bank: u16) {
        self.rom_bank = bank;
    }

    fn ram_enabled(&self) -> bool {
        self.first_enable && self.second_enable
    }

    fn read_ram(&self, _: Parts, address: u16) -> u8 {
        match register(address) {
            index @ 2..6 => [self.latched_x, self.latched_y].map(u16::to_le_bytes).as_flattened()
                [usize::from(index - 2)],
            6 => 0,
            8 => self.eeprom.pins,
            _ => 0xFF,
        }
    }

    fn write_ram(&mut self, parts: PartsMut, address: u16, value: u8) {
        match (register(address), value) {
            (0, 0x55) => (self.latched_x, self.latched_y) = (ERASED, ERASED),
            (1, 0xAA) if self.latched_x == ERASED && self.latched_y == ERASED => {
                (self.latched_x, self.latched_y) = (reading(self.tilt.x), reading(self.tilt.y));
            }
            (8, _) => self.eeprom.drive(parts.ram, value),
            _ => {}
        }
    }

    fn state(&mut self) -> State<'_> {
        vec![
            ("ram_enabled", &mut self.first_enable),
            ("mode", &mut self.second_enable),
            ("rom_bank", &mut self.rom_bank),
            ("tilt_x", &mut self.tilt.x),
            ("tilt_y", &mut self.tilt.y),
            ("latched_x", &mut self.latched_x),
            ("latched_y", &mut self.latched_y),
            ("eeprom_pins", &mut self.eeprom.pins),
            ("eeprom_command", &mut self.eeprom.command),
            ("eeprom_output", &mut self.eeprom.output),
            ("eeprom_writable", &mut self.eeprom.writable),
        ]
    }
}
