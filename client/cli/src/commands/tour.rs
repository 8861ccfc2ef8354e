//! The rest of the demo: a fork, a recording that is proved, and a slowdown that is caught.

use std::path::{Path, PathBuf};

use framestep_client::{Boot, Client, Error, Reason, SymbolFile, write_atomically};
use framestep_demo::{Build, HEALTHY, SLOW, WINNING_ROUTE};
use framestep_recording::{Archive, Verdict};
use framestep_report::{Comparison, Options, Report};
use framestep_toolkit::archive;
use serde_json::Value;

use crate::prelude::*;

const TO_THE_THORNS: &str = "start:2 right:84";
const CHOICES: [(&str, &str); 2] = [("jumps", "right+a:8 right:32"), ("walks on", "right:40")];

/// One section of the tour, for people and as JSON.
pub struct Section {
    pub text: String,
    pub json: Value,
}

pub fn boot(build: Build) -> Boot {
    Boot::new(build.rom)
        .symbols(SymbolFile::new("radish-run.noi", build.noi))
        .symbols(SymbolFile::new("radish-run.cdb", build.cdb))
}

pub async fn fork(owner: &Client) -> Result<Section> {
    let session = owner.run(boot(HEALTHY)).await?;
    session.step(TO_THE_THORNS).await?;
    let checkpoint = session.save_checkpoint("before the thorns").await?;
    let forks = owner.fork(&checkpoint.checkpoint_id, CHOICES.len() as u32).await;
    owner.delete_checkpoint(&checkpoint.checkpoint_id, false).await?;
    let mut told = vec![format!(
        "A checkpoint at frame {}, just before the thorns, is forked:",
        checkpoint.frame
    )];
    let mut futures = Vec::new();
    for (fork, (choice, inputs)) in forks?.iter().zip(CHOICES) {
        fork.step(inputs).await?;
        let lives = fork.variable("lives").await?.unsigned_value();
        told.push(format!("  one {choice} and has {lives} lives"));
        futures.push(json!({"session": fork.id(), "inputs": inputs, "lives": lives}));
    }
    Ok(Section { text: lines(told), json: json!({"forks": futures}) })
}

/// Plays the winning route on a build, and moves the recording from the daemon to `archive`.
async fn record(
    owner: &Client,
    build: Build,
    archive: &Path,
    clip: Option<&Path>,
) -> Result<Archive> {
    let options =
        v1::RecordingOptions { name: format!("{} build", build.name), ..Default::default() };
    let session = owner.run(boot(build).record_with(options)).await?;
    let recording_id = session.step(WINNING_ROUTE).await?.moment().recording_id.clone();
    session.close().await?;
    write_atomically(archive, &owner.export_recording(&recording_id, true).await?)?;
    if let Some(clip) = clip {
        let request = v1::ClipRecordingRequest {
            recording_id: recording_id.clone(),
            scale: 2,
            ..Default::default()
        };
        owner.download_to(request, clip).await?;
    }
    owner.delete_recording(&recording_id, false).await?;
    Ok(archive::read(archive)?)
}

/// The section, and the pages that it wrote.
pub async fn evidence(
    owner: &Client,
    out: &Path,
) -> Result<(Section, [(PathBuf, &'static str); 3])> {
    let [healthy, slow, clip, report, compare] =
        ["healthy.fsrec", "slow.fsrec", "winner.gif", "report.html", "compare.html"]
            .map(|name| out.join(name));
    let (before, after) = tokio::try_join!(
        record(owner, HEALTHY, &healthy, Some(&clip)),
        record(owner, SLOW, &slow, None)
    )?;

    let verification = framestep_recording::verify(&before, None, &|_| ());
    if verification.result != Verdict::Verified {
        return Err(Failure::new(Exit::CHECK_FAILED, "not_verified", verification));
    }
    let report_on = |archive, path| {
        Report::of(archive, None, &Options::default())
            .map_err(|error| Error::in_file(Reason::InvalidFile, path, error))
    };
    let (earlier, later) = (report_on(&before, &healthy)?, report_on(&after, &slow)?);
    let dropped = [&earlier, &later].map(|report| report.frames.dropped);
    let findings = later
        .findings
        .iter()
        .filter(|finding| ["dropped_frames", "slow_function"].contains(&finding.code));
    let findings = lines(findings.take(2).map(|finding| format!("  {}", finding.title)));
    write_atomically(&report, later.html().as_bytes())?;
    let comparison = Comparison::between(earlier, later);
    write_atomically(&compare, comparison.html().as_bytes())?;

    let text = format!(
        "The winning route is recorded in {}, and verified: all {} frames replay bit for bit.\n\n\
         The same route on a slower build: {}, from {} dropped frames to {}.\n{findings}",
        healthy.display(),
        verification.frames,
        comparison.verdict.name(),
        dropped[0],
        dropped[1],
    );
    let json = json!({
        "archive": healthy.to_string_lossy(),
        "verification": verification.result,
        "comparison": comparison.verdict,
        "slow_function": comparison.functions.first().map(|function| &function.name),
    });
    let pages = [
        (report, "where the slow build loses its time"),
        (compare, "the two builds side by side"),
        (clip, "the winning run"),
    ];
    Ok((Section { text, json }, pages))
}
