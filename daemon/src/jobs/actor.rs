//! One job's actor. It hands turns to the compute pool, keeps the clocks, and stores the results.

use std::{sync::Arc, time::Duration};

use actix::{
    Actor, ActorContext, ActorFutureExt, ArbiterHandle, AsyncContext, Context, Handler, WrapFuture,
};
use tokio::{sync::watch, time::Instant};
use tracing::{Instrument, Span};

use super::{Handle, Lease, Message, Registry, Turns, Work};
use crate::{
    Limits, Refusal, Result,
    catalog::{Catalog, ExplorationRecord, JobState, JobStatus, blocking},
    compute::{Pool, catch_panic},
    metrics,
};

/// The time between saves doubles from the first to the second, since most is found early.
const FIRST_SAVE: Duration = Duration::from_secs(1);
const LONGEST_UNSAVED: Duration = Duration::from_secs(30);

/// What a job draws on.
pub(super) struct Resources {
    pub catalog: Arc<Catalog>,
    pub pool: Arc<Pool>,
    pub registry: Registry,
    pub limits: Limits,
}

pub(super) struct JobActor<W: Work> {
    record: ExplorationRecord,
    /// When `record.status` was last brought up to date.
    updated: Instant,
    /// Away while its results are made, and gone after a panic in it.
    work: Option<W>,
    /// The latest state that the work knows of.
    told: JobState,
    turns: Turns<W::Outcome>,
    /// How many threads' worth of work it has on the pool.
    players: usize,
    counted_frames: u64,
    published: watch::Sender<(JobStatus, Instant)>,
    lease: Arc<Lease>,
    resources: Arc<Resources>,
    span: Span,
}

/// A turn's number and its outcome.
struct Played<O>(u64, O);

impl<O> actix::Message for Played<O> {
    type Result = ();
}

impl<W: Work> JobActor<W> {
    /// The actor does nothing until it is sent [`Message::Begin`].
    pub fn launch(
        record: ExplorationRecord,
        work: W,
        resources: &Arc<Resources>,
        arbiter: &ArbiterHandle,
    ) -> Arc<Handle> {
        let id = record.id.clone();
        let owner = record.meta.owner.clone();
        let lease = Arc::new(Lease::new(record.ttl));
        let updated = Instant::now();
        let (published, status) = watch::channel((record.status.clone(), updated));
        let actor = Self {
            span: tracing::debug_span!("job.run", exploration = id.as_str()),
            // Work that was made anew for a job that was shrinking knows not to search.
            told: record.status.state.min(JobState::Shrinking),
            record,
            updated,
            counted_frames: work.frames(),
            work: Some(work),
            turns: Turns::new(),
            players: 0,
            published,
            lease: lease.clone(),
            resources: resources.clone(),
        };
        let actor = Self::start_in_arbiter(arbiter, |_| actor).recipient();
        let handle = Arc::new(Handle { owner, actor, status, lease });
        resources.registry.insert(id, handle.clone());
        handle
    }

    fn state(&self) -> JobState {
        self.record.status.state
    }

    /// A job only ever moves on to a later state.
    fn enter(&mut self, state: JobState) {
        let now = Instant::now();
        let status = &mut self.record.status;
        if status.state == JobState::Searching {
            status.elapsed += now - self.updated;
        }
        self.updated = now;
        status.state = status.state.max(state);
    }

    fn publish(&self) {
        self.published.send_replace((self.record.status.clone(), self.updated));
    }

    fn begin(&mut self, context: &mut Context<Self>) {
        let longest = Duration::from_secs(self.resources.limits.exploration_seconds);
        let asked = self.record.time.filter(|&time| time <= longest);
        let left = asked.unwrap_or(longest).saturating_sub(self.record.status.elapsed);
        context.run_later(left, move |actor, context| {
            let limit = longest.as_secs();
            let why = format!("it reached the limit of {limit} s (exploration_seconds)");
            actor.end_search(if asked.is_some() { String::new() } else { why }, context);
        });
        self.watch_lease(context);
        self.save_after(FIRST_SAVE, context);
        self.advance(context);
    }

    fn watch_lease(&mut self, context: &mut Context<Self>) {
        let left = self.lease.expires_in();
        if left.is_zero() {
            let ttl = humantime::format_duration(self.lease.ttl);
            self.end_search(
                format!("its lease ended, since nobody asked after it for {ttl}"),
                context,
            );
        } else {
            context.run_later(left, Self::watch_lease);
        }
    }

    fn end_search(&mut self, message: String, context: &mut Context<Self>) {
        if self.state() == JobState::Searching {
            self.record.status.message = message;
            self.enter(JobState::Shrinking);
            self.advance(context);
        }
    }

    /// Gives the work what has been played, and the pool what there is to play.
    fn advance(&mut self, context: &mut Context<Self>) {
        let state = self.state();
        let Some(work) = self.work.as_mut().filter(|_| state.is_running()) else { return };
        let exchanged = catch_panic(|| {
            if state > self.told {
                work.stop(state == JobState::Shrinking);
                self.told = state;
            }
            self.turns.exchange(work);
            (work.is_searching(), work.frames(), work.progress())
        });
        let (is_searching, frames, progress) = match exchanged {
            Ok(facts) => facts,
            Err(panicked) => {
                self.work = None;
                return self.fail(panicked.to_string(), context);
            }
        };
        metrics::explored(frames.saturating_sub(self.counted_frames));
        self.counted_frames = frames;
        self.record.status.progress = progress.into();
        if self.turns.are_all_accepted() {
            return self.end(JobState::Done, context);
        }
        self.enter(if is_searching { JobState::Searching } else { JobState::Shrinking });
        self.publish();
        let asked = Some(self.record.threads as usize).filter(|&threads| threads > 0);
        let threads = asked.unwrap_or(usize::MAX).min(self.resources.pool.threads);
        for _ in 0..self.turns.waiting().min(threads - self.players) {
            self.add_player(context);
        }
    }

    fn add_player(&mut self, context: &mut Context<Self>) {
        let address = context.address();
        let player =
            self.turns.player(move |number, outcome| address.do_send(Played(number, outcome)));
        let pool = self.resources.pool.clone();
        let owner = self.record.meta.owner.clone();
        let playing = async move { pool.run(&owner, player).await }.instrument(self.span.clone());
        self.players += 1;
        context.spawn(playing.into_actor(self).map(|played, actor, context| {
            actor.players -= 1;
            match played {
                Ok(()) => actor.advance(context),
                Err(panicked) => actor.fail(panicked.to_string(), context),
            }
        }));
    }

    fn fail(&mut self, message: String, context: &mut Context<Self>) {
        if self.state().is_running() {
            tracing::error!(
                exploration = self.record.id.as_str(),
                cause = message,
                "an exploration failed"
            );
            self.record.status.message = message;
            self.end(JobState::Failed, context);
        }
    }

    fn end(&mut self, state: JobState, context: &mut Context<Self>) {
        self.enter(state);
        metrics::exploration_ended(state == JobState::Failed);
        self.save(context, |_, _| {});
    }

    fn save_after(&mut self, wait: Duration, context: &mut Context<Self>) {
        context.run_later(wait, move |actor, context| {
            actor.save(context, |_, _| {});
            actor.save_after(LONGEST_UNSAVED.min(2 * wait), context);
        });
    }

    /// Makes the results on a thread of their own. The actor does nothing else meanwhile, while its
    /// players go on with the turns that wait.
    fn with_results(
        &mut self,
        context: &mut Context<Self>,
        then: impl FnOnce(&mut Self, Option<Vec<u8>>, &mut Context<Self>) + 'static,
    ) {
        let Some(work) = self.work.take() else { return then(self, None, context) };
        let making = blocking(move || (work.results(), work));
        context.wait(making.into_actor(self).map(|made, actor, context| match made {
            Ok((results, work)) => {
                actor.work = Some(work);
                then(actor, Some(results), context);
            }
            Err(panicked) => {
                actor.record.status.message = panicked.to_string();
                actor.end(JobState::Failed, context);
                then(actor, None, context);
            }
        }));
    }

    /// A job that has ended leaves once it is stored. If the store refuses, it stays to be read.
    fn save(
        &mut self,
        context: &mut Context<Self>,
        then: impl FnOnce(Result<()>, &mut Context<Self>) + 'static,
    ) {
        self.with_results(context, |actor, results, context| {
            actor.enter(actor.state());
            let catalog = actor.resources.catalog.clone();
            let ExplorationRecord { id, status, .. } = actor.record.clone();
            let has_ended = !status.state.is_running();
            let writing = async move { catalog.update_exploration(&id, status, results).await };
            let writing = writing.instrument(actor.span.clone()).into_actor(actor);
            context.wait(writing.map(move |written, actor, context| {
                let id = &actor.record.id;
                if let Err(error) = &written {
                    tracing::warn!(exploration = id.as_str(), %error, "cannot store an exploration");
                } else if has_ended {
                    // Before anyone hears of the end, so that a start that follows it finds room.
                    actor.resources.registry.remove(id);
                    context.stop();
                }
                actor.publish();
                then(written.map_err(Refusal::from), context);
            }));
        });
    }
}

impl<W: Work> Actor for JobActor<W> {
    type Context = Context<Self>;
}

impl<W: Work> Handler<Played<W::Outcome>> for JobActor<W> {
    type Result = ();

    fn handle(&mut self, Played(number, outcome): Played<W::Outcome>, context: &mut Context<Self>) {
        self.turns.finish(number, outcome);
        // A plan that has frames was held to the limit when it started.
        let limit = self.resources.limits.exploration_frames;
        if self.record.frames.is_none() && self.counted_frames >= limit {
            let why = format!("it reached the limit of {limit} frames (exploration_frames)");
            self.end_search(why, context);
        }
        self.advance(context);
    }
}

impl<W: Work> Handler<Message> for JobActor<W> {
    type Result = ();

    fn handle(&mut self, message: Message, context: &mut Context<Self>) {
        match message {
            Message::Begin => self.begin(context),
            Message::Stop { shrink, responder } => {
                self.enter(if shrink { JobState::Shrinking } else { JobState::Stopping });
                self.save(context, |stored, context| {
                    drop(responder.send(stored));
                    context.run_later(Duration::ZERO, Self::advance);
                });
            }
            Message::Results(responder) => self.with_results(context, |_, results, _| {
                if let Some(results) = results {
                    drop(responder.send(Ok(results)));
                }
            }),
            Message::Suspend(responder) => self.save(context, |stored, context| {
                drop(responder.send(stored));
                context.stop();
            }),
            Message::Abandon => context.stop(),
        }
    }
}
