use framestep_types::Digest;

use super::*;
use crate::{Expression, Happening, Happenings, History, MAX_DISTINCT_VALUES, MAX_NESTING};

fn expression(text: &str) -> Expression {
    Expression::parse(text, &parse(&[SYM, NOI, GLOBALS])).unwrap_or_else(|error| panic!("{error}"))
}

/// The values at the beginning and after each frame, as `wScore` takes the given values.
fn over(text: &str, scores: &[u8]) -> String {
    let (expression, mut ram) = (expression(text), Ram::default());
    let mut history = expression.begin(ram.set(0xC0A0, &scores[..1]), None);
    let mut values = vec![history.value().to_string()];
    for &score in &scores[1..] {
        // Storing the history between frames must change nothing.
        let stored: History =
            serde_json::from_str(&serde_json::to_string(&history).unwrap()).unwrap();
        assert!(stored == history && expression.accepts(&stored));
        expression.update(&mut history, ram.set(0xC0A0, &[score]), &Happenings::default());
        values.push(history.value().to_string());
    }
    values.join(" ")
}

#[test]
fn expressions_compute() {
    let mut ram = Ram::default();
    ram.set(0xC0A0, &[44, 1]).set(0xC100, &[1, 0, 7, 255, 9]).set(0xC526, &[3, 0x00, 0x41]);
    let cases = [
        ("wScore:u16 >= 300 && scene == \"scene_cave\"", "true"),
        ("1 + 2 * 3 - -4", "11"),
        ("wScore & 4 == 4", "true"),
        ("not wScore == 1 and true", "true"),
        ("7 / 2 + 1e-1", "3.6"),
        ("-7 // 2 * 10 + -7 % 2", "-39"),
        ("1 / 0 + 1 // 0 + 1 % 0 + sqrt(-1)", "0"),
        ("9223372036854775807 * 2 + 1", "9223372036854775807"),
        ("1 << 70 | 0b100 >> 1 ^ $10", "18"),
        ("$C0A0 + peek(address(wScore) + 1)", "45"),
        ("sum(wFlags..wFlagsEnd)", "263"),
        ("sum(wFlags..=wFlagsEnd, 2)", "17"),
        ("bits(wFlags:u8[4]) * 10 + bits(wScore)", "123"),
        ("count($C100..$C104)", "3"),
        ("max(1, 5, 2.5) + min(3, abs(-2)) + floor(1.9)", "8"),
        ("if(cpu.hl == 0x1234, 'yes', 'no')", "yes"),
        ("MAX_LIVES + STATE_JUMP", "45"),
    ];
    for (text, value) in cases {
        assert_eq!(expression(text).begin(&ram, None).value().to_string(), value, "{text}");
    }
}

#[test]
fn history_is_kept_frame_by_frame() {
    let cases = [
        ("previous(wScore)", "2 2 5 5 1"),
        ("delta(wScore)", "0 3 0 -4 1"),
        ("changed(wScore)", "false true false true true"),
        ("highest(wScore)", "2 5 5 5 5"),
        ("lowest(wScore) + initial(wScore)", "4 4 4 3 3"),
        ("distinct(wScore, scene)", "1 2 2 3 3"),
        ("total(wScore / 4)", "0 1.25 2.5 2.75 3.25"),
        ("ever(wScore == 5)", "false true true true true"),
        ("stable(wScore, 1)", "false false true false false"),
        ("held_for(wScore > 1, 2)", "false false true false false"),
        ("if(frames() == 4, highest(wScore), 0)", "0 0 0 0 5"),
    ];
    for (text, values) in cases {
        assert_eq!(over(text, &[2, 5, 5, 1, 2]), values, "{text}");
    }
}

#[test]
fn symbols_events_and_the_screen_count_from_the_beginning() {
    let counts = expression(
        "reached(Main.loop) * 100 + event('death') * 10 + mark('boss') + logged('low') + screen_stable(2)",
    );
    let (ram, screen) = (Ram::default(), Some(Digest::of(b"still")));
    let said = [Happening::Event("death"), Happening::Event("boss"), Happening::Log("hp low!")];
    let mut history = counts.begin(&ram, screen);
    let mut next = || {
        counts.update(
            &mut history,
            &ram,
            &Happenings { executed: &[(at(0, 0x160), 2)], said: &said, screen },
        );
        history.value().as_i64()
    };
    assert_eq!([next(), next()], [211, 423]);
    assert_eq!(
        (counts.addresses(), counts.needs_screen(), counts.reads_memory()),
        (&[at(0, 0x160)][..], true, true)
    );
    assert!(!expression("screen_stable(9) || event(x) || frames() > 3").reads_memory());
    assert!(!expression("wScore").accepts(&history));
}

#[test]
fn distinct_stops_at_its_limit() {
    let (frames, ram) = (expression("distinct(frames())"), Ram::default());
    let mut history = frames.begin(&ram, None);
    for _ in 0..MAX_DISTINCT_VALUES + 9 {
        frames.update(&mut history, &ram, &Happenings::default());
    }
    assert_eq!(history.value().as_i64(), MAX_DISTINCT_VALUES as i64);
}

#[test]
fn a_mistake_is_shown_with_a_caret_and_the_nearest_names() {
    let error = Expression::parse("1 < 2 && wScroe > 3", &parse(&[SYM])).unwrap_err();
    let shown = "at column 10: unknown name \"wScroe\"; did you mean wScore?\n  1 < 2 && wScroe > 3\n           ^^^^^^";
    assert_eq!(error.to_string(), shown);
}

#[test]
fn mistakes_and_limits_are_named() {
    let nested = |depth| format!("{}1{}", "(".repeat(depth), ")".repeat(depth));
    expression(&nested(MAX_NESTING));
    let cases = [
        ("", "value is expected"),
        ("wScore = 3", "write =="),
        ("(1", "expected )"),
        ("1 < wScore < 3", "do not chain"),
        ("scene == 3", "text with a number"),
        ("scene == 'scene_cav'", "did you mean scene_cave"),
        ("wScore:u16 == $C000", "0xC000 for the number"),
        ("higest(1)", "did you mean highest"),
        ("min(1)", "write min(x, y, ...)"),
        ("sum(wFlagsEnd..wFlags)", "backwards"),
        ("sum($C000..$E000) + sum(wFlags:u8[1])", "limit of 8192"),
        (&nested(MAX_NESTING + 1), "limit of 32"),
        (&"!".repeat(4000), "limit of 32"),
        (&"1+".repeat(3000), "limit of 4096"),
    ];
    for (text, part) in cases {
        let error = Expression::parse(text, &parse(&[SYM, NOI])).unwrap_err().to_string();
        assert!(error.contains(part), "{text}: {error}");
    }
}
