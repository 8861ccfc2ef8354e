//! Who wrote a variable. The stretches are searched from the newest back, each on its own.

use std::{collections::VecDeque, ops::ControlFlow};

use framestep_api::v1::{self, Writer};
use framestep_gameboy::{Machine, View, Write};
use framestep_monitor::MachineMemory;
use framestep_session::{Action, complete, pause};
use framestep_symbols::{Memory, Variable, canonical};
use framestep_types::{DOTS_PER_FRAME, Location, Registers};
use rayon::prelude::*;
use serde_json::Value as Json;

use crate::{
    DebugError, Debugger, Result, Stretch,
    calls::{CallStack, Site},
    condition::Condition,
    debugger::{BACKTRACE_FRAMES, count},
    follower::WriteListener,
    names::{Names, variable_to_wire},
    stretch::{Watcher, stored_by},
};

const MAX_VARIABLE_BYTES: usize = 256;
/// Stores of one number's bytes come no further apart than this: 24 machine cycles.
const SAME_WRITE_DOTS: u64 = 96;
const SAME_WRITE_BYTES: u16 = 16;
const OAM_DMA: u16 = 0xFF46;
const VRAM_DMA: u16 = 0xFF55;

struct Query {
    variable: Variable,
    changed: bool,
    made_true: Option<Condition>,
    most: usize,
    to_frame: u64,
}

struct Found {
    frame: u64,
    by: Writer,
    site: Option<Site>,
    target: Location,
    from: Json,
    to: Json,
    held_before: bool,
    holds_after: bool,
}

/// A write that the next store may yet be part of.
struct Open {
    found: Found,
    offsets: Vec<usize>,
    last_dot: u64,
}

/// Searches one stretch.
struct Search<'a> {
    query: &'a Query,
    frame: u64,
    /// The variable as it was last written. Mappers and some registers cannot be read back.
    bytes: Vec<u8>,
    open: Option<Open>,
    /// The latest that match, oldest first.
    found: VecDeque<Found>,
    vram_dma_start: Option<Site>,
    calls: CallStack,
}

struct Searched {
    found: VecDeque<Found>,
    calls: CallStack,
    from_power_on: bool,
    at_end: v1::Variable,
}

impl Debugger {
    pub async fn find_writes(
        &self,
        request: &v1::FindWritesRequest,
    ) -> Result<v1::FindWritesResponse> {
        let query = self.query(request)?;
        let frames = self.look_back(query.to_frame, self.max_frames)?..=query.to_frame;
        let mut stretches = self.source.stretches(&self.game, frames).await?;
        let mut found = Vec::<Found>::new();
        let mut response = v1::FindWritesResponse::default();
        while let Some(next) = stretches.last() {
            let oldest = found.last().filter(|_| found.len() == query.most);
            if oldest.is_some_and(|oldest| oldest.frame > next.last_frame() + BACKTRACE_FRAMES) {
                break;
            }
            let width = if self.parallel { 2 * rayon::current_num_threads() } else { 1 };
            let batch = stretches.split_off(stretches.len().saturating_sub(width));
            for (stretch, searched) in batch.iter().zip(search_all(&batch, &query).await).rev() {
                let searched = searched?;
                for site in found.iter_mut().filter_map(|write| write.site.as_mut()) {
                    site.extend_outwards(&searched.calls);
                }
                found.extend(searched.found.into_iter().rev().take(query.most - found.len()));
                response.variable.get_or_insert(searched.at_end);
                let frames = stretch.first_frame()..=query.to_frame;
                response.searched = Some(self.searched(frames, searched.from_power_on)?);
            }
            pause().await;
        }
        response.writes = found.iter().map(|write| write.to_wire(self.names())).collect();
        Ok(response)
    }

    fn query(&self, request: &v1::FindWritesRequest) -> Result<Query> {
        let symbols = &self.game.symbols;
        let variable = symbols.variable(&request.variable).and_then(Variable::in_memory);
        let variable = variable.map_err(DebugError::expression)?;
        if variable.size() > MAX_VARIABLE_BYTES {
            return Err(DebugError::invalid(format!(
                "{} has {} bytes, and the most is {MAX_VARIABLE_BYTES}; name one of its elements",
                variable.name(),
                variable.size()
            )));
        }
        Ok(Query {
            variable,
            changed: request.changed,
            made_true: Condition::parse(&request.made_true, symbols)?,
            most: count("max_writes", request.max_writes, 10, 1_000)?,
            to_frame: self.frame(request.frame)?,
        })
    }
}

async fn search_all(stretches: &[Stretch], query: &Query) -> Vec<Result<Searched>> {
    match stretches {
        [one] => vec![search(one, query).await],
        _ => stretches.par_iter().map(|stretch| complete(search(stretch, query))).collect(),
    }
}

async fn search(stretch: &Stretch, query: &Query) -> Result<Searched> {
    let mut machine = stretch.machine()?;
    let from_power_on = machine.cycles() == 0;
    let mut search = Search {
        query,
        frame: stretch.first_frame(),
        bytes: query.peek(machine.view()),
        open: None,
        found: VecDeque::new(),
        vram_dma_start: None,
        calls: CallStack::default(),
    };
    let _ = stretch.play(&mut machine, query.to_frame, &mut search).await?;
    search.close();
    let at_end = variable_to_wire(query.variable.read(&MachineMemory::of(&machine)));
    Ok(Searched { found: search.found, calls: search.calls, from_power_on, at_end })
}

impl Query {
    fn byte(&self, offset: usize) -> Location {
        let start = self.variable.location();
        canonical(Location { address: start.address + offset as u16, ..start })
    }

    fn peek(&self, view: View) -> Vec<u8> {
        (0..self.variable.size()).map(|offset| view.peek(self.byte(offset))).collect()
    }

    /// Which of the variable's bytes this is. Echo RAM is WRAM, and a mapper has no banks.
    fn offset_of(&self, mut at: Location) -> Option<usize> {
        if (0xE000..0xFE00).contains(&at.address) {
            at.address -= 0x2000;
        }
        let offset = usize::from(at.address.checked_sub(self.variable.location().address)?);
        let is_same_bank = || at.address < 0x8000 || canonical(at) == self.byte(offset);
        (offset < self.variable.size() && is_same_bank()).then_some(offset)
    }
}

/// The machine, with these bytes in the variable's place.
struct Overlay<'a> {
    view: View<'a>,
    query: &'a Query,
    bytes: &'a [u8],
}

impl Memory for Overlay<'_> {
    fn peek(&self, at: Location) -> u8 {
        self.query.offset_of(at).map_or_else(|| self.view.peek(at), |offset| self.bytes[offset])
    }

    fn peek_mapped(&self, address: u16) -> u8 {
        self.peek(self.view.mapped(address))
    }

    fn registers(&self) -> Registers {
        self.view.registers()
    }
}

impl Search<'_> {
    /// The variable's value, and whether the condition holds with it.
    fn judge(&self, view: View) -> (Json, bool) {
        let memory = Overlay { view, query: self.query, bytes: &self.bytes };
        let holds = self.query.made_true.as_ref().is_some_and(|condition| condition.holds(&memory));
        (self.query.variable.json(&memory), holds)
    }

    /// Takes in a store of some of the variable's bytes, each an offset and a value.
    fn store(&mut self, view: View, by: Writer, site: Option<Site>, stored: &[(usize, u8)]) {
        let Some(&(first, _)) = stored.first() else { return };
        if !self.open.as_ref().is_some_and(|open| self.continues(open, view, site.as_ref(), first))
        {
            self.close();
            let (from, held_before) = self.judge(view);
            let (frame, target, to) = (self.frame, self.query.byte(first), Json::Null);
            let found =
                Found { frame, by, site, target, from, to, held_before, holds_after: false };
            self.open = Some(Open { found, offsets: Vec::new(), last_dot: 0 });
        }
        for &(offset, value) in stored {
            self.bytes[offset] = value;
        }
        let after = self.judge(view);
        let Some(open) = &mut self.open else { return };
        (open.found.to, open.found.holds_after) = after;
        open.offsets.extend(stored.iter().map(|&(offset, _)| offset));
        open.last_dot = view.cycles();
    }

    /// A number's bytes are stored one after another, and an array's by one instruction in a loop.
    fn continues(&self, open: &Open, view: View, site: Option<&Site>, offset: usize) -> bool {
        let (Some(first), Some(site)) = (&open.found.site, site) else { return false };
        let is_same_statement = match self.query.variable.is_number() {
            true => {
                // An interrupt may come between them.
                let is_next = site.at.address.wrapping_sub(first.at.address) <= SAME_WRITE_BYTES;
                view.cycles() - open.last_dot
                    <= if is_next { DOTS_PER_FRAME / 2 } else { SAME_WRITE_DOTS }
            }
            false => site.at == first.at && site.frame == first.frame,
        };
        is_same_statement
            && !open.offsets.contains(&offset)
            && site.calls().next() == first.calls().next()
    }

    fn close(&mut self) {
        let Some(Open { found, .. }) = self.open.take() else { return };
        let query = self.query;
        let made_true = !found.held_before && found.holds_after;
        if (query.changed && found.from == found.to) || (query.made_true.is_some() && !made_true) {
            return;
        }
        if self.found.len() == query.most {
            self.found.pop_front();
        }
        self.found.push_back(found);
    }

    /// The variable's bytes among `length` from `start`, with what `value` gives for each address.
    fn overlap(
        &self,
        start: Location,
        length: usize,
        value: impl Fn(Location) -> u8,
    ) -> Vec<(usize, u8)> {
        let block =
            (start.address..=u16::MAX).take(length).map(|address| Location { address, ..start });
        block.filter_map(|at| Some((self.query.offset_of(at)?, value(at)))).collect()
    }
}

impl WriteListener for Search<'_> {
    fn write(&mut self, view: View, write: Write, calls: &mut CallStack) {
        let Write { address, value, blocked, .. } = write;
        let variable_address = self.query.variable.location().address;
        if let Some(offset) = self.query.offset_of(view.mapped(address)) {
            let value = match address {
                ..0x8000 | 0xFF00..0xFF80 => value,
                _ => view.peek(self.query.byte(offset)),
            };
            // A write to disabled cartridge RAM is lost too, and shows as one that changed nothing.
            if !blocked {
                self.store(
                    view,
                    Writer::Cpu,
                    Some(calls.site(&view, self.frame)),
                    &[(offset, value)],
                );
            }
        } else if address == OAM_DMA && variable_address >> 8 == 0xFE {
            let source = |at: Location| view.peek_mapped(u16::from(value) << 8 | at.address & 0xFF);
            let stored = self.overlap(Location { bank: 0, address: 0xFE00 }, 160, source);
            self.store(view, Writer::OamDma, Some(calls.site(&view, self.frame)), &stored);
        } else if address == VRAM_DMA {
            self.vram_dma_start = Some(calls.site(&view, self.frame));
        }
    }

    fn stored(&mut self, view: View, at: Location, length: usize) {
        let stored = self.overlap(at, length, |at| view.peek(at));
        self.store(view, Writer::Poke, None, &stored);
    }

    fn vram_dma(&mut self, view: View) {
        let address = 0x8000 | view.vram_dma_destination().wrapping_sub(16) & 0x1FF0;
        let block = view.mapped(address);
        let stored = self.overlap(block, 16, |at| view.peek(at));
        if !stored.is_empty() {
            self.store(view, Writer::VramDma, self.vram_dma_start.clone(), &stored);
        }
    }
}

impl Watcher for Search<'_> {
    fn run_frame(&mut self, machine: &mut Machine, frame: u64) -> ControlFlow<()> {
        self.frame = frame;
        let (address, size) = (self.query.variable.location().address, self.query.variable.size());
        if (0xFF00..0xFF80).contains(&address) {
            self.bytes = self.query.peek(machine.view());
        }
        let mut calls = std::mem::take(&mut self.calls);
        calls.follow(machine, address, size as u16, Some(self));
        self.calls = calls;
        ControlFlow::Continue(())
    }

    fn changed(&mut self, machine: &Machine, frame: u64, action: &Action) {
        self.frame = frame;
        let view = machine.view();
        for (at, length) in stored_by(action, &view) {
            self.stored(view, at, length);
        }
        if *action == Action::Reboot {
            self.calls.end_all();
            let now = self.query.peek(view);
            if now != self.bytes {
                let stored: Vec<_> = now.into_iter().enumerate().collect();
                self.store(view, Writer::Reboot, None, &stored);
            }
        }
    }
}

impl Found {
    fn to_wire(&self, names: Names) -> v1::MemoryWrite {
        v1::MemoryWrite {
            frame: self.frame,
            from_json: self.from.to_string(),
            to_json: self.to.to_string(),
            at: self.site.as_ref().map(|site| names.place(site.at)),
            backtrace: self.site.iter().flat_map(|site| names.backtrace(site)).collect(),
            by: self.by.into(),
            target: Some(names.data_place(self.target)),
        }
    }
}
