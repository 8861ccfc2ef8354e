//! MMM01: a menu picks a game and its size, and the chip then acts as that game's MBC1.

use super::mapper::{Mapper, PartsMut, State, enables_ram};

#[derive(Clone, Copy, Default)]
pub(super) struct Mmm01 {
    /// The menu is the ROM's last two banks, but some files have it first.
    first_bank: u16,
    /// Only the menu can write the bits that an MBC1 lacks.
    in_menu: bool,
    ram_enabled: bool,
    /// Five bits for the game, then the middle two and the high two.
    rom_bank: u16,
    /// Two bits for the game, then the high two.
    ram_bank: u8,
    /// Bits that the game cannot change.
    rom_mask: u8,
    ram_mask: u8,
    mode: bool,
    mode_locked: bool,
    /// The ROM bank's middle bits trade places with the game's RAM bits.
    multiplexed: bool,
}

impl Mmm01 {
    pub fn new(menu_is_first: bool) -> Self {
        Self { first_bank: if menu_is_first { 2 } else { 0 }, in_menu: true, ..Self::default() }
    }

    /// Sets those bits of the ROM bank that are in `bits` and may be written now.
    fn write_rom_bank(&mut self, bits: u16, value: u16) {
        let writable = bits & !u16::from(self.rom_mask) & if self.in_menu { 0x1FF } else { 0x1F };
        self.rom_bank = self.rom_bank & !writable | value & writable;
    }

    /// The game's two RAM bits, as they are seen where MBC1's mode matters.
    fn moded_bank(&self) -> u8 {
        self.ram_bank & 3 & if self.mode { 3 } else { self.ram_mask }
    }
}

impl Mapper for Mmm01 {
    fn write_register(&mut self, _: PartsMut, address: u16, value: u8) {
        let wide = u16::from(value);
        match address >> 13 {
            0 => {
                self.ram_enabled = enables_ram(value);
                if self.in_menu {
                    self.ram_mask = value >> 4 & 3;
                    self.in_menu = value & 0x40 == 0;
                }
            }
            1 => self.write_rom_bank(0x7F, wide),
            2 => {
                let writable = !self.ram_mask & if self.in_menu { 0x0F } else { 3 };
                self.ram_bank = self.ram_bank & !writable | value & writable;
                self.write_rom_bank(0x180, wide << 3);
                if self.in_menu {
                    self.mode_locked = value & 0x40 != 0;
                }
            }
            _ => {
                if !self.mode_locked {
                    self.mode = value & 1 != 0;
                }
                if self.in_menu {
                    self.rom_mask = value >> 1 & 0x1E;
                    self.multiplexed = value & 0x40 != 0;
                }
            }
        }
    }

    fn rom_banks(&self) -> [u16; 2] {
        let game_bits = 0x1F & !u16::from(self.rom_mask);
        let mut banks =
            [self.rom_bank & !game_bits, self.rom_bank | u16::from(self.rom_bank & game_bits == 0)];
        if self.in_menu {
            banks = [0x1FE, 0x1FF];
        } else if self.multiplexed {
            banks[0] = banks[0] & !0x60 | u16::from(self.moded_bank()) << 5;
            banks[1] = banks[1] & !0x60 | u16::from(self.ram_bank & 3) << 5;
        }
        banks.map(|bank| bank.wrapping_add(self.first_bank))
    }

    fn select_rom_bank(&mut self, bank: u16) {
        self.write_rom_bank(0x1F, bank.wrapping_sub(self.first_bank));
    }

    fn ram_enabled(&self) -> bool {
        self.ram_enabled
    }

    fn ram_bank(&self) -> u8 {
        let low = if self.multiplexed { (self.rom_bank >> 5) as u8 & 3 } else { self.moded_bank() };
        self.ram_bank & 0x0C | low
    }

    fn state(&mut self) -> State<'_> {
        vec![
            ("ram_enabled", &mut self.ram_enabled),
            ("rom_bank", &mut self.rom_bank),
            ("ram_bank", &mut self.ram_bank),
            ("mode", &mut self.mode),
            ("in_menu", &mut self.in_menu),
            ("rom_mask", &mut self.rom_mask),
            ("ram_mask", &mut self.ram_mask),
            ("mode_locked", &mut self.mode_locked),
            ("multiplexed", &mut self.multiplexed),
        ]
    }
}
