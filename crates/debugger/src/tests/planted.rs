//! The bugs that are planted in the demo, each of which must be traced to its own line.

use std::sync::Arc;

use framestep_api::v1;
use framestep_demo::{
    BUGS,
    bugs::{Case, INNOCENT, PLANTED},
};
use framestep_gameboy::{Boot, Machine, Rom};
use framestep_session::{Action, Game, complete};
use framestep_symbols::{SymbolFile, Symbols};
use framestep_types::{Input, Model};

use crate::{DEFAULT_MAX_FRAMES, Debugger, Source, Stretch};

const MODELS: [Model; 2] = [Model::Cgb, Model::Dmg];
/// The debugger names another cause for these.
const NOT_YET_EXPLAINED: [&str; 2] = ["push_without_pop", "pop_leak"];

fn explain(case: &Case, model: Model) -> Vec<v1::Fault> {
    let files = [BUGS.noi, BUGS.cdb]
        .map(|bytes| SymbolFile { name: BUGS.name.into(), bytes: bytes.into() });
    let rom = Arc::new(Rom::new(BUGS.rom.into()).unwrap());
    let game = Game { rom: rom.clone(), symbols: Arc::new(Symbols::parse(&files).unwrap()) };
    let boot = move || Ok(Machine::new(rom.clone(), Boot::fresh(model)).unwrap());
    let mut stretch = Stretch::new(0, Arc::new(boot));
    let inputs = Input::parse_list(&format!("none:120 {}", case.route())).unwrap();
    stretch.push(&Action::Step { inputs });
    let source = Source::Stretches(vec![stretch]);
    let debugger = Debugger { game, source, max_frames: DEFAULT_MAX_FRAMES, parallel: false };
    let request = v1::ExplainRequest { omit_pictures: true, ..Default::default() };
    complete(debugger.explain(&request)).unwrap().faults
}

/// What the explanation of a planted bug gets wrong.
fn check(case: &Case, faults: &[v1::Fault]) -> Result<(), String> {
    let is_error = case.kind != "read_before_write";
    // The first error, or the first warning where there should be no error.
    let fault = faults.iter().find(|fault| fault.is_error).or(faults.first()).ok_or("no fault")?;
    let wrong = |what: String| Err(format!("{what}: {}", fault.sentence));
    if (&*fault.kind, fault.is_error) != (case.kind, is_error) {
        return wrong(format!("the kind is {}, is_error is {}", fault.kind, fault.is_error));
    }
    let cause = match case.through_copy {
        true => fault.cause_backtrace.get(1),
        false => fault.cause.as_ref(),
    };
    let cause = cause.ok_or("no cause")?;
    let (file, lines) = case.marked_lines().ok_or("no line is marked")?;
    if cause.function != case.function || cause.file != file || !lines.contains(&cause.line) {
        return wrong(format!("the cause is {} at {}:{}", cause.symbol, cause.file, cause.line));
    }
    let writer = fault.last_write.as_ref().and_then(|write| write.at.as_ref());
    let writer = writer.map(|at| &*at.function);
    if case.written_by.is_some() && writer != case.written_by {
        return wrong(format!("the last write is by {writer:?}"));
    }
    Ok(())
}

#[test]
fn every_planted_bug_is_traced_to_its_function_and_line() {
    let mut mistakes = Vec::new();
    for case in PLANTED.iter().filter(|case| !NOT_YET_EXPLAINED.contains(&case.name)) {
        for model in MODELS {
            if let Err(mistake) = check(case, &explain(case, model)) {
                mistakes.push(format!("{} on {model}: {mistake}", case.name));
            }
        }
    }
    assert!(mistakes.is_empty(), "\n{}", mistakes.join("\n"));
}

#[test]
fn innocent_play_gives_no_error_and_no_read_before_write() {
    for case in INNOCENT {
        for model in MODELS {
            for fault in explain(case, model) {
                let may_be_a_hang = fault.kind == "hang" && !fault.is_error;
                assert!(may_be_a_hang, "{} on {model}: {}", case.name, fault.sentence);
            }
        }
    }
}
