//! What every traced replay keeps: the calls in progress, and the last instructions.

use framestep_gameboy::{Instruction, Machine, Probe, View, Write};
use framestep_types::{Location, Registers};

use crate::calls::{CallStack, Site};

const KEPT_INSTRUCTIONS: usize = 64;
const SHOWN_INSTRUCTIONS: usize = 16;

/// An instruction as it was about to run.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Executed {
    pub at: Location,
    pub instruction: Instruction,
    pub registers: Registers,
    /// The bank at 4000.
    pub rom_bank: u16,
    pub frame: u64,
}

impl Executed {
    #[inline]
    pub fn of(view: &View, frame: u64) -> Self {
        let at = view.location();
        let instruction = view.instruction_at(at.address);
        Self { at, instruction, registers: view.registers(), rom_bank: view.bank_at(0x4000), frame }
    }
}

#[derive(Clone)]
pub(crate) struct Tracker {
    pub calls: CallStack,
    pub frame: u64,
    ring: [Executed; KEPT_INSTRUCTIONS],
    /// How many instructions it has seen.
    count: usize,
}

/// One moment, with how the game came to it.
#[derive(Clone)]
pub(crate) struct Scene {
    pub site: Site,
    /// Oldest first. The last is the one at `site`.
    pub instructions: Vec<Executed>,
    /// How many instructions the tracker had seen.
    count: usize,
}

impl Scene {
    /// Puts scenes in order.
    pub fn time(&self) -> (u64, usize) {
        (self.site.frame, self.count)
    }
}

impl Default for Tracker {
    fn default() -> Self {
        Self::under(CallStack::default())
    }
}

impl Tracker {
    pub fn under(calls: CallStack) -> Self {
        Self { calls, frame: 0, ring: [Executed::default(); KEPT_INSTRUCTIONS], count: 0 }
    }

    #[inline]
    pub fn note(&mut self, executed: Executed) {
        self.count += 1;
        self.ring[self.count % KEPT_INSTRUCTIONS] = executed;
    }

    #[inline]
    pub fn last(&self) -> &Executed {
        &self.ring[self.count % KEPT_INSTRUCTIONS]
    }

    /// Newest first.
    pub fn recent(&self) -> impl Iterator<Item = &Executed> {
        let kept = self.count.min(KEPT_INSTRUCTIONS);
        (0..kept).map(|age| &self.ring[(self.count - age) % KEPT_INSTRUCTIONS])
    }

    /// The instruction that began last.
    pub fn site(&mut self) -> Site {
        let Executed { at, registers, frame, .. } = *self.last();
        self.calls.site_at(at, registers.sp, frame)
    }

    pub fn scene(&mut self) -> Scene {
        self.earlier_scene(0)
    }

    /// That of the instruction `age` before the last. At most a call may have come between them.
    pub fn earlier_scene(&mut self, age: usize) -> Scene {
        let mut instructions: Vec<_> =
            self.recent().skip(age).take(SHOWN_INSTRUCTIONS).copied().collect();
        instructions.reverse();
        let now = self.site();
        let at = instructions.last().map_or(now.at, |executed| executed.at);
        let caller = now.caller().filter(|caller| age > 0 && caller.at == at);
        Scene {
            site: caller.unwrap_or_else(|| now.moved_to(at)),
            instructions,
            count: self.count - age,
        }
    }

    /// Runs a frame, and calls `visit` before each instruction. It is also told whether anything
    /// was written since the last.
    pub fn trace_frame(
        &mut self,
        machine: &mut Machine,
        frame: u64,
        visit: &mut dyn FnMut(&View, &mut Self, bool),
    ) {
        self.frame = frame;
        machine.run_traced_frame(false, &mut Visitor { tracker: self, visit, wrote: true });
    }
}

struct Visitor<'a> {
    tracker: &'a mut Tracker,
    visit: &'a mut dyn FnMut(&View, &mut Tracker, bool),
    wrote: bool,
}

impl Probe for Visitor<'_> {
    fn instruction(&mut self, view: &View, _: u16, _: u8) {
        self.tracker.note(Executed::of(view, self.tracker.frame));
        (self.visit)(view, self.tracker, std::mem::take(&mut self.wrote));
    }

    fn write(&mut self, _: &View, _: Write) {
        self.wrote = true;
    }

    fn interrupt(&mut self, view: &View, vector: u16) {
        self.tracker.calls.interrupt(view, vector);
    }

    fn computed_jump(&mut self, view: &View, _: u16) {
        self.tracker.calls.computed_jump(view);
    }

    fn push(&mut self, view: &View, sp: u16) -> bool {
        self.tracker.calls.push(view, sp);
        false
    }

    fn call(&mut self, view: &View, target: u16, sp: u16) {
        self.tracker.calls.call(view, target, sp);
    }

    fn ret(&mut self, view: &View, sp: u16) {
        self.tracker.calls.ret(view, sp);
    }
}
