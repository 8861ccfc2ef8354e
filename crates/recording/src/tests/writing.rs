//! What recordings and exports hold.

use super::*;

#[test]
fn marks_past_the_cap_are_counted_and_the_recording_still_verifies() {
    let mut recording = Recording::new(Model::Cgb);
    for _ in 0..1_002 {
        let mark = Action::Mark { label: "again".into() };
        if recording.recorder.admits(&mark) {
            recording.run(Command::Note(mark));
        }
    }
    recording.step("none:120 start:2 right:30");
    let totals = recording.stored.open().unwrap().journal().totals().clone();
    assert!(totals.marks == 1_000 && totals.dropped_items > 2, "{totals:?}");
    assert_eq!(
        (recording.stored.verify().result, recording.stored.verify().truncated),
        (Verdict::Verified, true)
    );
}

#[test]
fn exports_keep_text_as_text() {
    let (archive, mut csv, mut json) = (STORED.open().unwrap(), Vec::new(), Vec::new());
    write_csv(&archive, &mut csv).unwrap();
    write_json(&archive, &mut json).unwrap();
    let csv = String::from_utf8(csv).unwrap();
    assert!(csv.contains(",'=test,") && csv.contains(",'@second try,"), "{csv}");
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&json).unwrap()["entries"][3]["label"],
        "@second try"
    );
}
