//! OAM DMA, and the CGB's VRAM DMA.

use super::{Board, NEVER};
use crate::rom::Rom;

pub(crate) const OAM_BYTES: u8 = 160;
/// A block of 16 bytes takes this many dots at either speed.
const BLOCK_DOTS: u64 = 32;

#[derive(Clone, Copy)]
pub(crate) struct OamDma {
    /// FF46.
    pub register: u8,
    /// When the transfer that was asked for takes over.
    pub starts_at: Option<u64>,
    pub transfer: Option<Transfer>,
}

/// Bytes are copied late, in bulk: before any access that could tell the difference.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub page: u8,
    pub ends_at: u64,
    pub copied: u8,
}

impl OamDma {
    pub fn idle(register: u8) -> Self {
        Self { register, starts_at: None, transfer: None }
    }

    #[inline]
    pub fn busy(&self) -> bool {
        self.starts_at.is_some() || self.transfer.is_some()
    }
}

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
    /// An HBlank began while the CPU slept. Its block moves if the CPU wakes before it ends.
    pub missed_hblank: bool,
}

impl Default for VramDma {
    fn default() -> Self {
        Self {
            source: 0,
            destination: 0,
            length: 0x7F,
            on_hblank: false,
            blocks_due: 0,
            missed_hblank: false,
        }
    }
}

impl VramDma {
    pub fn begin_hblank(&mut self, cpu_awake: bool) {
        self.missed_hblank = self.on_hblank && !cpu_awake;
        if self.on_hblank && cpu_awake {
            self.blocks_due = 1;
        }
    }

    pub fn status(&self) -> u8 {
        if self.on_hblank { self.length } else { self.length | 0x80 }
    }

    pub fn write_control(&mut self, value: u8, in_hblank: bool) {
        let was_on_hblank = std::mem::replace(&mut self.on_hblank, value & 0x80 != 0);
        self.length = value & 0x7F;
        self.blocks_due = match (self.on_hblank, was_on_hblank) {
            (true, _) => in_hblank.into(),
            (false, true) => 0,
            (false, false) => self.length + 1,
        };
    }
}

impl Board {
    pub fn start_oam_dma(&mut self, page: u8) {
        self.oam_dma.register = page;
        self.oam_dma.starts_at = Some(self.now + self.dots(2));
        self.map_wram();
        self.schedule_oam_dma();
    }

    pub fn schedule_oam_dma(&mut self) {
        let end = self.oam_dma.transfer.map_or(NEVER, |transfer| transfer.ends_at);
        self.schedule.oam_dma = end.min(self.oam_dma.starts_at.unwrap_or(NEVER));
        self.find_next_deadline();
    }

    pub fn run_oam_dma_event(&mut self) {
        let starts = self.oam_dma.starts_at.take_if(|time| *time <= self.now).is_some();
        self.oam_dma.transfer = starts.then(|| Transfer {
            page: self.oam_dma.register,
            ends_at: self.now + self.dots(OAM_BYTES.into()),
            copied: 0,
        });
        self.ppu.set_oam_taken(self.now, starts.then(|| self.dots(1)));
        self.map_wram();
        self.schedule_oam_dma();
    }

    /// How many bytes `transfer` has moved before the current cycle.
    pub fn oam_dma_progress(&self, transfer: Transfer) -> u8 {
        OAM_BYTES - self.cycles_until(transfer.ends_at).min(OAM_BYTES.into()) as u8
    }

    #[inline]
    pub fn catch_up_oam_dma(&mut self, rom: &Rom) {
        if let Some(transfer) = self.oam_dma.transfer {
            self.copy_moved_bytes(rom, transfer);
        }
    }

    #[cold]
    fn copy_moved_bytes(&mut self, rom: &Rom, transfer: Transfer) {
        let (from, to) = (transfer.copied, self.oam_dma_progress(transfer).max(transfer.copied));
        let range = usize::from(from)..usize::from(to);
        if (0xC0..0xE0).contains(&transfer.page) {
            let page = self.wram_offset(u16::from(transfer.page) << 8);
            self.ppu.oam[range.clone()].copy_from_slice(&self.wram.from(page)[range]);
        } else {
            for index in range {
                self.ppu.oam[index] = self.oam_dma_byte(rom, transfer.page, index as u8);
            }
        }
        self.oam_dma.transfer = Some(Transfer { copied: to, ..transfer });
    }

    pub fn oam_dma_byte(&self, rom: &Rom, page: u8, index: u8) -> u8 {
        match page {
            0xE0.. if self.system.cgb => 0xFF,
            0xE0.. => self.read_memory(rom, u16::from_be_bytes([page - 0x20, index])),
            _ => self.read_memory(rom, u16::from_be_bytes([page, index])),
        }
    }

    /// The byte that a running OAM DMA has on the bus that `address` is on, if it uses that bus.
    pub fn oam_dma_conflict(&self, rom: &Rom, address: u16) -> Option<u8> {
        let transfer = self.oam_dma.transfer?;
        let bus = |page: u8| match page {
            0x80..0xA0 => 0,
            0xC0.. if self.system.cgb => 1,
            _ => 2,
        };
        (address < 0xFE00 && bus((address >> 8) as u8) == bus(transfer.page))
            .then(|| self.oam_dma_byte(rom, transfer.page, self.oam_dma_progress(transfer)))
    }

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
        let handover = u64::from(dma.blocks_due == 0);
        self.now += BLOCK_DOTS + self.dots(handover);
    }
}
