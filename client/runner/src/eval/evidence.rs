//! What backs a row: the archive, its replay on this machine, and a clip.

use std::path::Path;

use framestep_client::{Client, Rom, v1};
use framestep_recording::{Archive, Verdict, Verification};
use framestep_toolkit::{error::session_has_ended, game::cartridge};
use tokio::task::spawn_blocking;

use super::{
    Folder, Row, Run, Status,
    error::Result,
    folder::{ARCHIVE, CLIP, LOG, PICTURE, RunState},
    leaderboard::Ending,
};
use crate::task_result;

/// A run longer than all its cuts together is shown as that many, evenly spread.
const CUTS: u64 = 6;
const CUT_FRAMES: u64 = 300;
const FRAMES_PER_PICTURE: u32 = 4;
const CURVE_POINTS: u64 = 48;

/// Seals the run's recording and replays its archive. Safe to repeat.
pub async fn prove(
    client: &Client,
    folder: &Folder,
    run: &Run<'_>,
    state: &RunState,
    ending: Ending,
    with_rom: bool,
) -> Result<Row> {
    let session = state.session.as_deref().unwrap_or_default();
    if let Err(error) = client.close(session).await
        && !session_has_ended(&error)
    {
        return Err(error.into());
    }
    let recording = client.recording(&state.recording).await?;
    let path = folder.file(run, ARCHIVE);
    let request = v1::ExportRecordingRequest {
        recording_id: state.recording.clone(),
        with_rom,
        ..Default::default()
    };
    client.download_to(request, &path).await?;

    let rom = run.task.rom.clone();
    let Replayed { verification, curve, last_frame } =
        task_result(spawn_blocking(move || replay(&path, &rom))).await;
    let claimed = recording.task.unwrap_or_default();
    let full = recording.size >= recording.max_bytes
        && !matches!(ending.status, Status::Done | Status::BudgetSpent);
    let ending = if full {
        Ending::new(Status::RecordingFull, format!("at {} bytes", recording.size))
    } else {
        ending
    };

    let in_folder = |name| Some(format!("{}/{name}", run.folder()));
    let doubt = doubt(&verification, &claimed);
    let mut row = Row {
        score: Some(claimed.score),
        total_reward: claimed.total_reward,
        frames: claimed.frames_used,
        verified: doubt.is_none(),
        doubt,
        chain_head: Some(recording.chain_head),
        curve,
        archive: in_folder(ARCHIVE),
        picture: in_folder(PICTURE),
        log: in_folder(LOG).filter(|_| state.attempts > 0),
        ..state.to_row(run, ending)
    };
    if row.verified && claimed.frames_used > 0 {
        let request = v1::ClipRecordingRequest {
            recording_id: state.recording.clone(),
            cuts: cuts(last_frame - claimed.frames_used, claimed.frames_used),
            every: FRAMES_PER_PICTURE,
            ..Default::default()
        };
        // The score stands without a clip, which a daemon's limits may forbid.
        row.clip =
            client.download_to(request, &folder.file(run, CLIP)).await.ok().and(in_folder(CLIP));
    }
    Ok(row)
}

#[derive(Default)]
struct Replayed {
    verification: Verification,
    curve: Vec<(u64, f64)>,
    last_frame: u64,
}

fn replay(path: &Path, rom: &Rom) -> Replayed {
    let archive = match Archive::open(path) {
        Ok(archive) => archive,
        Err(error) => return Replayed { verification: error.into(), ..Replayed::default() },
    };
    let rom = cartridge(rom).ok();
    let lines = archive.journal().lines();
    let progress = lines.iter().filter_map(|line| line.entry.progress);
    let mut curve: Vec<_> = progress.map(|at| (at.frames_used, at.score)).collect();
    let end = curve.last().copied();
    let spacing = end.map_or(1, |(frames, _)| frames.div_ceil(CURVE_POINTS).max(1));
    curve.dedup_by_key(|(frames, _)| *frames / spacing);
    curve.extend(end.filter(|end| curve.last() != Some(end)));
    let last_frame = lines.last().map_or(0, |line| line.entry.frame);
    Replayed {
        verification: framestep_recording::verify(&archive, rom, &|_| ()),
        curve,
        last_frame,
    }
}

/// Why the score that the daemon gave cannot be relied on.
fn doubt(verification: &Verification, claimed: &v1::TaskProgress) -> Option<String> {
    let replayed =
        verification.task.as_ref().map(|task| (task.progress.score, task.progress.frames_used));
    if verification.result != Verdict::Verified {
        verification.reason.clone().or_else(|| Some("the replay failed".into()))
    } else if verification.not_compared.contains(&"score") {
        Some("the daemon is of a release that computes scores differently".into())
    } else if let Some(first) = verification.interventions.first() {
        Some(format!("a {} at frame {} did not come through the buttons", first.op, first.frame))
    } else {
        (replayed != Some((claimed.score, claimed.frames_used)))
            .then(|| "the replay gives another score".into())
    }
}

fn cuts(first: u64, frames: u64) -> Vec<v1::FrameRange> {
    let cut = |from, length| v1::FrameRange {
        from_frame: Some(first + from),
        to_frame: Some(first + from + length),
    };
    if frames <= CUTS * CUT_FRAMES {
        return vec![cut(0, frames)];
    }
    (0..CUTS).map(|index| cut(index * (frames - CUT_FRAMES) / (CUTS - 1), CUT_FRAMES)).collect()
}
