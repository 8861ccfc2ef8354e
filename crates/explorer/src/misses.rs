//! Tells a stutter from a load.

/// Dropped frames are counted over a second.
pub(crate) const SLOWDOWN_FRAMES: u32 = 60;
/// A game that misses more frames in a row is loading.
const LONGEST_STUTTER: u32 = 7;

/// The recent frames on which a game failed to do something.
#[derive(Clone, Default)]
pub(crate) struct Misses {
    bits: u64,
    in_a_row: u32,
    frames_since_load: u32,
}

impl Misses {
    pub fn note(&mut self, is_missed: bool, is_lcd_on: bool) {
        self.bits = self.bits << 1 | u64::from(is_missed);
        self.in_a_row = if is_missed { self.in_a_row.saturating_add(1) } else { 0 };
        let is_in_play = is_lcd_on && self.in_a_row <= LONGEST_STUTTER;
        self.frames_since_load =
            if is_in_play { self.frames_since_load.saturating_add(1) } else { 0 };
    }

    pub fn in_a_row(&self) -> u32 {
        self.in_a_row
    }

    pub fn is_in_play(&self) -> bool {
        self.frames_since_load >= SLOWDOWN_FRAMES
    }

    /// Those of the last second, unless it holds a load or may be the start of one.
    pub fn count(&self) -> u32 {
        let is_counted = self.is_in_play() && self.in_a_row == 0;
        u32::from(is_counted) * (self.bits << (u64::BITS - SLOWDOWN_FRAMES)).count_ones()
    }
}
