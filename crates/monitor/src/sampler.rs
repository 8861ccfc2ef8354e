//! A playtest's series: the load of every frame, and counters on some.

use framestep_gameboy::Machine;
use framestep_symbols::{Symbols, Variable};
use framestep_types::Location;
use serde::{Deserialize, Serialize};

use crate::{
    ConfigError, CounterSample, FrameEnd, FrameLoad, LagRule, MachineMemory, Observations,
    PlaytestConfig, pace::PaceState, stack::Stack, video::ObjectLines,
};

/// 8 ms in scanlines.
const SPIKE_MARGIN_LINES: u32 = 73;
/// Samples beyond the regular ones come at most this often in the long run, in bursts of up to
/// `EXTRA_SAMPLE_BURST`. So a game that drops every frame stays within a recording's cap.
const FRAMES_PER_EXTRA_SAMPLE: u32 = 18;
const EXTRA_SAMPLE_BURST: u32 = 120;
/// Odd, so that objects which flicker every other frame are seen.
const FRAMES_PER_OBJECT_CHECK: u64 = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Traffic {
    pub vram_bytes: u32,
    pub bank_switches: u32,
    pub interrupts: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PlaytestState {
    pub pace: PaceState,
    pub stack: Stack,
    /// Of the latest game frame, finished or not.
    traffic: Traffic,
    busy_lines: u32,
    /// Display frames that the unfinished game frame has dropped.
    dropped: u32,
    /// Steps towards each frame time, and so follows their median.
    usual_lines: u32,
    /// Frames still to pass before extra samples are paid off.
    sample_debt: u32,
    overflowing: bool,
}

#[derive(Debug)]
pub(crate) enum Rule {
    Waiting,
    Counter(Variable),
    MainLoop(Location),
}

#[derive(Debug)]
pub(crate) struct Sampler {
    pub rule: Rule,
    every: u64,
    counters: Vec<Variable>,
}

impl Sampler {
    pub fn resolve(config: &PlaytestConfig, symbols: &Symbols) -> Result<Self, ConfigError> {
        let (most_frames, most_counters) =
            (PlaytestConfig::MAX_SAMPLE_EVERY, PlaytestConfig::MAX_COUNTERS);
        if !(1..=most_frames).contains(&config.sample_every) {
            let cause =
                format_args!("{} is not within 1 to {most_frames} frames", config.sample_every);
            return Err(ConfigError::new("sample_every", cause));
        }
        if config.counters.len() > most_counters {
            return Err(ConfigError::new(
                "counters",
                format_args!("there may be {most_counters} at most"),
            ));
        }
        let number = |subject: &str, name: &str| match symbols.variable(name) {
            Ok(variable) if variable.is_number() => Ok(variable),
            Ok(_) => Err(ConfigError::new(subject, format_args!("{name} is not a single number"))),
            Err(error) => Err(ConfigError::new(subject, error)),
        };
        let rule = match &config.lag_rule {
            LagRule::Waiting => Rule::Waiting,
            LagRule::Counter(name) => Rule::Counter(number("lag rule", name)?),
            LagRule::MainLoop(name) => Rule::MainLoop(
                symbols.location(name).map_err(|error| ConfigError::new("lag rule", error))?,
            ),
        };
        let counters =
            config.counters.iter().map(|name| number("counter", name)).collect::<Result<_, _>>()?;
        Ok(Self { rule, every: config.sample_every.into(), counters })
    }

    /// Adds a frame's load to the series, and says whether its counters are wanted too.
    pub fn record(
        &self,
        state: &mut PlaytestState,
        frame: u64,
        load: FrameLoad,
        traffic: Traffic,
        machine: &Machine,
        out: &mut Observations,
    ) -> bool {
        out.load.push(load);
        let slow = state.add(load, traffic);
        let look = frame.is_multiple_of(FRAMES_PER_OBJECT_CHECK);
        let overflowing = if look { ObjectLines::overflow(machine) } else { state.overflowing };
        let unusual = slow || overflowing && !state.overflowing;
        state.overflowing = overflowing;
        state.sample_debt = state.sample_debt.saturating_sub(1);
        let affordable = state.sample_debt < EXTRA_SAMPLE_BURST * FRAMES_PER_EXTRA_SAMPLE;
        let extra = unusual && affordable && !self.is_regular(frame);
        state.sample_debt += if extra { FRAMES_PER_EXTRA_SAMPLE } else { 0 };
        extra || self.is_regular(frame)
    }

    pub fn is_regular(&self, frame: u64) -> bool {
        frame.is_multiple_of(self.every)
    }

    pub fn sample(
        &self,
        state: &PlaytestState,
        frame: u64,
        machine: &Machine,
        symbols: &Symbols,
    ) -> CounterSample {
        let (memory, lines) = (MachineMemory::of(machine), ObjectLines::of(machine));
        let Traffic { vram_bytes, bank_switches, interrupts } = state.traffic;
        let hardware = [
            state.stack.depth(),
            lines.visible,
            lines.peak().into(),
            vram_bytes,
            bank_switches,
            interrupts,
        ];
        let engine = [symbols.running_scripts(&memory), symbols.active_actors(&memory)];
        let own = self.counters.iter().map(|counter| counter.value(&memory));
        let own = own.map(|value| value.map_or(0, |value| value.as_i64()));
        let engine = engine.map(|count| count.map_or(-1, i64::from));
        let built_in = hardware.into_iter().map(i64::from).chain(engine);
        CounterSample { frame, values: built_in.chain(own).collect() }
    }
}

impl PlaytestState {
    /// Whether the frame was dropped, or ends a game frame that was late or looks like a spike.
    fn add(&mut self, load: FrameLoad, traffic: Traffic) -> bool {
        if self.dropped == 0 {
            (self.traffic, self.busy_lines) = (Traffic::default(), 0);
        }
        self.traffic.vram_bytes = self.traffic.vram_bytes.saturating_add(traffic.vram_bytes);
        self.traffic.bank_switches =
            self.traffic.bank_switches.saturating_add(traffic.bank_switches);
        self.traffic.interrupts = self.traffic.interrupts.saturating_add(traffic.interrupts);
        self.busy_lines = self.busy_lines.saturating_add(load.busy_lines());
        let dropped = std::mem::take(&mut self.dropped);
        match load.end() {
            FrameEnd::LcdOff => false,
            FrameEnd::Dropped => {
                self.dropped = dropped.saturating_add(1);
                true
            }
            FrameEnd::Finished => {
                let (lines, usual) = (self.busy_lines, self.usual_lines);
                let nearer = lines.clamp(usual.saturating_sub(1), usual.saturating_add(1));
                self.usual_lines = if usual == 0 { lines.min(SPIKE_MARGIN_LINES) } else { nearer };
                dropped > 0 || lines.saturating_sub(usual) >= usual.max(SPIKE_MARGIN_LINES)
            }
        }
    }
}
