//! Request ids, revisions and lost replies.

use std::time::Duration;

use crate::support::*;

#[tokio::test]
async fn a_step_whose_reply_was_lost_is_resent_and_runs_once() {
    let daemon = TestDaemon::alone().await;
    let proxy = Proxy::to(daemon.address());
    let session = daemon.new_owner_at(&proxy.address()).run(demo_game()).await.unwrap();
    proxy.lose_reply_to("the-lost-one");

    let reply = session
        .step(Step::new("start:2 right:10").request_id("the-lost-one").read("player_x"))
        .await
        .unwrap();

    assert_eq!((proxy.lost_replies(), reply.duplicate, reply.advanced_frames), (1, true, 12));
    assert_eq!(reply.events[0].name, "start");
    assert_eq!(reply.captured().variables, [session.variable("player_x").await.unwrap()]);
    assert_eq!(session.step("none:1").await.unwrap().moment().frame, 133);
}

#[tokio::test]
async fn a_cut_connection_cancels_nothing_and_the_resend_joins_the_running_step() {
    let daemon = TestDaemon::alone().await;
    let proxy = Proxy::to(daemon.address());
    let session =
        daemon.new_owner_at(&proxy.address()).run(tiny::boot(tiny::busy())).await.unwrap();
    let running = begin(&session, Step::new("a:3600 b:3600")).await;

    proxy.cut();

    let reply = running.await.unwrap().unwrap();
    assert_eq!((reply.stop_reason(), reply.advanced_frames), (StopReason::Completed, 7_200));
    assert_eq!(session.status().await.unwrap().moment().frame, 7_200);
}

#[tokio::test]
async fn an_unknown_outcome_carries_what_settles_it() {
    let daemon = TestDaemon::alone().await;
    let proxy = Proxy::to(daemon.address());
    let owner = daemon.new_owner_at(&proxy.address());
    let session = owner.run(demo::ROM).await.unwrap();
    proxy.go_down_at_reply_to(session.id());

    let error = session
        .through(&owner.with_patience(Duration::from_millis(100)))
        .step("right:12")
        .await
        .unwrap_err();
    proxy.come_up();

    let Error::OutcomeUnknown(unsettled) = error else { panic!("{error}") };
    let again = Step::new("right:12")
        .request_id(unsettled.request_id)
        .expect_revision(unsettled.expected_revision.unwrap());
    let reply = session.step(again).await.unwrap();
    assert_eq!((reply.duplicate, reply.moment().frame), (true, 132));
}

#[tokio::test]
async fn a_known_id_gets_its_own_receipt_whatever_came_since_and_other_inputs_are_refused() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo::ROM).await.unwrap();
    let first = session.step(Step::new("right:12").request_id("first")).await.unwrap();
    session.step("left:5").await.unwrap();

    let again =
        session.step(Step::new("right:12").request_id("first").expect_revision(999)).await.unwrap();

    assert_eq!((again.duplicate, again.moment()), (true, first.moment()));
    refused(session.step(Step::new("right:13").request_id("first")).await, Reason::RequestIdReused);
    refused(
        session
            .change(v1::RebootRequest { request_id: "first".into(), ..Default::default() })
            .await,
        Reason::RequestIdReused,
    );
    assert_eq!(session.step("none:1").await.unwrap().moment().frame, 138);
}

#[tokio::test]
async fn a_resend_older_than_sixteen_receipts_is_refused_and_not_run_again() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(tiny::boot(tiny::ticker())).await.unwrap();
    let oldest = Step::new("a:1").request_id("oldest").expect_revision(session.revision());
    session.step(oldest.clone()).await.unwrap();
    for _ in 0..15 {
        session.step("none:1").await.unwrap();
    }
    assert!(session.step(oldest.clone()).await.unwrap().duplicate);

    session.step("none:1").await.unwrap();

    refused(session.step(oldest).await, Reason::StaleRevision);
    assert_eq!(session.status().await.unwrap().moment().frame, 17);
}

#[tokio::test]
async fn a_handle_notices_a_change_by_another_unless_it_is_shared() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(tiny::boot(tiny::ticker())).await.unwrap();
    let (strict, shared) = (
        owner.session(session.id()).await.unwrap(),
        owner.session(session.id()).await.unwrap().shared(),
    );
    session.step("a:1").await.unwrap();

    refused(strict.step("b:1").await, Reason::StaleRevision);
    assert_eq!(shared.step("b:1").await.unwrap().moment().frame, 2);
    strict.status().await.unwrap();
    assert_eq!(strict.step("b:1").await.unwrap().moment().frame, 3);
}

#[tokio::test]
async fn every_kind_of_change_runs_once_when_its_reply_is_lost() {
    let daemon = TestDaemon::alone().await;
    let proxy = Proxy::to(daemon.address());
    let owner = daemon.new_owner_at(&proxy.address());
    let session = owner.run(tiny::boot(tiny::clock())).await.unwrap();
    let losing = || {
        proxy.lose_reply_to(session.id());
        &session
    };

    let recording = losing().start_recording(Default::default()).await.unwrap();
    let checkpoint = losing().save_checkpoint("").await.unwrap();
    losing().poke("count", 9).await.unwrap();
    losing().advance_clock(60).await.unwrap();
    losing().reboot().await.unwrap();
    losing().set_watches(Vec::new()).await.unwrap();
    assert!(losing().mark("m").await.unwrap().recorded);
    assert!(losing().event("e", "").await.unwrap().recorded);
    losing().restore(&checkpoint.checkpoint_id).await.unwrap();
    assert_eq!(
        losing().stop_recording(v1::Outcome::Passed, "").await.unwrap().recording_id,
        recording.recording_id
    );

    let ops: Vec<_> = owner
        .entries(&recording.recording_id, None)
        .await
        .unwrap()
        .into_iter()
        .map(|entry| entry.op)
        .collect();
    assert_eq!(
        ops,
        ["start", "poke", "clock", "reboot", "watch", "mark", "event", "restore", "stop"]
    );
    assert_eq!(
        (proxy.lost_replies(), owner.checkpoints(&Filter::default()).await.unwrap().items.len()),
        (10, 1)
    );
}

#[tokio::test]
async fn create_fork_import_and_delete_happen_once_when_their_replies_are_lost() {
    let daemon = TestDaemon::alone().await;
    let proxy = Proxy::to(daemon.address());
    let owner = daemon.new_owner_at(&proxy.address());
    let checkpoint =
        owner.run(demo::ROM).await.unwrap().save_checkpoint("").await.unwrap().checkpoint_id;
    let file = owner.export_checkpoint(&checkpoint).await.unwrap();

    proxy.lose_reply_to("lost-create");
    assert!(
        owner
            .run(Boot::new(demo::ROM).request_id("lost-create"))
            .await
            .unwrap()
            .created()
            .duplicate
    );
    proxy.lose_reply_to(&checkpoint);
    assert_eq!(owner.fork(&checkpoint, 3).await.unwrap().len(), 3);
    proxy.lose_reply_to("FSSTATE");
    let imported = owner.import_checkpoint(file).await.unwrap();
    proxy.lose_reply_to(&checkpoint);
    owner.delete_checkpoint(&checkpoint, false).await.unwrap();

    assert_eq!(owner.sessions().await.unwrap().items.len(), 5);
    assert_eq!(owner.checkpoints(&Filter::default()).await.unwrap().items, [imported]);
    assert!(proxy.lost_replies() >= 3);
}

#[tokio::test]
async fn a_create_id_belongs_to_its_owner() {
    let daemon = TestDaemon::start().await;
    let boot = || Boot::new(demo::ROM).request_id("job-1");
    let (mine, theirs) = (daemon.new_owner(), daemon.new_owner());

    let (first, again) = tokio::join!(mine.run(boot()), mine.run(boot()));

    assert_eq!(first.as_ref().unwrap().id(), again.unwrap().id());
    assert_ne!(first.unwrap().id(), theirs.run(boot()).await.unwrap().id());
    refused(mine.run(boot().initial_frames(7)).await, Reason::RequestIdReused);
}
