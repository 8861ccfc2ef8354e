//! The probe that sits inside the CPU for one frame.

use std::hint::cold_path;

use framestep_gameboy::{Lock, Machine, Probe, View, Write};
use framestep_symbols::{Symbols, canonical};
use framestep_types::{Location, Model, Region};
use serde_json::Map;

use crate::{
    ErrorKind, MachineMemory, MonitorState,
    faults::Faults,
    pace::Pace,
    profiler::CallTree,
    sampler::Traffic,
    speech::{Class, Speech},
    stack::Stack,
    watch::{Target, Watch},
};

/// What one frame gathers. It is the same whichever probe fills it.
pub(crate) struct Frame<'a> {
    pub pace: Pace,
    pub stack: Stack,
    pub traffic: Traffic,
    pub pad_read: bool,
    /// Whether the game was waiting at VBlank; `None` if none came.
    pub waited: Option<bool>,
    pub lcd_was_off: bool,
    pub speech: Speech,
    pub faults: Faults,
    /// The addresses to count, with their counts.
    pub executed: Vec<(Location, u32)>,
    pub calls: Option<&'a mut CallTree>,
    playtest: bool,
    is_dmg: bool,
    has_cartridge_ram: bool,
    /// The first push outside RAM, and how many there were.
    stray_pushes: Option<(Location, u64)>,
    watches: &'a [Watch],
    symbols: &'a Symbols,
}

impl<'a> Frame<'a> {
    /// Borrows from `state` what [`Self::leave`] gives back.
    pub fn enter(
        number: u64,
        machine: &Machine,
        state: &mut MonitorState,
        symbols: &'a Symbols,
        watches: &'a [Watch],
    ) -> Self {
        let playtest = state.playtest.unwrap_or_default();
        let mut faults = Faults::default();
        faults.earlier_crashes = std::mem::take(&mut state.crashes);
        Self {
            pace: Pace::begin(playtest.pace, machine.cycles(), machine.halted()),
            stack: playtest.stack,
            traffic: Traffic::default(),
            pad_read: false,
            waited: None,
            lcd_was_off: !machine.view().lcd_on(),
            speech: Speech::new(number, std::mem::take(&mut state.serial)),
            faults,
            executed: Vec::new(),
            calls: None,
            playtest: state.playtest.is_some(),
            is_dmg: machine.model() == Model::Dmg,
            has_cartridge_ram: machine.region_len(Region::CartridgeRam) > 0,
            stray_pushes: None,
            watches,
            symbols,
        }
    }

    pub fn leave(&mut self, state: &mut MonitorState) {
        state.serial = std::mem::take(&mut self.speech.serial);
        state.crashes = std::mem::take(&mut self.faults.crashes);
        if let Some(playtest) = &mut state.playtest {
            (playtest.pace, playtest.stack) = (self.pace.state, self.stack);
        }
    }

    pub fn count_executions(&mut self, at: Location) {
        if !self.executed.iter().any(|&(known, _)| known == at) {
            self.executed.push((at, 0));
        }
    }

    /// Runs the frame under the cheapest probe that sees all that was asked for.
    #[inline]
    pub fn run(self, machine: &mut Machine, draw: bool) -> Self {
        fn with<'a, const TIMED: bool, const TRACED: bool>(
            frame: Frame<'a>,
            machine: &mut Machine,
            draw: bool,
        ) -> Frame<'a> {
            let mut probe = Observer::<TIMED, TRACED>::new(frame);
            machine.run_frame(draw, &mut probe);
            probe.frame
        }
        let mut frame = if !self.executed.is_empty() || self.calls.is_some() {
            with::<true, true>(self, machine, draw)
        } else if self.playtest {
            with::<true, false>(self, machine, draw)
        } else {
            with::<false, false>(self, machine, draw)
        };
        frame.speech.end_frame();
        if let Some((at, count)) = frame.stray_pushes.filter(|_| frame.playtest) {
            frame.faults.note_times(ErrorKind::PushOutsideRam, at, count);
        }
        frame
    }

    /// The traced probe also runs outside playtests, and must then report no more than the light one.
    #[cold]
    #[inline(never)]
    fn note_in_playtest(&mut self, kind: ErrorKind, at: Location) {
        if self.playtest {
            self.faults.note(kind, at);
        }
    }

    #[inline(always)]
    fn unusual_push(&mut self, view: &View, sp: u16) {
        match sp {
            ..0x8000 | 0xFE9F..0xFF80 | 0xFFFE.. => {}
            0x9FFF..0xC000 if !self.has_cartridge_ram => {}
            _ => return self.stack.extend(sp),
        }
        self.stray_pushes.get_or_insert((view.location(), 0)).1 += 1;
    }

    #[inline(never)]
    fn maybe_wanted(&mut self, view: View) {
        if let Some(calls) = &mut self.calls {
            return calls.instruction(
                view.location(),
                view.sp(),
                self.pace.busy_dots(view.cycles()),
            );
        }
        let here = canonical(view.location());
        let Some((_, count)) = self.executed.iter_mut().find(|(at, _)| *at == here) else { return };
        *count += 1;
        for watch in self
            .watches
            .iter()
            .filter(|watch| matches!(watch.target, Target::Code(at) if at == here))
        {
            self.speech
                .say(Class::Watch, |frame| watch.event(frame, &MachineMemory(view), Map::new()));
        }
    }
}

/// With neither flag only rare hooks are left, and it costs nothing. `TIMED` adds the hooks of a
/// playtest, and `TRACED` one before every instruction.
pub(crate) struct Observer<'a, const TIMED: bool, const TRACED: bool> {
    frame: Frame<'a>,
    /// By the low byte of PC: whether an instruction may be one that is wanted.
    sieve: Option<[bool; 256]>,
}

impl<'a, const TIMED: bool, const TRACED: bool> Observer<'a, TIMED, TRACED> {
    #[inline(always)]
    pub fn new(frame: Frame<'a>) -> Self {
        let sieve = TRACED.then(|| {
            let mut sieve = [frame.calls.is_some(); 256];
            frame.executed.iter().for_each(|(at, _)| sieve[usize::from(at.address as u8)] = true);
            sieve
        });
        Self { frame, sieve }
    }
}

impl<const TIMED: bool, const TRACED: bool> Probe for Observer<'_, TIMED, TRACED> {
    #[inline(always)]
    fn instruction(&mut self, view: &View, pc: u16, _: u8) {
        if TRACED && self.sieve.as_ref().is_some_and(|sieve| sieve[usize::from(pc as u8)]) {
            cold_path();
            self.frame.maybe_wanted(*view);
        }
    }

    #[inline(always)]
    fn write(&mut self, view: &View, write: Write) {
        if !TIMED || write.by_interrupt {
            return;
        }
        self.frame.pace.write();
        let to_vram = (0x8000..0xA000).contains(&write.address);
        if write.blocked {
            let kind =
                if to_vram { ErrorKind::VramWriteBlocked } else { ErrorKind::OamWriteBlocked };
            self.frame.note_in_playtest(kind, view.location());
        } else if to_vram {
            cold_path();
            self.frame.traffic.vram_bytes = self.frame.traffic.vram_bytes.wrapping_add(1);
        }
    }

    #[inline(always)]
    fn disabled_cartridge_ram(&mut self, view: &View, _: u16, _: bool) {
        if TIMED {
            self.frame.note_in_playtest(ErrorKind::CartridgeRamDisabled, view.location());
        }
    }

    #[inline(always)]
    fn interrupt(&mut self, view: &View, vector: u16) {
        if TIMED {
            self.frame.traffic.interrupts += 1;
            self.frame.pace.interrupt(view.sp().wrapping_add(2));
        }
        if TRACED && let Some(calls) = &mut self.frame.calls {
            calls.enter(None, Location { bank: 0, address: vector }, view.sp());
        }
    }

    #[inline(always)]
    fn halt(&mut self, view: &View) {
        if TIMED {
            self.frame.pace.halt(view.cycles(), view.sp());
        }
    }

    #[inline(always)]
    fn wake(&mut self, view: &View) {
        if TIMED {
            self.frame.pace.wake(view.cycles());
        }
    }

    #[inline(always)]
    fn pad_read(&mut self, _: &View) {
        self.frame.pad_read = true;
    }

    #[inline(always)]
    fn vblank(&mut self, view: &View) {
        if TIMED {
            self.frame.waited = Some(self.frame.pace.is_waiting(view.sp()));
        }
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
        if TIMED {
            self.frame.traffic.bank_switches += 1;
        }
    }

    #[inline(always)]
    fn vram_dma(&mut self, _: &View, bytes: u16) {
        if TIMED {
            self.frame.traffic.vram_bytes += u32::from(bytes);
        }
    }

    #[inline(always)]
    fn serial(&mut self, _: &View, byte: u8) {
        self.frame.speech.serial_byte(byte);
    }

    #[inline(always)]
    fn lock(&mut self, _: &View, lock: Lock) {
        self.frame.faults.note(ErrorKind::UndefinedOpcode, lock.at);
    }

    #[inline(always)]
    fn breakpoint(&mut self, view: &View, _: u16) {
        self.frame.speech.breakpoint(*view, self.frame.symbols);
    }

    #[inline(always)]
    fn debug_message(&mut self, view: &View, pc: u16) {
        self.frame.speech.debug_message(*view, pc);
    }

    #[inline(always)]
    fn backward_jump(&mut self, view: &View, from: u16, _: u16) {
        if TIMED {
            self.frame.pace.backward_jump(view, from);
        }
    }

    #[inline(always)]
    fn rst38(&mut self, view: &View, _: u16) {
        // Games that put a routine at 0038 call it like any other.
        let view = *view;
        if view.peek_mapped(0x38) == 0xFF {
            self.frame.faults.note_crash(ErrorKind::Rst38Loop, view.location());
        }
    }

    #[inline(always)]
    fn push(&mut self, view: &View, sp: u16) {
        if TIMED && !self.frame.stack.covers(sp) {
            cold_path();
            self.frame.unusual_push(view, sp);
        }
    }

    #[inline(always)]
    fn call(&mut self, view: &View, target: u16, sp: u16) {
        if TRACED && let Some(calls) = &mut self.frame.calls {
            calls.enter(
                Some(view.location()),
                Location { bank: view.bank_at(target), address: target },
                sp,
            );
        }
    }

    #[inline(always)]
    fn ret(&mut self, _: &View, sp: u16) {
        if TIMED {
            self.frame.pace.ret(sp);
        }
    }

    #[inline(always)]
    fn stray_fetch(&mut self, view: &View, pc: u16) {
        // Code in cartridge RAM or echo RAM is odd, but it works.
        if !matches!(pc, 0xA000..0xFE00) {
            self.frame.faults.note_crash(ErrorKind::StrayExecution, view.location());
        }
    }
}
