//! Whether the game is working or waiting, and for how long.
//!
//! It waits from a HALT, or from a loop that spins, until it next writes to memory outside an
//! interrupt handler. The hooks run inside the CPU, so none of them calls out or reads the time on
//! its common path: a spin is timed once, and after that only its turns are counted.

use std::hint::{cold_path, select_unpredictable};

use framestep_gameboy::View;
use serde::{Deserialize, Serialize};

/// Above any SP, so that one compare finds the return from a handler.
const NO_HANDLER: u32 = 0x1_0000;
/// A spin this short is part of the work, like waiting for HBlank or for OAM DMA.
const SHORT_SPIN_DOTS: u64 = 1024;

/// A loop that was found to work is looked at again after this many turns. It is prime, so as not
/// to keep step with a register that changes now and then.
const TURNS_BETWEEN_LOOKS: u16 = 11;

/// The latest backward jump.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Loop {
    /// Its address inverted, so that zero means none: no jump can be at FFFF.
    jump: u16,
    /// Counts its turns down to `NOTE`, then `COMPARE`, and then either `SPINNING` or up again.
    stage: u16,
}

const NOTE: u16 = 2;
const COMPARE: u16 = 1;
const SPINNING: u16 = 0;

/// What a write makes void, laid out so that one store of zero does it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[repr(C, align(8))]
struct Quiet {
    latest: Loop,
    /// A loop was found to spin.
    spun: u16,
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
    /// BC, DE and HL, and the time, when a turn was last examined.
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

    /// Says whether this turn must be examined. The registers are first looked at when a jump
    /// repeats, which keeps copy loops cheap; so a spin is known on its third turn.
    #[inline(always)]
    pub fn jump(&mut self, from: u16, to: u16) -> bool {
        let latest = &mut self.state.quiet.latest;
        if !from != latest.jump {
            // The host cannot predict a guest jump's direction.
            *latest = select_unpredictable(to <= from, Loop { jump: !from, stage: NOTE }, *latest);
        } else if latest.stage == SPINNING {
            self.turns = self.turns.wrapping_add(1);
        } else if latest.stage > NOTE {
            latest.stage -= 1;
        } else {
            return true;
        }
        false
    }

    #[inline(always)]
    pub fn examine_turn(&mut self, view: &View, now: u64) {
        let (r, now) = (view.registers(), now as u32);
        let pairs = [[r.b, r.c], [r.d, r.e], [r.h, r.l]].map(u16::from_be_bytes);
        self.state.quiet.latest.stage = if self.state.quiet.latest.stage == NOTE {
            COMPARE
        } else if pairs != self.state.last_pairs {
            TURNS_BETWEEN_LOOKS
        } else {
            self.begin_spin(view.sp(), now.wrapping_sub(self.state.last_turn));
            SPINNING
        };
        (self.state.last_pairs, self.state.last_turn) = (pairs, now);
    }

    #[inline(always)]
    fn begin_spin(&mut self, sp: u16, turn_dots: u32) {
        self.notice_abandoned_handler(sp);
        // Any earlier spin is over.
        self.state.quiet.spun = 0;
        self.count_turns();
        self.state.quiet.spun = 1;
        if !self.in_handler() {
            (self.state.quiet.waiting, self.state.turn_dots) = (1, turn_dots);
        }
    }

    /// The same as each of the loop's jumps in turn.
    #[inline(always)]
    pub fn countdown(&mut self, view: &View, from: u16, rounds: u8) {
        let cycle_dots = if view.double_speed() { 2 } else { 4 };
        for later in (0..u32::from(rounds)).rev() {
            if self.jump(from, from) {
                self.examine_turn(view, view.cycles() - u64::from((1 + 4 * later) * cycle_dots));
            }
            if self.state.quiet.latest.stage == SPINNING {
                self.turns = self.turns.wrapping_add(later);
                return;
            }
        }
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
            self.state.interrupted = std::mem::take(&mut self.state.quiet);
            // A turn that the handler lengthens must not be the one that is timed.
            if self.state.interrupted.latest.stage != SPINNING {
                self.state.interrupted.latest = Loop::default();
            }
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
        let is_wait = self.state.quiet.spun != 0 || dots >= SHORT_SPIN_DOTS;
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
