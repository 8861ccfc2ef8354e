//! C000 to DFFF, readable without the console's lock, which would be a third of a read's time.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use framestep_gameboy::View;

const START: u16 = 0xC000;
const WORDS: usize = 0x2000 / 8;

/// It is outdated and refreshed only under that lock.
pub struct WramCopy {
    is_fresh: AtomicBool,
    words: [AtomicU64; WORDS],
}

impl Default for WramCopy {
    fn default() -> Self {
        Self { is_fresh: AtomicBool::new(false), words: [const { AtomicU64::new(0) }; WORDS] }
    }
}

impl WramCopy {
    #[inline]
    fn word(&self, address: u16) -> Option<&AtomicU64> {
        self.words.get(usize::from(address.wrapping_sub(START) / 8))
    }

    #[inline]
    pub fn get(&self, address: u16) -> Option<u8> {
        let word = self.word(address).filter(|_| self.is_fresh.load(Ordering::Acquire))?;
        Some((word.load(Ordering::Relaxed) >> (address % 8 * 8)) as u8)
    }

    pub fn outdate(&self) {
        self.is_fresh.store(false, Ordering::Release);
    }

    /// Does nothing for an address outside the copy.
    pub fn refresh_for(&self, address: u16, view: &View) {
        if self.word(address).is_none() {
            return;
        }
        for (words, bank) in self.words.chunks(WORDS / 2).zip(view.mapped_wram()) {
            for (word, &bytes) in words.iter().zip(bank.as_chunks().0) {
                word.store(u64::from_le_bytes(bytes), Ordering::Relaxed);
            }
        }
        self.is_fresh.store(true, Ordering::Release);
    }
}
