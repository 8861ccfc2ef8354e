//! Work RAM, by offset over all its banks.

use framestep_types::Digest;

use crate::shared::Shared;

const LOW_BYTES: usize = 0x2000;
const COLOUR_BYTES: usize = 0x8000;

#[repr(C)]
pub(crate) struct Wram {
    /// Banks 2 to 7, in colour mode. Few games use them, so clones share them.
    pub high: Shared,
    /// Banks 0 and 1, which the CPU reaches directly.
    pub low: [u8; LOW_BYTES],
}

impl Wram {
    pub fn new(colour: bool) -> Self {
        let high = vec![0; if colour { COLOUR_BYTES - LOW_BYTES } else { 0 }];
        Self { high: Shared::new(high), low: [0; LOW_BYTES] }
    }

    /// Where an address of C000 to FDFF lies, with `bank` in the upper half.
    #[inline]
    pub fn offset(bank: u16, address: u16) -> usize {
        let bank = if address & 0x1000 == 0 { 0 } else { usize::from(bank & 7).max(1) };
        bank << 12 | usize::from(address & 0xFFF)
    }

    /// The bytes from `offset`, at least to the end of its bank.
    #[inline(always)]
    pub fn from(&self, offset: usize) -> &[u8] {
        match offset.checked_sub(LOW_BYTES) {
            None => &self.low[offset..],
            Some(offset) => &self.high[offset..],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, offset: usize, value: u8) {
        match offset.checked_sub(LOW_BYTES) {
            None => self.low[offset] = value,
            Some(offset) => self.high.get_mut()[offset] = value,
        }
    }

    /// `bytes` must be as long as the memory.
    pub fn load(&mut self, bytes: &[u8]) {
        let (low, high) = bytes.split_at(LOW_BYTES);
        self.low.copy_from_slice(low);
        self.high.get_mut().copy_from_slice(high);
    }

    pub fn digest(&self) -> Digest {
        let low = Digest::of(&self.low);
        if self.high.is_empty() {
            return low;
        }
        Digest::of([low.0, self.high.digest().0].as_flattened())
    }
}
