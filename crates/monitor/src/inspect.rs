//! Reading a machine's memory. Nothing here has a side effect.

use framestep_gameboy::{Machine, View};
use framestep_symbols::Memory;
use framestep_types::{Location, Region, Registers};

/// A machine as variables and expressions read it.
#[derive(Clone, Copy)]
pub struct MachineMemory<'a>(pub(crate) View<'a>);

impl<'a> MachineMemory<'a> {
    #[inline]
    pub fn of(machine: &'a Machine) -> Self {
        Self(machine.view())
    }

    /// From inside a probe's hook.
    #[inline]
    pub fn of_view(view: View<'a>) -> Self {
        Self(view)
    }
}

impl Memory for MachineMemory<'_> {
    fn peek(&self, location: Location) -> u8 {
        self.0.peek(location)
    }

    fn peek_mapped(&self, address: u16) -> u8 {
        self.0.peek_mapped(address)
    }

    fn registers(&self) -> Registers {
        self.0.registers()
    }
}

/// A read that does not fit in its region.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RangeError {
    #[error("this console and cartridge have no {0}")]
    NoRegion(Region),
    #[error("{region} has no bank {bank}; its last bank is {last}")]
    NoBank { region: Region, bank: u16, last: usize },
    #[error("{length} bytes at offset {offset} do not fit in {}{region}, which has {size} bytes; offsets start at 0",
        .bank.map_or(String::new(), |bank| format!("bank {bank} of ")))]
    Outside { region: Region, bank: Option<u16>, offset: usize, length: usize, size: usize },
}

/// Bytes by offset. With a bank the offset is within that bank (4 KiB of WRAM, 8 KiB of VRAM or
/// cartridge RAM, 16 KiB of ROM); without, it runs over all the banks in order. An offset past the
/// end may be the address at which the CPU sees those bytes.
pub fn read_memory(
    machine: &Machine,
    region: Region,
    bank: Option<u16>,
    offset: usize,
    length: usize,
) -> Result<Vec<u8>, RangeError> {
    read_range(machine.view(), region, bank, offset, length)
}

/// [`read_memory`] from inside a probe's hook.
pub fn read_range(
    view: View,
    region: Region,
    bank: Option<u16>,
    offset: usize,
    length: usize,
) -> Result<Vec<u8>, RangeError> {
    let whole = view.region_len(region);
    let size = whole.min(match (bank, region) {
        (Some(_), Region::Wram) => 0x1000,
        (Some(_), Region::Vram | Region::CartridgeRam) => 0x2000,
        (Some(_), Region::Rom) => 0x4000,
        _ => whole,
    });
    let last = whole.checked_div(size).ok_or(RangeError::NoRegion(region))? - 1;
    let number = bank.unwrap_or(0);
    if usize::from(number) > last {
        return Err(RangeError::NoBank { region, bank: number, last });
    }
    let addresses = match (region, number) {
        (Region::Rom, 1..) => 0x4000..0x8000,
        (Region::Wram, 1..) => 0xD000..0xE000,
        _ => region.addresses(),
    };
    let (start, end) = match offset >= size && addresses.contains(&offset) {
        true => (offset - addresses.start, size.min(addresses.len())),
        false => (offset, size),
    };
    let fits = start.saturating_add(length) <= end;
    let bytes = fits.then(|| view.read_region(region, usize::from(number) * size + start, length));
    bytes.flatten().ok_or(RangeError::Outside { region, bank, offset, length, size })
}
