//! Headers, mappers, the clock and saves.

use framestep_types::Model::{Cgb, Dmg};

use super::*;
use crate::{ColourMode, MAX_ROM_BYTES, RomError, RomInfo, SaveError};

const MBC1: u8 = 0x03;
const MBC2: u8 = 0x06;
const MBC3: u8 = 0x10;
const MBC5: u8 = 0x1B;
const DAY: u64 = 86_400;

/// A cartridge with 32 KiB of RAM, whose banks each end in their own number.
pub(super) fn cartridge(kind: u8, banks: usize, program: &Code) -> Vec<u8> {
    let mut image = vec![0; banks * 0x4000];
    for (number, bank) in image.chunks_mut(0x4000).enumerate() {
        bank[..0x1000].copy_from_slice(&program.image(Dmg)[..0x1000]);
        bank[0x147..0x14A].copy_from_slice(&[kind, banks.ilog2() as u8 - 1, 3]);
        bank[0x3FFE..].copy_from_slice(&(number as u16).to_le_bytes());
    }
    image
}

fn start(kind: u8, save: Option<&[u8]>, clock_seconds: Option<u64>) -> Result<Machine, SaveError> {
    let rom = Rom::new(cartridge(kind, 2, &code())).unwrap();
    Machine::new(Arc::new(rom), Boot { model: Dmg, save, clock_seconds })
}

/// The live clock registers, as a save's footer has them.
fn clock(machine: &Machine) -> [u8; 5] {
    std::array::from_fn(|index| machine.battery_save().unwrap()[0x8000 + 4 * index])
}

#[test]
fn what_is_no_rom_is_refused_with_its_cause() {
    let padded = |start: &[u8]| [start, &[0x80; 0x400]].concat();
    let mut advance = padded(&[0, 0, 0, 0xEA]);
    advance[0xB2] = 0x96;
    let cases = [
        (vec![], "empty"),
        (vec![0; 0x14F], "335 bytes, too short"),
        (vec![0; MAX_ROM_BYTES + 1], "over the limit"),
        (b"hello\r\n".repeat(100), "looks like text"),
        (b"caf\xE9 ".repeat(100), "looks like text"),
        (padded(b"PK\x03\x04"), "a zip archive"),
        (padded(b"\x89PNG"), "a PNG picture"),
        (padded(b"\x7FELF"), "an executable"),
        (advance, "Game Boy Advance"),
        (padded(&[]), "no logo, header checksum or known cartridge type"),
    ];
    for (bytes, cause) in cases {
        let message = RomInfo::inspect(&bytes).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn an_unsupported_mapper_can_be_inspected_but_not_run() {
    let image = cartridge(0xFD, 2, &code());
    assert!(!RomInfo::inspect(&image).unwrap().supported);
    let refusal = RomError::UnsupportedMapper { mapper: "TAMA5".into(), cartridge_type: 0xFD };
    assert_eq!(Rom::new(image).unwrap_err(), refusal);
}

#[test]
fn a_header_is_read_and_its_checksums_are_checked() {
    let mut image = cartridge(MBC3, 4, &code());
    image[0x134..0x144].copy_from_slice(b"FIFTEEN LETTERS\xC0");
    image[0x14D] =
        image[0x134..0x14D].iter().fold(0u8, |sum, b| sum.wrapping_sub(*b).wrapping_sub(1));
    let sum = image.iter().map(|&byte| u32::from(byte)).sum::<u32>() as u16;
    image[0x14E..0x150].copy_from_slice(&sum.to_be_bytes());

    let info = RomInfo::inspect(&image).unwrap();

    assert_eq!((&*info.title, &*info.mapper), ("FIFTEEN LETTERS", "MBC3"));
    assert_eq!((info.colour, info.default_model()), (ColourMode::CgbOnly, Cgb));
    assert_eq!((info.declared_rom_size, info.declared_ram_size), (Some(0x10000), Some(0x8000)));
    assert!(info.has_battery && info.has_clock);
    assert!(info.header_checksum_valid && info.global_checksum_valid && !info.logo_valid);
    assert_eq!(info.warnings.len(), 1);
}

#[test]
fn a_rom_of_the_wrong_size_runs_with_a_warning() {
    for size in [0x200, 0x8001, 0xC000] {
        let mut image = code().raw(&[0x3E, 7]).image(Dmg);
        image.resize(size, 0);
        let mut machine = boot(image.clone(), Dmg);
        assert_eq!(finish(&mut machine).registers.a, 7);
        assert_eq!(machine.rom().bytes(), image);
        assert!(machine.rom().info().warnings.iter().any(|text| text.contains("declares 32768")));
    }
}

#[test]
fn each_mapper_selects_banks_in_its_own_way() {
    let check = |kind, banks, writes: &[(u16, u8)], expected: [u8; 3]| {
        let program = writes.iter().fold(code(), |code, &(to, value)| code.store(to, value));
        let program = program.load(0x3FFE).raw(&[0x47]).load(0x7FFF).raw(&[0x4F]).load(0x7FFE);
        let end = finish(&mut boot(cartridge(kind, banks, &program), Dmg)).registers;
        assert_eq!([end.b, end.c, end.a], expected, "type {kind:02X} after {writes:X?}");
    };
    check(0, 4, &[(0x2000, 3)], [0, 0, 1]);
    check(MBC1, 128, &[(0x2000, 0x20), (0x4000, 1)], [0, 0, 0x21]);
    check(MBC1, 128, &[(0x4000, 2), (0x6000, 1)], [0x40, 0, 0x41]);
    check(MBC1, 4, &[(0x2000, 4)], [0, 0, 0]);
    check(MBC2, 16, &[(0x0100, 5), (0x2000, 6)], [0, 0, 5]);
    check(MBC3, 128, &[(0x2000, 0x80)], [0, 0, 1]);
    check(MBC3, 256, &[(0x2000, 0x80)], [0, 0, 0x80]);
    check(MBC5, 512, &[(0x2000, 0)], [0, 0, 0]);
    check(MBC5, 512, &[(0x2000, 2), (0x3000, 1)], [0, 1, 2]);
}

#[test]
fn a_multicart_has_four_bits_of_bank_number() {
    let program = code().store(0x2000, 0x12).store(0x4000, 1).load(0x7FFE);
    let mut rom = Rom::new(cartridge(MBC1, 64, &program)).unwrap();
    rom.mapper = crate::rom::MapperKind::Mbc1 { is_multicart: true };
    let mut machine = Machine::new(Arc::new(rom), Boot::fresh(Dmg)).unwrap();
    assert_eq!(finish(&mut machine).registers.a, 0x12);
}

#[test]
fn cartridge_ram_answers_only_while_enabled() {
    let read =
        |kind, program: Code| finish(&mut boot(cartridge(kind, 2, &program), Dmg)).registers.a;
    let written = code().store(0, 0x0A).store(0xA000, 0x12);
    assert_eq!(read(MBC5, written.clone().load(0xA000)), 0x12);
    assert_eq!(read(MBC5, written.clone().store(0, 0).load(0xA000)), 0xFF);
    assert_eq!(read(MBC5, written.clone().store(0x4000, 1).load(0xA000)), 0xFF);
    assert_eq!(read(MBC3, written.clone().store(0x4000, 4).load(0xA000)), 0xFF);
    assert_eq!(read(MBC2, written.load(0xA200)), 0xF2);
}

#[test]
fn the_clock_counts_emulated_time_and_the_game_reads_its_latch() {
    let waited = code().store(0, 0x0A).store(0x4000, 8);
    let waited = (0..9).fold(waited, |code, _| code.delay(60_000));
    let read = |program: Code| finish(&mut boot(cartridge(MBC3, 2, &program), Dmg)).registers.a;
    assert_eq!(read(waited.clone().load(0xA000)), 0);
    assert_eq!(read(waited.store(0x6000, 0).store(0x6000, 1).load(0xA000)), 2);
}

#[test]
fn days_wrap_at_512_and_set_the_carry() {
    let mut machine = start(MBC3, None, Some(511 * DAY + DAY - 1)).unwrap();
    assert_eq!(clock(&machine), [59, 59, 23, 0xFF, 0x01]);
    machine.advance_clock(62).unwrap();
    assert_eq!(clock(&machine), [1, 1, 0, 0, 0x80]);
    machine.advance_clock(u64::MAX).unwrap();
    assert_eq!(clock(&machine)[..3], [16, 1, 7]);
}

#[test]
fn a_clock_out_of_range_wraps_without_a_carry_and_a_halted_one_stands() {
    let after_five_seconds = |registers: [u8; 5]| {
        let mut save = vec![0; 0x8000 + 48];
        (0..5).for_each(|index| save[0x8000 + 4 * index] = registers[index]);
        let mut machine = start(MBC3, Some(&save), None).unwrap();
        machine.advance_clock(5).unwrap();
        clock(&machine)
    };
    assert_eq!(after_five_seconds([62, 7, 0, 0, 0]), [3, 7, 0, 0, 0]);
    assert_eq!(after_five_seconds([1, 7, 0, 0, 0x40]), [1, 7, 0, 0, 0x40]);
}

#[test]
fn a_save_loads_with_either_footer_or_none_and_its_unix_time_is_ignored() {
    let mut machine = start(MBC3, None, Some(3 * DAY + 265)).unwrap();
    machine.poke(at(3, 0xBFFF), 0x5A).unwrap();
    let save = machine.battery_save().unwrap();
    assert_eq!((save.len(), save[0x7FFF]), (0x8000 + 48, 0x5A));
    let mut stamped = save.clone();
    stamped[0x8000 + 40..].fill(0x33);

    for size in [0x8000 + 48, 0x8000 + 44] {
        assert_eq!(
            start(MBC3, Some(&stamped[..size]), None).unwrap().battery_save().unwrap(),
            save
        );
    }
    assert_eq!(clock(&start(MBC3, Some(&save[..0x8000]), None).unwrap()), [0; 5]);
    assert_eq!(clock(&start(MBC3, Some(&save), Some(9)).unwrap()), [9, 0, 0, 0, 0]);
    assert_eq!(start(MBC5, Some(&save), None).unwrap().battery_save().unwrap(), save[..0x8000]);
}

/// The save that a cartridge with this RAM size code has after loading `save`.
fn reloaded(kind: u8, ram_size_code: u8, save: &[u8]) -> Result<Vec<u8>, SaveError> {
    let mut image = cartridge(kind, 2, &code());
    image[0x149] = ram_size_code;
    let boot = Boot { save: Some(save), ..Boot::fresh(Dmg) };
    Ok(Machine::new(Arc::new(Rom::new(image).unwrap()), boot)?.battery_save().unwrap())
}

#[test]
fn an_mbc2_save_may_have_two_cells_to_a_byte() {
    let packed: Vec<u8> = (0..=255).collect();

    let save = reloaded(MBC2, 0, &packed).unwrap();

    assert_eq!((save.len(), &save[2 * 0x5A..][..2]), (512, &[0xFA, 0xF5][..]));
    assert!(reloaded(MBC1, 2, &[0; 0x1000]).is_err());
}

#[test]
fn padding_is_dropped_unless_it_holds_data() {
    let cartridges = [(MBC2, 0, 0x200), (MBC1, 1, 0x800), (MBC1, 2, 0x2000), (MBC5, 3, 0x8000)];
    for (kind, ram_size_code, ram_size) in cartridges {
        let ram: Vec<u8> = (0..ram_size).map(|index| (index % 13) as u8 | 0xF0).collect();
        for size in [0x2000, 0x8000, 0x20000].into_iter().filter(|&size| size > ram_size) {
            let filled = |byte| [ram.clone(), vec![byte; size - ram_size]].concat();
            for mut save in [filled(0), filled(0xFF), ram.repeat(size / ram_size)] {
                assert_eq!(reloaded(kind, ram_size_code, &save).unwrap(), ram);

                save[size - 1] ^= 1;
                let refusal = reloaded(kind, ram_size_code, &save).unwrap_err().to_string();
                assert!(refusal.contains(&format!("data past this cartridge's {ram_size}")));
            }
        }
    }
}

#[test]
fn a_clock_footer_may_follow_padding_even_where_there_is_no_ram() {
    let footer = &start(MBC3, None, Some(3 * DAY)).unwrap().battery_save().unwrap()[0x8000..];
    let padded = [&[0; 0x8000], footer].concat();

    assert_eq!(reloaded(MBC3, 2, &padded).unwrap(), padded[0x6000..]);
    assert_eq!(reloaded(0x0F, 0, &padded).unwrap(), footer);
    assert_eq!(reloaded(0x0F, 0, footer).unwrap(), footer);
}

#[test]
fn both_halves_of_a_footer_hold_the_present_reading_and_the_unix_time_follows() {
    let mut machine = start(MBC3, None, Some(5)).unwrap();
    machine.advance_clock(2 * DAY).unwrap();

    let save = machine.battery_save_at(0x1_0000_0007).unwrap();

    let words: Vec<_> =
        save[0x8000..].as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect();
    assert_eq!(words, [5, 0, 0, 2, 0, 5, 0, 0, 2, 0, 7, 1]);
}

#[test]
fn a_save_or_clock_that_does_not_fit_is_explained() {
    let wrong_size = SaveError::WrongSize { size: 100, expected: 0x8000 };
    assert_eq!(start(MBC5, Some(&[0; 100]), None).unwrap_err(), wrong_size);
    assert_eq!(start(0x1A, Some(&[0; 0x8000]), None).unwrap_err(), SaveError::NoBattery);
    assert_eq!(start(MBC5, None, Some(1)).unwrap_err(), SaveError::NoClock);
    assert!(start(MBC5, None, None).unwrap().advance_clock(1).is_err());
    assert_eq!(start(0x1A, None, None).unwrap().battery_save(), None);
}

#[test]
fn a_reboot_keeps_only_what_has_a_battery() {
    for (kind, seconds, kept) in [(MBC3, Some(30), 1), (0x1A, None, 0xFF)] {
        let mut machine = start(kind, None, seconds).unwrap();
        machine.run_plain_frame(true);
        [0xA000, 0xC000].into_iter().for_each(|address| machine.poke(at(0, address), 1).unwrap());
        let before = (machine.battery_save(), machine.cycles());

        machine.reboot();

        assert_eq!((machine.battery_save(), machine.cycles()), before);
        assert_eq!([0xA000, 0xC000].map(|address| machine.peek(at(0, address))), [kept, 0]);
        assert_eq!(machine.registers().pc, 0x100);
    }
}

#[test]
fn a_cpu_that_runs_on_from_ffff_is_in_bank_0() {
    let mut image = cartridge(MBC5, 4, &code().store(0x2000, 3).raw(&[0xC3, 0xFF, 0xFF]));
    for (bank, number) in image.chunks_mut(0x4000).zip(0..) {
        bank[..3].copy_from_slice(&[0x3E, number, LD_B_B]);
    }
    assert_eq!(finish(&mut boot(image, Dmg)).registers.a, 0);
}
