//! Finding and reading scenario files.

use super::*;

/// Nothing listens there, so a command that gets as far as running exits 4.
fn without_daemon(cli: Cli) -> Cli {
    let nowhere = format!("unix:{}", cli.path("no-daemon").display());
    cli.with("FRAMESTEP_ADDR", &nowhere)
}

#[test]
fn every_mistake_is_reported_at_its_line_before_anything_runs() {
    let cli = without_daemon(maker());
    let steps = [
        ("wiat = 'score'", "did you mean `wait`?"),
        ("wait = 'scroe > 1'", "did you mean score?"),
        ("wait = 'score = 1'", "write == to compare"),
        ("wait = 'score', within = 0", "1 to 216000"),
        ("wait = 'score', within = -1", "a whole number"),
        ("wait = 'score', repeat = 'a:1 none:1'", "within = 1024 or less"),
        ("wait = 'score', hold = 'jump'", "jump"),
        ("play = 'a:1 rihgt:2'", "rihgt"),
        ("play = ''", "BUTTONS:FRAMES"),
        ("play = 'a:4000000000'", "21600000 frames at most"),
        ("play = 'a:1', expect = 'score'", "a step of its own"),
        ("play = 'a:1', hold = 'b'", "`hold` goes with `wait`"),
        ("within = 5", "a step needs one of"),
        ("expect = { lifes = 3 }", "did you mean lives"),
        ("expect = { lives = '3' }", "without quotes"),
        ("expect = {}", "a table such as"),
        ("expect = 'changed(score)'", "use it in a `wait`"),
        ("expect = '\"lives == 3\"'", "leave out the inner quotes"),
        ("wait = 'score > 0 && \"lives == 3\"'", "leave out the inner quotes"),
        ("wait = 'score', within = '60'", "write 60 without quotes"),
        ("reboot = 'true'", "write true without quotes"),
        ("play =\u{a0}'a:1'", "no-break space"),
        ("poke = { lives = 300 }", "0 to 255"),
        ("screenshot = 'title'", "there is no golden goldens/"),
        ("screenshot = '../title'", "no folder"),
        ("screenshot = 'a', masks = [[150, 0, 20, 8]]", "within the 160x144 screen"),
        ("screenshot = 'a', masks = [[0, 0, 160, 144]]", "any picture would pass"),
        ("advance_clock = 60", "no clock"),
        ("tilt = [0.5, 0]", "no tilt sensor"),
        ("reboot = false", "reboot = true"),
        ("call = 'add_scroe'", "did you mean add_score"),
        ("call = 'add_score', given = { cpu.a = 256 }", "does not fit in cpu.a"),
        ("call = 'add_score', given = { cpu.pc = 0 }", "leave cpu.pc out"),
        ("call = 'add_score', given = { cpu.hl = 'scroe' }", "did you mean score"),
        ("call = 'add_score', returns = { cpu.a = '1' }", "without quotes"),
        ("call = 'add_score', stack = [256]", "0 to 255"),
        ("call = 'add_score', within = 3601", "1 to 3600"),
        ("play = 'a:1', max_cycles = 9", "`max_cycles` goes with `call`"),
    ];
    let heads = [
        ("rom = 'missing.gb'", "missing.gb"),
        ("rom = 'healthy.noi'", "healthy.noi"),
        ("symbols = ['healthy.gb']\nrom = 'healthy.gb'", "cannot read symbols"),
        ("save = 'healthy.noi'\nrom = 'healthy.gb'", "save"),
        ("state = 'healthy.noi'\nrom = 'healthy.gb'", "not a Framestep checkpoint"),
        ("models = ['gba']\nrom = 'healthy.gb'", "gba"),
        ("show = ['scroe']\nrom = 'healthy.gb'", "did you mean score?"),
        ("watches = [{ reaches = 'mian' }]\nrom = 'healthy.gb'", "did you mean main"),
        ("budget.baseline = true\nrom = 'healthy.gb'", "there is no baseline"),
        ("budget.droped_frames = 0\nrom = 'healthy.gb'", "did you mean `dropped_frames`?"),
        ("setup = 'missing.toml'", "missing.toml"),
        ("rom = 'healthy.gb'\nsetup = 'good.scenario.toml'", "the set-up decides this"),
        ("ram_seed = 1\nsetup = 'good.scenario.toml'", "the set-up decides this"),
        ("ram_seed = 1\nrom = 'healthy.gb'\nstate = 'a.fsstate'", "holds its own RAM"),
        ("ram_seed = -1\nrom = 'healthy.gb'", "a whole number"),
        ("source = 'nowhere'\nrom = 'healthy.gb'", "nowhere"),
        ("name = 'no game'", "needs `rom`"),
    ];
    let in_steps = steps.map(|(step, message)| (text(DEMO, &["play = 'a:1'", step]), 4, message));
    let in_heads = heads.map(|(head, message)| (text(head, &["play = 'a:1'"]), 1, message));
    let others = [
        (format!("```toml\n{}```\n", text(DEMO, &["play = 'a:1'"])), 1, "Markdown fence"),
        (text(DEMO, &[]), 2, "at least one step"),
        (text(DEMO, &["screenshot = 'a'", "screenshot = 'A'"]), 4, "an earlier screenshot"),
        (text("rom = 'healthy.gb'\n[budget]", &["play = 'a:1'"]), 3, "fallen under"),
    ];
    let cases = [&in_steps[..], &in_heads, &others].concat();
    (0..)
        .zip(&cases)
        .for_each(|(index, (text, ..))| cli.write(&format!("{index}.scenario.toml"), text));
    write(&cli, "good", DEMO, &["play = 'a:1'"]);

    let results = cli.json_exits(2, "test");

    let mistakes = results["mistakes"].as_array().unwrap();
    for (index, (text, line, message)) in cases.iter().enumerate() {
        let mistake = mistakes
            .iter()
            .find(|mistake| mistake["file"] == format!("{index}.scenario.toml"))
            .expect(text);
        assert_eq!(mistake["line"], *line, "{text}{mistake}");
        assert_mentions(mistake["message"].as_str().unwrap(), &[message]);
    }
    assert_eq!(mistakes.len(), cases.len());
    assert_eq!(results["scenarios"], json!([]));
}

#[test]
fn a_file_saved_on_windows_reads_the_same_and_its_mistakes_are_in_the_same_place() {
    let cli = maker();
    let plain = "rom = '..\\healthy.gb'\nmodels = ['CGB']\n[[steps]]\nplay = '''\nnone:30\nSTART:2'''\n[[steps]]\nexpect = 'scene == 1'\n";
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    cli.write("a/plain.scenario.toml", plain);
    cli.write("a/WINDOWS.SCENARIO.TOML", windows(plain));
    assert_eq!(cli.json("test")["passed"], 2);

    cli.write("a/WINDOWS.SCENARIO.TOML", windows(&plain.replace("scene ==", "1 && sceen ==")));
    assert_mentions(
        &cli.exits(2, "test").stdout,
        &[":8:16: unknown name", "    8 | expect = '1 && sceen == 1'\n      |                ^"],
    );
}

#[test]
fn set_ups_in_a_circle_and_files_that_are_no_text_or_too_large_are_refused() {
    let cli = without_daemon(maker());
    write(&cli, "a", "setup = 'b.scenario.toml'", &["play = 'a:1'"]);
    write(&cli, "b", "setup = './a.scenario.toml'", &["play = 'a:1'"]);
    cli.write("utf16.scenario.toml", b"\xFF\xFEr\0o\0m\0");
    cli.write("large.scenario.toml", "#".repeat(2 << 20));

    assert_mentions(
        &cli.exits(2, "test").stdout,
        &["round in a circle", "save it as UTF-8", "over the limit", "3 mistakes"],
    );
}

#[test]
fn a_run_that_finds_no_scenario_fails() {
    let cli = without_daemon(maker());
    cli.write("title.toml", text(DEMO, &["play = 'a:1'"]));

    assert_mentions(&cli.exits(2, "test").stdout, &["no scenario found", "title.toml is not run"]);
    assert_mentions(
        &cli.exits(2, "test title.toml --filter boss").stdout,
        &["no scenario matches"],
    );
    assert_mentions(&cli.exits(2, "test title.toml nowhere").stdout, &["nowhere"]);
    cli.fails(4, "test title.toml");
}

#[test]
fn shards_and_filters_part_a_suite_with_nothing_lost_or_doubled() {
    let cli = without_daemon(maker());
    for name in ["a", "b", "deep/c"] {
        write(
            &cli,
            name,
            &format!("rom = '{}'\nmodels = ['dmg', 'cgb']", cli.path("healthy.gb").display()),
            &["play = 'a:1'"],
        );
    }
    let list = |flags: &str| {
        let name = |case: &Value| {
            format!("{}.{}", case["name"].as_str().unwrap(), case["model"].as_str().unwrap())
        };
        cli.json(&format!("test --list {flags}"))["scenarios"]
            .as_array()
            .unwrap()
            .iter()
            .map(name)
            .collect::<Vec<_>>()
            .join(" ")
    };

    assert_eq!(list(". a.scenario.toml"), "a.dmg a.cgb b.dmg b.cgb c.dmg c.cgb");
    assert_eq!(
        [1, 2, 3, 4].map(|shard| list(&format!("--shard {shard}/4"))),
        ["a.dmg c.dmg", "a.cgb c.cgb", "b.dmg", "b.cgb"]
    );
    assert_eq!(list("--filter DEEP/ --filter b.scen --model cgb"), "b.cgb c.cgb");
    cli.fails(2, "test --shard 0/2");
}

#[test]
fn init_writes_a_scenario_that_passes_and_replaces_none() {
    let cli = maker();

    let made = cli.json("test --init healthy.gb");

    let golden =
        framestep_media::Picture::from_png(&cli.read(made["golden"].as_str().unwrap())).unwrap();
    assert!(
        golden.pixels().iter().any(|pixel| *pixel != golden.pixels()[0]),
        "the golden is blank"
    );
    assert_eq!(cli.json("test")["passed"], 1);
    let written = cli.read("scenarios/healthy-boots.scenario.toml");
    assert_mentions(&cli.fails(2, "test --init healthy.gb --model dmg"), &["exists already"]);
    assert_eq!(cli.read("scenarios/healthy-boots.scenario.toml"), written);
}
