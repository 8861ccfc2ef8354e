//! Whether the game is working or waiting, and for how long.
//!
//! It waits from a HALT, or from a loop that spins, until it next writes to memory outside an
//! interrupt handler. The hooks run inside the CPU, so none of them calls out or reads the time on
//! its common path: a spin is timed once, and after that only its turns are counted.

use std::hint::cold_path;

use framestep_gameboy::View;
use serde::{Deserialize, Serialize};

/// Above any SP, so that one compare finds the return from a handler.
const NO_HANDLER: u32 = 0x1_0000;
/// A spin this short is part of the work, like waiting for HBlank or for OAM DMA.
const SHORT_SPIN_DOTS: u64 = 1024;

/// What a write makes void, laid out so that one store of zero does it. Jumps are kept as their
/// address inverted, since none can be at FFFF.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[repr(C, align(8))]
struct Quiet {
    /// The latest backward jump.
    jump: u16,
    /// The jump of a loop that was found to spin.
    spin: u16,
    /// `jump` has been taken twice running, so the pairs and time of its last turn are known.
    repeated: u16,
    waiting: u16,
}

/// What outlasts a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PaceState {
    quiet: Quiet,
    /// That of the code which the outermost interrupt broke into, and its SP.
    interrupted: Quiet,
    handler_sp: u32,
    /// BC, DE and HL, and the time, when `quiet.jump` was last repeated.
    last_pairs: [u16; 3],
    last_turn: u32,
    /// One turn of the latest spin outside a handler.
    turn_dots: u32,
}

impl Default for PaceState {
    fn default() -> Self {
        let quiet = Quiet::default();
        Self {
            quiet,
            interrupted: quiet,
            handler_sp: NO_HANDLER,
            last_pairs: [0; 3],
            last_turn: 0,
            turn_dots: 0,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Pace {
    pub state: PaceState,
    /// Of the latest spin, and not yet in `idle_dots`.
    turns: u32,
    began: u64,
    idle_dots: u64,
    halted_since: Option<u64>,
}

impl Pace {
    pub fn begin(state: PaceState, now: u64, halted: bool) -> Self {
        Self { state, turns: 0, began: now, idle_dots: 0, halted_since: halted.then_some(now) }
    }

    #[inline(always)]
    pub fn write(&mut self) {
        self.state.quiet = Quiet::default();
    }

    /// The registers are first looked at when a jump repeats, which keeps copy loops cheap; so a
    /// spin is known on its third turn.
    #[inline(always)]
    pub fn backward_jump(&mut self, view: &View, from: u16) {
        let (jump, quiet) = (!from, &mut self.state.quiet);
        if jump == quiet.spin {
            self.turns = self.turns.wrapping_add(1);
        } else if jump != quiet.jump {
            (quiet.jump, quiet.repeated) = (jump, 0);
        } else {
            cold_path();
            self.repeat(view);
        }
    }

    #[inline(always)]
    fn repeat(&mut self, view: &View) {
        let (r, now) = (view.registers(), view.cycles() as u32);
        let pairs = [[r.b, r.c], [r.d, r.e], [r.h, r.l]].map(u16::from_be_bytes);
        if self.state.quiet.repeated != 0 && pairs == self.state.last_pairs {
            let jump = self.state.quiet.jump;
            self.notice_abandoned_handler(view.sp());
            // Any earlier spin is over.
            self.state.quiet.spin = 0;
            self.count_turns();
            self.state.quiet.spin = jump;
            if !self.in_handler() {
                self.state.quiet.waiting = 1;
                self.state.turn_dots = now.wrapping_sub(self.state.last_turn);
            }
        }
        (self.state.quiet.repeated, self.state.last_pairs, self.state.last_turn) = (1, pairs, now);
    }

    #[inline(always)]
    pub fn ret(&mut self, sp: u16) {
        if u32::from(sp) >= self.state.handler_sp {
            cold_path();
            (self.state.quiet, self.state.handler_sp, self.turns) =
                (self.state.interrupted, NO_HANDLER, 0);
        }
    }

    /// `sp` is from before the interrupt's push.
    #[inline(always)]
    pub fn interrupt(&mut self, sp: u16) {
        self.notice_abandoned_handler(sp);
        if !self.in_handler() {
            self.count_turns();
            self.state.interrupted =
                Quiet { jump: 0, repeated: 0, ..std::mem::take(&mut self.state.quiet) };
            self.state.handler_sp = sp.into();
        }
    }

    #[inline(always)]
    pub fn halt(&mut self, now: u64, sp: u16) {
        self.notice_abandoned_handler(sp);
        self.count_turns();
        self.state.quiet = Quiet { waiting: 1, ..Quiet::default() };
        self.state.interrupted.waiting = 1;
        self.halted_since = Some(now);
    }

    #[inline(always)]
    pub fn wake(&mut self, now: u64) {
        self.idle_dots += self.halted_since.take().map_or(0, |since| now.saturating_sub(since));
    }

    pub fn is_waiting(&mut self, sp: u16) -> bool {
        self.notice_abandoned_handler(sp);
        (if self.in_handler() { self.state.interrupted } else { self.state.quiet }).waiting != 0
    }

    /// How long the CPU has worked in this frame.
    pub fn busy_dots(&self, now: u64) -> u64 {
        self.halted_since
            .unwrap_or(now)
            .saturating_sub(self.began + self.idle_dots + self.spun_dots())
    }

    #[inline(always)]
    fn spun_dots(&self) -> u64 {
        let dots = u64::from(self.turns) * u64::from(self.state.turn_dots);
        let is_wait = self.state.quiet.spin != 0 || dots >= SHORT_SPIN_DOTS;
        if is_wait && !self.in_handler() { dots } else { 0 }
    }

    #[inline(always)]
    fn count_turns(&mut self) {
        (self.idle_dots, self.turns) = (self.idle_dots + self.spun_dots(), 0);
    }

    #[inline(always)]
    fn in_handler(&self) -> bool {
        self.state.handler_sp != NO_HANDLER
    }

    /// A handler may leave by resetting SP, with no return. What it then does is work.
    #[inline(always)]
    fn notice_abandoned_handler(&mut self, sp: u16) {
        if u32::from(sp) >= self.state.handler_sp {
            (self.state.handler_sp, self.turns) = (NO_HANDLER, 0);
        }
    }
}
