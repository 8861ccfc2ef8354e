use framestep_demo::{SLOW, WINNING_ROUTE};
use framestep_gameboy::SoundSink;

use super::*;

fn through_json<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

#[test]
fn what_is_observed_does_not_depend_on_slicing_drawing_conditions_or_resuming() {
    for config in [config(&[], false), config(&["score", "@add_score,cpu.a"], true)] {
        let mut straight = Game::demo(SLOW, Model::Dmg).configured(&config);
        let (mut disturbed, mut seen) = (straight.clone(), Observations::default());
        let inputs = Input::parse_list(WINNING_ROUTE).unwrap();
        for frame in 0..Input::total_frames(&inputs) {
            let state = through_json(&disturbed.monitor.state());
            disturbed = disturbed.configured(&config);
            disturbed.monitor.set_state(state).unwrap();
            if frame % 7 == 0 {
                let machine = &disturbed.machine;
                disturbed.machine =
                    Machine::from_snapshot(machine.rom().clone(), &machine.snapshot()).unwrap();
            }
            disturbed.draw = frame % 5 == 0;
            disturbed.conditions = (frame % 3 == 0)
                .then(|| disturbed.evaluator("reached(update_player)"))
                .into_iter()
                .collect();
            seen.append(through_json(
                &disturbed.play(&Input::window(&inputs, frame, 1)[0].to_string()),
            ));
        }
        assert_eq!(straight.play(WINNING_ROUTE), seen);
        assert_eq!(straight.monitor.state(), disturbed.monitor.state());
        assert_eq!(straight.machine.state_digests(), disturbed.machine.state_digests());
    }
}

#[test]
fn muted_frames_and_frames_with_sound_are_the_same_frames() {
    let mut game = Game::demo(SLOW, Model::Cgb);
    let (mut muted, mut heard) = (game.machine.clone(), game.machine.clone());
    game.run(1);
    muted.run_plain_frame(false);
    heard.run_frame_with_sound(false, &mut SoundSink::default());
    assert_eq!([muted.state_digests(), heard.state_digests()], [game.machine.state_digests(); 2]);
}

#[test]
fn stored_observations_keep_their_shape() {
    let stored = concat!(
        r#"{"events":[{"frame":7,"name":"death","source":"message","kind":"event","data":{"wave":3}}],"#,
        r#""errors":[{"level":"error","kind":"rst38_loop","location":{"bank":0,"address":56},"count":2,"first_frame":8}],"#,
        r#""load":[40,1154,2000],"samples":[[30,6,1,1,0,0,1,-1,-1]],"pad_read":true}"#
    );
    let seen: Observations = serde_json::from_str(stored).unwrap();
    assert_eq!(
        (seen.load[1].end(), seen.load[1].busy_lines(), seen.samples[0].frame),
        (FrameEnd::Dropped, 154, 30)
    );
    assert_eq!(serde_json::to_string(&seen).unwrap(), stored);
    assert_eq!(serde_json::to_string(&Observations::default()).unwrap(), "{}");
}

#[test]
fn a_forged_state_is_refused_or_harmless() {
    let mut game = Game::demo(SLOW, Model::Dmg);
    let honest = serde_json::to_string(&game.monitor.state()).unwrap();
    for extreme in ["0", "65535", "4294967295"] {
        let forge = |part: &str| match part.rsplit_once(':') {
            Some((key, value)) if value.starts_with(|c: char| c.is_ascii_digit()) => {
                let extreme = if !["_sp\"", "dots", "turn", "lines", "debt", "dropped"]
                    .iter()
                    .any(|it| key.contains(it))
                {
                    "65535"
                } else {
                    extreme
                };
                format!("{key}:{extreme}{}", value.trim_start_matches(|c: char| c.is_ascii_digit()))
            }
            _ => part.into(),
        };
        let forged = honest.split(',').map(forge).collect::<Vec<_>>().join(",");
        game.monitor.set_state(serde_json::from_str(&forged).unwrap()).unwrap();
        assert_eq!(game.run(40).load.len(), 40);
    }
    let long_line = serde_json::json!({"serial": {"bytes": vec![65; 500]}});
    assert!(game.monitor.set_state(serde_json::from_value(long_line).unwrap()).is_err());
    assert!(game.evaluator("lives").set_state(game.evaluator("highest(score)").state()).is_err());
}
