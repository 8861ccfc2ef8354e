//! Making a run's session, and finding it again.

use std::time::Duration;

use framestep_client::{Boot, Client, Console, Reason, Route, RouteItem, Session, Setup, Step, v1};
use framestep_recording::Line;
use framestep_session::{Action, Claim, Entry};
use framestep_toolkit::{
    error::{is_bad_input, session_has_ended},
    game::{PowerOn, fork_one},
    step::next_parts,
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
    let consoles = run.sides().len() as u64;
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
        name: run.name(),
        max_frames: frames,
        max_bytes: (consoles * frames * MOST_BYTES_PER_FRAME + limits.recording_bytes)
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

/// What the daemon sets up on the run's console.
fn console_options(run: &Run<'_>) -> v1::PartnerOptions {
    let task = run.task().clone();
    v1::PartnerOptions {
        task: Some(v1::Task {
            name: task.name,
            instructions: task.instructions,
            allowed_buttons: framestep_api::buttons_to_wire(task.allowed),
            frame_budget: run.rules.budget(),
            score: task.score.unwrap_or_default(),
            reward: task.reward.unwrap_or_default(),
            done: task.done.unwrap_or_default(),
            allow_describe: task.allow_describe,
            silence_ms: task.silence.map_or(0, |silence| silence.limit_ms),
            silence_forfeits: task.silence.is_some_and(|silence| silence.forfeits),
        }),
        freeze: run.rules.freeze.clone(),
        start_inputs: run.start_inputs().into_iter().map(Into::into).collect(),
        ..Default::default()
    }
}

/// `run` is the one on the first console.
async fn create(
    client: &Client,
    run: &Run<'_>,
    game: &Game,
    recording: Option<v1::RecordingOptions>,
    wait: Duration,
) -> Result<Session> {
    let v1::PartnerOptions { task, freeze, start_inputs, .. } = console_options(run);
    let labels = [("agent", run.agent), ("task", run.rules.name()), ("start", &run.start.name)];
    let labels = labels.into_iter().chain(run.against.map(|(rival, _)| ("opponent", rival)));
    let labels = labels.map(|(key, name)| (key.into(), name.into()));
    let options = v1::SessionOptions {
        labels: labels.chain(run.seed.map(|seed| ("seed".into(), seed.to_string()))).collect(),
        wait_ms: wait.as_millis() as u64,
        recording,
        task,
        freeze,
        start_inputs,
        partner: run.rival().as_ref().map(console_options),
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
            let mut boot = power_on.apply(Boot::new(&game.rom));
            if run.against.is_some() {
                boot = boot.clone().link(boot);
            }
            Ok(client.run(boot.setup(setup)).await?)
        }
        // A fork is made on its checkpoint's node, so each run takes a copy to the node it is placed on.
        Origin::Checkpoint(hash) => {
            let fork = async |node: Client| {
                let copy =
                    node.import_checkpoint_with(game.files[&hash].to_vec(), &game.rom).await?;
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
    for entry in &earlier {
        repeat(&session, entry).await?;
    }
    Ok(session)
}

async fn repeat(session: &Session, entry: &Entry) -> Result<()> {
    for (console, own) in Console::BOTH.into_iter().zip(entry.consoles()) {
        let session = session.console(console);
        match (&own.action, &entry.partner) {
            (Action::Step { inputs }, None) => play(&session, inputs.clone()).await?,
            (Action::Step { inputs }, Some(partner)) if console == Console::First => {
                let (inputs, mut done) = ([inputs, partner.action.inputs()], 0);
                let limits = session.client().limits().await?;
                while done < own.action.frames() {
                    let [own, partner] = next_parts(inputs, done, u64::MAX, limits);
                    done += session
                        .step(Step::new(&own[..]).partner(&partner[..]))
                        .await?
                        .advanced_frames;
                }
            }
            (Action::Tilt(tilt), _) => drop(session.tilt(tilt.gravities()).await?),
            (Action::Claim(Claim { tokens, cost, note }), _) => {
                drop(session.claim(*tokens, *cost, note).await?)
            }
            _ => {}
        }
    }
    Ok(())
}

/// Plays until the inputs or the task end.
pub async fn play(session: &Session, inputs: Vec<Input>) -> Result<()> {
    let route = Route::from(vec![RouteItem::Step { inputs, screen_digest: None }]);
    match session.play(&route).await {
        Err(error) if error.reason() != Reason::TaskOver => Err(error.into()),
        _ => Ok(()),
    }
}

/// What the agent did before its session's lease ran out, with one console's steps that follow each other as one.
async fn play_so_far(client: &Client, run: &Run<'_>, recording: &str) -> Result<Vec<Entry>> {
    let entries = client.entries(recording, None).await.map_err(|error| match error.reason() {
        Reason::RecordingNotFound => Error::Invalid(format!(
            "this daemon has neither its session nor its recording; resume on the daemon where it began, \
             or delete {} in the output folder to play it again",
            run.folder()
        )),
        _ => error.into(),
    })?;
    let mut played = Vec::<Entry>::new();
    for entry in entries.iter().skip_while(|entry| entry.op != "task") {
        let entry = Line::parse(&entry.json).map_err(Error::Invalid)?.entry;
        match (played.last_mut().map(|last| &mut last.action), &entry.action) {
            (Some(Action::Step { inputs }), Action::Step { inputs: more })
                if entry.partner.is_none() =>
            {
                inputs.extend(more)
            }
            _ => played.push(entry),
        }
    }
    Ok(played)
}

/// Ends every grant and the step that one may have left running.
pub async fn revoke_and_cancel(session: &Session) -> Result<()> {
    for grant in session.status().await?.grants {
        session.revoke(&grant.grant_id).await?;
    }
    loop {
        session.cancel().await?;
        if !session.status().await?.busy {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
