//! Saving, restoring, forking and moving states.

use std::time::Duration;

use crate::support::*;

async fn save(session: &Session) -> String {
    session.save_checkpoint("").await.unwrap().checkpoint_id
}

#[tokio::test]
async fn a_restore_brings_back_the_checkpoints_held_set_and_never_lowers_the_revision() {
    let daemon = TestDaemon::start().await;
    let session = daemon.new_owner().run(demo::ROM).await.unwrap();
    let mut revisions = vec![session.revision()];
    for held in ["none:1", "b+up:1"] {
        let saved_at = session.step(held).await.unwrap();
        let checkpoint = save(&session).await;
        session.step("right:30").await.unwrap();
        revisions.push(session.revision());

        let restored = session.restore(&checkpoint).await.unwrap();

        assert_eq!(place(&restored), place(&saved_at));
        revisions.push(restored.moment().revision);
    }
    assert!(revisions.is_sorted_by(|earlier, later| earlier < later), "{revisions:?}");
}

#[tokio::test]
async fn a_fork_shows_the_originals_window_layer_at_once_and_a_frame_later() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let original = owner.run(tiny::boot(tiny::window()).initial_frames(10)).await.unwrap();
    let picture = async |session: &Session| {
        session.observe().await.unwrap().captured().samples[0].image.clone()
    };

    let fork = owner.fork(&save(&original).await, 1).await.unwrap().remove(0);

    for _ in 0..2 {
        let shown = picture(&fork).await;
        assert_eq!(shown, picture(&original).await);
        assert_eq!(framestep_media::Picture::from_png(&shown).unwrap().get(33, 40), Some([0; 3]));
        assert_eq!(
            place(&fork.step("none:1").await.unwrap()),
            place(&original.step("none:1").await.unwrap())
        );
    }
}

#[tokio::test]
async fn a_clock_cartridge_restores_alike_now_and_later() {
    let daemon = TestDaemon::start().await;
    let session =
        daemon.new_owner().run(tiny::boot(tiny::clock()).initial_frames(100)).await.unwrap();
    let checkpoint = save(&session).await;
    let replay = async || {
        session.restore(&checkpoint).await.unwrap();
        (place(&session.step("none:90").await.unwrap()), number(&session, "clock_seconds").await)
    };

    let now = replay().await;
    tokio::time::sleep(Duration::from_millis(1_100)).await;

    assert_eq!((now.1, &now), (3, &replay().await));
}

#[tokio::test]
async fn a_run_moved_through_a_file_at_every_frame_equals_one_never_interrupted() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    for model in [Model::Dmg, Model::Cgb] {
        let boot = || tiny::boot(tiny::restless()).model(model);
        let (steady, mut moved) =
            (owner.run(boot()).await.unwrap(), owner.run(boot()).await.unwrap());
        let mut lcd_states = std::collections::BTreeSet::new();

        for frame in 0..14 {
            let file = owner.export_checkpoint(&save(&moved).await).await.unwrap();
            moved = owner.run(boot()).await.unwrap();
            moved
                .restore(&owner.import_checkpoint(file).await.unwrap().checkpoint_id)
                .await
                .unwrap();

            let (expected, actual) =
                (steady.step("none:1").await.unwrap(), moved.step("none:1").await.unwrap());
            assert_eq!(place(&actual), place(&expected), "{model}, frame {frame}");
            lcd_states.insert(steady.memory(Region::Io, None, 0x40, 1).await.unwrap()[0] >> 7);
        }
        assert_eq!(lcd_states.len(), 2, "the LCD was both on and off");
    }
}

#[tokio::test]
async fn a_checkpoint_of_another_rom_or_model_is_refused_and_changes_nothing() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo::ROM).await.unwrap();

    for (other, mention) in
        [(Boot::new(demo::MOVED.rom), "ROM"), (Boot::new(demo::ROM).model(Model::Dmg), "dmg")]
    {
        let checkpoint = save(&owner.run(other).await.unwrap()).await;

        assert_mentions(
            &refused(session.restore(&checkpoint).await, Reason::CheckpointMismatch),
            &[mention],
        );
    }
    assert_eq!(session.status().await.unwrap().moment(), session.info().moment());
}

#[tokio::test]
async fn a_damaged_foreign_or_newer_state_is_named_and_stores_nothing() {
    use Reason::{InvalidFile, LimitExceeded, NewerFormat};
    let daemon = TestDaemon::start().await;
    let file = {
        let maker = daemon.new_owner();
        maker.export_checkpoint(&save(&maker.run(demo::ROM).await.unwrap()).await).await.unwrap()
    };
    let changed = |at: usize, mask: u8| [&file[..at], &[file[at] ^ mask], &file[at + 1..]].concat();
    let owner = daemon.new_owner();

    for (bad, reason, mention) in [
        (file[..file.len() / 2].to_vec(), InvalidFile, "cut"),
        (changed(file.len() / 2, 0x10), InvalidFile, "checksum"),
        (changed(8, 0x02), NewerFormat, "version 3"),
        (demo::ROM.to_vec(), InvalidFile, "not a Framestep checkpoint"),
        (Vec::new(), InvalidFile, "not a Framestep checkpoint"),
        ([&file[..], &vec![0; 17 << 20]].concat(), LimitExceeded, "limit"),
    ] {
        assert_mentions(&refused(owner.import_checkpoint(bad).await, reason), &[mention]);
    }

    assert!(
        owner
            .checkpoints(&Filter { mine: true, ..Filter::default() })
            .await
            .unwrap()
            .items
            .is_empty()
    );
}

#[tokio::test]
async fn forks_keep_the_symbols_and_go_their_own_ways() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let original = owner.run(demo_game()).await.unwrap();
    original.step("start:2 right:20").await.unwrap();
    let checkpoint = save(&original).await;
    original.close().await.unwrap();

    let forks = daemon.new_owner().fork(&checkpoint, 3).await.unwrap();

    let mut positions = Vec::new();
    for (fork, input) in forks.iter().zip(["left:10", "none:10", "right:10"]) {
        fork.step(input).await.unwrap();
        positions.push(number(fork, "player_x").await);
    }
    assert!(
        positions.len() == 3 && positions.is_sorted_by(|left, right| left < right),
        "{positions:?}"
    );
    assert!(owner.sessions().await.unwrap().items.is_empty());
}

#[tokio::test]
async fn a_fork_makes_all_of_its_sessions_or_none() {
    let daemon = TestDaemon::with_config("limits.node_sessions = 4").await;
    let owner = daemon.new_owner();
    let checkpoint = save(&owner.run(demo::ROM).await.unwrap()).await;

    refused(owner.fork(&checkpoint, 4).await, Reason::NoRoom);

    assert_eq!(owner.node().await.unwrap().sessions, 1);
    assert_eq!(owner.fork(&checkpoint, 3).await.unwrap().len(), 3);
}

#[tokio::test]
async fn checkpoints_list_newest_first_and_a_deleted_one_is_gone() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo::ROM).await.unwrap();
    save(&owner.run(demo::ROM).await.unwrap()).await;
    let mut saved = Vec::new();
    for label in ["one", "two", "three"] {
        saved.insert(0, session.save_checkpoint(label).await.unwrap());
    }
    let of_session = Filter { session_id: Some(session.id().into()), ..Filter::default() };
    assert_eq!(owner.checkpoints(&of_session).await.unwrap().items, saved);

    let deleted = saved.remove(1).checkpoint_id;
    owner.delete_checkpoint(&deleted, false).await.unwrap();

    assert_eq!(owner.checkpoints(&of_session).await.unwrap().items, saved);
    refused(session.restore(&deleted).await, Reason::CheckpointNotFound);
    refused(owner.fork(&deleted, 1).await, Reason::CheckpointNotFound);
}

#[tokio::test]
async fn a_session_may_have_only_so_many_checkpoints() {
    let daemon = TestDaemon::with_config("limits.session_checkpoints = 1").await;
    let owner = daemon.new_owner();
    let session = owner.run(demo::ROM).await.unwrap();
    let first = save(&session).await;

    assert_mentions(
        &refused(session.save_checkpoint("").await, Reason::QuotaExceeded),
        &["session_checkpoints"],
    );

    owner.delete_checkpoint(&first, false).await.unwrap();
    session.save_checkpoint("").await.unwrap();
}
