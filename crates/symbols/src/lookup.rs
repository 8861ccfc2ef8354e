//! From what a user writes to a variable.

use framestep_types::Location;

use crate::{
    MAX_VARIABLE_VALUES, NameError, Symbols, Variable, canonical,
    gb_studio::GbStudio,
    hardware,
    layout::{Layout, Scalar},
    numbers::hex,
};

const MAX_NAME_BYTES: usize = 512;

impl Symbols {
    /// Resolves a name (`score`, `foes[1].x`, `VAR_HP`, `scene`, `LCDC`, `cpu.sp`) or an address
    /// (`$C0A0`, `01:D000`), with an optional type that overrides any the symbols give (`wScore:u16`).
    pub fn variable(&self, text: &str) -> Result<Variable, NameError> {
        if text.len() > MAX_NAME_BYTES {
            return Err(NameError::new(format!(
                "a name may be {MAX_NAME_BYTES} bytes long at most"
            )));
        }
        let (name, type_name) = split_type(text.trim());
        let mut variable = match (self.follow(name), Variable::register(name)) {
            (Err(_), Some(register)) if type_name.is_none() => return Ok(register),
            (Err(_), Some(_)) => return Err(NameError::new(format!("{name} takes no type"))),
            (found, _) => found?,
        };
        if let Some(type_name) = type_name {
            variable = Variable::new(name, variable.location, Some(Layout::parse(type_name)?));
            variable.hides_line_breaks = self.follows_analysis_1;
        }
        let (layout, at) = (&variable.layout, variable.location);
        if layout.values() > MAX_VARIABLE_VALUES {
            Err(NameError::new(format!(
                "{name} ({layout}) holds more than the {MAX_VARIABLE_VALUES} values that can be read at once"
            )))
        } else if usize::from(at.address).saturating_add(layout.bytes()) > 0x1_0000 {
            Err(NameError::new(format!("{name} ({layout}) at {at} runs past the end of memory")))
        } else {
            Ok(variable)
        }
    }

    /// Labels hold dots too, so the longest known name wins and the rest is a path into it.
    fn follow(&self, name: &str) -> Result<Variable, NameError> {
        let root = name.split('[').next().unwrap_or(name);
        let ends = root.rmatch_indices('.').map(|(at, _)| at);
        for end in std::iter::once(root.len()).chain(ends) {
            let Some(variable) = self.lookup(&name[..end])? else { continue };
            let is_label = variable.default_type && variable.location.address < 0x8000;
            if end == root.len() || !is_label {
                return variable.descend(&name[end..]);
            }
        }
        Err(self.unknown(root))
    }

    pub(crate) fn lookup(&self, name: &str) -> Result<Option<Variable>, NameError> {
        if let Some(location) = raw_location(name) {
            return Ok(Some(Variable::new(name, location, None)));
        }
        if let Some(engine) = &self.gb_studio
            && let Some(variable) = engine.variable(name, &self.globals, self.follows_analysis_1)?
        {
            return Ok(Some(variable));
        }
        let exact = self.labels_named(name);
        match if exact.is_empty() { self.labels_named(&format!("_{name}")) } else { exact } {
            [] => Ok(hardware::register_address(name).map(|address| {
                Variable::scalar(name, Location { bank: 0, address }, Scalar::BYTE)
            })),
            [label] => Ok(Some(Variable::new(name, label.location, label.layout.clone()))),
            several => {
                let places: Vec<_> =
                    several.iter().take(8).map(|label| label.location.to_string()).collect();
                Err(NameError::new(format!(
                    "{name} is ambiguous: it names {} places ({}); write the address you mean, \
                     and check that the symbol files are of one build",
                    several.len(),
                    places.join(", ")
                )))
            }
        }
    }

    pub(crate) fn unknown(&self, name: &str) -> NameError {
        let engine_name =
            name == "scene" || name.starts_with("VAR_") || name.starts_with("player.");
        let hint = if let Some(value) = self.constant(name) {
            return NameError::new(format!("{name} is a constant ({value}), not a variable"));
        } else if name.starts_with(|c: char| c == '$' || c.is_ascii_digit()) {
            ": an address is written $C0A0 or 01:D000"
        } else if self.files().is_empty() {
            ": no symbol file is loaded"
        } else if engine_name && self.gb_studio.is_none() {
            ": the symbols are not those of a GB Studio build (its .noi file has them)"
        } else if name.starts_with("VAR_") && self.globals.is_empty() {
            ": GB Studio's variable names come from the build's globals.i; without it, write VAR_7 for index 7"
        } else {
            ""
        };
        let engine = self.gb_studio.iter().flat_map(|_| GbStudio::NAMES);
        let known = (self.labels.iter().map(|label| self.spelling(label)))
            .chain(self.globals.iter().map(|(name, _)| name.as_str()))
            .chain(engine)
            .chain(hardware::REGISTERS.iter().map(|&(name, _)| name));
        NameError::near(format!("unknown name {name:?}{hint}"), name, known)
    }
}

/// `$C0A0`, `0xC0A0` or `01:D000`.
fn raw_location(text: &str) -> Option<Location> {
    let bare = text.strip_prefix('$').or(text.strip_prefix("0x"));
    let (bank, address) = match (bare.unwrap_or(text).split_once(':'), bare) {
        (Some((bank, address)), _) if address.len() == 4 => (hex(bank)?, hex(address)?),
        (None, Some(address)) => (0, hex(address)?),
        _ => return None,
    };
    Some(canonical(Location { bank: bank.try_into().ok()?, address: address.try_into().ok()? }))
}

/// Splits off a `:type`. `01:BCD3` is a place; `dead:bcd3` is a name and a type.
fn split_type(text: &str) -> (&str, Option<&str>) {
    let Some((head, tail)) = text.rsplit_once(':') else { return (text, None) };
    let place = raw_location(text.split('[').next().unwrap_or(text)).is_some();
    let numeric_bank =
        head.len() <= 3 && head.starts_with(|c: char| c.is_ascii_digit() || c == '$');
    if place && (numeric_bank || Layout::parse(tail).is_err()) {
        (text, None)
    } else {
        (head, Some(tail))
    }
}
