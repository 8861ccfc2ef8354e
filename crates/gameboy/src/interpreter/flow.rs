//! The stack, jumps and interrupts.

use std::hint::cold_path;

use super::access::{Core, tell};
use crate::{cpu::Activity, ppu::OamGlitch, probe::Probe};

// Conditions.
pub(super) const NZ: u8 = 0;
pub(super) const Z: u8 = 1;
pub(super) const NC: u8 = 2;
pub(super) const CY: u8 = 3;

impl<P: Probe> Core<'_, '_, P> {
    #[inline(always)]
    pub(super) fn pop(&mut self) -> u16 {
        let sp = self.board.cpu.sp;
        self.board.cpu.sp = sp.wrapping_add(2);
        if let Some(offset) = self.plain_wram(sp, 1) {
            self.idle();
            self.idle();
            return u16::from_le_bytes([
                self.board.wram.low[offset],
                self.board.wram.low[offset + 1],
            ]);
        }
        cold_path();
        u16::from_le_bytes([
            self.read_as(sp, OamGlitch::ReadAndStep),
            self.read(sp.wrapping_add(1)),
        ])
    }

    #[inline(always)]
    pub(super) fn push(&mut self, value: u16) {
        let (top, [low, high]) = (self.board.cpu.sp, value.to_le_bytes());
        let sp = top.wrapping_sub(2);
        self.board.cpu.sp = sp;
        if let Some(offset) = self.plain_wram(sp, 1) {
            self.idle();
            self.board.wram.low[offset..][..2].copy_from_slice(&[low, high]);
            self.wrote(top.wrapping_sub(1), high);
            self.wrote(sp, low);
        } else {
            cold_path();
            self.idle_with(top);
            self.write(top.wrapping_sub(1), high);
            self.write(sp, low);
        }
        self.pushed(sp);
    }

    #[inline(always)]
    fn pushed(&mut self, sp: u16) {
        if tell!(self.push(sp)) {
            cold_path();
            let fetched = self.fetched;
            self.call_out(|context, board| context.examine_push(board, fetched));
        }
    }

    #[inline(always)]
    pub(super) fn holds(&self, condition: u8) -> bool {
        let flag = if condition < NC { self.board.cpu.zero() } else { self.board.cpu.carry };
        flag == (condition & 1 != 0)
    }

    #[inline(always)]
    fn go_to(&mut self, target: u16) {
        tell!(self.leave(target));
        self.jump(target);
    }

    #[inline(always)]
    fn branch(&mut self, target: u16, jump: impl FnOnce(&mut Self)) {
        self.idle();
        let examine = tell!(self.jump(self.instruction(), target));
        tell!(self.leave(target));
        jump(self);
        if examine {
            cold_path();
            self.call_out(|context, board| context.examine_jump(board));
        }
    }

    #[inline(always)]
    pub(super) fn jump_relative(&mut self, taken: bool) {
        let offset = self.fetch() as i8;
        if taken {
            self.branch((self.pc as u16).wrapping_add_signed(offset.into()), |core| {
                core.hop(offset)
            });
        }
    }

    #[inline(always)]
    pub(super) fn jump_absolute(&mut self, taken: bool) {
        let target = self.fetch_word();
        if taken {
            self.branch(target, |core| core.jump(target));
        }
    }

    #[inline(always)]
    pub(super) fn jump_to_hl(&mut self) {
        tell!(self.computed_jump(self.hl));
        self.go_to(self.hl);
    }

    #[inline(always)]
    fn call(&mut self, target: u16) {
        self.push(self.pc as u16);
        tell!(self.call(target, self.board.cpu.sp));
        self.go_to(target);
    }

    #[inline(always)]
    pub(super) fn call_if(&mut self, taken: bool) {
        let target = self.fetch_word();
        if taken {
            self.call(target);
        }
    }

    #[inline(always)]
    pub(super) fn restart(&mut self, opcode: u8) {
        if opcode == 0xFF {
            cold_path();
            self.tell_rarely(P::rst38);
        }
        self.call((opcode & 0x38).into());
    }

    #[inline(always)]
    pub(super) fn ret(&mut self) {
        let target = self.pop();
        self.idle();
        tell!(self.ret(self.board.cpu.sp));
        self.go_to(target);
    }

    #[inline(always)]
    pub(super) fn ret_if(&mut self, taken: bool) {
        self.idle();
        if taken {
            self.ret();
        }
    }

    #[inline(always)]
    pub(super) fn return_from_interrupt(&mut self) {
        self.ret();
        self.board.cpu.ime = true;
        if self.board.pending_interrupts() != 0 {
            cold_path();
            self.yield_slice();
        }
    }

    #[inline(always)]
    pub(super) fn enable_interrupts(&mut self) {
        // If nothing can interrupt before the next instruction, the delay cannot be seen.
        if self.board.cpu.ime || self.budget() > 0 && self.board.pending_interrupts() == 0 {
            self.board.cpu.ime = true;
        } else {
            cold_path();
            self.board.cpu.ime_due = true;
            self.yield_slice();
        }
    }

    /// Leaves the rest of a HALT, a STOP or a lock to the frame loop.
    #[inline(always)]
    pub(super) fn suspend(&mut self, activity: Activity) {
        self.context.suspended = Some(activity);
        self.yield_slice();
    }

    /// Pushes PC and jumps to the handler of the first pending interrupt.
    #[inline(always)]
    pub fn dispatch_interrupt(&mut self) {
        let cpu = &mut self.board.cpu;
        let resume = (self.pc as u16).wrapping_sub(std::mem::take(&mut cpu.halt_bug).into());
        let (top, [low, high]) = (cpu.sp, resume.to_le_bytes());
        let sp = top.wrapping_sub(2);
        (cpu.ime, cpu.ime_due, cpu.sp) = (false, false, sp);
        self.idle();
        self.idle();
        self.idle_with(top);
        self.write(top.wrapping_sub(1), high);
        // The choice is made only now: the push may have changed IE, and then none may be left.
        self.call_out(|context, board| board.enter_bus(context.rom));
        let pending = self.board.pending_interrupts();
        self.write(sp, low);
        self.call_out(|context, board| {
            board.acknowledge(context.rom, pending & pending.wrapping_neg())
        });
        let vector = if pending == 0 { 0 } else { 0x40 + 8 * pending.trailing_zeros() as u16 };
        self.pushed(sp);
        tell!(self.interrupt(vector));
        self.jump(vector);
    }
}
