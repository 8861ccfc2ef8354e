//! Runs the debugger on a session or a recording, for `DebugService` and for steps that crash.
//! Planning an act plays copies too, and so shares its limits.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use framestep_api::{Reason, v1};
use framestep_debugger::{DebugError, Debugger, Source};
use framestep_gameplay::ActError;
use framestep_recording::Archive;
use framestep_session::{Game, Session};
use framestep_types::Console;
use futures::{StreamExt, future::BoxFuture, stream};

use super::{Replays, replays::OpenRecording};
use crate::{
    Budget, Caller, Charge, Owner, Refusal, Result,
    sessions::{Access, Committed, Death, Handle, LOOK_BACK_FRAMES},
};

/// About what one question holds: a machine, its probes, and the moves that it plays.
const QUESTION_BYTES: u64 = 4 << 20;
/// A walk keeps a few hundred forks.
const ACT_BYTES: u64 = 16 << 20;

pub(super) type Question<T> =
    Box<dyn FnOnce(Debugger) -> BoxFuture<'static, Result<T, DebugError>> + Send>;

/// A session's crash or hang.
pub(super) type Unexplained = (Arc<Handle>, Box<Death>);

#[derive(Clone)]
pub(crate) struct Debuggers {
    replays: Replays,
    pub memory: Arc<Budget>,
}

impl Debuggers {
    pub fn new(replays: Replays) -> Self {
        let limit = replays.limits.debug_bytes;
        let memory = Budget::new("debug_bytes", limit, "bytes are held by debugging calls");
        Self { replays, memory }
    }

    pub(super) async fn ask_recording<T: Send + 'static>(
        &self,
        caller: &Caller,
        id: &str,
        branch: Option<u32>,
        question: Question<T>,
    ) -> Result<T> {
        let (OpenRecording { archive, game, owner }, _place) =
            self.replays.open(caller, id).await?;
        let charge = self.memory.take(&caller.account(), QUESTION_BYTES)?;
        self.run(owner, charge, game?, Source::Recording { archive, branch }, question).await
    }

    pub(super) async fn ask_session<T: Send + 'static>(
        &self,
        Access { handle, console, .. }: &Access,
        branch: Option<u32>,
        question: Question<T>,
    ) -> Result<T> {
        let owner = &handle.identity.owner;
        let charge = self.memory.take(owner, QUESTION_BYTES)?;
        let now = handle.status().await?.committed;
        let game = &handle.loaded.side(*console).game;
        let source = match branch {
            None => self.past(handle, *console, now, 0).await?,
            Some(_) => {
                Source::Recording { archive: self.running_recording(&now, *console).await?, branch }
            }
        };
        self.run(owner.clone(), charge, game.clone(), source, question).await
    }

    pub(super) async fn plan_act(
        &self,
        owner: &Owner,
        session: Arc<Session>,
        request: v1::PlanActRequest,
    ) -> Result<v1::PlanActResponse> {
        let charge = self.memory.take(owner, ACT_BYTES)?;
        let work = async move {
            let _charge = charge;
            framestep_gameplay::plan_act(&session, &request).await.map_err(|error| match error {
                ActError::Invalid(message) => Refusal::invalid(message),
                ActError::NoSymbols => Refusal::new(Reason::InvalidSymbols, error.to_string()),
            })
        };
        self.replays.bounded(owner.clone(), Box::pin(work)).await
    }

    /// Fills in the faults of as many steps as there is time for. The steps stand regardless.
    pub(super) async fn explain<'a>(
        &self,
        deaths: impl IntoIterator<Item = (Unexplained, &'a mut Vec<v1::Fault>)>,
        deadline: Option<Instant>,
    ) {
        let deaths = Vec::from_iter(deaths);
        let longest = Duration::from_secs(self.replays.limits.explain_seconds);
        if deaths.is_empty() || longest.is_zero() {
            return;
        }
        let end = Instant::now() + longest;
        let end = deadline.map_or(end, |deadline| deadline.min(end));
        // A few at a time, or in a large batch none would finish.
        let work = stream::iter(deaths).for_each_concurrent(
            self.replays.pool.threads,
            |(death, faults)| async move {
                match self.faults(death).await {
                    Ok(found) => *faults = found,
                    Err(refusal) => tracing::debug!(%refusal, "cannot explain a step"),
                }
            },
        );
        let _ = tokio::time::timeout_at(end.into(), Box::pin(work)).await;
    }

    async fn faults(&self, (handle, death): Unexplained) -> Result<Vec<v1::Fault>> {
        let Death { frames, now, console } = *death;
        let owner = &handle.identity.owner;
        let charge = self.memory.wait_for(owner, QUESTION_BYTES).await;
        let game = &handle.loaded.side(console).game;
        let wanted_frame = frames.start().saturating_sub(LOOK_BACK_FRAMES);
        let source = self.past(&handle, console, now, wanted_frame).await?;
        let question: Question<_> =
            Box::new(|debugger| Box::pin(async move { debugger.faults_in(frames).await }));
        self.run(owner.clone(), charge, game.clone(), source, question).await
    }

    /// The session's history, unless that begins after `wanted_frame` and its recording sooner.
    async fn past(
        &self,
        handle: &Handle,
        console: Console,
        now: Committed,
        wanted_frame: u64,
    ) -> Result<Source> {
        let kept_from = now.history.first_frame();
        if let Some(position) = now.recording.as_ref().filter(|_| kept_from > wanted_frame) {
            let archive = self.running_recording(&now, console).await?;
            let branch = Some(position.branch);
            let recorded = self.replays.catalog.blocking(move |_| {
                let is_longer = archive.journal().branch(branch)?.first_frame() < kept_from;
                Ok(is_longer.then_some(Source::Recording { archive, branch }))
            });
            if let Some(source) = recorded.await? {
                return Ok(source);
            }
        }
        Ok(Source::Stretches(now.history.stretches(&handle.loaded, console, now.session)))
    }

    async fn running_recording(&self, now: &Committed, console: Console) -> Result<Archive> {
        let Some(id) = now.recording_id().cloned() else {
            let message = "only a recording has branches, and the session is not recording";
            return Err(Refusal::new(Reason::NotRecording, message));
        };
        let read = self.replays.catalog.blocking(move |catalog| {
            let record = catalog.any_recording(&id)?;
            Ok(catalog.archive(&record)?.of_console(console)?)
        });
        read.await
    }

    async fn run<T: Send + 'static>(
        &self,
        owner: Owner,
        charge: Charge,
        game: Game,
        source: Source,
        question: Question<T>,
    ) -> Result<T> {
        let max_frames = self.replays.limits.debug_frames;
        let answer = question(Debugger { game, source, max_frames, parallel: false });
        let work = async move {
            let _charge = charge;
            Ok(answer.await?)
        };
        self.replays.bounded(owner, Box::pin(work)).await
    }
}
