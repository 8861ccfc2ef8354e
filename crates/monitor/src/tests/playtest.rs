use framestep_demo::{HEALTHY, SLOW, WINNING_ROUTE};

use super::*;

/// Six frames after the start-up: `.` finished, `X` dropped, `_` LCD off.
fn pattern(mut game: Game) -> String {
    game.run(3);
    game.run(6).load.iter().map(|load| ['.', 'X', '_'][load.end() as usize]).collect()
}

fn busy_lines(mut game: Game) -> u32 {
    game.run(5).load[4].busy_lines()
}

/// Waits for the start of VBlank by reading LY.
const POLL: &[u8] = &[0xF0, 0x44, 0xFE, 144, 0x20, 0xFA];
/// Waits until VBlank's first line is over, so that `POLL` waits for the next.
const LEAVE_LINE: &[u8] = &[0xF0, 0x44, 0xFE, 144, 0x28, 0xFA];

#[test]
fn a_game_that_halts_or_spins_drops_a_frame_only_when_it_overruns() {
    for wait in [HALT, POLL] {
        let game = |turns| Game::of(&[ENABLE_VBLANK, &forever(&[wait, &work(turns)])]);
        assert_eq!(pattern(game(1800)), "......");
        assert_eq!(pattern(game(2500)), "X.X.X.");
        assert_eq!(busy_lines(game(1000)), 79);
    }
}

#[test]
fn a_countdown_counts_the_same_however_much_of_it_the_core_runs_at_once() {
    // Each overflow of the timer ends a slice, though it interrupts nothing.
    let play = |rounds: u8, [modulo, control]: [u8; 2]| {
        let timer = [0x3E, modulo, 0xE0, 0x06, 0x3E, control, 0xE0, 0x07];
        let frame = forever(&[HALT, &[0xCD, 0x00, 0x03].repeat(10)]);
        let countdown = [0x3E, rounds, 0x3D, 0x20, 0xFD, 0xC9];
        let mut game = Game::with(&[&timer, ENABLE_VBLANK, &frame], &[(0x300, &countdown)]);
        (game.run(5).load[4].busy_lines(), game.monitor.state())
    };
    // A short spin is work, and a long one is a wait.
    for (rounds, lines) in [(40, 14), (250, 2)] {
        let at_once = play(rounds, [0, 0]);
        assert_eq!(at_once.0, lines);
        for modulo in [0xF3, 0xFD, 0xFF] {
            assert_eq!(play(rounds, [modulo, 5]), at_once, "{rounds} rounds, TMA {modulo:X}");
        }
    }
}

#[test]
fn a_loop_that_works_and_then_spins_is_found_to_wait() {
    // B counts down to zero and stays there, until LY is 145.
    let settle = [0x06, 200, 0x78, 0xD6, 1, 0xCE, 0, 0x47, 0xF0, 0x44, 0xFE, 145, 0x20, 0xF4];
    let game = Game::of(&[&forever(&[&settle, &work(20)])]);
    assert_eq!(pattern(game.clone()), "......");
    assert!((24..=28).contains(&busy_lines(game.clone())), "{}", busy_lines(game));
}

#[test]
fn a_handler_that_runs_over_vblank_is_time_spent_but_no_dropped_frame() {
    // A timer at 64 Hz drifts across the display's frames, and works for a third of each period.
    let timer = [0x3E, 0xC0, 0xE0, 0x06, 0x3E, 4, 0xE0, 0x07, 0xE0, 0xFF, 0xFB];
    let handler = [&work(600)[..], &[0xD9]].concat();
    for wait in [&forever(&[HALT])[..], SPIN] {
        let mut game = Game::with(&[&timer, wait], &[(0x50, &handler)]);
        game.run(9);
        let load = game.run(60).load;
        assert!(load.iter().all(|load| load.end() == FrameEnd::Finished));
        // 47.5 lines, 64 times in a second of 59.7 frames.
        assert!((50..=51).contains(&(load.iter().map(|load| load.busy_lines()).sum::<u32>() / 60)));
    }
}

#[test]
fn a_handler_that_never_returns_does_not_hide_later_work() {
    let restart = [&[0x31, 0xFE, 0xFF][..], &work(2500), &[0xAF, 0xE0, 0x0F, 0xFB], HALT].concat();
    assert_eq!(pattern(Game::with(&[ENABLE_VBLANK, HALT], &[(0x40, &restart)])), "X.X.X.");
}

#[test]
fn time_with_the_lcd_off_is_apart() {
    assert_eq!(pattern(Game::of(&[POLL, &[0xAF, 0xE0, 0x40], SPIN])), "______");
}

#[test]
fn a_counter_or_a_symbol_can_stand_in_for_waiting() {
    for lag_rule in [LagRule::Counter("wCount".into()), LagRule::MainLoop("Helper".into())] {
        let playtest = Some(PlaytestConfig { lag_rule, ..Default::default() });
        let frame = forever(&[HALT, HALT, &[0xCD, 0x00, 0x03]]);
        let game = Game::with(&[ENABLE_VBLANK, &frame], &[(0x300, &[COUNT, &[0xC9]].concat())]);
        assert_eq!(
            pattern(game.configured(&MonitorConfig { playtest, watches: Vec::new() })),
            "X.X.X."
        );
    }
}

#[test]
fn the_healthy_demo_drops_no_frame_and_the_slow_one_does() {
    for model in [Model::Dmg, Model::Cgb] {
        let [healthy, slow] =
            [HEALTHY, SLOW].map(|build| Game::demo(build, model).play(WINNING_ROUTE));
        assert!(healthy.load.iter().all(|load| load.end() == FrameEnd::Finished));
        assert_eq!(healthy.errors, []);
        assert!(slow.load.iter().filter(|load| load.end() == FrameEnd::Dropped).count() > 20);
    }
}

#[test]
fn counters_are_those_of_one_game_frame() {
    let upload = [0x21, 0x00, 0x80, 0x22, 0x22, 0x22, 0xC5, 0xC5, 0xC5, 0xC1, 0xC1, 0xC1];
    let playtest =
        PlaytestConfig { sample_every: 10, counters: vec!["rLY".into()], ..Default::default() };
    let config = MonitorConfig { playtest: Some(playtest.clone()), watches: Vec::new() };
    let samples =
        Game::of(&[ENABLE_VBLANK, &forever(&[HALT, &upload])]).configured(&config).run(25).samples;
    assert_eq!(samples.iter().map(|sample| sample.frame).collect::<Vec<_>>(), [10, 20]);
    let counters: Vec<_> =
        samples[1].named(&playtest.counters).filter(|&(_, value)| value > 0).collect();
    assert_eq!(counters, [("stack_bytes", 6), ("vram_bytes", 3), ("interrupts", 1), ("rLY", 144)]);
}

#[test]
fn a_game_that_drops_every_frame_stays_within_a_recordings_samples() {
    let samples = Game::of(&[&forever(&[COUNT])]).run(3600).samples.len();
    assert!((400..=120 + 200 + 121).contains(&samples), "{samples}");
}

#[test]
fn each_runtime_error_is_one_entry_with_its_place() {
    use ErrorKind::*;
    let mid_screen = [0xF0, 0x41, 0xE6, 3, 0xFE, 3, 0x20, 0xF8];
    let cases: [(&[&[u8]], _, _, bool); 8] = [
        (&[&[0, 0xDD]], UndefinedOpcode, 0x151, true),
        (
            &[POLL, &[0xAF, 0xE0, 0x40, 0x21, 0xF0, 0x9F, 0x36, 0xE9, 0xC3, 0x00, 0x9F]],
            StrayExecution,
            0x9F00,
            true,
        ),
        (&[&[0, 0, 0xFF]], Rst38Loop, 0x152, true),
        (&[&mid_screen, &[0xAF, 0xE0, 0x40], SPIN], LcdOffOutsideVblank, 0x159, true),
        (&[&[0x31, 0x00, 0x40, 0xC5], SPIN], PushOutsideRam, 0x153, false),
        (&[&mid_screen, &[0xEA, 0x00, 0x80], SPIN], VramWriteBlocked, 0x158, false),
        (&[&mid_screen, &[0xEA, 0x00, 0xFE], SPIN], OamWriteBlocked, 0x158, false),
        (&[&[0xFA, 0x00, 0xA0], SPIN], CartridgeRamDisabled, 0x150, false),
    ];
    for (main, kind, address, always) in cases {
        let game = Game::with(main, &[(0x38, &[0xFF])]);
        let found = |mut game: Game| -> Vec<_> {
            game.run(4)
                .errors
                .iter()
                .filter(|error| error.kind == kind)
                .map(|error| error.location.address)
                .collect()
        };
        assert_eq!(
            found(game.clone().configured(&config(&[], false))).len(),
            usize::from(always),
            "{kind}"
        );
        assert_eq!(found(game), [address], "{kind}");
    }
}

#[test]
fn a_crash_is_one_error_however_long_it_lasts_and_whatever_it_overwrites() {
    let game = Game::with(&[&[0xC3, 0x00, 0x3F]], &[(0x38, &[0xFF]), (0x400, &[0xFF; 0x3C00])]);
    let (mut now, mut before) = (game.clone(), game.under_version(1));

    let errors = now.play("none:30 a:30").errors;
    let [error] = &errors[..] else { panic!("{errors:?}") };
    assert_eq!((error.kind, error.count, &error.symbol), (ErrorKind::Rst38Loop, 1, &None));
    assert_eq!(now.monitor.crash(), Some(Crash { location: error.location, frame: 1 }));

    let errors = before.run(60).errors;
    assert_eq!((errors[0].count, errors[0].symbol.as_deref()), (60, Some("Helper+$3C00")));
    assert!(errors.iter().map(|error| error.count).sum::<u64>() > 100_000);
    assert_eq!(before.monitor.crash(), None);
}

#[test]
fn errors_are_merged_with_a_count_a_first_frame_and_a_symbol() {
    let mut game = Game::of(&[ENABLE_VBLANK, &forever(&[HALT, &[0xFA, 0x00, 0xA0]])]);
    let errors = game.play("none:3 a:3").errors;
    assert_eq!(
        (errors.len(), errors[0].count, errors[0].first_frame, errors[0].level),
        (1, 5, 2, Level::Warning)
    );
    assert_eq!(
        errors[0].to_string(),
        "cartridge RAM was touched while disabled at 00:015A (Main+$A)"
    );
}

#[test]
fn a_routine_at_0038_and_code_in_ram_are_normal() {
    let in_wram = [0x3E, 0xC9, 0xEA, 0x00, 0xC0, 0xCD, 0x00, 0xC0];
    assert_eq!(Game::with(&[&in_wram, &[0xFF], SPIN], &[(0x38, &[0xC9])]).run(3).errors, []);
}

#[test]
fn the_profiler_gives_time_by_function_with_and_without_symbols() {
    let frame = forever(&[POLL, LEAVE_LINE, &work(100), &[0xCD, 0x00, 0x03]]);
    let game = Game::with(&[&frame], &[(0x300, &[&work(1000)[..], &[0xC9]].concat())]);
    for (symbols, names) in [
        (game.monitor.symbols().clone(), ["Helper", "Main"]),
        (Arc::default(), ["00:0300", "00:01xx"]),
    ] {
        let (mut profiler, mut machine) = (Profiler::new(symbols), game.machine.clone());
        (0..3).for_each(|_| profiler.run_frame(&mut machine));
        profiler.clear();
        profiler.run_frame(&mut machine);
        let functions = profiler.functions();
        let tenths = |ms: f64| (ms * 10.0).round() as u32;
        let times: Vec<_> = functions
            .iter()
            .map(|it| (&*it.name, tenths(it.self_ms), tenths(it.total_ms)))
            .collect();
        assert_eq!(times, [(names[0], 86, 86), (names[1], 10, 96)]);
    }
}
