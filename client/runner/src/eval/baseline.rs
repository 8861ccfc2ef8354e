//! The agents that come with an evaluation: chance, and a search that may rehearse.

use std::collections::VecDeque;

use framestep_client::{Session, SymbolFile, v1};
use framestep_explorer::{Exploration, Plan};
use framestep_session::{Saved, complete};
use framestep_toolkit::game::cartridge;
use framestep_types::{Button, Buttons, ContentHash, Input};
use tokio::task::spawn_blocking;

use super::{Error, Run, error::Result, file::Baseline, plan::Game, sessions};
use crate::task_result;

/// The explorer searches for this many times the task's budget.
const SEARCH_BUDGETS: u64 = 50;
/// Below any real score.
const NO_SCORE: f64 = -1e300;

/// Plays what is left of the budget.
pub async fn play(
    baseline: Baseline,
    run: &Run<'_>,
    game: &Game,
    session: &Session,
    frames: u64,
) -> Result<()> {
    let inputs = match baseline {
        Baseline::Random => random_inputs(&run.to_string(), run.rules.task.allowed, frames),
        Baseline::Explorer => best_route(run, game, session, frames).await?,
    };
    if run.against.is_none() {
        return sessions::play(session, inputs).await;
    }
    // Only a grant's steps wait for the rival's.
    let player = session.client().with_grant(session.grant(v1::Right::Play).await?.token);
    sessions::play(&player.granted_session().await?, inputs).await
}

/// A direction or none, and another button or none, for 4 to 24 frames. Then nothing for two, since
/// many games act only on a new press.
pub fn random_inputs(seed: &str, allowed: Buttons, frames: u64) -> Vec<Input> {
    let seed = ContentHash::of(seed.as_bytes()).0.first_chunk().copied().unwrap_or_default();
    let mut random = fastrand::Rng::with_seed(u64::from_le_bytes(seed));
    let is_direction =
        |it: &Button| matches!(it, Button::Up | Button::Down | Button::Left | Button::Right);
    let groups: [Vec<_>; 2] = allowed.iter().partition(is_direction).into();
    let (mut inputs, mut so_far) = (Vec::new(), 0);
    while so_far < frames {
        let pick = |group: &Vec<_>| group.get(random.u32(..=group.len() as u32) as usize).copied();
        let buttons = groups.iter().filter_map(pick).collect();
        let press = [
            Input { buttons, frames: random.u32(4..=24) },
            Input { buttons: Buttons::NONE, frames: 2 },
        ];
        so_far += Input::total_frames(&press);
        inputs.extend(press);
    }
    Input::window(&inputs, 0, frames)
}

async fn best_route(
    run: &Run<'_>,
    game: &Game,
    session: &Session,
    frames: u64,
) -> Result<Vec<Input>> {
    let client = session.client();
    let checkpoint = session.save_checkpoint("").await?.checkpoint_id;
    let file = client.export_checkpoint(&checkpoint).await?;
    client.delete_checkpoint(&checkpoint, false).await?;
    let refused =
        |cause: Box<dyn std::error::Error>| Error::Invalid(format!("the explorer: {cause}"));
    let mut exploration = Exploration::new(plan(run, game, file, frames).map_err(refused)?, None);
    // A turn at a time, so that an interruption need not wait for the search.
    let mut turns = VecDeque::new();
    loop {
        if !exploration.is_searching() {
            exploration.stop(false);
        }
        turns.extend(std::iter::from_fn(|| exploration.next_turn()));
        let Some(turn) = turns.pop_front() else { break };
        exploration.accept(task_result(spawn_blocking(|| complete(turn.play()))).await);
    }
    let best = exploration.discoveries().best.filter(|best| best.value > NO_SCORE);
    Ok(best.and_then(|best| Input::parse_list(&best.route).ok()).unwrap_or_default())
}

fn plan(
    run: &Run<'_>,
    game: &Game,
    state: Vec<u8>,
    frames: u64,
) -> Result<Plan, Box<dyn std::error::Error>> {
    let (rom, symbols) = (cartridge(&game.rom)?, SymbolFile::parse_all(&game.symbols)?.into());
    let start = framestep_session::Session::fork(&Saved::load(state, &rom)?, &symbols, Vec::new())?;
    let task = &run.rules.task;
    let [score, done] = [&task.score, &task.done].map(|text| text.as_deref().unwrap_or("0"));
    // The search knows no task, so a score counts only as it stood when the run would have ended.
    let is_in_time = format!("frames() <= {frames} && total(ever({done})) <= 1");
    let counts =
        if run.rules.require_done { format!("{is_in_time} && ({done})") } else { is_in_time };
    let plan = v1::ExplorationPlan {
        frames: Some(frames.saturating_mul(SEARCH_BUDGETS)),
        seed: run.seed.unwrap_or(0).into(),
        maximize: format!("highest(if({counts}, {score}, {NO_SCORE:e}))"),
        buttons: framestep_api::buttons_to_wire(task.allowed),
        ..Default::default()
    };
    Ok(Plan::new(framestep_session::Game { rom, symbols }, start, &plan)?)
}
