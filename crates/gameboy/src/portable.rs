//! A console as another emulator's state describes it: registers and memories, with no timing
//! finer than a line.

use std::sync::Arc;

use framestep_types::{Buttons, Model, Region, Registers, Screen};

use crate::{
    Framing, Rom, SnapshotError,
    board::{Board, OamDma},
    cartridge::{MASKS, Rtc},
    cpu::{Activity, Cpu},
    ppu::{LINE_DOTS, LINES},
};

/// Any value of any field is safe to load. A memory that is too long is cut, and one that is too
/// short is filled with zeros.
#[derive(Clone)]
pub struct Portable<'a> {
    pub model: Model,
    pub framing: Framing,
    /// While halted or stopped, PC is past that instruction.
    pub registers: Registers,
    pub interrupts_enabled: bool,
    pub halted: bool,
    pub stopped: bool,
    /// FF00 to FF7F, as they were written. No sound or transfer starts from them, but an HBlank
    /// DMA goes on if HDMA5 says that one is running.
    pub io: [u8; 0x80],
    pub interrupt_enable: u8,
    /// The low half of the divider, and the dot of the line that LY names.
    pub divider_low: u8,
    pub dot: u16,
    pub buttons: Buttons,
    /// The volume of each sound channel that is playing.
    pub playing: [Option<u8>; 4],
    /// Addresses and values that put the mapper in its state.
    pub mapper_writes: Vec<(u16, u8)>,
    /// The cartridge clock's five registers: live, then latched.
    pub clock: [[u8; 5]; 2],
    pub wram: &'a [u8],
    pub vram: [&'a [u8]; 2],
    pub cartridge_ram: &'a [u8],
    pub oam: &'a [u8],
    pub hram: &'a [u8],
    /// Background, then objects.
    pub palettes: [&'a [u8]; 2],
    /// Without one, the next frame's picture stands in.
    pub screen: Option<Screen>,
}

fn fitted(bytes: &[u8], len: usize) -> Vec<u8> {
    bytes.iter().copied().chain(std::iter::repeat(0)).take(len).collect()
}

impl Portable<'_> {
    pub(crate) fn restore(&self, rom: &Rom) -> Result<Box<Board>, SnapshotError> {
        let line = self.io[0x44];
        if line >= LINES || self.dot >= LINE_DOTS {
            return Err(SnapshotError::OutOfRange("PPU position"));
        }
        let mut board = Board::power_on(rom, self.model, 0);
        board.framing = self.framing;
        self.restore_memories(&mut board);
        self.restore_registers(&mut board);
        self.restore_sound(&mut board);
        // LY reads zero during most of the last line.
        let line = if line == 0 && self.io[0x41] & 3 == 1 { LINES - 1 } else { line };
        let dot = self.dot & !3;
        board.ppu.resume_at(0, line, dot);
        board.rebuild_schedule();

        let is_inside_picture = line < 144 && (line > 0 || dot >= 80);
        if board.ppu.lcd_on() && is_inside_picture {
            board.run_plain_frame(rom, false);
        }
        board.ppu.screen = self.screen.clone().map_or_else(|| next_picture(&board, rom), Arc::new);
        Ok(board)
    }

    fn restore_memories(&self, board: &mut Board) {
        board.wram.load(&fitted(self.wram, board.memory_len(Region::Wram)));
        let missing = board.cartridge.missing_ram_bits();
        let ram = board.cartridge.ram.get_mut();
        *ram = fitted(self.cartridge_ram, ram.len()).iter().map(|byte| byte | missing).collect();
        board.hram[..0x7F].copy_from_slice(&fitted(self.hram, 0x7F));
        board.hram[0x7F] = self.interrupt_enable;
        board.ppu.oam[..160].copy_from_slice(&fitted(self.oam, 160));
        board.ppu.vram[..0x2000].copy_from_slice(&fitted(self.vram[0], 0x2000));
        if board.system.colour {
            board.ppu.vram[0x2000..].copy_from_slice(&fitted(self.vram[1], 0x2000));
        }
        for (palette, given) in board.ppu.palettes.iter_mut().zip(self.palettes) {
            if board.system.cgb && !given.is_empty() {
                palette.copy_from_slice(&fitted(given, 64));
            }
        }
    }

    fn restore_registers(&self, board: &mut Board) {
        let io = &self.io;
        let registers = &mut board.ppu.registers;
        (registers.control, registers.selects) = (io[0x40], io[0x41] & 0x78);
        (registers.scroll_y, registers.scroll_x, registers.compare) =
            (io[0x42], io[0x43], io[0x45]);
        registers.shades = [io[0x47], io[0x48], io[0x49]];
        (registers.window_y, registers.window_x) = (io[0x4A], io[0x4B]);
        board.oam_dma = OamDma::idle(io[0x46]);
        (board.joypad.held, board.joypad.select) = (self.buttons, io[0x00] & 0x30);
        board.serial.data = io[0x01];
        let timer = &mut board.timer;
        timer.divider = u16::from_be_bytes([io[0x04], self.divider_low & !3]);
        (timer.counter, timer.modulo, timer.control) = (io[0x05], io[0x06], io[0x07] & 7);
        for register in [0x02, 0x4D, 0x4F, 0x51, 0x52, 0x53, 0x54, 0x68, 0x6A, 0x70, 0x0F] {
            board.write_register(register, io[usize::from(register)]);
        }
        if board.system.colour {
            board.system.double_speed = io[0x4D] & 0x80 != 0;
            (board.vram_dma.on_hblank, board.vram_dma.length) = (io[0x55] < 0x80, io[0x55] & 0x7F);
        }

        for &(address, value) in self.mapper_writes.iter().filter(|(at, _)| *at < 0x8000) {
            board.cartridge.write_register(board.time(), address, value);
        }
        if let Some(clock) = &mut board.cartridge.clock {
            let [live, latched] = self.clock.map(|row| std::array::from_fn(|n| row[n] & MASKS[n]));
            *clock = Rtc { live, latched, ..Rtc::default() };
        }

        board.cpu = Cpu::new(self.registers);
        board.cpu.ime = self.interrupts_enabled;
        board.cpu.activity = match (self.stopped, self.halted) {
            (true, _) => Activity::Stopped,
            (_, true) => Activity::Halted,
            _ => Activity::Running,
        };
    }

    fn restore_sound(&self, board: &mut Board) {
        let (apu, io) = (&mut board.apu, &self.io);
        apu.write(0x26, 0);
        apu.wave.ram.copy_from_slice(&io[0x30..0x40]);
        apu.write(0x26, io[0x26]);
        for (index, mut value) in io[0x10..0x26].iter().copied().enumerate() {
            // A channel's last register has the bit that starts it.
            if index % 5 == 4 {
                value = value & 0x7F | u8::from(self.playing[index / 5].is_some()) << 7;
            }
            apu.write(0x10 + index as u8, value);
        }
        for (envelope, volume) in apu.envelopes.iter_mut().zip(self.playing) {
            envelope.volume = volume.unwrap_or(0) & 15;
        }
    }
}

fn next_picture(board: &Board, rom: &Rom) -> Arc<Screen> {
    let mut ahead = board.boxed_clone();
    ahead.run_plain_frame(rom, true);
    ahead.ppu.screen
}
