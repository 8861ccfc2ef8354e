//! The client in front of several nodes.

use std::collections::BTreeMap;

use futures::future::try_join_all;

use crate::support::*;

const NAMES: [&str; 3] = ["n0", "n1", "n2"];

async fn fleet(more_config: &str) -> (Vec<TestDaemon>, Router) {
    let mut nodes = Vec::new();
    for name in NAMES {
        nodes.push(
            TestDaemon::with_config(&format!("node = '{name}'\nfleet = {NAMES:?}\n{more_config}"))
                .await,
        );
    }
    let router = Router::to(&NAMES.into_iter().zip(&nodes).collect::<Vec<_>>());
    (nodes, router)
}

async fn run(owner: &Client, count: usize) -> Vec<Session> {
    try_join_all((0..count).map(|_| owner.run(tiny::boot(tiny::ticker())))).await.unwrap()
}

fn by_node(sessions: &[Session]) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    sessions.iter().for_each(|session| {
        *counts.entry(session.id().split_once('.').unwrap().0).or_default() += 1
    });
    counts
}

#[tokio::test]
async fn sessions_spread_over_the_nodes_and_are_stepped_listed_and_closed_by_id() {
    let (nodes, router) = fleet("").await;
    let owner = nodes[0].new_owner_at(router.address());
    let sessions = run(&owner, 12).await;
    let mut batch = Batch::new();
    sessions
        .iter()
        .zip(1..)
        .for_each(|(session, frames)| _ = batch.step(session, &*format!("a:{frames}")));

    let frames: Vec<_> = owner
        .batch(&batch)
        .await
        .unwrap()
        .into_iter()
        .map(|result| result.unwrap().moment().frame)
        .collect();

    assert_eq!(by_node(&sessions).len(), 3);
    assert_eq!(frames, Vec::from_iter(1..=12));
    assert_eq!(
        owner.renew_all().await.unwrap().items.iter().map(|node| node.renewed).sum::<u64>(),
        12
    );
    assert_eq!(owner.close_all().await.unwrap().items.len(), 12);
}

#[tokio::test]
async fn a_question_goes_to_the_node_of_its_session_or_recording() {
    let (nodes, router) = fleet("").await;
    let owner = nodes[0].new_owner_at(router.address());
    for name in NAMES {
        let session = owner.on_node(name).run(tiny::boot(tiny::ticker()).record()).await.unwrap();
        let v1::Moment { session_id, recording_id, .. } = session.info().moment().clone();
        let elsewhere = owner.on_node("n1");
        elsewhere.explain(v1::ExplainRequest { session_id, ..Default::default() }).await.unwrap();
        elsewhere.explain(v1::ExplainRequest { recording_id, ..Default::default() }).await.unwrap();
    }
}

#[tokio::test]
async fn new_sessions_go_to_the_emptiest_node_that_is_not_draining() {
    let (nodes, router) = fleet("").await;
    let owner = nodes[0].new_owner_at(router.address());
    run(&owner.on_node("n0"), 9).await;
    assert_mentions(&refused(owner.drain(true).await, Reason::InvalidArgument), &NAMES);
    owner.on_node("n1").drain(true).await.unwrap();

    let mut sessions = Vec::new();
    for _ in 0..6 {
        sessions.extend(run(&owner, 1).await);
    }

    assert_eq!(by_node(&sessions), BTreeMap::from([("n2", 6)]));
}

#[tokio::test]
async fn a_create_is_refused_only_when_every_node_is_full() {
    let (nodes, router) = fleet("limits.owner_sessions = 1").await;
    let owner = nodes[0].new_owner_at(router.address());
    run(&owner.new_owner().on_node("n2"), 1).await;

    assert_eq!(by_node(&run(&owner, 3).await).len(), 3);
    refused(owner.run(demo::ROM).await, Reason::NoRoom);
}

#[tokio::test]
async fn with_a_node_down_lists_name_it_and_the_others_take_the_work() {
    let (mut nodes, router) = fleet("").await;
    let owner = nodes[0].new_owner_at(router.address());
    for name in NAMES {
        run(&owner.on_node(name), 1).await;
    }
    nodes[1].kill();

    let listing = owner.sessions().await.unwrap();

    assert_eq!(
        (listing.items.len(), listing.unreached.len(), &*listing.unreached[0].node),
        (2, 1, "n1")
    );
    assert!(!by_node(&run(&owner, 6).await).contains_key("n1"));
}

#[tokio::test]
async fn an_id_of_a_node_that_the_proxy_does_not_know_is_explained() {
    let (nodes, router) = fleet("").await;

    let error = nodes[0].new_owner_at(router.address()).status("n9.abc").await.unwrap_err();

    assert_mentions(&error.to_string(), &["no route to node \"n9\""]);
}
