//! Notes code by the straight run, which costs half as much as noting each instruction.

use std::hint::cold_path;

use crate::{
    Instruction, Lock, Probe, Rom, View,
    footprints::{Footprints, Noted, Use},
    rom::BANK,
};

const ROM_END: u16 = 0x8000;

pub(crate) struct Runs<'a> {
    footprints: &'a mut Footprints,
    /// Where the CPU last jumped to, and what was mapped then.
    start: u16,
    banks: [u16; 2],
}

impl<'a> Runs<'a> {
    pub fn new(footprints: &'a mut Footprints) -> Self {
        footprints.runs.resize(ROM_END.into(), Noted::default());
        Self { footprints, start: ROM_END, banks: [0; 2] }
    }

    #[inline(always)]
    fn bank(&self, address: u16) -> u16 {
        self.banks[usize::from(address >> 14 & 1)]
    }

    fn note_one(&mut self, address: u16) {
        if address < ROM_END {
            self.footprints.note(Use::Code, self.bank(address), address);
        }
    }

    #[inline(always)]
    fn end_run(&mut self, view: &View, end: u16) {
        let noted = self.footprints.runs.get(usize::from(self.start));
        if noted.is_some_and(|noted| noted.bank != self.bank(self.start) || noted.end < end) {
            cold_path();
            self.note_run(view.rom, end);
        }
    }

    #[inline(never)]
    fn note_run(&mut self, rom: &Rom, end: u16) {
        let mut address = self.start;
        while address < end.min(ROM_END) {
            self.note_one(address);
            let opcode = rom.byte(self.bank(address), address);
            address = Instruction::read(address, |_| opcode).next();
        }
        // What lies past the end of its bank depends on the next.
        let bank_end = (self.start | (BANK as u16 - 1)) + 1;
        let noted = Noted { bank: self.bank(self.start), end: end.min(bank_end) };
        self.footprints.runs[usize::from(self.start)] = noted;
    }
}

impl Probe for Runs<'_> {
    #[inline(always)]
    fn begin_slice(&mut self, view: &View) {
        (self.start, self.banks) = (view.pc, view.board.cartridge.rom_banks);
        // After the HALT bug, PC may not pass it.
        self.note_one(view.pc);
    }

    #[inline(always)]
    fn leave(&mut self, view: &View, target: u16) {
        self.end_run(view, view.pc);
        self.start = target;
    }

    #[inline(always)]
    fn bank_switch(&mut self, view: &View, _: u16) {
        self.leave(view, view.pc);
        self.banks = view.board.cartridge.rom_banks;
    }

    #[inline(always)]
    fn countdown(&mut self, _: &View, from: u16, _: u8) {
        self.note_one(from);
    }

    #[inline(always)]
    fn lock(&mut self, _: &View, lock: Lock) {
        self.note_one(lock.at.address);
    }

    #[inline(always)]
    fn rom_read(&mut self, view: &View, address: u16) {
        self.footprints.rom_read(view, address);
    }
}
