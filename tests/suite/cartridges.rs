//! Battery saves, the cartridge clock and reboots.

use crate::support::*;

const DAY_3_AT_04_05_06: u64 = ((3 * 24 + 4) * 60 + 5) * 60 + 6;

/// Days, hours, minutes and seconds, as the game reads them.
async fn clock_of(session: &Session) -> Vec<u8> {
    session.step("none:2").await.unwrap();
    session.memory(Region::Wram, None, 0, 4).await.unwrap().iter().rev().copied().collect()
}

/// Says that the game has booted five times, and with a footer that it is day 3, 04:05:06.
fn save_with_footer(footer_bytes: usize) -> Vec<u8> {
    let mut save = vec![0; tiny::SAVE_BYTES];
    save[0] = 5;
    save.extend([6u32, 5, 4, 3, 0].repeat(2).into_iter().flat_map(u32::to_le_bytes));
    save.extend(1_000_000_000u64.to_le_bytes());
    save.truncate(tiny::SAVE_BYTES + footer_bytes);
    save
}

#[tokio::test]
async fn a_score_saved_in_one_session_is_there_after_a_reboot_and_in_the_next() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let first = owner.run(demo_game()).await.unwrap();
    let played = first.step(demo::WINNING_ROUTE).await.unwrap();
    let score = number(&first, "score").await;

    let next = owner.run(demo_game().save(first.export_save().await.unwrap())).await.unwrap();
    assert_eq!(first.reboot().await.unwrap().moment().frame, played.moment().frame);
    first.step("none:120").await.unwrap();

    assert!(score >= 100);
    for session in [&first, &next] {
        assert_eq!(
            (number(session, "score").await, number(session, "best_score").await),
            (0, score)
        );
    }
    assert_eq!(number(&owner.run(demo_game()).await.unwrap(), "best_score").await, 0);
}

#[tokio::test]
async fn a_save_loads_with_either_clock_footer_or_none_and_its_unix_time_moves_nothing() {
    let daemon = TestDaemon::start().await;
    for (footer, clock) in [(0, [0, 0, 0, 0]), (44, [3, 4, 5, 6]), (48, [3, 4, 5, 6])] {
        let session = daemon
            .new_owner()
            .run(tiny::boot(tiny::clock()).save(save_with_footer(footer)))
            .await
            .unwrap();

        assert_eq!(clock_of(&session).await, clock, "a footer of {footer} bytes");
        assert_eq!(number(&session, "boots").await, 6);
    }
}

#[tokio::test]
async fn a_save_that_does_not_fit_is_explained() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();

    let wrong_size = owner.run(tiny::boot(tiny::clock()).save(vec![0; 1_000])).await;
    let no_battery = owner.run(tiny::boot(tiny::ticker()).save(vec![0; 1_000])).await;

    assert_mentions(&refused(wrong_size, Reason::InvalidSave), &["1000", "8192"]);
    assert_mentions(&refused(no_battery, Reason::InvalidSave), &["battery"]);
}

#[tokio::test]
async fn the_clock_starts_where_it_is_set_and_moves_with_frames_and_by_command() {
    let daemon = TestDaemon::start().await;
    let session = daemon
        .new_owner()
        .run(tiny::boot(tiny::clock()).clock_seconds(DAY_3_AT_04_05_06))
        .await
        .unwrap();
    assert_eq!(clock_of(&session).await, [3, 4, 5, 6]);

    session.step("none:600").await.unwrap();
    assert_eq!(clock_of(&session).await, [3, 4, 5, 16]);
    session.advance_clock(24 * 3_600 + 50).await.unwrap();
    assert_eq!(clock_of(&session).await, [4, 4, 6, 6]);
}

#[tokio::test]
async fn a_reboot_and_an_exported_save_both_keep_the_ram_and_the_clock() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner
        .run(tiny::boot(tiny::clock()).save(save_with_footer(48)).initial_frames(5))
        .await
        .unwrap();
    session.advance_clock(60).await.unwrap();

    let save = session.export_save().await.unwrap();
    session.reboot().await.unwrap();

    assert_eq!(save.len(), tiny::SAVE_BYTES + 48);
    for session in [session, owner.run(tiny::boot(tiny::clock()).save(save)).await.unwrap()] {
        assert_eq!(clock_of(&session).await, [3, 4, 6, 6]);
        assert_eq!(number(&session, "boots").await, 7);
    }
}

#[tokio::test]
async fn what_the_cartridge_lacks_is_named() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(tiny::boot(tiny::ticker())).await.unwrap();

    assert_mentions(&refused(session.advance_clock(1).await, Reason::NotOnCartridge), &["clock"]);
    assert_mentions(&refused(session.export_save().await, Reason::NotOnCartridge), &["battery"]);
    assert_mentions(
        &owner.run(tiny::boot(tiny::ticker()).clock_seconds(1)).await.unwrap_err().to_string(),
        &["clock"],
    );
}
