//! Judges each return, computed jump and change of bank, and makes suspects of the new ones.

use framestep_gameboy::{Flow, View};
use framestep_types::Location;

use super::{
    finding::{Finding, Through, What},
    shadow::{Kind, Shadow, Tag},
    suspects::{Evidence, Leap, NOT_YET_RETURNED, Suspects},
};
use crate::{
    calls::{Call, Site, word_at},
    names::Names,
    tracker::{Executed, Scene, Tracker},
};

/// So many `FF`s, or so many `nop`s that no timing trick needs them, are empty ROM.
const EMPTY_BYTES: [(u8, u16); 2] = [(0xFF, 8), (0x00, 1_024)];

const NEARBY_BYTES: u16 = 128;
/// As far as one byte can index.
const LONGEST_TABLE: u16 = 512;
/// A lower number is more likely an offset than an address.
const PAST_VECTORS: u16 = 0x68;

/// A live return address that something other than its routine's own arithmetic has changed.
struct Overwrite {
    slot: u16,
    address_now: u16,
    site: Site,
    /// A second instruction wrote the other byte, through SP, as code that means it would.
    looks_meant: bool,
}

#[derive(Default)]
pub(super) struct Leaps {
    pub suspects: Suspects,
    overwrites: Vec<Overwrite>,
    /// The last `pop` that took a return address, and its slot.
    popped_return: Option<(u16, Site)>,
    bank_switch: Option<Site>,
}

/// What judging a leap can look at.
pub(super) struct Context<'a> {
    pub view: &'a View<'a>,
    pub tracker: &'a mut Tracker,
    pub shadow: &'a Shadow,
    pub names: Names<'a>,
}

fn is_banked(address: u16) -> bool {
    (0x4000..0x8000).contains(&address)
}

/// Whether no program lies at `at`: it is hardware, or ROM that the linker left empty.
pub(super) fn is_empty(view: &View, at: Location) -> bool {
    let repeats = |(byte, count): (u8, u16)| {
        let count = if at.address < 0x40 { count.min(16) } else { count };
        (0..count).all(|offset| {
            view.peek(Location { address: at.address.wrapping_add(offset), ..at }) == byte
        })
    };
    matches!(at.address, 0x8000..0xA000 | 0xFE00..0xFF80 | 0xFFFF)
        || EMPTY_BYTES.into_iter().any(repeats)
}

impl Leaps {
    /// A write that is no push.
    #[inline]
    pub fn store(
        &mut self,
        context: &mut Context,
        address: u16,
        changes_return_address: bool,
        pointer: Tag,
    ) {
        if !changes_return_address && self.overwrites.is_empty() {
            return;
        }
        let holds = |slot: u16| address.wrapping_sub(slot) < 2;
        let view = context.view;
        if let Some(known) = self.overwrites.iter_mut().find(|known| holds(known.slot)) {
            known.address_now = word_at(view, known.slot);
            known.looks_meant =
                pointer.kind == Kind::StackAddress && known.site.at != view.location();
        } else if changes_return_address
            && address >= view.sp()
            && let Some(&Call { slot, .. }) =
                context.tracker.calls.calls().iter().rfind(|call| holds(call.slot))
        {
            let scene = context.tracker.scene();
            let site = scene.site.clone();
            // A copy that runs on over the stack may wreck the machine before anything returns.
            let leap = (site.at, view.mapped(slot));
            if !self.suspects.any_is(Evidence::Odd) && self.suspects.is_new(leap) {
                let finding = Finding::new(NOT_YET_RETURNED, scene, site.clone());
                self.suspects.add(finding, Evidence::Odd, leap, 0);
            }
            self.overwrites.push(Overwrite {
                slot,
                address_now: word_at(view, slot),
                site,
                looks_meant: false,
            });
        }
    }

    /// The stack has given these slots to another use.
    #[inline]
    pub fn forget_slots_up_to(&mut self, slot: u16) {
        self.overwrites.retain(|known| known.slot > slot);
    }

    /// A `pop`, `inc sp` or `add sp` has moved SP up from `from` to `to`.
    #[inline]
    pub fn popped(&mut self, tracker: &mut Tracker, from: u16, to: u16) {
        if let Some(&Call { slot, .. }) = tracker.calls.calls().last()
            && (from..to).contains(&slot)
        {
            self.popped_return = Some((slot, tracker.site()));
        }
    }

    pub fn bank_switch(&mut self, context: &mut Context) {
        let site = context.tracker.site();
        self.bank_switch = Some(site.clone());
        let Executed { at, instruction, .. } = *context.tracker.last();
        let to = context.view.mapped(instruction.next());
        if has_other_code(context.view, at, to) && self.suspects.is_new((at, to)) {
            let finding = Finding::new(
                What::BankSwitchedAway { bank: at.bank, to },
                context.tracker.scene(),
                site,
            );
            self.suspect(context, finding, Evidence::Strong, (at, to));
        }
    }

    #[inline]
    pub fn ret(&mut self, context: &mut Context, sp: u16) {
        let view = context.view;
        let to = view.mapped(word_at(view, sp.wrapping_sub(2)));
        let innermost = context.tracker.calls.calls().last().copied();
        let as_called = innermost.filter(|call| call.return_address == to.address);
        if let Some(call) = as_called.filter(|call| !has_other_code(view, call.site, to)) {
            context.tracker.calls.ret(view, sp);
            return self.suspects.returned(call, &context.tracker.calls);
        }
        let leap = (context.tracker.last().at, to);
        let scene = self.suspects.is_new(leap).then(|| context.tracker.scene());
        context.tracker.calls.ret(view, sp);
        let Some(scene) = scene else { return };
        match self.judge_return(context, scene, innermost, sp.wrapping_sub(2), to) {
            Some((finding, evidence)) => self.suspect(context, finding, evidence, leap),
            None => self.suspects.clear(leap),
        }
    }

    #[cold]
    fn judge_return(
        &mut self,
        context: &Context,
        scene: Scene,
        innermost: Option<Call>,
        slot: u16,
        to: Location,
    ) -> Option<(Finding, Evidence)> {
        if let Some(call) = innermost.filter(|call| call.return_address == to.address) {
            let what = What::BankSwitchedAway { bank: call.site.bank, to };
            // A game that means to go on in another bank has a label there.
            let symbols = context.names.symbols;
            let may_be_meant =
                !call.is_interrupt && (symbols.is_empty() || symbols.label_at(to).is_some());
            let evidence = if may_be_meant { Evidence::Strong } else { Evidence::Conclusive };
            return Some((Finding::new(what, scene, self.bank_switch.clone()?), evidence));
        }
        if let Some(judged) = self.judge_overwrite(context.names, &scene, to) {
            return Some(judged);
        }
        let cell = context.shadow.cell(context.view.mapped(slot));
        let tag = cell.map(|cell| cell.tag).unwrap_or_default();
        let last_write = cell.and_then(|cell| cell.last_write.clone());
        let writer = last_write.as_ref().and_then(|write| write.site.clone());
        let previous = context.tracker.recent().nth(1).map(|previous| previous.at);
        let is_dispatch = writer.as_ref().is_some_and(|writer| Some(writer.at) == previous)
            && tag.kind == Kind::TableEntry;
        let popped = self
            .popped_return
            .clone()
            .filter(|&(popped, _)| innermost.is_some_and(|call| call.slot == popped));
        let (what, cause) = match (innermost, popped, writer) {
            _ if tag.kind == Kind::ReturnAddress => return None,
            _ if is_dispatch => return Some((bad_jump(context, scene, tag, to), Evidence::New)),
            (Some(call), Some((_, pop)), _) if slot > call.slot => {
                (What::ReturnAddressPopped { to }, pop)
            }
            (Some(call), _, Some(push)) if slot < call.slot => (What::PushNotPopped { to }, push),
            (None, ..) => (What::NothingToReturnTo { to }, scene.site.clone()),
            _ => (What::BadJump { to, through: Through::Pointer(None) }, scene.site.clone()),
        };
        let last_write = last_write.filter(|_| matches!(what, What::BadJump { .. }));
        // A routine may push a place of its own to come back to.
        let is_near =
            to.bank == cause.at.bank && to.address.abs_diff(cause.at.address) < NEARBY_BYTES;
        let evidence = if is_near { Evidence::New } else { Evidence::Unlabelled };
        Some((Finding { last_write, ..Finding::new(what, scene, cause) }, evidence))
    }

    fn judge_overwrite(
        &mut self,
        names: Names,
        scene: &Scene,
        to: Location,
    ) -> Option<(Finding, Evidence)> {
        let index = self.overwrites.iter().position(|known| known.address_now == to.address)?;
        let Overwrite { site, looks_meant, .. } = self.overwrites.remove(index);
        self.suspects.withdraw_overwrite();
        let may_be_meant =
            looks_meant || to.address >= 0x100 && names.symbols.label_at(to).is_some();
        let evidence = if may_be_meant { Evidence::Strong } else { Evidence::Conclusive };
        Some((
            Finding::new(What::ReturnAddressOverwritten { to: Some(to) }, scene.clone(), site),
            evidence,
        ))
    }

    #[inline]
    pub fn computed_jump(&mut self, context: &mut Context, target: u16, pointer: Tag) {
        let to = context.view.mapped(target);
        let leap = (context.tracker.last().at, to);
        let innermost = context.tracker.calls.calls().last().copied();
        let returned = innermost.filter(|call| call.return_address == target);
        let is_return =
            returned.is_some() || pointer.kind == Kind::ReturnAddress && self.overwrites.is_empty();
        let scene = (!is_return && self.suspects.is_new(leap)).then(|| context.tracker.scene());
        context.tracker.calls.computed_jump(context.view);
        if let Some(call) = returned {
            self.suspects.returned(call, &context.tracker.calls);
        }
        let Some(scene) = scene else { return };
        let (finding, evidence) =
            self.judge_overwrite(context.names, &scene, to).unwrap_or_else(|| {
                let mut finding = bad_jump(context, scene, pointer, to);
                let evidence = if is_meant_for_another_bank(context.names, leap) {
                    finding.what = What::CallIntoWrongBank { to };
                    Evidence::Strong
                } else if let Some(table) = overrun_table(context, pointer) {
                    let through = Through::PastTable { table, index: pointer.source };
                    finding.what = What::BadJump { to, through };
                    Evidence::Strong
                } else {
                    evidence_of_target(context.names, finding.cause.at, to)
                };
                (finding, evidence)
            });
        self.suspect(context, finding, evidence, leap);
    }

    /// A `call` or `jp` is about to take the CPU to `target`.
    #[inline]
    pub fn direct_jump(&mut self, context: &mut Context, target: u16, is_call: bool) {
        let from = context.tracker.last().at;
        let has_banks = context.names.rom.len() > 0x8000;
        if !has_banks || !is_banked(target) || is_banked(from.address) && !is_call {
            return;
        }
        let leap @ (_, to) = (from, context.view.mapped(target));
        if !self.suspects.is_new(leap) {
            return;
        }
        let symbols = context.names.symbols;
        let has_rival = symbols.code_labels_at(target).any(|(bank, _)| bank != to.bank);
        let evidence = match symbols.label_at(to) {
            _ if is_meant_for_another_bank(context.names, leap) => Evidence::Strong,
            Some(_) if !has_rival => return self.suspects.clear(leap),
            None if has_rival => Evidence::Unlabelled,
            _ => Evidence::New,
        };
        let scene = context.tracker.scene();
        self.suspect(
            context,
            Finding::at_scene(What::CallIntoWrongBank { to }, scene),
            evidence,
            leap,
        );
    }

    fn suspect(&mut self, context: &Context, finding: Finding, evidence: Evidence, leap: Leap) {
        let evidence = if is_empty(context.view, leap.1) { Evidence::Conclusive } else { evidence };
        self.suspects.add(finding, evidence, leap, context.tracker.calls.calls().len());
    }
}

/// Whether code that ran at `from` would go on at `to` in another bank, which holds something else.
#[inline]
fn has_other_code(view: &View, from: Location, to: Location) -> bool {
    let differs = |offset: u16| {
        let address = to.address.saturating_add(offset).min(0x7FFF);
        view.peek(Location { address, ..from }) != view.peek(Location { address, ..to })
    };
    from.bank != to.bank && is_banked(from.address) && is_banked(to.address) && (0..3).any(differs)
}

/// Code in a bank may call a function of its own that has no symbol. Other code cannot.
fn is_meant_for_another_bank(names: Names, (from, to): Leap) -> bool {
    !is_banked(from.address)
        && is_banked(to.address)
        && names.symbols.label_at(to).is_none()
        && names.symbols.code_labels_at(to.address).next().is_some()
}

fn evidence_of_target(names: Names, from: Location, to: Location) -> Evidence {
    let is_foreign =
        names.symbols.label_at(to).is_none() && names.function(to) != names.function(from);
    match to.address {
        // Some games keep a `ret` there, so that a null pointer does nothing.
        0 if names.rom[0] != 0xC9 => Evidence::Strong,
        _ if is_foreign && !names.symbols.is_empty() => Evidence::Unlabelled,
        _ => Evidence::New,
    }
}

/// The table whose address was loaded, if the entry that was then read lies under another label.
fn overrun_table(context: &Context, pointer: Tag) -> Option<Location> {
    let mut recent = context.tracker.recent().filter(|_| pointer.kind == Kind::TableEntry);
    let (entry, rom_bank) = recent.find_map(|ran| {
        Some((
            ran.instruction.reads(&ran.registers).filter(|&address| address < 0x8000)?,
            ran.rom_bank,
        ))
    })?;
    let loads = recent.filter(|ran| ran.instruction.opcode() & 0xCF == 0x01);
    let bases = loads.filter_map(|ran| ran.instruction.named_address());
    let address = bases.filter(|base| (PAST_VECTORS..=entry).contains(base)).max()?;
    let table = Location { bank: if is_banked(address) { rom_bank } else { 0 }, address };
    let has_label =
        |address| context.names.symbols.label_at(Location { address, ..table }).is_some();
    let is_past_end = entry - address < LONGEST_TABLE && (address + 1..=entry).any(has_label);
    (has_label(address) && is_past_end).then_some(table)
}

fn bad_jump(context: &Context, scene: Scene, pointer: Tag, to: Location) -> Finding {
    let through = match pointer.kind {
        Kind::TableEntry => Through::Table(pointer.source),
        _ => Through::Pointer(pointer.source),
    };
    let mut cause = outside_helpers(context, scene.site.clone(), pointer);
    // C keeps these names for the compiler's own routines.
    while context.names.function(cause.at).is_some_and(|function| function.starts_with("__"))
        && let Some(caller) = cause.caller()
    {
        cause = caller;
    }
    let last_write = pointer.source.and_then(|source| context.shadow.last_write(source));
    Finding { last_write, ..Finding::new(What::BadJump { to, through }, scene, cause) }
}

/// A routine that jumps wherever it is told is not at fault, so this gives the call that told it.
/// Such a routine is not in C, and names neither a table nor the pointer. One that has another jump
/// for it is a trampoline only if it maps a bank.
fn outside_helpers(context: &Context, mut site: Site, pointer: Tag) -> Site {
    let mut may_be_helper = true;
    for executed in context.tracker.recent() {
        let instruction = executed.instruction;
        if let Some(caller) = site.caller().filter(|caller| caller.at == executed.at) {
            let is_c = context
                .names
                .symbols
                .line_at(site.at)
                .is_some_and(|line| line.file.ends_with(".c"));
            if is_c || !std::mem::take(&mut may_be_helper) {
                break;
            }
            site = caller;
            continue;
        }
        let named = instruction.named_address();
        let names_mapper = matches!(named, Some(0x2000 | 0x2100 | 0x3000));
        may_be_helper |= names_mapper;
        let names_table =
            instruction.opcode() & 0xCF == 0x01 && named >= Some(0x100) && !names_mapper;
        let loads_pointer =
            pointer.source.is_some() && executed.at == pointer.reader && named.is_some();
        let is_at_work =
            matches!(instruction.flow(), Flow::Call(_) | Flow::Return) && executed.at != site.at;
        if names_table || loads_pointer || is_at_work {
            break;
        }
    }
    site
}
