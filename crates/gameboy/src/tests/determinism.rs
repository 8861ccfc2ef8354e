//! Seeded properties, on programs that abuse every chip.

use ciborium::Value;
use framestep_types::{Buttons, Digest};

use super::{probes::Log, *};
use crate::{Footprints, Framing, MAX_FRAME_DOTS, NoProbe, Snapshot, SoundSink, Startup, Use};

const SEEDS: u64 = 60;
const CARTRIDGES: [u8; 12] =
    [0x00, 0x03, 0x06, 0x0D, 0x10, 0x1B, 0x1E, 0x20, 0x22, 0xFC, 0xFE, 0xFF];
const UNDEFINED: [u8; 11] = [0xD3, 0xDB, 0xDD, 0xE3, 0xE4, 0xEB, 0xEC, 0xED, 0xF4, 0xFC, 0xFD];

/// Random bytes behind a header that names a supported mapper.
fn noise(random: &mut Random, size: usize) -> Vec<u8> {
    let mut image: Vec<u8> = (0..size).map(|_| random.byte()).collect();
    image[0] = 0;
    image[0x147] = random.pick(&CARTRIDGES);
    image[0x149] = random.below(7) as u8;
    image
}

/// An endless loop of writes to registers and memory at odd moments, with sleeps, DMAs and
/// speed switches. Its interrupt handlers return at once.
pub(super) fn busy_machine(seed: u64, framing: Framing) -> Machine {
    let random = &mut Random(seed);
    let mut program = code().raw(&[0x31, 0xF0, 0xDF]).set(IE, 0x1F);
    let rarity = random.pick(&[40, 400, 4000]);
    while program.0.len() < 0x3000 {
        let (value, wide) = (random.byte(), random.below(0x2000) as u16);
        program = match random.below(20) {
            _ if random.below(rarity) == 0 => match random.below(6) {
                0 => program.set(LCDC, value & 0x7F).delay(wide).set(LCDC, value | 0x80),
                1 => program.set(P1, value & 0x30).set(KEY1, 1).raw(&STOP),
                2 => program.set(HDMA5, value),
                3 => program.set(0x26, value).set(0x26, 0x80),
                4 => program.set(LCDC, 0x91).set(IE, value | 1).raw(&[HALT, 0]),
                // Harmless to run from, for a console whose ROM shares the bus.
                _ => program.set(DMA, random.pick(&[0x80, 0x90])).nops(random.below(200)),
            },
            0..3 => program.set(random.pick(&[0x42, 0x43, 0x47, 0x48, 0x49, 0x4A, 0x4B]), value),
            3 => program.set(LCDC, value | 0x80),
            4 => program.set(random.pick(&[STAT, LYC, DIV, TIMA, TMA, TAC, IF, 1, 2, P1]), value),
            5..7 => program.set(0x10 + random.below(0x16) as u8, value),
            7 => program.set(random.pick(&[0x30, 0x4F, 0x51, 0x52, 0x53, 0x68, 0x69, 0x6B]), value),
            8..11 => program.store(0x8000 + wide, value),
            11..13 => program.store(0xFE00 + wide % 0xA0, value % 170),
            13 => program.store(random.pick(&[0x0000, 0x4000, 0x6000, 0xA000]), value & 0x0B),
            // What is read is added up in E, so that any difference lasts.
            14..17 => {
                let register =
                    random.pick(&[STAT, STAT, LY, IF, TIMA, 0x26, 0x30, 0x55, 0x76, 0x77]);
                program.get(register).raw(&[0x83, 0x07, 0x5F])
            }
            17 => program.raw(&[random.pick(&[EI, 0xF3])]),
            18 => program.delay(1 + wide % 200),
            _ => program.nops(random.below(8)),
        };
    }
    let cartridge = random.pick(&[Model::Dmg, Model::Cgb, Model::Cgb]);
    let mut image = program.raw(&[0xC3, 0x50, 0x01]).image(cartridge);
    image[0x40..0x68].fill(0xD9);
    image[0x147..0x14A].copy_from_slice(&[0x10, 0, 3]);
    let (rom, model) = (Arc::new(Rom::new(image).unwrap()), random.pick(&[cartridge, Model::Cgb]));
    let startup = Startup { framing, ..Startup::default() };
    let mut machine = Machine::started(rom, Boot::fresh(model), startup).unwrap();
    for address in (0x8000..0xA000).chain(0xFE00..0xFEA0) {
        machine.poke(at(0, address), random.byte() & 0xAF).unwrap();
    }
    machine
}

pub(super) fn through_cbor(snapshot: &Snapshot) -> Snapshot {
    let mut bytes = Vec::new();
    ciborium::into_writer(snapshot, &mut bytes).unwrap();
    ciborium::from_reader(&bytes[..]).unwrap()
}

/// Plays one machine plainly, drawing every frame, and a copy in every other way.
fn check_that_nothing_else_matters(mut plain: Machine, seed: u64, frames: u32) {
    let random = &mut Random(!seed);
    let (mut other, mut spare) = (plain.clone(), code().after(Model::Cgb, 1));
    for frame in 0..frames {
        let (held, draw) =
            (Buttons::from_bits(random.byte() & random.byte()), random.below(3) == 0);
        let (register, value) = (at(0, 0xFF00 + random.below(0x80) as u16), random.byte());
        let meddling = random.below(40);
        for machine in [&mut plain, &mut other] {
            machine.set_buttons(held);
            match meddling {
                0 => machine.reboot(),
                1..4 => machine.poke(register, value).unwrap(),
                _ => {}
            }
        }
        match random.below(4) {
            0 => {
                other =
                    Machine::from_snapshot(other.rom().clone(), &through_cbor(&other.snapshot()))
                        .unwrap()
            }
            1 => {
                spare.clone_from(&other);
                std::mem::swap(&mut spare, &mut other);
            }
            _ => {}
        }
        let start = plain.cycles();
        plain.run_plain_frame(true);
        match random.below(4) {
            0 => other.run_frame_with_sound(draw, &mut SoundSink::new()),
            1 => other.run_frame(draw, &mut Log::default()),
            _ => other.run_plain_frame(draw),
        }

        assert!(plain.cycles() - start <= MAX_FRAME_DOTS, "seed {seed}, frame {frame}");
        assert_eq!(plain.state_digests(), other.state_digests(), "seed {seed}, frame {frame}");
        let mut differences = plain.snapshot().differences(&other.snapshot());
        differences.retain(|&part| draw || part != "screen");
        assert_eq!(differences, [""; 0], "seed {seed}, frame {frame}");
    }
}

#[test]
fn drawing_sound_probes_clones_and_snapshots_change_nothing() {
    for seed in 0..SEEDS {
        for framing in [Framing::VBlank, Framing::PyBoy] {
            check_that_nothing_else_matters(busy_machine(seed, framing), seed, 30);
        }
    }
}

#[test]
fn random_bytes_as_a_rom_never_panic_and_every_frame_ends() {
    for seed in 0..2 * SEEDS {
        let random = &mut Random(seed);
        let size = random.pick(&[0x150, 0x5000, 0x8000, 0x20000]);
        let mut image = noise(random, size);
        // Most would lock or sleep within a few dozen instructions.
        if seed % 8 != 0 {
            let ends = |byte: &u8| UNDEFINED.contains(byte) || [HALT, STOP[0]].contains(byte);
            image[0x150..].iter_mut().filter(|byte| ends(byte)).for_each(|byte| *byte = 0xE0);
        }
        check_that_nothing_else_matters(boot(image, random.pick(&MODELS)), seed, 8);
    }
}

#[test]
fn skipping_the_rounds_of_copies_and_polls_changes_nothing() {
    let counts: [&[u8]; 4] = [&[0x05], &[0x0D], &[0x0B, 0x78, 0xB1], &[0x0B, 0x79, 0xB0]];
    for seed in 0..SEEDS {
        let random = &mut Random(seed);
        let mut program = code().set(IE, 0x07).set(STAT, random.byte()).set(TAC, 4).raw(&[EI]);
        for _ in 0..40 {
            let from = random.pick(&[0x0150, 0x7FC0, 0x9000, 0xCFC0, 0xDFC0_u16]).to_le_bytes();
            let to = random.pick(&[0x8000, 0x9FC0, 0xCFC1, 0xD000, 0xDFC0_u16]).to_le_bytes();
            let (count, line) = (random.pick(&counts), random.below(154) as u8);
            program = program
                .set(0x70, random.byte())
                .raw(&[0x21, from[0], from[1], 0x11, to[0], to[1], 0x01, random.byte(), 1])
                .raw(&[0x04, 0x2A, 0x12, 0x13])
                .raw(count)
                .raw(&[0x20, 0xFB - count.len() as u8]);
            program = match random.below(8) {
                0 => program.get(LY).raw(&[0xFE, line, random.pick(&[0x20, 0x38]), 0xFA]),
                1..4 => program.get(STAT).raw(&[0xE6, 3, random.pick(&[0x20, 0x28]), 0xFA]),
                _ => program,
            };
        }
        let model = random.pick(&MODELS);
        let mut image = program.raw(&[0xC3, 0x50, 0x01]).image(model);
        image[0x40..0x68].fill(0xD9);
        check_that_nothing_else_matters(boot(image, model), seed, 20);
    }
}

#[test]
fn flicking_the_lcd_on_and_off_cannot_stretch_a_frame() {
    for wait in [1, 2000, 4000] {
        let program = code().restart_lcd(0x91).delay(wait).raw(&[0xC3, 0x50, 0x01]);
        check_that_nothing_else_matters(program.machine(Model::Dmg), 0, 10);
    }
}

/// Changes about one in `odds` of the numbers, flags and lengths.
fn damage(value: &mut Value, random: &mut Random, odds: usize) {
    match value {
        Value::Map(fields) => fields.iter_mut().for_each(|(_, field)| damage(field, random, odds)),
        Value::Array(items) => items.iter_mut().for_each(|item| damage(item, random, odds)),
        _ if random.below(odds) != 0 => {}
        Value::Bool(flag) => *flag ^= true,
        Value::Bytes(bytes) if bytes.len() <= 8 => bytes.fill_with(|| random.byte() | 0xC0),
        Value::Bytes(bytes) => bytes.resize(random.pick(&[0, bytes.len(), bytes.len() + 1]), 0),
        Value::Text(text) if text == "running" => {
            *text = random.pick(&["halted", "stopped"]).into()
        }
        Value::Null => *value = random.below(4).try_into().map_or(Value::Null, |n: u8| n.into()),
        Value::Integer(_) => {
            let most = (1u64 << random.pick(&[0, 1, 3, 4, 7, 8, 8, 11, 16, 32, 62, 63])) - 1;
            *value = random.near_or_under(most).into();
        }
        _ => {}
    }
}

impl Random {
    /// `most`, one more, or anything up to it.
    fn near_or_under(&mut self, most: u64) -> u64 {
        let any = self.below(most as usize + 1) as u64;
        self.pick(&[most, most + 1, any, any])
    }
}

/// Writes and reads all over a cartridge. Every bank has the program, so it survives most of them.
fn cartridge_abuser(seed: u64) -> Machine {
    let random = &mut Random(seed);
    let mut program = code();
    while program.0.len() < 0xE00 {
        let (address, any) = (random.below(0x8000) as u16, random.byte());
        let value = random.pick(&[any, any, 0x0A, 0x0B, 0x0D, 0x10, 0x40, 0x80, 0xC2]);
        program = match random.below(3) {
            0 => program.store(address, value),
            1 => program.store(0xA000 + address % 0x90, value),
            _ => program.load(0xA000 + address % 0x90).raw(&[0x83, 0x07, 0x5F]),
        };
    }
    let kind = CARTRIDGES[seed as usize % CARTRIDGES.len()];
    boot(super::cartridges::cartridge(kind, 8, &program.raw(&[0xC3, 0x50, 0x01])), Model::Dmg)
}

#[test]
fn every_mapper_survives_any_writes_and_its_snapshot_is_whole() {
    for seed in 0..SEEDS {
        check_that_nothing_else_matters(cartridge_abuser(seed), seed, 6);
    }
}

#[test]
fn a_damaged_snapshot_is_refused_or_runs() {
    let (mut refused, mut ran) = (0, 0);
    for seed in 0..SEEDS / 2 + 12 {
        let random = &mut Random(seed);
        let mut machine =
            if seed < 12 { cartridge_abuser(seed) } else { busy_machine(seed, Framing::VBlank) };
        (0..3).for_each(|_| machine.run_plain_frame(false));
        let intact = Value::serialized(&machine.snapshot()).unwrap();
        for _ in 0..100 {
            let mut stored = intact.clone();
            damage(&mut stored, random, 50);
            let Ok(snapshot) = stored.deserialized() else { continue };
            let Ok(mut restored) = Machine::from_snapshot(machine.rom().clone(), &snapshot) else {
                refused += 1;
                continue;
            };
            let start = restored.cycles();
            restored.state_digests();
            restored.run_frame_with_sound(true, &mut SoundSink::new());
            assert!(restored.cycles() - start <= MAX_FRAME_DOTS, "seed {seed}");
            restored.snapshot();
            ran += 1;
        }
    }
    assert!(refused > 100 && ran > 100, "{refused} refused, {ran} ran");
}

/// Recordings depend on this. If it must change, so must `EMULATION_REVISION`.
#[test]
fn revision_2_plays_these_programs_to_these_digests() {
    let mut digests = Vec::new();
    for seed in 0..24 {
        let mut machine = busy_machine(seed, Framing::VBlank);
        for _ in 0..20 {
            machine.run_plain_frame(true);
            digests.extend([machine.state_digests().whole.0, machine.screen().digest().0]);
        }
    }
    let all = Digest::of(digests.as_flattened()).to_string();
    assert_eq!((crate::EMULATION_REVISION, &*all), (2, "00d5a281e5a5b5dda7b08daf92b82d95"));
}

struct StartsDma(bool);

impl Probe for StartsDma {
    fn write(&mut self, _: &View, write: crate::Write) {
        self.0 |= write.address == 0xFF46;
    }
}

#[test]
fn noting_code_by_the_run_gives_what_noting_each_instruction_does() {
    for seed in 0..SEEDS {
        let random = &mut Random(seed);
        // Jumps of every kind, bank switches and HALT bugs.
        let mut image = noise(random, 0x2_0000);
        let is_unwanted =
            |byte: u8| UNDEFINED.contains(&byte) || [0xE0, 0xE2, 0xFF].contains(&byte);
        image.iter_mut().filter(|byte| is_unwanted(**byte)).for_each(|byte| *byte = 0);
        // An MBC6 has no banks of the usual size.
        image[0x147] = if image[0x147] == 0x20 { 0x19 } else { image[0x147] };
        // A CPU that runs on from FFFF has crashed, and is not noted until it has jumped again.
        image[..3].fill(0xC9);
        let noisy = boot(image, random.pick(&MODELS));
        for (mut by_run, is_noise) in [(busy_machine(seed, Framing::VBlank), false), (noisy, true)]
        {
            let mut by_instruction = by_run.clone();
            let mut runs = Footprints::new(by_run.rom(), 0..0);
            let mut instructions = runs.clone();
            for _ in 0..4 {
                let mut starts_dma = StartsDma(false);
                by_run.clone().run_traced_frame(false, &mut starts_dma);
                by_run.run_covered_frame(false, &mut NoProbe, &mut runs);
                by_instruction.run_frame(false, &mut instructions);
                // So has one that fetches a DMA's bytes.
                if is_noise && starts_dma.0 {
                    break;
                }
                let [runs, instructions] = [&runs, &instructions].map(|it| it.bitmap(Use::Code));
                assert!(
                    runs[1..] == instructions[1..],
                    "seed {seed}, {}",
                    by_run.rom().info().mapper
                );
            }
            assert!(runs.count(Use::Code) > 0);
        }
    }
}
