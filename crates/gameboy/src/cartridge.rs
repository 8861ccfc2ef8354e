//! The mapper chips and the cartridge's RAM.

use crate::{
    rom::{Mapper, Rom},
    rtc::Rtc,
    shared::Shared,
};

/// A mapper's registers, as wide as the chip keeps them.
#[derive(Clone, Copy)]
pub(crate) struct MapperRegisters {
    pub ram_enabled: bool,
    pub rom_bank: u16,
    /// MBC1's two extra bits, or the RAM bank or clock register of MBC3 and MBC5.
    pub ram_bank: u8,
    /// MBC1's second banking mode.
    pub mode: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Cartridge {
    mapper: Mapper,
    bank_mask: u16,
    /// A rumble motor takes the RAM bank's top line.
    rumbles: bool,
    pub registers: MapperRegisters,
    /// The banks at 0000 and 4000, which follow from the registers.
    pub rom_banks: [u16; 2],
    pub clock: Option<Rtc>,
}

impl Cartridge {
    pub fn new(rom: &Rom) -> Self {
        let ram_enabled = rom.mapper == Mapper::None;
        Self {
            mapper: rom.mapper,
            bank_mask: (rom.banks() - 1) as u16,
            rumbles: matches!(rom.info().cartridge_type, 0x1C..=0x1E),
            registers: MapperRegisters { ram_enabled, rom_bank: 1, ram_bank: 0, mode: false },
            rom_banks: [0, 1],
            clock: rom.info().has_clock.then(Rtc::default),
        }
    }

    #[inline]
    pub fn write_register(&mut self, now: u64, address: u16, value: u8) {
        use Mapper::*;
        let registers = &mut self.registers;
        let wide = u16::from(value);
        match (self.mapper, address >> 12) {
            (None, _) | (Mbc2, 4..) | (Mbc5, 6..) => {}
            (Mbc5, 2) => registers.rom_bank = registers.rom_bank & 0x100 | wide,
            (Mbc5, 3) => registers.rom_bank = registers.rom_bank & 0xFF | (wide & 1) << 8,
            (Mbc2, _) if address & 0x100 != 0 => registers.rom_bank = wide & 0x0F,
            (Mbc5, 0 | 1) => registers.ram_enabled = value == 0x0A,
            (Mbc2, _) | (_, 0 | 1) => registers.ram_enabled = value & 0x0F == 0x0A,
            (Mbc1 | Mbc1Multicart, 2 | 3) => registers.rom_bank = wide & 0x1F,
            (Mbc1 | Mbc1Multicart, 4 | 5) => registers.ram_bank = value & 3,
            (Mbc1 | Mbc1Multicart, _) => registers.mode = value & 1 != 0,
            // Only the MBC30 of 4 MiB cartridges has the eighth bit.
            (Mbc3, 2 | 3) => registers.rom_bank = wide & (self.bank_mask | 0x7F),
            (_, 4 | 5) => registers.ram_bank = value & 0x0F,
            (Mbc3, _) => self.clock.iter_mut().for_each(|clock| clock.latch(now)),
        }
        self.map_banks();
    }

    /// Writes the registers that put `bank` at 4000.
    pub fn select_rom_bank(&mut self, bank: u16) {
        let low_bits = match self.mapper {
            Mapper::Mbc1 => 5,
            Mapper::Mbc1Multicart => 4,
            _ => 9,
        };
        self.registers.rom_bank = bank & ((1 << low_bits) - 1);
        if self.bank_mask >> low_bits != 0 {
            self.registers.ram_bank = (bank >> low_bits) as u8;
        }
        self.map_banks();
    }

    #[inline]
    pub fn map_banks(&mut self) {
        let MapperRegisters { rom_bank, ram_bank, mode, .. } = self.registers;
        let mbc1 = |bits: u16| {
            let upper = u16::from(ram_bank) << bits;
            [if mode { upper } else { 0 }, upper | rom_bank.max(1) & ((1 << bits) - 1)]
        };
        let [low, high] = match self.mapper {
            Mapper::None => [0, 1],
            Mapper::Mbc1 => mbc1(5),
            Mapper::Mbc1Multicart => mbc1(4),
            Mapper::Mbc2 | Mapper::Mbc3 => [0, rom_bank.max(1)],
            Mapper::Mbc5 => [0, rom_bank],
        };
        self.rom_banks = [low & self.bank_mask, high & self.bank_mask];
    }

    #[inline]
    pub fn ram_bank(&self) -> u8 {
        match self.mapper {
            Mapper::Mbc1 | Mapper::Mbc1Multicart if !self.registers.mode => 0,
            Mapper::Mbc5 if self.rumbles => self.registers.ram_bank & 7,
            _ => self.registers.ram_bank,
        }
    }

    pub fn motor_is_on(&self) -> bool {
        self.rumbles && self.registers.ram_bank & 8 != 0
    }

    /// Where `address` in `bank` lies in RAM, which repeats to fill the space.
    #[inline]
    pub fn ram_offset(ram: &[u8], bank: u16, address: u16) -> usize {
        (usize::from(bank) << 13 | usize::from(address & 0x1FFF)) & ram.len().wrapping_sub(1)
    }

    /// The MBC2's cells have four bits; the others read as ones.
    #[inline]
    pub fn missing_ram_bits(&self) -> u8 {
        if self.mapper == Mapper::Mbc2 { 0xF0 } else { 0 }
    }

    /// Whether an MBC3 has selected a clock register, or nothing, in place of RAM.
    #[inline]
    fn ram_deselected(&self, ram: &[u8]) -> bool {
        self.mapper == Mapper::Mbc3 && self.ram_bank() >= if ram.len() > 0x8000 { 8 } else { 4 }
    }

    fn clock_register(&self) -> Option<usize> {
        matches!(self.ram_bank(), 8..=12).then(|| usize::from(self.ram_bank() - 8))
    }

    #[inline]
    pub fn read_ram(&self, ram: &[u8], address: u16) -> u8 {
        if !self.registers.ram_enabled {
            0xFF
        } else if self.ram_deselected(ram) {
            self.clock.zip(self.clock_register()).map_or(0xFF, |(clock, at)| clock.latched[at])
        } else {
            *ram.get(Self::ram_offset(ram, self.ram_bank().into(), address)).unwrap_or(&0xFF)
        }
    }

    #[inline]
    pub fn write_ram(&mut self, ram: &mut Shared, now: u64, address: u16, value: u8) {
        if self.ram_deselected(ram) {
            if let (Some(register), Some(clock)) = (self.clock_register(), &mut self.clock) {
                clock.write(now, register, value);
            }
        } else {
            let offset = Self::ram_offset(ram, self.ram_bank().into(), address);
            let value = value | self.missing_ram_bits();
            if ram.get(offset).is_some_and(|&old| old != value) {
                ram.get_mut()[offset] = value;
            }
        }
    }
}
