//! One session's actor. It runs one change at a time, off its own thread, and so answers status,
//! cancel and close while a step runs. The actor commits, never the call, which may have gone.

mod sleep;

use std::{sync::Arc, time::Instant};

use actix::{
    Actor, ActorContext, ActorFutureExt, ArbiterHandle, AsyncContext, Context, Handler,
    SpawnHandle, WrapFuture,
};
use framestep_api::Reason;
use framestep_session::StopReason;
use tokio::sync::oneshot;
use tracing::Instrument;

use self::sleep::Drowsiness;
use super::{
    ActiveRecording, ChangeQueue, ChangeRequest, ChangeResponse, Ending, Handle, Held, Message,
    Next, Players, QueuedChange, Registry, Resources, Responder, Slot, State, Status, Summary,
    Trigger, Worker, sleeping,
};
use crate::{
    Charge, Refusal, Result,
    catalog::{CommitRecord, Tombstone},
};

/// What an actor starts with.
pub(super) struct Opening {
    pub handle: Arc<Handle>,
    pub held: Held,
    pub history_charge: Charge,
    pub recording: Option<Box<ActiveRecording>>,
    pub queue: ChangeQueue,
}

impl Opening {
    /// `commits` are oldest first.
    pub fn of(worker: Worker, commits: &[Arc<CommitRecord>]) -> Self {
        let queue = ChangeQueue::after(commits, &worker);
        let Worker { resources, handle, mut committed, recording, played, .. } = worker;
        let history_charge = resources.histories.open(&handle.identity.owner);
        committed.keep(played, &history_charge);
        Self { handle, held: Held::Awake(Box::new(committed)), history_charge, recording, queue }
    }
}

pub(super) struct SessionActor {
    state: State,
    held: Held,
    drowsiness: Drowsiness,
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
    /// Starts the actor and makes the session reachable. Its writes must have been flushed and published.
    pub fn launch(
        Opening { handle, held, history_charge, recording, queue }: Opening,
        slot: Slot,
        registry: &Arc<Registry>,
        resources: &Arc<Resources>,
        arbiter: &ArbiterHandle,
    ) {
        let actor = Self {
            state: State::Idle,
            held,
            drowsiness: Drowsiness::new(),
            history_charge,
            recording,
            queue,
            players: None,
            timer: None,
            closers: Vec::new(),
            suspender: None,
            slot: Some(slot),
            handle: handle.clone(),
            registry: registry.clone(),
            resources: resources.clone(),
        };
        handle.renew();
        // The actor waits until it is registered, so that even the shortest lease ends after that.
        let (registered, wait_for_registry) = oneshot::channel::<()>();
        let address = Self::start_in_arbiter(arbiter, |context| {
            let registered = async { drop(wait_for_registry.await) }.into_actor(&actor);
            context.wait(registered.map(|(), actor, context| actor.note_use(context)));
            actor
        });
        handle.actor.get_or_init(|| address.recipient());
        registry.insert(&handle);
        drop(registered);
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
            players.offer(change, open, latest, &mut self.queue, self.held.awake());
        } else if let Some(change) = self.queue.admit(change, open, self.held.awake()) {
            self.queue.push(change);
            self.on(Trigger::ChangeQueued, context);
        }
    }

    /// Does what the players' turns call for. Anything that happens to the session may change that.
    fn serve_players(&mut self, context: &mut Context<Self>) {
        let (Some(players), Held::Awake(now)) = (&mut self.players, &self.held) else { return };
        let had_timer = self.timer.take().map(|timer| context.cancel_future(timer)).is_some();
        match players.next(&mut self.queue, now) {
            // The last turn may have been answered with no change, and it can sleep again.
            Next::Nothing if had_timer => self.note_use(context),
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
                        players.take_in(result, &mut actor.queue, actor.held.awake());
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
        Worker::new(&self.resources, &self.handle, self.held.awake().clone(), self.recording.take())
    }

    fn run_next_change(&mut self, context: &mut Context<Self>) {
        while let Some(request) = self.queue.start_first() {
            let allowed = match self.state {
                State::Suspending => Err(Refusal::shutting_down()),
                _ => self.queue.check_revision(&request, self.held.awake()),
            };
            if let Err(refusal) = allowed {
                self.queue.finish_first(Err(refusal), self.held.awake());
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
        if !Arc::ptr_eq(&self.held.awake().history, &worker.committed.history) {
            // A restore has begun the history again.
            self.history_charge = self.resources.histories.open(&self.handle.identity.owner);
        }
        *self.held.awake() = worker.committed;
        self.held.awake().keep(worker.played, &self.history_charge);
        self.recording = worker.recording;
        if let Err(fault) = &result
            && fault.reason() == Reason::SessionLost
        {
            self.on(Trigger::End(Ending::Fault(fault.to_string())), context);
        }
        self.handle.renew();
        self.note_use(context);
        self.queue.finish_first(result, self.held.awake());
        match worker.broken {
            None => self.run_next_change(context),
            Some(refusal) => {
                while self.queue.start_first().is_some() {
                    self.queue.finish_first(Err(refusal.clone()), self.held.awake());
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
                    let now = actor.held.awake();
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
        let (resources, handle) = (self.resources.clone(), self.handle.clone());
        let (held, commits) = (self.held.clone(), self.queue.commits());
        let stored = Box::pin(async move {
            match held {
                Held::Awake(now) => sleeping::suspend(&resources, &handle, *now, commits).await,
                Held::Asleep(sleeping) => sleeping.suspend(&resources, &handle).await,
            }
        });
        context.spawn(async { drop(suspender.send(stored.await)) }.into_actor(self));
    }

    /// Wakes only when the lease could be over, so an idle session costs no CPU.
    fn watch_lease(&mut self, context: &mut Context<Self>) {
        if self.state.is_at_rest() && !self.is_busy() && self.handle.expires_in().is_zero() {
            let expire = |actor: &mut Self, context: &mut _| {
                actor.on(Trigger::End(Ending::Expired), context);
            };
            self.when_awake(true, context, expire);
            self.handle.renew();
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
        self.handle.home.get_or_init(tokio::runtime::Handle::current);
        context.run_later(self.handle.expires_in(), Self::watch_lease);
    }
}

impl Handler<Message> for SessionActor {
    type Result = ();

    fn handle(&mut self, message: Message, context: &mut Context<Self>) {
        let is_bulk = match &message {
            // Its commit notes the use.
            Message::Change(request, ..)
                if !request.is_turn() && matches!(self.held, Held::Awake(_)) =>
            {
                return self.answer(message, context);
            }
            Message::Change(request, ..) => request.group.is_some(),
            Message::Status(_) | Message::Close(..) => false,
            _ => return self.answer(message, context),
        };
        self.when_awake(is_bulk, context, |actor, context| actor.answer(message, context));
    }
}

impl SessionActor {
    fn answer(&mut self, message: Message, context: &mut Context<Self>) {
        match message {
            Message::Summary(responder) => {
                let _ = responder.send(Ok(match &self.held {
                    Held::Awake(now) => Summary::of(now, self.is_busy()),
                    Held::Asleep(sleeping) => sleeping.summary.clone(),
                }));
            }
            Message::Sleep => self.fall_asleep(context),
            Message::Status(responder) => {
                let _ = responder.send(Ok(Status {
                    committed: self.held.awake().clone(),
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
