use serde_json::json;

use super::*;

#[test]
fn a_type_decides_how_bytes_are_read() {
    let (symbols, mut ram) = (parse(&[SYM]), Ram::default());
    ram.set(0xC0A0, &[0xFE, 0x81, 0x01, 0x23, 0x45]).set(0xC100, b"Hi\0x");
    let cases = [
        ("wScore", json!(254)),
        ("wScore:i8", json!(-2)),
        ("wScore:U16", json!(0x81FE)),
        ("wScore:u16be", json!(0xFE81)),
        ("wMoney:bcd3", json!(12345)),
        ("wMoney:bcd3le", json!(452301)),
        ("wScore:bit0", json!(0)),
        ("wScore[2]:u8[2]", json!([1, 0x23])),
        ("wFlags:text4", json!("Hi")),
        ("$C0A1:i8", json!(-127)),
        ("00:C0A0:u16", json!(0x81FE)),
    ];
    for (name, value) in cases {
        assert_eq!(symbols.variable(name).unwrap().read(&ram).value, value, "{name}");
    }
    let untyped = symbols.variable("wScore").unwrap().read(&ram);
    assert_eq!((untyped.default_type, &*untyped.type_name, untyped.signed), (true, "u8", Some(-2)));
}

#[test]
fn a_symbol_is_read_in_its_own_bank() {
    let symbols = parse(&[SYM, NOI]);
    assert_eq!(symbols.location("wFar"), Ok(at(2, 0xD000)));
    assert_eq!(symbols.location("game_time"), Ok(at(1, 0xDA25)));
    assert_eq!(symbols.location("01:BCD3"), Ok(at(1, 0xBCD3)));
    assert_eq!(Symbols::default().location("rLCDC"), Ok(at(0, 0xFF40)));
}

#[test]
fn debug_records_give_structs_arrays_and_statics() {
    let (symbols, mut ram) = (parse(&["DEF _score 0xC010\n", CDB]), Ram::default());
    ram.set(0xC006, &[7, 0xFF, 0xFF, 0b1_0000, 0x00, 0xC0])
        .set(0xC010, &[44, 1])
        .set(0xC020, &[1, 2, 3, 4, 5, 6]);
    let read = |name| symbols.variable(name).unwrap().read(&ram);
    assert_eq!(read("foes[1]").value, json!({"x": 7, "y": -1, "mood": -2, "next": 0xC000}));
    assert_eq!(read("foes[1].y").location, at(0, 0xC007));
    assert_eq!((read("score").value, read("score").default_type), (json!(300), false));
    assert_eq!(
        (read("grid").value, &*read("grid").type_name),
        (json!([[1, 2, 3], [4, 5, 6]]), "u8[2][3]")
    );
    assert_eq!(
        [read("hidden"), read("helper.n"), read("SCX_REG")].map(|it| it.location.address),
        [0xC030, 0xC032, 0xFF43]
    );
    assert_eq!(
        symbols.default_variables(2).iter().map(|it| it.name()).collect::<Vec<_>>(),
        ["foes", "score"]
    );
}

#[test]
fn a_bad_name_says_why_and_what_is_near() {
    let symbols = parse(&[SYM, CDB, "00:c200 wTwice\n00:c300 wTwice\n"]);
    let cases = [
        ("wScroe", "did you mean wScore"),
        ("money", "did you mean wMoney"),
        ("Main.lop", "did you mean Main.loop"),
        ("wTwice", "00:C200, 00:C300"),
        ("wScore:u12", "unknown type"),
        ("foes[2]", "no element [2]"),
        ("foes[0].z", "no member"),
        ("$FFFF:u16", "past the end"),
        ("$8000:u8[9000]", "8192"),
        ("scene", "GB Studio"),
    ];
    for (name, part) in cases {
        let error = symbols.variable(name).unwrap_err().to_string();
        assert!(error.contains(part), "{name}: {error}");
    }
}

#[test]
fn a_value_is_encoded_as_its_variable_reads_it_or_refused() {
    let symbols = parse(&[SYM, NOI]);
    let encode =
        |name, value| symbols.variable(name).unwrap().encode(value).map(|(_, bytes)| bytes);
    assert_eq!(encode("wScore:u16", "300").unwrap(), [44, 1]);
    assert_eq!(encode("wMoney:bcd3", "12345").unwrap(), [0x01, 0x23, 0x45]);
    assert_eq!(encode("VAR_1", "-2").unwrap(), [0xFE, 0xFF]);
    assert_eq!(encode("player.x", "24").unwrap(), [0x80, 1]);
    assert_eq!(encode("$C000:u8[2]", "1, $FF").unwrap(), [1, 0xFF]);
    assert!(encode("wScore", "300").unwrap_err().cause.contains("wScore:u16"));
    for (name, value) in [
        ("wScore:i8", "128"),
        ("wMoney:bcd1", "100"),
        ("wScore", "--1"),
        ("scene", "a"),
        ("wScore:bit1", "1"),
    ] {
        assert!(encode(name, value).is_err(), "{name}");
    }
}

#[test]
fn gb_studio_gives_scene_variables_player_scripts_and_actors() {
    let title = r#"{"_resourceType": "scene", "name": "The Cave", "symbol": "scene_cave"}"#;
    let (symbols, mut ram) = (parse(&[NOI, GLOBALS, title]), Ram::default());
    assert_eq!(symbols.scene(&ram), None);
    ram.set(0xC526, &[3, 0x00, 0x41]).set(0xCB9B, &[0xFF, 0xFF]).set(0xC0BA, &[0x8F, 0x01]);
    ram.set(0xCB89, &[0x00, 0xCA]).set(0xCA03, &[0x20, 0xCA]).set(0xC4FD, &[0xB9, 0xC0]);
    let read = |name| symbols.variable(name).unwrap().read(&ram);
    assert_eq!(
        (symbols.scene(&ram), symbols.scene_title("scene_cave")),
        (Some("scene_cave"), Some("The Cave"))
    );
    assert_eq!((read("VAR_GOLD").value, read("VAR_1").unsigned), (json!(-1), Some(65535)));
    assert_eq!((read("player.x").value, read("scene").value), (json!(24), json!("scene_cave")));
    assert_eq!((symbols.running_scripts(&ram), symbols.active_actors(&ram)), (Some(2), Some(1)));
    assert_eq!(symbols.default_variables(32).len(), 2);
    assert_eq!(symbols.stale_globals_warning(&ram), None);
    assert!(
        symbols.stale_globals_warning(ram.set(0xCB99 + 2 * 9, &[1])).unwrap().contains("index 9")
    );
}

#[test]
fn a_name_follows_its_variable_from_build_to_build() {
    let moved = "VAR_GOLD = 0\nVAR_HP = 1\nMAX_GLOBAL_VARS = 2\n";
    assert_eq!(
        [GLOBALS, moved].map(|globals| parse(&[NOI, globals]).location("VAR_HP").unwrap().address),
        [0xCB99, 0xCB9B]
    );
    assert!(
        parse(&[NOI, GLOBALS, moved]).variable("VAR_HP").unwrap_err().message.contains("ambiguous")
    );
}
