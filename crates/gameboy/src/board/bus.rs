//! The memory map, for every access that the CPU's fast paths do not serve.

use super::{Board, oam_dma::Reached};
use crate::{cartridge::Cartridge, ppu::OamGlitch, rom::Rom};

/// What a write did that a probe may want to hear of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    None,
    Blocked,
    DisabledRam,
    BankSwitch,
    MotorSwitched,
    LcdOn,
    LcdOffInVblank,
    LcdOffWhileDrawing,
    SerialSent,
    OamDmaStarted,
}

impl Effect {
    pub(super) fn switched_lcd(self) -> bool {
        matches!(self, Self::LcdOn | Self::LcdOffInVblank | Self::LcdOffWhileDrawing)
    }
}

impl Board {
    /// The memory behind an address below FE00, whoever holds its bus.
    #[inline(always)]
    pub fn read_memory(&self, rom: &Rom, address: u16) -> u8 {
        match address {
            ..0x8000 => self.cartridge.read_rom(rom, address),
            0x8000..0xA000 => self.ppu.vram[self.ppu.vram_offset(address)],
            0xA000..0xC000 => self.cartridge.read_ram(self.now, address),
            0xC000.. => self.wram.from(self.wram_offset(address))[0],
        }
    }

    /// The mapped ROM banks, or nothing while OAM DMA may hold their bus.
    #[inline(always)]
    pub fn rom_windows<'a>(&self, rom: &'a Rom) -> [&'a [u8]; 2] {
        if self.oam_dma.busy() { [&[]; 2] } else { self.cartridge.windows(rom) }
    }

    /// A CPU read. `glitch` is what it does to OAM during the scan.
    #[inline(never)]
    pub fn read(&mut self, rom: &Rom, address: u16, glitch: OamGlitch) -> u8 {
        self.enter_bus(rom);
        let address = match self.meet_oam_dma(rom, address, None) {
            Reached::Memory(address) => address,
            Reached::Dma(byte) => return byte,
        };
        match address {
            0xFF80.. => self.hram[usize::from(address & 0x7F)],
            0xFF00.. => self.read_io(address as u8),
            0xFE00.. => self.ppu.read_oam(self.now, address as u8, glitch),
            0x8000..0xA000 if self.ppu.vram_locked(self.now, false) => 0xFF,
            _ => self.read_memory(rom, address),
        }
    }

    #[inline(always)]
    pub fn write(&mut self, rom: &Rom, address: u16, value: u8) -> Effect {
        if let Some(offset) = self.banked_wram(address) {
            self.wram.high.get_mut()[offset] = value;
            return Effect::None;
        }
        self.enter_bus(rom);
        let Reached::Memory(address) = self.meet_oam_dma(rom, address, Some(value)) else {
            return Effect::None;
        };
        match address {
            ..0x8000 => return self.write_mapper(address, value),
            0x8000..0xA000 if self.ppu.vram_locked(self.now, true) => return Effect::Blocked,
            0x8000..0xA000 => self.ppu.vram[self.ppu.vram_offset(address)] = value,
            0xA000..0xC000 => {
                if !self.cartridge.write_ram(self.time(), address, value) {
                    return Effect::DisabledRam;
                }
            }
            0xC000..0xFE00 => self.wram.set(self.wram_offset(address), value),
            0xFE00..0xFF00 => {
                if !self.ppu.write_oam(self.now, address as u8, value) {
                    return Effect::Blocked;
                }
            }
            0xFF00..0xFF80 => return self.write_io(rom, address as u8, value),
            0xFF80.. => {
                self.hram[usize::from(address & 0x7F)] = value;
                self.review_budget();
            }
        }
        Effect::None
    }

    #[inline(always)]
    fn write_mapper(&mut self, address: u16, value: u8) -> Effect {
        let mapping = |cartridge: &Cartridge| (cartridge.rom_banks, cartridge.is_split());
        let before = mapping(&self.cartridge);
        let motor_was_on = self.cartridge.motor_is_on();
        self.cartridge.write_register(self.time(), address, value);
        if mapping(&self.cartridge) != before {
            Effect::BankSwitch
        } else if self.cartridge.motor_is_on() != motor_was_on {
            Effect::MotorSwitched
        } else {
            Effect::None
        }
    }

    /// The CPU's 16-bit counter put an OAM address on the bus.
    #[cold]
    pub fn disturb_oam(&mut self, rom: &Rom) {
        self.enter_bus(rom);
        self.ppu.glitch_oam(self.now, OamGlitch::Write);
    }

    /// Brings time and events up to the CPU's count. A deadline that has passed has also used up the budget, so the slice ends with this
    /// instruction and whatever the events changed is seen then.
    #[inline]
    pub fn enter_bus(&mut self, rom: &Rom) {
        self.settle();
        if self.schedule.budget <= 0 {
            std::hint::cold_path();
            self.run_due_events(rom);
        }
        self.catch_up_oam_dma(rom);
    }
}
