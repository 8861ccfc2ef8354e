//! Agents that play each other.

use super::*;

const RACE: &str = "[[task]]\nname = 'race'\nlink = true\nbudget = 100\nscore = 'highest(player_x)'
milestone = [{ name = 'seen', when = 'rival_x > 60' }]";
const START: &str = "[[start]]\nname = 'go'\ninputs = 'start:2 none:10'";

fn duel_of(cli: Cli, settings: &str, agents: &[(&str, &str)]) -> Cli {
    let cli = evaluation(cli, &format!("{settings}\n{START}"), agents).with_build(demo::DUEL);
    cli.write("eval.toml", text_of(&cli, "eval.toml").replace("healthy.gb", "duel.gb"));
    cli
}

#[test]
fn every_pair_plays_on_each_side_and_the_ratings_follow_from_the_archives() {
    let walker = format!("{WALK}; {SPEND_THE_REST}");
    let agents = [("sitter", SPEND_THE_REST), ("walker", &walker), ("twin", &walker)];
    let cli = duel_of(Cli::new(), &format!("seeds = 2\n{RACE}\nfreeze = ['coins=0']"), &agents);

    let board = cli.json(EVAL);

    assert_eq!(column(&board, "verified"), [true; 24]);
    assert_eq!(column(&board, "console")[..4], [1, 2, 1, 2]);
    assert_eq!(column(&board, "points")[..8], [0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 0.5, 0.5]);
    let seen = |run: usize| board["runs"][run]["milestones"][0]["frame"].as_u64();
    assert!(seen(0).is_some() && seen(1).is_none());
    let rating = |place: usize| board["standings"][place]["tasks"][0]["rating"].as_f64().unwrap();
    assert!(rating(0) == rating(1) && rating(1) > rating(2) + 300.0, "{board}");
    assert!(board["standings"][0]["tasks"][0]["rating_interval"].is_array());
    assert_eq!(cli.json("leaderboard check out")["result"], "verified");
    let page = cli.text("out/leaderboard.html");
    let won_drew_lost = ["<td>4<td>4<td>0", "<td>0<td>0<td>8"];
    assert_mentions(&page.split_whitespace().collect::<String>(), &won_drew_lost);

    // The other side's archive of the same two agents proves nothing here.
    let archive = |run: usize| format!("out/{}", board["runs"][run]["archive"].as_str().unwrap());
    cli.write(&archive(0), cli.read(&archive(4)));
    assert_mentions(&cli.exits(1, "leaderboard check out").stdout, &["of another run"]);
}

#[test]
fn an_agent_that_leaves_forfeits_if_the_task_says_so() {
    let agents = [("leaver", WALK), ("sitter", SPEND_THE_REST)];
    let cli = duel_of(Cli::new(), &format!("{RACE}\nsilence = '3s'\nforfeit = true"), &agents);

    let board = cli.json(EVAL);

    assert_eq!(column(&board, "points"), [0.0, 1.0, 1.0, 0.0]);
    assert_eq!(column(&board, "status"), ["stalled", "done", "done", "stalled"]);
    assert!(board["runs"][0]["score"].as_f64() > board["runs"][1]["score"].as_f64());
}

#[tokio::test]
async fn two_agents_finish_a_match_across_a_kill_of_the_daemon() {
    let mut daemon = TestDaemon::restartable(ONE_TOKEN).await;
    let script = format!(
        r#"framestep observe "$FRAMESTEP_SESSION" --console $((3 - FRAMESTEP_CONSOLE)) --json >> peeks
        {WALK}; touch "walked-$FRAMESTEP_CONSOLE"
        if [ "$FRAMESTEP_CONSOLE" = 2 ]; then until [ -e restarted ]; do sleep 0.1; done; fi
        framestep step "$FRAMESTEP_SESSION" "$WAY:3600""#
    );
    let agents = [("back", format!("WAY=left; {script}")), ("on", format!("WAY=right; {script}"))];
    let agents = agents.each_ref().map(|(name, script)| (*name, &**script));
    let cli = duel_of(daemon.cli(), &format!("parallel = 1\n{RACE}\nsilence = '10m'"), &agents);
    let running = cli.clone();
    let evaluating = tokio::task::spawn_blocking(move || running.json(EVAL));

    eventually("both have walked", async || {
        ["walked-1", "walked-2"].iter().all(|it| cli.path(it).exists())
    })
    .await;
    daemon.kill();
    daemon.restart().await;
    cli.write("restarted", "");

    let board = evaluating.await.unwrap();
    assert_eq!(column(&board, "points"), [0.0, 1.0, 1.0, 0.0]);
    assert_eq!(column(&board, "frames"), [100; 4]);
    assert_eq!(column(&board, "attempts"), [1; 4]);
    assert_eq!(text_of(&cli, "peeks").matches("permission_denied").count(), 4);
    let replay = cli.json(&format!("verify out/{}", board["runs"][0]["archive"].as_str().unwrap()));
    assert_eq!(replay["partner_task"]["score"], board["runs"][1]["score"]);
}

#[test]
fn what_cannot_be_a_match_is_refused_before_anything_runs() {
    let two = [("a", WALK), ("b", WALK)];
    for (settings, agents, words) in [
        (RACE.to_owned(), &two[..1], "two agents or more"),
        (format!("{TASK}\nforfeit = true"), &two, "need link = true"),
        (format!("{RACE}\nrange = [0, 1]"), &two, "won by the higher score"),
        (format!("{RACE}\npartner = {{ score = 'no_such' }}"), &two, "no_such"),
    ] {
        assert_mentions(&duel_of(Cli::new(), &settings, agents).fails(2, EVAL), &[words]);
    }
}
