//! Where GB Studio's scripts stand. Its opcodes are the same from 3.0 to 4.2.

use framestep_types::{Button, Buttons, Location};

use crate::{
    Memory,
    formats::Contents,
    memory::{far_pointer, list, offset, peek_word, ram},
};

const OVERLAY_WAIT: u8 = 0x44;
const CHOICE: u8 = 0x48;
const INPUT_WAIT: u8 = 0x52;
/// In a script's context.
const NEXT: u16 = 3;
const IS_WAITABLE: usize = 16;
/// What an overlay wait may wait for.
pub(super) const WAITS_FOR_WINDOW: u8 = 1;
pub(super) const WAITS_FOR_TEXT: u8 = 2;
const WAITS_FOR_A: u8 = 4;
const WAITS_FOR_B: u8 = 8;
const WAITS_FOR_ANY: u8 = 16;

/// In the order of the engine's masks.
const PAD: [Button; 8] = {
    use Button::*;
    [Right, Left, Up, Down, A, B, Select, Start]
};

#[derive(Debug)]
pub(super) struct Vm {
    first: Location,
    executing: Location,
    lock: Location,
    input_slots: Location,
}

impl Vm {
    pub fn recognise(all: &Contents) -> Option<Self> {
        Some(Self {
            first: all.place("_first_ctx")?,
            executing: all.place("_executing_ctx")?,
            lock: all.place("_vm_lock_state")?,
            input_slots: all.place("_input_slots")?,
        })
    }

    pub fn is_locked(&self, memory: &dyn Memory) -> bool {
        memory.peek(self.lock) != 0
    }

    /// The buttons to which a script is attached.
    pub fn scripted_buttons(&self, memory: &dyn Memory) -> Buttons {
        pad(|bit| memory.peek(offset(self.input_slots, bit)) != 0)
    }

    /// The flags of the modal wait that the engine is inside.
    pub fn modal_wait(&self, memory: &dyn Memory) -> Option<u8> {
        let [OVERLAY_WAIT, flags, 1] = self.unfinished(memory)?.0 else { return None };
        Some(flags)
    }

    /// How many items the menu has that the engine is inside, and where they are.
    pub fn choice(&self, memory: &dyn Memory) -> Option<(u8, Location)> {
        let ([CHOICE, count, _, _, _], items) = self.unfinished(memory)? else { return None };
        Some((count, items))
    }

    /// The buttons that would close a dialogue, whether it is modal or not.
    pub fn dialogue_buttons(&self, memory: &dyn Memory) -> Buttons {
        let polled = self.next_instructions(memory).filter_map(|instruction| {
            let [OVERLAY_WAIT, flags, 0] = instruction else { return None };
            Some(flags)
        });
        match polled.chain(self.modal_wait(memory)).fold(0, |all, flags| all | flags) {
            flags if flags & WAITS_FOR_A != 0 => Buttons::NONE.with(Button::A),
            flags if flags & WAITS_FOR_B != 0 => Buttons::NONE.with(Button::B),
            flags if flags & WAITS_FOR_ANY != 0 => Buttons::ALL,
            _ => Buttons::NONE,
        }
    }

    /// Those of the event "Pause Script Until Input Pressed".
    pub fn awaited_buttons(&self, memory: &dyn Memory) -> Buttons {
        let waits = self.next_instructions(memory).filter(|&[opcode, ..]| opcode == INPUT_WAIT);
        buttons(waits.fold(0, |all, [_, mask, _]| all | mask))
    }

    /// Of each script that may run. One that waits keeps its place before the instruction.
    fn next_instructions(&self, memory: &dyn Memory) -> impl Iterator<Item = [u8; 3]> {
        let holder = self.is_locked(memory).then(|| peek_word(memory, self.executing));
        let scripts = list(memory, self.first, NEXT);
        let running = scripts.filter(move |&script| holder.is_none_or(|holder| holder == script));
        running.map(|script| bytes(memory, place_of(memory, script)))
    }

    /// The `N` bytes before the place of the script that has not given up its turn, and that place.
    fn unfinished<const N: usize>(&self, memory: &dyn Memory) -> Option<([u8; N], Location)> {
        let script = list(memory, self.executing, NEXT).next()?;
        let place = place_of(memory, script);
        let start = Location { address: place.address.checked_sub(N as u16)?, ..place };
        (memory.peek(offset(ram(script), IS_WAITABLE)) == 0).then(|| (bytes(memory, start), place))
    }
}

/// A context begins with its address, and then has its bank.
fn place_of(memory: &dyn Memory, script: u16) -> Location {
    let [low, high, bank] = bytes(memory, ram(script));
    far_pointer([bank, low, high])
}

pub(super) fn bytes<const N: usize>(memory: &dyn Memory, at: Location) -> [u8; N] {
    std::array::from_fn(|index| memory.peek(offset(at, index)))
}

pub(super) fn buttons(mask: u8) -> Buttons {
    pad(|bit| mask >> bit & 1 != 0)
}

fn pad(has: impl Fn(usize) -> bool) -> Buttons {
    (0..PAD.len()).filter(|&bit| has(bit)).fold(Buttons::NONE, |all, bit| all.with(PAD[bit]))
}
