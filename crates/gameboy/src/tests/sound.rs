//! The APU, as the game and a listener see it.

use framestep_types::Model::{Cgb, Dmg};

use super::*;
use crate::SoundSink;

const NR52: u8 = 0x26;
const PCM12: u8 = 0x76;
const PCM34: u8 = 0x77;

/// The sequencer's first step comes 2,048 cycles after the divider's reset.
fn fresh() -> Code {
    code().set(NR52, 0).set(DIV, 0).set(NR52, 0x80)
}

/// The first number of waiting cycles after which the register reads other than it does at once.
fn first_change(start: &Code, register: u8, model: Model) -> usize {
    let read = |n| start.clone().nops(n).get(register).a(model);
    (1..300).find(|&n| read(n) != read(0)).unwrap()
}

#[test]
fn switching_off_clears_the_registers_but_not_the_wave() {
    let off = code().set(0x24, 0x55).set(0x30, 0xAB).set(NR52, 0).set(0x24, 0x33);
    assert_eq!([0x24, 0x11, NR52, 0x30].map(|r| off.clone().get(r).a(Dmg)), [0, 0x3F, 0x70, 0xAB]);
}

#[test]
fn a_length_counter_ends_its_note() {
    let note = fresh().set(0x16, 62).set(0x17, 0xF0).set(0x19, 0xC0);
    let on = |cycle: usize| note.clone().nops(cycle - 23).get(NR52).a(Dmg) & 2;
    assert_eq!([on(3 * 2048 - 1), on(3 * 2048)], [2, 0]);
}

#[test]
fn enabling_length_in_the_first_half_of_its_period_counts_once() {
    let on = |wait| {
        let note = fresh().set(0x16, 63).set(0x17, 0xF0).set(0x19, 0x80);
        note.nops(wait).set(0x19, 0x40).get(NR52).a(Dmg) & 2
    };
    assert_eq!([on(0), on(2048)], [2, 0]);
}

#[test]
fn a_channel_whose_dac_is_off_does_not_play() {
    assert_eq!(fresh().set(0x17, 0x07).set(0x19, 0x80).get(NR52).a(Dmg), 0xF0);
}

#[test]
fn a_sweep_that_overflows_ends_the_note_once_its_sum_is_done() {
    let note = fresh().set(0x10, 0x17).set(0x12, 0xF0).set(0x13, 0xFF).set(0x14, 0x87);
    assert_eq!(first_change(&note, NR52, Cgb), 6);
    assert_eq!(note.set(0x10, 0).nops(20).get(NR52).a(Cgb), 0xF1);
}

#[test]
fn each_channel_starts_after_its_own_delay() {
    let pulse = fresh().set(0x11, 0xC0).set(0x12, 0xF0).set(0x13, 0xF0).set(0x14, 0x87);
    assert_eq!(first_change(&pulse, PCM12, Cgb), 16 + 2 - 3);
    let wave =
        fresh().set(0x30, 0x0F).set(0x1A, 0x80).set(0x1C, 0x20).set(0x1D, 0xE1).set(0x1E, 0x87);
    assert_eq!(first_change(&wave, PCM34, Cgb), (31 + 3) / 2 - 3);
    let noise = |control| fresh().set(0x21, 0xF0).set(0x22, control).set(0x23, 0x80);
    assert_eq!([0x08, 0x00].map(|control| first_change(&noise(control), PCM34, Cgb)), [12, 28]);
}

#[test]
fn the_envelope_steps_64_times_a_second_and_a_write_can_nudge_it() {
    // At this period the wave is high from cycle 2,050 to cycle 14,338 of every 16,384.
    let note = |envelope| fresh().set(0x11, 0xC0).set(0x12, envelope).set(0x14, 0x80);
    assert_eq!([1000, 5096, 9192].map(|n| note(0xA1).delay(n).get(PCM12).a(Cgb)), [10, 9, 8]);
    let rewritten = |old, new| note(old).delay(1000).set(0x12, new).get(PCM12).a(Cgb);
    assert_eq!([rewritten(0x48, 0x08), rewritten(0x40, 0x08), rewritten(0x40, 0xF1)], [5, 11, 3]);
}

#[test]
fn playing_wave_ram_shows_a_cgb_the_current_byte_and_a_dmg_nothing() {
    let playing = fresh().set(0x30, 0x12).set(0x1A, 0x80).set(0x1E, 0x80).get(0x35);
    assert_eq!(MODELS.map(|model| playing.a(model)), [0xFF, 0x12]);
}

#[test]
fn a_dmg_reaches_playing_wave_ram_only_as_the_channel_reads_it() {
    let playing = fresh().set(0x31, 0x34).set(0x1A, 0x80).set(0x1D, 0xFB).set(0x1E, 0x87);
    assert_eq!([5, 6, 7].map(|n| playing.clone().nops(n).get(0x30).a(Dmg)), [0xFF, 0x34, 0xFF]);
}

#[test]
fn a_note_is_heard_at_its_pitch_on_its_side() {
    // 131,072 / (2,048 − 1,750) is 440 Hz.
    let note = fresh().set(0x24, 0x77).set(0x25, 0x20).set(0x16, 0x80).set(0x17, 0xF0);
    let mut machine = note.set(0x18, 0xD6).set(0x19, 0x86).after(Dmg, 2);
    let mut sink = SoundSink::new();
    (0..70).for_each(|_| machine.run_frame_with_sound(false, &mut sink));

    let samples = sink.take_samples();

    assert!(samples.len().abs_diff(70 * 70_224 * 48_000 / 4_194_304) <= 1, "{}", samples.len());
    let second = &samples[samples.len() - 48_000..];
    let rises = second.windows(2).filter(|pair| pair[0][0] < 0 && pair[1][0] >= 0).count();
    assert!((439..=441).contains(&rises), "{rises} Hz");
    assert!(
        second.iter().any(|[left, _]| *left > 3000) && second.iter().all(|[_, right]| *right == 0)
    );
}

#[test]
fn sound_is_the_mean_of_what_the_channel_gives_its_dac() {
    let wave =
        (0..16).fold(fresh(), |code, index| code.set(0x30 + index, index.wrapping_mul(0x4B)));
    let wave =
        |period: u8| wave.clone().set(0x1A, 0x80).set(0x1C, 0x20).set(0x1D, period).set(0x1E, 0x87);
    let noise = |control| fresh().set(0x21, 0xF0).set(0x22, control).set(0x23, 0x80);
    let pulse = fresh().set(0x16, 0x80).set(0x17, 0xF0).set(0x18, 0xE1).set(0x19, 0x87);
    for (case, program) in
        [wave(0x10), wave(0xF5), noise(0x00), noise(0x09), noise(0x32), pulse].iter().enumerate()
    {
        let mut machine = program.clone().set(0x24, 0x77).set(0x25, 0xFF).after(Cgb, 1);
        let (mut apu, start) = (machine.view().board.apu, machine.cycles());
        let mut sink = SoundSink::new();
        machine.run_frame_with_sound(false, &mut sink);

        // The same, tick by tick.
        let mut means = vec![0.0; sink.samples().len() + 2];
        for dot in 0..machine.cycles() - start {
            apu.catch_up(start + dot / 2 * 2, None);
            let output = (apu.read(PCM12) | apu.read(PCM34)) as f64;
            let output = if output >= 16.0 { output / 16.0 } else { output };
            let [from, to] = [dot, dot + 1].map(|dot| dot as f64 * 48_000.0 / 4_194_304.0);
            let split = to.min(from.floor() + 1.0);
            means[from as usize] += output * (split - from);
            means[from as usize + 1] += output * (to - split);
        }
        for (pair, means) in sink.samples().windows(2).zip(means.windows(2)) {
            let heard = f64::from(pair[1][0]) - f64::from(pair[0][0]) * 272.0 / 273.0;
            let expected = (means[0] - means[1]) * 2.0 * 8.0 * 32.0;
            assert!((heard - expected).abs() < 24.0, "case {case}: {heard} for {expected}");
        }
    }
}
