use super::*;

#[tokio::test]
async fn the_command_line_runs_steps_pokes_and_proves_two_consoles() {
    let daemon = TestDaemon::start().await;
    let cli = daemon.cli().with_build(demo::DUEL).with_build(demo::HEALTHY);
    let id = cli.ok("run duel.gb --link healthy.gb --record");

    let step = cli.json(&format!("step {id} none:4 --partner start:2 right:40"));
    cli.ok(&format!("poke {id} lives 7 --console 2"));

    assert_eq!(
        [&step["advanced_frames"], &step["partner"]["buttons"]],
        [&json!(42), &json!(["right"])]
    );
    let lives = |console| {
        cli.json(&format!("debug {id} lives --console {console}"))["variables"]["lives"].clone()
    };
    assert_eq!([lives(1), lives(2)], [3, 7]);
    assert_mentions(&cli.fails(2, &format!("status {id} --console 3")), &["1 and 2"]);
    let grant = cli.json(&format!("grant create {id} watch --console 2"));
    let seen =
        cli.with("FRAMESTEP_GRANT", grant["grant"].as_str().unwrap()).json(&format!("status {id}"));
    assert_eq!([&seen["console"], &seen["partner"]], [&json!(2), &Value::Null]);

    let recording = cli.json(&format!("close {id}"))["recording"].as_str().unwrap().to_owned();
    cli.ok(&format!("recording export {recording} --out run.fsrec"));
    cli.exits(3, "verify run.fsrec --rom duel.gb");
    cli.ok("verify run.fsrec --rom duel.gb --link healthy.gb");
    let why = cli.json("why run.fsrec lives --console 2 --rom healthy.gb --link duel.gb");
    assert_eq!([&why["writes"][0]["by"], &why["writes"][0]["to"]], [&json!("poke"), &json!(7)]);
    for command in ["review", "report"] {
        cli.ok(&format!("{command} run.fsrec --console 2 --rom healthy.gb --link duel.gb"));
    }
}
