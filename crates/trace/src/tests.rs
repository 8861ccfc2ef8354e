use framestep_types::{Buttons, Digest, Input};
use serde_json::{Value, json};

use crate::{controls::Controls, profile::Profile, *};

const TIMED_PRESS: &str = include_str!("../fixtures/timed-press.jsonl");
const MISMATCH: &str = include_str!("../fixtures/mismatch.jsonl");
const MALFORMED: &str = include_str!("../fixtures/malformed.jsonl");
const LEGACY: &str = include_str!("../fixtures/legacy.jsonl");

fn place(verdict: &Verdict) -> (Outcome, Option<u64>, Option<u64>) {
    (verdict.result, verdict.line, verdict.event)
}

fn lines(records: &[Value]) -> Vec<u8> {
    records.iter().flat_map(|record| format!("{record}\n").into_bytes()).collect()
}

/// A log of commands, each given with the paths that it changes, so that no rule under test builds it.
fn log(profile: &str, commands: Value) -> Vec<Value> {
    let mut state = Controls::initial(Profile::named(profile).unwrap()).to_json();
    let record = |step: &Value| {
        let before = state.clone();
        for (path, value) in step[1].as_object().unwrap() {
            *path.split('.').fold(&mut state, |at, name| &mut at[name]) = value.clone();
        }
        json!({ "type": "command", "timestamp": step[2], "controllerId": "pad", "profile": profile,
            "command": step[0], "stateBefore": before, "stateAfter": state })
    };
    commands.as_array().unwrap().iter().map(record).collect()
}

#[track_caller]
fn verifies(profile: &str, commands: Value) {
    let records = log(profile, commands);
    let verdict = verify(&lines(&records)[..]);
    assert_eq!(
        (verdict.result, verdict.verified_commands),
        (Outcome::Verified, records.len() as u64),
        "{verdict}"
    );
}

#[test]
fn a_timed_press_and_its_release_are_two_events() {
    let verdict = verify(TIMED_PRESS.as_bytes());
    assert_eq!(
        (verdict.result, verdict.verified_commands, verdict.skipped_records),
        (Outcome::Verified, 3, 3)
    );
    let text = verdict.to_string();
    assert!(
        text.contains("Not compared: updatedAt, feedback, status") && text.contains("not delivery")
    );
}

#[test]
fn the_first_mismatch_names_its_place_and_every_path() {
    let verdict = json!(verify(MISMATCH.as_bytes()));
    assert_eq!(
        [&verdict["result"], &verdict["line"], &verdict["event"]],
        [&json!("mismatch"), &json!(3), &json!(2)]
    );
    assert_eq!(verdict["fields"], json!(["buttons.A", "sticks.left.x"]));
    assert_eq!(
        verdict["differences"][1],
        json!({ "path": "sticks.left.x", "expected": 0, "actual": 0.5 })
    );
}

#[test]
fn a_malformed_line_is_named_with_its_cause() {
    assert_eq!(place(&verify(MALFORMED.as_bytes())), (Outcome::Malformed, Some(3), Some(3)));
    let (long, deep) = (" ".repeat(MAX_LINE_BYTES + 1), "{\"a\":".repeat(10_000));
    for (line, cause) in [
        ("{\"type\":", "bad JSON at column 8"),
        ("7", "not a JSON object"),
        ("{}", "no \"type\""),
        ("{\"type\":\"poke\"}", "unknown record type \"poke\""),
        ("{\"type\":7}", "unknown record type 7"),
        (&long, "over the limit"),
        (&deep, "recursion limit"),
    ] {
        let verdict = verify(format!("\n{line}\n").as_bytes());
        assert_eq!(place(&verdict), (Outcome::Malformed, Some(2), Some(1)));
        assert!(verdict.to_string().contains(cause), "{verdict}");
    }
}

#[test]
fn a_trace_saved_as_an_array_is_named_however_it_is_laid_out() {
    let records: Vec<Value> = TIMED_PRESS.lines().map(|line| line.parse().unwrap()).collect();
    let long = Value::from([&records[..]; 200].concat()).to_string();
    assert!(long.len() > MAX_LINE_BYTES);
    let array = Value::from(records);
    for text in [array.to_string(), format!("\u{FEFF}\r\n{array:#}"), long] {
        let verdict = verify(text.as_bytes());
        assert_eq!(verdict.result, Outcome::Malformed);
        assert!(verdict.to_string().contains("JSON array"), "{verdict}");
        assert!(read_route(text.as_bytes()).unwrap_err().reason.contains("jq -c"));
    }
}

#[test]
fn a_line_without_end_is_refused_at_the_limit() {
    let verdict = verify(std::io::BufReader::new(std::io::repeat(b'x')));
    assert_eq!(place(&verdict), (Outcome::Malformed, Some(1), Some(1)));
}

#[test]
fn a_legacy_event_is_unverifiable_and_the_run_goes_on() {
    let verdict = verify(LEGACY.as_bytes());
    assert_eq!(place(&verdict), (Outcome::Unverifiable, Some(2), Some(2)));
    assert_eq!(
        (verdict.reason.as_deref(), verdict.verified_commands),
        (Some("stateBefore is missing"), 1)
    );
    assert_eq!(verify([LEGACY, MISMATCH].concat().as_bytes()).result, Outcome::Mismatch);
}

#[test]
fn a_file_with_no_command_is_unverifiable_and_cannot_be_played() {
    for text in ["", "\r\n\n", "{\"type\":\"annotation\",\"label\":\"x\"}"] {
        assert_eq!(place(&verify(text.as_bytes())), (Outcome::Unverifiable, None, None));
        assert!(read_route(text.as_bytes()).unwrap_err().reason.contains("no command"));
    }
}

#[test]
fn what_cannot_be_judged_says_why() {
    let check = |edit: &dyn Fn(&mut Value), words: &str| {
        let mut records = log("xbox", json!([[{ "type": "neutral" }, {}]]));
        edit(&mut records[0]);
        let verdict = verify(&lines(&records)[..]);
        assert!(
            verdict.result == Outcome::Unverifiable && verdict.to_string().contains(words),
            "{verdict}"
        );
    };
    for (command, words) in [
        (json!({ "type": "rumble" }), "unsupported command \"rumble\""),
        (json!({ "type": "combo", "buttons": ["A"] }), "unsupported command \"combo\""),
        (json!({ "type": "press" }), "command.button is missing"),
        (json!({ "type": "press", "button": "a" }), "no button \"a\""),
        (json!({ "type": "press", "button": "A", "durationMs": "9" }), "expected a number"),
        (json!({ "type": "setButton", "button": "A" }), "command.pressed is missing"),
        (json!({ "type": "trigger", "trigger": "A", "value": 1 }), "no trigger \"A\""),
        (json!({ "type": "stick", "stick": "LEFT", "x": 0, "y": null }), "command.y is missing"),
        (json!({ "type": "dpad", "direction": "NEUTRAL" }), "not a direction"),
        (json!({ "type": "touchpad" }), "no touchpad"),
        (json!({ "type": "setState", "state": { "motion": {} } }), "no motion"),
        (
            json!({ "type": "setState", "state": { "buttons": { "A": 1 } } }),
            "command.state.buttons.A",
        ),
        (json!({ "type": "wait" }), "command.ms is missing"),
    ] {
        check(&|record| record["command"] = command.clone(), words);
    }
    check(&|record| record["profile"] = json!("wii"), "unsupported profile \"wii\"");
    check(&|record| record["stateAfter"] = Value::Null, "stateAfter is missing");
    check(&|record| record["stateAfter"]["dpad"] = json!({}), "stateAfter.dpad: missing field");
    check(
        &|record| record["stateBefore"]["buttons"] = json!({ "A": false }),
        "buttons.B is missing",
    );
}

#[test]
fn pressures_are_kept_and_zeroed_but_never_removed() {
    verifies(
        "xbox",
        json!([
            [{ "type": "press", "button": "A", "pressure": 0.4 }, { "buttons.A": true, "analogButtons.A": 0.4 }],
            [{ "type": "release", "button": "A" }, { "buttons.A": false, "analogButtons.A": 0 }],
            [{ "type": "press", "button": "A" }, { "buttons.A": true }],
            [{ "type": "release", "button": "B" }, {}],
            [{ "type": "press", "button": "LT" }, { "buttons.LT": true, "analogButtons.LT": 1 }],
            [{ "type": "setButton", "button": "LT", "pressed": false, "pressure": 1 }, { "buttons.LT": false, "analogButtons.LT": 0 }],
            [{ "type": "trigger", "trigger": "RT", "value": 7 }, { "buttons.RT": true, "analogButtons.RT": 1 }],
            [{ "type": "setTrigger", "trigger": "RT", "value": -1 }, { "buttons.RT": false, "analogButtons.RT": 0 }],
            [{ "type": "stick", "stick": "RIGHT", "x": -3, "y": 0.25 }, { "sticks.right": { "x": -1, "y": 0.25 } }],
            [{ "type": "setStatus", "status": { "battery": { "level": 0.5 } } }, { "status": "anything" }],
            [{ "type": "neutral" }, { "buttons.A": false, "sticks.right": { "x": -0.0, "y": 0 } }],
        ]),
    );
}

#[test]
fn dpad_adds_and_set_dpad_replaces() {
    verifies(
        "gameboy",
        json!([
            [{ "type": "press", "button": "DPAD_UP" }, { "buttons.DPAD_UP": true, "dpad.up": true }],
            [{ "type": "dpad", "direction": "DOWN_LEFT" },
                { "buttons.DPAD_DOWN": true, "dpad.down": true, "buttons.DPAD_LEFT": true, "dpad.left": true }],
            [{ "type": "setDpad", "direction": "LEFT" },
                { "buttons.DPAD_DOWN": false, "dpad.down": false, "buttons.DPAD_UP": false, "dpad.up": false }],
            [{ "type": "setDpad", "direction": "NEUTRAL" }, { "buttons.DPAD_LEFT": false, "dpad.left": false }],
        ]),
    );
}

#[test]
fn touch_and_motion_commands_replace_what_the_rules_say() {
    let (tilt, still) = (json!({ "x": 9.8, "y": -20, "z": 0 }), json!({ "x": 0, "y": 0, "z": 0 }));
    verifies(
        "playstation",
        json!([
            [{ "type": "touchpad", "pressed": true, "contacts": [{ "id": 7, "x": 2, "y": 0.5, "active": false }, { "x": 0, "y": -1, "pressure": 0.5 }] },
                { "touchpad": { "pressed": true, "contacts": [
                    { "id": 7, "x": 1, "y": 0.5, "active": false, "pressure": 1 },
                    { "id": 1, "x": 0, "y": 0, "active": true, "pressure": 0.5 }] } }],
            [{ "type": "setState", "state": { "touchpad": { "pressed": false } } }, { "touchpad.pressed": false }],
            [{ "type": "touchpad", "pressed": true }, { "touchpad": { "pressed": true, "contacts": [] } }],
            [{ "type": "motion", "gyroscope": tilt }, { "motion.gyroscope": tilt }],
            [{ "type": "motion", "acceleration": still }, {}],
            [{ "type": "neutral" }, { "touchpad.pressed": false, "motion.gyroscope": still }],
        ]),
    );
}

#[test]
fn later_parts_of_a_patch_override_earlier_ones() {
    let patch = json!({ "dpad": "RIGHT", "triggers": { "ZL": 0 }, "sticks": { "LEFT": { "x": 1, "y": 0 } },
        "buttons": { "DPAD_UP": true, "ZL": true, "Y": { "pressed": true, "pressure": 0.5 } } });
    verifies(
        "switch",
        json!([[{ "type": "setState", "state": patch },
        { "buttons.Y": true, "analogButtons.Y": 0.5, "sticks.left.x": 1, "dpad.right": true, "buttons.DPAD_RIGHT": true }]]),
    );
}

#[test]
fn aliases_name_their_profiles_buttons() {
    for (profile, alias, button) in [
        ("playstation", "X", "CROSS"),
        ("generic-hid", "Y", "BUTTON_3"),
        ("keyboard-mouse", "X", "KEY_F"),
    ] {
        verifies(
            profile,
            json!([[{ "type": "press", "button": alias }, { format!("buttons.{button}"): true }]]),
        );
    }
    verifies(
        "keyboard-mouse",
        json!([[{ "type": "trigger", "trigger": "RT", "value": 0.5 },
        { "buttons.MOUSE_LEFT": true, "analogButtons.MOUSE_LEFT": 0.5 }]]),
    );
}

#[test]
fn a_triggers_map_is_compared_where_a_state_has_one() {
    let pull = |value: f64, map: Value| {
        json!([{ "type": "setTrigger", "trigger": "LT", "value": value },
        { "buttons.LT": true, "analogButtons.LT": value, "triggers": map }])
    };
    verifies(
        "xbox",
        json!([
            pull(0.5, json!({ "LT": 0.5 })),
            pull(0.7, json!({ "LT": 0.7 })),
            pull(1.0, Value::Null)
        ]),
    );
    let stale = log("xbox", json!([pull(0.5, json!({ "LT": 0 }))]));
    assert_eq!(verify(&lines(&stale)[..]).fields, ["triggers.LT"]);
}

#[test]
fn a_removed_or_moved_line_is_a_mismatch() {
    let all: Vec<_> = TIMED_PRESS.lines().collect();
    let of = |order: &[usize]| {
        verify(order.iter().map(|&n| all[n]).collect::<Vec<_>>().join("\n").as_bytes())
    };
    for (order, line) in [(&[0, 3][..], 2), (&[0, 3, 1], 2), (&[1, 4], 2), (&[0, 1, 1], 3)] {
        let verdict = of(order);
        assert_eq!(
            (verdict.line, &verdict.fields[..]),
            (Some(line), &["buttons.A".to_owned()][..])
        );
    }
    assert_eq!(of(&[1, 0, 1]).result, Outcome::Verified, "a state record sets the known state");
}

#[test]
fn each_controller_has_its_own_continuity_up_to_a_limit() {
    let press =
        log("xbox", json!([[{ "type": "press", "button": "A" }, { "buttons.A": true }]])).remove(0);
    let by = |id: usize| {
        let mut record = press.clone();
        record["controllerId"] = json!(id.to_string());
        record
    };
    let verdict = verify(&lines(&(0..=MAX_CONTROLLERS).map(by).collect::<Vec<_>>())[..]);
    assert_eq!(
        (verdict.result, verdict.line),
        (Outcome::Malformed, Some(MAX_CONTROLLERS as u64 + 1))
    );
    let route = read_route(
        &lines(&[by(0), by(1)].map(|mut r| {
            r["frame"] = json!(0);
            r
        }))[..],
    )
    .unwrap();
    assert_eq!(Vec::from_iter(route.ignored), ["controller \"1\""]);
}

#[test]
fn a_trace_saved_on_windows_reads_the_same() {
    for clean in [TIMED_PRESS, MISMATCH, MALFORMED, LEGACY] {
        let saved = format!("\u{FEFF}{}", clean.trim_end().replace('\n', "\r\n"));
        let utf16: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [saved.as_bytes(), &utf16] {
            assert_eq!(verify(bytes), verify(clean.as_bytes()));
            assert_eq!(read_route(bytes), read_route(clean.as_bytes()));
        }
    }
}

#[test]
fn an_exported_route_verifies_and_reads_back_exactly() {
    let mut seed = 7_u64;
    let mut pick = |count: u64| {
        seed = seed.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
        (seed >> 40) % count
    };
    for length in 0..40 {
        let start_frame = pick(3) * 120;
        let step = |_| match pick(5) {
            0 => RouteStep::Mark("\"boss\"\n日本".into()),
            kind => RouteStep::Input {
                input: Input {
                    buttons: Buttons::from_bits([0, 0x11, pick(256) as u8][pick(3) as usize]),
                    frames: [1, 2, 24, 9000][pick(4) as usize],
                },
                screen_digest: (kind > 2).then(|| Digest::of(&pick(99).to_be_bytes())),
            },
        };
        let route =
            Route { start_frame, steps: (0..length).map(step).collect(), ..Route::default() };
        let mut file = Vec::new();
        export(&route, &mut file).unwrap();
        assert_eq!(verify(&file[..]).result, Outcome::Verified);
        assert_eq!(read_route(&file[..]), Ok(route));
    }
}

fn played(file: &[u8]) -> String {
    let text = |step| match step {
        RouteStep::Input { input, .. } => input.to_string(),
        RouteStep::Mark(label) => format!("@{label}"),
    };
    read_route(file).unwrap().steps.into_iter().map(text).collect::<Vec<_>>().join(" ")
}

#[test]
fn timestamps_become_frames_with_or_without_states() {
    assert_eq!(played(TIMED_PRESS.as_bytes()), "none:15 a:30 @airborne a:60 none:14");
    assert_eq!(played(LEGACY.as_bytes()), "none:15 a:90 none:1");
    let in_seconds = LEGACY.replace("1790000000000", "1790000000");
    assert!(read_route(in_seconds.as_bytes()).unwrap_err().reason.contains("looks like seconds"));
}

#[test]
fn face_buttons_play_by_position_and_no_tap_is_lost() {
    let set = |button: &str, pressed: bool, at: u32| json!([{ "type": "setButton", "button": button, "pressed": pressed }, { format!("buttons.{button}"): pressed }, at]);
    let file = lines(&log(
        "switch",
        json!([
            set("B", true, 0),
            set("B", false, 1),
            set("B", true, 2),
            set("A", true, 1000),
            set("X", true, 900),
            set("PLUS", true, 100_000),
        ]),
    ));
    assert_eq!(played(&file), "a:1 none:1 a:58 a+b:3600 a+b:2313 a+b+start:1");
    assert_eq!(Vec::from_iter(read_route(&file[..]).unwrap().ignored), ["button X"]);
}

#[test]
fn a_route_whose_time_makes_no_sense_is_refused_at_its_line() {
    for (second, words) in [
        (json!({ "frame": 4 }), "frame 4 comes after frame 5"),
        (json!({ "frame": 5.5 }), "expected a whole number"),
        (json!({ "timestamp": 1e300 }), "over the limit"),
        (json!({}), "neither frame nor timestamp"),
    ] {
        let records = [json!({ "frame": 5, "timestamp": 0 }), second].map(|mut record| {
            record["type"] = json!("command");
            record["profile"] = json!("gameboy");
            record["command"] = json!({ "type": "neutral" });
            record
        });
        let error = read_route(&lines(&records)[..]).unwrap_err();
        assert!(error.line == 2 && error.reason.contains(words), "{error}");
    }
}
