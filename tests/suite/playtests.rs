//! Reports and comparisons from a daemon's recordings.

use crate::support::*;

async fn playtest(owner: &Client, build: demo::Build) -> String {
    let session = owner.run(demo_build(build).record()).await.unwrap();
    session.step(demo::WINNING_ROUTE).await.unwrap();
    session.close().await.unwrap().recording_id
}

async fn document(
    owner: &Client,
    before: &str,
    after: &str,
    format: v1::ReportFormat,
) -> (String, bool) {
    let request = v1::ReportRecordingRequest {
        recording_id: after.into(),
        baseline_recording_id: before.into(),
        format: format.into(),
        ..Default::default()
    };
    let (bytes, first) = owner.download(request).await.unwrap();
    (String::from_utf8(bytes).unwrap(), first.regressed)
}

async fn report(owner: &Client, id: &str) -> Value {
    serde_json::from_str(&document(owner, "", id, v1::ReportFormat::Json).await.0).unwrap()
}

#[tokio::test]
async fn a_healthy_game_drops_no_frame_and_a_slow_ones_report_names_the_function() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();

    let healthy = report(&owner, &playtest(&owner, demo::HEALTHY).await).await;
    let slow = report(&owner, &playtest(&owner, demo::SLOW).await).await;

    assert_eq!((&healthy["frames"]["dropped"], &healthy["errors"]), (&json!(0), &json!([])));
    assert!(slow["frames"]["dropped"].as_u64() > Some(10));
    assert_mentions(
        &slow["findings"].to_string(),
        &["dropped_frames", "orchard", "compute_wind_table"],
    );
}

#[tokio::test]
async fn the_same_route_on_a_slower_build_is_a_regression_in_its_section() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let healthy = playtest(&owner, demo::HEALTHY).await;

    let (slow, regressed) =
        document(&owner, &healthy, &playtest(&owner, demo::SLOW).await, v1::ReportFormat::Json)
            .await;
    let (_, moved_regressed) =
        document(&owner, &healthy, &playtest(&owner, demo::MOVED).await, v1::ReportFormat::Json)
            .await;

    assert_eq!((regressed, moved_regressed), (true, false));
    let comparison: Value = serde_json::from_str(&slow).unwrap();
    let sections = comparison["sections"].as_array().unwrap().iter();
    let worse: Vec<_> = sections
        .filter(|section| section["verdict"] == "regressed")
        .map(|section| &section["label"])
        .collect();
    assert!(worse.contains(&&json!("orchard")) && !worse.contains(&&json!("meadow")), "{worse:?}");
}

#[tokio::test]
async fn a_run_gives_the_same_report_on_an_idle_daemon_and_a_loaded_one() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let idle = report(&owner, &playtest(&owner, demo::SLOW).await).await;
    for _ in 0..3 {
        begin(&owner.run(tiny::boot(tiny::busy())).await.unwrap(), longest_step()).await;
    }

    let loaded = report(&owner, &playtest(&owner, demo::SLOW).await).await;

    owner.close_all().await.unwrap();
    for key in [
        "findings", "frames", "stalls", "spikes", "counters", "sections", "events", "input",
        "errors",
    ] {
        assert!(!idle[key].is_null() && idle[key] == loaded[key], "{key}");
    }
}

#[tokio::test]
async fn labels_and_event_text_stay_text_in_html_and_markdown() {
    const MARKUP: &str = "<script>alert(1)</script> | [x](y)";
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let options = v1::RecordingOptions { name: MARKUP.into(), ..Default::default() };
    let session = owner
        .run(
            tiny::boot(tiny::on_tenth_count(&tiny::message(&format!("@fail {MARKUP}"))))
                .record_with(options),
        )
        .await
        .unwrap();
    session.mark(MARKUP).await.unwrap();
    session.event(MARKUP, &json!({MARKUP: MARKUP}).to_string()).await.unwrap();
    session.step("a:120").await.unwrap();
    let id = session.close().await.unwrap().recording_id;

    for before in ["", &id] {
        let (html, markdown) = (
            document(&owner, before, &id, v1::ReportFormat::Html).await.0,
            document(&owner, before, &id, v1::ReportFormat::Markdown).await.0,
        );

        assert!(html.contains("alert(1)") && !html.contains("<script>alert"));
        assert!(
            markdown.contains("alert")
                && !markdown.contains("<script>alert")
                && !markdown.contains(" [x](y)"),
            "{markdown}"
        );
    }
}

#[tokio::test]
async fn a_crash_that_analysis_version_1_counted_again_and_again_is_one_error() {
    let daemon = TestDaemon::start().await;
    let owner = daemon.new_owner();
    let session = owner.run(demo_game().record()).await.unwrap();
    session.step("none:10").await.unwrap();
    let id = session.close().await.unwrap().recording_id;
    let error = |kind, address, count, frame| {
        let location = json!({"bank": 0, "address": address});
        json!({"level": "error", "kind": kind, "location": location, "count": count, "first_frame": frame})
    };
    let archive = edit_journal(&owner.export_recording(&id, false).await.unwrap(), |lines| {
        lines[0]["analysis_version"] = json!(1);
        for (line, frame) in [(1, 100), (2, 121)] {
            lines[line]["observed"]["errors"] = json!([
                error("rst38_loop", 512, 9, frame),
                error("push_outside_ram", 56, 9_000, frame)
            ]);
        }
    });

    let report = report(&owner, &owner.import_recording(archive).await.unwrap().recording_id).await;

    assert_eq!(report["errors"], json!([error("rst38_loop", 512, 1, 100)]));
}
