//! Listings, hits and routines.

use framestep_demo::{HEALTHY, WINNING_ROUTE};
use framestep_gameboy::{Flow, Instruction};

use super::*;
use crate::DebugError;

/// `ld hl,wValue; inc [hl]; ret`
const COUNT: &[u8] = &[0x21, 0x00, 0xC0, 0x34, 0xC9];

fn counting() -> Debugger {
    tiny(&[&call(OUTER), &[0x18, 0xFB]], &[(OUTER, &[&call(INNER), RET]), (INNER, &[COUNT])])
}

fn texts(instructions: &[v1::Instruction]) -> Vec<&str> {
    instructions.iter().map(|instruction| &*instruction.text).collect()
}

#[test]
fn the_decoder_agrees_with_the_cpu_on_where_every_opcode_leads() {
    for opcode in 0..=0xFF {
        let instruction = Instruction { address: 0x150, bytes: [opcode, 0x10, 0x02] };
        let game = tiny(&[&instruction.bytes], &[]);
        let frames = Some(v1::FrameRange { from_frame: Some(1), to_frame: Some(1) });
        let request = v1::ListInstructionsRequest {
            frames,
            skip: 1,
            max_instructions: 2,
            ..Default::default()
        };
        let listed = complete(game.list_instructions(&request)).unwrap().instructions;
        let next = listed.get(1).map(|next| next.at.as_ref().unwrap().address as u16);
        let goes_on = next == Some(instruction.next());
        let agrees = match instruction.flow() {
            Flow::Next => goes_on || matches!(opcode, 0x10 | 0x76),
            Flow::Jump(target) | Flow::Call(target) => next == Some(target),
            Flow::Return | Flow::ComputedJump => next.is_some() && !goes_on,
            Flow::Lock => next.is_none(),
        };
        assert!(agrees || instruction.is_conditional() && goes_on, "{}", listed[0].text);
    }
}

#[test]
fn a_listing_can_be_of_one_function_and_comes_in_pages() {
    let request = v1::ListInstructionsRequest {
        function: "Inner".into(),
        max_instructions: 4,
        ..Default::default()
    };
    let page = complete(counting().list_instructions(&request)).unwrap();
    assert!(page.truncated);
    assert!(
        page.instructions
            .iter()
            .all(|ran| ran.frame == 4 && ran.at.as_ref().unwrap().function == "Inner")
    );
    let next =
        complete(counting().list_instructions(&v1::ListInstructionsRequest { skip: 3, ..request }))
            .unwrap();
    assert_eq!(next.instructions[0], page.instructions[3]);
}

#[test]
fn disassembly_finds_its_way_back_from_a_place() {
    let request = v1::DisassembleRequest {
        place: "Inner+3".into(),
        before: Some(1),
        after: Some(2),
        ..Default::default()
    };
    let listed = complete(counting().disassemble(&request)).unwrap().instructions;
    assert_eq!(texts(&listed), ["ld hl, wValue", "inc [hl]", "ret"]);
}

#[test]
fn the_nth_hit_of_a_place_or_a_condition_is_shown_from_inside_its_frame() {
    let variables = vec!["wValue".into()];
    let request =
        v1::FindHitRequest { place: "Inner".into(), nth: 7, variables, ..Default::default() };
    let hit = complete(counting().find_hit(&request)).unwrap().hit.unwrap();
    assert_eq!((hit.frame, &*hit.variables[0].value_json), (1, "6"));
    assert_eq!(functions(&hit.backtrace), ["Inner", "Outer", "Main"]);

    let request = v1::FindHitRequest {
        place: String::new(),
        condition: "wValue >= 200".into(),
        nth: 2,
        ..request
    };
    let hit = complete(counting().find_hit(&request)).unwrap().hit.unwrap();
    assert_eq!(hit.variables[0].value_json, "200");
    assert!(texts(&hit.instructions).ends_with(&["inc [hl]", "ret"]));

    let missed =
        complete(counting().find_hit(&v1::FindHitRequest { nth: 1_000, ..request })).unwrap();
    assert!(missed.hit.is_none() && (2..1_000).contains(&missed.hits));
}

#[test]
fn a_routine_gives_back_its_registers_memory_and_cycles() {
    // ld hl,sp+2; add a,[hl]; add a,b; ld [wValue],a; ret
    let sum: &[&[u8]] = &[&[0xF8, 0x02, 0x86, 0x80, 0xEA, 0x00, 0xC0], RET];
    let request = v1::CallRoutineRequest {
        routine: "02:4000".into(),
        registers: [("A", "1"), ("bc", "$2000")]
            .map(|(name, value)| (name.into(), value.into()))
            .into(),
        stack: vec![4].into(),
        variables: vec!["wValue".into()],
        ..Default::default()
    };
    let called = complete(tiny(&[SPIN], &[(0x8000, sum)]).call_routine(&request)).unwrap();
    assert!(called.returned);
    assert_eq!((called.registers.unwrap().a, &*called.variables[0].value_json), (0x25, "37"));
    assert_eq!(called.cycles, 3 + 2 + 1 + 4 + 4);
}

#[test]
fn an_assignment_that_runs_past_the_last_address_is_refused() {
    let call_with = |data: Vec<u8>| {
        let content = Some(v1::assignment::Content::Data(data.into()));
        let request = v1::CallRoutineRequest {
            routine: "Inner".into(),
            assignments: vec![v1::Assignment { target: "$FFFE".into(), content }],
            registers: [("sp".into(), "$D000".into())].into(),
            ..Default::default()
        };
        complete(tiny(&[SPIN], &[(INNER, &[RET])]).call_routine(&request))
    };
    assert!(call_with(vec![0; 2]).is_ok());
    assert!(matches!(call_with(vec![0; 3]), Err(DebugError::Invalid(_))));
}

#[test]
fn an_interrupt_that_follows_a_routine_is_not_part_of_it() {
    let handler: &[&[u8]] = &[&store(0xC000, 1), &[0xD9]];
    let others = [(0x40, handler), (INNER, &[&[0xFB], RET])];
    let request = v1::CallRoutineRequest {
        routine: "Inner".into(),
        variables: vec!["wValue".into()],
        ..Default::default()
    };
    let called =
        complete(tiny(&[&store(0xFFFF, 1), SPIN], &others).call_routine(&request)).unwrap();
    assert_eq!((called.cycles, &*called.variables[0].value_json), (1 + 4, "0"));
}

#[test]
fn a_routine_that_never_returns_is_explained() {
    let waits: &[&[u8]] = &[&[0xFA, 0x00, 0xC0, 0xA7, 0x28, 0xFA], RET];
    let request =
        v1::CallRoutineRequest { routine: "Inner".into(), max_frames: 5, ..Default::default() };
    let called = complete(tiny(&[SPIN], &[(INNER, waits)]).call_routine(&request)).unwrap();
    assert!(!called.returned);
    assert!(
        called.faults[0].sentence.contains("Inner+$4 waiting on wValue"),
        "{:?}",
        called.faults
    );
}

#[test]
fn a_routine_that_spoils_its_return_address_or_misuses_the_hardware_is_explained() {
    let game = demo(framestep_demo::BUGS, Model::Cgb, "none:1");
    let request = v1::CallRoutineRequest { routine: "clear_trail".into(), ..Default::default() };
    let called = complete(game.call_routine(&request)).unwrap();
    assert_eq!((called.returned, &*called.faults[0].kind), (false, "return_address_overwritten"));
    assert_eq!(functions(&called.faults[0].backtrace), ["clear_trail"]);

    let request = v1::CallRoutineRequest { routine: "Inner".into(), ..request };
    let called =
        complete(tiny(&[SPIN], &[(INNER, &[&store(0xA000, 1), RET])]).call_routine(&request))
            .unwrap();
    assert_eq!((called.returned, &*called.faults[0].kind), (true, "cartridge_ram_disabled"));
}

#[test]
fn a_question_that_cannot_be_answered_says_why() {
    let game = Debugger { max_frames: 100, ..demo(HEALTHY, Model::Dmg, WINNING_ROUTE) };
    let hit = |request| complete(game.find_hit(&request)).unwrap_err();
    let frames = |from, to| Some(v1::FrameRange { from_frame: Some(from), to_frame: Some(to) });
    let at_main = v1::FindHitRequest { place: "main".into(), ..Default::default() };
    assert!(matches!(hit(Default::default()), DebugError::Invalid(_)));
    let too_many = hit(v1::FindHitRequest { frames: frames(0, 101), ..at_main.clone() });
    assert!(matches!(too_many, DebugError::TooManyFrames { asked: 101, limit: 100 }));
    let outside = hit(v1::FindHitRequest { frames: frames(0, 99_999), ..at_main.clone() });
    assert!(outside.to_string().contains("frame 99999 is outside"));
    let over_frames = hit(v1::FindHitRequest { condition: "changed(score)".into(), ..at_main });
    assert!(matches!(over_frames, DebugError::Expression(_)));
}
