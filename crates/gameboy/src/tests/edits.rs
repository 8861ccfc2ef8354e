//! Hooks, edits and PyBoy's framing.

use framestep_types::{Buttons, DOTS_PER_FRAME};

use super::{
    determinism::{busy_machine, through_cbor},
    probes::Log,
    *,
};
use crate::{Edit, EditError, Framing, Hooks, PokeError, Startup, Store};

fn store(bank: Option<u16>, address: u16, value: u8) -> Store {
    Store { bank, address, bytes: vec![value] }
}

fn any_edit(random: &mut Random, machine: &Machine) -> Edit {
    let (value, wide) = (random.byte(), random.below(0x2000) as u16);
    let register = random.pick(&[IF, IF, IE, LCDC, STAT, SCX, DIV, TAC, LYC, HDMA5, 0x4B, 0x14]);
    Edit::Store(match random.below(9) {
        0 => return Edit::Registers(Registers { e: value, ..machine.registers() }),
        1 => return Edit::Freeze(vec![store(None, 0xC000 + wide, value)]),
        2 => store(None, 0x8000 + wide, value),
        3 => store(None, 0xFE00 + wide % 0x100, value % 170),
        4 => store(random.pick(&[None, Some(1)]), 0x4000 + wide, value),
        5 => return Edit::Divider(value),
        _ => store(None, 0xFF00 + u16::from(register), value),
    })
}

#[test]
fn edits_at_hooks_are_made_again_exactly_by_their_dots_under_any_probe() {
    let mut hits = 0;
    for seed in 0..80 {
        let random = &mut Random(seed);
        let mut live = busy_machine(seed, random.pick(&[Framing::VBlank, Framing::PyBoy]));
        let mut hooks = Hooks::default();
        (0..600).for_each(|_| hooks.insert(at(0, 0x40 + random.below(0x3100) as u16)));
        for frame in 0..12 {
            live.set_buttons(Buttons::from_bits(random.byte()));
            let snapshot = through_cbor(&live.snapshot());
            let mut again = Machine::from_snapshot(live.rom().clone(), &snapshot).unwrap();
            let mut undrawn = again.clone();
            while live.run_to_hook(true, &hooks) {
                hits += 1;
                if random.below(6) == 0 {
                    let edit = any_edit(random, &live);
                    live.edit(&edit).unwrap();
                    again.edit_at(live.cycles(), edit.clone()).unwrap();
                    undrawn.edit_at(live.cycles(), edit).unwrap();
                }
            }
            again.run_frame(true, &mut Log::default());
            undrawn.run_plain_frame(false);

            let differences = live.snapshot().differences(&again.snapshot());
            assert_eq!(differences, [""; 0], "seed {seed}, frame {frame}");
            assert_eq!(live.state_digests(), undrawn.state_digests(), "seed {seed}, frame {frame}");
        }
    }
    assert!(hits > 50_000, "{hits}");
}

#[test]
fn a_hook_is_hit_on_every_round_of_a_countdown_and_only_in_its_bank() {
    let mut machine = code().raw(&[0x3E, 40, 0x3D, 0x20, 0xFD]).raw(&SPIN).machine(Model::Dmg);
    let mut hooks = Hooks::default();
    hooks.insert(at(0, START as u16 + 2));
    hooks.insert(at(1, START as u16 + 3));
    let mut seen = Vec::new();
    while machine.run_to_hook(false, &hooks) {
        seen.push(machine.registers().a);
    }
    assert_eq!(seen, (1..=40).rev().collect::<Vec<_>>());
}

#[test]
fn frozen_values_and_a_changed_rom_last_through_frames_snapshots_and_reboots() {
    // inc [hl] for ever, after a store of the operand at START + 1 to C001.
    let program = code().store(0xC001, 1).raw(&[0x21, 0x00, 0xC0, 0x34, 0x18, 0xFD]);
    let mut machine = program.machine(Model::Cgb);
    machine.edit(&Edit::Freeze(vec![store(None, 0xC000, 7)])).unwrap();
    machine.edit(&Edit::Store(store(Some(0), START as u16 + 1, 9))).unwrap();
    let snapshot = through_cbor(&machine.snapshot());
    let mut machine = Machine::from_snapshot(machine.rom().clone(), &snapshot).unwrap();
    for _ in 0..2 {
        machine.run_plain_frame(false);
        assert_eq!([0xC000, 0xC001].map(|address| machine.peek_mapped(address)), [7, 9]);
        machine.reboot();
    }
    assert_eq!(machine.rom().bytes()[START + 1], 1);
}

#[test]
fn an_edit_that_cannot_be_made_is_refused_whole() {
    let mut machine = code().machine(Model::Dmg);
    let before = machine.snapshot();
    let past_vram = Store { bank: Some(0), address: 0x9FFF, bytes: vec![1, 2] };
    for (edit, error) in [
        (Edit::Store(past_vram), PokeError::NoMemory(at(0, 0xA000)).into()),
        (Edit::Store(store(Some(2), 0x4000, 1)), PokeError::NoMemory(at(2, 0x4000)).into()),
        (Edit::Freeze(vec![store(None, 0xFF40, 1)]), EditError::NotRam(0xFF40)),
        (Edit::Freeze(vec![store(None, 0xC000, 1); 4097]), EditError::TooManyFrozen),
        (Edit::LockClock(true), EditError::NoClock),
    ] {
        assert_eq!(machine.edit(&edit), Err(error));
    }
    assert_eq!(machine.snapshot(), before);
}

#[test]
fn pyboys_frames_end_with_vblank_and_at_each_switch_of_the_lcd() {
    let program = code().delay(1000).set(LCDC, 0).delay(6000).set(LCDC, 0x91).raw(&SPIN);
    let rom = Arc::new(Rom::new(program.image(Model::Dmg)).unwrap());
    let startup = Startup { framing: Framing::PyBoy, ..Startup::default() };
    let mut machine = Machine::started(rom, Boot::fresh(Model::Dmg), startup).unwrap();
    let frames: Vec<_> = (0..6)
        .map(|_| {
            let start = machine.cycles();
            machine.run_plain_frame(true);
            let is_whole = (machine.cycles() - start).abs_diff(DOTS_PER_FRAME) < 24;
            (is_whole, machine.view().lcd_on(), machine.view().ppu_line())
        })
        .collect();
    let (on, off) = (true, false);
    let expected = [(false, on), (false, off), (true, off), (false, on), (true, on), (true, on)];
    assert_eq!(frames, expected.map(|(is_whole, lcd)| (is_whole, lcd, 0)));
}
