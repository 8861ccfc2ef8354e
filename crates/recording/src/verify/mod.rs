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

pub use self::verification::{Intervention, TaskResult, Verdict, Verification};
use self::{fault::Fault, origin::check_origin, survey::Survey, verifier::Verifier};
use crate::{Archive, Position, Replay, ReplayError};

/// Without `rom`, the archive's own is used. `progress` hears of frames as they are proved, from
/// several threads; they add up to the journal's total.
pub fn verify(
    archive: &Archive,
    rom: Option<Arc<Rom>>,
    progress: &(dyn Fn(u64) + Sync),
) -> Verification {
    let mut survey = match Survey::of(archive.journal()) {
        Ok(survey) => survey,
        Err(error) => return error.into(),
    };
    let outcome = prove(archive, rom, &mut survey, progress);
    // A first state that cannot be read has failed the proof already.
    let ram_seed = archive.ram_seed().ok().flatten();
    Verification { ram_seed, ..Verification::of(archive.journal(), survey.interventions, outcome) }
}

/// Gives the task's result, if all of the play that it rests on was replayed.
fn prove(
    archive: &Archive,
    rom: Option<Arc<Rom>>,
    survey: &mut Survey,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Option<TaskResult>, Fault> {
    let version = archive.journal().start().analysis_version;
    if !ANALYSIS_VERSIONS.contains(&version) {
        return Err(Fault::UnknownAnalysis(version));
    }
    let game = archive.game(rom)?;
    survey.note_start(archive).map_err(ReplayError::from)?;
    let first_task = check_origin(archive, &game, survey.stretches[0].keyframe)?;
    Verifier::new(archive, &game, survey, progress).run()?;

    let inherited = first_task.filter(|task| task.is_untouched || survey.has_restore);
    let rules = survey.last_task.clone().or(inherited.map(|task| task.rules));
    if let Some(rules) = &rules {
        let first = Replay::before(archive, &game, Position { entry: 0, offset: 0 })?;
        survey.note_watches_that_count(&first.into_session(), rules);
    }
    let result = |(rules, progress)| TaskResult { rules: Some(rules), progress };
    Ok(rules.zip(archive.journal().totals().progress).map(result))
}
