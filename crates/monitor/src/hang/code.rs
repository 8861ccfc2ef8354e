//! Reads the code that a trial did not run, to learn what else could happen.

use std::collections::BTreeSet;

use framestep_gameboy::{Flow, Instruction};
use framestep_symbols::Symbols;
use framestep_types::Location;

use super::trial::{INTERRUPT_ENABLE, JOYPAD, Trial};

/// A side path of a loop that has not come back after this many instructions leaves it.
const LONGEST_DETOUR: usize = 48;
const MAX_HANDLER_INSTRUCTIONS: usize = 8_192;
/// How far past its address a pointer may reach, where no symbol says.
const POINTER_REACH: u16 = 32;

fn instruction_at(trial: &Trial, at: Location) -> Instruction {
    Instruction::read(at.address, |address| trial.start.peek(beside(trial, at, address)))
}

/// `address` as the code at `from` means it.
fn beside(trial: &Trial, from: Location, address: u16) -> Location {
    let is_same_window = address < 0x8000 && address >> 14 == from.address >> 14;
    Location {
        bank: if is_same_window { from.bank } else { trial.start.bank_at(address) },
        address,
    }
}

/// A branch of the loop's own that always went one way, and whose other way leaves the loop.
pub(super) fn exit_of_loop(trial: &Trial) -> Option<Location> {
    let leaves = |&(at, branch): &(Location, Instruction)| {
        let next = beside(trial, at, branch.next());
        match branch.flow() {
            Flow::Return => true,
            Flow::Jump(target) if target <= at.address && !trial.code.contains_key(&next) => true,
            Flow::Jump(target) => {
                !rejoins(trial, next) || !rejoins(trial, beside(trial, at, target))
            }
            _ => false,
        }
    };
    let mut branches = trial.outermost_code().filter(|(_, branch)| branch.is_conditional());
    branches.find(leaves).map(|(at, _)| at)
}

fn rejoins(trial: &Trial, mut at: Location) -> bool {
    for _ in 0..LONGEST_DETOUR {
        if trial.code.contains_key(&at) {
            return true;
        }
        let instruction = instruction_at(trial, at);
        let next = match instruction.flow() {
            _ if instruction.is_conditional() => instruction.next(),
            Flow::Next | Flow::Call(_) => instruction.next(),
            Flow::Jump(target) => target,
            Flow::Return | Flow::ComputedJump | Flow::Lock => return false,
        };
        at = beside(trial, at, next);
    }
    false
}

/// Whether any path through the enabled interrupts' handlers might write one of `inputs`, or read
/// the pad if that is among them. What cannot be followed might.
pub(super) fn handlers_may_touch(trial: &Trial, inputs: &[Location], symbols: &Symbols) -> bool {
    if !trial.interruptible || inputs.is_empty() {
        return false;
    }
    if inputs.iter().any(|&input| trial.handler_wrote(input)) {
        return true;
    }
    let enabled = trial.start.peek_mapped(INTERRUPT_ENABLE);
    let vectors = (0..5).filter(|bit| enabled >> bit & 1 != 0).map(|bit| 0x40 + 8 * bit);
    let mut pending: Vec<_> = vectors.map(|address| Location { bank: 0, address }).collect();
    pending.extend(trial.handler_code.keys());
    let mut seen = BTreeSet::new();
    while let Some(at) = pending.pop() {
        if !seen.insert(at) {
            continue;
        }
        let instruction = instruction_at(trial, at);
        let ran = trial.handler_code.contains_key(&at);
        if seen.len() > MAX_HANDLER_INSTRUCTIONS
            || inputs.iter().any(|&input| touches(instruction, input, symbols))
        {
            return true;
        }
        let flow = instruction.flow();
        match flow {
            Flow::ComputedJump if !ran => return true,
            Flow::Jump(target) | Flow::Call(target) => {
                let crosses_banks = at.address < 0x4000 && (0x4000..0x8000).contains(&target);
                if !crosses_banks || trial.start.rom().bytes().len() <= 0x8000 {
                    pending.push(beside(trial, at, target));
                } else if !trial.handler_code.keys().any(|known| known.address == target) {
                    return true;
                }
            }
            _ => {}
        }
        if instruction.is_conditional() || matches!(flow, Flow::Next | Flow::Call(_)) {
            pending.push(beside(trial, at, instruction.next()));
        }
    }
    false
}

fn touches(instruction: Instruction, input: Location, symbols: &Symbols) -> bool {
    let is_pad = input.address == JOYPAD;
    match (instruction.opcode(), instruction.named_address()) {
        // `ldh` through C can reach all of the last page.
        (0xE2, _) => input.address >= 0xFF80,
        (0xF2, _) => is_pad,
        (0xF0 | 0xFA, address) => is_pad && address == Some(JOYPAD),
        (0xE0 | 0xEA, address) => address == Some(input.address),
        (_, Some(address)) if address <= input.address => match symbols.function_at(input) {
            Some(name) => symbols.function_at(Location { address, ..input }) == Some(name),
            None => input.address - address < POINTER_REACH,
        },
        _ => false,
    }
}
