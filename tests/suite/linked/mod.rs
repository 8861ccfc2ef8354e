//! Sessions of two consoles, as their owner sees them.

mod cli;
mod players;

use Console::{First, Second};
use framestep_recording::Verdict;

use crate::support::*;

/// The first console starts the race and runs right, while the second walks a little.
fn opening() -> Step {
    Step::new("start:2 none:10 right:80").partner("none:12 right:20")
}

async fn places(session: &Session) -> [(u64, Vec<i32>, String, String); 2] {
    let status = session.status().await.unwrap();
    [place(&status), place(&**status.partner.as_ref().unwrap())]
}

async fn verified_archive(session: &Session) -> Vec<u8> {
    let id = session.close().await.unwrap().recording_id;
    let archive = session.client().export_recording(&id, true).await.unwrap();
    let found = verify_archive(archive.clone());
    assert_eq!(found.result, Verdict::Verified, "{found}");
    archive
}

#[tokio::test]
async fn each_console_learns_over_the_cable_where_the_other_is() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(duel()).await.unwrap();

    let reply = session.step(opening()).await.unwrap();
    let later = session.step("none:200").await.unwrap();

    assert!(later.events.iter().all(|event| event.source() != v1::EventSource::Serial));
    let host = |step: &v1::StepResponse| {
        data_of(step.events.iter().find(|it| it.name == "start").unwrap())
    };
    assert_eq!(
        [host(&reply), host(reply.partner.as_ref().unwrap())],
        [json!({"host": 1}), json!({"host": 0})]
    );
    let (first, second) = (&session, &session.console(Second));
    assert!(number(first, "player_x").await > number(second, "player_x").await);
    assert_eq!(number(first, "rival_x").await, number(second, "player_x").await & !1);
    assert_eq!(number(second, "rival_x").await, number(first, "player_x").await & !1);
}

#[tokio::test]
async fn the_same_inputs_give_the_same_pair_however_they_are_cut_or_addressed() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let (whole, cut) =
        (owner.run(duel()).await.unwrap(), owner.run(duel().record()).await.unwrap());

    whole.step(opening()).await.unwrap();
    cut.step("start:2").await.unwrap();
    cut.console(Second)
        .step(Step::new("none:10 right:7").partner("none:10 right:7").samples(3))
        .await
        .unwrap();
    cut.console(Second).step(Step::new("right:13").partner("right:73")).await.unwrap();

    assert_eq!(places(&cut).await, places(&whole).await);
}

#[tokio::test]
async fn one_checkpoint_holds_both_consoles_and_fits_only_a_linked_session() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(duel()).await.unwrap();
    session.step(opening()).await.unwrap();
    let saved = session.save_checkpoint("").await.unwrap().checkpoint_id;
    let onward = || Step::new("right:30").partner("left:30");
    session.step(onward()).await.unwrap();
    let expected = places(&session).await;

    let file = owner.export_checkpoint(&saved).await.unwrap();
    let imported = owner.import_checkpoint(file).await.unwrap().checkpoint_id;
    let fork = owner.fork(&saved, 1).await.unwrap().remove(0);
    session.console(Second).restore(&imported).await.unwrap();

    for again in [&fork, &session] {
        again.step(onward()).await.unwrap();
        assert_eq!(places(again).await, expected);
    }
    assert!(number(&fork.console(Second), "rival_x").await > 0);
    let alone = owner.run(demo_build(demo::DUEL)).await.unwrap();
    refused(alone.restore(&saved).await, Reason::CheckpointMismatch);
    let single = alone.save_checkpoint("").await.unwrap().checkpoint_id;
    refused(session.restore(&single).await, Reason::CheckpointMismatch);
    refused(alone.step(opening()).await, Reason::InvalidArgument);
    refused(alone.console(Second).observe().await, Reason::InvalidArgument);
    refused(alone.console(First).grant(v1::Right::Play).await, Reason::InvalidArgument);
}

#[tokio::test]
async fn two_roms_with_every_kind_of_change_survive_a_stop_and_a_kill_and_verify() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let clock = tiny::boot(tiny::clock()).save(vec![3; tiny::SAVE_BYTES]).clock_seconds(5);
    let session =
        owner.run(demo_game().ram_seed(3).link(clock.model(Model::Dmg)).record()).await.unwrap();
    let second = session.console(Second);
    let saved = session.save_checkpoint("").await.unwrap().checkpoint_id;
    session.step(opening()).await.unwrap();
    second.advance_clock(9).await.unwrap();
    second.poke("$C100", 7).await.unwrap();
    session.reboot().await.unwrap();
    session.step("none:3600 none:100").await.unwrap();
    second.reboot().await.unwrap();
    second.mark("late").await.unwrap();
    session.restore(&saved).await.unwrap();
    let last = || opening().request_id("last");
    session.step(last()).await.unwrap();
    let expected = places(&session).await;

    for is_graceful in [false, cfg!(unix)] {
        match is_graceful {
            #[cfg(unix)]
            true => assert!(daemon.stop().await.success()),
            _ => daemon.kill(),
        }
        daemon.restart().await;
        assert_eq!(places(&session).await, expected);
        let resent = session.step(last()).await.unwrap();
        assert!(resent.duplicate && resent.partner.unwrap().advanced_frames == 92);
    }

    let archive = verified_archive(&session).await;
    let elsewhere = TestDaemon::alone().await;
    let reader = elsewhere.new_owner();
    let recording_id = reader.import_recording(archive).await.unwrap().recording_id;
    let review = v1::ReviewRecordingRequest { recording_id, max_images: 1, ..Default::default() };
    for (console, (.., screen)) in Console::BOTH.into_iter().zip(expected) {
        let seen = reader.on_console(console).call(review.clone()).await.unwrap();
        assert_eq!(seen.captured().samples[0].screen_digest, screen);
    }
}

#[tokio::test]
async fn the_debugger_finds_a_write_that_came_over_the_cable_with_or_without_a_recording() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(duel().record()).await.unwrap();
    session.step(opening()).await.unwrap();
    session.poke("player_x", 60).await.unwrap();
    session.step("none:20").await.unwrap();
    let second = session.console(Second);
    let why =
        v1::FindWritesRequest { variable: "rival_x".into(), max_writes: 1, ..Default::default() };

    let recent = second.find_writes(why.clone()).await.unwrap().writes;
    let recording_id = session.close().await.unwrap().recording_id;
    let recorded =
        second.client().find_writes(v1::FindWritesRequest { recording_id, ..why }).await.unwrap();

    assert_eq!(
        (&*recent[0].to_json, &*recent[0].at.as_ref().unwrap().function),
        ("60", "hear_rival")
    );
    assert_eq!(recorded.writes, recent);
}

#[tokio::test]
async fn a_crash_of_either_console_stops_both_and_is_explained() {
    let daemon = TestDaemon::start().await;
    let dying = tiny::boot(tiny::on_tenth_count(&[0xDD]));
    let session = daemon.new_owner().run(demo_game().initial_frames(0).link(dying)).await.unwrap();

    let reply = session.step("none:100").await.unwrap();

    let partner = reply.partner.as_ref().unwrap();
    assert_eq!(
        (reply.stop_reason(), partner.stop_reason()),
        (StopReason::Partner, StopReason::CpuLocked)
    );
    assert!(reply.advanced_frames < 20 && reply.faults.is_empty() && partner.faults.len() == 1);
}
