//! The CPU, its interrupts, the timer, the link port and the buttons.

use framestep_types::{
    Button, Buttons,
    Model::{Cgb, Dmg},
};

use super::*;
use crate::Lock;

const INC_B: u8 = 0x04;

#[test]
fn each_console_starts_with_its_boot_roms_registers() {
    let start = |cartridge, console| {
        let machine = boot(code().image(cartridge), console);
        let Registers { a, d, e, l, pc, sp, .. } = machine.registers();
        assert_eq!((pc, sp), (0x100, 0xFFFE));
        [a, d, e, l, machine.peek_mapped(0xFF04), machine.colour_mode().into()]
    };
    assert_eq!(start(Dmg, Dmg), [0x01, 0x00, 0xD8, 0x4D, 0xAB, 0]);
    assert_eq!(start(Dmg, Cgb), [0x11, 0x00, 0x08, 0x7C, 0x26, 0]);
    assert_eq!(start(Cgb, Cgb), [0x11, 0xFF, 0x56, 0x0D, 0x1E, 1]);
}

#[test]
fn arithmetic_sets_the_documented_flags() {
    let cases: [(u8, &[u8], u8, u8); 14] = [
        (0x0F, &[0xC6, 0x01], 0x10, 0x20),
        (0xFF, &[0xC6, 0x01], 0x00, 0xB0),
        (0x0E, &[0x37, 0xCE, 0x01], 0x10, 0x20),
        (0x10, &[0xD6, 0x01], 0x0F, 0x60),
        (0x00, &[0x37, 0xDE, 0xFF], 0x00, 0xF0),
        (0xF0, &[0xE6, 0x0F], 0x00, 0xA0),
        (0x01, &[0xFE, 0x02], 0x01, 0x70),
        (0x45, &[0xC6, 0x55, 0x27], 0x00, 0x90),
        (0x20, &[0xD6, 0x01, 0x27], 0x19, 0x40),
        (0x80, &[0xB7, 0x17], 0x00, 0x10),
        (0x80, &[0xB7, 0xCB, 0x17], 0x00, 0x90),
        (0x81, &[0xCB, 0x2F], 0xC0, 0x10),
        (0x12, &[0xCB, 0x37], 0x21, 0x00),
        (0x00, &[0x01, 0xFF, 0x12, 0xC5, 0xF1], 0x12, 0xF0),
    ];
    for (before, bytes, a, f) in cases {
        let end = code().raw(&[0x3E, before]).raw(bytes).run(Dmg).registers;
        assert_eq!((end.a, end.f), (a, f), "{bytes:02X?} on {before:02X}");
    }
}

#[test]
fn instructions_take_their_documented_cycles() {
    let cycles = |bytes: &[u8]| code().raw(&[0xAF, 0x26, 0xC0]).raw(bytes).run(Dmg).cycles / 4;
    let cases: [(&[u8], u64); 12] = [
        (&[0x00], 1),
        (&[0x34], 3),
        (&[0x08, 0x00, 0xC0], 5),
        (&[0x20, 0x00], 2),
        (&[0x28, 0x00], 3),
        (&[0xC0], 2),
        (&[0xCD, 0x56, 0x01], 6),
        (&[0xC5, 0xC1], 7),
        (&[0xE8, 0x00], 4),
        (&[0xF8, 0x00], 3),
        (&[0xCB, 0x46], 3),
        (&[0xCB, 0xC6], 4),
    ];
    for (bytes, expected) in cases {
        assert_eq!(cycles(bytes) - cycles(&[]), expected, "{bytes:02X?}");
    }
}

#[test]
fn a_countdown_takes_four_cycles_a_round_and_can_be_interrupted() {
    let countdown = |start: Code, rounds| start.raw(&[0x3E, rounds, 0x3D, 0x20, 0xFD]).run(Dmg);
    assert_eq!(countdown(code(), 200).cycles - countdown(code(), 1).cycles, 199 * 16);
    let timed = code().set(IE, 4).set(TAC, 4).set(DIV, 0).set(TIMA, 0xFF).raw(&[EI]);
    let end = countdown(timed, 200);
    assert_eq!((end.pc, end.registers.a), (0x50, 200 - 62));
}

#[test]
fn code_runs_across_the_edge_of_a_bank_and_from_ram() {
    let mut image =
        code().store(0xFF80, 0x3C).store(0xFF81, 0xC9).raw(&[0xC3, 0xFF, 0x3F]).image(Dmg);
    image[0x3FFF..][..6].copy_from_slice(&[0x3E, 0x41, 0xCD, 0x80, 0xFF, LD_B_B]);
    assert_eq!(finish(&mut boot(image, Dmg)).registers.a, 0x42);
}

#[test]
fn ei_takes_effect_after_the_next_instruction() {
    let pending = code().set(IE, 4).set(IF, 4);
    let end = pending.clone().raw(&[EI, INC_B, INC_B]).run(Dmg);
    assert_eq!((end.pc, end.registers.b), (0x50, 1));
    assert_ne!(pending.raw(&[EI, 0xF3]).run(Dmg).pc, 0x50);
}

#[test]
fn the_lowest_pending_interrupt_goes_first() {
    assert_eq!(code().set(IE, 0x1C).set(IF, 0x1A).raw(&[EI, 0]).run(Dmg).pc, 0x58);
}

#[test]
fn an_interrupt_that_pushes_over_ie_can_cancel_itself() {
    let mut image = code().set(IE, 4).set(IF, 4).raw(&[0x31, 0, 0, EI, 0]).image(Dmg);
    image[0] = LD_B_B;
    assert_eq!(finish(&mut boot(image, Dmg)).pc, 0);
}

#[test]
fn halt_with_an_interrupt_pending_repeats_the_next_byte() {
    assert_eq!(code().set(IE, 4).set(IF, 4).raw(&[HALT, INC_B]).run(Dmg).registers.b, 2);
}

#[test]
fn a_halted_cgb_wakes_a_cycle_after_a_dmg() {
    let woken = |model| {
        let asleep = code().set(IE, 1).set(IF, 0).restart_lcd(0x91);
        asleep.clone().raw(&[HALT]).run(model).cycles - asleep.run(model).cycles
    };
    assert_eq!([woken(Dmg), woken(Cgb)], [144 * 456 - 4, 144 * 456]);
}

#[test]
fn an_undefined_opcode_locks_the_cpu_and_frames_go_on() {
    for opcode in [0xD3, 0xDB, 0xDD, 0xE3, 0xE4, 0xEB, 0xEC, 0xED, 0xF4, 0xFC, 0xFD] {
        let program = code().set(IF, 0).set(IE, 1).raw(&[EI, opcode]);
        let (early, late) = (program.after(Dmg, 2), program.after(Dmg, 3));
        assert_eq!(late.locked(), Some(Lock { at: at(0, 0x159), opcode }));
        assert_eq!(late.cycles() - early.cycles(), 70_224);
    }
}

#[test]
fn a_lock_names_its_opcodes_address_even_after_the_halt_bug() {
    let machine = code().set(IE, 1).raw(&[HALT, 0xD3]).after(Dmg, 1);
    assert_eq!(machine.locked(), Some(Lock { at: at(0, 0x155), opcode: 0xD3 }));
}

#[test]
fn a_selected_button_that_is_held_prevents_a_speed_switch() {
    let switches = |select| {
        let mut machine = code().set(P1, select).set(KEY1, 1).raw(&STOP).machine(Cgb);
        machine.set_buttons(Buttons::ALL);
        machine.run_plain_frame(false);
        machine.double_speed()
    };
    assert_eq!([switches(0x30), switches(0x10)], [true, false]);
}

#[test]
fn the_timer_counts_at_each_of_its_rates() {
    for (control, period) in [(4, 256), (5, 4), (6, 16), (7, 64)] {
        let start = code().set(TAC, control).set(DIV, 0).set(TIMA, 0);
        let count = |cycles: usize| start.clone().nops(cycles - 8).get(TIMA).a(Dmg);
        assert_eq!(count(5 * period) - count(5 * period - 1), 1, "TAC {control}");
        assert_eq!(count(6 * period - 1), count(5 * period), "TAC {control}");
    }
}

#[test]
fn an_overflowed_timer_reads_zero_for_a_cycle_before_it_reloads() {
    let start = code().set(TMA, 0x77).set(TAC, 6).set(DIV, 0).set(TIMA, 0xFF);
    assert_eq!([7, 8, 9].map(|n| start.clone().nops(n).get(TIMA).a(Dmg)), [0xFF, 0x00, 0x77]);
    assert_eq!([8, 9].map(|n| start.clone().nops(n).get(IF).a(Dmg) & 4), [0, 4]);
    let overwritten = |n| start.clone().nops(n).set(TIMA, 0x11).get(TIMA).a(Dmg);
    assert_eq!([6, 7, 8].map(overwritten), [0x11, 0x77, 0x11]);
}

#[test]
fn resetting_the_divider_ticks_the_timer_if_its_bit_was_set() {
    let start = code().set(TAC, 7).set(DIV, 0).set(TIMA, 0);
    assert_eq!([21, 22].map(|n| start.clone().nops(n).set(DIV, 0).get(TIMA).a(Dmg)), [0, 1]);
}

#[test]
fn a_transfer_with_no_partner_ends_reading_ones() {
    let start = code().set(0x01, 0x42).set(DIV, 0).set(0x02, 0x81);
    assert_eq!([1015, 1016].map(|n| start.clone().nops(n).get(IF).a(Dmg) & 8), [0, 8]);
    assert_eq!(start.nops(1024).get(0x01).a(Dmg), 0xFF);
    assert_eq!(code().set(0x02, 0x80).nops(2048).get(0x02).a(Dmg), 0xFE);
}

#[test]
fn only_the_selected_buttons_are_read() {
    let read = |select| {
        let mut machine = code().set(P1, select).get(P1).machine(Dmg);
        machine.set_buttons(Buttons::from_iter([Button::A, Button::Down]));
        finish(&mut machine).registers.a
    };
    assert_eq!([0x10, 0x20, 0x00, 0x30].map(read), [0xDE, 0xE7, 0xC6, 0xFF]);
}

#[test]
fn stop_holds_the_divider_until_a_button_is_pressed() {
    let mut machine = code().set(P1, 0x10).raw(&STOP).get(IF).after(Dmg, 3);
    assert!(machine.halted());
    assert_eq!(machine.peek_mapped(0xFF04), 0);
    machine.set_buttons(Buttons::from_iter([Button::Start]));
    assert_eq!(finish(&mut machine).registers.a & 0x10, 0x10);
}

#[test]
fn a_speed_switch_pauses_the_cpu_and_then_halves_its_cycles() {
    let switched = code().set(KEY1, 1).raw(&STOP);
    assert_eq!(switched.clone().get(KEY1).a(Cgb), 0xFE);
    assert_eq!(switched.run(Cgb).cycles - code().set(KEY1, 1).run(Cgb).cycles, 65_544);
    assert_eq!(switched.clone().nops(10).run(Cgb).cycles - switched.run(Cgb).cycles, 20);
}

#[test]
fn only_colour_mode_has_banks_of_wram() {
    let program = code().store(0xD000, 1).set(0x70, 2).store(0xD000, 2).set(0x70, 0).load(0xF000);
    assert_eq!(MODELS.map(|model| program.a(model)), [2, 1]);
}
