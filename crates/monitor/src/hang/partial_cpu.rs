//! A CPU whose registers and flags may be unknown. It keeps no time.

use framestep_gameboy::{Flow, Instruction};

/// `None` is any value.
pub(super) type Byte = Option<u8>;

pub(super) trait Bus {
    fn read(&mut self, address: u16, rom_bank: Option<u16>) -> Byte;

    fn write(&mut self, address: u16, value: Byte, rom_bank: &mut Option<u16>);
}

// Registers by their number in an opcode.
const C: usize = 1;
const H: usize = 4;
const AT_HL: usize = 6;
const A: usize = 7;
/// In place of the high half of a pair.
const SP: usize = 6;

/// The real SP is not known, so the stack is taken to hang from here, in echo RAM.
const STACK_TOP: u16 = 0xFD00;
const STACK_BYTES: u16 = 0x100;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PartialCpu {
    pub pc: u16,
    pub rom_bank: Option<u16>,
    registers: [Byte; 8],
    zero: Option<bool>,
    carry: Option<bool>,
    /// From the top down.
    stack: Vec<Byte>,
}

fn word(high: Byte, low: Byte) -> Option<u16> {
    Some(u16::from_be_bytes([high?, low?]))
}

fn halves(word: Option<u16>) -> [Byte; 2] {
    word.map_or([None; 2], |word| word.to_be_bytes().map(Some))
}

/// Methods that give `Option<()>` give `None` for what cannot be followed.
impl PartialCpu {
    pub fn at(pc: u16, rom_bank: Option<u16>) -> Self {
        Self { pc, rom_bank, registers: [None; 8], zero: None, carry: None, stack: Vec::new() }
    }

    pub fn stack_is_empty(&self) -> bool {
        self.stack.is_empty()
    }

    /// Whether the instruction will do anything.
    pub fn condition(&self, instruction: Instruction) -> Option<bool> {
        let opcode = instruction.opcode();
        if !instruction.is_conditional() {
            return Some(true);
        }
        let flag = if opcode & 0x10 == 0 { self.zero } else { self.carry };
        Some(flag? == (opcode & 0x08 != 0))
    }

    /// Runs an instruction whose condition holds. PC is past it already.
    pub fn execute(&mut self, instruction: Instruction, bus: &mut impl Bus) -> Option<()> {
        let opcode = instruction.opcode();
        let (middle, low) = (usize::from(opcode >> 3 & 7), usize::from(opcode & 7));
        match instruction.flow() {
            Flow::Jump(target) => self.pc = target,
            Flow::Call(target) => {
                self.stack.extend(halves(Some(self.pc)));
                self.pc = target;
            }
            Flow::Return => {
                let [high, low] = self.pop()?;
                self.pc = word(high, low)?;
            }
            Flow::ComputedJump => self.pc = self.pair(H)?,
            Flow::Lock => return None,
            Flow::Next => match opcode {
                0x00 | 0x76 | 0xF3 | 0xFB => {}
                0x08 | 0x10 | 0x31 => return None,
                ..0x40 => self.execute_first_quarter(instruction, middle, low, bus)?,
                0x40..0x80 => {
                    let value = self.get(low, bus);
                    self.set(middle, value, bus)?;
                }
                0x80..0xC0 => {
                    let value = self.get(low, bus);
                    self.arithmetic(middle, value, low == A);
                }
                _ => self.execute_last_quarter(instruction, middle, low, bus)?,
            },
        }
        (self.stack.len() < STACK_BYTES.into()).then_some(())
    }

    fn execute_first_quarter(
        &mut self,
        instruction: Instruction,
        middle: usize,
        low: usize,
        bus: &mut impl Bus,
    ) -> Option<()> {
        let pair = middle & 6;
        let is_second = middle & 1 != 0;
        match low {
            1 if is_second => {
                let sum =
                    self.pair(H).zip(self.pair(pair)).map(|(hl, other)| hl.overflowing_add(other));
                self.carry = sum.map(|(_, carry)| carry);
                self.set_pair(H, sum.map(|(sum, _)| sum))?;
            }
            1 => self.set_pair(pair, instruction.named_address())?,
            2 => {
                let address = self.pair(pair.min(H));
                if is_second {
                    self.registers[A] = self.load(address, bus);
                } else {
                    self.store(address, self.registers[A], bus)?;
                }
                if pair >= H {
                    self.step_pair(H, pair == SP)?;
                }
            }
            3 => self.step_pair(pair, is_second)?,
            4 | 5 => {
                let step = if low == 4 { 1 } else { -1 };
                let value = self.get(middle, bus).map(|value| value.wrapping_add_signed(step));
                self.zero = value.map(|value| value == 0);
                self.set(middle, value, bus)?;
            }
            6 => self.set(middle, Some(instruction.bytes[1]), bus)?,
            _ => match middle {
                ..4 => {
                    self.registers[A] = self.shift(middle, self.registers[A]);
                    self.zero = Some(false);
                }
                4 => (self.registers[A], self.zero, self.carry) = (None, None, None),
                5 => self.registers[A] = self.registers[A].map(|a| !a),
                6 => self.carry = Some(true),
                _ => self.carry = self.carry.map(|carry| !carry),
            },
        }
        Some(())
    }

    fn execute_last_quarter(
        &mut self,
        instruction: Instruction,
        middle: usize,
        low: usize,
        bus: &mut impl Bus,
    ) -> Option<()> {
        let operand = instruction.bytes[1];
        let address = instruction.named_address().or(word(Some(0xFF), self.registers[C]));
        let pair = middle & 6;
        match instruction.opcode() {
            0xCB => self.execute_prefixed(operand, bus)?,
            0xE0 | 0xE2 | 0xEA => self.store(address, self.registers[A], bus)?,
            0xF0 | 0xF2 | 0xFA => self.registers[A] = self.load(address, bus),
            opcode @ (0xE8 | 0xF8) => {
                let sum = self.pair(SP).map(|sp| sp.wrapping_add_signed((operand as i8).into()));
                (self.zero, self.carry) = (Some(false), None);
                self.set_pair(if opcode == 0xE8 { SP } else { H }, sum)?;
            }
            0xF9 => self.set_pair(SP, self.pair(H))?,
            0xF1 => {
                [self.registers[A], _] = self.pop()?;
                (self.zero, self.carry) = (None, None);
            }
            0xF5 => self.stack.extend([self.registers[A], None]),
            _ if low == 1 => [self.registers[pair], self.registers[pair + 1]] = self.pop()?,
            _ if low == 5 => self.stack.extend([self.registers[pair], self.registers[pair + 1]]),
            _ => self.arithmetic(middle, Some(operand), false),
        }
        Some(())
    }

    fn execute_prefixed(&mut self, opcode: u8, bus: &mut impl Bus) -> Option<()> {
        let (middle, register) = (usize::from(opcode >> 3 & 7), usize::from(opcode & 7));
        let (value, bit) = (self.get(register, bus), 1 << middle);
        let result = match opcode >> 6 {
            0 => self.shift(middle, value),
            1 => {
                self.zero = value.map(|value| value & bit == 0);
                return Some(());
            }
            2 => value.map(|value| value & !bit),
            _ => value.map(|value| value | bit),
        };
        self.set(register, result, bus)
    }

    /// The operations are `rlc rrc rl rr sla sra swap srl`.
    fn shift(&mut self, operation: usize, value: Byte) -> Byte {
        let carry = self.carry.map(u8::from);
        let result = value.and_then(|value| match operation {
            0 => Some(value.rotate_left(1)),
            1 => Some(value.rotate_right(1)),
            2 => Some(value << 1 | carry?),
            3 => Some(value >> 1 | carry? << 7),
            4 => Some(value << 1),
            5 => Some(value >> 1 | value & 0x80),
            6 => Some(value.rotate_left(4)),
            _ => Some(value >> 1),
        });
        let lost = [0x80, 1, 0x80, 1, 0x80, 1, 0, 1][operation];
        self.carry = value.map(|value| value & lost != 0);
        self.zero = result.map(|result| result == 0);
        result
    }

    /// The operations are `add adc sub sbc and xor or cp`.
    fn arithmetic(&mut self, operation: usize, operand: Byte, is_a: bool) {
        let cancels = is_a && matches!(operation, 2 | 3 | 5 | 7);
        let operands = if cancels { Some((0, 0)) } else { self.registers[A].zip(operand) };
        let carry = self.carry.map(i16::from);
        let result = operands.and_then(|(a, b)| {
            let (a, b) = (i16::from(a), i16::from(b));
            Some(match operation {
                0 => a + b,
                1 => a + b + carry?,
                3 => a - b - carry?,
                4 => a & b,
                5 => a ^ b,
                6 => a | b,
                _ => a - b,
            })
        });
        self.zero = result.map(|result| result as u8 == 0);
        self.carry = result.map(|result| result >> 8 != 0);
        if operation != 7 {
            self.registers[A] = result.map(|result| result as u8);
        }
    }

    fn pair(&self, high: usize) -> Option<u16> {
        match high {
            SP => Some(STACK_TOP - self.stack.len() as u16),
            _ => word(self.registers[high], self.registers[high + 1]),
        }
    }

    fn set_pair(&mut self, high: usize, value: Option<u16>) -> Option<()> {
        match high {
            SP => self.stack.resize(STACK_TOP.checked_sub(value?)?.min(STACK_BYTES).into(), None),
            _ => [self.registers[high], self.registers[high + 1]] = halves(value),
        }
        Some(())
    }

    fn step_pair(&mut self, high: usize, is_down: bool) -> Option<()> {
        let step = if is_down { -1 } else { 1 };
        self.set_pair(high, self.pair(high).map(|value| value.wrapping_add_signed(step)))
    }

    /// The high byte, then the low.
    fn pop(&mut self) -> Option<[Byte; 2]> {
        let low = self.stack.pop()?;
        Some([self.stack.pop()?, low])
    }

    fn get(&mut self, register: usize, bus: &mut impl Bus) -> Byte {
        if register == AT_HL { self.load(self.pair(H), bus) } else { self.registers[register] }
    }

    fn set(&mut self, register: usize, value: Byte, bus: &mut impl Bus) -> Option<()> {
        if register == AT_HL {
            return self.store(self.pair(H), value, bus);
        }
        self.registers[register] = value;
        Some(())
    }

    fn stack_byte(&mut self, address: u16) -> Option<&mut Byte> {
        self.stack.get_mut(usize::from((STACK_TOP - 1).checked_sub(address)?))
    }

    fn load(&mut self, address: Option<u16>, bus: &mut impl Bus) -> Byte {
        match address? {
            address @ 0xE000..0xFE00 => *self.stack_byte(address)?,
            address => bus.read(address, self.rom_bank),
        }
    }

    fn store(&mut self, address: Option<u16>, value: Byte, bus: &mut impl Bus) -> Option<()> {
        match address? {
            address @ 0xE000..0xFE00 => *self.stack_byte(address)? = value,
            address => bus.write(address, value, &mut self.rom_bank),
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use framestep_gameboy::{Boot, Machine, Probe, Rom, View};
    use framestep_types::{Location, Model, Registers};

    use super::*;

    const CODE: u16 = 0xFF80;

    /// The one byte that an instruction may touch.
    struct Cell(Byte);

    impl Bus for Cell {
        fn read(&mut self, _: u16, _: Option<u16>) -> Byte {
            self.0
        }

        fn write(&mut self, _: u16, value: Byte, _: &mut Option<u16>) {
            self.0 = value;
        }
    }

    /// The registers and the cell before each instruction.
    struct States(u16, Vec<(Registers, u8)>);

    impl Probe for States {
        fn instruction(&mut self, view: &View, _: u16, _: u8) {
            if self.1.len() < 2 {
                self.1.push((view.registers(), view.peek_mapped(self.0)));
            }
        }
    }

    #[test]
    fn what_it_knows_of_a_result_is_what_the_real_cpu_gives() {
        let mut random = fastrand::Rng::with_seed(1);
        let start =
            Machine::new(Arc::new(Rom::new(vec![0; 0x8000]).unwrap()), Boot::fresh(Model::Dmg))
                .unwrap();
        let on_registers =
            (0..0xC0).chain((0xC6..=0xFE).step_by(8)).map(|opcode| [opcode, 0x5A, 0xC1]);
        for bytes in on_registers.chain((0..=0xFF).map(|opcode| [0xCB, opcode, 0])) {
            let instruction = Instruction { address: CODE, bytes };
            if matches!(bytes[0], 0x08 | 0x10 | 0x31 | 0x33 | 0x39 | 0x3B | 0x76) {
                continue;
            }
            // Every pair points at the cell.
            let [a, f, low, value] = std::array::from_fn(|_| random.u8(..));
            let (high, cell) = (0xC1, Location { bank: 0, address: 0xC100 | u16::from(low) });
            let mut machine = start.clone();
            machine.poke(cell, value).unwrap();
            for (address, byte) in (CODE..).zip(bytes) {
                machine.poke(Location { bank: 0, address }, byte).unwrap();
            }
            let registers = Registers {
                a,
                f,
                b: high,
                c: low,
                d: high,
                e: low,
                h: high,
                l: low,
                sp: 0xD000,
                pc: CODE,
            };
            machine.redirect(registers, false, None);
            let mut states = States(cell.address, Vec::new());
            machine.run_traced_frame(false, &mut states);

            let known = |Registers { a, f, b, c, d, e, h, l, pc, .. }| {
                let mut registers = [b, c, d, e, h, l, 0, a].map(Some);
                registers[AT_HL] = None;
                PartialCpu {
                    registers,
                    zero: Some(f & 0x80 != 0),
                    carry: Some(f & 0x10 != 0),
                    ..PartialCpu::at(pc, None)
                }
            };
            let (mut cpu, mut bus) = (known(registers), Cell(Some(value)));
            cpu.pc = instruction.next();
            if cpu.condition(instruction).unwrap() {
                cpu.execute(instruction, &mut bus).unwrap();
            }
            let (after, cell_after) = states.1[1];
            let is_daa = bytes[0] == 0x27;
            assert!(
                cpu == known(after) && bus.0 == Some(cell_after) || is_daa,
                "{}",
                instruction.text(|_| None)
            );
        }
    }
}
