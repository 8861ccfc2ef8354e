//! One session's actor. It runs one change at a time, off its own thread, and so answers status,
//! cancel and close while a step runs. The actor commits, never the call, which may have gone.

use std::{collections::VecDeque, sync::Arc, time::Instant};

use actix::{
    Actor, ActorContext, ActorFutureExt, AsyncContext, Context, Handler, Message, WrapFuture,
};
use framestep_api::Reason;
use framestep_monitor::Event;
use framestep_session::{Command, StopReason};
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tracing::Instrument;

use super::{
    Answer, Change, Committed, Handle, Order, Reply, Tombstone, admission::Slot, change::Control,
    ending::Ending, tape::Tape, worker::Worker,
};
use crate::{
    node::Node,
    refusal::{Refusal, Result},
    requests::RequestKey,
    telemetry::metrics,
};

pub(super) const KEPT_REPLIES: usize = 16;
const KEPT_EVENTS: usize = 16;
const MAX_QUEUED: usize = 64;

#[derive(Clone)]
pub(crate) struct View {
    pub state: Committed,
    pub busy: bool,
    pub recent_events: Arc<VecDeque<Event>>,
}

type Answerer<T> = oneshot::Sender<Result<T>>;

pub(super) struct Look(pub oneshot::Sender<View>);

pub(super) struct Submit {
    pub order: Order,
    pub room: OwnedSemaphorePermit,
    pub answer: Answerer<Answer>,
}

pub(super) struct Cancel {
    /// Empty for any.
    pub request_id: String,
    pub answer: oneshot::Sender<bool>,
}

pub(super) struct Close {
    pub ending: Ending,
    pub answer: Answerer<Arc<Tombstone>>,
}

/// Stop working and store a snapshot: the daemon is going down.
pub(super) struct Suspend(pub Answerer<()>);

macro_rules! answered_by_channel {
    ($($message:ty),*) => { $(impl Message for $message { type Result = (); })* };
}
answered_by_channel!(Look, Submit, Cancel, Close, Suspend);

/// An accepted change and those who wait for it.
struct Pending {
    request: Option<RequestKey>,
    control: Arc<Control>,
    is_step: bool,
    accepted: Instant,
    /// Taken when it starts to run.
    order: Option<Order>,
    original: Answerer<Answer>,
    resent: Vec<Answerer<Answer>>,
    _room: OwnedSemaphorePermit,
}

enum Phase {
    Open,
    /// No new change is taken. After a failed cleanup, another close or the lease makes one `due` again.
    Ending {
        ending: Ending,
        closers: Vec<Answerer<Arc<Tombstone>>>,
        due: bool,
    },
    Suspended,
}

pub(super) struct SessionActor {
    node: Arc<Node>,
    handle: Arc<Handle>,
    state: Committed,
    /// Away while a job runs.
    tape: Option<Box<Tape>>,
    working: bool,
    /// Set when the recording could not be read back after a failed write.
    broken: Option<Refusal>,
    /// The first one runs.
    queue: VecDeque<Pending>,
    replies: VecDeque<Arc<Reply>>,
    recent_events: Arc<VecDeque<Event>>,
    phase: Phase,
    suspender: Option<Answerer<()>>,
    slot: Option<Slot>,
}

impl SessionActor {
    /// Starts the actor and makes the session reachable.
    pub fn launch(worker: Worker, replies: Vec<Arc<Reply>>, slot: Slot) -> Arc<Handle> {
        let Worker { node, handle, state, tape, .. } = worker;
        let mut actor = Self {
            node: node.clone(),
            handle: handle.clone(),
            state,
            tape,
            working: false,
            broken: None,
            queue: VecDeque::new(),
            replies: VecDeque::new(),
            recent_events: Arc::default(),
            phase: Phase::Open,
            suspender: None,
            slot: Some(slot),
        };
        replies.iter().for_each(|reply| actor.remember(reply));
        handle.renew();
        // Registered by the time it first runs, so that even the shortest lease finds it there.
        let (registered, wait_for_registry) = oneshot::channel::<()>();
        let address = Self::start_in_arbiter(node.arbiters.next(), |context| {
            context.wait(async { drop(wait_for_registry.await) }.into_actor(&actor));
            actor
        });
        handle.actor.get_or_init(|| address);
        node.sessions.insert(&handle);
        drop(registered);
        handle
    }

    fn remember(&mut self, reply: &Arc<Reply>) {
        if reply.request.is_some() {
            self.replies.truncate(KEPT_REPLIES - 1);
            self.replies.push_front(reply.clone());
        }
        if !reply.receipt.events.is_empty() {
            let recent = Arc::make_mut(&mut self.recent_events);
            recent.extend(reply.receipt.events.iter().rev().take(KEPT_EVENTS).rev().cloned());
            recent.drain(..recent.len().saturating_sub(KEPT_EVENTS));
        }
    }

    fn again(&self, reply: &Arc<Reply>) -> Answer {
        let session =
            (reply.moment.revision == self.state.revision).then(|| self.state.session.clone());
        Answer { reply: reply.clone(), duplicate: true, session, images: None, sound: None }
    }

    /// A known id comes before every other check, whatever has happened to the session since.
    fn find_original(&self, request: Option<&RequestKey>) -> Result<Original> {
        let Some(request) = request else { return Ok(Original::None) };
        for reply in &self.replies {
            if request.repeats(reply.request.as_ref())? {
                return Ok(Original::Answered(self.again(reply).into()));
            }
        }
        for (place, pending) in self.queue.iter().enumerate() {
            if request.repeats(pending.request.as_ref())? {
                return Ok(Original::Queued(place));
            }
        }
        Ok(Original::None)
    }

    fn takes_changes(&self) -> Result<()> {
        match &self.phase {
            Phase::Suspended => Err(Refusal::shutting_down()),
            Phase::Ending { ending, .. } => Err(ending.tombstone(&self.handle, None).refusal()),
            Phase::Open if self.queue.len() >= MAX_QUEUED => Err(Refusal::busy(
                "changes are waiting on this session",
                "session_queue",
                MAX_QUEUED as u64,
            )),
            Phase::Open => self.broken.clone().map_or(Ok(()), Err),
        }
    }

    fn stop_steps(&self, reason: StopReason, wanted: impl Fn(&Pending) -> bool) -> bool {
        let steps = self.queue.iter().filter(|pending| pending.is_step && wanted(pending));
        steps.inspect(|pending| pending.control.stop(reason)).count() > 0
    }

    fn end(&mut self, ending: Ending) {
        if let Phase::Open = self.phase {
            self.stop_steps(StopReason::Cancelled, |_| true);
            self.phase = Phase::Ending { ending, closers: Vec::new(), due: true };
        }
    }

    fn worker(&mut self) -> Worker {
        self.working = true;
        Worker::new(&self.node, &self.handle, self.state.clone(), self.tape.take())
    }

    /// Starts whatever is next, unless something runs.
    fn go_on(&mut self, context: &mut Context<Self>) {
        while !self.working {
            if let Some(order) = self.queue.front_mut().and_then(|pending| pending.order.take()) {
                match self.check(&order) {
                    Ok(()) => self.run(order, context),
                    Err(refusal) => self.answer(Err(refusal)),
                }
            } else if let Phase::Ending { ending, due: due @ true, .. } = &mut self.phase {
                *due = false;
                let ending = ending.clone();
                self.clean_up(ending, context);
            } else if let Some(suspender) = self.suspender.take() {
                let (worker, replies) =
                    (self.worker(), self.replies.iter().rev().cloned().collect());
                context.spawn(
                    async move { drop(suspender.send(worker.suspend(replies).await)) }
                        .into_actor(self),
                );
            } else {
                return;
            }
        }
    }

    fn check(&self, order: &Order) -> Result<()> {
        if let Phase::Suspended = self.phase {
            return Err(Refusal::shutting_down());
        }
        self.state.expect_revision(order.expected_revision)?;
        self.broken.clone().map_or(Ok(()), Err)
    }

    fn run(&mut self, order: Order, context: &mut Context<Self>) {
        let span = tracing::debug_span!(parent: &order.span, "session.change", session = self.handle.id().as_str());
        let job = Box::pin(self.worker().carry_out(order)).instrument(span);
        context.spawn(job.into_actor(self).map(|(worker, result, broken), actor, context| {
            (actor.state, actor.tape, actor.broken, actor.working) =
                (worker.state, worker.tape, broken, false);
            match &result {
                Ok(answer) => actor.remember(&answer.reply),
                Err(fault) if fault.reason() == Reason::SessionLost => {
                    actor.end(Ending::Fault(fault.to_string()))
                }
                Err(_) => {}
            }
            actor.handle.renew();
            actor.answer(result);
            actor.go_on(context);
        }));
    }

    /// Answers the first in the queue.
    fn answer(&mut self, result: Result<Answer>) {
        let Some(Pending { original, resent, is_step, accepted, .. }) = self.queue.pop_front()
        else {
            return;
        };
        if let (Ok(Answer { reply, .. }), true) = (&result, is_step) {
            metrics::step(reply.receipt.advanced, accepted.elapsed(), reply.recorded_in.is_some());
        }
        for caller in resent {
            let _ = caller.send(
                result.as_ref().map(|answer| self.again(&answer.reply)).map_err(Refusal::clone),
            );
        }
        let _ = original.send(result);
    }

    fn clean_up(&mut self, ending: Ending, context: &mut Context<Self>) {
        let job = self.worker().end(ending);
        context.spawn(job.into_actor(self).map(|(worker, result), actor, context| {
            (actor.tape, actor.working) = (worker.tape, false);
            if let Ok(tombstone) = &result {
                actor.node.sessions.bury(tombstone.clone());
                // Before anyone hears of the close, so that a create that follows it finds room.
                actor.slot = None;
                context.stop();
            }
            if let Phase::Ending { closers, due, .. } = &mut actor.phase {
                *due = false;
                closers.drain(..).for_each(|closer| drop(closer.send(result.clone())));
            }
            if result.is_err() {
                actor.handle.renew();
                actor.go_on(context);
            }
        }));
    }

    /// Wakes only when the lease could be over, so an idle session costs no CPU.
    fn watch_lease(&mut self, context: &mut Context<Self>) {
        if self.working {
            self.handle.renew();
        } else if self.handle.expires_in().is_zero() {
            self.end(Ending::Expired);
            if let Phase::Ending { due, .. } = &mut self.phase {
                *due = true;
            }
            self.handle.renew();
            self.go_on(context);
        }
        context.run_later(self.handle.expires_in(), Self::watch_lease);
    }
}

enum Original {
    None,
    Answered(Box<Answer>),
    Queued(usize),
}

impl Actor for SessionActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        context.run_later(self.handle.expires_in(), Self::watch_lease);
    }
}

impl Drop for SessionActor {
    /// With its slot still here, the actor panicked or the daemon is going down. A recording stays
    /// as it is in the store, and its session resumes at the next start.
    fn drop(&mut self) {
        if self.slot.is_some() && !matches!(self.phase, Phase::Suspended) {
            let ending = Ending::Fault("its actor stopped".into());
            self.node.sessions.bury(Arc::new(ending.tombstone(&self.handle, None)));
        }
    }
}

impl Handler<Look> for SessionActor {
    type Result = ();

    fn handle(&mut self, Look(answer): Look, _: &mut Context<Self>) {
        let (state, recent_events) = (self.state.clone(), self.recent_events.clone());
        let _ = answer.send(View { state, busy: !self.queue.is_empty(), recent_events });
    }
}

impl Handler<Submit> for SessionActor {
    type Result = ();

    fn handle(&mut self, Submit { order, room, answer }: Submit, context: &mut Context<Self>) {
        match (self.find_original(order.request.as_ref()), self.takes_changes()) {
            (Ok(Original::Answered(again)), _) => drop(answer.send(Ok(*again))),
            (Ok(Original::Queued(place)), _) => {
                let resent = &mut self.queue[place].resent;
                resent.retain(|earlier| !earlier.is_closed());
                resent.push(answer);
            }
            (Err(refusal), _) | (_, Err(refusal)) => drop(answer.send(Err(refusal))),
            (Ok(Original::None), Ok(())) => {
                self.queue.push_back(Pending {
                    request: order.request.clone(),
                    control: order.control.clone(),
                    is_step: matches!(order.change, Change::Run(Command::Step(_))),
                    accepted: Instant::now(),
                    order: Some(order),
                    original: answer,
                    resent: Vec::new(),
                    _room: room,
                });
                self.go_on(context);
            }
        }
    }
}

impl Handler<Cancel> for SessionActor {
    type Result = ();

    fn handle(&mut self, Cancel { request_id, answer }: Cancel, _: &mut Context<Self>) {
        let named = |pending: &Pending| {
            pending.request.as_ref().is_some_and(|request| request.id == request_id)
        };
        let _ =
            answer.send(self.stop_steps(StopReason::Cancelled, |pending| {
                request_id.is_empty() || named(pending)
            }));
    }
}

impl Handler<Close> for SessionActor {
    type Result = ();

    fn handle(&mut self, Close { ending, answer }: Close, context: &mut Context<Self>) {
        self.end(ending);
        match &mut self.phase {
            Phase::Ending { closers, due, .. } => {
                closers.push(answer);
                *due = true;
                self.go_on(context);
            }
            _ => drop(answer.send(Err(Refusal::shutting_down()))),
        }
    }
}

impl Handler<Suspend> for SessionActor {
    type Result = ();

    fn handle(&mut self, Suspend(answer): Suspend, context: &mut Context<Self>) {
        self.stop_steps(StopReason::Shutdown, |_| true);
        if let Phase::Open = self.phase {
            self.phase = Phase::Suspended;
        }
        self.suspender = Some(answer);
        self.go_on(context);
    }
}
