//! What backs a row: the archive, its replay on this machine, and a clip.

use framestep_client::{Client, v1};
use framestep_toolkit::error::session_has_ended;
use tokio::task::spawn_blocking;

use super::{
    Folder, Row, Run, Status,
    error::Result,
    folder::{ARCHIVE, CLIP, LOG, PICTURE, RunState},
    leaderboard::Ending,
    replay::{Expected, Replayed},
};
use crate::task_result;

/// A run longer than all its cuts together is shown as that many, evenly spread.
const CUTS: u64 = 6;
const CUT_FRAMES: u64 = 300;
const FRAMES_PER_PICTURE: u32 = 4;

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
    let request = v1::ExportRecordingRequest {
        recording_id: state.recording.clone(),
        with_rom,
        ..Default::default()
    };
    client.download_to(request, &folder.file(run, ARCHIVE)).await?;
    let ending = if recording.size >= recording.max_bytes {
        Ending::new(Status::RecordingFull, format!("at {} bytes", recording.size))
    } else {
        ending
    };

    let mut row = replayed_row(folder, run, state, ending, recording.chain_head).await;
    if row.verified && row.frames > 0 {
        let request = v1::ClipRecordingRequest {
            recording_id: state.recording.clone(),
            cuts: cuts(run.start.origin.task_frame(), row.frames),
            every: FRAMES_PER_PICTURE,
            ..Default::default()
        };
        // The score stands without a clip, which a daemon's limits may forbid.
        let _optional = client.download_to(request, &folder.file(run, CLIP)).await;
        row.clip = folder.link(run, CLIP);
    }
    Ok(row)
}

/// The row of a run that an earlier call proved. Anyone may have edited the folder since, so `noted`
/// only says which archive to expect and why the agent stopped.
pub async fn prove_again(folder: &Folder, run: &Run<'_>, state: &RunState, noted: &Row) -> Row {
    let status = if noted.status == Status::Unfinished { Status::Exited } else { noted.status };
    let ending = Ending::new(status, &noted.detail);
    replayed_row(folder, run, state, ending, noted.chain_head.clone().unwrap_or_default()).await
}

async fn replayed_row(
    folder: &Folder,
    run: &Run<'_>,
    state: &RunState,
    ending: Ending,
    chain_head: String,
) -> Row {
    let expected = Expected::of(run, chain_head.clone());
    let path = folder.file(run, ARCHIVE);
    let row = match task_result(spawn_blocking(move || expected.replay(&path))).await {
        Ok(replayed) => Row {
            score: Some(replayed.progress.score),
            total_reward: replayed.progress.total_reward,
            frames: replayed.progress.frames_used,
            verified: true,
            curve: replayed.curve.clone(),
            clip: folder.link(run, CLIP),
            ..state.to_row(run, ending_of(run, &replayed, ending))
        },
        Err(doubt) => Row { doubt: Some(doubt), ..state.to_row(run, ending) },
    };
    Row {
        chain_head: Some(chain_head),
        archive: folder.link(run, ARCHIVE),
        picture: folder.link(run, PICTURE),
        log: folder.link(run, LOG),
        ..row
    }
}

/// Only the replay can say that the task is over.
fn ending_of(run: &Run<'_>, Replayed { progress, .. }: &Replayed, noted: Ending) -> Ending {
    if progress.done {
        Ending::new(Status::Done, "")
    } else if progress.frames_used >= run.task.rules.frame_budget {
        Ending::new(Status::BudgetSpent, "")
    } else if matches!(noted.status, Status::Done | Status::BudgetSpent) {
        Ending::new(Status::Exited, "its run.json claims more than its archive shows")
    } else {
        noted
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
