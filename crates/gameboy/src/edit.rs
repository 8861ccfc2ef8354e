//! Changes that come from outside the game, and those of them that last.

use std::{collections::BTreeMap, sync::Arc};

use framestep_types::{Location, Registers};
use serde::{Deserialize, Serialize};

use crate::{
    PokeError, Rom, View,
    board::Board,
    cpu::{Activity, Cpu},
    rom::BANK,
};

/// The most bytes that a machine holds frozen.
pub const MAX_FROZEN_BYTES: usize = 4096;

/// Bytes for consecutive addresses.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Store {
    /// With one, a store below 8000 changes the ROM. Without, it goes where the CPU's would: to
    /// the mapped bank, or to the mapper.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bank: Option<u16>,
    pub address: u16,
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Store(Store),
    /// Another PC also wakes the CPU.
    Registers(Registers),
    /// Replaces the stores that are made now, and again as each frame ends.
    Freeze(Vec<Store>),
    /// Sets DIV, from which games take random numbers. A store to it only clears it.
    Divider(u8),
    /// A locked cartridge clock reads zero.
    LockClock(bool),
}

/// Why an edit cannot be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error(transparent)]
    Poke(#[from] PokeError),
    #[error("only RAM can be frozen, and {0:04X} is none")]
    NotRam(u16),
    #[error("at most {MAX_FROZEN_BYTES} bytes can be frozen")]
    TooManyFrozen,
    #[error("this cartridge has no clock")]
    NoClock,
}

/// What edits have left in force.
#[derive(Clone, Default)]
pub(crate) struct Alterations {
    pub frozen: Vec<Store>,
    /// By offset in the file.
    pub rom_bytes: BTreeMap<u32, u8>,
    /// The ROM with those in it.
    pub rom: Option<Arc<Rom>>,
}

impl Store {
    /// Where its first byte goes, as the banks stand.
    pub fn target(&self, view: &View) -> Location {
        let bank = self.bank.unwrap_or_else(|| view.bank_at(self.address));
        Location { bank, address: self.address }
    }

    fn each(&self) -> impl Iterator<Item = (u16, u8)> {
        (self.address..=u16::MAX).zip(self.bytes.iter().copied())
    }

    fn check(&self, board: &Board, rom: &Rom) -> Result<(), PokeError> {
        let missing =
            |address| PokeError::NoMemory(Location { bank: self.bank.unwrap_or(0), address });
        if usize::from(self.address) + self.bytes.len() > 0x1_0000 {
            return Err(missing(self.address));
        }
        let Some(bank) = self.bank else { return Ok(()) };
        let exists = |address: u16| match address {
            ..0x8000 => usize::from(bank) < rom.banks(),
            0xFF00..0xFF80 => true,
            _ => board.locate(Location { bank, address }).is_some(),
        };
        self.each()
            .find(|&(address, _)| !exists(address))
            .map_or(Ok(()), |(at, _)| Err(missing(at)))
    }
}

impl Edit {
    /// The stores that making it makes.
    pub fn stores(&self) -> &[Store] {
        match self {
            Self::Store(store) => std::slice::from_ref(store),
            Self::Freeze(stores) => stores,
            Self::Registers(_) | Self::Divider(_) | Self::LockClock(_) => &[],
        }
    }

    /// The answer does not depend on the moment, so an edit for later can be checked now.
    pub(crate) fn check(&self, board: &Board, rom: &Rom) -> Result<(), EditError> {
        self.stores().iter().try_for_each(|store| store.check(board, rom))?;
        match self {
            Self::LockClock(_) if board.cartridge.clock.is_none() => Err(EditError::NoClock),
            Self::Freeze(stores) => {
                let sizes = stores.iter().map(|store| store.bytes.len().max(1));
                if sizes.sum::<usize>() > MAX_FROZEN_BYTES {
                    return Err(EditError::TooManyFrozen);
                }
                let mut addresses = stores.iter().flat_map(Store::each).map(|(address, _)| address);
                let misfit = addresses.find(|at| !matches!(at, 0x8000..0xFEA0 | 0xFF80..=0xFFFE));
                misfit.map_or(Ok(()), |address| Err(EditError::NotRam(address)))
            }
            _ => Ok(()),
        }
    }
}

impl Alterations {
    pub fn write_rom(&mut self, original: &Rom, offset: u32, value: u8) {
        let rom = self.rom.get_or_insert_with(|| Arc::new(original.clone()));
        Arc::make_mut(rom).overwrite(offset as usize, value);
        self.rom_bytes.insert(offset, value);
    }

    /// `edit` has been checked.
    pub fn make(&mut self, edit: &Edit, board: &mut Board, rom: &Rom) {
        match edit {
            Edit::Store(store) => {
                for (address, value) in store.each() {
                    match store.bank {
                        Some(bank) if address < 0x8000 => {
                            let offset = usize::from(bank) * BANK + usize::from(address) % BANK;
                            self.write_rom(rom, offset as u32, value);
                        }
                        bank => board.store(rom, bank, address, value),
                    }
                }
            }
            &Edit::Registers(registers) => {
                let Cpu {
                    ime, ime_due, halt_bug, activity, undefined_opcode, resumes_at, pc, ..
                } = board.cpu;
                let cpu = &mut board.cpu;
                *cpu = Cpu::new(registers);
                (cpu.ime, cpu.ime_due, cpu.resumes_at) = (ime, ime_due, resumes_at);
                // Only a button can start the divider again after a STOP.
                if registers.pc == pc || activity == Activity::Stopped {
                    (cpu.halt_bug, cpu.activity) = (halt_bug, activity);
                    cpu.undefined_opcode = undefined_opcode;
                } else {
                    board.resume_oam_dma();
                }
            }
            Edit::Freeze(stores) => {
                self.frozen.clone_from(stores);
                self.hold_frozen(board, rom);
            }
            &Edit::Divider(value) => {
                board.reset_divider(false);
                board.timer.divider = u16::from(value) << 8;
                board.align_sequencer();
                board.schedule_divider_users();
            }
            &Edit::LockClock(locked) => {
                board.cartridge.clock.iter_mut().for_each(|clock| clock.locked = locked);
            }
        }
    }

    pub fn hold_frozen(&self, board: &mut Board, rom: &Rom) {
        for store in &self.frozen {
            store.each().for_each(|(address, value)| board.store(rom, store.bank, address, value));
        }
    }
}

impl Board {
    /// Takes no time, and nothing that holds the bus keeps it out.
    fn store(&mut self, rom: &Rom, bank: Option<u16>, address: u16, value: u8) {
        match (bank, address) {
            (_, ..0x8000) => self.cartridge.write_register(self.time(), address, value),
            (None, 0xA000..0xC000) => drop(self.cartridge.write_ram(self.time(), address, value)),
            (_, 0xFF00..0xFF80) => drop(self.write_register(address as u8, value)),
            _ => {
                let bank = bank.unwrap_or_else(|| View::at_rest(self, rom).bank_at(address));
                // The CPU's store to the gap after OAM is lost too.
                let _ = self.poke(rom, Location { bank, address }, value);
            }
        }
    }
}
