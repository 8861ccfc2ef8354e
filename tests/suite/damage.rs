//! A store whose files were damaged: all is served as it was, or the log and the caller are told.
//!
//! `FRAMESTEP_FLIPS`, `FRAMESTEP_TRUNCATIONS` and `FRAMESTEP_SEED` lengthen and vary the run.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Output,
    time::Duration,
};

use framestep_store::{Batch as StoreBatch, Options, Store, Table};

use crate::support::*;

type Files = BTreeMap<PathBuf, Vec<u8>>;

fn read_files(folder: &Path) -> Files {
    let paths = [folder, &folder.join("sled")].map(|folder| fs::read_dir(folder).unwrap());
    let files = paths
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file());
    files.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn write_files(folder: &Path, files: &Files) {
    fs::remove_dir_all(folder).unwrap();
    fs::create_dir_all(folder.join("sled/blobs")).unwrap();
    files.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
}

fn check(daemon: &TestDaemon, flags: &[&str]) -> (Option<i32>, String) {
    let mut command = TestDaemon::program();
    let Output { status, stdout, stderr } =
        command.arg("check").arg("--data-dir").arg(daemon.data_dir()).args(flags).output().unwrap();
    (status.code(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

/// All that the daemon acknowledged, and its files once it had ended.
struct Acknowledged {
    sessions: Vec<v1::Moment>,
    checkpoints: Vec<(String, Vec<u8>)>,
    recording: (String, Vec<u8>),
    files: Files,
}

fn owner_of(daemon: &TestDaemon) -> Client {
    daemon.new_owner().with_owner("owner").with_patience(Duration::ZERO)
}

/// Over a restart, so that some of the log is before sled's snapshot and some after.
async fn fill(daemon: &mut TestDaemon, is_killed: bool) -> Acknowledged {
    let owner = owner_of(daemon).with_patience(Duration::from_secs(60));
    let mut sessions = vec![
        owner.run(demo_game().record()).await.unwrap(),
        owner.run(demo_game().record()).await.unwrap(),
    ];
    if !is_killed {
        sessions.push(owner.run(demo_game()).await.unwrap());
    }
    let finished = owner.run(demo_game().record()).await.unwrap();
    let mut checkpoints = Vec::new();
    for round in 0..100 {
        for session in sessions.iter().chain([&finished]) {
            session.step("start:2 right:10 right+a:3").await.unwrap();
        }
        if round % 20 == 0 {
            let id = sessions[0].save_checkpoint("").await.unwrap().checkpoint_id;
            checkpoints.push((id.clone(), owner.export_checkpoint(&id).await.unwrap()));
        }
        if round == 50 {
            daemon.stop().await;
            daemon.restart().await;
        }
    }
    let id = finished.close().await.unwrap().recording_id;
    let recording = (id.clone(), owner.export_recording(&id, true).await.unwrap());
    let mut moments = Vec::new();
    for session in sessions {
        moments.push(session.step("left:1").await.unwrap().moment.unwrap());
    }
    if is_killed {
        daemon.kill()
    } else {
        assert!(daemon.stop().await.success())
    }
    Acknowledged {
        sessions: moments,
        checkpoints,
        recording,
        files: read_files(&daemon.data_dir()),
    }
}

/// Starts on the damaged files, by way of a salvage if the daemon asks for one. Returns how many of
/// the acknowledged things are gone. Each of them, and the log, must say why.
async fn serve(daemon: &mut TestDaemon, acknowledged: &Acknowledged, files: &Files) -> usize {
    write_files(&daemon.data_dir(), files);
    let mut said = String::new();
    if !daemon.try_restart().await {
        assert_mentions(&daemon.log(), &["damaged", "framestepd check"]);
        let salvaged = daemon.path("salvaged");
        let code;
        (code, said) = check(daemon, &["--salvage", salvaged.to_str().unwrap()]);
        assert_eq!(code, Some(0), "{said}");
        fs::remove_dir_all(daemon.data_dir()).unwrap();
        fs::rename(salvaged, daemon.data_dir()).unwrap();
        daemon.restart().await;
    }
    let owner = owner_of(daemon);
    let mut failures = Vec::new();
    for moment in &acknowledged.sessions {
        match owner.status(&moment.session_id).await {
            Ok(session) => assert_eq!(session.moment(), moment),
            Err(error) => failures.push(error),
        }
    }
    for (id, file) in &acknowledged.checkpoints {
        match owner.export_checkpoint(id).await {
            Ok(exported) => assert!(exported == *file),
            Err(error) => failures.push(error),
        }
    }
    let (id, archive) = &acknowledged.recording;
    let mut gone = 0;
    match owner.export_recording(id, true).await {
        Ok(exported) if exported == *archive => {}
        Ok(exported) => {
            assert_mentions(&open_archive(exported).journal().totals().reason, &["damaged"]);
            gone += 1;
        }
        Err(error) => failures.push(error),
    }
    daemon.kill();

    said += &daemon.log();
    assert!(!said.contains("panic"), "{said}");
    failures.iter().for_each(|error| assert_mentions(&error.to_string(), &["damaged"]));
    gone += failures.len();
    assert!(gone == 0 || said.contains("damaged"), "{said}");
    gone
}

/// Mostly the log, and now and then one of the small files.
fn any_file<'a>(
    files: &'a mut Files,
    random: &mut fastrand::Rng,
) -> (&'a PathBuf, &'a mut Vec<u8>) {
    let wants_log = random.u8(..5) > 0;
    let fitting: Vec<_> = files
        .iter_mut()
        .filter(|(path, bytes)| path.ends_with("db") == wants_log && !bytes.is_empty())
        .collect();
    random.choice(fitting).unwrap()
}

#[tokio::test]
async fn a_flipped_bit_loses_nothing_and_a_truncation_loses_nothing_in_silence() {
    let (flips, truncations) =
        (setting("FRAMESTEP_FLIPS", 12), setting("FRAMESTEP_TRUNCATIONS", 8));
    let mut random = fastrand::Rng::with_seed(setting("FRAMESTEP_SEED", 1));
    let (mut noticed_flips, mut losses) = (0, 0);
    for is_killed in [false, true] {
        let mut daemon = TestDaemon::restartable("").await;
        let acknowledged = fill(&mut daemon, is_killed).await;
        for round in 0..(flips + truncations) / 2 {
            let mut files = acknowledged.files.clone();
            let (path, bytes) = any_file(&mut files, &mut random);
            let (at, is_flip) = (random.usize(..bytes.len()), round < flips / 2);
            println!("killed: {is_killed}; flip: {is_flip}; byte {at} of {}", path.display());
            if is_flip {
                bytes[at] ^= 1 << random.u8(..8)
            } else {
                bytes.truncate(at)
            }

            let gone = serve(&mut daemon, &acknowledged, &files).await;

            assert!(gone == 0 || !is_flip);
            noticed_flips += u64::from(is_flip && daemon.log().contains("damaged"));
            losses += u64::from(gone > 0);
        }
    }
    assert!(noticed_flips > 0 && losses > 0, "the damage never met anything that was stored");
    println!(
        "{flips} flips, {noticed_flips} logged; {truncations} truncations, {losses} with a named loss"
    );
}

#[tokio::test]
async fn check_reports_damage_and_salvages_and_a_session_in_doubt_leaves_a_checkpoint() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = owner_of(&daemon);
    let session = owner.run(demo_game().record()).await.unwrap();
    let older = session.step("start:2 right:30").await.unwrap();
    let log = daemon.data_dir().join("sled/db");
    let log_then = fs::read(&log).unwrap();
    session.step("right:278").await.unwrap();
    daemon.kill();
    let (code, said) = check(&daemon, &[]);
    assert_eq!((code, said.starts_with("the store is whole")), (Some(0), true), "{said}");

    fs::write(&log, log_then).unwrap();
    let damaged = read_files(&daemon.data_dir());
    let (code, said) = check(&daemon, &[]);
    assert_eq!(code, Some(1));
    assert_mentions(&said, &["damaged", "breaks off", "--salvage"]);
    let salvaged = daemon.path("salvaged");
    assert_eq!(check(&daemon, &["--salvage", salvaged.to_str().unwrap()]).0, Some(0));
    assert!(read_files(&daemon.data_dir()) == damaged);

    fs::remove_dir_all(daemon.data_dir()).unwrap();
    fs::rename(salvaged, daemon.data_dir()).unwrap();
    daemon.restart().await;
    let owner = owner_of(&daemon);
    let message = refused(owner.status(session.id()).await, Reason::SessionLost);
    let found = owner.checkpoints(&Filter::default()).await.unwrap().items.remove(0);
    assert_mentions(&message, &["damaged", "may be missing", "frame 152", &found.checkpoint_id]);
    let fork = owner.fork(&found.checkpoint_id, 1).await.unwrap().remove(0);
    assert_eq!(place(fork.info()), place(&older));
    let archive = owner.export_recording(&older.moment().recording_id, true).await.unwrap();
    assert_eq!(verify_archive(archive).reason, None);

    // What is made afterwards is not in doubt.
    daemon.stop().await;
    daemon.restart().await;
    assert_eq!(place(&owner_of(&daemon).status(fork.id()).await.unwrap()), place(&older));
}

#[tokio::test]
async fn a_session_record_that_cannot_be_read_is_lost_alone_and_its_bytes_are_kept() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = owner_of(&daemon);
    let (unreadable, unloadable, whole) = (
        owner.run(demo_game().record()).await.unwrap(),
        owner.run(demo::SLOW.rom).await.unwrap(),
        owner.run(demo_game()).await.unwrap(),
    );
    daemon.stop().await;
    let open = |daemon: &TestDaemon| {
        Store::open(daemon.data_dir(), Options { ballast_bytes: 0, ..Options::default() }).unwrap()
    };
    let stored = |store: &Store, session: &Session| {
        let (_, local) = session.id().split_once('.').unwrap();
        store.scan(Table::Sessions, local, None).next().unwrap().unwrap()
    };
    let store = open(&daemon);
    let snapshot = stored(&store, &unloadable).1;
    let (rom_key, _) = store
        .scan(Table::Blobs, [], None)
        .flatten()
        .find(|(_, file)| file == demo::SLOW.rom)
        .unwrap();
    let mut batch = StoreBatch::new();
    batch
        .put(Table::Sessions, stored(&store, &unreadable).0, b"no record".into())
        .delete(Table::Blobs, rom_key);
    store.write(batch).wait().unwrap();
    drop(store);

    daemon.restart().await;
    let owner = owner_of(&daemon);
    assert_mentions(
        &refused(owner.status(unreadable.id()).await, Reason::SessionLost),
        &["cannot be read"],
    );
    refused(owner.status(unloadable.id()).await, Reason::SessionLost);
    assert_mentions(&daemon.log(), &[unreadable.id(), unloadable.id()]);
    assert_eq!(place(&owner.status(whole.id()).await.unwrap()), place(whole.info()));
    assert!(!owner.recording(&unreadable.info().moment().recording_id).await.unwrap().running);
    owner.run(demo::SLOW.rom).await.unwrap();

    daemon.kill();
    let store = open(&daemon);
    assert_eq!(
        (stored(&store, &unreadable).1, stored(&store, &unloadable).1),
        (b"no record".into(), snapshot)
    );
}
