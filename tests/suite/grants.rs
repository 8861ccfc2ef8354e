//! What a grant shows and hides. `access` has which RPCs each may call.

use v1::Right;

use crate::support::*;

/// The holder has nothing but the grant.
async fn granted(daemon: &TestDaemon, session: &Session, right: Right) -> Session {
    let grant = Some(session.grant(right).await.unwrap().token);
    let config =
        framestep_client::Config { grant, ..framestep_client::Config::new(daemon.address()) };
    Client::new(config).unwrap().granted_session().await.unwrap()
}

fn watched_game() -> Boot {
    demo_game().watch(v1::Watch {
        trigger: Some(v1::watch::Trigger::Changes("player_x".into())),
        ..Default::default()
    })
}

#[tokio::test]
async fn a_player_sees_pictures_and_the_games_events_but_no_state_or_watch() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(watched_game()).await.unwrap();
    let player = granted(&daemon, &session, Right::Play).await;

    let reply = player.step(Step::new("start:2 right:20").samples(1)).await.unwrap();

    let (seen, status) = (player.observe().await.unwrap(), player.status().await.unwrap());
    assert_eq!(reply.captured().samples, session.observe().await.unwrap().captured().samples);
    assert!(reply.events.iter().any(|event| event.name == "start"));
    assert!(
        reply
            .events
            .iter()
            .chain(&seen.recent_events)
            .all(|event| event.source() != v1::EventSource::Watch)
    );
    assert!(
        [reply.moment(), seen.moment(), status.moment()]
            .iter()
            .all(|moment| moment.state_digest.is_empty())
    );
    assert!(status.watches.is_empty() && status.grants.is_empty());
}

#[tokio::test]
async fn only_an_inspector_reads_memory_by_any_route() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(watched_game()).await.unwrap();
    let (player, inspector) = (
        granted(&daemon, &session, Right::Play).await.shared(),
        granted(&daemon, &session, Right::Inspect).await,
    );
    let step = || Step::new("none:1");

    for reading in [
        step().read("score"),
        step().read_memory(Region::Wram, 0, 1),
        step().until("lives == 3"),
        step().until("reached(main)"),
    ] {
        refused(player.step(reading.clone()).await, Reason::PermissionDenied);
        assert_eq!(inspector.step(reading).await.unwrap().moment().state_digest.len(), 32);
    }
    refused(
        player
            .observe_with(v1::Capture { variables: vec!["score".into()], ..Default::default() })
            .await,
        Reason::PermissionDenied,
    );
}

#[tokio::test]
async fn a_player_cannot_learn_more_from_the_owners_receipt() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(watched_game()).await.unwrap();
    let player = granted(&daemon, &session, Right::Play).await;
    let step = Step::new("start:2 right:20").request_id("guessable");
    session.step(step.clone()).await.unwrap();

    match player.step(step).await {
        Ok(reply) => assert!(
            reply.moment().state_digest.is_empty()
                && reply.events.iter().all(|event| event.name != "player_x")
        ),
        Err(error) => assert!(
            matches!(error.reason(), Reason::RequestIdReused | Reason::StaleRevision),
            "{error}"
        ),
    }
}

#[tokio::test]
async fn a_player_cannot_restore_by_way_of_a_batch() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo::ROM).await.unwrap();
    let checkpoint = session.save_checkpoint("").await.unwrap().checkpoint_id;
    let player = granted(&daemon, &session, Right::Inspect).await;

    let mut results =
        player.client().batch(Batch::new().restore(&player, &checkpoint, None)).await.unwrap();

    refused(results.remove(0), Reason::PermissionDenied);
}

#[tokio::test]
async fn a_grant_ends_when_it_is_revoked_or_its_session_closes() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo::ROM).await.unwrap();
    let (first, second) = (
        granted(&daemon, &session, Right::Play).await,
        granted(&daemon, &session, Right::Watch).await,
    );
    let grants = session.status().await.unwrap().grants;
    let id = &grants.iter().find(|grant| grant.right() == Right::Play).unwrap().grant_id;

    assert_eq!(
        (session.revoke(id).await.unwrap(), session.revoke(id).await.unwrap()),
        (true, false)
    );

    refused(first.step("a:1").await, Reason::InvalidGrant);
    second.status().await.unwrap();
    session.close().await.unwrap();
    refused(second.status().await, Reason::InvalidGrant);
}

#[tokio::test]
async fn a_task_binds_its_player_to_its_buttons_and_budget() {
    let daemon = TestDaemon::start().await;
    let allowed_buttons = vec![v1::Button::Right.into()];
    let task = v1::Task {
        allowed_buttons,
        frame_budget: 30,
        score: "player_x".into(),
        ..Default::default()
    };
    let session = daemon.new_owner().run(demo_game().task(task)).await.unwrap();
    let player = granted(&daemon, &session, Right::Play).await;
    assert!(player.step("a:1").await.is_err());

    let reply = player.step("right:100").await.unwrap();

    assert_eq!((reply.stop_reason(), reply.advanced_frames), (StopReason::BudgetSpent, 30));
    assert_eq!(reply.moment().task.unwrap().score, number(&session, "player_x").await as f64);
    assert_eq!(player.info().task.as_ref().unwrap().score, "");
    refused(player.step("right:1").await, Reason::TaskOver);
}

#[tokio::test]
async fn an_ended_session_tells_its_last_frame_to_its_owner_and_its_last_grants_alone() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo_game()).await.unwrap();
    let revoked = granted(&daemon, &session, Right::Watch).await;
    session.revoke(&session.status().await.unwrap().grants[0].grant_id).await.unwrap();
    let watcher = granted(&daemon, &session, Right::Watch).await;
    session.step("start:2").await.unwrap();
    session.close().await.unwrap();

    let stranger = session.through(&daemon.new_owner());
    for (caller, frame) in
        [(&session, Some("122")), (&watcher, Some("122")), (&revoked, None), (&stranger, None)]
    {
        let Err(Error::Refused(refusal)) = caller.observe().await else { panic!("it has ended") };
        assert_eq!(refusal.details.get("frame").map(String::as_str), frame);
    }
}

#[tokio::test]
async fn a_player_has_the_screen_described_only_if_the_task_allows_it() {
    let daemon = TestDaemon::start().await;
    for allow_describe in [false, true] {
        let task = v1::Task { allow_describe, ..Default::default() };
        let session = daemon.new_owner().run(errand().task(task)).await.unwrap();
        let player = granted(&daemon, &session, Right::Play).await;

        let step = player.step(Step::new("start:2 none:90").describe()).await.unwrap();

        let seen = player.describe(Default::default()).await.unwrap();
        assert_eq!(step.captured().description.as_ref(), Some(&seen));
        assert_eq!((seen.menu.is_some(), seen.map.is_some()), (allow_describe, allow_describe));
        assert_eq!((&*seen.scene, seen.has_control), ("", None));
        for until in ["has_control()", "said('radishes')"] {
            refused(player.step(Step::new("none:1").until(until)).await, Reason::PermissionDenied);
        }
        assert_eq!(session.describe(Default::default()).await.unwrap().scene, "scene_title");
    }
}
