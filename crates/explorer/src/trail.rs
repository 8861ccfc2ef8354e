//! How much of the ROM one route has used, and how many trips have used each part.

use std::sync::Arc;

use framestep_gameboy::{Footprint, Use};

const MARK_BITS: u32 = 17;
const MARKS: usize = 1 << MARK_BITS;
pub(crate) const TRAIL_BYTES: usize = MARKS / 8;
/// Data counts by the tile, or else one picture would outweigh all the code.
const DATA_BYTES_PER_MARK: u32 = 16;

/// A footprint's hash.
#[derive(Clone, Copy)]
pub(crate) struct Mark(u32);

impl Mark {
    pub fn of(Footprint { how, offset }: Footprint) -> Self {
        let part = if how == Use::Data { offset / DATA_BYTES_PER_MARK } else { offset };
        Self((part << 2 | how as u32).wrapping_mul(0x9E37_79B1) >> (u32::BITS - MARK_BITS))
    }
}

/// The marks of one route. The longer it is, the further the route has got in the game.
#[derive(Clone)]
pub(crate) struct Trail {
    bits: Arc<[u8; TRAIL_BYTES]>,
    length: u32,
}

impl Default for Trail {
    fn default() -> Self {
        Self { bits: Arc::new([0; TRAIL_BYTES]), length: 0 }
    }
}

impl Trail {
    pub fn length(&self) -> u32 {
        self.length
    }

    /// Gives whether the mark is new to it.
    pub fn add(&mut self, Mark(mark): Mark) -> bool {
        let (index, mask) = (mark as usize / 8, 1 << (mark % 8));
        let is_new = self.bits[index] & mask == 0;
        if is_new {
            Arc::make_mut(&mut self.bits)[index] |= mask;
            self.length += 1;
        }
        is_new
    }
}

/// How many trips have left each mark.
pub(crate) struct Traffic(Vec<u8>);

impl Default for Traffic {
    fn default() -> Self {
        Self(vec![0; MARKS])
    }
}

impl Traffic {
    pub fn add(&mut self, Mark(mark): Mark) {
        self.0[mark as usize] = self.0[mark as usize].saturating_add(1);
    }

    /// That of the rarest mark.
    pub fn least(&self, marks: &[Mark]) -> u8 {
        marks.iter().map(|&Mark(mark)| self.0[mark as usize]).min().unwrap_or(0)
    }
}
