//! The state that the boot ROM leaves at the cartridge's entry point.

use framestep_types::{Model, Registers};

use super::{Board, Framing, NEVER, OamDma, Schedule, System, VramDma, colours, irq};
use crate::{
    apu::Apu,
    cartridge::Cartridge,
    cpu::Cpu,
    ppu::Ppu,
    rom::{ColourMode, LOGO, Rom},
    timer::{Overflow, Timer},
    wram::Wram,
};

/// The ® beside the logo.
const REGISTERED_MARK: [u8; 8] = [0x3C, 0x42, 0xB9, 0xA5, 0xB9, 0xA5, 0x42, 0x3C];
/// A CGB leaves the logo in the map for the two games with these title sums, which animate it.
const KEEPS_LOGO: [u8; 2] = [0x43, 0x58];

impl Board {
    pub fn power_on(rom: &Rom, model: Model, now: u64) -> Box<Self> {
        let cgb = model == Model::Cgb;
        let colour = cgb && rom.info().colour != ColourMode::DmgOnly;
        let ([a, f, b, c, d, e, h, l], divider, (line, dot)) = match (cgb, colour) {
            (false, _) => {
                let f = if rom.header()[0x14D] == 0 { 0x80 } else { 0xB0 };
                ([0x01, f, 0, 0x13, 0, 0xD8, 0x01, 0x4D], 0xABCC, (153, 400))
            }
            (true, false) => {
                let b = colours::title_sum(rom);
                let [h, l] = if KEEPS_LOGO.contains(&b) { [0x99, 0x1A] } else { [0, 0x7C] };
                ([0x11, 0x80, b, 0, 0, 0x08, h, l], 0x2678, (148, 356))
            }
            (true, true) => ([0x11, 0x80, 0, 0, 0xFF, 0x56, 0, 0x0D], 0x1EA0, (144, 168)),
        };
        let mut board = Box::new(Self {
            cpu: Cpu::new(Registers { a, f, b, c, d, e, h, l, sp: 0xFFFE, pc: 0x100 }),
            now,
            schedule: Schedule { pause_at: NEVER, cable: NEVER, ..Schedule::default() },
            plain_wram: 0,
            system: System {
                cgb,
                colour,
                pocket: rom.is_for_pocket(),
                interrupt_flags: irq::VBLANK,
                ..System::default()
            },
            cartridge: Cartridge::new(rom),
            timer: Timer {
                divider,
                counter: 0,
                modulo: 0,
                control: 0,
                overflow: Overflow::None,
                synced: now,
            },
            serial: Default::default(),
            joypad: Default::default(),
            framing: Framing::VBlank,
            oam_dma: OamDma::idle(if cgb { 0 } else { 0xFF }),
            vram_dma: VramDma::default(),
            hram: [0; 0x80],
            apu: Apu::after_boot(cgb, now),
            sound: None,
            cable: None,
            wram: Wram::new(colour),
            ppu: Ppu::new(cgb, colour),
        });
        board.ppu.resume_at(now, line, dot);
        board.draw_logo(rom);
        board.load_palettes(rom);
        board.rebuild_schedule();
        board
    }

    /// Turns a fresh board into what PyBoy 2.8's own boot ROM leaves, but for its logo. Games seed
    /// their random numbers from these values.
    pub fn start_as_pyboy(&mut self) {
        let ([a, f, b, c, d, e, h, l], divider, dot) = match (self.system.cgb, self.system.colour) {
            (false, _) => ([0x01, 0xD0, 0, 0x13, 0, 0x8F, 0, 0x87], 0xC6E0, 112),
            (true, false) => ([0x11, 0x80, 0, 0, 0, 0x08, 0, 0x7C], 0xC72C, 188),
            (true, true) => ([0x11, 0x80, 0, 0, 0, 0x08, 0, 0x7C], 0xC71C, 172),
        };
        self.framing = Framing::PyBoy;
        self.cpu = Cpu::new(Registers { a, f, b, c, d, e, h, l, sp: 0xFFFE, pc: 0x100 });
        (self.timer.divider, self.joypad.select, self.serial.data) = (divider, 0x30, 0xFF);
        self.ppu.vram.fill(0);
        let blank = self.cartridge.missing_ram_bits();
        self.cartridge.ram.get_mut().fill(blank);
        self.ppu.resume_at(self.now, 145, dot);
        self.rebuild_schedule();
    }

    /// The header's logo at twice its size, in tiles 1 to 24, and the mark in tile 25.
    fn draw_logo(&mut self, rom: &Rom) {
        let widen = |nibble: u8| (0..4).map(|bit| (nibble >> bit & 1) * (3 << (2 * bit))).sum();
        let logo = rom.header()[LOGO].iter().flat_map(|byte| [byte >> 4, byte & 0x0F]);
        let rows = logo.flat_map(|nibble| [widen(nibble); 2]).chain(REGISTERED_MARK);
        for (cell, row) in self.ppu.vram[0x10..].iter_mut().step_by(2).zip(rows) {
            *cell = row;
        }
        if !self.system.cgb || !self.system.colour && KEEPS_LOGO.contains(&colours::title_sum(rom))
        {
            for column in 0..12 {
                self.ppu.vram[0x1904 + usize::from(column)] = 1 + column;
                self.ppu.vram[0x1924 + usize::from(column)] = 13 + column;
            }
            self.ppu.vram[0x1910] = 25;
        }
    }

    fn load_palettes(&mut self, rom: &Rom) {
        let bytes = |colours: [u16; 4]| colours.map(u16::to_le_bytes).concat();
        let [background, objects] = &mut self.ppu.palettes;
        if self.system.colour {
            background.copy_from_slice(&bytes([0x7FFF; 4]).repeat(8));
        } else if self.system.cgb {
            let [tiles, first, second] = colours::palettes(rom).map(bytes);
            background[..8].copy_from_slice(&tiles);
            objects[..16].copy_from_slice(&[first, second].concat());
            self.ppu.registers.palette_index = [0x88, 0x90];
        }
    }
}
