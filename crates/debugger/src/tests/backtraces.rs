//! Each program ends by writing `wValue`, and the backtrace of that write must be true.

use super::*;

const POP_HL: &[u8] = &[0xE1];
const PUSH_HL: &[u8] = &[0xE5];
const JP_HL: &[u8] = &[0xE9];
const WRITE: &[u8] = &[0xEA, 0x00, 0xC0];
const RST_08: &[u8] = &[0xCF];

fn backtrace(debugger: Debugger) -> Vec<String> {
    let request = v1::FindWritesRequest { variable: "wValue".into(), ..Default::default() };
    let writes = complete(debugger.find_writes(&request)).unwrap().writes;
    let name = |place: &v1::Place| match &*place.function {
        "" => format!("{:04X}", place.address),
        function => function.into(),
    };
    writes[0].backtrace.iter().map(name).collect()
}

#[test]
fn calls_that_have_returned_are_not_in_it() {
    let outer: &[&[u8]] = &[&call(OTHER), &call(INNER), RET];
    let game =
        tiny(&[&call(OUTER), SPIN], &[(OUTER, outer), (INNER, &[WRITE, RET]), (OTHER, &[RET])]);
    assert_eq!(backtrace(game), ["Inner", "Outer", "Main"]);
}

#[test]
fn an_interrupt_shows_as_its_vector_over_what_it_interrupted() {
    let wait: &[&[u8]] = &[&store(0xFFFF, 1), &store(0xFF0F, 0), &[0xFB], SPIN];
    let handler: &[&[u8]] = &[&call(INNER), &[0xD9]];
    let game = tiny(&[&call(OUTER)], &[(OUTER, wait), (0x40, handler), (INNER, &[WRITE, RET])]);
    assert_eq!(backtrace(game), ["Inner", "VBlank vector", "Outer", "Main"]);
}

#[test]
fn a_jump_table_that_pops_its_return_address_leaves_only_its_caller() {
    // pop hl; ld a,[hl+]; ld h,[hl]; ld l,a; jp hl
    let dispatch: &[&[u8]] = &[POP_HL, &[0x2A, 0x66, 0x6F], JP_HL];
    let outer: &[&[u8]] = &[RST_08, &(INNER as u16).to_le_bytes()];
    let game =
        tiny(&[&call(OUTER), SPIN], &[(8, dispatch), (OUTER, outer), (INNER, &[WRITE, RET])]);
    assert_eq!(backtrace(game), ["Inner", "Outer", "Main"]);
}

#[test]
fn a_trampoline_that_moves_its_return_address_stays_in_it() {
    // Skips a byte of data after the call, and keeps AF under the address that it pushes back.
    let trampoline: &[&[u8]] = &[POP_HL, &[0x23, 0xF5], PUSH_HL, &call(INNER), SPIN];
    let game = tiny(&[&call(OUTER), &[7], SPIN], &[(OUTER, trampoline), (INNER, &[WRITE, RET])]);
    assert_eq!(backtrace(game), ["Inner", "Outer", "Main"]);
}

#[test]
fn a_return_through_hl_and_a_dropped_return_address_end_their_calls() {
    let main: &[&[u8]] = &[&call(OTHER), &call(OUTER), SPIN];
    let leaves: &[&[u8]] = &[POP_HL, &[0xC3, TABLE as u8, 2]];
    let others = [(OTHER, &[POP_HL, JP_HL][..]), (OUTER, leaves), (INNER, &[WRITE, RET])];
    let table: &[&[u8]] = &[&[0xC5], &call(INNER), SPIN];
    assert_eq!(
        backtrace(tiny(main, &[&others[..], &[(TABLE, table)]].concat())),
        ["Inner", "Table"]
    );
}

#[test]
fn calls_from_before_the_last_kept_state_are_in_it() {
    // Waits in Other until A is held.
    let wait: &[&[u8]] = &[&store(0xFF00, 0x10), READ_PAD, &[0x1F, 0x38, 0xFB], RET];
    let outer: &[&[u8]] = &[&call(OTHER), &call(INNER), SPIN];
    let rom = tiny_rom(&[&call(OUTER)], &[(OUTER, outer), (OTHER, wait), (INNER, &[WRITE, RET])]);
    let run: [&[Action]; 3] = [&[step("none:2")], &[step("none:2")], &[step("a:2")]];
    for parallel in [false, true] {
        let game = debugger(&rom, &[TINY_SYMBOLS.as_bytes()], Model::Cgb, &run);
        assert_eq!(backtrace(Debugger { parallel, ..game }), ["Inner", "Outer", "Main"]);
    }
}
