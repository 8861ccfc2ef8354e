//! The heavy probe: it follows every instruction, and notes each fault with what set it off.

use framestep_gameboy::{Flow, Lock, Machine, Probe, View, Write};
use framestep_monitor::{ErrorKind, traps};
use framestep_types::{Location, Model};

use super::{
    dataflow::Dataflow,
    finding::{Finding, Findings, What},
    leaps::{Context, Leaps},
    shadow::{Kind, Shadow, Tag},
    stack::{LARGEST_FRAME, Stack},
    suspects::Evidence,
};
use crate::{
    calls::{CallStack, Site},
    names::Names,
    tracker::{Executed, Tracker},
};

const RETI: u8 = 0xD9;
pub(super) const INTERRUPT_ENABLE: u16 = 0xFFFF;

/// The last instructions that could keep an interrupt away.
#[derive(Default)]
pub(super) struct Switches {
    /// A `di`, or a handler's `ret`.
    pub di: Option<Site>,
    /// The last writes that cleared a bit of IE, and that changed it at all.
    pub masked: Option<Site>,
    pub enabled: Option<Site>,
    pub lcd_off: Option<Site>,
}

pub(super) struct Examiner<'a> {
    pub names: Names<'a>,
    pub tracker: Tracker,
    pub shadow: Shadow,
    pub leaps: Leaps,
    pub switches: Switches,
    pub findings: Findings,
    /// The frame in which each open call was made, or first seen.
    pub call_frames: Vec<u64>,
    pub pad_read: bool,
    /// The game has crashed or hung, and what the CPU does now is of no interest.
    pub is_dead: bool,
    /// Nor is it once it has reached this address.
    pub end: Option<u16>,
    pub dataflow: Dataflow,
    stack: Stack,
    pub crash_handler: Option<u16>,
    pub rst38_is_trap: bool,
    is_dmg: bool,
    /// The last instruction had been read as data.
    pub is_in_data: bool,
    pub nops: u32,
    is_incomplete: bool,
    /// How many bytes the instruction has written.
    writes: usize,
    /// The push that is under way has overwritten this variable.
    clobbered: Option<Location>,
    lowest_clobbered: u16,
}

macro_rules! context {
    ($examiner:ident, $view:ident) => {
        &mut Context {
            view: $view,
            tracker: &mut $examiner.tracker,
            shadow: &$examiner.shadow,
            names: $examiner.names,
        }
    };
}

impl<'a> Examiner<'a> {
    pub fn new(
        names: Names<'a>,
        machine: &Machine,
        calls: CallStack,
        is_power_on: bool,
        findings: Findings,
    ) -> Self {
        let view = &machine.view();
        let mut shadow = Shadow::of(view, is_power_on);
        for address in calls.calls().iter().flat_map(|call| [call.slot, call.slot.wrapping_add(1)])
        {
            if let Some(cell) = shadow.cell_mut(view.mapped(address)) {
                cell.tag.kind = Kind::ReturnAddress;
            }
        }
        let top =
            calls.calls().first().map_or(view.sp(), |outermost| outermost.slot.saturating_add(2));
        Self {
            names,
            tracker: Tracker::under(calls),
            shadow,
            leaps: Leaps::default(),
            switches: Switches::default(),
            findings,
            call_frames: Vec::new(),
            pad_read: false,
            is_dead: false,
            end: None,
            dataflow: Dataflow::default(),
            stack: Stack::new(top),
            crash_handler: traps::crash_handler(names.rom),
            is_dmg: machine.model() == Model::Dmg,
            rst38_is_trap: traps::rst38_is_trap(names.rom),
            is_in_data: false,
            nops: 0,
            is_incomplete: false,
            writes: 0,
            clobbered: None,
            lowest_clobbered: u16::MAX,
        }
    }

    pub fn run_frame(&mut self, machine: &mut Machine, frame: u64) {
        self.tracker.frame = frame;
        self.pad_read = false;
        machine.run_traced_frame(false, self);
        self.leaps.suspects.end_frame(frame, self.pad_read, &mut self.findings);
    }

    pub fn poked(&mut self, view: &View, start: Location, length: usize, frame: u64) {
        for address in (start.address..=u16::MAX).take(length) {
            let at = Location { address, ..start };
            if let Some(cell) = self.shadow.cell_mut(at) {
                cell.write(at, view.peek(at), Tag::default(), frame, None);
            }
        }
    }

    /// Gives up the faults, with those of the suspects that are still open.
    pub fn finish(mut self) -> Findings {
        self.leaps.suspects.let_go(&mut self.findings, |_| true);
        self.findings
    }

    /// Takes in what the last instruction did, now that it is known to have left `pc` and `sp`.
    #[inline]
    fn complete_last(&mut self, view: &View, pc: u16, sp: u16) {
        if !std::mem::take(&mut self.is_incomplete) {
            return;
        }
        let Executed { at, instruction, registers, .. } = *self.tracker.last();
        let before = registers.sp;
        match instruction.opcode() {
            0xF9 if self.dataflow.hl().kind == Kind::StackAddress
                && before.abs_diff(sp) < LARGEST_FRAME =>
            {
                self.stack.grow(before, sp, at)
            }
            0xF9 => self.stack.switch(sp, false),
            0x31 => {
                self.stack.switch(sp, true);
                self.leaps.forget_slots_up_to(u16::MAX);
            }
            0x3B | 0xE8 if sp < before => self.stack.grow(before, sp, at),
            0x33 | 0xE8 | 0xC1 | 0xD1 | 0xE1 | 0xF1 => {
                self.leaps.popped(&mut self.tracker, before, sp);
                self.stack.shrink(&mut self.tracker, before, sp);
            }
            0xC3 | 0xC2 | 0xCA | 0xD2 | 0xDA if instruction.flow() == Flow::Jump(pc) => {
                self.leaps.direct_jump(context!(self, view), pc, false);
            }
            _ => {}
        }
    }

    #[cold]
    fn stack_overflow(&mut self, sp: u16, into: Location, out_of_ram: bool, evidence: Evidence) {
        if let Some(known) = self.leaps.suspects.stack_overflow() {
            known.evidence = known.evidence.max(evidence);
            return;
        }
        // A wrecked CPU pushes at random.
        if self.leaps.suspects.any_is(Evidence::Conclusive) {
            return;
        }
        let is_told = |known: &Finding| match known.what {
            What::StackOverflow { out_of_ram: told, .. } => told == out_of_ram,
            what => matches!(what, What::StackUnderflow { .. }),
        };
        if self.findings.all.iter().any(is_told) {
            return;
        }
        let mut finding = self.stack.overflow(&mut self.tracker, self.names, sp, into, out_of_ram);
        finding.ending = out_of_ram.then_some((ErrorKind::PushOutsideRam, None));
        let leap = (finding.cause.at, into);
        self.leaps.suspects.add(finding, evidence, leap, 0);
    }
}

impl Probe for Examiner<'_> {
    fn stored(&mut self, view: &View, at: Location, length: usize) {
        self.poked(view, at, length, self.tracker.frame);
    }

    fn instruction(&mut self, view: &View, pc: u16, opcode: u8) {
        self.is_dead |= self.end == Some(pc);
        if self.is_dead {
            return;
        }
        self.complete_last(view, pc, view.sp());
        self.is_incomplete = true;
        let mut executed = Executed::of(view, self.tracker.frame);
        let is_misread = std::mem::replace(&mut executed.instruction.bytes[0], opcode) != opcode;
        self.tracker.note(executed);
        self.leaps.suspects.count_instruction(&self.tracker.calls);
        self.writes = 0;
        self.dataflow.step(&mut self.shadow, view, &executed, self.stack.top);
        if let Some(tag) = self.dataflow.unwritten_use.take()
            && !self.leaps.suspects.any_is(Evidence::Odd)
        {
            self.read_before_write(tag);
        }
        if std::mem::take(&mut self.dataflow.read_clobbered) {
            self.leaps.suspects.confirm_stack_overflow(&mut self.findings);
        }
        self.check_fetch(view, &executed, is_misread);
    }

    fn write(&mut self, view: &View, write: Write) {
        if self.is_dead {
            return;
        }
        let Write { address, value, blocked, by_interrupt, .. } = write;
        if blocked {
            let is_vram = address < 0xA000;
            return self.misuse(if is_vram {
                ErrorKind::VramWriteBlocked
            } else {
                ErrorKind::OamWriteBlocked
            });
        }
        let at = view.mapped(address);
        let Some(cell) = self.shadow.cell_mut(at) else { return };
        let instruction = self.tracker.last().instruction;
        let is_push = by_interrupt
            || instruction.opcode() & 0xCF == 0xC5
            || matches!(instruction.flow(), Flow::Call(_));
        let mut tag = if by_interrupt {
            Tag::of(Kind::ReturnAddress)
        } else {
            self.dataflow.stores[self.writes & 1]
        };
        self.writes += 1;

        let held_return_address = cell.tag.kind == Kind::ReturnAddress && !is_push;
        if held_return_address && cell.value == value && address >= view.sp() {
            tag.kind = Kind::ReturnAddress;
        }
        let is_named_store = !is_push && self.dataflow.store_pointer.kind == Kind::Constant;
        let meets_stack =
            is_named_store && cell.is_stored_by_name && self.stack.holds_deep(view.sp(), address);
        let site = self.tracker.site();
        if address == INTERRUPT_ENABLE && cell.value & !value & 0x1F != 0 {
            self.switches.masked = Some(site.clone());
        }
        if address == INTERRUPT_ENABLE && cell.value != value {
            self.switches.enabled = Some(site.clone());
        }
        cell.is_clobbered = is_push && cell.is_loaded_by_name && cell.is_stored_by_name;
        cell.is_stored_by_name |= is_named_store;
        if !is_push {
            cell.handlers |= self.tracker.calls.interrupt_bit();
        }
        if cell.is_clobbered && address < self.lowest_clobbered {
            self.lowest_clobbered = address;
            self.clobbered = Some(at);
        }
        cell.write(at, value, tag, self.tracker.frame, Some(site));
        if meets_stack {
            self.stack_overflow(view.sp(), at, false, Evidence::Conclusive);
        }
        if !is_push {
            let changes_return_address = held_return_address && tag.kind != Kind::ReturnAddress;
            self.leaps.store(
                context!(self, view),
                address,
                changes_return_address,
                self.dataflow.store_pointer,
            );
        }
    }

    fn push(&mut self, view: &View, sp: u16) -> bool {
        if self.is_dead {
            return false;
        }
        let by = view.location();
        if view.registers().pc == by.address {
            // An interrupt, which comes before the instruction that would show this.
            self.complete_last(view, by.address, sp.wrapping_add(2));
        }
        if let Some((finding, evidence)) =
            self.stack.underflow(&mut self.tracker, sp.wrapping_add(2))
            && !self.leaps.suspects.any_is(Evidence::Unlabelled)
            && self.findings.all.iter().all(|known| known.what != finding.what)
        {
            let leap = (finding.cause.at, by);
            self.leaps.suspects.add(finding, evidence, leap, 0);
        }
        self.stack.grow(sp.wrapping_add(2), sp, by);
        let clobbered = self.clobbered.take();
        if self.stack.is_out_of_ram(view, sp) && self.stack.top.wrapping_sub(sp) <= 2 {
            self.misuse(ErrorKind::PushOutsideRam);
        } else if self.stack.is_out_of_ram(view, sp) {
            self.stack_overflow(sp, view.mapped(sp), true, Evidence::Conclusive);
        } else if self.stack.has_had_call {
            let reached = self.stack.reached_symbol(view, sp, self.names.symbols);
            if let Some((into, evidence)) = reached.or(clobbered.map(|at| (at, Evidence::Odd))) {
                self.stack_overflow(sp, into, false, evidence);
            }
        }
        self.tracker.calls.push(view, sp);
        false
    }

    fn call(&mut self, view: &View, target: u16, sp: u16) {
        if !self.is_dead {
            self.stack.has_had_call = true;
            self.leaps.forget_slots_up_to(sp);
            self.leaps.direct_jump(context!(self, view), target, true);
            self.tracker.calls.call(view, target, sp);
            self.call_frames.truncate(self.tracker.calls.calls().len() - 1);
            self.call_frames.resize(self.tracker.calls.calls().len(), self.tracker.frame);
        }
    }

    fn interrupt(&mut self, view: &View, vector: u16) {
        if !self.is_dead {
            self.tracker.calls.interrupt(view, vector);
        }
    }

    fn ret(&mut self, view: &View, sp: u16) {
        if !self.is_dead {
            let mut ending =
                self.tracker.calls.calls().iter().rev().take_while(|call| call.slot < sp);
            let ends_interrupt = ending.any(|call| call.is_interrupt);
            if ends_interrupt && !view.interrupts_enabled() {
                let is_reti = self.tracker.last().instruction.opcode() == RETI;
                self.switches.di = (!is_reti).then(|| self.tracker.site());
            }
            self.leaps.ret(context!(self, view), sp);
        }
    }

    fn computed_jump(&mut self, view: &View, target: u16) {
        if !self.is_dead {
            self.leaps.computed_jump(context!(self, view), target, self.dataflow.hl());
        }
    }

    fn bank_switch(&mut self, view: &View, _: u16) {
        if !self.is_dead {
            self.leaps.bank_switch(context!(self, view));
        }
    }

    fn rst38(&mut self, view: &View, _: u16) {
        if view.peek_mapped(0x38) == 0xFF {
            self.crash(view, ErrorKind::Rst38Loop);
        } else if self.rst38_is_trap {
            self.crash(view, ErrorKind::CrashScreen);
        } else if !self.is_dead {
            self.restart_or_data(view);
        }
    }

    fn lock(&mut self, view: &View, _: Lock) {
        self.crash(view, ErrorKind::UndefinedOpcode);
    }

    fn lcd_off(&mut self, _: &View, in_vblank: bool) {
        self.switches.lcd_off = Some(self.tracker.site());
        if !in_vblank && self.is_dmg {
            self.misuse(ErrorKind::LcdOffOutsideVblank);
        }
    }

    fn disabled_cartridge_ram(&mut self, _: &View, _: u16, _: bool) {
        self.misuse(ErrorKind::CartridgeRamDisabled);
    }

    fn pad_read(&mut self, _: &View) {
        self.pad_read = true;
    }
}
