//! What may be run, and how it gets to the daemon.

use framestep_client::Rom;
use tonic::transport::Channel;

use crate::support::*;

#[tokio::test]
async fn a_file_that_cannot_run_is_refused_with_the_cause_and_leaves_no_session() {
    use Reason::{InvalidRom, LimitExceeded, UnsupportedMapper};
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();

    for (file, reason, mention) in [
        (Vec::new(), InvalidRom, "empty"),
        (vec![0; 0x14F], InvalidRom, "too short"),
        (vec![0; (8 << 20) + 1], LimitExceeded, "8388608"),
        ("a letter, not a game\n".repeat(2_000).into_bytes(), InvalidRom, "text"),
        (zip_of([("a.gb", tiny::ticker()), ("b.gb", tiny::busy())]), InvalidRom, "several"),
        (tiny::with_header(tiny::ticker(), &[(0x147, 0xFD)]), UnsupportedMapper, "TAMA5"),
    ] {
        assert_mentions(&refused(owner.run(file).await, reason), &[mention]);
    }

    assert!(owner.sessions().await.unwrap().items.is_empty());
}

#[tokio::test]
async fn the_daemon_refuses_an_oversized_upload_by_itself() {
    let daemon = TestDaemon::start().await;

    let upload = daemon.new_owner().upload_file(v1::FileKind::Rom, &vec![0; 12 << 20].into()).await;

    assert_mentions(&refused(upload, Reason::LimitExceeded), &["rom_bytes"]);
}

#[tokio::test]
async fn a_flawed_rom_runs_with_a_warning() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let mut bad_checksum = tiny::ticker();
    bad_checksum[0x14D] ^= 1;
    let cut_short = tiny::ticker()[..0x1000].to_vec();
    let claims_more = tiny::with_header(tiny::ticker(), &[(0x147, 1), (0x148, 3)]);

    for (rom, mention) in
        [(bad_checksum, "header checksum"), (cut_short, "4096"), (claims_more, "262144")]
    {
        let session = owner.run(tiny::boot(rom).initial_frames(8)).await.unwrap();

        assert_mentions(&session.created().warnings.join("\n"), &[mention]);
        assert_eq!(number(&session, "count").await, 7);
    }
}

#[tokio::test]
async fn a_zipped_rom_is_the_same_rom_whichever_side_unpacks_it() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let zip = zip_of([("README.txt", &b"enjoy"[..]), ("Radish Run/GAME.GB", demo::ROM)]);

    let uploaded = owner.upload_file(v1::FileKind::Rom, &zip.clone().into()).await.unwrap();
    let session = owner.run(zip).await.unwrap();

    assert_eq!(uploaded.sha256, Rom::new(demo::ROM).unwrap().sha256().to_string());
    assert_eq!(session.info().rom_sha256, uploaded.sha256);
    assert!(
        uploaded
            .rom
            .is_some_and(|rom| rom.has_battery && rom.header_checksum_valid && rom.supported)
    );
}

#[tokio::test]
async fn the_largest_rom_runs_and_is_sent_only_once() {
    let daemon = TestDaemon::alone().await;
    let proxy = Proxy::to(daemon.address());
    let (owner, rom) = (daemon.new_owner_at(&proxy.address()), Rom::new(tiny::largest()).unwrap());

    owner.run(&rom).await.unwrap();
    let session = owner
        .new_owner()
        .run(Boot::new(&rom).symbols(SymbolFile::new("tiny.sym", tiny::SYMBOLS)))
        .await
        .unwrap();

    assert_eq!(proxy.request_bytes() >> 20, 8);
    assert_eq!(
        session.memory(Region::Rom, Some(511), 0x3FF0, 16).await.unwrap(),
        rom.bytes()[(8 << 20) - 16..]
    );
}

#[tokio::test]
async fn the_largest_rom_uploads_from_a_stock_grpc_client() {
    let daemon = TestDaemon::alone().await;
    let channel =
        Channel::from_shared(format!("http://{}", daemon.address())).unwrap().connect_lazy();
    let chunk =
        |chunk: &[u8]| v1::UploadFileRequest { chunk: chunk.to_vec().into(), ..Default::default() };
    let chunks: Vec<_> = tiny::largest().chunks(framestep_api::CHUNK_BYTES).map(chunk).collect();

    let reply = v1::file_service_client::FileServiceClient::new(channel)
        .upload_file(futures::stream::iter(chunks))
        .await;

    assert_eq!(reply.unwrap().into_inner().size, 8 << 20);
}
