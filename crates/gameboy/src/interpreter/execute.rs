//! The instruction set.

use super::{
    access::Core,
    flow::{CY, NC, NZ, Z},
};
use crate::{
    cpu::{A, Activity, B, C, D, E, H, L, M},
    ppu::OamGlitch,
    probe::Probe,
};

/// A `match` on an opcode whose first arms are given as a grid: each row names a method and its
/// first constant, and lists the opcodes for the operands B, C, D, E, H, L, (HL) and A.
macro_rules! decode {
    ($core:ident, $opcode:ident,
     grid { $($method:ident $first:tt: $b:tt $c:tt $d:tt $e:tt $h:tt $l:tt $m:tt $a:tt;)* }
     $($arms:tt)*) => {
        match $opcode {
            $(
                $b => $core.$method::<$first, B>(),
                $c => $core.$method::<$first, C>(),
                $d => $core.$method::<$first, D>(),
                $e => $core.$method::<$first, E>(),
                $h => $core.$method::<$first, H>(),
                $l => $core.$method::<$first, L>(),
                $m => $core.$method::<$first, M>(),
                $a => $core.$method::<$first, A>(),
            )*
            $($arms)*
        }
    };
}

impl<P: Probe> Core<'_, '_, P> {
    /// Runs instructions until the budget is spent, and at least one.
    #[inline(always)]
    pub fn run(&mut self) {
        let mut opcode = self.fetch();
        if std::mem::take(&mut self.board.cpu.halt_bug) {
            self.jump(self.instruction());
        }
        loop {
            self.execute(opcode);
            if !self.end_instruction() || self.context.probe.may_pause(self.pc as u16) {
                return;
            }
            opcode = self.fetch();
        }
    }

    #[inline(always)]
    fn execute(&mut self, opcode: u8) {
        let cpu = &mut self.board.cpu;
        decode! { self, opcode,
            grid {
                count 1:      0x04 0x0C 0x14 0x1C 0x24 0x2C 0x34 0x3C;
                count {-1}:   0x05 0x0D 0x15 0x1D 0x25 0x2D 0x35 0x3D;
                load B:       0x40 0x41 0x42 0x43 0x44 0x45 0x46 0x47;
                load C:       0x48 0x49 0x4A 0x4B 0x4C 0x4D 0x4E 0x4F;
                load D:       0x50 0x51 0x52 0x53 0x54 0x55 0x56 0x57;
                load E:       0x58 0x59 0x5A 0x5B 0x5C 0x5D 0x5E 0x5F;
                load H:       0x60 0x61 0x62 0x63 0x64 0x65 0x66 0x67;
                load L:       0x68 0x69 0x6A 0x6B 0x6C 0x6D 0x6E 0x6F;
                load M:       0x70 0x71 0x72 0x73 0x74 0x75 0x76 0x77;
                load A:       0x78 0x79 0x7A 0x7B 0x7C 0x7D 0x7E 0x7F;
                arithmetic 0: 0x80 0x81 0x82 0x83 0x84 0x85 0x86 0x87;
                arithmetic 1: 0x88 0x89 0x8A 0x8B 0x8C 0x8D 0x8E 0x8F;
                arithmetic 2: 0x90 0x91 0x92 0x93 0x94 0x95 0x96 0x97;
                arithmetic 3: 0x98 0x99 0x9A 0x9B 0x9C 0x9D 0x9E 0x9F;
                arithmetic 4: 0xA0 0xA1 0xA2 0xA3 0xA4 0xA5 0xA6 0xA7;
                arithmetic 5: 0xA8 0xA9 0xAA 0xAB 0xAC 0xAD 0xAE 0xAF;
                arithmetic 6: 0xB0 0xB1 0xB2 0xB3 0xB4 0xB5 0xB6 0xB7;
                arithmetic 7: 0xB8 0xB9 0xBA 0xBB 0xBC 0xBD 0xBE 0xBF;
            }
            0x06 => self.load::<B, IMMEDIATE>(),
            0x0E => self.load::<C, IMMEDIATE>(),
            0x16 => self.load::<D, IMMEDIATE>(),
            0x1E => self.load::<E, IMMEDIATE>(),
            0x26 => self.load::<H, IMMEDIATE>(),
            0x2E => self.load::<L, IMMEDIATE>(),
            0x36 => self.load::<M, IMMEDIATE>(),
            0x3E => self.load::<A, IMMEDIATE>(),
            0xC6 => self.arithmetic::<0, IMMEDIATE>(),
            0xCE => self.arithmetic::<1, IMMEDIATE>(),
            0xD6 => self.arithmetic::<2, IMMEDIATE>(),
            0xDE => self.arithmetic::<3, IMMEDIATE>(),
            0xE6 => self.arithmetic::<4, IMMEDIATE>(),
            0xEE => self.arithmetic::<5, IMMEDIATE>(),
            0xF6 => self.arithmetic::<6, IMMEDIATE>(),
            0xFE => self.arithmetic::<7, IMMEDIATE>(),

            0x02 => self.write(self.board.cpu.pair(B), self.a),
            0x12 => { self.hurry_copy(); self.write(self.board.cpu.pair(D), self.a) }
            0x22 => { let address = self.step_hl(1); self.write(address, self.a) }
            0x32 => { let address = self.step_hl(-1); self.write(address, self.a) }
            0xEA => { let address = self.fetch_word(); self.write(address, self.a) }
            0xE0 => { let offset = self.fetch(); self.write_high(offset, self.a) }
            0xE2 => self.write_high(self.board.cpu.get(C), self.a),
            0x0A => self.load_a(self.board.cpu.pair(B), OamGlitch::Read),
            0x1A => self.load_a(self.board.cpu.pair(D), OamGlitch::Read),
            0x2A => { let address = self.step_hl(1); self.load_a(address, OamGlitch::ReadAndStep) }
            0x3A => { let address = self.step_hl(-1); self.load_a(address, OamGlitch::ReadAndStep) }
            0xFA => { let address = self.fetch_word(); self.load_a(address, OamGlitch::Read) }
            0xF0 => { let offset = self.fetch(); self.a = self.read_high(offset) }
            0xF2 => self.a = self.read_high(self.get(C)),

            0x01 => self.load_pair::<B>(),
            0x11 => self.load_pair::<D>(),
            0x21 => self.load_pair::<H>(),
            0x31 => self.load_pair::<SP>(),
            0x03 => self.step_pair::<B>(1),
            0x13 => self.step_pair::<D>(1),
            0x23 => self.step_pair::<H>(1),
            0x33 => self.step_pair::<SP>(1),
            0x0B => self.step_pair::<B>(-1),
            0x1B => self.step_pair::<D>(-1),
            0x2B => self.step_pair::<H>(-1),
            0x3B => self.step_pair::<SP>(-1),
            0x09 => self.add_pair::<B>(),
            0x19 => self.add_pair::<D>(),
            0x29 => self.add_pair::<H>(),
            0x39 => self.add_pair::<SP>(),
            0xC1 => self.pop_pair::<B>(),
            0xD1 => self.pop_pair::<D>(),
            0xE1 => self.pop_pair::<H>(),
            0xF1 => self.pop_pair::<AF>(),
            0xC5 => self.push(self.pair::<B>()),
            0xD5 => self.push(self.pair::<D>()),
            0xE5 => self.push(self.pair::<H>()),
            0xF5 => self.push(self.pair::<AF>()),
            0x08 => self.store_sp(),
            0xE8 => { self.offset_sp::<SP>(); self.idle() }
            0xF8 => self.offset_sp::<H>(),
            0xF9 => { cpu.sp = self.hl; self.idle_with(self.hl) }

            0x07 => self.a = cpu.rotate(0, self.a),
            0x0F => self.a = cpu.rotate(1, self.a),
            0x17 => self.a = cpu.rotate(2, self.a),
            0x1F => self.a = cpu.rotate(3, self.a),
            0x27 => self.a = cpu.decimal_adjust(self.a),
            0x2F => { self.a = !self.a; (cpu.subtract, cpu.half) = (true, 0x10) }
            0x37 => (cpu.subtract, cpu.half, cpu.carry) = (false, 0, true),
            0x3F => (cpu.subtract, cpu.half, cpu.carry) = (false, 0, !cpu.carry),
            0xCB => self.prefixed(),

            0x18 => self.jump_relative(true),
            0x20 => self.jump_relative(self.holds(NZ)),
            0x28 => self.jump_relative(self.holds(Z)),
            0x30 => self.jump_relative(self.holds(NC)),
            0x38 => self.jump_relative(self.holds(CY)),
            0xC3 => self.jump_absolute(true),
            0xC2 => self.jump_absolute(self.holds(NZ)),
            0xCA => self.jump_absolute(self.holds(Z)),
            0xD2 => self.jump_absolute(self.holds(NC)),
            0xDA => self.jump_absolute(self.holds(CY)),
            0xE9 => self.jump_to_hl(),
            0xCD => self.call_if(true),
            0xC4 => self.call_if(self.holds(NZ)),
            0xCC => self.call_if(self.holds(Z)),
            0xD4 => self.call_if(self.holds(NC)),
            0xDC => self.call_if(self.holds(CY)),
            0xC9 => self.ret(),
            0xC0 => self.ret_if(self.holds(NZ)),
            0xC8 => self.ret_if(self.holds(Z)),
            0xD0 => self.ret_if(self.holds(NC)),
            0xD8 => self.ret_if(self.holds(CY)),
            0xD9 => self.return_from_interrupt(),
            0xC7 | 0xCF | 0xD7 | 0xDF | 0xE7 | 0xEF | 0xF7 | 0xFF => self.restart(opcode),

            0x00 => {}
            0xF3 => cpu.ime = false,
            0xFB => self.enable_interrupts(),
            0x10 => self.suspend(Activity::Stopped),
            0xD3 | 0xDB | 0xDD | 0xE3 | 0xE4 | 0xEB | 0xEC | 0xED | 0xF4 | 0xFC | 0xFD => {
                cpu.undefined_opcode = opcode;
                self.jump(self.instruction());
                self.suspend(Activity::Locked)
            }
        }
    }

    #[inline(always)]
    fn operand<const FROM: u8>(&mut self) -> u8 {
        match FROM {
            M => self.read(self.hl),
            IMMEDIATE => self.fetch(),
            _ => self.get(FROM),
        }
    }

    #[inline(always)]
    fn store<const TO: u8>(&mut self, value: u8) {
        match TO {
            M => self.write(self.hl, value),
            _ => self.set(TO, value),
        }
    }

    #[inline(always)]
    fn load<const TO: u8, const FROM: u8>(&mut self) {
        if const { TO == M && FROM == M } {
            self.suspend(Activity::Halted);
        } else if const { TO == B && FROM == B } {
            self.tell_rarely(P::breakpoint);
        } else if const { TO == D && FROM == D } {
            self.tell_rarely(P::debug_message);
        } else {
            let value = self.operand::<FROM>();
            self.store::<TO>(value);
        }
    }

    #[inline(always)]
    fn arithmetic<const OPERATION: u8, const FROM: u8>(&mut self) {
        let value = self.operand::<FROM>();
        self.a = self.board.cpu.arithmetic::<OPERATION>(self.a, value);
    }

    #[inline(always)]
    fn count<const STEP: i8, const REGISTER: u8>(&mut self) {
        let value = self.operand::<REGISTER>();
        let result = self.board.cpu.count(value, STEP);
        self.store::<REGISTER>(result);
        if const { STEP < 0 && REGISTER == A } {
            self.finish_countdown();
        }
    }

    #[inline(always)]
    fn load_a(&mut self, address: u16, glitch: OamGlitch) {
        self.a = self.read_as(address, glitch);
    }

    /// Returns HL as it was.
    #[inline(always)]
    fn step_hl(&mut self, step: i16) -> u16 {
        let hl = self.hl;
        self.hl = hl.wrapping_add_signed(step);
        hl
    }

    #[inline(always)]
    fn prefixed(&mut self) {
        let opcode = self.fetch();
        match opcode & 7 {
            A => self.a = self.board.cpu.bit_operation(opcode, self.a),
            M => {
                let value = self.operand::<M>();
                let result = self.board.cpu.bit_operation(opcode, value);
                if opcode >> 6 != 1 {
                    self.store::<M>(result);
                }
            }
            register => {
                self.park_registers();
                let cpu = &mut self.board.cpu;
                let result = cpu.bit_operation(opcode, cpu.get(register));
                cpu.set(register, result);
                self.resume_registers();
            }
        }
    }

    #[inline(always)]
    fn pair<const PAIR: u8>(&self) -> u16 {
        let cpu = &self.board.cpu;
        match PAIR {
            SP => cpu.sp,
            H => self.hl,
            AF => u16::from_be_bytes([self.a, cpu.flags()]),
            _ => cpu.pair(PAIR),
        }
    }

    #[inline(always)]
    fn set_pair<const PAIR: u8>(&mut self, value: u16) {
        let cpu = &mut self.board.cpu;
        match PAIR {
            SP => cpu.sp = value,
            H => self.hl = value,
            AF => {
                self.a = (value >> 8) as u8;
                cpu.set_flags(value as u8);
            }
            _ => cpu.set_pair(PAIR, value),
        }
    }

    #[inline(always)]
    fn load_pair<const PAIR: u8>(&mut self) {
        let value = self.fetch_word();
        self.set_pair::<PAIR>(value);
    }

    #[inline(always)]
    fn step_pair<const PAIR: u8>(&mut self, step: i16) {
        let value = self.pair::<PAIR>();
        self.set_pair::<PAIR>(value.wrapping_add_signed(step));
        self.idle_with(value);
    }

    #[inline(always)]
    fn add_pair<const PAIR: u8>(&mut self) {
        self.hl = self.board.cpu.add_words(self.hl, self.pair::<PAIR>());
        self.idle();
    }

    #[inline(always)]
    fn offset_sp<const TO: u8>(&mut self) {
        let offset = self.fetch();
        let sum = self.board.cpu.offset_sp(offset);
        self.set_pair::<TO>(sum);
        self.idle();
    }

    #[inline(always)]
    fn store_sp(&mut self) {
        let address = self.fetch_word();
        for (offset, byte) in (0..).zip(self.board.cpu.sp.to_le_bytes()) {
            self.write(address.wrapping_add(offset), byte);
        }
    }

    #[inline(always)]
    fn pop_pair<const PAIR: u8>(&mut self) {
        let value = self.pop();
        self.set_pair::<PAIR>(value);
    }
}

/// An operand in the byte after the opcode.
const IMMEDIATE: u8 = 8;
// Pairs that are not named by their high half.
const SP: u8 = 6;
const AF: u8 = 7;
