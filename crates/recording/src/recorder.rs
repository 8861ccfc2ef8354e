//! Turns the effects of commands into journal lines and the files beside them.

use std::collections::HashSet;

use framestep_monitor::{ErrorKind, EventKind};
use framestep_session::{Action, Effect, Entry, Keyframe, pause};
use framestep_types::{ContentHash, Location};

use crate::{Journal, Line, Part, StoredKeyframe, StoredPicture, Totals};

/// The side streams' caps hold for each this many frames, an hour of play.
const CAP_FRAMES: u64 = 216_000;
const CAP_SAMPLES: u64 = 20_000;
const CAP_EVENTS: u64 = 10_000;
const CAP_MARKS: u64 = 1_000;
const CAP_ERRORS: u64 = 1_000;

/// A line that has no place in a chain yet, with its files. Making one is the slow part.
pub struct Draft {
    line: Line,
    files: Vec<(Part, Vec<u8>)>,
}

impl Draft {
    pub fn new(entry: Entry) -> Self {
        let line = Line {
            branch: 0,
            entry,
            pictures: Vec::new(),
            keyframes: Vec::new(),
            dropped_notes: 0,
        };
        Self { line, files: Vec::new() }
    }

    /// Takes the effect's keyframes. A start gets the session itself as its keyframe.
    pub async fn of(effect: &mut Effect) -> Self {
        let mut draft = Self::new(effect.entry.clone());
        if let Action::Start(_) = effect.entry.action {
            effect.keyframes.push(Keyframe { offset: 0, state: effect.session.keyframe() });
        }
        for Keyframe { offset, state } in std::mem::take(&mut effect.keyframes) {
            let bytes = state.encode();
            let file = ContentHash::of(&bytes);
            draft.line.keyframes.push(StoredKeyframe { offset, file });
            draft.attach(Part::State(file), bytes);
            pause().await;
        }
        draft
    }

    /// Supplies a file that the entry names.
    pub fn attach(&mut self, part: Part, bytes: Vec<u8>) {
        self.files.push((part, bytes));
    }

    /// Keeps a picture of one of the entry's frames, as a 160×144 PNG.
    pub fn add_picture(&mut self, picture: StoredPicture, png: Vec<u8>) {
        if picture.frame > self.line.start_frame() {
            self.line.pictures.push(picture);
            self.attach(Part::Picture(picture.screen), png);
        }
    }
}

/// What to store for one command.
pub struct Appended {
    pub index: u64,
    pub text: String,
    /// Those that the recording does not hold yet.
    pub files: Vec<(Part, Vec<u8>)>,
}

#[derive(Default)]
pub struct Recorder {
    totals: Totals,
    held: HashSet<Part>,
    known_errors: HashSet<(ErrorKind, Location)>,
    dropped_notes: u64,
}

impl Recorder {
    /// Goes on where `journal` ends.
    pub fn resume(journal: &Journal) -> Self {
        let errors = journal.lines().iter().flat_map(|line| &line.entry.observed.errors);
        Self {
            totals: journal.totals().clone(),
            held: journal.lines().iter().flat_map(Line::parts).collect(),
            known_errors: errors.map(|error| (error.kind, error.location)).collect(),
            dropped_notes: 0,
        }
    }

    /// As they stand, with the notes turned away since the last line.
    pub fn totals(&self) -> Totals {
        Totals {
            dropped_items: self.totals.dropped_items.saturating_add(self.dropped_notes),
            ..self.totals.clone()
        }
    }

    pub fn holds(&self, part: Part) -> bool {
        self.held.contains(&part)
    }

    /// Whether a caller's mark or event is within its cap. One that is not is counted as dropped.
    pub fn admits(&mut self, note: &Action) -> bool {
        let admitted = match note {
            Action::Mark { .. } => self.totals.marks < cap(CAP_MARKS, self.totals.frames),
            Action::Event { .. } => self.totals.events < cap(CAP_EVENTS, self.totals.frames),
            _ => true,
        };
        self.dropped_notes += u64::from(!admitted);
        admitted
    }

    pub fn append(&mut self, Draft { mut line, mut files }: Draft) -> Appended {
        line.branch =
            self.totals.branch + u32::from(matches!(line.entry.action, Action::Restore { .. }));
        line.dropped_notes = std::mem::take(&mut self.dropped_notes);
        self.apply_caps(&mut line.entry);
        files.retain(|(part, _)| self.held.insert(*part));
        let index = self.totals.entries;
        let (text, hash) = line.encode(self.totals.head);
        self.totals.add(&line, hash);
        Appended { index, text, files }
    }

    fn apply_caps(&mut self, Entry { action, observed, cut, .. }: &mut Entry) {
        let frames = self.totals.frames + action.frames();
        let room = |base, used| cap(base, frames).saturating_sub(used);
        let (mut events, mut marks) =
            (room(CAP_EVENTS, self.totals.events), room(CAP_MARKS, self.totals.marks));
        let mut samples = room(CAP_SAMPLES, self.totals.samples);
        let mut errors = room(CAP_ERRORS, self.known_errors.len() as u64);
        cut.events += retain(&mut observed.events, |event| {
            take_one(if event.kind == EventKind::Mark { &mut marks } else { &mut events })
        });
        cut.samples += retain(&mut observed.samples, |_| take_one(&mut samples));
        cut.errors += retain(&mut observed.errors, |error| {
            let key = (error.kind, error.location);
            self.known_errors.contains(&key)
                || (take_one(&mut errors) && self.known_errors.insert(key))
        });
    }
}

fn cap(base: u64, frames: u64) -> u64 {
    base * frames.div_ceil(CAP_FRAMES).max(1)
}

fn take_one(room: &mut u64) -> bool {
    room.checked_sub(1).map(|left| *room = left).is_some()
}

/// Returns how many items went.
fn retain<T>(items: &mut Vec<T>, keep: impl FnMut(&T) -> bool) -> u64 {
    let before = items.len();
    items.retain(keep);
    (before - items.len()) as u64
}
