use super::*;
use crate::{Expression, LabelLines};

/// What SDCC 4.2 wrote for `a.c`, for `my-b.c` in bank 2, and for `u.s`, less most types. Both C
/// files have a static `helper`. `main` has a `for` at line 10 and a `do` at line 20.
const LINES: &str = "M:a
F:Fa$helper$0_0$0({2}DF,SV:S),C,0,0,0,0,0
F:G$main$0_0$0({2}DF,SV:S),C,0,0,0,0,0
M:my_b
F:Fmy_b$helper$0_0$0({2}DF,SV:S),C,0,0,0,0,0
F:G$far$0_0$0({2}DF,SV:S),C,0,0,0,0,0
F:G$other$0_0$0({2}DF,SV:S),C,0,0,0,0,0
L:A$a$67:200
L:C$a.c$3$0_0$4:200
L:Fa$helper$0$0:200
L:C$a.c$3$1_0$4:205
L:XFa$helper$0$0:205
L:C$a.c$7$1_0$8:206
L:C$a.c$9$1_0$8:206
L:G$main$0$0:206
L:C$a.c$10$2_0$8:209
L:C$a.c$12$3_0$10:218
L:C$a.c$10$2_0$9:21C
L:C$a.c$20$1_0$8:23F
L:C$a.c$21$2_0$12:23F
L:C$a.c$22$1_0$8:244
L:C$a.c$25$2_0$8:248
L:XG$main$0$0:248
L:G$table$0_0$0:24A
L:A$u$4:24D
L:A$u$5:24E
L:C$my_b.c$4$0_0$2:24000
L:C$my_b.c$6$1_0$2:24000
L:Fmy_b$helper$0$0:24000
L:C$my_b.c$7$1_0$2:24004
L:XFmy_b$helper$0$0:24004
L:C$my_b.c$10$1_0$4:24005
L:C$my_b.c$8$1_0$4:24005
L:G$far$0$0:24005
L:C$my_b.c$11$1_0$4:24008
L:C$my_b.c$12$1_0$4:2400D
L:XG$far$0$0:2400D
L:C$my_b.c$13$1_0$6:2400E
L:C$my_b.c$17$1_0$6:2400E
L:G$other$0$0:2400E
L:A$my-b$109:2400E
L:C$my_b.c$18$1_0$6:24010
";

#[test]
fn an_instruction_has_the_line_of_its_statement() {
    let symbols = parse(&[LINES]);
    for (bank, address, line) in [
        (0, 0x01FF, None),
        (0, 0x0203, Some("a.c:3")),
        (0, 0x0206, Some("a.c:9")),
        (0, 0x021B, Some("a.c:12")),
        (0, 0x021D, Some("a.c:10")),
        (0, 0x023F, Some("a.c:21")),
        (0, 0x0249, Some("a.c:25")),
        (0, 0x024A, None),
        (0, 0x024E, Some("u.s:5")),
        (0, 0x0260, None),
        (1, 0x4000, None),
        (2, 0x4000, Some("my_b.c:6")),
        (2, 0x4005, Some("my_b.c:10")),
        (2, 0x400E, Some("my_b.c:17")),
        (2, 0x4010, None),
        (0, 0xC000, None),
    ] {
        let found = symbols.line_at(at(bank, address)).map(|line| line.to_string());
        assert_eq!(found.as_deref(), line, "{bank}:{address:04X}");
    }
    assert_eq!(symbols.function_at(at(2, 0x4001)), Some("helper"));
}

#[test]
fn a_last_call_that_became_a_jump_keeps_its_line() {
    let symbols =
        parse(&["F:G$f$0_0$0({2}DF,SV:S),C,0,0,0,0,0\nL:G$f$0$0:3FFE\nL:C$f.c$2$1_0$1:3FFE
L:C$f.c$3$1_0$1:4003\nL:C$f.c$4$1_0$1:4003\nL:XG$f$0$0:4003\n"]);
    let line = |address| symbols.line_at(at(1, address)).map(|line| line.line);
    assert_eq!([0x4001, 0x4003, 0x4100].map(line), [Some(2), Some(3), None]);
}

#[test]
fn a_source_line_is_a_location() {
    let symbols = parse(&[LINES]);
    assert_eq!(symbols.location("a.c:10"), Ok(at(0, 0x209)));
    assert_eq!(symbols.location("src/My-B.c:11"), Ok(at(2, 0x4008)));
    assert_eq!(symbols.location("u.s:4"), Ok(at(0, 0x24D)));
    assert_eq!(symbols.location("02:4000"), Ok(at(2, 0x4000)));
    let twice = parse(&[&LINES.replace("my_b.c$10", "a.c$10")]);
    for (symbols, name, cause) in [
        (&symbols, "a.c:11", "has no code; did you mean a.c:12?"),
        (&symbols, "a.c:26", "no code at or after line 26"),
        (&symbols, "my_c.c:1", "did you mean my_b.c?"),
        (&twice, "a.c:10", "ambiguous"),
        (&parse(&[SYM]), "a.c:3", "only a .cdb"),
    ] {
        let error = symbols.location(name).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn labels_are_found_exactly_and_in_every_bank() {
    let symbols = parse(&[SYM, NOI]);
    assert_eq!(symbols.label_at(at(0, 0x200)), Some("main"));
    assert_eq!(symbols.label_at(at(0, 0x201)), None);
    let labels = |address| symbols.code_labels_at(address).collect::<Vec<_>>();
    assert_eq!(labels(0x4000), [(2, "level2"), (4, "scene_cave_collisions")]);
    assert_eq!((labels(0x160), labels(0xC0A0)), (vec![(0, "Main.loop")], vec![]));
}

#[test]
fn anonymous_labels_and_gbdks_areas_name_nothing() {
    let symbols = parse(&["00:0038 Crash\n00:0039 !0\n", "DEF __RAMBANK 0xD000\n"]);
    assert_eq!(symbols.describe(at(0, 0x39)).unwrap(), "Crash+$1");
    assert_eq!(symbols.variable_at(at(1, 0xD000)), None);
    assert_eq!(symbols.in_analysis(1).unwrap().describe(at(0, 0x39)).unwrap(), "!0");
}

#[test]
fn a_variable_reaches_as_far_as_its_type_or_the_next_label() {
    let (sym, cdb) = (parse(&[SYM]), parse(&[&CDB.replace("C020", "CFFE")]));
    for (symbols, bank, address, name) in [
        (&cdb, 0, 0xC00B, Some("foes")),
        (&cdb, 0, 0xC00C, None),
        (&cdb, 1, 0xD003, Some("grid")),
        (&cdb, 2, 0xD003, None),
        (&cdb, 0, 0x021A, None),
        (&sym, 0, 0xC0FF, Some("wMoney")),
        (&sym, 0, 0xC105, None),
        (&sym, 2, 0xD010, Some("wFar")),
        (&sym, 2, 0xDFF0, None),
    ] {
        let found = symbols.variable_at(at(bank, address));
        assert_eq!(found.map(|variable| variable.name), name, "{address:04X}");
    }
    let score = cdb.variable_at(at(0, 0xC011)).unwrap();
    assert_eq!((score.start, score.size), (at(0, 0xC010), Some(2)));
}

#[test]
fn only_plain_reads_of_ram_change_by_writes_alone() {
    let symbols = parse(&[SYM]);
    let reads_only_ram = |text| Expression::parse(text, &symbols).unwrap().reads_only_ram();
    assert!(reads_only_ram("wScore > 3 && !wMoney"));
    for text in ["LY == wScore", "cpu.a", "peek(wScore)", "changed(wScore)"] {
        assert!(!reads_only_ram(text), "{text}");
    }
}

#[test]
fn assembly_labels_are_found_in_their_sources() {
    let player = "\u{FEFF}; Player: a comment\nPlayer::\n  ld a, 1\n.update ; no colon\nMACRO m\nHidden:\n\
        ENDM\n/* old\nOld:\n*/\n  .draw: ret\nPlayer.hurt:\nShared:\n";
    let mut labels = LabelLines::default();
    labels.add_file("src/player.asm", &player.replace('\n', "\r\n"));
    labels.add_file("start.s", "  .area _CODE\n_start::\n1$: jr 1$\n.memset::\nShared:\n");
    for (symbol, line) in [
        ("Player", Some("src/player.asm:2")),
        ("Player.update+$3", Some("src/player.asm:4")),
        ("Player.draw", Some("src/player.asm:11")),
        ("Player.hurt", Some("src/player.asm:12")),
        ("Player.from_a_macro", Some("src/player.asm:2")),
        ("start+$1", Some("start.s:2")),
        (".memset", Some("start.s:4")),
        ("Hidden", None),
        ("Old", None),
        ("Shared", None),
        ("", None),
    ] {
        assert_eq!(labels.find(symbol).map(|line| line.to_string()).as_deref(), line, "{symbol}");
    }
}
