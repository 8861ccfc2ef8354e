//! How a session ends, and what it leaves.

use std::sync::Arc;

use framestep_store::Table;
use framestep_types::RecordingId;

use super::{
    Change, Handle, Order, Tombstone, checkpoint_of, grants, registry::Fate, worker::Worker,
};
use crate::{
    auth::Principal,
    refusal::{Refusal, Result},
    telemetry::metrics,
};

#[derive(Debug, Clone)]
pub(crate) enum Ending {
    Closed,
    ForceClosed {
        operator: Principal,
        reason: String,
    },
    Expired,
    /// A panic, with its message.
    Fault(String),
}

impl Ending {
    pub(super) fn tombstone(&self, handle: &Handle, recording: Option<RecordingId>) -> Tombstone {
        let (fate, story) = match self {
            Self::Closed => (Fate::Closed, "was closed by its owner".into()),
            Self::ForceClosed { operator, reason } if reason.is_empty() => {
                (Fate::Closed, format!("was closed by the operator {operator:?}"))
            }
            Self::ForceClosed { operator, reason } => {
                (Fate::Closed, format!("was closed by the operator {operator:?} ({reason})"))
            }
            Self::Expired => {
                let ttl = humantime::format_duration(handle.identity.ttl);
                (
                    Fate::Expired,
                    format!("expired after {ttl} without a call (--ttl sets how long it may idle)"),
                )
            }
            Self::Fault(cause) => (Fate::Lost, format!("was lost: {cause}")),
        };
        Tombstone {
            id: handle.id().clone(),
            owner: handle.identity.owner.clone(),
            fate,
            story,
            recording,
        }
    }
}

impl Worker {
    /// Seals the recording and removes the session from the store. On an error the worker is as it was.
    pub(super) async fn end(mut self, ending: Ending) -> (Self, Result<Arc<Tombstone>>) {
        let before = self.state.clone();
        let result = self.try_to_end(&ending).await;
        match &result {
            Ok(tombstone) => {
                metrics::session_ended(tombstone.fate);
                tracing::debug!(session = tombstone.id.as_str(), fate = ?tombstone.fate, "session ended")
            }
            Err(refusal) => {
                tracing::warn!(session = self.handle.id().as_str(), %refusal, "cannot end a session");
                let _ = self.roll_back(before).await.map_err(Refusal::unknown_outcome);
            }
        }
        (self, result)
    }

    async fn try_to_end(&mut self, ending: &Ending) -> Result<Arc<Tombstone>> {
        let recording = self.state.recording.as_ref().map(|bookmark| bookmark.id.clone());
        let mut tombstone = ending.tombstone(&self.handle, recording.clone());
        if recording.is_some() {
            let stop = Change::StopRecording {
                outcome: None,
                reason: format!("the session {}", tombstone.story),
            };
            if matches!(ending, Ending::Expired | Ending::Fault(_)) {
                let last = checkpoint_of(
                    &self.node,
                    &self.handle,
                    &self.state,
                    "last state of the session".into(),
                )
                .await?;
                // The recording has every state anyway, so a full disk need not keep the session open.
                if let Ok(saved) = self.node.catalog.add_checkpoint(last).await {
                    tombstone.story += &format!("; its last state is checkpoint {}", saved.id);
                }
            }
            self.apply(Order::new(stop)).await?;
        }
        let tombstone = Arc::new(tombstone);
        if let Some(sealed) = &mut self.sealed {
            sealed.tombstone = Some(tombstone.clone());
        }
        self.flush(None).await?;
        if !self.handle.grants.list().is_empty() {
            // Not waited for: grants that outlive their session open nothing, and go at the next start.
            self.batch.delete(Table::Sessions, grants::key(self.handle.id()));
            drop(self.node.catalog.store.write(std::mem::take(&mut self.batch).essential()));
        }
        Ok(tombstone)
    }
}
