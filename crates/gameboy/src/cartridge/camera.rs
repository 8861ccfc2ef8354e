//! The Game Boy Camera. Its lens always sees the same test card, lit by the exposure time alone.

use super::mapper::{Mapper, Parts, PartsMut, State, enables_ram, read_bank, write_bank};

pub(super) const RAM_BYTES: usize = 128 << 10;
const SHOWS_REGISTERS: u8 = 0x10;
const CAPTURING: u8 = 0x01;
/// Three thresholds for each pixel of a 4 × 4 square begin at this register.
const MATRIX: usize = 6;

const WIDTH: usize = 128;
const HEIGHT: usize = 112;
/// Where in RAM the picture's tiles go.
const PICTURE: usize = 0x100;
/// The exposure that gives the card's own levels: Pan Docs' for a room in daylight.
const DAYLIGHT: usize = 0x800;

#[derive(Clone, Copy)]
pub(super) struct Camera {
    ram_writable: bool,
    rom_bank: u16,
    ram_bank: u8,
    registers: [u8; MATRIX + 48],
    /// The cycle count at which the capture ends.
    busy_until: u64,
}

/// A ramp from black on the left to white on the right, turned round inside a disc.
fn test_card(x: usize, y: usize) -> usize {
    let in_disc = x.abs_diff(WIDTH / 2).pow(2) + y.abs_diff(HEIGHT / 2).pow(2) < 40 * 40;
    if in_disc { 255 - 2 * x } else { 2 * x }
}

impl Camera {
    pub const NEW: Self =
        Self { ram_writable: false, rom_bank: 1, ram_bank: 0, registers: [0; _], busy_until: 0 };

    /// RAM cannot be read until the capture ends, so the picture is written as it begins.
    fn capture(&mut self, parts: PartsMut) {
        let exposure = u16::from_be_bytes([self.registers[2], self.registers[3]]);
        let cycles =
            32_446 + if self.registers[1] & 0x80 == 0 { 512 } else { 0 } + 16 * u64::from(exposure);
        self.busy_until = parts.now + cycles * if parts.double_speed { 2 } else { 4 };
        let tiles = &mut parts.ram.get_mut()[PICTURE..][..WIDTH * HEIGHT / 4];
        for y in 0..HEIGHT {
            for x in 0..WIDTH {
                let light = (test_card(x, y) * usize::from(exposure) / DAYLIGHT).min(255) as u8;
                let light = if self.registers[4] & 0x08 != 0 { !light } else { light };
                let thresholds = &self.registers[MATRIX + 3 * (y % 4 * 4 + x % 4)..][..3];
                let shade =
                    3 - thresholds.iter().take_while(|&&level| light >= level).count() as u8;
                let row = 16 * (y / 8 * (WIDTH / 8) + x / 8) + 2 * (y % 8);
                tiles[row] = tiles[row] << 1 | shade & 1;
                tiles[row + 1] = tiles[row + 1] << 1 | shade >> 1;
            }
        }
    }
}

impl Mapper for Camera {
    fn write_register(&mut self, _: PartsMut, address: u16, value: u8) {
        match address >> 13 {
            0 => self.ram_writable = enables_ram(value),
            1 => self.rom_bank = u16::from(value & 0x3F),
            2 => self.ram_bank = value & 0x1F,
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
        self.ram_bank & 0x0F
    }

    fn read_ram(&self, parts: Parts, address: u16) -> u8 {
        let is_busy = parts.now < self.busy_until;
        match self.ram_bank & SHOWS_REGISTERS != 0 {
            true if address.is_multiple_of(0x80) => self.registers[0] & 0x06 | u8::from(is_busy),
            false if !is_busy => read_bank(parts.ram, self.ram_bank, address),
            _ => 0,
        }
    }

    fn write_ram(&mut self, parts: PartsMut, address: u16, value: u8) {
        let is_busy = parts.now < self.busy_until;
        if self.ram_bank & SHOWS_REGISTERS == 0 {
            if self.ram_writable && !is_busy {
                write_bank(parts.ram, self.ram_bank, address, value);
            }
            return;
        }
        let index = usize::from(address % 0x80);
        if let Some(register) = self.registers.get_mut(index) {
            *register = value;
        }
        match (index, value & CAPTURING != 0) {
            (0, false) => self.busy_until = 0,
            (0, true) if !is_busy => self.capture(parts),
            _ => {}
        }
    }

    fn state(&mut self) -> State<'_> {
        vec![
            ("ram_enabled", &mut self.ram_writable),
            ("rom_bank", &mut self.rom_bank),
            ("ram_bank", &mut self.ram_bank),
            ("registers", &mut self.registers),
            ("busy_until", &mut self.busy_until),
        ]
    }
}
