//! Runs the CPU on the board for one frame: slices of instructions between events, and the time
//! that it spends waiting.

mod access;
mod context;
mod copy;
mod execute;
mod flow;
mod poll;
mod sleep;

use access::{Core, tell};
use context::Context;
use framestep_types::DOTS_PER_FRAME;

use crate::{
    board::{Board, FrameEnd, NEVER},
    cpu::Activity,
    probe::{Lock, NoProbe, Probe, RareHooks, View},
    rom::Rom,
};

impl Board {
    /// Runs the frame that has begun to its end, or to just before an instruction for which the
    /// probe or `pause_at` asks for a pause. Says whether it paused.
    pub fn run_on<P: Probe>(&mut self, rom: &Rom, probe: &mut P) -> bool {
        // The instruction runs next whatever was done in the pause, and then everything is looked at.
        if std::mem::take(&mut self.schedule.is_paused)
            && let Some(activity) = self.run_slice(rom, probe, self.now)
        {
            self.suspend(rom, activity, probe);
        }
        loop {
            self.run_due_events(rom);
            let end = self.schedule.frame_end;
            if std::mem::take(&mut self.schedule.vblank_began) {
                probe.vblank(&View::at_rest(self, rom));
            }
            if self.cpu.activity != Activity::Running && self.try_to_wake(rom) {
                probe.wake(&View::at_rest(self, rom));
            }
            if let Some(end) = end {
                self.end_frame(rom, end);
                return false;
            }
            if self.schedule.frame_end.is_some() || self.schedule.vblank_began {
                continue;
            }
            if self.vram_dma.blocks_due > 0 && self.cpu.is_awake() {
                self.move_vram_block(rom);
                probe.vram_dma(&View::at_rest(self, rom), 16);
            } else if self.cpu.activity != Activity::Running {
                self.wait();
            } else if self.cpu.ime && self.pending_interrupts() != 0 {
                self.set_budget(0);
                let context = &mut Context::new(self, rom, probe);
                let mut core = Core::new(self, context);
                core.dispatch_interrupt();
                core.finish();
            } else if self.now >= self.schedule.pause_at
                || probe.may_pause(self.cpu.pc) && probe.pauses(&View::at_rest(self, rom))
            {
                self.pause(rom);
                return true;
            } else if let Some(activity) =
                self.run_slice(rom, probe, self.schedule.next.min(self.schedule.pause_at))
            {
                self.suspend(rom, activity, probe);
            }
        }
    }

    pub fn run_plain_frame(&mut self, rom: &Rom, draw: bool) {
        self.begin_frame(draw);
        self.run_on(rom, &mut RareHooks::of(&mut NoProbe));
    }

    /// Catches up whatever is done late, so that an edit changes nothing that came before it.
    fn pause(&mut self, rom: &Rom) {
        self.schedule.is_paused = true;
        self.catch_up_oam_dma(rom);
        self.ppu.vram_locked(self.now, true);
    }

    /// Runs at least one instruction, and none that would begin at `until` or later.
    #[inline(never)]
    fn run_slice<P: Probe>(&mut self, rom: &Rom, probe: &mut P, until: u64) -> Option<Activity> {
        let after_ei = std::mem::take(&mut self.cpu.ime_due);
        self.cpu.ime |= after_ei;
        let after_halt_bug = self.cpu.halt_bug;
        self.set_budget(if after_ei || after_halt_bug { 0 } else { self.cycles_until(until) });
        let context = &mut Context::new(self, rom, probe);
        let mut core = Core::new(self, context);
        tell!(core.begin_slice());
        core.run();
        tell!(core.leave(core.pc as u16));
        core.finish();
        if after_halt_bug && context.suspended == Some(Activity::Locked) {
            // PC steps back onto an undefined opcode, but never passed this one.
            self.cpu.pc = self.cpu.pc.wrapping_add(1);
        }
        context.suspended
    }

    fn suspend<P: Probe>(&mut self, rom: &Rom, activity: Activity, probe: &mut P) {
        self.run_due_events(rom);
        match activity {
            Activity::Halted => self.halt(rom),
            Activity::Stopped => self.stop(rom),
            _ => self.cpu.activity = activity,
        }
        let view = View::at_rest(self, rom);
        if activity == Activity::Locked {
            return probe
                .lock(&view, Lock { at: view.location(), opcode: self.cpu.undefined_opcode });
        }
        probe.halt(&view);
        if self.cpu.activity == Activity::Running {
            probe.wake(&view);
        }
    }

    pub fn begin_frame(&mut self, draw: bool) {
        self.ppu.begin_frame(draw);
        self.schedule.blank_frame_end = self.now + DOTS_PER_FRAME;
        if !self.ppu.lcd_on() {
            self.schedule_video();
        }
    }

    fn end_frame(&mut self, rom: &Rom, end: FrameEnd) {
        if end == FrameEnd::NoLines {
            self.ppu.begin_frame(false);
        }
        if self.ppu.end_frame(end == FrameEnd::Picture, self.cpu.activity == Activity::Stopped) {
            // Every step ends in a drawn frame, and the next begins with a clone.
            self.seal();
        }
        (self.schedule.frame_end, self.schedule.shown) = (None, None);
        self.schedule.blank_frame_end = NEVER;
        if !self.ppu.lcd_on() {
            self.schedule_video();
        }
        self.rest(rom);
    }

    /// Brings up to date what is read between frames, and forgets what a snapshot does not hold.
    pub fn rest(&mut self, rom: &Rom) {
        self.catch_up_oam_dma(rom);
        self.set_budget(0);
        // However long a game leaves them alone, reading these chips must stay quick.
        if self.now - self.apu.synced > 4 * DOTS_PER_FRAME {
            self.catch_up_apu();
        }
        self.schedule.woken_at = 0;
        self.ppu.rest(self.now);
    }
}
