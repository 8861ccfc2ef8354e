//! `checkpoint`, `recording`, `review`, `clip`, `verify` and `play`.

use super::*;

/// Leaves `run.fsrec`: past a keyframe, with a restore, a poke and a mark. Gives its id and last step.
fn record(cli: &Cli) -> (String, Value) {
    let id = cli.ok("run healthy.gb --name tour");
    cli.ok(&format!("step {id} none:3600 start:2 --out shots"));
    let checkpoint = cli.ok(&format!("checkpoint save {id}"));
    cli.ok(&format!("poke {id} lives 9"));
    cli.ok(&format!("checkpoint restore {id} {checkpoint}"));
    assert_eq!(cli.json(&format!("mark {id} walk"))["recorded"], true);
    let last = cli.json(&format!("step {id} right:40"));
    let recording = cli.json(&format!("recording stop {id} --outcome needs-review"))["recording"]
        .as_str()
        .unwrap()
        .to_string();
    cli.ok(&format!("recording export {recording} --out run.fsrec"));
    (recording, last)
}

#[tokio::test]
async fn a_checkpoint_is_saved_listed_moved_forked_and_removed() {
    let (here, there) = (TestDaemon::alone().await, TestDaemon::alone().await);
    let cli = user_of(&here);
    let id = cli.ok("run healthy.gb");
    let saved = cli.json(&format!("checkpoint save {id} --label 'the title'"));
    let checkpoint = saved["checkpoint"].as_str().unwrap();
    cli.ok(&format!("checkpoint export {checkpoint} --out title.fsstate"));

    let elsewhere = cli.with("FRAMESTEP_ADDR", there.address());
    let copy = elsewhere.ok("checkpoint import title.fsstate --rom healthy.gb");
    let forks =
        elsewhere.json(&format!("checkpoint fork {copy} --count 3 --record"))["sessions"].take();

    assert_eq!(
        (forks.as_array().unwrap().len(), &forks[2]["state_digest"]),
        (3, &saved["state_digest"])
    );
    assert_has_keys(&forks[0], "session frame revision buttons screen_digest recording");
    assert_mentions(&cli.ok("checkpoint ls"), &[checkpoint, "the title"]);
    cli.ok(&format!("checkpoint rm {checkpoint}"));
    assert_eq!(
        cli.json_exits(4, &format!("checkpoint restore {id} {checkpoint}"))["reason"],
        "checkpoint_not_found"
    );
    assert_mentions(&cli.fails(2, "checkpoint import healthy.gb"), &["not a Framestep checkpoint"]);
    cli.fails(4, &format!("checkpoint export {checkpoint} --out title.fsstate"));
    assert!(cli.read("title.fsstate").starts_with(b"FSSTATE"));
}

#[tokio::test]
async fn without_a_recording_mark_and_event_do_nothing_and_say_so() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let id = cli.ok("run healthy.gb");

    assert_mentions(&cli.ok(&format!("mark {id} boss")), &["nothing was recorded"]);
    assert_eq!(cli.json(&format!("event {id} hit"))["recorded"], false);
    assert_mentions(&cli.fails(4, &format!("recording status {id}")), &["recording start"]);

    let recording =
        cli.json(&format!("recording start {id} --sample-every 5 --counter lives"))["recording"]
            .take();
    assert_eq!(cli.json(&format!(r#"event {id} hit --data '{{"hp": 2}}'"#))["recorded"], true);
    assert_eq!(cli.json_exits(4, &format!("recording start {id}"))["reason"], "already_recording");
    cli.ok(&format!("step {id} none:10"));
    for named in ["", &id, recording.as_str().unwrap()] {
        let status = cli.json(&format!("recording status {named}"));
        assert_eq!((&status["recording"], &status["counters"]["lives"]), (&recording, &json!(3)));
    }
}

#[tokio::test]
async fn a_recording_is_listed_reviewed_clipped_exported_and_removed() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let (id, last) = record(&cli);

    let review = cli.json(&format!("review {id} --frames 3723.. --sheet review.png"));
    let clip = cli.json(&format!("clip {id} --cut 1..30 --cut 3723..3762 --out clip.gif"));

    assert_eq!(
        (&review["samples"][3]["screen_digest"], &review["inputs"][0]["pressed"]),
        (&last["screen_digest"], &json!(["right"]))
    );
    assert!(clip["frames"] == 70 && cli.read("clip.gif").starts_with(b"GIF89a"));
    assert_mentions(&cli.fails(2, &format!("clip {id} --out clip.avi")), &[".gif"]);
    assert_mentions(&cli.ok("recording ls"), &[&id, "needs-review", "tour"]);
    assert_mentions(
        &cli.ok(&format!("recording entries {id}")),
        &["none:3600 start:2", "poke", "restore", "mark walk"],
    );
    for (file, format) in [("run.json", "json"), ("run.CSV", "csv"), ("run.jsonl", "trace")] {
        assert_eq!(cli.json(&format!("recording export {id} --out {file}"))["format"], format);
    }
    assert_eq!(cli.json("verify run.jsonl")["result"], "verified");
    assert_eq!(cli.json(&format!("recording keep {id}"))["kept"], true);
    cli.ok(&format!("recording rm {id}"));
    let imported = cli.ok("recording import run.fsrec");
    assert_eq!(
        cli.json("recording ls")["recordings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|listed| &listed["recording"])
            .collect::<Vec<_>>(),
        [&json!(imported)]
    );
}

#[tokio::test]
async fn verify_needs_no_daemon_and_each_verdict_has_its_exit_code() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon).with_build(demo::MOVED);
    record(&cli);
    drop(daemon);
    let archive = cli.read("run.fsrec");
    cli.write("cut.fsrec", &archive[..archive.len() - 40]);
    cli.write("empty.fsrec", "");
    cli.write("renamed.jsonl", &archive);

    let verified = cli.json("verify renamed.jsonl --rom healthy.gb");

    assert_eq!(
        (&verified["result"], &verified["origin"]),
        (&json!("verified"), &json!("power_on"))
    );
    assert_has_keys(&verified, "not_compared");
    assert_mentions(&cli.ok("verify run.fsrec --rom healthy.gb"), &["Verified", "poke", "restore"]);
    for (line, exit, result) in [
        ("run.fsrec", 3, "unverifiable"),
        ("run.fsrec --rom moved.gb", 3, "unverifiable"),
        ("cut.fsrec", 2, "malformed"),
        ("empty.fsrec", 2, "malformed"),
    ] {
        let verdict = cli.json_exits(exit, &format!("verify {line}"));
        assert!(verdict["result"] == result && verdict["reason"].is_string(), "{line}: {verdict}");
    }
}

#[tokio::test]
async fn verify_names_the_first_entry_that_is_out_of_step_and_the_memory_that_differs() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    record(&cli);
    let forge = |lines: &mut Vec<Value>| {
        lines[3]["bytes"] = json!("08");
        lines[6]["inputs"] = json!(["left:40"]);
    };
    cli.write("forged.fsrec", edit_journal(&cli.read("run.fsrec"), forge));

    let verdict = cli.json_exits(1, "verify forged.fsrec --rom healthy.gb");

    assert_eq!(
        (&verdict["result"], &verdict["line"], &verdict["frame"]),
        (&json!("mismatch"), &json!(4), &json!(3_722))
    );
    assert_eq!(verdict["fields"], json!(["wram"]));
}

#[test]
fn verify_judges_controller_traces_however_an_editor_saved_them() {
    let cli = Cli::new();
    for (fixture, exit, result) in [
        ("timed-press", 0, "verified"),
        ("mismatch", 1, "mismatch"),
        ("malformed", 2, "malformed"),
        ("legacy", 3, "unverifiable"),
    ] {
        let trace = std::fs::read_to_string(format!(
            "{}/crates/trace/fixtures/{fixture}.jsonl",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap();
        cli.write("clean.jsonl", &trace);
        cli.write("windows.txt", format!("\u{feff}{}", trace.replace('\n', "\r\n")));

        let verdict = cli.json_exits(exit, "verify clean.jsonl");

        assert_eq!(
            (&verdict["result"], &verdict),
            (&json!(result), &cli.json_exits(exit, "verify windows.txt"))
        );
        assert_has_keys(&verdict, if exit == 0 { "not_compared" } else { "reason line event" });
    }
}

#[tokio::test]
async fn play_takes_an_archive_or_a_trace_and_a_differing_picture_is_no_failure() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let (recording, last) = record(&cli);
    cli.ok(&format!("recording export {recording} --out run.jsonl"));

    for file in ["run.fsrec", "run.jsonl"] {
        let same = cli.json(&format!("play {} {file}", cli.ok("run healthy.gb --record")));
        let grey = cli.json(&format!(
            "play {} {file}",
            cli.ok("run healthy.gb --model dmg --initial-frames 0")
        ));

        assert_eq!(
            (&same["state_digest"], &same["first_difference"], &same["marks"]),
            (&last["state_digest"], &Value::Null, &json!(1))
        );
        assert_eq!(
            (&grey["frame"], &grey["first_difference"]["frame"]),
            (&last["frame"], &json!(120))
        );
    }
    let id = cli.ok("run healthy.gb");
    assert_mentions(
        &cli.exits(0, &format!("play {id} run.fsrec --branch 0")).stderr,
        &["not played", "line 4"],
    );
    assert_mentions(&cli.fails(2, &format!("play {id} healthy.noi")), &["healthy.noi", "line 1"]);
}
