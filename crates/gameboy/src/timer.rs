//! The divider and the timer, counted in machine cycles.

/// The timer takes two machine cycles over an overflow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overflow {
    None,
    /// TIMA reads zero, and a write cancels the reload.
    Pending,
    /// TIMA follows TMA, and ignores writes.
    Reloading,
}

#[derive(Clone, Copy)]
pub(crate) struct Timer {
    /// Rises by four each machine cycle. DIV is its high byte.
    pub divider: u16,
    pub counter: u8,
    pub modulo: u8,
    pub control: u8,
    pub overflow: Overflow,
    /// The dot up to which the fields are current.
    pub synced: u64,
}

impl Timer {
    fn enabled(&self) -> bool {
        self.control & 4 != 0
    }

    /// The counter ticks when the divider passes a multiple of two to this power.
    fn period_bits(&self) -> u32 {
        [10, 4, 6, 8][usize::from(self.control & 3)]
    }

    fn input_high(&self) -> bool {
        self.enabled() && self.divider >> (self.period_bits() - 1) & 1 != 0
    }

    fn cycles_to_overflow(&self) -> u64 {
        let bits = self.period_bits();
        let phase = u64::from(self.divider) & ((1 << bits) - 1);
        (((256 - u64::from(self.counter)) << bits) - phase) / 4
    }

    /// Machine cycles until the next interrupt request.
    pub fn cycles_to_interrupt(&self) -> Option<u64> {
        match self.overflow {
            Overflow::Pending => Some(1),
            _ => self.enabled().then(|| self.cycles_to_overflow() + 1),
        }
    }

    /// Returns whether an interrupt was requested on the way.
    pub fn advance(&mut self, mut cycles: u64) -> bool {
        let mut requested = false;
        while cycles > 0 {
            let mut run = cycles;
            if self.overflow == Overflow::Pending {
                (self.counter, self.overflow) = (self.modulo, Overflow::Reloading);
                (run, requested) = (1, true);
            } else {
                self.overflow = Overflow::None;
            }
            if self.enabled() {
                run = run.min(self.cycles_to_overflow());
                let (bits, from) = (self.period_bits(), u64::from(self.divider));
                self.count(((from + 4 * run) >> bits) - (from >> bits));
            }
            self.divider = self.divider.wrapping_add((4 * run) as u16);
            cycles -= run;
        }
        requested
    }

    fn count(&mut self, ticks: u64) {
        let sum = u64::from(self.counter) + ticks;
        self.counter = sum as u8;
        if sum > 0xFF {
            self.overflow = Overflow::Pending;
        }
    }

    /// Applies a change to the divider or the control register. The counter ticks on any falling
    /// edge of its input, so also on one that a write makes. Returns whether that overflowed it:
    /// a write lands early in its cycle, so the reload follows at once.
    pub fn rewire(&mut self, change: impl FnOnce(&mut Self)) -> bool {
        let was_high = self.input_high();
        change(self);
        if !was_high || self.input_high() {
            return false;
        }
        let overflowed;
        (self.counter, overflowed) = self.counter.overflowing_add(1);
        if overflowed {
            (self.counter, self.overflow) = (self.modulo, Overflow::Reloading);
        }
        overflowed
    }

    pub fn write_counter(&mut self, value: u8) {
        if self.overflow != Overflow::Reloading {
            (self.counter, self.overflow) = (value, Overflow::None);
        }
    }

    pub fn write_modulo(&mut self, value: u8) {
        self.modulo = value;
        if self.overflow == Overflow::Reloading {
            self.counter = value;
        }
    }
}
