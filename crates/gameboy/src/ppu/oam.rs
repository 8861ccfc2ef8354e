//! Object attribute memory: the CPU's and the DMA's access, and the DMG's corruption of it.

use super::{
    Ppu, VISIBLE_LINES,
    scan::{OBJECTS, Object},
    timing::{FIRST_LINE_DELAY, MODE_0_LAG, MODE_3_START, OAM_READ_LOCK, OAM_WRITE_LOCK},
};

/// OAM while a DMA drives its address lines.
#[derive(Clone, Copy)]
pub(crate) struct OamTaken {
    /// When byte 0 was written, and the dots from each byte to the next.
    pub since: u64,
    pub pace: u64,
    /// The two bytes that the PPU read last. The scan now sees them as every object's Y and X.
    pub scan_latch: [u8; 2],
}

/// What the CPU does on the bus during the scan, which decides how a DMG's OAM is corrupted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OamGlitch {
    Read,
    Write,
    ReadAndStep,
}

impl Ppu {
    /// Where in OAM a fetch on `dot` finds an object's tile and attributes: during a DMA, in the
    /// word being written.
    pub(super) fn fetched_entry(&self, object: Object, dot: u16) -> usize {
        let time = self.line_start.wrapping_add(dot.into());
        let written = self.oam_taken.and_then(|taken| {
            let elapsed = time.wrapping_sub(taken.since) / taken.pace;
            (elapsed < 160).then_some(elapsed as usize & !1)
        });
        written.unwrap_or(object.entry())
    }

    /// OAM DMA takes the memory, to write a byte every `pace` dots, or gives it back.
    pub fn set_oam_taken(&mut self, now: u64, pace: Option<u64>) {
        let mut searched = 0;
        if self.lcd_on() {
            let dot = self.seek(now);
            searched = self.scan_until(dot);
            self.draw_up_to(dot);
        }
        let fetched = (searched == OBJECTS).then(|| self.find_objects(self.line).last_fetched());
        let scanned = searched.checked_sub(1).unwrap_or(OBJECTS - 1);
        let last = fetched.flatten().map_or(4 * usize::from(scanned), Object::entry);
        let last_read = [self.oam[last], self.oam[last + 1]];
        let scan_latch = self.oam_taken.map_or(last_read, |taken| taken.scan_latch);
        self.oam_taken = pace.map(|pace| OamTaken { since: now, pace, scan_latch });
        self.object_index.invalidate();
    }

    fn oam_locked(&mut self, now: u64, for_write: bool) -> bool {
        self.oam_taken.is_some()
            || self.lcd_on() && {
                let dot = self.seek(now);
                // Between the scan and mode 3 a DMG lets one write through.
                let gap = for_write && !self.cgb && dot == MODE_3_START - 1;
                let from = match for_write {
                    _ if self.on_first_line() => {
                        MODE_3_START + FIRST_LINE_DELAY - u16::from(for_write)
                    }
                    true => self.dots(OAM_WRITE_LOCK),
                    false => self.dots(OAM_READ_LOCK),
                };
                self.busy(dot, from, self.dots(MODE_0_LAG)) && !gap
            }
    }

    pub fn read_oam(&mut self, now: u64, offset: u8, glitch: OamGlitch) -> u8 {
        self.glitch_oam(now, glitch);
        match offset {
            _ if self.oam_locked(now, false) => 0xFF,
            ..0xA0 => self.oam[usize::from(offset)],
            _ if self.cgb => (offset >> 4) * 0x11,
            _ => 0,
        }
    }

    /// Returns whether the way was free.
    pub fn write_oam(&mut self, now: u64, offset: u8, value: u8) -> bool {
        self.glitch_oam(now, OamGlitch::Write);
        let free = !self.oam_locked(now, true);
        if free && offset < 0xA0 {
            self.store_oam(offset.into(), value);
        }
        free
    }

    pub fn store_oam(&mut self, offset: usize, value: u8) {
        self.oam[offset] = value;
        self.object_index.invalidate();
    }

    /// On DMG, an OAM address on the bus during the scan corrupts the row being scanned.
    pub fn glitch_oam(&mut self, now: u64, glitch: OamGlitch) {
        if self.cgb || !self.lcd_on() || self.oam_taken.is_some() {
            return;
        }
        let row = usize::from(self.seek(now) / 4);
        if self.line >= VISIBLE_LINES || self.on_first_line() || !(1..20).contains(&row) {
            return;
        }
        let (oam, here, above) = (&mut self.oam, 8 * row, 8 * row - 8);
        if glitch == OamGlitch::ReadAndStep && (4..19).contains(&row) {
            for byte in 0..2 {
                let [a, b, c, d] = [above - 8, above, here, above + 4].map(|at| oam[at + byte]);
                oam[above + byte] = b & (a | c | d) | a & c & d;
            }
            oam.copy_within(above..here, here);
            oam.copy_within(above..here, above - 8);
        }
        for byte in 0..2 {
            let [a, b, c] = [here, above, above + 4].map(|at| oam[at + byte]);
            oam[here + byte] = match glitch {
                OamGlitch::Write => (a ^ c) & (b ^ c) ^ c,
                _ => b | a & c,
            };
        }
        oam.copy_within(above + 2..here, here + 2);
        self.object_index.invalidate();
    }
}
