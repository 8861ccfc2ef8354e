//! What is gathered while one frame runs.

use framestep_gameboy::{Machine, View};
use framestep_symbols::{Symbols, canonical};
use framestep_types::{Location, Model};
use serde_json::Map;

use crate::{
    ErrorKind, Event, MachineMemory, MonitorState,
    analysis::Analysis,
    call_tree::CallTree,
    event_log::{Class, EventLog},
    faults::Faults,
    pace::Pace,
    sampler::Traffic,
    stack::Stack,
    watch::{Target, Watch},
};

/// What one frame gathers. It is the same whichever probe fills it.
pub(crate) struct Frame<'a> {
    pub pace: Pace,
    pub stack: Stack,
    pub traffic: Traffic,
    pub pad_read: bool,
    /// Whether the game was waiting at VBlank; `None` if none came.
    pub waited: Option<bool>,
    pub lcd_was_off: bool,
    pub log: EventLog<'a>,
    pub faults: Faults,
    /// The addresses to count, with their counts.
    pub executed: Vec<(Location, u32)>,
    pub calls: Option<&'a mut CallTree>,
    pub playtest: bool,
    pub is_dmg: bool,
    /// The first push outside RAM, and how many there were.
    pub stray_pushes: Option<(Location, u64)>,
    watches: &'a [Watch],
    pub symbols: &'a Symbols,
}

impl<'a> Frame<'a> {
    /// Borrows from `state` what [`Self::leave`] gives back.
    #[inline(always)]
    pub fn enter(
        number: u64,
        analysis: Analysis,
        machine: &Machine,
        state: &mut MonitorState,
        symbols: &'a Symbols,
        watches: &'a [Watch],
    ) -> Self {
        let playtest = state.playtest.unwrap_or_default();
        let crashes = std::mem::take(&mut state.crashes);
        let serial = std::mem::take(&mut state.serial);
        Self {
            pace: Pace::begin(playtest.pace, machine.cycles(), machine.halted()),
            stack: playtest.stack,
            traffic: Traffic::default(),
            pad_read: false,
            waited: None,
            lcd_was_off: !machine.view().lcd_on(),
            log: EventLog::new(number, analysis, serial, state.clocks_zeroed),
            faults: Faults::new(number, analysis, crashes, state.rst38_loop),
            executed: Vec::new(),
            calls: None,
            playtest: state.playtest.is_some(),
            is_dmg: machine.model() == Model::Dmg,
            stray_pushes: None,
            watches,
            symbols,
        }
    }

    #[inline(always)]
    pub fn leave(&mut self, state: &mut MonitorState) {
        state.serial = std::mem::take(&mut self.log.serial);
        state.crashes = std::mem::take(&mut self.faults.crashes);
        state.rst38_loop = self.faults.rst38_loop;
        state.clocks_zeroed = self.log.clocks_zeroed;
        if let Some(playtest) = &mut state.playtest {
            (playtest.pace, playtest.stack) = (self.pace.state, self.stack);
        }
    }

    pub fn count_executions(&mut self, at: Location) {
        if !self.executed.iter().any(|&(known, _)| known == at) {
            self.executed.push((at, 0));
        }
    }

    /// Hearing it takes the traced probe, so only a frame in which somebody listens does.
    pub fn wants_dialogue(&self) -> bool {
        self.log.counts_dialogue()
            || self.watches.iter().any(|watch| matches!(watch.target, Target::Dialogue))
    }

    fn hear_dialogue(&mut self, words: &str, memory: &MachineMemory) {
        self.log.count_dialogue(words);
        for watch in self.watches.iter().filter(|watch| matches!(watch.target, Target::Dialogue)) {
            self.log.emit_named(Class::Watch, &watch.name, |frame| Event {
                text: words.into(),
                ..watch.event(frame, memory, Map::new())
            });
        }
    }

    /// The traced probe also runs outside playtests, and must then report no more than the light one.
    #[cold]
    #[inline(never)]
    pub fn note_in_playtest(&mut self, kind: ErrorKind, at: Location) {
        if self.playtest {
            self.faults.note(kind, at);
        }
    }

    #[inline(never)]
    pub fn trace_instruction(&mut self, view: View, pace: &Pace) {
        if let Some(calls) = &mut self.calls {
            return calls.instruction(view.location(), view.sp(), pace.busy_dots(view.cycles()));
        }
        let here = canonical(view.location());
        let Some((_, count)) = self.executed.iter_mut().find(|(at, _)| *at == here) else { return };
        *count += 1;
        if let Some(overlay) = self.symbols.overlay().filter(|it| it.display_routine() == here) {
            let words = overlay.words(&MachineMemory(view));
            if !words.is_empty() {
                self.hear_dialogue(&words, &MachineMemory(view));
            }
        }
        for watch in self
            .watches
            .iter()
            .filter(|watch| matches!(watch.target, Target::Code(at) if at == here))
        {
            self.log.emit_named(Class::Watch, &watch.name, |frame| {
                watch.event(frame, &MachineMemory(view), Map::new())
            });
        }
    }
}
