//! Hudson's HuC3: a clock of minutes and days behind a mailbox. Its speaker makes no sound, and
//! its infrared port never sees light.

use std::ops::Range;

use super::mapper::{Mapper, Parts, PartsMut, State, read_bank, write_bank};
use super::{huc1::NO_LIGHT, rtc::Rtc};

// What can be mapped at A000.
const READ_ONLY_RAM: u8 = 0x0;
const RAM: u8 = 0xA;
const COMMAND: u8 = 0xB;
const RESPONSE: u8 = 0xC;
const SEMAPHORE: u8 = 0xD;
const INFRARED: u8 = 0xE;

/// Where the clock's memory has the time: three nibbles of minutes, then three of days.
const TIME: Range<usize> = 0x10..0x16;
/// The shared [`Rtc`] counts this many days, and then sets its carry.
const RTC_DAYS: u16 = 512;

#[derive(Clone, Copy)]
pub(super) struct Huc3 {
    mapped: u8,
    rom_bank: u16,
    ram_bank: u8,
    /// The command in bits 4 to 6, and its argument.
    command: u8,
    response: u8,
    address: u8,
    /// A nibble in each byte.
    memory: [u8; 256],
    /// The days beyond those of the [`Rtc`].
    earlier_days: u16,
}

impl Huc3 {
    pub const NEW: Self = Self {
        mapped: READ_ONLY_RAM,
        rom_bank: 1,
        ram_bank: 0,
        command: 0,
        response: 0,
        address: 0,
        memory: [0; _],
        earlier_days: 0,
    };

    /// The clock's own memory has a battery.
    pub fn inherit(&mut self, old: &Self) {
        (self.memory, self.earlier_days) = (old.memory, old.earlier_days);
    }

    /// The minute of the day, and the day.
    pub fn time(&self, clock: &Rtc) -> [u16; 2] {
        let days = self.earlier_days.wrapping_add(clock.days_with_carry()) & 0xFFF;
        [60 * u16::from(clock.live[2]) + u16::from(clock.live[1]), days]
    }

    pub fn set_time(&mut self, clock: &mut Rtc, [minutes, days]: [u16; 2]) {
        self.earlier_days = days - days % RTC_DAYS;
        clock.set(60 * (u64::from(days % RTC_DAYS) * 1440 + u64::from(minutes % 1440)));
    }

    fn execute(&mut self, clock: &mut Rtc) {
        let nibbles = |number: u16| [0, 4, 8].map(|shift| (number >> shift) as u8 & 15);
        let time = self.time(clock).map(nibbles);
        self.memory[TIME].copy_from_slice(time.as_flattened());
        let argument = self.command & 15;
        let cell = usize::from(self.address);
        match (self.command >> 4, argument) {
            (1, _) => self.response = self.memory[cell],
            (2 | 3, _) => self.memory[cell] = argument,
            (4, _) => self.address = self.address & 0xF0 | argument,
            (5, _) => self.address = self.address & 0x0F | argument << 4,
            (6, 0) => self.memory.copy_within(TIME, 0),
            (6, 1) => self.memory.copy_within(..TIME.len(), TIME.start),
            // Games do not start without this status.
            (6, 2) => self.response = 1,
            _ => {}
        }
        if matches!(self.command >> 4, 1 | 3) {
            self.address = self.address.wrapping_add(1);
        }
        if self.memory[TIME] != *time.as_flattened() {
            let number = |from: usize| {
                (0..3).map(|n| u16::from(self.memory[from + n] & 15) << (4 * n)).sum()
            };
            self.set_time(clock, [TIME.start, TIME.start + 3].map(number));
        }
    }
}

impl Mapper for Huc3 {
    fn write_register(&mut self, _: PartsMut, address: u16, value: u8) {
        match address >> 13 {
            0 => self.mapped = value & 0x0F,
            1 => self.rom_bank = u16::from(value & 0x7F),
            2 => self.ram_bank = value & 0x0F,
            _ => {}
        }
    }

    fn rom_banks(&self) -> [u16; 2] {
        [0, self.rom_bank]
    }

    fn select_rom_bank(&mut self, bank: u16) {
        self.rom_bank = bank;
    }

    fn ram_bank(&self) -> u8 {
        self.ram_bank
    }

    fn read_ram(&self, parts: Parts, address: u16) -> u8 {
        match self.mapped {
            READ_ONLY_RAM | RAM => read_bank(parts.ram, self.ram_bank, address),
            RESPONSE => 0x80 | self.command & 0x70 | self.response & 15,
            INFRARED => NO_LIGHT,
            // A command takes no time, so the semaphore always says ready.
            _ => 0xFF,
        }
    }

    fn write_ram(&mut self, parts: PartsMut, address: u16, value: u8) {
        match (self.mapped, parts.clock) {
            (RAM, _) => write_bank(parts.ram, self.ram_bank, address, value),
            (COMMAND, _) => self.command = value & 0x7F,
            (SEMAPHORE, Some(clock)) if value & 1 == 0 => {
                clock.catch_up(parts.now);
                self.execute(clock);
            }
            _ => {}
        }
    }

    fn state(&mut self) -> State<'_> {
        vec![
            ("rom_bank", &mut self.rom_bank),
            ("ram_bank", &mut self.ram_bank),
            ("mapped", &mut self.mapped),
            ("command", &mut self.command),
            ("response", &mut self.response),
            ("address", &mut self.address),
            ("memory", &mut self.memory),
            ("earlier_days", &mut self.earlier_days),
        ]
    }
}
