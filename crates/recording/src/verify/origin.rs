//! The first line and its keyframe.

use std::collections::HashSet;

use framestep_gameboy::{Boot, Startup};
use framestep_session::{Action, Command, Game, Origin, Session, TaskSpec, complete};
use framestep_types::ContentHash;

use super::compare::{check_line, state_differences};
use crate::{
    Archive, Part, ReplayError, Totals,
    replay::{differs, refused},
};

/// A task that was running when the recording started.
pub(super) struct InheritedTask {
    pub rules: TaskSpec,
    /// It is as it would be had it just begun, so its score owes nothing to unrecorded play.
    pub is_untouched: bool,
}

/// Starts the recording again, from power-on if it claims that and else from its own first state.
/// That must give the first keyframe exactly.
pub(super) fn check_origin(
    archive: &Archive,
    game: &Game,
    keyframe: ContentHash,
) -> Result<Option<InheritedTask>, ReplayError> {
    let start = archive.journal().start();
    let stored = archive.state(keyframe)?;
    let refusal = |error| refused(0, error);
    let mut session = Session::resume(game, &stored).map_err(refusal)?;
    if let Origin::PowerOn { save, clock_seconds } = start.origin {
        let save = save.map(|hash| archive.read(Part::Save(hash))).transpose()?;
        let boot = Boot { model: start.model, save: save.as_deref(), clock_seconds };
        let watches = session.watches().into();
        let machine = &stored.machine;
        let startup = Startup { ram_seed: machine.ram_seed(), framing: machine.framing() };
        session = Session::boot_with(game, boot, startup, watches).map_err(refusal)?;
    }
    let note = Action::Start(Box::new(start.clone()));
    let command = Command::Playtest { config: Some(start.playtest.clone()), note };
    let started = complete(session.execute(command, |_| None)).map_err(refusal)?;

    let keyframe = started.session.keyframe();
    let mut fields = state_differences(archive, &stored, &keyframe);
    if session.machine().model() != start.model {
        fields.push("model");
    }
    // An empty title claims nothing.
    if !start.title.is_empty() && game.rom.info().title != start.title {
        fields.push("title");
    }
    differs(0, stored.frame, fields)?;
    let line = archive.journal().line(0)?;
    check_line(0, &line, started.entry, &Totals::default(), &mut HashSet::new())?;

    let Some((rules, _)) = started.session.task() else { return Ok(None) };
    let begun = complete(started.session.execute(Command::BeginTask(rules.clone()), |_| None));
    let is_untouched = begun.map_err(refusal)?.session.keyframe() == keyframe;
    Ok(Some(InheritedTask { rules: rules.clone(), is_untouched }))
}
