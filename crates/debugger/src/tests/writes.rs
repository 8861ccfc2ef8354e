use framestep_demo::{HEALTHY, LOSING_ROUTE, WINNING_ROUTE};
use framestep_types::Location;
use v1::Writer;

use super::*;

fn ask(variable: &str) -> v1::FindWritesRequest {
    v1::FindWritesRequest { variable: variable.into(), ..Default::default() }
}

/// Who wrote, and `from>to`, newest first.
fn writes(debugger: &Debugger, request: v1::FindWritesRequest) -> Vec<(Writer, String)> {
    let writes = complete(debugger.find_writes(&request)).unwrap().writes;
    writes
        .iter()
        .map(|write| (write.by(), format!("{}>{}", write.from_json, write.to_json)))
        .collect()
}

fn by_cpu(values: &[&str]) -> Vec<(Writer, String)> {
    values.iter().map(|&values| (Writer::Cpu, values.into())).collect()
}

#[test]
fn the_line_that_took_a_life_is_named() {
    let game = demo(HEALTHY, Model::Dmg, LOSING_ROUTE);
    let found = complete(game.find_writes(&ask("lives"))).unwrap();
    let last = &found.writes[0];
    assert_eq!((&*last.from_json, &*last.to_json), ("3", "2"));
    let at = last.at.as_ref().unwrap();
    let source = std::fs::read_to_string(format!("../demo/game/{}", at.file)).unwrap();
    assert!(source.lines().nth(at.line as usize - 1).unwrap().contains("lives--"));
    assert_eq!(functions(&last.backtrace).last(), Some(&"main"));
    assert_eq!(found.variable.unwrap().value_json, "2");
}

#[test]
fn each_write_begins_where_the_one_before_ended() {
    let game = demo(HEALTHY, Model::Cgb, WINNING_ROUTE);
    let found =
        complete(game.find_writes(&v1::FindWritesRequest { max_writes: 1_000, ..ask("player_x") }))
            .unwrap();
    assert_eq!(found.writes.len(), 1_000);
    for pair in found.writes.windows(2) {
        assert_eq!(pair[0].from_json, pair[1].to_json);
        // Half of a carry would show as a leap of 255.
        let [from, to] =
            [&pair[0].from_json, &pair[0].to_json].map(|json| json.parse::<i32>().unwrap());
        assert!(from.abs_diff(to) < 8, "{from} to {to}");
    }
}

#[test]
fn writes_can_be_narrowed_to_changes_and_to_a_condition() {
    let main = [3, 9, 9, 12, 4].map(|value| store(0xC000, value)).concat();
    let game = tiny(&[&main, SPIN], &[]);
    assert_eq!(writes(&game, ask("wValue")), by_cpu(&["12>4", "9>12", "9>9", "3>9", "0>3"]));
    let changed = v1::FindWritesRequest { changed: true, max_writes: 3, ..ask("wValue") };
    assert_eq!(writes(&game, changed), by_cpu(&["12>4", "9>12", "3>9"]));
    let made_true = v1::FindWritesRequest { made_true: "wValue > 5".into(), ..ask("wValue") };
    assert_eq!(writes(&game, made_true), by_cpu(&["3>9"]));
}

#[test]
fn a_byte_is_written_through_its_echo_and_not_in_another_bank() {
    let main = [store(0xD000, 1), store(0xFF70, 2), store(0xD000, 2), store(0xF000, 3)].concat();
    let game = tiny(&[&main, SPIN], &[]);
    assert_eq!(writes(&game, ask("01:D000")), by_cpu(&["0>1"]));
    assert_eq!(writes(&game, ask("02:D000")), by_cpu(&["2>3", "0>2"]));
}

#[test]
fn dma_is_laid_at_the_instruction_that_started_it() {
    let to_vram = [(0x51, 0xC0), (0x52, 0), (0x53, 0x01), (0x54, 0), (0x55, 1)];
    let to_vram = to_vram.map(|(port, value)| store(0xFF00 | port, value)).concat();
    let main: &[&[u8]] = &[&store(0xFF40, 0), &store(0xC012, 7), &call(OUTER), &call(INNER), SPIN];
    let game = tiny(main, &[(OUTER, &[&to_vram, RET]), (INNER, &[&store(0xFF46, 0xC0), SPIN])]);
    for (variable, by, function) in
        [("$8112", Writer::VramDma, "Outer"), ("$FE12", Writer::OamDma, "Inner")]
    {
        let found = complete(game.find_writes(&ask(variable))).unwrap().writes;
        let first = &found[found.len() - 1];
        assert_eq!((first.by(), &*first.to_json), (by, "7"));
        assert_eq!(functions(&first.backtrace), [function, "Main"]);
    }
}

#[test]
fn pokes_and_reboots_are_writes_too() {
    let poke = Action::Poke { at: Location { bank: 0, address: 0xC00F }, bytes: vec![5, 6] };
    let run: [&[Action]; 2] =
        [&[step("none:2"), poke, step("none:1")], &[step("none:1"), Action::Reboot]];
    let game = debugger(&tiny_rom(&[SPIN], &[]), &[TINY_SYMBOLS.as_bytes()], Model::Dmg, &run);
    assert_eq!(
        writes(&game, ask("wOther")),
        [(Writer::Reboot, "6>0".into()), (Writer::Poke, "0>6".into())]
    );
    assert_eq!(writes(&game, v1::FindWritesRequest { frame: Some(1), ..ask("wOther") }), []);
}

#[test]
fn a_search_stops_at_its_limit_and_says_that_there_is_more() {
    let run: [&[Action]; 3] = [&[step("none:10")], &[step("none:10")], &[step("none:10")]];
    let rom = tiny_rom(&[&store(0xC000, 1), SPIN], &[]);
    let game = Debugger { max_frames: 10, ..debugger(&rom, &[], Model::Dmg, &run) };
    let found = complete(game.find_writes(&ask("$C000"))).unwrap();
    let searched = v1::Searched {
        from_frame: 20,
        to_frame: 30,
        from_power_on: false,
        has_earlier_frames: true,
    };
    assert_eq!((found.writes, found.searched), (vec![], Some(searched)));
}
