//! When an actor packs its session, and when it wakes it.

use std::{sync::Arc, time::Instant};

use actix::{ActorFutureExt, AsyncContext, Context, WrapFuture};

use super::SessionActor;
use crate::{
    Refusal,
    compute::Scheduling,
    metrics,
    sessions::{Ending, Held, Packed, Rank, Sleeping, State, Trigger},
};

pub(super) struct Drowsiness {
    last_used: Instant,
    rank: Option<Rank>,
    has_timer: bool,
    /// Set while it is being packed, and true if it has been used since that began.
    disturbed: Option<bool>,
}

impl Drowsiness {
    pub fn new() -> Self {
        Self { last_used: Instant::now(), rank: None, has_timer: false, disturbed: None }
    }
}

impl SessionActor {
    pub(super) fn note_use(&mut self, context: &mut Context<Self>) {
        let Held::Awake(_) = self.held else { return };
        let Drowsiness { last_used, rank, has_timer, disturbed } = &mut self.drowsiness;
        *last_used = Instant::now();
        *disturbed = disturbed.and(Some(true));
        // The old place goes first, or the session would count twice.
        *rank = None;
        *rank = Some(self.resources.awake.rank(&self.handle));
        if !std::mem::replace(has_timer, true) {
            context.run_later(self.resources.sleep_after, Self::sleep_if_idle);
        }
    }

    fn sleep_if_idle(&mut self, context: &mut Context<Self>) {
        let left = self.resources.sleep_after.saturating_sub(self.drowsiness.last_used.elapsed());
        if left.is_zero() {
            self.drowsiness.has_timer = false;
            self.fall_asleep(context);
        } else {
            context.run_later(left, Self::sleep_if_idle);
        }
    }

    fn can_sleep(&self) -> bool {
        matches!(self.state, State::Idle) && !self.is_busy()
    }

    /// Calls are answered while it is being packed, and one that uses it keeps it awake.
    pub(super) fn fall_asleep(&mut self, context: &mut Context<Self>) {
        let Held::Awake(now) = &self.held else { return };
        if !self.can_sleep() || self.drowsiness.disturbed.is_some() {
            return;
        }
        self.drowsiness.disturbed = Some(false);
        let (resources, handle) = (self.resources.clone(), self.handle.clone());
        let (now, commits) = (now.clone(), self.queue.commits());
        let pack = Box::pin(async move {
            let packed = Packed::of(&resources, &handle, &now).await?;
            Ok::<_, Refusal>(Sleeping::new(&resources, &handle, *now, packed, commits).await)
        });
        context.spawn(pack.into_actor(self).map(|sleeping, actor, context| {
            let is_disturbed = actor.drowsiness.disturbed.take() == Some(true);
            match sleeping {
                Ok(sleeping) if actor.can_sleep() && !is_disturbed => {
                    actor.held = Held::Asleep(sleeping);
                    actor.drowsiness.rank = None;
                    actor.queue.forget();
                }
                Ok(_) => actor.note_use(context),
                Err(refusal) => {
                    let session = actor.handle.id().as_str();
                    tracing::warn!(session, %refusal, "cannot pack a session, so it stays awake");
                }
            }
        }));
    }

    /// No other message is read meanwhile, so they keep their order.
    pub(super) fn when_awake(
        &mut self,
        is_bulk: bool,
        context: &mut Context<Self>,
        then: impl FnOnce(&mut Self, &mut Context<Self>) + 'static,
    ) {
        let Held::Asleep(sleeping) = &self.held else {
            self.note_use(context);
            return then(self, context);
        };
        let is_bulk = is_bulk || self.resources.pool.has_work_waiting(&self.handle.identity.owner);
        let scheduling = if is_bulk { Scheduling::Queued } else { Scheduling::InlineFirst };
        let wake = sleeping.clone().wake(self.resources.clone(), self.handle.clone(), scheduling);
        context.wait(Box::pin(wake).into_actor(self).map(|woken, actor, context| match woken {
            Ok((committed, commits)) => {
                actor.held = Held::Awake(Box::new(committed));
                actor.queue.receipts.iter_mut().for_each(|receipts| receipts.recall(&commits));
                actor.note_use(context);
                then(actor, context);
            }
            Err(cause) => {
                let recording = actor.recording.as_ref().map(|it| it.record.id.clone());
                let ending = Ending::Fault(format!("it cannot be woken: {cause}"));
                let tombstone = ending.tombstone(&actor.handle.identity, recording);
                tracing::error!("session {} {}", tombstone.id, tombstone.explanation);
                metrics::session_ended(tombstone.fate.name());
                actor.registry.bury(Arc::new(tombstone));
                actor.on(Trigger::WakeFailed, context);
            }
        }));
    }
}
