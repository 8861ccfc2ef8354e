//! Two consoles on a cable.

use framestep_types::Buttons;

use super::{
    determinism::{busy_machine, through_cbor},
    *,
};
use crate::{Framing, link_frame};

const SB: u8 = 0x01;
const SC: u8 = 0x02;

/// The dot and SB at each serial interrupt.
#[derive(Default)]
struct Bytes(Vec<(u64, u8)>);

impl Probe for Bytes {
    fn interrupt(&mut self, view: &View, vector: u16) {
        if vector == 0x58 {
            self.0.push((view.cycles(), view.peek_mapped(0xFF01)));
        }
    }
}

fn play(pair: &mut [Machine; 2], held: [Buttons; 2], heard: &mut [Bytes; 2]) -> u32 {
    let frames = link_frame(pair.each_mut(), held).unwrap();
    pair[0].run_traced_frame(true, &mut heard[0]);
    (0..frames).for_each(|_| pair[1].run_traced_frame(true, &mut heard[1]));
    frames
}

/// Sends `first`, and from then on three times what it received, plus one. Whoever has the clock
/// waits a little, so that the other is ready.
fn echo(setup: Code, first: u8, control: u8, model: Model) -> Machine {
    let start = setup.set(IE, 8).set(IF, 0).set(SB, first).raw(&[EI]);
    let round =
        code().delay(if control & 1 == 1 { 60 } else { 1 }).set(SC, control).raw(&[HALT, 0]);
    let round = round.get(SB).raw(&[0x47, 0x80, 0x80, 0x3C, 0xE0, SB]);
    let mut image = start.raw(&round.0).raw(&[0x18, (-2 - round.0.len() as i8) as u8]).image(model);
    image[0x58] = 0xD9;
    boot(image, model)
}

#[test]
fn each_byte_answers_the_one_before_at_every_rate() {
    let fast = || code().set(P1, 0x30).set(KEY1, 1).raw(&STOP);
    for (model, setup, control, bit_dots) in [
        (Model::Dmg, code(), 0x81, 512),
        (Model::Cgb, code(), 0x83, 16),
        (Model::Cgb, fast(), 0x81, 256),
        (Model::Cgb, fast(), 0x83, 8),
    ] {
        for master in 0..2 {
            let mut pair =
                [echo(setup.clone(), 0x12, control, model), echo(code(), 0xC5, 0x80, Model::Dmg)];
            pair.rotate_left(master);
            let mut heard: [Bytes; 2] = Default::default();
            (0..8).for_each(|_| _ = play(&mut pair, [Buttons::NONE; 2], &mut heard));

            heard.rotate_left(master);
            let (mut sent, mut last_dot) = ([0x12_u8, 0xC5], 0);
            assert!(heard[1].0.len() > 60);
            for (&(dot, to_master), &(slave_dot, to_slave)) in heard[0].0.iter().zip(&heard[1].0) {
                assert_eq!([to_slave, to_master], sent, "{bit_dots} dots a bit");
                assert!(dot.abs_diff(slave_dot) <= 16, "{dot} {slave_dot}");
                assert!(
                    last_dot == 0
                        || (7 * bit_dots..9 * bit_dots + 1200).contains(&(dot - last_dot))
                );
                sent = [to_master, to_slave].map(|byte| byte.wrapping_mul(3).wrapping_add(1));
                last_dot = dot;
            }
        }
    }
}

#[test]
fn a_partner_that_is_not_listening_gives_zeros_and_keeps_its_byte() {
    let mut pair = [echo(code(), 0x12, 0x81, Model::Dmg), code().set(SB, 0xC5).machine(Model::Dmg)];
    let mut heard: [Bytes; 2] = Default::default();
    play(&mut pair, [Buttons::NONE; 2], &mut heard);
    assert_eq!((heard[0].0[0].1, pair[1].peek_mapped(0xFF01)), (0, 0xC5));
}

#[test]
fn consoles_of_different_ages_are_refused() {
    let mut pair = [code().after(Model::Dmg, 4), code().machine(Model::Dmg)];
    assert!(link_frame(pair.each_mut(), [Buttons::NONE; 2]).is_err());
}

/// Writes to the port, the divider and the LCD at odd moments, and mixes what it reads into SB.
fn chatterer(random: &mut Random) -> Machine {
    let mut program = code();
    for _ in 0..200 {
        program = match random.below(40) {
            0 => program.set(LCDC, 0).delay(random.below(9000) as u16 + 1).set(LCDC, 0x91),
            1 => program.set(DIV, 0),
            2..14 => program.set(SC, random.pick(&[0x80, 0x80, 0x81, 0x83, 0x83, 0])),
            14..30 => program.get(SB).raw(&[0x83, 0x07, 0x5F, 0xE0, SB]),
            _ => program.nops(random.below(40)),
        };
    }
    program.raw(&[0xC3, 0x50, 0x01]).machine(random.pick(&MODELS))
}

fn sent_in(machine: &mut Machine) -> Vec<crate::board::Timed> {
    machine.board_mut().cable.get_or_insert_default().sent.replace(Vec::new()).unwrap_or_default()
}

#[test]
fn what_one_console_receives_is_what_the_other_sent_whatever_they_do() {
    use crate::board::Signal;
    let (mut signals, mut uneven_frames) = (0, 0);
    for seed in 0..40 {
        let random = &mut Random(seed);
        let other =
            if seed % 4 == 0 { busy_machine(seed, Framing::VBlank) } else { chatterer(random) };
        let mut pair = [chatterer(random), other];
        pair.rotate_left(random.below(2));
        let mut reloaded = pair.clone();
        let (mut sent, mut received) = ([vec![], vec![]], [vec![], vec![]]);
        for _ in 0..12 {
            let held = [0, 1].map(|_| Buttons::from_bits(random.byte()));
            let now = pair[0].cycles().max(pair[1].cycles());
            let frames = link_frame(pair.each_mut(), held).unwrap();
            for (side, machine) in pair.iter_mut().enumerate() {
                sent_in(machine);
                let due = &machine.board_mut().cable.as_ref().unwrap().due;
                let is_new =
                    |&&(dot, signal): &&_| dot > now && !matches!(signal, Signal::Buttons(_));
                received[side].extend(due.iter().filter(is_new).copied());
                (0..[1, frames][side]).for_each(|_| machine.run_plain_frame(true));
                sent[side].extend(sent_in(machine));
            }
            uneven_frames += u32::from(frames != 1);

            reloaded = reloaded.map(|it| {
                Machine::from_snapshot(it.rom().clone(), &through_cbor(&it.snapshot())).unwrap()
            });
            play(&mut reloaded, held, &mut Default::default());
            assert!(
                pair.iter().zip(&reloaded).all(|(a, b)| a.snapshot() == b.snapshot()),
                "seed {seed}"
            );
        }
        let both_reached = pair[0].cycles().min(pair[1].cycles());
        for list in sent.iter_mut().chain(&mut received) {
            list.retain(|&(dot, _)| dot <= both_reached);
        }
        assert!(sent[0] == received[1] && sent[1] == received[0], "seed {seed}");
        signals += sent[0].len();
    }
    assert!(signals > 10_000 && uneven_frames >= 10, "{signals} {uneven_frames}");
}
