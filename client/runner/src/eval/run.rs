//! One run, or the two of a match, from wherever it stands to its rows: open, play, seal, prove.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs::{self, File},
    pin::pin,
    time::Duration,
};

use framestep_client::{Client, HasCaptured, HasMoment, Session, env, v1, write_atomically};
use framestep_toolkit::{step::last_picture, text::joined};
use futures::future::join_all;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{
    Evaluation, Folder, Row, Run, Status,
    agent::Process,
    baseline,
    error::Result,
    evidence,
    folder::{LOG, PICTURE, RunState, failed},
    plan::Agent,
    protocol::Sees,
    row::Ending,
    sessions,
};

const LOOK_INTERVAL: Duration = Duration::from_millis(250);
/// A kill gives an agent back at most this much of its time.
const SAVE_INTERVAL: Duration = Duration::from_secs(2);
/// For an agent to leave by itself once its task is over.
const EXIT_GRACE: Duration = Duration::from_secs(2);

/// Hears how an evaluation goes.
pub trait Observer {
    /// An agent is about to play.
    fn playing(&self, run: &Run<'_>, session: &Session, resumed: bool);
    /// The agent has gone, and the session is about to be closed.
    fn played(&self, session: &Session, status: Status) -> impl Future<Output = ()>;
    /// The run is proved, or could not be finished.
    fn settled(&self, row: &Row);
}

pub struct Context<'a, O> {
    pub evaluation: &'a Evaluation,
    pub folder: &'a Folder,
    pub client: &'a Client,
    pub observer: &'a O,
    pub stopping: &'a CancellationToken,
}

/// Some clients start an MCP server without the variables, and it then plays on a daemon of its own.
const NEVER_STEPPED: &str =
    "it never stepped: check that FRAMESTEP_ADDR and FRAMESTEP_GRANT reach whatever plays";

/// How the daemon's rules ended the run, if they have.
fn ending_by_rules(session: &v1::Session) -> Option<Ending> {
    let task = session.moment().task?;
    let is_locked = |session: &v1::Session| session.moment().lock.is_some();
    let status = if task.done {
        Status::Done
    } else if task.frames_used >= task.frame_budget {
        Status::BudgetSpent
    } else if is_locked(session) || session.partner.as_deref().is_some_and(is_locked) {
        Status::CpuLocked
    } else {
        return None;
    };
    Some(Ending::new(status, ""))
}

/// The session as the run's agent has it.
fn console_of(session: &Session, run: &Run<'_>) -> Session {
    run.against.map_or_else(|| session.clone(), |(_, console)| session.console(console))
}

fn frames_left(moment: &v1::Moment) -> u64 {
    moment.task.map_or(0, |task| task.frame_budget - task.frames_used)
}

impl<O: Observer> Context<'_, O> {
    /// Trouble with the daemon or the disk leaves the runs unfinished, for the next attempt.
    /// `sides` share one session.
    pub async fn settle(&self, mut sides: Vec<(Run<'_>, RunState)>) -> Vec<Row> {
        let is_new = sides.iter().any(|(_, state)| state.row.is_none());
        let finished = self.finish(&mut sides).await;
        let unfinished = |cause: &str| {
            let ending = Ending::new(Status::Unfinished, cause);
            sides.iter().map(|(run, state)| state.to_row(run, ending.clone())).collect()
        };
        let rows: Vec<_> = match finished {
            Ok(Some(rows)) => rows,
            Ok(None) => return unfinished("interrupted"),
            Err(error) => unfinished(&error.to_string()),
        };
        rows.iter()
            .filter(|row| is_new || !row.verified)
            .for_each(|row| self.observer.settled(row));
        rows
    }

    /// `None` when it is interrupted.
    async fn finish(&self, sides: &mut [(Run<'_>, RunState)]) -> Result<Option<Vec<Row>>> {
        let is_new = sides.iter().any(|(_, state)| state.row.is_none());
        if sides.iter().any(|(_, state)| state.row.is_none() && state.ending.is_none()) {
            self.play(sides).await?;
        }
        let mut rows = Vec::new();
        for (run, state) in &mut *sides {
            let proved = self.stopping.run_until_cancelled(self.prove(run, state)).await;
            let Some(row) = proved.transpose()?.flatten() else { return Ok(None) };
            rows.push(row);
        }
        if is_new && rows.iter().all(|row| row.verified) {
            // The archive is the evidence now. Retention takes a recording that could not be deleted.
            let _ = self.client.delete_recording(&sides[0].1.recording, false).await;
        }
        Ok(Some(rows))
    }

    /// `None` for a run that has not ended.
    async fn prove(&self, run: &Run<'_>, state: &mut RunState) -> Result<Option<Row>> {
        let results = self.folder.path();
        if let Some(noted) = &state.row {
            let ending = Ending::new(noted.status, &noted.detail);
            let noted = Row { chain_head: noted.chain_head.clone(), ..state.to_row(run, ending) };
            return Ok(Some(
                evidence::replay(results, run, &noted, self.evaluation.cartridges(run)).await.0,
            ));
        }
        let Some(ending) = state.ending.clone() else { return Ok(None) };
        state.row =
            Some(evidence::prove(self.client, self.evaluation, results, run, state, ending).await?);
        self.folder.save(run, state).await?;
        Ok(state.row.clone())
    }

    /// Sets each state's ending, unless it is interrupted.
    async fn play(&self, sides: &mut [(Run<'_>, RunState)]) -> Result<()> {
        let (host, state) = &sides[0];
        let opening = sessions::open(self.client, host, self.evaluation.game(host), state);
        let Some(session) = self.stopping.run_until_cancelled(opening).await.transpose()? else {
            return Ok(());
        };
        let playing = sides
            .iter_mut()
            .map(|(run, state)| self.play_side(run, console_of(&session, run), state));
        let endings = join_all(playing).await.into_iter().collect::<Result<Option<Vec<_>>>>()?;
        let Some(endings) = endings else { return Ok(()) };
        sessions::revoke_and_cancel(&session).await?;
        for ((run, state), ending) in sides.iter_mut().zip(endings) {
            let session = console_of(&session, run);
            let last = session.status().await?;
            // An agent that fails because its task is over has not failed.
            let mut ending = ending_by_rules(&last).unwrap_or(ending);
            let is_program = matches!(self.evaluation.agents[run.agent], Agent::Program { .. });
            if is_program && last.moment().task.is_some_and(|it| it.frames_used == 0) {
                ending.detail = joined([ending.detail, NEVER_STEPPED.into()], "; ");
            }
            if let Some(picture) = last_picture(session.observe().await?.captured()) {
                write_atomically(self.folder.file(run, PICTURE), picture)?;
            }
            self.observer.played(&session, ending.status).await;
            state.ending = Some(ending);
            self.folder.save(run, state).await?;
        }
        Ok(())
    }

    /// Lets one agent play, and says why it stopped. `None` when it is interrupted.
    async fn play_side(
        &self,
        run: &Run<'_>,
        session: Session,
        state: &mut RunState,
    ) -> Result<Option<Ending>> {
        let status = session.status().await?;
        let moment = status.moment();
        state.session = Some(session.id().into());
        state.recording = moment.recording_id.clone();
        self.observer.playing(run, &session, state.attempts > 0);
        match (ending_by_rules(&status), &self.evaluation.agents[run.agent]) {
            (Some(ending), _) => Ok(Some(ending)),
            (None, Agent::Program { command, env }) => {
                self.attempt(run, command, env, &session, moment, state).await
            }
            (None, &Agent::Baseline(kind)) => {
                state.attempts += 1;
                self.folder.save(run, state).await?;
                let (game, began) = (self.evaluation.game(run), Instant::now());
                let playing = baseline::play(kind, run, game, &session, frames_left(moment));
                let played = self.stopping.run_until_cancelled(playing).await.transpose()?;
                state.seconds += began.elapsed().as_secs_f64();
                Ok(played.map(|()| Ending::new(Status::Exited, "")))
            }
        }
    }

    /// Runs the agent for the time that it has left.
    async fn attempt(
        &self,
        run: &Run<'_>,
        command: &[String],
        env: &BTreeMap<String, String>,
        session: &Session,
        moment: &v1::Moment,
        state: &mut RunState,
    ) -> Result<Option<Ending>> {
        let limit =
            Duration::try_from_secs_f64(run.rules.time_limit_seconds).unwrap_or(Duration::MAX);
        let time_left =
            limit.saturating_sub(Duration::try_from_secs_f64(state.seconds).unwrap_or_default());
        let cause = format!("still running after {}", humantime::format_duration(limit));
        let timed_out = Ending::new(Status::TimedOut, cause);
        if time_left.is_zero() {
            return Ok(Some(timed_out));
        }
        state.attempts += 1;
        self.folder.save(run, state).await?;
        let right =
            if run.rules.sees == Sees::Memory { v1::Right::Inspect } else { v1::Right::Play };
        let grant = session.grant(right).await?;
        let variables = self.variables(run, env, moment, grant.token, time_left, state.attempts)?;
        let log = self.folder.file(run, LOG);
        let log = File::options().create(true).append(true).open(&log).map_err(failed(&log))?;
        let mut process = match Process::start(command, &self.evaluation.home, variables, log) {
            Ok(process) => process,
            Err(error) => {
                let cause = framestep_client::Error::file(command[0].as_ref(), &error);
                return Ok(Some(Ending::new(Status::Crashed, format!("cannot start {cause}"))));
            }
        };

        let (began, played) = (Instant::now(), CancellationToken::new());
        let playing = async {
            let _stops_the_clock = played.drop_guard_ref();
            let mut watching = pin!(self.watch(session));
            tokio::select! {
                biased;
                () = self.stopping.cancelled() => Ok(None),
                exit = process.exit() => Ok(Some(match exit {
                    Ok(exit) if exit.success() => Ending::new(Status::Exited, ""),
                    Ok(exit) => {
                        let code = exit.code().map(|code| format!("exit code {code}"));
                        Ending::new(Status::Crashed, code.unwrap_or_else(|| exit.to_string()))
                    }
                    Err(error) => Ending::new(Status::Crashed, error),
                })),
                () = sleep(time_left) => Ok(Some(timed_out)),
                ending = &mut watching => ending.map(Some),
            }
        };
        let (ending, saved) = tokio::join!(playing, self.keep_time(run, state, began, &played));
        if matches!(&ending, Ok(Some(Ending { status: Status::Done | Status::BudgetSpent, .. }))) {
            let _in_time = timeout(EXIT_GRACE, process.exit()).await;
        }
        // The grant goes first, so that an agent cannot play on while it is being asked to end.
        let revoke = async {
            match run.against {
                None => sessions::revoke_and_cancel(session).await,
                // The rival's step must go on.
                Some(_) => {
                    Ok(session.revoke(&grant.grant.unwrap_or_default().grant_id).await.map(drop)?)
                }
            }
        };
        let _settled_later = timeout(EXIT_GRACE, revoke).await;
        process.end().await;
        saved.and(ending)
    }

    /// Keeps the agent's time on disk until `played`, and once more then.
    async fn keep_time(
        &self,
        run: &Run<'_>,
        state: &mut RunState,
        began: Instant,
        played: &CancellationToken,
    ) -> Result<()> {
        let before = state.seconds;
        loop {
            let last = timeout(SAVE_INTERVAL, played.cancelled()).await.is_ok();
            state.seconds = before + began.elapsed().as_secs_f64();
            let saved = self.folder.save(run, state).await;
            if last {
                return saved;
            }
        }
    }

    /// Ready when the session shows that the agent has nothing more to do.
    async fn watch(&self, session: &Session) -> Result<Ending> {
        let (mut frame, mut moved) = (0, Instant::now());
        loop {
            sleep(LOOK_INTERVAL).await;
            let status = session.status().await?;
            if status.busy || status.moment().frame != frame {
                (frame, moved) = (status.moment().frame, Instant::now());
            }
            if let Some(ending) = ending_by_rules(&status) {
                return Ok(ending);
            }
            if let Some(limit) =
                self.evaluation.idle_limit.filter(|&limit| moved.elapsed() >= limit)
            {
                let cause = format!("no step for {}", humantime::format_duration(limit));
                return Ok(Ending::new(Status::Stalled, cause));
            }
        }
    }

    fn variables(
        &self,
        run: &Run<'_>,
        theirs: &BTreeMap<String, String>,
        moment: &v1::Moment,
        grant: String,
        time_left: Duration,
        attempt: u32,
    ) -> Result<Vec<(String, OsString)>> {
        let notes = self.folder.file(run, "notes");
        fs::create_dir_all(&notes).map_err(failed(&notes))?;
        let task = run.task();
        let ours: [(&str, OsString); 11] = [
            (env::ADDR, self.client.address().into()),
            (env::GRANT, grant.into()),
            ("FRAMESTEP_SESSION", moment.session_id.clone().into()),
            ("FRAMESTEP_TASK", task.name.clone().into()),
            ("FRAMESTEP_INSTRUCTIONS", task.instructions.clone().into()),
            ("FRAMESTEP_BUTTONS", task.allowed.names().join(" ").into()),
            ("FRAMESTEP_SEES", run.rules.sees.name().into()),
            ("FRAMESTEP_FRAMES_LEFT", frames_left(moment).to_string().into()),
            ("FRAMESTEP_SECONDS_LEFT", time_left.as_secs().to_string().into()),
            ("FRAMESTEP_ATTEMPT", attempt.to_string().into()),
            ("FRAMESTEP_NOTES", notes.into()),
        ];
        // Agents run in another folder, where a relative path to a certificate would lead nowhere.
        let certificate = |name| Some((name, std::path::absolute(env::get(name)?).ok()?.into()));
        let certificates = [env::CA, env::CERT, env::KEY].into_iter().filter_map(certificate);
        let theirs = theirs.iter().map(|(name, value)| (name.as_str(), value.into()));
        let seed = run.seed.map(|seed| ("FRAMESTEP_SEED", seed.to_string().into()));
        let console = run.against.map(|(_, it)| ("FRAMESTEP_CONSOLE", it.to_string().into()));
        let variables = certificates.chain(theirs).chain(ours).chain(seed).chain(console);
        Ok(variables.map(|(name, value)| (name.into(), value)).collect())
    }
}
