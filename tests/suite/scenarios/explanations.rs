//! What a failure says of its cause.

use demo::bugs::{Case, INNOCENT, LOCAL_OVERRUN, PLANTED};

use super::*;

const BUGS: &str = "rom = 'bugs.gb'";

/// A repository that has the build with planted bugs, and its source in `game/src`.
fn bug_hunter() -> Cli {
    let cli = Cli::new().with_build(demo::BUGS);
    for file in fs::read_dir(format!("{ROOT}/crates/demo/bugs")).unwrap().flatten() {
        let name = format!("game/src/{}", file.file_name().display());
        cli.write(&name, fs::read(file.path()).unwrap());
    }
    let root = cli.path("");
    cli.with("GITHUB_ACTIONS", "true").with("GITHUB_WORKSPACE", root.to_str().unwrap())
}

fn case(name: &str) -> Case {
    *PLANTED.iter().chain(INNOCENT).find(|case| case.name == name).unwrap()
}

fn write_case(cli: &Cli, head: &str, case: Case, last_step: &str) {
    write(cli, case.name, head, &[&format!("play = 'none:120 {}:2'", case.buttons), last_step]);
}

fn marked_line(case: Case) -> String {
    let (file, lines) = case.marked_lines().unwrap();
    format!("::error file=game/src/{file},line={},title=", lines[0])
}

#[test]
fn a_crash_is_explained_in_every_output_and_annotated_on_the_faulty_line() {
    let cli = bug_hunter();
    write_case(&cli, &format!("{BUGS}\nsource = 'game'"), LOCAL_OVERRUN, "play = 'none:600'");

    let ran = cli.exits(1, "test --junit junit.xml");

    let junit = cli.text("junit.xml");
    let trace = cli.text(".framestep/results/local_overrun.cgb/trace.html");
    for output in [&ran.stdout, &ran.stderr, &junit, &trace] {
        assert_mentions(output, &["show_hint", "row[at] = ", "backtrace", "last instructions"]);
    }
    assert_mentions(&ran.stderr, &[&marked_line(LOCAL_OVERRUN), "(local_overrun.scenario.toml:5)"]);
    let results = cli.json_exits(1, "test");
    let fault = &results["scenarios"][0]["failures"][0]["fault"];
    assert_eq!(ran.stdout.matches("last instructions").count(), 1);
    assert_eq!(fault["kind"], LOCAL_OVERRUN.kind);
    assert_has(&fault["cause"], json!({"function": "show_hint", "file": "game/src/hint.c"}));
    assert_mentions(&ran.stdout, &[fault["sentence"].as_str().unwrap()]);
}

#[test]
fn an_annotation_finds_a_c_file_unaided_and_falls_back_to_the_scenarios_line() {
    let cli = bug_hunter();
    write_case(&cli, BUGS, LOCAL_OVERRUN, "play = 'none:600'");
    assert_mentions(&cli.exits(1, "test").stderr, &[&marked_line(LOCAL_OVERRUN)]);

    fs::remove_dir_all(cli.path("game")).unwrap();
    assert_mentions(&cli.exits(1, "test").stderr, &["file=local_overrun.scenario.toml,line=4,"]);
    assert_mentions(&cli.exits(2, "test --source game").stdout, &["game"]);
}

#[test]
fn without_lines_in_its_symbols_a_cause_is_on_the_line_of_its_label() {
    let cli = bug_hunter().with_tiny(tiny::crashing());
    cli.write("asm/tiny.asm", "\u{feff}SECTION \"Body\", ROM0\r\n\r\nbody::\r\n  jp $3F00\r\n");
    write(&cli, "jumps", TINY, &["play = 'none:20'"]);

    assert_mentions(&cli.exits(1, "test --source asm").stderr, &["file=asm/tiny.asm,line=3,"]);
}

#[test]
fn a_proved_hang_or_a_failed_assert_ends_a_wait_at_once() {
    let cli = bug_hunter();
    let cases = [("wait_after_di", "the game hung"), ("failed_assert", "an assert failed")];
    for (name, _) in cases {
        write_case(&cli, BUGS, case(name), "wait = 'event(\"survived\")', within = 9000");
    }

    let results = cli.json_exits(1, "test");

    for (name, message) in cases {
        let runs = results["scenarios"].as_array().unwrap();
        let run = runs.iter().find(|run| run["name"] == name).unwrap();
        let [failure] = &run["failures"].as_array().unwrap()[..] else { panic!("{run}") };
        assert_eq!(failure["message"], message);
        assert_eq!(failure["fault"]["cause"]["function"], case(name).function);
        assert!(run["frames"].as_u64().unwrap() < 300, "{run}");
    }
}

#[test]
fn a_deliberate_ending_passes_every_budget_and_is_a_warning_on_a_wait_that_times_out() {
    let cli = bug_hunter();
    let head = format!("{BUGS}\nbudget.runtime_warnings = 0");
    for &innocent in INNOCENT {
        write_case(&cli, &head, innocent, "play = 'none:700'");
    }
    cli.ok("test");

    write_case(&cli, BUGS, case("ending"), "wait = 'event(\"survived\")', within = 700");
    let failure = &cli.json_exits(1, "test ending.scenario.toml")["scenarios"][0]["failures"][0];
    assert_eq!(failure["message"], "the wait did not end within 700 frames");
    assert_has(&failure["fault"], json!({"kind": "hang", "level": "warning"}));
}

#[test]
fn an_error_that_the_game_survives_is_explained_too() {
    // ld hl,sp+0; ld sp,$4002; push af; ld sp,hl
    let code = [0xF8, 0x00, 0x31, 0x02, 0x40, 0xF5, 0xF9];
    let cli = Cli::new().with_tiny(tiny::on_tenth_count(&code));
    write(&cli, "pushes", TINY, &["play = 'none:20'"]);

    let fault = &failures(&cli)["pushes"]["fault"];

    assert_has(fault, json!({"runtime_error": "push_outside_ram", "frame": 11}));
    assert_eq!(fault["cause"]["function"], "body");
}

#[test]
fn a_failed_expect_says_who_last_wrote_each_variable_even_in_a_set_up() {
    let cli = maker();
    cli.write("coins.setup.toml", text(DEMO, &["play = 'none:30 start:2 right:84'"]));
    let head = "setup = 'coins.setup.toml'";
    write(&cli, "table", head, &["play = 'none:5'", "expect = { score = 40, lives = 3 }"]);
    let condition = "expect = 'lives == 1 || $D800 == 1 || cpu.sp == 0'";
    write(&cli, "condition", head, &["poke = { lives = 9 }", condition]);

    let failed = failures(&cli);

    let writes = &failed["table"]["last_writes"];
    assert_has(&writes["score"], json!({"from": 20, "to": 30}));
    assert_has(&writes["score"]["at"], json!({"function": "add_score", "file": "main.c"}));
    assert_eq!(writes.get("lives"), None);
    assert_has(&failed["condition"]["last_writes"]["lives"], json!({"by": "poke", "to": 9}));
    let explanation = failed["condition"]["explanation"].as_str().unwrap();
    assert_mentions(explanation, &["nothing wrote $D800 in frames 0 to 116"]);
}
