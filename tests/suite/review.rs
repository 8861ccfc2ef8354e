//! Looking back at a recording: reviews and clips.

use v1::review_recording_request::Interval;

use crate::support::*;

fn frames(from: u64, to: u64) -> v1::FrameRange {
    v1::FrameRange { from_frame: Some(from), to_frame: Some(to) }
}

/// Past the first keyframe, with no picture stored.
async fn long_recording(owner: &Client) -> String {
    let session = owner.run(Boot::new(demo::ROM).initial_frames(0).record()).await.unwrap();
    session.step("none:3590").await.unwrap();
    session.step("start:2 right:40 right+a:8").await.unwrap();
    session.close().await.unwrap().recording_id
}

async fn review(
    owner: &Client,
    id: &str,
    interval: Interval,
) -> Result<v1::ReviewRecordingResponse, Error> {
    owner
        .call(v1::ReviewRecordingRequest {
            recording_id: id.into(),
            interval: Some(interval),
            ..Default::default()
        })
        .await
}

#[tokio::test]
async fn any_frame_is_drawn_by_replay_as_it_was_seen_live() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let id = long_recording(&owner).await;
    let live = owner.run(Boot::new(demo::ROM).initial_frames(3_590)).await.unwrap();
    let seen = live.step(Step::new("start:2 right:40 right+a:2").samples(4)).await.unwrap();

    let review = review(&owner, &id, Interval::Frames(frames(3_591, 3_634))).await.unwrap();

    assert_eq!(review.captured().samples, seen.captured().samples);
    assert_eq!((review.source.unwrap().replayed, review.events), (true, seen.events));
}

#[tokio::test]
async fn a_review_of_entries_lists_inputs_with_their_edges() {
    use v1::Button::{A, Right, Start};
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let id = long_recording(&owner).await;

    let review = review(
        &owner,
        &id,
        Interval::Entries(v1::EntryRange { from_entry: Some(2), to_entry: Some(2) }),
    )
    .await
    .unwrap();

    let edges: Vec<_> = review
        .inputs
        .iter()
        .map(|held| (held.start_frame, held.pressed().next(), held.released().next()))
        .collect();
    assert_eq!(
        edges,
        [(3_590, Some(Start), None), (3_592, Some(Right), Some(Start)), (3_632, Some(A), None)]
    );
}

#[tokio::test]
async fn an_interval_outside_the_recording_is_refused_with_its_bounds() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let id = long_recording(&owner).await;

    assert_mentions(
        &refused(
            review(&owner, &id, Interval::Frames(frames(1, 9_000))).await,
            Reason::InvalidArgument,
        ),
        &["3640"],
    );
    assert_mentions(
        &refused(
            review(&owner, &id, Interval::Frames(frames(9, 3))).await,
            Reason::InvalidArgument,
        ),
        &["backwards"],
    );
}

#[tokio::test]
async fn a_clip_with_cuts_lasts_as_long_as_its_frames_did_in_the_game() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let request = v1::ClipRecordingRequest {
        recording_id: long_recording(&owner).await,
        cuts: vec![frames(101, 700), frames(3_591, 3_640)],
        ..Default::default()
    };
    let seconds = framestep_types::game_seconds(650);

    let (gif, about) = owner.download(request.clone()).await.unwrap();
    let (wav, _) = owner
        .download(v1::ClipRecordingRequest { format: v1::ClipFormat::Wav.into(), ..request })
        .await
        .unwrap();

    let pictures = gif::DecodeOptions::new().read_info(&gif[..]).unwrap().into_iter();
    let centiseconds: u32 = pictures.map(|picture| u32::from(picture.unwrap().delay)).sum();
    assert_eq!((about.frames, centiseconds), (650, (seconds * 100.0).round() as u32));
    let mut sound = hound::WavReader::new(&wav[..]).unwrap();
    assert!(
        (f64::from(sound.duration()) / f64::from(sound.spec().sample_rate) - seconds).abs() < 0.001
    );
    assert!(sound.samples::<i16>().any(|sample| sample.unwrap() > 500));
}

#[tokio::test]
async fn without_its_rom_a_recording_shows_its_stored_pictures_and_says_so() {
    let (here, there) = (TestDaemon::start().await, TestDaemon::alone().await);
    let (sender, receiver) = (here.new_owner(), there.new_owner());
    let session = sender.run(Boot::new(demo::ROM).record()).await.unwrap();
    let seen = session.step(Step::new("start:2 right:38").samples(2)).await.unwrap();
    let archive =
        sender.export_recording(&session.close().await.unwrap().recording_id, false).await.unwrap();
    let id = receiver.import_recording(archive).await.unwrap().recording_id;

    let stored = review(&receiver, &id, Interval::Frames(frames(121, 160))).await.unwrap();

    assert_eq!(stored.captured().samples, seen.captured().samples);
    assert_mentions(&stored.source.unwrap().why_not_replayed, &["ROM"]);
    let sound = v1::ClipRecordingRequest {
        recording_id: id.clone(),
        format: v1::ClipFormat::Wav.into(),
        ..Default::default()
    };
    refused(receiver.download(sound).await, Reason::CannotReplay);
    receiver.upload_rom(&framestep_client::Rom::new(demo::ROM).unwrap()).await.unwrap();
    assert!(
        review(&receiver, &id, Interval::Frames(frames(121, 160)))
            .await
            .unwrap()
            .source
            .unwrap()
            .replayed
    );
}
