//! Reads the code that a loop did not run, to learn whether it was ever meant to end.

use std::collections::BTreeSet;

use framestep_gameboy::{Flow, Instruction, Machine};
use framestep_types::Location;

use super::trial::Trial;

/// A side path of a loop that is longer than this is taken to come back.
const LONGEST_DETOUR: usize = 4_096;
/// An ending does no more than this before each of its HALTs.
const LONGEST_ENDING_BYTES: u16 = 16;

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
    let branches: Vec<_> =
        trial.outermost_code().filter(|(_, branch)| branch.is_conditional()).collect();
    // An `if` in a loop that waits for frames looks like a wait inside a larger loop. One in a loop
    // that does nothing else is a wait.
    let only_waits =
        branches.len() == 1 && !trial.has_calls() && !(trial.halted && trial.interruptible);
    let leaves = |&(at, branch): &(Location, Instruction)| match branch.flow() {
        Flow::Return => true,
        Flow::Jump(target) => [target, branch.next()].into_iter().any(|address| {
            let way = beside(trial, at, address);
            !trial.code.contains_key(&way) && (only_waits || !may_rejoin(trial, way))
        }),
        _ => false,
    };
    branches.into_iter().find(leaves).map(|(at, _)| at)
}

fn may_rejoin(trial: &Trial, start: Location) -> bool {
    let mut pending = vec![start];
    let mut seen = BTreeSet::new();
    while let Some(at) = pending.pop() {
        if trial.code.contains_key(&at) || seen.len() > LONGEST_DETOUR {
            return true;
        }
        if !seen.insert(at) {
            continue;
        }
        let instruction =
            Instruction::read(at.address, |address| trial.start.peek(beside(trial, at, address)));
        let flow = instruction.flow();
        match flow {
            Flow::Jump(target) => pending.push(beside(trial, at, target)),
            Flow::ComputedJump => return true,
            _ => {}
        }
        let is_empty_rom = instruction.opcode() == 0xFF;
        if instruction.is_conditional()
            || matches!(flow, Flow::Next | Flow::Call(_)) && !is_empty_rom
        {
            pending.push(beside(trial, at, instruction.next()));
        }
    }
    false
}

/// Whether only `nop`s, empty ROM or a short way straight back come after the HALT at `halt`.
pub(super) fn nothing_follows(machine: &Machine, halt: u16) -> bool {
    let view = machine.view();
    let is_straight_from = |start: u16| {
        let way = std::iter::successors(Some(view.instruction_at(start)), |last| {
            Some(view.instruction_at(last.next()))
        });
        way.take_while(|next| (start..halt).contains(&next.address))
            .all(|next| next.flow() == Flow::Next)
    };
    let leads_nowhere = |next: Instruction| match next.flow() {
        Flow::Jump(target) if !next.is_conditional() => {
            (halt.saturating_sub(LONGEST_ENDING_BYTES)..=next.address).contains(&target)
                && is_straight_from(target)
        }
        _ => next.opcode() == 0xFF,
    };
    let pc = machine.registers().pc;
    let mut following = (0..4).map(|offset| view.instruction_at(pc.wrapping_add(offset)));
    following.find(|next| next.opcode() != 0).is_none_or(leads_nowhere)
}
