//! The CPU's side of the bus. Each access costs one machine cycle, so an instruction's timing
//! follows from the order of its calls.
//!
//! ROM, WRAM and HRAM are reached in a few host instructions. For anything else the core parks
//! its registers in the board, calls out, and takes them back. Little is then alive across a
//! call, which is what lets the compiler keep the rest in host registers.

use std::hint::cold_path;

use super::{context::Context, copy};
use crate::{
    board::Board,
    cpu::{A, H, L},
    ppu::OamGlitch,
    probe::{Probe, View, Write},
};

/// The CPU while it runs. Every method is inlined, so that these fields live in host registers.
pub(super) struct Core<'a, 'b, P> {
    pub board: &'b mut Board,
    pub context: &'b mut Context<'a, P>,
    pub a: u8,
    pub hl: u16,
    /// Always below 0x10000.
    pub pc: usize,
    /// Bytes of the running instruction that PC has passed: a constant wherever it is used.
    pub fetched: u16,
    /// Machine cycles left in the slice, but for the opcode's. That one is paid when the
    /// instruction ends, where the subtraction and the test for zero are one host operation.
    credit: i32,
    /// The one of the context's banks that PC was in at the last jump.
    code: &'a [u8],
}

/// Calls a hook of the probe with a view of the running machine.
macro_rules! tell {
    ($core:ident.$hook:ident($($argument:expr),*)) => {{
        let view = $crate::probe::View {
            board: $core.board,
            rom: $core.context.rom,
            budget: $core.budget(),
            a: $core.a,
            hl: $core.hl,
            pc: $core.pc as u16,
            instruction: $core.instruction(),
        };
        $core.context.probe.$hook(&view, $($argument),*)
    }};
}
pub(super) use tell;

impl<'a, 'b, P: Probe> Core<'a, 'b, P> {
    #[inline(always)]
    pub fn new(board: &'b mut Board, context: &'b mut Context<'a, P>) -> Self {
        let mut core =
            Self { board, context, a: 0, hl: 0, pc: 0, fetched: 0, credit: 0, code: &[] };
        core.resume();
        core
    }

    #[inline(always)]
    pub fn finish(mut self) {
        self.park();
        self.board.settle();
    }

    #[inline(always)]
    pub fn park_registers(&mut self) {
        self.board.cpu.set(A, self.a);
        self.board.cpu.set_pair(H, self.hl);
    }

    #[inline(always)]
    pub fn resume_registers(&mut self) {
        (self.a, self.hl) = (self.board.cpu.get(A), self.board.cpu.pair(H));
    }

    #[inline(always)]
    fn park(&mut self) {
        self.park_registers();
        (self.board.cpu.pc, self.board.schedule.budget) = (self.pc as u16, self.budget());
    }

    #[inline(always)]
    fn resume(&mut self) {
        self.resume_registers();
        self.set_budget(self.board.schedule.budget);
        self.jump(self.board.cpu.pc);
    }

    /// Callers mark the branch that leads here as cold: the hint does not survive inlining.
    #[inline(always)]
    pub fn call_out<T>(&mut self, call: impl FnOnce(&mut Context<'a, P>, &mut Board) -> T) -> T {
        self.park();
        let result = call(self.context, self.board);
        self.resume();
        result
    }

    /// Calls the hook of a one-byte instruction that games seldom run. Unlike `tell!`, this costs
    /// the other instructions nothing, however much the hook does.
    #[inline(always)]
    pub fn tell_rarely(&mut self, hook: fn(&mut P, &View, u16)) {
        self.call_out(|context, board| {
            let view = context.view(board, 1);
            hook(context.probe, &view, view.instruction);
        });
    }

    /// Ends the slice after this instruction.
    #[inline(always)]
    pub fn yield_slice(&mut self) {
        self.board.schedule.slice_end = self.board.time_at(self.budget());
        self.set_budget(0);
    }

    #[inline(always)]
    pub fn budget(&self) -> i32 {
        self.credit - i32::from(self.fetched > 0)
    }

    #[inline(always)]
    fn set_budget(&mut self, budget: i32) {
        self.credit = budget + i32::from(self.fetched > 0);
    }

    /// Returns whether the slice has time for another.
    #[inline(always)]
    pub fn end_instruction(&mut self) -> bool {
        (self.credit, self.fetched) = (self.credit - 1, 0);
        self.credit > 0
    }

    /// Where the running instruction began. Only until it jumps.
    #[inline(always)]
    pub fn instruction(&self) -> u16 {
        (self.pc as u16).wrapping_sub(self.fetched)
    }

    #[inline(always)]
    pub fn get(&self, register: u8) -> u8 {
        match register {
            A => self.a,
            H => (self.hl >> 8) as u8,
            L => self.hl as u8,
            _ => self.board.cpu.get(register),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, register: u8, value: u8) {
        match register {
            A => self.a = value,
            H => self.hl = self.hl & 0x00FF | u16::from(value) << 8,
            L => self.hl = self.hl & 0xFF00 | u16::from(value),
            _ => self.board.cpu.set(register, value),
        }
    }

    #[inline(always)]
    pub fn jump(&mut self, target: u16) {
        self.pc = target.into();
        self.code = self.context.bank_for(target);
    }

    /// A relative jump. Within the bank, the next fetch need not wait for it to be looked up.
    #[inline(always)]
    pub fn hop(&mut self, offset: i8) {
        let target = self.pc.wrapping_add_signed(offset.into());
        if (target ^ self.pc.wrapping_sub(2)) < 0x4000 {
            self.pc = target;
        } else {
            cold_path();
            self.jump(target as u16);
        }
    }

    #[inline(always)]
    pub fn idle(&mut self) {
        self.credit -= 1;
    }

    /// A cycle in which the 16-bit counter has `address` on the bus.
    #[inline(always)]
    pub fn idle_with(&mut self, address: u16) {
        if address >> 8 == 0xFE {
            cold_path();
            self.call_out(|context, board| board.disturb_oam(context.rom));
        }
        self.idle();
    }

    #[inline(always)]
    pub fn fetch(&mut self) -> u8 {
        let fetched = self.fetched;
        let (byte, next) = match self.code.get(self.pc) {
            Some(&byte) => (byte, self.pc + 1),
            None => 'ram: {
                cold_path();
                if let Some(offset) = self.plain_wram(self.pc as u16, 0) {
                    break 'ram (self.board.wram.low[offset], self.pc + 1);
                } else if (0xFF80..0xFFFF).contains(&self.pc) {
                    break 'ram (self.board.hram[self.pc - 0xFF80], self.pc + 1);
                }
                let byte = self.call_out(|context, board| context.fetch(board, fetched));
                let next = (self.pc as u16).wrapping_add(1);
                self.code = self.context.bank_for(next);
                (byte, next.into())
            }
        };
        if fetched == 0 {
            tell!(self.instruction(self.pc as u16, byte));
        } else {
            self.idle();
        }
        (self.pc, self.fetched) = (next, fetched + 1);
        byte
    }

    #[inline(always)]
    pub fn fetch_word(&mut self) -> u16 {
        // The cast tells the compiler that the sum cannot overflow.
        let pc = self.pc as u32 as usize;
        if let Some(&[low, high]) = self.code.get(pc..pc + 2) {
            (self.pc, self.fetched, self.credit) = (self.pc + 2, self.fetched + 2, self.credit - 2);
            return u16::from_le_bytes([low, high]);
        }
        cold_path();
        u16::from_le_bytes([self.fetch(), self.fetch()])
    }

    /// After a `dec a`, runs the rounds of `dec a; jr nz` that the slice has time for. Games wait
    /// like this for every OAM DMA, and for a light one that is a third of all its instructions.
    #[inline(always)]
    pub fn finish_countdown(&mut self) {
        const LOOP: [u8; 3] = [0x3D, 0x20, 0xFD];
        let start = self.instruction();
        let code = match start.checked_sub(0xFF80) {
            Some(offset) => self.board.hram[..0x7F].get(offset.into()..),
            None => self.code.get(start.into()..),
        };
        let probe = &self.context.probe;
        if code.and_then(<[u8]>::first_chunk) != Some(&LOOP)
            || probe.may_pause(start)
            || probe.may_pause(start + 1)
        {
            return;
        }
        let before = self.a;
        if !probe.hears_instructions() {
            let rounds = (self.budget() / 4).clamp(0, before.into());
            self.credit -= 4 * rounds;
            self.a = self.board.cpu.count(before.wrapping_add(1).wrapping_sub(rounds as u8), -1);
        }
        while self.a != 0 && self.budget() > 3 {
            self.end_instruction();
            tell!(self.instruction(start + 1, LOOP[1]));
            (self.pc, self.fetched, self.credit) = (self.pc + 2, 2, self.credit - 2);

            self.end_instruction();
            self.pc -= 3;
            tell!(self.instruction(start, LOOP[0]));
            (self.pc, self.fetched) = (self.pc + 1, 1);
            self.a = self.board.cpu.count(self.a, -1);
        }
        if let rounds @ 1.. = before - self.a {
            self.call_out(|context, board| context.countdown(board, rounds));
        }
    }

    /// Before the write of a `ld (de),a`. `self.code` is empty during OAM DMA.
    #[inline(always)]
    pub fn hurry_copy(&mut self) {
        if self.context.probe.skips_copies()
            && let Some(code) = self.code.get(self.pc.wrapping_sub(2)..)
            && code.starts_with(&copy::START)
        {
            cold_path();
            self.call_out(|context, board| copy::run(board, context.rom, code));
        }
    }

    /// Where `address` is in WRAM, if it and the `more` bytes after it are plainly there.
    #[inline(always)]
    pub fn plain_wram(&self, address: u16, more: usize) -> Option<usize> {
        let offset = usize::from(address ^ 0xC000);
        (offset + more < self.board.plain_wram).then_some(offset & 0x1FFF)
    }

    #[inline(always)]
    pub fn read(&mut self, address: u16) -> u8 {
        self.read_as(address, OamGlitch::Read)
    }

    #[inline(always)]
    pub fn read_as(&mut self, address: u16, glitch: OamGlitch) -> u8 {
        let fetched = self.fetched;
        let value = if let Some(offset) = self.plain_wram(address, 0) {
            self.board.wram.low[offset]
        } else if let Some(&byte) = self.context.bank_for(address).get(usize::from(address)) {
            tell!(self.rom_read(address));
            byte
        } else {
            cold_path();
            self.call_out(|context, board| context.read(board, address, glitch, fetched))
        };
        self.idle();
        value
    }

    /// Reads FF00 plus `offset`.
    #[inline(always)]
    pub fn read_high(&mut self, offset: u8) -> u8 {
        let fetched = self.fetched;
        let value = match offset.checked_sub(0x80) {
            Some(index) => self.board.hram[usize::from(index)],
            None => {
                cold_path();
                self.call_out(|context, board| context.read_io(board, offset, fetched))
            }
        };
        self.idle();
        value
    }

    #[inline(always)]
    pub fn write(&mut self, address: u16, value: u8) {
        match self.plain_wram(address, 0) {
            Some(offset) => {
                self.board.wram.low[offset] = value;
                self.wrote(address, value);
            }
            None => {
                cold_path();
                self.write_slowly(address, value);
            }
        }
    }

    /// Writes FF00 plus `offset`.
    #[inline(always)]
    pub fn write_high(&mut self, offset: u8, value: u8) {
        let address = 0xFF00 | u16::from(offset);
        if let 0x80..=0xFE = offset {
            self.board.hram[usize::from(offset & 0x7F)] = value;
            self.wrote(address, value);
        } else {
            cold_path();
            self.write_slowly(address, value);
        }
    }

    /// Ends the cycle of a write that reached plain memory. Only an interrupt writes without
    /// having fetched anything.
    #[inline(always)]
    pub fn wrote(&mut self, address: u16, value: u8) {
        tell!(self.write(Write {
            address,
            value,
            plain: true,
            blocked: false,
            by_interrupt: self.fetched == 0
        }));
        self.idle();
    }

    #[inline(always)]
    fn write_slowly(&mut self, address: u16, value: u8) {
        let fetched = self.fetched;
        self.call_out(|context, board| context.write(board, address, value, fetched));
        self.idle();
    }
}
