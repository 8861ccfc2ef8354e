//! A route of an exploration as an archive and as a clip.

use std::path::Path;

use framestep_client::{Exploration, Result, Setup, v1};
use framestep_recording::Archive;

use crate::{archive, review};

/// A clip shows a route's last ten seconds.
const CLIP_FRAMES: u64 = 600;
const CLIP_EVERY: u32 = 4;
const CLIP_SCALE: u32 = 2;
/// How long the session outlives a process that is killed, and waits for room.
const PATIENCE_MS: u64 = 60_000;

/// Plays the route on the daemon, and leaves nothing there. The archive holds the ROM.
pub async fn record(exploration: &Exploration, route: &str, name: &str, path: &Path) -> Result<()> {
    let client = exploration.client();
    let limits = client.limits().await?;
    let recording = v1::RecordingOptions {
        name: name[..name.floor_char_boundary(256)].into(),
        max_frames: limits.max_recording_frames,
        max_execution_ms: limits.max_recording_seconds * 1_000,
        omit_pictures: true,
        ..Default::default()
    };
    let options = v1::SessionOptions {
        recording: Some(recording),
        ttl_ms: PATIENCE_MS.min(limits.max_ttl_seconds * 1_000),
        wait_ms: PATIENCE_MS.min(limits.wait_seconds * 1_000),
        ..Default::default()
    };
    let session = exploration.fork_with(route, &Setup { options, ..Setup::default() }).await?;
    let id = session.close().await?.recording_id;
    let downloaded = archive::download(client, &id, path).await;
    downloaded.and(client.delete_recording(&id, false).await)
}

/// Blocks. A GIF of the archive's end.
pub fn clip(archive: &Archive) -> Result<Vec<u8>> {
    let branch = archive.journal().branch(None).map_err(review::refusal)?;
    let from = branch.last_frame().saturating_sub(CLIP_FRAMES).max(branch.first_frame());
    let request = v1::ClipRecordingRequest {
        cuts: vec![v1::FrameRange { from_frame: Some(from), to_frame: None }],
        every: CLIP_EVERY,
        max_pictures: CLIP_FRAMES as u32,
        scale: CLIP_SCALE,
        ..Default::default()
    };
    Ok(review::clip(archive, None, &request)?.0)
}
