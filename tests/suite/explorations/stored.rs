//! What is kept of an exploration: through restarts, in backups, and under quotas and retention.

use super::*;

#[cfg(unix)]
#[tokio::test]
async fn a_graceful_restart_loses_no_frame_and_no_finding() {
    let mut daemon = TestDaemon::restartable("").await;
    let exploration = daemon.new_owner().explore(endless()).await.unwrap();
    let before = past(&exploration, 2_000).await;
    let elapsed_ms = exploration.info().elapsed_ms;

    assert!(daemon.stop().await.success());
    daemon.restart().await;

    let after = exploration.status().await.unwrap();
    assert_eq!((after.state(), progress(&after).faults), (Searching, 1));
    assert!(progress(&after).frames >= before.frames && after.elapsed_ms >= elapsed_ms);
    past(&exploration, progress(&after).frames).await;
    exploration.stop().await.unwrap();
    exploration.wait().await.unwrap();
    let faults = exploration.discoveries().await.unwrap().faults;
    assert!(faults.len() == 1 && faults[0].unshrunk_frames.is_some(), "{faults:?}");
}

#[tokio::test]
async fn after_a_kill_it_goes_on_from_what_it_last_stored() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let exploration = owner.explore(endless()).await.unwrap();
    past(&exploration, 0).await;
    // Results count as stored bytes, and their size changes as the search goes on.
    for _ in 0..2 {
        let stored = usage(&owner).await.stored_bytes;
        eventually("it is stored", async || usage(&owner).await.stored_bytes != stored).await;
    }

    daemon.kill();
    daemon.restart().await;

    let after = exploration.status().await.unwrap();
    assert_eq!((after.state(), progress(&after).faults), (Searching, 1));
    assert!(progress(&after).frames > 0);
    past(&exploration, progress(&after).frames).await;
}

#[tokio::test]
async fn a_kill_undoes_no_start_stop_or_deletion_that_was_answered() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let stopped = owner.explore(endless()).await.unwrap();
    let deleted = owner.explore(endless()).await.unwrap();
    past(&stopped, 0).await;
    deleted.delete().await.unwrap();
    stopped.stop().await.unwrap();
    let started = owner.explore(brittle().frames(20_000)).await.unwrap();

    daemon.kill();
    daemon.restart().await;

    assert_eq!(progress(&started.wait().await.unwrap()).frames, 20_000);
    assert_eq!(stopped.wait().await.unwrap().state(), Done);
    assert!(stopped.discoveries().await.unwrap().faults[0].unshrunk_frames.is_some());
    refused(deleted.status().await, Reason::ExplorationNotFound);
}

#[tokio::test]
async fn one_whose_plan_is_lost_fails_by_name_and_can_still_be_read_and_deleted() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let exploration = owner.explore(endless()).await.unwrap();
    daemon.kill();
    lose_the_plan(&daemon).await;

    daemon.restart().await;

    let status = exploration.status().await.unwrap();
    assert_eq!(status.state(), Failed);
    assert_mentions(&status.message, &["after a restart", "the plan", "missing"]);
    exploration.discoveries().await.unwrap();
    exploration.delete().await.unwrap();
    assert_eq!(usage(&owner).await.explorations, 0);
}

/// Its key is the one that `docs/format-store.md` gives.
async fn lose_the_plan(daemon: &TestDaemon) {
    use framestep_store::{Batch, Options, Store, Table};
    let options = Options { ballast_bytes: 0, free_space_floor: 0, ..Options::default() };
    let store = Store::open(daemon.data_dir(), options).unwrap();
    let mut batch = Batch::default();
    for key in store.scan_keys(Table::Blobs, b"x", None) {
        let key = key.unwrap();
        if key.ends_with(b"p") {
            batch.delete(Table::Blobs, key);
        }
    }
    store.write(batch).await.unwrap();
    store.close().unwrap();
}

#[cfg(unix)]
#[tokio::test]
async fn results_outlive_their_caller_and_a_backup_holds_them() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner().with_owner("nightly");
    let done = finished(&owner, endless().frames(1_000)).await;
    let (status, found) = (done.info(), done.discoveries().await.unwrap());
    let running = owner.explore(endless()).await.unwrap();
    assert!(daemon.stop().await.success());

    let run = |command| {
        let mut program = TestDaemon::program();
        program.arg(command).arg(daemon.path("backup")).arg("--data-dir").arg(daemon.data_dir());
        let ran = program.arg("--config").arg(daemon.path("config.toml")).output().unwrap();
        assert!(ran.status.success(), "{ran:?}");
    };
    run("backup");
    std::fs::remove_dir_all(daemon.data_dir()).unwrap();
    run("restore");
    daemon.restart().await;

    let again = daemon.new_owner().with_owner("nightly").exploration(done.id()).await.unwrap();
    assert_eq!(again.info(), status);
    assert!(again.discoveries().await.unwrap() == found);
    assert_eq!(number(&again.fork(&found.faults[0].route).await.unwrap(), "count").await, 3);
    past(&running, 0).await;
}

#[tokio::test]
async fn results_count_against_the_quota_until_they_are_deleted() {
    let game_bytes = (tiny::ticker().len() + (1 << 10)) as u64;
    let config = format!("limits.principal_bytes = {}", game_bytes + 3_000);
    let daemon = TestDaemon::with_config(&config).await;
    let owner = daemon.new_owner();
    let exploration = finished(&owner, brittle().frames(500)).await;
    let used = usage(&owner).await;

    let refusal = refused(owner.explore(endless()).await, Reason::QuotaExceeded);
    exploration.delete().await.unwrap();

    assert_mentions(&refusal, &["principal_bytes", "explorations"]);
    assert!(used.explorations == 1 && used.stored_bytes > game_bytes + 3_000);
    assert_eq!(usage(&owner).await.stored_bytes, game_bytes);
    finished(&owner, brittle().frames(500)).await;
}

#[tokio::test]
async fn retention_takes_an_exploration_only_once_it_has_ended_and_then_its_game() {
    let config = "retention = { max_age = '1s', unused_files = '2s', sweep_every = '100ms' }";
    let daemon = TestDaemon::with_config(config).await;
    let owner = daemon.new_owner();
    let running = owner.explore(endless()).await.unwrap();
    owner.explore(Explore::new(tiny::ticker()).frames(0)).await.unwrap();

    eventually("the other game goes", async || usage(&owner).await.files == 2).await;

    assert_eq!(usage(&owner).await.explorations, 1);
    running.fork("a:1").await.unwrap().close().await.unwrap();
    running.stop_now().await.unwrap();
    eventually("all is gone", async || usage(&owner).await.stored_bytes == 0).await;
}
