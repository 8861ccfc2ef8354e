//! Battery saves, the cartridge clock, tilt and reboots.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use framestep_client::Route;
use framestep_recording::Verdict;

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
    assert_mentions(&refused(session.tilt([0.0; 2]).await, Reason::NotOnCartridge), &["tilt"]);
    assert_mentions(&refused(session.export_save().await, Reason::NotOnCartridge), &["battery"]);
    assert_mentions(
        &owner.run(tiny::boot(tiny::ticker()).clock_seconds(1)).await.unwrap_err().to_string(),
        &["clock"],
    );
}

#[tokio::test]
async fn an_exported_save_says_when_its_clock_was_read() {
    let daemon = TestDaemon::alone().await;
    let session = daemon.new_owner().run(tiny::boot(tiny::clock())).await.unwrap();
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();

    let before = now();
    let save = session.export_save().await.unwrap();

    let written = u64::from_le_bytes(*save.last_chunk().unwrap());
    assert!((before..=now()).contains(&written), "{written}");
}

#[tokio::test]
async fn a_recording_that_began_with_a_padded_save_verifies() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of_pyboy(daemon.cli());
    cli.write("cart.sav", [save_with_footer(0), vec![0xFF; 0x6000]].concat());

    let id = cli.ok("run game.gb --save cart.sav --record");
    let boots = cli.json(&format!("debug {id} '$A000'"))["variables"]["$A000"].take();
    let recording = cli.json(&format!("close {id}"))["recording"].take();
    cli.ok(&format!("recording export {} --out run.fsrec", recording.as_str().unwrap()));

    assert_eq!(boots, 6);
    assert_mentions(&cli.ok("verify run.fsrec --rom game.gb"), &["Verified:"]);
}

/// Has `game.gb`, and its RAM and clock as PyBoy 2.8 leaves them, on day 3 at 04:05:06.
fn user_of_pyboy(cli: Cli) -> Cli {
    cli.write("game.gb", tiny::clock());
    cli.write("game.gb.ram", save_with_footer(0));
    let time = 1.8e9f64.to_le_bytes();
    cli.write("game.gb.rtc", [&time[..], &[0, 0, 6, 5, 4, 3, 0, 0, 0], &[0; 8], &time].concat());
    cli
}

#[tokio::test]
async fn pyboys_clock_file_loads_when_it_is_named_and_is_pointed_out_when_it_is_not() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of_pyboy(daemon.cli());
    let run = |flags: &str| {
        let ran = cli.exits(0, &format!("run game.gb --initial-frames 3 {flags}"));
        let clock = cli.json(&format!("inspect {} memory wram 0 4", ran.stdout))["hex"].take();
        (clock, ran.stderr.contains("game.gb.rtc"))
    };

    assert_eq!(run("--save game.gb.ram --rtc game.gb.rtc"), (json!("06050403"), false));
    assert_eq!(run("--save game.gb.ram"), (json!("00000000"), true));
    assert_eq!(run("--save game.gb.ram --rtc 9"), (json!("09000000"), false));
    assert_eq!(run(""), (json!("00000000"), false));

    // Older versions keep only the time at which the clock read zero.
    for zero in [&1.6e9f64.to_le_bytes()[..], &1.6e9f32.to_le_bytes()] {
        cli.write("old.RTC", [zero, &[0, 0]].concat());
        let written = UNIX_EPOCH + Duration::from_secs(1_600_000_000 + DAY_3_AT_04_05_06);
        let file = std::fs::File::options().write(true).open(cli.path("old.RTC")).unwrap();
        file.set_modified(written).unwrap();
        assert_eq!(run("--rtc old.RTC").0, "06050403");
    }
    let halted = [&1.6e9f64.to_le_bytes()[..], &[1, 0]].concat();
    for (bytes, cause) in
        [(&b""[..], "0 bytes"), (b"not clocks", "not PyBoy's"), (&halted, "halted")]
    {
        cli.write("bad.rtc", bytes);
        assert_mentions(&cli.fails(2, "run game.gb --rtc bad.rtc"), &["bad.rtc", cause]);
    }
}

#[test]
fn a_scenario_is_told_what_an_unused_clock_file_reads() {
    let cli = user_of_pyboy(Cli::new());
    let scenario = "rom = 'game.gb'\nsave = 'game.gb.ram'\nsteps = [{ play = 'none:1' }]";
    let advice = format!("clock = {DAY_3_AT_04_05_06}");

    cli.write("a.scenario.toml", scenario);
    assert_mentions(&cli.exits(0, "test").stderr, &["game.gb.rtc", &advice]);
    cli.write("a.scenario.toml", format!("{advice}\n{scenario}"));
    assert!(!cli.exits(0, "test").stderr.contains("game.gb.rtc"));
}

#[cfg(target_os = "linux")]
#[test]
fn an_evaluation_is_told_what_an_unused_clock_file_reads() {
    let cli = user_of_pyboy(Cli::new());
    let file = "rom = 'game.gb'
        agent = [{ name = 'idle', command = 'true' }]
        task = [{ name = 'wait', instructions = 'Wait.', budget = 9, score = '$C000:u8' }]
        start = [{ name = 'saved', save = 'game.gb.ram' }]";
    cli.write("eval.toml", file);

    let warnings = cli.json("eval eval.toml --out out")["warnings"].to_string();

    assert_mentions(&warnings, &["game.gb.rtc", &format!("rtc = {DAY_3_AT_04_05_06}")]);
}

#[test]
fn an_agent_can_name_a_clock_file_and_is_refused_an_empty_save() {
    let cli = user_of_pyboy(Cli::new());
    cli.write("empty.sav", "");
    let mut server = Mcp::start(&cli);
    let mut run = json!({"romPath": "game.gb", "save": "game.gb.ram", "initialFrames": 3});

    assert_mentions(
        &server.call("emulator_run", run.clone())["warnings"].to_string(),
        &["rtcPath"],
    );
    run["rtcPath"] = json!("game.gb.rtc");
    server.call("emulator_run", run);
    let read = json!({"view": "memory", "offset": 0xC000, "length": 4});
    assert_eq!(server.call("emulator_inspect", read)["hex"], "06050403");

    let refusal =
        server.refused("emulator_run", json!({"romPath": "game.gb", "save": "empty.sav"}));
    assert_mentions(&refusal.to_string(), &["invalid_save", "empty.sav is empty"]);
}

#[tokio::test]
async fn a_tilt_is_an_input_that_is_recorded_proved_and_played_again() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(tiny::boot(tiny::spirit_level())).await.unwrap();
    let recording = session.start_recording(Default::default()).await.unwrap();
    session.step("none:3").await.unwrap();
    assert_eq!(number(&session, "count").await, 0xD0);

    session.tilt([0.5, -1.0]).await.unwrap();
    session.step("none:1").await.unwrap();

    assert_eq!(number(&session, "count").await, 0xD0 - 0x38);
    for beyond in [2.01, f64::NAN] {
        let refusal = refused(session.tilt([0.0, beyond]).await, Reason::InvalidArgument);
        assert_mentions(&refusal, &["-2 to 2"]);
    }
    let file = owner.export_recording(&recording.recording_id, true).await.unwrap();
    let verification = verify_archive(file.clone());
    assert_eq!((verification.result, verification.interventions.len()), (Verdict::Verified, 0));
    let again = owner.run(tiny::boot(tiny::spirit_level())).await.unwrap();
    again.play(&Route::of_archive(&open_archive(file), None).unwrap()).await.unwrap();
    assert_eq!(number(&again, "count").await, 0xD0 - 0x38);
}

#[tokio::test]
async fn the_largest_save_goes_from_one_recorded_session_to_the_next() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let mbc6 = || tiny::boot(tiny::with_header(tiny::ticker(), &[(0x147, 0x20)]));
    let mut save = owner.run(mbc6()).await.unwrap().export_save().await.unwrap().to_vec();
    assert_eq!(save.len(), (32 << 10) + (1 << 20));
    *save.last_mut().unwrap() = 7;

    let session = owner.run(mbc6().save(save.clone()).record()).await.unwrap();
    let recording = session.step("none:2").await.unwrap().moment().recording_id.clone();

    assert!(session.export_save().await.unwrap() == save);
    assert_eq!(
        verify_archive(owner.export_recording(&recording, true).await.unwrap()).result,
        Verdict::Verified
    );
}
