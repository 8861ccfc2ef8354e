//! A cartridge's mapper chip, its RAM and its clock.

mod camera;
mod eeprom;
mod flash;
mod huc1;
mod huc3;
mod mapper;
mod mbc1;
mod mbc2;
mod mbc3;
mod mbc5;
mod mbc6;
mod mbc7;
mod mmm01;
mod plain;
mod rtc;
mod save;

use framestep_types::Tilt;
use mapper::{Mapper, Parts, PartsMut};
pub(crate) use mapper::{State, ram_offset};
use mbc6::Half;
pub(crate) use rtc::{MASKS, Rtc};
pub use save::SaveError;

use crate::{
    rom::{BANK, MapperKind, Rom},
    shared::Shared,
};

#[derive(Clone, Copy)]
#[repr(u8)]
enum Chip {
    Plain(plain::Plain),
    Mbc1(mbc1::Mbc1),
    Mbc2(mbc2::Mbc2),
    Mbc3(mbc3::Mbc3),
    Mbc5(mbc5::Mbc5),
    Mbc6(mbc6::Mbc6),
    Mbc7(mbc7::Mbc7),
    Mmm01(mmm01::Mmm01),
    Huc1(huc1::Huc1),
    Huc3(huc3::Huc3),
    Camera(camera::Camera),
}

/// Calls a method of [`Mapper`] on whichever chip it is. Games switch banks too often for `dyn`.
macro_rules! on_chip {
    ($chip:expr, $($call:tt)*) => {
        match $chip {
            Chip::Plain(chip) => chip.$($call)*,
            Chip::Mbc1(chip) => chip.$($call)*,
            Chip::Mbc2(chip) => chip.$($call)*,
            Chip::Mbc3(chip) => chip.$($call)*,
            Chip::Mbc5(chip) => chip.$($call)*,
            Chip::Mbc6(chip) => chip.$($call)*,
            Chip::Mbc7(chip) => chip.$($call)*,
            Chip::Mmm01(chip) => chip.$($call)*,
            Chip::Huc1(chip) => chip.$($call)*,
            Chip::Huc3(chip) => chip.$($call)*,
            Chip::Camera(chip) => chip.$($call)*,
        }
    };
}

#[inline(always)]
fn switch_banks(chip: &mut impl Mapper, parts: PartsMut, address: u16, value: u8) -> [u16; 2] {
    chip.write_register(parts, address, value);
    chip.rom_banks()
}

#[inline(never)]
fn switch_any_banks(chip: &mut Chip, parts: PartsMut, address: u16, value: u8) -> [u16; 2] {
    on_chip!(chip, write_register(parts, address, value));
    on_chip!(chip, rom_banks())
}

/// When the CPU reaches the cartridge.
#[derive(Clone, Copy, Default)]
pub(crate) struct Time {
    pub now: u64,
    pub double_speed: bool,
}

#[derive(Clone)]
#[repr(C)]
pub(crate) struct Cartridge {
    /// The banks at 0000 and 4000, which follow from the chip.
    pub rom_banks: [u16; 2],
    bank_mask: u16,
    chip: Chip,
    /// With an MBC6's flash after it, or an MBC7's EEPROM in its place.
    pub ram: Shared,
    pub clock: Option<Rtc>,
}

impl Rom {
    pub fn has_tilt_sensor(&self) -> bool {
        self.mapper == MapperKind::Mbc7
    }

    /// Whether what the game reads at A000 can change by itself: a clock, a sensor or a camera.
    pub fn has_devices(&self) -> bool {
        self.info().has_clock || self.has_tilt_sensor() || self.mapper == MapperKind::Camera
    }

    /// Bytes of memory that the game can write. A header that names RAM but gives no size gets
    /// one bank.
    pub fn ram_size(&self) -> usize {
        let names_ram = matches!(
            self.info().cartridge_type,
            0x02 | 0x03
                | 0x08
                | 0x09
                | 0x0C
                | 0x0D
                | 0x10
                | 0x12
                | 0x13
                | 0x1A
                | 0x1B
                | 0x1D
                | 0x1E
                | 0xFE
                | 0xFF
        );
        match (self.mapper, self.info().declared_ram_size) {
            (MapperKind::Mbc2, _) => mbc2::CELLS,
            (MapperKind::Mbc6, _) => mbc6::RAM_BYTES + flash::BYTES,
            (MapperKind::Mbc7, _) => eeprom::BYTES,
            (MapperKind::Camera, _) => camera::RAM_BYTES,
            (_, Some(0) | None) if names_ram => 0x2000,
            (_, declared) => declared.unwrap_or(0),
        }
    }
}

impl Cartridge {
    pub fn new(rom: &Rom) -> Self {
        let chip = match rom.mapper {
            MapperKind::None => Chip::Plain(plain::Plain),
            MapperKind::Mbc1 { is_multicart } => Chip::Mbc1(mbc1::Mbc1::new(is_multicart)),
            MapperKind::Mbc2 => Chip::Mbc2(mbc2::Mbc2::NEW),
            MapperKind::Mbc3 => Chip::Mbc3(mbc3::Mbc3::new(rom.banks())),
            MapperKind::Mbc5 { has_motor } => Chip::Mbc5(mbc5::Mbc5::new(has_motor)),
            MapperKind::Mbc6 => Chip::Mbc6(mbc6::Mbc6::NEW),
            MapperKind::Mbc7 => Chip::Mbc7(mbc7::Mbc7::NEW),
            MapperKind::Mmm01 { menu_is_first } => Chip::Mmm01(mmm01::Mmm01::new(menu_is_first)),
            MapperKind::Huc1 => Chip::Huc1(huc1::Huc1::NEW),
            MapperKind::Huc3 => Chip::Huc3(huc3::Huc3::NEW),
            MapperKind::Camera => Chip::Camera(camera::Camera::NEW),
        };
        let mut cartridge = Self {
            rom_banks: [0, 1],
            bank_mask: (rom.banks() - 1) as u16,
            chip,
            ram: Shared::new(vec![0xFF; rom.ram_size()]),
            clock: rom.info().has_clock.then(Rtc::default),
        };
        cartridge.map_banks();
        cartridge
    }

    /// Takes over what outlasts switching off.
    pub fn inherit(&mut self, old: Self, has_battery: bool) {
        match (&mut self.chip, old.chip) {
            (Chip::Mbc7(chip), Chip::Mbc7(old)) => chip.tilt = old.tilt,
            (Chip::Huc3(chip), Chip::Huc3(old)) => chip.inherit(&old),
            (Chip::Mbc6(chip), Chip::Mbc6(old)) => {
                (chip.flash.hidden, chip.flash.protected) = (old.flash.hidden, old.flash.protected);
            }
            _ => {}
        }
        self.clock = old.clock;
        if has_battery {
            self.ram = old.ram;
        }
    }

    #[inline]
    fn split(&mut self, Time { now, double_speed }: Time) -> (&mut Chip, PartsMut<'_>) {
        (
            &mut self.chip,
            PartsMut { ram: &mut self.ram, clock: self.clock.as_mut(), now, double_speed },
        )
    }

    #[inline(always)]
    pub fn write_register(&mut self, time: Time, address: u16, value: u8) {
        let (chip, parts) = self.split(time);
        let banks = match chip {
            // Nearly every game has one of these two, and a branch finds them sooner than a table.
            Chip::Mbc5(chip) => switch_banks(chip, parts, address, value),
            Chip::Mbc1(chip) => switch_banks(chip, parts, address, value),
            _ => switch_any_banks(chip, parts, address, value),
        };
        self.rom_banks = banks.map(|bank| bank & self.bank_mask);
    }

    pub fn select_rom_bank(&mut self, bank: u16) {
        on_chip!(&mut self.chip, select_rom_bank(bank & self.bank_mask));
        self.map_banks();
    }

    #[inline]
    pub fn map_banks(&mut self) {
        self.rom_banks = on_chip!(&self.chip, rom_banks()).map(|bank| bank & self.bank_mask);
    }

    /// The mapped ROM banks, each as a slice that its addresses index, or empty if it is no bank.
    #[inline]
    pub fn windows<'a>(&self, rom: &'a Rom) -> [&'a [u8]; 2] {
        let [low, high] = rom.windows(self.rom_banks);
        [low, if self.is_split() { &[] } else { high }]
    }

    /// Whether an MBC6 shows something other than one bank at 4000.
    #[inline]
    pub fn is_split(&self) -> bool {
        matches!(&self.chip, Chip::Mbc6(chip) if chip.is_split())
    }

    #[inline]
    pub fn read_rom(&self, rom: &Rom, address: u16) -> u8 {
        match &self.chip {
            Chip::Mbc6(chip) if address >= 0x4000 => match chip.read_half(&self.ram, address) {
                Half::Rom(offset) => rom.byte((offset / BANK) as u16, offset as u16),
                Half::Byte(byte) => byte,
            },
            _ => rom.byte(self.rom_banks[usize::from(address >> 14)], address),
        }
    }

    #[inline]
    pub fn ram_enabled(&self) -> bool {
        on_chip!(&self.chip, ram_enabled())
    }

    #[inline]
    pub fn ram_bank(&self) -> u8 {
        on_chip!(&self.chip, ram_bank())
    }

    /// What A000 shows if it is enabled.
    #[inline]
    pub fn peek_ram(&self, now: u64, address: u16) -> u8 {
        let parts = Parts { ram: &self.ram, clock: self.clock.as_ref(), now };
        on_chip!(&self.chip, read_ram(parts, address))
    }

    #[inline]
    pub fn read_ram(&self, now: u64, address: u16) -> u8 {
        if self.ram_enabled() { self.peek_ram(now, address) } else { 0xFF }
    }

    /// Returns whether it was enabled.
    #[inline]
    pub fn write_ram(&mut self, time: Time, address: u16, value: u8) -> bool {
        let is_enabled = self.ram_enabled();
        if is_enabled {
            let (chip, parts) = self.split(time);
            on_chip!(chip, write_ram(parts, address, value));
        }
        is_enabled
    }

    pub fn missing_ram_bits(&self) -> u8 {
        if matches!(self.chip, Chip::Mbc2(_)) { mbc2::MISSING_BITS } else { 0 }
    }

    #[inline]
    pub fn motor_is_on(&self) -> bool {
        matches!(&self.chip, Chip::Mbc5(chip) if chip.motor_is_on())
    }

    /// `None` without an accelerometer.
    pub fn tilt_mut(&mut self) -> Option<&mut Tilt> {
        if let Chip::Mbc7(chip) = &mut self.chip { Some(&mut chip.tilt) } else { None }
    }

    /// See [`Mapper::state`]. Call [`Self::map_banks`] after changing it.
    pub fn state_mut(&mut self) -> State<'_> {
        on_chip!(&mut self.chip, state())
    }

    pub fn registers(&self) -> Registers {
        let mut chip = self.chip;
        let mut registers = Registers {
            ram_enabled: true,
            rom_bank: 1,
            ram_bank: 0,
            mode: false,
            others: Vec::new(),
        };
        for (name, register) in on_chip!(&mut chip, state()) {
            let bytes = register.bytes();
            match (name, &bytes[..]) {
                ("ram_enabled", &[byte]) => registers.ram_enabled = byte != 0,
                ("rom_bank", &[low, high]) => registers.rom_bank = u16::from_le_bytes([low, high]),
                ("ram_bank", &[byte]) => registers.ram_bank = byte,
                ("mode", &[byte]) => registers.mode = byte != 0,
                _ => registers.others.push((name, bytes)),
            }
        }
        registers
    }
}

/// A chip's state as digests and snapshots have it: four registers that most chips share, and
/// then whatever else it has.
pub(crate) struct Registers {
    pub ram_enabled: bool,
    pub rom_bank: u16,
    pub ram_bank: u8,
    pub mode: bool,
    pub others: Vec<(&'static str, Vec<u8>)>,
}
