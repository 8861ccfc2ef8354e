//! Checkpoints, durable or scratch: finding, adding, deleting and loading them.

use std::sync::Arc;

use framestep_api::Reason;
use framestep_gameboy::EMULATION_REVISION;
use framestep_session::{Saved, Session, State, SymbolSource};
use framestep_store::Pending;
use framestep_types::{CheckpointId, Digest};
use futures::future::BoxFuture;

use super::{
    Asker, Catalog, CheckpointRecord, GameFiles, Identity, JournalPosition, LoadedGame, Metadata,
    Page, Route, Scratch, Start, WhenFull, Writes,
};
use crate::{Owner, Principal, Refusal, RequestKey, Result};

impl CheckpointRecord {
    /// Of a session's state, with no label or size yet.
    pub fn of(
        id: CheckpointId,
        identity: &Identity,
        session: &Session,
        recording: Option<&JournalPosition>,
    ) -> Self {
        Self {
            id,
            meta: Metadata::new(&identity.owner, 0, None),
            label: String::new(),
            session: Some(identity.id.clone()),
            recorded_at: recording.map(|position| (position.id.clone(), position.entries - 1)),
            symbols: identity.symbols.clone(),
            rom: identity.rom,
            model: session.machine().model(),
            emulation_revision: EMULATION_REVISION,
            frame: session.frame(),
            buttons: session.machine().buttons(),
            digests: *session.digests(),
            partner: identity.partner.clone(),
            base: None,
            extra_bytes: 0,
        }
    }
}

/// A state file and its record, not yet stored.
pub(crate) struct NewCheckpoint {
    pub(super) record: CheckpointRecord,
    pub(super) file: Vec<u8>,
    pub(super) route: Option<Arc<Route>>,
}

impl NewCheckpoint {
    /// Encodes the state, which is slow.
    pub fn new(mut record: CheckpointRecord, session: &Session, route: Arc<Route>) -> Self {
        let file = session.checkpoint().encode();
        record.meta.size = file.len() as u64;
        Self { record, file, route: Some(route) }
    }

    pub fn imported(id: CheckpointId, owner: &Owner, state: &State, file: Vec<u8>) -> Self {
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
            base: None,
            extra_bytes: 0,
        };
        Self { record, file, route: None }
    }
}

/// A checkpoint that its finder may read.
#[derive(Clone)]
pub(crate) struct Found {
    pub record: Arc<CheckpointRecord>,
    pub scratch: Option<Arc<Scratch>>,
}

/// A checkpoint that is ready to fork or restore.
pub(crate) struct LoadedCheckpoint {
    pub saved: Arc<Saved>,
    /// What a session keeps to play from it again, at a fraction of the machine's size.
    pub file: Arc<[u8]>,
    pub route: Arc<Route>,
}

impl LoadedCheckpoint {
    /// With no `route`, it is the start of its own.
    pub fn new(saved: Saved, route: Option<Arc<Route>>) -> Self {
        let file: Arc<[u8]> = saved.file[..].into();
        let route = route.unwrap_or_else(|| {
            let consoles = 1 + usize::from(saved.is_linked());
            Arc::new(Route::new(saved.frame(), Start::Checkpoint(file.clone()), consoles))
        });
        Self { file, saved: Arc::new(saved), route }
    }
}

impl Catalog {
    pub(super) fn unknown_checkpoint(&self, id: &CheckpointId) -> Refusal {
        let message = format!("there is no checkpoint {id}; `framestep checkpoint ls` lists yours");
        self.not_found(Reason::CheckpointNotFound, message)
    }

    pub fn checkpoint(
        &self,
        principal: &Principal,
        owner: Option<&Owner>,
        id: &CheckpointId,
    ) -> Result<Found> {
        if let Some(scratch) = owner.and_then(|owner| self.scratch.get(owner)?.get(id)) {
            return Ok(Found { record: scratch.record.clone(), scratch: Some(scratch) });
        }
        let record = self.index.lock().checkpoints.get(id.as_str()).cloned();
        record
            .filter(|record| record.meta.owner.principal == *principal)
            .map(|record| Found { record, scratch: None })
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

    /// With no check of quotas.
    pub async fn add_checkpoint(self: &Arc<Self>, new: NewCheckpoint) -> Result<CheckpointRecord> {
        self.blocking(move |catalog| catalog.store_checkpoint(new)).await
    }

    /// Makes a scratch checkpoint durable, under the same id.
    pub async fn persist(
        self: &Arc<Self>,
        found: Found,
        label: String,
    ) -> Result<CheckpointRecord> {
        let record = Arc::unwrap_or_clone(found.record);
        let Some(scratch) = found.scratch else { return Ok(record) };
        let owner = record.meta.owner.clone();
        let key = RequestKey::new(format!("persist {}", record.id), Digest::default)?;
        let record = CheckpointRecord { label, meta: Metadata::new(&owner, 0, None), ..record };
        let make = self.blocking(move |_| {
            Ok(NewCheckpoint::new(record, &scratch.session, scratch.route.clone()))
        });
        let (record, _) = self.add_checkpoint_once(&owner, key, Box::pin(make)).await?;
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
    pub fn checkpoint_file(&self, found: &Found) -> Result<Vec<u8>> {
        match &found.scratch {
            Some(scratch) => Ok(scratch.session.checkpoint().encode()),
            None => self.stored_file(&found.record),
        }
    }

    /// A checkpoint with its game. A console for which `symbols` has none keeps its own.
    pub async fn load_checkpoint(
        self: &Arc<Self>,
        owner: &Owner,
        id: &CheckpointId,
        [symbols, partner_symbols]: [Vec<SymbolSource>; 2],
    ) -> Result<(LoadedGame, Arc<LoadedCheckpoint>)> {
        let found = self.checkpoint(&owner.principal, Some(owner), id)?;
        let record = &found.record;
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
        let checkpoint = self.saved(found, &loaded).await?;
        Ok((loaded, checkpoint))
    }

    /// The checkpoint as machines of that game. After the first time this costs nothing.
    pub async fn saved(
        self: &Arc<Self>,
        found: Found,
        loaded: &LoadedGame,
    ) -> Result<Arc<LoadedCheckpoint>> {
        if let Some(saved) = self.saved.get(&found.record.id) {
            return Ok(saved);
        }
        let loaded = loaded.clone();
        self.blocking(move |catalog| {
            catalog.saved.get_or_make(found.record.id.clone(), || {
                let file = catalog.checkpoint_file(&found)?;
                let route = match &found.scratch {
                    Some(scratch) => Some(scratch.route.clone()),
                    None => catalog.stored_route(&found.record.id, &file)?,
                };
                Ok(LoadedCheckpoint::new(loaded.saved(file)?, route))
            })
        })
        .await
    }
}
