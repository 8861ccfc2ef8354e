//! What a failure leaves behind: the archive, pictures, the playtest report and the trace viewer.

use std::{collections::BTreeSet, fs, path::Path};

use framestep_client::{Result, write_atomically};
use framestep_monitor::{FrameEnd, FrameLoad, MachineMemory};
use framestep_recording::{Archive, Replay, ReplayError};
use framestep_session::complete;
use framestep_web::{data_url, trace_viewer};
use serde_json::{Value, json};

use super::{
    budget::Measurements,
    record::{CaseRecord, Observation, StepRecord},
};
use crate::scenario::{Problem, suite::Case, with_slashes};

/// Each file's key in the results, and its name.
const ARCHIVE: (&str, &str) = ("archive", "run.fsrec");
const REPORT: (&str, &str) = ("report", "report.html");
const COMPARISON: (&str, &str) = ("comparison", "comparison.html");
const ACTUAL: (&str, &str) = ("actual", "actual.png");
const DIFF: (&str, &str) = ("diff", "diff.png");
const TRACE: (&str, &str) = ("trace", "trace.html");
/// The film strip has about two pictures a second, and at most this many besides the steps' own.
const FILM_PICTURES: u64 = 120;
const FILM_INTERVAL: u64 = 30;

/// Removes an earlier run's evidence, and nothing else.
pub fn clear(folder: &Path) {
    // Mostly there is none, and what cannot be removed is found when it is written.
    [ARCHIVE, REPORT, COMPARISON, ACTUAL, DIFF, TRACE]
        .iter()
        .for_each(|(_, name)| _ = fs::remove_file(folder.join(name)));
    _ = fs::remove_dir(folder);
}

pub fn write(
    case: &Case,
    folder: &Path,
    archive: &[u8],
    measured: &Measurements,
    played: &mut CaseRecord,
) -> Result<()> {
    clear(folder);
    let mut files = vec![(ARCHIVE, archive.to_vec()), (REPORT, measured.report.html().into())];
    files.extend(
        measured.comparison.iter().map(|comparison| (COMPARISON, comparison.html().into())),
    );
    let frame =
        played.problems.iter().find_map(|problem| problem.frame).unwrap_or(played.now.frame);
    let film = film(case, &measured.archive, played).unwrap_or_default();
    if !played.problems.is_empty() {
        // A screenshot's own picture goes with its diff. Otherwise it is the frame that is blamed.
        let blamed = film.iter().find(|shot| shot.frame == frame && frame != played.now.frame);
        let blamed = blamed.unwrap_or(&played.now);
        files.push((ACTUAL, played.actual.as_ref().unwrap_or(&blamed.png).to_vec()));
    }
    files.extend(played.problems.iter().find_map(|problem| Some((DIFF, problem.diff.clone()?))));

    let archive_path = with_slashes(&folder.join(ARCHIVE.1));
    let is_option = if archive_path.starts_with('-') { "./" } else { "" };
    let quoted = shlex::try_quote(&archive_path).unwrap_or_default();
    // A page plays one console, so a linked run is looked at and not played.
    let open = match case.scenario.link {
        None => format!("framestep open {is_option}{quoted} --frame "),
        Some(_) => format!("framestep review {is_option}{quoted} --frames .."),
    };
    played.open = Some(format!("{open}{frame}"));

    let mut runs: Vec<_> = played.lineage().collect();
    runs.reverse();
    let trace = json!({
        "name": case.scenario.name,
        "model": case.model,
        "passed": played.problems.is_empty(),
        "files": files.iter().map(|((_, name), _)| name).collect::<Vec<_>>(),
        "open": open,
        "first_frame": played.start.frame,
        "load": measured.playtest.load.iter().copied().map(signed_milliseconds).collect::<Vec<_>>(),
        "sections": measured.report.sections.iter().map(|section| json!({"label": section.label, "frame": section.frame})).collect::<Vec<_>>(),
        "film": film.iter().map(moment).collect::<Vec<_>>(),
        "start": moment(&runs[0].start),
        "steps": runs.iter().flat_map(|run| &run.steps).map(step).collect::<Vec<_>>(),
    });
    files.push((TRACE, trace_viewer(&trace).into()));

    for ((key, name), bytes) in files {
        write_atomically(folder.join(name), &bytes)?;
        played.files.insert(key, with_slashes(&folder.join(name)));
    }
    Ok(())
}

/// Drawn by replay, so that scenarios that pass pay nothing for it. Where this release cannot replay
/// the daemon's recording, the viewer still has each step's last picture.
fn film(
    case: &Case,
    archive: &Archive,
    played: &CaseRecord,
) -> Result<Vec<Observation>, ReplayError> {
    let (game, branch) = (archive.game(None)?, archive.journal().branch(None)?);
    let (first, last) = (branch.first_frame(), branch.last_frame());
    let interval = (last - first).div_ceil(FILM_PICTURES).max(FILM_INTERVAL);
    let blamed = played.problems.iter().filter_map(|problem| problem.frame);
    let frames: BTreeSet<_> =
        (first + interval..last).step_by(interval as usize).chain(blamed).collect();
    let mut replay = Replay::before(archive, &game, branch.position(first)?)?;
    let draw = |frame| {
        complete(replay.seek(branch.position(frame)?))?;
        let machine = replay.session().machine();
        let read = |name: &String| {
            let variable = game.symbols.variable(name).ok()?;
            Some((name.clone(), variable.json(&MachineMemory::of(machine))))
        };
        Ok(Observation {
            frame,
            png: framestep_media::png(machine.screen(), 1).into(),
            variables: case.scenario.shown.iter().filter_map(read).collect(),
        })
    };
    frames.into_iter().map(draw).collect()
}

fn signed_milliseconds(load: FrameLoad) -> f64 {
    let milliseconds = (load.busy_ms() * 10.0).round() / 10.0;
    if load.end() == FrameEnd::Dropped { -milliseconds.max(0.1) } else { milliseconds }
}

fn moment(Observation { frame, png, variables }: &Observation) -> Value {
    json!({"frame": frame, "picture": data_url(png), "variables": variables})
}

fn step(step: &StepRecord) -> Value {
    let failure = |problem: &Problem| json!({"message": problem.message, "facts": problem.facts, "sentence": problem.explanation.sentence, "explanation": problem.explanation.text, "frame": problem.frame, "picture": problem.diff.as_deref().map(data_url)});
    let status = match (step.ran, step.problems.is_empty()) {
        (false, _) => "skipped",
        (true, true) => "passed",
        (true, false) => "failed",
    };
    json!({
        "file": step.place.file,
        "line": step.place.line,
        "text": step.text,
        "status": status,
        "inputs": step.inputs,
        "events": step.events,
        "more_events": step.more_events,
        "after": step.after.as_ref().map(moment),
        "failures": step.problems.iter().map(failure).collect::<Vec<_>>(),
    })
}
