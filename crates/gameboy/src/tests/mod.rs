//! Small programs of our own, run on the whole machine.

mod cartridges;
mod cpu;
mod determinism;
mod edits;
mod inspection;
mod link;
mod mappers;
mod probes;
mod seeds;
mod sound;
mod timing;
mod video;

use std::sync::Arc;

use framestep_types::{Location, Model, Registers};

use crate::{Boot, Machine, Probe, Rom, View};

const MODELS: [Model; 2] = [Model::Dmg, Model::Cgb];
const START: usize = 0x150;

const LD_B_B: u8 = 0x40;
const HALT: u8 = 0x76;
const EI: u8 = 0xFB;
const SPIN: [u8; 2] = [0x18, 0xFE];
const STOP: [u8; 2] = [0x10, 0x00];

// I/O registers, by the low byte of their address.
const P1: u8 = 0x00;
const DIV: u8 = 0x04;
const TIMA: u8 = 0x05;
const TMA: u8 = 0x06;
const TAC: u8 = 0x07;
const IF: u8 = 0x0F;
const LCDC: u8 = 0x40;
const STAT: u8 = 0x41;
const SCX: u8 = 0x43;
const LY: u8 = 0x44;
const LYC: u8 = 0x45;
const DMA: u8 = 0x46;
const BGP: u8 = 0x47;
const KEY1: u8 = 0x4D;
const HDMA5: u8 = 0x55;
const IE: u8 = 0xFF;

/// SplitMix64.
pub(crate) struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    pub fn byte(&mut self) -> u8 {
        self.below(256) as u8
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// Machine code under construction.
#[derive(Clone, Default)]
struct Code(Vec<u8>);

fn code() -> Code {
    Code::default()
}

impl Code {
    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }

    fn nops(self, count: usize) -> Self {
        self.raw(&vec![0; count])
    }

    /// Five cycles, with the write in the last.
    fn set(self, register: u8, value: u8) -> Self {
        self.raw(&[0x3E, value, 0xE0, register])
    }

    /// Three cycles, with the read into A in the last.
    fn get(self, register: u8) -> Self {
        self.raw(&[0xF0, register])
    }

    fn store(self, address: u16, value: u8) -> Self {
        self.raw(&[0x3E, value, 0xEA]).raw(&address.to_le_bytes())
    }

    /// Four cycles, with the read into A in the last.
    fn load(self, address: u16) -> Self {
        self.raw(&[0xFA]).raw(&address.to_le_bytes())
    }

    /// Waits for about 4 × `rounds` cycles, using BC.
    fn delay(self, rounds: u16) -> Self {
        let [low, high] = (rounds + 0x100).to_le_bytes();
        self.raw(&[0x01, low, high, 0x0D, 0x20, 0xFD, 0x05, 0x20, 0xFA])
    }

    /// The next instruction starts on dot 8 of line 0.
    fn restart_lcd(self, control: u8) -> Self {
        self.set(LCDC, 0).set(LCDC, control)
    }

    /// A 32 KiB cartridge with no mapper. Its interrupt handlers are `ld b,b`.
    fn image(&self, model: Model) -> Vec<u8> {
        let mut image = vec![0; 0x8000];
        for vector in (0x40..=0x60).step_by(8) {
            image[vector..][..3].copy_from_slice(&[LD_B_B, SPIN[0], SPIN[1]]);
        }
        image[0x100..0x103].copy_from_slice(&[0xC3, 0x50, 0x01]);
        image[0x143] = if model == Model::Cgb { 0x80 } else { 0 };
        let program = self.clone().raw(&[LD_B_B]).raw(&SPIN).0;
        image[START..][..program.len()].copy_from_slice(&program);
        image
    }

    fn machine(&self, model: Model) -> Machine {
        boot(self.image(model), model)
    }

    fn run(&self, model: Model) -> End {
        finish(&mut self.machine(model))
    }

    /// What the program leaves in A.
    fn a(&self, model: Model) -> u8 {
        self.run(model).registers.a
    }

    /// The machine after `frames` drawn frames.
    fn after(&self, model: Model, frames: u32) -> Machine {
        let mut machine = self.machine(model);
        (0..frames).for_each(|_| machine.run_plain_frame(true));
        machine
    }
}

fn boot(image: Vec<u8>, model: Model) -> Machine {
    Machine::new(Arc::new(Rom::new(image).unwrap()), Boot::fresh(model)).unwrap()
}

fn at(bank: u16, address: u16) -> Location {
    Location { bank, address }
}

/// The machine at its first `ld b,b`.
#[derive(Clone, Copy)]
struct End {
    registers: Registers,
    pc: u16,
    cycles: u64,
}

impl Probe for Option<End> {
    fn breakpoint(&mut self, view: &View, pc: u16) {
        self.get_or_insert(End { registers: view.registers(), pc, cycles: view.cycles() });
    }
}

fn finish(machine: &mut Machine) -> End {
    let mut end = None;
    for _ in 0..200 {
        machine.run_frame(false, &mut end);
        if let Some(end) = end {
            return end;
        }
    }
    panic!("the program never ended: {:04X?}", machine.registers());
}
