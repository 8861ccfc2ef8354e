mod events;
mod hangs;
mod inspection;
mod playtest;
mod replay;

use std::sync::Arc;

use framestep_demo::Build;
use framestep_gameboy::{Boot, Machine, Rom};
use framestep_symbols::{Expression, SymbolFile, Symbols};
use framestep_types::{Input, Model};

use crate::*;

const MBC1: &[u8] = &[1];
/// `jr` to itself.
const SPIN: &[u8] = &[0x18, 0xFE];
/// Enables the VBlank interrupt, whose handler is a bare `reti` unless a test writes its own.
const ENABLE_VBLANK: &[u8] = &[0x3E, 1, 0xE0, 0xFF, 0xAF, 0xE0, 0x0F, 0xFB];
const HALT: &[u8] = &[0x76, 0];
/// `ld hl,$C000; inc (hl)`
const COUNT: &[u8] = &[0x21, 0x00, 0xC0, 0x34];

/// The parts, and a jump back to the first.
fn forever(parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&body[..], &[0x18, (-2 - body.len() as i8) as u8]].concat()
}

/// Writes to memory for 36 dots a turn.
fn work(turns: u16) -> Vec<u8> {
    let [low, high] = turns.to_le_bytes();
    vec![0x01, low, high, 0x21, 0x10, 0xC0, 0x77, 0x0B, 0x78, 0xB1, 0x20, 0xFA]
}

fn message(text: &str) -> Vec<u8> {
    [&[0x52, 0x18, text.len() as u8 + 4, 0x64, 0x64, 0, 0], text.as_bytes()].concat()
}

fn symbols(files: &[&[u8]]) -> Arc<Symbols> {
    let files: Vec<_> = files
        .iter()
        .map(|&bytes| SymbolFile { name: "test".into(), bytes: bytes.into() })
        .collect();
    Arc::new(Symbols::parse(&files).unwrap())
}

fn config(watches: &[&str], playtest: bool) -> MonitorConfig {
    let watches = watches.iter().map(|watch| watch.parse().unwrap()).collect();
    MonitorConfig { watches, playtest: playtest.then(PlaytestConfig::default) }
}

#[derive(Clone)]
struct Game {
    machine: Machine,
    monitor: Monitor,
    conditions: Vec<Evaluator>,
    frame: u64,
    draw: bool,
}

impl Game {
    fn new(rom: Vec<u8>, model: Model, symbols: Arc<Symbols>) -> Self {
        let machine = Machine::new(Arc::new(Rom::new(rom).unwrap()), Boot::fresh(model)).unwrap();
        let monitor = Monitor::new(symbols, &config(&[], true)).unwrap();
        Self { machine, monitor, conditions: Vec::new(), frame: 0, draw: false }
    }

    /// A playtest of `main` at 0150, with other code or data at the given addresses.
    fn with(main: &[&[u8]], others: &[(usize, &[u8])]) -> Self {
        let (mut rom, main) = (vec![0; 0x8000], main.concat());
        let fixed: [(usize, &[u8]); 4] =
            [(0x40, &[0xD9]), (0x100, &[0xC3, 0x50, 0x01]), (0x147, MBC1), (0x150, &main)];
        for (address, bytes) in fixed.iter().chain(others) {
            rom[*address..][..bytes.len()].copy_from_slice(bytes);
        }
        Self::new(rom, Model::Dmg, symbols(&[b"00:0150 Main\n00:0300 Helper\n00:C000 wCount\n"]))
    }

    fn of(main: &[&[u8]]) -> Self {
        Self::with(main, &[])
    }

    /// At the title screen.
    fn demo(build: Build, model: Model) -> Self {
        let mut game = Self::new(build.rom.into(), model, symbols(&[build.noi, build.cdb]));
        game.run(120);
        game
    }

    fn configured(mut self, config: &MonitorConfig) -> Self {
        self.monitor = Monitor::new(self.monitor.symbols().clone(), config).unwrap();
        self
    }

    fn under_version(mut self, version: u32) -> Self {
        self.monitor.set_analysis_version(version).unwrap();
        self
    }

    fn evaluator(&self, text: &str) -> Evaluator {
        Evaluator::begin(Expression::parse(text, self.monitor.symbols()).unwrap(), &self.machine)
    }

    fn run(&mut self, frames: u32) -> Observations {
        let mut out = Observations::default();
        for _ in 0..frames {
            self.frame += 1;
            self.monitor.run_frame(
                &mut self.machine,
                self.frame,
                self.draw,
                &mut self.conditions,
                &mut out,
            );
        }
        out
    }

    fn play(&mut self, route: &str) -> Observations {
        let mut out = Observations::default();
        for input in Input::parse_list(route).unwrap() {
            self.machine.set_buttons(input.buttons);
            out.append(self.run(input.frames));
        }
        out
    }

    /// How many frames it takes for the condition to hold.
    fn until(&mut self, text: &str) -> Option<u32> {
        self.conditions = vec![self.evaluator(text)];
        (1..=600).find(|_| {
            self.run(1);
            self.conditions[0].holds()
        })
    }
}
