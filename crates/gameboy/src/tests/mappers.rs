//! The mappers that have more than banks, and the Analogue Pocket's registers.

use framestep_types::{Model::Dmg, Region, Tilt};

use super::{cartridges::cartridge, *};

const MMM01: u8 = 0x0D;
const MBC6: u8 = 0x20;
const MBC7: u8 = 0x22;
const CAMERA: u8 = 0xFC;
const HUC3: u8 = 0xFE;
const HUC1: u8 = 0xFF;

impl Code {
    fn stores(self, writes: &[(u16, u8)]) -> Self {
        writes.iter().fold(self, |code, &(address, value)| code.store(address, value))
    }

    /// Reads an address, and adds the byte to a list at C000.
    fn note(self, address: u16) -> Self {
        self.load(address).raw(&[0x22])
    }

    fn huc3_command(self, command: u8) -> Self {
        self.stores(&[(0, 0x0B), (0xA000, command), (0, 0x0D), (0xA000, 0xFE), (0, 0x0C)])
    }

    /// Selects the EEPROM and clocks in the low `count` of `bits`.
    fn eeprom(self, bits: u32, count: u32) -> Self {
        (0..count).rev().fold(self.store(0xA080, 0), |code, bit| {
            let data = (bits >> bit) as u8 & 1;
            code.store(0xA080, 0x80 | data << 1).store(0xA080, 0xC0 | data << 1)
        })
    }

    fn flash_command(self, command: u8) -> Self {
        let unlock = [(0x2000, 2), (0x5555, 0xAA), (0x2000, 1), (0x4AAA, 0x55)];
        self.stores(&unlock).stores(&[(0x2000, 2), (0x5555, command)])
    }
}

fn notes() -> Code {
    code().raw(&[0x21, 0x00, 0xC0])
}

fn insert(kind: u8, banks: usize, program: &Code) -> Machine {
    boot(cartridge(kind, banks, program), Dmg)
}

fn noted(machine: &mut Machine) -> Vec<u8> {
    let count = finish(machine).registers.l;
    machine.read_region(Region::Wram, 0, count.into()).unwrap()
}

#[test]
fn a_huc1_needs_no_enabling_and_sees_no_light() {
    let program =
        notes().stores(&[(0x2000, 5), (0x4000, 1), (0xA000, 7)]).note(0x7FFE).note(0xA000);
    let program = program.store(0, 0x0E).store(0xA000, 1).note(0xA000).store(0, 0).note(0xA000);
    assert_eq!(noted(&mut insert(HUC1, 8, &program)), [5, 7, 0xC0, 7]);
}

#[test]
fn a_huc3_tells_minutes_and_days_that_outlast_a_save() {
    let read = notes().huc3_command(0x62).note(0xA000).huc3_command(0x60);
    let read = (0..6).fold(read, |code, _| code.huc3_command(0x10).note(0xA000));
    let nibbles =
        |machine: &mut Machine| Vec::from_iter(noted(machine).iter().map(|byte| byte & 15));
    let set =
        [0x3F, 0x39, 0x35, 0x3F, 0x3F, 0x37, 0x61].into_iter().fold(code(), Code::huc3_command);
    let mut first = insert(HUC3, 2, &set);
    finish(&mut first);
    first.advance_clock(120).unwrap();

    let save = first.battery_save().unwrap();
    let rom = Arc::new(Rom::new(cartridge(HUC3, 2, &read)).unwrap());
    let mut next = Machine::new(rom, Boot { save: Some(&save), ..Boot::fresh(Dmg) }).unwrap();

    // Two minutes after the last minute of day 7FF.
    assert_eq!(nibbles(&mut next), [1, 1, 0, 0, 0, 0, 8]);
    assert_eq!(save[0x8008..], [1, 0, 0, 8, 0, 0, 0, 0, 0]);
}

#[test]
fn an_mbc7_latches_the_tilt_once_for_each_erasure() {
    let both = |code: Code| code.note(0xA020).note(0xA030).note(0xA040).note(0xA050);
    let enabled = notes().store(0, 0x0A).note(0xA020).store(0x4000, 0x40).note(0xA030);
    let mut machine = insert(MBC7, 2, &both(enabled.store(0xA000, 0x55).store(0xA010, 0xAA)));
    machine.set_tilt(Tilt { x: 1000, y: -500 }).unwrap();
    machine.reboot();
    assert_eq!(noted(&mut machine), [0xFF, 0x80, 0x60, 0x81, 0x08, 0x82]);
    assert!(code().machine(Dmg).set_tilt(Tilt::default()).is_err());
}

#[test]
fn an_mbc7s_eeprom_takes_a_word_only_once_it_is_writable() {
    let write = |code: Code, address: u32| code.eeprom((0b101 << 8 | address) << 16 | 0xA5C3, 27);
    let program = write(notes().stores(&[(0, 0x0A), (0x4000, 0x40)]), 1);
    let program =
        write(program.eeprom(0b100_1100_0000, 11), 2).eeprom(0b110 << 8 | 2, 11).note(0xA080);
    let clock = |code: Code, _| code.stores(&[(0xA080, 0x80), (0xA080, 0xC0)]).note(0xA080);
    let mut machine = insert(MBC7, 2, &(0..16).fold(program, clock));

    let sent = noted(&mut machine).iter().fold(0, |bits, pins| bits << 1 | u32::from(pins & 1));

    assert_eq!(sent, 0xA5C3);
    let save = machine.battery_save().unwrap();
    assert_eq!((save.len(), &save[2..6]), (256, &[0xFF, 0xFF, 0xC3, 0xA5][..]));
}

#[test]
fn an_mmm01_starts_in_its_menu_and_then_keeps_a_game_to_its_banks() {
    let banks = |code: Code| code.note(0x3FFE).note(0x7FFE);
    // A game of four banks, from bank 8 on.
    let chosen = banks(notes()).stores(&[(0x2000, 8), (0x6000, 0x1C << 1), (0, 0x40)]);
    let program =
        banks(banks(banks(chosen).store(0x2000, 0x73)).stores(&[(0, 0), (0x6000, 0), (0x2000, 0)]));
    let mut rom = Rom::new(cartridge(MMM01, 16, &program)).unwrap();
    let mut play = |menu_is_first| {
        rom.mapper = crate::rom::MapperKind::Mmm01 { menu_is_first };
        noted(&mut Machine::new(Arc::new(rom.clone()), Boot::fresh(Dmg)).unwrap())
    };
    assert_eq!(play(false), [14, 15, 8, 9, 8, 11, 8, 9]);
    assert_eq!(play(true), [0, 1, 10, 11, 10, 13, 10, 11]);
}

#[test]
fn an_mbc6_switches_halves_apart_and_runs_code_from_them() {
    let rom = notes().stores(&[(0x2000, 7), (0x3000, 3)]).note(0x5FFE).note(0x7FFE);
    let ram = rom.stores(&[(0, 0x0A), (0x400, 5), (0xA001, 9), (0x800, 5)]).note(0xB001);
    let mut image = cartridge(MBC6, 8, &ram.store(0x3000, 9).raw(&[0xCD, 0x00, 0x60, 0x22]));
    image[9 * 0x2000..][..3].copy_from_slice(&[0x3E, 42, 0xC9]);
    assert_eq!(noted(&mut boot(image, Dmg)), [3, 1, 9, 42]);
}

#[test]
fn an_mbc6s_flash_is_programmed_and_erased_outside_its_guarded_sector() {
    let program_block = |code: Code, bank| {
        let block = code.flash_command(0xA0).store(0x2000, bank);
        let block = (0..128).fold(block, |code, index| code.store(0x4000 + index, 0xF0));
        block.store(0x407F, 0).note(0x4000).store(0x4000, 0xF0).note(0x407F)
    };
    let program = notes().stores(&[(0x0C00, 1), (0x2800, 8)]).flash_command(0x90).note(0x4001);
    let program = program_block(program_block(program.store(0x4000, 0xF0), 0), 16);
    let erased = program.flash_command(0x80).flash_command(0x10).store(0x4000, 0xF0);
    let program = erased.store(0x2000, 16).note(0x407F);
    assert_eq!(noted(&mut insert(MBC6, 2, &program)), [0x81, 0x80, 0xFF, 0x80, 0xF0, 0xFF]);
}

#[test]
fn the_camera_is_busy_for_its_exposure_and_then_has_dithered_its_card() {
    let thresholds = (0..48).map(|index| (0xA006 + index, [64, 128, 192][usize::from(index % 3)]));
    let set = notes().store(0x4000, 0x10).stores(&Vec::from_iter(thresholds));
    let started = set.stores(&[(0xA001, 0x80), (0xA002, 8), (0xA000, 3)]).note(0xA000);
    // 32,446 cycles, and 16 for each step of exposure.
    let waited = started.delay(16_000).note(0xA000).delay(400).note(0xA080).store(0x4000, 0);
    let program = [0, 4, 8, 15]
        .into_iter()
        .fold(waited, |code, tile| code.note(0xA100 + 16 * tile).note(0xA101 + 16 * tile));
    let row = [0xFF, 0xFF, 0, 0xFF, 0xFF, 0, 0, 0];
    assert_eq!(noted(&mut insert(CAMERA, 2, &program)), [&[3, 3, 2][..], &row].concat());
}

#[test]
fn a_pocket_build_finds_lcdc_elsewhere_and_its_bits_reversed() {
    let program = notes().set(LCDC, 0).note(0xFF4E).set(0x4E, 0x02).set(STAT, 0x02).note(0xFF41);
    let mut image = program.image(Dmg);
    image[0x104..0x108].copy_from_slice(&[0x01, 0x10, 0xCE, 0xEF]);
    let mut machine = boot(image, Dmg);
    assert_eq!(noted(&mut machine), [0x89, 0x23]);
    assert_eq!(machine.peek_mapped(0xFF40), 0x40, "tools see a Game Boy's registers");
    assert!(machine.rom().info().warnings[0].contains("Analogue Pocket"));
}

#[test]
fn a_cgb_colours_nintendos_games_by_their_titles() {
    let start = |licensee| {
        let mut image = code().image(Dmg);
        image[0x134..0x13A].copy_from_slice(b"TETRIS");
        image[0x14B] = licensee;
        let machine = boot(image, Model::Cgb);
        (machine.registers().b, machine.read_region(Region::BackgroundPalettes, 2, 2).unwrap())
    };
    assert_eq!(start(0x01), (0xDB, vec![0xFF, 0x03]), "yellow");
    assert_eq!(start(0x02), (0, vec![0xEF, 0x1B]), "green");
}
