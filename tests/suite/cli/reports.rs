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
    assert_mentions(&String::from_utf8(cli.read("report.html")).unwrap(), &["<html", "<svg"]);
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
