//! The PPU's stored state. A frame never ends inside mode 3, so no pixel pipeline is part of it.

use framestep_types::is_default;
use serde::{Deserialize, Serialize};

use super::error::{Checked, require};
use crate::{
    board::Board,
    cpu::Activity,
    ppu::{ALL_SELECTS, LINE_DOTS, LINES, Registers, Replaced},
};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Ppu {
    lcdc: u8,
    stat_selects: u8,
    scy: u8,
    scx: u8,
    lyc: u8,
    bgp: u8,
    obp0: u8,
    obp1: u8,
    wy: u8,
    wx: u8,
    vbk: u8,
    bcps: u8,
    ocps: u8,
    opri: u8,
    line: u8,
    dot: u16,
    first_frame: bool,
    frozen_lyc_match: bool,
    window_reached: bool,
    lit_in_stop: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    window_carried: bool,
    /// A line and a dot.
    #[serde(default, skip_serializing_if = "is_default")]
    stopped_at: Option<(u8, u16)>,
    #[serde(default, skip_serializing_if = "is_default")]
    stat_write: Option<Write>,
    #[serde(default, skip_serializing_if = "is_default")]
    lyc_write: Option<Write>,
}

/// A write that has not reached the interrupt line yet.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Write {
    old_value: u8,
    dots_left: u8,
}

impl Write {
    fn of(Replaced { value, until }: Replaced, now: u64) -> Option<Self> {
        (until > now).then(|| Self { old_value: value, dots_left: (until - now) as u8 })
    }

    fn restore(write: Option<Self>, now: u64) -> Checked<Replaced> {
        let Some(Self { old_value, dots_left }) = write else { return Ok(Replaced::default()) };
        require((1..8).contains(&dots_left), "write to STAT or LYC")?;
        Ok(Replaced { value: old_value, until: now + u64::from(dots_left) })
    }
}

impl Ppu {
    pub fn of(board: &Board) -> Self {
        let (ppu, registers) = (&board.ppu, &board.ppu.registers);
        let ([bgp, obp0, obp1], [bcps, ocps]) = (registers.shades, registers.palette_index);
        let (line, dot) = ppu.position(board.now);
        Self {
            lcdc: registers.control,
            stat_selects: registers.selects,
            scy: registers.scroll_y,
            scx: registers.scroll_x,
            lyc: registers.compare,
            bgp,
            obp0,
            obp1,
            wy: registers.window_y,
            wx: registers.window_x,
            vbk: registers.vram_bank,
            bcps,
            ocps,
            opri: registers.priority_mode,
            line,
            dot,
            first_frame: ppu.warming_up,
            frozen_lyc_match: ppu.frozen_match,
            window_reached: ppu.lcd_on() && ppu.window_reached(line, dot),
            lit_in_stop: ppu.lit_in_stop,
            window_carried: ppu.window_carried,
            stopped_at: ppu.stopped_at,
            stat_write: Write::of(ppu.old_selects, board.now),
            lyc_write: Write::of(ppu.old_compare, board.now),
        }
    }

    pub fn restore(&self, board: &mut Board) -> Checked {
        let between_pictures = match self.line {
            0 => self.dot < 80,
            line => (144..LINES).contains(&line) && self.dot < LINE_DOTS,
        };
        let can_stop =
            !board.system.cgb && board.cpu.activity == Activity::Stopped && self.lcdc >= 0x80;
        let stop_fits =
            self.stopped_at.is_none_or(|(line, dot)| can_stop && line < LINES && dot < LINE_DOTS);
        // Only a speed switch puts the PPU on an odd dot.
        let aligned = board.system.colour || self.dot.is_multiple_of(2);
        require(between_pictures && aligned && stop_fits, "PPU position")?;
        require(self.vbk <= board.system.colour.into(), "VRAM bank")?;
        require(self.stat_selects & !ALL_SELECTS == 0, "STAT register")?;
        require((self.bcps | self.ocps) & 0x40 == 0, "palette index")?;
        let ppu = &mut board.ppu;
        ppu.set_double_speed(board.system.double_speed);
        ppu.registers = Registers {
            control: self.lcdc,
            selects: self.stat_selects,
            scroll_y: self.scy,
            scroll_x: self.scx,
            compare: self.lyc,
            shades: [self.bgp, self.obp0, self.obp1],
            window_y: self.wy,
            window_x: self.wx,
            vram_bank: self.vbk,
            palette_index: [self.bcps, self.ocps],
            priority_mode: self.opri,
        };
        ppu.warming_up = self.first_frame;
        ppu.frozen_match = self.frozen_lyc_match;
        ppu.lit_in_stop = self.lit_in_stop;
        ppu.resume_at(board.now, self.line, self.dot);
        ppu.resume_window(self.window_reached, self.window_carried);
        ppu.stopped_at = self.stopped_at;
        ppu.old_selects = Write::restore(self.stat_write, board.now)?;
        ppu.old_compare = Write::restore(self.lyc_write, board.now)?;
        Ok(())
    }
}
