//! Runs frames and says what happened in them.

use std::sync::Arc;

use framestep_gameboy::{Footprints, Machine};
use framestep_symbols::{Happenings, Symbols};
use serde_json::{Map, Value as Json};

use crate::{
    ConfigError, CounterSample, Crash, Evaluator, FrameEnd, FrameLoad, MachineMemory,
    MonitorConfig, MonitorState, Observations, StateError, Tallier,
    analysis::Analysis,
    event_log::{Class, MAX_SERIAL_BYTES},
    frame::Frame,
    sampler::{PlaytestState, Rule, Sampler},
    watch::{Target, Watch},
};

#[derive(Debug, Default)]
struct Plan {
    symbols: Arc<Symbols>,
    config: MonitorConfig,
    watches: Vec<Watch>,
    sampler: Option<Sampler>,
    /// A watch or a lag rule names a variable or a symbol.
    watches_anything: bool,
}

/// Watches one machine. Cheap to clone. The default has no symbols, watches or playtest.
#[derive(Debug, Clone, Default)]
pub struct Monitor {
    plan: Arc<Plan>,
    analysis: Analysis,
    state: MonitorState,
}

impl Monitor {
    pub fn new(symbols: Arc<Symbols>, config: &MonitorConfig) -> Result<Self, ConfigError> {
        if config.watches.len() > MonitorConfig::MAX_WATCHES {
            let message = format!("there may be {} at most", MonitorConfig::MAX_WATCHES);
            return Err(ConfigError::new("watches", message));
        }
        let watches = config.watches.iter().map(|spec| Watch::resolve(spec, &symbols));
        let watches = watches.collect::<Result<_, _>>()?;
        let sampler = config.playtest.as_ref().map(|config| Sampler::resolve(config, &symbols));
        let sampler = sampler.transpose()?;
        let watches_anything = !config.watches.is_empty()
            || sampler.as_ref().is_some_and(|sampler| !matches!(sampler.rule, Rule::Waiting));
        let plan = Plan { symbols, config: config.clone(), watches, sampler, watches_anything };
        Ok(Self { state: plan.fresh_state(), plan: Arc::new(plan), analysis: Analysis::default() })
    }

    pub fn symbols(&self) -> &Arc<Symbols> {
        &self.plan.symbols
    }

    pub fn config(&self) -> &MonitorConfig {
        &self.plan.config
    }

    pub fn analysis_version(&self) -> u32 {
        self.analysis as u32
    }

    /// Follows the rules of one of [`ANALYSIS_VERSIONS`](crate::ANALYSIS_VERSIONS) from now on.
    pub fn set_analysis_version(&mut self, version: u32) -> Result<(), ConfigError> {
        let subject = format_args!("analysis version {version}");
        let unknown = || ConfigError::new(subject, "this release does not know its rules");
        self.analysis = Analysis::numbered(version).ok_or_else(unknown)?;
        Ok(())
    }

    /// The crash that the game is in, until [`Self::rebase`].
    pub fn crash(&self) -> Option<Crash> {
        self.state.rst38_loop
    }

    pub fn state(&self) -> MonitorState {
        self.state.clone()
    }

    /// Takes a state from anyone. Playtest data is dropped or begun afresh to suit this monitor's
    /// configuration. A refusal changes nothing.
    pub fn set_state(&mut self, mut state: MonitorState) -> Result<(), StateError> {
        if state.serial.bytes.len() >= MAX_SERIAL_BYTES || state.crashes.len() > 2 {
            return Err(StateError("it holds more than a monitor ever keeps"));
        }
        state.playtest = self.plan.sampler.as_ref().map(|_| state.playtest.unwrap_or_default());
        self.state = state;
        Ok(())
    }

    /// Forgets what it knew of the machine's past, after a restore, a poke or a reboot. All else
    /// that it needs, it reads from the machine as each frame begins.
    pub fn rebase(&mut self, _machine: &Machine) {
        self.state = MonitorState { hang_watch: self.state.hang_watch, ..self.plan.fresh_state() };
        self.state.hang_watch.rebase();
    }

    /// The counters as they stand, in a playtest.
    pub fn counters(&self, machine: &Machine, frame: u64) -> Option<CounterSample> {
        let sampler = self.plan.sampler.as_ref()?;
        Some(sampler.sample(self.state.playtest.as_ref()?, frame, machine, &self.plan.symbols))
    }

    /// Runs one frame, adds what it saw to `out` and updates the conditions. `frame` is the number
    /// that the session will have once it has run. Gives whether the frame was drawn, which it is
    /// even without `draw` when a condition needs the screen.
    pub fn run_frame(
        &mut self,
        machine: &mut Machine,
        frame: u64,
        draw: bool,
        conditions: &mut [Evaluator],
        out: &mut Observations,
    ) -> bool {
        self.run_tallied_frame(machine, frame, draw, conditions, out, None)
    }

    /// Does what [`Self::run_frame`] does, and adds the frame to a tally.
    pub fn run_tallied_frame(
        &mut self,
        machine: &mut Machine,
        frame: u64,
        draw: bool,
        conditions: &mut [Evaluator],
        out: &mut Observations,
        tallier: Option<&mut Tallier>,
    ) -> bool {
        self.run(machine, frame, draw, conditions, out, Extras { tallier, footprints: None })
    }

    /// Does what [`Self::run_frame`] does, and notes what the frame used of the ROM.
    pub fn run_covered_frame(
        &mut self,
        machine: &mut Machine,
        frame: u64,
        draw: bool,
        conditions: &mut [Evaluator],
        out: &mut Observations,
        mut footprints: Option<&mut Footprints>,
    ) -> bool {
        footprints.iter_mut().for_each(|footprints| footprints.begin_frame(machine.halted()));
        self.run(machine, frame, draw, conditions, out, Extras { tallier: None, footprints })
    }

    fn run(
        &mut self,
        machine: &mut Machine,
        frame: u64,
        draw: bool,
        conditions: &mut [Evaluator],
        out: &mut Observations,
        Extras { tallier, footprints }: Extras,
    ) -> bool {
        let plan = &*self.plan;
        let needs_screen = conditions.iter().any(|condition| condition.expression().needs_screen());
        let mut seen = Frame::enter(
            frame,
            self.analysis,
            machine,
            &mut self.state,
            &plan.symbols,
            &plan.watches,
        );
        for &at in conditions.iter().flat_map(|condition| condition.expression().addresses()) {
            seen.count_executions(at);
        }
        seen.log.conditions = conditions;
        seen.log.tallier = tallier;
        if let Some(overlay) = plan.symbols.overlay()
            && seen.wants_dialogue()
        {
            seen.count_executions(overlay.display_routine());
        }
        let before = plan.watches_anything.then(|| plan.prepare(&mut seen, machine));

        seen.run(machine, draw || needs_screen, footprints);

        seen.leave(&mut self.state);
        let counter_moved =
            before.is_some_and(|before| plan.note_changes(before, &mut seen, machine));
        if let (Some(sampler), Some(state)) = (&plan.sampler, &mut self.state.playtest)
            && sampler.record(
                state,
                frame,
                load(&seen, &sampler.rule, counter_moved, machine),
                seen.traffic,
                machine,
                out,
            )
        {
            out.samples.push(sampler.sample(state, frame, machine, &plan.symbols));
            if sampler.is_regular(frame) {
                state.stack.forget_depth();
            }
        }
        seen.log.count_unread();
        if !seen.log.conditions.is_empty() {
            let screen = needs_screen.then(|| machine.screen().digest());
            // They have heard what the game said already.
            let happenings = Happenings { executed: &seen.executed, said: &[], screen };
            for condition in seen.log.conditions.iter_mut() {
                condition.update(&MachineMemory::of(machine), &happenings);
            }
        }
        if self.analysis > Analysis::V1 {
            let watch = &mut self.state.hang_watch;
            if let Some(hang) = watch.after_frame(seen.pad_read, machine, &plan.symbols) {
                seen.faults.note_hang(&hang);
            }
            if seen.faults.has_fatal() {
                watch.silence();
            }
        }
        if !seen.faults.is_empty() {
            seen.faults.report(&plan.symbols, machine.rom().bytes(), out, seen.log.tallier.take());
        }
        if !seen.log.events.is_empty() {
            out.events.append(&mut seen.log.events);
        }
        out.dropped.events += seen.log.dropped;
        out.pad_read |= seen.pad_read;
        draw || needs_screen
    }
}

/// What a frame adds to besides its observations.
struct Extras<'a> {
    tallier: Option<&'a mut Tallier>,
    footprints: Option<&'a mut Footprints>,
}

/// The watched variables as a frame begins. A poke between frames is thus no change.
struct Before {
    watched: Vec<Json>,
    lag_counter: Option<Json>,
}

impl Plan {
    fn fresh_state(&self) -> MonitorState {
        MonitorState {
            playtest: self.sampler.as_ref().map(|_| PlaytestState::default()),
            ..MonitorState::default()
        }
    }

    #[inline(never)]
    fn prepare(&self, seen: &mut Frame, machine: &Machine) -> Before {
        let mut before = Before { watched: Vec::new(), lag_counter: self.lag_counter(machine) };
        for watch in &self.watches {
            match &watch.target {
                Target::Code(at) => seen.count_executions(*at),
                Target::Dialogue => {}
                Target::Variable(variable) => {
                    before.watched.push(variable.json(&MachineMemory::of(machine)))
                }
            }
        }
        if let Some(Sampler { rule: Rule::MainLoop(at), .. }) = self.sampler {
            seen.count_executions(at);
        }
        before
    }

    fn lag_counter(&self, machine: &Machine) -> Option<Json> {
        let Rule::Counter(counter) = &self.sampler.as_ref()?.rule else { return None };
        Some(counter.json(&MachineMemory::of(machine)))
    }

    /// Makes the events of variables that changed, and says whether the lag rule's counter did.
    #[inline(never)]
    fn note_changes<'a>(&'a self, before: Before, seen: &mut Frame<'a>, machine: &Machine) -> bool {
        let variables = self.watches.iter().filter_map(|watch| match &watch.target {
            Target::Variable(variable) => Some((watch, variable)),
            Target::Code(_) | Target::Dialogue => None,
        });
        for ((watch, variable), from) in variables.zip(before.watched) {
            let memory = MachineMemory::of(machine);
            let to = variable.json(&memory);
            if from != to {
                let data = Map::from_iter([("from".into(), from), ("to".into(), to)]);
                seen.log.emit_named(Class::Watch, &watch.name, |frame| {
                    watch.event(frame, &memory, data)
                });
            }
        }
        before.lag_counter != self.lag_counter(machine)
    }
}

fn load(seen: &Frame, rule: &Rule, counter_moved: bool, machine: &Machine) -> FrameLoad {
    let finished = seen.waited.filter(|_| !seen.lcd_was_off).map(|waited| match rule {
        Rule::Waiting => waited,
        Rule::Counter(_) => counter_moved,
        Rule::MainLoop(top) => seen.executed.iter().any(|(at, count)| at == top && *count > 0),
    });
    let end = match finished {
        Some(true) => FrameEnd::Finished,
        Some(false) => FrameEnd::Dropped,
        None => FrameEnd::LcdOff,
    };
    FrameLoad::new(end, seen.pace.busy_dots(machine.cycles()))
}
