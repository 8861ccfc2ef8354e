//! The link port's shift register, on its own clock or on its partner's.

const RUNNING: u8 = 0x81;
const LISTENING: u8 = 0x80;

#[derive(Clone, Copy, Default)]
pub(crate) struct Serial {
    pub data: u8,
    pub control: u8,
    /// Half-periods of the shift clock until the transfer ends.
    pub edges_left: u8,
    /// On the partner's clock, since SC was written.
    pub bits_received: u8,
}

impl Serial {
    /// Returns whether a transfer on the internal clock began.
    pub fn write_control(&mut self, value: u8) -> bool {
        (self.control, self.bits_received) = (value, 0);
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

    /// Toggles its own clock. Every second time it shifts `incoming` in, and returns what went out.
    pub fn toggle_clock(&mut self, incoming: bool) -> Option<bool> {
        self.edges_left -= 1;
        if self.edges_left == 0 {
            self.control &= 0x7F;
        }
        self.edges_left.is_multiple_of(2).then(|| self.shift(incoming))
    }

    /// Takes a pulse of the partner's clock. Returns the bit that the partner reads, and whether a
    /// transfer ended. The levels of a port that is not listening are SameBoy's.
    pub fn take_pulse(&mut self, incoming: bool) -> (bool, bool) {
        if self.control & RUNNING != LISTENING {
            return (self.control & RUNNING == RUNNING, false);
        }
        self.bits_received = (self.bits_received + 1) % 8;
        if self.bits_received == 0 {
            self.control &= 0x7F;
        }
        (self.shift(incoming), self.bits_received == 0)
    }

    fn shift(&mut self, incoming: bool) -> bool {
        let outgoing = self.data & 0x80 != 0;
        self.data = self.data << 1 | u8::from(incoming);
        outgoing
    }
}
