//! The PPU's stored state. A frame never ends inside mode 3, so no pixel pipeline is part of it.

use serde::{Deserialize, Serialize};

use super::error::{Checked, require};
use crate::{
    board::Board,
    ppu::{LINE_DOTS, LINES, Registers},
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
            window_reached: ppu.window_reached_by(line),
            lit_in_stop: ppu.lit_in_stop,
        }
    }

    pub fn restore(&self, board: &mut Board) -> Checked {
        let between_pictures = match self.line {
            0 => self.dot < 80,
            line => (144..LINES).contains(&line) && self.dot < LINE_DOTS,
        };
        require(between_pictures && self.dot.is_multiple_of(2), "PPU position")?;
        require(self.vbk <= board.system.colour.into(), "VRAM bank")?;
        require(self.stat_selects & !0x78 == 0, "STAT register")?;
        require((self.bcps | self.ocps) & 0x40 == 0, "palette index")?;
        let ppu = &mut board.ppu;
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
        ppu.window_reached = self.window_reached;
        ppu.lit_in_stop = self.lit_in_stop;
        ppu.resume_at(board.now, self.line, self.dot);
        Ok(())
    }
}
