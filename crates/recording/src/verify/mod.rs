//! Proof by replay: every stretch between keyframes is played again, in parallel. It must give the
//! lines that the journal has, and end in the next keyframe field for field.

mod compare;
mod fault;
mod origin;
mod pieces;
mod rules;
mod survey;
mod verification;
mod verifier;

use std::sync::Arc;

use framestep_gameboy::Rom;
use framestep_monitor::ANALYSIS_VERSIONS;
use framestep_session::Session;
use framestep_types::Console;

pub use self::verification::{Intervention, TaskResult, Verdict, Verification};
use self::{
    fault::Fault,
    origin::{InheritedTask, check_origin},
    survey::Survey,
    verifier::Verifier,
};
use crate::{Archive, ArchiveError, ReplayError};

/// Without `rom`, the archive's own is used. `progress` hears of frames as they are proved, from
/// several threads; they add up to the journal's total.
pub fn verify(
    archive: &Archive,
    rom: Option<Arc<Rom>>,
    progress: &(dyn Fn(u64) + Sync),
) -> Verification {
    let of_first = match archive.journal().console() {
        Console::First => archive.clone(),
        Console::Second => rom.iter().cloned().fold(archive.turned(), Archive::with_rom),
    };
    let rom = rom.filter(|_| archive.journal().console() == Console::First);
    let views = [Some(of_first.clone()), archive.is_linked().then(|| of_first.turned())];
    let survey = |view: Archive| Ok((Survey::of(view.journal())?, view));
    let surveys: Result<Vec<_>, ArchiveError> = views.into_iter().flatten().map(survey).collect();
    let mut surveys = match surveys {
        Ok(surveys) => surveys,
        Err(error) => return error.into(),
    };
    let outcome = prove(&mut surveys, rom, progress);
    // A first state that cannot be read has failed the proof already.
    let ram_seed = of_first.ram_seed().ok().flatten();
    let interventions = Survey::interventions(surveys.into_iter().map(|(survey, _)| survey));
    Verification { ram_seed, ..Verification::of(of_first.journal(), interventions, outcome) }
}

/// Each console has a survey and a view of the archive. Gives the result of each one's task.
fn prove(
    surveys: &mut [(Survey, Archive)],
    rom: Option<Arc<Rom>>,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Vec<Option<TaskResult>>, Fault> {
    let archive = surveys[0].1.clone();
    let version = archive.journal().start().analysis_version;
    if !ANALYSIS_VERSIONS.contains(&version) {
        return Err(Fault::UnknownAnalysis(version));
    }
    let game = archive.game(rom)?;
    for (survey, view) in &mut *surveys {
        survey.note_start(view).map_err(ReplayError::from)?;
    }
    let first = check_origin(&archive, &game, surveys[0].0.stretches[0].keyframe)?;
    Verifier::new(&archive, &game, &surveys[0].0, progress).run()?;
    let result = |(survey, view): &mut (Survey, Archive)| {
        task_result(survey, view, &first.clone().of_console(view.journal().console()))
    };
    surveys.iter_mut().map(result).collect()
}

/// `None` unless all of the play that the score rests on was replayed.
fn task_result(
    survey: &mut Survey,
    archive: &Archive,
    first: &Session,
) -> Result<Option<TaskResult>, Fault> {
    let inherited =
        InheritedTask::of(first)?.filter(|task| task.is_untouched || survey.has_restore);
    let rules = survey.last_task.clone().or(inherited.map(|task| task.rules));
    if let Some(rules) = &rules {
        survey.note_watches_that_count(first, rules);
    }
    let result = |(rules, progress)| TaskResult { rules: Some(rules), progress };
    Ok(rules.zip(archive.journal().totals().progress).map(result))
}
