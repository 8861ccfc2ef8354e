use framestep_demo::{HEALTHY, WINNING_ROUTE};
use serde_json::json;

use super::*;

fn texts(seen: &Observations) -> Vec<&str> {
    seen.events.iter().map(|event| event.text.as_str()).collect()
}

fn serial(text: &str) -> Vec<u8> {
    text.bytes().flat_map(|byte| [0x3E, byte, 0xE0, 0x01, 0x3E, 0x81, 0xE0, 0x02]).collect()
}

#[test]
fn messages_and_breakpoints_are_captured_with_their_frames() {
    let pointer = [0x52, 0x18, 0x08, 0x64, 0x64, 0x01, 0x00, 0x00, 0x40, 0x01, 0x00];
    let main = [ENABLE_VBLANK, &message("first"), &[0x52], HALT, &pointer, HALT, &[0x40], SPIN];
    let seen = Game::with(&main, &[(0x4000, b"second\0")]).configured(&config(&[], false)).run(5);
    let events: Vec<_> =
        seen.events.iter().map(|event| (event.frame, event.source, event.text.as_str())).collect();
    assert_eq!(
        events,
        [
            (1, Source::Message, "first"),
            (2, Source::Message, "second"),
            (3, Source::Breakpoint, "Main+$24")
        ]
    );
}

#[test]
fn registers_and_memory_are_filled_in_and_the_rest_passes_through() {
    let text = message("%A% %hl% %(HL)% 100% %NOTHING% 5%-10% \x1b[2J");
    let seen = Game::of(&[COUNT, &[0x36, 7, 0x3E, 0x2A], &text, SPIN]).run(1);
    assert_eq!(texts(&seen), ["$2A $C000 $07 100% %NOTHING% 5%-10% \\x1B[2J"]);
}

#[test]
fn the_expressions_of_bgb_and_emulicious_are_filled_in() {
    // ld (hl),7; ld a,$2A; ld bc,$0102; ld de,$0304; or a; scf
    let set_up = [0x36, 7, 0x3E, 0x2A, 0x01, 2, 1, 0x11, 4, 3, 0xB7, 0x37];
    for (written, filled) in [
        ("%ALLREGS%", "AF=$2A10 BC=$0102 DE=$0304 HL=$C000 SP=$FFFE PC=$0160"),
        ("%A+1% %B-C% %de*$10/16% %(HL+0)% %($BFFF+B)%", "$2B -$01 $304 $07 $07"),
        ("%ZERO% %CY% %IME% %A=42%", "0 1 0 1"),
        ("%($C000)>6%more than %B%;no; %Z%zero;not zero;.", "more than $01 not zero."),
        ("%SRAMBANK% %VRAMBANK% %WRAMBANK%", "$00 $00 $01"),
        ("%A+% %(% %é% 50% A 20%", "%A+% %(% %é% 50% A 20%"),
    ] {
        assert_eq!(texts(&Game::of(&[COUNT, &set_up, &message(written), SPIN]).run(1)), [filled]);
    }
}

/// GBDK's own example says that `EMU_PROFILE_BEGIN` and `END` around a `nop` print 2.
#[test]
fn clocks_count_half_cycles_from_the_last_zeroclks_even_one_past_the_cap() {
    let (begin, end) = (message("begin%ZEROCLKS%"), message("@took n=%-8+LASTCLKS%"));
    let game = Game::of(&[&begin, &[0], &end, SPIN]);
    assert_eq!(texts(&game.clone().run(1)), ["begin", "n=$02"]);
    assert_eq!(texts(&game.clone().configured(&config(&[], false)).run(1)), ["begin", "n=$02"]);
    assert_eq!(texts(&game.under_version(1).run(1)), ["begin%ZEROCLKS%", "n=%-8+LASTCLKS%"]);

    let seen = Game::of(&[&message("x").repeat(40), &begin, &[0; 5], &end, SPIN]).run(1);
    assert_eq!(seen.events.last().unwrap().data["n"], 10);

    let clocks = message("@at total=%TOTALCLKS% left=%CLKS2VBLANK%");
    let seen = Game::of(&[ENABLE_VBLANK, &forever(&[HALT, &clocks])]).run(3);
    let [first, second] = [0, 1].map(|index| &seen.events[index].data);
    assert_eq!(second["total"].as_i64().unwrap() - first["total"].as_i64().unwrap(), 35_112);
    assert!((35_050..35_112).contains(&first["left"].as_i64().unwrap()), "{first:?}");
}

#[test]
fn printf_takes_its_arguments_as_gbdk_packs_them() {
    let call = [0x21, 0x00, 0x10, 0x11, 0x00, 0x11, 0x52, 0x18, 0x04, 0x64, 0x64, 0x00, 0x02];
    let arguments = [0xFE, 0xFF, 0xFE, 0xFF, 0xAB, 0x00, b'!', 0, 0x00, 0x12, 0xFF, 0xFF, 0x0C];
    let data: [(usize, &[u8]); 3] = [
        (0x1000, b"%d %u %04x %c %s %hd %hu %hx %% %q%\0"),
        (0x1100, &arguments),
        (0x1200, b"hi\0"),
    ];
    assert_eq!(
        texts(&Game::with(&[&call, SPIN], &data).run(1)),
        ["-2 65534 00ab ! hi -1 255 c % %q%"]
    );
}

#[test]
fn a_line_that_starts_with_an_at_sign_is_an_event_a_mark_or_a_verdict() {
    let lines = [
        "@death wave=3 by=\"big rat\" hp=$1F",
        "@mark boss room",
        "@pass",
        "@fail no key",
        "@ alone",
    ];
    let seen = Game::of(&[&lines.map(message).concat(), SPIN]).run(1);
    let events: Vec<_> =
        seen.events.iter().map(|event| (event.kind, event.name.as_str())).collect();
    use EventKind::*;
    assert_eq!(
        events,
        [(Event, "death"), (Mark, "mark"), (Pass, "pass"), (Fail, "fail"), (Log, "log")]
    );
    assert_eq!(json!(seen.events[0].data), json!({"wave": 3, "by": "big rat", "hp": 31}));
    assert_eq!(texts(&seen)[1..], ["boss room", "", "no key", "@ alone"]);
}

#[test]
fn a_serial_line_ends_at_a_newline_or_after_a_silence() {
    let seen = Game::of(&[&serial("@pass\r\nrest"), SPIN]).run(40);
    let events: Vec<_> =
        seen.events.iter().map(|event| (event.frame, event.kind, event.source)).collect();
    assert_eq!(
        events,
        [(1, EventKind::Pass, Source::Serial), (31, EventKind::Log, Source::Serial)]
    );
}

#[test]
fn a_flood_is_capped_and_counted_and_does_not_hide_a_verdict() {
    let hundred_lines = [&[0x06, 100][..], &message("x"), &[0x05, 0x20, 0xF5]].concat();
    let seen = Game::of(&[ENABLE_VBLANK, HALT, &hundred_lines, &message("@fail"), SPIN]).run(2);
    assert_eq!(
        (seen.events.len(), seen.dropped.events, seen.events[32].kind),
        (33, 68, EventKind::Fail)
    );
}

#[test]
fn conditions_count_what_is_past_the_cap_except_under_version_1() {
    let game = Game::of(&[&message("@hit").repeat(40), &[0x40; 20], SPIN]);
    assert_eq!(game.clone().until("event('hit') == 40 && event('breakpoint') == 20"), Some(1));
    assert_eq!(
        game.under_version(1).until("event('hit') == 32 && event('breakpoint') == 8"),
        Some(1)
    );
}

#[test]
fn a_tally_says_how_many_events_came_too_fast_to_read() {
    let mut game = Game::of(&[&forever(&[&[0x40; 100]])]);
    let filter = |data: serde_json::Value| EventFilter::Named {
        name: "breakpoint".into(),
        data: data.as_object().unwrap().clone(),
    };
    let mut tallier = Tallier::new(vec![filter(json!({})), filter(json!({"location": "nowhere"}))]);
    let (machine, mut out) = (&mut game.machine, Observations::default());
    game.monitor.run_tallied_frame(machine, 1, false, &mut [], &mut out, Some(&mut tallier));

    let (counts, all) = (tallier.finish().counts, out.events.len() as u64 + out.dropped.events);
    assert_eq!((counts[0].count, counts[0].unread), (all, 0));
    assert_eq!((counts[1].count, counts[1].unread), (0, all - 8 - 8192));
}

#[test]
fn a_watch_captures_every_hit_in_order_and_changes_nothing() {
    // The helper's value lives for a few cycles only.
    let frame = forever(&[
        HALT,
        COUNT,
        &[0x7E, 0xEA, 0x01, 0xC0, 0xCD, 0x00, 0x03, 0xAF, 0xEA, 0x01, 0xC0],
    ]);
    let mut plain =
        Game::with(&[&[0xAF, 0xEA, 0x00, 0xC0], ENABLE_VBLANK, &frame], &[(0x300, &[0xC9])]);
    let mut watched = plain.clone().configured(&config(&["say=@Helper,$C001,cpu.hl"], false));
    let seen = watched.run(601);
    plain.run(601);
    assert_eq!(seen.events.len(), 600);
    for (event, hit) in seen.events.iter().zip(1u64..) {
        assert_eq!(
            (event.frame, json!(event.data)),
            (hit + 1, json!({"$C001": hit % 256, "cpu.hl": 0xC000}))
        );
    }
    assert_eq!(watched.machine.state_digests(), plain.machine.state_digests());
}

#[test]
fn the_demo_game_tells_its_story_and_a_watch_adds_to_it() {
    let seen = Game::demo(HEALTHY, Model::Cgb)
        .configured(&config(&["section,lives"], false))
        .play(WINNING_ROUTE);
    let of_kind = |kind| seen.events.iter().filter(move |event| event.kind == kind);
    assert_eq!(
        of_kind(EventKind::Mark).map(|mark| &mark.text).collect::<Vec<_>>(),
        ["meadow", "orchard", "brambles"]
    );
    assert_eq!(of_kind(EventKind::Pass).count(), 1);
    let change = seen.events.iter().find(|event| event.name == "section").unwrap();
    assert_eq!(json!(change.data), json!({"from": 0, "to": 1, "lives": 3}));
}

#[test]
fn running_until_a_symbol_twice_makes_progress() {
    let frame = forever(&[HALT, HALT, HALT, &[0xCD, 0x00, 0x03]]);
    let mut game = Game::with(&[ENABLE_VBLANK, &frame], &[(0x300, &[0xC9])]);
    assert_eq!([game.until("reached(Helper)"), game.until("reached(Helper)")], [Some(4), Some(3)]);
    assert_eq!(game.until("reached(Helper) == 2"), Some(6));
}

#[test]
fn conditions_see_events_variables_and_the_screen() {
    let mut game = Game::demo(HEALTHY, Model::Dmg);
    game.machine.set_buttons("right".parse().unwrap());
    assert!(game.until("event('death') && lives == 2").is_some());
    assert_eq!(game.until("screen_stable(30)"), None);
    assert_eq!(Game::of(&[SPIN]).until("frames() > 3 && screen_stable(3)"), Some(4));
}

#[test]
fn it_is_told_whether_the_pad_was_read() {
    assert!(!Game::of(&[SPIN]).play("a:2 none:2").pad_read);
    assert!(Game::of(&[&forever(&[&[0xF0, 0x00]])]).play("a:2").pad_read);
}

#[test]
fn a_watch_is_written_on_one_line() {
    let cases = [
        ("wHp:u16", "wHp=wHp:u16"),
        ("01:D000", "01:D000=01:D000"),
        (" say = @Print, a:text8, cpu.hl", "say=@Print,a:text8,cpu.hl"),
    ];
    for (text, canonical) in cases {
        let watch: WatchSpec = text.parse().unwrap();
        assert_eq!((watch.to_string(), canonical.parse()), (canonical.into(), Ok(watch)));
    }
    for text in ["", "a=", "@", "hp,"] {
        assert!(text.parse::<WatchSpec>().unwrap_err().0.contains("[NAME=]@SYMBOL"), "{text}");
    }
}

#[test]
fn a_configuration_that_cannot_work_is_refused_with_the_cause() {
    let playtest = |config| MonitorConfig { playtest: Some(config), ..MonitorConfig::default() };
    let cases = [
        (config(&["wCuont"], false), "did you mean wCount"),
        (config(&["wCount,$C000:u8[1024]"], false), "1024 bytes"),
        (config(&["wCount"; 65], false), "64 at most"),
        (playtest(PlaytestConfig { sample_every: 0, ..Default::default() }), "1 to 3600"),
        (
            playtest(PlaytestConfig {
                counters: vec!["wCount:u8[2]".into()],
                ..Default::default()
            }),
            "single number",
        ),
    ];
    for (config, cause) in cases {
        let error =
            Monitor::new(Game::of(&[]).monitor.symbols().clone(), &config).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
