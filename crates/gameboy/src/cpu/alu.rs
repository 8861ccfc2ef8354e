//! Arithmetic and its flags.

use super::Cpu;

impl Cpu {
    /// ADD, ADC, SUB, SBC, AND, XOR, OR or CP, by its number in the opcode.
    #[inline(always)]
    pub fn arithmetic<const OPERATION: u8>(&mut self, a: u8, value: u8) -> u8 {
        let carry = u32::from(matches!(OPERATION, 1 | 3) && self.carry);
        let wide = match OPERATION {
            0 | 1 => u32::from(a) + u32::from(value) + carry,
            4 => (a & value).into(),
            5 => (a ^ value).into(),
            6 => (a | value).into(),
            _ => u32::from(a).wrapping_sub(u32::from(value) + carry),
        };
        let result = wide as u8;
        let half = match OPERATION {
            4 => 0x10,
            5 | 6 => 0,
            _ => a ^ value ^ result,
        };
        self.put_flags(result, matches!(OPERATION, 2 | 3 | 7), half, wide > 0xFF);
        if OPERATION == 7 { a } else { result }
    }

    /// INC with a `step` of 1, DEC with -1.
    #[inline(always)]
    pub fn count(&mut self, value: u8, step: i8) -> u8 {
        let result = value.wrapping_add_signed(step);
        (self.nonzero, self.subtract, self.half) = (result, step < 0, value ^ result);
        result
    }

    #[inline(always)]
    pub fn add_words(&mut self, hl: u16, value: u16) -> u16 {
        let (sum, carry) = hl.overflowing_add(value);
        (self.subtract, self.half, self.carry) = (false, ((hl ^ value ^ sum) >> 8) as u8, carry);
        sum
    }

    #[inline(always)]
    pub fn offset_sp(&mut self, offset: u8) -> u16 {
        let low = self.sp as u8;
        let (sum, carry) = low.overflowing_add(offset);
        self.put_flags(1, false, low ^ offset ^ sum, carry);
        self.sp.wrapping_add_signed((offset as i8).into())
    }

    /// RLC, RRC, RL, RR, SLA, SRA, SWAP or SRL, by its number in the opcode.
    #[inline(always)]
    fn shift(&mut self, operation: u8, value: u8) -> u8 {
        let (top, bottom, carry) = (value & 0x80 != 0, value & 1 != 0, u8::from(self.carry));
        let (result, carry) = match operation & 7 {
            0 => (value.rotate_left(1), top),
            1 => (value.rotate_right(1), bottom),
            2 => (value << 1 | carry, top),
            3 => (value >> 1 | carry << 7, bottom),
            4 => (value << 1, top),
            5 => (value >> 1 | value & 0x80, bottom),
            6 => (value.rotate_left(4), false),
            _ => (value >> 1, bottom),
        };
        self.put_flags(result, false, 0, carry);
        result
    }

    /// RLCA, RRCA, RLA or RRA, which always clear Z.
    #[inline(always)]
    pub fn rotate(&mut self, operation: u8, a: u8) -> u8 {
        let result = self.shift(operation, a);
        self.nonzero = 1;
        result
    }

    /// A shift, BIT, RES or SET, by the opcode that follows CB.
    #[inline(always)]
    pub fn bit_operation(&mut self, opcode: u8, value: u8) -> u8 {
        let number = opcode >> 3 & 7;
        match opcode {
            ..0x40 => self.shift(number, value),
            0x40..0x80 => {
                (self.nonzero, self.subtract, self.half) = (value & 1 << number, false, 0x10);
                value
            }
            0x80..0xC0 => value & !(1 << number),
            0xC0.. => value | 1 << number,
        }
    }

    #[inline(always)]
    pub fn decimal_adjust(&mut self, a: u8) -> u8 {
        let low = self.half & 0x10 != 0 || !self.subtract && a & 0x0F > 9;
        let high = self.carry || !self.subtract && a > 0x99;
        let fix = u8::from(low) * 0x06 + u8::from(high) * 0x60;
        let result = if self.subtract { a.wrapping_sub(fix) } else { a.wrapping_add(fix) };
        self.put_flags(result, self.subtract, 0, high);
        result
    }
}
