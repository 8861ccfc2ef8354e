//! A cursor that drives a session through a journal, checking every entry's digests.

use std::{collections::HashMap, sync::Arc};

use framestep_gameboy::SoundSink;
use framestep_session::{
    Action, Command, Effect, Entry, Game, Sample, Saved, Session, Step, Stepped,
};
use framestep_types::ContentHash;

use crate::{
    Archive, ArchiveError, Doubts, Journal, Line, Position, ReplayError, journal::Reader,
    line_parser::Detail,
};

/// Restored states kept decoded, for a run that goes back to the same few again and again.
const MAX_LOADED_STATES: usize = 8;
/// How many lines are read at a time in looking back for a keyframe.
const LOOK_BACK_LINES: usize = 32;

#[derive(Clone)]
pub struct Replay {
    archive: Archive,
    game: Game,
    session: Session,
    at: Position,
    /// The line that `at` is in.
    line: Arc<Line>,
    reader: Reader,
    loaded: HashMap<ContentHash, Arc<Saved>>,
    /// Present if differences are only noted.
    doubts: Option<Doubts>,
    /// The last frame at which the session was known to be the recording's.
    matched_frame: u64,
    /// How far a copy has played ahead to compare.
    compared_to: Position,
}

/// What one entry, or part of one, did this time.
pub(crate) struct Played {
    pub entry: Entry,
    pub samples: Vec<Sample>,
    pub sound: Option<SoundSink>,
}

/// What to keep of the frames as they go by.
pub(crate) enum Capture {
    Nothing,
    /// The frames of the entry's stored pictures.
    Pictures,
    Sound(SoundSink),
}

impl Replay {
    /// At the last keyframe that is not after `target`. `game` comes from [`Archive::game`].
    pub fn before(archive: &Archive, game: &Game, target: Position) -> Result<Self, ReplayError> {
        let journal = archive.journal();
        let keyframe = last_keyframe(journal, 0, target.min(journal.end()))?;
        let missing = || ArchiveError::Damaged("its start has no keyframe".into());
        let (at, file) = keyframe.ok_or_else(missing)?;
        Self::from_keyframe(archive, game, at, file, Detail::Outline)
    }

    /// [`Self::before`], to look at and not to prove. Under a newer emulation revision it plays on
    /// past a difference, starts again at each keyframe, and adds what may be off to `doubts`.
    pub fn for_viewing(
        archive: &Archive,
        game: &Game,
        target: Position,
        doubts: &Doubts,
    ) -> Result<Self, ReplayError> {
        let doubts = doubts.are_allowed().then(|| doubts.clone());
        Ok(Self { doubts, ..Self::before(archive, game, target)? })
    }

    /// `detail` is that of [`Replay::line`]. Playing needs only outlines.
    pub(crate) fn from_keyframe(
        archive: &Archive,
        game: &Game,
        at: Position,
        file: ContentHash,
        detail: Detail,
    ) -> Result<Self, ReplayError> {
        let mut session = archive.session_at(game, file, at.entry)?;
        // The game of an unknown version still plays, though it cannot be verified.
        let _ = session.set_analysis_version(archive.journal().start().analysis_version);
        let mut reader = Reader::new(detail);
        let replay = Self {
            archive: archive.clone(),
            game: game.clone(),
            matched_frame: session.frame(),
            session,
            at,
            line: reader.line(archive.journal(), at.entry..at.entry + 1)?,
            reader,
            loaded: HashMap::new(),
            doubts: None,
            compared_to: at,
        };
        if replay.line_is_finished() {
            replay.check_entry()?;
        }
        Ok(replay)
    }

    /// At `target`, with its frame drawn.
    pub async fn at(archive: &Archive, game: &Game, target: Position) -> Result<Self, ReplayError> {
        let mut replay = Self::before(archive, game, target)?;
        replay.seek(target).await?;
        Ok(replay)
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn into_session(self) -> Session {
        self.session
    }

    pub fn position(&self) -> Position {
        self.at
    }

    /// The line that was played last, whole or in part.
    pub(crate) fn line(&self) -> &Arc<Line> {
        &self.line
    }

    pub(crate) fn line_is_finished(&self) -> bool {
        self.at.offset == self.line.entry.action.frames()
    }

    /// Moves either way, by at most one keyframe's worth of frames.
    pub async fn seek(&mut self, target: Position) -> Result<(), ReplayError> {
        let journal = self.archive.journal();
        if target > journal.end() || target > journal.try_end_of(target.entry)? {
            return Err(ReplayError::OutOfRange("the recording does not reach that far".into()));
        }
        if target < self.at {
            let earlier = Self::before(&self.archive, &self.game, target)?;
            *self = Self { doubts: self.doubts.take(), ..earlier };
        } else if let Some((at, file)) = last_keyframe(journal, self.at.entry, target)?
            && at > self.at
        {
            let later = Self::from_keyframe(&self.archive, &self.game, at, file, Detail::Outline)?;
            *self = Self { doubts: self.doubts.take(), ..later };
        }
        while self.at < target {
            self.play(target, Capture::Nothing).await?;
        }
        self.compare_ahead().await
    }

    /// Inside an entry nothing is compared, so a copy plays on to the next keyframe or the end.
    pub(crate) async fn compare_ahead(&mut self) -> Result<(), ReplayError> {
        if self.doubts.is_none() || self.line_is_finished() || self.at <= self.compared_to {
            return Ok(());
        }
        let keyframe =
            self.line.keyframes.iter().find(|keyframe| keyframe.offset >= self.at.offset);
        let offset = keyframe.map_or(self.line.entry.action.frames(), |keyframe| keyframe.offset);
        self.compared_to = Position { offset, ..self.at };
        let mut ahead = self.clone();
        if ahead.at < self.compared_to {
            ahead.play(self.compared_to, Capture::Nothing).await?;
        }
        if let Some(keyframe) = keyframe {
            let kept = Self::from_keyframe(
                &self.archive,
                &self.game,
                ahead.at,
                keyframe.file,
                Detail::Outline,
            )?;
            ahead.note(kept.session.digests() == ahead.session.digests());
        }
        Ok(())
    }

    fn note(&mut self, matches: bool) {
        let frame = self.session.frame();
        match &self.doubts {
            Some(doubts) if !matches => doubts.add(frame.min(self.matched_frame + 1)..=frame),
            _ => self.matched_frame = frame,
        }
    }

    /// Plays to the end of the next unfinished entry, or to `limit` if that comes first.
    pub(crate) async fn play(
        &mut self,
        limit: Position,
        capture: Capture,
    ) -> Result<Played, ReplayError> {
        if self.line_is_finished() {
            let entry = self.at.entry + 1;
            self.line = self.reader.line(self.archive.journal(), entry..limit.entry + 1)?;
            self.at = Position { entry, offset: 0 };
        }
        let from = self.at;
        let line = self.line.clone();
        let to = limit.min(Position { offset: line.entry.action.frames(), ..from });
        let played = if let Action::Step { .. } = line.entry.action {
            let mut step = Step::replaying(&line.entry, from.offset, to.offset - from.offset);
            match capture {
                Capture::Nothing => {}
                Capture::Sound(sink) => step.sound = Some(sink),
                Capture::Pictures => {
                    let offsets =
                        line.pictures.iter().map(|picture| picture.frame - line.start_frame());
                    let within =
                        offsets.filter(|offset| (from.offset + 1..=to.offset).contains(offset));
                    step.samples = within.map(|offset| offset - from.offset).collect();
                }
            }
            let Stepped { entry, receipt, sound, .. } = self.session.replay(step).await;
            Played { entry, samples: receipt.samples, sound }
        } else {
            Played { entry: self.act(&line.entry).await?, samples: Vec::new(), sound: None }
        };
        self.at = to;
        if self.line_is_finished() {
            match self.check_entry() {
                Err(error) if self.doubts.is_none() => return Err(error),
                checked => self.note(checked.is_ok()),
            }
        }
        framestep_session::pause().await;
        Ok(played)
    }

    /// Does again what an entry that is no step did, to whichever console it did it.
    async fn act(&mut self, entry: &Entry) -> Result<Entry, ReplayError> {
        let own = self.session.console();
        let (console, action) = match (&entry.action, &entry.partner) {
            (Action::Wait, Some(partner)) => (own.other(), &partner.action),
            (action, _) => (own, action),
        };
        let command = match action {
            &Action::Restore { checkpoint, from_entry } => {
                Command::Restore { saved: self.load(checkpoint, self.at.entry)?, from_entry }
            }
            action => Command::redoing(action),
        };
        let effect = self.session.execute_on(console, command, |_, _| None).await;
        let Effect { session, entry, .. } =
            effect.map_err(|error| refused(self.at.entry, error))?;
        self.session = session;
        Ok(entry)
    }

    fn check_entry(&self) -> Result<(), ReplayError> {
        let stored = &self.line.entry;
        let mut fields = stored.digests.differences(self.session.digests());
        if stored.frame != self.session.frame() {
            fields.push("frame");
        }
        if stored.partner.as_ref().map(|it| &it.digests)
            != self.session.partner().map(Session::digests)
        {
            fields.push("partner");
        }
        differs(self.at.entry, stored.frame, fields)
    }

    fn load(&mut self, hash: ContentHash, entry: usize) -> Result<Arc<Saved>, ReplayError> {
        if let Some(saved) = self.loaded.get(&hash) {
            return Ok(saved.clone());
        }
        if self.loaded.len() >= MAX_LOADED_STATES {
            self.loaded.clear();
        }
        let saved = Arc::new(self.archive.saved_at(&self.game, hash, entry)?);
        Ok(self.loaded.entry(hash).or_insert(saved).clone())
    }
}

/// The last keyframe up to `target` in the lines from `first` on. The search goes backwards, so it
/// reads little more than the lines that a replay from there will play.
fn last_keyframe(
    journal: &Journal,
    first: usize,
    target: Position,
) -> Result<Option<(Position, ContentHash)>, ArchiveError> {
    let mut found = None;
    let mut end = target.entry + 1;
    let mut count = 1;
    while found.is_none() && end > first {
        let start = end.saturating_sub(count).max(first);
        for line in journal.read_in(start..end, Detail::Outline) {
            let (entry, line) = line?;
            for keyframe in &line.keyframes {
                let at = Position { entry, offset: keyframe.offset };
                if at <= target {
                    found = Some((at, keyframe.file));
                }
            }
        }
        end = start;
        count = LOOK_BACK_LINES.min(2 * count);
    }
    Ok(found)
}

pub(crate) fn differs(
    entry: usize,
    frame: u64,
    fields: Vec<&'static str>,
) -> Result<(), ReplayError> {
    if fields.is_empty() { Ok(()) } else { Err(ReplayError::Differs { entry, frame, fields }) }
}

pub(crate) fn refused(entry: usize, cause: impl ToString) -> ReplayError {
    ReplayError::Refused { entry, cause: cause.to_string() }
}
