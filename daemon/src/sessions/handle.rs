//! What is known of a session without asking its actor, and the way to ask.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
    time::Duration,
};

use actix::Addr;
use framestep_session::SymbolSource;
use framestep_types::{ContentHash, SessionId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::{sync::oneshot, time::Instant};

use super::{
    Access, Answer, Ending, Order, Tombstone, View,
    actor::{Cancel, Close, Look, SessionActor, Submit, Suspend},
    grants::Grants,
};
use crate::{
    auth::Owner,
    catalog::Loaded,
    node::Node,
    refusal::{Refusal, Result},
    requests::RequestKey,
};

/// What never changes about a session.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub id: SessionId,
    pub owner: Owner,
    pub created_us: u64,
    pub labels: BTreeMap<String, String>,
    pub ttl: Duration,
    pub rom: ContentHash,
    pub symbols: Vec<SymbolSource>,
    /// The create or fork that made it.
    pub request: Option<RequestKey>,
}

pub(crate) struct Handle {
    pub identity: Identity,
    pub loaded: Loaded,
    pub grants: Grants,
    last_used: Mutex<Instant>,
    pub(super) actor: OnceLock<Addr<SessionActor>>,
}

impl Handle {
    pub(super) fn new(identity: Identity, loaded: Loaded, grants: Grants) -> Arc<Self> {
        Arc::new(Self {
            identity,
            loaded,
            grants,
            last_used: Mutex::new(Instant::now()),
            actor: OnceLock::new(),
        })
    }

    pub fn id(&self) -> &SessionId {
        &self.identity.id
    }

    /// For what has just been made or listed for its owner.
    pub fn as_owner(self: &Arc<Self>) -> Access {
        Access { handle: self.clone(), grant: None }
    }

    pub fn renew(&self) {
        *self.last_used.lock() = Instant::now();
    }

    pub fn expires_in(&self) -> Duration {
        self.identity.ttl.saturating_sub(self.last_used.lock().elapsed())
    }

    pub async fn look(&self, node: &Node) -> Result<View> {
        self.ask(Look).await.ok_or_else(|| self.gone(node))
    }

    /// Queues the change at once; it runs even if the returned future is dropped.
    pub fn submit<'a>(
        self: &Arc<Self>,
        node: &'a Node,
        order: Order,
    ) -> impl Future<Output = Result<Answer>> + use<'a> {
        let room = node.queue_room().map(|room| self.ask(|answer| Submit { order, room, answer }));
        let handle = self.clone();
        async move { room?.await.ok_or_else(|| handle.gone(node))? }
    }

    pub async fn cancel(&self, node: &Node, request_id: String) -> Result<bool> {
        self.ask(|answer| Cancel { request_id, answer }).await.ok_or_else(|| self.gone(node))
    }

    /// `None` if the session had ended already.
    pub async fn close(&self, ending: Ending) -> Option<Result<Arc<Tombstone>>> {
        self.ask(|answer| Close { ending, answer }).await
    }

    pub(super) async fn suspend(&self) -> Result<()> {
        self.ask(Suspend).await.unwrap_or(Ok(()))
    }

    /// Uses `do_send`, because actix skips a queued `send` whose caller has gone.
    fn ask<M, T, F>(&self, message: F) -> impl Future<Output = Option<T>> + use<M, T, F>
    where
        F: FnOnce(oneshot::Sender<T>) -> M,
        M: actix::Message<Result = ()> + Send + 'static,
        SessionActor: actix::Handler<M>,
    {
        let (sender, answer) = oneshot::channel();
        if let Some(actor) = self.actor.get() {
            actor.do_send(message(sender));
        }
        async { answer.await.ok() }
    }

    fn gone(&self, node: &Node) -> Refusal {
        match node.sessions.tombstone(self.id()) {
            Some(tombstone) => tombstone.refusal(),
            None => Refusal::unknown_outcome(format!("session {} stopped answering", self.id())),
        }
    }
}
