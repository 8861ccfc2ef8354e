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

#[tokio::test]
async fn memory_is_found_by_its_address_with_or_without_its_region() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let id = cli.ok("run healthy.gb");
    let read = |place: &str| cli.json(&format!("inspect {id} memory {place}"))["hex"].take();
    cli.ok(&format!("poke {id} 03:D001 abcd --bytes"));

    assert_eq!(read("0xD001 2 --bank 3"), "abcd");
    for (region, address, offset) in [
        ("rom", "0x4010", "0x4010"),
        ("vram", "0x9800", "0x1800"),
        ("sram", "0xA000", "0"),
        ("wram", "'$C0A0'", "0xA0"),
        ("oam", "0xFE04", "4"),
        ("io", "0xFF40", "0x40"),
        ("hram", "0xFFE0", "0x60"),
    ] {
        let expected = read(&format!("{region} {offset} 32"));
        assert_eq!(read(&format!("{address} 32")), expected, "{address}");
        assert_eq!(read(&format!("{region} {address} 32")), expected, "{region} {address}");
    }
    for (place, cause) in [
        ("0xE000 1", "no memory"),
        ("0xDFFF 2", "do not fit"),
        ("wram 0x9800 1", "do not fit"),
        ("0xC000 1 --bank 3", "do not fit"),
        ("wram 16", "REGION OFFSET LENGTH"),
    ] {
        assert_mentions(&cli.fails(2, &format!("inspect {id} memory {place}")), &[cause]);
    }
}

#[tokio::test]
async fn poke_takes_a_bit_and_a_constant_and_its_recording_verifies() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    cli.write("game.sym", "00:DF00 wFlags\n41 STATE_BOSS\n");
    let id = cli.ok("run healthy.gb --symbols game.sym --record");

    for assignment in ["wFlags STATE_BOSS", "wFlags:bit1 1", "wFlags:bit0 false"] {
        cli.ok(&format!("poke {id} {assignment}"));
    }

    assert_eq!(cli.json(&format!("debug {id} wFlags"))["variables"]["wFlags"], 0x42);
    let recording = cli.json(&format!("close {id}"))["recording"].take();
    cli.ok(&format!("recording export {} --out run.fsrec", recording.as_str().unwrap()));
    assert_mentions(&cli.ok("verify run.fsrec --rom healthy.gb"), &["Verified:"]);
}

#[tokio::test]
async fn a_cpu_register_is_the_same_to_every_command_that_reads() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let id = cli.ok("run healthy.gb");

    let step = cli.json(&format!("step {id} none:1 --read cpu.sp"));
    let sp = cli.json(&format!("inspect {id} registers"))["sp"].take();
    let debug = cli.json(&format!("debug {id} cpu.sp"));

    assert_eq!([&step["variables"]["cpu.sp"], &debug["variables"]["cpu.sp"]], [&sp; 2]);
    assert!(debug["details"][0]["address"].is_null(), "{debug}");
    assert_mentions(&cli.fails(2, &format!("poke {id} cpu.sp 00 --bytes")), &["register"]);
}

#[tokio::test]
async fn a_watch_may_sit_past_a_label_and_capture_a_tile_map() {
    let daemon = TestDaemon::alone().await;
    let cli = daemon.cli();
    cli.write("game.gb", tiny::clock());
    cli.write("game.sym", "00:00FD BeforeEntry\n00:9800 vMap\n");
    let id =
        cli.ok("run game.gb --initial-frames 0 --watch 'hit=@BeforeEntry+3,cpu.pc,vMap:u8[360]'");

    let data = cli.json(&format!("step {id} none:1"))["events"][0]["data"].take();

    assert_eq!(data["cpu.pc"], 0x100);
    assert_eq!(data["vMap"].as_array().unwrap().len(), 360);
}

#[test]
fn a_bad_file_beside_the_rom_stops_what_gives_a_verdict_until_the_right_ones_are_named() {
    let cli = Cli::new().with_build(demo::HEALTHY);
    cli.write("globals.i", "a list of things to do");
    let scenario = "rom = 'healthy.gb'\nsteps = [{ play = 'none:1' }]";

    cli.write("a.scenario.toml", scenario);
    assert_mentions(&cli.exits(2, "test").stdout, &["globals.i"]);
    cli.write("a.scenario.toml", format!("symbols = ['healthy.noi']\n{scenario}"));
    cli.ok("test");
}
