//! A cursor that drives a session through a journal, checking every entry's digests.

use std::{collections::HashMap, sync::Arc};

use framestep_gameboy::SoundSink;
use framestep_session::{
    Action, Command, Effect, Entry, Game, Sample, Saved, Session, Step, Stepped,
};
use framestep_types::{ContentHash, Input};

use crate::{Archive, Part, Position, ReplayError};

/// Restored states kept decoded, for a run that goes back to the same few again and again.
const MAX_LOADED_STATES: usize = 8;

pub struct Replay {
    archive: Archive,
    game: Game,
    session: Session,
    at: Position,
    loaded: HashMap<ContentHash, Arc<Saved>>,
}

/// What one entry, or part of one, did this time.
pub(crate) struct Played {
    pub index: usize,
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
        let (at, file) = keyframe_before(archive, target);
        let session = Session::resume(game, &archive.state(file)?)
            .map_err(|error| refused(at.entry, error))?;
        let replay = Self {
            archive: archive.clone(),
            game: game.clone(),
            session,
            at,
            loaded: HashMap::new(),
        };
        if at == archive.journal().end_of(at.entry) {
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

    /// Moves either way, by at most one keyframe's worth of frames.
    pub async fn seek(&mut self, target: Position) -> Result<(), ReplayError> {
        let journal = self.archive.journal();
        if target.entry >= journal.lines().len() || target > journal.end_of(target.entry) {
            return Err(ReplayError::OutOfRange("the recording does not reach that far".into()));
        }
        if target < self.at || keyframe_before(&self.archive, target).0 > self.at {
            *self = Self::before(&self.archive, &self.game, target)?;
        }
        while self.at < target {
            self.play(target, Capture::Nothing).await?;
        }
        Ok(())
    }

    /// Plays to the end of the next unfinished entry, or to `limit` if that comes first.
    pub(crate) async fn play(
        &mut self,
        limit: Position,
        capture: Capture,
    ) -> Result<Played, ReplayError> {
        let archive = self.archive.clone();
        let journal = archive.journal();
        let finished = self.at == journal.end_of(self.at.entry);
        let from =
            if finished { Position { entry: self.at.entry + 1, offset: 0 } } else { self.at };
        let to = limit.min(journal.end_of(from.entry));
        let line = &journal.lines()[from.entry];
        let command = match &line.entry.action {
            Action::Step { inputs } => {
                let mut step =
                    Step::of(Input::window(inputs, from.offset, to.offset - from.offset));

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
                Command::Step(Box::new(step))
            }
            &Action::Restore { checkpoint, from_entry } => {
                Command::Restore { saved: self.load(checkpoint, from.entry)?, from_entry }
            }
            Action::Reboot => Command::Reboot,
            Action::Poke { at, bytes } => Command::Poke { at: *at, bytes: bytes.clone() },
            &Action::Clock { seconds } => Command::AdvanceClock { seconds },
            Action::Watch { watches } => Command::Watch(watches.clone()),
            Action::Task { task } => Command::BeginTask(task.clone()),
            note @ (Action::Start(_)
            | Action::Mark { .. }
            | Action::Event { .. }
            | Action::Stop { .. }) => Command::Note(note.clone()),
        };
        let (entry, samples, sound) = if let Command::Step(step) = command {
            let Stepped { entry, receipt, sound, .. } = self.session.replay(*step).await;
            (entry, receipt.samples, sound)
        } else {
            let effect = self.session.execute(command, |_| None).await;
            let Effect { session, entry, .. } =
                effect.map_err(|error| refused(from.entry, error))?;
            self.session = session;
            (entry, Vec::new(), None)
        };
        self.at = to;
        if to == journal.end_of(to.entry) {
            self.check_entry()?;
        }
        framestep_session::pause().await;
        Ok(Played { index: to.entry, entry, samples, sound })
    }

    fn check_entry(&self) -> Result<(), ReplayError> {
        let stored = &self.archive.journal().lines()[self.at.entry].entry;
        let mut fields = stored.digests.differences(self.session.digests());
        if stored.frame != self.session.frame() {
            fields.push("frame");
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
        let saved = Saved::load(self.archive.read(Part::State(hash))?, &self.game.rom);
        let saved = Arc::new(saved.map_err(|error| refused(entry, error))?);
        Ok(self.loaded.entry(hash).or_insert(saved).clone())
    }
}

fn keyframe_before(archive: &Archive, target: Position) -> (Position, ContentHash) {
    let keyframes = archive.journal().keyframes();
    let (at, keyframe) = keyframes[keyframes.partition_point(|(at, _)| *at <= target) - 1];
    (at, keyframe.file)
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
