//! Reading and writing memory from outside the game.

use framestep_types::{Location, Region};

use crate::{board::Board, cartridge::ram_offset, probe::View, rom::Rom, wram::Wram};

/// Why a byte cannot be written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum PokeError {
    #[error("{0} is in ROM, which cannot be written")]
    Rom(Location),
    #[error("this console and cartridge have no memory at {0}")]
    NoMemory(Location),
}

impl View<'_> {
    /// The bank that is mapped at `address` now, or 0 where there are no banks.
    #[inline]
    pub fn bank_at(&self, address: u16) -> u16 {
        let board = self.board;
        match address {
            ..0x8000 => board.cartridge.rom_banks[usize::from(address >> 14)],
            0x8000..0xA000 => board.ppu.registers.vram_bank.into(),
            0xA000..0xC000 => board.cartridge.ram_bank().into(),
            0xD000..0xE000 | 0xF000..0xFE00 => board.wram_bank().into(),
            _ => 0,
        }
    }

    /// The address in the bank that is mapped there now.
    #[inline]
    pub fn mapped(&self, address: u16) -> Location {
        Location { bank: self.bank_at(address), address }
    }

    /// The byte in that bank, whichever is mapped and whoever holds the bus. Memory that does not
    /// exist reads `FF`. Bank 0 at 4000 or D000 means bank 1, as in symbol files of unbanked games.
    pub fn peek(&self, at: Location) -> u8 {
        let Location { bank, address } = at;
        let board = self.board;
        match address {
            ..0x8000 => {
                let bank = bank.max(address >> 14);
                if usize::from(bank) < self.rom.banks() {
                    self.rom.byte(bank, address)
                } else {
                    0xFF
                }
            }
            0xFF00..0xFF80 => board.peek_io(self.cycles(), address as u8),
            _ => board.locate(at).map_or(0xFF, |(region, offset)| board.byte(region, offset)),
        }
    }

    /// The byte in the mapped bank, even if the CPU is locked out of it now.
    pub fn peek_mapped(&self, address: u16) -> u8 {
        match address {
            ..0x8000 => self.board.read_memory(self.rom, address),
            0xA000..0xC000 => self.board.cartridge.peek_ram(self.cycles(), address),
            _ => self.peek(self.mapped(address)),
        }
    }

    /// The same, but disabled cartridge RAM reads `FF`, as it does for the CPU.
    #[inline]
    pub fn peek_bus(&self, address: u16) -> u8 {
        match address {
            ..0xFE00 => self.board.read_memory(self.rom, address),
            _ => self.peek_mapped(address),
        }
    }

    /// The banks at C000 and D000.
    pub fn mapped_wram(&self) -> [&[u8]; 2] {
        [0xC000, 0xD000].map(|start| &self.board.wram.from(self.board.wram_offset(start))[..0x1000])
    }

    /// Whether the cartridge has RAM, and it is enabled.
    pub fn cartridge_ram_answers(&self) -> bool {
        self.board.cartridge.ram_enabled() && !self.board.cartridge.ram.is_empty()
    }

    /// Whether the cartridge's rumble motor is on.
    pub fn rumbles(&self) -> bool {
        self.board.cartridge.motor_is_on()
    }

    pub fn region_len(&self, region: Region) -> usize {
        match region {
            Region::Rom => self.rom.bytes().len(),
            Region::Io => 0x80,
            _ => self.board.memory_len(region),
        }
    }

    /// A RAM without a copy, in two pieces of which only WRAM has a second.
    pub fn memory(&self, region: Region) -> [&[u8]; 2] {
        self.board.memory(region)
    }

    /// Bytes by offset, flat over all banks. `None` if they reach past the region's end.
    pub fn read_region(&self, region: Region, offset: usize, len: usize) -> Option<Vec<u8>> {
        let range = offset..offset.checked_add(len)?;
        match region {
            Region::Rom => self.rom.bytes().get(range).map(Vec::from),
            Region::Io => self.io().get(range).map(Vec::from),
            _ => {
                let [first, second] = self.board.memory(region);
                let within_first =
                    first.get(range.start.min(first.len())..range.end.min(first.len()))?;
                let [start, end] =
                    [range.start, range.end].map(|at| at.saturating_sub(first.len()));
                Some([within_first, second.get(start..end)?].concat())
            }
        }
    }

    pub(crate) fn io(&self) -> [u8; 0x80] {
        let (now, apu) = (self.cycles(), self.board.apu.at(self.cycles()));
        std::array::from_fn(|register| match register as u8 {
            register @ 0x10..0x40 => apu.read(register),
            register @ (0x76 | 0x77) if apu.cgb => apu.read(register),
            register => self.board.peek_io(now, register),
        })
    }
}

impl Board {
    /// As much of a RAM as this console and cartridge can reach, in two pieces of which only
    /// WRAM has a second. ROM and I/O are not RAM.
    pub(crate) fn memory(&self, region: Region) -> [&[u8]; 2] {
        let vram_bytes = if self.system.colour { 0x4000 } else { 0x2000 };
        let palette_bytes = if self.system.cgb { 64 } else { 0 };
        let whole: &[u8] = match region {
            Region::Vram => &self.ppu.vram[..vram_bytes],
            Region::CartridgeRam => &self.cartridge.ram,
            Region::Wram => return [&self.wram.low, &self.wram.high],
            Region::Oam => &self.ppu.oam[..160],
            Region::Hram => &self.hram,
            Region::BackgroundPalettes => &self.ppu.palettes[0][..palette_bytes],
            Region::ObjectPalettes => &self.ppu.palettes[1][..palette_bytes],
            Region::Rom | Region::Io => &[],
        };
        [whole, &[]]
    }

    pub(crate) fn memory_len(&self, region: Region) -> usize {
        let [first, second] = self.memory(region);
        first.len() + second.len()
    }

    fn byte(&self, region: Region, offset: usize) -> u8 {
        let [first, second] = self.memory(region);
        first.get(offset).copied().unwrap_or_else(|| second[offset - first.len()])
    }

    pub(crate) fn locate(&self, Location { bank, address }: Location) -> Option<(Region, usize)> {
        let (wide_bank, low) = (usize::from(bank), usize::from(address));
        let (region, offset) = match address {
            0x8000..0xA000 => (Region::Vram, wide_bank << 13 | low & 0x1FFF),
            0xA000..0xC000 if bank == 0 => {
                (Region::CartridgeRam, ram_offset(&self.cartridge.ram, 0, address))
            }
            0xA000..0xC000 => (Region::CartridgeRam, wide_bank << 13 | low & 0x1FFF),
            0xC000..0xFE00 if bank < 8 || address & 0x1000 == 0 => {
                (Region::Wram, Wram::offset(bank, address))
            }
            0xFE00..0xFF00 => (Region::Oam, low & 0xFF),
            0xFF80.. => (Region::Hram, low & 0x7F),
            _ => return None,
        };
        (offset < self.memory_len(region)).then_some((region, offset))
    }

    pub(crate) fn poke(&mut self, rom: &Rom, at: Location, value: u8) -> Result<(), PokeError> {
        match at.address {
            ..0x8000 => return Err(PokeError::Rom(at)),
            0xFF00..0xFF80 => {
                self.write_register(at.address as u8, value);
                self.rest(rom);
                return Ok(());
            }
            _ => {}
        }
        match self.locate(at).ok_or(PokeError::NoMemory(at))? {
            (Region::Vram, offset) => self.ppu.vram[offset] = value,
            (Region::Wram, offset) => self.wram.set(offset, value),
            (Region::Hram, offset) => self.hram[offset] = value,
            (Region::Oam, offset) => self.ppu.store_oam(offset, value),
            (_, offset) => {
                self.cartridge.ram.get_mut()[offset] = value | self.cartridge.missing_ram_bits()
            }
        }
        Ok(())
    }
}
