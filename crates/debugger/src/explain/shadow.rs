//! What is known about each byte of RAM beside its value: who wrote it, and where it came from.

use framestep_gameboy::View;
use framestep_types::Location;

use crate::calls::Site;

const WRAM_CELLS: usize = 0x8000;

/// Where a byte in a register or in RAM came from.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Tag {
    /// The bits that are still as power-on left them.
    pub unwritten: u8,
    pub kind: Kind,
    /// The variable that it was loaded or computed from.
    pub source: Option<Location>,
    /// The instruction that loaded it.
    pub reader: Location,
}

/// What is computed from two bytes has the higher of their kinds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// Part of an instruction, such as the address of a variable.
    Constant,
    #[default]
    Computed,
    /// Read from ROM through a computed address.
    TableEntry,
    StackAddress,
    ReturnAddress,
}

impl Tag {
    pub fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    #[inline]
    pub fn merge(self, other: Self) -> Self {
        let prefers_other = other.unwritten != 0 || self.unwritten == 0 && other.source.is_some();
        Self {
            unwritten: self.unwritten | other.unwritten,
            kind: self.kind.max(other.kind),
            ..if prefers_other { other } else { self }
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Cell {
    pub tag: Tag,
    pub value: u8,
    pub last_write: Option<ByteWrite>,
    /// The game has used its address as a constant. One that it both stores and loads so is a variable.
    pub is_loaded_by_name: bool,
    pub is_stored_by_name: bool,
    /// The stack was the last to write this variable.
    pub is_clobbered: bool,
    /// The interrupts whose handlers have written it, as bits of IE.
    pub handlers: u8,
}

#[derive(Clone)]
pub(super) struct ByteWrite {
    pub target: Location,
    pub from: u8,
    pub to: u8,
    pub frame: u64,
    /// `None` for a poke.
    pub site: Option<Site>,
}

/// Covers WRAM, and the page of I/O and HRAM.
pub(super) struct Shadow {
    cells: Vec<Cell>,
    /// A bit for each byte of ROM that has been read as data, and not run since.
    rom_data: Vec<u8>,
}

#[inline]
fn index(Location { bank, address }: Location) -> Option<usize> {
    let low = usize::from(address);
    match address {
        0xC000..0xFE00 if address & 0x1000 == 0 => Some(low & 0xFFF),
        0xC000..0xFE00 => Some(usize::from(bank & 7).max(1) << 12 | low & 0xFFF),
        0xFF00.. => Some(WRAM_CELLS + (low & 0xFF)),
        _ => None,
    }
}

impl Shadow {
    /// Only at power-on is it known that nothing has been written.
    pub fn of(view: &View, is_power_on: bool) -> Self {
        let mut shadow = Self {
            cells: vec![Cell::default(); WRAM_CELLS + 0x100],
            rom_data: vec![0; view.rom_bytes().len() / 8],
        };
        let banked = (1..8).flat_map(|bank| (0xD000..0xE000).map(move |address| (bank, address)));
        let fixed = (0xC000..0xD000).chain(0xFF80..=0xFFFF).map(|address| (0, address));
        for (bank, address) in fixed.chain(banked) {
            let at = Location { bank, address };
            if let Some(cell) = shadow.cell_mut(at) {
                cell.value = view.peek(at);
                cell.tag.unwritten = if is_power_on && address != 0xFFFF { 0xFF } else { 0 };
            }
        }
        shadow
    }

    #[inline]
    pub fn cell(&self, at: Location) -> Option<&Cell> {
        self.cells.get(index(at)?)
    }

    #[inline]
    pub fn cell_mut(&mut self, at: Location) -> Option<&mut Cell> {
        self.cells.get_mut(index(at)?)
    }

    /// The byte of `rom_data` and the bit in it. Null pointers read the vectors, so those have none.
    #[inline]
    fn data_mark(&mut self, at: Location) -> Option<(&mut u8, u8)> {
        let offset = at.rom_offset() as usize;
        let byte =
            self.rom_data.get_mut(offset / 8).filter(|_| (0x150..0x8000).contains(&at.address))?;
        Some((byte, 1 << (offset % 8)))
    }

    #[inline]
    pub fn mark_as_data(&mut self, at: Location) {
        if let Some((byte, bit)) = self.data_mark(at) {
            *byte |= bit;
        }
    }

    #[inline]
    pub fn take_data_mark(&mut self, at: Location) -> bool {
        self.data_mark(at)
            .is_some_and(|(byte, bit)| std::mem::replace(byte, *byte & !bit) & bit != 0)
    }

    pub fn last_write(&self, at: Location) -> Option<ByteWrite> {
        self.cell(at)?.last_write.clone()
    }
}

impl Cell {
    #[inline]
    pub fn write(&mut self, target: Location, value: u8, tag: Tag, frame: u64, site: Option<Site>) {
        self.last_write = Some(ByteWrite { target, from: self.value, to: value, frame, site });
        self.value = value;
        self.tag = tag;
    }
}
