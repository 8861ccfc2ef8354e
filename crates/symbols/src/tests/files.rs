use std::path::Path;

use super::*;
use crate::{Format, files_beside, is_symbol_file_name};

#[test]
fn every_format_is_told_by_its_content_however_it_was_saved() {
    let cases = [
        (SYM, Format::Sym, "Player.update", at(1, 0x4A20)),
        (NOI, Format::Noi, "level2", at(2, 0x4000)),
        (CDB, Format::Cdb, "score", at(0, 0xC010)),
        (SDLD_MAP, Format::SdldMap, "seed", at(0, 0xC0A0)),
        (RGBLINK_MAP, Format::RgblinkMap, "Level.load", at(2, 0x4010)),
        (
            "[labels]\n01:4000 Start\n[definitions]\n00000005 _sizeof_Start\n",
            Format::Sym,
            "Start",
            at(1, 0x4000),
        ),
    ];
    for (text, format, name, location) in cases {
        for saved in [
            text.into(),
            text.replace('\n', "\r"),
            format!("\u{FEFF}{}", text.replace('\n', " \r\n\r\n")),
        ] {
            let symbols = parse(&[&saved]);
            assert_eq!(
                (symbols.files()[0].format, symbols.files()[0].skipped),
                (format, 0),
                "{name}"
            );
            assert_eq!(symbols.location(name), Ok(location));
        }
    }
}

#[test]
fn odd_lines_are_counted_and_the_first_is_named() {
    let symbols = parse(&["00:c000 wA\nwhat is this\n00:c001 wB\nzz:c002 wC\n"]);
    let file = &symbols.files()[0];
    assert_eq!((file.symbols, file.skipped), (2, 2));
    assert!(file.warnings[0].ends_with("line 2"), "{file:?}");
}

#[test]
fn foreign_and_cut_files_are_refused_with_the_cause() {
    let before = |text: &'static str, mark| text.split_once(mark).unwrap().0;
    let cases = [
        ("", "empty"),
        ("int main(void) {}\n", "no line of it"),
        ("\x7fELF\0\0", "binary"),
        ("{\"a\": 1}", ".gbsres"),
        (before(SYM, "a2 wMoney"), "cut short"),
        (before(NOI, "25\nDEF _level2"), "cut short"),
        (before(CDB, "L:G$SCX"), "cut short"),
        (before(SDLD_MAP, "Files"), "cut short"),
        (before(RGBLINK_MAP, "= hFrame"), "cut short"),
        (before(GLOBALS, "MAX"), "cut short"),
    ];
    for (text, cause) in cases {
        let error = try_parse(&[text]).unwrap_err().to_string();
        assert!(error.contains("game.x") && error.contains(cause), "{text:?}: {error}");
    }
    assert!(parse(&[before(NOI, "DEF _level2")]).files()[0].warnings[0].contains("cut short"));
}

#[test]
fn a_sym_file_that_lacks_the_upper_banks_says_so() {
    let text = "; by makebin\n00:0009 ___bank_scene_cave\n07:4000 _tiles\n";
    assert!(parse(&[text]).files()[0].warnings[0].contains("bank 7 of 9"));
    assert_eq!(parse(&[&format!("{text}09:4000 _scene_cave\n")]).files()[0].warnings, [""; 0]);
}

#[test]
fn a_narrow_map_asks_for_the_noi_and_gives_way_to_it() {
    assert!(parse(&[SDLD_MAP]).files()[0].warnings[0].contains(".noi"));
    let both = parse(&[SDLD_MAP, NOI]);
    assert_eq!(both.files()[0].warnings, [""; 0]);
    assert!(both.variable("game_tim").is_err());
}

#[test]
fn linker_constants_are_not_variables() {
    let makebin =
        "; Generated automagically by makebin\n00:0096 l__DATA\n00:C0A0 s__DATA\n00:C0A0 _seed\n";
    for (text, name) in
        [(makebin, "l__DATA"), (NOI, "b_level2"), (SYM, "MAX_LIVES"), (GLOBALS, "STATE_JUMP")]
    {
        assert!(parse(&[text]).variable(name).unwrap_err().message.contains("constant"), "{name}");
    }
}

#[test]
fn a_location_is_described_by_the_label_before_it_in_its_own_bank() {
    let (sym, noi, cdb) = (parse(&[SYM]), parse(&[NOI]), parse(&[CDB]));
    assert_eq!(sym.describe(at(0, 0x0163)).unwrap(), "Main.loop+$3");
    assert_eq!(sym.function_at(at(0, 0x0163)), Some("Main"));
    assert_eq!(sym.describe(at(2, 0x4A20)), None);
    assert_eq!(sym.describe(at(0, 0x8000)), None);
    assert_eq!(noi.function_at(at(0, 0x2100)), Some("main"));
    assert_eq!(cdb.function_at(at(0, 0x0216)), Some("helper"));
}

#[test]
fn files_are_looked_for_by_the_roms_stem_and_by_the_globals_names() {
    let beside = files_beside(Path::new("build/my.game.gb"));
    for name in ["build/my.game.noi", "build/my.game.game_globals.i", "build/globals.i"] {
        assert!(beside.contains(&name.into()), "{name}");
    }
    assert!(beside.iter().all(|path| is_symbol_file_name(path)));
    assert!(
        is_symbol_file_name(Path::new("GAME.SYM")) && !is_symbol_file_name(Path::new("game.sav"))
    );
}

#[test]
fn code_is_not_named_across_a_vector_or_empty_rom() {
    let text = "00:0030 .MemcpySmall\n00:0048 Stat\n00:0150 Main\n00:0160 Main.loop\n01:4000 Far\n";
    let symbols =
        Symbols::parse(&[SymbolFile { name: "a.sym".into(), bytes: text.into() }]).unwrap();
    let mut rom = vec![0xFF; 0x8000];
    for code in [0x30..0x37, 0x40..0x70, 0x100..0x180, 0x4000..0x4010] {
        rom[code].fill(0x3C);
    }
    rom[0x4010..].fill(0);
    for (bank, address, name) in [
        (0, 0x0033, Some(".MemcpySmall+$3")),
        (0, 0x0038, None),
        (0, 0x0040, Some("VBlank vector")),
        (0, 0x004A, Some("Stat+$2")),
        (0, 0x0051, Some("timer vector+$1")),
        (0, 0x0068, None),
        (0, 0x0101, None),
        (0, 0x0180, Some("Main.loop+$20")),
        (0, 0x3F00, None),
        (1, 0x4014, Some("Far+$14")),
        (1, 0x7000, None),
    ] {
        let found =
            symbols.code_at(Location { bank, address }, &rom).map(|place| place.to_string());
        assert_eq!(found.as_deref(), name, "{address:04X}");
    }
}
