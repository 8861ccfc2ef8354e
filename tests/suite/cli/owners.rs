//! Who a command is: kept keys, `exec`, tokens, grants and operators.

use super::*;

#[tokio::test]
async fn a_person_keeps_one_owner_key_and_nobody_else_has_it() {
    let daemon = TestDaemon::alone().await;
    let (me, you) = (user_of(&daemon), user_of(&daemon));

    let id = me.ok("run healthy.gb");

    assert_mentions(&me.ok("ls"), &[&id]);
    for other in [&you, &me.with("FRAMESTEP_OWNER", "a job, with ünïcode")] {
        assert_eq!(other.json("ls")["sessions"], json!([]));
        assert_eq!(other.json_exits(4, &format!("close {id}"))["reason"], "session_not_found");
    }
    assert_mentions(&you.ok("ls --all"), &[&id, "local"]);
}

#[tokio::test]
async fn in_ci_a_missing_owner_key_fails_with_the_ways_to_get_one() {
    let daemon = TestDaemon::alone().await;
    let job = user_of(&daemon).with("CI", "true");

    assert_mentions(&job.fails(2, "run healthy.gb"), &["FRAMESTEP_OWNER", "framestep exec"]);

    assert!(!job.path("home").exists());
    job.ok("node");
    job.ok("recording ls");
    job.with("FRAMESTEP_OWNER", "job-1").ok("run healthy.gb");
}

#[cfg(unix)]
#[tokio::test]
async fn exec_gives_a_fresh_owner_renews_its_leases_and_closes_its_sessions() {
    let daemon = TestDaemon::alone().await;
    let job = user_of(&daemon).with("CI", "true").with("FRAMESTEP_OWNER", "outer");
    let outer = job.ok("run healthy.gb");
    job.write(
        "job.sh",
        r#"S=$("$FRAMESTEP" run healthy.gb --ttl 3s); sleep 4; "$FRAMESTEP" ls --json; exit 7"#,
    );

    let ran = job.exits(7, "exec -- sh job.sh");

    let sessions = serde_json::from_str::<Value>(&ran.stdout).unwrap()["sessions"].take();
    assert!(
        sessions.as_array().unwrap().len() == 1 && sessions[0]["session"] != outer.as_str(),
        "{sessions}"
    );
    assert_eq!(job.json("node")["sessions"], 1);
    assert_mentions(&job.fails(2, "exec -- no-such-program"), &["no-such-program"]);
}

#[cfg(unix)]
#[tokio::test]
async fn exec_passes_a_termination_on_and_still_closes_its_sessions() {
    let daemon = TestDaemon::alone().await;
    let job = user_of(&daemon);
    job.write("job.sh", r#""$FRAMESTEP" run healthy.gb; touch started; exec sleep 100"#);
    let mut exec = job.command("exec -- sh job.sh").spawn().unwrap();
    eventually("the job has a session", async || job.path("started").exists()).await;

    terminate(&exec);

    assert_eq!(exec.wait().unwrap().code(), Some(143));
    assert_eq!(job.json("node")["sessions"], 0);
}

const TOKENS: &str = "tokens = [{ principal = 'studio', token = 'plain' }, { principal = 'admin', token = 'root', operator = true }]";

#[tokio::test]
async fn a_grant_is_all_that_its_holder_needs_until_it_is_revoked() {
    let daemon = TestDaemon::with_config(TOKENS).await;
    let owner = user_of(&daemon);
    let id = owner.ok("run healthy.gb");
    let made = owner.json(&format!("grant create {id} play"));
    let holder = daemon
        .cli()
        .with("FRAMESTEP_TOKEN", "")
        .with("CI", "1")
        .with("FRAMESTEP_GRANT", made["grant"].as_str().unwrap());

    let step = holder.json(&format!("step {id} start:2 --out shots"));

    assert_eq!((&step["frame"], &step["state_digest"]), (&json!(122), &Value::Null));
    assert_eq!(holder.json_exits(4, &format!("debug {id} score"))["reason"], "permission_denied");
    owner.fails(4, &format!("grant revoke {id} mistyped"));
    owner.ok(&format!("grant revoke {id} {}", made["id"].as_str().unwrap()));
    assert_eq!(holder.json_exits(4, &format!("observe {id}"))["reason"], "invalid_grant");
}

#[tokio::test]
async fn operator_commands_need_an_operator_token() {
    let daemon = TestDaemon::with_config(TOKENS).await;
    let user = user_of(&daemon);
    let operator = daemon.cli().with("FRAMESTEP_TOKEN", "root").with("CI", "1");
    let id = user.ok("run healthy.gb");
    assert_mentions(&user.with("FRAMESTEP_TOKEN", "").fails(4, "ls"), &["FRAMESTEP_TOKEN"]);

    for (line, mention) in [
        ("ls --all", "studio"),
        ("node usage", "studio"),
        ("node drain", "draining"),
        (&format!("close {id} --force --reason tidying"), "closed"),
    ] {
        assert_mentions(&user.fails(4, line), &["operator"]);
        assert_mentions(&operator.ok(line), &[mention]);
    }

    assert_mentions(&user.fails(4, &format!("status {id}")), &["tidying"]);
    assert_eq!(user.json_exits(4, "run healthy.gb")["reason"], "draining");
    operator.ok("node drain --undo");
    user.ok("run healthy.gb");
}

#[tokio::test]
async fn a_full_daemon_exits_4_with_the_limit_and_a_delay() {
    let daemon = TestDaemon::with_config("limits.node_sessions = 1").await;
    let cli = user_of(&daemon);
    cli.ok("run healthy.gb --ttl 3s");

    let refusal = cli.json_exits(4, "run healthy.gb");

    assert_eq!((&refusal["limit"], &refusal["value"]), (&json!("node_sessions"), &json!(1)));
    assert_has_keys(&refusal, "retry_after_ms");
    cli.ok("run healthy.gb --wait 2m");
}
