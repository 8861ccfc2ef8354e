//! The loops in which games copy memory: `ld a,(hl+)`, `ld (de),a`, `inc de`, a count, and `jr nz`.

use crate::{
    board::Board,
    cpu::{A, B, C, D, H},
    rom::Rom,
};

pub(super) const START: [u8; 3] = [0x2A, 0x12, 0x13];

/// Before the write of a round in `code`, runs on to just before that of a later round. The CPU
/// finishes that one within the slice, which leaves the flags right. No OAM DMA may be running.
#[inline(never)]
pub(super) fn run(board: &mut Board, rom: &Rom, code: &[u8]) {
    let cpu = &board.cpu;
    let (counter, mut left, cycles) = match code[START.len()..] {
        [0x05, 0x20, 0xFA, ..] => (Some(B), cpu.get(B).into(), 10),
        [0x0D, 0x20, 0xFA, ..] => (Some(C), cpu.get(C).into(), 10),
        [0x0B, 0x78, 0xB1, 0x20, 0xF8, ..] | [0x0B, 0x79, 0xB0, 0x20, 0xF8, ..] => {
            (None, cpu.pair(B), 13)
        }
        _ => return,
    };
    let (mut from, mut to, mut byte) = (cpu.pair(H), cpu.pair(D), cpu.get(A));
    // No access here can move a deadline or a bank.
    let banks = board.rom_windows(rom);
    while left > 1
        && board.schedule.budget > 2 * cycles
        && matches!(from, ..0x8000 | 0xC000..0xE000)
    {
        match to {
            0xC000..0xE000 => board.wram.set(board.wram_offset(to), byte),
            0x8000..0xA000 => _ = board.write(rom, to, byte),
            _ => break,
        }
        let in_rom = banks[usize::from(from >> 14 & 1)].get(usize::from(from));
        byte = in_rom.copied().unwrap_or_else(|| board.read_memory(rom, from));
        (from, to, left) = (from + 1, to + 1, left - 1);
        board.schedule.budget -= cycles;
    }
    board.cpu.set_pair(H, from);
    board.cpu.set_pair(D, to);
    board.cpu.set(A, byte);
    match counter {
        Some(register) => board.cpu.set(register, left as u8),
        None => board.cpu.set_pair(B, left),
    }
}
