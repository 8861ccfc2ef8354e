//! `inspect`, `debug`, `poke`, `watches`, and finding symbols.

use super::*;

#[tokio::test]
async fn every_view_prints_for_people_and_has_its_keys() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let id = cli.ok("run healthy.gb");

    for (view, keys, mention) in [
        ("registers", "a f b c d e h l sp pc", "SP "),
        ("oam --visible", "objects peak_per_line lines_over_limit", "on a line"),
        ("tilemap", "columns rows tiles", "\n"),
        ("palettes", "background objects", "background 7"),
        ("memory ROM 0x134 6 --bank 0", "hex", "RADISH"),
    ] {
        assert_has_keys(&cli.json(&format!("inspect {id} {view}")), keys);
        assert_mentions(&cli.ok(&format!("inspect {id} {view}")), &[mention]);
    }
    assert_mentions(&cli.fails(2, &format!("inspect {id} memory oam 159 2")), &["oam", "160"]);
    assert_mentions(&cli.fails(2, &format!("inspect {id} memory zram 0 1")), &["wram"]);
}

#[tokio::test]
async fn poke_debug_and_watches_speak_the_games_words() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let id = cli.ok("run healthy.gb --watch hurt=@hurt_player,lives");

    cli.ok(&format!("poke {id} player_speed_y -3"));
    cli.ok(&format!("poke {id} score 2c01 --bytes"));

    assert_eq!(
        cli.json(&format!("debug {id} score player_speed_y"))["variables"],
        json!({"score": 300, "player_speed_y": -3})
    );
    assert_mentions(
        &cli.ok(&format!("step {id} {}", demo::LOSING_ROUTE)),
        &["mark meadow", r#"hurt {"lives":3}"#],
    );
    cli.ok(&format!("watches {id} score scene"));
    assert_eq!(cli.json(&format!("watches {id}"))["watches"][1]["changes"], "scene");
    assert_mentions(&cli.fails(2, &format!("debug {id} scroe")), &["score"]);
}

#[tokio::test]
async fn symbols_beside_the_rom_are_found_and_a_stray_file_is_only_a_warning() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    cli.write("globals.i", "a list of things to do");
    cli.write("windows.sym", format!("\u{feff}{}", "00:C000 Lives ; left\r\n"));

    assert_mentions(
        &cli.exits(0, "run healthy.gb").stderr,
        &["healthy.noi", "healthy.cdb", "warning", "globals.i"],
    );
    assert_mentions(&cli.fails(2, "run healthy.gb --symbols globals.i"), &["globals.i"]);
    assert_eq!(cli.json("run healthy.gb --no-symbols")["symbol_files"], json!([]));
    let named = cli.json("run healthy.gb --symbols windows.sym")["symbol_files"].take();
    assert_eq!(
        (named.as_array().unwrap().len(), &named[0]["symbols"], &named[0]["skipped_lines"]),
        (1, &json!(1), &json!(0))
    );
}

#[tokio::test]
async fn a_callers_text_cannot_drive_the_terminal() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let id = cli.ok("run healthy.gb --label 'note=\x1b[2J'");

    let shown = cli.ok(&format!("status {id}")) + &cli.ok("ls");

    assert!(shown.contains("[2J") && !shown.contains('\x1b'), "{shown}");
}
