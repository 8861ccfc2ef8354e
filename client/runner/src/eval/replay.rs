//! A run's result, taken from a replay of its archive and from nothing else.

use std::{collections::BTreeSet, path::Path};

use framestep_client::{Rom, SymbolFile};
use framestep_gameboy::Framing;
use framestep_monitor::ANALYSIS_VERSION;
use framestep_recording::{
    Archive, ArchiveError, Intervention, Position, Replay, Verdict, Verification,
};
use framestep_session::{
    Action, Command, Session, State, Step, TaskProgress, TaskSpec, TimedEdit, complete, freeze,
};
use framestep_toolkit::game::{PowerOn, cartridge};
use framestep_types::ContentHash;

use super::{Run, plan::Origin};

const CURVE_POINTS: u64 = 48;

/// Why a run has no score.
type Doubt = String;

/// What an archive must be a recording of. Any other could replay perfectly, and prove nothing here.
pub struct Expected {
    name: String,
    rom: Rom,
    symbols: BTreeSet<ContentHash>,
    freeze: Vec<String>,
    task: TaskSpec,
    origin: Origin,
    /// As noted when the run was sealed.
    chain_head: String,
}

pub struct Replayed {
    pub progress: TaskProgress,
    /// Frames used and the score then.
    pub curve: Vec<(u64, f64)>,
}

/// What a journal says of a task.
#[derive(Default)]
struct Outline {
    tasks: Vec<TaskSpec>,
    frames_before_task: u64,
    pressed_before_task: bool,
    sets_watches: bool,
    /// Those of the line after the start, where a session gets its frozen values.
    first_edits: Vec<TimedEdit>,
    curve: Vec<(u64, f64)>,
}

fn require(holds: bool, otherwise: &str) -> Result<(), Doubt> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

impl Expected {
    pub fn of(run: &Run<'_>, chain_head: String) -> Self {
        Self {
            name: run.to_string(),
            rom: run.task.rom.clone(),
            symbols: run.task.symbols.iter().map(SymbolFile::sha256).collect(),
            freeze: run.task.freeze.clone(),
            task: run.task.spec(),
            origin: run.start.origin.clone(),
            chain_head,
        }
    }

    /// Blocks until the whole archive has been played again.
    pub fn replay(&self, path: &Path) -> Result<Replayed, Doubt> {
        let archive = Archive::open(path).map_err(|error| error.to_string())?;
        let cartridge = cartridge(&self.rom).map_err(|error| error.to_string())?;
        let outline = Outline::of(&archive).map_err(|error| error.to_string())?;
        self.check_settings(&archive, &outline)?;
        let verification = framestep_recording::verify(&archive, Some(cartridge.clone()), &|_| ());
        let progress = proved_progress(verification)?;
        let first = archive
            .game(Some(cartridge))
            .and_then(|game| Replay::before(&archive, &game, Position { entry: 0, offset: 0 }))
            .map_err(|error| error.to_string())?
            .into_session();
        require(self.has_start(&archive, &outline, &first), "the archive has another start")?;
        // A watch's events count in a task, so one named "goal" would finish any race.
        require(!outline.sets_watches && first.watches().is_empty(), "the archive has watches")?;
        require(
            archive.journal().totals().head.to_string() == self.chain_head,
            "the archive is not the one that this run left",
        )?;
        if archive.journal().start().analysis_version != ANALYSIS_VERSION {
            require(
                progress_today(&archive, first).is_some_and(|today| today == progress),
                "an older release scored it, and this one reads the game differently",
            )?;
        }
        Ok(Replayed { progress, curve: outline.curve })
    }

    fn check_settings(&self, archive: &Archive, outline: &Outline) -> Result<(), Doubt> {
        let start = archive.journal().start();
        if start.name != self.name {
            return Err(format!("the archive is of another run, {:?}", start.name));
        }
        require(start.rom == self.rom.sha256(), "the archive is of another ROM")?;
        // Symbols decide what the score's names mean.
        let symbols: BTreeSet<_> = start.symbols.iter().map(|file| file.sha256).collect();
        require(symbols == self.symbols, "the archive has other symbol files")?;
        let has_task = outline.tasks == std::slice::from_ref(&self.task);
        require(has_task, "the archive's task has other rules")
    }

    fn has_start(&self, archive: &Archive, outline: &Outline, first: &Session) -> bool {
        let start = archive.journal().start();
        let has_first_state = match &self.origin {
            Origin::Boot(PowerOn { model, save, clock_seconds, ram_seed, .. }) => {
                let save = save.as_deref().map(ContentHash::of);
                let origin =
                    framestep_session::Origin::PowerOn { save, clock_seconds: *clock_seconds };
                let model = model.unwrap_or(first.machine().rom().info().default_model());
                start.origin == origin
                    && start.model == model
                    && first.machine().ram_seed() == *ram_seed
                    && first.checkpoint().machine.framing() == Framing::default()
            }
            Origin::Checkpoint(file) => State::decode(file)
                .is_ok_and(|wanted| first.checkpoint().differences(&wanted, false).is_empty()),
        };
        let frozen = (!self.freeze.is_empty())
            .then(|| freeze(&self.freeze, first.symbols(), first.machine()).map(TimedEdit::from));
        has_first_state
            && frozen.transpose().is_ok_and(|edit| outline.first_edits == edit.as_slice())
            && outline.frames_before_task == self.origin.initial_frames()
            && !outline.pressed_before_task
    }
}

fn proved_progress(verification: Verification) -> Result<TaskProgress, Doubt> {
    if verification.result != Verdict::Verified {
        return Err(verification.reason.unwrap_or_else(|| "the replay failed".into()));
    }
    // The start and the first edit are compared with the task's own.
    let is_in_play =
        |it: &&Intervention| !matches!((it.line, it.op), (1, "patch" | "start") | (2, "edit"));
    if let Some(first) = verification.interventions.iter().find(is_in_play) {
        let (op, frame) = (first.op, first.frame);
        return Err(format!(
            "{} {op} at frame {frame} did not come through the buttons",
            if op == "edit" { "an" } else { "a" }
        ));
    }
    verification.task.map(|task| task.progress).ok_or_else(|| "the archive has no score".into())
}

/// The same play under the current analysis version, by which the runs beside it are scored.
fn progress_today(archive: &Archive, mut session: Session) -> Option<TaskProgress> {
    session.set_analysis_version(ANALYSIS_VERSION).ok()?;
    for line in archive.journal().read(archive.journal().entries()) {
        match line.ok()?.1.entry.action.clone() {
            Action::Task { task } => {
                session =
                    complete(session.execute(Command::BeginTask(task), |_| None)).ok()?.session;
            }
            Action::Edit { edits } => {
                session = complete(session.execute(Command::Edit(edits), |_| None)).ok()?.session;
            }
            Action::Tilt(tilt) => {
                session = complete(session.execute(Command::Tilt(tilt), |_| None)).ok()?.session;
            }
            Action::Step { inputs } => drop(complete(session.replay(Step::of(inputs)))),
            _ => {}
        }
    }
    Some(session.task()?.1)
}

impl Outline {
    fn of(archive: &Archive) -> Result<Self, ArchiveError> {
        let mut outline = Self::default();
        let end = archive.journal().totals().progress.map(|at| (at.frames_used, at.score));
        let spacing = end.map_or(1, |(frames, _)| frames.div_ceil(CURVE_POINTS).max(1));
        for line in archive.journal().read(archive.journal().entries()) {
            let (entry, line) = line?;
            let action = &line.entry.action;
            if let (1, Action::Edit { edits }) = (entry, action) {
                outline.first_edits.clone_from(edits);
            }
            if let Action::Task { task } = action {
                outline.tasks.push(task.clone());
            }
            outline.sets_watches |= matches!(action, Action::Watch { .. });
            if outline.tasks.is_empty() {
                outline.frames_before_task += action.frames();
                outline.pressed_before_task |=
                    action.inputs().iter().any(|input| !input.buttons.is_empty())
                        || matches!(action, Action::Tilt(_));
            }
            if let Some(at) = line.entry.progress
                && outline
                    .curve
                    .last()
                    .is_none_or(|last| last.0 / spacing < at.frames_used / spacing)
            {
                outline.curve.push((at.frames_used, at.score));
            }
        }
        outline.curve.extend(end.filter(|end| outline.curve.last() != Some(end)));
        Ok(outline)
    }
}
