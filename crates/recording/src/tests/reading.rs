//! Reading archives and journals, within their bounds.

use super::*;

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
    let newer = br#"{"format":"framestep-recording","version":3}"#;
    assert!(matches!(zip_of(&[("manifest.json", newer)]), Some(ArchiveError::Newer(3))));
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
