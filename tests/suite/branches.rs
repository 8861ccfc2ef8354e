//! Tree search: branches, scratch checkpoints, and the routes that led to checkpoints.

use framestep_recording::Verdict;
use framestep_session::Origin;

use crate::support::*;

fn restoring(checkpoint: &str) -> v1::Branch {
    v1::Branch { checkpoint_id: checkpoint.into(), keep: true, ..Default::default() }
}

fn forking(checkpoint: &str) -> v1::Branch {
    v1::Branch { fork: true, ..restoring(checkpoint) }
}

async fn branch(
    session: &Session,
    branch: v1::Branch,
    step: impl Into<Step>,
) -> Result<v1::StepResponse, Error> {
    let mut results = session.client().batch(Batch::new().branch(session, branch, step)).await?;
    Ok(results.remove(0)?.into_step().unwrap())
}

/// Always with the same step and request id.
async fn branch_as_once(session: &Session, branch: v1::Branch) -> v1::StepResponse {
    let step = Step::new("right:9").request_id("once").into_request().unwrap();
    let step = Some(v1::StepRequest { session_id: session.id().into(), ..step });
    let command = Some(v1::batch_item::Command::Branch(v1::Branch { step, ..branch }));
    let request = v1::BatchStepRequest { items: vec![v1::BatchItem { command }] };
    match session.client().call(request).await.unwrap().results.remove(0).outcome {
        Some(v1::batch_result::Outcome::Step(reply)) => reply,
        other => panic!("{other:?}"),
    }
}

async fn saved(session: &Session) -> String {
    session.save_checkpoint("").await.unwrap().checkpoint_id
}

/// Checks that the route verifies and ends at the checkpoint. Gives where it starts, and its frames.
async fn route(owner: &Client, checkpoint: &str) -> (Origin, u64) {
    let recording = owner.record_route(checkpoint, "").await.unwrap();
    let archive = owner.export_recording(&recording.recording_id, true).await.unwrap();
    assert_eq!(verify_archive(archive.clone()).result, Verdict::Verified);
    let archive = open_archive(archive);
    let end = lines_of(&archive).pop().unwrap().entry.digests.state.to_string();
    assert_eq!(end, owner.checkpoint(checkpoint).await.unwrap().state_digest);
    (archive.journal().start().origin.clone(), archive.journal().totals().frames)
}

#[tokio::test]
async fn a_branch_ends_where_a_restore_and_a_step_do_and_a_fork_leaves_the_session_alone() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let (session, plain) =
        (owner.run(demo_game().record()).await.unwrap(), owner.run(demo_game()).await.unwrap());
    let root = saved(&session).await;
    let step = || Step::new("start:2 right:40").samples(1).read("player_x");
    let expected = plain.step(step()).await.unwrap();
    let before = session.step("none:7").await.unwrap();

    let mut batch = Batch::new();
    batch.branch(&session, forking(&root), step()).branch(&session, forking(&root), step());
    batch.poke(&plain, "score", "70");
    let results = owner.batch(&batch).await.unwrap();
    let [fork, twin, _] = [0, 1, 2].map(|item| results[item].clone().unwrap().into_step().unwrap());
    assert_eq!(session.status().await.unwrap().moment, before.moment);
    let restored = branch(&session, restoring(&root), step()).await.unwrap();

    assert_eq!(number(&plain, "score").await, 70);
    assert_ne!(fork.checkpoint_id, twin.checkpoint_id);
    for reply in [&fork, &restored] {
        assert_eq!(place(reply), place(&expected));
        assert_eq!((&reply.captured, &reply.events), (&expected.captured, &expected.events));
        let id = &reply.checkpoint_id;
        assert!(owner.checkpoint(id).await.unwrap().scratch);
        assert_eq!(place(&plain.restore(id).await.unwrap()), place(&expected));
        assert_eq!(place(owner.fork(id, 1).await.unwrap()[0].info()), place(&expected));
    }
    session.restore(&restored.checkpoint_id).await.unwrap();
    let id = session.close().await.unwrap().recording_id;
    let archive = owner.export_recording(&id, true).await.unwrap();
    assert_eq!(verify_archive(archive).result, Verdict::Verified);
    let other_game = owner.run(errand()).await.unwrap();
    refused(
        branch(&other_game, forking(&fork.checkpoint_id), "a:1").await,
        Reason::CheckpointMismatch,
    );
}

#[tokio::test]
async fn a_resent_branch_runs_and_keeps_once_even_when_the_quota_has_filled() {
    let daemon = TestDaemon::with_config("[limits]\nscratch_bytes = 1").await;
    let owner = daemon.new_owner();
    let session = owner.run(demo_game()).await.unwrap();
    let root = saved(&session).await;
    let send = async || branch_as_once(&session, restoring(&root)).await;

    let (first, again) = (send().await, send().await);

    assert_eq!(again, v1::StepResponse { duplicate: true, ..first.clone() });
    let before = session.status().await.unwrap().moment;
    for full in [forking(&root), restoring(&root)] {
        let message = refused(branch(&session, full, "a:1").await, Reason::QuotaExceeded);
        assert_mentions(&message, &["scratch_bytes"]);
    }
    assert_eq!(session.status().await.unwrap().moment, before);
    let making_room = v1::Branch { discard: vec![first.checkpoint_id.clone()], ..forking(&root) };
    branch(&session, making_room, "a:1").await.unwrap();
    refused(owner.checkpoint(&first.checkpoint_id).await, Reason::CheckpointNotFound);
}

#[tokio::test]
async fn forks_that_differ_only_in_their_console_each_keep_their_own_state() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(duel()).await.unwrap();
    let root = saved(&session).await;

    let first = branch_as_once(&session, forking(&root)).await.checkpoint_id;
    let second = branch_as_once(&session.console(Console::Second), forking(&root)).await;

    let file = owner.export_checkpoint(&first).await.unwrap();
    assert_ne!(owner.export_checkpoint(&second.checkpoint_id).await.unwrap(), file);
}

#[tokio::test]
async fn a_fork_that_is_resent_after_it_was_persisted_hides_and_harms_no_checkpoint() {
    let daemon = TestDaemon::alone().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo_game()).await.unwrap();
    let root = branch(&session, restoring(""), "none:1").await.unwrap().checkpoint_id;
    let send = async || branch_as_once(&session, forking(&root)).await.checkpoint_id;
    let base = send().await;
    owner.persist_checkpoint(&base, "").await.unwrap();
    let packed = saved(&session).await;
    let base_file = owner.export_checkpoint(&base).await.unwrap();
    let packed_file = owner.export_checkpoint(&packed).await.unwrap();

    assert_eq!(send().await, base);
    assert!(!owner.checkpoint(&base).await.unwrap().scratch);
    owner.delete_checkpoint(&base, false).await.unwrap();
    refused(owner.checkpoint(&base).await, Reason::CheckpointNotFound);

    let _next_base = saved(&session).await;
    assert_eq!(send().await, base);
    owner.persist_checkpoint(&base, "").await.unwrap();
    assert_eq!(owner.export_checkpoint(&base).await.unwrap(), base_file);
    assert_eq!(owner.export_checkpoint(&packed).await.unwrap(), packed_file);
}

#[tokio::test]
async fn a_scratch_checkpoint_is_its_owners_alone_and_goes_with_it_unless_it_is_made_durable() {
    let mut daemon = TestDaemon::restartable("").await;
    let (owner, other) = (daemon.new_owner(), daemon.new_owner());
    let session = owner.run(demo_game()).await.unwrap();
    let passing = branch(&session, restoring(""), "start:2").await.unwrap().checkpoint_id;
    let lasting = branch(&session, forking(&passing), "right:30").await.unwrap().checkpoint_id;
    let file = owner.export_checkpoint(&lasting).await.unwrap();
    refused(other.checkpoint(&lasting).await, Reason::CheckpointNotFound);
    refused(other.delete_checkpoint(&lasting, false).await, Reason::CheckpointNotFound);
    let player = owner.with_grant(&session.grant(v1::Right::Play).await.unwrap().token);
    assert!(
        branch(&player.session(session.id()).await.unwrap(), forking(&passing), "a:1")
            .await
            .is_err()
    );

    let durable = owner.persist_checkpoint(&lasting, "best").await.unwrap();

    assert_eq!(owner.persist_checkpoint(&lasting, "best").await.unwrap(), durable);
    assert_eq!(owner.checkpoints(&Filter::default()).await.unwrap().items, [durable]);
    session.close().await.unwrap();
    eventually("it is gone", async || owner.checkpoint(&passing).await.is_err()).await;
    daemon.kill();
    daemon.restart().await;
    assert_eq!(other.export_checkpoint(&lasting).await.unwrap(), file);
    assert!(matches!(route(&other, &lasting).await, (Origin::PowerOn { .. }, 152)));
}

#[tokio::test]
async fn a_route_leads_from_power_on_through_forks_restores_and_changes_to_either_console() {
    let daemon = TestDaemon::start().await;
    for (boot, console) in [(demo_game(), Console::First), (duel(), Console::Second)] {
        let owner = daemon.new_owner();
        let first = owner.run(boot).await.unwrap();
        first.step("start:2 right:300").await.unwrap();
        first.console(console).poke("$CE00", 7).await.unwrap();
        let second = owner.fork(&saved(&first).await, 1).await.unwrap().remove(0);
        second.console(console).step("left:5 right+a:20").await.unwrap();
        let kept = saved(&second).await;
        first.step("a:99").await.unwrap();
        first.restore(&kept).await.unwrap();
        first.reboot().await.unwrap();
        first.step("none:3600 start:2 right:9").await.unwrap();
        let end = branch(&first, forking(&saved(&first).await), "b:3").await.unwrap();

        let (origin, frames) = route(&owner, &end.checkpoint_id).await;

        assert!(matches!(origin, Origin::PowerOn { .. }));
        assert_eq!(frames, 120 + 302 + 25 + 3611 + 3);
    }
}

#[tokio::test]
async fn the_route_after_an_imported_checkpoint_starts_there() {
    let daemon = TestDaemon::alone().await;
    let owner = daemon.new_owner();
    let file = owner.export_checkpoint(&saved(&owner.run(demo_game()).await.unwrap()).await).await;
    let imported = owner.import_checkpoint(file.unwrap()).await.unwrap().checkpoint_id;
    let fork = owner.fork(&imported, 1).await.unwrap().remove(0);
    fork.step("start:9").await.unwrap();
    let later = saved(&fork).await;

    assert_eq!(route(&owner, &imported).await, (Origin::State, 0));
    owner.delete_checkpoint(&imported, false).await.unwrap();
    assert_eq!(route(&owner, &later).await, (Origin::State, 9));
}

#[tokio::test]
async fn a_route_that_does_not_fit_in_a_recording_names_the_limits() {
    for (limit, value) in [("recording_bytes", 1), ("max_recording_frames", 100)] {
        let daemon = TestDaemon::with_config(&format!("[limits]\n{limit} = {value}")).await;
        let owner = daemon.new_owner();
        let checkpoint = saved(&owner.run(demo_game()).await.unwrap()).await;

        let message = refused(owner.record_route(&checkpoint, "").await, Reason::LimitExceeded);

        assert_mentions(&message, &[limit]);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn checkpoints_share_on_disk_what_is_unchanged_for_as_long_as_any_needs_it() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let session = owner.run(demo_game()).await.unwrap();
    let mut files = Vec::new();
    for _ in 0..20 {
        session.step("none:3").await.unwrap();
        let id = saved(&session).await;
        files.push((owner.export_checkpoint(&id).await.unwrap(), id));
    }
    let stored_bytes = async |daemon: &mut TestDaemon| {
        daemon.stop().await;
        let store = framestep_store::Store::open(daemon.data_dir(), Default::default()).unwrap();
        let blobs = store.scan(framestep_store::Table::Blobs, b"c", None);
        let bytes: usize = blobs.map(|blob| blob.unwrap().1.len()).sum();
        store.close().unwrap();
        drop(store);
        daemon.restart().await;
        bytes
    };

    owner.delete_checkpoint(&files.remove(0).1, false).await.unwrap();

    assert!(stored_bytes(&mut daemon).await < files[0].0.len() * files.len() / 3);
    for (file, id) in files {
        assert_eq!(owner.export_checkpoint(&id).await.unwrap(), file);
        owner.delete_checkpoint(&id, false).await.unwrap();
    }
    assert_eq!(stored_bytes(&mut daemon).await, 0);
}
