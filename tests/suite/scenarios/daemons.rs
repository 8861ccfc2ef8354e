//! Runs on a daemon that others use too, and on a fleet.

use std::process::Child;

use super::*;

const ONE_TOKEN: &str =
    "[[tokens]]\nprincipal = 'farm'\ntoken = 'a-token-that-every-job-shares'\noperator = true";
/// Minutes of work, for a process that is stopped halfway.
const ENDLESS: &str = "play = 'none:20000000'";

/// Four scenarios on one set-up, and one that boots.
fn with_suite(cli: Cli) -> Cli {
    let cli = cli.with_tiny(tiny::ticker());
    cli.write("start.setup.toml", text(TINY, &["wait = 'count == 10'"]));
    for frames in 1..=4 {
        let steps =
            [&*format!("play = 'a:{frames}'"), &format!("expect = {{ count = {} }}", 10 + frames)];
        write(&cli, &format!("fork-{frames}"), "setup = 'start.setup.toml'", &steps);
    }
    write(&cli, "boots", TINY, &["wait = 'count == 3'"]);
    cli
}

async fn start_endless(daemon: &TestDaemon, flags: &str) -> (Cli, Child) {
    let cli = daemon.cli().with_tiny(tiny::ticker());
    cli.write("start.setup.toml", text(TINY, &["play = 'none:1'"]));
    write(&cli, "endless", "setup = 'start.setup.toml'", &[ENDLESS]);
    let (process, operator) =
        (cli.command(&format!("test {flags}")).spawn().unwrap(), daemon.new_owner());
    let is_endless = |session: &v1::Session| {
        session.busy && session.labels.get("scenario").is_some_and(|name| name == "endless")
    };
    eventually("it plays", async || {
        operator.all_sessions().await.unwrap().items.iter().any(is_endless)
    })
    .await;
    (cli, process)
}

async fn ended(process: Child) -> Ran {
    tokio::task::spawn_blocking(|| process.wait_with_output().unwrap()).await.unwrap().into()
}

/// Sessions, recordings and checkpoints.
async fn left_on(daemon: &TestDaemon) -> [usize; 3] {
    let (client, all) = (daemon.new_owner(), Filter::default());
    let sessions = client.node().await.unwrap().sessions as usize;
    [
        sessions,
        client.recordings(&all).await.unwrap().items.len(),
        client.checkpoints(&all).await.unwrap().items.len(),
    ]
}

#[tokio::test]
async fn eight_processes_on_one_token_pass_while_a_ninth_is_killed_and_its_sessions_expire() {
    let daemon = TestDaemon::with_config(ONE_TOKEN).await;
    let (operator, (_folder, mut ninth)) =
        (daemon.new_owner(), start_endless(&daemon, "--ttl 5s").await);
    let orphan = operator.all_sessions().await.unwrap().items.remove(0);
    // They share a folder and an owner key too, as a careless CI set-up would have them.
    let cli = with_suite(daemon.cli()).with("FRAMESTEP_OWNER", "everyone");
    let eight: Vec<_> = (0..8).map(|_| cli.command("test --json").spawn().unwrap()).collect();

    eventually("the others play", async || operator.node().await.unwrap().sessions > 1).await;
    ninth.kill().unwrap();
    ninth.wait().unwrap();

    for process in eight {
        let ran = ended(process).await;
        assert_eq!(ran.exit, 0, "{ran:?}");
        assert_eq!(serde_json::from_str::<Value>(&ran.stdout).unwrap()["passed"], 5);
    }
    eventually("the ninth's session expires", async || {
        operator.node().await.unwrap().sessions == 0
    })
    .await;
    let left = operator.recordings(&Filter::default()).await.unwrap().items;
    assert_eq!(
        left.iter().map(|recording| &recording.session_id).collect::<Vec<_>>(),
        [&orphan.moment().session_id]
    );
    assert_mentions(&left[0].reason, &["expired"]);
}

#[tokio::test]
async fn a_run_waits_for_room_needs_only_one_place_and_leaves_nothing_behind() {
    let daemon = TestDaemon::with_config("limits.node_sessions = 1").await;
    let (cli, neighbour) = (with_suite(daemon.cli()), daemon.new_owner());
    write(&cli, "fails", "setup = 'start.setup.toml'", &["expect = { count = 0 }"]);
    let in_the_way = neighbour.run(tiny::boot(tiny::ticker())).await.unwrap();
    assert_has(
        &cli.json_exits(4, "test --wait 0 --jobs 1"),
        json!({"passed": 0, "errors": 1, "not_run": 5}),
    );

    let process = cli.command("test").spawn().unwrap();
    eventually("it queues", async || neighbour.node().await.unwrap().waiting > 0).await;
    in_the_way.close().await.unwrap();

    assert_mentions(&ended(process).await.stdout, &["5 passed, 1 failed"]);
    assert_eq!(left_on(&daemon).await, [0; 3]);
    assert_eq!(cli.json("verify .framestep/results/fails.dmg/run.fsrec")["result"], "verified");
}

#[cfg(unix)]
#[tokio::test]
async fn an_interrupted_run_closes_its_sessions_and_does_not_pass() {
    use rustix::process::{Pid, Signal, kill_process};

    let daemon = TestDaemon::alone().await;
    for signal in [Signal::INT, Signal::TERM] {
        let (_folder, process) = start_endless(&daemon, "").await;

        kill_process(Pid::from_child(&process), signal).unwrap();

        let ran = ended(process).await;
        assert_eq!(ran.exit, 130, "{ran:?}");
        assert_mentions(&ran.stdout, &["0 passed, 1 not run"]);
        assert_eq!(left_on(&daemon).await, [0; 3]);
    }
}

#[tokio::test]
async fn a_daemon_that_dies_or_refuses_the_token_is_no_failed_test() {
    let mut daemon = TestDaemon::with_config(ONE_TOKEN).await;
    assert_mentions(
        &with_suite(daemon.cli()).with("FRAMESTEP_TOKEN", "wrong").fails(4, "test"),
        &["token"],
    );
    let (_folder, process) = start_endless(&daemon, "--retry-for 100ms").await;

    daemon.kill();

    let ran = ended(process).await;
    assert_eq!(ran.exit, 4, "{ran:?}");
    assert_mentions(&ran.stdout, &["0 passed, 1 could not run"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_same_files_spread_over_a_fleet_and_forks_stay_with_their_set_up() {
    const NAMES: [&str; 2] = ["n0", "n1"];
    let mut nodes = Vec::new();
    for name in NAMES {
        nodes.push(TestDaemon::with_config(&format!("node = '{name}'\nfleet = {NAMES:?}")).await);
    }
    let router = Router::to(&NAMES.into_iter().zip(&nodes).collect::<Vec<_>>());
    let cli = with_suite(Cli::new().with("FRAMESTEP_ADDR", router.address()));
    (0..8).for_each(|index| write(&cli, &format!("boots-{index}"), TINY, &["play = 'a:600'"]));

    let results = cli.json("test --trace --jobs 13");

    let node_of = |folder: &str| {
        let label =
            open_archive(cli.read(&format!(".framestep/results/{folder}.dmg/run.fsrec"))).label;
        label.recording.split_once('.').unwrap().0.to_string()
    };
    assert_eq!(results["passed"], 13);
    assert!((1..=4).all(|fork| node_of(&format!("fork-{fork}")) == node_of("start-setup")));
    assert!(
        NAMES.iter().all(|name| (0..8).any(|index| node_of(&format!("boots-{index}")) == *name))
    );
    let everywhere = nodes[0].new_owner_at(router.address());
    assert!(everywhere.checkpoints(&Filter::default()).await.unwrap().items.is_empty());
}
