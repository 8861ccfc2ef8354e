use std::{fmt, ops::Range, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{ParseError, serde_as_text};

pub const DOTS_PER_FRAME: u64 = 70_224;
pub const DOTS_PER_SECOND: u64 = 4_194_304;
const ROM_BANK_BYTES: u32 = 0x4000;

/// How long `frames` display frames last on hardware.
pub fn game_seconds(frames: u64) -> f64 {
    frames as f64 * DOTS_PER_FRAME as f64 / DOTS_PER_SECOND as f64
}

/// The console: DMG-ABC or CGB-E.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Model {
    Dmg,
    Cgb,
}

impl FromStr for Model {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.to_ascii_lowercase().as_str() {
            "dmg" => Ok(Self::Dmg),
            "cgb" => Ok(Self::Cgb),
            _ => Err(ParseError(format!("unknown model {text:?}; the models are dmg and cgb"))),
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Dmg => "dmg",
            Self::Cgb => "cgb",
        })
    }
}

serde_as_text!(Model);

/// A CPU address and the bank it is meant in, whichever is mapped now. Unbanked addresses use bank 0.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Location {
    pub bank: u16,
    pub address: u16,
}

impl Location {
    /// Where the CPU sees the byte at this offset of a ROM file.
    pub fn in_rom(offset: u32) -> Self {
        let bank = offset / ROM_BANK_BYTES;
        let address = offset % ROM_BANK_BYTES + bank.min(1) * ROM_BANK_BYTES;
        Self { bank: bank as u16, address: address as u16 }
    }

    /// Its offset in the ROM file, for an address below 8000.
    #[inline]
    pub fn rom_offset(self) -> u32 {
        u32::from(self.bank) * ROM_BANK_BYTES + u32::from(self.address) % ROM_BANK_BYTES
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02X}:{:04X}", self.bank, self.address)
    }
}

/// The CPU's registers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Registers {
    pub a: u8,
    pub f: u8,
    pub b: u8,
    pub c: u8,
    pub d: u8,
    pub e: u8,
    pub h: u8,
    pub l: u8,
    pub sp: u16,
    pub pc: u16,
}

/// A memory that can be read by offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Region {
    Rom,
    Vram,
    CartridgeRam,
    Wram,
    Oam,
    Io,
    Hram,
    BackgroundPalettes,
    ObjectPalettes,
}

impl Region {
    pub const ALL: [Self; 9] = [
        Self::Rom,
        Self::Vram,
        Self::CartridgeRam,
        Self::Wram,
        Self::Oam,
        Self::Io,
        Self::Hram,
        Self::BackgroundPalettes,
        Self::ObjectPalettes,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rom => "rom",
            Self::Vram => "vram",
            Self::CartridgeRam => "sram",
            Self::Wram => "wram",
            Self::Oam => "oam",
            Self::Io => "io",
            Self::Hram => "hram",
            Self::BackgroundPalettes => "bg-palettes",
            Self::ObjectPalettes => "obj-palettes",
        }
    }

    /// Where the CPU sees it. Empty for the palettes, which are behind a port.
    pub fn addresses(self) -> Range<usize> {
        match self {
            Self::Rom => 0..0x8000,
            Self::Vram => 0x8000..0xA000,
            Self::CartridgeRam => 0xA000..0xC000,
            Self::Wram => 0xC000..0xE000,
            Self::Oam => 0xFE00..0xFEA0,
            Self::Io => 0xFF00..0xFF80,
            Self::Hram => 0xFF80..0x1_0000,
            Self::BackgroundPalettes | Self::ObjectPalettes => 0..0,
        }
    }
}

impl FromStr for Region {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let found = Self::ALL.into_iter().find(|region| region.name().eq_ignore_ascii_case(text));
        found.ok_or_else(|| {
            let regions = Self::ALL.map(Self::name).join(", ");
            ParseError(format!("unknown region {text:?}; the regions are {regions}"))
        })
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

serde_as_text!(Region);
