//! The sled trees: records, the chunks of large values, and the prefixes that wait to be removed.

use std::{
    collections::BTreeSet,
    ops::Bound,
    path::Path,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::{Mutex, RwLock};
use sled::{
    IVec, Transactional,
    transaction::{TransactionError, TransactionalTree, UnabortableTransactionError},
};

use crate::{
    Result, StoreError, Table,
    batch::{Action, Change},
    durability,
    mark::{self, Mark},
    record::{self, MAX_INLINE_BYTES, MAX_VALUE_BYTES},
};

const SWEEP_KEYS: usize = 128;

/// Indexed by tree number: the chunks, each [`Table`], and the garbage list.
const NAMES: [&str; 8] =
    ["chunks", "meta", "blobs", "objects", "sessions", "journal", "attachments", "garbage"];
pub(crate) const CHUNKS: u8 = 0;
pub(crate) const GARBAGE: u8 = 7;

/// An entry of the garbage list: a tree's number, then a prefix of its keys.
fn garbage_key(tree: u8, prefix: &[u8]) -> Vec<u8> {
    [&[tree], prefix].concat()
}

/// The garbage list's entries for tables, kept in memory so that reads can skip what they cover.
#[derive(Clone, Default)]
pub(crate) struct Hidden(pub BTreeSet<Vec<u8>>);

impl Hidden {
    pub fn covers(&self, table: Table, key: &[u8]) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let key = garbage_key(table as u8, key);
        let mut bound = &key[..];
        // A covering entry sorts no later than the key. Past one that does not cover it, only the
        // part that the two share can still be covered.
        while let Some(entry) =
            self.0.range::<[u8], _>((Bound::Unbounded, Bound::Included(bound))).next_back()
        {
            if key.starts_with(entry) {
                return true;
            }
            bound = &key[..entry.iter().zip(&key).take_while(|(a, b)| a == b).count()];
        }
        false
    }
}

/// A change whose chunks are written, so that only its record remains.
enum Staged {
    Record { table: Table, key: IVec, record: Option<IVec> },
    Garbage(Vec<u8>),
}

pub(crate) struct Trees {
    trees: Vec<sled::Tree>,
    hidden: RwLock<Arc<Hidden>>,
    db: sled::Db,
    pub mark: Mutex<Mark>,
}

impl Trees {
    pub fn open(path: &Path, cache_bytes: u64, flushes_made: u64) -> Result<Self> {
        let db = open_sled(&sled::Config::new().path(path).cache_capacity(cache_bytes))?;
        let trees = NAMES.iter().map(|name| db.open_tree(name)).collect::<Result<Vec<_>, _>>()?;
        let entries = trees[usize::from(GARBAGE)].range([CHUNKS + 1]..).keys();
        let hidden = entries.map(|key| Ok(key?.to_vec())).collect::<Result<_>>()?;
        let flushes =
            db.get(mark::NAME)?.and_then(|bytes| mark::decode(&bytes)).unwrap_or_default();
        if flushes < flushes_made {
            let cause =
                format!("sled recovered {flushes} of the {flushes_made} flushes that were made");
            return Err(StoreError::Damaged(cause));
        }
        let mark = Mutex::new(Mark::open(path, flushes)?);
        let opened = Self { trees, hidden: RwLock::new(Arc::new(Hidden(hidden))), db, mark };
        durability::prove(|| opened.flush())?;
        Ok(opened)
    }

    pub fn tree(&self, number: u8) -> &sled::Tree {
        &self.trees[usize::from(number)]
    }

    pub fn hidden(&self) -> Arc<Hidden> {
        self.hidden.read().clone()
    }

    pub fn flush(&self) -> Result<()> {
        let mut mark = self.mark.lock();
        self.db.insert(mark::NAME, mark::encode(mark.flushes + 1))?;
        self.db.flush()?;
        mark.raise()
    }

    pub fn record(&self, table: Table, key: &[u8]) -> Result<Option<IVec>> {
        if self.hidden.read().covers(table, key) {
            return Ok(None);
        }
        Ok(self.tree(table as u8).get(key)?)
    }

    /// The value that `record` stands for, or the key's newer one if its chunks went meanwhile.
    pub fn value(&self, table: Table, key: &[u8], mut record: IVec) -> Result<Option<Vec<u8>>> {
        loop {
            let mut chunks = Vec::new();
            if let Some(id) = record::chunks_id(&record) {
                for chunk in self.tree(CHUNKS).scan_prefix(id).values() {
                    chunks.extend_from_slice(&chunk?);
                }
            }
            if let Some(value) = record::value(table, key, &record, chunks) {
                return Ok(Some(value));
            }
            match self.record(table, key)? {
                None => return Ok(None),
                Some(newer) if newer != record => record = newer,
                Some(_) => return Err(StoreError::Damaged(record::fails_checksum(table, key))),
            }
        }
    }

    /// Writes the chunks of a large value, listed as garbage until a record names them, and returns
    /// the record. sled recovers a prefix of its log, so no record outlives its chunks.
    pub fn stage_value(&self, table: Table, key: &[u8], value: &[u8]) -> Result<IVec> {
        if value.len() <= MAX_INLINE_BYTES {
            return Ok(record::inline(table, key, value));
        }
        let id = self.db.generate_id()?.to_be_bytes();
        self.tree(GARBAGE).insert(garbage_key(CHUNKS, &id), &[])?;
        for (index, chunk) in (0u32..).zip(value.chunks(MAX_VALUE_BYTES)) {
            self.tree(CHUNKS).insert([&id[..], &index.to_be_bytes()].concat(), chunk)?;
        }
        Ok(record::chunked(table, key, value, id))
    }

    /// Puts small values under new keys, one by one, and gives back the changes from the first that
    /// is anything else. This is how journals grow, and a transaction would cost two more syncs.
    pub fn insert_new(&self, changes: Vec<Change>) -> Result<impl Iterator<Item = Change>> {
        let mut changes = changes.into_iter().peekable();
        while let Some(Change { table, key, action: Action::Put(value) }) = changes.peek()
            && value.len() <= MAX_INLINE_BYTES
            && self
                .tree(*table as u8)
                .compare_and_swap(key, None::<IVec>, Some(record::inline(*table, key, value)))?
                .is_ok()
        {
            changes.next();
        }
        Ok(changes)
    }

    /// Applies the changes as one transaction, without flushing. Only one thread may write.
    pub fn apply(&self, changes: impl IntoIterator<Item = Change>) -> Result<()> {
        let stage = |Change { table, key, action }| {
            let record = match action {
                Action::Put(value) => Some(self.stage_value(table, &key, &value)?),
                Action::Delete => None,
                Action::DeletePrefix => return Ok(Staged::Garbage(garbage_key(table as u8, &key))),
            };
            Ok(Staged::Record { table, key: key.into(), record })
        };
        let staged = changes.into_iter().map(stage).collect::<Result<Vec<_>>>()?;
        if staged.is_empty() {
            return Ok(());
        }
        self.trees[..]
            .transaction(|trees| Ok(staged.iter().try_for_each(|change| commit(trees, change))?))
            .map_err(|(TransactionError::Abort(error) | TransactionError::Storage(error))| error)?;
        for change in staged {
            if let Staged::Garbage(entry) = change {
                Arc::make_mut(&mut self.hidden.write()).0.insert(entry);
            }
        }
        Ok(())
    }

    /// Removes a little garbage, and says how many bytes if there was any. Each write leaves a state that the
    /// next sweep can go on from, so it needs no transaction.
    pub fn sweep(&self) -> Result<Option<u64>> {
        let garbage = self.tree(GARBAGE);
        let Some((entry, _)) = garbage.first()? else { return Ok(None) };
        let Some((&number @ ..GARBAGE, prefix)) = entry.split_first() else {
            return Err(StoreError::Damaged("the garbage list names an unknown tree".into()));
        };
        let tree = self.tree(number);
        let doomed = tree.scan_prefix(prefix).take(SWEEP_KEYS).collect::<Result<Vec<_>, _>>()?;
        for (key, stored) in &doomed {
            if let Some(id) = record::chunks_id(stored).filter(|_| number != CHUNKS) {
                garbage.insert(garbage_key(CHUNKS, &id), &[])?;
            }
            tree.remove(key)?;
        }
        if doomed.len() < SWEEP_KEYS {
            garbage.remove(&entry)?;
            if number != CHUNKS {
                Arc::make_mut(&mut self.hidden.write()).0.remove(&entry[..]);
            }
        }
        Ok(Some(doomed.iter().map(|(key, stored)| (key.len() + stored.len()) as u64).sum()))
    }
}

fn commit(trees: &[TransactionalTree], change: &Staged) -> Result<(), UnabortableTransactionError> {
    let garbage = &trees[usize::from(GARBAGE)];
    let chunks_of = |record: &Option<IVec>| {
        record.as_deref().and_then(record::chunks_id).map(|id| garbage_key(CHUNKS, &id))
    };
    match change {
        Staged::Garbage(entry) => drop(garbage.insert(&entry[..], &[])?),
        Staged::Record { table, key, record } => {
            let tree = &trees[*table as usize];
            let old = match record {
                Some(record) => tree.insert(key, record)?,
                None => tree.remove(key)?,
            };
            if let Some(entry) = chunks_of(record) {
                garbage.remove(entry)?;
            }
            if let Some(entry) = chunks_of(&old) {
                garbage.insert(entry, &[])?;
            }
        }
    }
    Ok(())
}

/// The directory's own lock is ours by now, so sled's can only be held by the background threads of a
/// database that this process has just closed.
fn open_sled(config: &sled::Config) -> Result<sled::Db> {
    let deadline = Instant::now() + Duration::from_secs(10);
    loop {
        match config.open() {
            Err(sled::Error::Io(error)) if error.to_string().contains("could not acquire lock") => {
                if Instant::now() > deadline {
                    return Err(StoreError::InUse(config.path.clone()));
                }
                thread::sleep(Duration::from_millis(2));
            }
            opened => return Ok(opened?),
        }
    }
}
