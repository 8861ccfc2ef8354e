//! What is known of a session without asking its actor, and the way to ask.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use actix::Recipient;
use framestep_types::{Console, SessionId};
use parking_lot::Mutex;
use tokio::{
    runtime,
    sync::{OwnedSemaphorePermit, oneshot},
    time::Instant,
};

use super::{ChangeRequest, ChangeResponse, Ending, Grants, Message, Responder, Status, Summary};
use crate::{
    Refusal, Result,
    catalog::{Catalog, Identity, LoadedGame, ScratchSpace, Tombstone},
    compute::ByThread,
};

/// Changes that go to their actors together, when this is dropped.
#[derive(Default)]
pub(crate) struct Outbox(ByThread<(Arc<Handle>, Message)>);

impl Drop for Outbox {
    fn drop(&mut self) {
        self.0.hand_over(|changes| async {
            changes.into_iter().for_each(|(handle, change)| handle.post(change));
        });
    }
}

pub(crate) struct Handle {
    pub identity: Identity,
    pub loaded: LoadedGame,
    pub grants: Grants,
    /// Its owner's.
    pub scratch: Arc<ScratchSpace>,
    last_used: Mutex<Instant>,
    pub(super) actor: OnceLock<Recipient<Message>>,
    /// The actor's thread, once it runs there.
    pub(super) home: OnceLock<runtime::Handle>,
    /// Set when the session ends, for calls that still hold the handle.
    pub(super) tombstone: OnceLock<Arc<Tombstone>>,
}

impl Handle {
    pub(super) fn new(
        identity: Identity,
        loaded: LoadedGame,
        grants: Grants,
        catalog: &Catalog,
    ) -> Arc<Self> {
        Arc::new(Self {
            scratch: catalog.scratch_space(&identity.owner),
            identity,
            loaded,
            grants,
            last_used: Mutex::new(Instant::now()),
            actor: OnceLock::new(),
            home: OnceLock::new(),
            tombstone: OnceLock::new(),
        })
    }

    pub fn id(&self) -> &SessionId {
        &self.identity.id
    }

    pub fn is_linked(&self) -> bool {
        self.loaded.partner.is_some()
    }

    pub fn renew(&self) {
        *self.last_used.lock() = Instant::now();
    }

    pub fn expires_in(&self) -> Duration {
        self.identity.ttl.saturating_sub(self.last_used.lock().elapsed())
    }

    pub async fn summary(&self) -> Result<Summary> {
        self.send(Message::Summary).await.map_err(|_| self.gone())?
    }

    pub(super) fn send_to_sleep(&self) {
        self.post(Message::Sleep);
    }

    /// Wakes the session.
    pub async fn status(&self) -> Result<Status> {
        self.send(Message::Status).await.map_err(|_| self.gone())?
    }

    pub(super) fn submit(
        self: &Arc<Self>,
        request: ChangeRequest,
        permit: OwnedSemaphorePermit,
        outbox: Option<&mut Outbox>,
    ) -> impl Future<Output = Result<ChangeResponse>> + use<> {
        let (responder, response) = oneshot::channel();
        let change = Message::Change(request, permit, responder);
        match outbox.zip(self.home.get()) {
            Some((outbox, home)) => outbox.0.push(home, (self.clone(), change)),
            None => self.post(change),
        }
        let handle = self.clone();
        async move { response.await.map_err(|_| handle.gone())? }
    }

    /// With `player`, only that console's turn.
    pub async fn cancel(&self, request_id: String, player: Option<Console>) -> Result<bool> {
        let response = self.send(|responder| Message::Cancel(request_id, player, responder));
        response.await.map_err(|_| self.gone())?
    }

    /// `None` if the session had ended already.
    pub async fn close(&self, ending: Ending) -> Result<Option<Arc<Tombstone>>> {
        self.send(|responder| Message::Close(ending, responder)).await.ok().transpose()
    }

    pub(super) async fn suspend(&self) -> Result<()> {
        self.send(Message::Suspend).await.unwrap_or(Ok(()))
    }

    fn send<T>(
        &self,
        message: impl FnOnce(Responder<T>) -> Message,
    ) -> oneshot::Receiver<Result<T>> {
        let (responder, response) = oneshot::channel();
        self.post(message(responder));
        response
    }

    /// Uses `do_send`, because actix skips a queued `send` whose caller has gone.
    fn post(&self, message: Message) {
        if let Some(actor) = self.actor.get() {
            actor.do_send(message);
        }
    }

    fn gone(&self) -> Refusal {
        match self.tombstone.get() {
            Some(tombstone) => tombstone.refusal(),
            None => Refusal::unknown_outcome(format!("session {} stopped answering", self.id())),
        }
    }
}
