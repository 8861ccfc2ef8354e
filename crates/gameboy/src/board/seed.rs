//! The arbitrary bytes that RAM holds at power-on. `docs/emulator.md` defines them, and recordings
//! depend on them.

use framestep_types::Region;

use super::Board;

/// HRAM ends where IE is.
const HRAM_BYTES: usize = 0x7F;

impl Board {
    /// Fills HRAM, then each bank of WRAM. A bank thus starts the same on either model.
    pub fn seed_ram(&mut self, seed: u64) {
        let mut bytes = split_mix_64(seed).flat_map(u64::to_le_bytes);
        for (cell, byte) in self.hram[..HRAM_BYTES].iter_mut().zip(&mut bytes) {
            *cell = byte;
        }
        let wram: Vec<u8> = bytes.take(self.memory_len(Region::Wram)).collect();
        self.wram.load(&wram);
        self.seal();
    }
}

/// Steele, Lea and Flood's generator, for which 0 is as good a seed as any.
fn split_mix_64(mut state: u64) -> impl Iterator<Item = u64> {
    std::iter::repeat_with(move || {
        state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    })
}
