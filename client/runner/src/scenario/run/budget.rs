//! Holds a scenario's recording to its budget.

use std::{io::Cursor, path::Path};

use framestep_client::{Error, Reason, Result, v1, write_atomically};
use framestep_monitor::FrameEnd;
use framestep_recording::{Archive, MAX_ARCHIVE_BYTES};
use framestep_report::{Comparison, Metric, Options, Playtest, Report, Verdict};
use framestep_toolkit::text::{count, level, list, location};

use super::{
    counts::kind_of,
    record::{CaseRecord, StepRecord},
};
use crate::scenario::{Explanation, Place, Problem, model::Budget, suite::Case, with_slashes};

const NAMED_FUNCTIONS: usize = 3;
const NAMED_METRICS: usize = 4;

/// What was measured, for the evidence.
pub struct Measurements {
    pub archive: Archive,
    pub playtest: Playtest,
    pub report: Report,
    pub comparison: Option<Comparison>,
}

fn unusable(error: impl std::fmt::Display) -> Error {
    let message = format!("the daemon's recording cannot be measured: {error}");
    Error::invalid(Reason::InvalidFile, message)
}

/// Adds what is over budget to `played`, as a last step.
pub fn judge(
    case: &Case,
    file: &[u8],
    played: &mut CaseRecord,
    update: bool,
) -> Result<Measurements> {
    let budget = &case.scenario.budget;
    let finished = played.problems.is_empty();
    let archive =
        Archive::from_zip(Cursor::new(file.to_vec()), MAX_ARCHIVE_BYTES).map_err(unusable)?;
    let playtest = Playtest::read(archive.journal(), None).map_err(unusable)?;
    let report = Report::of(&archive, None, &Options::default()).map_err(unusable)?;
    let mut measured =
        Measurements { archive: archive.clone(), playtest, report, comparison: None };

    let error =
        errors(played, &played.runtime_errors, &budget.runtime_errors, &played.error_explanation)
            .filter(|_| !played.has_only_crashed());
    let error_frame = error.as_ref().and_then(|error| error.frame);
    let mut over = Vec::from_iter(error);
    if let Some(limit) = &budget.runtime_warnings {
        over.extend(errors(played, &played.runtime_warnings, limit, &played.warning_explanation));
    }
    over.extend(dropped_frames(&measured, budget));
    if finished {
        over.extend(unvisited_sections(&measured.report, budget));
    }
    match budget.baseline_for(case.model).filter(|_| finished) {
        Some((_, path)) if update && over.is_empty() => {
            played.updated.extend(write_baseline(&archive, &path)?)
        }
        Some((place, path)) if !update => over.extend(regression(&mut measured, place, &path)),
        _ => {}
    }
    if budget.is_stated() || !over.is_empty() {
        let ran = finished || !over.is_empty();
        let step = StepRecord {
            place: budget.place.clone(),
            text: "budget".into(),
            ran,
            problems: over.clone(),
            ..StepRecord::default()
        };
        played.steps.push(step);
    }
    played.problems.extend(over);
    // An error before a step failed is the likelier cause, so it is told first and reopened.
    if !finished && error_frame.is_some_and(|frame| frame < played.now.frame) {
        played.problems.swap(0, 1);
    }
    // The errors on the way to a crash are of the same fault, which is told once.
    if let [first, second, ..] = &mut played.problems[..]
        && !first.explanation.sentence.is_empty()
        && first.explanation.sentence == second.explanation.sentence
    {
        second.explanation.text.clear();
    }
    Ok(measured)
}

fn errors(
    played: &CaseRecord,
    counted: &v1::ErrorCount,
    (place, most): &(Place, u64),
    explanation: &Explanation,
) -> Option<Problem> {
    let total = counted.count;
    let first = counted.first.as_ref().filter(|_| total > *most)?;
    // With no line that states the limit, the step that was playing is to blame.
    let playing = played
        .steps
        .iter()
        .find(|step| step.after.as_ref().is_some_and(|after| after.frame >= first.first_frame));
    let place = playing.filter(|_| place.line == 0).map_or(place, |step| &step.place);
    let noun = format!("runtime {}", level(first));
    let problem = place.problem(format!("the game made {}", count(total, &noun)));
    let problem = problem.fact("expected", format!("at most {most}")).fact("actual", total);
    let problem = problem.fact("first", described(first)).at_frame(first.first_frame);
    Some(*problem.explained(explanation.clone()))
}

fn described(error: &v1::RuntimeError) -> String {
    let what = kind_of(&error.kind).map_or(&*error.kind, |kind| kind.explanation());
    format!("{what} at {}", location(error.location.as_ref()))
}

/// Counts display frames where they fall. The report gives a whole game frame to the section in which
/// it began, so by its figures a hang that began earlier would cost a section nothing.
fn dropped_frames(
    Measurements { playtest, report, .. }: &Measurements,
    budget: &Budget,
) -> Option<Problem> {
    let (place, most) = budget.dropped_frames.as_ref()?;
    let (mut total, mut first, mut shares) = (0, None, Vec::new());
    for section in &report.sections {
        if !budget.sections.is_empty()
            && budget.sections.iter().all(|(_, name)| *name != section.label)
        {
            continue;
        }
        let was_dropped = |frame: &u64| {
            let index = frame.checked_sub(playtest.run.first_frame + 1);
            index
                .and_then(|index| playtest.load.get(index as usize))
                .is_some_and(|load| load.end() == FrameEnd::Dropped)
        };
        let dropped = (section.frame..section.frame + section.display_frames).filter(was_dropped);
        let share = dropped.clone().count() as u64;
        total += share;
        first = first.or(dropped.min());
        shares.extend((share > 0).then(|| format!("{share} in {}", section.label)));
    }
    let problem = place
        .problem(format!("the game dropped {}", count(total, "frame")))
        .fact("expected", format!("at most {most}"))
        .fact("actual", total)
        .fact("where", shares.join(", "))
        .fact("ran long", slowest_functions(report));
    (total > *most).then_some(Problem { frame: first, ..*problem })
}

fn slowest_functions(report: &Report) -> String {
    list(report.functions.iter().take(NAMED_FUNCTIONS).map(|function| &function.name))
}

/// A budget on a misspelt section would hold for ever.
fn unvisited_sections(report: &Report, budget: &Budget) -> Vec<Problem> {
    let visited: Vec<_> = report.sections.iter().map(|section| &*section.label).collect();
    let unvisited = budget.sections.iter().filter(|(_, name)| !visited.contains(&&**name));
    unvisited
        .map(|(place, name)| {
            *place
                .problem(format!("no section was named {name:?}"))
                .fact("seen", visited.join(", "))
        })
        .collect()
}

fn regression(measured: &mut Measurements, place: &Place, path: &Path) -> Option<Problem> {
    let read = || -> Result<_, Box<dyn std::error::Error>> {
        let baseline = Archive::open(path)?;
        let playtest = Playtest::read(baseline.journal(), None)?;
        Ok(Report::of_playtest(playtest, &Options::default())?)
    };
    let comparison = match read() {
        Ok(before) => {
            measured.comparison.insert(Comparison::between(before, measured.report.clone()))
        }
        Err(error) => return Some(*place.problem(format!("{}: {error}", path.display()))),
    };
    let mut sections: Vec<_> = comparison.sections.iter().collect();
    sections.retain(|section| section.verdict == Verdict::Regressed);
    let is_worse = |metric: &&Metric| metric.verdict == Verdict::Regressed;
    let mut worse: Vec<_> =
        comparison.metrics.iter().filter(is_worse).take(NAMED_METRICS).collect();
    if let ([], Some(section)) = (&worse[..], sections.first()) {
        worse.extend(section.metrics.iter().filter(is_worse).take(NAMED_METRICS));
    }
    let figure = |name: &str, value: f64| format!("{name} {}", (value * 100.0).round() / 100.0);
    let problem = place
        .problem(format!("the game runs worse than in {}", with_slashes(path)))
        .fact("expected", list(worse.iter().map(|metric| figure(&metric.name, metric.before))))
        .fact("actual", list(worse.iter().map(|metric| figure(&metric.name, metric.after))))
        .fact("where", list(sections.iter().map(|section| &section.label)))
        .fact("ran long", slowest_functions(&measured.report))
        .fact("note", comparison.warnings.join(" "));
    comparison.regressed().then_some(*problem)
}

/// Gives the path, unless it holds this very run already.
fn write_baseline(archive: &Archive, path: &Path) -> Result<Option<String>> {
    if Archive::open(path)
        .is_ok_and(|old| old.journal().totals().head == archive.journal().totals().head)
    {
        return Ok(None);
    }
    let mut file = Cursor::new(Vec::new());
    archive.write_zip(&mut file, false).map_err(unusable)?;
    write_atomically(path, file.get_ref())?;
    Ok(Some(with_slashes(path)))
}
