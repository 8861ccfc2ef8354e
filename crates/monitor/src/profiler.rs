//! CPU time by function, counted exactly, one instruction at a time.

use std::{collections::BTreeMap, sync::Arc};

use framestep_gameboy::{Machine, Rom};
use framestep_symbols::Symbols;
use framestep_types::{DOTS_PER_SECOND, Location};
use serde::Serialize;

use crate::{
    MonitorState,
    analysis::Analysis,
    call_tree::{Call, CallTree},
    frame::Frame,
    sampler::PlaytestState,
};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FunctionTime {
    /// Its symbol; else where it was entered (`01:4A20`); else its page (`00:02xx`).
    pub name: String,
    /// Its busiest instruction; for one that ran none, where it made a call.
    pub location: Location,
    /// In its own instructions. Time spent halted or spinning is nobody's.
    pub self_ms: f64,
    /// With what it called, but not with interrupts.
    pub total_ms: f64,
}

/// Runs frames many times slower than a [`Monitor`](crate::Monitor) does.
#[derive(Debug)]
pub struct Profiler {
    /// That of the machine, once a frame has run.
    rom: Option<Arc<Rom>>,
    symbols: Arc<Symbols>,
    state: MonitorState,
    tree: CallTree,
}

#[derive(Default)]
struct Tally {
    own: u64,
    total: u64,
    busiest: Option<(u64, Location)>,
}

impl Profiler {
    pub fn new(symbols: Arc<Symbols>) -> Self {
        let state =
            MonitorState { playtest: Some(PlaytestState::default()), ..MonitorState::default() };
        Self { rom: None, symbols, state, tree: CallTree::default() }
    }

    /// Runs one frame, without drawing it.
    pub fn run_frame(&mut self, machine: &mut Machine) {
        self.rom.get_or_insert_with(|| machine.rom().clone());
        let mut frame =
            Frame::enter(0, Analysis::default(), machine, &mut self.state, &self.symbols, &[]);
        self.tree.charged_dots = 0;
        frame.calls = Some(&mut self.tree);
        frame.run(machine, false, None);
        frame.leave(&mut self.state);
        let busy_dots = frame.pace.busy_dots(machine.cycles());
        self.tree.charge(busy_dots);
    }

    /// Forgets the times so far but not the calls in progress, so that earlier frames can warm it up.
    pub fn clear(&mut self) {
        self.tree.dots.clear();
    }

    /// Those with most time of their own first.
    pub fn functions(&self) -> Vec<FunctionTime> {
        let mut tallies = BTreeMap::<String, Tally>::new();
        for (&(call, at), &dots) in &self.tree.dots {
            let caller = |&(call, _): &(Option<usize>, Location)| {
                let Call { parent, site, .. } = self.tree.calls[call?];
                Some((parent, site?))
            };
            let mut counted = Vec::new();
            for (call, at) in std::iter::successors(Some((call, at)), caller) {
                let name = self.name(call, at);
                if !counted.contains(&name) {
                    let own = if counted.is_empty() { dots } else { 0 };
                    let tally = tallies.entry(name.clone()).or_default();
                    (tally.own, tally.total) = (tally.own + own, tally.total + dots);
                    tally.busiest = tally.busiest.max(Some((own, at)));
                    counted.push(name);
                }
            }
        }
        let ms = |dots: u64| dots as f64 * 1000.0 / DOTS_PER_SECOND as f64;
        let time = |(name, tally): (String, Tally)| FunctionTime {
            name,
            location: tally.busiest.unwrap_or_default().1,
            self_ms: ms(tally.own),
            total_ms: ms(tally.total),
        };
        let mut functions: Vec<_> = tallies.into_iter().map(time).collect();
        functions.sort_by(|a, b| b.self_ms.total_cmp(&a.self_ms));
        functions
    }

    fn name(&self, call: Option<usize>, at: Location) -> String {
        let rom = self.rom.as_ref().map_or(&[][..], |rom| rom.bytes());
        match (self.symbols.code_at(at, rom), call) {
            (Some(place), _) => place.function().into(),
            (None, Some(call)) => self.tree.calls[call].entry.to_string(),
            (None, None) => format!("{:02X}:{:02X}xx", at.bank, at.address >> 8),
        }
    }
}
