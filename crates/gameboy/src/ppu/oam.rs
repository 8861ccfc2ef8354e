//! Object attribute memory: the scan, the CPU's access, and the DMG's corruption of it.

use super::{LATEST_HBLANK, MODE_3_START, Ppu, VISIBLE_LINES, lcdc};

const OBJECTS_PER_LINE: usize = 10;

#[derive(Clone, Copy, Default)]
pub(super) struct Object {
    pub x: u8,
    /// The object's row that falls on the line, before any flip.
    pub row: u8,
    /// Its number in OAM.
    pub index: u8,
}

impl Object {
    /// Where in OAM its tile and attributes are.
    #[inline]
    pub fn entry(self) -> usize {
        usize::from(self.index & 63) * 4 + 2
    }
}

/// The objects of one line, from left to right.
#[derive(Clone, Copy, Default)]
pub(super) struct Objects {
    found: [Object; OBJECTS_PER_LINE],
    len: u8,
}

impl Objects {
    #[inline]
    pub fn as_slice(&self) -> &[Object] {
        &self.found[..usize::from(self.len)]
    }

    #[inline]
    pub fn any(&self) -> bool {
        self.len > 0
    }

    /// In colour mode, priority goes by place in OAM.
    #[inline]
    pub fn sort_by_index(&mut self) {
        self.found[..usize::from(self.len)].sort_unstable_by_key(|object| object.index);
    }
}

/// For each line, a bit for every object that would touch it if objects were tall.
#[derive(Clone, Copy)]
pub(super) struct ObjectIndex {
    /// Searches to make the slow way before the index is worth building. Zero once it is built.
    searches_left: u8,
    lines: [u64; VISIBLE_LINES as usize],
}

impl ObjectIndex {
    pub const STALE: Self = Self { searches_left: 4, lines: [0; _] };

    fn invalidate(&mut self) {
        self.searches_left = Self::STALE.searches_left;
    }
}

/// OAM while a DMA drives its address lines.
#[derive(Clone, Copy)]
pub(crate) struct OamTaken {
    /// When byte 0 was written, and the dots from each byte to the next.
    pub since: u64,
    pub pace: u64,
    /// The Y and X that the scan read last. It now sees them for every object.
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
    #[inline]
    pub(super) fn note_object_search(&mut self) {
        match self.object_index.searches_left {
            0 => {}
            1 => self.index_objects(),
            _ => self.object_index.searches_left -= 1,
        }
    }

    fn index_objects(&mut self) {
        let index = &mut self.object_index;
        (index.searches_left, index.lines) = (0, [0; _]);
        for number in 0..40 {
            let y = usize::from(self.oam[4 * number]);
            let lines = y.saturating_sub(16)..y.min(VISIBLE_LINES.into());
            for line in index.lines.get_mut(lines).unwrap_or_default() {
                *line |= 1 << number;
            }
        }
    }

    #[inline]
    pub(super) fn find_objects(&self, line: u8) -> Objects {
        let mut objects = Objects::default();
        let height = if self.control(lcdc::TALL_OBJECTS) { 16 } else { 8 };
        if self.warming_up && line == 0 {
            return objects;
        }
        if let Some(OamTaken { scan_latch: [y, x], .. }) = self.oam_taken {
            let row = (line + 16).wrapping_sub(y);
            let found = std::array::from_fn(|index| Object { x, row, index: index as u8 });
            return Objects { found, len: if row < height { OBJECTS_PER_LINE as u8 } else { 0 } };
        }
        let row_of = |index: usize| (line + 16).wrapping_sub(self.oam[4 * index]);
        let mut candidates = match self.object_index.searches_left {
            0 => self.object_index.lines[usize::from(line)],
            _ => (0..40).fold(0, |found, index| found | u64::from(row_of(index) < 16) << index),
        };
        while candidates != 0 && usize::from(objects.len) < OBJECTS_PER_LINE {
            let index = candidates.trailing_zeros() as usize & 63;
            candidates &= candidates - 1;
            let object =
                Object { x: self.oam[4 * index + 1], row: row_of(index), index: index as u8 };
            if object.row < height {
                let mut place = usize::from(objects.len);
                while place > 0 && objects.found[place - 1].x > object.x {
                    objects.found[place] = objects.found[place - 1];
                    place -= 1;
                }
                objects.found[place] = object;
                objects.len += 1;
            }
        }
        objects
    }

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
        if self.lcd_on() {
            let dot = self.seek(now);
            if self.line < VISIBLE_LINES && (MODE_3_START..LATEST_HBLANK).contains(&dot) {
                self.plan();
            }
            self.draw_up_to(dot);
        }
        let last_scanned = [self.oam[156], self.oam[157]];
        let scan_latch = self.oam_taken.map_or(last_scanned, |taken| taken.scan_latch);
        self.oam_taken = pace.map(|pace| OamTaken { since: now, pace, scan_latch });
        self.object_index.invalidate();
    }

    fn oam_locked(&mut self, now: u64, for_write: bool) -> bool {
        self.oam_taken.is_some()
            || self.lcd_on() && {
                let dot = self.seek(now);
                // Between the scan and mode 3 a DMG lets one write through.
                let gap = for_write && !self.cgb && dot == MODE_3_START - 1;
                let from = match self.on_first_line() {
                    true => MODE_3_START,
                    false => (for_write && !self.cgb).into(),
                };
                self.busy_from(dot, from) && !gap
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
