//! Making a run's session, and finding it again.

use std::time::Duration;

use framestep_client::{Boot, Client, HasMoment, Reason, Route, RouteItem, Session, Setup, v1};
use framestep_recording::Line;
use framestep_session::{Action, Claim};
use framestep_toolkit::{
    error::{is_bad_input, session_has_ended},
    game::{PowerOn, fork_one, import_checkpoint},
};
use framestep_types::{Input, game_seconds};

use super::{Error, Run, error::Result, folder::RunState, plan::Game, protocol::Origin};

/// A journal line for every frame, which is the most that an agent can cause, fits in this.
const MOST_BYTES_PER_FRAME: u64 = 1_024;
/// With less, even an agent that takes long steps would fill its recording.
const LEAST_BYTES_PER_FRAME: u64 = 32;

/// A recording that holds the whole budget, or why the daemon allows none.
fn recording_for(run: &Run<'_>, game: &Game, limits: &v1::Limits) -> Result<v1::RecordingOptions> {
    let budget = run.rules.budget();
    // One frame to spare, so that it is the budget that ends the run.
    let frames = budget.saturating_add(Input::total_frames(&run.inputs_before_task()) + 1);
    let needs = [
        ("max_recording_frames", frames, limits.max_recording_frames),
        (
            "max_recording_bytes",
            frames.saturating_mul(LEAST_BYTES_PER_FRAME),
            limits.max_recording_bytes,
        ),
    ];
    if let Some((name, needed, limit)) = needs.into_iter().find(|(_, needed, limit)| needed > limit)
    {
        return Err(Error::Invalid(format!(
            "{}: a budget of {budget} frames ({:.1} game hours) cannot be recorded: it needs {name} of {needed}, \
             and the daemon allows {limit}; lower the budget or raise that limit",
            game.place,
            game_seconds(budget) / 3_600.0,
        )));
    }
    Ok(v1::RecordingOptions {
        name: run.to_string(),
        max_frames: frames,
        max_bytes: (frames * MOST_BYTES_PER_FRAME + limits.recording_bytes)
            .min(limits.max_recording_bytes),
        max_execution_ms: limits.max_recording_seconds * 1_000,
        omit_pictures: true,
        ..Default::default()
    })
}

/// Has the daemon judge a task and start before any agent's time is spent.
pub async fn try_out(client: &Client, run: &Run<'_>, game: &Game) -> Result<()> {
    recording_for(run, game, client.limits().await?)?;
    match create(client, run, game, None, Duration::ZERO).await {
        Ok(session) => Ok(session.close().await.map(drop)?),
        // The sessions that hold the room may be this evaluation's own, waiting to be resumed.
        Err(Error::Client(error)) if error.reason() == Reason::NoRoom => Ok(()),
        Err(Error::Client(error)) if is_bad_input(&error) => Err(blame(run, game, error)),
        Err(error) => Err(error),
    }
}

fn blame(run: &Run<'_>, game: &Game, cause: impl std::fmt::Display) -> Error {
    let (task, start) = (run.rules.name(), &run.start.name);
    Error::Invalid(format!("{}: task {task:?} from {start:?}: {cause}", game.place))
}

async fn create(
    client: &Client,
    run: &Run<'_>,
    game: &Game,
    recording: Option<v1::RecordingOptions>,
    wait: Duration,
) -> Result<Session> {
    let task = run.rules.task.clone();
    let labels = [("agent", run.agent), ("task", &task.name), ("start", &run.start.name)];
    let labels = labels.map(|(key, name)| (key.into(), name.into())).into_iter();
    let options = v1::SessionOptions {
        labels: labels.chain(run.seed.map(|seed| ("seed".into(), seed.to_string()))).collect(),
        wait_ms: wait.as_millis() as u64,
        recording,
        task: Some(v1::Task {
            name: task.name,
            instructions: task.instructions,
            allowed_buttons: framestep_api::buttons_to_wire(task.allowed),
            frame_budget: run.rules.budget(),
            score: task.score.unwrap_or_default(),
            reward: task.reward.unwrap_or_default(),
            done: task.done.unwrap_or_default(),
            allow_describe: task.allow_describe,
        }),
        freeze: run.rules.freeze.clone(),
        start_inputs: run.start_inputs().into_iter().map(Into::into).collect(),
        ..Default::default()
    };
    let setup = Setup { options, symbols: game.symbols.clone(), ..Setup::default() };
    match run.start.origin {
        Origin::PowerOn { model, initial_frames, save, clock_seconds, .. } => {
            let power_on = PowerOn {
                model,
                initial_frames: Some(initial_frames),
                save: save.map(|hash| game.files[&hash].clone()),
                clock_seconds,
                ram_seed: run.ram_seed(),
            };
            Ok(client.run(power_on.apply(Boot::new(&game.rom).setup(setup))).await?)
        }
        // A fork is made on its checkpoint's node, so each run takes a copy to the node it is placed on.
        Origin::Checkpoint(hash) => {
            let fork = async |node: Client| {
                let copy = import_checkpoint(&node, &game.rom, &game.files[&hash]).await?;
                let forked = match copy.rom_sha256 == game.rom.sha256().to_string() {
                    true => {
                        fork_one(client, &copy.checkpoint_id, &setup).await.map_err(Error::from)
                    }
                    false => Err(blame(run, game, "the checkpoint is of another ROM")),
                };
                node.delete_checkpoint(&copy.checkpoint_id, false).await?;
                forked
            };
            client.while_placed(fork).await?
        }
    }
}

/// The run's session at the frame it had reached, with no grant left from an earlier attempt.
pub async fn open(
    client: &Client,
    run: &Run<'_>,
    game: &Game,
    state: &RunState,
) -> Result<Session> {
    let earlier = match &state.session {
        None => Vec::new(),
        Some(id) => match client.session(id).await {
            Ok(session) => {
                revoke_and_cancel(&session).await?;
                return Ok(session.shared());
            }
            Err(error) if session_has_ended(&error) => {
                play_so_far(client, run, &state.recording).await?
            }
            Err(error) => return Err(error.into()),
        },
    };
    let limits = client.limits().await?;
    let wait = Duration::from_secs(limits.wait_seconds);
    let recording = recording_for(run, game, limits)?;
    let session = create(client, run, game, Some(recording), wait).await?.shared();
    // The game is deterministic, so the same inputs lead back to the same state, score and budget.
    for action in earlier {
        match action {
            Action::Step { inputs } => play(&session, inputs).await?,
            Action::Tilt(tilt) => drop(session.tilt(tilt.gravities()).await?),
            Action::Claim(Claim { tokens, cost, note }) => {
                drop(session.claim(tokens, cost, &note).await?)
            }
            _ => {}
        }
    }
    Ok(session)
}

/// Plays until the inputs or the task end.
pub async fn play(session: &Session, inputs: Vec<Input>) -> Result<()> {
    let route = Route::from(vec![RouteItem::Step { inputs, screen_digest: None }]);
    match session.play(&route).await {
        Err(error) if error.reason() != Reason::TaskOver => Err(error.into()),
        _ => Ok(()),
    }
}

/// What the agent did before its session's lease ran out, with steps that follow each other as one.
async fn play_so_far(client: &Client, run: &Run<'_>, recording: &str) -> Result<Vec<Action>> {
    let entries = client.entries(recording, None).await.map_err(|error| match error.reason() {
        Reason::RecordingNotFound => Error::Invalid(format!(
            "this daemon has neither its session nor its recording; resume on the daemon where it began, \
             or delete {} in the output folder to play it again",
            run.folder()
        )),
        _ => error.into(),
    })?;
    let mut actions = Vec::new();
    for entry in entries.iter().skip_while(|entry| entry.op != "task") {
        let line = Line::parse(&entry.json).map_err(Error::Invalid)?;
        match (actions.last_mut(), line.entry.action) {
            (Some(Action::Step { inputs }), Action::Step { inputs: more }) => inputs.extend(more),
            (_, action) => actions.push(action),
        }
    }
    Ok(actions)
}

/// Ends every grant and the step that one may have left running. Gives where the session then stands.
pub async fn revoke_and_cancel(session: &Session) -> Result<v1::Moment> {
    for grant in session.status().await?.grants {
        session.revoke(&grant.grant_id).await?;
    }
    loop {
        session.cancel().await?;
        let status = session.status().await?;
        if !status.busy {
            return Ok(status.moment().clone());
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
