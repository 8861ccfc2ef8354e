//! Steps that call one routine.

use super::*;

const STARTED: &str = "play = 'none:5'";

/// A game that only waits, with routines after its body.
fn with_routines() -> Cli {
    let routines: [(&str, &[u8]); 5] = [
        // add a,(hl); ld (hl),a; ret
        ("add_to", &[0x86, 0x77, 0xC9]),
        // ld hl,sp+2; ld a,(hl+); sub (hl); ret
        ("subtract", &[0xF8, 0x02, 0x2A, 0x96, 0xC9]),
        ("spin", &[0x18, 0xFE]),
        ("lock", &[0x00, 0xDD]),
        ("sleep", &[0x76, 0x00, 0xC9]),
    ];
    let mut rom = tiny::rom(&[], &[]);
    let mut symbols = tiny::SYMBOLS.to_string();
    for ((name, code), address) in routines.into_iter().zip((0x300..).step_by(0x10)) {
        rom[address..][..code.len()].copy_from_slice(code);
        symbols += &format!("00:{address:04x} {name}\n");
    }
    // The VBlank handler is `reti`.
    rom[0x40] = 0xD9;
    let cli = Cli::new().with_tiny(tiny::with_header(rom, &[]));
    cli.write("tiny.sym", symbols);
    cli
}

#[test]
fn a_routine_takes_registers_memory_and_stack_arguments_and_leaves_the_game_alone() {
    let cli = with_routines();
    let steps = [
        STARTED,
        "call = 'add_to', given = { cpu.a = 5, cpu.hl = 'held', held = 10 }, returns = { cpu.a = 15, held = 15 }, max_cycles = 8",
        "call = 'add_to', given = { cpu.A = -1, cpu.hl = 0xC001, held = 10 }, returns = { held = 9 }",
        "call = 'subtract', stack = [9, 2], returns = { cpu.a = 7 }",
        "call = 'sleep', interrupts = true",
        "expect = { held = 0 }",
    ];
    write(&cli, "calls", TINY, &steps);

    assert_eq!(cli.json("test")["scenarios"][0]["frames"], 5);
}

#[test]
fn a_routine_in_c_is_called_by_its_name() {
    let cli = maker();
    let call = "call = 'add_score', given = { cpu.a = 10, score = 250 }, returns = { score = 260, best_score = 260 }";
    write(&cli, "score", DEMO, &["play = 'none:30'", call]);
    cli.ok("test");
}

#[test]
fn a_routine_that_is_wrong_slow_or_does_not_return_fails_its_step() {
    let cli = with_routines();
    for (name, step) in [
        ("wrong", "call = 'subtract', stack = [9, 2], returns = { cpu.a = 11 }"),
        ("slow", "call = 'add_to', given = { cpu.hl = 'held' }, max_cycles = 7"),
        ("spins", "call = 'spin', within = 3"),
        ("locks", "call = 'lock'"),
    ] {
        write(&cli, name, TINY, &[STARTED, step]);
    }

    let failed = failures(&cli);

    assert_has(
        &failed["wrong"],
        json!({"line": 4, "expected": "cpu.a = 11", "actual": "cpu.a = 7"}),
    );
    assert_has(
        &failed["slow"],
        json!({"message": "add_to took 8 cycles", "expected": "at most 7"}),
    );
    assert_eq!(failed["spins"]["fault"]["at"]["function"], "spin");
    assert_mentions(failed["spins"]["note"].as_str().unwrap(), &["interrupts = true"]);
    assert_eq!(failed["locks"]["message"], "lock never returned");
    assert_eq!(failed["locks"]["fault"]["runtime_error"], "undefined_opcode");
}
