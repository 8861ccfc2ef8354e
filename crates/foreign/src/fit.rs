//! Whether a state that does not name its game belongs to a ROM.
//!
//! Only a HALT in the wrong place is proof. Each other sign is missing from some true states, so
//! a state is refused only if all of them are.

use std::collections::HashSet;

use framestep_gameboy::{Hooks, Machine};
use framestep_types::Region;

use crate::{ForeignError, error::Result};

const HALT: u8 = 0x76;
const CALLS: [u8; 5] = [0xCD, 0xC4, 0xCC, 0xD4, 0xDC];
/// On each side of SP, since calls that have returned leave their addresses too.
const STACK_WORDS: u16 = 16;
const FRAMES_TO_COME_ROUND: usize = 30;
const TILE_DATA_BYTES: usize = 0x1800;
/// A plainer tile is in any ROM.
const LEAST_DISTINCT_BYTES: usize = 6;

pub(crate) fn check(machine: &Machine) -> Result<()> {
    let halt = machine.registers().pc.wrapping_sub(1);
    let cause = match machine.halted() && halt < 0x8000 {
        true if machine.peek_mapped(halt) == HALT => return Ok(()),
        true => format!("it is halted at {halt:04X}, where this ROM has no HALT"),
        false if stack_fits(machine) || comes_round(machine) || tiles_fit(machine) => return Ok(()),
        false => "its stack, its place in the code and its tiles all disagree with this ROM".into(),
    };
    Err(ForeignError::OtherGame(cause))
}

/// A quarter of the words that point into ROM follow a call.
fn stack_fits(machine: &Machine) -> bool {
    let byte = |address: u16| machine.peek_mapped(address);
    let first = machine.registers().sp.wrapping_sub(2 * STACK_WORDS);
    let places = (0..2 * STACK_WORDS).map(|index| first.wrapping_add(2 * index));
    let words = places.map(|at| u16::from_le_bytes([byte(at), byte(at.wrapping_add(1))]));
    let words: HashSet<_> = words.filter(|word| (0x103..0x8000).contains(word)).collect();
    4 * words.iter().filter(|&word| CALLS.contains(&byte(word - 3))).count() >= words.len()
}

/// The game soon runs the same instruction again, with the same stack.
fn comes_round(machine: &Machine) -> bool {
    let mut hooks = Hooks::default();
    hooks.insert(machine.view().location());
    let mut copy = machine.clone();
    for _ in 0..FRAMES_TO_COME_ROUND {
        while copy.run_to_hook(false, &hooks) {
            if copy.cycles() > machine.cycles() && copy.registers().sp == machine.registers().sp {
                return true;
            }
        }
    }
    false
}

/// Half of its tiles are in the ROM as they stand, which a game that packs them fails.
fn tiles_fit(machine: &Machine) -> bool {
    let is_telling = |tile: &&[u8]| HashSet::<&u8>::from_iter(*tile).len() >= LEAST_DISTINCT_BYTES;
    let [vram, _] = machine.view().memory(Region::Vram).map(Vec::from);
    let mut tiles: HashSet<_> = vram[..TILE_DATA_BYTES].chunks(16).filter(is_telling).collect();
    let all = tiles.len();
    machine.rom().bytes().windows(16).for_each(|window| _ = tiles.remove(window));
    2 * tiles.len() <= all
}
