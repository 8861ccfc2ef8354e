//! The state digest. `docs/emulator.md` defines these bytes, and recordings depend on them.

use framestep_types::{Digest, Region, Registers};

use crate::{cpu::Activity, probe::View};

/// The parts of the state, in the order of [`StateDigests::parts`].
pub const STATE_PARTS: [&str; 10] =
    ["cpu", "wram", "hram", "vram", "oam", "palettes", "io", "mapper", "sram", "cycles"];

/// Names everything that the game can see.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StateDigests {
    /// XXH3-128 of the parts' digests joined.
    pub whole: Digest,
    pub parts: [Digest; STATE_PARTS.len()],
}

impl View<'_> {
    pub(crate) fn state_digests(&self) -> StateDigests {
        let memory = |region| self.board.memory(region)[0];
        let palettes = [memory(Region::BackgroundPalettes), memory(Region::ObjectPalettes)];
        let parts = [
            Digest::of(&self.cpu_bytes()),
            self.board.wram.digest(),
            Digest::of(memory(Region::Hram)),
            Digest::of(memory(Region::Vram)),
            Digest::of(memory(Region::Oam)),
            Digest::of(&palettes.concat()),
            Digest::of(&self.io()),
            Digest::of(&self.mapper_bytes()),
            self.board.cartridge.ram.digest(),
            Digest::of(&self.cycles().to_le_bytes()),
        ];
        StateDigests { whole: Digest::of(parts.map(|part| part.0).as_flattened()), parts }
    }

    fn cpu_bytes(&self) -> [u8; 14] {
        let Registers { a, f, b, c, d, e, h, l, sp, pc } = self.registers();
        let ([sp_low, sp_high], [pc_low, pc_high]) = (sp.to_le_bytes(), pc.to_le_bytes());
        let activity = match self.board.cpu.activity {
            Activity::Running => 0,
            Activity::Halted => 1,
            Activity::Stopped => 2,
            Activity::SwitchingSpeed => 3,
            Activity::Locked => 4,
        };
        let ime = self.interrupts_enabled().into();
        [a, f, b, c, d, e, h, l, sp_low, sp_high, pc_low, pc_high, ime, activity]
    }

    fn mapper_bytes(&self) -> Vec<u8> {
        let cartridge = &self.board.cartridge;
        let registers = cartridge.registers();
        let [bank_low, bank_high] = registers.rom_bank.to_le_bytes();
        let clock = cartridge.clock.map(|clock| clock.at(self.cycles())).unwrap_or_default();
        let (enabled, mode) = (registers.ram_enabled.into(), registers.mode.into());
        let mut bytes =
            [[enabled, bank_low, bank_high, registers.ram_bank, mode], clock.live, clock.latched]
                .concat();
        bytes.extend(registers.others.into_iter().flat_map(|(_, bytes)| bytes));
        bytes
    }
}
