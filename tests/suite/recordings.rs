//! Starting, stopping, listing and limiting recordings.

use framestep_recording::Verdict;

use crate::support::*;

fn named(name: &str) -> v1::RecordingOptions {
    v1::RecordingOptions { name: name.into(), ..Default::default() }
}

fn ops(entries: &[v1::Entry]) -> Vec<&str> {
    entries.iter().map(|entry| &*entry.op).collect()
}

#[tokio::test]
async fn a_recording_starts_mid_game_once_and_stops_with_an_outcome() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo::ROM).await.unwrap();
    session.step("start:2 right:20").await.unwrap();
    refused(session.stop_recording(v1::Outcome::Passed, "").await, Reason::NotRecording);

    let id = session.start_recording(named("level one")).await.unwrap().recording_id;
    assert_mentions(
        &refused(session.start_recording(named("again")).await, Reason::AlreadyRecording),
        &[&id],
    );
    session.step("right:30").await.unwrap();
    let sealed = session.stop_recording(v1::Outcome::NeedsReview, "odd jump").await.unwrap();
    assert_eq!(session.step("right:5").await.unwrap().moment().recording_id, "");

    assert_eq!(owner.recording(&id).await.unwrap(), sealed);
    assert_eq!((&*sealed.name, sealed.running, sealed.frames), ("level one", false, 30));
    assert_eq!((sealed.outcome(), &*sealed.reason), (v1::Outcome::NeedsReview, "odd jump"));
    let verification = verify_archive(owner.export_recording(&id, true).await.unwrap());
    assert_eq!((verification.result, verification.origin), (Verdict::Verified, Some("state")));
}

#[tokio::test]
async fn a_restore_opens_a_branch_and_overwrites_nothing() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(Boot::new(demo::ROM).initial_frames(0).record()).await.unwrap();
    session.step("none:60 start:2").await.unwrap();
    let checkpoint = session.save_checkpoint("").await.unwrap().checkpoint_id;
    session.step("right:40").await.unwrap();

    assert_eq!(session.restore(&checkpoint).await.unwrap().moment().branch, 1);
    let last = session.step("left:9").await.unwrap();
    owner.delete_checkpoint(&checkpoint, false).await.unwrap();
    let id = session.close().await.unwrap().recording_id;

    let frames = async |branch| {
        owner
            .entries(&id, branch)
            .await
            .unwrap()
            .iter()
            .map(|entry| entry.frame)
            .collect::<Vec<_>>()
    };
    assert_eq!(frames(None).await, [0, 62, 102, 62, 71, 71]);
    assert_eq!(frames(Some(0)).await, [0, 62, 102]);
    assert_eq!(frames(Some(1)).await, [0, 62, 62, 71, 71]);
    assert_eq!(owner.entries(&id, None).await.unwrap()[4].state_digest, last.moment().state_digest);
    let verification = verify_archive(owner.export_recording(&id, true).await.unwrap());
    assert_eq!(
        (verification.result, verification.origin, verification.branches),
        (Verdict::Verified, Some("power_on"), 2)
    );
}

#[tokio::test]
async fn an_entry_holds_the_frames_that_really_ran() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(tiny::boot(tiny::ticker()).record()).await.unwrap();

    let reply = session.step(Step::new("a:5 b:100 up:100").until("count == 11")).await.unwrap();

    let entry = owner.entries(&reply.moment().recording_id, None).await.unwrap().remove(1);
    let inputs: Vec<_> =
        entry.inputs.iter().map(|input| Input::try_from(input).unwrap().to_string()).collect();
    assert_eq!(inputs, ["a:5", "b:7"]);
}

#[tokio::test]
async fn marks_and_events_go_into_a_recording_and_without_one_do_nothing() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo::ROM).await.unwrap();
    assert!(
        !session.mark("early").await.unwrap().recorded
            && !session.event("early", "").await.unwrap().recorded
    );
    let id = session.start_recording(named("")).await.unwrap().recording_id;

    assert!(session.mark("boss").await.unwrap().recorded);
    assert!(session.event("hit", r#"{"damage": 3}"#).await.unwrap().recorded);
    for data in ["[1]", "{oops", &json!({"text": "x".repeat(5_000)}).to_string()] {
        assert!(matches!(
            session.event("bad", data).await.unwrap_err().reason(),
            Reason::InvalidArgument | Reason::LimitExceeded
        ));
    }
    refused(session.mark("").await, Reason::InvalidArgument);

    let entries = owner.entries(&id, None).await.unwrap();
    assert_eq!(ops(&entries), ["start", "mark", "event"]);
    assert_eq!(
        (entries[2].events[0].frame, data_of(&entries[2].events[0])),
        (120, json!({"damage": 3}))
    );
}

#[tokio::test]
async fn at_its_frame_limit_a_recording_stops_the_step_and_stays_intact() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let options = v1::RecordingOptions { max_frames: 100, ..named("") };
    let session = owner.run(tiny::boot(tiny::ticker()).record_with(options)).await.unwrap();

    let reply = session.step("a:150").await.unwrap();

    assert_eq!((reply.stop_reason(), reply.advanced_frames), (StopReason::Limit, 100));
    refused(session.step("a:1").await, Reason::RecordingFull);
    let sealed = session.stop_recording(v1::Outcome::Unspecified, "").await.unwrap();
    assert_eq!(session.step("a:50").await.unwrap().moment().frame, 150);
    assert_eq!(
        verify_archive(owner.export_recording(&sealed.recording_id, true).await.unwrap()).result,
        Verdict::Verified
    );
}

#[tokio::test]
async fn the_limits_on_bytes_and_execution_time_hold_too() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    for options in [
        v1::RecordingOptions { max_bytes: 12_000, ..named("") },
        v1::RecordingOptions { max_execution_ms: 10, ..named("") },
    ] {
        let session =
            owner.run(tiny::boot(tiny::restless()).record_with(options.clone())).await.unwrap();

        eventually("the recording is full", async || {
            session
                .step(Step::new("none:8").samples(8))
                .await
                .is_err_and(|error| error.reason() == Reason::RecordingFull)
        })
        .await;

        let sealed = session.stop_recording(v1::Outcome::Unspecified, "").await.unwrap();
        assert!(sealed.frames < sealed.max_frames, "{options:?}");
        assert_eq!(
            verify_archive(owner.export_recording(&sealed.recording_id, true).await.unwrap())
                .result,
            Verdict::Verified
        );
    }
}

#[tokio::test]
async fn a_caller_may_ask_for_a_hundred_times_the_frames_and_no_more() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo::ROM).await.unwrap();
    let asking = |max_frames| v1::RecordingOptions { max_frames, ..named("") };

    assert_mentions(
        &refused(session.start_recording(asking(21_600_001)).await, Reason::LimitExceeded),
        &["21600000"],
    );
    assert_eq!(session.start_recording(asking(21_600_000)).await.unwrap().max_frames, 21_600_000);
}

#[tokio::test]
async fn a_running_recording_is_its_owners_and_a_finished_one_the_principals() {
    let daemon = TestDaemon::start().await;
    let (owner, colleague) = (daemon.new_owner(), daemon.new_owner());
    let session = owner.run(Boot::new(demo::ROM).record()).await.unwrap();
    let id = &session.info().moment().recording_id;
    let of_session = Filter { session_id: Some(session.id().into()), ..Filter::default() };
    refused(colleague.export_recording(id, false).await, Reason::RecordingNotFound);
    assert!(colleague.recordings(&of_session).await.unwrap().items.is_empty());
    refused(owner.delete_recording(id, false).await, Reason::AlreadyRecording);

    session.close().await.unwrap();

    assert_eq!(colleague.recordings(&of_session).await.unwrap().items.len(), 1);
    assert!(colleague.keep_recording(id, true).await.unwrap().kept);
    refused(colleague.keep_recording(id, false).await, Reason::PermissionDenied);
    owner.delete_recording(id, false).await.unwrap();
    refused(colleague.recording(id).await, Reason::RecordingNotFound);
}

#[tokio::test]
async fn recordings_and_entries_come_in_pages() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo::ROM).await.unwrap();
    let mut id = String::new();
    for name in ["first", "second", "third"] {
        id = session.start_recording(named(name)).await.unwrap().recording_id;
        session.step("a:1").await.unwrap();
        session.stop_recording(v1::Outcome::Passed, "").await.unwrap();
    }
    let recordings = |page_token| {
        owner.call(v1::ListRecordingsRequest {
            page_size: 2,
            page_token,
            mine: true,
            ..Default::default()
        })
    };
    let entries = |page_token| {
        owner.call(v1::ListEntriesRequest {
            recording_id: id.clone(),
            page_size: 2,
            page_token,
            branch: None,
        })
    };

    let newest = recordings(String::new()).await.unwrap();
    let oldest = recordings(newest.next_page_token).await.unwrap();
    let opening = entries(String::new()).await.unwrap();
    let ending = entries(opening.next_page_token).await.unwrap();

    let names: Vec<_> = newest
        .recordings
        .iter()
        .chain(&oldest.recordings)
        .map(|recording| &*recording.name)
        .collect();
    assert_eq!(names, ["third", "second", "first"]);
    assert_eq!(
        (ops(&opening.entries), ops(&ending.entries)),
        (vec!["start", "step"], vec!["stop"])
    );
    assert_eq!((&*oldest.next_page_token, &*ending.next_page_token), ("", ""));
    refused(recordings("nonsense".into()).await, Reason::InvalidArgument);
}

#[tokio::test]
async fn a_running_recording_shows_live_counters() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let options =
        v1::RecordingOptions { counters: vec!["lives".into()], sample_every: 1, ..named("") };
    let session = owner.run(demo_game().record_with(options)).await.unwrap();

    let reply = session.step(demo::LOSING_ROUTE).await.unwrap();

    let recording = owner.recording(&reply.moment().recording_id).await.unwrap();
    assert_eq!(
        (recording.running, recording.counters["lives"], recording.marks, recording.events),
        (true, 2, 1, reply.events.len() as u64 - 1)
    );
    assert!(recording.counters.len() > 5, "{:?}", recording.counters);
}
