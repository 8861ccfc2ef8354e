//! The state that callers see. It changes only once a change is durable.

use std::{sync::Arc, time::Duration};

use framestep_api::Reason;
use framestep_session::Session;
use framestep_types::RecordingId;

use crate::{
    Refusal, Result,
    catalog::{JournalPosition, Moment},
};

#[derive(Clone)]
pub(crate) struct Committed {
    pub session: Arc<Session>,
    pub revision: u64,
    pub recording: Option<JournalPosition>,
    /// The time that its commands have spent running.
    pub execution: Duration,
}

impl Committed {
    pub fn new(session: Session) -> Self {
        Self { session: Arc::new(session), revision: 0, recording: None, execution: Duration::ZERO }
    }

    pub fn recording_id(&self) -> Option<&RecordingId> {
        self.recording.as_ref().map(|position| &position.id)
    }

    pub fn expect_revision(&self, expected: Option<u64>) -> Result<()> {
        let Some(expected) = expected.filter(|&expected| expected != self.revision) else {
            return Ok(());
        };
        let message = format!(
            "the session is at revision {}, not {expected}, so nothing ran; look at its status before going on",
            self.revision
        );
        Err(Refusal::new(Reason::StaleRevision, message))
    }

    pub fn moment(&self) -> Moment {
        let session = &self.session;
        Moment {
            frame: session.frame(),
            revision: self.revision,
            buttons: session.machine().buttons(),
            state: session.digests().state,
            screen: session.digests().screen,
            recording: self.recording.clone(),
            task: session.task().map(|(spec, progress)| (progress, spec.frame_budget)),
            lock: session.machine().locked().map(|lock| (lock.at, lock.opcode)),
            crash: session.crash(),
        }
    }
}
