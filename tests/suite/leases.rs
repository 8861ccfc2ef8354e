//! Sessions live while they are used, whatever happens to connections.

use std::time::Duration;

use tokio::time::sleep;

use crate::support::*;

/// Long enough that a loaded machine still renews in time.
const TTL: Duration = Duration::from_secs(3);

/// Listing renews nothing.
async fn all_have_expired(owner: &Client) {
    eventually("the sessions expire", async || owner.sessions().await.unwrap().items.is_empty())
        .await;
}

#[tokio::test]
async fn an_idle_session_expires_and_says_what_was_saved() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(Boot::new(demo::ROM).record().ttl(TTL)).await.unwrap();
    let last = session.step("start:2 right:20").await.unwrap();

    all_have_expired(&owner).await;

    let message = refused(session.step("a:1").await, Reason::SessionExpired);
    let saved = owner
        .checkpoints(&Filter { mine: true, ..Filter::default() })
        .await
        .unwrap()
        .items
        .remove(0);
    assert_mentions(&message, &[session.id(), &last.moment().recording_id, &saved.checkpoint_id]);
    assert_eq!(place(owner.fork(&saved.checkpoint_id, 1).await.unwrap()[0].info()), place(&last));
}

#[tokio::test]
async fn a_vanished_clients_slot_frees_at_lease_end_and_its_recording_survives() {
    let daemon = TestDaemon::with_config("limits.node_sessions = 1").await;
    let proxy = Proxy::to(daemon.address());
    let vanishing = daemon.new_owner_at(&proxy.address());
    let _renewing = vanishing.keep_alive();
    let session = vanishing.run(Boot::new(demo::ROM).record().ttl(TTL)).await.unwrap();
    let last = session.step("start:2 right:20").await.unwrap();

    proxy.freeze();

    let next = daemon.new_owner();
    next.run(Boot::new(demo::ROM).wait(Duration::from_secs(120))).await.unwrap();
    let recording = next.recording(&last.moment().recording_id).await.unwrap();
    assert_eq!((recording.running, recording.frames), (false, 142));
}

#[tokio::test]
async fn an_owner_that_comes_back_on_a_new_connection_finds_the_same_frame() {
    let daemon = TestDaemon::start().await;
    let last = daemon
        .new_owner()
        .with_owner("thinker")
        .run(demo::ROM)
        .await
        .unwrap()
        .step("start:2 right:9")
        .await
        .unwrap();

    let back =
        daemon.new_owner().with_owner("thinker").session(&last.moment().session_id).await.unwrap();

    assert_eq!(back.info().moment(), last.moment());
    assert!(
        back.info().expires_in_ms > 10 * 60_000,
        "the default lease outlasts ten minutes of thought"
    );
}

#[tokio::test]
async fn any_call_renews_the_lease_of_that_session_only() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let used = owner.run(Boot::new(demo::ROM).ttl(TTL)).await.unwrap();
    let idle = owner.run(Boot::new(demo::ROM).ttl(TTL)).await.unwrap();

    eventually("one expires", async || {
        used.status().await.is_ok() && owner.sessions().await.unwrap().items.len() == 1
    })
    .await;

    refused(idle.renew().await, Reason::SessionExpired);
    used.renew().await.unwrap();
}

#[tokio::test]
async fn a_guard_keeps_later_sessions_alive_until_it_is_dropped() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let guard = owner.keep_alive();
    owner.renew_all().await.unwrap();
    let session = owner.run(Boot::new(demo::ROM).ttl(TTL)).await.unwrap();

    sleep(TTL * 2).await;

    session.status().await.unwrap();
    drop(guard);
    all_have_expired(&owner).await;
}

#[tokio::test]
async fn a_lease_never_ends_during_a_step() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(tiny::boot(tiny::restless()).ttl(TTL)).await.unwrap();
    let running = begin(&session, longest_step()).await;

    sleep(TTL + TTL / 2).await;

    assert!(session.cancel().await.unwrap());
    assert_eq!(running.await.unwrap().unwrap().stop_reason(), StopReason::Cancelled);
}

#[tokio::test]
async fn a_watcher_does_not_keep_a_session_alive() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(Boot::new(demo::ROM).ttl(TTL)).await.unwrap();
    let watcher = owner.with_grant(session.grant(v1::Right::Watch).await.unwrap().token);

    eventually("the watcher is turned away", async || watcher.status(session.id()).await.is_err())
        .await;

    all_have_expired(&owner).await;
    refused(session.status().await, Reason::SessionExpired);
}
