//! The labels in ROM, with what the symbol files say of each.

use framestep_types::Location;

use crate::{Symbols, formats::Label};

/// Most files do not tell code from data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LabelKind {
    /// A `.cdb` declares it as one, or SDCC gave it the bank number of a banked function.
    Function,
    Unknown,
    /// A `.cdb` gives it a type, or it is one of GBDK's banked assets.
    Data,
    /// `Parent.local`: a part of what another label names.
    Local,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RomLabel<'a> {
    pub name: &'a str,
    pub location: Location,
    pub kind: LabelKind,
}

impl Symbols {
    /// In order of name. Several may share a place.
    pub fn rom_labels(&self) -> impl Iterator<Item = RomLabel<'_>> {
        let in_rom = self.labels.iter().filter(|label| {
            label.location.address < 0x8000 && !label.is_mapper_port() && !label.names_nothing()
        });
        in_rom.map(|label| RomLabel {
            name: self.spelling(label),
            location: label.location,
            kind: self.kind_of(label),
        })
    }

    fn kind_of(&self, label: &Label) -> LabelKind {
        let has = |prefix: &str| self.constant(&format!("{prefix}{}", label.name)).is_some();
        if label.name.rfind('.').is_some_and(|dot| dot > 0) {
            LabelKind::Local
        } else if label.layout.is_some() {
            LabelKind::Data
        } else if self.lines.is_function(label.location) || label.from_c && has("b") {
            LabelKind::Function
        } else if has("___bank") {
            LabelKind::Data
        } else {
            LabelKind::Unknown
        }
    }
}
