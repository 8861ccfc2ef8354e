//! One session's actor. It runs one change at a time, off its own thread, and so answers status,
//! cancel and close while a step runs. The actor commits, never the call, which may have gone.

use std::{sync::Arc, time::Instant};

use actix::{
    Actor, ActorContext, ActorFutureExt, ArbiterHandle, AsyncContext, Context, Handler,
    SpawnHandle, WrapFuture,
};
use framestep_api::Reason;
use framestep_session::StopReason;
use tokio::sync::oneshot;
use tracing::Instrument;

use super::{
    ActiveRecording, ChangeQueue, ChangeRequest, ChangeResponse, Committed, Ending, Handle,
    Message, Next, Players, QueuedChange, Receipts, Registry, Resources, Responder, Slot, State,
    Status, Trigger, Worker,
};
use crate::{
    Charge, Refusal, Result,
    catalog::{CommitRecord, Tombstone},
};

pub(super) struct SessionActor {
    state: State,
    committed: Committed,
    /// For the most that its history has held.
    history_charge: Charge,
    /// Lent to the worker while one runs.
    recording: Option<Box<ActiveRecording>>,
    queue: ChangeQueue,
    /// Once a player has stepped.
    players: Option<Box<Players>>,
    /// For the players' next deadline.
    timer: Option<SpawnHandle>,
    closers: Vec<Responder<Arc<Tombstone>>>,
    suspender: Option<Responder<()>>,
    /// The session's place under the limits, given back when it has closed.
    slot: Option<Slot>,
    handle: Arc<Handle>,
    registry: Arc<Registry>,
    resources: Arc<Resources>,
}

impl SessionActor {
    /// Starts the actor and makes the session reachable. The worker's writes must have been flushed.
    pub fn launch(
        mut worker: Worker,
        commits: &[Arc<CommitRecord>],
        slot: Slot,
        registry: &Arc<Registry>,
        arbiter: &ArbiterHandle,
    ) -> (Arc<Handle>, Committed) {
        worker.publish();
        let Worker { resources, handle, mut committed, recording, played, .. } = worker;
        let history_charge = resources.histories.open(&handle.identity.owner);
        committed.keep(played, &history_charge);
        let owner = &handle.identity.owner;
        let receipts = |&console| Receipts::after(commits, console, &resources.receipts, owner);
        let actor = Self {
            state: State::Idle,
            committed: committed.clone(),
            history_charge,
            recording,
            queue: ChangeQueue::new(committed.consoles().iter().map(receipts).collect()),
            players: None,
            timer: None,
            closers: Vec::new(),
            suspender: None,
            slot: Some(slot),
            handle: handle.clone(),
            registry: registry.clone(),
            resources,
        };
        handle.renew();
        // The actor waits until it is registered, so that even the shortest lease ends after that.
        let (registered, wait_for_registry) = oneshot::channel::<()>();
        let address = Self::start_in_arbiter(arbiter, |context| {
            context.wait(async { drop(wait_for_registry.await) }.into_actor(&actor));
            actor
        });
        handle.actor.get_or_init(|| address.recipient());
        registry.insert(&handle);
        drop(registered);
        (handle, committed)
    }

    /// Moves to the next state, and starts the work that belongs to it.
    fn on(&mut self, trigger: Trigger, context: &mut Context<Self>) {
        let Some(next) = self.state.after(trigger) else { return };
        self.state = next;
        match &self.state {
            State::Running => self.run_next_change(context),
            State::Draining(_) => drop(self.stop_steps(StopReason::Cancelled, "")),
            State::Closing(ending) => self.close(ending.clone(), context),
            State::CloseFailed(_) if self.suspender.is_some() => self.on(Trigger::Suspend, context),
            State::Closed => context.stop(),
            State::Suspended => self.suspend(context),
            State::Idle | State::Broken(_) | State::CloseFailed(_) | State::Suspending => {}
        }
    }

    fn takes_changes(&self) -> Result<()> {
        match &self.state {
            State::Idle | State::Running => Ok(()),
            State::Broken(refusal) => Err(refusal.clone()),
            State::Draining(ending) | State::Closing(ending) | State::CloseFailed(ending) => {
                Err(ending.tombstone(&self.handle.identity, None).refusal())
            }
            // A closed actor has stopped, and reads no more messages.
            State::Suspending | State::Suspended | State::Closed => Err(Refusal::shutting_down()),
        }
    }

    fn stop_steps(&self, reason: StopReason, request_id: &str) -> bool {
        let turns = self.players.as_ref().is_some_and(|it| it.stop(reason, request_id, None));
        self.queue.stop_steps(reason, request_id) || turns
    }

    fn offer(&mut self, change: QueuedChange, context: &mut Context<Self>) {
        let open = self.takes_changes();
        if change.request.as_ref().is_some_and(ChangeRequest::is_turn) {
            let latest = Instant::now() + self.resources.longest_step;
            let players = self.players.get_or_insert_default();
            players.offer(change, open, latest, &mut self.queue, &self.committed);
        } else if let Some(change) = self.queue.admit(change, open, &self.committed) {
            self.queue.push(change);
            self.on(Trigger::ChangeQueued, context);
        }
    }

    /// Does what the players' turns call for. Anything that happens to the session may change that.
    fn serve_players(&mut self, context: &mut Context<Self>) {
        let Some(players) = &mut self.players else { return };
        if let Some(timer) = self.timer.take() {
            context.cancel_future(timer);
        }
        match players.next(&mut self.queue, &self.committed) {
            Next::Nothing => {}
            Next::WaitUntil(time) => {
                let wait = time.saturating_duration_since(Instant::now());
                self.timer = Some(context.run_later(wait, Self::serve_players));
            }
            Next::Run(request) => {
                let (responder, response) = oneshot::channel();
                self.offer(QueuedChange::new(*request, None, responder), context);
                context.spawn(response.into_actor(self).map(|result, actor, context| {
                    if let (Some(players), Ok(result)) = (&mut actor.players, result) {
                        players.take_in(result, &mut actor.queue, &actor.committed);
                    }
                    actor.serve_players(context);
                }));
            }
        }
    }

    fn is_busy(&self) -> bool {
        !self.queue.is_empty() || self.players.as_ref().is_some_and(|it| it.are_waiting())
    }

    fn worker(&mut self) -> Worker {
        Worker::new(&self.resources, &self.handle, self.committed.clone(), self.recording.take())
    }

    fn run_next_change(&mut self, context: &mut Context<Self>) {
        while let Some(request) = self.queue.start_first() {
            let allowed = match self.state {
                State::Suspending => Err(Refusal::shutting_down()),
                _ => self.queue.check_revision(&request, &self.committed),
            };
            if let Err(refusal) = allowed {
                self.queue.finish_first(Err(refusal), &self.committed);
                continue;
            }
            let session = self.handle.id().as_str();
            let span = tracing::debug_span!(parent: &request.span, "session.change", session);
            let work = Box::pin(self.worker().carry_out(request)).instrument(span);
            context.spawn(work.into_actor(self).map(|(worker, result), actor, context| {
                actor.commit(worker, result, context);
                actor.serve_players(context);
            }));
            return;
        }
        self.on(Trigger::QueueEmptied, context);
    }

    fn commit(
        &mut self,
        worker: Worker,
        result: Result<ChangeResponse>,
        context: &mut Context<Self>,
    ) {
        if !Arc::ptr_eq(&self.committed.history, &worker.committed.history) {
            // A restore has begun the history again.
            self.history_charge = self.resources.histories.open(&self.handle.identity.owner);
        }
        self.committed = worker.committed;
        self.committed.keep(worker.played, &self.history_charge);
        self.recording = worker.recording;
        if let Err(fault) = &result
            && fault.reason() == Reason::SessionLost
        {
            self.on(Trigger::End(Ending::Fault(fault.to_string())), context);
        }
        self.handle.renew();
        self.queue.finish_first(result, &self.committed);
        match worker.broken {
            None => self.run_next_change(context),
            Some(refusal) => {
                while self.queue.start_first().is_some() {
                    self.queue.finish_first(Err(refusal.clone()), &self.committed);
                }
                self.on(Trigger::Broke(refusal), context);
            }
        }
    }

    fn close(&mut self, ending: Ending, context: &mut Context<Self>) {
        let work = Box::pin(self.worker().close(ending));
        context.spawn(work.into_actor(self).map(|(worker, result), actor, context| {
            actor.recording = worker.recording;
            let trigger = match &result {
                Ok(tombstone) => {
                    let now = &actor.committed;
                    let moments = now.consoles().iter().map(|&console| now.moment(console));
                    actor.registry.keep_last_moment(&actor.handle, moments.collect());
                    actor.registry.bury(tombstone.clone());
                    // Before anyone hears of the close, so that a create that follows it finds room.
                    actor.slot = None;
                    Trigger::CloseSucceeded
                }
                Err(_) => {
                    actor.handle.renew();
                    Trigger::CloseFailed
                }
            };
            for closer in actor.closers.drain(..) {
                let _ = closer.send(result.clone());
            }
            actor.on(trigger, context);
        }));
    }

    fn suspend(&mut self, context: &mut Context<Self>) {
        let Some(suspender) = self.suspender.take() else { return };
        let stored = Box::pin(self.worker().suspend(self.queue.commits()));
        context.spawn(async { drop(suspender.send(stored.await)) }.into_actor(self));
    }

    /// Wakes only when the lease could be over, so an idle session costs no CPU.
    fn watch_lease(&mut self, context: &mut Context<Self>) {
        if self.state.is_at_rest() && !self.is_busy() && self.handle.expires_in().is_zero() {
            self.on(Trigger::End(Ending::Expired), context);
        }
        if !self.state.is_at_rest() || self.is_busy() {
            self.handle.renew();
        }
        context.run_later(self.handle.expires_in(), Self::watch_lease);
    }
}

impl Actor for SessionActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        context.run_later(self.handle.expires_in(), Self::watch_lease);
    }
}

impl Handler<Message> for SessionActor {
    type Result = ();

    fn handle(&mut self, message: Message, context: &mut Context<Self>) {
        match message {
            Message::Status(responder) => {
                let _ = responder.send(Ok(Status {
                    committed: self.committed.clone(),
                    busy: self.is_busy(),
                    recent_events: [0, 1]
                        .map(|at| self.queue.receipts.get(at)?.recent_events.clone()),
                }));
            }
            Message::Change(request, permit, responder) => {
                self.offer(QueuedChange::new(request, Some(permit), responder), context);
            }
            Message::Cancel(request_id, player, responder) => {
                let stop = StopReason::Cancelled;
                let _ = responder.send(Ok(match player {
                    None => self.stop_steps(stop, &request_id),
                    Some(_) => self.players.iter().any(|it| it.stop(stop, &request_id, player)),
                }));
            }
            Message::Close(_, responder) if self.state.is_shutting_down() => {
                let _ = responder.send(Err(Refusal::shutting_down()));
            }
            Message::Close(ending, responder) => {
                self.closers.push(responder);
                self.stop_steps(StopReason::Cancelled, "");
                self.on(Trigger::End(ending), context);
            }
            Message::Suspend(responder) => {
                self.stop_steps(StopReason::Shutdown, "");
                self.suspender = Some(responder);
                self.on(Trigger::Suspend, context);
            }
        }
        self.serve_players(context);
    }
}

impl Drop for SessionActor {
    /// An actor that neither closed nor was suspended has panicked, or its daemon is being discarded.
    /// A recording stays as it is in the store, and its session resumes at the next start.
    fn drop(&mut self) {
        if !matches!(self.state, State::Closed | State::Suspending | State::Suspended) {
            let ending = Ending::Fault("its actor stopped".into());
            self.registry.bury(Arc::new(ending.tombstone(&self.handle.identity, None)));
        }
    }
}
