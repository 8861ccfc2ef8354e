//! `demo`, `rom`, `run`, `step`, `observe`, `status`, `ls`, `close` and `node`.

use framestep_media::Picture;

use super::*;

const MOMENT: &str = "session frame revision buttons state_digest screen_digest";

#[test]
fn the_demo_needs_no_daemon_and_leaves_a_contact_sheet_and_the_game() {
    let cli = Cli::new();

    let demo = cli.json("demo --out tour");

    assert_eq!(
        (demo["sessions"].as_array().unwrap().len(), &demo["refusal"]),
        (6, &json!("session_not_found"))
    );
    assert!(demo["sessions"][5]["score"].as_u64() >= Some(100));
    assert!(Picture::from_png(&cli.read("tour/contact-sheet.png")).unwrap().width() > 3 * 320);
    assert_eq!(cli.json("rom tour/radish-run.gb")["has_battery"], true);
    assert_eq!([&demo["forks"][0]["lives"], &demo["forks"][1]["lives"]], [3, 2]);
    assert_eq!(cli.json("verify tour/healthy.fsrec")["result"], "verified");
    assert_eq!([&demo["comparison"], &demo["slow_function"]], ["regressed", "compute_wind_table"]);
    assert_mentions(&cli.text("tour/compare.html"), &["orchard"]);
}

#[tokio::test]
async fn the_demo_leaves_no_session_on_a_shared_daemon() {
    let daemon = TestDaemon::alone().await;

    assert_mentions(&daemon.cli().ok("demo"), &["winner", "refused", "contact-sheet.png"]);

    assert_eq!(daemon.cli().json("node")["sessions"], 0);
}

#[test]
fn rom_describes_a_file_without_a_daemon_and_names_what_is_wrong_with_one() {
    let cli = Cli::new();
    cli.write("clock.zip", zip_of([("clock.gb", tiny::clock())]));
    cli.write("pet.gb", tiny::with_header(tiny::ticker(), &[(0x147, 0xFD)]));
    cli.write("empty.gb", "");
    std::fs::File::create(cli.path("huge.gb")).unwrap().set_len(1 << 33).unwrap();

    let rom = cli.json("rom clock.zip");

    assert_eq!(
        (&rom["title"], &rom["mapper"], &rom["has_clock"], &rom["size"]),
        (&json!("TINY"), &json!("MBC3"), &json!(true), &json!(32_768))
    );
    assert_mentions(&cli.ok("rom pet.gb"), &["TAMA5", "not supported"]);
    for (file, mention) in [
        ("empty.gb", "empty"),
        ("huge.gb", "limit"),
        ("absent.gb", "No such file"),
        (".", "directory"),
    ] {
        assert_mentions(&cli.fails(2, &format!("rom {file}")), &[file, mention]);
    }
}

#[tokio::test]
async fn a_session_goes_from_run_to_close_with_the_documented_keys() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);

    let id = cli.ok("run healthy.gb --label job=7 --ttl 1h --model DMG");
    let step = cli.json(&format!("step {id} START:2 'right:9 right+a:1' --samples 4 --read lives"));

    assert_has_keys(&cli.json("run healthy.gb --record"), &format!("{MOMENT} recording"));
    assert_has_keys(&step, &format!("{MOMENT} advanced_frames stop_reason duplicate"));
    assert_eq!(
        (&step["frame"], &step["buttons"], &step["variables"]),
        (&json!(132), &json!(["a", "right"]), &json!({"lives": 3}))
    );
    assert_eq!(
        (&step["samples"][0]["frame"], &step["events"][0]["name"]),
        (&json!(123), &json!("start"))
    );
    for listed in [
        cli.json(&format!("status {id}")),
        cli.json(&format!("observe {id}")),
        cli.json("ls")["sessions"][0].take(),
    ] {
        MOMENT.split(' ').for_each(|key| assert_eq!(listed[key], step[key], "{key}"));
    }
    assert_mentions(
        &cli.ok(&format!("status {id}")),
        &["dmg", "a+right", "job=7", "1h", "healthy.noi"],
    );
    cli.ok(&format!("close {id}"));
    assert_eq!(cli.json(&format!("close {id}"))["already_closed"], true);
    assert_eq!(cli.json_exits(4, &format!("step {id} a:1"))["reason"], "session_closed");
    assert_eq!(cli.json("close --mine")["closed"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn pictures_and_sound_go_to_files_or_the_terminal() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let id = cli.ok("run healthy.gb");

    cli.ok(&format!("step {id} start:2 right:58 --out shots --sheet new/sheet.png --wav step.wav"));
    cli.ok(&format!("observe {id} --out now.png"));

    assert_eq!(std::fs::read_dir(cli.path("shots")).unwrap().count(), 4);
    assert_eq!(cli.read("shots/frame-000180.png"), cli.read("now.png"));
    assert_eq!(Picture::from_png(&cli.read("new/sheet.png")).unwrap().height() / 288, 2);
    let sound = hound::WavReader::open(cli.path("step.wav")).unwrap();
    assert_eq!(sound.duration() / sound.spec().sample_rate, 1);
}

#[tokio::test]
async fn observe_draws_into_a_pipe_only_when_colours_are_forced() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let observe = format!("observe {}", cli.ok("run healthy.gb"));

    let piped = cli.exits(0, &observe);
    let forced = cli.with("CLICOLOR_FORCE", "1").ok(&observe);

    assert_eq!(piped.stdout.lines().count(), 1, "{}", piped.stdout);
    assert_mentions(&piped.stdout, &["frame 120"]);
    assert_mentions(&piped.stderr, &["--out"]);
    assert_eq!(forced.lines().filter(|line| line.contains("\x1b[")).count(), 72);
}

#[tokio::test]
async fn bad_usage_exits_2_with_the_cause_and_runs_nothing() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let id = cli.ok("run healthy.gb");

    for (arguments, mention) in [
        ("a:1 jump:1", "jump"),
        ("a:0", "1 or more"),
        ("a:3601", "3600"),
        ("right", "BUTTONS:FRAMES"),
        ("a:9 --samples 9", "samples"),
        ("a:9 --until 'scroe > 1'", "score"),
        ("a:9 --out healthy.gb/shots", "healthy.gb"),
        ("a:9 --sheet .", "folder"),
        ("a:9 --smaples 2", "--smaples"),
    ] {
        assert_mentions(&cli.fails(2, &format!("step {id} {arguments}")), &[mention]);
        assert_mentions(
            cli.json_exits(2, &format!("step {id} {arguments}"))["error"].as_str().unwrap(),
            &[mention],
        );
    }

    assert_mentions(&cli.fails(2, "status healthy"), &["not a session id"]);
    assert_eq!(cli.json(&format!("status {id}"))["frame"], 120);
}

#[tokio::test]
async fn an_unmet_condition_and_a_locked_cpu_exit_1_with_the_result() {
    let daemon = TestDaemon::alone().await;
    let cli = daemon.cli();
    cli.write("crash.bin", tiny::on_tenth_count(&[0xDD]));
    cli.write("crash.sym", tiny::SYMBOLS);
    let id = cli.ok("run crash.bin --initial-frames 0");

    assert_eq!(
        cli.json(&format!("step {id} none:60 --until 'count == 3'"))["stop_reason"],
        "condition_met"
    );
    assert_eq!(
        cli.json_exits(1, &format!("step {id} none:2 --until 'count == 0'"))["stop_reason"],
        "completed"
    );
    assert_mentions(
        &cli.exits(1, &format!("step {id} none:60")).stdout,
        &["DD", "00:020A", "body"],
    );
    assert_eq!(cli.json_exits(1, &format!("step {id} none:60"))["stop_reason"], "cpu_locked");
}

#[test]
fn no_daemon_at_the_address_exits_4_and_says_how_to_start_one() {
    let cli = Cli::new().with_build(demo::HEALTHY);
    let address = nowhere(&cli);

    for command in [
        "ls",
        "node",
        "run healthy.gb",
        "step local.abc a:1",
        "close local.abc",
        "demo",
        "exec -- true",
    ] {
        assert_mentions(
            &cli.fails(4, &format!("--addr {address} {command}")),
            &[&format!("no daemon at {address}"), "framestepd"],
        );
    }
    assert_eq!(cli.json_exits(4, &format!("ls --addr {address}"))["reason"], "unreachable");
    assert_mentions(&cli.fails(2, "ls --addr localhost"), &["host:port"]);
}

#[tokio::test]
async fn a_step_of_unknown_outcome_exits_3_and_prints_the_command_that_settles_it() {
    let daemon = TestDaemon::alone().await;
    let proxy = Proxy::to(daemon.address());
    let cli = user_of(&daemon).with("FRAMESTEP_ADDR", &proxy.address());
    let id = cli.ok("run healthy.gb");
    proxy.go_down_at_reply_to("lives < 9");

    let unknown = cli.json_exits(
        3,
        &format!("step {id} right:12 --until '0 && lives < 9 || frames() == 12' --retry-for 100ms"),
    );
    proxy.come_up();

    let settle = unknown["settle"].as_str().unwrap();
    assert_mentions(unknown["error"].as_str().unwrap(), &[settle]);
    let arguments = &settle[settle.find(" step ").unwrap()..];
    let settled: Value = serde_json::from_str(&cli.ok(arguments)).unwrap();
    assert_eq!((&settled["duplicate"], &settled["frame"]), (&json!(true), &json!(132)));
}

#[tokio::test]
async fn a_request_id_runs_once_and_an_expected_revision_is_enforced() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let id = cli.ok("run healthy.gb");
    let first = cli.json(&format!("step {id} right:12 --request-id r1"));

    let again = cli.json(&format!("step {id} right:12 --request-id r1"));

    assert_eq!((&again["duplicate"], &again["frame"]), (&json!(true), &first["frame"]));
    assert_eq!(
        cli.json_exits(4, &format!("step {id} left:1 --request-id r1"))["reason"],
        "request_id_reused"
    );
    assert_eq!(
        cli.json_exits(4, &format!("step {id} left:1 --expect-revision 99"))["reason"],
        "stale_revision"
    );
}

#[tokio::test]
async fn steps_from_commands_that_run_together_all_count() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let id = cli.ok("run healthy.gb");

    std::thread::scope(|scope| {
        (0..6).for_each(|_| _ = scope.spawn(|| cli.ok(&format!("step {id} none:100"))))
    });

    assert_eq!(cli.json(&format!("status {id}"))["frame"], 720);
}

#[tokio::test]
async fn cancel_ends_the_step_of_another_command() {
    let daemon = TestDaemon::alone().await;
    let cli = daemon.cli();
    cli.write("busy.gb", tiny::busy());
    let id = cli.ok("run busy.gb");
    let step = cli.command(&format!("step {id} {}", "none:3600 ".repeat(60))).spawn().unwrap();

    eventually("a step is cancelled", async || {
        cli.json(&format!("cancel {id}"))["cancelled"] == true
    })
    .await;

    assert_mentions(&Ran::from(step.wait_with_output().unwrap()).stdout, &["cancelled"]);
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_cancels_the_step_and_still_reports_how_far_it_got() {
    let daemon = TestDaemon::alone().await;
    let cli = daemon.cli();
    cli.write("busy.gb", tiny::busy());
    let id = cli.ok("run busy.gb");
    let step =
        cli.command(&format!("step {id} --json {}", "none:3600 ".repeat(60))).spawn().unwrap();
    eventually("the step runs", async || cli.json(&format!("status {id}"))["busy"] == true).await;

    signal(&step, rustix::process::Signal::INT);

    let ran = Ran::from(step.wait_with_output().unwrap());
    let reply: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((ran.exit, &reply["stop_reason"]), (130, &json!("cancelled")));
    assert_eq!(cli.json(&format!("status {id}"))["frame"], reply["frame"]);
}

#[tokio::test]
async fn a_save_beside_the_rom_is_neither_read_nor_changed_unless_named() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let best = |id: &str| {
        cli.json(&format!("debug {id} best_score"))["variables"]["best_score"].as_u64().unwrap()
    };
    let winner = cli.ok("run healthy.gb");
    cli.ok(&format!("step {winner} {}", demo::WINNING_ROUTE));
    let beside = ["healthy.sav", "healthy.gb.ram", "healthy.ram"];
    beside.iter().for_each(|name| _ = cli.ok(&format!("save {winner} --out {name}")));
    let save = cli.read("healthy.sav");

    let (unnamed, named) = (cli.ok("run healthy.gb"), cli.ok("run healthy.gb --save healthy.sav"));

    assert!(best(&unnamed) == 0 && best(&named) == best(&winner) && best(&winner) >= 100);
    cli.ok(&format!("step {unnamed} {}", demo::LOSING_ROUTE));
    cli.ok("close --mine");
    assert!(beside.iter().all(|name| cli.read(name) == save));
}

#[tokio::test]
async fn rtc_clock_and_reboot_move_and_keep_the_cartridge_clock() {
    let daemon = TestDaemon::alone().await;
    let cli = daemon.cli();
    cli.write("clock.gb", tiny::clock());

    for time in ["273900", "3d4h5m", "3:04:05:00"] {
        let id = cli.ok(&format!("run clock.gb --initial-frames 0 --rtc {time}"));
        for command in
            [format!("clock {id} 1h7s"), format!("reboot {id}"), format!("step {id} none:2")]
        {
            cli.ok(&command);
        }

        assert_eq!(cli.json(&format!("inspect {id} memory wram 0 4"))["hex"], "07050503", "{time}");
    }
}

#[tokio::test]
async fn a_closed_pipe_is_no_error() {
    let daemon = TestDaemon::alone().await;
    let cli = user_of(&daemon);
    let id = cli.ok("run healthy.gb");

    for line in [
        format!("observe {id}"),
        format!("inspect {id} memory rom 0 32768"),
        "completions bash".into(),
        "--help".into(),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = cli.with("CLICOLOR_FORCE", "1").command(&line);
        let ran = Ran::from(command.stdout(writer).output().unwrap());

        assert_eq!((ran.exit, &*ran.stderr), (0, ""), "{line}");
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_mentions(
            &Cli::new().ok(&format!("completions {shell}")),
            &["checkpoint", "initial-frames"],
        );
    }
}
