//! Callers who would take all the memory, at once, beside a neighbour who only wants to play.

use std::{
    sync::Arc,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use crate::{
    bounds::{chatterbox, many_symbols, reads_of},
    support::*,
};

const MEMORY_CAP: u64 = 1 << 30;

/// One batch of 1,024 steps, with five million events in all.
async fn log_in_a_tight_loop(owner: Client) {
    let first = owner.run(tiny::boot(chatterbox())).await.unwrap();
    let checkpoint = first.save_checkpoint("").await.unwrap().checkpoint_id;
    let mut batch = Batch::new();
    let sessions = owner.fork(&checkpoint, 1_024).await.unwrap();
    for session in &sessions {
        batch.step(session, "none:160");
    }
    for result in owner.batch(&batch).await.unwrap() {
        let reply = result.unwrap().into_step().unwrap();
        assert_eq!(reply.advanced_frames, 160);
        assert!(reply.events.len() as u64 + reply.dropped_events > 5_000);
    }
}

/// Asks for 4 GiB, on connections that each stop reading. Returns them, still open.
async fn stop_reading(owner: Client) -> Vec<tonic::Streaming<v1::StepResponse>> {
    let session = owner.run(tiny::largest()).await.unwrap();
    let mut unread = Vec::new();
    for _ in 0..256 {
        let request = v1::StepRequest {
            session_id: session.id().into(),
            ..reads_of(16).into_request().unwrap()
        };
        match StockClient::beside(&owner).await.begin("SessionService/Step", request).await {
            Ok(reply) => unread.push(reply),
            Err(status) => assert_eq!(reason_in(&status), Some(Reason::Busy), "{status}"),
        }
    }
    assert!(!unread.is_empty());
    unread
}

/// Would be some 1.5 GiB, once parsed.
async fn load_symbols(owner: Client) -> Vec<Session> {
    let mut sessions = Vec::new();
    for build in 0..32 {
        match owner.run(Boot::new(demo::ROM).symbols(many_symbols(build, 300_000))).await {
            Ok(session) => sessions.push(session),
            refusal => assert_mentions(&refused(refusal, Reason::NoRoom), &["symbol_memory_bytes"]),
        }
    }
    assert!(!sessions.is_empty());
    sessions
}

async fn play_until(over: Arc<AtomicBool>, session: Session) -> u64 {
    let mut steps = 0;
    while !over.load(Relaxed) {
        let step = Step::new("right:24").samples(1).format(v1::ImageFormat::Rgb);
        assert_eq!(session.step(step).await.unwrap().advanced_frames, 24);
        steps += 1;
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    steps
}

#[tokio::test(flavor = "multi_thread")]
async fn logging_games_unread_replies_and_large_symbols_together_stay_under_a_gibibyte() {
    // The allowance for overflowing steps goes by the number of threads.
    let daemon = TestDaemon::with_config("threads = 2").await;
    // With no patience, so that one refusal of the neighbour fails the test.
    let neighbour = daemon.new_owner().with_patience(Duration::ZERO);
    let over = Arc::new(AtomicBool::new(false));
    let playing =
        tokio::spawn(play_until(over.clone(), neighbour.run(demo_game().record()).await.unwrap()));

    let greedy = async {
        let logging = tokio::spawn(log_in_a_tight_loop(daemon.new_owner()));
        let not_reading = tokio::spawn(stop_reading(daemon.new_owner()));
        let loading = tokio::spawn(load_symbols(daemon.new_owner()));
        tokio::try_join!(logging, not_reading, loading).unwrap()
    };
    // As a container's limit would: the daemon is killed as the test fails.
    let cap = async {
        while daemon.peak_memory() <= MEMORY_CAP {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    let _still_held = tokio::select! {
        held = greedy => held,
        () = cap => panic!("the daemon took {} MiB", daemon.peak_memory() >> 20),
    };

    over.store(true, Relaxed);
    let steps = playing.await.unwrap();
    assert!(steps > 10 && daemon.peak_memory() <= MEMORY_CAP);
    println!("peak memory {} MiB; {steps} steps of the neighbour", daemon.peak_memory() >> 20);
}
