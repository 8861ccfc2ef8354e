//! What a release stored must open, whole, in every later one. `tests/samples` holds one of each format.

use std::{
    fs,
    path::{Path, PathBuf},
};

use framestep_recording::{Archive, Verdict};

use crate::support::*;

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name)
}

fn expected(version: &str) -> Value {
    serde_json::from_slice(&fs::read(sample(&format!("{version}/expected.json"))).unwrap()).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
fn assert_at(reply: &impl HasMoment, expected: &Value) {
    let (frame, _, state, screen) = place(reply);
    assert_eq!(
        (Some(frame), &*state, &*screen),
        (
            expected["frame"].as_u64(),
            text(&expected["state_digest"]),
            text(&expected["screen_digest"])
        )
    );
}

/// A new emulation revision is no excuse: a recording that a release made must still verify.
fn assert_whole(archive: &Archive) {
    for part in archive.try_parts().unwrap() {
        archive.read_checked(part).unwrap();
    }
    let found = framestep_recording::verify(archive, None, &|_| ());
    assert_eq!(found.result, Verdict::Verified, "{found}");
}

#[test]
fn the_version_1_archive_opens_with_every_entry_and_stream() {
    let archive = Archive::open(sample("v1/recording.fsrec")).unwrap();
    assert_whole(&archive);
    let (lines, totals) = (lines_of(&archive), archive.journal().totals());
    let ops: Vec<_> = lines.iter().map(|line| line.entry.action.name()).collect();
    assert_eq!(
        ops.join(" "),
        "start step step mark step restore poke watch event step reboot step stop"
    );
    assert_eq!((totals.frames, totals.branch, &*totals.reason), (3_888, 1, "a sample"));

    let observed = || lines.iter().map(|line| &line.entry.observed);
    assert_eq!(observed().map(|observed| observed.load.len()).sum::<usize>(), 3_888);
    assert_eq!(totals.samples, 128);
    for name in ["coin", "mark", "score", "coins"] {
        assert!(
            observed().flat_map(|observed| &observed.events).any(|event| event.name == name),
            "{name}"
        );
    }
    assert_eq!((lines[2].pictures.len(), lines[4].keyframes.len()), (4, 1));
}

/// It has what later analysis versions derive differently: a mark past the cap of a step, placeholders
/// in messages, a breakpoint in empty ROM, and a crash that goes on through a change of watches.
#[test]
fn an_archive_of_analysis_version_1_is_compared_in_full_under_its_own_rules() {
    let archive = Archive::open(sample("v1/flood.fsrec")).unwrap();

    let found = framestep_recording::verify(&archive, None, &|_| ());

    assert_eq!(found.result, Verdict::Verified, "{found}");
    assert!(!found.not_compared.iter().any(|part| ["events", "errors"].contains(part)), "{found}");
    let totals = archive.journal().totals();
    assert_eq!((totals.marks, totals.errors), (0, 41_317));
}

/// Its watches read what later versions read differently: a text with a line break, and
/// `player.x` under symbols that are laid out as GB Studio 4.2.0-beta1's.
#[tokio::test]
async fn variables_are_read_as_version_1_did_only_until_its_recording_stops() {
    let archive = Archive::open(sample("v1/readings.fsrec")).unwrap();
    let found = framestep_recording::verify(&archive, None, &|_| ());
    assert_eq!(found.result, Verdict::Verified, "{found}");

    let game = archive.game(None).unwrap();
    let start = framestep_recording::Position { entry: 1, offset: 0 };
    let old = framestep_recording::Replay::before(&archive, &game, start).unwrap().into_session();
    let note = framestep_session::Action::Stop { outcome: None, reason: String::new() };
    let stop = framestep_session::Command::Playtest { config: None, note };
    let new = old.execute(stop, |_| None).await.unwrap().session;

    let bytes_of_x = |session: &framestep_session::Session| {
        session.symbols().variable("player.x").unwrap().encode("1").unwrap().1
    };
    assert_eq!([bytes_of_x(&old), bytes_of_x(&new)], [[16, 0], [32, 0]]);
}

#[tokio::test]
async fn the_version_1_checkpoint_imports_and_forks_to_its_moment() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo::ROM).await.unwrap();
    let checkpoint = owner.import_checkpoint(&*sample("v1/checkpoint.fsstate")).await.unwrap();
    assert_at(
        &session.restore(&checkpoint.checkpoint_id).await.unwrap(),
        &expected("v1")["checkpoint"],
    );
    assert_at(
        owner.fork(&checkpoint.checkpoint_id, 1).await.unwrap()[0].info(),
        &expected("v1")["checkpoint"],
    );
}

#[test]
fn an_archive_with_states_of_version_2_verifies_from_its_ram_seed() {
    let archive = Archive::open(sample("v2/seeded.fsrec")).unwrap();
    assert_whole(&archive);
    assert_eq!(archive.ram_seed().unwrap(), Some(7));
}

#[test]
fn the_version_2_archive_verifies_with_its_patch_and_edits() {
    let archive = Archive::open(sample("v2/edited.fsrec")).unwrap();
    assert_whole(&archive);
    assert_eq!(archive.patches().unwrap().len(), 1);
    let edits = lines_of(&archive).into_iter().filter(|line| line.entry.action.name() == "edit");
    assert_eq!(edits.count(), 2);
}

#[test]
fn the_version_2_archive_of_two_consoles_verifies_with_what_each_did() {
    let archive = Archive::open(sample("v2/linked.fsrec")).unwrap();
    assert_whole(&archive);
    let second = lines_of(&archive.of_console(Console::Second).unwrap());
    let ops: Vec<_> = second.iter().map(|line| line.entry.action.name()).collect();
    assert_eq!(ops.join(" "), "start step step poke step restore stop");
}

#[test]
#[expect(deprecated)]
fn the_first_releases_view_of_a_journal_has_the_second_consoles_own_lines() {
    let archive = Archive::open(sample("v2/linked.fsrec")).unwrap();
    let second = archive.of_console(Console::Second).unwrap();
    assert_eq!(second.journal().lines()[3].entry.action.name(), "poke");
}

#[tokio::test]
async fn the_version_2_checkpoint_reboots_into_its_ram_seed() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo::ROM).await.unwrap();
    let checkpoint = owner.import_checkpoint(&*sample("v2/seeded.fsstate")).await.unwrap();
    session.restore(&checkpoint.checkpoint_id).await.unwrap();

    let rebooted = session.reboot().await.unwrap();

    let recorded = lines_of(&Archive::open(sample("v2/seeded.fsrec")).unwrap());
    let reboot = recorded.iter().find(|line| line.entry.action.name() == "reboot").unwrap();
    assert_eq!(rebooted.moment().state_digest, reboot.entry.digests.state.to_string());
}

async fn started_on(fill: impl FnOnce(&Path)) -> TestDaemon {
    let mut daemon = TestDaemon::restartable("").await;
    daemon.kill();
    fs::remove_dir_all(daemon.data_dir()).unwrap();
    fill(&daemon.data_dir());
    daemon.restart().await;
    assert!(!daemon.log().contains("ERROR"));
    daemon
}

async fn assert_store_is_whole(version: &str, fill: impl FnOnce(&Path)) {
    let daemon = started_on(fill).await;
    let (owner, expected) = (daemon.new_owner().with_owner("sample"), expected(version));

    let sessions = owner.sessions().await.unwrap().items;
    assert_eq!(sessions.len(), 2);
    for (session, expected) in sessions.iter().zip(expected["sessions"].as_array().unwrap()) {
        assert_at(session, expected);
        assert_eq!(session.moment().session_id, text(&expected["session"]));
    }
    assert_eq!(sessions[0].watches[0].name, "coins");
    refused(owner.status(text(&expected["closed"])).await, Reason::SessionClosed);

    let player = owner.with_grant(text(&expected["grant"])).granted_session().await.unwrap();
    assert!(player.step(Step::new("right:44").request_id("last-step")).await.unwrap().duplicate);
    assert_eq!(player.step("none:6").await.unwrap().moment().task.unwrap().frames_used, 50);

    let recording_id = player.status().await.unwrap().moment().recording_id.clone();
    assert_eq!(recording_id, "", "it was recording under emulation revision 1, so that is sealed");

    let finished = text(&expected["finished"]);
    assert!(owner.recording(finished).await.unwrap().kept);
    let recordings = owner.recordings(&Filter::default()).await.unwrap().items;
    assert_eq!(recordings.len(), 2);
    for recording in recordings {
        assert!(!recording.running);
        assert_whole(&open_archive(
            owner.export_recording(&recording.recording_id, true).await.unwrap(),
        ));
    }
    let exported = open_archive(owner.export_recording(finished, false).await.unwrap());
    assert_eq!(
        exported.journal().totals(),
        Archive::open(sample(&format!("{version}/recording.fsrec"))).unwrap().journal().totals()
    );
    let checkpoint =
        owner.export_checkpoint(text(&expected["checkpoint"]["checkpoint"])).await.unwrap();
    assert_eq!(checkpoint, fs::read(sample(&format!("{version}/checkpoint.fsstate"))).unwrap());

    // Version 2 keeps a crash and a tally with a receipt.
    if let Some(id) = expected["crashed"].as_str() {
        let crashed = owner.with_owner("crash").session(id).await.unwrap();
        let step = Step::new("none:5").into_request().unwrap();
        let step =
            v1::StepRequest { request_id: "crash".into(), tally: Some(Default::default()), ..step };
        let resent = crashed.step(step).await.unwrap();
        assert!(resent.duplicate && resent.tally.is_some() && resent.moment().crash.is_some());
    }
}

const STORE_VERSIONS: [&str; 2] = ["v1", "v2"];

#[tokio::test]
async fn the_store_of_each_version_resumes_its_sessions_and_gives_back_all_it_holds() {
    for version in STORE_VERSIONS {
        let zip = fs::File::open(sample(&format!("{version}/store.zip"))).unwrap();
        assert_store_is_whole(version, |folder| {
            zip::ZipArchive::new(zip).unwrap().extract(folder).unwrap()
        })
        .await;
    }
}

#[tokio::test]
async fn the_backup_of_each_version_restores_the_same_store() {
    for version in STORE_VERSIONS {
        let backup = format!("{version}/store.backup");
        assert_store_is_whole(version, |folder| restore(&backup, folder)).await;
    }
}

fn restore(backup: &str, folder: &Path) {
    let mut program = TestDaemon::program();
    let restore = program.arg("restore").arg(sample(backup)).arg("--data-dir").arg(folder).output();
    assert!(restore.as_ref().unwrap().status.success(), "{restore:?}");
}

/// Its checkpoint is packed against one that was deleted, and its route has a fork and a poke.
#[tokio::test]
async fn packed_sessions_and_checkpoints_and_their_routes_open() {
    const STATE: &str = "1994c0f50d957b718aa9a8b5a851f599";
    let daemon = started_on(|folder| restore("v2/packed.backup", folder)).await;
    let owner = daemon.new_owner().with_owner("me");

    let fork = owner.session("local.z147w2x5p7q1").await.unwrap();
    let route = owner.record_route("local.e0cj6d87b3d1", "").await.unwrap();

    assert_eq!(fork.observe().await.unwrap().moment().state_digest, STATE);
    let archive = open_archive(owner.export_recording(&route.recording_id, true).await.unwrap());
    let end = lines_of(&archive).pop().unwrap().entry.clone();
    assert_eq!((route.frames, end.digests.state.to_string()), (145, STATE.into()));
}
