//! Questions about the past of sessions and recordings, and steps that explain their own crashes.

use std::time::Duration;

use framestep_demo::bugs;

use crate::support::*;

/// The instruction of [`delayed_crash`] that spoils the return address.
const CULPRIT: u32 = tiny::TENTH_COUNT_CODE + 3;
const CRASH_FRAME: u64 = 16;

/// Overwrites its return address in frame 11, and returns five frames later.
fn delayed_crash() -> Boot {
    let spoil = [0x21, 0xFD, 0xFF, 0x36, 0x3F]; // ld hl,$FFFD; ld (hl),$3F
    let wait = [0xAF, 0xE0, 0x0F, 0x76, 0x00]; // clear IF; halt; nop
    let mut rom = tiny::on_tenth_count(&[&spoil[..], &wait.repeat(5)].concat());
    rom[..0x100].fill(0xFF);
    rom[0x300..].fill(0xFF);
    tiny::boot(tiny::with_header(rom, &[]))
}

#[track_caller]
fn assert_names_the_culprit(faults: &[v1::Fault]) {
    let [fault] = faults else { panic!("not one fault: {faults:#?}") };
    let cause = fault.cause.as_ref().unwrap().address;
    assert_eq!(
        (&*fault.kind, fault.frame, cause, fault.cause_frame),
        ("return_address_overwritten", CRASH_FRAME, CULPRIT, 11)
    );
}

fn writes_of(variable: &str) -> v1::FindWritesRequest {
    v1::FindWritesRequest { variable: variable.into(), changed: true, ..Default::default() }
}

/// The frame and new value of each.
fn changes(found: &v1::FindWritesResponse) -> Vec<(u64, &str)> {
    found.writes.iter().map(|write| (write.frame, &*write.to_json)).collect()
}

fn recording_of(session: &Session) -> String {
    session.info().moment().recording_id.clone()
}

/// A search that goes through every frame, since nothing writes there.
fn fruitless_search() -> v1::FindWritesRequest {
    writes_of("$D000")
}

#[tokio::test]
async fn a_step_that_crashes_names_a_cause_from_earlier_steps_once() {
    let daemon = TestDaemon::start().await;
    for boot in [delayed_crash(), delayed_crash().record()] {
        let session = daemon.new_owner().run(boot).await.unwrap();
        for frame in 1..CRASH_FRAME + 50 {
            let faults = session.step("none:1").await.unwrap().faults;
            if frame == CRASH_FRAME {
                assert_names_the_culprit(&faults);
                assert!(faults[0].picture.is_empty());
            } else {
                assert_eq!(faults, [], "frame {frame}");
            }
        }
    }
}

#[tokio::test]
async fn a_dead_game_is_not_explained_again_until_it_has_been_rebooted() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(delayed_crash().initial_frames(30)).await.unwrap();

    session.poke("held", 1).await.unwrap();
    let poked = session.step("none:5").await.unwrap();
    session.reboot().await.unwrap();
    let rebooted = session.step("none:30").await.unwrap();

    assert!(!poked.errors.is_empty() && poked.faults.is_empty());
    assert_eq!(rebooted.faults[0].cause.as_ref().unwrap().address, CULPRIT);
}

#[tokio::test]
async fn creates_batches_and_streams_explain_too() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let crashed = owner.run(delayed_crash().initial_frames(30)).await.unwrap();
    assert_names_the_culprit(&crashed.created().faults);

    let start = owner.run(delayed_crash()).await.unwrap().save_checkpoint("").await.unwrap();
    let batch = async || {
        let mut batch = Batch::new();
        let forks = owner.fork(&start.checkpoint_id, 3).await.unwrap();
        for (fork, inputs) in forks.iter().zip(["none:30", "none:20", "none:5"]) {
            batch.step(fork, inputs);
        }
        batch
    };
    let batched = owner.batch(&batch().await).await.unwrap();
    let streamed = owner.step_stream().send(&batch().await).await.unwrap();

    for results in [batched, streamed] {
        let steps = results.into_iter().map(|result| result.unwrap().into_step().unwrap());
        let faults: Vec<_> = steps.map(|step| step.faults).collect();
        assert_names_the_culprit(&faults[0]);
        assert_names_the_culprit(&faults[1]);
        assert_eq!(faults[2], []);
    }
}

#[tokio::test]
async fn a_resent_step_is_explained_until_a_restore_begins_the_history_again() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(delayed_crash()).await.unwrap();
    let start = session.save_checkpoint("").await.unwrap().checkpoint_id;
    let crash = Step::new("none:30").request_id("crash").expect_revision(session.revision());
    session.step(crash.clone()).await.unwrap();
    session.step("none:5").await.unwrap();

    let resent = session.step(crash.clone()).await.unwrap();
    assert!(resent.duplicate);
    assert_names_the_culprit(&resent.faults);

    session.restore(&start).await.unwrap();
    assert_names_the_culprit(&session.step("none:30").await.unwrap().faults);
    let resent = session.step(crash).await.unwrap();
    assert!(resent.duplicate && !resent.errors.is_empty() && resent.faults.is_empty());
}

#[tokio::test]
async fn a_recording_supplies_a_cause_from_before_a_restart() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let recorded = owner.run(delayed_crash().initial_frames(13).record()).await.unwrap();
    let unrecorded = owner.run(delayed_crash().initial_frames(13)).await.unwrap();
    daemon.stop().await;
    daemon.restart().await;

    assert_names_the_culprit(&recorded.step("none:10").await.unwrap().faults);
    let searched = async || unrecorded.explain(Default::default()).await.unwrap().searched.unwrap();
    let at_once = searched().await;
    assert_eq!((at_once.from_frame, at_once.to_frame, at_once.from_power_on), (13, 13, false));
    assert_eq!(unrecorded.step("none:10").await.unwrap().faults[0].frame, CRASH_FRAME);
    let later = searched().await;
    assert_eq!((later.from_frame, later.to_frame), (13, 23));
}

#[tokio::test]
async fn a_step_stands_when_it_is_not_explained() {
    let daemon = TestDaemon::with_config("[limits]\nexplain_seconds = 0").await;
    let session = daemon.new_owner().run(delayed_crash()).await.unwrap();

    let step = session.step(Step::new("none:60").stop_on_error()).await.unwrap();

    assert_eq!((step.stop_reason(), step.advanced_frames), (StopReason::Error, CRASH_FRAME));
    assert_eq!(step.faults, []);
    assert_names_the_culprit(&session.explain(Default::default()).await.unwrap().faults);
}

#[tokio::test]
async fn every_planted_crash_and_hang_is_explained_by_the_step_that_meets_it() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    for case in bugs::PLANTED.iter().filter(|case| case.kind != "read_before_write") {
        let session = owner.run(demo_build(demo::BUGS)).await.unwrap();
        let step = session.step(&*case.route()).await.unwrap();

        let fault = step.faults.first().unwrap_or_else(|| panic!("{case:?}: {:?}", step.errors));
        let request = v1::ExplainRequest { omit_pictures: true, ..Default::default() };
        let explained = session.explain(request).await.unwrap().faults;
        assert_eq!(explained.iter().find(|fault| fault.is_error), Some(fault), "{}", case.name);
        assert_eq!(session.step("none:100").await.unwrap().faults, [], "{}", case.name);
    }
}

#[tokio::test]
async fn a_session_answers_all_seven_questions_as_its_recording_does_and_does_not_move() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo_game().record()).await.unwrap();
    let played = session.step("start:2 right:84 right+a:8 right:44").await.unwrap();
    let recording_id = session.stop_recording(v1::Outcome::Passed, "").await.unwrap().recording_id;
    macro_rules! ask {
        ($question:ident, $request:ident { $($field:ident: $value:expr),* }) => {{
            let mut request = v1::$request { $($field: $value,)* ..Default::default() };
            let live = session.$question(request.clone()).await.unwrap();
            request.recording_id = recording_id.clone();
            assert_eq!(live, owner.new_owner().$question(request).await.unwrap());
            live
        }};
    }

    let explained = ask!(explain, ExplainRequest {});
    let found = ask!(find_writes, FindWritesRequest { variable: "player_x".into() });
    let listed = ask!(list_instructions, ListInstructionsRequest { max_instructions: 5 });
    let code = ask!(disassemble, DisassembleRequest { place: "main".into() });
    let hit = ask!(find_hit, FindHitRequest { place: "main".into() });
    let picture = ask!(draw_video, DrawVideoRequest { view: v1::VideoView::Tiles.into() });
    let content = Some(v1::assignment::Content::Data(vec![0x00, 0xC9].into())); // nop; ret
    let routine = v1::Assignment { target: "$D800".into(), content };
    let called = ask!(
        call_routine,
        CallRoutineRequest { routine: "$D800".into(), assignments: vec![routine] }
    );

    assert!(explained.faults.is_empty() && explained.searched.unwrap().from_power_on);
    assert_eq!(found.writes[0].to_json, number(&session, "player_x").await.to_string());
    assert_eq!((listed.instructions.len(), listed.truncated), (5, true));
    assert_eq!(hit.hit.unwrap().at, code.place);
    assert!(picture.png.starts_with(b"\x89PNG"));
    assert_eq!((called.returned, called.cycles), (true, 5));
    assert_eq!(place(&session.status().await.unwrap()), place(&played));
}

#[tokio::test]
async fn kept_play_holds_every_press_poke_and_reboot_across_its_starts() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(tiny::boot(tiny::tap_counter())).await.unwrap();
    let mut expected = Vec::new();
    // Some steps are long enough to get a start inside them.
    for (round, waits) in (0..).zip([2, 2, 5, 1, 0, 1, 4, 1]) {
        let inputs = format!("none:9 a:1 none:2 {}", "none:3600 ".repeat(waits));
        let step = session.step(&*inputs).await.unwrap();
        let frame = step.moment().frame;
        expected.push((frame - step.advanced_frames + 10, 10 * round + 1));
        session.poke("count", 10 * round + 10).await.unwrap();
        expected.push((frame, 10 * round + 10));
    }
    let rebooted = session.reboot().await.unwrap().moment().frame;
    session.step("none:5").await.unwrap();
    expected.push((rebooted, 0));

    let request = v1::FindWritesRequest { max_writes: 100, ..writes_of("count") };
    let found = session.find_writes(request).await.unwrap();

    let oldest_first = changes(&found).into_iter().rev();
    let actual: Vec<_> = oldest_first.map(|(frame, to)| (frame, to.parse().unwrap())).collect();
    assert_eq!(actual, expected);
    let writers: Vec<_> = found.writes[..3].iter().map(v1::MemoryWrite::by).collect();
    assert_eq!(writers, [v1::Writer::Reboot, v1::Writer::Poke, v1::Writer::Cpu]);
}

#[tokio::test]
async fn after_a_restore_only_a_recording_reaches_further_back_and_into_other_branches() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let play = async |boot| {
        let session = owner.run(boot).await.unwrap();
        session.step("none:4 a:1 none:5").await.unwrap();
        let checkpoint = session.save_checkpoint("").await.unwrap().checkpoint_id;
        session.poke("count", 50).await.unwrap();
        session.restore(&checkpoint).await.unwrap();
        session.step("none:2 a:1").await.unwrap();
        session
    };
    let recorded = play(tiny::boot(tiny::tap_counter()).record()).await;
    let unrecorded = play(tiny::boot(tiny::tap_counter())).await;
    let abandoned = v1::FindWritesRequest { branch: Some(0), ..writes_of("count") };

    let found = recorded.find_writes(writes_of("count")).await.unwrap();
    assert_eq!(changes(&found), [(13, "2"), (5, "1")]);
    let found = recorded.find_writes(abandoned.clone()).await.unwrap();
    assert_eq!(changes(&found), [(10, "50"), (5, "1")]);
    let found = unrecorded.find_writes(writes_of("count")).await.unwrap();
    assert_eq!((changes(&found), found.searched.unwrap().from_frame), (vec![(13, "2")], 10));
    refused(unrecorded.find_writes(abandoned).await, Reason::NotRecording);

    // A recording that began later knows less than the session does.
    unrecorded.start_recording(Default::default()).await.unwrap();
    let found = unrecorded.find_writes(writes_of("count")).await.unwrap();
    assert_eq!(changes(&found), [(13, "2")]);
}

#[tokio::test]
async fn a_grant_needs_the_inspect_right_and_reaches_no_recording_by_id() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let holder = async |right| {
        let session = owner.run(delayed_crash().record()).await.unwrap();
        session.through(&owner.with_grant(session.grant(right).await.unwrap().token))
    };
    let player = holder(v1::Right::Play).await;
    let inspector = holder(v1::Right::Inspect).await;

    let step = player.step("none:30").await.unwrap();
    assert!(!step.errors.is_empty() && step.faults.is_empty());
    refused(player.explain(Default::default()).await, Reason::PermissionDenied);
    assert_names_the_culprit(&inspector.step("none:30").await.unwrap().faults);
    assert_names_the_culprit(&inspector.client().explain(Default::default()).await.unwrap().faults);
    for recording_id in [recording_of(&player), recording_of(&inspector)] {
        let request = v1::ExplainRequest { recording_id, ..Default::default() };
        refused(inspector.client().explain(request).await, Reason::PermissionDenied);
    }
}

#[tokio::test]
async fn a_bad_question_is_refused_with_its_cause() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(tiny::boot(tiny::ticker()).initial_frames(9).record()).await.unwrap();
    let both = v1::FindWritesRequest { recording_id: recording_of(&session), ..writes_of("count") };
    let later = v1::FindWritesRequest { frame: Some(10), ..writes_of("count") };

    let invalid = |result| refused(result, Reason::InvalidArgument);
    assert_mentions(&invalid(session.find_writes(both).await), &["not both"]);
    assert_mentions(&invalid(owner.find_writes(writes_of("count")).await), &["session_id"]);
    assert_mentions(&invalid(session.find_writes(later).await), &["10", "9"]);
    let unknown = session.find_writes(writes_of("cuont")).await;
    assert_mentions(&refused(unknown, Reason::InvalidExpression), &["cuont"]);
}

#[tokio::test]
async fn a_call_looks_at_no_more_than_debug_frames() {
    let daemon = TestDaemon::with_config("[limits]\ndebug_frames = 100").await;
    let session = daemon.new_owner().run(tiny::boot(tiny::tap_counter())).await.unwrap();
    session.step("none:3600 none:3600").await.unwrap();
    session.step("none:500").await.unwrap();
    let frames = Some(v1::FrameRange { from_frame: Some(1), to_frame: Some(500) });

    let searched = session.find_writes(fruitless_search()).await.unwrap().searched.unwrap();
    let all =
        session.list_instructions(v1::ListInstructionsRequest { frames, ..Default::default() });

    assert!(searched.has_earlier_frames && searched.from_frame >= 7_200, "{searched:?}");
    assert_mentions(&refused(all.await, Reason::LimitExceeded), &["debug_frames", "100"]);
}

/// A session whose whole past takes seconds to search.
async fn with_a_long_past(owner: &Client) -> Session {
    let session = owner.run(tiny::boot(tiny::busy())).await.unwrap();
    let hurried = session.through(&owner.with_timeout(Duration::from_secs(3)));

    while session.status().await.unwrap().execution_seconds < 2.0 {
        hurried.step(longest_step()).await.unwrap();
    }
    session
}

#[tokio::test]
async fn a_search_ends_at_step_seconds() {
    let daemon = TestDaemon::with_config("[limits]\nstep_seconds = 1").await;
    let session = with_a_long_past(&daemon.new_owner()).await;

    let search = session.find_writes(fruitless_search()).await;

    assert_mentions(&refused(search, Reason::LimitExceeded), &["step_seconds"]);
}

#[tokio::test]
async fn a_search_lets_steps_run_and_gives_its_room_back_when_it_is_dropped() {
    let daemon = TestDaemon::with_config("threads = 1\n[limits]\ndebug_bytes = 1").await;
    let owner = daemon.new_owner();
    let session = with_a_long_past(&owner).await;
    let hasty = session.through(&owner.with_patience(Duration::ZERO));
    let glance = async || hasty.disassemble(Default::default()).await;
    let searcher = session.clone();
    let search = tokio::spawn(async move { searcher.find_writes(fruitless_search()).await });
    eventually("the search runs", async || glance().await.is_err()).await;
    assert_mentions(&refused(glance().await, Reason::Busy), &["debug_bytes"]);
    session.step("none:1").await.unwrap();
    assert!(!search.is_finished());

    search.abort();

    // These steps take turns with the search, which has far more frames left.
    let mut frames = 0;
    while glance().await.is_err() {
        frames += session.step("none:10").await.unwrap().advanced_frames;
        assert!(frames < 1_000, "the search went on");
    }
}

#[tokio::test]
async fn a_ram_seed_lasts_through_replays_restarts_and_reboots() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let boot = || tiny::boot(tiny::ticker()).initial_frames(10);
    let ram =
        async |session: &Session| session.memory(Region::Wram, None, 0x100, 64).await.unwrap();
    let seeded = owner.run(boot().ram_seed(7)).await.unwrap();
    let recorded = owner.run(boot().ram_seed(7).record()).await.unwrap();
    let noise = ram(&seeded).await;
    assert_eq!(ram(&owner.run(boot()).await.unwrap()).await, [0; 64][..]);
    assert_ne!(ram(&owner.run(boot().ram_seed(8)).await.unwrap()).await, noise);

    let early = v1::FindWritesRequest { frame: Some(5), ..writes_of("$C100:u32") };
    let replayed = seeded.find_writes(early).await.unwrap().variable.unwrap();
    assert_eq!(replayed.value_json, number(&seeded, "$C100:u32").await.to_string());

    daemon.stop().await;
    daemon.restart().await;
    seeded.reboot().await.unwrap();
    assert_eq!(ram(&seeded).await, noise);
    daemon.kill();
    daemon.restart().await;
    recorded.reboot().await.unwrap();
    assert_eq!(ram(&recorded).await, noise);

    let recording = recorded.close().await.unwrap().recording_id;
    let verified = verify_archive(owner.export_recording(&recording, true).await.unwrap());
    assert_eq!(
        (verified.reason, verified.origin, verified.ram_seed),
        (None, Some("power_on"), Some(7))
    );
}
