//! The CGB's VRAM DMA, all at once or a block in each HBlank.

use super::Board;
use crate::rom::Rom;

/// A block of 16 bytes takes this many dots at either speed.
const BLOCK_DOTS: u64 = 32;

#[derive(Clone, Copy)]
pub(crate) struct VramDma {
    pub source: u16,
    pub destination: u16,
    /// The low bits of HDMA5: blocks left, less one.
    pub length: u8,
    /// A block moves at each HBlank.
    pub on_hblank: bool,
    /// Blocks to move before the CPU goes on.
    pub blocks_due: u8,
    /// The CPU fell asleep in an HBlank, so waking in one starts no block.
    pub slept_in_hblank: bool,
}

impl Default for VramDma {
    fn default() -> Self {
        Self {
            source: 0,
            destination: 0,
            length: 0x7F,
            on_hblank: false,
            blocks_due: 0,
            slept_in_hblank: false,
        }
    }
}

impl VramDma {
    pub fn begin_hblank(&mut self) {
        self.blocks_due = 1;
    }

    pub fn status(&self) -> u8 {
        if self.on_hblank { self.length } else { self.length | 0x80 }
    }

    pub fn write_control(&mut self, value: u8, in_hblank: bool) {
        let was_on_hblank = std::mem::replace(&mut self.on_hblank, value & 0x80 != 0);
        self.length = value & 0x7F;
        self.blocks_due = match (self.on_hblank, was_on_hblank) {
            (true, false) => in_hblank.into(),
            (_, true) => self.blocks_due,
            (false, false) => self.length + 1,
        };
    }
}

impl Board {
    /// Moves one block of a VRAM DMA while the CPU waits.
    pub fn move_vram_block(&mut self, rom: &Rom) {
        self.catch_up_oam_dma(rom);
        let VramDma { source, destination, .. } = self.vram_dma;
        let block: [u8; 16] = std::array::from_fn(|index| match source {
            0x8000..0xA000 | 0xE000.. => 0xFF,
            _ => self.read_memory(rom, source | index as u16),
        });
        if !self.ppu.vram_locked(self.now, true) {
            let offset = self.ppu.vram_offset(destination);
            self.ppu.vram[offset..][..16].copy_from_slice(&block);
        }
        let dma = &mut self.vram_dma;
        dma.source = source.wrapping_add(16);
        dma.destination = destination.wrapping_add(16);
        dma.length = dma.length.wrapping_sub(1) & 0x7F;
        dma.blocks_due -= 1;
        if dma.length == 0x7F || dma.destination == 0 {
            (dma.on_hblank, dma.blocks_due) = (false, 0);
        }
        // After a HALT that it upset, the next opcode has been fetched already.
        let handover = u64::from(dma.blocks_due == 0 && !self.cpu.halt_bug);
        self.now += BLOCK_DOTS + self.dots(handover);
    }
}
