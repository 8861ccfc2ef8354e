//! The loops in which games wait for the PPU: a read into A, a test, and a jump back.

use crate::board::Board;

#[derive(Clone, Copy)]
pub(super) struct Poll {
    /// The test subtracts `operand` from the bits of `mask`.
    mask: u8,
    operand: u8,
    /// The opcode of the `jr`.
    jump: u8,
    cycles: i32,
}

impl Poll {
    #[inline]
    pub fn at(code: &[u8]) -> Option<Self> {
        let read_bytes = match code.first()? {
            0x7E | 0xF2 => 1,
            0xF0 => 2,
            0xFA => 3,
            _ => return None,
        };
        let &[test, operand, jump, offset] = code.get(read_bytes..)?.first_chunk()?;
        let (mask, operand) = match test {
            0xE6 if jump < 0x30 => (operand, 0),
            0xCB if jump < 0x30 && operand & 0xC7 == 0x47 => (1 << (operand >> 3 & 7), 0),
            0xFE => (0xFF, operand),
            _ => return None,
        };
        let is_loop = jump & 0xE7 == 0x20 && offset as i8 == -4 - read_bytes as i8;
        is_loop.then_some(Self { mask, operand, jump, cycles: read_bytes as i32 + 6 })
    }

    #[inline]
    pub fn goes_on(self, value: u8) -> bool {
        let tested = value & self.mask;
        let flag = if self.jump < 0x30 { tested == self.operand } else { tested < self.operand };
        flag == (self.jump & 0x08 != 0)
    }

    /// Skips the rounds that follow one which read `value`, and returns what the last one reads.
    /// The CPU finishes that round within the slice, which leaves A and the flags right.
    #[inline(never)]
    pub fn run(self, board: &mut Board, register: u8, mut value: u8) -> u8 {
        while board.schedule.budget > 2 * self.cycles && self.goes_on(value) {
            let steady = board.ppu.steady_dots(board.now, register) >> board.cycle_shift();
            let cycles = i32::from(steady).min(board.schedule.budget - 2 * self.cycles - 1);
            board.schedule.budget -= self.cycles * (cycles / self.cycles + 1);
            board.settle();
            value = board.read_io(register);
        }
        value
    }
}
