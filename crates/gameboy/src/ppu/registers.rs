//! The PPU's registers, and when in a line a write to each takes hold.

use super::{
    Ppu, VISIBLE_LINES, lcdc,
    timing::{
        FINE_SCROLL_LEAD, LATEST_HBLANK, LINE_DOTS, MODE_3_START, SHORT_OBJECTS_LAG, pipeline_sees,
    },
};

#[derive(Clone, Copy, Default)]
pub(crate) struct Registers {
    pub control: u8,
    /// STAT's four interrupt selects.
    pub selects: u8,
    pub scroll_y: u8,
    pub scroll_x: u8,
    pub compare: u8,
    /// BGP, OBP0 and OBP1.
    pub shades: [u8; 3],
    pub window_y: u8,
    pub window_x: u8,
    pub vram_bank: u8,
    /// BCPS and OCPS.
    pub palette_index: [u8; 2],
    /// OPRI. Only the boot ROM's write to it has an effect.
    pub priority_mode: u8,
}

impl Registers {
    pub(super) fn after_boot(colour: bool) -> Self {
        Self {
            control: 0x91,
            shades: [0xFC, 0xFF, 0xFF],
            palette_index: [0x80, 0x81],
            priority_mode: (!colour).into(),
            ..Self::default()
        }
    }

    fn drawing_register(&mut self, register: u8) -> Option<&mut u8> {
        Some(match register {
            0x40 => &mut self.control,
            0x42 => &mut self.scroll_y,
            0x43 => &mut self.scroll_x,
            0x47..=0x49 => &mut self.shades[usize::from(register - 0x47)],
            0x4A => &mut self.window_y,
            0x4B => &mut self.window_x,
            _ => return None,
        })
    }
}

impl Ppu {
    pub fn peek_register(&self, now: u64, register: u8) -> u8 {
        let mut registers = self.registers;
        let kind = usize::from(register >> 1 & 1);
        match register {
            0x41 => self.peek_stat(now),
            0x44 => self.ly(self.seen_position(now)),
            0x45 => registers.compare,
            0x4F => registers.vram_bank | 0xFE,
            0x68 | 0x6A => registers.palette_index[kind] | 0x40,
            0x69 | 0x6B => self.palettes[kind][usize::from(registers.palette_index[kind] & 0x3F)],
            0x6C => registers.priority_mode | 0xFE,
            _ => registers.drawing_register(register).map_or(0xFF, |value| *value),
        }
    }

    /// Returns whether the write requested a STAT interrupt.
    pub fn write_register(&mut self, now: u64, register: u8, value: u8) -> bool {
        let kind = usize::from(register >> 1 & 1);
        match register {
            0x40 if (self.registers.control ^ value) & lcdc::ON != 0 => {
                return self.raises_stat(now, |ppu| ppu.switch_lcd(now, value));
            }
            0x41 => return self.write_selects(now, value),
            0x45 => self.write_compare(now, value),
            0x68 | 0x6A => self.registers.palette_index[kind] = value & 0xBF,
            0x6C => self.registers.priority_mode = value & 1,
            _ => self.write_drawing_register(now, register, value),
        }
        false
    }

    fn switch_lcd(&mut self, now: u64, control: u8) {
        let turning_on = control & lcdc::ON != 0;
        self.frozen_match = !turning_on && self.read_stat(now) & 4 != 0;
        self.registers.control = control;
        (self.warming_up, self.window_row, self.stopped_at) = (turning_on, 0, None);
        // The first line is one cycle short.
        self.resume_at(now, 0, 4);
    }

    #[inline]
    pub fn write_palette(&mut self, now: u64, register: u8, value: u8) {
        let kind = usize::from(register >> 1 & 1);
        let index = self.registers.palette_index[kind];
        if self.palettes[kind][usize::from(index & 0x3F)] != value && !self.palettes_locked(now) {
            self.palettes[kind][usize::from(index & 0x3F)] = value;
            self.inks.stale |= 1 << (8 * kind + usize::from(index >> 3 & 7));
        }
        if index & 0x80 != 0 {
            self.registers.palette_index[kind] = 0x80 | (index + 1) & 0x3F;
        }
    }

    fn write_drawing_register(&mut self, now: u64, register: u8, value: u8) {
        let Some(&mut old) = self.registers.drawing_register(register) else { return };
        if old == value {
            return;
        }
        if !self.lcd_on() {
            return self.set_register(0, register, value);
        }
        let dot = self.seek(now);
        if register == 0x40 && (old ^ value) & lcdc::TALL_OBJECTS != 0 && self.plan.is_none() {
            let is_tall = value & lcdc::TALL_OBJECTS != 0;
            self.scan_until(if is_tall { dot } else { dot + self.dots(SHORT_OBJECTS_LAG) });
        }
        if self.line < VISIBLE_LINES && dot >= MODE_3_START {
            self.note_window_carry(dot);
            if (dot < LATEST_HBLANK || self.plan.is_some()) && dot < self.plan().hblank + 8 {
                return self.write_within_line(dot, register, old, value);
            }
            self.draw_up_to(dot);
        }
        self.set_register(dot, register, value);
    }

    /// Runs the line dot by dot up to the moment of the write.
    fn write_within_line(&mut self, dot: u16, register: u8, old: u8, value: u8) {
        let retimes = dot < self.plan().hblank && self.may_retime(dot, register, old, value);
        if !retimes && (!self.drawing && self.pipeline.is_none() || self.line_drawn) {
            return self.set_register(dot, register, value);
        }
        let seen = pipeline_sees(register, self.clocking, dot);
        self.run_pipeline(seen);
        if register == 0x40 {
            self.note_control_change(old);
        } else if !self.cgb && matches!(register, 0x47..=0x49) {
            // For one dot a DMG's palette has the bits of both values.
            self.set_register(dot, register, old | value);
            self.run_pipeline(seen + 1);
        }
        self.set_register(dot, register, value);
        if register == 0x43 {
            self.run_pipeline(dot - self.dots(FINE_SCROLL_LEAD));
        }
        if retimes {
            self.retime_line(dot);
        }
    }

    /// Whether a write in mode 3 could move its end.
    fn may_retime(&mut self, dot: u16, register: u8, old: u8, value: u8) -> bool {
        let changes = |bit: u8| register == 0x40 && (old ^ value) & bit != 0;
        let y = if register == 0x4A { value } else { self.registers.window_y };
        let has_window =
            self.window_reached(self.line, LINE_DOTS) || self.window_carried || y == self.line;
        match register {
            0x43 => dot < MODE_3_START + 16 || self.is_scrolling(),
            0x4A => self.line == old || self.line == value,
            _ if has_window && (register == 0x4B || changes(lcdc::WINDOW)) => true,
            _ => changes(lcdc::OBJECTS) && !self.cgb && self.plan().objects.any(),
        }
    }

    fn set_register(&mut self, dot: u16, register: u8, value: u8) {
        if let Some(cell) = self.registers.drawing_register(register) {
            *cell = value;
        }
        match register {
            0x40 | 0x4A => self.window_written(dot),
            0x47 => self.inks.stale |= 1,
            0x48 | 0x49 => self.inks.stale |= 0x100 << (register - 0x48),
            _ => {}
        }
    }
}
