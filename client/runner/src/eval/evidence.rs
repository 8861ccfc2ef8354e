//! What backs a row: the archive, its replay on this machine, and a clip.

use std::path::Path;

use framestep_client::{Client, v1};
use framestep_toolkit::{error::session_has_ended, game::Cartridge};
use tokio::task::spawn_blocking;

use super::{
    Evaluation, Row, Run, Status,
    error::Result,
    folder::{ARCHIVE, CLIP, RunState},
    replay::{Doubt, replay_row},
    row::Ending,
};
use crate::task_result;

/// A run longer than all its cuts together is shown as that many, evenly spread.
const CUTS: u64 = 6;
const CUT_FRAMES: u64 = 300;
const FRAMES_PER_PICTURE: u32 = 4;

/// Seals the run's recording and replays its archive. Safe to repeat.
pub async fn prove(
    client: &Client,
    evaluation: &Evaluation,
    results: &Path,
    run: &Run<'_>,
    state: &RunState,
    ending: Ending,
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
        with_rom: evaluation.archive_rom,
        ..Default::default()
    };
    client.download_to(request, &run.host().file(results, ARCHIVE)).await?;
    let ending = if recording.size >= recording.max_bytes {
        Ending::new(Status::RecordingFull, format!("at {} bytes", recording.size))
    } else {
        ending
    };

    let noted = Row { chain_head: Some(recording.chain_head), ..state.to_row(run, ending) };
    let mut row = replay(results, run, &noted, evaluation.cartridges(run)).await.0;
    if row.verified && row.frames > 0 {
        let request = v1::ClipRecordingRequest {
            recording_id: state.recording.clone(),
            cuts: cuts(evaluation.task_frame(run), row.frames),
            every: FRAMES_PER_PICTURE,
            ..Default::default()
        };
        // The score stands without a clip, which a daemon's limits may forbid.
        let _optional =
            client.on_console(run.console()).download_to(request, &run.file(results, CLIP)).await;
        row.clip = run.link(results, CLIP);
    }
    Ok(row)
}

/// [`replay_row`], on a thread of its own.
pub async fn replay(
    results: &Path,
    run: &Run<'_>,
    noted: &Row,
    roms: Vec<Cartridge>,
) -> (Row, Option<Doubt>) {
    let (results, noted, seed) = (results.to_owned(), noted.clone(), run.seed);
    let (agent, rules, start) = (run.agent.to_owned(), run.rules.clone(), run.start.clone());
    let against = run.against.map(|(rival, console)| (rival.to_owned(), console));
    task_result(spawn_blocking(move || {
        let against = against.as_ref().map(|(rival, console)| (&**rival, *console));
        let run = Run { agent: &agent, rules: &rules, start: &start, seed, against };
        replay_row(&results, &run, &noted, &roms)
    }))
    .await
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
