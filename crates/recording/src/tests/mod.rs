//! A recording that the tests share, and ways to edit it.

mod looking_back;
mod reading;
mod seeds;
mod verifying;
mod writing;

use std::{
    collections::{BTreeSet, HashMap},
    io::{Cursor, Write},
    ops::Range,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use framestep_demo::{HEALTHY, SLOW, WINNING_ROUTE};
use framestep_gameboy::{Boot, EMULATION_REVISION, Rom, SoundSink, Startup};
use framestep_monitor::{ANALYSIS_VERSION, PlaytestConfig};
use framestep_session::{
    Action, Command, Game, Origin, Saved, Session, Start, State, Step, complete,
};
use framestep_types::{ContentHash, Input, Location, Model, game_seconds, sample_offsets};

use crate::*;

fn game() -> Game {
    Game { rom: Arc::new(Rom::new(HEALTHY.rom.into()).unwrap()), symbols: Arc::default() }
}

/// Records as the daemon does, into memory.
struct Recording {
    session: Session,
    recorder: Recorder,
    stored: Stored,
}

#[derive(Clone, Default)]
struct Stored {
    texts: Vec<String>,
    files: HashMap<Part, Vec<u8>>,
}

impl Recording {
    fn new(model: Model) -> Self {
        Self::seeded(model, None)
    }

    fn seeded(model: Model, ram_seed: Option<u64>) -> Self {
        let session =
            Session::boot_with(&game(), Boot::fresh(model), Startup::seeded(ram_seed), Vec::new())
                .unwrap();
        let mut recording =
            Self { session, recorder: Recorder::default(), stored: Stored::default() };
        let start = Start {
            name: "=test".into(),
            rom: ContentHash::of(HEALTHY.rom),
            title: String::new(),
            model,
            symbols: Vec::new(),
            emulation_revision: EMULATION_REVISION,
            analysis_version: ANALYSIS_VERSION,
            origin: Origin::PowerOn { save: None, clock_seconds: None },
            playtest: PlaytestConfig::default(),
            clip_every: 4,
            partner: None,
        };
        recording.run(Command::Playtest {
            config: Some(start.playtest.clone()),
            note: Action::Start(Box::new(start)),
        });
        recording
    }

    fn run(&mut self, command: Command) {
        let restored =
            if let Command::Restore { saved, .. } = &command { Some(saved.clone()) } else { None };
        let mut effect = complete(self.session.execute(command, |_| None)).unwrap();
        let mut draft = complete(Draft::of(&mut effect));
        if let Some(saved) = restored {
            draft.attach(Part::State(saved.hash), saved.file.clone());
        }
        for (sample, screen) in effect.receipt.samples.iter().zip(&effect.screens) {
            let picture = StoredPicture { frame: sample.frame, screen: sample.screen };
            draft.add_picture(picture, framestep_media::png(screen, 1));
        }
        let appended = self.recorder.append(draft);
        self.stored.texts.push(appended.text);
        self.stored.files.extend(appended.files);
        self.session = effect.session;
    }

    fn step(&mut self, route: &str) {
        let inputs = Input::parse_list(route).unwrap();
        let samples = sample_offsets(Input::total_frames(&inputs), 2);
        let keyframe_at = Some(self.recorder.totals().frames_to_keyframe());
        self.run(Command::Step(Box::new(Step { samples, keyframe_at, ..Step::of(inputs) })));
    }

    fn checkpoint(&self) -> Command {
        let saved = Arc::new(Saved::load(self.session.checkpoint().encode(), &game().rom).unwrap());
        Command::Restore { saved, from_entry: Some(self.stored.texts.len() as u64 - 1) }
    }
}

/// Entries: 0 start, 1 step, 2 step, 3 mark, 4 a step with a keyframe inside, 5 restore to after 2,
/// 6 poke, 7 step, 8 stop.
static STORED: LazyLock<Stored> = LazyLock::new(|| {
    let mut recording = Recording::new(Model::Cgb);
    recording.step("none:120");
    recording.step("start:2 right:58");
    let restore = recording.checkpoint();
    recording.run(Command::Note(Action::Mark { label: "@second try".into() }));
    recording.step(&format!("none:3000 {WINNING_ROUTE}"));
    recording.run(restore);
    recording.run(Command::Poke { at: Location { bank: 0, address: 0xCE00 }, bytes: vec![7] });
    recording.step("right:26 a+right:8 right:66");
    recording.run(Command::Playtest {
        config: None,
        note: Action::Stop { outcome: None, reason: String::new() },
    });
    recording.stored
});

impl Stored {
    fn open(&self) -> Result<Archive, ArchiveError> {
        let journal = Journal::parse(self.texts.iter().cloned().map(Ok))?;
        Ok(Archive::new(Label::default(), journal, self.files.clone()))
    }

    /// Changes a line and mends the chain, as a careful forger would.
    fn forged(
        &self,
        entry: usize,
        edit: impl FnOnce(&mut Line, &mut HashMap<Part, Vec<u8>>),
    ) -> Self {
        let mut lines: Vec<_> = self.texts.iter().map(|text| Line::parse(text).unwrap()).collect();
        let (mut stored, mut head) =
            (Self { texts: Vec::new(), files: self.files.clone() }, ContentHash::default());
        edit(&mut lines[entry], &mut stored.files);
        for line in lines {
            let (text, hash) = line.encode(head);
            stored.texts.push(text);
            head = hash;
        }
        stored
    }

    fn verify(&self) -> Verification {
        self.open()
            .map_or_else(Verification::from, |archive| verify(&archive, Some(game().rom), &|_| ()))
    }

    fn zip(&self, with_rom: bool) -> Vec<u8> {
        let mut stored = self.clone();
        stored.files.insert(Part::Rom(ContentHash::of(HEALTHY.rom)), HEALTHY.rom.into());
        let mut file = Cursor::new(Vec::new());
        stored.open().unwrap().write_zip(&mut file, with_rom).unwrap();
        file.into_inner()
    }
}

fn unzip(bytes: &[u8]) -> Result<Archive, ArchiveError> {
    Archive::from_zip(Cursor::new(bytes.to_vec()), 1 << 20)
}

fn replace_state(
    file: &mut ContentHash,
    files: &mut HashMap<Part, Vec<u8>>,
    edit: impl FnOnce(&mut Session),
) {
    let mut session =
        Session::resume(&game(), &State::decode(&files[&Part::State(*file)]).unwrap()).unwrap();
    edit(&mut session);
    let bytes = session.keyframe().encode();
    *file = ContentHash::of(&bytes);
    files.insert(Part::State(*file), bytes);
}

fn cheat(session: &mut Session) {
    let poke = Command::Poke { at: Location { bank: 0, address: 0xCE01 }, bytes: vec![99] };
    *session = complete(session.execute(poke, |_| None)).unwrap().session;
}

#[track_caller]
fn assert_mismatch(stored: &Stored, line: u64, field: &str) {
    let found = stored.verify();
    assert_eq!((found.result, found.line), (Verdict::Mismatch, Some(line)), "{found}");
    assert!(found.fields.contains(&field), "{found}");
}

fn of_another_revision() -> Stored {
    STORED.forged(0, |line, _| {
        let Action::Start(start) = &mut line.entry.action else { panic!("no start") };
        start.emulation_revision = 99;
    })
}
