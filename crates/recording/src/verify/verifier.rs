//! Plays the stretches, and keeps the earliest fault.

use std::collections::{HashMap, HashSet};

use framestep_session::{Entry, Game, Session, complete};
use framestep_types::{ContentHash, Digest};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::{
    compare::{check_line, state_differences},
    fault::Fault,
    pieces::Pieces,
    rules::check_rules,
    survey::Survey,
};
use crate::{
    Archive, Line, Part, Position, Replay, ReplayError, StoredPicture, Totals,
    caps::{self, ErrorKey},
    line_parser::Detail,
    replay::{Capture, Played, differs},
};

/// Of faults in one entry, the first found by playing is the cause of the rest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FoundBy {
    Stretch(usize),
    JoiningPieces,
}

pub(super) struct Verifier<'a> {
    archive: &'a Archive,
    game: &'a Game,
    survey: &'a Survey,
    progress: &'a (dyn Fn(u64) + Sync),
    /// By entry, until all of a step's have been played.
    pieces: Mutex<HashMap<usize, Pieces>>,
    first_fault: Mutex<Option<((usize, FoundBy), Fault)>>,
}

impl<'a> Verifier<'a> {
    pub fn new(
        archive: &'a Archive,
        game: &'a Game,
        survey: &'a Survey,
        progress: &'a (dyn Fn(u64) + Sync),
    ) -> Self {
        Self {
            archive,
            game,
            survey,
            progress,
            pieces: Mutex::default(),
            first_fault: Mutex::default(),
        }
    }

    pub fn run(self) -> Result<(), Fault> {
        // Handed out in order, so that few steps are in pieces at once.
        self.survey.stretches.iter().enumerate().par_bridge().for_each(|(index, stretch)| {
            let entry = stretch.from.entry;
            let is_moot = self.first_fault.lock().as_ref().is_some_and(|((at, _), _)| *at < entry);
            if !is_moot && let Err(fault) = self.stretch(index) {
                self.note(entry, FoundBy::Stretch(index), fault);
            }
        });
        self.first_fault.into_inner().map_or(Ok(()), |(_, fault)| Err(fault))
    }

    /// `entry` is blamed if the fault names none.
    fn note(&self, entry: usize, found_by: FoundBy, fault: Fault) {
        let order = (fault.entry().unwrap_or(entry), found_by);
        let mut first = self.first_fault.lock();
        if first.as_ref().is_none_or(|(earliest, _)| order < *earliest) {
            *first = Some((order, fault));
        }
    }

    fn stretch(&self, index: usize) -> Result<(), Fault> {
        let stretch = &self.survey.stretches[index];
        let next = self.survey.stretches.get(index + 1);
        let to = next.map_or(self.archive.journal().end(), |next| next.from);
        let mut replay = Replay::from_keyframe(
            self.archive,
            self.game,
            stretch.from,
            stretch.keyframe,
            Detail::Full,
        )?;
        let mut totals = stretch.totals.clone();
        let mut known_errors: HashSet<_> =
            self.survey.errors[..stretch.known_errors].iter().copied().collect();
        if index == 0 {
            self.check_restores_of(0, replay.session(), index)?;
        }
        let mut good_pictures = HashSet::new();
        let mut frames = 0;
        while replay.position() < to {
            if replay.line_is_finished() {
                totals.add(replay.line(), ContentHash::default());
                known_errors.extend(caps::error_keys(&replay.line().entry));
            }
            let has_task = replay.session().consoles().any(|it| it.task().is_some());
            let before = has_task.then(|| replay.session().clone());
            let played = complete(replay.play(to, Capture::Pictures))?;
            self.check_pictures(&replay, &played, &mut good_pictures)?;
            let played = played.entry;
            let Position { entry, offset } = replay.position();
            let line = replay.line();
            frames += played.action.frames();
            if let Some(before) = before {
                check_rules(entry, before, &played, replay.session())?;
            }
            if replay.line_is_finished() {
                self.check_restores_of(entry, replay.session(), index)?;
            }
            if played.action.frames() == line.entry.action.frames() {
                check_line(entry, line, played, &totals, &mut known_errors)?;
            } else if let Some(pieces) = self.add_piece(entry, offset, played, line)
                && let Err(error) = self.check_pieces(entry, line, pieces, &totals, &known_errors)
            {
                self.note(entry, FoundBy::JoiningPieces, error.into());
            }
        }
        (self.progress)(frames);
        let Some(next) = next else { return Ok(()) };
        let stored = self.archive.state(next.keyframe)?;
        let fields = state_differences(self.archive, &stored, &replay.session().keyframe());
        Ok(differs(to.entry, replay.session().frame(), fields)?)
    }

    /// Gives all the step's pieces if this was the last one missing.
    fn add_piece(&self, entry: usize, offset: u64, piece: Entry, line: &Line) -> Option<Pieces> {
        let mut all = self.pieces.lock();
        let pieces =
            all.entry(entry).or_insert_with(|| Pieces::new(self.archive.journal().start()));
        pieces.add(offset, piece);
        if pieces.frames < line.entry.action.frames() { None } else { all.remove(&entry) }
    }

    fn check_pieces(
        &self,
        entry: usize,
        line: &Line,
        pieces: Pieces,
        totals: &Totals,
        known_errors: &HashSet<ErrorKey>,
    ) -> Result<(), ReplayError> {
        let whole = match pieces.join() {
            Some(mut joined) => {
                joined.action = line.entry.action.clone();
                if let Some((joined, stored)) =
                    joined.partner.as_mut().zip(line.entry.partner.as_ref())
                {
                    joined.action = stored.action.clone();
                }
                joined
            }
            None => {
                let journal = self.archive.journal();
                let before = journal.try_end_of(entry - 1)?;
                let mut replay = complete(Replay::at(self.archive, self.game, before))?;
                complete(replay.play(journal.try_end_of(entry)?, Capture::Nothing))?.entry
            }
        };
        check_line(entry, line, whole, totals, &mut known_errors.clone())
    }

    /// A fault here belongs to the later restore, so this stretch goes on to look for an earlier one.
    fn check_restores_of(
        &self,
        entry: usize,
        session: &Session,
        stretch: usize,
    ) -> Result<(), ReplayError> {
        for (&file, &restore) in self.survey.restores.get(&entry).into_iter().flatten() {
            let stored = self.archive.state(file)?;
            let fields = state_differences(self.archive, &stored, &session.checkpoint());
            if let Err(error) = differs(restore, session.frame(), fields) {
                self.note(restore, FoundBy::Stretch(stretch), error.into());
            }
        }
        Ok(())
    }

    /// Each picture of the frames just played must be named for its screen, and its file must show that.
    fn check_pictures(
        &self,
        replay: &Replay,
        played: &Played,
        already_read: &mut HashSet<Digest>,
    ) -> Result<(), ReplayError> {
        let last = replay.session().frame();
        let frames = last - played.entry.action.frames() + 1..=last;
        let pictures =
            replay.line().pictures.iter().filter(|picture| frames.contains(&picture.frame));
        let mut drawn = played.samples.iter().map(|sample| (sample.frame, sample.screen));
        for &StoredPicture { frame, screen: named } in pictures {
            if drawn.next() != Some((frame, named))
                || (already_read.insert(named) && self.archive.picture(named).is_err())
            {
                // A missing picture is damage; one that shows something else is a mismatch.
                self.archive.read(Part::Picture(named))?;
                return differs(replay.position().entry, frame, vec!["picture"]);
            }
        }
        Ok(())
    }
}
