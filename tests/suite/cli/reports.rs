//! `report` and `compare`.

use super::*;

/// Plays the winning route, leaves `BUILD.fsrec`, and gives the recording's id.
fn playtest(cli: &Cli, build: &str) -> String {
    let id = cli.ok(&format!("run {build}.gb --record"));
    cli.ok(&format!("step {id} {}", demo::WINNING_ROUTE));
    let recording = cli.json(&format!("close {id}"))["recording"].as_str().unwrap().to_string();
    cli.ok(&format!("recording export {recording} --out {build}.fsrec"));
    recording
}

#[tokio::test]
async fn a_file_an_id_and_latest_give_the_same_report() {
    let daemon = TestDaemon::alone().await;
    let cli = daemon.cli().with_build(demo::SLOW);
    assert_mentions(&cli.fails(2, "report --latest"), &["--record"]);
    let id = playtest(&cli, "slow");

    let report = cli.json(&format!("report {id}"));

    assert_has_keys(&report, "findings frames stalls spikes counters sections events input errors");
    assert_eq!(report, cli.json("report --latest --target-fps 60"));
    assert_eq!(
        report,
        cli.with("FRAMESTEP_ADDR", &nowhere(&cli)).json("report slow.fsrec --rom slow.gb")
    );
    assert_mentions(&cli.ok(&format!("report {id}")), &["orchard", "compute_wind_table"]);
    cli.ok("report slow.fsrec --out report.html");
    assert_mentions(&cli.text("report.html"), &["<html", "<svg"]);
    assert_mentions(&cli.fails(2, "report slow.gb"), &["slow.gb", "archive"]);
}

#[tokio::test]
async fn compare_exits_1_on_a_regression_and_names_the_section() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon).with_build(demo::SLOW);
    let (healthy, slow) = (playtest(&cli, "healthy"), playtest(&cli, "slow"));

    for sides in [
        "healthy.fsrec slow.fsrec",
        &format!("{healthy} {slow}"),
        &format!("healthy.fsrec {slow}"),
        "--latest",
    ] {
        assert_mentions(&cli.exits(1, &format!("compare {sides}")).stdout, &["orchard"]);
        let comparison = cli.json_exits(1, &format!("compare {sides}"));
        assert_eq!(comparison["verdict"], "regressed");
        assert_has_keys(&comparison, "warnings metrics sections");
    }
    assert_eq!(cli.json("compare healthy.fsrec healthy.fsrec")["verdict"], "unchanged");
    cli.exits(1, "compare --latest --out comparison.html");
}

#[tokio::test]
async fn with_no_daemon_latest_means_the_newest_archives_in_the_workspace() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon).with_build(demo::SLOW);
    let offline = cli.with("FRAMESTEP_ADDR", &nowhere(&cli));
    assert_mentions(&offline.fails(4, "report --latest"), &["no daemon"]);

    for (build, kept_as) in
        [("healthy", ".framestep/z/older.fsrec"), ("slow", ".framestep/newer.fsrec")]
    {
        playtest(&cli, build);
        cli.write(kept_as, cli.read(&format!("{build}.fsrec")));
    }

    assert_mentions(&offline.exits(0, "report --latest").stderr, &["newer.fsrec"]);
    assert_eq!(offline.json_exits(1, "compare --latest")["verdict"], "regressed");
}

#[tokio::test]
async fn latest_passes_over_a_recording_that_is_still_running() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    cli.ok("run healthy.gb --record");
    assert_mentions(&cli.fails(2, "report --latest"), &["still running"]);
    let finished = playtest(&cli, "healthy");
    cli.ok("run healthy.gb --record");

    let said = cli.exits(0, "report --latest").stderr;

    assert_mentions(&said, &[&format!("using {finished}"), "still running"]);
}

#[tokio::test]
async fn a_file_is_reviewed_and_clipped_with_no_daemon_as_its_recording_is() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon).with_build(demo::SLOW);
    let offline = cli.with("FRAMESTEP_ADDR", &nowhere(&cli));
    let id = playtest(&cli, "healthy");

    for command in [
        "review X --sheet out.png",
        "review X --entries 2..2 --samples 8 --sheet out.png",
        "clip X --frames 100..160 --frames 300..320 --scale 2 --out out.gif",
        "clip X --frames 100..160 --out out.wav",
    ] {
        let file = command.rsplit(' ').next().unwrap();
        let mut expected = cli.json(&command.replace('X', &id));
        expected["recording"] = json!("healthy.fsrec");
        let written = cli.read(file);
        std::fs::remove_file(cli.path(file)).unwrap();

        assert_eq!(offline.json(&command.replace('X', "healthy.fsrec --rom healthy.gb")), expected);
        assert!(cli.read(file) == written, "{command}");
    }
    assert_mentions(&offline.exits(0, "review healthy.fsrec").stderr, &["needs the ROM"]);
    assert_mentions(&offline.fails(2, "review healthy.fsrec --rom slow.gb"), &["the one given"]);
    assert_mentions(&offline.fails(2, "clip missing.fsrec --out a.gif"), &["missing.fsrec"]);
}

#[tokio::test]
async fn another_emulators_movie_is_refused_by_name() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let session = cli.ok("run healthy.gb");
    cli.write("run.bk2", zip_of([("Header.txt", "Platform GB"), ("Input Log.txt", "[Input]")]));
    cli.write("run.vbm", [&b"VBM\x1A\x01"[..], &[0; 300]].concat());

    for (file, name) in [("run.bk2", "BizHawk"), ("run.vbm", "VisualBoyAdvance")] {
        assert_mentions(&cli.exits(2, &format!("verify {file}")).stdout, &[name]);
        for command in [&*format!("play {session}"), "review", "report", "recording import"] {
            assert_mentions(&cli.fails(2, &format!("{command} {file}")), &[name]);
        }
    }
}
