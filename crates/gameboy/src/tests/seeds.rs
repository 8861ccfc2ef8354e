//! RAM that starts from a seed.

use framestep_types::Region;

use super::*;

fn seeded(model: Model, seed: Option<u64>) -> Machine {
    let mut image = code().store(0xC000, 1).set(0x80, 1).image(model);
    // MBC1 with RAM and no battery.
    image[0x147] = 2;
    image[0x149] = 2;
    let rom = Arc::new(Rom::new(image).unwrap());
    Machine::started(rom, Boot::fresh(model), crate::Startup::seeded(seed)).unwrap()
}

fn whole(machine: &Machine, region: Region) -> Vec<u8> {
    machine.read_region(region, 0, machine.region_len(region)).unwrap()
}

/// Recordings depend on these bytes. They are from the Python in `docs/emulator.md`.
#[test]
fn the_bytes_of_a_seed_never_change() {
    let places = [at(0, 0xFF80), at(0, 0xFFFE), at(0, 0xC000), at(1, 0xDFFF), at(7, 0xDFFF)];
    for (seed, expected) in
        [(0, [0xAF, 0xBB, 0x84, 0x24, 0xA0]), (u64::MAX, [0x20, 0xEE, 0xAC, 0xC4, 0x81])]
    {
        let machine = seeded(Model::Cgb, Some(seed));
        assert_eq!(places.map(|place| machine.peek(place)), expected);
        let dmg = seeded(Model::Dmg, Some(seed));
        assert!(whole(&machine, Region::Wram).starts_with(&whole(&dmg, Region::Wram)));
    }
}

#[test]
fn a_seed_changes_wram_and_hram_and_nothing_else() {
    for model in MODELS {
        let (plain, machine) = (seeded(model, None), seeded(model, Some(0)));
        assert!(whole(&plain, Region::Wram).iter().all(|&byte| byte == 0));
        assert_eq!(machine.snapshot().differences(&plain.snapshot()), ["wram", "hram", "ram_seed"]);
        assert_eq!(machine.peek_mapped(0xFFFF), 0, "IE is no RAM");
    }
}

#[test]
fn a_reboot_fills_ram_again_after_a_copy_and_a_snapshot() {
    let first = seeded(Model::Cgb, Some(7));
    let mut played = first.clone();
    played.run_plain_frame(true);
    let mut later = Machine::from_snapshot(first.rom().clone(), &played.snapshot()).unwrap();
    let ram = |machine: &Machine| [Region::Wram, Region::Hram].map(|region| whole(machine, region));
    assert!(ram(&later) != ram(&first));

    later.reboot();

    assert!(ram(&later) == ram(&first));
}
