//! PyBoy's `.state` files. They are its chips' fields one after another, with no names or sizes.
//! The layouts here were found by saving known values with each release.

mod sound;

use framestep_gameboy::{ColourMode, Framing, Portable, Rom};
use framestep_types::{Buttons, Model, Pixel, Registers, Screen};

use crate::{ForeignError, error::Result, reader::Reader};

/// PyBoy 1.6 writes 9; 2.0 to 2.4 write 10 to 12; 2.5 writes 14; 2.6 and 2.7 write 15 or 17;
/// 2.8 writes 29.
const VERSIONS: [u8; 8] = [9, 10, 11, 12, 14, 15, 17, 29];
/// Every version holds the screen, at four bytes to a pixel or more.
const LEAST_BYTES: usize = 4 * Screen::PIXELS;
/// Each line's scroll and window position.
const LINE_TABLE_BYTES: usize = 5 * Screen::HEIGHT;

/// It begins with its version and a flag. Nothing else marks one.
pub(crate) fn is_one(file: &[u8]) -> bool {
    matches!(*file, [version @ 1..64, 0 | 1, ..]
        if VERSIONS.contains(&version) || file.len() > LEAST_BYTES)
}

struct Parser<'a, 'r> {
    file: Reader<'a, ForeignError>,
    version: u8,
    rom: &'r Rom,
    state: Portable<'a>,
    /// The page of an OAM DMA that is under way.
    oam_dma: Option<u8>,
}

pub(crate) fn read<'a>(file: &'a [u8], rom: &Rom) -> Result<Portable<'a>> {
    let mut file = Reader { rest: file, cut: ForeignError::Cut };
    let version = file.byte()?;
    if !VERSIONS.contains(&version) {
        return Err(ForeignError::PyBoyVersion(version));
    }
    if file.byte()? != 0 {
        return Err(ForeignError::InBootRom);
    }
    match version {
        // PyBoy 2.7.0 added NR50 and kept the number. Here that layout is 16, which no release writes.
        15 => parse(file.rest, 15, rom).or_else(|error| parse(file.rest, 16, rom).or(Err(error))),
        _ => parse(file.rest, version, rom),
    }
}

fn parse<'a>(rest: &'a [u8], version: u8, rom: &Rom) -> Result<Portable<'a>> {
    let file = Reader { rest, cut: ForeignError::Cut };
    let mut parser = Parser { file, version, rom, state: blank(), oam_dma: None };
    parser.board()?;
    parser.cpu()?;
    parser.lcd()?;
    sound::read(&mut parser.file, version, &mut parser.state)?;
    parser.screen()?;
    parser.ram()?;
    parser.timer()?;
    parser.cartridge()?;
    let mut state = parser.state;
    // PyBoy's PC stays on a HALT.
    state.registers.pc = state.registers.pc.wrapping_add(state.halted.into());
    Ok(state)
}

fn blank() -> Portable<'static> {
    let mut io = [0; 0x80];
    // The file does not say which buttons are selected. With none, a read sees no stray press.
    (io[0x00], io[0x55]) = (0x30, 0xFF);
    Portable {
        model: Model::Dmg,
        framing: Framing::PyBoy,
        registers: Registers::default(),
        interrupts_enabled: false,
        halted: false,
        stopped: false,
        io,
        interrupt_enable: 0,
        divider_low: 0,
        dot: 0,
        buttons: Buttons::NONE,
        playing: [None; 4],
        mapper_writes: Vec::new(),
        clock: [[0; 5]; 2],
        wram: &[],
        vram: [&[]; 2],
        cartridge_ram: &[],
        oam: &[],
        hram: &[],
        palettes: [&[]; 2],
        screen: None,
    }
}

impl<'a> Parser<'a, '_> {
    /// Bytes that the file has from a version on.
    fn since(&mut self, version: u8, count: usize) -> Result<&'a [u8]> {
        self.file.bytes(if self.version >= version { count } else { 0 })
    }

    fn flag(&mut self) -> Result<bool> {
        match self.file.byte()? {
            flag @ (0 | 1) => Ok(flag == 1),
            _ => Err(ForeignError::Damaged("a flag is neither 0 nor 1")),
        }
    }

    fn registers(&mut self, registers: &[u8]) -> Result<()> {
        for &register in registers {
            self.state.io[usize::from(register)] = self.file.byte()?;
        }
        Ok(())
    }

    fn is_cgb(&self) -> bool {
        self.state.model == Model::Cgb
    }

    fn board(&mut self) -> Result<()> {
        let _key0 = self.since(17, 1)?;
        let (key1, double_speed) = (self.file.byte()?, self.flag()?);
        self.state.io[0x4D] = key1 & 1 | u8::from(double_speed) << 7;
        if self.flag()? {
            self.state.model = Model::Cgb;
            self.registers(&[0x51, 0x52, 0x53, 0x54, 0x55])?;
            let (is_running, cursors) = (self.flag()?, self.file.array::<4>()?);
            let io = &mut self.state.io;
            io[0x55] = io[0x55] & 0x7F | u8::from(!is_running) << 7;
            if is_running {
                [io[0x52], io[0x51], io[0x54], io[0x53]] = cursors;
            }
        }
        Ok(())
    }

    fn cpu(&mut self) -> Result<()> {
        let [a, f, b, c, d, e, l, h] = self.file.array()?;
        let (sp, pc) = (self.file.u16()?, self.file.u16()?);
        self.state.registers = Registers { a, f, b, c, d, e, h, l, sp, pc };
        let (enabled, after_ei) = (self.flag()?, self.since(29, 1)? == [1]);
        self.state.interrupts_enabled = enabled || after_ei;
        // PyBoy runs on through a STOP.
        (self.state.halted, _) = (self.flag()?, self.flag()?);
        let [enable, _queued, requested] = self.file.array()?;
        (self.state.interrupt_enable, self.state.io[0x0F]) = (enable, requested);
        let _cycles = self.since(12, 8)?;
        if let &[is_running, _, page, ..] = self.since(29, 12)? {
            (self.state.io[0x46], self.oam_dma) = (page, (is_running == 1).then_some(page));
        }
        Ok(())
    }

    fn lcd(&mut self) -> Result<()> {
        (self.state.vram[0], self.state.oam) = (self.file.bytes(0x2000)?, self.file.bytes(160)?);
        self.registers(&[0x40, 0x47, 0x48, 0x49, 0x41, 0x44, 0x45, 0x42, 0x43, 0x4A, 0x4B])?;
        let _priority_mode = self.since(17, 1)?;
        self.since(11, LINE_TABLE_BYTES)?;
        let has_colour = self.flag()?;
        let is_in_dmg_mode = self.since(17, 1)? == [1];
        let counts_double = self.flag()? && self.version < 14;
        let _flags_and_cycles = (self.since(14, 3)?, self.since(12, 8)?);
        self.state.dot = ((self.file.u64()? >> u8::from(counts_double)) % 456) as u16;
        let _next_mode = (self.file.bytes(9)?, self.since(29, 1)?);
        if has_colour {
            self.state.vram[1] = self.file.bytes(0x2000)?;
            self.registers(&[0x4F])?;
            for (palettes, index_register) in [0x68, 0x6A].into_iter().enumerate() {
                let [_, steps_on, colour, half] = self.file.array()?;
                self.state.io[index_register] = steps_on << 7 | colour << 1 & 0x3E | half & 1;
                self.state.palettes[palettes] = self.file.bytes(64)?;
            }
        }
        if self.version < 11 {
            self.file.bytes(LINE_TABLE_BYTES)?;
        }
        if self.rom.info().colour == ColourMode::DmgOnly {
            // PyBoy colours such a game from its own settings, and leaves these unset.
            self.state.palettes = [&[]; 2];
        } else if is_in_dmg_mode {
            return Err(ForeignError::OtherGame("it is of a DMG game, and the ROM is not".into()));
        }
        Ok(())
    }

    fn screen(&mut self) -> Result<()> {
        let (is_old, is_cgb) = (self.version == 9, self.is_cgb());
        let size = if is_old { 4 } else { 5 };
        let mut screen = Screen::filled([0; 2]);
        let stored = self.file.bytes(size * Screen::PIXELS)?.chunks(size);
        for (pixel, bytes) in screen.pixels.iter_mut().zip(stored) {
            let rgb = if is_old { [3, 2, 1] } else { [0, 1, 2] }.map(|at| u16::from(bytes[at]));
            *pixel = if is_cgb { colour(rgb) } else { shade(rgb) };
        }
        self.state.screen = Some(screen);
        self.since(29, 1)?;
        Ok(())
    }

    fn ram(&mut self) -> Result<()> {
        self.state.wram = self.file.bytes(if self.is_cgb() { 0x8000 } else { 0x2000 })?;
        let _past_oam = self.file.bytes(0x60)?;
        self.state.io[0x01] = self.file.bytes(0x4C)?[1];
        self.state.hram = self.file.bytes(0x7F)?;
        self.state.io[0x70] =
            if self.version >= 17 { self.file.byte()? } else { self.file.bytes(0x34)?[0x24] };
        if let Some(page @ 0xC0..0xD0) = self.oam_dma {
            self.state.oam = &self.state.wram[usize::from(page - 0xC0) << 8..];
        }
        Ok(())
    }

    fn timer(&mut self) -> Result<()> {
        self.registers(&[0x04, 0x05])?;
        self.state.divider_low = self.file.array::<4>()?[0];
        self.registers(&[0x06, 0x07])?;
        let _cycles = (self.since(29, 1)?, self.since(12, 8)?, self.since(14, 8)?);
        Ok(())
    }

    fn cartridge(&mut self) -> Result<()> {
        let [mut rom_bank, mut ram_bank, ram_enabled, mode] = self.file.array()?;
        let (info, is_newest) = (self.rom.info(), self.version == 29);
        let ram_bytes = info.declared_ram_size.unwrap_or(0).max(0x2000);
        let clock_bytes = match self.version {
            _ if !info.has_clock => 0,
            ..14 => 6,
            29 => 33,
            _ => 10,
        };
        let mapper_bytes = match info.cartridge_type {
            0x01..=0x03 => 2,
            0x19..=0x1B if is_newest => 1,
            0x1C..=0x1E if is_newest => 2,
            _ => 0,
        };
        // The serial port, and in the newest the Super Game Boy.
        let last_bytes = match self.version {
            ..15 => 0,
            29 => 10_415,
            _ => 36,
        };
        let (found, expected) =
            (self.file.rest.len(), ram_bytes + clock_bytes + mapper_bytes + 2 + last_bytes);
        if found != expected {
            let cause = format!(
                "it has {found} bytes after the timer, where this ROM's cartridge ({}, {} KiB of \
                 RAM) needs {expected}; or it is cut short",
                info.mapper,
                self.rom.ram_size() >> 10
            );
            return Err(ForeignError::OtherGame(cause));
        }
        self.state.cartridge_ram = self.file.bytes(ram_bytes)?;
        // Older versions keep only the host's time at which the clock read zero.
        if let &[_, _, _, _, _, _, _, _, halted, carry, second, minute, hour, day, high, ..] =
            self.file.bytes(clock_bytes)?
        {
            let control = high & 1 | (halted & 1) << 6 | carry << 7;
            self.state.clock = [[second, minute, hour, day, control]; 2];
        }
        if let (0x01..=0x03, &[low, high]) = (info.cartridge_type, self.file.bytes(mapper_bytes)?) {
            (rom_bank, ram_bank) = (low, high);
        }
        let enable = if ram_enabled == 0 { 0 } else { 0x0A };
        self.state.mapper_writes =
            vec![(0x0000, enable), (0x2100, rom_bank), (0x4000, ram_bank), (0x6000, mode)];
        let [directions, actions] = self.file.array()?;
        self.state.buttons = Buttons::from_bits(!(directions << 4 | actions & 0x0F));
        if let [serial_data, ..] = *self.file.rest {
            self.state.io[0x01] = serial_data;
        }
        Ok(())
    }
}

fn colour([red, green, blue]: [u16; 3]) -> Pixel {
    Screen::colour(red >> 3 | green >> 3 << 5 | blue >> 3 << 10)
}

/// The nearest of PyBoy's four greys, which are FF, 99, 55 and 00.
fn shade([red, green, blue]: [u16; 3]) -> Pixel {
    let grey = (red + 2 * green + blue) / 4;
    Screen::shade([0xCC, 0x77, 0x2B].iter().filter(|&&edge| grey < edge).count() as u8)
}
