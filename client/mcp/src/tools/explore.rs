//! Letting the daemon play a game unaided, and going to the states that it finds.

use std::{sync::Arc, time::Duration};

use framestep_client::{Boot, Explore as Start, Reason, Setup};
use framestep_toolkit::explore::text::{groups, missed_goals};
use framestep_types::Buttons;

use super::boot::Game;
use crate::{
    arguments::{Pictures, button_list},
    prelude::*,
    server::OpenExploration,
    subject::workspace_sources,
};

const DEFAULT_FRAMES: u32 = 1_000_000;
const DEFAULT_WAIT_SECONDS: u32 = 10;
const LISTED: u32 = 12;
/// A longer route is of no use to a model. A recording holds it.
const SHOWN_ROUTE_BYTES: usize = 2_000;

/// Many clients give up on a call after a minute.
type WaitSeconds = Within<0, 50>;

/// Play unaided in the background, to find crashes, hangs and soft-locks, or a way to goals.
///
/// It starts at power-on of romPath, or else where a session stands. Follow it with
/// emulator_exploration, and go to what it finds with emulator_fork.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Explore {
    /// A .gb or .gbc file in the workspace.
    rom_path: Option<String>,
    /// With romPath. Default: those beside the ROM.
    symbol_paths: Option<Vec<String>>,
    /// How many to search. Default 1000000, unless seconds is given.
    frames: Option<Within<1, { u32::MAX }>>,
    /// How long to search.
    seconds: Option<Within<1, 86_400>>,
    /// The same seed and frames give the same result. Default 0.
    seed: Option<u64>,
    /// Conditions to reach, as in: score >= 300. The search ends when all are reached.
    goals: Option<Vec<String>>,
    /// Conditions whose breaking is a fault, as in: lives <= 5.
    invariants: Option<Vec<String>>,
    /// An expression to make as high as it can.
    maximize: Option<String>,
    /// The only ones to press. Default: all.
    #[serde(default)]
    #[schemars(schema_with = "button_list")]
    buttons: Vec<String>,
    /// How long this call waits for the end. Default 10.
    wait_seconds: Option<WaitSeconds>,
    /// In place of romPath. Default: the newest.
    session: Option<String>,
}

impl Explore {
    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        let server = call.server;
        let buttons = Buttons::from_names(&self.buttons)?;
        let begin = |start: Start| server.client.explore(start.plan(self.plan()).buttons(buttons));
        let (started, game) = match (&self.rom_path, &self.session, &self.symbol_paths) {
            (Some(path), None, symbols) => {
                let rom = server.workspace.input(path)?;
                let game = Game::read(server, &rom, symbols.as_deref(), symbols.is_some())?;
                (begin(start_of(&game)).await, Some(game))
            }
            (None, session, None) => {
                let open = server.usable(session.as_deref())?;
                let game = Game::of(&open);
                let id = open.session.save_checkpoint("").await?.checkpoint_id;
                let start = match &game {
                    Some(game) => start_of(game).checkpoint(&id),
                    None => Start::from_checkpoint(&id),
                };
                let started = begin(start).await;
                // Retention takes a checkpoint that could not be deleted.
                let _ = server.client.delete_checkpoint(&id, false).await;
                (started, game)
            }
            _ => return Err(Problem::invalid("give romPath and any symbolPaths, or else session")),
        };
        let handle = started.map_err(|error| match error.reason() {
            Reason::NoRoom => Problem::from(error).next(
                r#"End one with emulator_exploration {"action":"stop"}, or try again later."#,
            ),
            _ => error.into(),
        })?;
        let mut warnings = handle.warnings().to_vec();
        let files = game.iter().flat_map(Game::files).collect();
        warnings.extend(game.into_iter().flat_map(|game| game.warnings));
        let goals = self.goals.unwrap_or_default();
        let open = Arc::new(OpenExploration { handle, goals, files, shown: Default::default() });
        server.add_exploration(open.clone());
        Ok(report(call, &open, self.wait_seconds, LISTED).await?.warn(warnings))
    }

    fn plan(&self) -> v1::ExplorationPlan {
        let frames = self.frames.map(|frames| frames.0);
        v1::ExplorationPlan {
            frames: frames.or(self.seconds.is_none().then_some(DEFAULT_FRAMES)).map(u64::from),
            time_ms: self.seconds.map(|seconds| u64::from(seconds.0) * 1000),
            seed: self.seed.unwrap_or(0),
            goals: self.goals.clone().unwrap_or_default(),
            invariants: self.invariants.clone().unwrap_or_default(),
            maximize: self.maximize.clone().unwrap_or_default(),
            ..Default::default()
        }
    }
}

fn start_of(game: &Game) -> Start {
    Start::new(Boot::new(&game.rom).setup(game.setup()))
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Status,
    Stop,
}

/// See what an exploration has found, or stop it.
///
/// A stop keeps the findings, and shortens their routes. Give a finding's or a scene's name to
/// emulator_fork as at.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Exploration {
    /// Default status.
    action: Option<Action>,
    /// How long this call waits for the end. Default 10.
    wait_seconds: Option<WaitSeconds>,
    /// The most findings of each sort, and scenes. Default 12.
    limit: Option<Within<1, 512>>,
    /// Default: the newest.
    exploration: Option<String>,
}

impl Exploration {
    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        let open = call.server.exploration(self.exploration.as_deref())?;
        if self.action == Some(Action::Stop) {
            open.handle.stop().await?;
        }
        report(call, &open, self.wait_seconds, or(self.limit, LISTED)).await
    }
}

/// The discoveries by the names that a model knows them by, each with its number in its sort.
fn findings(found: &v1::Discoveries) -> impl Iterator<Item = (String, u32, &v1::Discovery)> {
    groups(found).into_iter().flat_map(|(noun, group)| {
        (1..).zip(group).map(move |(number, one)| (format!("{noun}-{number}"), number, one))
    })
}

async fn report(
    call: &Call<'_>,
    open: &OpenExploration,
    wait: Option<WaitSeconds>,
    limit: u32,
) -> Result<Output> {
    let wait = Duration::from_secs(or(wait, DEFAULT_WAIT_SECONDS).into());
    let status = call.unless_cancelled(open.handle.wait_for(wait)).await?;
    let has_ended = open.handle.has_ended();
    let found = Arc::new(call.unless_cancelled(open.handle.discoveries()).await?);
    *open.shown.lock() = found.clone();

    let sources = workspace_sources(call.server).await;
    let finding = |(name, _, one): (String, u32, &v1::Discovery)| {
        let mut cause = one.cause.clone();
        sources.locate(&mut cause);
        let cause = views::place(cause.as_ref(), &sources);
        json::where_set(fields!(one; name: name, kind, sentence, cause: cause, scene, frames))
    };
    let (shown, omitted): (Vec<_>, Vec<_>) =
        findings(&found).partition(|(_, number, _)| *number <= limit);
    let scenes: Vec<_> = found.scenes.iter().take(limit as usize).map(|it| &it.name).collect();
    let missed: Vec<_> = missed_goals(&found, &open.goals).collect();
    let progress = found.progress.unwrap_or_default();
    let next = if has_ended {
        shown.first().map(|(name, ..)| format!(r#"emulator_fork {{"at":"{name}"}} goes there."#))
    } else {
        Some("It goes on in the background. Call emulator_exploration to wait for more.".into())
    };
    let unless_zero = |count: usize| (count > 0).then_some(count);
    Ok(Output::new(json!({
        "exploration": status.exploration_id,
        "state": hyphenated(status.state()),
        "message": Some(&status.message).filter(|message| !message.is_empty()),
        "frames": progress.frames,
        "maxFrames": status.frames,
        "elapsedMs": status.elapsed_ms,
        "instructions": progress.instructions,
        "findings": shown.into_iter().map(finding).collect::<Value>(),
        "omittedFindings": unless_zero(omitted.len()),
        "goalsNotReached": (!missed.is_empty()).then_some(missed),
        "scenes": scenes,
        "omittedScenes": unless_zero(found.scenes.len() - scenes.len()),
        "states": found.routes.len(),
        "next": next,
    })))
}

/// The inputs from the start to what `name` stands for.
fn route_to(found: &v1::Discoveries, name: &str) -> Option<String> {
    if let Some((_, _, one)) = findings(found).find(|(known, ..)| known == name) {
        return Some(one.route.clone());
    }
    if let Some(scene) = found.scenes.iter().find(|scene| scene.name == name) {
        return Some(scene.route.clone());
    }
    let leg = |number: u32| found.routes.get(number.checked_sub(1)? as usize);
    let last = leg(name.strip_prefix("state-")?.parse().ok()?)?;
    let legs = std::iter::successors(Some(last), |later| leg(later.after)).take(found.routes.len());
    let mut inputs: Vec<_> = legs.map(|leg| &*leg.inputs).collect();
    inputs.reverse();
    Some(inputs.join(" "))
}

/// For `emulator_fork`.
pub(super) async fn fork(
    server: &Server,
    open: &OpenExploration,
    name: &str,
    count: u32,
    setup: &Setup,
) -> Result<Output> {
    let found = open.shown.lock().clone();
    let route = route_to(&found, name).ok_or_else(|| {
        let states = found.routes.len();
        let message = format!("{name:?} is no finding or scene, nor state-1 to state-{states}");
        Problem::invalid(message).next("emulator_exploration names them.")
    })?;
    let mut sessions = Vec::new();
    for _ in 0..count {
        let fork = open.handle.fork_with(&route, setup).await?;
        sessions.push(views::moment(fork.info().moment()));
        server.add(fork, open.files.clone());
    }
    let last = server.session(&None)?;
    let pictures = Pictures::new(None, None, None);
    let seen = last.observe_with(pictures.capture(1)).await?;
    let output = Output::new(json!({
        "sessions": sessions,
        "defaultSession": last.id(),
        "route": (route.len() <= SHOWN_ROUTE_BYTES).then_some(route),
    }));
    Ok(output.pictures(seen.captured(), pictures))
}
