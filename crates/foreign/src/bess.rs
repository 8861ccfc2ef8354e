//! The Best Effort Save State block, which SameBoy and others append to their own states.

use framestep_gameboy::{ColourMode, Framing, Portable, Rom};
use framestep_types::{Buttons, Model, Registers};

use crate::{ForeignError, error::Result, reader::Reader};

const MALFORMED: ForeignError = ForeignError::Damaged("its BESS blocks do not fit the file");
const KEY0_DMG_MODE: u8 = 0x04;

pub(crate) fn is_one(file: &[u8]) -> bool {
    file.ends_with(b"BESS")
}

pub(crate) fn read<'a>(file: &'a [u8], rom: &Rom) -> Result<Portable<'a>> {
    let from = |offset| file.get(offset..).map(|rest| Reader { rest, cut: MALFORMED });
    let first = from(file.len().wrapping_sub(8)).ok_or(MALFORMED)?.u32()?;
    let mut blocks = from(first as usize).ok_or(MALFORMED)?;
    let mut state = None;
    loop {
        let (name, length) = (blocks.array::<4>()?, blocks.u32()?);
        let mut block = Reader { rest: blocks.bytes(length as usize)?, cut: MALFORMED };
        match (&name, &mut state) {
            (b"INFO", _) => check_game(block.array()?, block.array()?, rom)?,
            (b"CORE", None) => state = Some(core(block, file, rom)?),
            (b"MBC ", Some(state)) => {
                while !block.rest.is_empty() {
                    state.mapper_writes.push((block.u16()?, block.byte()?));
                }
            }
            (b"RTC ", Some(state)) => {
                for register in state.clock.as_flattened_mut() {
                    *register = block.u32()? as u8;
                }
            }
            (b"END ", _) => return state.ok_or(ForeignError::Damaged("it has no CORE block")),
            (b"CORE" | b"MBC " | b"RTC ", _) => {
                return Err(ForeignError::Damaged("its BESS blocks are out of order"));
            }
            _ => {}
        }
    }
}

fn check_game(title: [u8; 16], checksum: [u8; 2], rom: &Rom) -> Result<()> {
    let header = rom.bytes();
    let cause = if header[0x134..0x144] != title {
        let letters = title.iter().take_while(|byte| (0x20..0x7F).contains(*byte));
        let title: String = letters.map(|&byte| char::from(byte)).collect();
        format!("its title is {:?}, and the ROM's is {:?}", title.trim(), rom.info().title)
    } else if header[0x14E..0x150] != checksum {
        "it has the ROM's title and another checksum, so it is of another build".into()
    } else {
        return Ok(());
    };
    Err(ForeignError::OtherGame(cause))
}

fn core<'a>(mut block: Reader<ForeignError>, file: &'a [u8], rom: &Rom) -> Result<Portable<'a>> {
    let (major, _minor) = (block.u16()?, block.u16()?);
    if major != 1 {
        return Err(ForeignError::BessVersion(major));
    }
    let model = match block.array::<4>()?[0] {
        b'G' | b'S' => Model::Dmg,
        b'C' => Model::Cgb,
        _ => return Err(ForeignError::Damaged("it names no known console")),
    };
    let pc = block.u16()?;
    let [f, a, c, b, e, d, l, h] = block.array()?;
    let registers = Registers { a, f, b, c, d, e, h, l, sp: block.u16()?, pc };
    let [ime, interrupt_enable, activity, _] = block.array()?;
    let io: [u8; 0x80] = block.array()?;
    if io[0x50] & 1 == 0 {
        return Err(ForeignError::InBootRom);
    }
    let is_colour_game = rom.info().colour != ColourMode::DmgOnly;
    if model == Model::Cgb && is_colour_game && io[0x4C] & KEY0_DMG_MODE != 0 {
        return Err(ForeignError::ForcedDmgMode);
    }
    let mut buffer = || {
        let (size, offset) = (block.u32()? as usize, block.u32()? as usize);
        file.get(offset..offset.saturating_add(size)).ok_or(MALFORMED)
    };
    let (wram, vram, cartridge_ram) = (buffer()?, buffer()?, buffer()?);
    let (oam, hram, palettes) = (buffer()?, buffer()?, [buffer()?, buffer()?]);
    Ok(Portable {
        model,
        framing: Framing::VBlank,
        registers,
        interrupts_enabled: ime != 0,
        halted: activity == 1,
        stopped: activity == 2,
        io,
        interrupt_enable,
        divider_low: 0,
        // The block has only the mode, so this is early in it.
        dot: [300, 8, 8, 100][usize::from(io[0x41] & 3)],
        buttons: Buttons::NONE,
        playing: [None; 4],
        mapper_writes: Vec::new(),
        clock: [[0; 5]; 2],
        wram,
        vram: vram.split_at(vram.len().min(0x2000)).into(),
        cartridge_ram,
        oam,
        hram,
        palettes,
        screen: None,
    })
}
