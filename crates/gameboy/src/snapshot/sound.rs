//! The APU's stored state. Its ticks are two dots long.

use serde::{Deserialize, Serialize};

use super::error::{Checked, require};
use crate::{apu, board::Board};

/// Declares a stored struct whose fields mirror a live one's, each with its greatest value.
macro_rules! stored {
    ($name:ident, $what:literal { $($field:ident: $type:ty $(= $most:expr)?,)* } $($rest:tt)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        struct $name {
            $($field: $type,)*
        }

        impl $name {
            fn of(live: apu::$name) -> Self {
                Self { $($field: live.$field,)* }
            }

            fn restore(self) -> Checked<apu::$name> {
                $($(require(self.$field <= $most, $what)?;)?)*
                Ok(apu::$name { $($field: self.$field,)* $($rest)* })
            }
        }
    };
}

stored!(Envelope, "volume envelope" { volume: u8 = 15, countdown: u8 = 7, armed: bool, finished: bool, });
stored!(Pulse, "pulse channel" { countdown: u16 = 4104, position: u8 = 7, high: bool, });
stored!(Sweep, "sweep" {
    enabled: bool, shadow: u16 = 0x7FF, countdown: u8 = 7, subtracted: bool, check_in: u8 = 32,
    loading: u8 = 5,
});
stored!(Wave, "wave channel" {
    ram: [u8; 16], countdown: u16 = 2051, position: u8 = 31, buffer: u8, just_read: bool,
});
stored!(Noise, "noise channel" {
    countdown: u16 = 64, counter: u16 = 0x3FFF, lfsr: u16 = 0x7FFF,
} owed: 0);

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Apu {
    powered: bool,
    /// NRx0 to NRx4 of each channel, as last written.
    channel_registers: [[u8; 5]; 4],
    nr50: u8,
    nr51: u8,
    sequencer_step: u8,
    skips_step: bool,
    clock_phase: u8,
    active: [bool; 4],
    lengths: [u16; 4],
    /// Of channels 1, 2 and 4.
    envelopes: [Envelope; 3],
    sweep: Sweep,
    pulses: [Pulse; 2],
    wave: Wave,
    noise: Noise,
}

impl Apu {
    pub fn of(board: &Board) -> Self {
        let mut apu = board.apu.at(board.now);
        apu.noise.settle(&apu.controls[3]);
        Self {
            powered: apu.powered,
            channel_registers: apu.controls,
            nr50: apu.master_volume,
            nr51: apu.panning,
            sequencer_step: apu.step,
            skips_step: apu.skips_step,
            clock_phase: apu.phase,
            active: apu.active,
            lengths: apu.lengths,
            envelopes: [0, 1, 3].map(|channel| Envelope::of(apu.envelopes[channel])),
            sweep: Sweep::of(apu.sweep),
            pulses: apu.pulses.map(Pulse::of),
            wave: Wave::of(apu.wave),
            noise: Noise::of(apu.noise),
        }
    }

    pub fn restore(&self, board: &mut Board) -> Checked {
        require(self.sequencer_step < 8 && self.clock_phase < 4, "APU clock")?;
        require(self.lengths.iter().all(|&length| length <= 256), "sound length")?;
        let [first, second, noise] = self.envelopes.map(Envelope::restore);
        board.apu = apu::Apu {
            powered: self.powered,
            controls: self.channel_registers,
            master_volume: self.nr50,
            panning: self.nr51,
            step: self.sequencer_step,
            skips_step: self.skips_step,
            phase: self.clock_phase,
            active: self.active,
            lengths: self.lengths,
            envelopes: [first?, second?, apu::Envelope::default(), noise?],
            sweep: self.sweep.restore()?,
            pulses: [self.pulses[0].restore()?, self.pulses[1].restore()?],
            wave: self.wave.restore()?,
            noise: self.noise.restore()?,
            ..board.apu
        };
        Ok(())
    }
}
