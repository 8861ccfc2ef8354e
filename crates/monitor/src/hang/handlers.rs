//! Works out everything that a game's interrupt handlers could ever write, while its main thread
//! goes round and round.
//!
//! The handlers are run on values that may be unknown. A byte that anything could change is unknown,
//! and a branch on one goes both ways. That is repeated until no further byte turns out to change.

use std::collections::{BTreeMap, BTreeSet};

use framestep_gameboy::{Flow, Instruction};
use framestep_types::Location;

use super::{
    partial_cpu::{Bus, Byte, PartialCpu},
    trial::{INTERRUPT_ENABLE, JOYPAD, LCD_CONTROL, Trial, is_volatile},
};

const MAX_STEPS: usize = 50_000;
const VIDEO_INTERRUPTS: u8 = 0x03;
const WRAM_BANK: u16 = 0xFF70;
/// A larger ROM may take its bank number from two registers.
const LARGEST_SIMPLE_ROM: usize = 512 << 10;

pub(super) struct Handlers<'a> {
    trial: &'a Trial<'a>,
    /// Each address that they store to, with the value if that is always the same.
    stores: BTreeMap<u16, Byte>,
    pub may_read_pad: bool,
    steps: usize,
}

impl<'a> Handlers<'a> {
    /// `None` if they could do anything: jump or store through an address that is not known, or
    /// enable another interrupt.
    pub fn of(trial: &'a Trial<'a>) -> Option<Self> {
        let mut handlers = Self { trial, stores: BTreeMap::new(), may_read_pad: false, steps: 0 };
        if !trial.interruptible {
            return Some(handlers);
        }
        loop {
            let known = handlers.stores.clone();
            let mut enabled = handlers.read(INTERRUPT_ENABLE, None)?;
            if handlers.read(LCD_CONTROL, None).is_some_and(|control| control & 0x80 == 0) {
                enabled &= !VIDEO_INTERRUPTS;
            }
            handlers.read(WRAM_BANK, None)?;
            for interrupt in (0..5).filter(|interrupt| enabled >> interrupt & 1 != 0) {
                handlers.run(0x40 + 8 * interrupt)?;
            }
            if handlers.stores == known {
                return Some(handlers);
            }
        }
    }

    /// Whether the main thread could ever read there what it has not read in the trial. A flag
    /// that it sets and a handler clears, as they have been seen to do, is no news.
    pub fn may_change(&self, address: u16) -> bool {
        match self.stores.get(&address) {
            None => false,
            Some(None) => true,
            Some(&Some(value)) => {
                let is_same = value == self.trial.start.peek_mapped(address)
                    && !self.trial.main_wrote(address);
                !is_same && !self.trial.handler_wrote(address)
            }
        }
    }

    fn run(&mut self, vector: u16) -> Option<()> {
        let has_banks = self.trial.start.rom().bytes().len() > 0x8000;
        let mut paths = vec![PartialCpu::at(vector, (!has_banks).then_some(1))];
        let mut seen = BTreeSet::new();
        while let Some(mut cpu) = paths.pop() {
            self.steps += 1;
            let instruction = self.fetch(&cpu).filter(|_| self.steps < MAX_STEPS)?;
            let is_taken = cpu.condition(instruction);
            if is_taken.is_none() && !seen.insert(cpu.clone()) {
                continue;
            }
            cpu.pc = instruction.next();
            if is_taken != Some(true) {
                paths.push(cpu.clone());
            }
            let has_returned = instruction.flow() == Flow::Return && cpu.stack_is_empty();
            if is_taken != Some(false) && !has_returned {
                cpu.execute(instruction, self)?;
                paths.push(cpu);
            }
        }
        Some(())
    }

    fn fetch(&mut self, cpu: &PartialCpu) -> Option<Instruction> {
        let mut instruction =
            Instruction { address: cpu.pc, bytes: [self.read(cpu.pc, cpu.rom_bank)?, 0, 0] };
        for index in 1..instruction.length() {
            instruction.bytes[usize::from(index)] =
                self.read(cpu.pc.wrapping_add(index), cpu.rom_bank)?;
        }
        Some(instruction)
    }
}

impl Bus for Handlers<'_> {
    fn read(&mut self, address: u16, rom_bank: Option<u16>) -> Byte {
        let machine = self.trial.start;
        self.may_read_pad |= address == JOYPAD;
        match address {
            0x4000..0x8000 => Some(machine.peek(Location { bank: rom_bank?, address })),
            0x8000..0xC000 => None,
            _ if is_volatile(address) || self.trial.main_wrote(address) => None,
            _ => {
                let now = machine.peek_mapped(address);
                self.stores.get(&address).is_none_or(|&stored| stored == Some(now)).then_some(now)
            }
        }
    }

    fn write(&mut self, address: u16, value: Byte, rom_bank: &mut Option<u16>) {
        let rom_bytes = self.trial.start.rom().bytes().len();
        match address {
            0x2000..0x3000 if rom_bytes > 0x8000 => {
                let bank = value.filter(|_| rom_bytes <= LARGEST_SIMPLE_ROM).map(u16::from);
                *rom_bank = bank.filter(|&bank| (1..rom_bytes >> 14).contains(&bank.into()));
            }
            0x3000..0x4000 if rom_bytes > 0x8000 => *rom_bank = None,
            ..0x8000 => {}
            _ => {
                let stored = self.stores.entry(address).or_insert(value);
                *stored = stored.filter(|_| *stored == value);
            }
        }
    }
}
