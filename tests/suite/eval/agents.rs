//! Agents that fail, and agents that cheat.

use super::*;

/// True once the process whose id is in the file has gone. One that nobody has waited for counts as gone.
pub fn has_ended(cli: &Cli, pid_file: &str) -> bool {
    let id = text_of(cli, pid_file);
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", id.trim().parse::<u32>().unwrap()));
    stat.map_or(true, |stat| stat.contains(") Z "))
}

#[test]
fn an_agent_that_crashes_or_cannot_start_keeps_its_score_and_costs_only_its_own_run() {
    let absent = "[[agent]]\nname = 'absent'\ncommand = ['./no-such-agent']";
    let agents = [
        ("failing", &*format!("{WALK}; echo 'out of ideas' >&2; exit 7")),
        ("violent", &*format!("{WALK}; kill -s KILL 0")),
        ("quitter", WALK),
        ("steady", &*format!("{WALK}; {SPEND_THE_REST}; exit 1")),
    ];
    let cli = evaluation(Cli::new(), &format!("{TASK}\n{absent}"), &agents);

    let board = cli.json(EVAL);

    assert_eq!(
        column(&board, "status"),
        ["crashed", "crashed", "crashed", "exited", "budget_spent"]
    );
    assert_eq!(column(&board, "frames"), [0, 60, 60, 60, 100]);
    let is_told = |detail: &Value| detail.to_string().contains("never stepped");
    assert_eq!(column(&board, "detail").iter().position(|detail| !is_told(detail)), Some(1));
    assert_mentions(
        &board["runs"].to_string(),
        &["cannot start ./no-such-agent", "exit code 7", "SIGKILL"],
    );
    assert_mentions(&text_of(&cli, "out/runs/failing/walk/boot/agent.log"), &["out of ideas"]);
    assert_every_row_replays(&cli, &board);
}

#[tokio::test]
async fn an_agent_that_hangs_is_ended_with_all_that_it_started() {
    let deaf = "trap '' TERM; sleep 600 & echo $! > child; yes | head -c 20000000; wait";
    let lingering = format!("{SPEND_THE_REST}; echo $$ > lingering; sleep 600");
    let patient = format!("{}\ntime_limit = '5m'", TASK.replace("'walk'", "'patient'"));
    let hangs = evaluation(Cli::new(), &format!("time_limit = 3\n{TASK}"), &[("deaf", deaf)]);
    let stalls =
        evaluation(Cli::new(), &format!("idle_limit = 1\n{patient}"), &[("idle", "sleep 600")]);
    let lingers = evaluation(Cli::new(), &patient, &[("lingering", &lingering)]);

    for (cli, status) in [(&hangs, "timed_out"), (&stalls, "stalled"), (&lingers, "budget_spent")] {
        assert_eq!(column(&cli.json(EVAL), "status"), [status]);
    }

    eventually("the agents are gone", async || {
        has_ended(&hangs, "child") && has_ended(&lingers, "lingering")
    })
    .await;
    assert!(hangs.read("out/runs/deaf/walk/boot/agent.log").len() < 17 << 20);
}

#[tokio::test]
async fn an_agent_has_a_grant_alone_and_cannot_cheat_with_it() {
    let daemon = TestDaemon::with_config(ONE_TOKEN).await;
    let checkpoint = daemon
        .new_owner()
        .run(demo_game())
        .await
        .unwrap()
        .save_checkpoint("")
        .await
        .unwrap()
        .checkpoint_id;
    let cheats = [
        "inspect $S memory wram 0 16",
        "inspect $S registers",
        "inspect $S oam",
        "debug $S score",
        "save $S --out stolen.sav",
        "step $S none:1 --read score",
        "step $S none:1 --until lives==3",
        "step $S none:1 --until 'peek(0xC000) > 0'",
        "watches $S player_x",
        "recording export $R --out stolen.fsrec",
        "recording export $R --format json --out stolen.json",
        "review $R",
        "report $R",
        "checkpoint save $S",
        "checkpoint export $C --out stolen.fsstate",
        "poke $S player_x 9999",
        "reboot $S",
        "checkpoint restore $S $C",
        "checkpoint fork $C",
        "recording stop $S",
        "event $S goal",
        "grant create $S inspect",
        "run healthy.gb",
        "ls --all",
        "close $S",
    ];
    let attempts = cheats.map(|cheat| format!("framestep {cheat} --json >> refusals\n")).concat();
    let script = format!(
        "env > environment; S=$FRAMESTEP_SESSION; C={checkpoint}
        R=$(framestep status $S | grep -o 'local\\.[a-z0-9]*' | grep -v $S | head -n 1)
        {attempts}
        framestep step $S b:1 --json > forbidden
        FRAMESTEP_GRANT= framestep run healthy.gb --json > ungranted
        {WALK}; framestep step $S none:3600 --json > last; framestep step $S none:1 --json > late"
    );
    let cli = daemon.cli().with("FRAMESTEP_OWNER", "the-evaluators-key");
    let cli = evaluation(cli, &format!("{TASK}\nbuttons = ['right', 'a']"), &[("cheat", &script)]);

    let board = cli.json(EVAL);

    let refusals = text_of(&cli, "refusals");
    assert_eq!(refusals.lines().count(), cheats.len());
    for (refusal, cheat) in refusals.lines().zip(cheats) {
        assert!(refusal.contains(r#""reason":"permission_denied""#), "{cheat}: {refusal}");
    }
    assert_mentions(&text_of(&cli, "forbidden"), &["permission_denied", "does not allow b"]);
    assert_mentions(&text_of(&cli, "ungranted"), &["unauthenticated"]);
    assert_mentions(&text_of(&cli, "last"), &[r#""advanced_frames":40"#, "budget_spent"]);
    assert!(
        !text_of(&cli, "last").contains("state_digest")
            && !text_of(&cli, "late").contains("advanced_frames")
    );
    let environment = text_of(&cli, "environment");
    assert_mentions(
        &environment,
        &["FRAMESTEP_INSTRUCTIONS=Walk right.\n", "FRAMESTEP_BUTTONS=a right\n"],
    );
    assert!(!environment.contains("FRAMESTEP_TOKEN") && !environment.contains("FRAMESTEP_OWNER"));
    assert_eq!(column(&board, "frames"), [100]);
    assert_every_row_replays(&cli, &board);
}
