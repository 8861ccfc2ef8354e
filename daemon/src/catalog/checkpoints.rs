//! Stored checkpoints.

use std::sync::Arc;

use framestep_api::Reason;
use framestep_session::{Saved, State, SymbolSource};
use framestep_store::{Pending, Table};
use framestep_types::CheckpointId;
use futures::future::BoxFuture;

use super::{
    Asker, Catalog, CheckpointRecord, GameFiles, LoadedGame, Metadata, Page, WhenFull, Writes,
    format::{CheckpointV1, Stored, keys},
};
use crate::{Owner, Principal, Refusal, RequestKey, Result};

/// A state file and its record, not yet stored.
pub(crate) struct NewCheckpoint {
    pub record: CheckpointRecord,
    file: Vec<u8>,
}

impl NewCheckpoint {
    pub fn new(id: CheckpointId, owner: &Owner, state: &State, file: Vec<u8>) -> Self {
        let record = CheckpointRecord {
            id,
            meta: Metadata::new(owner, file.len() as u64, None),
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
            partner: state
                .partner
                .as_ref()
                .map(|it| GameFiles { rom: it.rom, symbols: Vec::new() }),
        };
        Self { record, file }
    }
}

/// A checkpoint that is ready to fork or restore.
pub(crate) struct LoadedCheckpoint {
    pub saved: Arc<Saved>,
    /// What a session keeps to play from it again, at a fraction of the machine's size.
    pub file: Arc<[u8]>,
}

impl LoadedCheckpoint {
    pub fn new(saved: Saved) -> Self {
        Self { file: saved.file[..].into(), saved: Arc::new(saved) }
    }
}

impl Catalog {
    fn unknown_checkpoint(&self, id: &CheckpointId) -> Refusal {
        let message = format!("there is no checkpoint {id}; `framestep checkpoint ls` lists yours");
        self.not_found(Reason::CheckpointNotFound, message)
    }

    pub fn checkpoint(
        &self,
        principal: &Principal,
        id: &CheckpointId,
    ) -> Result<Arc<CheckpointRecord>> {
        let record = self.index.lock().checkpoints.get(id.as_str()).cloned();
        record
            .filter(|record| record.meta.owner.principal == *principal)
            .ok_or_else(|| self.unknown_checkpoint(id))
    }

    pub fn checkpoints(
        &self,
        principal: &Principal,
        page: Page,
        wanted: impl Fn(&CheckpointRecord) -> bool,
    ) -> (Vec<Arc<CheckpointRecord>>, Option<u64>) {
        self.index.lock().checkpoints.newest_first(principal, page, wanted)
    }

    fn room_for_checkpoint(&self, record: &CheckpointRecord) -> Result<()> {
        let limit = self.limits.session_checkpoints;
        let saved_by = |id| self.index.lock().checkpoints_of_session.get(id).copied();
        let saved = record.session.as_ref().and_then(saved_by);
        if saved.is_some_and(|saved| saved >= limit) {
            let message = format!(
                "the session has the {limit} checkpoints that it may (session_checkpoints); delete some"
            );
            return Err(Refusal::new(Reason::QuotaExceeded, message)
                .with_limit("session_checkpoints", limit));
        }
        self.room(&record.meta.owner.principal, record.meta.size)
    }

    /// Stores what `make` gives, unless this request has stored a checkpoint already. Says which.
    pub async fn add_checkpoint_once(
        self: &Arc<Self>,
        owner: &Owner,
        request: Option<RequestKey>,
        make: BoxFuture<'_, Result<NewCheckpoint>>,
    ) -> Result<(CheckpointRecord, bool)> {
        let in_flight = self.in_flight.lock(owner, request.as_ref()).await;
        let earlier = self.index.lock().checkpoints.made_by(owner, request.as_ref())?;
        if let Some(earlier) = earlier {
            return Ok((Arc::unwrap_or_clone(earlier), true));
        }
        let mut checkpoint = make.await?;
        checkpoint.record.meta.request = request;
        self.room_for_checkpoint(&checkpoint.record)?;
        let catalog = self.clone();
        // Apart from the call, so that the store, the index and a resent request agree if it is cut.
        let stored = tokio::spawn(async move {
            let _in_flight = in_flight;
            catalog.add_checkpoint(checkpoint).await
        });
        Ok((stored.await??, false))
    }

    /// Must be run to its end, or the store and the index disagree until the next start.
    pub async fn add_checkpoint(
        &self,
        NewCheckpoint { record, file }: NewCheckpoint,
    ) -> Result<CheckpointRecord> {
        let key = keys::checkpoint(&record.id);
        let mut writes = Writes::default();
        writes.0.put(Table::Blobs, &key, file);
        writes.0.put(Table::Objects, &key, CheckpointV1::encode(&record));
        self.write(writes).await?;
        self.index.lock().add_checkpoint(record.clone());
        Ok(record)
    }

    pub fn delete_checkpoint(&self, asker: Asker<'_>, id: &CheckpointId) -> Result<Pending> {
        let mut index = self.index.lock();
        let record =
            index.checkpoints.get(id.as_str()).ok_or_else(|| self.unknown_checkpoint(id))?;
        asker.may_delete(&record.meta, || self.unknown_checkpoint(id))?;
        let mut writes = Writes::default();
        index.remove_checkpoint(id, &mut writes);
        Ok(self.write(writes))
    }

    /// Blocks.
    pub fn checkpoint_file(&self, id: &CheckpointId) -> Result<Vec<u8>> {
        match self.store.get(Table::Blobs, keys::checkpoint(id))? {
            Some(file) => Ok(file),
            None if self.index.lock().checkpoints.get(id.as_str()).is_some() => {
                Err(self.incomplete(format_args!("the state of checkpoint {id}")).into())
            }
            None => Err(self.unknown_checkpoint(id)),
        }
    }

    /// A checkpoint with its game. A console for which `symbols` has none keeps its own.
    pub async fn load_checkpoint(
        self: &Arc<Self>,
        owner: &Owner,
        id: &CheckpointId,
        [symbols, partner_symbols]: [Vec<SymbolSource>; 2],
    ) -> Result<(LoadedGame, Arc<LoadedCheckpoint>)> {
        let record = self.checkpoint(&owner.principal, id)?;
        let owner = owner.clone();
        let first = GameFiles { rom: record.rom, symbols }.or_symbols(&record.symbols);
        let second = record.partner.as_ref().map(|kept| {
            GameFiles { rom: kept.rom, symbols: partner_symbols }
                .or_symbols(&kept.symbols)
                .beside(&first)
        });
        let load = self.blocking(move |catalog| {
            catalog.load_consoles(&owner, first, second, WhenFull::Refuse)
        });
        let loaded = load.await?;
        let checkpoint = self.saved(id, &loaded).await?;
        Ok((loaded, checkpoint))
    }

    /// The checkpoint as machines of that game. After the first time this costs nothing.
    pub async fn saved(
        self: &Arc<Self>,
        id: &CheckpointId,
        loaded: &LoadedGame,
    ) -> Result<Arc<LoadedCheckpoint>> {
        if let Some(saved) = self.saved.get(id) {
            return Ok(saved);
        }
        let id = id.clone();
        let loaded = loaded.clone();
        self.blocking(move |catalog| {
            let load = || Ok(LoadedCheckpoint::new(loaded.saved(catalog.checkpoint_file(&id)?)?));
            catalog.saved.get_or_make(id.clone(), load)
        })
        .await
    }
}
