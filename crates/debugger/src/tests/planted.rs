//! The bugs that are planted in the demo, each of which must be traced to its own line.

use framestep_demo::{
    BUGS, SECRETS,
    bugs::{Case, INNOCENT, PLANTED},
    secrets,
};

use super::*;

const MODELS: [Model; 2] = [Model::Cgb, Model::Dmg];

fn explain(case: &Case, model: Model) -> Vec<v1::Fault> {
    faults(&demo(BUGS, model, &case.route()))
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
    for case in PLANTED {
        for model in MODELS {
            if let Err(mistake) = check(case, &explain(case, model)) {
                mistakes.push(format!("{} on {model}: {mistake}", case.name));
            }
        }
    }
    assert!(mistakes.is_empty(), "\n{}", mistakes.join("\n"));
}

#[test]
fn every_secret_crash_is_one_error_that_is_traced_to_its_function() {
    for secret in secrets::PLANTED.iter().filter(|secret| secret.stops_the_game()) {
        let faults = faults(&demo(SECRETS, Model::Cgb, &format!("{} none:200", secret.route())));
        let [fault] = &faults[..] else { panic!("{}: {faults:?}", secret.name) };
        assert_eq!((&*fault.kind, fault.is_error), (secret.kind, true), "{}", secret.name);
        let mut blamed = fault.cause.iter().chain(fault.cause_backtrace.get(1));
        assert!(blamed.any(|place| place.function == secret.function), "{}", fault.sentence);
    }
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

#[test]
fn without_symbols_the_same_instructions_are_named() {
    // Only symbols say where a function ends. Our assert has other words than GBDK's, and a stack
    // that runs over variables which are not in use shows later.
    let needs_symbols = |case: &&Case| matches!(case.kind, "ran_off" | "assert" | "stack_overflow");
    for case in PLANTED.iter().filter(|case| !needs_symbols(case)) {
        let cause = |faults: Vec<v1::Fault>| {
            let v1::Place { bank, address, .. } = faults[0].cause.clone().unwrap();
            (faults[0].kind.clone(), bank, address)
        };
        let bare = debugger(BUGS.rom, &[], Model::Cgb, &[&[step("none:120"), step(&case.route())]]);
        assert_eq!(cause(faults(&bare)), cause(explain(case, Model::Cgb)), "{}", case.name);
    }
}

#[test]
fn the_healthy_game_has_no_fault() {
    for model in MODELS {
        assert_eq!(
            faults(&demo(framestep_demo::HEALTHY, model, framestep_demo::WINNING_ROUTE)),
            []
        );
    }
}
