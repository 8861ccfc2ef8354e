//! Which values each byte of RAM has had, and which bytes only keep time or draw lots.

use framestep_gameboy::{Machine, View};
use framestep_types::Region;

use crate::pages::Pages;

/// Games that have more keep pictures or saves in the rest.
const CARTRIDGE_BYTES: usize = 0x2000;
const OAM_DMA: u16 = 0xFF46;
const OAM_BYTES: usize = 160;
/// How far either side of SP memory is taken to be the stack.
const STACK_BELOW: usize = 96;
const STACK_ABOVE: usize = 16;
/// A byte with more values is a timer, a random number or a position, and places cover those.
const MAX_VALUES: u32 = 96;
/// A byte that changes between more than one look in this many is restless.
const CALM_LOOKS: u64 = 3;
/// Before this many changes, nothing is known of a byte's habits.
const FEW_CHANGES: u32 = 24;

/// A byte of RAM that differs from the look before.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    /// In [`Ram`].
    pub index: u32,
    pub value: u8,
    /// It rose or fell by one.
    pub is_step: bool,
}

/// WRAM, HRAM and the start of cartridge RAM, in a row.
pub(crate) struct Ram(Vec<u8>);

impl Ram {
    pub fn of(machine: &Machine) -> Self {
        Self(Self::parts(&machine.view()).concat())
    }

    fn parts<'a>(view: &'a View) -> [&'a [u8]; 4] {
        let [[low, high], [hram, _], [cartridge, _]] =
            [Region::Wram, Region::Hram, Region::CartridgeRam].map(|region| view.memory(region));
        [low, high, hram, &cartridge[..cartridge.len().min(CARTRIDGE_BYTES)]]
    }

    /// Moves on to the machine as it is now, and gives the bytes that differ. The stack and the
    /// copy of OAM are no variables.
    pub fn changes(&mut self, machine: &Machine) -> Vec<Reading> {
        const BLOCK: usize = 64;
        let offset = |address: u16| usize::from(address.wrapping_sub(0xC000));
        let sp = offset(machine.registers().sp);
        let objects = offset(u16::from(machine.peek_mapped(OAM_DMA)) << 8);
        let is_variable = |index: usize| {
            index >= 0x2000
                || !(objects..objects + OAM_BYTES).contains(&index)
                    && !(sp.saturating_sub(STACK_BELOW)..sp + STACK_ABOVE).contains(&index)
        };
        let (mut changes, mut index) = (Vec::new(), 0);
        for now in Self::parts(&machine.view()).into_iter().flat_map(|part| part.chunks(BLOCK)) {
            let then = &mut self.0[index..][..now.len()];
            if now != then {
                for (index, (&value, &before)) in (index..).zip(now.iter().zip(&*then)) {
                    if value != before && is_variable(index) {
                        let is_step = value.abs_diff(before) == 1;
                        changes.push(Reading { index: index as u32, value, is_step });
                    }
                }
                then.copy_from_slice(now);
            }
            index += now.len();
        }
        changes
    }
}

#[derive(Clone, Copy, Default)]
struct Byte {
    values: [u64; 4],
    changes: u32,
    steps: u32,
}

impl Byte {
    fn count(&self) -> u32 {
        self.values.iter().map(|bits| bits.count_ones()).sum()
    }

    fn has_had(&self, value: u8) -> bool {
        self.values[usize::from(value / 64)] >> (value % 64) & 1 != 0
    }
}

#[derive(Clone)]
pub(crate) struct Variables {
    bytes: Pages<Byte, 128>,
    looks: u64,
}

impl Variables {
    pub fn new(start: &Ram) -> Self {
        let mut variables = Self { bytes: Pages::new(start.0.len()), looks: 0 };
        for (index, &value) in (0..).zip(&start.0) {
            variables.insert(Reading { index, value, is_step: false });
        }
        variables
    }

    /// What it would be worth to see this: nothing if it is known, or if the byte is restless.
    /// The fewer values a byte has had and the more seldom it changes, the more each one means.
    pub fn worth(&self, reading @ Reading { index, value, .. }: Reading) -> f32 {
        let byte = &self.bytes[index as usize];
        let changes = u64::from(byte.changes.saturating_sub(FEW_CHANGES));
        let is_noise = byte.count() > MAX_VALUES && !self.is_counted(reading);
        if byte.has_had(value) || changes * CALM_LOOKS > self.looks || is_noise {
            return 0.0;
        }
        let calm = 1.0 - (changes * CALM_LOOKS) as f32 / (self.looks + 1) as f32;
        calm * calm / (4 + byte.count()) as f32
    }

    /// Whether it is one more step of a byte that moves in steps, as a level or a score's digit does.
    pub fn is_counted(&self, reading: Reading) -> bool {
        let byte = &self.bytes[reading.index as usize];
        reading.is_step && byte.steps >= byte.changes / 2
    }

    pub fn insert(&mut self, Reading { index, value, .. }: Reading) {
        self.bytes[index as usize].values[usize::from(value / 64)] |= 1 << (value % 64);
    }

    /// Takes in how some looks differed, each from the one before.
    pub fn note_changes(&mut self, looks: u64, changed: &[Reading]) {
        self.looks += looks;
        for &Reading { index, is_step, .. } in changed {
            let byte = &mut self.bytes[index as usize];
            byte.changes = byte.changes.saturating_add(1);
            byte.steps = byte.steps.saturating_add(is_step.into());
        }
    }
}
