//! Traces a copy of a machine until its main thread is back in the state that it began in.

use std::collections::BTreeMap;

use framestep_gameboy::{Instruction, Machine, Probe, View, Write};
use framestep_types::{DOTS_PER_FRAME, Location, Registers};

/// A state that recurs sooner may be waiting for a line of the picture or for VBlank.
const SHORTEST_ROUND_DOTS: u64 = 2 * DOTS_PER_FRAME;
/// A loop that touches more places than this is at work.
const MAX_PLACES: usize = 4_096;
/// A longer loop can miss the line that it polls for, and meet it frames later.
const TIGHT_LOOP_INSTRUCTIONS: usize = 16;
const SHORTEST_SWEEP: usize = 64;

pub(super) const JOYPAD: u16 = 0xFF00;
pub(super) const INTERRUPT_ENABLE: u16 = 0xFFFF;
const STAT: u16 = 0xFF41;
const LY: u16 = 0xFF44;
pub(super) const LCD_CONTROL: u16 = 0xFF40;

/// The most frames to trace. A loop that waits for frames comes round at once or takes far too long,
/// while one that only computes may have a counter to run through.
#[derive(Clone, Copy)]
pub(super) struct Length {
    pub waiting: u32,
    pub computing: u32,
}

/// The main thread is whatever runs outside the interrupts that begin during the trial.
pub(super) struct Trial<'a> {
    pub start: &'a Machine,
    registers: Registers,
    /// Each instruction of the main thread, with the highest SP at which it ran.
    pub code: BTreeMap<Location, (Instruction, u16)>,
    was_interrupted: bool,
    /// By the low byte of PC: the last instruction there, with its SP and what it read. Loops repeat
    /// these, and need not note them again.
    recent: [Option<Noted>; 256],
    data: BTreeMap<Location, Uses>,
    /// The byte that spoilt the last comparison, which is likely to spoil the next.
    last_difference: Option<Location>,
    /// Where the running interrupt pushed its return address.
    interrupt_slot: Option<u16>,
    highest_call_slot: Option<u16>,
    lowest_sp: u16,
    pub halted: bool,
    pub interruptible: bool,
    outcome: Option<Outcome>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Recurred,
    MovesOn,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Noted {
    at: Location,
    instruction: Instruction,
    sp: u16,
    read: Option<Location>,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    /// The highest SP at which the main thread read it.
    read_at: Option<u16>,
    written: bool,
    written_by_handler: bool,
}

impl<'a> Trial<'a> {
    /// `None` unless the main thread slept throughout, or came round with nothing changed that it
    /// reads or writes.
    pub fn run(start: &'a Machine, length: Length) -> Option<Self> {
        let mut trial = Self {
            start,
            registers: start.registers(),
            code: BTreeMap::new(),
            was_interrupted: false,
            recent: [None; 256],
            data: BTreeMap::new(),
            last_difference: None,
            interrupt_slot: None,
            highest_call_slot: None,
            lowest_sp: start.registers().sp,
            halted: false,
            interruptible: false,
            outcome: None,
        };
        let mut machine = start.clone();
        for frames in 1..=length.computing {
            machine.run_traced_frame(false, &mut trial);
            if let Some(outcome) = trial.outcome {
                return (outcome == Outcome::Recurred).then_some(trial);
            }
            if frames >= length.waiting && trial.waits_for_frames() {
                break;
            }
        }
        (trial.ran_nothing() && machine.halted()).then_some(trial)
    }

    fn waits_for_frames(&self) -> bool {
        let is_clock = |(at, uses): (&Location, &Uses)| {
            uses.read_at.is_some() && (uses.written_by_handler || is_volatile(at.address))
        };
        self.halted || self.ran_nothing() || self.data.iter().any(is_clock)
    }

    pub fn ran_nothing(&self) -> bool {
        self.code.is_empty() && !self.was_interrupted
    }

    fn is_outermost(&self, sp: u16) -> bool {
        self.highest_call_slot.is_none_or(|slot| sp > slot)
    }

    /// The loop's own instructions, without those of what it calls.
    pub fn outermost_code(&self) -> impl Iterator<Item = (Location, Instruction)> {
        let own = self.code.iter().filter(|(_, (_, sp))| self.is_outermost(*sp));
        own.map(|(&at, &(instruction, _))| (at, instruction))
    }

    pub fn reads(&self) -> Vec<Location> {
        let read = self.data.iter().filter_map(|(&at, uses)| Some((uses.read_at?, at)));
        let mut read: Vec<_> = read.filter(|&(_, at)| !self.is_stack(at)).collect();
        read.sort_by_key(|&(sp, _)| !self.is_outermost(sp));
        read.into_iter().map(|(_, at)| at).collect()
    }

    /// The memory that the main thread reads. A loop that polls the PPU depends on LCDC too.
    pub fn inputs(&self) -> impl Iterator<Item = u16> {
        let input = |at: Location| match at.address {
            STAT | LY => Some(LCD_CONTROL),
            address => (!is_volatile(address)).then_some(address),
        };
        self.reads().into_iter().filter_map(input)
    }

    fn uses(&self, address: u16) -> Uses {
        self.data.get(&self.start.view().mapped(address)).copied().unwrap_or_default()
    }

    pub fn main_wrote(&self, address: u16) -> bool {
        self.uses(address).written
    }

    pub fn handler_wrote(&self, address: u16) -> bool {
        self.uses(address).written_by_handler
    }

    pub fn has_calls(&self) -> bool {
        self.highest_call_slot.is_some()
    }

    /// Locals, and what pushes leave below them.
    fn is_stack(&self, at: Location) -> bool {
        (self.lowest_sp..self.highest_call_slot.unwrap_or(0).max(self.registers.sp))
            .contains(&at.address)
    }

    /// Whether it runs through an array without a branch and without waiting, as a `for` does
    /// whose test the compiler has found to be always true. No ending does that.
    pub fn sweeps_memory(&self) -> bool {
        let is_used = |(at, uses): &(&Location, &Uses)| {
            (uses.written || uses.read_at.is_some()) && at.address < 0xFF00 && !self.is_stack(**at)
        };
        !self.halted
            && self.code.values().all(|(instruction, _)| !instruction.is_conditional())
            && self.data.iter().filter(is_used).count() >= SHORTEST_SWEEP
    }

    /// Whether it reads hardware that may answer otherwise another time.
    pub fn depends_on_timing(&self) -> bool {
        // Where no RAM answers, a console reads whatever was last on the bus.
        let is_unsteady =
            self.start.rom().has_devices() || !self.start.view().cartridge_ram_answers();
        let is_loose = self.code.len() > TIGHT_LOOP_INSTRUCTIONS;
        self.data.iter().any(|(at, uses)| match (at.address, uses.read_at) {
            (_, None) => false,
            (STAT | LY, Some(sp)) => {
                let can_miss = self.interruptible || is_loose && self.is_outermost(sp);
                self.start.view().lcd_on() && can_miss
            }
            (0xA000..0xC000, _) => is_unsteady,
            (address, _) => is_volatile(address),
        })
    }

    fn note(&mut self, view: &View, address: u16) -> &mut Uses {
        if self.data.len() > MAX_PLACES {
            self.outcome = Some(Outcome::MovesOn);
        }
        self.data.entry(view.mapped(address)).or_default()
    }

    fn compare_with_start(&mut self, view: &View, registers: Registers) {
        let start = self.start.view();
        let same_bank = |address| view.bank_at(address) == start.bank_at(address);
        if registers != self.registers
            || view.cycles() < start.cycles() + SHORTEST_ROUND_DOTS
            || ![0x4000, 0xA000, 0xD000].into_iter().all(same_bank)
        {
            return;
        }
        let differs = |&at: &Location| view.peek(at) != start.peek(at);
        if self.last_difference.as_ref().is_some_and(differs) {
            return;
        }
        let is_state = |(at, uses): &(&Location, &Uses)| {
            (uses.read_at.is_some() || uses.written)
                && !is_volatile(at.address)
                && !(self.lowest_sp..registers.sp).contains(&at.address)
        };
        self.last_difference = self.data.iter().filter(is_state).map(|(&at, _)| at).find(differs);
        if self.last_difference.is_none() {
            self.outcome = Some(Outcome::Recurred);
        }
    }
}

/// A register that changes with no write to it.
pub(super) fn is_volatile(address: u16) -> bool {
    let is_plain =
        matches!(address, 0xFF06 | 0xFF07 | 0xFF40 | 0xFF42 | 0xFF43 | 0xFF45..=0xFF4F | 0xFF70);
    (0xFF00..0xFF80).contains(&address) && !is_plain
}

impl Probe for Trial<'_> {
    fn instruction(&mut self, view: &View, pc: u16, _: u8) {
        if self.outcome.is_some() {
            return;
        }
        let registers = view.registers();
        self.lowest_sp = self.lowest_sp.min(registers.sp);
        if self.interrupt_slot.is_some() {
            return;
        }
        if pc == self.registers.pc {
            self.compare_with_start(view, registers);
        }
        self.interruptible |= view.interrupts_enabled();
        let at = view.location();
        let recent = &mut self.recent[usize::from(pc as u8)];
        let known = recent.filter(|noted| noted.at == at && pc < 0x8000);
        let instruction = known.map_or_else(|| view.instruction_at(pc), |noted| noted.instruction);
        let read = instruction.reads(&registers).filter(|&address| address >= 0x8000);
        let read = read.map(|address| view.mapped(address));
        let noted = Noted { at, instruction, sp: registers.sp, read };
        if recent.replace(noted) == Some(noted) {
            return;
        }
        let (_, sp) = self.code.entry(at).or_insert((instruction, 0));
        *sp = registers.sp.max(*sp);
        if let Some(Location { address, .. }) = read {
            let uses = self.note(view, address);
            uses.read_at = uses.read_at.max(Some(registers.sp));
        }
    }

    fn write(&mut self, view: &View, write: Write) {
        if self.outcome.is_none() && write.address >= 0x8000 && !write.by_interrupt {
            let in_handler = self.interrupt_slot.is_some();
            let uses = self.note(view, write.address);
            uses.written |= !in_handler;
            uses.written_by_handler |= in_handler;
        }
    }

    fn interrupt(&mut self, view: &View, _: u16) {
        if self.outcome.is_none() && self.interrupt_slot.is_none() {
            // Frames begin just before the VBlank handler, which may clear a flag at once.
            let registers = Registers { sp: view.sp().wrapping_add(2), ..view.registers() };
            self.compare_with_start(view, registers);
            self.interrupt_slot = Some(view.sp());
            self.interruptible = true;
            self.was_interrupted = true;
        }
    }

    fn call(&mut self, _: &View, _: u16, sp: u16) {
        if self.outcome.is_none() && self.interrupt_slot.is_none() {
            self.highest_call_slot = self.highest_call_slot.max(Some(sp));
        }
    }

    fn ret(&mut self, _: &View, sp: u16) {
        self.interrupt_slot.take_if(|slot| sp > *slot);
    }

    fn halt(&mut self, _: &View) {
        self.halted = true;
    }

    fn pad_read(&mut self, _: &View) {
        self.outcome.get_or_insert(Outcome::MovesOn);
    }
}
