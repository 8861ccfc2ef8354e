//! Making, listing and ending sessions, and whose they are.

use std::time::Duration;

use futures::future::join_all;

use crate::support::*;

#[tokio::test]
async fn another_owner_cannot_close_my_session() {
    let daemon = TestDaemon::start().await;
    let (mine, theirs) = (daemon.new_owner(), daemon.new_owner());
    let session = mine.run(demo::ROM).await.unwrap();

    let refusal = theirs.close(session.id()).await.unwrap_err();

    assert_eq!(refusal.reason(), Reason::SessionNotFound);
    assert_eq!(session.step("right:12").await.unwrap().advanced_frames, 12);
}

#[tokio::test]
async fn a_session_starts_after_120_frames_on_the_cartridges_model_unless_told_otherwise() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();

    let usual = owner.run(demo::ROM).await.unwrap();
    let chosen = owner
        .run(Boot::new(demo::ROM).initial_frames(0).model(Model::Dmg).label("job", "7"))
        .await
        .unwrap();

    assert_eq!((usual.info().moment().frame, usual.info().model()), (120, v1::Model::Cgb));
    assert_eq!((chosen.info().moment().frame, chosen.info().model()), (0, v1::Model::Dmg));
    assert_eq!(chosen.status().await.unwrap().labels["job"], "7");
    refused(owner.run(Boot::new(demo::ROM).initial_frames(3_601)).await, Reason::LimitExceeded);
}

#[tokio::test]
async fn an_owner_lists_only_its_own_sessions_oldest_first_in_pages() {
    let daemon = TestDaemon::start().await;
    let (mine, theirs) = (daemon.new_owner(), daemon.new_owner());
    let mut made = Vec::new();
    for _ in 0..5 {
        made.push(mine.run(tiny::boot(tiny::ticker())).await.unwrap().id().to_string());
        theirs.run(tiny::boot(tiny::ticker())).await.unwrap();
    }

    let (mut listed, mut page_token) = (Vec::new(), String::new());
    for expected in [2, 2, 1] {
        let page = mine.call(v1::ListSessionsRequest { page_size: 2, page_token }).await.unwrap();
        assert_eq!(page.sessions.len(), expected);
        listed.extend(page.sessions.iter().map(|session| session.moment().session_id.clone()));
        page_token = page.next_page_token;
    }

    assert_eq!((listed, &*page_token), (made, ""));
}

#[tokio::test]
async fn the_client_lists_and_closes_more_sessions_than_fit_a_page() {
    let daemon = TestDaemon::start().await;
    let (mine, theirs) = (daemon.new_owner(), daemon.new_owner());
    let bystander = theirs.run(tiny::boot(tiny::ticker())).await.unwrap();
    let checkpoint = bystander.save_checkpoint("").await.unwrap();
    mine.fork(&checkpoint.checkpoint_id, 1_001).await.unwrap();

    assert_eq!(mine.close_all().await.unwrap().items.len(), 1_001);

    assert!(mine.sessions().await.unwrap().items.is_empty());
    bystander.step("none:1").await.unwrap();
}

#[tokio::test]
async fn a_closed_session_says_so_to_its_owner_only_and_closing_repeats() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo::ROM).await.unwrap();

    assert!(!session.close().await.unwrap().already_closed);

    assert_mentions(
        &refused(session.step("a:1").await, Reason::SessionClosed),
        &[session.id(), "closed"],
    );
    assert!(session.close().await.unwrap().already_closed);
    refused(daemon.new_owner().status(session.id()).await, Reason::SessionNotFound);
}

#[tokio::test]
async fn an_unknown_or_malformed_id_is_named() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let unknown = format!("{}.nosuchone", owner.node().await.unwrap().name);

    assert_mentions(&refused(owner.status(&unknown).await, Reason::SessionNotFound), &[&unknown]);
    assert_mentions(&refused(owner.status("../x").await, Reason::InvalidArgument), &["../x"]);
}

/// A different route for each number.
fn route(player: usize) -> String {
    format!(
        "none:{} start:2 right:{} right+a:8 left:{}",
        1 + player % 16,
        30 + player % 7,
        1 + player / 16
    )
}

async fn play(owner: Client, player: usize) -> (u64, Vec<i32>, String, String) {
    let session = owner.run(Boot::new(demo::ROM).initial_frames(20)).await.unwrap();
    for input in route(player).split(' ') {
        session.step(input).await.unwrap();
    }
    place(&session.status().await.unwrap())
}

#[tokio::test]
async fn sixty_four_owners_at_once_get_the_digests_that_each_gets_alone() {
    let daemon = TestDaemon::start().await;

    let together = join_all((0..64).map(|player| play(daemon.new_owner(), player))).await;

    for (player, ended) in together.iter().enumerate() {
        assert_eq!(*ended, play(daemon.new_owner(), player).await, "player {player}");
    }
    assert_eq!(together.iter().collect::<std::collections::HashSet<_>>().len(), 64);
}

#[tokio::test]
async fn digests_are_the_same_alone_and_among_256_sessions_at_any_thread_count() {
    let alone = play(TestDaemon::alone().await.new_owner(), 5).await;

    for threads in [1, 7] {
        let daemon = TestDaemon::with_config(&format!("threads = {threads}")).await;
        let connection = daemon.new_owner();
        assert_eq!(connection.node().await.unwrap().compute_threads, threads);
        let crowd = join_all((0..256).map(|_| play(connection.new_owner(), 5))).await;
        assert!(crowd.iter().all(|ended| *ended == alone), "{threads} threads");
    }
}

#[tokio::test]
async fn each_limit_on_sessions_is_named_in_its_refusal_with_a_delay() {
    for limit in ["node_sessions", "principal_sessions", "owner_sessions"] {
        let daemon = TestDaemon::with_config(&format!("limits.{limit} = 1")).await;
        let owner = daemon.new_owner();
        let first = owner.run(demo::ROM).await.unwrap();

        let Err(Error::Refused(refusal)) = owner.run(demo::ROM).await else {
            panic!("{limit} let one more in")
        };

        assert_eq!(
            (refusal.reason, &*refusal.details["limit"], &*refusal.details["value"]),
            (Reason::NoRoom, limit, "1")
        );
        assert!(refusal.retry_after.is_some());
        assert_eq!(daemon.new_owner().run(demo::ROM).await.is_ok(), limit == "owner_sessions");
        first.close().await.unwrap();
        owner.run(demo::ROM).await.unwrap();
    }
}

#[tokio::test]
async fn a_create_that_asks_to_wait_gets_the_next_free_slot_and_the_queue_is_bounded() {
    let daemon =
        TestDaemon::with_config("limits = { node_sessions = 1, waiting_creates = 1 }").await;
    let (first, second) = (daemon.new_owner(), daemon.new_owner());
    let session = first.run(demo::ROM).await.unwrap();
    let patient = || Boot::new(demo::ROM).wait(Duration::from_secs(600));

    refused(second.run(Boot::new(demo::ROM).wait(Duration::from_millis(50))).await, Reason::NoRoom);
    let waiting = tokio::spawn(async move { second.run(patient()).await });
    eventually("one create waits", async || first.node().await.unwrap().waiting == 1).await;
    let turned_away = first.with_patience(Duration::ZERO).run(patient()).await.unwrap_err();
    session.close().await.unwrap();

    assert_mentions(&turned_away.to_string(), &["queue", "full"]);
    assert_eq!(waiting.await.unwrap().unwrap().step("a:1").await.unwrap().advanced_frames, 1);
}

#[tokio::test]
async fn a_draining_node_takes_no_new_sessions_and_open_ones_go_on() {
    let daemon = TestDaemon::alone().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo::ROM).await.unwrap();

    assert_eq!(owner.drain(true).await.unwrap().sessions, 1);

    refused(owner.run(demo::ROM).await, Reason::Draining);
    session.step("a:1").await.unwrap();
    owner.drain(false).await.unwrap();
    owner.run(demo::ROM).await.unwrap();
}
