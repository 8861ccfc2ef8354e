//! Carries each byte's tag through the instruction that is about to run.
//!
//! Moving a byte, or masking and shifting it, is no use of it. Counting with it, branching on it,
//! going through it as an address and sending it to the hardware are.

use std::ops::Range;

use framestep_gameboy::View;
use framestep_types::Location;

use super::shadow::{Kind, Shadow, Tag};
use crate::tracker::Executed;

// Registers by their number in an opcode. The flags take the place of `[hl]`.
const C: usize = 1;
const H: usize = 4;
const L: usize = 5;
const F: usize = 6;
const A: usize = 7;
const AT_HL: usize = 6;

const ZERO_FLAG: u8 = 0x80;
const CARRY_FLAG: u8 = 0x10;

#[derive(Default)]
pub(super) struct Dataflow {
    registers: [Tag; 8],
    /// The tags of what the instruction will write, in order.
    pub stores: [Tag; 2],
    /// The tag of the address that it writes through.
    pub store_pointer: Tag,
    /// It uses this, which the game never wrote.
    pub unwritten_use: Option<Tag>,
    /// It reads a variable that the stack has overwritten.
    pub read_clobbered: bool,
}

/// One instruction's way through the tags.
struct Step<'a> {
    flow: &'a mut Dataflow,
    shadow: &'a mut Shadow,
    view: &'a View<'a>,
    executed: &'a Executed,
    stack: Range<u16>,
}

impl Dataflow {
    pub fn hl(&self) -> Tag {
        self.registers[H].merge(self.registers[L])
    }

    #[inline]
    pub fn step(&mut self, shadow: &mut Shadow, view: &View, executed: &Executed, stack_top: u16) {
        let stack = executed.registers.sp..stack_top;
        Step { flow: self, shadow, view, executed, stack }.run();
    }

    /// One use of a byte is reported, and the next are not.
    pub fn forgive(&mut self, shadow: &mut Shadow, source: Location) {
        let copies = self.registers.iter_mut().filter(|tag| tag.source == Some(source));
        for tag in copies.chain(shadow.cell_mut(source).map(|cell| &mut cell.tag)) {
            tag.unwritten = 0;
        }
    }
}

impl Step<'_> {
    #[inline]
    fn run(&mut self) {
        let opcode = self.executed.instruction.opcode();
        let (middle, low) = (usize::from(opcode >> 3 & 7), usize::from(opcode & 7));
        if self.executed.instruction.is_conditional() {
            let flags = self.flow.registers[F];
            let tested = if middle & 2 == 0 { ZERO_FLAG } else { CARRY_FLAG };
            self.consume(Tag { unwritten: flags.unwritten & tested, ..flags });
        }
        match opcode {
            0x76 => {}
            0x40..0x80 => {
                let tag = self.get(low);
                self.set(middle, tag);
            }
            0x80..0xC0 => {
                let tag = self.get(low);
                self.arithmetic(middle, tag, Some(low));
            }
            ..0x40 => self.run_first_quarter(middle, low),
            _ => self.run_last_quarter(middle, low),
        }
    }

    fn run_first_quarter(&mut self, middle: usize, low: usize) {
        let high = middle & 6;
        let is_second = middle & 1 != 0;
        match low {
            0 if middle == 1 => self.flow.stores = Default::default(),
            0 => {}
            1 if is_second => {
                let sum = self.computed(self.pair(H).merge(self.pair(high)));
                self.set_pair(H, sum);
                self.flow.registers[F].unwritten &= ZERO_FLAG;
            }
            1 => self.set_pair(high, Tag::of(Kind::Constant)),
            2 => {
                let pointer = high.min(H);
                let (address, tag) = (self.address_in(pointer), self.pair(pointer));
                if is_second {
                    self.flow.registers[A] = self.load(address, tag);
                } else {
                    self.store(address, tag, self.flow.registers[A]);
                }
                if pointer == H {
                    let moved = self.computed(tag);
                    self.set_pair(H, moved);
                }
            }
            3 => {
                let moved = self.computed(self.pair(high));
                self.set_pair(high, moved);
            }
            4 | 5 => {
                let before = self.get(middle);
                let counted = self.computed(before);
                self.set(middle, counted);
                self.flow.registers[F].unwritten &= CARRY_FLAG;
            }
            6 => self.set(middle, Tag::of(Kind::Constant)),
            _ => match middle {
                ..4 => {
                    self.shift(middle, A);
                    self.flow.registers[F].unwritten &= CARRY_FLAG;
                }
                4 => self.flow.registers[A] = self.computed(self.flow.registers[A]),
                6 => self.flow.registers[F].unwritten &= ZERO_FLAG,
                _ => {}
            },
        }
    }

    fn run_last_quarter(&mut self, middle: usize, low: usize) {
        let instruction = self.executed.instruction;
        let sp = self.executed.registers.sp;
        let (address, pointer) = match instruction.named_address() {
            Some(address) => (address, Tag::of(Kind::Constant)),
            None => (0xFF00 | u16::from(self.executed.registers.c), self.flow.registers[C]),
        };
        let (high, low_half) = if middle >= 6 { (A, F) } else { (middle & 6, middle | 1) };
        match instruction.opcode() {
            0xCB => self.run_prefixed(instruction.bytes[1]),
            0xE0 | 0xE2 | 0xEA => self.store(address, pointer, self.flow.registers[A]),
            0xF0 | 0xF2 | 0xFA => self.flow.registers[A] = self.load(address, pointer),
            0xE8 => self.flow.registers[F] = Tag::default(),
            0xF8 => {
                self.set_pair(H, Tag::of(Kind::StackAddress));
                self.flow.registers[F] = Tag::default();
            }
            0xE9 | 0xF9 => self.consume(self.pair(H)),
            0xC1 | 0xD1 | 0xE1 | 0xF1 => {
                self.flow.registers[low_half] = self.load(sp, Tag::of(Kind::StackAddress));
                self.flow.registers[high] =
                    self.load(sp.wrapping_add(1), Tag::of(Kind::StackAddress));
            }
            0xC5 | 0xD5 | 0xE5 | 0xF5 => {
                self.flow.stores = [self.flow.registers[high], self.flow.registers[low_half]];
            }
            _ if low == 6 => self.arithmetic(middle, Tag::of(Kind::Constant), None),
            // Of the rest, only calls write.
            _ => self.flow.stores = [Tag::of(Kind::ReturnAddress); 2],
        }
    }

    fn run_prefixed(&mut self, opcode: u8) {
        let (middle, register) = (usize::from(opcode >> 3 & 7), usize::from(opcode & 7));
        if opcode < 0x40 {
            return self.shift(middle, register);
        }
        let tag = self.get(register);
        let bit = 1 << middle;
        if opcode < 0x80 {
            let flags = &mut self.flow.registers[F];
            flags.unwritten &= CARRY_FLAG;
            if tag.unwritten & bit != 0 {
                *flags = Tag { unwritten: flags.unwritten | ZERO_FLAG, ..tag };
            }
        } else {
            self.set(register, Tag { unwritten: tag.unwritten & !bit, ..tag });
        }
    }

    /// The operations are numbered as in an opcode: `rlc rrc rl rr sla sra swap srl`.
    fn shift(&mut self, operation: usize, register: usize) {
        let mut tag = self.get(register);
        let bits = tag.unwritten;
        let flags = self.flow.registers[F];
        let carry = u8::from(flags.unwritten & CARRY_FLAG != 0);
        let (shifted, lost) = match operation {
            0 => (bits.rotate_left(1), bits & 0x80),
            1 => (bits.rotate_right(1), bits & 1),
            2 => (bits << 1 | carry, bits & 0x80),
            3 => (bits >> 1 | carry << 7, bits & 1),
            4 => (bits << 1, bits & 0x80),
            5 => (bits >> 1 | bits & 0x80, bits & 1),
            6 => (bits.rotate_left(4), 0),
            _ => (bits >> 1, bits & 1),
        };
        if bits == 0 && shifted != 0 {
            tag = flags;
        }
        tag.kind = tag.kind.max(Kind::Computed);
        let unwritten =
            if shifted != 0 { ZERO_FLAG } else { 0 } | if lost != 0 { CARRY_FLAG } else { 0 };
        self.flow.registers[F] = Tag { unwritten, ..tag };
        self.set(register, Tag { unwritten: shifted, ..tag });
    }

    /// The operations are `add adc sub sbc and xor or cp`. With no register, the operand is a number.
    fn arithmetic(&mut self, operation: usize, operand: Tag, register: Option<usize>) {
        let flags = std::mem::take(&mut self.flow.registers[F]);
        if let 1 | 3 = operation {
            self.consume(Tag { unwritten: flags.unwritten & CARRY_FLAG, ..flags });
        }
        let both = self.flow.registers[A].merge(operand);
        match (operation, register) {
            // What these give does not depend on A.
            (2 | 3 | 5, Some(A)) => self.flow.registers[A] = Tag::default(),
            (7, Some(A)) => {}
            (7, _) => self.consume(both),
            (4..7, _) if both.unwritten != 0 => self.combine_bits(operation, operand, register),
            _ => self.flow.registers[A] = self.computed(both),
        }
    }

    #[cold]
    fn combine_bits(&mut self, operation: usize, operand: Tag, register: Option<usize>) {
        let registers = &self.executed.registers;
        let values = [registers.b, registers.c, registers.d, registers.e, registers.h, registers.l];
        let value = match register {
            None => self.executed.instruction.bytes[1],
            Some(AT_HL) => self.view.peek_mapped(self.address_in(H)),
            Some(A) => registers.a,
            Some(register) => values[register],
        };
        let (a, mine, theirs) = (registers.a, self.flow.registers[A].unwritten, operand.unwritten);
        let both = self.flow.registers[A].merge(operand);
        // A known 0 settles a bit of `and`, and a known 1 settles a bit of `or`.
        let (unwritten, result) = match operation {
            4 => (both.unwritten & (mine | a) & (theirs | value), a & value),
            5 => (both.unwritten, a ^ value),
            _ => (both.unwritten & (mine | !a) & (theirs | !value), a | value),
        };
        self.flow.registers[A] = Tag { unwritten, kind: both.kind.max(Kind::Computed), ..both };
        if unwritten != 0 && result & !unwritten == 0 {
            self.flow.registers[F] = Tag { unwritten: ZERO_FLAG, ..both };
        }
    }

    #[inline]
    fn consume(&mut self, tag: Tag) {
        if tag.unwritten != 0 {
            self.flow.unwritten_use = Some(tag);
        }
    }

    #[inline]
    fn computed(&mut self, from: Tag) -> Tag {
        self.consume(from);
        Tag { unwritten: 0, kind: from.kind.max(Kind::Computed), ..from }
    }

    /// BC, DE, HL or SP, by the number of its high half.
    #[inline]
    fn pair(&self, high: usize) -> Tag {
        match high {
            6 => Tag::of(Kind::StackAddress),
            _ => self.flow.registers[high].merge(self.flow.registers[high + 1]),
        }
    }

    #[inline]
    fn set_pair(&mut self, high: usize, tag: Tag) {
        if high < 6 {
            self.flow.registers[high..high + 2].fill(tag);
        }
    }

    #[inline]
    fn address_in(&self, high: usize) -> u16 {
        let registers = &self.executed.registers;
        u16::from_be_bytes(match high {
            0 => [registers.b, registers.c],
            2 => [registers.d, registers.e],
            _ => [registers.h, registers.l],
        })
    }

    #[inline]
    fn get(&mut self, register: usize) -> Tag {
        match register {
            AT_HL => self.load(self.address_in(H), self.pair(H)),
            _ => self.flow.registers[register],
        }
    }

    #[inline]
    fn set(&mut self, register: usize, tag: Tag) {
        match register {
            AT_HL => self.store(self.address_in(H), self.pair(H), tag),
            _ => self.flow.registers[register] = tag,
        }
    }

    fn load(&mut self, address: u16, pointer: Tag) -> Tag {
        self.consume(pointer);
        let (at, reader) = (self.view.mapped(address), self.executed.at);
        self.shadow.mark_as_data(at);
        if address < 0x8000 && pointer.kind != Kind::Constant {
            return Tag { unwritten: 0, kind: Kind::TableEntry, ..pointer };
        }
        let Some(cell) = self.shadow.cell_mut(at).filter(|_| !is_port(address)) else {
            return Tag::default();
        };
        let tag = cell.tag;
        if pointer.kind == Kind::Constant {
            cell.is_loaded_by_name = true;
            self.flow.read_clobbered |= cell.is_clobbered;
        } else if tag.source.is_some()
            && (pointer.kind == Kind::StackAddress || self.stack.contains(&address))
        {
            // Arguments and locals only pass a value on.
            return tag;
        }
        let is_local = pointer.kind == Kind::StackAddress && tag.unwritten == 0;
        let source =
            if tag.unwritten != 0 { tag.source.or(Some(at)) } else { (!is_local).then_some(at) };
        let kind = match tag.kind {
            Kind::StackAddress if is_local => tag.kind,
            Kind::ReturnAddress => tag.kind,
            _ => Kind::Computed,
        };
        Tag { unwritten: tag.unwritten, kind, source, reader }
    }

    fn store(&mut self, address: u16, pointer: Tag, tag: Tag) {
        self.consume(pointer);
        // Wave RAM and the palettes are memory behind ports.
        let is_memory = matches!(address, 0xFF30..0xFF40 | 0xFF69 | 0xFF6B);
        if address < 0x8000 || address == 0xFFFF || is_port(address) && !is_memory {
            self.consume(tag);
        }
        self.flow.stores[0] = tag;
        self.flow.store_pointer = pointer;
    }
}

#[inline]
fn is_port(address: u16) -> bool {
    (0xFF00..0xFF80).contains(&address)
}
