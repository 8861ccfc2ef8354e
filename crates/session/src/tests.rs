use std::sync::Arc;

use framestep_demo::{HEALTHY, SLOW, WINNING_ROUTE};
use framestep_gameboy::{Boot, Rom};
use framestep_symbols::{Expression, SymbolFile, Symbols};
use framestep_types::{Buttons, Input, Location, Model, sample_offsets};

use crate::*;

fn game() -> Game {
    let files = [("demo.noi", HEALTHY.noi), ("demo.cdb", HEALTHY.cdb)];
    let files = files.map(|(name, bytes)| SymbolFile { name: name.into(), bytes: bytes.into() });
    Game {
        rom: Arc::new(Rom::new(HEALTHY.rom.into()).unwrap()),
        symbols: Arc::new(Symbols::parse(&files).unwrap()),
    }
}

fn step(route: &str) -> Step {
    Step::of(Input::parse_list(route).unwrap())
}

fn try_run(session: &Session, command: Command) -> Result<Effect, CommandError> {
    complete(session.execute(command, |_| None))
}

fn play(session: &Session, step: Step) -> Effect {
    try_run(session, Command::Step(Box::new(step))).unwrap()
}

fn at_title() -> Session {
    play(&Session::boot(&game(), Boot::fresh(Model::Cgb), Vec::new()).unwrap(), step("none:120"))
        .session
}

fn with_task(task: TaskSpec) -> Session {
    try_run(&at_title(), Command::BeginTask(task)).unwrap().session
}

fn collect_coins() -> TaskSpec {
    TaskSpec {
        name: "coins".into(),
        instructions: String::new(),
        allowed: Buttons::ALL,
        frame_budget: None,
        score: Some("score".into()),
        reward: None,
        done: None,
        allow_describe: false,
        silence: None,
    }
}

#[test]
fn a_step_stopped_at_any_frame_equals_one_that_asked_for_just_that_many() {
    let (start, inputs) = (at_title(), Input::parse_list(WINNING_ROUTE).unwrap());
    for frames in [0, 1, 63, 64, 65, 200] {
        let step = Step {
            samples: sample_offsets(Input::total_frames(&inputs), 1),
            ..Step::of(inputs.clone())
        };
        let cancel =
            |progress: Progress| (progress.frames == frames).then_some(StopReason::Cancelled);
        let stopped = complete(start.execute(Command::Step(Box::new(step)), cancel)).unwrap();
        let exact = play(&start, Step::of(Input::window(&inputs, 0, frames)));

        assert_eq!(
            (stopped.receipt.stop, stopped.receipt.advanced),
            (StopReason::Cancelled, frames)
        );
        assert_eq!(stopped.entry, exact.entry);
        assert_eq!(stopped.session.keyframe(), exact.session.keyframe());
        assert_eq!(*stopped.screens[0], *exact.session.machine().screen());
    }
}

#[test]
fn a_condition_stops_on_the_first_frame_on_which_it_holds() {
    let start = at_title();
    let until = Expression::parse("coins >= 1", start.symbols()).unwrap();
    let met = play(&start, Step { until: Some(until.clone()), ..step(WINNING_ROUTE) });
    assert_eq!(met.receipt.stop, StopReason::ConditionMet);

    let shorter = Input::window(met.entry.action.inputs(), 0, met.receipt.advanced - 1);
    assert_eq!(
        play(&start, Step { until: Some(until), ..Step::of(shorter) }).receipt.stop,
        StopReason::Completed
    );
}

#[test]
fn a_keyframe_inside_a_step_resumes_to_the_same_end() {
    let start = with_task(TaskSpec { score: Some("distinct(player_x)".into()), ..collect_coins() });
    let whole = play(&start, Step { keyframe_at: Some(300), ..step(WINNING_ROUTE) });
    let state = State::decode(&whole.keyframes[0].state.encode()).unwrap();

    let rest = Input::window(whole.entry.action.inputs(), 300, u64::MAX);
    let resumed = play(&Session::resume(&game(), &state).unwrap(), Step::of(rest));

    assert_eq!(resumed.session.keyframe().differences(&whole.session.keyframe(), true), [""; 0]);
    assert!(whole.entry.progress.unwrap().score > 100.0);
}

#[test]
fn a_task_enforces_its_buttons_and_its_budget() {
    let allowed = "start+right".parse().unwrap();
    let start = with_task(TaskSpec { allowed, frame_budget: Some(50), ..collect_coins() });
    let refusal = |session, route| try_run(session, Command::Step(Box::new(step(route)))).err();
    assert!(matches!(refusal(&start, "right:1 a:1"), Some(CommandError::ButtonNotAllowed { .. })));

    let spent = play(&start, step("start:2 right:100"));
    assert_eq!((spent.receipt.stop, spent.receipt.advanced), (StopReason::BudgetSpent, 50));
    assert!(matches!(refusal(&spent.session, "right:1"), Some(CommandError::BudgetSpent(50))));
}

#[test]
fn reward_is_the_change_in_score_and_a_restore_begins_the_task_again() {
    let start = with_task(TaskSpec { done: Some("coins >= 2".into()), ..collect_coins() });
    let won = play(&start, step(WINNING_ROUTE));
    assert_eq!(won.receipt.stop, StopReason::TaskDone);
    assert!(won.receipt.reward > 0.0 && won.receipt.reward == won.entry.progress.unwrap().score);

    let saved = Arc::new(Saved::load(start.checkpoint().encode(), &game().rom).unwrap());
    let again = try_run(&won.session, Command::Restore { saved, from_entry: None }).unwrap();
    assert_eq!(again.session.keyframe(), start.keyframe());
}

#[test]
fn a_poke_that_leaves_ram_is_refused() {
    let poke = |address| {
        try_run(&at_title(), Command::Poke { at: Location { bank: 0, address }, bytes: vec![1, 2] })
    };
    assert!(poke(0xC800).is_ok());
    assert!(poke(0xFFFF).is_err() && poke(0x7FFF).is_err());
}

#[test]
fn a_state_that_another_release_packed_comes_back_as_it_was_written() {
    let base = at_title().checkpoint().encode();
    let cbor_of = |file: &[u8]| zstd::decode_all(&file[32..]).unwrap();
    let mut written = cbor_of(&base);
    // The map gets one more entry, `old: null`.
    written[0] += 1;
    written.extend_from_slice(b"\x63old\xF6");
    let packed = zstd::bulk::compress(&written, 1).unwrap();

    let file = State::unpack_file(&packed, &base).unwrap();

    assert_eq!(cbor_of(&file), written);
    assert_eq!(State::decode(&file).unwrap(), State::decode(&base).unwrap());
}

#[test]
fn a_damaged_or_foreign_state_is_named() {
    let file = at_title().checkpoint().encode();
    let edited = |at: usize, byte: u8| [&file[..at], &[byte], &file[at + 1..]].concat();
    assert!(matches!(State::decode(b"PK\x03\x04"), Err(StateError::Foreign)));
    assert!(matches!(State::decode(&file[..20]), Err(StateError::Cut { .. })));
    assert!(matches!(State::decode(&file[..file.len() - 1]), Err(StateError::Cut { .. })));
    assert!(matches!(State::decode(&edited(8, 3)), Err(StateError::Newer(3))));
    assert!(matches!(State::decode(&edited(15, 0x7F)), Err(StateError::TooLarge)));
    assert!(matches!(State::decode(&edited(100, !file[100])), Err(StateError::Checksum)));
    let other = Arc::new(Rom::new(SLOW.rom.into()).unwrap());
    assert!(matches!(Saved::load(file, &other), Err(CommandError::OtherRom { .. })));
}

#[test]
fn a_step_stops_on_each_frame_with_an_error_only_if_asked() {
    // Turns the LCD off in the middle of the picture, and on again, after every third VBlank.
    #[rustfmt::skip]
    let code = [
        0x3E, 0x01, 0xE0, 0xFF, 0x06, 0x03,             // wake on VBlank; ld b,3
        0xAF, 0xE0, 0x0F, 0x76, 0x00, 0x05, 0x20, 0xF8, // halt b times
        0xF0, 0x44, 0xFE, 0x20, 0x20, 0xFA,             // wait for line 32
        0xAF, 0xE0, 0x40, 0x3E, 0x91, 0xE0, 0x40, 0x18, 0xE3,
    ];
    let mut image = vec![0; 0x8000];
    image[0x100..][..code.len()].copy_from_slice(&code);
    let game = Game { rom: Arc::new(Rom::new(image).unwrap()), symbols: Arc::default() };
    let start = Session::boot(&game, Boot::fresh(Model::Dmg), Vec::new()).unwrap();
    let stopping = || Step { stop_on_error: true, ..step("none:20") };

    let first = play(&start, stopping());
    let second = play(&first.session, stopping());

    for stopped in [&first, &second] {
        assert_eq!(stopped.receipt.stop, StopReason::Error);
        assert_eq!(stopped.receipt.errors[0].first_frame, stopped.session.frame());
    }
    assert_eq!(first.entry, play(&start, Step::of(first.entry.action.inputs().into())).entry);
    assert_eq!(play(&start, step("none:20")).receipt.stop, StopReason::Completed);
}
