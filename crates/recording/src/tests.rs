use std::{
    collections::HashMap,
    io::{Cursor, Write},
    sync::{Arc, LazyLock},
};

use framestep_demo::{HEALTHY, SLOW, WINNING_ROUTE};
use framestep_gameboy::{Boot, EMULATION_REVISION, Rom, SoundSink};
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
        let session = Session::boot(&game(), Boot::fresh(model), Vec::new()).unwrap();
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

#[test]
fn an_archive_with_its_rom_verifies_alone_and_lists_its_interventions() {
    let found = verify(&unzip(&STORED.zip(true)).unwrap(), None, &|_| ());
    assert_eq!(
        (found.result, found.origin, found.branches),
        (Verdict::Verified, Some("power_on"), 2),
        "{found}"
    );
    let listed: Vec<_> =
        found.interventions.iter().map(|change| (change.line, change.op)).collect();
    assert_eq!(listed, [(6, "restore"), (7, "poke")]);
}

#[test]
fn pictures_of_a_dmg_verify_too() {
    let mut recording = Recording::new(Model::Dmg);
    recording.step("none:1");
    recording.step("none:120 start:2 right:30");
    assert_eq!(recording.stored.verify().result, Verdict::Verified);
}

#[test]
fn a_missing_rom_another_rom_and_another_revision_are_never_passed() {
    let archive = unzip(&STORED.zip(false)).unwrap();
    for rom in [None, Some(Arc::new(Rom::new(SLOW.rom.into()).unwrap()))] {
        assert_eq!(verify(&archive, rom, &|_| ()).result, Verdict::Unverifiable);
    }
    let found = of_another_revision().verify();
    assert_eq!(found.result, Verdict::Unverifiable);
    let both = format!("revision 99 and this release has revision {EMULATION_REVISION}");
    assert!(found.reason.unwrap().contains(&both));
}

fn of_another_revision() -> Stored {
    STORED.forged(0, |line, _| {
        let Action::Start(start) = &mut line.entry.action else { panic!("no start") };
        start.emulation_revision = 99;
    })
}

#[test]
fn an_edited_or_removed_line_breaks_the_chain_there() {
    let mut edited = STORED.clone();
    edited.texts[2] = edited.texts[2].replace("right:58", "left:58");
    let mut shortened = STORED.clone();
    shortened.texts.remove(3);
    for (stored, line) in [(edited, 3), (shortened, 4)] {
        assert_eq!(
            (stored.verify().result, stored.verify().line),
            (Verdict::Malformed, Some(line))
        );
    }
}

#[test]
fn forged_inputs_are_caught_at_their_line_with_the_memory_that_differs() {
    let inputs = Input::parse_list("start:2 left:58").unwrap();
    assert_mismatch(
        &STORED.forged(2, |line, _| line.entry.action = Action::Step { inputs }),
        3,
        "wram",
    );
}

#[test]
fn forged_events_load_and_pictures_are_caught_even_across_a_keyframe() {
    assert_mismatch(
        &STORED.forged(4, |line, _| drop(line.entry.observed.events.pop())),
        5,
        "events",
    );
    assert_mismatch(&STORED.forged(7, |line, _| line.entry.observed.load.truncate(3)), 8, "load");
    assert_mismatch(
        &STORED.forged(7, |line, _| line.pictures[0].screen = line.pictures[1].screen),
        8,
        "picture",
    );
    let swapped = STORED.forged(7, |line, files| {
        let other = files[&Part::Picture(line.pictures[1].screen)].clone();
        files.insert(Part::Picture(line.pictures[0].screen), other);
    });
    assert_mismatch(&swapped, 8, "picture");
}

#[test]
fn a_doctored_keyframe_or_first_state_is_caught() {
    assert_mismatch(
        &STORED.forged(4, |line, files| replace_state(&mut line.keyframes[0].file, files, cheat)),
        5,
        "wram",
    );

    let mut recording = Recording::new(Model::Cgb);
    recording.stored = recording.stored.forged(0, |line, files| {
        replace_state(&mut line.keyframes[0].file, files, |session| {
            cheat(session);
            line.entry.digests = *session.digests();
        })
    });
    assert_mismatch(&recording.stored, 1, "wram");
}

#[test]
fn a_restore_that_claims_a_state_which_the_run_never_had_is_caught() {
    let mut recording = Recording::new(Model::Cgb);
    recording.step("none:10");
    cheat(&mut recording.session);
    recording.run(recording.checkpoint());
    assert_mismatch(&recording.stored, 3, "wram");
}

#[test]
fn a_long_step_without_its_keyframes_is_refused_unplayed() {
    assert_eq!(
        STORED.forged(4, |line, _| line.keyframes.clear()).verify().result,
        Verdict::Malformed
    );
}

#[test]
fn cut_foreign_newer_and_oversized_archives_are_named() {
    let zip_of = |files: &[(&str, &[u8])]| {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in files {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(bytes).unwrap();
        }
        unzip(&zip.finish().unwrap().into_inner()).err()
    };
    let whole = STORED.zip(false);
    assert!(matches!(unzip(&whole[..whole.len() / 2]).err(), Some(ArchiveError::Damaged(_))));
    assert!(matches!(unzip(HEALTHY.rom).err(), Some(ArchiveError::Foreign(_))));
    assert!(matches!(zip_of(&[("readme.txt", b"hi")]), Some(ArchiveError::Foreign(_))));
    let newer = br#"{"format":"framestep-recording","version":2}"#;
    assert!(matches!(zip_of(&[("manifest.json", newer)]), Some(ArchiveError::Newer(2))));
    assert!(matches!(
        zip_of(&[("journal.jsonl", &vec![b' '; 2 << 20])]),
        Some(ArchiveError::TooLarge { .. })
    ));
}

#[test]
fn a_branch_runs_from_the_root_through_its_checkpoint() {
    let archive = STORED.open().unwrap();
    assert_eq!(archive.journal().branch(Some(0)).unwrap().entries(), [0, 1, 2, 3, 4]);
    assert_eq!(archive.journal().branch(None).unwrap().entries(), [0, 1, 2, 5, 6, 7, 8]);
    assert!(archive.journal().branch(Some(2)).is_err());
}

#[test]
fn review_by_replay_and_from_stored_pictures_show_what_the_step_returned() {
    let step = Interval::Entries(Span { from: Some(7), to: Some(7) });
    let returned = Line::parse(&STORED.texts[7]).unwrap().pictures;
    for (stored, replayed) in [(STORED.clone(), true), (of_another_revision(), false)] {
        let archive = stored.open().unwrap();
        let review =
            complete(Review::of(&archive, archive.game(Some(game().rom)), None, step, 2)).unwrap();

        let shown = review
            .shots
            .iter()
            .map(|shot| StoredPicture { frame: shot.sample.frame, screen: shot.screen.digest() });
        assert_eq!(shown.collect::<Vec<_>>(), returned);
        assert_eq!((review.why_not_replayed.is_none(), review.largest_gap()), (replayed, 49));
        let edges: Vec<_> = review
            .inputs
            .iter()
            .map(|input| format!("+{} -{}", input.pressed, input.released))
            .collect();
        assert_eq!(edges, ["+none -none", "+a -none", "+none -a"]);
    }
}

#[test]
fn a_clip_lasts_as_long_as_its_cuts_across_a_restore() {
    let archive = STORED.open().unwrap();
    let cuts = [Span { from: Some(151), to: Some(250) }, Span { from: None, to: Some(20) }];
    let plan = ClipPlan::new(&archive, None, &cuts).unwrap();
    assert_eq!(plan.frames(), 120);
    assert_eq!(complete(plan.gif(Ok(game()), 4, 600, 1)).unwrap().pictures, 30);
    assert!(complete(plan.gif(Ok(game()), 4, 7, 1)).unwrap().pictures <= 7);

    let seconds =
        complete(plan.wav(&game())).unwrap().file.len() as f64 / 4.0 / f64::from(SoundSink::RATE);
    assert!((seconds - game_seconds(120)).abs() < game_seconds(2), "{seconds}");
}

#[test]
fn marks_past_the_cap_are_counted_and_the_recording_still_verifies() {
    let mut recording = Recording::new(Model::Cgb);
    for _ in 0..1_002 {
        let mark = Action::Mark { label: "again".into() };
        if recording.recorder.admits(&mark) {
            recording.run(Command::Note(mark));
        }
    }
    recording.step("none:120 start:2 right:30");
    let totals = recording.stored.open().unwrap().journal().totals().clone();
    assert!(totals.marks == 1_000 && totals.dropped_items > 2, "{totals:?}");
    assert_eq!(
        (recording.stored.verify().result, recording.stored.verify().truncated),
        (Verdict::Verified, true)
    );
}

#[test]
fn exports_keep_text_as_text() {
    let (archive, mut csv, mut json) = (STORED.open().unwrap(), Vec::new(), Vec::new());
    write_csv(&archive, &mut csv).unwrap();
    write_json(&archive, &mut json).unwrap();
    let csv = String::from_utf8(csv).unwrap();
    assert!(csv.contains(",'=test,") && csv.contains(",'@second try,"), "{csv}");
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&json).unwrap()["entries"][3]["label"],
        "@second try"
    );
}
