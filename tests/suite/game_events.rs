//! What a game says, and what watches say for it.

use v1::{EventKind, EventSource, watch::Trigger};

use crate::support::*;

fn watch(trigger: Trigger, capture: &[&str]) -> v1::Watch {
    v1::Watch {
        name: String::new(),
        trigger: Some(trigger),
        capture: capture.iter().map(|name| name.to_string()).collect(),
    }
}

#[tokio::test]
async fn debug_messages_serial_lines_and_breakpoints_come_with_their_frames() {
    let daemon = TestDaemon::start().await;
    // ld a,byte; ldh (SB),a; ld a,$81; ldh (SC),a; then wait for the transfer's end
    let serial = b"k\n"
        .map(|byte| [0x3E, byte, 0xE0, 0x01, 0x3E, 0x81, 0xE0, 0x02, 0xF0, 0x02, 0x87, 0x38, 0xFB])
        .concat();
    let code =
        [tiny::message("@death wave=3"), tiny::message("hl is %HL%"), vec![0x40], serial].concat();
    let session = daemon.new_owner().run(tiny::boot(tiny::on_tenth_count(&code))).await.unwrap();

    let reply = session.step("none:60").await.unwrap();

    let seen: Vec<_> = reply.events.iter().map(|event| (event.frame, event.source())).collect();
    assert_eq!(
        seen,
        [EventSource::Message, EventSource::Message, EventSource::Breakpoint, EventSource::Serial]
            .map(|source| (11, source))
    );
    assert_eq!((&*reply.events[0].name, data_of(&reply.events[0])), ("death", json!({"wave": 3})));
    assert_mentions(&reply.events[1].text.to_uppercase(), &["C000"]);
    assert_eq!((&*reply.events[3].text, reply.advanced_frames), ("k", 60));
    assert_eq!(session.observe().await.unwrap().recent_events, reply.events);
}

#[tokio::test]
async fn a_step_stops_at_a_breakpoint_only_when_asked() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(tiny::boot(tiny::on_tenth_count(&[0x40]))).await.unwrap();

    let reply = session.step(Step::new("none:60").stop_at_breakpoint()).await.unwrap();

    assert_eq!((reply.stop_reason(), reply.advanced_frames), (StopReason::Breakpoint, 11));
}

#[tokio::test]
async fn the_demo_game_tells_its_story_and_a_step_can_wait_for_a_part_of_it() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo_game()).await.unwrap();

    let reply = session.step(Step::new(demo::WINNING_ROUTE).until("event('goal')")).await.unwrap();

    let marks = reply
        .events
        .iter()
        .filter(|event| event.kind() == EventKind::Mark)
        .map(|event| &*event.text);
    assert_eq!(marks.collect::<Vec<_>>(), ["meadow", "orchard", "brambles"]);
    let goal = reply.events.iter().find(|event| event.name == "goal").unwrap();
    assert_eq!(
        (goal.frame, &data_of(goal)["score"]),
        (reply.moment().frame, &json!(number(&session, "score").await))
    );
    assert_eq!((reply.events.last().unwrap().kind(), reply.errors.len()), (EventKind::Pass, 0));
}

#[tokio::test]
async fn a_watch_on_a_symbol_captures_every_hit_in_order_and_changes_nothing() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let boot = || tiny::boot(tiny::ticker()).initial_frames(1);
    let watched =
        owner.run(boot().watch(watch(Trigger::Reaches("body".into()), &["count"]))).await.unwrap();

    let reply = watched.step("none:600").await.unwrap();

    let hits: Vec<_> = reply
        .events
        .iter()
        .map(|event| (event.frame, data_of(event)["count"].as_u64().unwrap()))
        .collect();
    assert_eq!(hits, Vec::from_iter((0..600).map(|hit| (hit + 2, hit % 256))));
    assert_eq!(
        place(&reply),
        place(&owner.run(boot()).await.unwrap().step("none:600").await.unwrap())
    );
}

#[tokio::test]
async fn watches_are_replaced_as_a_whole_and_a_bad_one_keeps_the_old() {
    let daemon = TestDaemon::start().await;
    let session =
        daemon.new_owner().run(tiny::boot(tiny::tap_counter()).initial_frames(2)).await.unwrap();
    let changes = |name: &str| watch(Trigger::Changes(name.into()), &[]);
    let names = async || {
        session
            .step("a:3 none:3")
            .await
            .unwrap()
            .events
            .into_iter()
            .map(|event| event.name)
            .collect::<Vec<_>>()
    };

    session.set_watches(vec![changes("count")]).await.unwrap();
    refused(
        session.set_watches(vec![changes("held"), changes("nothing")]).await,
        Reason::InvalidExpression,
    );
    assert_eq!(names().await, ["count"]);
    session.set_watches(vec![changes("held")]).await.unwrap();
    assert_eq!(names().await, ["held", "held"]);
}

#[tokio::test]
async fn a_game_that_prints_in_a_tight_loop_is_capped_and_counted_and_no_input_is_dropped() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session =
        owner.run(tiny::boot(tiny::for_ever(&tiny::message("again"))).record()).await.unwrap();

    let reply = session.step("a:300").await.unwrap();
    session.step("b:300").await.unwrap();

    assert!(
        (1..=10_000).contains(&reply.events.len()) && reply.dropped_events > 100_000,
        "{}",
        reply.dropped_events
    );
    let recording = session.stop_recording(v1::Outcome::Unspecified, "").await.unwrap();
    assert!(
        recording.truncated
            && recording.dropped_items > reply.dropped_events
            && recording.events <= 10_000,
        "{recording:?}"
    );
    let verification =
        verify_archive(owner.export_recording(&recording.recording_id, true).await.unwrap());
    assert_eq!(
        (verification.result, verification.frames),
        (framestep_recording::Verdict::Verified, 600)
    );
}
