//! Recordings as files: export, import, and playing them again.

use framestep_client::Route;
use framestep_recording::Verdict;

use crate::support::*;

const SPREADSHEET_FORMULA: &str = "=HYPERLINK(\"x\"), or so";

/// A finished recording with pictures and a mark, and where it ended.
async fn recorded(owner: &Client) -> (String, v1::StepResponse) {
    let session = owner.run(demo_game().record()).await.unwrap();
    session.step(Step::new("start:2 right:40").samples(2)).await.unwrap();
    session.mark(SPREADSHEET_FORMULA).await.unwrap();
    let last = session.step("right+a:8 right:30").await.unwrap();
    (session.close().await.unwrap().recording_id, last)
}

async fn export(owner: &Client, id: &str, format: v1::ExportFormat) -> String {
    let request = v1::ExportRecordingRequest {
        recording_id: id.into(),
        format: format.into(),
        ..Default::default()
    };
    String::from_utf8(owner.download(request).await.unwrap().0).unwrap()
}

#[tokio::test]
async fn an_archive_moves_to_another_daemon_whole() {
    let (here, there) = (TestDaemon::start().await, TestDaemon::alone().await);
    let (sender, receiver) = (here.new_owner(), there.new_owner());
    let (id, _) = recorded(&sender).await;
    let original = sender.recording(&id).await.unwrap();

    let copy =
        receiver.import_recording(sender.export_recording(&id, true).await.unwrap()).await.unwrap();

    assert_eq!((&copy.chain_head, copy.frames, copy.running), (&original.chain_head, 200, false));
    assert_eq!(
        receiver.entries(&copy.recording_id, None).await.unwrap(),
        sender.entries(&id, None).await.unwrap()
    );
    assert_eq!(
        verify_archive(receiver.export_recording(&copy.recording_id, true).await.unwrap()).result,
        Verdict::Verified
    );
}

#[tokio::test]
async fn an_archive_holds_the_rom_only_on_request() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let (id, _) = recorded(&owner).await;

    let verification = verify_archive(owner.export_recording(&id, false).await.unwrap());

    assert_eq!(verification.result, Verdict::Unverifiable);
    assert_mentions(&verification.reason.unwrap(), &["ROM"]);
}

#[tokio::test]
async fn json_csv_and_trace_exports_tell_the_same_run_and_text_stays_text() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let (id, last) = recorded(&owner).await;

    let json = export(&owner, &id, v1::ExportFormat::Json).await;
    let csv = export(&owner, &id, v1::ExportFormat::Csv).await;
    let trace = export(&owner, &id, v1::ExportFormat::Trace).await;

    assert_mentions(
        &serde_json::from_str::<Value>(&json).unwrap().to_string(),
        &[&last.moment().state_digest],
    );
    assert_mentions(&csv, &["\"'=HYPERLINK(\"\"x\"\"), or so\""]);
    assert_eq!(
        framestep_trace::verify(trace.as_bytes()).result,
        framestep_trace::Outcome::Verified
    );
    let route = Route::from(framestep_trace::read_route(trace.as_bytes()).unwrap());
    let played = owner.run(demo::ROM).await.unwrap().play(&route).await.unwrap();
    assert_eq!((&played.moment.state_digest, played.differing), (&last.moment().state_digest, 0));
}

#[tokio::test]
async fn a_cut_edited_foreign_newer_or_exploding_archive_is_named_and_stores_nothing() {
    use Reason::{InvalidFile, LimitExceeded, NewerFormat};
    let daemon = TestDaemon::with_config("limits.archive_bytes = 2000000").await;
    let maker = daemon.new_owner();
    let archive = maker.export_recording(&recorded(&maker).await.0, false).await.unwrap();
    let replacing = |member: &str, from: &str, to: &str| {
        edit_zip(&archive, |members| {
            let text = String::from_utf8(members[member].clone()).unwrap();
            assert!(text.contains(from));
            members.insert(member.into(), text.replacen(from, to, 1).into());
        })
    };
    let owner = daemon.new_owner();

    for (bad, reason, mention) in [
        (archive[..archive.len() / 2].to_vec(), InvalidFile, "cut"),
        (replacing("journal.jsonl", "right:40", "left:40"), InvalidFile, "line 3"),
        (
            edit_zip(&archive, |members| members.retain(|name, _| !name.starts_with("states/"))),
            InvalidFile,
            "missing",
        ),
        (zip_of([("holiday.txt", "sun")]), InvalidFile, "not a Framestep recording"),
        (Vec::new(), InvalidFile, "empty"),
        (replacing("manifest.json", "\"version\": 1", "\"version\": 3"), NewerFormat, "version 3"),
        (
            edit_zip(&archive, |members| {
                drop(members.insert("journal.jsonl".into(), vec![b' '; 9 << 20]))
            }),
            LimitExceeded,
            "2000000",
        ),
        (vec![b'P'; 2_000_001], LimitExceeded, "2000000"),
    ] {
        assert_mentions(&refused(owner.import_recording(bad).await, reason), &[mention]);
    }

    assert!(
        owner
            .recordings(&Filter { mine: true, ..Filter::default() })
            .await
            .unwrap()
            .items
            .is_empty()
    );
}

#[tokio::test]
async fn a_recording_of_another_emulation_revision_opens_whole_and_its_inputs_play_again() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let (id, last) = recorded(&owner).await;
    let ours = owner.node().await.unwrap().emulation_revision;
    let archive = edit_journal(&owner.export_recording(&id, true).await.unwrap(), |lines| {
        lines[0]["emulation_revision"] = json!(77)
    });

    let imported = owner.import_recording(archive.clone()).await.unwrap();
    let review = v1::ReviewRecordingRequest {
        recording_id: imported.recording_id.clone(),
        ..Default::default()
    };
    let review = owner.call(review).await.unwrap();
    let verification = verify_archive(archive.clone());
    let route = Route::of_archive(&open_archive(archive), None).unwrap();
    let played = owner.run(demo::ROM).await.unwrap().play(&route).await.unwrap();

    assert_eq!((imported.emulation_revision, imported.entries), (77, 6));
    assert_eq!(
        (
            review.source.as_ref().unwrap().replayed,
            review.captured().samples.len(),
            review.inputs.len()
        ),
        (false, 2, 5)
    );
    assert_eq!(verification.result, Verdict::Unverifiable);
    assert_mentions(&verification.reason.unwrap(), &["revision 77", &format!("revision {ours}")]);
    assert_eq!(played.moment.state_digest, last.moment().state_digest);
}

#[tokio::test]
async fn a_route_plays_on_another_build_and_the_first_differing_picture_is_named() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo_game().record()).await.unwrap();
    for input in demo::WINNING_ROUTE.split_whitespace() {
        session.step(input).await.unwrap();
    }
    session.mark("end").await.unwrap();
    let archive =
        owner.export_recording(&session.close().await.unwrap().recording_id, false).await.unwrap();
    let route = Route::of_archive(&open_archive(archive), None).unwrap();

    let moved = owner
        .run(demo_build(demo::MOVED).initial_frames(0).record())
        .await
        .unwrap()
        .play(&route)
        .await
        .unwrap();
    let slow = owner.run(demo_build(demo::SLOW)).await.unwrap().play(&route).await.unwrap();

    assert_eq!(
        (moved.compared, moved.first_difference, moved.marks, moved.skipped_frames),
        (21, None, 1, 0)
    );
    assert_eq!(
        (slow.moment.frame, slow.skipped_frames, slow.stopped),
        (moved.moment.frame, 120, None)
    );
    let first = slow.first_difference.unwrap();
    assert!(first.step > 5 && first.expected != first.actual, "{first:?}");
}
