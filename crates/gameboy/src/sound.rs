//! Turns the mixer's output into PCM. None of this state belongs to the machine.

use framestep_types::DOTS_PER_SECOND;

/// Collects a machine's sound as 16-bit stereo at [`SoundSink::RATE`] samples a second.
/// Use one sink for consecutive frames, so that they join without a click.
#[derive(Debug, Clone, Default)]
pub struct SoundSink {
    samples: Vec<[i16; 2]>,
    /// How much of the current sample has passed, where a dot is `RATE` and a sample is
    /// `DOTS_PER_SECOND`.
    filled: u64,
    sums: [i64; 2],
    /// The charge of the capacitors that remove the DC offset, once there has been a sample.
    charge: Option<[i64; 2]>,
}

impl SoundSink {
    pub const RATE: u32 = 48_000;

    pub fn new() -> Self {
        Self::default()
    }

    /// Left, then right.
    pub fn samples(&self) -> &[[i16; 2]] {
        &self.samples
    }

    pub fn take_samples(&mut self) -> Vec<[i16; 2]> {
        std::mem::take(&mut self.samples)
    }

    /// Holds `level`, which is within ±480, for some dots. Each sample is the mean over its time.
    pub(crate) fn hold(&mut self, level: [i32; 2], dots: u64) {
        let mut time = dots * u64::from(Self::RATE);
        while time > 0 {
            let part = time.min(DOTS_PER_SECOND - self.filled);
            for (sum, level) in self.sums.iter_mut().zip(level) {
                *sum += i64::from(level) * part as i64;
            }
            (self.filled, time) = (self.filled + part, time - part);
            if self.filled == DOTS_PER_SECOND {
                self.emit();
            }
        }
    }

    fn emit(&mut self) {
        /// A swing over the whole range just fits 16 bits.
        const GAIN: i64 = 32;
        /// The capacitor takes up this fraction of the signal each sample, as a DMG's does.
        const LEAK: i64 = 273;
        let sums = std::mem::take(&mut self.sums);
        let charge = self.charge.get_or_insert(sums);
        self.samples.push(std::array::from_fn(|side| {
            let signal = sums[side] - charge[side];
            charge[side] += signal / LEAK;
            (signal * GAIN / DOTS_PER_SECOND as i64) as i16
        }));
        self.filled = 0;
    }
}
