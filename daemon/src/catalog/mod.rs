//! What is stored: files, checkpoints, recordings, explorations and durable sessions. The bytes are
//! in the store. Their records are kept in memory too, for listing, quotas and retention.

mod blocking;
mod boot;
mod cache;
mod checkpoint_files;
mod checkpoints;
mod damage;
mod explorations;
mod files;
mod format;
mod group_commit;
mod import;
mod index;
mod job_records;
mod journal;
mod page;
mod parked;
mod power_on;
mod record_set;
mod recordings;
mod records;
mod retention;
mod route;
mod scratch;
mod session_records;
mod sessions;
mod symbols;
mod writes;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use framestep_api::Reason;
use framestep_gameboy::Rom;
pub(crate) use framestep_store::{Pending, StoreError};
use framestep_store::{Stats, Store};
use framestep_types::{CheckpointId, ContentHash};
use futures::future::Shared;
use parking_lot::Mutex;

pub(crate) use self::{
    blocking::run as blocking,
    boot::{last_boot, record_boot},
    cache::Cache,
    checkpoints::{Found, LoadedCheckpoint, NewCheckpoint},
    explorations::ExplorationStart,
    files::LoadedGame,
    group_commit::GroupCommit,
    index::Usage,
    job_records::{ExplorationRecord, JobState, JobStatus},
    page::Page,
    parked::Parked,
    power_on::PowerOn,
    records::{Asker, BootRecord, CheckpointRecord, Metadata, RecordingLimits, RecordingRecord},
    route::{Moves, Route, Start},
    scratch::{Scratch, ScratchSpace},
    session_records::{
        CommitRecord, Fate, GameFiles, Identity, JournalPosition, Moment, SessionRecord, Snapshot,
        Tombstone,
    },
    sessions::StoredSessions,
    symbols::WhenFull,
    writes::Writes,
};
use self::{
    damage::Loss,
    index::{Index, Pin},
    record_set::RecordSet,
    records::FileRecord,
    session_records::Trailer,
    symbols::{ParsedSymbols, SymbolCache},
};
use crate::{Budget, InFlight, Limits, Owner, Principal, Refusal, Result};

pub(crate) struct Catalog {
    store: Store,
    limits: Limits,
    index: Mutex<Index>,
    loss: Option<Loss>,
    in_flight: InFlight,
    roms: Cache<ContentHash, Rom, 4>,
    symbols: SymbolCache,
    saved: Cache<CheckpointId, LoadedCheckpoint, 128>,
    scratch: Cache<Owner, ScratchSpace, 0>,
    scratch_budget: Arc<Budget>,
    stored_bases: Mutex<HashMap<ContentHash, Shared<Pending>>>,
}

impl Catalog {
    /// Blocks.
    pub fn open(store: Store, limits: &Limits) -> Result<Arc<Self>, StoreError> {
        Ok(Arc::new(Self {
            index: Mutex::new(Index::read(&store)?),
            loss: Loss::read(&store),
            store,
            limits: limits.clone(),
            in_flight: InFlight::default(),
            roms: Cache::default(),
            symbols: SymbolCache::new(limits.symbol_memory_bytes),
            saved: Cache::default(),
            scratch: Cache::default(),
            scratch_budget: Budget::new(
                "scratch_bytes",
                limits.scratch_bytes,
                "scratch checkpoints are kept",
            ),
            stored_bases: Mutex::default(),
        }))
    }

    /// Blocks.
    pub fn close(&self) -> Result<(), StoreError> {
        self.store.close()
    }

    /// Runs work that reads or writes the store, off the threads that answer calls. It runs to its
    /// end even if the caller goes.
    pub async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Arc<Self>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let catalog = self.clone();
        blocking::run(move || work(&catalog)).await?
    }

    /// The writes may use the space below the disk's floor: their room was checked beforehand.
    pub fn write(&self, writes: Writes) -> Pending {
        self.store.write(writes.0.essential())
    }

    pub fn group_commit(&self) -> GroupCommit {
        GroupCommit::new(self.store.clone())
    }

    pub fn symbol_budget(&self) -> Arc<Budget> {
        self.symbols.budget.clone()
    }

    pub fn stats(&self) -> Stats {
        self.store.stats()
    }

    pub fn usage(&self) -> BTreeMap<Principal, Usage> {
        self.index.lock().usage.clone()
    }

    /// Whether the disk has room for more.
    pub fn disk_room(&self) -> Result<(), StoreError> {
        self.store.room()
    }

    /// Whether the disk and the principal's quota have room for about `bytes` more.
    pub fn room(&self, principal: &Principal, bytes: u64) -> Result<()> {
        self.store.room()?;
        let quota = self.limits.principal_bytes;
        if quota == 0 {
            return Ok(());
        }
        let used = self.index.lock().usage.get(principal).map_or(0, |usage| usage.bytes);
        if used.saturating_add(bytes) <= quota {
            return Ok(());
        }
        let message = format!(
            "{principal:?} stores {used} of the {quota} bytes that it may (principal_bytes), so this does not fit; \
             delete recordings, checkpoints or explorations"
        );
        Err(Refusal::new(Reason::QuotaExceeded, message).with_limit("principal_bytes", quota))
    }
}
