//! Deadlines: when each chip next does something that the CPU could notice without looking.

use serde::{Deserialize, Serialize};

use super::{Board, irq};
use crate::{cpu::Activity, rom::Rom, timer::Timer};

pub(crate) const NEVER: u64 = u64::MAX;

/// Everything here can be rebuilt from the chips, so none of it is saved.
#[derive(Clone, Copy, Default)]
pub(crate) struct Schedule {
    /// Machine cycles until `slice_end`. The CPU counts down a copy of it.
    pub budget: i32,
    pub slice_end: u64,
    /// The earliest of the deadlines below.
    pub next: u64,
    pub timer: u64,
    pub serial: u64,
    pub cable: u64,
    pub oam_dma: u64,
    /// The PPU's next event or, with the LCD off, the end of the frame.
    pub video: u64,
    /// When this frame ends if the LCD is off.
    pub blank_frame_end: u64,
    pub frame_end: Option<FrameEnd>,
    /// How the frame will end, in a framing in which VBlank comes before that.
    pub shown: Option<FrameEnd>,
    /// And the probe has not heard of it.
    pub vblank_began: bool,
    /// The frame pauses before the first instruction from this time on.
    pub pause_at: u64,
    pub is_paused: bool,
    /// When the last event that could wake a halted CPU happened.
    pub woken_at: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FrameEnd {
    /// VBlank began after 144 lines that the LCD showed.
    Picture,
    /// VBlank began for the first time since the LCD came on. It does not show that frame.
    WarmUp,
    LcdOff,
    /// It began in VBlank and ended with it, so the screen stays as it is.
    NoLines,
}

/// Where a machine's frames end. The game cannot tell, but it decides when a button goes down.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Framing {
    /// As VBlank begins.
    #[default]
    VBlank,
    /// As VBlank ends, and when the game switches the LCD on or off.
    PyBoy,
}

impl Board {
    pub fn rebuild_schedule(&mut self) {
        self.ppu.set_double_speed(self.system.double_speed);
        self.set_budget(0);
        self.map_wram();
        self.schedule_cable();
        self.schedule_oam_dma();
        self.schedule_divider_users();
        self.align_sequencer();
        self.schedule_video();
    }

    #[inline]
    pub fn find_next_deadline(&mut self) {
        let schedule = &mut self.schedule;
        schedule.next = schedule
            .timer
            .min(schedule.serial)
            .min(schedule.cable)
            .min(schedule.oam_dma)
            .min(schedule.video);
    }

    /// Sets `now` from the CPU's count.
    #[inline]
    pub fn settle(&mut self) {
        self.now = self.time_at(self.schedule.budget);
    }

    #[inline]
    pub fn time_at(&self, budget: i32) -> u64 {
        self.schedule.slice_end.wrapping_sub((i64::from(budget) << self.cycle_shift()) as u64)
    }

    #[inline]
    pub fn set_budget(&mut self, cycles: u64) {
        self.schedule.budget = cycles as i32;
        self.schedule.slice_end = self.now + self.dots(cycles);
    }

    /// Whole machine cycles until `time` has been reached.
    #[inline]
    pub fn cycles_until(&self, time: u64) -> u64 {
        (time.saturating_sub(self.now) + self.dots(1) - 1) >> self.cycle_shift()
    }

    /// Shortens the running slice if something now needs attention before its end.
    #[inline(always)]
    pub fn review_budget(&mut self) {
        let interrupted = self.cpu.ime && self.pending_interrupts() != 0;
        if interrupted || self.vram_dma.blocks_due > 0 || self.schedule.frame_end.is_some() {
            self.set_budget(0);
        } else if self.schedule.next < self.schedule.slice_end {
            self.set_budget(self.cycles_until(self.schedule.next));
        }
    }

    #[inline]
    pub fn run_due_events(&mut self, rom: &Rom) {
        self.run_events_until(rom, self.now);
    }

    #[inline]
    pub fn run_events_until(&mut self, rom: &Rom, time: u64) {
        while self.schedule.next <= time {
            self.run_next_event(rom);
        }
    }

    /// Clears a request halfway through the cycle that has just passed, so one that came again
    /// before that is lost. A CGB's timer and link port ask early, and lose theirs for the whole
    /// cycle (Gambatte's `late_retrigger` tests).
    pub fn acknowledge(&mut self, rom: &Rom, interrupt: u8) {
        self.settle();
        let asks_early = self.system.cgb && interrupt & (irq::TIMER | irq::SERIAL) != 0;
        self.run_events_until(rom, self.now - if asks_early { 0 } else { self.dots(1) / 2 });
        self.system.interrupt_flags &= !interrupt;
    }

    fn run_next_event(&mut self, rom: &Rom) {
        let time = self.schedule.next;
        if self.pending_interrupts() == 0 {
            self.schedule.woken_at = time;
        }
        let now = std::mem::replace(&mut self.now, time);
        self.catch_up_oam_dma(rom);
        if time == self.schedule.video {
            self.run_video_event();
        } else if time == self.schedule.oam_dma {
            self.run_oam_dma_event();
        } else if time == self.schedule.cable {
            self.run_cable_event();
        } else {
            if time == self.schedule.serial {
                self.toggle_serial_clock();
            }
            self.catch_up_timer();
            self.schedule_divider_users();
        }
        self.now = now;
    }

    fn run_video_event(&mut self) {
        if !self.ppu.lcd_on() {
            self.schedule.frame_end.get_or_insert(FrameEnd::LcdOff);
            self.schedule.blank_frame_end = NEVER;
            return self.schedule_video();
        }
        let events = self.ppu.run_event(self.now, self.vram_dma.on_hblank);
        if self.ppu.stopped_at.is_none() {
            self.request_if(events.stat, irq::STAT);
            self.request_if(events.vblank, irq::VBLANK);
        }
        if events.vblank {
            let warming_up = std::mem::take(&mut self.ppu.warming_up);
            self.schedule.vblank_began = true;
            self.schedule.shown =
                Some(if warming_up { FrameEnd::WarmUp } else { FrameEnd::Picture });
        }
        let ends = match self.framing {
            Framing::VBlank => events.vblank,
            Framing::PyBoy => self.ppu.position(self.now) == (0, 0),
        };
        if ends {
            self.schedule.frame_end = self.schedule.shown.or(Some(FrameEnd::NoLines));
        }
        if events.hblank && self.cpu.is_awake() {
            self.vram_dma.begin_hblank();
        }
        self.schedule_video();
    }

    pub fn schedule_video(&mut self) {
        self.schedule.video = if self.ppu.lcd_on() {
            let ends_vblank = self.framing == Framing::PyBoy;
            self.ppu.next_event(self.now, self.vram_dma.on_hblank, ends_vblank)
        } else {
            self.schedule.blank_frame_end.max(self.now)
        };
        self.find_next_deadline();
    }

    /// The timer as it stands at `now`, and whether it requested an interrupt on the way.
    #[inline]
    pub fn timer_at(&self, now: u64) -> (Timer, bool) {
        let mut timer = Timer { synced: now, ..self.timer };
        let cycles = (now - self.timer.synced) >> self.cycle_shift();
        let requested = self.cpu.activity != Activity::Stopped && timer.advance(cycles);
        (timer, requested)
    }

    pub fn catch_up_timer(&mut self) {
        let requested;
        (self.timer, requested) = self.timer_at(self.now);
        self.request_if(requested, irq::TIMER);
    }

    /// The timer must be current.
    pub fn schedule_divider_users(&mut self) {
        let running = self.cpu.activity != Activity::Stopped;
        let deadline = |cycles: Option<u64>| {
            cycles.filter(|_| running).map_or(NEVER, |cycles| self.now + self.dots(cycles))
        };
        (self.schedule.timer, self.schedule.serial) = (
            deadline(self.timer.cycles_to_interrupt()),
            deadline(self.serial.cycles_to_edge(self.timer.divider)),
        );
        self.find_next_deadline();
    }

    /// The divider bit whose falling edge steps the APU's sequencer, 512 times a second.
    pub fn sequencer_bit(&self) -> u16 {
        0x1000 << u16::from(self.system.double_speed)
    }

    /// Tells the APU where the divider stands. Both must be current.
    pub fn align_sequencer(&mut self) {
        let phase = self.timer.divider % (2 * self.sequencer_bit());
        let dots = phase >> u16::from(self.system.double_speed);
        self.apu.align((self.cpu.activity != Activity::Stopped).then_some(dots));
    }

    pub fn catch_up_apu(&mut self) {
        self.apu.catch_up(self.now, self.sound.as_mut());
    }

    /// Clears the divider. Whatever hangs on a bit that was set sees it fall.
    pub fn reset_divider(&mut self, by_stop: bool) {
        self.catch_up_timer();
        self.catch_up_apu();
        // STOP comes before this cycle's carry has set a slow bit (Gambatte's `speedchange_tima00`).
        if by_stop && self.timer.divider.is_multiple_of(0x200) {
            self.timer.divider &= self.timer.divider.wrapping_sub(1);
        }
        let divider = self.timer.divider;
        let overflowed = self.timer.rewire(|timer| timer.divider = 0);
        self.request_if(overflowed, irq::TIMER);
        if divider & self.sequencer_bit() != 0 {
            self.apu.divider_fell();
        }
        if self.serial.edges_left > 0 && divider & (self.serial.half_period() / 2) != 0 {
            self.toggle_serial_clock();
        }
        self.align_sequencer();
        self.schedule_divider_users();
    }
}
