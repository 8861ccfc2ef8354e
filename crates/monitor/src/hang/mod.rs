//! Tells whether a game that has stopped reading the pad can ever go on.
//!
//! Play only counts frames. At a few counts a copy is traced for some frames, to see whether it
//! comes back to the state that it began in. `docs/debugging.md` gives the rules.

mod exits;
mod handlers;
mod partial_cpu;
mod trial;

use framestep_gameboy::{Flow, Machine};
use framestep_symbols::Symbols;
use framestep_types::{Location, is_default};
use handlers::Handlers;
use serde::{Deserialize, Serialize};
use trial::{INTERRUPT_ENABLE, JOYPAD, Length, Trial};

use crate::{ErrorKind, Level, traps};

/// After how many frames without a pad read to trace a copy, and for how long at most. Scene loads
/// and fades end before the first.
const TRIALS: [(u32, u32); 4] = [(32, 3), (128, 6), (512, 12), (2_048, 64)];
const SHORTEST_TRIAL: u32 = TRIALS[0].1;
const LONGEST_TRIAL: u32 = TRIALS[3].1;
/// What cannot be known is a warning after this many frames. Opening scenes last long.
const IDLE_PATIENCE: u32 = 512;
const WAITING_PATIENCE: u32 = 2_048;

/// How long a game has gone without reading the pad.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HangWatch {
    unread_frames: u32,
    has_read_pad: bool,
    reported: bool,
    #[serde(skip_serializing_if = "is_default")]
    has_failed_assert: bool,
}

/// A game that goes round and round.
#[derive(Debug, Clone)]
pub struct Hang {
    /// `Hang`, `Assert` or `CrashScreen`.
    pub kind: ErrorKind,
    pub verdict: Verdict,
    /// The HALT, the branch that would leave the loop, or else the jump that closes it.
    pub at: Location,
    /// It sleeps in a HALT or STOP, and runs nothing.
    pub asleep: bool,
    /// IME is on in some of the loop.
    pub is_interruptible: bool,
    /// The bytes that the loop reads, those that it reads itself before those of its callees.
    pub reads: Vec<Location>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It was meant to go on, and cannot.
    Stuck,
    /// It has no way out, as an ending has none.
    Idle,
    /// An interrupt handler or a chip may end it yet.
    Waiting,
}

impl HangWatch {
    /// Takes in a frame that has just run. A hang is given once, until the pad is read again.
    #[inline]
    pub fn after_frame(
        &mut self,
        pad_read: bool,
        machine: &Machine,
        symbols: &Symbols,
    ) -> Option<Hang> {
        self.count_frame(pad_read);
        // A handler may go on reading the pad after an assert has failed.
        if !self.has_failed_assert && traps::is_at_failed_assert(machine.view(), symbols) {
            self.has_failed_assert = true;
            self.reported = true;
            return Some(failed_assert(machine));
        }
        if pad_read || self.reported || !self.unread_frames.is_multiple_of(TRIALS[0].0) {
            return None;
        }
        self.try_if_due(machine)
    }

    /// The same, without looking for a hang.
    #[inline]
    pub fn count_frame(&mut self, pad_read: bool) {
        if pad_read {
            *self = Self {
                unread_frames: 0,
                has_read_pad: true,
                reported: self.has_failed_assert,
                ..*self
            };
        } else {
            self.unread_frames = self.unread_frames.saturating_add(1);
        }
    }

    #[cold]
    fn try_if_due(&mut self, machine: &Machine) -> Option<Hang> {
        let (period, longest) = TRIALS[TRIALS.len() - 1];
        let frames = match TRIALS.iter().find(|(due, _)| *due == self.unread_frames) {
            Some(&(_, frames)) => frames,
            None if self.unread_frames.is_multiple_of(period) => longest,
            None => return None,
        };
        let hang = self.trace(machine, Length { waiting: SHORTEST_TRIAL, computing: frames })?;
        self.reported = match hang.verdict {
            Verdict::Stuck => true,
            // A program that never read the pad is a test or a show, and has lost nothing.
            Verdict::Idle | Verdict::Waiting if !self.has_read_pad => false,
            Verdict::Idle => self.unread_frames >= IDLE_PATIENCE,
            Verdict::Waiting => self.unread_frames >= WAITING_PATIENCE,
        };
        self.reported.then_some(hang)
    }

    pub fn unread_frames(&self) -> u32 {
        self.unread_frames
    }

    pub fn has_reported(&self) -> bool {
        self.reported
    }

    /// The game has crashed, so that it stands still is no news.
    pub fn silence(&mut self) {
        self.reported = true;
    }

    /// Begins to count again, after a change from outside.
    pub fn rebase(&mut self) {
        *self = Self { has_read_pad: self.has_read_pad, ..Self::default() };
    }

    /// Traces a copy for as long as any trial lasts. `None` if the game moves on or can be woken.
    pub fn examine(&self, machine: &Machine) -> Option<Hang> {
        self.trace(machine, Length { waiting: LONGEST_TRIAL, computing: LONGEST_TRIAL })
    }

    fn trace(&self, machine: &Machine, length: Length) -> Option<Hang> {
        if machine.locked().is_some() {
            return None;
        }
        let trial = Trial::run(machine, length)?;
        let mut hang = if trial.ran_nothing() {
            asleep(machine)?
        } else {
            looping(&trial, self.has_read_pad)?
        };
        if traps::is_crash_screen(machine.view(), hang.at) {
            (hang.kind, hang.verdict) = (ErrorKind::CrashScreen, Verdict::Stuck);
        }
        Some(hang)
    }
}

impl Hang {
    pub fn level(&self) -> Level {
        if self.verdict == Verdict::Stuck { Level::Error } else { Level::Warning }
    }
}

const SERIAL_CONTROL: u16 = 0xFF02;
const TIMER_CONTROL: u16 = 0xFF07;
const HALT: u8 = 0x76;

fn failed_assert(machine: &Machine) -> Hang {
    Hang {
        kind: ErrorKind::Assert,
        verdict: Verdict::Stuck,
        at: machine.view().location(),
        asleep: false,
        is_interruptible: machine.interrupts_enabled(),
        reads: Vec::new(),
    }
}

fn asleep(machine: &Machine) -> Option<Hang> {
    let peek = |address| machine.peek_mapped(address);
    let pc = machine.registers().pc;
    let is_halt = peek(pc.wrapping_sub(1)) == HALT;
    let enabled = peek(INTERRUPT_ENABLE);
    let wakes_on_button = if is_halt { enabled & 0x10 != 0 } else { peek(JOYPAD) & 0x30 != 0x30 };
    if wakes_on_button {
        return None;
    }
    // The timer can take longer than the trial, and the other end of a cable for ever.
    let may_wake = enabled & peek(TIMER_CONTROL) & 0x04 != 0
        || enabled & 0x08 != 0 && peek(SERIAL_CONTROL) & 0x80 != 0;
    let address = pc.wrapping_sub(if is_halt { 1 } else { 2 });
    let verdict = if is_halt && may_wake {
        Verdict::Waiting
    } else if exits::nothing_follows(machine, address) {
        Verdict::Idle
    } else {
        Verdict::Stuck
    };
    let at = machine.view().mapped(address);
    Some(Hang {
        kind: ErrorKind::Hang,
        verdict,
        at,
        asleep: true,
        is_interruptible: machine.interrupts_enabled(),
        reads: Vec::new(),
    })
}

fn looping(trial: &Trial, has_read_pad: bool) -> Option<Hang> {
    let machine = trial.start;
    let exit = exits::exit_of_loop(trial);
    let (closing_jump, _) = trial
        .outermost_code()
        .filter(|(_, instruction)| matches!(instruction.flow(), Flow::Jump(_) | Flow::ComputedJump))
        .last()
        .or_else(|| trial.outermost_code().last())?;
    // A loop that reads no memory is beyond the reach of any handler.
    let is_out_of_reach = exit.is_some() && trial.inputs().next().is_none();
    let is_closed = |handlers: Handlers| {
        // With no way out, the game may yet live in its handlers and only rest here.
        (exit.is_some() || !handlers.may_read_pad)
            && !trial.inputs().any(|input| handlers.may_change(input))
    };
    let verdict = if exit.is_none() && !(has_read_pad && trial.sweeps_memory()) {
        Verdict::Idle
    } else if trial.depends_on_timing()
        || !(is_out_of_reach || Handlers::of(trial).is_some_and(is_closed))
    {
        Verdict::Waiting
    } else {
        Verdict::Stuck
    };
    let hears_buttons =
        machine.peek_mapped(INTERRUPT_ENABLE) & 0x10 != 0 && (trial.halted || trial.interruptible);
    if hears_buttons && verdict != Verdict::Stuck {
        return None;
    }
    let at = exit.unwrap_or(closing_jump);
    Some(Hang {
        kind: ErrorKind::Hang,
        verdict,
        at,
        asleep: false,
        is_interruptible: trial.interruptible,
        reads: trial.reads(),
    })
}
