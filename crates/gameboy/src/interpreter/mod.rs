//! Runs the CPU on the board for one frame: slices of instructions between events, and the time
//! that it spends waiting.

mod access;
mod execute;
mod flow;

use access::{Context, Core, tell};
use framestep_types::DOTS_PER_FRAME;

use crate::{
    board::{Board, FrameEnd, NEVER, OAM_BYTES},
    cpu::{Activity, SPEED_SWITCH_CYCLES},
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
            if self.vram_dma.blocks_due > 0 {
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
            Activity::Halted if self.pending_interrupts() != 0 => self.cpu.halt_bug = true,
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
        (self.schedule.woken_at, self.vram_dma.missed_hblank) = (0, false);
    }

    /// Skips to the first cycle in which something happens.
    fn wait(&mut self) {
        let switching = self.cpu.activity == Activity::SwitchingSpeed;
        let until = self.schedule.next.min(if switching { self.cpu.resumes_at } else { NEVER });
        self.now += self.dots(self.cycles_until(until));
    }

    fn try_to_wake(&mut self, rom: &Rom) -> bool {
        match self.cpu.activity {
            Activity::Halted | Activity::SwitchingSpeed if self.pending_interrupts() != 0 => {
                // A halted CPU samples its interrupt lines earlier than a running one: by half a
                // cycle on DMG, and by a whole one on CGB.
                let lead = if self.system.cgb { self.dots(1) } else { 2 };
                if self.now < self.schedule.woken_at + lead {
                    self.now += self.dots(1);
                    self.run_due_events(rom);
                }
                self.cpu.activity = Activity::Running;
            }
            Activity::SwitchingSpeed if self.now >= self.cpu.resumes_at => {
                self.cpu.activity = Activity::Running;
            }
            Activity::Stopped if self.joypad.low_lines() != 0 => {
                self.set_clock_running(Activity::Running);
            }
            _ => return false,
        }
        if std::mem::take(&mut self.vram_dma.missed_hblank) && self.ppu.in_hblank(self.now) {
            self.vram_dma.begin_hblank(true);
        }
        true
    }

    /// What STOP does depends on the buttons, the pending interrupts and KEY1.
    fn stop(&mut self, rom: &Rom) {
        let interrupted = self.pending_interrupts() != 0;
        if !interrupted {
            self.cpu.pc = self.cpu.pc.wrapping_add(1);
        }
        if self.joypad.low_lines() != 0 {
            self.cpu.activity = if interrupted { Activity::Running } else { Activity::Halted };
            return;
        }
        self.now += self.dots(1);
        self.run_due_events(rom);
        self.reset_divider();
        if !std::mem::take(&mut self.system.speed_switch_armed) {
            self.ppu.lit_in_stop = self.system.cgb && self.ppu.read_stat(self.now) & 3 == 3;
            return self.set_clock_running(Activity::Stopped);
        }
        self.switch_speed(rom);
        if !interrupted {
            self.cpu.activity = Activity::SwitchingSpeed;
            self.cpu.resumes_at = self.now + self.dots(SPEED_SWITCH_CYCLES);
        }
    }

    fn switch_speed(&mut self, rom: &Rom) {
        // An OAM DMA counts machine cycles, so what is left of it changes length.
        self.catch_up_oam_dma(rom);
        let start = self.oam_dma.starts_at.map(|time| self.cycles_until(time));
        let end = self.oam_dma.transfer.map(|transfer| self.cycles_until(transfer.ends_at));
        self.system.double_speed ^= true;
        self.oam_dma.starts_at = start.map(|cycles| self.now + self.dots(cycles));
        let ends_at = self.now + self.dots(end.unwrap_or(0));
        self.oam_dma.transfer.iter_mut().for_each(|transfer| transfer.ends_at = ends_at);
        let (pace, length) = (self.dots(1), self.dots(OAM_BYTES.into()));
        if let Some(taken) = &mut self.ppu.oam_taken {
            (taken.since, taken.pace) = (ends_at.wrapping_sub(length), pace);
        }
        self.set_budget(0);
        self.schedule_oam_dma();
        self.schedule_divider_users();
        self.align_sequencer();
    }

    /// Enters or leaves STOP, in which the divider stands still.
    fn set_clock_running(&mut self, activity: Activity) {
        self.catch_up_timer();
        self.catch_up_apu();
        self.cpu.activity = activity;
        self.ppu.lit_in_stop &= activity == Activity::Stopped;
        self.schedule_divider_users();
        self.align_sequencer();
    }
}
