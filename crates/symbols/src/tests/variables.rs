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

#[test]
fn a_text_keeps_its_line_breaks_and_tabs() {
    let mut ram = Ram::default();
    ram.set(0xC100, b"a\r\nb\t\x1B");
    let read = |symbols: Symbols| symbols.variable("wFlags:text8").unwrap().json(&ram);
    assert_eq!(read(parse(&[SYM])), "a\r\nb\t\u{FFFD}");
    assert_eq!(read(parse(&[SYM]).in_analysis(1).unwrap()), "a__b__".replace('_', "\u{FFFD}"));
}

#[test]
fn a_bit_field_is_written_between_its_neighbours() {
    let (symbols, mut ram) = (parse(&[SYM, CDB]), Ram::default());
    ram.set(0xC0A0, &[0b1010_0101]).set(0xC003, &[0b1110_1111]);
    let written = |name, value| {
        let assignment = symbols.assign(&symbols.variable(name).unwrap(), value);
        assignment.map(|assignment| assignment.over(&ram).1).map_err(|error| error.cause)
    };
    assert_eq!(written("wScore:bit1", "true"), Ok(vec![0b1010_0111]));
    assert_eq!(written("wScore:bit7", "0"), Ok(vec![0b0010_0101]));
    assert_eq!(written("foes[0].mood", "-2"), Ok(vec![0b1111_0111]));
    assert_eq!(written("wScore:bit1", "2"), Err("a bit1 holds 0 to 1".into()));
    assert_eq!(written("foes[0].mood", "2"), Err("a bits3-4 holds -2 to 1".into()));
}

#[test]
fn a_masked_variable_is_written_in_its_own_byte_order() {
    let symbols = parse(&[r#"{"info": {
        "big": {"address": 49152, "type": ">u2", "mask": 4095},
        "little": {"address": 49154, "type": "<u2", "mask": 4095}
    }}"#]);
    let mut ram = Ram::default();
    ram.set(0xC000, &[0xA1, 0xFF, 0xFF, 0xA1]);
    let written =
        |name| symbols.assign(&symbols.variable(name).unwrap(), "5").unwrap().over(&ram).1;
    assert_eq!(written("big"), [0xA0, 0x05]);
    assert_eq!(written("little"), [0x05, 0xA0]);
}

#[test]
fn a_constant_is_a_value() {
    let symbols = parse(&[SYM, NOI, GLOBALS]);
    let written = |name, value| {
        let assignment = symbols.assign(&symbols.variable(name).unwrap(), value);
        assignment.map(|assignment| assignment.over(&Ram::default()).1)
    };
    assert_eq!(written("VAR_HP", "STATE_JUMP").unwrap(), [3, 0]);
    assert_eq!(written("wFlags:u8[2]", "1, MAX_LIVES").unwrap(), [1, 0x2A]);
    assert!(written("VAR_HP", "STATE_RUN").unwrap_err().cause.contains("constant"));
}

#[test]
fn a_cpu_register_is_read_like_a_variable_but_has_no_address() {
    let symbols = parse(&[SYM]);
    let pair = symbols.variable("cpu.hl").unwrap();
    assert_eq!(pair.read(&Ram::default()).unsigned, Some(0x1234));
    assert_eq!(symbols.variable("cpu.L").unwrap().json(&Ram::default()), 0x34);
    assert!(symbols.assign(&pair, "1").is_err() && symbols.location("cpu.hl").is_err());
    assert!(crate::Expression::parse("address(cpu.hl)", &symbols).is_err());
    assert!(symbols.variable("cpu.hl:u8").is_err());
}

#[test]
fn a_place_in_code_may_have_a_distance_from_its_label() {
    let symbols = parse(&[SYM]);
    let place = at(1, 0x4A3F);
    assert_eq!(symbols.location(&symbols.describe(place).unwrap()), Ok(place));
    assert_eq!(symbols.location("Main + 3"), Ok(at(0, 0x153)));
    assert_eq!(symbols.location("Main.loop-0x10"), Ok(at(0, 0x150)));
    for (name, part) in [("Mian+3", "Main"), ("Main-999", "outside"), ("Main+x", "Main+x")] {
        assert!(symbols.location(name).unwrap_err().to_string().contains(part), "{name}");
    }
}

#[test]
fn the_players_position_has_as_many_bits_of_fraction_as_the_engine_gives_it() {
    let wide_actors = NOI.replace("0xC4FD", "0xC551");
    let widened_by_a_plugin = "DEF _check_collision_in_direction 0x14000\n";
    let mut ram = Ram::default();
    ram.set(0xC0BA, &[0x00, 0x03]);
    let x = |symbols: Symbols| symbols.variable("player.x").unwrap().json(&ram);
    assert_eq!(x(parse(&[NOI])), 48);
    assert_eq!(x(parse(&[&wide_actors])), 24);
    assert_eq!(x(parse(&[&wide_actors, widened_by_a_plugin])), 48);
    assert_eq!(x(parse(&[&wide_actors]).in_analysis(1).unwrap()), 48);
}

#[test]
fn a_build_has_as_many_variables_as_its_heap_holds() {
    let with_heap = |words: u16| {
        let end = 0xCB99 + 2 * (words + 1024) + 6;
        NOI.replace("0xDA25", &format!("{end:#X}"))
            + "DEF _free_ctxs 0xCB8B\nDEF __RAMBANK 0xD000\n"
    };
    let usual = parse(&[&with_heap(768)]);
    assert!(usual.variable("VAR_767").is_ok() && usual.variable("VAR_768").is_err());
    let larger = parse(&[&with_heap(1024), "VAR_LAST = 899\nMAX_GLOBAL_VARS = 900\n"]);
    assert_eq!(larger.location("VAR_LAST"), Ok(at(1, 0xCB99 + 2 * 899)));
    assert!(larger.variable("VAR_1024").unwrap_err().message.contains("has 1024 variables"));

    let mut ram = Ram::default();
    ram.set(0xC526, &[3, 0x00, 0x41]).set(0xCB8B, &[0x00, 0xCA]).set(0xCB99 + 2 * 1000, &[1]);
    let mut warns_with_stacks_from = |slot: u16| {
        larger.stale_globals_warning(ram.set(0xCA0A, &(0xCB99 + 2 * slot).to_le_bytes())).is_some()
    };
    assert!(warns_with_stacks_from(1024));
    assert!(!warns_with_stacks_from(1000));
}
