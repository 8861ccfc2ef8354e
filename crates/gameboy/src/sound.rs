//! Turns the channels' levels into PCM. None of this state belongs to the machine.
//!
//! Only changes of level are noted, each shared between the two samples that it falls among. The
//! work then follows the number of edges and samples, and not the 2 MHz clock.

use std::ops::Range;

use framestep_types::DOTS_PER_SECOND;

/// A level's unit is this fraction of a DAC's step, so that a mean of levels is one too.
const LEVEL_PARTS: i32 = 32;
/// Bits of a change's place within its sample.
const PLACE_BITS: u32 = 15;
/// Time is counted so that a sample lasts `DOTS_PER_SECOND` and a tick of two dots this long.
const TICK: u64 = 2 * SoundSink::RATE as u64;
/// The whole ticks in a sample.
pub(crate) const SAMPLE_TICKS: u32 = (DOTS_PER_SECOND / TICK) as u32;

/// The left side plus 2³² times the right, so that one sum or product serves both.
type Stereo = i64;

/// What a DAC gives for the mean of `count` outputs that add up to `sum`.
#[inline]
pub(crate) fn level(sum: u32, count: u32) -> i32 {
    15 * LEVEL_PARTS - (2 * LEVEL_PARTS as u32 * sum / count) as i32
}

/// Outputs that repeat, no sooner than every other sample.
pub(crate) struct Waveform<'a> {
    /// The sum of the outputs before each, and then that of all.
    pub sums: &'a [u16],
    /// The output to start from.
    pub first: usize,
    /// The ticks that each lasts.
    pub step: u32,
    pub volume: u32,
}

/// Collects a machine's sound as 16-bit stereo at [`SoundSink::RATE`] samples a second.
/// Use one sink for consecutive frames, so that they join without a click.
#[derive(Debug, Clone, Default)]
pub struct SoundSink {
    samples: Vec<[i16; 2]>,
    /// How far the mean of each unfinished sample is from the one before.
    changes: Vec<Stereo>,
    /// Since the first of those began.
    time: u64,
    /// Each channel's share of the two sides, once it has been heard.
    levels: [Option<Stereo>; 4],
    /// The last sample, before rounding.
    signal: [i32; 2],
}

/// Takes one channel's levels over some ticks.
pub(crate) struct Voice<'a> {
    changes: &'a mut [Stereo],
    start: u64,
    gains: Stereo,
    level: &'a mut Option<Stereo>,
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

    /// Makes room for the next `ticks`.
    #[inline]
    pub(crate) fn expect(&mut self, ticks: u64) {
        let needed = ((self.time + ticks * TICK) / DOTS_PER_SECOND) as usize + 2;
        self.changes.resize(needed.max(self.changes.len()), 0);
    }

    /// Takes the master volumes, 1 to 8, or 0 on a side that the channel is not sent to.
    #[inline]
    pub(crate) fn voice(&mut self, channel: usize, [left, right]: [i32; 2]) -> Voice<'_> {
        let gains = i64::from(left) + (i64::from(right) << 32);
        Voice {
            changes: &mut self.changes,
            start: self.time,
            gains,
            level: &mut self.levels[channel],
        }
    }

    /// Every voice has given its levels for these ticks.
    #[inline]
    pub(crate) fn pass(&mut self, ticks: u32) {
        self.time += u64::from(ticks) * TICK;
    }

    /// Makes the samples whose time is over.
    pub(crate) fn finish_samples(&mut self) {
        let count = (self.time / DOTS_PER_SECOND) as usize;
        self.time %= DOTS_PER_SECOND;
        let mut signal = self.signal;
        self.samples.extend(self.changes[..count].iter().map(|&change| {
            let change = [change as i32, ((change + (1 << 31)) >> 32) as i32];
            // A DMG's output capacitor takes up a 273rd of the signal in each sample.
            signal = [0, 1].map(|side| {
                signal[side] + change[side] + (signal[side] >> 12) - (signal[side] >> 8)
            });
            // A swing over the whole range just fits 16 bits. What the leak leaves rounds to zero.
            signal.map(|side| ((side + (1 << 12)) >> PLACE_BITS) as i16)
        }));
        self.signal = signal;
        self.changes.drain(..count);
    }
}

impl Voice<'_> {
    /// From `tick` on, the channel's DAC gives `level`, within ±15 steps.
    #[inline]
    pub fn hold(&mut self, tick: u32, level: i32) {
        let new = self.gains * Stereo::from(level);
        let Some(old) = self.level.replace(new).filter(|&old| old != new) else { return };
        let time = self.start + u64::from(tick) * TICK;
        let place = (((time % DOTS_PER_SECOND) << PLACE_BITS) / DOTS_PER_SECOND) as i64;
        let samples = &mut self.changes[(time / DOTS_PER_SECOND) as usize..][..2];
        samples[0] += (new - old) * ((1 << PLACE_BITS) - place);
        samples[1] += (new - old) * place;
    }

    pub fn repeat(&mut self, ticks: Range<u32>, waveform: &Waveform) {
        let &Waveform { sums, first, step, volume } = waveform;
        if step < SAMPLE_TICKS {
            return self.integrate(ticks, waveform);
        }
        let outputs = (first..sums.len() - 1).chain((0..sums.len() - 1).cycle());
        for (tick, index) in ticks.step_by(step as usize).zip(outputs) {
            self.hold(tick, level(volume * u32::from(sums[index + 1] - sums[index]), 1));
        }
    }

    /// With more edges than samples, it is quicker to find each sample's area from the sums.
    /// Places in the waveform, and areas, have 16 bits of fraction.
    fn integrate(&mut self, ticks: Range<u32>, &Waveform { sums, first, step, volume }: &Waveform) {
        if ticks.is_empty() {
            return;
        }
        let [start, end] = [ticks.start, ticks.end].map(|tick| self.start + u64::from(tick) * TICK);
        let length = (sums.len() as u64 - 1) << 16;
        let area_before = |place: u64| {
            let [before, after] = [0, 1].map(|next| i64::from(sums[(place >> 16) as usize + next]));
            (before << 16) + (after - before) * (place & 0xFFFF) as i64
        };
        let mut place = (first as u64) << 16;
        let mut area = area_before(place);
        // The level that the next `width` of the waveform has, where `scale` is its inverse.
        let mut mean = |width: u64, scale: i64| {
            place += width;
            if place >= length {
                place -= length;
                area -= i64::from(sums[sums.len() - 1]) << 16;
            }
            let before = std::mem::replace(&mut area, area_before(place));
            level(0, 1) - (((area - before) * scale + (1 << 31)) >> 32) as i32
        };
        let measure = |time: u64| {
            let width = ((time << 16) / (u64::from(step) * TICK)).max(1);
            (width, (((2 * LEVEL_PARTS as u64 * u64::from(volume)) << 32) / width) as i64)
        };

        let boundary = (start + 1).next_multiple_of(DOTS_PER_SECOND);
        let (width, scale) = measure(boundary.min(end) - start);
        let mut last = mean(width, scale);
        self.hold(ticks.start, last);
        if boundary >= end {
            return;
        }
        let gains = self.gains << PLACE_BITS;
        let [first, end_sample] = [boundary, end].map(|time| (time / DOTS_PER_SECOND) as usize);
        let mut add = |sample: &mut Stereo, (width, scale)| {
            let level = mean(width, scale);
            *sample += gains * Stereo::from(level - std::mem::replace(&mut last, level));
        };
        let whole = measure(DOTS_PER_SECOND);
        self.changes[first..end_sample].iter_mut().for_each(|sample| add(sample, whole));
        add(&mut self.changes[end_sample], measure(end % DOTS_PER_SECOND));
        *self.level = Some(self.gains * Stereo::from(last));
    }
}
