//! OAM DMA, and what becomes of a CPU that uses a bus which it holds.

use super::{Board, NEVER};
use crate::rom::Rom;

pub(crate) const OAM_BYTES: u8 = 160;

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

/// What answers the CPU.
pub(super) enum Reached {
    Memory(u16),
    /// An OAM DMA holds the bus, with this byte on it.
    Dma(u8),
}

#[derive(PartialEq)]
enum Bus {
    Video,
    Cartridge,
    /// A CGB's WRAM has data lines of its own.
    Work,
}

impl Board {
    pub fn start_oam_dma(&mut self, page: u8) {
        self.oam_dma.register = page;
        // A transfer that is running reads the new page until it is restarted.
        self.oam_dma.transfer.iter_mut().for_each(|transfer| transfer.page = page);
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
        if transfer.ends_at == NEVER {
            return transfer.copied;
        }
        OAM_BYTES - self.cycles_until(transfer.ends_at).min(OAM_BYTES.into()) as u8
    }

    #[inline]
    pub fn catch_up_oam_dma(&mut self, rom: &Rom) {
        if let Some(transfer) = self.oam_dma.transfer {
            self.copy_moved_bytes(rom, transfer, self.oam_dma_progress(transfer));
        }
    }

    #[cold]
    fn copy_moved_bytes(&mut self, rom: &Rom, transfer: Transfer, to: u8) {
        let (from, to) = (transfer.copied, to.clamp(transfer.copied, OAM_BYTES));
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

    fn bus_of(&self, page: u8) -> Bus {
        match page {
            0x80..0xA0 => Bus::Video,
            0xC0.. if self.system.cgb => Bus::Work,
            _ => Bus::Cartridge,
        }
    }

    /// Settles a CPU access, which is a write if it has a value, with a running OAM DMA.
    #[inline]
    pub(super) fn meet_oam_dma(&mut self, rom: &Rom, address: u16, value: Option<u8>) -> Reached {
        match self.oam_dma.transfer {
            Some(transfer) => self.share_bus(rom, transfer, address, value),
            None => Reached::Memory(address),
        }
    }

    /// The rules are those of Gambatte's `oamdma` tests.
    #[cold]
    fn share_bus(
        &mut self,
        rom: &Rom,
        transfer: Transfer,
        address: u16,
        value: Option<u8>,
    ) -> Reached {
        // The DMA reads early in the cycle, before a write can switch its bank.
        let index = self.oam_dma_progress(transfer);
        self.copy_moved_bytes(rom, transfer, index + 1);
        if address >= 0xFE00 {
            return Reached::Memory(address);
        }
        let source =
            if transfer.page >= 0xE0 { Bus::Cartridge } else { self.bus_of(transfer.page) };
        match self.bus_of((address >> 8) as u8) {
            bus if bus == source => {}
            // The DMA drives the address line that picks between WRAM's halves.
            Bus::Work if source == Bus::Cartridge => {
                return Reached::Memory(address & 0xCFFF | u16::from(transfer.page & 0x10) << 8);
            }
            _ => return Reached::Memory(address),
        }
        let cell = &mut self.ppu.oam[usize::from(index)];
        let byte = *cell;
        *cell = match (source, value) {
            (Bus::Video, _) if self.system.cgb => 0,
            (Bus::Work, _) | (_, None) => byte,
            // A DMG's WRAM pulls bits low against the CPU, where ROM and VRAM give way.
            (_, Some(value)) if !self.system.cgb && transfer.page >= 0xC0 => byte & value,
            (_, Some(value)) => value,
        };
        Reached::Dma(byte)
    }

    /// An OAM DMA runs on the CPU's clock, and so stands still from the cycle after the CPU
    /// falls asleep (Gambatte's `oamdma_late_halt`).
    pub fn pause_oam_dma(&mut self, rom: &Rom) {
        let Some(transfer) = self.oam_dma.transfer else { return };
        let moved = self.oam_dma_progress(transfer) + 1;
        if moved < OAM_BYTES {
            self.copy_moved_bytes(rom, transfer, moved);
            self.oam_dma.transfer.iter_mut().for_each(|transfer| transfer.ends_at = NEVER);
            self.schedule_oam_dma();
        }
    }

    pub fn resume_oam_dma(&mut self) {
        let Some(transfer @ Transfer { ends_at: NEVER, copied, .. }) = self.oam_dma.transfer else {
            return;
        };
        let ends_at = self.now + self.dots((OAM_BYTES - copied).into());
        self.oam_dma.transfer = Some(Transfer { ends_at, ..transfer });
        let (pace, length) = (self.dots(1), self.dots(OAM_BYTES.into()));
        if let Some(taken) = &mut self.ppu.oam_taken {
            (taken.since, taken.pace) = (ends_at.wrapping_sub(length), pace);
        }
        self.schedule_oam_dma();
    }
}
