//! The CPU's side of the bus. Each access costs one machine cycle, so an instruction's timing
//! follows from the order of its calls.

use super::Activity;
use crate::{
    board::Board,
    bus::Effect,
    ppu::OamGlitch,
    probe::{Probe, View, Write},
    rom::Rom,
};

/// The CPU while it runs. Every method is inlined, so that these fields live in host registers.
pub(super) struct Core<'a, P> {
    pub board: &'a mut Board,
    pub rom: &'a Rom,
    pub probe: &'a mut P,
    pub pc: u16,
    /// Where the running instruction began.
    pub instruction: u16,
    /// Machine cycles left in the slice.
    pub budget: i32,
    /// What the last instruction asked for in place of running on.
    pub suspended: Option<Activity>,
    /// The mapped ROM banks, indexed by address. Both are empty while OAM DMA may hold the bus.
    banks: [&'a [u8]; 2],
    /// The one of `banks` that PC was in at the last jump.
    code: &'a [u8],
}

/// Calls a hook of the probe with a view of the running machine.
macro_rules! tell {
    ($core:ident.$hook:ident($($argument:expr),*)) => {{
        let view = $crate::probe::View {
            board: $core.board,
            rom: $core.rom,
            budget: $core.budget,
            pc: $core.pc,
            instruction: $core.instruction,
        };
        $core.probe.$hook(&view, $($argument),*)
    }};
}
pub(super) use tell;

impl<'a, P: Probe> Core<'a, P> {
    #[inline(always)]
    pub fn new(board: &'a mut Board, rom: &'a Rom, probe: &'a mut P) -> Self {
        let (pc, budget) = (board.cpu.pc, board.schedule.budget);
        let mut core = Self {
            board,
            rom,
            probe,
            pc,
            instruction: pc,
            budget,
            suspended: None,
            banks: [&[]; 2],
            code: &[],
        };
        core.map_rom();
        core
    }

    #[inline(always)]
    pub fn finish(self) -> Option<Activity> {
        self.board.cpu.pc = self.pc;
        self.board.settle(self.budget);
        self.suspended
    }

    /// Ends the slice after this instruction.
    #[inline(always)]
    pub fn yield_slice(&mut self) {
        self.board.settle(self.budget);
        self.board.set_budget(0);
        self.budget = 0;
    }

    #[inline(always)]
    fn map_rom(&mut self) {
        self.banks = if self.board.oam_dma.busy() {
            [&[]; 2]
        } else {
            self.rom.windows(self.board.cartridge.rom_banks)
        };
        self.jump(self.pc);
    }

    #[inline(always)]
    fn bank_for(&self, address: u16) -> &'a [u8] {
        if address < 0x4000 { self.banks[0] } else { self.banks[1] }
    }

    #[inline(always)]
    pub fn jump(&mut self, target: u16) {
        self.pc = target;
        self.code = self.bank_for(target);
    }

    #[inline(always)]
    pub fn idle(&mut self) {
        self.budget -= 1;
    }

    /// A cycle in which the 16-bit counter has `address` on the bus.
    #[inline(always)]
    pub fn idle_with(&mut self, address: u16) {
        if address >> 8 == 0xFE {
            self.board.disturb_oam(self.rom, self.budget);
        }
        self.idle();
    }

    #[inline(always)]
    pub fn fetch_opcode(&mut self) -> u8 {
        let pc = self.pc;
        self.instruction = pc;
        let opcode = match self.code.get(usize::from(pc)) {
            Some(&opcode) => opcode,
            None => {
                std::hint::cold_path();
                if matches!(pc, 0x8000..0xC000 | 0xE000..0xFF80 | 0xFFFF) {
                    tell!(self.stray_fetch(pc));
                }
                self.jump(pc);
                self.board.fetch(self.rom, self.budget, pc)
            }
        };
        tell!(self.instruction(pc, opcode));
        self.pc = pc.wrapping_add(1);
        self.idle();
        opcode
    }

    #[inline(always)]
    pub fn fetch(&mut self) -> u8 {
        let byte = match self.code.get(usize::from(self.pc)) {
            Some(&byte) => byte,
            None => self.board.fetch(self.rom, self.budget, self.pc),
        };
        self.pc = self.pc.wrapping_add(1);
        self.idle();
        byte
    }

    #[inline(always)]
    pub fn fetch_word(&mut self) -> u16 {
        u16::from_le_bytes([self.fetch(), self.fetch()])
    }

    #[inline(always)]
    pub fn read(&mut self, address: u16) -> u8 {
        self.read_as(address, OamGlitch::Read)
    }

    #[inline(always)]
    pub fn read_as(&mut self, address: u16, glitch: OamGlitch) -> u8 {
        let offset = address.wrapping_sub(0xC000);
        let value = if offset < self.board.plain_wram {
            self.board.wram[usize::from(offset & 0x1FFF)]
        } else if let Some(&byte) = self.bank_for(address).get(usize::from(address)) {
            byte
        } else {
            self.read_slowly(address, glitch)
        };
        self.idle();
        value
    }

    /// Reads FF00 plus `offset`.
    #[inline(always)]
    pub fn read_high(&mut self, offset: u8) -> u8 {
        let value = match offset.checked_sub(0x80) {
            Some(index) => self.board.hram[usize::from(index)],
            None => self.read_slowly(0xFF00 | u16::from(offset), OamGlitch::Read),
        };
        self.idle();
        value
    }

    #[inline(always)]
    fn read_slowly(&mut self, address: u16, glitch: OamGlitch) -> u8 {
        std::hint::cold_path();
        let value = self.board.read(self.rom, self.budget, address, glitch);
        if address == 0xFF00 {
            tell!(self.pad_read());
        } else if address >> 13 == 5 && !self.board.cartridge.registers.ram_enabled {
            tell!(self.disabled_cartridge_ram(address, false));
        }
        value
    }

    #[inline(always)]
    pub fn write(&mut self, address: u16, value: u8) {
        self.write_as(address, value, false);
    }

    #[inline(always)]
    pub fn write_as(&mut self, address: u16, value: u8, by_interrupt: bool) {
        let write = Write { address, value, blocked: false, by_interrupt };
        let offset = address.wrapping_sub(0xC000);
        if offset < self.board.plain_wram {
            self.board.wram[usize::from(offset & 0x1FFF)] = value;
            tell!(self.write(write));
        } else {
            self.write_slowly(write);
        }
        self.idle();
    }

    /// Writes FF00 plus `offset`.
    #[inline(always)]
    pub fn write_high(&mut self, offset: u8, value: u8) {
        let address = 0xFF00 | u16::from(offset);
        let write = Write { address, value, blocked: false, by_interrupt: false };
        if let 0x80..=0xFE = offset {
            self.board.hram[usize::from(offset & 0x7F)] = value;
            tell!(self.write(write));
        } else {
            self.write_slowly(write);
        }
        self.idle();
    }

    #[inline(always)]
    fn write_slowly(&mut self, write: Write) {
        std::hint::cold_path();
        let effect = self.board.write(self.rom, self.budget, write.address, write.value);
        self.budget = self.board.schedule.budget;
        tell!(self.write(Write { blocked: effect == Effect::Blocked, ..write }));
        if effect != Effect::None {
            let Self { pc, instruction, budget, rom, .. } = *self;
            let view = View { board: self.board, rom, budget, pc, instruction };
            report(self.probe, &view, effect, write.address);
            self.map_rom();
        }
    }
}

#[inline]
fn report<P: Probe>(probe: &mut P, view: &View, effect: Effect, address: u16) {
    match effect {
        Effect::None | Effect::Blocked | Effect::OamDmaStarted => {}
        Effect::DisabledRam => probe.disabled_cartridge_ram(view, address, true),
        Effect::BankSwitch => probe.bank_switch(view, view.bank_at(0x4000)),
        Effect::LcdOn => probe.lcd_on(view),
        Effect::LcdOffInVblank => probe.lcd_off(view, true),
        Effect::LcdOffWhileDrawing => probe.lcd_off(view, false),
        Effect::SerialSent => probe.serial(view, view.board.serial.data),
    }
}
