//! Plays the channels into a sink. A tone above half the sample rate is played as its mean.

use super::{Apu, NOISE, WAVE, noise, pulse, wave};
use crate::sound::{SAMPLE_TICKS, SoundSink, Voice, Waveform, level};

impl Apu {
    /// Plays `ticks` in which no register, volume or period changes. The channels do not move.
    pub(super) fn play(&mut self, ticks: u32, sink: &mut SoundSink) {
        for channel in 0..4 {
            let gain = |side: usize| match self.panning >> (side + channel) & 1 != 0 {
                true if self.dac_on(channel) => i32::from(self.master_volume >> side & 7) + 1,
                _ => 0,
            };
            let gains = [gain(4), gain(0)];
            let voice = &mut sink.voice(channel, gains);
            match channel {
                _ if gains == [0; 2] || self.is_mute(channel) => voice.hold(0, level(0, 1)),
                _ if self.divider_phase.is_none() => {
                    voice.hold(0, level(self.output(channel).into(), 1))
                }
                WAVE => self.play_wave(ticks, voice),
                NOISE => self.play_noise(ticks, voice),
                _ => self.play_pulse(channel, ticks, voice),
            }
        }
        sink.pass(ticks);
    }

    #[inline]
    fn is_mute(&self, channel: usize) -> bool {
        !self.active[channel]
            || match channel {
                WAVE => self.controls[WAVE][2] & 0x60 == 0,
                _ => self.envelopes[channel].volume == 0,
            }
    }

    fn play_pulse(&self, channel: usize, ticks: u32, voice: &mut Voice) {
        let (controls, pulse) = (&self.controls[channel], self.pulses[channel]);
        let (duty, step) = (pulse::duty(controls), u32::from(pulse::step_ticks(controls)));
        let volume = u32::from(self.envelopes[channel].volume);
        if 8 * step < 2 * SAMPLE_TICKS {
            return voice.hold(0, level(volume * duty.count_ones(), 8));
        }
        voice.hold(0, level(volume * u32::from(pulse.high), 1));
        let (mut tick, mut ahead) =
            (u32::from(pulse.countdown), duty.rotate_right(u32::from(pulse.position) + 1));
        while tick < ticks {
            let is_high = ahead & 1 != 0;
            voice.hold(tick, level(volume * u32::from(is_high), 1));
            let steps = if is_high { ahead.trailing_ones() } else { ahead.trailing_zeros() };
            (tick, ahead) = (tick + steps * step, ahead.rotate_right(steps));
        }
    }

    fn play_wave(&self, ticks: u32, voice: &mut Voice) {
        let (controls, wave) = (&self.controls[WAVE], &self.wave);
        let step = u32::from(wave::step_ticks(controls));
        // Games silence this channel by filling its RAM with one value.
        if wave.ram == [wave.buffer; 16] && wave.buffer >> 4 == wave.buffer & 15 {
            return voice.hold(0, level(wave.output(controls).into(), 1));
        }
        let mut sums = [0; 33];
        for (index, &byte) in wave.ram.iter().enumerate() {
            let [first, second] = wave::samples(controls, byte).map(u16::from);
            sums[2 * index + 1] = sums[2 * index] + first;
            sums[2 * index + 2] = sums[2 * index] + first + second;
        }
        if 32 * step < 2 * SAMPLE_TICKS {
            return voice.hold(0, level(sums[32].into(), 32));
        }
        voice.hold(0, level(wave.output(controls).into(), 1));
        let first = usize::from(wave.position + 1) % 32;
        voice.repeat(
            wave.countdown.into()..ticks,
            &Waveform { sums: &sums, first, step, volume: 1 },
        );
    }

    fn play_noise(&mut self, ticks: u32, voice: &mut Voice) {
        let controls = &self.controls[NOISE];
        self.noise.settle(controls);
        let (volume, cycle) = (u32::from(self.envelopes[NOISE].volume), noise::cycle(controls));
        voice.hold(0, level(volume * u32::from(self.noise.lfsr & 1), 1));
        if let Some(((tick, step), place)) =
            self.noise.next_shifts(controls).zip(cycle.place(self.noise.lfsr))
        {
            let first = (place + 1) % (cycle.highs.len() - 1);
            voice.repeat(tick..ticks, &Waveform { sums: &cycle.highs, first, step, volume });
        }
    }
}
