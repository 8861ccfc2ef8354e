mod backtraces;
mod explaining;
mod looking;
mod planted;
mod writes;

use std::sync::Arc;

use framestep_api::v1;
use framestep_demo::Build;
use framestep_gameboy::{Boot, Machine, Rom};
use framestep_session::{Action, Game, complete};
use framestep_symbols::{SymbolFile, Symbols};
use framestep_types::{Input, Model};

use crate::{DEFAULT_MAX_FRAMES, Debugger, Source, Stretch};

/// `jr` to itself.
const SPIN: &[u8] = &[0x18, 0xFE];
const RET: &[u8] = &[0xC9];
const READ_PAD: &[u8] = &[0xF0, 0x00];

const TINY_SYMBOLS: &str = "00:0150 Main\n00:0200 Outer\n00:0240 Inner\n00:0280 Other\n00:02C0 Table\n\
    00:C000 wValue\n00:C010 wOther\n";
const OUTER: usize = 0x200;
const INNER: usize = 0x240;
const OTHER: usize = 0x280;
const TABLE: usize = 0x2C0;

fn call(target: usize) -> [u8; 3] {
    [0xCD, target as u8, (target >> 8) as u8]
}

/// `ld a,value; ld [address],a`
fn store(address: u16, value: u8) -> [u8; 5] {
    [0x3E, value, 0xEA, address as u8, (address >> 8) as u8]
}

fn step(route: &str) -> Action {
    Action::Step { inputs: Input::parse_list(route).unwrap() }
}

/// Each part of the run is a stretch, which begins with the machine that the last one left.
fn debugger(rom: &[u8], symbols: &[&[u8]], model: Model, run: &[&[Action]]) -> Debugger {
    let files: Vec<_> = symbols
        .iter()
        .map(|&bytes| SymbolFile { name: "test".into(), bytes: bytes.into() })
        .collect();
    let rom = Arc::new(Rom::new(rom.into()).unwrap());
    let game = Game { rom: rom.clone(), symbols: Arc::new(Symbols::parse(&files).unwrap()) };
    let mut machine = Machine::new(rom, Boot::fresh(model)).unwrap();
    let mut stretches = Vec::<Stretch>::new();
    for actions in run {
        if let Some(last) = stretches.last() {
            let _ = complete(last.play(&mut machine, u64::MAX, &mut crate::stretch::Unwatched))
                .unwrap();
        }
        let start = machine.clone();
        let frame = stretches.last().map_or(0, Stretch::last_frame);
        let mut stretch = Stretch::new(frame, Arc::new(move || Ok(start.clone())));
        actions.iter().for_each(|action| stretch.push(action));
        stretches.push(stretch);
    }
    Debugger {
        game,
        source: Source::Stretches(stretches),
        max_frames: DEFAULT_MAX_FRAMES,
        parallel: false,
    }
}

fn demo(build: Build, model: Model, route: &str) -> Debugger {
    debugger(build.rom, &[build.noi, build.cdb], model, &[&[step("none:120"), step(route)]])
}

/// A colour cartridge of four banks, with `main` at 0150 and the rest at the given offsets.
fn tiny_rom(main: &[&[u8]], others: &[(usize, &[&[u8]])]) -> Vec<u8> {
    let mut rom = vec![0xFF; 0x1_0000];
    rom[0x100..0x150].fill(0);
    let header: [(usize, &[&[u8]]); 4] = [
        (0x100, &[&[0xC3, 0x50, 0x01]]),
        (0x143, &[&[0x80]]),
        (0x147, &[&[0x19, 1]]),
        (0x150, main),
    ];
    for (offset, parts) in header.iter().chain(others) {
        let bytes = parts.concat();
        rom[*offset..][..bytes.len()].copy_from_slice(&bytes);
    }
    rom
}

fn tiny(main: &[&[u8]], others: &[(usize, &[&[u8]])]) -> Debugger {
    debugger(&tiny_rom(main, others), &[TINY_SYMBOLS.as_bytes()], Model::Cgb, &[&[step("none:4")]])
}

fn functions(places: &[v1::Place]) -> Vec<&str> {
    places.iter().map(|place| &*place.function).collect()
}

fn faults(debugger: &Debugger) -> Vec<v1::Fault> {
    let request = v1::ExplainRequest { omit_pictures: true, ..Default::default() };
    complete(debugger.explain(&request)).unwrap().faults
}
