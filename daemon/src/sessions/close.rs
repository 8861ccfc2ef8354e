//! A worker's last piece of work: closing its session for good.

use std::sync::Arc;

use framestep_api::Reason;

use super::{Change, ChangeRequest, Ending, Worker};
use crate::{
    Refusal, Result,
    catalog::{RecordingRecord, Tombstone, Writes},
    metrics,
};

impl Worker {
    /// Seals the recording and removes the session from the store. On an error the worker is as it was.
    pub async fn close(mut self, ending: Ending) -> (Self, Result<Arc<Tombstone>>) {
        let before = self.committed.clone();
        let result = self.try_to_close(&ending).await;
        match &result {
            Ok(tombstone) => {
                metrics::session_ended(tombstone.fate.name());
                tracing::debug!(session = tombstone.id.as_str(), fate = ?tombstone.fate, "session ended")
            }
            Err(refusal) => {
                tracing::warn!(session = self.handle.id().as_str(), %refusal, "cannot end a session");
                self.roll_back(before).await;
            }
        }
        (self, result)
    }

    async fn try_to_close(&mut self, ending: &Ending) -> Result<Arc<Tombstone>> {
        let identity = &self.handle.identity;
        let mut tombstone = ending.tombstone(identity, self.committed.recording_id().cloned());
        if tombstone.recording.is_some() {
            let reason = format!("the session {}", tombstone.explanation);
            if matches!(ending, Ending::Expired | Ending::Fault(_)) {
                let label = "last state of the session".into();
                let last = self.resources.checkpoint(identity, &self.committed, label).await?;
                // The recording has every state anyway, so a full disk need not keep the session open.
                if let Ok(saved) = self.resources.catalog.add_checkpoint(last).await {
                    tombstone.explanation +=
                        &format!("; its last state is checkpoint {}", saved.id);
                }
            }
            self.apply(ChangeRequest::new(Change::StopRecording { outcome: None, reason })).await?;
        }
        let tombstone = Arc::new(tombstone);
        if let Some(sealed) = &mut self.sealed {
            sealed.tombstone = Some(tombstone.clone());
        }
        match self.flush(None).await {
            Err(full) if full.reason() == Reason::DiskFull => self.end_recording_in_memory(&full),
            flushed => flushed?,
        }
        if !self.handle.grants.list().is_empty() {
            let mut writes = Writes::default();
            writes.put_grants(self.handle.id(), Vec::new());
            // Not waited for: grants that outlive their session open nothing, and go at the next start.
            drop(self.resources.catalog.write(writes));
        }
        Ok(tombstone)
    }

    /// With even the ballast gone, the session still closes and its recording can be read and deleted.
    /// The store has the session as open, so it is back after a restart until its lease ends.
    fn end_recording_in_memory(&mut self, full: &Refusal) {
        tracing::warn!(session = self.handle.id().as_str(), %full, "closed a session, but not on disk");
        let catalog = &self.resources.catalog;
        if let Some(sealed) = self.sealed.take()
            && let Ok(stored) = catalog.any_recording(&sealed.id)
        {
            let stored = Arc::unwrap_or_clone(stored);
            catalog.publish(RecordingRecord {
                running: false,
                tombstone: sealed.tombstone,
                ..stored
            });
        }
    }
}
