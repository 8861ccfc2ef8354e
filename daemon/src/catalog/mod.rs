//! What principals have stored: files, checkpoints and recordings. The bytes are in the store; their
//! descriptions are kept here too, for listing, quotas and retention.

mod cache;
mod checkpoints;
mod files;
mod import;
mod journal;
mod recordings;
mod retention;
mod shelf;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use framestep_api::Reason;
use framestep_gameboy::Rom;
use framestep_session::{Saved, SymbolSource};
use framestep_store::{Store, StoreError, Table};
use framestep_symbols::Symbols;
use framestep_types::{CheckpointId, ContentHash, SessionId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use self::{cache::Cache, files::FileEntry, shelf::Shelf};
pub(crate) use self::{
    checkpoints::{CheckpointRecord, NewCheckpoint},
    files::Loaded,
    journal::{Trailer, put_line},
    recordings::{RecordingLimits, RecordingRecord},
    shelf::Page,
};
use crate::{
    auth::{Owner, Principal},
    ids::creation_time,
    limits::Limits,
    records,
    refusal::{Refusal, Result},
    requests::RequestKey,
};

/// The first byte of a key in [`Table::Objects`].
mod kind {
    pub const FILE: &[u8] = b"f";
    pub const CHECKPOINT: &[u8] = b"c";
    pub const RECORDING: &[u8] = b"r";
    pub const KEPT: &[u8] = b"k";
    pub const IMPORTING: &[u8] = b"i";
}

/// What every stored object carries.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Tag {
    pub owner: Owner,
    pub created_us: u64,
    pub size: u64,
    pub request: Option<RequestKey>,
}

impl Tag {
    pub fn new(owner: &Owner, size: u64, request: Option<RequestKey>) -> Self {
        Self { owner: owner.clone(), created_us: creation_time(), size, request }
    }
}

/// Who asks to delete something.
#[derive(Clone, Copy)]
pub(crate) enum Remover<'a> {
    Owner(&'a Owner),
    Operator,
}

impl Remover<'_> {
    /// `unknown` is the answer for what the caller may not even see.
    fn may_delete(self, tag: &Tag, unknown: impl FnOnce() -> Refusal) -> Result<()> {
        match self {
            Self::Owner(owner) if owner.principal != tag.owner.principal => Err(unknown()),
            Self::Owner(owner) if *owner != tag.owner => Err(Refusal::denied(
                "it belongs to another owner; only that owner or an operator can delete it",
            )),
            _ => Ok(()),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    pub files: u64,
    pub checkpoints: u64,
    pub recordings: u64,
    pub bytes: u64,
}

#[derive(Default)]
struct Index {
    files: HashMap<(Principal, ContentHash), FileEntry>,
    checkpoints: Shelf<CheckpointRecord>,
    recordings: Shelf<RecordingRecord>,
    /// Recordings exempt from retention, by their key in the store.
    kept: HashSet<Vec<u8>>,
    checkpoints_of_session: HashMap<SessionId, u64>,
    usage: BTreeMap<Principal, Usage>,
}

impl Index {
    /// Counts an object that came (`new`), went (`old`) or was replaced (both).
    fn account(&mut self, old: Option<&Tag>, new: Option<&Tag>, count: fn(&mut Usage) -> &mut u64) {
        let Some(tag) = new.or(old) else { return };
        let usage = self.usage.entry(tag.owner.principal.clone()).or_default();
        let size = |tag: Option<&Tag>| tag.map_or(0, |tag| tag.size);
        usage.bytes = usage.bytes + size(new) - size(old);
        *count(usage) = *count(usage) + u64::from(new.is_some()) - u64::from(old.is_some());
    }
}

pub(crate) struct Catalog {
    pub store: Store,
    limits: Limits,
    index: Mutex<Index>,
    roms: Cache<ContentHash, Rom, 4>,
    symbols: Cache<Vec<SymbolSource>, Symbols, 4>,
    saved: Cache<CheckpointId, Saved, 128>,
}

impl Catalog {
    pub fn open(store: Store, limits: &Limits) -> Result<Arc<Self>, StoreError> {
        let mut index = Index::default();
        for item in store.scan(Table::Objects, [], None) {
            let (key, value) = item?;
            match &key[..1] {
                kind::FILE => index.add_file(records::decode(&value)?),
                kind::CHECKPOINT => index.add_checkpoint(records::decode(&value)?),
                kind::RECORDING => index.put_recording(Arc::new(records::decode(&value)?)),
                kind::KEPT => drop(index.kept.insert(key)),
                kind::IMPORTING => {
                    store.write(import::abandon(&records::decode(&value)?)).wait()?
                }
                _ => {}
            }
        }
        let (roms, symbols, saved) = Default::default();
        Ok(Arc::new(Self {
            store,
            limits: limits.clone(),
            index: Mutex::new(index),
            roms,
            symbols,
            saved,
        }))
    }

    pub fn usage(&self) -> BTreeMap<Principal, Usage> {
        self.index.lock().usage.clone()
    }

    /// Whether the disk and the principal's quota have room for about `bytes` more.
    pub fn room(&self, principal: &Principal, bytes: u64) -> Result<()> {
        self.store.room()?;
        let quota = self.limits.principal_bytes;
        let used = || self.index.lock().usage.get(principal).map_or(0, |usage| usage.bytes);
        if quota == 0 || used().saturating_add(bytes) <= quota {
            return Ok(());
        }
        let message = format!(
            "{principal:?} stores {} of the {quota} bytes that it may (principal_bytes), so this does not fit; \
             delete recordings or checkpoints",
            used()
        );
        Err(Refusal::new(Reason::QuotaExceeded, message).with_limit("principal_bytes", quota))
    }
}
