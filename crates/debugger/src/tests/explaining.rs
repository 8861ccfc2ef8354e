//! The rules of `explain`, each on a program of a few instructions.

use super::*;

/// Reads the pad for ever.
const PLAY: &[u8] = &[0xF0, 0x00, 0x18, 0xFC];
const LOAD_VALUE: &[u8] = &[0xFA, 0x00, 0xC0];
const STORE_OTHER: &[u8] = &[0xEA, 0x10, 0xC0];
/// `jr z` to the next instruction.
const BRANCH: &[u8] = &[0x28, 0x00];
const JP_HL: &[u8] = &[0xE9];

/// Each fault's kind, whether it is an error, and the symbol of its cause.
fn causes(debugger: Debugger) -> Vec<(String, bool, String)> {
    let cause = |fault: v1::Fault| (fault.kind, fault.is_error, fault.cause.unwrap().symbol);
    faults(&debugger).into_iter().map(cause).collect()
}

fn error(kind: &str, cause: &str) -> [(String, bool, String); 1] {
    [(kind.into(), true, cause.into())]
}

fn warning(kind: &str, cause: &str) -> [(String, bool, String); 1] {
    [(kind.into(), false, cause.into())]
}

#[test]
fn unwritten_ram_may_be_copied_and_masked_but_not_used() {
    let unused: [&[u8]; 5] = [
        STORE_OTHER,
        &[0xF5, 0xC1],             // push af; pop bc
        &[0xE6, 0x00, 0x28, 0x00], // and 0; jr z
        &[0xF6, 0x01, 0x28, 0x00], // or 1; jr z
        &[0xAF, 0x3C],             // xor a; inc a
    ];
    for code in unused {
        assert_eq!(causes(tiny(&[LOAD_VALUE, code, PLAY], &[])), [], "{code:02X?}");
    }
    let used: [&[u8]; 5] = [
        &[0x3C],                   // inc a
        &[0xE6, 0x01, 0x28, 0x00], // and 1; jr z
        &[0x1F, 0x38, 0x00],       // rra; jr c
        &[0x6F, 0x7E],             // ld l,a; ld a,[hl]
        &[0xE0, 0x47],             // ldh [BGP],a
    ];
    for code in used {
        let found = causes(tiny(&[LOAD_VALUE, code, PLAY], &[]));
        assert_eq!(found, warning("read_before_write", "Main"), "{code:02X?}");
    }
}

#[test]
fn a_copy_of_unwritten_ram_is_traced_to_the_byte_that_it_came_from() {
    let game = tiny(&[LOAD_VALUE, STORE_OTHER, &[0xFA, 0x10, 0xC0, 0xA7], BRANCH, PLAY], &[]);
    assert!(faults(&game)[0].sentence.contains("used wValue before"));
}

#[test]
fn what_healthy_games_do_to_the_stack_is_no_fault() {
    // ld hl,sp+0; inc [hl]; ret: skips a byte of data after the call.
    let skips: &[&[u8]] = &[&[0xF8, 0x00, 0x34], RET];
    // ld hl,Other; push hl; ret
    let dispatches: &[&[u8]] = &[&[0x21, OTHER as u8, 2, 0xE5], RET];
    // ld [wOther],sp; ld sp,wValue+4; push bc twice; ld sp,$FFFC; ret
    let fills: &[&[u8]] =
        &[&[0x08, 0x10, 0xC0, 0x31, 0x04, 0xC0, 0xC5, 0xC5, 0x31, 0xFC, 0xFF], RET];
    let main: &[&[u8]] = &[&call(OUTER), &[0xDD], &call(INNER), &call(TABLE), PLAY];
    let game = tiny(main, &[(OUTER, skips), (INNER, dispatches), (OTHER, &[RET]), (TABLE, fills)]);
    assert_eq!(causes(game), []);
}

#[test]
fn clearing_ram_by_pushes_and_a_jump_into_a_delay_are_no_faults() {
    // ld sp,wOther+2; ld b,9; then push de; dec b; jr nz; and ld sp,$FFFE
    let clears: &[&[u8]] =
        &[&[0x31, 0x12, 0xC0, 0x06, 9, 0xD5, 0x05, 0x20, 0xFC, 0x31, 0xFE, 0xFF], PLAY];
    assert_eq!(causes(tiny(&[&call(OUTER)], &[(OUTER, clears)])), []);
    let delay: &[&[u8]] = &[&[0; 200], RET];
    let outer: &[&[u8]] = &[&[0x21, 0x00, 0x04], JP_HL];
    assert_eq!(causes(tiny(&[&call(OUTER), PLAY], &[(OUTER, outer), (0x400, delay)])), []);
}

#[test]
fn a_handler_that_ends_in_ret_is_blamed_for_the_wait_that_follows() {
    // Twice: clears the flag, and waits for the handler to set it.
    let wait = [&store(0xC000, 0)[..], LOAD_VALUE, &[0xA7, 0x28, 0xFA]].concat();
    let main: &[&[u8]] =
        &[&[0xF3], &store(0xFFFF, 1), &store(0xFF0F, 0), &[0xFB], &wait, &wait, PLAY];
    let handler: &[&[u8]] = &[&store(0xC000, 1), RET];
    let game = tiny(main, &[(0x40, &[&[0xC3, INNER as u8, 2]]), (INNER, handler)]);
    assert_eq!(causes(game), error("hang", "Inner+$5"));
}

#[test]
fn an_assert_is_found_although_a_handler_goes_on_reading_the_pad() {
    let main: &[&[u8]] = &[&store(0xFFFF, 1), &[0xFB], &call(INNER)];
    let others = [(0x40, &[READ_PAD, &[0xD9]][..]), (INNER, &[SPIN, RET, b"Assert(%s) failed"])];
    assert_eq!(causes(tiny(main, &others)), error("assert", "Main+$6"));
}

#[test]
fn one_pop_too_many_is_named() {
    let outer: &[&[u8]] = &[&[0x01, 0x00, 0x30, 0xC5], &call(INNER), RET];
    let game = tiny(&[&call(OUTER), PLAY], &[(OUTER, outer), (INNER, &[&[0x00, 0xC1], RET])]);
    assert_eq!(causes(game), error("unbalanced_stack", "Inner+$1"));
}

#[test]
fn an_overwritten_return_address_is_found_when_it_is_popped_and_jumped_to() {
    let inner: &[&[u8]] = &[&store(0xFFFD, 0x30), &[0xE1], JP_HL];
    let game = tiny(&[&call(INNER), PLAY], &[(INNER, inner)]);
    assert_eq!(causes(game), error("return_address_overwritten", "Inner+$2"));
}

#[test]
fn a_callee_that_leaves_another_bank_mapped_is_named() {
    let banked: &[&[u8]] = &[&call(INNER), RET];
    let game =
        tiny(&[&call(0x4000), PLAY], &[(0x4000, banked), (INNER, &[&store(0x2000, 2), RET])]);
    assert_eq!(causes(game), error("wrong_bank", "Inner+$2"));
}

#[test]
fn an_index_past_a_table_is_a_warning_even_if_nothing_crashes() {
    // Jumps through the word $40 bytes after Other, which is the first under Table.
    let jump: &[&[u8]] = &[&[0x21, OTHER as u8, 2, 0x11, 0x40, 0, 0x19, 0x2A, 0x66, 0x6F], JP_HL];
    let stray_entry: &[&[u8]] = &[&(INNER as u16).to_le_bytes()];
    let game = tiny(&[&call(OUTER), PLAY], &[(OUTER, jump), (TABLE, stray_entry), (INNER, &[RET])]);
    assert!(faults(&game)[0].sentence.contains("past the end of Other"));
    assert_eq!(causes(game), warning("bad_jump", "Outer+$A"));
}

#[test]
fn a_crash_on_purpose_is_not_blamed_on_the_pointer_that_led_to_it() {
    let outer: &[&[u8]] = &[&[0x21, INNER as u8, 2], JP_HL];
    let inner: &[&[u8]] = &[&[0x3C, 0x47, 0x3D], &[0xDD], RET];
    let game = tiny(&[&call(OUTER), PLAY], &[(OUTER, outer), (INNER, inner)]);
    assert_eq!(causes(game), error("undefined_opcode", "Inner+$3"));
}

#[test]
fn oam_dma_from_rom_is_named() {
    let game = tiny(&[&store(0xFF46, 0x30), &[0x3C; 200], PLAY], &[]);
    assert_eq!(causes(game), error("fetch_during_dma", "Main+$2"));
}

#[test]
fn a_reboot_begins_again_and_each_fault_has_its_picture() {
    let outer: &[&[u8]] =
        &[&store(0xFF00, 0x10), READ_PAD, &[0x1F, 0xD2, 0x00, 0x30, 0x1F, 0xD2, 0x00, 0x31]];
    let rom = tiny_rom(&[&[0xC3, 0x00, 0x02]], &[(OUTER, &[&outer.concat(), &[0x18, 0xEF]])]);
    let run = [step("none:3 a:3"), Action::Reboot, step("none:3 b:3")];
    let game = debugger(&rom, &[], Model::Dmg, &[&run]);
    let found = complete(game.explain(&Default::default())).unwrap().faults;
    let seen: Vec<_> =
        found.iter().map(|fault| (fault.frame, fault.at.as_ref().unwrap().address)).collect();
    assert_eq!(seen, [(4, 0x3000), (10, 0x3100)]);
    assert!(found.iter().all(|fault| fault.picture.starts_with(b"\x89PNG")));
    assert_eq!(complete(game.faults_in(7..=12)).unwrap().len(), 1);

    let again = [step("none:3 a:3"), Action::Reboot, step("none:3 a:3")];
    let of_step = complete(debugger(&rom, &[], Model::Dmg, &[&again]).faults_in(7..=12)).unwrap();
    assert_eq!(of_step.iter().map(|fault| fault.cause_frame).collect::<Vec<_>>(), [10]);
}

#[test]
fn a_step_that_crashes_tells_of_the_overflow_that_came_before_it() {
    let game = demo(framestep_demo::BUGS, Model::Cgb, "select+a+b:2 none:240");
    let of_step = complete(game.faults_in(354..=362)).unwrap();
    assert_eq!((&*of_step[0].kind, of_step.len()), ("stack_overflow", 2));
    assert!(of_step[0].frame < 354);
}

#[test]
fn a_loop_that_keeps_time_and_counts_is_doubted_at_its_own_jump() {
    // Counts frames in a word, each after a call that waits for line 0 and then line 144.
    let wait: &[&[u8]] = &[&[0xF0, 0x44, 0xA7, 0x20, 0xFB, 0xF0, 0x44, 0xFE, 144, 0x20, 0xFA], RET];
    let rom = tiny_rom(&[&call(INNER), &[0x13, 0x18, 0xFA]], &[(INNER, wait)]);
    let game = debugger(&rom, &[TINY_SYMBOLS.as_bytes()], Model::Dmg, &[&[step("none:400")]]);
    assert_eq!(causes(game), warning("hang", "Main+$4"));
}
