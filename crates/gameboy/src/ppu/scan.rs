//! Mode 2: the search through OAM for a line's objects, one every two dots.

use std::hint::cold_path;

use super::{Ppu, VISIBLE_LINES, lcdc, timing::FIRST_OBJECT};

pub(super) const OBJECTS: u8 = 40;
const OBJECTS_PER_LINE: usize = 10;

#[derive(Clone, Copy, Default)]
#[repr(align(4))]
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

    pub fn last_fetched(&self) -> Option<Object> {
        self.as_slice().iter().rfind(|object| object.x < 168).copied()
    }

    #[inline]
    fn insert(&mut self, object: Object) {
        let mut place = usize::from(self.len);
        while place > 0 && self.found[place - 1].x > object.x {
            self.found[place] = self.found[place - 1];
            place -= 1;
        }
        self.found[place] = object;
        self.len += 1;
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

    pub fn invalidate(&mut self) {
        self.searches_left = Self::STALE.searches_left;
    }
}

/// The part of the current line's scan that was made before something it depends on changed.
#[derive(Clone, Copy, Default)]
pub(super) struct Scan {
    found: Objects,
    searched: u8,
}

impl Scan {
    #[inline]
    pub fn restart(&mut self) {
        (self.found.len, self.searched) = (0, 0);
    }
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
        let mut found = Objects::default();
        self.search(line, OBJECTS, &mut found);
        found
    }

    /// Whether any object may touch one of `count` lines, from the current one on.
    #[inline]
    pub(super) fn may_have_objects(&mut self, count: usize) -> bool {
        if self.object_index.searches_left != 0 {
            self.index_objects();
        }
        let lines = &self.object_index.lines[usize::from(self.line)..][..count];
        self.scan.found.any() || lines.iter().any(|&objects| objects != 0)
    }

    /// Makes the part of the scan that comes before `dot`, and returns how many objects that is.
    pub(super) fn scan_until(&mut self, dot: u16) -> u8 {
        if self.line >= VISIBLE_LINES {
            return 0;
        }
        let searched = dot.saturating_sub(FIRST_OBJECT).div_ceil(2).min(OBJECTS.into()) as u8;
        if searched > self.scan.searched {
            let mut found = Objects::default();
            self.search(self.line, searched, &mut found);
            self.scan = Scan { found, searched };
        }
        searched
    }

    /// Adds the objects of `line` among the first `end` to an empty list.
    #[inline(always)]
    pub(super) fn search(&self, line: u8, end: u8, found: &mut Objects) {
        let mut unsearched = (1u64 << end) - 1;
        if line == self.line && self.scan.searched > 0 {
            cold_path();
            *found = self.scan.found;
            unsearched &= u64::MAX << self.scan.searched;
        }
        match self.oam_taken {
            _ if self.warming_up && line == 0 => {}
            Some(taken) => self.add_objects(line, unsearched, found, |_| taken.scan_latch),
            None => {
                let near = match self.object_index.searches_left {
                    0 => self.object_index.lines[usize::from(line)],
                    _ => self.objects_near(line),
                };
                let place = |index: usize| [self.oam[4 * index], self.oam[4 * index + 1]];
                self.add_objects(line, unsearched & near, found, place);
            }
        }
    }

    fn objects_near(&self, line: u8) -> u64 {
        let ys = self.oam.iter().step_by(4).take(OBJECTS.into());
        ys.rfold(0, |near, &y| near << 1 | u64::from((line + 16).wrapping_sub(y) < 16))
    }

    /// `place` gives an object's Y and X.
    #[inline]
    fn add_objects(
        &self,
        line: u8,
        mut candidates: u64,
        found: &mut Objects,
        place: impl Fn(usize) -> [u8; 2],
    ) {
        let height = if self.control(lcdc::TALL_OBJECTS) { 16 } else { 8 };
        while candidates != 0 && usize::from(found.len) < OBJECTS_PER_LINE {
            let index = candidates.trailing_zeros() as usize & 63;
            candidates &= candidates - 1;
            let [y, x] = place(index);
            let object = Object { x, row: (line + 16).wrapping_sub(y), index: index as u8 };
            if object.row < height {
                found.insert(object);
            }
        }
    }
}
