//! Memory from outside, digests and the stored form of snapshots.

use ciborium::Value;
use framestep_types::{
    Digest,
    Model::{Cgb, Dmg},
    Region,
};

use super::*;
use crate::{PokeError, STATE_PARTS, SnapshotError, board::Board};

#[test]
fn a_location_is_read_in_its_own_bank_whichever_is_mapped() {
    let machine = code().store(0xD000, 1).set(0x70, 3).store(0xD000, 3).after(Cgb, 1);
    assert_eq!([0, 1, 2, 3, 8].map(|bank| machine.peek(at(bank, 0xD000))), [1, 1, 0, 3, 0xFF]);
    assert_eq!((machine.bank_at(0xD000), machine.peek_mapped(0xD000)), (3, 3));
    assert_eq!(machine.read_region(Region::Wram, 0x3000, 1), Some(vec![3]));
}

#[test]
fn regions_are_as_long_as_the_console_has_them() {
    let lengths = |model| Region::ALL.map(|region| code().machine(model).region_len(region));
    assert_eq!(lengths(Dmg), [0x8000, 0x2000, 0, 0x2000, 160, 128, 128, 0, 0]);
    assert_eq!(lengths(Cgb), [0x8000, 0x4000, 0, 0x8000, 160, 128, 128, 64, 64]);
    assert_eq!(code().machine(Dmg).read_region(Region::Oam, 159, 2), None);
    assert_eq!(code().machine(Dmg).read_region(Region::Io, usize::MAX, 2), None);
}

#[test]
fn a_poke_reaches_ram_and_registers_but_not_rom() {
    let mut machine = code().after(Dmg, 1);
    assert_eq!(machine.poke(at(1, 0x4000), 0), Err(PokeError::Rom(at(1, 0x4000))));
    for nowhere in [at(0, 0xA000), at(2, 0xD000), at(1, 0x8000), at(0, 0xFEA0)] {
        assert_eq!(machine.poke(nowhere, 0), Err(PokeError::NoMemory(nowhere)));
    }
    machine.poke(at(0, 0xFF04), 0x55).unwrap();
    assert_eq!(machine.peek_mapped(0xFF04), 0);
}

#[test]
fn a_change_shows_in_its_own_part_of_the_digest_and_the_snapshot() {
    let before = code().after(Cgb, 1);
    for (address, part) in [(0xD123, "wram"), (0xFFFF, "hram"), (0x9000, "vram"), (0xFE01, "oam")] {
        let mut after = before.clone();
        after.poke(at(0, address), 9).unwrap();
        let (old, new) = (before.state_digests(), after.state_digests());
        let changed = (0..STATE_PARTS.len()).filter(|&n| old.parts[n] != new.parts[n]);
        assert_eq!(changed.map(|n| STATE_PARTS[n]).collect::<Vec<_>>(), [part]);
        assert_ne!(old.whole, new.whole);
        assert_eq!(before.snapshot().differences(&after.snapshot()), [part]);
    }
}

#[test]
fn the_state_digest_is_made_of_the_documented_bytes() {
    let machine = code().after(Cgb, 2);
    let region = |region| machine.read_region(region, 0, machine.region_len(region)).unwrap();
    let parts = [
        vec![0x11, 0x80, 0, 0, 0xFF, 0x56, 0, 0x0D, 0xFE, 0xFF, 0x51, 0x01, 0, 0],
        <[_; 2]>::from(region(Region::Wram).split_at(0x2000))
            .map(|banks| Digest::of(banks).0)
            .concat(),
        region(Region::Hram),
        region(Region::Vram),
        region(Region::Oam),
        [region(Region::BackgroundPalettes), region(Region::ObjectPalettes)].concat(),
        region(Region::Io),
        [&[1, 1, 0, 0, 0][..], &[0; 10]].concat(),
        region(Region::CartridgeRam),
        machine.cycles().to_le_bytes().to_vec(),
    ]
    .map(|bytes| Digest::of(&bytes));

    assert_eq!(machine.state_digests().parts, parts);
    assert_eq!(machine.state_digests().whole, Digest::of(&parts.map(|part| part.0).concat()));
}

#[test]
fn a_snapshot_needs_its_own_rom() {
    let (snapshot, other) = (code().machine(Dmg).snapshot(), code().nops(1).machine(Dmg));
    let refusal = Machine::from_snapshot(other.rom().clone(), &snapshot).unwrap_err();
    assert!(matches!(refusal, SnapshotError::OtherRom { .. }));
}

#[test]
fn stored_snapshots_keep_their_field_names() {
    fn names(value: &Value) -> String {
        match value {
            Value::Map(fields) => {
                let name = |(key, value): &(Value, Value)| {
                    key.as_text().unwrap().to_owned() + &names(value)
                };
                format!("({})", fields.iter().map(name).collect::<Vec<_>>().join(" "))
            }
            Value::Array(items) => names(&items[0]),
            _ => String::new(),
        }
    }
    let stored = Value::serialized(&code().machine(Cgb).snapshot()).unwrap();
    let expected = include_str!("snapshot-fields.txt").split_whitespace().collect::<Vec<_>>();
    assert_eq!(names(&stored), expected.join(" "));
}

#[test]
fn a_machine_is_small_and_can_cross_threads() {
    fn size<T: Clone + Send + Sync>() -> usize {
        size_of::<T>()
    }
    assert!(
        size::<Machine>() + size_of::<Board>() + 0x6000 + 2 * framestep_types::Screen::PIXELS
            < 160 << 10
    );
}
