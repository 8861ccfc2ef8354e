//! Archives that were edited with their chain mended, so that only a replay can tell.

mod any_field;

use framestep_recording::{Verdict, Verification};
use framestep_session::State;
use framestep_types::ContentHash;

use crate::support::*;

const FIRST_COIN: &str = "start:2 right:84 right+a:8 right:44";

fn task() -> v1::Task {
    v1::Task { name: "far".into(), score: "player_x".into(), ..Default::default() }
}

async fn archive_of(session: &Session) -> Vec<u8> {
    let id = session.close().await.unwrap().recording_id;
    let archive = session.client().export_recording(&id, true).await.unwrap();
    let honest = verify_archive(archive.clone());
    assert_eq!(honest.result, Verdict::Verified, "{honest}");
    archive
}

async fn played(boot: Boot, steps: &[&str]) -> Vec<u8> {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(boot.record()).await.unwrap();
    for &step in steps {
        session.step(step).await.unwrap();
    }
    archive_of(&session).await
}

fn forged(archive: &[u8], edit: impl FnOnce(&mut Vec<Value>)) -> Verification {
    verify_archive(edit_journal(archive, edit))
}

/// Replaces a state with an edited one, under its new name.
fn edit_state(archive: &[u8], hash: &str, edited: &State) -> Vec<u8> {
    let bytes = edited.encode();
    let new_hash = ContentHash::of(&bytes).to_string();
    let archive = edit_zip(archive, |members| {
        members.insert(format!("states/{new_hash}.fsstate"), bytes);
    });
    edit_journal(&archive, |lines| {
        for line in lines {
            *line = line.to_string().replace(hash, &new_hash).parse().unwrap();
        }
    })
}

fn state_hashes(archive: &[u8]) -> Vec<ContentHash> {
    let parts = open_archive(archive.into()).try_parts().unwrap().into_iter();
    let hash = |part| match part {
        framestep_recording::Part::State(hash) => Some(hash),
        _ => None,
    };
    parts.filter_map(hash).collect()
}

#[track_caller]
fn assert_mismatch(found: Verification, field: &str) {
    assert_eq!((found.result, &found.task), (Verdict::Mismatch, &None), "{found}");
    assert!(found.fields.contains(&field) && !found.to_string().contains("score is"), "{found}");
}

#[tokio::test]
async fn no_claim_of_an_analysis_version_buys_a_raised_score() {
    let archive = played(demo_game().task(task()), &[FIRST_COIN]).await;
    assert!(verify_archive(archive.clone()).task.unwrap().progress.score > 100.0);

    for version in [0, 1, 2, 99] {
        let found = forged(&archive, |lines| {
            lines[0]["analysis_version"] = json!(version);
            lines.last_mut().unwrap()["progress"]["score"] = json!(9_000.0);
        });
        assert_ne!(found.result, Verdict::Verified, "{version}");
        assert!(found.task.is_none() && !found.to_string().contains("9000"), "{found}");
    }
}

#[tokio::test]
async fn an_older_emulation_revision_is_replayed_and_never_accused() {
    let mut archive = played(demo_game().task(task()), &[FIRST_COIN]).await;
    for hash in state_hashes(&archive) {
        let mut state = open_archive(archive.clone()).state(hash).unwrap();
        state.emulation_revision = 0;
        archive = edit_state(&archive, &hash.to_string(), &state);
    }
    let archive = edit_journal(&archive, |lines| lines[0]["emulation_revision"] = json!(0));
    let both = ["revision 0", &format!("revision {}", framestep_gameboy::EMULATION_REVISION)];

    let same = verify_archive(archive.clone());
    let raised = forged(&archive, |lines| lines[3]["progress"]["score"] = json!(9_000.0));

    assert_eq!(same.result, Verdict::Verified);
    assert_mentions(&same.to_string(), &both);
    assert_eq!((raised.result, raised.line, &raised.task), (Verdict::Unverifiable, Some(4), &None));
    assert_mentions(&raised.to_string(), &both);
}

#[tokio::test]
async fn nothing_can_be_passed_off_as_cut_at_a_cap() {
    let crash = tiny::boot(tiny::on_tenth_count(&[tiny::message("@fail"), vec![0xDD]].concat()));
    let archive = played(crash.initial_frames(0), &["none:60"]).await;
    let long = played(demo_game(), &["none:3400", FIRST_COIN]).await;

    for (archive, line, stream, field) in [
        (&archive, 1, "events", "events"),
        (&archive, 1, "errors", "errors"),
        (&long, 3, "events", "events"),
        (&long, 3, "samples", "counters"),
    ] {
        let found = forged(archive, |lines| {
            lines[line]["observed"][stream].as_array_mut().unwrap().pop().unwrap();
            lines[line]["cut"] = json!({stream: 1});
        });
        assert_mismatch(found, field);
    }
    assert_mismatch(forged(&long, |lines| lines[2]["dropped_notes"] = json!(1)), "dropped_notes");
}

#[tokio::test]
async fn a_step_that_passes_its_caps_across_a_keyframe_is_compared_exactly() {
    let chatty = tiny::boot(tiny::rom(&[], &tiny::message("a").repeat(4))).initial_frames(0);
    let archive = played(chatty, &["none:3600 none:50"]).await;

    let found = forged(&archive, |lines| {
        let cut = &mut lines[1]["cut"]["events"];
        *cut = json!(cut.as_u64().unwrap() - 1);
    });

    assert_mismatch(found, "cut");
}

#[tokio::test]
async fn play_that_its_task_forbids_is_a_mismatch() {
    let never = v1::Task { done: "player_x > 5000".into(), ..task() };
    let archive = played(demo_game().task(never), &[FIRST_COIN]).await;
    let with = |rule: &str, value: Value| forged(&archive, |lines| lines[2]["task"][rule] = value);
    let done_after = |frames: u64| {
        forged(&archive, |lines| {
            lines[2]["task"]["done"] = json!(format!("frames() >= {frames}"));
            for line in &mut lines[3..] {
                line["progress"]["done"] = json!(true);
            }
        })
    };

    let button = with("allowed", json!("right+start"));
    assert_eq!((button.line, button.frame), (Some(4), Some(207)));
    assert_mismatch(button, "task_buttons");
    assert_mismatch(with("frame_budget", json!(137)), "task_budget");
    assert_mismatch(done_after(137), "task_done");
    assert_eq!(with("frame_budget", json!(138)).result, Verdict::Verified);
    assert_eq!(done_after(138).result, Verdict::Verified);
}

#[tokio::test]
async fn a_watch_whose_events_the_task_counts_is_listed_as_an_intervention() {
    let watch = |name: &str| v1::Watch {
        name: name.into(),
        trigger: Some(v1::watch::Trigger::Changes("player_x".into())),
        capture: Vec::new(),
    };
    let coins = v1::Task { score: "event('coin') + event('gem')".into(), ..task() };
    let daemon = TestDaemon::start().await;
    let boot = demo_game().task(coins).watch(watch("coin")).watch(watch("x")).record();
    let session = daemon.new_owner().run(boot).await.unwrap();
    session.set_watches(vec![watch("gem")]).await.unwrap();

    let found = verify_archive(archive_of(&session).await);

    let listed: Vec<_> =
        found.interventions.iter().map(|listed| (listed.op, listed.line)).collect();
    assert_eq!(listed, [("watch", 1), ("watch", 4)]);
}

#[tokio::test]
async fn an_imported_archive_shows_no_score_since_nothing_has_replayed_it() {
    let archive = played(demo_game().task(task()), &[FIRST_COIN]).await;
    let raised = edit_journal(&archive, |lines| {
        lines.last_mut().unwrap()["progress"]["score"] = json!(9_000.0)
    });
    let daemon = TestDaemon::start().await;
    assert_eq!(daemon.new_owner().import_recording(raised).await.unwrap().task, None);
}

#[tokio::test]
async fn a_task_that_begins_again_is_listed_as_an_intervention() {
    let archive = played(demo_game().task(task()), &[FIRST_COIN]).await;

    let found = forged(&archive, |lines| {
        let mut again = lines[4].clone();
        again["op"] = json!("task");
        again["task"] = lines[2]["task"].clone();
        again["progress"]["frames_used"] = json!(0);
        again["progress"]["total_reward"] = json!(0.0);
        lines[4] = again;
    });

    assert_eq!(found.result, Verdict::Verified, "{found}");
    assert_eq!(found.interventions.iter().map(|it| it.op).collect::<Vec<_>>(), ["task"]);
}

#[tokio::test]
async fn a_score_that_rests_on_unrecorded_play_is_not_shown() {
    let daemon = TestDaemon::start().await;
    for (before, is_shown) in [(None, true), (Some("start:2 right:9"), false)] {
        let session = daemon.new_owner().run(demo_game().task(task())).await.unwrap();
        if let Some(step) = before {
            session.step(step).await.unwrap();
        }
        session.start_recording(Default::default()).await.unwrap();
        session.step("right:9").await.unwrap();

        let found = verify_archive(archive_of(&session).await);

        assert_eq!(found.task.is_some(), is_shown, "{found}");
        assert_eq!(found.not_compared.contains(&"score"), !is_shown);
    }
}
