use std::sync::Arc;

use framestep_api::Reason;
use framestep_gameboy::Rom;
use framestep_session::{Digests, Saved, State, SymbolSource};
use framestep_store::{Batch, Pending, Table};
use framestep_types::{Buttons, CheckpointId, ContentHash, Model, RecordingId, SessionId};
use serde::{Deserialize, Serialize};

use super::{Catalog, Index, Page, Remover, Tag, kind, shelf::Record};
use crate::{
    auth::{Owner, Principal},
    records,
    refusal::{Refusal, Result},
    requests::RequestKey,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CheckpointRecord {
    pub id: CheckpointId,
    pub tag: Tag,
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
}

impl Record for CheckpointRecord {
    fn id(&self) -> &str {
        self.id.as_str()
    }

    fn tag(&self) -> &Tag {
        &self.tag
    }
}

/// A state file and its record, not yet stored.
pub(crate) struct NewCheckpoint {
    pub record: CheckpointRecord,
    file: Vec<u8>,
}

impl NewCheckpoint {
    pub fn new(id: CheckpointId, owner: &Owner, state: &State, file: Vec<u8>) -> Self {
        let record = CheckpointRecord {
            id,
            tag: Tag::new(owner, file.len() as u64, None),
            label: String::new(),
            session: None,
            recorded_at: None,
            symbols: Vec::new(),
            rom: state.rom,
            model: state.machine.model(),
            emulation_revision: state.emulation_revision,
            frame: state.frame,
            buttons: state.buttons,
            digests: state.digests,
        };
        Self { record, file }
    }
}

/// In both [`Table::Objects`] and [`Table::Blobs`].
fn key(id: &CheckpointId) -> Vec<u8> {
    records::key(kind::CHECKPOINT, id.as_str(), &[])
}

fn unknown(id: &CheckpointId) -> Refusal {
    Refusal::new(
        Reason::CheckpointNotFound,
        format!("there is no checkpoint {id}; `framestep checkpoint ls` lists yours"),
    )
}

impl Index {
    pub(super) fn add_checkpoint(&mut self, record: CheckpointRecord) {
        self.account(None, Some(&record.tag), |usage| &mut usage.checkpoints);
        if let Some(session) = &record.session {
            *self.checkpoints_of_session.entry(session.clone()).or_default() += 1;
        }
        self.checkpoints.put(Arc::new(record));
    }

    pub(super) fn remove_checkpoint(&mut self, id: &CheckpointId, batch: &mut Batch) {
        let Some(record) = self.checkpoints.remove(id.as_str()) else { return };
        self.account(Some(&record.tag), None, |usage| &mut usage.checkpoints);
        if let Some(session) = &record.session {
            match self.checkpoints_of_session.get_mut(session) {
                Some(count @ 2..) => *count -= 1,
                _ => drop(self.checkpoints_of_session.remove(session)),
            }
        }
        batch.delete(Table::Objects, key(id)).delete(Table::Blobs, key(id));
    }
}

impl Catalog {
    pub fn checkpoint(
        &self,
        principal: &Principal,
        id: &CheckpointId,
    ) -> Result<Arc<CheckpointRecord>> {
        let record = self.index.lock().checkpoints.get(id.as_str()).cloned();
        record.filter(|record| record.tag.owner.principal == *principal).ok_or_else(|| unknown(id))
    }

    pub fn checkpoint_made_by(
        &self,
        owner: &Owner,
        request: Option<&RequestKey>,
    ) -> Result<Option<Arc<CheckpointRecord>>> {
        self.index.lock().checkpoints.made_by(owner, request)
    }

    pub fn checkpoints(
        &self,
        principal: &Principal,
        page: Page,
        wanted: impl Fn(&CheckpointRecord) -> bool,
    ) -> (Vec<Arc<CheckpointRecord>>, Option<u64>) {
        self.index.lock().checkpoints.newest_first(principal, page, wanted)
    }

    pub fn room_for_checkpoint(&self, record: &CheckpointRecord) -> Result<()> {
        let limit = self.limits.session_checkpoints;
        let saved = record
            .session
            .as_ref()
            .and_then(|id| self.index.lock().checkpoints_of_session.get(id).copied());
        if saved.is_some_and(|saved| saved >= limit) {
            let message = format!(
                "the session has the {limit} checkpoints that it may (session_checkpoints); delete some"
            );
            return Err(Refusal::new(Reason::QuotaExceeded, message)
                .with_limit("session_checkpoints", limit));
        }
        self.room(&record.tag.owner.principal, record.tag.size)
    }

    /// Must be run to its end, or the store and the index disagree until the next start.
    pub async fn add_checkpoint(
        &self,
        NewCheckpoint { record, file }: NewCheckpoint,
    ) -> Result<CheckpointRecord> {
        let mut batch = Batch::new().essential();
        batch.put(Table::Blobs, key(&record.id), file).put(
            Table::Objects,
            key(&record.id),
            records::encode(&record),
        );
        self.store.write(batch).await?;
        self.index.lock().add_checkpoint(record.clone());
        Ok(record)
    }

    pub fn delete_checkpoint(&self, remover: Remover<'_>, id: &CheckpointId) -> Result<Pending> {
        let (mut index, mut batch) = (self.index.lock(), Batch::new().essential());
        let record = index.checkpoints.get(id.as_str()).ok_or_else(|| unknown(id))?;
        remover.may_delete(&record.tag, || unknown(id))?;
        index.remove_checkpoint(id, &mut batch);
        Ok(self.store.write(batch))
    }

    /// Blocks.
    pub fn checkpoint_file(&self, id: &CheckpointId) -> Result<Vec<u8>> {
        self.store.get(Table::Blobs, key(id))?.ok_or_else(|| unknown(id))
    }

    /// The checkpoint as a machine of `rom`. After the first time this costs nothing.
    pub async fn saved(self: &Arc<Self>, id: &CheckpointId, rom: &Arc<Rom>) -> Result<Arc<Saved>> {
        if let Some(saved) = self.saved.get(id) {
            return Ok(saved);
        }
        let (catalog, id, rom) = (self.clone(), id.clone(), rom.clone());
        let load = move || {
            catalog
                .saved
                .get_or_make(id.clone(), || Ok(Saved::load(catalog.checkpoint_file(&id)?, &rom)?))
        };
        tokio::task::spawn_blocking(load).await?
    }
}
