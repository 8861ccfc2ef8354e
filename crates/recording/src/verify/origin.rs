//! The first line and its keyframe.

use std::collections::HashSet;

use framestep_gameboy::{Boot, Startup};
use framestep_session::{Action, Command, Game, Origin, Session, Start, TaskSpec, complete};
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
/// That must give the first keyframe exactly. Gives the session then.
pub(super) fn check_origin(
    archive: &Archive,
    game: &Game,
    keyframe: ContentHash,
) -> Result<Session, ReplayError> {
    let start = archive.journal().start();
    let stored = archive.state(keyframe)?;
    let refusal = |error| refused(0, error);
    let resumed = archive.session_at(game, keyframe, 0)?;
    let is_power_on = |start: &Start| start.origin != Origin::State;
    let mut session = resumed.clone();
    if start.consoles().any(is_power_on) {
        session = power_on(archive, start, &resumed)?;
        if let Some((start, resumed)) = start.partner.as_ref().zip(resumed.partner()) {
            session = session.linked(power_on(archive, start, resumed)?).map_err(refusal)?;
        }
    }
    let note = Action::Start(Box::new(start.clone()));
    let command = Command::Playtest { config: Some(start.playtest.clone()), note };
    let started = complete(session.execute(command, |_| None)).map_err(refusal)?;

    let mut fields = state_differences(archive, &stored, &started.session.keyframe());
    for (start, session) in start.consoles().zip(session.consoles()) {
        if session.machine().model() != start.model {
            fields.push("model");
        }
        // An empty title claims nothing.
        if !start.title.is_empty() && session.machine().rom().info().title != start.title {
            fields.push("title");
        }
    }
    differs(0, stored.frame, fields)?;
    let line = archive.journal().line(0)?;
    check_line(0, &line, started.entry, &Totals::default(), &mut HashSet::new())?;
    Ok(started.session)
}

/// One console as its start says that it was switched on. `stored` has the rest of its settings.
fn power_on(archive: &Archive, start: &Start, stored: &Session) -> Result<Session, ReplayError> {
    let Origin::PowerOn { save, clock_seconds } = start.origin else {
        return Err(refused(0, "only one of its consoles starts from power-on"));
    };
    let save = save.map(|hash| archive.read(Part::Save(hash))).transpose()?;
    let boot = Boot { model: start.model, save: save.as_deref(), clock_seconds };
    let machine = stored.machine();
    let game = Game { rom: machine.rom().clone(), symbols: stored.symbols().clone() };
    let startup = Startup { ram_seed: machine.ram_seed(), framing: machine.framing() };
    Session::boot_with(&game, boot, startup, stored.watches().into()).map_err(|it| refused(0, it))
}

impl InheritedTask {
    pub fn of(first: &Session) -> Result<Option<Self>, ReplayError> {
        let Some((rules, _)) = first.task() else { return Ok(None) };
        let begun = complete(first.execute(Command::BeginTask(rules.clone()), |_| None));
        let is_untouched =
            begun.map_err(|it| refused(0, it))?.session.keyframe() == first.keyframe();
        Ok(Some(Self { rules: rules.clone(), is_untouched }))
    }
}
