//! Proof by replay: every stretch between keyframes is played again, in parallel, and must end in
//! the next keyframe field for field.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use framestep_gameboy::{Boot, Rom};
use framestep_monitor::ANALYSIS_VERSION;
use framestep_session::{Action, Entry, Game, Origin, Session, complete};
use framestep_types::ContentHash;
use rayon::prelude::*;

use crate::{
    Archive, Line, Part, Replay, ReplayError,
    replay::{Capture, Played, differs, refused},
};

mod verification;

pub use verification::{Intervention, TaskResult, Verdict, Verification};

/// Without `rom`, the archive's own is used. `progress` hears of frames as they are proved, from
/// several threads; they add up to the journal's total.
pub fn verify(
    archive: &Archive,
    rom: Option<Arc<Rom>>,
    progress: &(dyn Fn(u64) + Sync),
) -> Verification {
    let outcome = check_parts(archive)
        .and_then(|()| Verifier::new(archive, archive.game(rom)?, progress).run());
    Verification::of(archive, outcome.err())
}

/// States and symbols are checked as the replay reads them. Nothing else reads the pictures.
fn check_parts(archive: &Archive) -> Result<(), ReplayError> {
    let mut seen = HashSet::new();
    let lines = archive.journal().lines().iter().enumerate();
    let pictures =
        lines.flat_map(|(entry, line)| line.pictures.iter().map(move |picture| (entry, *picture)));
    let distinct: Vec<_> = pictures.filter(|(_, picture)| seen.insert(picture.screen)).collect();
    let wrong =
        distinct.par_iter().find_first(|(_, picture)| archive.picture(picture.screen).is_err());
    let Some(&(entry, picture)) = wrong else { return Ok(()) };
    // A missing picture is damage; one that shows something else is a mismatch.
    archive.read(Part::Picture(picture.screen))?;
    Err(ReplayError::Differs { entry, frame: picture.frame, fields: vec!["picture"] })
}

struct Verifier<'a> {
    archive: &'a Archive,
    game: Game,
    progress: &'a (dyn Fn(u64) + Sync),
    /// Events, errors and load are comparable only within one analysis version.
    analysis: bool,
    /// For each entry, the restores that claim to go back to it: one for each distinct state.
    restores: HashMap<usize, HashMap<ContentHash, usize>>,
}

/// What a stretch found. `pieces` are the parts of steps that a keyframe cuts through.
#[derive(Default)]
struct Findings {
    pieces: Vec<(usize, Entry)>,
    faults: Vec<(usize, ReplayError)>,
}

impl<'a> Verifier<'a> {
    fn new(archive: &'a Archive, game: Game, progress: &'a (dyn Fn(u64) + Sync)) -> Self {
        let mut restores: HashMap<_, HashMap<_, _>> = HashMap::new();
        for (index, line) in archive.journal().lines().iter().enumerate() {
            if let Action::Restore { checkpoint, from_entry: Some(from) } = line.entry.action {
                restores.entry(from as usize).or_default().entry(checkpoint).or_insert(index);
            }
        }
        let analysis = archive.journal().start().analysis_version == ANALYSIS_VERSION;
        Self { archive, game, progress, analysis, restores }
    }

    fn lines(&self) -> &'a [Line] {
        self.archive.journal().lines()
    }

    fn run(&self) -> Result<(), ReplayError> {
        let keyframes = self.archive.journal().keyframes();
        let first_fault = AtomicUsize::new(usize::MAX);
        let stretch = |index: usize| {
            let (mut findings, from) = (Findings::default(), keyframes[index].0);
            if from.entry <= first_fault.load(Relaxed) {
                if let Err(error) = self.stretch(index, &mut findings) {
                    findings.faults.push((error.entry().unwrap_or(from.entry), error));
                }
                for (entry, _) in &findings.faults {
                    first_fault.fetch_min(*entry, Relaxed);
                }
            }
            findings
        };
        let stretches: Vec<_> =
            (0..keyframes.len()).into_par_iter().with_max_len(1).map(stretch).collect();

        let (mut faults, mut joined) = (Vec::new(), BTreeMap::<usize, Entry>::new());
        for findings in stretches {
            faults.extend(findings.faults);
            for (index, piece) in findings.pieces {
                match joined.get_mut(&index) {
                    Some(whole) => join(whole, piece),
                    None => drop(joined.insert(index, piece)),
                }
            }
        }
        // A step in which a stretch failed is incomplete, but that fault is listed first and wins.
        let derived = joined
            .iter()
            .filter_map(|(&index, whole)| Some((index, self.check_derived(index, whole).err()?)));
        faults.extend(derived);
        faults.into_iter().min_by_key(|(entry, _)| *entry).map_or(Ok(()), |(_, error)| Err(error))
    }

    fn stretch(&self, index: usize, findings: &mut Findings) -> Result<(), ReplayError> {
        let journal = self.archive.journal();
        let (from, first) = journal.keyframes()[index];
        let next = journal.keyframes().get(index + 1);
        let to = next.map_or(journal.end(), |(at, _)| *at);
        let mut replay = Replay::before(self.archive, &self.game, from)?;
        if index == 0 {
            self.check_origin(first.file, replay.session())?;
            self.check_restores_of(0, replay.session(), findings)?;
        }
        let mut unreported = 0;
        while replay.position() < to {
            let played = complete(replay.play(to, Capture::Pictures))?;
            self.check_pictures(&played)?;
            let Played { index, entry, .. } = played;
            unreported += entry.action.frames();
            if replay.position() == journal.end_of(index) {
                self.check_restores_of(index, replay.session(), findings)?;
            }
            if entry.action.frames() == self.lines()[index].entry.action.frames() {
                self.check_derived(index, &entry)?;
            } else {
                findings.pieces.push((index, entry));
            }
        }
        (self.progress)(unreported);
        let Some((_, keyframe)) = next else { return Ok(()) };
        let stored = self.archive.state(keyframe.file)?;
        let fields = stored.differences(&replay.session().keyframe(), self.analysis);
        differs(to.entry, replay.session().frame(), fields)
    }

    /// A run that claims to start at power-on must start in exactly the state that booting gives.
    fn check_origin(&self, first: ContentHash, session: &Session) -> Result<(), ReplayError> {
        let start = self.archive.journal().start();
        let mut fields =
            if session.machine().model() == start.model { Vec::new() } else { vec!["model"] };
        if let Origin::PowerOn { save, clock_seconds } = start.origin {
            let save = save.map(|hash| self.archive.read(Part::Save(hash))).transpose()?;
            let boot = Boot { model: start.model, save: save.as_deref(), clock_seconds };
            let booted =
                Session::boot(&self.game, boot, Vec::new()).map_err(|error| refused(0, error))?;
            fields.extend(self.archive.state(first)?.differences(&booted.checkpoint(), false));
            fields.extend(session.task().map(|_| "task"));
        }
        differs(0, session.frame(), fields)?;
        self.check_derived(0, &session.entry(Action::Reboot))
    }

    /// A fault here belongs to the later restore, so this stretch goes on to look for an earlier one.
    fn check_restores_of(
        &self,
        entry: usize,
        session: &Session,
        findings: &mut Findings,
    ) -> Result<(), ReplayError> {
        for (&file, &restore) in self.restores.get(&entry).into_iter().flatten() {
            let fields = self.archive.state(file)?.differences(&session.checkpoint(), false);
            findings.faults.extend(
                differs(restore, session.frame(), fields).err().map(|error| (restore, error)),
            );
        }
        Ok(())
    }

    fn check_pictures(&self, played: &Played) -> Result<(), ReplayError> {
        let stored = &self.lines()[played.index].pictures;
        for sample in &played.samples {
            if stored
                .iter()
                .any(|picture| picture.frame == sample.frame && picture.screen != sample.screen)
            {
                return differs(played.index, sample.frame, vec!["picture"]);
            }
        }
        Ok(())
    }

    fn check_derived(&self, index: usize, replayed: &Entry) -> Result<(), ReplayError> {
        if !self.analysis {
            return Ok(());
        }
        let stored = &self.lines()[index].entry;
        let (ours, theirs) = (&replayed.observed, &stored.observed);
        let (our_cut, their_cut) = (replayed.cut, stored.cut);
        // Past its cap on distinct errors, what a step keeps depends on where keyframes cut it.
        let overflowed = theirs.dropped.errors > 0 && ours.dropped.errors > 0;
        let checks = [
            ("events", agree((&theirs.events, their_cut.events), (&ours.events, our_cut.events))),
            (
                "counters",
                agree((&theirs.samples, their_cut.samples), (&ours.samples, our_cut.samples)),
            ),
            (
                "errors",
                overflowed
                    || agree((&theirs.errors, their_cut.errors), (&ours.errors, our_cut.errors)),
            ),
            ("dropped", overflowed || theirs.dropped == ours.dropped),
            ("load", theirs.load == ours.load),
            ("pad_read", theirs.pad_read == ours.pad_read),
            ("score", stored.progress == replayed.progress),
        ];
        let failed = checks.into_iter().filter(|(_, same)| !same);
        differs(index, stored.frame, failed.map(|(name, _)| name).collect())
    }
}

fn join(whole: &mut Entry, piece: Entry) {
    whole.observed.append(piece.observed);
    whole.cut.events += piece.cut.events;
    whole.progress = piece.progress;
}

/// Whether the stored items are the replayed ones, less as many as the recording says it cut.
fn agree<T: PartialEq>(
    (stored, stored_cut): (&[T], u64),
    (replayed, replayed_cut): (&[T], u64),
) -> bool {
    let mut rest = replayed.iter();
    (stored.len() as u64).saturating_add(stored_cut) == replayed.len() as u64 + replayed_cut
        && stored.iter().all(|item| rest.any(|candidate| candidate == item))
}
