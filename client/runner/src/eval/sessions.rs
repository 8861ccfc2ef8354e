//! Making a run's session, and finding it again.

use std::time::Duration;

use framestep_client::{Boot, Client, HasMoment, Reason, Route, RouteItem, Session, Setup, v1};
use framestep_toolkit::{
    error::{is_bad_input, session_has_ended},
    game::{fork_one, import_checkpoint},
};
use framestep_types::{Input, game_seconds};

use super::{Error, Run, error::Result, folder::RunState, plan::Origin};

/// A journal line for every frame, which is the most that an agent can cause, fits in this.
const MOST_BYTES_PER_FRAME: u64 = 1_024;
/// With less, even an agent that takes long steps would fill its recording.
const LEAST_BYTES_PER_FRAME: u64 = 32;

/// A recording that holds the whole budget, or why the daemon allows none.
fn recording_for(run: &Run<'_>, limits: &v1::Limits) -> Result<v1::RecordingOptions> {
    let budget = run.task.rules.frame_budget;
    // One frame to spare, so that it is the budget that ends the run.
    let frames = budget.saturating_add(run.start.origin.initial_frames() + 1);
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
            run.task.place,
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
pub async fn try_out(client: &Client, run: &Run<'_>) -> Result<()> {
    recording_for(run, client.limits().await?)?;
    match create(client, run, None, Duration::ZERO).await {
        Ok(session) => Ok(session.close().await.map(drop)?),
        // The sessions that hold the room may be this evaluation's own, waiting to be resumed.
        Err(Error::Client(error)) if error.reason() == Reason::NoRoom => Ok(()),
        Err(Error::Client(error)) if is_bad_input(&error) => Err(blame(run, error)),
        Err(error) => Err(error),
    }
}

fn blame(run: &Run<'_>, cause: impl std::fmt::Display) -> Error {
    let task = &run.task;
    Error::Invalid(format!(
        "{}: task {:?} from {:?}: {cause}",
        task.place, task.name, run.start.name
    ))
}

async fn create(
    client: &Client,
    run: &Run<'_>,
    recording: Option<v1::RecordingOptions>,
    wait: Duration,
) -> Result<Session> {
    let Run { agent, task, start } = run;
    let labels = [("agent", &agent.name), ("task", &task.name), ("start", &start.name)];
    let options = v1::SessionOptions {
        labels: labels.map(|(key, name)| (key.into(), name.clone())).into(),
        wait_ms: wait.as_millis() as u64,
        recording,
        task: Some(task.rules.clone()),
        freeze: task.freeze.clone(),
        ..Default::default()
    };
    let setup = Setup { options, symbols: task.symbols.clone(), ..Setup::default() };
    match &start.origin {
        Origin::Boot(power_on) => {
            Ok(client.run(power_on.clone().apply(Boot::new(&task.rom).setup(setup))).await?)
        }
        // A fork is made on its checkpoint's node, so each run takes a copy to the node it is placed on.
        Origin::Checkpoint(file) => {
            let fork = async |node: Client| {
                let copy = import_checkpoint(&node, &task.rom, file).await?;
                let forked = match copy.rom_sha256 == task.rom.sha256().to_string() {
                    true => {
                        fork_one(client, &copy.checkpoint_id, &setup).await.map_err(Error::from)
                    }
                    false => Err(blame(run, "the checkpoint is of another ROM")),
                };
                node.delete_checkpoint(&copy.checkpoint_id, false).await?;
                forked
            };
            client.while_placed(fork).await?
        }
    }
}

/// The run's session at the frame it had reached, with no grant left from an earlier attempt.
pub async fn open(client: &Client, run: &Run<'_>, state: &RunState) -> Result<Session> {
    let earlier = match &state.session {
        None => Vec::new(),
        Some(id) => match client.session(id).await {
            Ok(session) => {
                revoke_and_cancel(&session).await?;
                return Ok(session.shared());
            }
            Err(error) if session_has_ended(&error) => {
                inputs_so_far(client, run, &state.recording).await?
            }
            Err(error) => return Err(error.into()),
        },
    };
    let limits = client.limits().await?;
    let wait = Duration::from_secs(limits.wait_seconds);
    let session = create(client, run, Some(recording_for(run, limits)?), wait).await?.shared();
    // The game is deterministic, so the same inputs lead back to the same state, score and budget.
    session
        .play(&Route::from(vec![RouteItem::Step { inputs: earlier, screen_digest: None }]))
        .await?;
    Ok(session)
}

/// What the agent played before its session's lease ran out.
async fn inputs_so_far(client: &Client, run: &Run<'_>, recording: &str) -> Result<Vec<Input>> {
    let entries = client.entries(recording, None).await.map_err(|error| match error.reason() {
        Reason::RecordingNotFound => Error::Invalid(format!(
            "this daemon has neither its session nor its recording; resume on the daemon where it began, \
             or delete {} in the output folder to play it again",
            run.folder()
        )),
        _ => error.into(),
    })?;
    let played =
        entries.iter().skip_while(|entry| entry.op != "task").flat_map(|entry| &entry.inputs);
    let inputs: Result<_, _> = played.map(Input::try_from).collect();
    Ok(inputs.map_err(framestep_client::Error::from)?)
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
