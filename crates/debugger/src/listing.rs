//! Lists of instructions: those that ran, and those that lie around a place.

use std::ops::ControlFlow;

use framestep_api::v1;
use framestep_gameboy::{Instruction, Machine};
use framestep_symbols::canonical;
use framestep_types::Location;

use crate::{
    DebugError, Debugger, Result,
    debugger::count,
    names::Names,
    stretch::{Unwatched, Watcher},
    tracker::{Executed, Tracker},
};

const MAX_DISASSEMBLED: u32 = 1_000;
/// Decoding falls into step with the real instructions well within this many bytes.
const RUN_UP_BYTES: u16 = 32;

struct Lister<'a> {
    names: Names<'a>,
    from_frame: u64,
    function: Option<Function<'a>>,
    skip: u64,
    most: usize,
    /// One more than `most`, if more ran.
    listed: Vec<Executed>,
}

#[derive(Clone, Copy)]
struct Function<'a> {
    name: &'a str,
    bank: u16,
}

impl Watcher for Lister<'_> {
    fn run_frame(&mut self, machine: &mut Machine, frame: u64) -> ControlFlow<()> {
        if frame < self.from_frame {
            return Unwatched.run_frame(machine, frame);
        }
        // Looking up a name costs more than running the instruction.
        let mut is_inside = vec![None; if self.function.is_some() { 0x1_0000 } else { 0 }];
        Tracker::default().trace_frame(machine, frame, &mut |_, tracker, _| {
            let at = tracker.last().at;
            let is_wanted = self.function.is_none_or(|function| {
                canonical(at).bank == function.bank
                    && *is_inside[usize::from(at.address)]
                        .get_or_insert_with(|| self.names.function(at) == Some(function.name))
            });
            if is_wanted && self.skip > 0 {
                self.skip -= 1;
            } else if is_wanted && self.listed.len() <= self.most {
                self.listed.push(*tracker.last());
            }
        });
        if self.listed.len() > self.most {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

impl Debugger {
    pub async fn list_instructions(
        &self,
        request: &v1::ListInstructionsRequest,
    ) -> Result<v1::ListInstructionsResponse> {
        let names = self.names();
        let mut range = request.frames.unwrap_or_default();
        range.from_frame = range.from_frame.or(Some(self.frame(range.to_frame)?));
        let (from_frame, to_frame) = self.frames(range)?.into_inner();
        let mut lister = Lister {
            names,
            from_frame,
            function: function(names, &request.function)?,
            skip: request.skip,
            most: count("max_instructions", request.max_instructions, 1_000, 10_000)?,
            listed: Vec::new(),
        };
        self.play(self.look_back(from_frame, 1)?..=to_frame, &mut lister).await?;
        let listed = lister.listed.iter().take(lister.most);
        Ok(v1::ListInstructionsResponse {
            instructions: listed.map(|executed| names.executed(executed)).collect(),
            truncated: lister.listed.len() > lister.most,
        })
    }

    pub async fn disassemble(
        &self,
        request: &v1::DisassembleRequest,
    ) -> Result<v1::DisassembleResponse> {
        let names = self.names();
        let before = count("before", request.before.unwrap_or(8), 0, MAX_DISASSEMBLED)?;
        let after = count("after", request.after.unwrap_or(16), 0, MAX_DISASSEMBLED)?;
        let named = Some(request.place.trim()).filter(|place| !place.is_empty());
        let named = named.map(|place| names.code_location(place)).transpose()?;
        let (machine, _) = self.machine_at(request.frame).await?;
        let place = named.unwrap_or_else(|| machine.view().location());
        if place.address < 0x8000 && usize::from(place.bank) >= self.game.rom.bytes().len() >> 14 {
            return Err(DebugError::invalid(format!("this ROM has no bank {}", place.bank)));
        }

        let (first, last) = window_of(place.address);
        let decode = |address| {
            Instruction::read(address, |address| machine.peek(Location { address, ..place }))
        };
        let from = |start: u16| {
            let next = move |previous: &Instruction| {
                let address = previous.address.checked_add(previous.length())?;
                (address <= last).then(|| decode(address))
            };
            std::iter::successors(Some(decode(start)), next)
        };
        // Instructions differ in length, so the way back is a way forward that lands on the place.
        let earliest = place.address.saturating_sub(3 * before as u16 + RUN_UP_BYTES).max(first);
        let is_label =
            |&address: &u16| names.symbols.label_at(Location { address, ..place }).is_some();
        let labels = (earliest..place.address).filter(is_label).take(1);
        let way_from = |start| -> Vec<_> {
            from(start).take_while(|next| next.address < place.address).collect()
        };
        let mut ways = labels.chain(earliest..place.address).map(way_from);
        let lands =
            |way: &Vec<Instruction>| way.last().is_some_and(|last| last.next() == place.address);
        let way = ways.find(lands).unwrap_or_default();

        let rom_bank = (first == 0x4000).then_some(place.bank);
        let listed = way[way.len().saturating_sub(before)..].iter().copied();
        let listed = listed.chain(from(place.address).take(after));
        let named = |next: Instruction| {
            names.instruction(Location { address: next.address, ..place }, next, rom_bank)
        };
        Ok(v1::DisassembleResponse {
            place: Some(names.place(place)),
            instructions: listed.map(named).collect(),
        })
    }
}

fn function<'a>(names: Names<'a>, asked: &str) -> Result<Option<Function<'a>>> {
    if asked.trim().is_empty() {
        return Ok(None);
    }
    let at = names.code_location(asked)?;
    let unnamed = || DebugError::expression(format!("the symbols name no function at {at}"));
    Ok(Some(Function { name: names.function(at).ok_or_else(unnamed)?, bank: at.bank }))
}

/// The first and last address of the part of the memory map that holds `address`.
fn window_of(address: u16) -> (u16, u16) {
    match address {
        ..0x8000 => (address & 0x4000, address | 0x3FFF),
        0xFF80.. => (0xFF80, 0xFFFE),
        _ => (address & 0xF000, address | 0x0FFF),
    }
}
