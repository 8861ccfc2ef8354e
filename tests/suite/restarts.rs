//! What is there after the daemon stops or is killed.

use framestep_recording::Verdict;

use crate::support::*;

#[tokio::test]
async fn after_a_kill_a_recorded_session_resumes_at_its_last_answered_step_with_its_receipts() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let session = owner.run(demo_game().record()).await.unwrap();
    let checkpoint = session.save_checkpoint("title").await.unwrap();
    session.step("none:3600 start:2").await.unwrap();
    session.poke("lives", 9).await.unwrap();
    let step = Step::new("right:30").request_id("last");
    let last = session.step(step.clone()).await.unwrap();

    daemon.kill();
    daemon.restart().await;

    assert_eq!(session.status().await.unwrap().moment(), last.moment());
    assert!(session.step(step).await.unwrap().duplicate);
    assert_eq!(number(&session, "lives").await, 9);
    session.restore(&checkpoint.checkpoint_id).await.unwrap();
    session.step("start:2").await.unwrap();
    let id = session.close().await.unwrap().recording_id;
    assert_eq!(
        verify_archive(owner.export_recording(&id, true).await.unwrap()).result,
        Verdict::Verified
    );
}

#[tokio::test]
async fn after_a_kill_an_unrecorded_session_is_reported_lost_and_its_checkpoint_is_there() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let session = owner.run(demo::ROM).await.unwrap();
    let checkpoint = session.save_checkpoint("").await.unwrap();

    daemon.kill();
    daemon.restart().await;

    refused(session.step("a:1").await, Reason::SessionLost);
    assert_eq!(
        place(owner.fork(&checkpoint.checkpoint_id, 1).await.unwrap()[0].info()),
        place(session.info())
    );
}

#[tokio::test]
async fn a_step_sent_while_the_daemon_is_down_runs_once_it_is_back() {
    let mut daemon = TestDaemon::restartable("").await;
    let session = daemon.new_owner().run(Boot::new(demo::ROM).record()).await.unwrap();
    daemon.kill();

    let (reply, ()) = tokio::join!(session.step("right:12"), daemon.restart());

    assert_eq!(reply.unwrap().moment().frame, 132);
}

#[cfg(unix)]
#[tokio::test]
async fn a_graceful_restart_resumes_every_session_with_its_watches_and_grants() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let watch = v1::Watch {
        trigger: Some(v1::watch::Trigger::Changes("lives".into())),
        ..Default::default()
    };
    let mut sessions = Vec::new();
    for boot in [demo_game(), demo_game().record()] {
        let session = owner.run(boot.watch(watch.clone()).label("job", "7")).await.unwrap();
        let last = session.step(Step::new("start:2").request_id("last")).await.unwrap();
        sessions.push((session.grant(v1::Right::Play).await.unwrap().token, session, last));
    }

    assert!(daemon.stop().await.success());
    daemon.restart().await;

    for (grant, session, last) in sessions {
        let status = session.status().await.unwrap();
        assert_eq!((status.moment(), &*status.labels["job"]), (last.moment(), "7"));
        assert!(session.step(Step::new("start:2").request_id("last")).await.unwrap().duplicate);
        assert!(
            session
                .step("right:120")
                .await
                .unwrap()
                .events
                .iter()
                .any(|event| event.name == "lives")
        );
        owner.with_grant(grant).granted_session().await.unwrap().step("a:1").await.unwrap();
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_shutdown_ends_a_running_step_with_a_reason_and_keeps_its_frames() {
    let mut daemon = TestDaemon::restartable("").await;
    let session = daemon.new_owner().run(tiny::boot(tiny::busy())).await.unwrap();
    let running = begin(&session, longest_step()).await;

    daemon.stop().await;
    let reply = running.await.unwrap().unwrap();
    daemon.restart().await;

    assert_eq!(reply.stop_reason(), StopReason::Shutdown);
    assert_eq!(session.status().await.unwrap().moment(), reply.moment());
}

#[cfg(unix)]
#[tokio::test]
async fn a_session_that_resumed_is_never_rewound_to_its_shutdown_snapshot() {
    let mut daemon = TestDaemon::restartable("").await;
    let session = daemon.new_owner().run(demo::ROM).await.unwrap();
    daemon.stop().await;
    daemon.restart().await;
    session.step("right:12").await.unwrap();

    daemon.kill();
    daemon.restart().await;

    refused(session.status().await, Reason::SessionLost);
}

#[tokio::test]
async fn a_closed_recorded_session_stays_closed_after_a_kill() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let session = owner.run(Boot::new(demo::ROM).record()).await.unwrap();
    let id = session.close().await.unwrap().recording_id;

    daemon.kill();
    daemon.restart().await;

    assert!(owner.sessions().await.unwrap().items.is_empty());
    assert!(!owner.recording(&id).await.unwrap().running);
}

#[cfg(unix)]
#[tokio::test]
async fn a_compacted_store_holds_all_that_it_held() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let session = owner.run(demo_game().record()).await.unwrap();
    let last = session.step(Step::new("start:2 right:30").samples(4)).await.unwrap();
    let checkpoint = session.save_checkpoint("kept").await.unwrap();
    let archive = owner.export_recording(&last.moment().recording_id, true).await.unwrap();
    daemon.stop().await;

    let compacted = Ran::from(
        TestDaemon::program()
            .arg("compact")
            .arg("--data-dir")
            .arg(daemon.data_dir())
            .output()
            .unwrap(),
    );
    daemon.restart().await;

    assert_eq!(compacted.exit, 0, "{compacted:?}");
    assert_eq!(owner.checkpoint(&checkpoint.checkpoint_id).await.unwrap(), checkpoint);
    assert_eq!(owner.export_recording(&last.moment().recording_id, true).await.unwrap(), archive);
    assert_eq!(session.status().await.unwrap().moment(), last.moment());
}
