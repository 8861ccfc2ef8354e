//! What is known of a running job without asking its actor, and the way to ask.

use std::{sync::Arc, time::Duration};

use actix::Recipient;
use parking_lot::Mutex;
use tokio::{
    sync::{oneshot, watch},
    time::Instant,
};

use crate::{
    Owner, Result,
    catalog::{JobState, JobStatus},
};

pub(super) type Responder<T> = oneshot::Sender<Result<T>>;

pub(super) enum Message {
    /// It is in the store, and may run.
    Begin,
    Stop {
        shrink: bool,
        responder: Responder<()>,
    },
    Results(Responder<Vec<u8>>),
    /// Store it and end, since the daemon stops.
    Suspend(Responder<()>),
    /// End, and store nothing more.
    Abandon,
}

impl actix::Message for Message {
    type Result = ();
}

pub(super) struct Handle {
    pub owner: Owner,
    pub actor: Recipient<Message>,
    /// With the time at which it was true. The actor's end closes it.
    pub status: watch::Receiver<(JobStatus, Instant)>,
    pub lease: Arc<Lease>,
}

impl Handle {
    pub fn status(&self) -> JobStatus {
        let (mut status, since) = self.status.borrow().clone();
        if status.state == JobState::Searching {
            status.elapsed += since.elapsed();
        }
        status
    }

    /// `None` if the actor has ended.
    pub async fn ask<T>(&self, message: impl FnOnce(Responder<T>) -> Message) -> Option<Result<T>> {
        let (responder, response) = oneshot::channel();
        self.actor.do_send(message(responder));
        response.await.ok()
    }
}

pub(super) struct Lease {
    pub ttl: Duration,
    last_used: Mutex<Instant>,
}

impl Lease {
    pub fn new(ttl: Duration) -> Self {
        Self { ttl, last_used: Mutex::new(Instant::now()) }
    }

    pub fn renew(&self) {
        *self.last_used.lock() = Instant::now();
    }

    /// Renews it for as long as this is polled.
    pub async fn hold(&self) {
        loop {
            self.renew();
            tokio::time::sleep(self.ttl / 4).await;
        }
    }

    pub fn expires_in(&self) -> Duration {
        self.ttl.saturating_sub(self.last_used.lock().elapsed())
    }
}
