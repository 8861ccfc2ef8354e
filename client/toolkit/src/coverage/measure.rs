//! Finds what a run reached, by playing all of it again.

use framestep_client::{Result, v1};

use super::measured::{Coverage, unite};
use crate::debug::Investigation;

/// Covers every branch, unless the investigation is of one. Also gives what the user should know.
pub async fn measure(run: &Investigation) -> Result<(Coverage, Vec<String>)> {
    replay(run, true).await
}

/// The same for a caller that has the game, and so its outline.
pub async fn measure_ran(run: &Investigation) -> Result<v1::Coverage> {
    Ok(replay(run, false).await?.0.ran)
}

async fn replay(run: &Investigation, mut with_outline: bool) -> Result<(Coverage, Vec<String>)> {
    let mut coverage = Coverage::default();
    let mut starts = Vec::new();
    let mut has_crashed = false;
    for branch in run.branches().await? {
        let mut request = v1::MeasureCoverageRequest { with_outline, ..Default::default() };
        with_outline = false;
        loop {
            let reply = run.ask_branch(branch, request.clone()).await?;
            let searched = reply.searched.unwrap_or_default();
            if request.frames.is_none() {
                starts.push((!searched.from_power_on).then_some(searched.from_frame));
            }
            unite(&mut coverage.ran, &reply.coverage.unwrap_or_default());
            coverage.outline = reply.outline.unwrap_or(coverage.outline);
            if !reply.has_later_frames {
                has_crashed |= reply.ends_crashed;
                break;
            }
            request = v1::MeasureCoverageRequest {
                frames: Some(v1::FrameRange {
                    from_frame: Some(searched.to_frame),
                    to_frame: None,
                }),
                starts_crashed: reply.ends_crashed,
                ..Default::default()
            };
        }
    }
    let late = starts.into_iter().min().flatten().map(|frame| {
        format!("the play is known from frame {frame} on, and what ran before is not counted")
    });
    let crashed = "the game crashed, and nothing is counted from the frame in which it did";
    Ok((coverage, late.into_iter().chain(has_crashed.then(|| crashed.into())).collect()))
}
