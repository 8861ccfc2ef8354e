//! The link port, with nothing plugged in: every bit received is a one.

const RUNNING: u8 = 0x81;

#[derive(Clone, Copy, Default)]
pub(crate) struct Serial {
    pub data: u8,
    pub control: u8,
    /// Half-periods of the shift clock until the transfer ends.
    pub edges_left: u8,
}

impl Serial {
    /// Returns whether a transfer on the internal clock began.
    pub fn write_control(&mut self, value: u8) -> bool {
        self.control = value;
        self.edges_left = if value & RUNNING == RUNNING { 16 } else { 0 };
        self.edges_left > 0
    }

    /// The shift clock toggles when the divider passes a multiple of this.
    pub fn half_period(&self) -> u16 {
        if self.control & 2 != 0 { 8 } else { 256 }
    }

    /// Machine cycles from a moment when the divider reads `divider` to the next toggle.
    pub fn cycles_to_edge(&self, divider: u16) -> Option<u64> {
        let period = self.half_period();
        (self.edges_left > 0).then(|| u64::from(period - divider % period) / 4)
    }

    /// Returns whether the transfer ended.
    pub fn toggle_clock(&mut self) -> bool {
        self.edges_left -= 1;
        if self.edges_left.is_multiple_of(2) {
            self.data = self.data << 1 | 1;
        }
        if self.edges_left == 0 {
            self.control &= 0x7F;
        }
        self.edges_left == 0
    }
}
