//! Which bytes of the ROM a game has used, and how.

use std::{hint::cold_path, ops::Range};

use framestep_types::Location;

use crate::{Probe, Rom, View, rom::BANK};

/// A CPU that has run away slides through the whole of the ROM in about this many frames.
pub const SLIDE_FRAMES: usize = 4;

/// A way to use a byte of the ROM.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Use {
    /// It was the first byte of an instruction that ran.
    Code,
    /// An instruction read it.
    Data,
    /// The game's script engine read it.
    Script,
}

/// One use of the byte at an offset in the ROM.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Footprint {
    pub how: Use,
    pub offset: u32,
}

/// The longest straight run that has been noted from some address.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Noted {
    pub bank: u16,
    pub end: u16,
}

/// A set of footprints, which [`Machine::run_covered_frame`](crate::Machine::run_covered_frame) adds to.
#[derive(Debug, Clone, Default)]
pub struct Footprints {
    /// A bit for each byte of the ROM, for each use in turn.
    bits: Box<[u8]>,
    /// A power of two, since bank numbers wrap at one.
    rom_bytes: usize,
    script_engine: Range<u16>,
    fresh: Vec<Footprint>,
    /// How many were fresh as each of the last frames began, oldest first.
    fresh_before: [usize; SLIDE_FRAMES],
    /// By address. Empty until a frame has been covered.
    pub(crate) runs: Vec<Noted>,
}

impl Footprints {
    /// What the code at `script_engine` reads is a script.
    pub fn new(rom: &Rom, script_engine: Range<u16>) -> Self {
        let rom_bytes = rom.banks() * BANK;
        let uses = if script_engine.is_empty() { 2 } else { 3 };
        let bits = vec![0; uses * rom_bytes / 8].into();
        Self { bits, rom_bytes, script_engine, ..Self::default() }
    }

    /// A bit for each byte of the ROM, lowest first.
    pub fn bitmap(&self, how: Use) -> &[u8] {
        let length = self.rom_bytes / 8;
        self.bits.get(how as usize * length..(how as usize + 1) * length).unwrap_or_default()
    }

    pub fn count(&self, how: Use) -> u64 {
        self.bitmap(how).iter().map(|bits| u64::from(bits.count_ones())).sum()
    }

    pub fn contains(&self, how: Use, at: Location) -> bool {
        let offset = self.offset(at.bank.max(at.address >> 14), at.address);
        at.address < 0x8000 && self.has(Footprint { how, offset })
    }

    #[inline(always)]
    pub fn has(&self, footprint: Footprint) -> bool {
        let (index, mask) = self.bit(footprint);
        self.bits.get(index).is_some_and(|bits| bits & mask != 0)
    }

    /// Adds one that is not counted as fresh.
    pub fn insert(&mut self, footprint: Footprint) {
        let (index, mask) = self.bit(footprint);
        self.bits[index] |= mask;
    }

    /// Those that frames have added since [`Self::take_fresh`], oldest first.
    pub fn fresh(&self) -> &[Footprint] {
        &self.fresh
    }

    pub fn take_fresh(&mut self) -> Vec<Footprint> {
        self.fresh_before.fill(0);
        std::mem::take(&mut self.fresh)
    }

    /// Call it before each frame that adds to them. A CPU that sleeps has not run away.
    pub fn begin_frame(&mut self, is_halted: bool) {
        self.fresh_before.rotate_left(1);
        self.fresh_before[if is_halted { 0 } else { SLIDE_FRAMES - 1 }..].fill(self.fresh.len());
    }

    /// Removes the fresh ones of the last few frames. A crashed CPU runs bytes that are no code.
    pub fn take_back(&mut self) {
        let kept = self.fresh_before[0];
        self.fresh_before.fill(kept);
        self.runs.clear();
        for footprint in self.fresh.split_off(kept) {
            let (index, mask) = self.bit(footprint);
            self.bits[index] &= !mask;
        }
    }

    #[inline(always)]
    pub(crate) fn note(&mut self, how: Use, bank: u16, address: u16) {
        let footprint = Footprint { how, offset: self.offset(bank, address) };
        if !self.has(footprint) {
            cold_path();
            self.add_fresh(footprint);
        }
    }

    #[inline(never)]
    fn add_fresh(&mut self, footprint: Footprint) {
        self.insert(footprint);
        self.fresh.push(footprint);
    }

    #[inline(always)]
    fn offset(&self, bank: u16, address: u16) -> u32 {
        let offset = usize::from(bank) * BANK + usize::from(address) % BANK;
        (offset & (self.rom_bytes - 1)) as u32
    }

    #[inline(always)]
    fn bit(&self, Footprint { how, offset }: Footprint) -> (usize, u8) {
        ((how as usize * self.rom_bytes + offset as usize) / 8, 1 << (offset % 8))
    }
}

#[inline(always)]
fn mapped_bank(view: &View, address: u16) -> u16 {
    view.board.cartridge.rom_banks[usize::from(address >> 14 & 1)]
}

impl Probe for Footprints {
    #[inline(always)]
    fn instruction(&mut self, view: &View, pc: u16, _: u8) {
        if pc < 0x8000 {
            self.note(Use::Code, mapped_bank(view, pc), pc);
        }
    }

    #[inline(always)]
    fn rom_read(&mut self, view: &View, address: u16) {
        let is_script = self.script_engine.contains(&view.instruction);
        self.note(
            if is_script { Use::Script } else { Use::Data },
            mapped_bank(view, address),
            address,
        );
    }
}
