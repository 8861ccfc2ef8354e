//! Edits as a journal has them, and frozen values as users write them.

use framestep_gameboy::{Edit, EditError, Machine, Store};
use framestep_monitor::MachineMemory;
use framestep_symbols::Symbols;
use serde::{Deserialize, Serialize};

use crate::CommandError;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimedEdit {
    /// When in the next frame a hook made it. Absent for one between frames.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dot: Option<u64>,
    #[serde(flatten)]
    pub edit: Edit,
}

impl From<Edit> for TimedEdit {
    fn from(edit: Edit) -> Self {
        Self { dot: None, edit }
    }
}

impl TimedEdit {
    pub fn apply(&self, machine: &mut Machine) -> Result<(), EditError> {
        match self.dot {
            Some(dot) => machine.edit_at(dot, self.edit.clone()),
            None => machine.edit(&self.edit),
        }
    }
}

/// The edit that holds these values beside those that `machine` holds already. Each is
/// `VARIABLE=VALUE` or a GameShark code.
pub fn freeze(
    values: &[String],
    symbols: &Symbols,
    machine: &Machine,
) -> Result<Edit, CommandError> {
    let mut stores = machine.frozen().to_vec();
    for text in values {
        let store = frozen_value(text.trim(), symbols, machine).map_err(|cause| {
            CommandError::Expression(format!("cannot freeze {text:?}: {cause}"))
        })?;
        stores.retain(|held| (held.bank, held.address) != (store.bank, store.address));
        stores.push(store);
    }
    Ok(Edit::Freeze(stores))
}

fn frozen_value(text: &str, symbols: &Symbols, machine: &Machine) -> Result<Store, String> {
    if let Some((name, value)) = text.split_once('=') {
        let variable = symbols.variable(name.trim()).map_err(|error| error.to_string())?;
        let assignment = symbols.assign(&variable, value).map_err(|error| error.to_string())?;
        let (at, bytes) = assignment.over(&MachineMemory::of(machine));
        return Ok(Store { bank: Some(at.bank), address: at.address, bytes });
    }
    let [kind, value, low, high] = hex::FromHex::from_hex(text)
        .map_err(|_| "write VARIABLE=VALUE, or the eight hex digits of a GameShark code")?;
    let bank = match kind {
        0x00 | 0x01 => None,
        0x90..=0x97 => (high >> 4 == 0xD).then_some(u16::from(kind & 7)),
        _ => return Err(format!("GameShark codes of type {kind:02X} are not supported")),
    };
    Ok(Store { bank, address: u16::from_le_bytes([low, high]), bytes: vec![value] })
}
