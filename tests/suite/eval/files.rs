//! What is read from the evaluation file, and what is written of it.

use super::*;

#[test]
fn a_mistake_is_reported_at_its_line_before_any_agent_runs() {
    for (wrong, right, mentions) in [
        ("score = 'playr_x'", "score = 'player_x'", ["eval.toml:3:", "player_x"]),
        ("budgets = 100", "budget = 100", ["eval.toml:5:", "budgets"]),
        ("budget = 0", "budget = 100", ["eval.toml:5:", "1 or more frames"]),
        ("budget = '100'", "budget = 100", ["eval.toml:5:", "100 without quotes"]),
        ("parallel = '4'\n[[task]]", "[[task]]", ["eval.toml:2:", "4 without quotes"]),
        ("budget =\u{a0}100", "budget = 100", ["eval.toml:5:", "no-break space"]),
        ("```toml\n[[task]]", "[[task]]", ["eval.toml:2:", "Markdown fence"]),
        ("budget = '200h'", "budget = 100", ["eval.toml:3:", "max_recording_frames"]),
        ("budget = 9\nbuttons = ['jump']", "budget = 100", ["eval.toml:6:", "jump"]),
        ("budget = 9\nrom = 'absent.gb'", "budget = 100", ["eval.toml:6:", "absent.gb"]),
        (
            "score = 'lives'\n[[start]]\nname = 's'\ncheckpoint = 'eager.sh'",
            "score = 'player_x'",
            ["eval.toml:3:", "checkpoint"],
        ),
        ("seeds = 0\n[[task]]", "[[task]]", ["eval.toml:2:", "from 1 to 1000"]),
        ("budget = 9\nrange = [5, 5]", "budget = 100", ["eval.toml:3:", "a range is"]),
        ("budget = 9\nsees = 'sound'", "budget = 100", ["eval.toml:6:", "pixels"]),
        (
            "budget = 9\nmilestone = [{ name = 'm', when = 'livs' }]",
            "budget = 100",
            ["eval.toml:6:", "lives"],
        ),
        (
            "budget = 9\nstart = [{ name = 's', inputs = 'jump:2' }]",
            "budget = 100",
            ["eval.toml:6:", "jump"],
        ),
        (
            "budget = 9\nstart = [{ name = 's', random_ram = true }]",
            "budget = 100",
            ["eval.toml:6:", "`seeds`"],
        ),
        ("budget = 9\nrequire_done = true", "budget = 100", ["eval.toml:6:", "needs a `done`"]),
        (
            "score = 'lives'\n[[start]]\nname = 's'\nsave = 'empty.sav'",
            "score = 'player_x'",
            ["eval.toml:9:", "the save is empty"],
        ),
        (
            "score = 'lives'\n[[agent]]\nname = 'eager'\ncommand = 'true'",
            "score = 'player_x'",
            ["eval.toml:11:", "another agent"],
        ),
    ] {
        let cli = evaluation(Cli::new(), &TASK.replace(right, wrong), &[("eager", "touch ran")]);
        cli.write("empty.sav", "");

        assert_mentions(&cli.fails(2, EVAL), &mentions);
        assert!(!cli.path("ran").exists());
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same_and_names_stay_text() {
    let task =
        TASK.replace("'walk'", "'../<b>|x'").replace("'Walk right.'", "'''\n<script>\n[a](b)'''");
    let cli = evaluation(Cli::new(), &task, &[("plain", WALK)]);
    let unix = cli.json(EVAL);
    cli.write("eval.toml", format!("\u{feff}{}", text_of(&cli, "eval.toml").replace('\n', "\r\n")));

    assert_eq!(cli.json(EVAL), unix);

    assert!(!unix["runs"][0]["archive"].as_str().unwrap().contains(".."));
    let html = text_of(&cli, "out/leaderboard.html");
    assert!(html.contains("&lt;script&gt;") && !html.contains("<script>") && !html.contains("<b>"));
    assert_mentions(
        &text_of(&cli, "out/leaderboard.md"),
        &[r"../\<b\>\|x", r"\<script\> \[a\](b)"],
    );
}

#[tokio::test]
async fn a_recording_is_sized_from_the_budget_and_not_from_the_daemons_default() {
    let daemon = TestDaemon::with_config("[limits]\nrecording_frames = 150").await;
    let cli = evaluation(daemon.cli(), &TASK.replace("100", "'10h'"), &[("brief", SPEND_THE_REST)]);

    let board = cli.json(EVAL);

    assert_eq!(
        (&board["tasks"][0]["frame_budget"], &board["runs"][0]["frames"]),
        (&json!(2_150_190), &json!(3_600))
    );
}
