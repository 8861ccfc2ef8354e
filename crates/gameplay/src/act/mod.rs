//! Finds the presses that walk, talk, read or choose in a GB Studio game, by trying them on forks.

mod dialogue;
mod distances;
mod fork;
mod outcome;
mod target;
mod walk;

use fork::{Engine, Fork};
use framestep_api::v1::{self, plan_act_request::Act};
use framestep_gameboy::Machine;
use framestep_monitor::{Monitor, MonitorConfig, Observations, Trigger, WatchSpec};
use framestep_session::{Session, pause};
use framestep_symbols::Symbols;
use framestep_types::Input;
use walk::Errand;

const DEFAULT_FRAMES: u32 = 3_600;
const MAX_FRAMES: u32 = 36_000;
const MAX_TARGET_BYTES: usize = 256;
const MAX_TEXTS: usize = 256;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ActError {
    #[error("{0}")]
    Invalid(String),
    #[error("an act needs the symbols of a GB Studio 3 or 4 build; give its .noi file")]
    NoSymbols,
}

/// Waits on nothing but [`pause`]. The reply's moment is left for the caller to fill in.
pub async fn plan_act(
    session: &Session,
    request: &v1::PlanActRequest,
) -> Result<v1::PlanActResponse, ActError> {
    let (act, max_frames) = check(request)?;
    if session.partner().is_some() {
        let cause = "an act is tried on a copy of one console, so a linked session has none";
        return Err(ActError::Invalid(cause.into()));
    }
    let symbols = session.symbols();
    let (overlay, stage) = symbols.overlay().zip(symbols.stage()).ok_or(ActError::NoSymbols)?;
    let engine = Engine { symbols, overlay, stage, max_frames: max_frames.into() };
    let start = Fork::new(&engine, session.machine().clone());
    let mut said = Vec::new();
    let outcome = match act {
        Act::WalkTo(target) => walk::walk(start, target, Errand::Walk).await,
        Act::TalkTo(target) => walk::walk(start, target, Errand::Talk).await,
        Act::Choose(item) => dialogue::choose(start, item).await,
        Act::Read(_) => {
            said.extend(start.dialogue().map(|_| overlay.words(&start.memory())));
            dialogue::read(start).await
        }
    };
    said.extend(texts(session.machine().clone(), symbols, &outcome.inputs).await);
    said.retain(|words| !words.is_empty());
    Ok(v1::PlanActResponse {
        moment: None,
        inputs: outcome.inputs.into_iter().map(Into::into).collect(),
        succeeded: outcome.succeeded,
        stop: outcome.stop.into(),
        sentence: outcome.sentence,
        said,
    })
}

fn check(request: &v1::PlanActRequest) -> Result<(&Act, u32), ActError> {
    let invalid = |message: String| Err(ActError::Invalid(message));
    match (&request.act, request.max_frames) {
        (None | Some(Act::Read(false)), _) => {
            invalid("name an act: walk_to, talk_to, read or choose".into())
        }
        (Some(Act::WalkTo(text) | Act::TalkTo(text) | Act::Choose(text)), _)
            if text.trim().is_empty() || text.len() > MAX_TARGET_BYTES =>
        {
            invalid(format!("a target or an item is 1 to {MAX_TARGET_BYTES} bytes of text"))
        }
        (Some(act), 0) => Ok((act, DEFAULT_FRAMES)),
        (Some(act), frames @ ..=MAX_FRAMES) => Ok((act, frames)),
        (_, frames) => invalid(format!("an act may last {MAX_FRAMES} frames, not {frames}")),
    }
}

/// Plays the inputs once more, and listens.
async fn texts(
    mut machine: Machine,
    symbols: &std::sync::Arc<Symbols>,
    inputs: &[Input],
) -> Vec<String> {
    let trigger = Trigger::Changes(WatchSpec::DIALOGUE.into());
    let watches =
        vec![WatchSpec { name: WatchSpec::DIALOGUE.into(), trigger, capture: Vec::new() }];
    let mut monitor = Monitor::new(symbols.clone(), &MonitorConfig { watches, playtest: None })
        .expect("symbols that have an overlay can watch its dialogue");
    let mut texts = Vec::new();
    for input in inputs {
        machine.set_buttons(input.buttons);
        for _ in 0..input.frames {
            let mut seen = Observations::default();
            monitor.run_frame(&mut machine, 0, false, &mut [], &mut seen);
            let said = seen.events.into_iter().filter(|event| event.name == WatchSpec::DIALOGUE);
            texts.extend(said.map(|event| event.text).take(MAX_TEXTS - texts.len()));
            pause().await;
        }
    }
    texts
}
