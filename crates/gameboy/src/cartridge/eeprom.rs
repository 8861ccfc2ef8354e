//! The MBC7's 93LC56: 128 words of 16 bits behind four pins. Words are kept little-endian.

use super::mapper::store;
use crate::shared::Shared;

pub(super) const BYTES: usize = 256;

const DATA_OUT: u8 = 0x01;
const DATA_IN: u8 = 0x02;
const CLOCK: u8 = 0x40;
const SELECT: u8 = 0x80;

/// Two bits of operation and eight of address follow the start bit, and then perhaps a word.
const COMMAND_BITS: u32 = 10;
const WORD_BITS: u32 = 16;

#[derive(Clone, Copy)]
pub(super) struct Eeprom {
    pub pins: u8,
    /// The bits received, from the start bit on.
    pub command: u32,
    /// The bits still to send at the top, then a one that marks their end. Zero when there are none.
    pub output: u32,
    pub writable: bool,
}

impl Eeprom {
    pub const IDLE: Self = Self { pins: DATA_OUT, command: 0, output: 0, writable: false };

    pub fn drive(&mut self, memory: &mut Shared, value: u8) {
        let rose = value & !self.pins & CLOCK != 0;
        self.pins = value & (SELECT | CLOCK | DATA_IN) | self.pins & DATA_OUT;
        if value & SELECT == 0 {
            // Programming takes no time, so the chip shows ready.
            (self.pins, self.command, self.output) = (self.pins | DATA_OUT, 0, 0);
        } else if rose && self.output << 1 != 0 {
            self.pins = self.pins & !DATA_OUT | (self.output >> 31) as u8;
            self.output <<= 1;
        } else if rose {
            self.command = self.command << 1 | u32::from(value & DATA_IN != 0);
            self.obey(memory);
        }
    }

    fn obey(&mut self, memory: &mut Shared) {
        let (command, word) = match self.command.checked_ilog2() {
            Some(COMMAND_BITS) => (self.command, None),
            Some(bits) if bits == COMMAND_BITS + WORD_BITS => {
                (self.command >> WORD_BITS, Some(self.command as u16))
            }
            _ => return,
        };
        let address = command as usize & 0x7F;
        match (command >> 6 & 0x0F, word) {
            (0b0000, _) => self.writable = false,
            (0b0011, _) => self.writable = true,
            (0b0001, Some(word)) => self.program(memory, 0..BYTES / 2, word),
            (0b0010, _) => self.program(memory, 0..BYTES / 2, 0xFFFF),
            (0b0100..0b1000, Some(word)) => self.program(memory, address..address + 1, word),
            (0b1100.., _) => self.program(memory, address..address + 1, 0xFFFF),
            (0b1000.., _) => {
                // A zero goes out before the word.
                self.pins &= !DATA_OUT;
                self.output =
                    u32::from_le_bytes([0, 0x80, memory[2 * address], memory[2 * address + 1]]);
            }
            _ => return,
        }
        self.command = 0;
    }

    fn program(&self, memory: &mut Shared, words: std::ops::Range<usize>, value: u16) {
        for word in words.filter(|_| self.writable) {
            store(memory, 2 * word, value as u8);
            store(memory, 2 * word + 1, (value >> 8) as u8);
        }
    }
}
