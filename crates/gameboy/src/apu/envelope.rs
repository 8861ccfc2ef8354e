//! The volume envelope of the pulse and noise channels. `control` is NRx2.

const RISING: u8 = 0x08;

#[derive(Clone, Copy, Default)]
pub(crate) struct Envelope {
    pub volume: u8,
    /// 64 Hz periods until the next change.
    pub countdown: u8,
    /// The volume changes at the sequencer's next step.
    pub armed: bool,
    /// The volume has reached its end, and stays there until a trigger.
    pub finished: bool,
}

impl Envelope {
    pub fn trigger(&mut self, control: u8) {
        *self =
            Self { volume: control >> 4, countdown: control & 7, armed: false, finished: false };
    }

    /// Half a step before the change, the countdown is reloaded.
    pub fn arm(&mut self, control: u8) {
        if self.countdown == 0 {
            self.countdown = control & 7;
            self.armed = self.countdown != 0;
        }
    }

    pub fn step(&mut self, control: u8, counts: bool) {
        if std::mem::take(&mut self.armed) {
            self.nudge(control);
        } else if counts {
            self.countdown = self.countdown.wrapping_sub(1) & 7;
        }
    }

    fn nudge(&mut self, control: u8) {
        let next = self.volume.wrapping_add_signed(if control & RISING != 0 { 1 } else { -1 });
        self.finished |= next > 15;
        if !self.finished {
            self.volume = next;
        }
    }

    /// Writing NRx2 while the channel plays clocks the volume counter in odd ways.
    pub fn rewrite(&mut self, old: u8, new: u8) {
        let was_idle = old & 7 == 0 && !self.finished;
        let clocked = u8::from(was_idle && (new & 7 != 0 || old & new & RISING != 0));
        self.volume = 15
            & match (old & RISING != 0, new & RISING != 0) {
                (false, false) => 16 + self.volume - clocked,
                (true, true) => self.volume + clocked,
                (true, false) => 32 - self.volume - clocked,
                (false, true) => 30 + u8::from(was_idle) - self.volume,
            };
    }
}
