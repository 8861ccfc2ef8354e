//! The probe that sits inside the CPU.

use std::hint::cold_path;

use framestep_gameboy::{Footprints, Lock, Machine, NoProbe, Probe, View, Write};
use framestep_types::{Location, Region};

use crate::{ErrorKind, frame::Frame, pace::Pace, stack::Stack, traps};

impl Frame<'_> {
    /// Runs the frame under the cheapest probe that sees all that was asked for.
    #[inline(always)]
    pub fn run(&mut self, machine: &mut Machine, draw: bool, footprints: Option<&mut Footprints>) {
        let is_traced = !self.executed.is_empty() || self.calls.is_some();
        if is_traced || self.playtest {
            // Covering a copy spares the heavier probes a second compilation.
            if let Some(footprints) = footprints {
                machine.clone().run_covered_frame(false, &mut NoProbe, footprints);
            }
            match is_traced {
                true => self.run_traced(machine, draw),
                false => Timed::new(self).run(machine, draw),
            }
        } else if let Some(footprints) = footprints {
            machine.run_covered_frame(draw, &mut Timed::new(self), footprints);
        } else {
            Timed::new(self).run_lightly(machine, draw);
        }
        self.log.end_frame();
        if let Some((at, count)) = self.stray_pushes.filter(|_| self.playtest) {
            self.faults.note_times(ErrorKind::PushOutsideRam, at, count);
        }
    }

    #[inline(never)]
    fn run_traced(&mut self, machine: &mut Machine, draw: bool) {
        Traced::new(self).run(machine, draw);
    }
}

/// Has the hooks of a playtest.
type Timed<'f, 'a> = Observer<'f, 'a, 0>;
/// Adds one before every instruction.
type Traced<'f, 'a> = Observer<'f, 'a, 256>;

struct Observer<'f, 'a, const FILTER: usize> {
    frame: &'f mut Frame<'a>,
    /// Copies of the frame's, so that the busiest hooks follow no pointer.
    pace: Pace,
    stack: Stack,
    /// Whether any traced address has this low byte.
    filter: [bool; FILTER],
}

impl<'f, 'a, const FILTER: usize> Observer<'f, 'a, FILTER> {
    const TRACED: bool = FILTER > 0;

    #[inline(always)]
    fn new(frame: &'f mut Frame<'a>) -> Self {
        let mut filter = [frame.calls.is_some(); FILTER];
        for (at, _) in frame.executed.iter().filter(|_| Self::TRACED) {
            filter[usize::from(at.address as u8)] = true;
        }
        Self { pace: frame.pace, stack: frame.stack, frame, filter }
    }

    #[inline(always)]
    fn run(mut self, machine: &mut Machine, draw: bool) {
        machine.run_frame(draw, &mut self);
        (self.frame.pace, self.frame.stack) = (self.pace, self.stack);
    }

    /// Hears only of messages, crashes and the pad, at the speed of the bare core.
    #[inline(always)]
    fn run_lightly(mut self, machine: &mut Machine, draw: bool) {
        machine.run_frame_with_rare_hooks(draw, &mut self);
    }
}

impl<const FILTER: usize> Probe for Observer<'_, '_, FILTER> {
    #[inline(always)]
    fn hears_instructions(&self) -> bool {
        Self::TRACED
    }

    #[inline(always)]
    fn instruction(&mut self, view: &View, pc: u16, _: u8) {
        if Self::TRACED && self.filter[usize::from(pc as u8)] {
            cold_path();
            self.frame.trace_instruction(*view, &self.pace);
        }
    }

    #[inline(always)]
    fn write(&mut self, view: &View, write: Write) {
        if write.by_interrupt {
            return;
        }
        self.pace.write();
        if write.plain {
            return;
        }
        let to_vram = (0x8000..0xA000).contains(&write.address);
        if write.blocked {
            let kind =
                if to_vram { ErrorKind::VramWriteBlocked } else { ErrorKind::OamWriteBlocked };
            self.frame.note_in_playtest(kind, view.location());
        } else if to_vram {
            self.frame.traffic.vram_bytes = self.frame.traffic.vram_bytes.wrapping_add(1);
        }
    }

    #[inline(always)]
    fn disabled_cartridge_ram(&mut self, view: &View, _: u16, _: bool) {
        self.frame.note_in_playtest(ErrorKind::CartridgeRamDisabled, view.location());
    }

    #[inline(always)]
    fn interrupt(&mut self, view: &View, vector: u16) {
        self.frame.traffic.interrupts += 1;
        self.pace.interrupt(view.sp().wrapping_add(2));
        if Self::TRACED
            && let Some(calls) = &mut self.frame.calls
        {
            calls.enter(None, Location { bank: 0, address: vector }, view.sp());
        }
    }

    #[inline(always)]
    fn halt(&mut self, view: &View) {
        self.pace.halt(view.cycles(), view.sp());
    }

    #[inline(always)]
    fn wake(&mut self, view: &View) {
        self.pace.wake(view.cycles());
    }

    #[inline(always)]
    fn pad_read(&mut self, _: &View) {
        self.frame.pad_read = true;
    }

    #[inline(always)]
    fn vblank(&mut self, view: &View) {
        self.frame.waited = Some(self.pace.is_waiting(view.sp()));
    }

    #[inline(always)]
    fn lcd_off(&mut self, view: &View, in_vblank: bool) {
        self.frame.lcd_was_off = true;
        if !in_vblank && self.frame.is_dmg {
            self.frame.faults.note(ErrorKind::LcdOffOutsideVblank, view.location());
        }
    }

    #[inline(always)]
    fn bank_switch(&mut self, _: &View, _: u16) {
        self.frame.traffic.bank_switches += 1;
    }

    #[inline(always)]
    fn vram_dma(&mut self, _: &View, bytes: u16) {
        self.frame.traffic.vram_bytes += u32::from(bytes);
    }

    #[inline(always)]
    fn serial(&mut self, _: &View, byte: u8) {
        self.frame.log.serial_byte(byte);
    }

    #[inline(always)]
    fn rumble(&mut self, _: &View, on: bool) {
        self.frame.log.rumble(on);
    }

    #[inline(always)]
    fn lock(&mut self, _: &View, lock: Lock) {
        self.frame.faults.note(ErrorKind::UndefinedOpcode, lock.at);
    }

    #[inline(always)]
    fn breakpoint(&mut self, view: &View, _: u16) {
        self.frame.log.breakpoint(*view, self.frame.symbols);
    }

    #[inline(always)]
    fn debug_message(&mut self, view: &View, pc: u16) {
        self.frame.log.debug_message(*view, pc);
    }

    #[inline(always)]
    fn jump(&mut self, _: &View, from: u16, to: u16) -> bool {
        self.pace.jump(from, to)
    }

    #[inline(always)]
    fn examine_jump(&mut self, view: &View) {
        self.pace.examine_turn(view, view.cycles());
    }

    #[inline(always)]
    fn countdown(&mut self, view: &View, from: u16, rounds: u8) {
        self.pace.countdown(view, from, rounds);
    }

    #[inline(always)]
    fn rst38(&mut self, view: &View, _: u16) {
        // Games that put a routine at 0038 call it like any other.
        let view = *view;
        if view.peek_mapped(0x38) == 0xFF {
            self.frame.faults.note_crash(ErrorKind::Rst38Loop, view.location());
        } else if traps::rst38_is_trap(view.rom_bytes()) {
            self.frame.faults.note_crash_handler(view.location());
        }
    }

    #[inline(always)]
    fn push(&mut self, _: &View, sp: u16) -> bool {
        !self.stack.covers(sp)
    }

    #[inline(always)]
    fn examine_push(&mut self, view: &View) {
        match view.sp() {
            ..0x8000 | 0xFE9F..0xFF80 | 0xFFFE.. => {}
            0x9FFF..0xC000 if view.region_len(Region::CartridgeRam) == 0 => {}
            sp => return self.stack.extend(sp),
        }
        if self.frame.faults.rst38_loop.is_none() {
            self.frame.stray_pushes.get_or_insert((view.location(), 0)).1 += 1;
        }
    }

    #[inline(always)]
    fn call(&mut self, view: &View, target: u16, sp: u16) {
        if Self::TRACED
            && let Some(calls) = &mut self.frame.calls
        {
            calls.enter(Some(view.location()), view.mapped(target), sp);
        }
    }

    #[inline(always)]
    fn ret(&mut self, _: &View, sp: u16) {
        self.pace.ret(sp);
    }

    #[inline(always)]
    fn stray_fetch(&mut self, view: &View, pc: u16) {
        // Code in cartridge RAM or echo RAM is odd, but it works.
        if !matches!(pc, 0xA000..0xFE00) {
            self.frame.faults.note_crash(ErrorKind::StrayExecution, view.location());
        }
    }
}
