//! The accesses that go through the board, and what the probe hears of them. The core's registers
//! are in the board while any of this runs.

use super::poll::Poll;
use crate::{
    board::{Board, Effect},
    cpu::Activity,
    ppu::OamGlitch,
    probe::{Probe, View, Write},
    rom::Rom,
};

/// What a slice needs only now and then.
pub(super) struct Context<'a, P> {
    /// The mapped ROM banks, indexed by address. Both are empty while OAM DMA may hold the bus.
    banks: [&'a [u8]; 2],
    pub rom: &'a Rom,
    pub probe: &'a mut P,
    /// What the last instruction asked for in place of running on.
    pub suspended: Option<Activity>,
}

impl<'a, P: Probe> Context<'a, P> {
    #[inline]
    pub fn new(board: &Board, rom: &'a Rom, probe: &'a mut P) -> Self {
        Self { rom, probe, suspended: None, banks: board.rom_windows(rom) }
    }

    #[inline(always)]
    pub fn bank_for(&self, address: u16) -> &'a [u8] {
        self.banks[usize::from(address >> 14 & 1)]
    }

    /// A view of a core that has fetched `fetched` bytes of its instruction.
    #[inline(always)]
    pub fn view<'b>(&self, board: &'b Board, fetched: u16) -> View<'b>
    where
        'a: 'b,
    {
        View::parked(board, self.rom, board.schedule.budget, board.cpu.pc.wrapping_sub(fetched))
    }

    #[inline(never)]
    pub fn examine_jump(&mut self, board: &Board) {
        self.probe.examine_jump(&self.view(board, 0));
    }

    #[inline(never)]
    pub fn examine_push(&mut self, board: &Board, fetched: u16) {
        self.probe.examine_push(&self.view(board, fetched));
    }

    #[inline(never)]
    pub fn countdown(&mut self, board: &Board, rounds: u8) {
        self.probe.countdown(&self.view(board, 1), board.cpu.pc, rounds);
    }

    #[inline(never)]
    pub fn fetch(&mut self, board: &mut Board, fetched: u16) -> u8 {
        let pc = board.cpu.pc;
        if fetched == 0 && matches!(pc, 0x8000..0xC000 | 0xE000..0xFF80 | 0xFFFF) {
            self.probe.stray_fetch(&self.view(board, 0), pc);
        }
        board.read(self.rom, pc, OamGlitch::Read)
    }

    #[inline(never)]
    pub fn read(&mut self, board: &mut Board, address: u16, glitch: OamGlitch, fetched: u16) -> u8 {
        if let 0xFF00..0xFF80 = address {
            return self.read_io(board, address as u8, fetched);
        }
        if let Some(offset) = board.banked_wram(address) {
            return board.wram.high[offset];
        }
        if address >> 13 == 5 && !board.cartridge.ram_enabled() {
            self.probe.disabled_cartridge_ram(&self.view(board, fetched), address, false);
        }
        board.read(self.rom, address, glitch)
    }

    #[inline(never)]
    pub fn read_io(&mut self, board: &mut Board, register: u8, fetched: u16) -> u8 {
        board.enter_bus(self.rom);
        if register == 0 {
            self.probe.pad_read(&self.view(board, fetched));
        }
        let value = board.read_io(register);
        if self.probe.skips_polls() && matches!(register, 0x41 | 0x44) {
            let start = board.cpu.pc.wrapping_sub(fetched);
            let poll = self.bank_for(start).get(start.into()..).and_then(Poll::at);
            if let Some(poll) = poll.filter(|poll| poll.goes_on(value)) {
                return poll.run(board, register, value);
            }
        }
        value
    }

    #[inline(never)]
    pub fn write(&mut self, board: &mut Board, address: u16, value: u8, fetched: u16) {
        let effect = board.write(self.rom, address, value);
        let (blocked, by_interrupt) = (effect == Effect::Blocked, fetched == 0);
        let view = &self.view(board, fetched);
        self.probe.write(view, Write { address, value, plain: false, blocked, by_interrupt });
        if effect == Effect::None {
            return;
        }
        match effect {
            Effect::None | Effect::Blocked | Effect::OamDmaStarted => {}
            Effect::DisabledRam => self.probe.disabled_cartridge_ram(view, address, true),
            Effect::BankSwitch => self.probe.bank_switch(view, view.bank_at(0x4000)),
            Effect::MotorSwitched => self.probe.rumble(view, view.rumbles()),
            Effect::LcdOn => self.probe.lcd_on(view),
            Effect::LcdOffInVblank => self.probe.lcd_off(view, true),
            Effect::LcdOffWhileDrawing => self.probe.lcd_off(view, false),
            Effect::SerialSent if board.cable.is_some() => {}
            Effect::SerialSent => self.probe.serial(view, board.serial.data),
        }
        self.banks = board.rom_windows(self.rom);
    }
}
