//! What every mapper chip does. Their registers are as in Pan Docs' chapter on each.

use super::rtc::Rtc;
use crate::shared::Shared;

/// The rest of the cartridge, for a chip to read.
#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    pub ram: &'a [u8],
    pub clock: Option<&'a Rtc>,
    pub now: u64,
}

/// The same, to change.
pub(super) struct PartsMut<'a> {
    pub ram: &'a mut Shared,
    pub clock: Option<&'a mut Rtc>,
    pub now: u64,
    pub double_speed: bool,
}

pub(super) trait Mapper {
    /// A write below 8000.
    fn write_register(&mut self, parts: PartsMut, address: u16, value: u8);

    /// The banks at 0000 and 4000, before they wrap at the ROM's size.
    fn rom_banks(&self) -> [u16; 2];

    /// Sets the registers that put `bank` at 4000.
    fn select_rom_bank(&mut self, bank: u16);

    /// Whether anything answers at A000.
    fn ram_enabled(&self) -> bool {
        true
    }

    fn ram_bank(&self) -> u8 {
        0
    }

    /// A read at A000, as if it were enabled.
    fn read_ram(&self, parts: Parts, address: u16) -> u8 {
        read_bank(parts.ram, self.ram_bank(), address)
    }

    /// A write at A000, which is enabled.
    fn write_ram(&mut self, parts: PartsMut, address: u16, value: u8) {
        write_bank(parts.ram, self.ram_bank(), address, value);
    }

    /// All that it remembers, by the names under which snapshots store it. The chip must run
    /// with any value in any of them.
    fn state(&mut self) -> State<'_>;
}

pub(crate) type State<'a> = Vec<(&'static str, &'a mut dyn Register)>;

/// A part of a chip's state, as little-endian bytes.
pub(crate) trait Register {
    fn bytes(&self) -> Vec<u8>;

    /// `None` if `bytes` has another length.
    fn load(&mut self, bytes: &[u8]) -> Option<()>;
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl Register for $number {
            fn bytes(&self) -> Vec<u8> {
                self.to_le_bytes().into()
            }

            fn load(&mut self, bytes: &[u8]) -> Option<()> {
                bytes.try_into().ok().map(|bytes| *self = Self::from_le_bytes(bytes))
            }
        }
    )*};
}
numbers!(u8 u16 i16 u32 u64);

impl Register for bool {
    fn bytes(&self) -> Vec<u8> {
        vec![(*self).into()]
    }

    fn load(&mut self, bytes: &[u8]) -> Option<()> {
        bytes.try_into().ok().map(|[byte]: [u8; 1]| *self = byte != 0)
    }
}

impl<const N: usize> Register for [u8; N] {
    fn bytes(&self) -> Vec<u8> {
        self.into()
    }

    fn load(&mut self, bytes: &[u8]) -> Option<()> {
        bytes.try_into().ok().map(|bytes| *self = bytes)
    }
}

/// Most chips look only at the low four bits.
#[inline]
pub(super) fn enables_ram(value: u8) -> bool {
    value & 0x0F == 0x0A
}

/// Where `address` in `bank` lies in RAM, which repeats to fill the space.
#[inline]
pub(crate) fn ram_offset(ram: &[u8], bank: u8, address: u16) -> usize {
    (usize::from(bank) << 13 | usize::from(address & 0x1FFF)) & ram.len().wrapping_sub(1)
}

#[inline]
pub(super) fn read_bank(ram: &[u8], bank: u8, address: u16) -> u8 {
    *ram.get(ram_offset(ram, bank, address)).unwrap_or(&0xFF)
}

#[inline]
pub(super) fn write_bank(ram: &mut Shared, bank: u8, address: u16, value: u8) {
    store(ram, ram_offset(ram, bank, address), value);
}

/// A write that changes nothing leaves the RAM shared.
#[inline]
pub(super) fn store(ram: &mut Shared, offset: usize, value: u8) {
    if ram.get(offset).is_some_and(|&old| old != value) {
        ram.get_mut()[offset] = value;
    }
}
