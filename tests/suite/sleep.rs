//! Idle sessions are packed, and no caller can tell.

use framestep_recording::Verdict;

use crate::support::*;

const DROWSY: &str = "sleep_after = '1ms'";
const SPILLING: &str = "sleep_after = '1ms'\n[limits]\nsleeping_bytes = 1";

async fn until_asleep(owner: &Client, count: u64) {
    eventually("they sleep", async || owner.node().await.unwrap().sleeping_sessions == count).await;
}

/// One of each kind of session that keeps something beside its machine.
async fn cast(owner: &Client) -> Vec<Session> {
    let task = v1::Task { score: "highest(player_x)".into(), ..Default::default() };
    let watched = owner.run(demo_game().task(task).record()).await.unwrap();
    let watch = v1::Watch {
        trigger: Some(v1::watch::Trigger::Changes("player_x".into())),
        ..Default::default()
    };
    watched.set_watches(vec![watch]).await.unwrap();
    let checkpoint = watched.save_checkpoint("").await.unwrap().checkpoint_id;
    let fork = owner.fork(&checkpoint, 1).await.unwrap().remove(0);
    vec![watched, fork, owner.run(duel()).await.unwrap(), owner.run(errand()).await.unwrap()]
}

fn impersonal(mut reply: v1::StepResponse) -> v1::StepResponse {
    let moment = reply.moment.as_mut().unwrap();
    moment.session_id.clear();
    moment.recording_id.clear();
    reply.partner = reply.partner.map(|partner| Box::new(impersonal(*partner)));
    reply
}

#[tokio::test]
async fn a_session_that_sleeps_between_its_steps_answers_as_one_that_never_does() {
    for config in [DROWSY, SPILLING, "[limits]\nawake_bytes = 1"] {
        let (drowsy, wakeful) = (TestDaemon::with_config(config).await, TestDaemon::alone().await);
        let owner = drowsy.new_owner();
        let (sleepers, others) = (cast(&owner).await, cast(&wakeful.new_owner()).await);
        for inputs in ["start:2 none:9", "right:50", "right+a:9 left:70", "right:200"] {
            until_asleep(&owner, 4).await;
            for (sleeper, other) in sleepers.iter().zip(&others) {
                let step = || Step::new(inputs).samples(2);
                let (slept, awake) = (sleeper.step(step()).await, other.step(step()).await);
                assert_eq!(impersonal(slept.unwrap()), impersonal(awake.unwrap()), "{config}");
            }
        }
        until_asleep(&owner, 4).await;
        let recent = async |session: &Session| session.observe().await.unwrap().recent_events;
        assert_eq!(recent(&sleepers[0]).await, recent(&others[0]).await);
        until_asleep(&owner, 4).await;
        let id = sleepers[0].close().await.unwrap().recording_id;
        let archive = owner.export_recording(&id, true).await.unwrap();
        assert_eq!(verify_archive(archive).result, Verdict::Verified);
    }
}

#[tokio::test]
async fn the_least_recently_used_sleeps_first_and_a_status_a_list_or_a_renewal_wakes_none() {
    // There is room for two of the demo's machines.
    let daemon = TestDaemon::with_config("[limits]\nawake_bytes = 250000").await;
    let owner = daemon.new_owner();
    let run = async || owner.run(demo_game()).await.unwrap();
    let (first, second) = (run().await, run().await);
    let before = second.status().await.unwrap();
    first.step("a:1").await.unwrap();
    let third = run().await;
    until_asleep(&owner, 1).await;
    first.close().await.unwrap();
    third.close().await.unwrap();

    let status = second.status().await.unwrap();
    let listed = owner.sessions().await.unwrap().items;
    second.renew().await.unwrap();

    assert_eq!(owner.node().await.unwrap().sleeping_sessions, 1);
    let timeless = |status: &v1::Session| v1::Session { expires_in_ms: 0, ..status.clone() };
    assert_eq!([timeless(&status), timeless(&listed[0])], [timeless(&before), timeless(&before)]);
    second.observe().await.unwrap();
    assert_eq!(owner.node().await.unwrap().sleeping_sessions, 0);
}

#[cfg(unix)]
#[tokio::test]
async fn sleepers_and_their_receipts_outlive_a_stop_and_only_a_recorded_one_outlives_a_crash() {
    let mut daemon = TestDaemon::restartable(SPILLING).await;
    let owner = daemon.new_owner();
    let sessions = cast(&owner).await;
    let request = |session: &Session| v1::StepRequest {
        session_id: session.id().into(),
        request_id: "once".into(),
        inputs: vec![v1::Input { buttons: vec![v1::Button::Start.into()], frames: 9 }],
        ..Default::default()
    };
    let mut told = Vec::new();
    for session in &sessions {
        told.push(owner.call(request(session)).await.unwrap());
    }

    for restarts in 0..3 {
        until_asleep(&owner, 4).await;
        for (session, told) in sessions.iter().zip(&told).skip(restarts % 2) {
            let again = owner.call(request(session)).await.unwrap();
            assert!(again.duplicate);
            assert_eq!((again.moment, again.events), (told.moment.clone(), told.events.clone()));
        }
        assert!(daemon.stop().await.success());
        daemon.restart().await;
    }
    daemon.kill();
    daemon.restart().await;

    assert_eq!(place(&sessions[0].observe().await.unwrap()), place(&told[0]));
    refused(sessions[1].observe().await, Reason::SessionLost);
}

#[tokio::test]
async fn a_sleepers_lease_ends() {
    let daemon = TestDaemon::with_config(SPILLING).await;
    let owner = daemon.new_owner();
    let session = owner.run(demo_game().ttl(std::time::Duration::from_millis(500))).await.unwrap();

    eventually("it ends", async || owner.node().await.unwrap().sessions == 0).await;

    refused(session.status().await, Reason::SessionExpired);
    until_asleep(&owner, 0).await;
}
