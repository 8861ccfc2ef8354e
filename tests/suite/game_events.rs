//! What a game says, and what watches say for it.

use v1::{EventKind, EventSource, event_filter::Subject, watch::Trigger};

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

fn tallied(inputs: &str, filters: Vec<v1::EventFilter>) -> Step {
    let request = Step::new(inputs).request_id("tallied").into_request().unwrap();
    let tally = Some(v1::TallyOptions { filters, stop_at_fail: false });
    Step::new(v1::StepRequest { tally, ..request })
}

fn named(name: &str, data_json: &str) -> v1::EventFilter {
    v1::EventFilter { subject: Some(Subject::Name(name.into())), data_json: data_json.into() }
}

#[tokio::test]
async fn a_tally_counts_past_the_caps_and_is_told_again_after_a_crash_of_the_daemon() {
    let mut daemon = TestDaemon::restartable("").await;
    let code = [tiny::repeated(200, &tiny::message("@hit n=%B%")), tiny::message("@fail why")];
    let boot = tiny::boot(tiny::rom(&[], &code.concat())).record();
    let session = daemon.new_owner().run(boot).await.unwrap();
    let step = || {
        let filters = vec![named("hit", ""), named("hit", r#"{"n": 1}"#), named("miss", "")];
        tallied("none:11", filters).expect_revision(session.info().moment().revision)
    };

    let tally = session.step(step()).await.unwrap().tally.unwrap();

    let counts: Vec<_> = tally.counts.iter().map(|it| (it.count, it.last_frame)).collect();
    assert_eq!(counts, [(2000, 11), (10, 11), (0, 0)]);
    assert_eq!(tally.fail.as_ref().map(|fail| (fail.frame, &*fail.text)), Some((2, "why")));
    assert_eq!(tally.names, ["hit", "fail"]);
    daemon.kill();
    daemon.restart().await;
    let again = session.step(step()).await.unwrap();
    assert_eq!((again.duplicate, again.tally), (true, Some(tally)));
}

#[tokio::test]
async fn a_log_line_has_the_name_log_and_is_no_event_to_a_condition() {
    let daemon = TestDaemon::start().await;
    let session =
        daemon.new_owner().run(tiny::boot(tiny::rom(&[], &tiny::message("hello")))).await.unwrap();
    let as_condition =
        v1::EventFilter { subject: Some(Subject::Event("log".into())), ..Default::default() };

    let reply =
        session.step(tallied("none:11", vec![named("log", ""), as_condition])).await.unwrap();

    let counts: Vec<_> = reply.tally.unwrap().counts.iter().map(|counted| counted.count).collect();
    assert_eq!(counts, [10, 0]);
}

#[tokio::test]
async fn a_tally_that_is_malformed_too_large_or_asked_for_by_a_play_grant_is_refused() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(tiny::boot(tiny::ticker())).await.unwrap();
    for (filters, reason, mention) in [
        (vec![named("a", "[1]")], Reason::InvalidArgument, "JSON object"),
        (vec![v1::EventFilter::default()], Reason::InvalidArgument, "one of"),
        (vec![named("a", ""); 4097], Reason::LimitExceeded, "4096"),
        (vec![named(&"a".repeat(300_000), "")], Reason::LimitExceeded, "bytes of event filters"),
    ] {
        assert_mentions(&refused(session.step(tallied("a:1", filters)).await, reason), &[mention]);
    }

    let token = session.grant(v1::Right::Play).await.unwrap().token;
    let player = owner.with_grant(&token).granted_session().await.unwrap();
    refused(player.step(tallied("a:1", Vec::new())).await, Reason::PermissionDenied);
}

#[tokio::test]
async fn an_expression_is_computed_between_frames_unless_it_needs_them_to_run() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo_game()).await.unwrap();

    let reply = session.evaluate("lives * 2").await.unwrap();

    assert_eq!((&*reply.value_json, reply.holds, reply.moment().frame), ("6", true, 120));
    let refusal = refused(session.evaluate("abs(delta(lives))").await, Reason::InvalidExpression);
    assert_mentions(&refusal, &["delta() needs running frames"]);
}

#[tokio::test]
async fn marks_outlast_a_flood_and_clocks_a_keyframe_and_the_recording_verifies() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    // Once in 256 frames: a mark that says how long it has been, and more lines than a frame lists.
    let mark = tiny::message("@mark %LASTCLKS%%ZEROCLKS%");
    let mut rom = tiny::on_tenth_count(&[tiny::repeated(40, &tiny::message("x")), mark].concat());
    let chatter = [tiny::repeated(5, &tiny::message("y")), vec![0xC3, 0x00, 0x02]].concat();
    rom[0x1000..][..chatter.len()].copy_from_slice(&chatter);
    // The main loop calls the chatter, which goes on to the body.
    rom[0x168] = 0x10;
    let session = owner.run(tiny::boot(rom).record()).await.unwrap();

    let reply = session.step("none:3600 none:400").await.unwrap();

    let marks = reply.events.iter().filter(|event| event.kind() == EventKind::Mark);
    let labels: Vec<_> = marks.map(|mark| &*mark.text).skip(1).collect();
    assert_eq!(labels, [&*format!("${:X}", 256 * 35_112); 15]);
    assert_eq!(reply.events.len(), 10_000 + 16);
    let archive = owner.export_recording(&reply.moment().recording_id, true).await.unwrap();
    assert_eq!(verify_archive(archive).result, framestep_recording::Verdict::Verified);
}

#[tokio::test]
async fn a_frame_in_which_the_motor_is_switched_has_one_rumble_event() {
    let daemon = TestDaemon::start().await;
    let pulse = [tiny::store(0x4000, 0), tiny::store(0x4000, 8)].concat();
    let rom = tiny::on_tenth_count(&tiny::repeated(3, &pulse));
    let events = async |kind| {
        let boot = tiny::boot(tiny::with_header(rom.clone(), &[(0x147, kind)]));
        daemon.new_owner().run(boot).await.unwrap().step("none:60").await.unwrap().events
    };

    let [event] = &events(0x1C).await[..] else { panic!("not one event") };

    assert_eq!((event.frame, &*event.name, event.source()), (11, "rumble", EventSource::Cartridge));
    assert_eq!(data_of(event), json!({"on": 1, "starts": 3}));
    assert_eq!(events(0x19).await, [], "a cartridge with no motor");
}
