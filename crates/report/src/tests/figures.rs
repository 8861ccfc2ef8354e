use super::*;
use crate::frames::{FrameStats, GameFrame};

#[test]
fn the_worked_example_holds() {
    let times = [16, 17, 16, 16, 40, 50, 16, 17, 16, 16];
    let frames: Vec<_> = (1..)
        .zip(times)
        .map(|(first, ms)| GameFrame { first, span: 1, dropped: 0, ms: ms.into() })
        .collect();
    let it = FrameStats::of(&frames);
    assert_eq!(
        [it.mean_ms, it.p50_ms, it.p95_ms, it.p99_ms, it.max_ms],
        [22.0, 16.0, 50.0, 50.0, 50.0]
    );
    assert_eq!(spikes::threshold_ms(&frames), 32.0);
    let found = spikes::spikes(&steady(), &frames, &steady().report().sections, &[]);
    assert_eq!(
        found.iter().map(|it| (it.frame, it.frames, it.total_ms)).collect::<Vec<_>>(),
        [(5, 2, 90.0)]
    );
}

#[test]
fn the_lows_come_from_display_frames_spanned() {
    let it = playtest(&[(990, 4.0), (9, 20.0), (1, 60.0)]).report().frames;
    assert_eq!(
        (it.count, it.dropped, it.one_percent_low_fps, it.point_one_percent_low_fps),
        (1000, 12, 27.15, 14.93)
    );
}

#[test]
fn the_lcd_going_off_ends_a_game_frame_and_is_counted_apart() {
    let mut test = playtest(&[(1, 40.0), (1, 4.0)]);
    test.load[2] = FrameLoad::new(FrameEnd::LcdOff, DOTS_PER_FRAME);
    let report = test.report();
    assert_eq!(
        (report.lcd_off_frames, report.frames.count, report.frames.dropped, report.frames.max_ms),
        (1, 2, 2, 33.49)
    );
}

#[test]
fn sections_run_from_mark_to_mark_and_a_repeat_is_a_new_visit() {
    let mut test = playtest(&[(100, 2.0), (100, 8.0), (100, 4.0)]).marked(&[(101, "boss")]);
    test.events.push(Event::of_kind(200, Source::Caller, EventKind::Mark, "boss"));
    let sections = test.report().sections;
    let rows: Vec<_> = sections
        .iter()
        .map(|it| {
            (
                it.name(),
                it.frames.count,
                it.frames.max_ms.round(),
                it.others_p95_ms.unwrap().round(),
            )
        })
        .collect();
    assert_eq!(
        rows,
        [
            ("(start)".into(), 100, 2.0, 8.0),
            ("boss".into(), 100, 8.0, 4.0),
            ("boss (visit 2)".into(), 100, 4.0, 8.0)
        ]
    );
}

/// A spike of one display frame on each of `frames`, in a minute of play.
fn spiking(frames: impl IntoIterator<Item = u64>) -> Playtest {
    let mut test = playtest(&[(3_600, 4.0)]);
    for frame in frames {
        test.load[frame as usize - 1] = playtest(&[(1, 15.0)]).load[0];
    }
    test
}

fn causes(test: Playtest) -> Vec<String> {
    let spikes = test.report().spikes;
    spikes.iter().filter_map(|spike| Some(spike.cause.as_ref()?.text())).collect()
}

#[test]
fn a_cause_is_what_spikes_follow_more_often_than_chance() {
    let frames = [300, 700, 1_250, 1_600, 2_100, 2_900, 3_300];
    let before = |delay| frames.map(|frame| frame - delay);
    let chatter = Vec::from_iter((1..3_600).step_by(7));
    let test = || spiking(frames).with_events("step", &chatter);

    assert_eq!(causes(test()), [""; 0]);
    for delay in [0, 12, 60] {
        assert_eq!(causes(test().with_events("bomb", &before(delay))), ["event bomb"; 7]);
    }
    assert_eq!(causes(test().with_events("bomb", &before(61))), [""; 0]);
    assert_eq!(causes(test().with_events("once", &[300, 300, 300])), [""; 0]);
    let marks = before(1).map(|frame| (frame, "door"));
    assert_eq!(causes(test().marked(&marks).with_events("bomb", &before(40))), ["mark door"; 7]);
    let jumps = spiking([101, 501, 901]).pressing("none:100 a:1 none:399 a:1 none:399 a:1");
    assert_eq!(causes(jumps), ["input a"; 3]);
}

#[test]
fn what_merely_happens_in_a_slow_stretch_is_no_cause() {
    let coins = Vec::from_iter((1_000..1_600).step_by(27));
    assert_eq!(causes(spiking((1_000..1_600).step_by(5)).with_events("coin", &coins)), [""; 0]);
}

#[test]
fn unrelated_events_are_blamed_in_about_one_report_of_a_hundred_at_most() {
    let mut seed = 11_u64;
    let mut frames = |count| {
        let frame = |_| {
            seed = seed.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
            1 + (seed >> 40) % 3_600
        };
        Vec::from_iter((0..count).map(frame))
    };
    let blames = |&round: &u64| {
        let test = spiking(frames(2 + round % 40)).with_events("rare", &frames(4));
        !causes(test.with_events("common", &frames(60))).is_empty()
    };
    assert!((0..200).filter(blames).count() <= 2);
}

#[test]
fn a_slope_uses_the_regular_samples_and_a_peak_uses_all() {
    let report = steady()
        .counting("bullets", |frame| if frame == 31 { 999 } else { frame as i64 / 30 })
        .report();
    let it = report.counter("bullets").unwrap();
    assert_eq!(
        (it.start, it.end, it.peak, it.peak_frame, it.slope_per_minute),
        (1, 40, 999, 31, 119.46)
    );
    assert_eq!(report.counter("cpu_percent").unwrap().end, 24);
}

#[test]
fn the_target_sets_the_budget_and_sixty_means_the_display() {
    let budget = |fps| {
        Report::of_playtest(steady(), &Options { target_fps: Some(fps), branch: None })
            .map(|it| it.budget_ms)
            .ok()
    };
    assert_eq!([60.0, 30.0, 0.0, f64::NAN].map(budget), [Some(16.74), Some(33.33), None, None]);
}

#[test]
fn a_figure_is_rounded_alike_in_its_tile_and_its_table() {
    let page = playtest(&[(9, 4.35)]).report().html();
    assert!(
        page.contains("<b>4.3 ms</b>") && page.contains(">4.3</td>") && !page.contains(">4.4<")
    );
}

#[test]
fn an_empty_playtest_still_has_a_report() {
    let report = playtest(&[]).report();
    let comparison = Comparison::between(report.clone(), steady().report());
    for text in [report.markdown(), report.json(), report.html(), comparison.html()] {
        assert!(!text.contains("NaN") && !text.contains("inf "), "{text}");
    }
    assert!(!comparison.regressed());
}

#[test]
fn labels_and_event_text_stay_text() {
    const HOSTILE: &str = "<img src=x>|**b**\n# [a](http://b) _c_";
    let mut test = playtest(&[(100, 4.0), (70, 30.0), (900, 4.0)])
        .marked(&[(90, HOSTILE)])
        .with_events(HOSTILE, &[95, 96, 97]);
    (test.run.name, test.own_counters) = (HOSTILE.into(), vec![HOSTILE.into()]);
    let report = test.counting("bullets", |frame| frame as i64).report();
    let comparison = Comparison::between(steady().report(), report.clone());
    for page in [report.html(), comparison.html()] {
        assert!(page.contains("&lt;img src=x&gt;") && !page.contains("<img"));
    }
    for text in [report.markdown(), comparison.markdown()] {
        assert!(text.contains(r"&lt;img src=x&gt;\|\*\*b\*\* \# \[a\](http\://b) \_c\_"), "{text}");
        assert!(!text.contains("<img") && !text.contains("\n# ") && !text.contains("**b"));
    }
}
