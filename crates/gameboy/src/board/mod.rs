//! All the chips and memories of one console, and the wiring between them.

mod boot;
mod bus;
mod cable;
mod colours;
mod io;
mod oam_dma;
mod pocket;
mod schedule;
mod seed;
mod vram_dma;

pub(crate) use bus::Effect;
pub(crate) use cable::{Cable, MAX_LEAD_DOTS, Signal, Timed};
pub(crate) use oam_dma::{OAM_BYTES, OamDma, Transfer};
pub use schedule::Framing;
pub(crate) use schedule::{FrameEnd, NEVER, Schedule};
pub(crate) use vram_dma::VramDma;

use crate::{
    apu::Apu,
    cartridge::{Cartridge, Time},
    cpu::Cpu,
    joypad::Joypad,
    ppu::Ppu,
    serial::Serial,
    sound::SoundSink,
    timer::Timer,
    wram::Wram,
};

/// The bits of IF and IE.
pub(crate) mod irq {
    pub const VBLANK: u8 = 0x01;
    pub const STAT: u8 = 0x02;
    pub const TIMER: u8 = 0x04;
    pub const SERIAL: u8 = 0x08;
    pub const JOYPAD: u8 = 0x10;
}

/// The small registers that belong to no chip of their own.
#[derive(Clone, Copy, Default)]
pub(crate) struct System {
    /// The console is a CGB.
    pub cgb: bool,
    /// Its colour features are on: the cartridge asked for them.
    pub colour: bool,
    /// The cartridge was built for an Analogue Pocket's LCD registers.
    pub pocket: bool,
    pub double_speed: bool,
    pub speed_switch_armed: bool,
    pub interrupt_flags: u8,
    /// SVBK, in which zero selects bank 1.
    pub wram_select: u8,
    pub infrared: u8,
    /// FF72 to FF75, which do nothing.
    pub scratch: [u8; 4],
}

// The order is fixed so that what every instruction touches shares a few cache lines.
#[repr(C)]
pub(crate) struct Board {
    pub cpu: Cpu,
    /// Dots since first power-on. While the CPU runs, it is current only inside a slow access.
    pub now: u64,
    pub schedule: Schedule,
    /// How many bytes from C000 lie at the start of `wram`, with no DMA in the way.
    pub plain_wram: usize,
    pub system: System,
    pub timer: Timer,
    pub serial: Serial,
    pub joypad: Joypad,
    pub framing: Framing,
    pub oam_dma: OamDma,
    pub vram_dma: VramDma,
    /// FF80 to FFFF: the last byte is IE.
    pub hram: [u8; 0x80],
    pub cartridge: Cartridge,
    pub apu: Apu,
    /// Lent by the caller for one frame.
    pub sound: Option<SoundSink>,
    pub cable: Option<Box<Cable>>,
    pub wram: Wram,
    pub ppu: Ppu,
}

impl Board {
    /// Copies straight into the box. A derived `clone` would pass the memories through the stack.
    pub fn boxed_clone(&self) -> Box<Self> {
        let (cartridge, sound) = (self.cartridge.clone(), self.sound.clone());
        let cable = self.cable.clone();
        let (high, screen) = (self.wram.high.clone(), self.ppu.screen.clone());
        Box::write(
            Box::new_uninit(),
            Self {
                cartridge,
                sound,
                cable,
                wram: Wram { high, ..self.wram },
                ppu: self.ppu.with_screen(screen),
                ..*self
            },
        )
    }

    /// Lets clones share the memories that few steps write.
    pub fn seal(&mut self) {
        self.cartridge.ram.seal();
        self.wram.high.seal();
    }

    #[inline]
    pub fn time(&self) -> Time {
        Time { now: self.now, double_speed: self.system.double_speed }
    }

    /// A machine cycle lasts two to this power dots.
    #[inline]
    pub fn cycle_shift(&self) -> u32 {
        2 - u32::from(self.system.double_speed)
    }

    #[inline]
    pub fn dots(&self, cycles: u64) -> u64 {
        cycles << self.cycle_shift()
    }

    #[inline]
    pub fn pending_interrupts(&self) -> u8 {
        self.system.interrupt_flags & self.hram[0x7F]
    }

    #[inline]
    pub fn request_if(&mut self, requested: bool, interrupt: u8) {
        self.system.interrupt_flags |= if requested { interrupt } else { 0 };
    }

    #[inline]
    pub fn wram_bank(&self) -> u8 {
        self.system.wram_select.max(1)
    }

    /// Where an address of C000 to FDFF lies in `wram` now.
    #[inline]
    pub fn wram_offset(&self, address: u16) -> usize {
        Wram::offset(self.wram_bank().into(), address)
    }

    /// Where `address` is in WRAM's banks 2 to 7, if it is there with no DMA in the way.
    #[inline(always)]
    pub fn banked_wram(&self, address: u16) -> Option<usize> {
        (address >> 12 == 0xD && self.plain_wram == 0x1000)
            .then(|| self.wram_offset(address) - 0x2000)
    }

    pub fn map_wram(&mut self) {
        self.plain_wram = match self.wram_bank() {
            _ if self.oam_dma.busy() => 0,
            1 => 0x2000,
            _ => 0x1000,
        };
    }
}
