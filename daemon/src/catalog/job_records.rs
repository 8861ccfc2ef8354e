//! What is kept of a job, so that it survives a restart and can be read once it has ended.

use std::time::Duration;

use framestep_session::SymbolSource;
use framestep_types::{ContentHash, Model};
use serde_bytes::ByteBuf;

use super::{Asker, Metadata};
use crate::ExplorationId;

#[derive(Debug, Clone)]
pub(crate) struct ExplorationRecord {
    pub id: ExplorationId,
    /// Its size is that of the plan and the starting state.
    pub meta: Metadata,
    pub rom: ContentHash,
    pub symbols: Vec<SymbolSource>,
    pub model: Model,
    pub from_checkpoint: bool,
    pub emulation_revision: u32,
    /// The plan's budgets.
    pub frames: Option<u64>,
    pub time: Option<Duration>,
    pub ttl: Duration,
    /// The most compute threads that it uses at once. 0: all.
    pub threads: u32,
    pub status: JobStatus,
    /// 0 until results have been stored.
    pub result_bytes: u64,
}

impl ExplorationRecord {
    pub(super) fn is_for(&self, asker: Asker<'_>) -> bool {
        match asker {
            Asker::Owner(owner) => self.meta.owner == *owner,
            Asker::Operator => true,
        }
    }
}

/// How far a job has got.
#[derive(Debug, Clone, Default)]
pub(crate) struct JobStatus {
    pub state: JobState,
    /// As its work encodes it.
    pub progress: ByteBuf,
    /// The time spent searching.
    pub elapsed: Duration,
    /// Why it failed, or why the daemon stopped it.
    pub message: String,
}

/// In the order in which a job goes through them. It may skip any.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum JobState {
    #[default]
    Searching,
    Shrinking,
    /// Waiting for its last turns, with no more shrinking to come.
    Stopping,
    Done,
    Failed,
}

impl JobState {
    pub fn is_running(self) -> bool {
        self < Self::Done
    }
}
