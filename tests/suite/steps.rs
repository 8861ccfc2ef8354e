//! Inputs, pictures, early stops and crashed games.

use std::time::Duration;

use framestep_media::Picture;

use crate::support::*;

fn frames_of(reply: &v1::StepResponse) -> Vec<u64> {
    reply.captured().samples.iter().map(|sample| sample.frame).collect()
}

#[tokio::test]
async fn one_step_of_several_inputs_equals_the_same_inputs_in_any_slices() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let (whole, sliced) =
        (owner.run(demo::ROM).await.unwrap(), owner.run(demo::ROM).await.unwrap());

    let reply = whole.step("start:2 right:40 Right+A:9").await.unwrap();
    for slice in ["start:1", "start:1 right:13", "right:27", "a+right:9"] {
        sliced.step(Step::new(slice).samples(8).sound()).await.unwrap();
    }

    assert_eq!(place(&reply), place(&sliced.status().await.unwrap()));
    assert_eq!(
        (reply.advanced_frames, reply.stop_reason(), reply.moment().frame),
        (51, StopReason::Completed, 171)
    );
    assert_eq!(reply.moment().buttons().collect::<Vec<_>>(), [v1::Button::A, v1::Button::Right]);
}

#[tokio::test]
async fn samples_spread_evenly_and_each_shows_its_own_frame() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    for (frames, count, offsets) in
        [(12, 4, &[3, 6, 9, 12][..]), (10, 4, &[2, 5, 7, 10]), (3, 8, &[1, 2, 3]), (5, 0, &[])]
    {
        let (session, twin) = (
            owner.run(tiny::boot(tiny::ticker())).await.unwrap(),
            owner.run(tiny::boot(tiny::ticker())).await.unwrap(),
        );

        let reply =
            session.step(Step::new(&*format!("none:{frames}")).samples(count)).await.unwrap();

        assert_eq!(frames_of(&reply), offsets);
        for sample in &reply.captured().samples {
            let behind = sample.frame - twin.status().await.unwrap().moment().frame;
            twin.step(&*format!("none:{behind}")).await.unwrap();
            assert_eq!(*sample, twin.observe().await.unwrap().captured().samples[0]);
        }
    }
}

#[tokio::test]
async fn every_image_format_shows_the_same_screen() {
    use v1::ImageFormat::{ContactSheet, Grey, Png, Rgb};
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo::ROM).await.unwrap();
    let look = async |format: v1::ImageFormat, scale, downscale| {
        let image = Some(v1::ImageOptions { format: format.into(), scale, downscale });
        session
            .observe_with(v1::Capture { sample_count: 1, image, ..Default::default() })
            .await
            .unwrap()
            .captured()
            .samples[0]
            .image
            .clone()
    };

    let picture = Picture::from_png(&look(Png, 1, 0).await).unwrap();

    assert_eq!(Some(&picture), Picture::from_rgb(160, 144, &look(Rgb, 0, 0).await).as_ref());
    assert_eq!(Picture::from_png(&look(Png, 3, 0).await).unwrap(), picture.scaled(3));
    assert_eq!(look(Grey, 0, 2).await.len(), 80 * 72);
    assert!(look(v1::ImageFormat::None, 0, 0).await.is_empty());
    let reply = session.step(Step::new("none:8").samples(4).format(ContactSheet)).await.unwrap();
    let sheet = Picture::from_png(&reply.captured().contact_sheet).unwrap();
    assert_eq!((sheet.width() / 320, sheet.height() / 288, frames_of(&reply).len()), (2, 2, 4));
}

#[tokio::test]
async fn looking_changes_nothing() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo_game().record()).await.unwrap();
    let before = session.step("start:2 right:5").await.unwrap();

    session.observe().await.unwrap();
    session.variables(&["score"]).await.unwrap();
    session.memory(Region::Io, None, 0, 128).await.unwrap();

    assert_eq!(session.status().await.unwrap().moment(), before.moment());
}

#[tokio::test]
async fn a_bad_step_is_refused_whole_and_the_next_good_one_is_answered() {
    use Reason::{InvalidArgument, InvalidExpression, LimitExceeded};
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo_game()).await.unwrap();
    let raw = |buttons: &[i32], frames| {
        let inputs = vec![
            v1::Input { buttons: vec![1], frames: 5 },
            v1::Input { buttons: buttons.into(), frames },
        ];
        Step::new(v1::StepRequest { inputs, ..Default::default() })
    };

    for (step, reason, mention) in [
        (raw(&[9], 1), InvalidArgument, "unknown button"),
        (raw(&[1, 1], 1), InvalidArgument, "twice"),
        (raw(&[], 0), InvalidArgument, "frame"),
        (raw(&[], 3_601), LimitExceeded, "3600"),
        (Step::new(""), InvalidArgument, "input"),
        (Step::new("jump:1"), InvalidArgument, "jump"),
        (Step::new(&*"a:1 ".repeat(1_025)), LimitExceeded, "1024"),
        (Step::new(&*"a:3600 ".repeat(61)), LimitExceeded, "216000"),
        (Step::new("a:9").samples(9), LimitExceeded, "samples"),
        (Step::new("a:9").samples(1).scale(5), InvalidArgument, "scale"),
        (Step::new("a:9").until("scroe > 1"), InvalidExpression, "score"),
        (Step::new("a:9").read("livs"), InvalidExpression, "lives"),
        (Step::new("a:9").read_memory(Region::Oam, 150, 11), InvalidArgument, "oam"),
        (Step::new("a:9").request_id("x".repeat(129)), InvalidArgument, "request_id"),
    ] {
        assert_mentions(&refused(session.step(step).await, reason), &[mention]);
    }

    assert_eq!(session.status().await.unwrap().moment(), session.info().moment());
    assert_eq!(session.step("left+right:3600").await.unwrap().advanced_frames, 3_600);
}

#[tokio::test]
async fn two_taps_in_one_step_are_two_presses_and_the_same_set_again_is_none() {
    let daemon = TestDaemon::start().await;
    let session =
        daemon.new_owner().run(tiny::boot(tiny::tap_counter()).initial_frames(5)).await.unwrap();

    assert!(session.step("a:2 none:2 a:2").await.unwrap().pad_read);
    session.step("a:5").await.unwrap();

    assert_eq!(number(&session, "count").await, 2);
}

#[tokio::test]
async fn the_reply_says_when_the_game_never_read_the_pad() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(tiny::boot(tiny::ticker())).await.unwrap();

    assert!(!session.step("a:30").await.unwrap().pad_read);
}

#[tokio::test]
async fn status_observe_and_close_answer_during_the_longest_step() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(tiny::boot(tiny::busy())).await.unwrap();
    let running = begin(&session, longest_step()).await;

    assert_eq!(session.status().await.unwrap().moment(), session.info().moment());
    assert_eq!(session.observe().await.unwrap().moment().frame, 0);
    assert!(!running.is_finished());
    session.close().await.unwrap();

    let reply = running.await.unwrap().unwrap();
    assert_eq!(reply.stop_reason(), StopReason::Cancelled);
    assert!(reply.advanced_frames < 216_000);
}

/// The reply's moment and last picture are those of a plain step of as many frames.
async fn assert_current(owner: &Client, rom: Vec<u8>, stopped: &v1::StepResponse) {
    let twin = owner.run(tiny::boot(rom)).await.unwrap();
    let inputs = Input::window(
        &Input::parse_list(&"none:3600 ".repeat(60)).unwrap(),
        0,
        stopped.advanced_frames,
    );
    if !inputs.is_empty() {
        twin.step(&inputs[..]).await.unwrap();
        assert_eq!(
            stopped.captured().samples.last(),
            twin.observe().await.unwrap().captured().samples.last()
        );
    }
    assert_eq!(place(stopped), place(&twin.status().await.unwrap()));
}

#[tokio::test]
async fn cancelling_ends_the_step_on_a_current_picture_and_not_the_session() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(tiny::boot(tiny::restless())).await.unwrap();
    assert!(!session.cancel().await.unwrap());
    let running = begin(&session, longest_step().samples(1)).await;
    let another =
        v1::CancelStepRequest { session_id: session.id().into(), request_id: "another".into() };
    assert!(!owner.call(another).await.unwrap().cancelled);

    assert!(session.cancel().await.unwrap());

    let reply = running.await.unwrap().unwrap();
    assert_eq!(reply.stop_reason(), StopReason::Cancelled);
    assert_current(&owner, tiny::restless(), &reply).await;
    assert_eq!(session.step("a:1").await.unwrap().moment().frame, reply.advanced_frames + 1);
}

#[tokio::test]
async fn a_step_stops_before_its_deadline_and_says_how_far_it_got() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(tiny::boot(tiny::restless())).await.unwrap();

    let hurried = session.through(&owner.with_timeout(Duration::from_millis(500)));
    let reply = hurried.step(longest_step()).await.unwrap();

    assert_eq!(
        (reply.stop_reason(), reply.moment().frame),
        (StopReason::Deadline, reply.advanced_frames)
    );
    assert!(reply.advanced_frames < 216_000);
}

#[tokio::test]
async fn until_stops_on_the_first_frame_on_which_it_holds_with_that_frames_picture() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(tiny::boot(tiny::ticker())).await.unwrap();

    let met = session
        .step(Step::new("none:600").until("count == 37").samples(1).read("count"))
        .await
        .unwrap();
    let unmet = session.step(Step::new("none:9").until("count == 0")).await.unwrap();

    assert_eq!((met.stop_reason(), met.advanced_frames), (StopReason::ConditionMet, 38));
    assert_eq!(met.captured().variables[0].value_json, "37");
    assert_current(&owner, tiny::ticker(), &met).await;
    assert_eq!((unmet.stop_reason(), unmet.advanced_frames), (StopReason::Completed, 9));
}

#[tokio::test]
async fn the_samples_of_a_step_that_the_game_ends_early_are_those_of_a_step_of_that_length() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let run = async |step: Step| {
        let session = owner.run(tiny::boot(tiny::ticker()).record()).await.unwrap();
        session.step(step.samples(4)).await.unwrap()
    };

    let early = run(Step::new("a:20 b:580").until("count == 37")).await;

    assert_eq!(frames_of(&early), [9, 19, 28, 38]);
    assert_eq!(early.captured(), run(Step::new("a:20 b:18")).await.captured());
    let archive = owner.export_recording(&early.moment().recording_id, true).await.unwrap();
    assert_eq!(verify_archive(archive).result, framestep_recording::Verdict::Verified);
}

#[tokio::test]
async fn a_crash_into_rst_38_is_one_error_and_stays_in_the_status_until_a_reboot() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(tiny::boot(tiny::crashing()).record()).await.unwrap();

    let reply = session.step("none:600").await.unwrap();

    let [error] = &reply.errors[..] else { panic!("{:?}", reply.errors) };
    assert_eq!((&*error.kind, error.count, reply.advanced_frames), ("rst38_loop", 1, 600));
    let place = v1::Location { bank: 0, address: 0x3F00, symbol: String::new() };
    let status = session.status().await.unwrap();
    assert_eq!(status.moment().crash, Some(v1::Crash { location: Some(place), frame: 11 }));
    assert_eq!(status.recording.unwrap().errors, 1);
    assert_eq!(session.reboot().await.unwrap().moment().crash, None);
}

#[tokio::test]
async fn the_step_command_stops_at_a_crash_and_fails_as_does_play() {
    let daemon = TestDaemon::start().await;
    let cli = daemon.cli();
    cli.write("crash.gb", tiny::crashing());
    let session = cli.ok("run crash.gb --initial-frames 0 --record");

    let stopped = cli.json_exits(1, &format!("step {session} none:600"));
    let later = cli.exits(1, &format!("step {session} none:5")).stdout;

    assert_eq!(stopped["crash"], json!({"frame": 11, "bank": 0, "address": 0x3F00}));
    assert_eq!((&stopped["frame"], &stopped["stop_reason"]), (&json!(11), &json!("cpu_locked")));
    assert_mentions(&later, &["ran 5 frames", "crashed into rst $38 in frame 11, at 00:3F00"]);

    cli.ok(&format!("recording export {} --out run.fsrec", stopped["recording"]));
    let other = cli.ok("run crash.gb --initial-frames 0");
    assert_eq!(cli.json_exits(1, &format!("play {other} run.fsrec"))["crash"]["frame"], 11);
}

#[tokio::test]
async fn the_step_command_says_when_its_pictures_are_all_the_same() {
    let daemon = TestDaemon::start().await;
    let cli = daemon.cli();
    for (rom, is_still) in [(tiny::tap_counter(), true), (tiny::ticker(), false)] {
        cli.write("game.gb", rom);
        let session = cli.ok("run game.gb");
        let printed = cli.ok(&format!("step {session} none:4 --out pictures"));
        assert_eq!(printed.contains("all 4 pictures are the same"), is_still, "{printed}");
    }
}

#[tokio::test]
async fn running_to_a_symbol_twice_makes_progress_both_times() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo_game()).await.unwrap();
    session.step("start:2").await.unwrap();

    let mut frames = Vec::new();
    for _ in 0..2 {
        let reply =
            session.step(Step::new("right:900").until("reached(hurt_player)")).await.unwrap();
        assert_eq!(reply.stop_reason(), StopReason::ConditionMet);
        frames.push(reply.advanced_frames);
    }

    assert!(frames.iter().all(|&frames| frames > 50), "{frames:?}");
    assert_eq!(number(&session, "lives").await, 1);
}

#[tokio::test]
async fn an_undefined_opcode_is_a_result_with_its_place_and_neighbours_go_on() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let (session, neighbour) = (
        owner.run(tiny::boot(tiny::on_tenth_count(&[0xDD]))).await.unwrap(),
        owner.run(demo::ROM).await.unwrap(),
    );

    let reply = session.step(Step::new("none:600").samples(4)).await.unwrap();

    assert_eq!(
        (reply.stop_reason(), frames_of(&reply)),
        (StopReason::CpuLocked, vec![2, 5, 8, 11])
    );
    let lock = reply.moment().lock.clone().unwrap();
    let at = lock.location.unwrap();
    assert_eq!((lock.opcode, at.bank, at.address), (0xDD, 0, tiny::TENTH_COUNT_CODE));
    assert_mentions(&at.symbol, &["body"]);
    assert_eq!(reply.captured().samples[3], session.observe().await.unwrap().captured().samples[0]);
    assert_eq!(session.step("a:5").await.unwrap().advanced_frames, 0);
    assert_eq!(neighbour.step("a:5").await.unwrap().advanced_frames, 5);
    assert!(session.reboot().await.unwrap().moment().lock.is_none());
    assert_eq!(session.step("a:5").await.unwrap().advanced_frames, 5);
}

#[tokio::test]
async fn an_act_stops_at_a_crash() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(tiny::boot(tiny::crashing())).await.unwrap();
    let plan = v1::PlanActResponse {
        moment: session.info().moment.clone(),
        inputs: vec![v1::Input { frames: 60, ..Default::default() }],
        succeeded: true,
        ..Default::default()
    };

    let acted = session.play_act(plan, v1::StepRequest::default()).await.unwrap();

    assert!(!acted.succeeded());
    assert_eq!(acted.step.unwrap().stop_reason(), StopReason::CpuLocked);
}

#[tokio::test]
async fn a_game_that_runs_off_into_vram_is_reported_with_the_address() {
    let daemon = TestDaemon::start().await;
    let session = daemon
        .new_owner()
        .run(tiny::boot(tiny::on_tenth_count(&[0xC3, 0x00, 0x88])))
        .await
        .unwrap();

    let reply = session.step(Step::new("none:60").samples(1)).await.unwrap();

    let error = &reply.errors[0];
    assert_eq!(
        (error.is_error, error.first_frame, error.location.as_ref().unwrap().address),
        (true, 11, 0x8800)
    );
    assert_eq!(frames_of(&reply), [reply.moment().frame]);
}

#[tokio::test]
async fn sound_comes_on_request_and_lasts_as_long_as_the_step() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo::ROM).await.unwrap();
    assert!(session.step("start:2").await.unwrap().sound.is_none());

    let sound = session.step(Step::new("right:120").sound()).await.unwrap().sound.unwrap();

    let samples: Vec<_> =
        sound.pcm.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair)).collect();
    let expected = framestep_types::game_seconds(120) * f64::from(sound.sample_rate);
    assert!((samples.len() as f64 / 2.0 - expected).abs() < 4.0, "{} samples", samples.len());
    assert!(
        samples.iter().any(|&sample| sample > 500) && samples.iter().any(|&sample| sample < -500)
    );
}
