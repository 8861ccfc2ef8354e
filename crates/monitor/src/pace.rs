//! Whether the game is working or waiting, and for how long.
//!
//! It waits from a HALT, or from a loop that spins, until it next writes to memory outside an
//! interrupt handler. The first four methods run inside the CPU, so each is a compare or two.

use framestep_gameboy::View;
use serde::{Deserialize, Serialize};

/// No address: `u16` values are widened so that one compare does for an `Option`'s two.
const NONE: u32 = 0x1_0000;
const NO_PAIRS: u64 = 1 << 48;
/// A spin this short is part of the work, like waiting for HBlank or for OAM DMA.
const SHORT_SPIN_DOTS: u64 = 1024;

/// What outlasts a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PaceState {
    /// False inside a handler, whose writes do not count.
    waiting: bool,
    /// The last backward jump, unless something was written since.
    jump: u32,
    /// BC, DE and HL when that jump was last repeated.
    pairs: u64,
    /// The jump of the loop that is spinning.
    spin: u32,
    /// SP before the outermost interrupt.
    handler_sp: u32,
    /// `waiting` and `spin` of the code that was interrupted.
    outer_waiting: bool,
    outer_spin: u32,
}

impl Default for PaceState {
    fn default() -> Self {
        Self {
            waiting: false,
            jump: NONE,
            pairs: NO_PAIRS,
            spin: NONE,
            handler_sp: NONE,
            outer_waiting: false,
            outer_spin: NONE,
        }
    }
}

pub(crate) struct Pace {
    pub state: PaceState,
    began: u64,
    idle_dots: u64,
    idle_since: Option<u64>,
}

impl Pace {
    pub fn begin(state: PaceState, now: u64, halted: bool) -> Self {
        let idle = halted || state.spin != NONE && state.handler_sp == NONE;
        Self { state, began: now, idle_dots: 0, idle_since: idle.then_some(now) }
    }

    #[inline(always)]
    pub fn write(&mut self, view: &View) {
        self.state.jump = NONE;
        if self.state.waiting {
            self.back_to_work(view.cycles());
        }
    }

    /// The registers are first looked at when a jump repeats, which keeps copy loops cheap; so a
    /// spin is known on its third turn.
    #[inline(always)]
    pub fn backward_jump(&mut self, view: &View, from: u16) {
        let from = u32::from(from);
        if from == self.state.spin {
        } else if from == self.state.jump {
            let r = view.registers();
            let pairs = [r.b, r.c, r.d, r.e, r.h, r.l]
                .into_iter()
                .fold(0, |all, byte| all << 8 | u64::from(byte));
            if std::mem::replace(&mut self.state.pairs, pairs) == pairs {
                self.start_spin(view.cycles(), view.sp());
            }
        } else {
            (self.state.jump, self.state.pairs) = (from, NO_PAIRS);
            if self.state.spin != NONE {
                self.end_spin(view.cycles());
            }
        }
    }

    #[inline(always)]
    pub fn ret(&mut self, view: &View, sp: u16) {
        if u32::from(sp) >= self.state.handler_sp {
            self.leave_handler(view.cycles());
        }
    }

    /// `sp` is from before the interrupt's push.
    #[inline(always)]
    pub fn interrupt(&mut self, now: u64, sp: u16) {
        self.notice_abandoned_handler(sp);
        if !self.in_handler() {
            self.wake(now);
            self.state = PaceState {
                handler_sp: sp.into(),
                outer_waiting: self.state.waiting,
                outer_spin: self.state.spin,
                ..PaceState::default()
            };
        }
    }

    pub fn halt(&mut self, now: u64, sp: u16) {
        self.notice_abandoned_handler(sp);
        self.end_spin(now);
        self.state.jump = NONE;
        *(if self.in_handler() {
            &mut self.state.outer_waiting
        } else {
            &mut self.state.waiting
        }) = true;
        self.idle_since = Some(now);
    }

    pub fn wake(&mut self, now: u64) {
        self.idle_dots += self.idle_since.take().map_or(0, |since| now.saturating_sub(since));
    }

    pub fn is_waiting(&mut self, sp: u16) -> bool {
        self.notice_abandoned_handler(sp);
        self.state.waiting || self.state.outer_waiting
    }

    /// How long the CPU has worked in this frame.
    pub fn busy_dots(&self, now: u64) -> u64 {
        self.idle_since.unwrap_or(now).saturating_sub(self.began + self.idle_dots)
    }

    fn in_handler(&self) -> bool {
        self.state.handler_sp != NONE
    }

    /// A handler may leave by resetting SP, with no return. What it then does is work.
    fn notice_abandoned_handler(&mut self, sp: u16) {
        if u32::from(sp) >= self.state.handler_sp {
            self.state = PaceState::default();
        }
    }

    #[cold]
    #[inline(never)]
    fn leave_handler(&mut self, now: u64) {
        let PaceState { outer_waiting: waiting, outer_spin: spin, .. } = self.state;
        self.state = PaceState { waiting, spin, ..PaceState::default() };
        self.idle_since = (spin != NONE).then_some(now);
    }

    #[cold]
    #[inline(never)]
    fn back_to_work(&mut self, now: u64) {
        self.state.waiting = false;
        self.end_spin(now);
    }

    #[cold]
    #[inline(never)]
    fn start_spin(&mut self, now: u64, sp: u16) {
        let jump = self.state.jump;
        self.notice_abandoned_handler(sp);
        self.state.spin = jump;
        if !self.in_handler() {
            self.state.waiting = true;
            self.idle_since.get_or_insert(now);
        }
    }

    #[cold]
    #[inline(never)]
    fn end_spin(&mut self, now: u64) {
        self.state.spin = NONE;
        self.idle_since.take_if(|since| now.saturating_sub(*since) < SHORT_SPIN_DOTS);
        self.wake(now);
    }
}
