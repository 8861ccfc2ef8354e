//! What each hook is told.

use framestep_types::Model::Cgb;

use super::*;
use crate::{Lock, Write};

/// Keeps a line for each hook that is called, up to a limit. It looks at all it can.
#[derive(Default)]
pub(super) struct Log {
    lines: Vec<String>,
    instructions: u32,
}

macro_rules! log_hooks {
    ($($hook:ident($($argument:ident: $type:ty),*);)*) => {$(
        fn $hook(&mut self, view: &View, $($argument: $type),*) {
            if self.lines.len() < 200 {
                let arguments: &[String] = &[$(format!(" {:X?}", $argument)),*];
                let place = view.location().address;
                self.lines.push(format!("{place:X} {}{}", stringify!($hook), arguments.concat()));
                std::hint::black_box((view.io(), view.ppu_line()));
            }
        }
    )*};
}

impl Probe for Log {
    fn instruction(&mut self, view: &View, pc: u16, _: u8) {
        assert_eq!(view.registers().pc, pc);
        self.instructions += 1;
    }

    fn jump(&mut self, _: &View, from: u16, to: u16) -> bool {
        to <= from
    }

    fn push(&mut self, view: &View, sp: u16) -> bool {
        assert_eq!(view.sp(), sp);
        true
    }

    log_hooks! {
        write(write: Write);
        disabled_cartridge_ram(address: u16, is_write: bool);
        interrupt(vector: u16);
        halt();
        wake();
        pad_read();
        vblank();
        lcd_off(in_vblank: bool);
        lcd_on();
        bank_switch(bank: u16);
        vram_dma(bytes: u16);
        serial(byte: u8);
        lock(lock: Lock);
        breakpoint(pc: u16);
        debug_message(pc: u16);
        examine_jump();
        countdown(from: u16, rounds: u8);
        rst38(pc: u16);
        examine_push();
        call(target: u16, sp: u16);
        ret(sp: u16);
        stray_fetch(pc: u16);
    }
}

/// Two frames of a program that ends in a lock, on an MBC5 whose `rst $38` returns.
fn log(program: Code) -> Log {
    let mut image = program.raw(&[0xD3]).image(Cgb);
    (image[0x38], image[0x147]) = (0xC9, 0x1B);
    let (mut machine, mut log) = (boot(image, Cgb), Log::default());
    (0..2).for_each(|_| machine.run_frame(false, &mut log));
    log
}

/// Checks that the log has lines that start with these, in this order.
fn check(program: Code, expected: &[&str]) {
    let lines = log(program).lines;
    let mut rest = lines.iter();
    for start in expected {
        assert!(rest.any(|line| line.starts_with(start)), "no {start:?} in {lines:#?}");
    }
}

#[test]
fn every_instruction_is_seen_and_quiet_ones_call_no_other_hook() {
    let log = log(code().nops(7));
    assert_eq!(log.instructions, 9);
    assert_eq!(log.lines.len(), 3, "a lock and two VBlanks: {:?}", log.lines);
}

#[test]
fn every_round_of_a_countdown_is_seen() {
    let log = log(code().raw(&[0x3E, 5, 0x3D, 0x20, 0xFD]));
    assert_eq!(log.instructions, 13);
    assert_eq!(log.lines[0], "152 countdown 153 4");
}

#[test]
fn rare_instructions_have_hooks_of_their_own() {
    check(
        code().raw(&[LD_B_B, 0x52, 0xFF]).delay(2),
        &[
            "150 breakpoint 150",
            "151 debug_message 151",
            "152 rst38 152",
            "152 examine_push",
            "152 call 38 FFFC",
            "38 ret FFFE",
            "156 examine_jump",
            "15C lock Lock { at: Location { bank: 0, address: 15C }, opcode: D3 }",
        ],
    );
    check(code().store(0x8000, 0xC9).raw(&[0xCD, 0x00, 0x80]), &["8000 stray_fetch 8000"]);
}

#[test]
fn the_bus_reports_what_a_write_or_read_did() {
    check(
        code().get(P1).load(0xA001).store(0xA002, 0).store(0x2000, 0).set(1, b'x').set(2, 0x81),
        &[
            "150 pad_read",
            "152 disabled_cartridge_ram A001 false",
            "157 disabled_cartridge_ram A002 true",
            "15C bank_switch 0",
            "165 serial 78",
        ],
    );
    check(
        code().restart_lcd(0x91).nops(20).store(0x8000, 1).set(LCDC, 0).set(HDMA5, 0),
        &[
            "152 lcd_off true",
            "156 lcd_on",
            "16E write Write { address: 8000, value: 1, plain: false, blocked: true,",
            "173 lcd_off false",
            "179 vram_dma 10",
        ],
    );
}

#[test]
fn vblank_is_told_before_the_wake_and_the_interrupt_that_it_causes() {
    check(
        code().set(IF, 0).set(IE, 1).raw(&[EI, HALT]),
        &[
            "15A halt",
            "15A vblank",
            "15A wake",
            "15A write Write { address: FFFD, value: 1, plain: false, blocked: false, by_interrupt: true }",
            "15A examine_push",
            "15A interrupt 40",
        ],
    );
}
