//! A machine's state as hardware facts, apart from how the emulator keeps them.
//!
//! These types are a stored format. A field may be added with a default, and none may be renamed,
//! removed or given another meaning. Times are relative, and nothing derived is kept.

mod chips;
mod error;
mod mapper;
mod sound;
mod video;

use std::{collections::BTreeMap, sync::Arc};

pub use error::SnapshotError;
use error::{Checked, require};
use framestep_types::{Buttons, ContentHash, Model, Region, is_default};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{
    Edit, Framing, Store,
    board::Board,
    edit::Alterations,
    rom::{BANK, Rom},
};

/// Copies a stored memory over one of `len` bytes.
fn fill(memory: &mut [u8], len: usize, stored: &[u8], what: &'static str) -> Checked {
    require(stored.len() == len, what)?;
    memory[..len].copy_from_slice(stored);
    Ok(())
}

/// Everything needed to go on from between two frames, except the ROM.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    rom: ContentHash,
    model: Model,
    cycles: u64,
    buttons: Buttons,
    cpu: chips::Cpu,
    system: chips::System,
    timer: chips::Timer,
    serial: chips::Serial,
    dma: chips::Dma,
    mapper: mapper::Mapper,
    ppu: video::Ppu,
    apu: sound::Apu,
    wram: ByteBuf,
    hram: ByteBuf,
    vram: ByteBuf,
    oam: ByteBuf,
    palettes: ByteBuf,
    sram: ByteBuf,
    screen: ByteBuf,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ram_seed: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    framing: Framing,
    #[serde(default, skip_serializing_if = "is_default")]
    frozen: Vec<Store>,
    #[serde(default, skip_serializing_if = "is_default")]
    rom_bytes: BTreeMap<u32, u8>,
    #[serde(default, skip_serializing_if = "is_default")]
    clock_locked: bool,
}

impl Snapshot {
    pub fn model(&self) -> Model {
        self.model
    }

    /// The SHA-256 of the ROM that it belongs to.
    pub fn rom(&self) -> ContentHash {
        self.rom
    }

    /// See [`Machine::ram_seed`](crate::Machine::ram_seed).
    pub fn ram_seed(&self) -> Option<u64> {
        self.ram_seed
    }

    pub fn framing(&self) -> Framing {
        self.framing
    }

    /// Whether it has frozen values, a changed ROM or a locked clock.
    pub fn is_altered(&self) -> bool {
        !self.frozen.is_empty() || !self.rom_bytes.is_empty() || self.clock_locked
    }

    /// The names of the fields that differ.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        macro_rules! differing {
            ($($field:ident)*) => {{
                let Self { $($field),* } = self;
                [$((*$field != other.$field).then_some(stringify!($field))),*]
            }};
        }
        let names = differing!(rom model cycles buttons cpu system timer serial dma mapper ppu apu
            wram hram vram oam palettes sram screen ram_seed framing frozen rom_bytes clock_locked);
        names.into_iter().flatten().collect()
    }

    pub(crate) fn of(
        board: &Board,
        rom: &Rom,
        ram_seed: Option<u64>,
        alterations: Option<&Alterations>,
    ) -> Self {
        let Alterations { frozen, rom_bytes, .. } = alterations.cloned().unwrap_or_default();
        let memory = |region| ByteBuf::from(board.memory(region).concat());
        let palettes = [Region::BackgroundPalettes, Region::ObjectPalettes];
        Self {
            rom: rom.info().sha256,
            model: if board.system.cgb { Model::Cgb } else { Model::Dmg },
            cycles: board.now,
            buttons: board.joypad.held,
            cpu: chips::Cpu::of(board),
            system: chips::System::of(board),
            timer: chips::Timer::of(board),
            serial: chips::Serial::of(board),
            dma: chips::Dma::of(board),
            mapper: mapper::Mapper::of(board),
            ppu: video::Ppu::of(board),
            apu: sound::Apu::of(board),
            wram: memory(Region::Wram),
            hram: memory(Region::Hram),
            vram: memory(Region::Vram),
            oam: memory(Region::Oam),
            palettes: palettes.map(|region| board.memory(region)).as_flattened().concat().into(),
            sram: memory(Region::CartridgeRam),
            screen: ByteBuf::from(board.ppu.screen.pixels.as_flattened()),
            ram_seed,
            framing: board.framing,
            frozen,
            rom_bytes,
            clock_locked: board.cartridge.clock.is_some_and(|clock| clock.locked),
        }
    }

    pub(crate) fn alterations(&self, board: &Board, rom: &Rom) -> Checked<Option<Alterations>> {
        require(Edit::Freeze(self.frozen.clone()).check(board, rom).is_ok(), "frozen value")?;
        let mut alterations = Alterations { frozen: self.frozen.clone(), ..Alterations::default() };
        for (&offset, &value) in &self.rom_bytes {
            require((offset as usize) < rom.banks() * BANK, "change to the ROM")?;
            alterations.write_rom(rom, offset, value);
        }
        Ok(self.is_altered().then_some(alterations))
    }

    pub(crate) fn restore(&self, rom: &Rom) -> Checked<Box<Board>> {
        if self.rom != rom.info().sha256 {
            return Err(SnapshotError::OtherRom { expected: self.rom, given: rom.info().sha256 });
        }
        require(self.cycles < 1 << 62 && self.cycles.is_multiple_of(2), "cycle count")?;
        let mut board = Board::power_on(rom, self.model, self.cycles);
        (board.joypad.held, board.framing) = (self.buttons, self.framing);
        self.restore_memories(&mut board)?;
        self.system.restore(&mut board)?;
        self.cpu.restore(&mut board)?;
        self.timer.restore(&mut board)?;
        self.serial.restore(&mut board)?;
        self.mapper.restore(&mut board)?;
        board.cartridge.clock.iter_mut().for_each(|clock| clock.locked = self.clock_locked);
        self.ppu.restore(&mut board)?;
        self.dma.restore(&mut board)?;
        self.apu.restore(&mut board)?;
        board.rebuild_schedule();
        board.seal();
        Ok(board)
    }

    fn restore_memories(&self, board: &mut Board) -> Checked {
        let [wram, vram, oam, palettes, sram] =
            [Region::Wram, Region::Vram, Region::Oam, Region::ObjectPalettes, Region::CartridgeRam]
                .map(|region| board.memory_len(region));
        let ppu = &mut board.ppu;
        require(self.wram.len() == wram, "WRAM size")?;
        board.wram.load(&self.wram);
        fill(&mut board.hram, 0x80, &self.hram, "HRAM size")?;
        fill(&mut ppu.vram, vram, &self.vram, "VRAM size")?;
        fill(&mut ppu.oam, oam, &self.oam, "OAM size")?;
        fill(ppu.palettes.as_flattened_mut(), 2 * palettes, &self.palettes, "palette size")?;
        fill(board.cartridge.ram.get_mut(), sram, &self.sram, "cartridge RAM size")?;
        let screen = Arc::make_mut(&mut ppu.screen).pixels.as_flattened_mut();
        fill(screen, screen.len(), &self.screen, "screen size")
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Snapshot({}, dot {})", self.model, self.cycles)
    }
}
