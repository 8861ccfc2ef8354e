//! Turns the effects of commands into journal lines and the files beside them.

use std::collections::HashSet;

use framestep_session::{Action, Effect, Entry, Keyframe, pause};
use framestep_types::ContentHash;

use crate::{
    ArchiveError, Journal, Line, Part, StoredKeyframe, StoredPicture, Totals,
    caps::{self, ErrorKey},
    error::UNREADABLE,
    line_parser::Detail,
};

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
    known_errors: HashSet<ErrorKey>,
    dropped_notes: u64,
}

impl Recorder {
    /// Goes on where `journal` ends.
    pub fn try_resume(journal: &Journal) -> Result<Self, ArchiveError> {
        let mut recorder = Self { totals: journal.totals().clone(), ..Self::default() };
        for line in journal.read_in(journal.entries(), Detail::Outline) {
            let (_, line) = line?;
            recorder.held.extend(line.parts());
            recorder.known_errors.extend(caps::error_keys(&line.entry));
        }
        Ok(recorder)
    }

    #[deprecated = "panics if a line cannot be read; use `try_resume`"]
    pub fn resume(journal: &Journal) -> Self {
        Self::try_resume(journal).expect(UNREADABLE)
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
        let admitted = caps::admit(&self.totals, note);
        self.dropped_notes += u64::from(!admitted);
        admitted
    }

    pub fn append(&mut self, Draft { mut line, mut files }: Draft) -> Appended {
        line.branch =
            self.totals.branch + u32::from(matches!(line.entry.action, Action::Restore { .. }));
        line.dropped_notes = std::mem::take(&mut self.dropped_notes);
        caps::apply(&mut line.entry, &self.totals, &mut self.known_errors);
        files.retain(|(part, _)| self.held.insert(*part));
        let index = self.totals.entries;
        let (text, hash) = line.encode(self.totals.head);
        self.totals.add(&line, hash);
        Appended { index, text, files }
    }
}
