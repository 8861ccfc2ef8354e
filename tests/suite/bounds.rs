//! The daemon's memory, and the size of its messages: each has a stated limit, which holds.

use std::{fmt::Write, time::Duration};

use crate::support::*;

/// Logs all that it can, which is 32 lines a frame.
pub fn chatterbox() -> Vec<u8> {
    tiny::for_ever(&tiny::message(&"chatter ".repeat(12)))
}

/// A step of [`tiny::largest`] whose reply has so many MiB.
pub fn reads_of(mebibytes: u32) -> Step {
    (0..mebibytes).fold(Step::new("none:1"), |step, _| step.read_memory(Region::Rom, 0, 1 << 20))
}

pub fn many_symbols(build: u32, count: u32) -> SymbolFile {
    let mut text = String::new();
    for index in 0..count {
        let (bank, address) = (1 + index / 0x4000, 0x4000 + index % 0x4000);
        writeln!(text, "{bank:02x}:{address:04x} Build{build}Label{index}").unwrap();
    }
    SymbolFile::new("large.sym", text)
}

fn all_events(reply: &v1::StepResponse) -> u64 {
    reply.events.len() as u64 + reply.dropped_events
}

#[tokio::test]
async fn a_batchs_events_are_cut_to_the_limit_on_a_reply_and_the_rest_are_counted() {
    let daemon = TestDaemon::with_config("[limits]\nreply_bytes = 1000000").await;
    let owner = daemon.new_owner();
    let alone = owner.run(tiny::boot(chatterbox())).await.unwrap();
    let checkpoint = alone.save_checkpoint("").await.unwrap().checkpoint_id;
    let whole = alone.step("none:50").await.unwrap();
    assert_eq!(whole.events.len(), 50 * 32);
    let mut batch = Batch::new();
    let sessions = owner.fork(&checkpoint, 32).await.unwrap();
    sessions.iter().for_each(|session| _ = batch.step(session, "none:50"));

    let results = owner.batch(&batch).await.unwrap();

    let replies: Vec<_> =
        results.into_iter().map(|result| result.unwrap().into_step().unwrap()).collect();
    assert!(replies.iter().map(prost::Message::encoded_len).sum::<usize>() < 1_000_000);
    for reply in replies {
        assert_eq!(all_events(&reply), all_events(&whole));
        assert!(!reply.events.is_empty() && whole.events.starts_with(&reply.events));
    }
}

#[tokio::test]
async fn the_newest_receipt_keeps_its_events_and_older_ones_count_theirs() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(tiny::boot(chatterbox())).await.unwrap().shared();
    let step = async |id| session.step(Step::new("none:300").request_id(id)).await.unwrap();
    let (older, newest) = (step("older").await, step("newest").await);

    assert_eq!(step("newest").await.events, newest.events);
    let resent = step("older").await;
    assert_eq!(
        (resent.duplicate, resent.events.len(), all_events(&resent)),
        (true, 0, all_events(&older))
    );
}

#[tokio::test]
async fn steps_that_wait_for_memory_record_what_they_would_have_alone() {
    let daemon = TestDaemon::with_config("threads = 1\n[limits]\nrunning_step_bytes = 1").await;
    let owner = daemon.new_owner();
    let play = async |_| {
        let session = owner.run(tiny::boot(chatterbox()).record()).await.unwrap();
        assert_eq!(session.step("none:100").await.unwrap().events.len(), 100 * 32);
        let recording = session.close().await.unwrap().recording_id;
        verify_archive(owner.export_recording(&recording, true).await.unwrap()).reason
    };
    assert_eq!(futures::future::join_all((0..4).map(play)).await, [None, None, None, None]);
}

#[tokio::test]
async fn replies_count_until_they_are_read_and_a_neighbour_still_has_room() {
    let daemon =
        TestDaemon::with_config("[limits]\nreply_bytes = 10000000\nqueued_reply_bytes = 48000000")
            .await;
    let owner = daemon.new_owner().with_patience(Duration::ZERO);
    let session = owner.run(tiny::largest()).await.unwrap().shared();
    let mut unread = Vec::new();
    for _ in 0..4 {
        let request = v1::StepRequest {
            session_id: session.id().into(),
            ..reads_of(8).into_request().unwrap()
        };
        let stock = StockClient::beside(&owner).await;
        unread.push(stock.begin::<v1::StepResponse>("SessionService/Step", request).await.unwrap());
    }

    assert_mentions(
        &refused(session.step(reads_of(8)).await, Reason::Busy),
        &["queued_reply_bytes"],
    );
    let neighbour = owner.new_owner().run(tiny::largest()).await.unwrap();
    neighbour.step(reads_of(1)).await.unwrap();

    drop(unread);
    eventually("the room comes back", async || session.step(reads_of(8)).await.is_ok()).await;
}

#[tokio::test]
async fn a_stream_uses_the_room_of_its_last_reply_for_its_next() {
    let daemon = TestDaemon::with_config("[limits]\nqueued_reply_bytes = 10000000").await;
    let owner = daemon.new_owner().with_patience(Duration::ZERO);
    let session = owner.run(tiny::largest()).await.unwrap();
    let mut stream = owner.step_stream();
    for _ in 0..3 {
        stream.send(Batch::new().step(&session, reads_of(6))).await.unwrap().remove(0).unwrap();
    }
}

#[tokio::test]
async fn parsed_symbols_count_for_as_long_as_a_session_has_them() {
    let daemon = TestDaemon::with_config("[limits]\nsymbol_memory_bytes = 3500000").await;
    let owner = daemon.new_owner();
    let run =
        async |build| owner.run(Boot::new(demo::ROM).symbols(many_symbols(build, 5_000))).await;
    let (first, _second) = (run(1).await.unwrap(), run(2).await.unwrap());

    assert_mentions(&refused(run(3).await, Reason::NoRoom), &["symbol_memory_bytes", "3500000"]);
    let _sharing = run(2).await.unwrap();
    let _neighbour = owner.new_owner().run(demo_game()).await.unwrap();

    first.close().await.unwrap();
    eventually("the room comes back", async || run(3).await.is_ok()).await;
}

/// A download that is too large for the connection's buffers, and is not read.
async fn stall_a_download(
    owner: &Client,
    recording: &str,
) -> Result<tonic::Streaming<v1::ExportRecordingResponse>, tonic::Status> {
    let request = v1::ExportRecordingRequest {
        recording_id: recording.into(),
        with_rom: true,
        ..Default::default()
    };
    StockClient::beside(owner)
        .await
        .with_token("a")
        .begin("RecordingService/ExportRecording", request)
        .await
}

async fn large_recording(owner: &Client) -> String {
    let session = owner.run(Boot::new(tiny::largest()).record()).await.unwrap();
    session.close().await.unwrap().recording_id
}

#[tokio::test]
async fn a_stalled_download_gives_up_its_place_and_says_why() {
    let daemon =
        TestDaemon::with_config("[limits]\ntransfers = 1\ntransfer_idle_seconds = 1").await;
    let owner = daemon.new_owner();
    let recording = large_recording(&owner).await;
    let mut stalled = stall_a_download(&owner, &recording).await.unwrap();

    owner.export_recording(&recording, false).await.unwrap();

    let failure = loop {
        if let Err(status) = stalled.message().await.map(|message| message.expect("a failure")) {
            break status;
        }
    };
    assert_mentions(failure.message(), &["transfer_idle_seconds"]);
}

#[tokio::test]
async fn one_principal_cannot_take_every_place_for_transfers() {
    let daemon = TestDaemon::with_config("[limits]\ntransfers = 2\n[[tokens]]\nprincipal = 'a'\ntoken = 'a'\n[[tokens]]\nprincipal = 'b'\ntoken = 'b'").await;
    let owner = daemon.new_owner();
    let recording = large_recording(&owner).await;
    let _stalled = stall_a_download(&owner, &recording).await.unwrap();

    let refusal = stall_a_download(&owner.new_owner(), &recording).await.unwrap_err();

    assert_eq!(reason_in(&refusal), Some(Reason::Busy));
    owner.with_token("b").with_patience(Duration::ZERO).run(demo::ROM).await.unwrap();
}

#[tokio::test]
async fn the_recording_of_a_route_counts_as_a_transfer_while_it_is_made() {
    let daemon = TestDaemon::with_config("[limits]\ntransfer_bytes = 1").await;
    let owner = daemon.new_owner();
    let session = owner.run(tiny::ticker()).await.unwrap();
    session.step("none:3600 none:3600").await.unwrap();
    let id = session.save_checkpoint("").await.unwrap().checkpoint_id;
    let hasty = owner.with_patience(Duration::ZERO);

    eventually("one of two at once is refused", async || {
        let (first, second) =
            tokio::join!(hasty.record_route(&id, ""), hasty.record_route(&id, ""));
        first.and(second).is_err_and(|error| error.reason() == Reason::Busy)
    })
    .await;

    hasty.record_route(&id, "").await.unwrap();
}

#[tokio::test]
async fn the_largest_fork_fits_a_stock_client_and_ours_gets_it_whole() {
    let daemon = TestDaemon::alone().await;
    let owner = daemon.new_owner();
    let checkpoint_id =
        owner.run(demo_game()).await.unwrap().save_checkpoint("").await.unwrap().checkpoint_id;
    let labels = (0..4).map(|index| (format!("label{index}"), "x".repeat(256))).collect();
    let options = v1::SessionOptions { labels, ..Default::default() };
    let request = v1::ForkCheckpointRequest {
        checkpoint_id: checkpoint_id.clone(),
        count: 4_096,
        options: Some(options.clone()),
        request_id: String::new(),
    };

    let stock = StockClient::beside(&owner).await;
    let reply: v1::ForkCheckpointResponse =
        stock.call("SessionService/ForkCheckpoint", request).await.unwrap();
    assert_eq!((reply.sessions.len(), reply.abridged), (4_096, true));

    let setup = framestep_client::Setup { options, ..Default::default() };
    let ours = owner.fork_with(&checkpoint_id, 4_096, &setup).await.unwrap();
    assert_eq!((ours[4_095].info().labels.len(), ours[4_095].info().symbol_files.len()), (4, 2));
}

#[tokio::test]
async fn a_request_over_four_mebibytes_is_refused_by_name() {
    let daemon = TestDaemon::alone().await;
    let stock = StockClient::beside(&daemon.new_owner()).await;
    let step = v1::StepRequest { until: "x".repeat(5 << 20), ..Default::default() };
    let items = vec![v1::BatchItem { command: Some(v1::batch_item::Command::Step(step.clone())) }];
    let chunk = v1::UploadFileRequest { chunk: vec![0; 5 << 20].into(), ..Default::default() };

    let refusals = [
        stock.call::<()>("SessionService/Step", step).await,
        stock.call("SessionService/StepStream", v1::StepStreamRequest { items }).await,
        stock.call("FileService/UploadFile", chunk).await,
    ];

    for status in refusals.map(Result::unwrap_err) {
        assert_eq!(reason_in(&status), Some(Reason::LimitExceeded), "{status}");
        assert_mentions(status.message(), &["request_bytes", "4194304"]);
    }
}
