//! What CI services are told.

use super::*;

fn on_github() -> Cli {
    let cli = maker();
    let root = cli.path("..");
    cli.with("GITHUB_ACTIONS", "true")
        .with("GITHUB_STEP_SUMMARY", "summary.md")
        .with("GITHUB_WORKSPACE", root.to_str().unwrap())
}

#[test]
fn a_failure_reaches_junit_an_annotation_and_the_summary_with_names_as_text() {
    let cli = on_github();
    cli.write("summary.md", "earlier\n");
    write(&cli, "good", DEMO, &["play = 'a:1'"]);
    write(
        &cli,
        "bad",
        &format!("name = \"<a>, 100% | *b*\\n::warning::\\u0001\"\n{DEMO}"),
        &["play = 'none:30'", "expect = { lives = 4 }"],
    );

    let ran = cli.exits(1, "test --junit out/junit.xml");

    let folder =
        cli.path("").canonicalize().unwrap().file_name().unwrap().to_string_lossy().into_owned();
    let commands: Vec<_> = ran
        .stdout
        .lines()
        .chain(ran.stderr.lines())
        .filter(|line| line.trim_start().starts_with("::"))
        .collect();
    let [annotation] = commands[..] else { panic!("{commands:?}") };
    assert_mentions(
        annotation,
        &[
            &format!(
                "::error file={folder}/bad.scenario.toml,line=5,col=14,title=<a>%2C 100%25 | "
            ),
            "%0A  actual     lives = 3",
        ],
    );
    let junit = cli.text("out/junit.xml");
    assert_mentions(
        &junit,
        &[
            "tests=\"2\"",
            "failures=\"1\"",
            "name=\"&lt;a&gt;, 100% | ",
            "<failure message=\"lives is not as expected\">bad.scenario.toml:5:14",
        ],
    );
    assert!(!junit.contains('\u{1}'));
    assert_mentions(
        &cli.text("summary.md"),
        &[
            "earlier\n### Framestep: 1 passed, 1 failed",
            r"| ❌ | \<a\>\, 100\% \| \*b\*",
            "| ✅ | good |",
        ],
    );
}

#[test]
fn a_mistake_in_a_file_is_an_error_in_junit_and_an_annotation() {
    let cli = on_github();
    write(&cli, "typo", DEMO, &["paly = 'a:1'"]);

    let ran = cli.exits(2, "test --junit junit.xml");

    assert_mentions(&ran.stderr, &["typo.scenario.toml,line=3,col=3,"]);
    assert_mentions(&cli.text("junit.xml"), &["errors=\"1\"", "did you mean `play`?"]);
}

#[test]
fn junit_holds_no_character_that_xml_forbids() {
    let said = tiny::message("@fail a\u{ffff}b\u{fffe}c");
    let cli = Cli::new().with_tiny(tiny::on_tenth_count(&said));
    let head = format!("name = \"n\\uFFFF\\u0000\\u001b\\u000b\"\n{TINY}");
    write(&cli, "odd", &head, &["play = 'none:20'"]);
    cli.exits(1, "test --junit failed.xml");
    write(&cli, "odd", TINY, &["\"k\\uFFFE\\u0008\" = 1"]);
    cli.exits(2, "test --junit mistaken.xml");

    let is_allowed = |c| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..);
    for file in ["failed.xml", "mistaken.xml"] {
        assert_eq!(cli.text(file).chars().find(|&c| !is_allowed(c)), None, "{file}");
    }
    assert_mentions(&cli.text("failed.xml"), &[r"a\u{ffff}b\u{fffe}c"]);
}

#[test]
fn no_text_of_a_users_passes_for_a_command_in_a_ci_log() {
    let cli = maker();
    write(&cli, "a", &format!("name = '::error::a ##[error]b'\n{DEMO}"), &["play = 'a:1'"]);
    write(&cli, "b", "rom = \"x\\n::error::c\"", &["play = 'a:1'"]);

    for (exit, line) in [
        (0, "test a.scenario.toml"),
        (0, "test a.scenario.toml --list"),
        (0, "test a.scenario.toml --json"),
        (2, "test b.scenario.toml"),
        (2, "verify 'x\n  ::error::d'"),
    ] {
        let Ran { stdout, stderr, .. } = cli.exits(exit, line);
        let printed = stdout + &stderr;
        let is_command = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
        assert!(printed.contains("::error::") && !printed.lines().any(is_command), "{printed}");
    }
    assert_eq!(cli.json("test a.scenario.toml")["scenarios"][0]["name"], "::error::a ##[error]b");
}
