use super::*;

const DUEL: &str = "rom = 'duel.gb'\nlink = 'duel.gb'";
const START: &str = "play = 'none:120 start:2 none:10'";

#[test]
fn steps_play_and_check_either_console_and_a_set_up_holds_both() {
    let cli = Cli::new().with_build(demo::DUEL);
    let setup = [START, "play = 'right:20', partner = 'right:60'"];
    cli.write("race.setup.toml", text(DUEL, &setup));
    let steps = [
        "expect_event = 'start', data = { host = 0 }, console = 2",
        "expect_event = 'start', data = { host = 0 }, count = 0",
        "poke = { player_x = 30 }, console = 2",
        "wait = 'rival_x == 30', within = 20",
        "wait = 'rival_x > 70', console = 2, partner = 'right:60'",
    ];
    write(&cli, "race", "setup = 'race.setup.toml'", &steps);

    assert_eq!(cli.json("test")["passed"], 1);
}

#[test]
fn a_failure_names_its_console_and_a_crash_of_the_other_fails_the_step() {
    let cli = Cli::new().with_build(demo::DUEL).with_tiny(tiny::on_tenth_count(&[0xDD]));
    write(&cli, "wrong", DUEL, &[START, "expect = { is_host = 1 }, console = 2"]);
    write(&cli, "crash", "rom = 'duel.gb'\nlink = 'tiny.gb'", &[START]);

    let failures = failures(&cli);

    assert_mentions(&failures["wrong"].to_string(), &["is_host", r#""console":"2""#]);
    assert_mentions(&failures["crash"].to_string(), &["undefined opcode DD", r#""console":"2""#]);
}

#[test]
fn a_console_or_a_partner_needs_a_link() {
    let cli = maker();
    write(&cli, "alone", DEMO, &["play = 'a:1', partner = 'b:1'", "reboot = true, console = 2"]);

    assert_eq!(cli.exits(2, "test --json").stdout.matches("add `link`").count(), 2);
}
