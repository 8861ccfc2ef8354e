//! Seeded explorations of the demo's build with hidden bugs.

use std::{collections::VecDeque, sync::Arc};

use framestep_api::v1;
use framestep_demo::{
    Build, HEALTHY, MOVED, SECRETS,
    secrets::{self, CHEAT_CODE, PLANTED, STUCK_IN_TREE, Secret},
};
use framestep_gameboy::{Boot, Rom};
use framestep_session::{Game, Session, complete};
use framestep_symbols::{SymbolFile, Symbols};
use framestep_types::Input;

use crate::{Exploration, Plan, merge};

fn budget(frames: u64, seed: u64) -> v1::ExplorationPlan {
    v1::ExplorationPlan { frames: Some(frames), seed, ..Default::default() }
}

fn begin(
    build: Build,
    plan: &v1::ExplorationPlan,
    earlier: Option<v1::Discoveries>,
) -> Exploration {
    let file = |bytes: &[u8]| SymbolFile { name: build.name.into(), bytes: bytes.into() };
    let symbols = Symbols::parse(&[file(build.noi), file(build.cdb)]).unwrap();
    let game = Game { rom: Arc::new(Rom::new(build.rom.into()).unwrap()), symbols: symbols.into() };
    let boot = Boot::fresh(game.rom.info().default_model());
    let start = Session::boot(&game, boot, Vec::new()).unwrap();
    Exploration::new(Plan::new(game, start, plan).unwrap(), earlier)
}

fn play(mut exploration: Exploration, shrink: bool) -> v1::Discoveries {
    let mut turns = VecDeque::new();
    loop {
        if !exploration.is_searching() {
            exploration.stop(shrink);
        }
        turns.extend(std::iter::from_fn(|| exploration.next_turn()));
        let Some(turn) = turns.pop_front() else { return exploration.discoveries() };
        exploration.accept(complete(turn.play()));
    }
}

fn search(build: Build, plan: &v1::ExplorationPlan) -> v1::Discoveries {
    play(begin(build, plan, None), false)
}

fn search_and_shrink(build: Build, plan: &v1::ExplorationPlan) -> v1::Discoveries {
    play(begin(build, plan, None), true)
}

fn from_title(route: &str) -> Vec<v1::Leg> {
    vec![v1::Leg { after: 0, inputs: format!("none:120 {route}") }]
}

fn discovery_of(found: &v1::Discoveries, secret: Secret) -> Option<&v1::Discovery> {
    let mut all = found.faults.iter().chain(&found.suspicions).chain(&found.slowdowns);
    all.find(|discovery| discovery.kind == secret.kind)
}

fn secrets_in(found: &v1::Discoveries) -> Vec<Secret> {
    PLANTED.iter().copied().filter(|&secret| discovery_of(found, secret).is_some()).collect()
}

#[test]
fn with_no_hint_it_finds_eight_kinds_of_bug_and_names_their_functions() {
    // This seed gets stuck in the tree twice, with different scores.
    let found = search(SECRETS, &budget(420_000, 3));
    let secrets = secrets_in(&found);
    assert!(found.faults.len() >= 8 && secrets.contains(&CHEAT_CODE), "{secrets:?}");
    assert!(secrets.contains(&STUCK_IN_TREE) && found.suspicions.len() == 1);
    for fault in &found.faults {
        let secret = PLANTED.iter().find(|secret| secret.kind == fault.kind).unwrap();
        assert!(secret.kind == "fail" || fault.sentence.contains(secret.function), "{fault:?}");
        assert_eq!(found.faults.iter().filter(|other| other.kind == fault.kind).count(), 1);
    }
}

#[test]
fn random_play_misses_what_a_tenth_of_its_budget_finds_with_guidance() {
    let guided = secrets_in(&search(SECRETS, &budget(60_000, 2)));
    let strategy = v1::Strategy::Random.into();
    let random =
        secrets_in(&search(SECRETS, &v1::ExplorationPlan { strategy, ..budget(600_000, 2) }));
    assert!(guided.iter().any(|secret| !random.contains(secret)), "{guided:?} {random:?}");
    assert!(!random.is_empty() && !random.contains(&CHEAT_CODE));
}

#[test]
fn each_planted_bug_is_told_as_its_kind_once_a_route_leads_to_it() {
    // Only play can show that a game is stuck.
    for &secret in PLANTED.iter().filter(|&&secret| secret != STUCK_IN_TREE) {
        let wait = if secret.stops_the_game() { " none:600" } else { "" };
        let routes = from_title(&(secret.route() + wait));
        let invariants = vec![secrets::INVARIANT.into()];
        let plan = v1::ExplorationPlan { routes, invariants, ..budget(1, 1) };
        let found = search_and_shrink(SECRETS, &plan);
        let discovery = discovery_of(&found, secret).unwrap_or_else(|| panic!("{secret:?}"));
        let is_named = discovery.sentence.contains(secret.function);
        assert!(is_named || secret.kind == "fail", "{}", discovery.sentence);
    }
}

#[test]
fn a_sound_game_has_no_fault_and_no_suspicion() {
    let invariants = vec![secrets::INVARIANT.into()];
    let found =
        search_and_shrink(HEALTHY, &v1::ExplorationPlan { invariants, ..budget(150_000, 1) });
    assert_eq!((found.faults, found.suspicions, found.slowdowns), (vec![], vec![], vec![]));
}

#[test]
fn shrinking_leaves_the_presses_that_matter() {
    let detour = "start:2 left:20 none:200 b:4 none:9 left:9 none:70";
    let routes = from_title(&CHEAT_CODE.route().replacen("start:2", detour, 1));
    let found = search_and_shrink(SECRETS, &v1::ExplorationPlan { routes, ..budget(1, 1) });
    let crash = discovery_of(&found, CHEAT_CODE).unwrap();
    assert!(crash.frames < 60 && crash.unshrunk_frames > Some(400), "{}", crash.route);

    let routes = vec![v1::Leg { after: 0, inputs: crash.route.clone() }];
    let again = search(SECRETS, &v1::ExplorationPlan { routes, ..budget(1, 1) });
    assert_eq!(discovery_of(&again, CHEAT_CODE).unwrap().key, crash.key);
}

#[test]
fn a_goal_ends_the_search_and_a_number_is_climbed() {
    let goals = vec!["score >= 50".into()];
    let found = search(HEALTHY, &v1::ExplorationPlan { goals, ..budget(500_000, 1) });
    assert_eq!(found.goals.len(), 1);
    assert!(found.progress.unwrap().frames < 100_000);

    let best = |strategy: v1::Strategy| {
        let (maximize, strategy) = ("score".into(), strategy.into());
        let plan = v1::ExplorationPlan { maximize, strategy, ..budget(60_000, 1) };
        search(HEALTHY, &plan).best.unwrap().value
    };
    assert!(best(v1::Strategy::Guided) > best(v1::Strategy::Random));
}

#[test]
fn only_the_allowed_buttons_are_pressed() {
    let buttons = vec![v1::Button::Start.into(), v1::Button::Right.into()];
    let found = search(HEALTHY, &v1::ExplorationPlan { buttons, ..budget(20_000, 1) });
    let inputs = found.routes.iter().flat_map(|leg| Input::parse_list(&leg.inputs).unwrap());
    let pressed = inputs.fold(0, |bits, input| bits | input.buttons.bits());
    assert_eq!(pressed, Input::parse_list("start+right:1").unwrap()[0].buttons.bits());
}

#[test]
fn routes_bring_back_the_coverage_even_on_a_rebuilt_game() {
    let instructions = |found: &v1::Discoveries| found.progress.unwrap().instructions;
    let first = search(HEALTHY, &budget(60_000, 1));
    let replay = v1::ExplorationPlan { routes: first.routes.clone(), ..budget(1, 2) };
    assert_eq!(search(HEALTHY, &replay).coverage, first.coverage);
    assert!(100 * instructions(&search(MOVED, &replay)) > 95 * instructions(&first));
}

#[test]
fn a_resumed_search_keeps_its_findings_and_spends_only_the_rest_of_its_budget() {
    let first = search(SECRETS, &budget(30_000, 2));
    let resumed = play(begin(SECRETS, &budget(40_000, 2), Some(first.clone())), false);
    assert_eq!(resumed.progress.unwrap().frames, 40_000);
    assert!(!first.faults.is_empty());
    assert!(secrets_in(&first).iter().all(|secret| secrets_in(&resumed).contains(secret)));

    let twice = merge(vec![first.clone(), first.clone()]).unwrap();
    assert_eq!((twice.faults.len(), twice.coverage), (first.faults.len(), first.coverage));
}
