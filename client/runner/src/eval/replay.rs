//! A run's result, taken from a replay of its archive and from nothing else.

use std::{collections::BTreeSet, path::Path};

use framestep_client::read_limited;
use framestep_gameboy::Framing;
use framestep_monitor::ANALYSIS_VERSION;
use framestep_recording::{
    Archive, ArchiveError, Intervention, Position, Replay, ReplayError, Verdict, Verification,
};
use framestep_session::{
    Action, Command, Game, MAX_STATE_BYTES, Session, State, Step, TaskProgress, TaskSpec,
    TimedEdit, complete, freeze,
};
use framestep_toolkit::game::Cartridge;
use framestep_types::{ContentHash, Input};

use super::{
    Row, Run, Status,
    folder::{ARCHIVE, CLIP, LOG, PICTURE},
    matches,
    protocol::{Origin, checkpoint_file},
    row::Claims,
    timeline::Timeline,
};

/// Why a run has no score.
#[derive(Clone)]
pub enum Doubt {
    /// The archive is not what it should be.
    Wrong(String),
    /// This machine cannot tell.
    Undecided(String),
}

impl<T: ToString> From<T> for Doubt {
    fn from(cause: T) -> Self {
        Self::Wrong(cause.to_string())
    }
}

/// What a journal says of a task.
#[derive(Default)]
struct Outline {
    /// Each with its entry.
    tasks: Vec<(usize, TaskSpec)>,
    inputs_before_task: Vec<Input>,
    tilts_before_task: bool,
    sets_watches: bool,
    /// Those of the line on which a console gets its frozen values.
    first_edits: Vec<TimedEdit>,
    claims: Option<Claims>,
}

/// One console's part of an archive, whose settings are those of its run.
struct Side<'a> {
    run: Run<'a>,
    archive: Archive,
    outline: Outline,
    /// Where its task begins.
    entry: usize,
}

impl<'a> Side<'a> {
    fn of(run: Run<'a>, whole: &Archive) -> Result<Self, Doubt> {
        let archive = whole.of_console(run.console())?;
        let outline = Outline::of(&archive)?;
        Ok(Self { entry: check_settings(&run, &archive, &outline)?, run, archive, outline })
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), Doubt> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

/// Blocks until the run's archive has been played again. Anyone may have edited the folder, so
/// `noted` only says which archive to expect, how long the agent took and why it stopped.
pub fn replay_row(
    results: &Path,
    run: &Run<'_>,
    noted: &Row,
    roms: &[Cartridge],
) -> (Row, Option<Doubt>) {
    let chain_head = noted.chain_head.clone().unwrap_or_default();
    let row = Row {
        status: if noted.status == Status::Unfinished { Status::Exited } else { noted.status },
        detail: noted.detail.clone(),
        seconds: noted.seconds,
        attempts: noted.attempts,
        session: noted.session.clone(),
        chain_head: Some(chain_head),
        archive: run.host().link(results, ARCHIVE),
        picture: run.link(results, PICTURE),
        log: run.link(results, LOG),
        ..Row::of(run)
    };
    match prove(results, run, row.clone(), roms) {
        Ok(row) => (row, None),
        Err(doubt) => {
            let (Doubt::Wrong(cause) | Doubt::Undecided(cause)) = doubt.clone();
            (Row { doubt: Some(cause), ..row }, Some(doubt))
        }
    }
}

/// An archive of anything but this run could replay perfectly, and prove nothing here.
fn prove(results: &Path, run: &Run<'_>, row: Row, roms: &[Cartridge]) -> Result<Row, Doubt> {
    let whole = Archive::open(run.host().file(results, ARCHIVE))?;
    require(
        whole.is_linked() == run.against.is_some(),
        "the archive has another number of consoles",
    )?;
    let mut sides =
        run.sides().into_iter().map(|run| Side::of(run, &whole)).collect::<Result<Vec<_>, _>>()?;
    let game = game_of(&whole, roms)?;
    let verification = framestep_recording::verify(&whole, Some(game.rom.clone()), &|_| ());
    let mut results_by_console = proved_progress(verification, &sides)?;
    let mut firsts = Vec::new();
    for Side { run, archive, outline, .. } in &sides {
        let first =
            Replay::before(archive, &game, Position { entry: 0, offset: 0 })?.into_session();
        require(
            has_start(results, run, archive, outline, &first)?,
            "the archive has another start",
        )?;
        // A watch's events count in a task, so one named "goal" would finish any race.
        require(!outline.sets_watches && first.watches().is_empty(), "the archive has watches")?;
        firsts.push(first);
    }
    let own = run.console().index();
    let (Side { archive, outline, entry, .. }, first) = (sides.remove(own), firsts.remove(own));
    let (progress, rival) = (results_by_console.remove(own), results_by_console.pop());
    require(
        row.chain_head == Some(archive.journal().totals().head.to_string()),
        "the archive is not the one that this run left",
    )?;
    if archive.journal().start().analysis_version != ANALYSIS_VERSION
        && progress_today(&archive, first) != Some(progress)
    {
        let cause = "an older release scored it, and this one reads the game differently";
        return Err(Doubt::Undecided(cause.into()));
    }
    let begun = complete(Replay::at(&archive, &game, Position { entry, offset: 0 }))?;
    let Timeline { curve, milestones } = Timeline::of(&archive, entry, begun.session(), run)?;

    // Only the replay can say that the task is over.
    let (status, detail) = match row.status {
        _ if progress.forfeited => (Status::Stalled, "it forfeited by silence".into()),
        _ if progress.done || rival.is_some_and(|rival| rival.done) => {
            (Status::Done, String::new())
        }
        _ if progress.frames_used >= run.rules.budget() => (Status::BudgetSpent, String::new()),
        Status::Done | Status::BudgetSpent => {
            (Status::Exited, "its run.json claims more than its archive shows".into())
        }
        noted => (noted, row.detail),
    };
    Ok(Row {
        status,
        detail,
        score: Some(progress.score),
        points: rival.map(|rival| matches::points(&progress, &rival)),
        total_reward: progress.total_reward,
        frames: progress.frames_used,
        verified: true,
        curve,
        milestones,
        claims: outline.claims,
        clip: run.link(results, CLIP),
        ..row
    })
}

/// With whichever of `roms` fits, or else the archive's own.
fn game_of(archive: &Archive, roms: &[Cartridge]) -> Result<Game, Doubt> {
    let given = roms.iter().find_map(|rom| archive.game(Some(rom.clone())).ok());
    given.map_or_else(|| archive.game(None), Ok).map_err(|error| match error {
        ReplayError::NoRom(_) | ReplayError::OtherRevision(_) => {
            Doubt::Undecided(error.to_string())
        }
        _ => error.into(),
    })
}

/// Gives the entry at which the task begins.
fn check_settings(run: &Run<'_>, archive: &Archive, outline: &Outline) -> Result<usize, Doubt> {
    let start = archive.journal().start();
    if start.name != run.host().name() {
        return Err(format!("the archive is of another run, {:?}", start.name).into());
    }
    require(start.rom == run.rules.rom, "the archive is of another ROM")?;
    // Symbols decide what the score's names mean.
    let symbols: BTreeSet<_> = start.symbols.iter().map(|file| file.sha256).collect();
    require(symbols == run.rules.symbols, "the archive has other symbol files")?;
    match &outline.tasks[..] {
        [(entry, task)] if task == run.task() => Ok(*entry),
        _ => Err("the archive's task has other rules".into()),
    }
}

fn has_start(
    results: &Path,
    run: &Run<'_>,
    archive: &Archive,
    outline: &Outline,
    first: &Session,
) -> Result<bool, Doubt> {
    let start = archive.journal().start();
    let has_first_state = match run.start.origin {
        Origin::PowerOn { model, save, clock_seconds, .. } => {
            start.origin == framestep_session::Origin::PowerOn { save, clock_seconds }
                && start.model == model.unwrap_or(first.machine().rom().info().default_model())
                && first.machine().ram_seed() == run.ram_seed()
                && first.checkpoint().machine.framing() == Framing::default()
        }
        Origin::Checkpoint(hash) => {
            let path = checkpoint_file(results, hash);
            let file = read_limited(&path, "a checkpoint", MAX_STATE_BYTES as u64)?;
            ContentHash::of(&file) == hash
                && first.checkpoint().differences(&State::decode(&file)?, false).is_empty()
        }
    };
    let values = &run.rules.freeze;
    let frozen = (!values.is_empty())
        .then(|| freeze(values, first.symbols(), first.machine()).map(TimedEdit::from));
    Ok(has_first_state
        && frozen.transpose().is_ok_and(|edit| outline.first_edits == edit.as_slice())
        && outline.inputs_before_task == run.inputs_before_task()
        && !outline.tilts_before_task)
}

/// Of each console.
fn proved_progress(verification: Verification, sides: &[Side]) -> Result<Vec<TaskProgress>, Doubt> {
    let reason = verification.reason.unwrap_or_else(|| "the replay failed".into());
    match verification.result {
        Verdict::Verified => {}
        Verdict::Unverifiable => return Err(Doubt::Undecided(reason)),
        _ => return Err(Doubt::Wrong(reason)),
    }
    // The start, the first edit and what comes before the task are compared with the run's own.
    let is_in_play = |it: &&Intervention| match (it.line, it.op) {
        (1, "patch" | "start") => false,
        (line, "edit") => !sides.iter().any(|it| {
            line == 2 + it.run.console().index() as u64 && !it.outline.first_edits.is_empty()
        }),
        (line, "task") => sides.iter().all(|side| line != side.entry as u64 + 1),
        (_, "forfeit") => !sides[0].run.task().silence.is_some_and(|silence| silence.forfeits),
        _ => true,
    };
    if let Some(Intervention { op, frame, .. }) = verification.interventions.iter().find(is_in_play)
    {
        let article = if *op == "edit" { "an" } else { "a" };
        return Err(
            format!("{article} {op} at frame {frame} did not come through the buttons").into()
        );
    }
    let tasks = [verification.task, verification.partner_task].into_iter().take(sides.len());
    tasks.map(|task| Ok(task.ok_or("the archive has no score")?.progress)).collect()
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
        for line in archive.journal().read(archive.journal().entries()) {
            let (entry, line) = line?;
            let is_before_task = outline.tasks.is_empty();
            match &line.entry.action {
                Action::Edit { edits } if entry == 1 + archive.journal().console().index() => {
                    outline.first_edits.clone_from(edits)
                }
                Action::Task { task } => outline.tasks.push((entry, task.clone())),
                Action::Watch { .. } => outline.sets_watches = true,
                Action::Step { inputs } if is_before_task => {
                    outline.inputs_before_task.extend(inputs)
                }
                Action::Tilt(_) => outline.tilts_before_task |= is_before_task,
                Action::Claim(claim) => {
                    let frames_used = line.entry.progress.map_or(0, |it| it.frames_used);
                    outline.claims.get_or_insert_default().add(frames_used, claim);
                }
                _ => {}
            }
        }
        Ok(outline)
    }
}
