//! Many sessions in one call, and over one stream.

use crate::support::*;

async fn forks(owner: &Client, count: u32) -> (String, Vec<Session>) {
    let checkpoint =
        owner.run(demo_game()).await.unwrap().save_checkpoint("").await.unwrap().checkpoint_id;
    let sessions = owner.fork(&checkpoint, count).await.unwrap();
    (checkpoint, sessions)
}

fn step_all(sessions: &[Session], step: impl Into<Step>) -> Batch {
    let (mut batch, step) = (Batch::new(), step.into());
    sessions.iter().for_each(|session| _ = batch.step(session, step.clone()));
    batch
}

#[tokio::test]
async fn each_item_has_its_own_result_and_equals_the_single_call() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let (checkpoint, sessions) = forks(&owner, 6).await;
    let single = sessions[5].step("start:2 right:9").await.unwrap();
    sessions[1].close().await.unwrap();
    let mut batch = step_all(&sessions[..2], "start:2 right:9");
    batch.step(&sessions[2], "a:3601").step(&sessions[3], "jump:1").restore(
        &sessions[5],
        &checkpoint,
        None,
    );

    let results = owner.batch(&batch).await.unwrap();

    let reasons: Vec<_> =
        results.iter().map(|result| result.as_ref().err().map(Error::reason)).collect();
    assert_eq!(
        reasons,
        [
            None,
            Some(Reason::SessionClosed),
            Some(Reason::LimitExceeded),
            Some(Reason::InvalidArgument),
            None
        ]
    );
    assert_eq!(place(results[0].as_ref().unwrap()), place(&single));
    assert_eq!(place(results[4].as_ref().unwrap()), place(sessions[4].info()));
    sessions[0].step("none:1").await.unwrap();
}

#[tokio::test]
async fn two_hundred_and_fifty_six_raw_screens_come_in_one_batch() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let (_, sessions) = forks(&owner, 256).await;

    let results = owner
        .batch(&step_all(&sessions, Step::new("a:1").samples(1).format(v1::ImageFormat::Rgb)))
        .await
        .unwrap();

    let bytes: usize = results
        .iter()
        .map(|result| result.as_ref().unwrap().captured().samples[0].image.len())
        .sum();
    assert_eq!(bytes, 256 * 160 * 144 * 3);
}

#[tokio::test]
async fn a_batch_past_the_nodes_limit_is_split() {
    let daemon = TestDaemon::with_config("limits.batch_items = 2").await;
    let owner = daemon.new_owner();
    let (checkpoint, mut sessions) = forks(&owner, 2).await;
    sessions.extend(owner.fork(&checkpoint, 1).await.unwrap());

    let results = owner.batch(&step_all(&sessions, "a:1")).await.unwrap();

    let ids: Vec<_> =
        results.iter().map(|result| &*result.as_ref().unwrap().moment().session_id).collect();
    assert_eq!(ids, sessions.iter().map(Session::id).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_stream_that_is_cut_opens_again_and_no_step_runs_twice() {
    let daemon = TestDaemon::alone().await;
    let proxy = Proxy::to(daemon.address());
    let owner = daemon.new_owner_at(&proxy.address());
    let (_, sessions) = forks(&owner, 3).await;
    let (mut stream, batch) = (owner.step_stream(), step_all(&sessions, "right:10"));

    for round in 1..=6 {
        match round {
            3 => proxy.lose_reply_to(sessions[0].id()),
            5 => proxy.cut(),
            _ => {}
        }
        for result in stream.send(&batch).await.unwrap() {
            assert_eq!(result.unwrap().moment().frame, 120 + 10 * round);
        }
    }
    assert_eq!(proxy.lost_replies(), 1);
}
