//! What a replay proves, and the forgeries that it catches.

use super::*;

#[test]
fn an_archive_with_its_rom_verifies_alone_and_lists_its_interventions() {
    let found = verify(&unzip(&STORED.zip(true)).unwrap(), None, &|_| ());
    assert_eq!(
        (found.result, found.origin, found.branches),
        (Verdict::Verified, Some("power_on"), 2),
        "{found}"
    );
    let listed: Vec<_> =
        found.interventions.iter().map(|change| (change.line, change.op)).collect();
    assert_eq!(listed, [(6, "restore"), (7, "poke")]);
}

#[test]
fn an_archive_written_to_a_pipe_verifies() {
    let mut piped = Vec::new();
    STORED.open().unwrap().stream_zip(&mut piped, false).unwrap();
    let found = verify(&unzip(&piped).unwrap(), Some(game().rom), &|_| ());
    assert_eq!(found.result, Verdict::Verified, "{found}");
}

#[test]
fn pictures_of_a_dmg_verify_too() {
    let mut recording = Recording::new(Model::Dmg);
    recording.step("none:1");
    recording.step("none:120 start:2 right:30");
    assert_eq!(recording.stored.verify().result, Verdict::Verified);
}

#[test]
fn a_missing_rom_another_rom_and_another_revision_are_never_passed() {
    let archive = unzip(&STORED.zip(false)).unwrap();
    for rom in [None, Some(Arc::new(Rom::new(SLOW.rom.into()).unwrap()))] {
        assert_eq!(verify(&archive, rom, &|_| ()).result, Verdict::Unverifiable);
    }
    let found = of_another_revision().verify();
    assert_eq!(found.result, Verdict::Unverifiable);
    let both = format!("revision 99 and this release has revision {EMULATION_REVISION}");
    assert!(found.reason.unwrap().contains(&both));
}

#[test]
fn an_edited_or_removed_line_breaks_the_chain_there() {
    let mut edited = STORED.clone();
    edited.texts[2] = edited.texts[2].replace("right:58", "left:58");
    let mut shortened = STORED.clone();
    shortened.texts.remove(3);
    for (stored, line) in [(edited, 3), (shortened, 4)] {
        assert_eq!(
            (stored.verify().result, stored.verify().line),
            (Verdict::Malformed, Some(line))
        );
    }
}

#[test]
fn forged_inputs_are_caught_at_their_line_with_the_memory_that_differs() {
    let inputs = Input::parse_list("start:2 left:58").unwrap();
    assert_mismatch(
        &STORED.forged(2, |line, _| line.entry.action = Action::Step { inputs }),
        3,
        "wram",
    );
}

#[test]
fn forged_events_load_and_pictures_are_caught_even_across_a_keyframe() {
    assert_mismatch(
        &STORED.forged(4, |line, _| drop(line.entry.observed.events.pop())),
        5,
        "events",
    );
    assert_mismatch(&STORED.forged(7, |line, _| line.entry.observed.load.truncate(3)), 8, "load");
    assert_mismatch(
        &STORED.forged(7, |line, _| line.pictures[0].screen = line.pictures[1].screen),
        8,
        "picture",
    );
    let swapped = STORED.forged(7, |line, files| {
        let other = files[&Part::Picture(line.pictures[1].screen)].clone();
        files.insert(Part::Picture(line.pictures[0].screen), other);
    });
    assert_mismatch(&swapped, 8, "picture");
}

#[test]
fn a_doctored_keyframe_or_first_state_is_caught() {
    assert_mismatch(
        &STORED.forged(4, |line, files| replace_state(&mut line.keyframes[0].file, files, cheat)),
        5,
        "wram",
    );

    let mut recording = Recording::new(Model::Cgb);
    recording.stored = recording.stored.forged(0, |line, files| {
        replace_state(&mut line.keyframes[0].file, files, |session| {
            cheat(session);
            line.entry.digests = *session.digests();
        })
    });
    assert_mismatch(&recording.stored, 1, "wram");
}

#[test]
fn a_restore_that_claims_a_state_which_the_run_never_had_is_caught() {
    let mut recording = Recording::new(Model::Cgb);
    recording.step("none:10");
    cheat(&mut recording.session);
    recording.run(recording.checkpoint());
    assert_mismatch(&recording.stored, 3, "wram");
}

#[test]
fn a_long_step_without_its_keyframes_is_refused_unplayed() {
    assert_eq!(
        STORED.forged(4, |line, _| line.keyframes.clear()).verify().result,
        Verdict::Malformed
    );
}
