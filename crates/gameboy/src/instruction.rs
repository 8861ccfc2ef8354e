//! What an instruction is, without running it: its length, where it goes, what it reads, its text.

use framestep_types::Registers;

use crate::View;

/// One instruction's bytes at an address.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Instruction {
    pub address: u16,
    /// Those past its length mean nothing.
    pub bytes: [u8; 3],
}

/// Where the CPU goes after an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    Jump(u16),
    /// `call` or `rst`.
    Call(u16),
    /// `ret` or `reti`.
    Return,
    /// `jp hl`.
    ComputedJump,
    /// An undefined opcode.
    Lock,
}

const REGISTERS: [&str; 8] = ["b", "c", "d", "e", "h", "l", "[hl]", "a"];
const PAIRS: [&str; 4] = ["bc", "de", "hl", "sp"];
const STACK_PAIRS: [&str; 4] = ["bc", "de", "hl", "af"];
const POINTERS: [&str; 4] = ["[bc]", "[de]", "[hl+]", "[hl-]"];
const CONDITIONS: [&str; 4] = ["nz", "z", "nc", "c"];
const ARITHMETIC: [&str; 8] = ["add", "adc", "sub", "sbc", "and", "xor", "or", "cp"];
const ON_A: [&str; 8] = ["rlca", "rrca", "rla", "rra", "daa", "cpl", "scf", "ccf"];
const SHIFTS: [&str; 8] = ["rlc", "rrc", "rl", "rr", "sla", "sra", "swap", "srl"];

impl Instruction {
    pub fn read(address: u16, peek: impl Fn(u16) -> u8) -> Self {
        let mut instruction = Self { address, bytes: [peek(address), 0, 0] };
        for index in 1..instruction.length() {
            instruction.bytes[usize::from(index)] = peek(address.wrapping_add(index));
        }
        instruction
    }

    #[inline]
    pub fn opcode(self) -> u8 {
        self.bytes[0]
    }

    #[inline]
    pub fn length(self) -> u16 {
        match self.opcode() {
            0x08 | 0xC3 | 0xCD | 0xEA | 0xFA => 3,
            0x10 | 0x18 | 0xCB | 0xE0 | 0xE8 | 0xF0 | 0xF8 => 2,
            opcode if opcode & 0xCF == 0x01 || matches!(opcode & 0xE7, 0xC2 | 0xC4) => 3,
            opcode if matches!(opcode & 0xC7, 0x06 | 0xC6) || opcode & 0xE7 == 0x20 => 2,
            _ => 1,
        }
    }

    /// The address of the instruction that follows it in memory.
    #[inline]
    pub fn next(self) -> u16 {
        self.address.wrapping_add(self.length())
    }

    #[inline]
    fn word(self) -> u16 {
        u16::from_le_bytes([self.bytes[1], self.bytes[2]])
    }

    /// For a conditional instruction, where it goes if the condition holds.
    #[inline]
    pub fn flow(self) -> Flow {
        match self.opcode() {
            0x18 | 0x20 | 0x28 | 0x30 | 0x38 => {
                Flow::Jump(self.next().wrapping_add_signed((self.bytes[1] as i8).into()))
            }
            0xC3 | 0xC2 | 0xCA | 0xD2 | 0xDA => Flow::Jump(self.word()),
            0xCD | 0xC4 | 0xCC | 0xD4 | 0xDC => Flow::Call(self.word()),
            0xC9 | 0xD9 | 0xC0 | 0xC8 | 0xD0 | 0xD8 => Flow::Return,
            0xE9 => Flow::ComputedJump,
            0xD3 | 0xDB | 0xDD | 0xE3 | 0xE4 | 0xEB | 0xEC | 0xED | 0xF4 | 0xFC | 0xFD => {
                Flow::Lock
            }
            opcode if opcode & 0xC7 == 0xC7 => Flow::Call((opcode & 0x38).into()),
            _ => Flow::Next,
        }
    }

    #[inline]
    pub fn is_conditional(self) -> bool {
        matches!(self.opcode() & 0xE7, 0x20 | 0xC0 | 0xC2 | 0xC4)
    }

    /// The address of data that its own bytes give: `[wScore]`, `[hFlag]`, or `wScore` loaded into
    /// a pair.
    #[inline]
    pub fn named_address(self) -> Option<u16> {
        match self.opcode() {
            0x01 | 0x11 | 0x21 | 0x31 | 0x08 | 0xEA | 0xFA => Some(self.word()),
            0xE0 | 0xF0 => Some(0xFF00 | u16::from(self.bytes[1])),
            _ => None,
        }
    }

    /// The byte of data that it reads, given the registers before it. Pops do not count.
    #[inline]
    pub fn reads(self, registers: &Registers) -> Option<u16> {
        let Registers { b, c, d, e, h, l, .. } = *registers;
        let hl = u16::from_be_bytes([h, l]);
        match self.opcode() {
            0x0A => Some(u16::from_be_bytes([b, c])),
            0x1A => Some(u16::from_be_bytes([d, e])),
            0x2A | 0x3A | 0x34 | 0x35 => Some(hl),
            0xF0 | 0xFA => self.named_address(),
            0xF2 => Some(0xFF00 | u16::from(c)),
            0x76 => None,
            0xCB => (self.bytes[1] & 7 == 6).then_some(hl),
            opcode @ 0x40..0xC0 => (opcode & 7 == 6).then_some(hl),
            _ => None,
        }
    }

    /// In RGBDS's syntax. `name` gives the symbol for an address, if there is one.
    pub fn text(self, name: impl Fn(u16) -> Option<String>) -> String {
        let opcode = self.opcode();
        let named = |address: u16| name(address).unwrap_or_else(|| format!("${address:04X}"));
        let (middle, low) = (usize::from(opcode >> 3 & 7), usize::from(opcode & 7));
        let pair = middle / 2;
        let byte = self.bytes[1];
        let data = || named(self.named_address().unwrap_or_default());
        let condition = match self.is_conditional() {
            true => format!("{}, ", CONDITIONS[middle & 3]),
            false => String::new(),
        };
        match (self.flow(), opcode) {
            (Flow::Lock, _) => format!("db ${opcode:02X}"),
            (Flow::ComputedJump, _) => "jp hl".into(),
            (Flow::Jump(target), ..0x40) => format!("jr {condition}{}", named(target)),
            (Flow::Jump(target), _) => format!("jp {condition}{}", named(target)),
            (Flow::Call(target), _) if low == 7 => format!("rst ${target:02X}"),
            (Flow::Call(target), _) => format!("call {condition}{}", named(target)),
            (Flow::Return, 0xC9) => "ret".into(),
            (Flow::Return, 0xD9) => "reti".into(),
            (Flow::Return, _) => format!("ret {}", CONDITIONS[middle]),
            (_, 0x00) => "nop".into(),
            (_, 0x08) => format!("ld [{}], sp", data()),
            (_, 0x10) => "stop".into(),
            (_, 0x76) => "halt".into(),
            (_, ..0x40) => match (low, middle & 1) {
                (1, 0) => format!("ld {}, {}", PAIRS[pair], data()),
                (1, _) => format!("add hl, {}", PAIRS[pair]),
                (2, 0) => format!("ld {}, a", POINTERS[pair]),
                (2, _) => format!("ld a, {}", POINTERS[pair]),
                (3, 0) => format!("inc {}", PAIRS[pair]),
                (3, _) => format!("dec {}", PAIRS[pair]),
                (4, _) => format!("inc {}", REGISTERS[middle]),
                (5, _) => format!("dec {}", REGISTERS[middle]),
                (6, _) => format!("ld {}, ${byte:02X}", REGISTERS[middle]),
                _ => ON_A[middle].into(),
            },
            (_, ..0x80) => format!("ld {}, {}", REGISTERS[middle], REGISTERS[low]),
            (_, ..0xC0) => format!("{} a, {}", ARITHMETIC[middle], REGISTERS[low]),
            (_, 0xCB) => prefixed_text(byte),
            (_, 0xE0) => format!("ldh [{}], a", data()),
            (_, 0xF0) => format!("ldh a, [{}]", data()),
            (_, 0xE2) => "ldh [c], a".into(),
            (_, 0xF2) => "ldh a, [c]".into(),
            (_, 0xEA) => format!("ld [{}], a", data()),
            (_, 0xFA) => format!("ld a, [{}]", data()),
            (_, 0xE8) => format!("add sp, {}", byte as i8),
            (_, 0xF8) => format!("ld hl, sp{:+}", byte as i8),
            (_, 0xF9) => "ld sp, hl".into(),
            (_, 0xF3) => "di".into(),
            (_, 0xFB) => "ei".into(),
            _ if low == 1 => format!("pop {}", STACK_PAIRS[pair & 3]),
            _ if low == 5 => format!("push {}", STACK_PAIRS[pair & 3]),
            _ => format!("{} a, ${byte:02X}", ARITHMETIC[middle]),
        }
    }
}

fn prefixed_text(opcode: u8) -> String {
    let (middle, register) = (usize::from(opcode >> 3 & 7), REGISTERS[usize::from(opcode & 7)]);
    match opcode >> 6 {
        0 => format!("{} {register}", SHIFTS[middle]),
        1 => format!("bit {middle}, {register}"),
        2 => format!("res {middle}, {register}"),
        _ => format!("set {middle}, {register}"),
    }
}

impl View<'_> {
    /// The instruction at `address`, in the banks that are mapped.
    #[inline]
    pub fn instruction_at(&self, address: u16) -> Instruction {
        Instruction::read(address, |address| self.peek_mapped(address))
    }
}
