//! What a principal may store and for how long, and what one client may hold of the node.

use std::time::Duration;

use framestep_types::ContentHash;
use tokio::{io::AsyncReadExt, net::TcpStream};

use crate::support::*;

const TWO_PRINCIPALS: &str = "[[tokens]]\nprincipal = 'a'\ntoken = 'a'\noperator = true\n[[tokens]]\nprincipal = 'b'\ntoken = 'b'\n";

async fn has_rom(owner: &Client, rom: &[u8]) -> bool {
    owner.call(v1::InspectRomRequest { sha256: ContentHash::of(rom).to_string() }).await.is_ok()
}

async fn stored(owner: &Client) -> v1::Usage {
    owner.usage().await.unwrap().items.remove(0).1.principals.remove(0)
}

#[tokio::test]
async fn a_principal_at_its_quota_is_refused_until_it_deletes_and_others_go_on() {
    let quota = demo::ROM.len() + 40_000;
    let daemon =
        TestDaemon::with_config(&format!("[limits]\nprincipal_bytes = {quota}\n{TWO_PRINCIPALS}"))
            .await;
    let owner = daemon.new_owner();
    let session = owner.run(demo::ROM).await.unwrap();
    let mut saved = Vec::new();
    let refusal = loop {
        match session.save_checkpoint("").await {
            Ok(checkpoint) if saved.len() < 100 => saved.push(checkpoint),
            refusal => break refusal,
        }
    };
    assert_mentions(
        &refused(refusal, Reason::QuotaExceeded),
        &["principal_bytes", &quota.to_string()],
    );
    let sizes: u64 = saved.iter().map(|checkpoint| checkpoint.size).sum();
    assert_eq!(stored(&owner).await.stored_bytes, demo::ROM.len() as u64 + sizes);

    owner.with_token("b").run(demo::ROM).await.unwrap().save_checkpoint("").await.unwrap();
    owner.delete_checkpoint(&saved[0].checkpoint_id, false).await.unwrap();
    session.save_checkpoint("").await.unwrap();
    session.step("none:1").await.unwrap();
}

#[tokio::test]
async fn a_recording_that_meets_the_quota_is_refused_more_and_can_still_be_sealed() {
    let daemon =
        TestDaemon::with_config(&format!("[limits]\nprincipal_bytes = {}", demo::ROM.len() + 1))
            .await;
    let session =
        daemon.new_owner().run(Boot::new(demo::ROM).initial_frames(0).record()).await.unwrap();
    refused(session.step("none:1").await, Reason::QuotaExceeded);
    assert!(!session.stop_recording(v1::Outcome::Cancelled, "").await.unwrap().running);
    session.step("none:1").await.unwrap();
}

#[tokio::test]
async fn a_quota_counts_the_receipts_beside_a_recording_and_the_same_after_a_crash() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let session = owner.run(tiny::boot(crate::bounds::chatterbox()).record()).await.unwrap();
    for _ in 0..20 {
        session.step("none:300").await.unwrap();
    }
    let counted = stored(&owner).await.stored_bytes;
    daemon.kill();

    let store = framestep_store::Store::open(daemon.data_dir(), Default::default()).unwrap();
    let values =
        framestep_store::Table::ALL.into_iter().flat_map(|table| store.scan(table, [], None));
    let kept: u64 = values.map(|item| item.unwrap().1.len() as u64).sum();
    assert!(kept < counted + counted / 50, "{kept} bytes are kept, and {counted} counted");
    drop(store);
    daemon.restart().await;
    assert_eq!(stored(&daemon.new_owner()).await.stored_bytes, counted);
}

#[tokio::test]
async fn retention_takes_what_is_old_and_then_the_files_that_nothing_pins() {
    let daemon = TestDaemon::with_config(
        "[retention]\nmax_age = '1s'\nunused_files = '3s'\nsweep_every = '100ms'",
    )
    .await;
    let owner = daemon.new_owner();
    let record = async |rom: &[u8]| {
        let session = owner.run(Boot::new(rom).record()).await.unwrap();
        (session.info().moment().recording_id.clone(), session)
    };
    let ((kept, first), (running, _open), (doomed, third)) = (
        record(demo::HEALTHY.rom).await,
        record(demo::MOVED.rom).await,
        record(demo::SLOW.rom).await,
    );
    third.save_checkpoint("").await.unwrap();
    owner.keep_recording(&kept, true).await.unwrap();
    for session in [first, third] {
        session.close().await.unwrap();
    }

    eventually("the old things go", async || {
        let usage = stored(&owner).await;
        (usage.recordings, usage.checkpoints, usage.files) == (2, 0, 2)
    })
    .await;
    refused(owner.recording(&doomed).await, Reason::RecordingNotFound);
    assert!(!has_rom(&owner, demo::SLOW.rom).await);
    for id in [kept, running] {
        assert_eq!(verify_archive(owner.export_recording(&id, true).await.unwrap()).reason, None);
    }
}

#[tokio::test]
async fn a_reply_past_the_limit_is_refused_before_anything_runs() {
    let daemon = TestDaemon::with_config("[limits]\nreply_bytes = 100000").await;
    let session = daemon.new_owner().run(demo::ROM).await.unwrap();
    for step in
        [Step::new("none:2").samples(2).format(v1::ImageFormat::Rgb), Step::new("none:60").sound()]
    {
        assert_mentions(
            &refused(session.step(step).await, Reason::LimitExceeded),
            &["reply_bytes", "100000"],
        );
    }
    assert_eq!(session.status().await.unwrap().moment().frame, 120);
}

#[tokio::test]
async fn a_connection_past_the_limit_is_closed_and_a_freed_place_is_used_again() {
    let daemon = TestDaemon::with_config("[limits]\nconnections = 1").await;
    let mut held = TcpStream::connect(daemon.address()).await.unwrap();
    assert!(held.read(&mut [0; 64]).await.unwrap() > 0, "the server greets");
    let mut surplus = TcpStream::connect(daemon.address()).await.unwrap();
    assert_eq!(surplus.read(&mut [0; 64]).await.unwrap_or(0), 0);

    drop(held);
    let owner = daemon.new_owner();
    eventually("the place is free", async || owner.node().await.is_ok()).await;
}

#[tokio::test]
async fn an_upload_past_the_limit_on_transfers_is_told_to_come_back() {
    use futures::StreamExt;
    let daemon = TestDaemon::with_config("[limits]\ntransfers = 1").await;
    let url = format!("http://{}", daemon.address());
    let mut files = v1::file_service_client::FileServiceClient::connect(url).await.unwrap();
    let (finish, finished) = tokio::sync::oneshot::channel::<()>();
    let chunk = v1::UploadFileRequest { chunk: demo::ROM.into(), ..Default::default() };
    let stalled =
        futures::stream::iter([chunk]).chain(futures::stream::pending().take_until(finished));
    let stalled = tokio::spawn(async move { files.upload_file(stalled).await });

    let owner = daemon.new_owner().with_patience(Duration::ZERO);
    let another = SymbolFile::new("game.noi", demo::HEALTHY.noi);
    let busy = async || {
        owner.upload_symbols(&another).await.is_err_and(|error| error.reason() == Reason::Busy)
    };
    eventually("the stalled upload holds the one place", busy).await;

    drop(finish);
    stalled.await.unwrap().unwrap();
    owner.upload_symbols(&another).await.unwrap();
}

#[tokio::test]
async fn below_the_free_space_floor_writes_are_refused_in_words_and_play_goes_on() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let recorded = owner.run(demo_game().record()).await.unwrap();
    let last = recorded.step("start:2 right:30").await.unwrap();
    daemon.kill();
    daemon.set_config("[store]\nballast_bytes = 0\nfree_space_floor = 1125899906842624");
    daemon.restart().await;

    assert_mentions(
        &refused(recorded.step("right:1").await, Reason::DiskFull),
        &["disk is nearly full"],
    );
    refused(recorded.save_checkpoint("").await, Reason::DiskFull);
    refused(owner.run(demo::SLOW.rom).await, Reason::DiskFull);
    assert_eq!(place(&recorded.status().await.unwrap()), place(&last));
    owner.run(demo::ROM).await.unwrap().step("start:2").await.unwrap();
    let id = recorded.close().await.unwrap().recording_id;
    assert_eq!(verify_archive(owner.export_recording(&id, true).await.unwrap()).reason, None);
}
