//! The stored state of the mapper and the cartridge's clock.

use std::collections::BTreeMap;

use framestep_types::{DOTS_PER_SECOND, is_default};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::error::{Checked, require};
use crate::{
    board::Board,
    cartridge::{MASKS, Registers, Rtc},
};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Mapper {
    ram_enabled: bool,
    rom_bank: u16,
    ram_bank: u8,
    mode: bool,
    clock: Option<Clock>,
    /// The registers that only this chip has, as little-endian bytes.
    #[serde(default, skip_serializing_if = "is_default")]
    others: BTreeMap<String, ByteBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Clock {
    live: [u8; 5],
    latched: [u8; 5],
    subsecond_dots: u32,
}

impl Mapper {
    pub fn of(board: &Board) -> Self {
        let Registers { ram_enabled, rom_bank, ram_bank, mode, others } =
            board.cartridge.registers();
        let clock = board.cartridge.clock.map(|clock| {
            let Rtc { live, latched, subsecond, .. } = clock.at(board.now);
            Clock { live, latched, subsecond_dots: subsecond }
        });
        let others = others.into_iter().map(|(name, bytes)| (name.into(), bytes.into())).collect();
        Self { ram_enabled, rom_bank, ram_bank, mode, clock, others }
    }

    pub fn restore(&self, board: &mut Board) -> Checked {
        let cartridge = &mut board.cartridge;
        require(self.rom_bank < 512 && self.ram_bank < 32, "mapper bank")?;
        for (name, register) in cartridge.state_mut() {
            let loaded = match name {
                "ram_enabled" => register.load(&[self.ram_enabled.into()]),
                "rom_bank" => register.load(&self.rom_bank.to_le_bytes()),
                "ram_bank" => register.load(&[self.ram_bank]),
                "mode" => register.load(&[self.mode.into()]),
                // Revision 1 ran an MMM01's first game as an MBC1, which zeros make it.
                _ if self.others.is_empty() => register.load(&vec![0; register.bytes().len()]),
                _ => self.others.get(name).and_then(|bytes| register.load(bytes)),
            };
            require(loaded.is_some(), "mapper register")?;
        }
        cartridge.map_banks();
        require(self.clock.is_some() == cartridge.clock.is_some(), "cartridge clock")?;
        if let Some(Clock { live, latched, subsecond_dots }) = self.clock {
            let fits = (0..5).all(|n| (live[n] | latched[n]) & !MASKS[n] == 0);
            require(fits && u64::from(subsecond_dots) < DOTS_PER_SECOND, "cartridge clock")?;
            let (subsecond, synced) = (subsecond_dots, board.now);
            cartridge.clock = Some(Rtc { live, latched, subsecond, synced, locked: false });
        }
        Ok(())
    }
}
