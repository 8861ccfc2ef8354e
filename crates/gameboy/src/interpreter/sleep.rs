//! HALT, STOP and the speed switch: how the CPU falls asleep, and what wakes it.

use crate::{
    board::{Board, NEVER},
    cpu::{Activity, SPEED_SWITCH_CYCLES},
    rom::Rom,
};

impl Board {
    pub(super) fn halt(&mut self, rom: &Rom) {
        let interrupted = self.pending_interrupts() != 0;
        // A VRAM DMA's request upsets the fetch as an interrupt's does (Gambatte's `hdma_late_m3halt`).
        self.cpu.halt_bug = interrupted || self.vram_dma.blocks_due > 0 && !self.cpu.ime;
        if !interrupted {
            self.fall_asleep(rom);
        }
    }

    fn fall_asleep(&mut self, rom: &Rom) {
        self.cpu.activity = Activity::Halted;
        self.vram_dma.slept_in_hblank = self.vram_dma.on_hblank && self.ppu.in_hblank(self.now);
        self.pause_oam_dma(rom);
    }

    /// Skips to the first cycle in which something happens.
    pub(super) fn wait(&mut self) {
        let switching = self.cpu.activity == Activity::SwitchingSpeed;
        let until = self.schedule.next.min(if switching { self.cpu.resumes_at } else { NEVER });
        self.now += self.dots(self.cycles_until(until));
    }

    pub(super) fn try_to_wake(&mut self, rom: &Rom) -> bool {
        match self.cpu.activity {
            Activity::Halted | Activity::SwitchingSpeed if self.pending_interrupts() != 0 => {
                // A halted CPU samples its interrupt lines earlier than a running one: by half a
                // cycle on DMG, and by a whole one on CGB (Gambatte's `halt`).
                let lead = if self.system.cgb { self.dots(1) } else { 2 };
                if self.now < self.schedule.woken_at + lead {
                    self.now += self.dots(1);
                    self.run_due_events(rom);
                }
            }
            Activity::SwitchingSpeed if self.now >= self.cpu.resumes_at => {}
            Activity::Stopped if self.joypad.low_lines() != 0 => {}
            _ => return false,
        }
        self.wake();
        true
    }

    pub fn wake(&mut self) {
        if self.cpu.activity == Activity::Stopped {
            self.start_clock();
        }
        self.cpu.activity = Activity::Running;
        self.resume_oam_dma();
        let slept_in_hblank = std::mem::take(&mut self.vram_dma.slept_in_hblank);
        if self.vram_dma.on_hblank && !slept_in_hblank && self.ppu.in_hblank(self.now) {
            self.vram_dma.begin_hblank();
        }
    }

    /// What STOP does depends on the buttons, the pending interrupts and KEY1 (Pan Docs, "Using
    /// the STOP instruction").
    pub(super) fn stop(&mut self, rom: &Rom) {
        let interrupted = self.pending_interrupts() != 0;
        if !interrupted && self.vram_dma.blocks_due == 0 {
            self.cpu.pc = self.cpu.pc.wrapping_add(1);
        }
        if self.joypad.low_lines() != 0 {
            if !interrupted {
                self.fall_asleep(rom);
            }
            return;
        }
        self.fall_asleep(rom);
        let switches = std::mem::take(&mut self.system.speed_switch_armed);
        if switches && self.system.double_speed {
            // The PPU loses a dot as the CPU slows down (Gambatte's `lcd_offset`).
            self.now += 1;
            self.run_due_events(rom);
            self.now += 1;
            self.ppu.stall(1);
            self.schedule_video();
        } else {
            self.now += self.dots(1);
        }
        self.run_due_events(rom);
        self.reset_divider(true);
        if !switches {
            return self.stop_clock();
        }
        self.switch_speed(rom);
        if interrupted {
            self.wake();
        }
    }

    fn switch_speed(&mut self, rom: &Rom) {
        self.system.double_speed ^= true;
        self.rebuild_schedule();
        self.cpu.activity = Activity::SwitchingSpeed;
        self.cpu.resumes_at = self.now + self.dots(SPEED_SWITCH_CYCLES);
        if self.system.double_speed && self.vram_dma.blocks_due > 0 {
            // The block moves during the wait, uncounted, and is the last (Gambatte's
            // `hdma_transition_speedchange`).
            let length = self.vram_dma.length;
            self.move_vram_block(rom);
            (self.vram_dma.on_hblank, self.vram_dma.length) = (false, length);
        }
    }

    /// The divider stands still in STOP.
    fn stop_clock(&mut self) {
        self.ppu.enter_stop(self.now);
        self.cpu.activity = Activity::Stopped;
        self.rebuild_schedule();
    }

    fn start_clock(&mut self) {
        self.catch_up_timer();
        self.catch_up_apu();
        self.ppu.leave_stop(self.now);
        self.cpu.activity = Activity::Running;
        self.rebuild_schedule();
    }
}
