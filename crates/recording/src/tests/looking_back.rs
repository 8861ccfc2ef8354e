//! Branches, reviews and clips.

use super::*;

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

/// Its second step presses nothing, so a replay parts from it there, as another core's might.
fn parted(revision: u32) -> Archive {
    let older = STORED.forged(0, |line, _| {
        let Action::Start(start) = &mut line.entry.action else { panic!("no start") };
        start.emulation_revision = revision;
    });
    let inputs = Input::parse_list("none:60").unwrap();
    older.forged(2, |line, _| line.entry.action = Action::Step { inputs }).open().unwrap()
}

#[test]
fn an_older_revision_is_replayed_from_each_keyframe_and_says_where_it_may_be_off() {
    let review = |archive: &Archive, from, to| {
        let frames = Interval::Frames(Span { from: Some(from), to: Some(to) });
        complete(Review::of(archive, Ok(game()), Some(0), frames, 2)).unwrap()
    };
    let older = parted(EMULATION_REVISION - 1);
    let may_be_off = |from, to| {
        let review = review(&older, from, to);
        assert_eq!(review.why_not_replayed, None);
        review.may_be_off.map(|text| text.split(" may be off").next().unwrap().to_owned())
    };

    assert_eq!(may_be_off(1, 120), None);
    assert_eq!(may_be_off(100, 150).unwrap(), "frames 121 to 150");
    assert_eq!(may_be_off(3_000, 3_700).unwrap(), "frames 3000 to 3600");
    assert_eq!(may_be_off(3_601, 3_700), None);
    let clip = ClipPlan::new(&older, Some(0), &[Span { from: None, to: Some(130) }]).unwrap();
    for clip in [complete(clip.wav(&game())), complete(clip.gif(Ok(game()), 8, 60, 1))] {
        assert!(clip.unwrap().may_be_off.unwrap().starts_with("frames 121 to 130 may"));
    }
    assert!(review(&parted(EMULATION_REVISION), 100, 200).why_not_replayed.is_some());
}
