//! A cartridge's clock, with the MBC3's registers. It counts emulated dots, never the host's time.

use framestep_types::DOTS_PER_SECOND;

/// The bits that exist in seconds, minutes, hours, the low day byte and the control register.
pub(crate) const MASKS: [u8; 5] = [0x3F, 0x3F, 0x1F, 0xFF, 0xC1];
const HALTED: u8 = 0x40;
const DAY_CARRY: u8 = 0x80;
const DAY: u64 = 86_400;

#[derive(Clone, Copy, Default)]
pub(crate) struct Rtc {
    pub live: [u8; 5],
    pub latched: [u8; 5],
    /// Dots into the current second.
    pub subsecond: u32,
    pub synced: u64,
    /// Every latch gives zeros.
    pub locked: bool,
}

impl Rtc {
    pub fn catch_up(&mut self, now: u64) {
        let dots = now - std::mem::replace(&mut self.synced, now) + u64::from(self.subsecond);
        if self.live[4] & HALTED == 0 {
            self.subsecond = (dots % DOTS_PER_SECOND) as u32;
            self.advance(dots / DOTS_PER_SECOND);
        }
    }

    pub fn at(mut self, now: u64) -> Self {
        self.catch_up(now);
        self
    }

    /// Starts it again from a reading.
    pub fn set(&mut self, seconds: u64) {
        *self = Self { synced: self.synced, locked: self.locked, ..Self::default() };
        self.advance(seconds);
        self.latched = self.live;
    }

    pub fn days_with_carry(&self) -> u16 {
        u16::from_le_bytes([self.live[3], self.live[4] & 1 | (self.live[4] & DAY_CARRY) >> 6])
    }

    /// Lets `seconds` pass, unless the game has halted the clock.
    pub fn advance(&mut self, mut seconds: u64) {
        if self.live[4] & HALTED != 0 {
            return;
        }
        // A counter set past its range runs on to its last bit and wraps without a carry.
        while seconds > 0 && (self.live[0] > 59 || self.live[1] > 59 || self.live[2] > 23) {
            self.tick();
            seconds -= 1;
        }
        if seconds > 0 {
            let [second, minute, hour, ..] = self.live.map(u64::from);
            let time = second + 60 * minute + 3600 * hour + seconds % DAY;
            self.live[..3]
                .copy_from_slice(&[time % 60, time / 60 % 60, time / 3600 % 24].map(|n| n as u8));
            self.add_days(seconds / DAY + time / DAY);
        }
    }

    fn tick(&mut self) {
        for (index, limit) in [60, 60, 24].into_iter().enumerate() {
            self.live[index] = (self.live[index] + 1) & MASKS[index];
            if self.live[index] != limit {
                return;
            }
            self.live[index] = 0;
        }
        self.add_days(1);
    }

    fn add_days(&mut self, days: u64) {
        let day = u64::from(self.live[3]) + u64::from(self.live[4] & 1) * 256 + days;
        self.live[3] = day as u8;
        let carry = if day > 511 { DAY_CARRY } else { 0 };
        self.live[4] = self.live[4] & !1 | (day >> 8) as u8 & 1 | carry;
    }

    pub fn latch(&mut self, now: u64) {
        self.catch_up(now);
        self.latched = if self.locked { [0; 5] } else { self.live };
    }

    pub fn write(&mut self, now: u64, register: usize, value: u8) {
        self.catch_up(now);
        self.live[register] = value & MASKS[register];
        if register == 0 {
            self.subsecond = 0;
        }
    }
}
