use framestep_types::{Location, Registers};

/// A machine that can be read with no side effects.
pub trait Memory {
    /// The byte in the location's own bank, whichever is mapped now.
    fn peek(&self, location: Location) -> u8;
    /// The byte that the CPU has at `address` now.
    fn peek_mapped(&self, address: u16) -> u8;
    fn registers(&self) -> Registers;
}

/// The one spelling of a place. Linkers say bank 0 for the second half of an unbanked ROM and for
/// D000-DFFF, and both are bank 1.
#[inline]
pub fn canonical(Location { bank, address }: Location) -> Location {
    let bank = match address {
        0x4000..0x8000 | 0xD000..0xE000 => bank.max(1),
        0x8000..0xC000 => bank,
        _ => 0,
    };
    Location { bank, address }
}

pub(crate) fn offset(location: Location, bytes: usize) -> Location {
    canonical(Location { address: location.address.wrapping_add(bytes as u16), ..location })
}

pub(crate) fn peek_word(memory: &dyn Memory, location: Location) -> u16 {
    u16::from_le_bytes([memory.peek(location), memory.peek(offset(location, 1))])
}

/// The first address of the stretch of the memory map that holds `address`.
pub(crate) fn area_start(address: u16) -> u16 {
    const STARTS: [u16; 9] =
        [0xFF80, 0xFF00, 0xFE00, 0xE000, 0xD000, 0xC000, 0xA000, 0x8000, 0x4000];
    STARTS.into_iter().find(|&start| address >= start).unwrap_or(0)
}

pub(crate) fn ram(address: u16) -> Location {
    canonical(Location { bank: 0, address })
}

/// GBDK's: a bank, then an address.
pub(crate) fn far_pointer([bank, low, high]: [u8; 3]) -> Location {
    canonical(Location { bank: bank.into(), address: u16::from_le_bytes([low, high]) })
}

/// The addresses of a linked list's nodes.
pub(crate) fn list(
    memory: &dyn Memory,
    head: Location,
    next_offset: u16,
) -> impl Iterator<Item = u16> {
    // More than GB Studio's engine has, so that a list which loops still ends.
    const MOST_NODES: usize = 64;
    let follow =
        move |at| Some(peek_word(memory, at)).filter(|address| (0xC000..0xE000).contains(address));
    std::iter::successors(follow(head), move |node| follow(ram(node + next_offset)))
        .take(MOST_NODES)
}
