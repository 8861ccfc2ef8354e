//! Two players, each with a grant for one console.

use std::time::Duration;

use v1::Right;

use super::*;

fn task(silence_ms: u64, silence_forfeits: bool) -> v1::Task {
    let (score, done) = ("highest(player_x)".into(), "result != 0".into());
    v1::Task { score, done, silence_ms, silence_forfeits, ..Default::default() }
}

/// No player of a test that passes stays silent this long.
const PATIENT_MS: u64 = 600_000;

async fn players(daemon: &TestDaemon, boot: Boot, right: Right) -> (Session, [Session; 2]) {
    let session = daemon.new_owner().run(boot.record()).await.unwrap().shared();
    let player = async |console| {
        let grant = session.console(console).grant(right).await.unwrap().token;
        daemon.new_owner().with_grant(grant).granted_session().await.unwrap()
    };
    let players = [player(First).await, player(Second).await];
    (session, players)
}

#[tokio::test]
async fn frames_run_as_far_as_both_have_given_inputs_and_match_the_owners_own_step() {
    let daemon = TestDaemon::start().await;
    let (session, [first, second]) =
        players(&daemon, duel().task(task(PATIENT_MS, false)), Right::Inspect).await;
    let whole = || Step::new("start:2 none:10 right:80").samples(4).sound();

    let waiting = begin(&first, whole()).await;
    assert_eq!(session.status().await.unwrap().moment().frame, 120);
    assert_eq!(second.step("none:12 right:5").await.unwrap().moment().frame, 137);
    second.claim(1, 0.0, "").await.unwrap();
    let met = second.step(Step::new("right:100").until("frames() >= 15")).await.unwrap();
    assert_eq!((met.stop_reason(), met.advanced_frames), (StopReason::ConditionMet, 15));
    assert!(!waiting.is_finished());
    second.step("none:60").await.unwrap();
    let reply = waiting.await.unwrap().unwrap();

    let twin = daemon.new_owner().run(duel().task(task(0, false))).await.unwrap();
    let expected = twin.step(whole().partner("none:12 right:20")).await.unwrap();
    assert_eq!(places(&session).await, places(&twin).await);
    assert_eq!((reply.stop_reason(), reply.advanced_frames), (StopReason::Completed, 92));
    assert_eq!(
        (&reply.events, reply.reward, &reply.partner),
        (&expected.events, expected.reward, &None)
    );
    assert!(reply.captured == expected.captured && reply.sound == expected.sound);
    assert_eq!(first.observe().await.unwrap().recent_events, reply.events);
    verified_archive(&session).await;
}

#[tokio::test]
async fn a_player_can_neither_see_nor_move_the_other_console() {
    let daemon = TestDaemon::start().await;
    let (session, [first, second]) =
        players(&daemon, duel().task(task(PATIENT_MS, false)), Right::Inspect).await;
    session.step(opening()).await.unwrap();
    let status = second.status().await.unwrap();
    let waiting = begin(&first.shared(), Step::new("right:5")).await;

    assert_eq!((status.console, &status.partner, &status.recording), (2, &None, &None));
    assert_eq!(place(&second.observe().await.unwrap()), places(&session).await[1]);
    let peeking = second.console(First);
    refused(peeking.observe().await, Reason::PermissionDenied);
    refused(peeking.variable("player_x").await, Reason::PermissionDenied);
    refused(peeking.step("left:5").await, Reason::PermissionDenied);
    refused(peeking.explain(Default::default()).await, Reason::PermissionDenied);
    refused(second.step(Step::new("none:5").partner("left:5")).await, Reason::PermissionDenied);
    let capture = Some(v1::Capture { sample_count: 1, ..Default::default() });
    let request =
        v1::StepRequest { partner_capture: capture, ..Step::new("none:5").into_request().unwrap() };
    refused(second.step(request).await, Reason::PermissionDenied);
    refused(
        second.client().recording(&status.moment().recording_id).await,
        Reason::PermissionDenied,
    );
    assert!(!second.cancel().await.unwrap());

    second.step("none:5").await.unwrap();
    assert_eq!(waiting.await.unwrap().unwrap().stop_reason(), StopReason::Completed);
}

#[tokio::test]
async fn a_silent_player_holds_nothing_until_it_steps_again() {
    let daemon = TestDaemon::start().await;
    let (session, [first, second]) =
        players(&daemon, duel().task(task(50, false)), Right::Play).await;

    for inputs in ["start:2 none:10", "right:600"] {
        assert_eq!(first.step(inputs).await.unwrap().stop_reason(), StopReason::Completed);
    }
    let start = number(&session.console(Second), "player_x").await;
    second.step("right:20").await.unwrap();

    assert!(number(&session.console(Second), "player_x").await > start);
    verified_archive(&session).await;
}

#[tokio::test]
async fn a_silent_player_forfeits_where_the_task_says_so() {
    let daemon = TestDaemon::start().await;
    let (session, [first, second]) =
        players(&daemon, duel().task(task(50, true)), Right::Play).await;

    let reply = first.step("start:2").await.unwrap();

    assert_eq!((reply.stop_reason(), reply.advanced_frames), (StopReason::TaskDone, 0));
    let progress = |moment: &v1::Moment| moment.task.map(|task| (task.done, task.forfeited));
    assert_eq!(progress(reply.moment()), Some((true, false)));
    assert_eq!(progress(second.status().await.unwrap().moment()), Some((true, true)));
    refused(first.step("none:1").await, Reason::TaskOver);
    let found = verify_archive(verified_archive(&session).await);
    assert!(
        found.partner_task.unwrap().progress.forfeited && found.interventions[0].op == "forfeit"
    );
}

#[tokio::test]
async fn a_wait_ends_with_its_deadline_a_cancel_or_a_close() {
    let daemon = TestDaemon::with_config("[limits]\nstep_seconds = 2").await;
    let (session, [first, second]) =
        players(&daemon, duel().task(task(PATIENT_MS, false)), Right::Play).await;
    let ending = |reply: v1::StepResponse| (reply.stop_reason(), reply.advanced_frames);

    assert_eq!(ending(first.step("none:9").await.unwrap()), (StopReason::Deadline, 0));
    let hurried = first.through(&first.client().with_timeout(Duration::from_millis(1_500)));
    assert_eq!(ending(hurried.step("none:9").await.unwrap()), (StopReason::Deadline, 0));

    let waiting = begin(&first, Step::new("none:9")).await;
    second.step("none:4").await.unwrap();
    assert!(first.cancel().await.unwrap());
    assert_eq!(ending(waiting.await.unwrap().unwrap()), (StopReason::Cancelled, 4));

    let waiting = begin(&first, Step::new("none:9")).await;
    session.close().await.unwrap();
    assert_eq!(ending(waiting.await.unwrap().unwrap()), (StopReason::Cancelled, 0));
}

#[tokio::test]
async fn a_turn_runs_once_whatever_ids_and_buttons_the_other_player_sends() {
    let mut daemon = TestDaemon::restartable("").await;
    let allowed_buttons = vec![v1::Button::Right.into()];
    let boot = duel().task(v1::Task { allowed_buttons, ..task(PATIENT_MS, false) });
    let (session, [first, second]) = players(&daemon, boot, Right::Play).await;
    let turn = |inputs| Step::new(inputs).request_id("same");

    let waiting = begin(&first, turn("right:30")).await;
    refused(second.step("a:1").await, Reason::PermissionDenied);
    second.step(turn("none:10")).await.unwrap();
    daemon.kill();
    daemon.restart().await;

    let cut = waiting.await.unwrap().unwrap();
    assert_eq!(
        (cut.duplicate, cut.stop_reason(), cut.advanced_frames),
        (true, StopReason::Shutdown, 10)
    );
    for _ in 0..20 {
        second.claim(1, 0.0, "").await.unwrap();
    }
    assert!(first.step(turn("right:30")).await.unwrap().duplicate);
    refused(
        second.step(turn("none:10").expect_revision(cut.moment().revision - 1)).await,
        Reason::StaleRevision,
    );
    assert_eq!(session.status().await.unwrap().moment().frame, 130);
}
