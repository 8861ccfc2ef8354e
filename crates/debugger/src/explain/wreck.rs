//! Tells code from what is not, and finds where a CPU that made no leap ran off its code.

use framestep_gameboy::{Flow, View};
use framestep_types::Location;

use super::{
    finding::{Finding, Through, What},
    leaps::is_empty,
};
use crate::{
    names::Names,
    tracker::{Executed, Tracker},
};

/// So many `nop`s in a row are zeros, and seldom a delay.
pub(super) const ODD_NOPS: u32 = 24;

/// Nobody writes these. `ld b,b` and `ld d,d` are left out, since debuggers give them a meaning.
#[inline]
pub(super) fn is_odd(executed: &Executed) -> bool {
    matches!(executed.instruction.opcode(), 0x49 | 0x5B | 0x64 | 0x6D | 0x7F)
        || (0x104..0x150).contains(&executed.at.address)
}

/// How the CPU came to the last instruction.
pub(super) enum Approach {
    /// It ran on from the instruction `age` before the last, out of its function or into empty ROM.
    RanOff { age: usize, is_clear: bool },
    /// The instruction `age` before the last jumped straight to `to`.
    Jumped { age: usize, to: Location },
    /// Within one function, as far as can be told.
    Plainly,
}

pub(super) fn approach(tracker: &Tracker, view: &View, names: Names) -> Approach {
    let recent: Vec<_> = tracker.recent().collect();
    let runs_on = |pair: &[&Executed]| pair[1].instruction.next() == pair[0].at.address;
    let straight = recent.windows(2).take_while(|pair| runs_on(pair)).count();
    let nops =
        recent[1..=straight].iter().take_while(|earlier| earlier.instruction.opcode() == 0).count();
    if nops == straight {
        return match recent.get(straight + 1).map(|earlier| earlier.instruction.flow()) {
            Some(Flow::Jump(_) | Flow::Call(_)) => {
                Approach::Jumped { age: straight + 1, to: recent[straight].at }
            }
            _ => Approach::Plainly,
        };
    }
    let leaves_function = |&age: &usize| {
        let function = names.function(recent[age].at);
        function.is_some() && function != names.function(recent[age - 1].at)
    };
    match (nops + 1..=straight).find(leaves_function) {
        Some(age) => Approach::RanOff { age, is_clear: true },
        None if nops > 2 || is_empty(view, recent[0].at) => {
            Approach::RanOff { age: nops + 1, is_clear: !names.symbols.is_empty() }
        }
        None => Approach::Plainly,
    }
}

/// The fault that such an approach is, if it is one.
pub(super) fn finding(approach: &Approach, tracker: &mut Tracker, view: &View) -> Option<Finding> {
    let (what, age, is_clear) = match *approach {
        Approach::RanOff { age, is_clear } => (What::RanOff, age, is_clear),
        Approach::Jumped { age, to } if is_empty(view, to) => {
            (What::BadJump { to, through: Through::Address }, age, true)
        }
        _ => return None,
    };
    let scene = tracker.earlier_scene(age);
    Some(Finding { cause_is_certain: is_clear, ..Finding::at_scene(what, scene) })
}
