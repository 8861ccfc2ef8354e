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
fn an_archive_written_to_a_pipe_verifies() {
    let mut piped = Vec::new();
    STORED.open().unwrap().stream_zip(&mut piped, false).unwrap();
    let found = verify(&unzip(&piped).unwrap(), Some(game().rom), &|_| ());
    assert_eq!(found.result, Verdict::Verified, "{found}");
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
    let mut twice = whole.clone();
    let names = STORED.open().unwrap().try_parts().unwrap().into_iter().map(Part::path);
    let names: Vec<_> = names.filter(|name| name.starts_with("pictures/")).collect();
    let at = twice.windows(names[0].len()).rposition(|bytes| bytes == names[0].as_bytes()).unwrap();
    twice[at..][..names[1].len()].copy_from_slice(names[1].as_bytes());
    assert!(unzip(&twice).err().unwrap().to_string().contains("the same name"));
    let newer = br#"{"format":"framestep-recording","version":2}"#;
    assert!(matches!(zip_of(&[("manifest.json", newer)]), Some(ArchiveError::Newer(2))));
    assert!(matches!(
        zip_of(&[("journal.jsonl", &vec![b' '; 2 << 20])]),
        Some(ArchiveError::TooLarge { .. })
    ));
}

#[test]
fn a_line_that_would_fill_the_memory_is_refused_unparsed() {
    let event = r#""observed":{"events":[{"frame":1,"name":"a","source":"watch","kind":"event","data":{"a":[ITEMS0]}},"#;
    for (place, filler, item) in [
        (r#""observed":{"events":["#, event, "0,"),
        (r#""samples":["#, r#""samples":[ITEMS"#, "[],"),
        (r#""op":"step","#, r#""op":"reboot","more":[ITEMS0],"#, "0,"),
    ] {
        let text = STORED.texts[2].replace(place, &filler.replace("ITEMS", &item.repeat(2 << 20)));
        assert!(Line::parse(&text).unwrap_err().contains("128 MiB"), "{place}");
    }
}

#[test]
fn a_step_that_fills_its_cap_with_short_arrays_is_read() {
    let rows = "[0],".repeat(63);
    let event = format!(
        r#"{{"frame":1,"name":"a","source":"watch","kind":"event","data":{{"a":[{rows}[0]]}}}},"#
    );
    let count = framestep_session::MAX_STEP_EVENT_BYTES / (32 + 4 * 64 + 8);
    let place = r#""observed":{"events":["#;
    let text = STORED.texts[2].replace(place, &format!("{place}{}", event.repeat(count)));
    assert!(Line::parse(&text).unwrap().entry.observed.events.len() > count);
}

#[test]
fn the_fast_parser_reads_what_serde_reads() {
    for text in &STORED.texts {
        assert_eq!(Line::parse(text).unwrap(), serde_json::from_str(text).unwrap());
    }
}

/// Lines in memory, and a count of those read.
struct Counted(Vec<String>, Arc<AtomicUsize>);

impl LineSource for Counted {
    fn texts(&self, entries: Range<usize>) -> Result<Vec<String>, ArchiveError> {
        let texts: Vec<_> = self.0[entries].iter().take(16).cloned().collect();
        self.1.fetch_add(texts.len(), Relaxed);
        Ok(texts)
    }
}

impl Stored {
    /// As a daemon opens it.
    fn open_stored(&self, honest: &Archive) -> (Archive, Arc<AtomicUsize>) {
        let read = Arc::<AtomicUsize>::default();
        let source = Counted(self.texts.clone(), read.clone());
        let journal = honest.journal();
        let journal = Journal::stored(journal.start().clone(), journal.totals().clone(), source);
        (Archive::new(Label::default(), journal.unwrap(), self.files.clone()), read)
    }
}

#[test]
fn a_review_reads_the_lines_around_its_frames_and_no_others() {
    let mut recording = Recording::new(Model::Cgb);
    for _ in 0..3_000 {
        recording
            .run(Command::Note(Action::Event { name: "early".into(), data: Default::default() }));
    }
    recording.step("none:3600");
    for _ in 0..20 {
        recording.step("right:1");
    }
    let (archive, read) = recording.stored.open_stored(&recording.stored.open().unwrap());

    let frames = Interval::Frames(Span { from: Some(3_606), to: Some(3_615) });
    let review = complete(Review::of(&archive, Ok(game()), None, frames, 4)).unwrap();

    assert_eq!((review.inputs.len(), review.why_not_replayed), (10, None));
    assert!(read.load(Relaxed) < 500, "{read:?}");
}

#[test]
fn a_stored_line_that_changed_is_named_when_it_is_read() {
    let mut damaged = STORED.clone();
    damaged.texts[2] = damaged.texts[2].replace("right:58", "left:58");
    let (archive, _) = damaged.open_stored(&STORED.open().unwrap());
    assert!(archive.journal().line(4).is_ok());
    assert!(matches!(archive.journal().line(2), Err(ArchiveError::Line { line: 3, .. })));
}

#[test]
fn every_branch_of_a_tree_of_restores_is_found_by_searching() {
    let mut recording = Recording::new(Model::Cgb);
    // For each entry, those that led to it.
    let mut histories = vec![vec![0]];
    let mut checkpoints = Vec::new();
    let mut tips = Vec::new();
    for round in 0..40 {
        for _ in 0..round * 7 % 11 {
            recording.run(Command::Step(Box::new(Step::of(Input::parse_list("a:1").unwrap()))));
            histories.push([&histories[histories.len() - 1][..], &[histories.len()]].concat());
            checkpoints.push((recording.session.checkpoint(), histories.len() - 1));
        }
        tips.push(histories.len() - 1);
        checkpoints.push((recording.session.checkpoint(), histories.len() - 1));
        let (state, from) = &checkpoints[round * 31 % checkpoints.len()];
        let saved = Arc::new(Saved::load(state.encode(), &game().rom).unwrap());
        recording.run(Command::Restore { saved, from_entry: Some(*from as u64) });
        histories.push([&histories[*from][..], &[histories.len()]].concat());
    }
    let archive = recording.stored.open().unwrap();
    let frame_of = |entry| archive.journal().line(entry).unwrap().entry.frame;

    for (tip, number) in tips.into_iter().zip(0..) {
        let branch = archive.journal().branch(Some(number)).unwrap();
        assert_eq!(branch.entries(), histories[tip]);
        for frame in 0..=branch.last_frame() {
            let first = histories[tip].iter().find(|&&entry| frame_of(entry) == frame);
            assert_eq!(branch.position(frame).unwrap().entry, *first.unwrap());
        }
    }
}

#[test]
#[expect(deprecated)]
fn the_first_releases_view_of_a_whole_journal_still_works() {
    let archive = STORED.open().unwrap();
    let journal = archive.journal();
    assert!(journal.texts().iter().map(|text| &**text).eq(&STORED.texts));
    assert_eq!(journal.lines()[7], *journal.line(7).unwrap());
    assert_eq!(journal.branch(None).unwrap().lines().nth(3).unwrap().0, 5);
}

#[test]
fn a_review_does_not_repeat_a_picture() {
    let mut recording = Recording::new(Model::Cgb);
    // The hero bobs on the title screen, so the same picture keeps coming back.
    recording.step("none:1120 start:2 right:20");
    let archive = recording.stored.open().unwrap();
    let screens = |from, to| {
        let frames = Interval::Frames(Span { from: Some(from), to: Some(to) });
        let review = complete(Review::of(&archive, Ok(game()), None, frames, 4)).unwrap();
        assert_eq!(review.shots.last().unwrap().sample.frame, to);
        review.shots.iter().map(|shot| shot.sample.screen).collect::<Vec<_>>()
    };

    assert_eq!(screens(101, 104).len(), 1);
    assert_eq!(BTreeSet::from_iter(screens(1, 1_142)).len(), 4);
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
