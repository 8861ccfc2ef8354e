//! Recordings whose RAM starts from a seed.

use ciborium::Value;

use super::*;

fn rebooted(ram_seed: Option<u64>) -> Recording {
    let mut recording = Recording::seeded(Model::Cgb, ram_seed);
    recording.step("none:20");
    recording.run(Command::Reboot);
    recording.step("none:20");
    recording
}

#[test]
fn a_seeded_recording_verifies_from_power_on_and_says_its_seed() {
    let found = verify(&unzip(&rebooted(Some(0)).stored.zip(true)).unwrap(), None, &|_| ());
    assert_eq!(
        (found.result, found.origin, found.ram_seed),
        (Verdict::Verified, Some("power_on"), Some(0))
    );
    assert!(found.to_string().contains("Its RAM seed is 0."), "{found}");
}

#[test]
fn a_seed_that_was_changed_added_or_removed_does_not_verify() {
    for (real, claimed) in [(Some(1), Some(2)), (None, Some(1)), (Some(1), None)] {
        let forged = rebooted(real).stored.forged(0, |line, files| {
            let file = &mut line.keyframes[0].file;
            let mut state = State::decode(&files[&Part::State(*file)]).unwrap();
            let mut fields = Value::serialized(&state.machine).unwrap().into_map().unwrap();
            fields.retain(|(name, _)| name.as_text() != Some("ram_seed"));
            fields.extend(claimed.map(|seed: u64| ("ram_seed".into(), seed.into())));
            state.machine = Value::Map(fields).deserialized().unwrap();
            *file = ContentHash::of(&state.encode());
            files.insert(Part::State(*file), state.encode());
        });
        assert_mismatch(&forged, 1, "wram");
    }
}

#[test]
fn only_a_state_with_a_seed_is_of_version_2() {
    let version = |ram_seed| rebooted(ram_seed).session.checkpoint().encode()[8];
    assert_eq!([version(None), version(Some(0))], [1, 2]);
}

#[test]
fn a_restored_state_brings_its_seed_into_a_recording_that_had_none() {
    let mut recording = rebooted(None);
    let Command::Restore { saved, .. } = rebooted(Some(1)).checkpoint() else { panic!() };
    recording.run(Command::Restore { saved, from_entry: None });
    recording.run(Command::Reboot);

    assert_eq!(recording.session.machine().ram_seed(), Some(1));
    assert_eq!(recording.stored.verify().result, Verdict::Verified);
}
