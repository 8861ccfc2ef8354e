//! The descriptions of stored objects.

use std::{sync::Arc, time::Duration};

use framestep_recording::Totals;
use framestep_session::{Digests, Start, SymbolSource};
use framestep_types::{
    Buttons, CheckpointId, ContentHash, Model, NodeName, RecordingId, SessionId,
};

use super::{GameFiles, Tombstone};
use crate::{Owner, Principal, Refusal, RequestKey, Result, ids::creation_time};

/// Whose data this is, and how often it has been started.
pub(crate) struct BootRecord {
    pub node: NodeName,
    pub boot: u64,
}

/// What every stored object carries.
#[derive(Debug, Clone)]
pub(crate) struct Metadata {
    pub owner: Owner,
    pub created_us: u64,
    pub size: u64,
    /// The request that made it.
    pub request: Option<RequestKey>,
}

impl Metadata {
    pub fn new(owner: &Owner, size: u64, request: Option<RequestKey>) -> Self {
        Self { owner: owner.clone(), created_us: creation_time(), size, request }
    }
}

/// A ROM or a symbol file.
pub(crate) struct FileRecord {
    pub hash: ContentHash,
    pub meta: Metadata,
}

#[derive(Debug, Clone)]
pub(crate) struct CheckpointRecord {
    pub id: CheckpointId,
    pub meta: Metadata,
    pub label: String,
    pub session: Option<SessionId>,
    /// The recording that was running, and its entry after which this is the state.
    pub recorded_at: Option<(RecordingId, u64)>,
    pub symbols: Vec<SymbolSource>,
    pub rom: ContentHash,
    pub model: Model,
    pub emulation_revision: u32,
    pub frame: u64,
    pub buttons: Buttons,
    pub digests: Digests,
    /// Of the second of two linked consoles.
    pub partner: Option<GameFiles>,
    /// The checkpoint against whose file its state is packed in the store.
    pub base: Option<CheckpointId>,
    /// What a long route adds to its size for a quota.
    pub extra_bytes: u64,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct RecordingLimits {
    pub frames: u64,
    pub bytes: u64,
    pub execution: Duration,
}

/// While the recording runs, the stored copy is as it was at the start; the journal has the rest.
#[derive(Debug, Clone)]
pub(crate) struct RecordingRecord {
    pub id: RecordingId,
    pub meta: Metadata,
    pub session: Option<SessionId>,
    pub running: bool,
    pub start: Arc<Start>,
    pub totals: Totals,
    pub limits: RecordingLimits,
    pub keep_pictures: bool,
    pub execution: Duration,
    /// Stored beside its lines. A quota counts them; its size and its own limit do not.
    pub receipt_bytes: u64,
    /// Set when it was sealed because its session ended.
    pub tombstone: Option<Arc<Tombstone>>,
}

impl RecordingRecord {
    /// A running recording is its owner's alone; a finished one is the whole principal's.
    pub(super) fn readable_by(&self, principal: &Principal, owner: Option<&Owner>) -> bool {
        self.meta.owner.principal == *principal
            && (!self.running || owner == Some(&self.meta.owner))
    }
}

/// Who asks to delete something, or after an exploration.
#[derive(Clone, Copy)]
pub(crate) enum Asker<'a> {
    Owner(&'a Owner),
    Operator,
}

impl Asker<'_> {
    /// `unknown` is the answer for what the caller may not even see.
    pub(super) fn may_delete(
        self,
        meta: &Metadata,
        unknown: impl FnOnce() -> Refusal,
    ) -> Result<()> {
        match self {
            Self::Owner(owner) if owner.principal != meta.owner.principal => Err(unknown()),
            Self::Owner(owner) if *owner != meta.owner => Err(Refusal::denied(
                "it belongs to another owner; only that owner or an operator can delete it",
            )),
            _ => Ok(()),
        }
    }
}
