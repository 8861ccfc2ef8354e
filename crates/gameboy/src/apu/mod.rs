//! The sound processor. It stands still until a register is touched, then jumps to the present.
//!
//! Its unit of time is the tick: two dots.

mod channel;
mod envelope;
mod lfsr;
mod mixer;
mod noise;
mod pulse;
mod sweep;
mod wave;

use channel::Controls;
pub(crate) use envelope::Envelope;
pub(crate) use noise::Noise;
pub(crate) use pulse::Pulse;
pub(crate) use sweep::Sweep;
pub(crate) use wave::Wave;

use crate::sound::SoundSink;

/// Ticks between two edges of the divider bit that drives the sequencer.
const HALF_STEP: u32 = 2048;
/// The bits of NR10 to NR51 that always read as ones.
const UNREADABLE: [u8; 22] = [
    0x80, 0x3F, 0x00, 0xFF, 0xBF, 0xFF, 0x3F, 0x00, 0xFF, 0xBF, 0x7F, 0xFF, 0x9F, 0xFF, 0xBF, 0xFF,
    0xFF, 0x00, 0x00, 0xBF, 0x00, 0x00,
];
const WAVE: usize = 2;
const NOISE: usize = 3;

#[derive(Clone, Copy, Default)]
pub(crate) struct Apu {
    pub cgb: bool,
    pub synced: u64,
    /// Ticks since the divider's bit last fell, or `None` while the divider stands still.
    pub divider_phase: Option<u32>,
    pub powered: bool,
    pub controls: [Controls; 4],
    pub master_volume: u8,
    pub panning: u8,
    /// Steps that the sequencer has made since power-on, modulo 8.
    pub step: u8,
    /// Powering on while the divider's bit is set loses the next step.
    pub skips_step: bool,
    /// The tick within the 1 MHz and 512 kHz clocks of the pulse and noise channels.
    pub phase: u8,
    pub active: [bool; 4],
    pub lengths: [u16; 4],
    /// The wave channel's is unused.
    pub envelopes: [Envelope; 4],
    pub sweep: Sweep,
    pub pulses: [Pulse; 2],
    pub wave: Wave,
    pub noise: Noise,
}

impl Apu {
    /// The boot chime has faded, but its channel is still on.
    pub fn after_boot(cgb: bool, now: u64) -> Self {
        let mut apu = Self { cgb, synced: now, powered: true, ..Self::default() };
        apu.controls[0] = [0, 0x80, 0xF3, 0xC1, 0x07];
        (apu.master_volume, apu.panning) = (0x77, 0xF3);
        (apu.active[0], apu.lengths[0], apu.pulses[0].countdown) = (true, 64, 2);
        if cgb {
            apu.wave.ram = std::array::from_fn(|index| if index % 2 == 0 { 0 } else { 0xFF });
        }
        apu
    }

    pub fn align(&mut self, dots_since_fall: Option<u16>) {
        self.divider_phase = dots_since_fall.map(|dots| u32::from(dots) / 2);
    }

    pub fn at(mut self, now: u64) -> Self {
        self.catch_up(now, None);
        self
    }

    pub fn catch_up(&mut self, now: u64, mut sink: Option<&mut SoundSink>) {
        let mut ticks = (now - std::mem::replace(&mut self.synced, now)) / 2;
        sink.iter_mut().for_each(|sink| sink.expect(ticks));
        // The channels' timers run in one go, unless the sequencer could stop or retune one.
        let undisturbed = sink.is_none()
            && self.sweep.idle()
            && (0..4).all(|n| !self.active[n] || self.controls[n][4] & 0x40 == 0);
        if undisturbed && let Some(phase) = self.divider_phase {
            return self.run_undisturbed(phase, ticks as u32);
        }
        while ticks > 0 {
            // The divider's rise changes nothing until its fall.
            let to_edge = 2 * HALF_STEP - self.divider_phase.unwrap_or(0);
            let mut run = ticks.min(to_edge.into()) as u32;
            if self.sweep.check_in > 0 {
                run = run.min(self.sweep.check_in.into());
            }
            if let Some(sink) = &mut sink {
                self.play(run, sink);
            }
            ticks -= u64::from(run);
            let Some(phase) = self.divider_phase else { continue };
            self.divider_phase = Some((phase + run) % (2 * HALF_STEP));
            if (phase + 1..=phase + run).contains(&HALF_STEP) {
                self.divider_rose();
            }
            self.run_channels(run);
            if phase + run == 2 * HALF_STEP {
                self.divider_fell();
            }
        }
    }

    #[inline]
    fn run_undisturbed(&mut self, phase: u32, ticks: u32) {
        if ticks > 0 {
            self.run_channels(ticks);
        }
        self.divider_phase = Some((phase + ticks) % (2 * HALF_STEP));
        for edge in phase / HALF_STEP..(phase + ticks) / HALF_STEP {
            if edge % 2 == 0 { self.divider_rose() } else { self.divider_fell() }
        }
    }

    fn run_channels(&mut self, ticks: u32) {
        if !self.powered {
            return;
        }
        self.phase = ((u32::from(self.phase) + ticks) % 4) as u8;
        for channel in 0..2 {
            if self.active[channel] {
                self.pulses[channel].run(&self.controls[channel], ticks);
            }
        }
        if self.active[WAVE] {
            self.wave.run(&self.controls[WAVE], ticks);
        }
        if self.active[NOISE] {
            self.noise.run(&self.controls[NOISE], ticks);
        }
        self.active[0] &= self.sweep.run(&self.controls[0], ticks);
    }

    fn divider_rose(&mut self) {
        for channel in [0, 1, NOISE] {
            if self.active[channel] {
                self.envelopes[channel].arm(self.controls[channel][2]);
            }
        }
    }

    /// One step of the 512 Hz sequencer.
    #[inline(always)]
    pub fn divider_fell(&mut self) {
        if !self.powered || std::mem::take(&mut self.skips_step) {
            return;
        }
        self.step = (self.step + 1) % 8;
        for channel in [0, 1, NOISE] {
            self.envelopes[channel].step(self.controls[channel][2], self.step == 7);
        }
        if self.step % 2 == 1 {
            (0..4).for_each(|channel| self.clock_length(channel));
        }
        if self.step % 4 == 3 {
            let before = self.controls[0];
            self.sweep.clock(&mut self.controls[0]);
            self.pulses[0].retune(&before, &self.controls[0]);
        }
    }

    fn clock_length(&mut self, channel: usize) {
        if self.controls[channel][4] & 0x40 != 0 && self.lengths[channel] > 0 {
            self.lengths[channel] -= 1;
            self.active[channel] &= self.lengths[channel] > 0;
        }
    }

    fn dac_on(&self, channel: usize) -> bool {
        match channel {
            WAVE => self.controls[WAVE][0] & 0x80 != 0,
            _ => self.controls[channel][2] & 0xF8 != 0,
        }
    }

    /// What a channel gives its DAC, 0 to 15.
    fn output(&self, channel: usize) -> u8 {
        let volume = self.envelopes[channel].volume;
        match channel {
            _ if !self.active[channel] => 0,
            WAVE => self.wave.output(&self.controls[WAVE]),
            NOISE => u8::from(self.noise.high(&self.controls[NOISE])) * volume,
            _ => u8::from(self.pulses[channel].high) * volume,
        }
    }

    pub fn read(&self, register: u8) -> u8 {
        let index = usize::from(register - 0x10);
        match register {
            0x10..=0x23 => self.controls[index / 5][index % 5] | UNREADABLE[index],
            0x24 => self.master_volume,
            0x25 => self.panning,
            0x26 => {
                let active = (0..4).map(|channel| u8::from(self.active[channel]) << channel);
                u8::from(self.powered) << 7 | 0x70 | active.sum::<u8>()
            }
            0x30..=0x3F => self.wave_ram_index(register).map_or(0xFF, |index| self.wave.ram[index]),
            0x76 => self.output(1) << 4 | self.output(0),
            0x77 => self.output(NOISE) << 4 | self.output(WAVE),
            _ => 0xFF,
        }
    }

    /// While the wave plays, the CPU reaches only the byte being played, and on DMG only in the
    /// tick in which the channel reads it.
    fn wave_ram_index(&self, register: u8) -> Option<usize> {
        if !self.active[WAVE] {
            return Some(usize::from(register & 0x0F));
        }
        (self.cgb || self.wave.just_read).then_some(usize::from(self.wave.position / 2))
    }

    pub fn write(&mut self, register: u8, value: u8) {
        let index = usize::from(register - 0x10);
        match register {
            0x26 => self.set_power(value & 0x80 != 0),
            0x30..=0x3F => {
                if let Some(index) = self.wave_ram_index(register) {
                    self.wave.ram[index] = value;
                }
            }
            // A DMG's length counters do not hang on the APU's power.
            0x11 | 0x16 | 0x1B | 0x20 if !self.powered && !self.cgb => {
                self.load_length(index / 5, value);
            }
            _ if !self.powered => {}
            0x10..=0x23 => self.write_control(index / 5, index % 5, value),
            0x24 => self.master_volume = value,
            0x25 => self.panning = value,
            _ => {}
        }
    }

    fn set_power(&mut self, on: bool) {
        if on == self.powered {
            return;
        }
        let Self { cgb, synced, divider_phase, .. } = *self;
        *self = Self {
            cgb,
            synced,
            divider_phase,
            powered: on,
            skips_step: on && divider_phase.is_some_and(|phase| phase >= HALF_STEP),
            lengths: if cgb { [0; 4] } else { self.lengths },
            wave: Wave { ram: self.wave.ram, ..Wave::default() },
            ..Self::default()
        };
    }

    fn full_length(channel: usize) -> u16 {
        if channel == WAVE { 256 } else { 64 }
    }

    fn load_length(&mut self, channel: usize, value: u8) {
        let full = Self::full_length(channel);
        self.lengths[channel] = full - u16::from(value) % full;
    }

    fn write_control(&mut self, channel: usize, index: usize, value: u8) {
        let before = self.controls[channel];
        let old = std::mem::replace(&mut self.controls[channel][index], value);
        match (channel, index) {
            (0, 0) => self.active[0] &= self.sweep.rewrite(value),
            (_, 1) => self.load_length(channel, value),
            (NOISE, 3) => self.noise.rewrite(&before, &self.controls[NOISE], self.phase),
            (0 | 1 | NOISE, 2) if self.active[channel] => {
                // A DMG's register has every bit set for a moment, as its STAT does.
                let between = if self.cgb { old } else { 0xFF };
                if !self.cgb {
                    self.envelopes[channel].rewrite(old, between);
                }
                self.envelopes[channel].rewrite(between, value);
            }
            (_, 4) => self.write_trigger_register(channel, old, value),
            _ => {}
        }
        self.active[channel] &= self.dac_on(channel);
    }

    fn write_trigger_register(&mut self, channel: usize, old: u8, value: u8) {
        // The length counter's clock is a level: enabling the counter while it is high counts.
        let clock_high = self.step % 2 == 1 || self.skips_step;
        if clock_high && old & 0x40 == 0 {
            self.clock_length(channel);
        }
        if value & 0x80 == 0 {
            return;
        }
        if self.lengths[channel] == 0 {
            self.lengths[channel] =
                Self::full_length(channel) - u16::from(clock_high && value & 0x40 != 0);
        }
        let was_active = std::mem::replace(&mut self.active[channel], true);
        let controls = &self.controls[channel];
        match channel {
            WAVE => return self.wave.trigger(controls, was_active && !self.cgb),
            NOISE => self.noise.trigger(controls, self.phase),
            _ => self.pulses[channel].trigger(controls, was_active, self.phase),
        }
        self.envelopes[channel].trigger(controls[2]);
        if channel == 0 {
            self.sweep.trigger(controls);
        }
    }
}
