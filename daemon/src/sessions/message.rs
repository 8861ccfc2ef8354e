//! What a session's actor is sent. Each message carries the channel for its response.

use std::{collections::VecDeque, sync::Arc};

use framestep_monitor::Event;
use framestep_types::Console;
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use super::{ChangeRequest, ChangeResponse, Committed, Ending, Summary};
use crate::{Result, catalog::Tombstone};

pub(super) type Responder<T> = oneshot::Sender<Result<T>>;

#[expect(clippy::large_enum_variant, reason = "actix boxes each message, and most are changes")]
pub(super) enum Message {
    Summary(Responder<Summary>),
    Status(Responder<Status>),
    /// The permit is the change's place among all that are queued.
    Change(ChangeRequest, OwnedSemaphorePermit, Responder<ChangeResponse>),
    /// Stops the step with this request id, or with an empty id every step. A player, who is named,
    /// stops only its own.
    Cancel(String, Option<Console>, Responder<bool>),
    Close(Ending, Responder<Arc<Tombstone>>),
    /// Stops working and stores a snapshot, because the daemon is going down.
    Suspend(Responder<()>),
    /// The node needs its memory. A session that is busy takes no notice.
    Sleep,
}

impl actix::Message for Message {
    type Result = ();
}

#[derive(Clone)]
pub(crate) struct Status {
    pub committed: Committed,
    /// Of each console.
    pub recent_events: [Option<Arc<VecDeque<Event>>>; 2],
}
