//! A recording of moves that were made elsewhere, made by playing them on a session.

use std::collections::HashMap;

use framestep_gameboy::EMULATION_REVISION;
use framestep_monitor::{ANALYSIS_VERSION, PlaytestConfig};
use framestep_session::{
    Action, Command, Effect, KEYFRAME_PERIOD, Move, Origin, Session, Start, Step, SymbolSource,
    TaskSpec, complete,
};
use framestep_symbols::SymbolFile;
use framestep_types::{ContentHash, Input};

use crate::{Archive, Draft, Journal, Label, Part, Recorder, ReplayError, replay::refused};

/// Keeps a line well within what a reader takes.
const EDITS_PER_ENTRY: usize = 256;
const CLIP_EVERY: u32 = 4;

/// Where the moves began.
#[derive(Clone)]
pub struct Outset {
    pub name: String,
    pub session: Session,
    pub origin: Origin,
    /// The battery save that the origin names.
    pub save: Option<Vec<u8>>,
    pub symbols: Vec<SymbolFile>,
    /// Begins before the first move.
    pub task: Option<TaskSpec>,
}

struct Take {
    session: Session,
    recorder: Recorder,
    texts: Vec<String>,
    files: HashMap<Part, Vec<u8>>,
    /// The entry after which each checkpoint file was saved.
    saved_after: HashMap<ContentHash, u64>,
}

/// Gives the sealed archive, which holds the ROM, and the session in which the moves end.
pub fn record(outset: Outset, moves: &[Move]) -> Result<(Archive, Session), ReplayError> {
    let Outset { name, session, origin, save, symbols, task } = outset;
    let rom = session.machine().rom().clone();
    let mut files = HashMap::from([(Part::Rom(rom.info().sha256), rom.bytes().to_vec())]);
    files.extend(save.map(|save| (Part::Save(ContentHash::of(&save)), save)));
    let keep = |SymbolFile { name, bytes }| {
        let sha256 = ContentHash::of(&bytes);
        files.insert(Part::Symbols(sha256), bytes);
        SymbolSource { name, sha256 }
    };
    let start = Start {
        name,
        rom: rom.info().sha256,
        title: rom.info().title.clone(),
        model: session.machine().model(),
        symbols: symbols.into_iter().map(keep).collect(),
        emulation_revision: EMULATION_REVISION,
        analysis_version: ANALYSIS_VERSION,
        origin,
        playtest: PlaytestConfig::default(),
        clip_every: CLIP_EVERY,
        partner: None,
    };
    let (recorder, texts, saved_after) = Default::default();
    let mut take = Take { session, recorder, texts, files, saved_after };

    let config = Some(start.playtest.clone());
    take.run(Command::Playtest { config, note: Action::Start(Box::new(start)) })?;
    task.into_iter().try_for_each(|task| take.run(Command::BeginTask(task)))?;
    moves.iter().try_for_each(|next| take.make(next))?;
    let note = Action::Stop { outcome: None, reason: String::new() };
    take.run(Command::Playtest { config: None, note })?;

    let journal = Journal::parse(take.texts.into_iter().map(Ok))?;
    Ok((Archive::new(Label::default(), journal, take.files), take.session))
}

impl Take {
    fn make(&mut self, next: &Move) -> Result<(), ReplayError> {
        match next {
            Move::Play(inputs) => {
                let total = Input::total_frames(inputs);
                for from in (0..total).step_by(KEYFRAME_PERIOD as usize) {
                    self.play(Input::window(inputs, from, KEYFRAME_PERIOD.min(total - from)));
                }
            }
            Move::Edit(edits) => {
                for edits in edits.chunks(EDITS_PER_ENTRY) {
                    self.run(Command::Edit(edits.into()))?;
                }
            }
            &Move::Save(file) => {
                if ContentHash::of(&self.session.checkpoint().encode()) == file {
                    self.saved_after.insert(file, self.texts.len() as u64 - 1);
                }
            }
            Move::Restore(saved) => {
                self.files.insert(Part::State(saved.hash), saved.file.clone());
                let from_entry = self.saved_after.get(&saved.hash).copied();
                self.run(Command::Restore { saved: saved.clone(), from_entry })?;
            }
            Move::Note(note) if self.recorder.admits(note) => {
                self.run(Command::Note(note.clone()))?;
            }
            Move::Note(_) => {}
        }
        Ok(())
    }

    fn play(&mut self, inputs: Vec<Input>) {
        let keyframe_at = Some(self.recorder.totals().frames_to_keyframe());
        let stepped = complete(self.session.replay(Step { keyframe_at, ..Step::of(inputs) }));
        self.append(Effect::of(self.session.clone(), stepped));
    }

    fn run(&mut self, command: Command) -> Result<(), ReplayError> {
        let effect = complete(self.session.execute(command, |_| None));
        self.append(effect.map_err(|error| refused(self.texts.len(), error))?);
        Ok(())
    }

    fn append(&mut self, mut effect: Effect) {
        let appended = self.recorder.append(complete(Draft::of(&mut effect)));
        self.texts.push(appended.text);
        self.files.extend(appended.files);
        self.session = effect.session;
    }
}
