//! Places, from made-up runs and from real play.

use std::sync::Arc;

use framestep_demo::HEALTHY;
use framestep_gameboy::{Boot, Rom};
use framestep_session::{Game, Session, TaskSpec};
use framestep_symbols::{Expression, SymbolFile, Symbols};
use framestep_types::{Buttons, Input};

use super::{
    Row, Standing, Status,
    baseline::random_inputs,
    protocol::{Protocol, Rules, Sees},
    standings::standings,
};

/// Each task is its name, and whether it requires `done`.
fn rank(agents: &[&str], tasks: &[(&str, bool)], seeds: u32, runs: &[Row]) -> Vec<Standing> {
    let rules = |&(name, require_done): &(&str, bool)| Rules {
        task: TaskSpec {
            name: name.into(),
            instructions: String::new(),
            allowed: Buttons::ALL,
            frame_budget: None,
            score: None,
            reward: None,
            done: None,
            allow_describe: false,
            silence: None,
        },
        partner: None,
        rom: Default::default(),
        symbols: Default::default(),
        freeze: Vec::new(),
        sees: Sees::Pixels,
        time_limit_seconds: 1.0,
        require_done,
        range: None,
        milestones: Vec::new(),
        starts: Vec::new(),
    };
    let protocol = Protocol {
        agents: agents.iter().map(ToString::to_string).collect(),
        seeds: (1..=seeds).collect(),
        tasks: tasks.iter().map(rules).collect(),
    };
    standings(&protocol, runs).0
}

fn seeded(agent: &str, task: &str, seed: u32, score: f64) -> Row {
    let (agent, task) = (agent.into(), task.into());
    Row { agent, task, seed: Some(seed), score: Some(score), verified: true, ..Row::default() }
}

#[test]
fn agents_are_placed_by_mean_place_and_an_unverified_run_gives_none() {
    let row = |(agent, task, score, verified): (&str, &str, f64, bool)| Row {
        agent: agent.into(),
        task: task.into(),
        score: Some(score),
        verified,
        ..Row::default()
    };
    let runs = [
        ("cheat", "big", 9e9, false),
        ("cheat", "small", 0.0, true),
        ("last", "big", 10.0, true),
        ("last", "small", 1.0, true),
        ("even", "big", 500.0, true),
        ("even", "big", 700.0, true),
        ("even", "small", 3.0, true),
        ("spiky", "big", 9000.0, true),
        ("spiky", "small", 2.0, true),
    ];
    let standings = rank(
        &["cheat", "last", "even", "spiky"],
        &[("big", false), ("small", false)],
        0,
        &runs.map(row),
    );

    let places: Vec<_> =
        standings.iter().map(|standing| (&*standing.agent, standing.place)).collect();
    assert_eq!(places, [("even", Some(1)), ("spiky", Some(1)), ("last", Some(3)), ("cheat", None)]);
    assert_eq!(standings[0].tasks[0].mean_score, Some(600.0));
}

#[test]
fn where_done_is_required_no_score_makes_up_for_a_run_without_it() {
    let row = |(agent, score, status): (&str, f64, Status)| Row {
        agent: agent.into(),
        task: "race".into(),
        score: Some(score),
        status,
        verified: true,
        ..Row::default()
    };
    let runs = [
        ("quitter", 0.0, Status::Exited),
        ("quitter", 0.0, Status::Exited),
        ("trier", -900.0, Status::BudgetSpent),
        ("trier", -900.0, Status::BudgetSpent),
        ("half-quitter", -200.0, Status::Done),
        ("half-quitter", 0.0, Status::Exited),
        ("half-trier", -100.0, Status::Done),
        ("half-trier", -900.0, Status::BudgetSpent),
        ("slow", -800.0, Status::Done),
        ("slow", -700.0, Status::Done),
    ];
    let agents = ["quitter", "trier", "half-quitter", "half-trier", "slow"];

    let standings = rank(&agents, &[("race", true)], 0, &runs.map(row));

    let shown = standings.iter().map(|at| (at.place.unwrap(), &*at.agent, &*at.tasks[0].figure));
    assert_eq!(
        shown.collect::<Vec<_>>(),
        [
            (1, "slow", "-750"),
            (2, "half-trier", "-100 (1 of 2 done)"),
            (3, "half-quitter", "-200 (1 of 2 done)"),
            (4, "quitter", "not done"),
            (4, "trier", "not done"),
        ]
    );
}

#[test]
fn a_small_lead_on_every_seed_counts_and_a_large_one_on_half_of_them_does_not() {
    let mut runs = Vec::new();
    for seed in 1..=10 {
        let luck = f64::from(seed * 100);
        runs.push(seeded("base", "t", seed, luck));
        runs.push(seeded("steady", "t", seed, luck + 1.0));
        runs.push(seeded("wild", "t", seed, luck + if seed % 2 == 0 { 90.0 } else { -70.0 }));
        runs.push(Row { verified: seed > 1, ..seeded("doubted", "t", seed, 1e6) });
    }

    let standings = rank(&["doubted", "base", "steady", "wild"], &[("t", false)], 10, &runs);

    let shown =
        standings.iter().map(|it| (&*it.agent, it.tasks[0].place, it.tasks[0].tied_with.len()));
    assert_eq!(
        shown.collect::<Vec<_>>(),
        [("wild", Some(1), 2), ("steady", Some(1), 1), ("base", Some(2), 1), ("doubted", None, 0)]
    );
    let [low, high] = standings[2].tasks[0].interval.unwrap();
    assert!((350.0..400.0).contains(&low) && (700.0..750.0).contains(&high), "{low} {high}");
}

#[test]
fn with_seeds_leaving_still_wins_no_race() {
    let done = |seed| Row { status: Status::Done, ..seeded("runner", "race", seed, -500.0) };
    let runs: Vec<_> =
        (1..=6).flat_map(|seed| [seeded("quitter", "race", seed, 0.0), done(seed)]).collect();

    let standings = rank(&["quitter", "runner"], &[("race", true)], 6, &runs);

    let shown: Vec<_> = standings.iter().map(|it| (&*it.agent, it.place, it.iqm)).collect();
    assert_eq!(shown, [("runner", Some(1), Some(0.5)), ("quitter", Some(2), Some(0.0))]);
}

/// The copies draw their own random numbers. With the same ones they would tie on every seed.
#[test]
fn copies_of_a_random_agent_seldom_differ_and_a_better_one_is_found() {
    const SEEDS: u32 = 10;
    let file = |bytes: &[u8]| SymbolFile { name: HEALTHY.name.into(), bytes: bytes.into() };
    let symbols = Symbols::parse(&[file(HEALTHY.noi), file(HEALTHY.cdb)]).unwrap();
    let score = Expression::parse("highest(player_x)", &symbols).unwrap();
    let game =
        Game { rom: Arc::new(Rom::new(HEALTHY.rom.into()).unwrap()), symbols: symbols.into() };
    let boot = Session::boot(&game, Boot::fresh(game.rom.info().default_model()), Vec::new());
    let start = boot.unwrap().scout(&[score]);
    let play = |agent: &str, buttons: &str, trial: u32, seed: u32| {
        let mut scout = start.clone();
        let inputs =
            random_inputs(&format!("{agent} {trial} {seed}"), buttons.parse().unwrap(), 300);
        for input in [Input::parse_list("none:30 start:2").unwrap(), inputs].concat() {
            (0..input.frames).for_each(|_| drop(scout.play(input.buttons, false, None)));
        }
        seeded(agent, "far", seed, scout.conditions()[0].value().as_f64())
    };

    let (mut copies_differ, mut better_is_found) = (0, 0);
    for trial in 0..100 {
        let [one, copy, better] =
            [("one", "left+right+a"), ("copy", "left+right+a"), ("better", "right+a")].map(
                |(agent, buttons)| {
                    (1..=SEEDS).map(|seed| play(agent, buttons, trial, seed)).collect::<Vec<_>>()
                },
            );
        let against_one = |other: &[Row]| {
            rank(&["one", &other[0].agent], &[("far", false)], SEEDS, &[&one, other].concat())
        };
        copies_differ += u32::from(against_one(&copy)[0].tied_with.is_empty());
        let standings = against_one(&better);
        better_is_found +=
            u32::from(standings[0].agent == "better" && standings[1].place == Some(2));
    }

    assert_eq!((copies_differ, better_is_found), (5, 100));
}
