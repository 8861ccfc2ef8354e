//! Names for places. The nearest label is no name for what lies beyond its own code or variable.

use std::fmt;

use framestep_types::Location;

use crate::{Symbols, canonical, formats::Label, layout::Layout, memory::area_start};

/// This many bytes of `00` or of `FF` in a row are padding, which ends the code before them.
const PADDING_BYTES: usize = 32;

/// The CPU enters here whatever lies before.
const VECTORS: [(u16, &str); 5] = [
    (0x40, "VBlank vector"),
    (0x48, "STAT vector"),
    (0x50, "timer vector"),
    (0x58, "serial vector"),
    (0x60, "joypad vector"),
];
const VECTOR_BYTES: u16 = 8;
const ENTRY_POINT: u16 = 0x100;
/// How far a variable of no known size is taken to reach when no label follows it.
const LAST_VARIABLE_BYTES: usize = 256;

/// The variable that holds a place in RAM.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct VariablePlace<'a> {
    pub name: &'a str,
    pub start: Location,
    /// Known when it has a type.
    pub size: Option<usize>,
}

/// A place as a name and a distance: `Player.update`, `main+$1F`, `VBlank vector+$1`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CodePlace<'a> {
    name: &'a str,
    distance: u16,
}

impl<'a> CodePlace<'a> {
    /// The name, less any `.local` part.
    pub fn function(self) -> &'a str {
        self.name.split('.').next().filter(|parent| !parent.is_empty()).unwrap_or(self.name)
    }
}

impl fmt::Display for CodePlace<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.distance {
            0 => f.write_str(self.name),
            distance => write!(f, "{}+${distance:X}", self.name),
        }
    }
}

impl Symbols {
    /// The code that holds a location: the nearest label, unless a vector or empty ROM comes
    /// between them. An interrupt vector with no label of its own is named for its interrupt.
    pub fn code_at(&self, location: Location, rom: &[u8]) -> Option<CodePlace<'_>> {
        let location = canonical(location);
        let address = location.address;
        let own = self.nearest_label(location).filter(|place| {
            let label = address - place.distance;
            let mut entries = VECTORS.iter().map(|&(start, _)| start).chain([ENTRY_POINT]);
            !entries.any(|entry| label < entry && entry <= address)
                && !has_padding(rom, location, place.distance)
        });
        own.or_else(|| {
            let holds =
                |&(start, _): &(u16, &str)| (start..start + VECTOR_BYTES).contains(&address);
            let (start, name) = VECTORS.into_iter().find(holds)?;
            Some(CodePlace { name, distance: address - start })
        })
    }

    /// The label exactly at a location.
    pub fn label_at(&self, at: Location) -> Option<&str> {
        self.nearest_label(at).filter(|place| place.distance == 0).map(|place| place.name)
    }

    /// The label exactly at a ROM address in each bank that has one, lowest bank first.
    pub fn code_labels_at(&self, address: u16) -> impl Iterator<Item = (u16, &str)> {
        let last_bank = self.places.last().map_or(0, |&i| self.labels[i].location.bank);
        let banks = match address {
            0..0x4000 => 0..1,
            0x4000..0x8000 => 1..last_bank.saturating_add(1),
            _ => 0..0,
        };
        banks.filter_map(move |bank| Some((bank, self.label_at(Location { bank, address })?)))
    }

    /// The variable that holds a place in RAM. One with no type may reach as far as the next label.
    pub fn variable_at(&self, at: Location) -> Option<VariablePlace<'_>> {
        let at = canonical(at);
        let label = self.label_before(at).filter(|_| at.address >= 0x8000).or_else(|| {
            // An array may run on from the fixed half of work RAM.
            let runs_on = at.bank == 1 && area_start(at.address) == 0xD000;
            let last_fixed = self.label_before(Location { bank: 0, address: 0xCFFF });
            last_fixed.filter(|label| runs_on && label.layout.is_some())
        })?;
        let size = label.layout.as_ref().map(Layout::bytes);
        let reach = size.unwrap_or_else(|| self.untyped_reach(label));
        let place = VariablePlace { name: self.spelling(label), start: label.location, size };
        (usize::from(at.address - label.location.address) < reach).then_some(place)
    }

    fn untyped_reach(&self, label: &Label) -> usize {
        let start = label.location;
        let is_last = (self.places)
            .get(self.places.partition_point(|&i| self.labels[i].location <= start))
            .map(|&i| self.labels[i].location)
            .is_none_or(|next| {
                (next.bank, area_start(next.address)) != (start.bank, area_start(start.address))
            });
        // `wBufferEnd` marks where something stops, and I/O registers have one byte.
        if label.name.ends_with("End")
            || label.name.ends_with(".end")
            || area_start(start.address) == 0xFF00
        {
            1
        } else if is_last {
            LAST_VARIABLE_BYTES.min(usize::from(0xFFFF - start.address).max(1))
        } else {
            usize::MAX
        }
    }

    pub(crate) fn nearest_label(&self, location: Location) -> Option<CodePlace<'_>> {
        let label = self.label_before(location)?;
        let distance = location.address - label.location.address;
        Some(CodePlace { name: self.spelling(label), distance })
    }
}

/// Whether the ROM is empty at `location`, or anywhere in the `distance` bytes before it.
fn has_padding(rom: &[u8], location: Location, distance: u16) -> bool {
    if location.address >= 0x8000 {
        return false;
    }
    let end = location.rom_offset() as usize;
    let Some(bytes) = rom.get(end - usize::from(distance)..=end) else { return true };
    let is_padding = |run: &[u8]| matches!(run[0], 0x00 | 0xFF) && run.len() >= PADDING_BYTES;
    // The first `FF` after some code is where that code ran off its end, so it keeps the name.
    bytes.ends_with(&[0xFF, 0xFF]) || bytes.chunk_by(PartialEq::eq).any(is_padding)
}
