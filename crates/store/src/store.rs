use std::{
    fmt,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering::Relaxed, mpsc},
    thread::{self, JoinHandle},
};

use parking_lot::{Mutex, RwLock};
use tracing::{Span, field::Empty};

use crate::{
    Batch, FORMAT_VERSION, Options, Pending, Result, Scan, StoreError, Table, backup,
    check::{self, Check, open_checked},
    copy::{COPY_CACHE_BYTES, fill, make_store},
    directory::{Contents, Directory, database_bytes},
    durability,
    trees::Trees,
    writer::{LAST_RESERVE, QueuedBatch, Status, Writer},
};

/// sled was never seen to take less.
const LEAST_DISK_PER_BYTE: u64 = 2;

/// Totals since the store was opened, and the disk as it is now.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Stats {
    pub batches: u64,
    /// Keys and values written.
    pub written_bytes: u64,
    pub flushes: u64,
    pub flush_seconds: f64,
    /// The database's files, without the ballast.
    pub disk_bytes: u64,
    pub free_bytes: u64,
    /// Calls of our `sync_file_range` by the whole process. Zero outside Linux, which needs none.
    pub durable_syncs: u64,
}

/// The database's size on disk around a compaction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Compaction {
    pub bytes_before: u64,
    pub bytes_after: u64,
}

/// A handle on an open store. Clones share it, and dropping the last closes it.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    open: RwLock<Option<Open>>,
    writer: Mutex<Option<JoinHandle<()>>>,
    status: Arc<Status>,
    floor: u64,
    database: PathBuf,
}

struct Open {
    trees: Arc<Trees>,
    queue: mpsc::Sender<QueuedBatch>,
}

impl Store {
    /// Opens the store in `directory`, or makes one if that is empty or missing. It reads all of
    /// it first, and logs any damage. What can be mended is, and otherwise [`LOSSES`](crate::LOSSES) is set.
    pub fn open(directory: impl AsRef<Path>, options: Options) -> Result<Self> {
        let path = directory.as_ref();
        let version = match Directory::contents(path)? {
            Contents::Other => return Err(StoreError::Foreign(path.into())),
            Contents::Nothing => FORMAT_VERSION,
            Contents::Store(version) => version,
        };
        let directory = Directory::lock(path)?;
        if !directory.has_store() {
            directory.replace_database(|new| fill(&directory, new, |_| Ok(false)))?;
        }
        let (trees, unused_bytes) = open_checked(&directory, version, options.cache_bytes)?;

        let (status, database) = (Arc::<Status>::default(), directory.database());
        let floor = options.free_space_floor.max(LAST_RESERVE);
        status.reusable_bytes.store(unused_bytes / LEAST_DISK_PER_BYTE, Relaxed);
        let writer = Writer { trees: trees.clone(), directory, status: status.clone(), options };
        writer.tend_disk();
        let (queue, receiver) = mpsc::channel();
        let writer = thread::Builder::new()
            .name("store-writer".into())
            .spawn(move || writer.run(&receiver))
            .map_err(|error| StoreError::io("start the store's writer", &error))?;
        let open = RwLock::new(Some(Open { trees, queue }));
        Ok(Self(Arc::new(Shared {
            open,
            writer: Mutex::new(Some(writer)),
            status,
            floor,
            database,
        })))
    }

    /// Queues a batch behind all earlier ones, and never blocks; the caller bounds how many it has
    /// under way. An empty batch waits for the earlier ones. Inside a span, a child span `store.write`
    /// lasts from here to the flush.
    ///
    /// A batch refused for want of space does not stop later ones, so wait for a batch before
    /// submitting one that depends on it.
    pub fn write(&self, batch: Batch) -> Pending {
        let (done, pending) = Pending::new();
        match (batch.check_keys(), &*self.0.open.read()) {
            (Err(error), _) => drop(done.send(Err(error))),
            (Ok(()), None) => drop(done.send(Err(StoreError::Closed))),
            (Ok(()), Some(open)) => {
                let span = if Span::current().is_disabled() {
                    Span::none()
                } else {
                    let bytes = batch.bytes();
                    tracing::info_span!("store.write", bytes, group = Empty, flush_micros = Empty)
                };
                // If the writer is gone, dropping `done` resolves `pending` as failed.
                let _ = open.queue.send(QueuedBatch { batch, span, done });
            }
        }
        pending
    }

    /// Whether a small ordinary batch would be taken now. Makes no system call.
    pub fn room(&self) -> Result<()> {
        if self.0.open.read().is_none() {
            return Err(StoreError::Closed);
        }
        self.0.status.room(self.0.floor)
    }

    pub fn get(&self, table: Table, key: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>> {
        let (trees, key) = (self.trees()?, key.as_ref());
        trees.record(table, key)?.map_or(Ok(None), |record| trees.value(table, key, record))
    }

    /// Whether the key has a value, without reading it.
    pub fn contains(&self, table: Table, key: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.trees()?.record(table, key.as_ref())?.is_some())
    }

    /// Whole keys that start with `prefix`, and their values. `from` is a whole key too, and is included.
    pub fn scan(
        &self,
        table: Table,
        prefix: impl AsRef<[u8]>,
        from: Option<&[u8]>,
    ) -> Scan<(Vec<u8>, Vec<u8>)> {
        Scan::of_values(self.trees(), table, prefix.as_ref(), from)
    }

    /// As [`Self::scan`], without reading the values.
    pub fn scan_keys(
        &self,
        table: Table,
        prefix: impl AsRef<[u8]>,
        from: Option<&[u8]>,
    ) -> Scan<Vec<u8>> {
        Scan::new(self.trees(), table, prefix.as_ref(), from, |_, _, key, _| Ok(Some(key.to_vec())))
    }

    pub fn stats(&self) -> Stats {
        let status = &self.0.status;
        Stats {
            batches: status.batches.load(Relaxed),
            written_bytes: status.bytes.load(Relaxed),
            flushes: status.flushes.load(Relaxed),
            flush_seconds: status.flush_nanos.load(Relaxed) as f64 / 1e9,
            disk_bytes: database_bytes(&self.0.database),
            free_bytes: status.free_bytes.load(Relaxed),
            durable_syncs: durability::syncs(),
        }
    }

    /// Writes every table as of one moment, and returns the number of records. Writes wait meanwhile.
    pub fn backup(&self, output: impl Write) -> Result<u64> {
        let trees = self.trees()?;
        let _paused = self.0.status.writing.lock();
        backup::write(&trees, output)
    }

    /// Makes a store from a backup, in an empty or missing directory, and returns the number of
    /// records. On any error the directory holds no store.
    pub fn restore(directory: impl AsRef<Path>, input: impl Read) -> Result<u64> {
        let path = directory.as_ref();
        Directory::expect_nothing(path)?;
        let mut reader = backup::Reader::new(input)?;
        make_store(path, |batch| reader.read_into(batch))?;
        Ok(reader.records())
    }

    /// Reads and checks every record of a closed store, and changes nothing.
    pub fn check(directory: impl AsRef<Path>) -> Result<Check> {
        check::check(directory.as_ref())
    }

    /// As [`Self::check`], and makes a store of the whole records in an empty or missing directory.
    pub fn salvage(directory: impl AsRef<Path>, into: impl AsRef<Path>) -> Result<Check> {
        check::salvage(directory.as_ref(), into.as_ref())
    }

    /// Gives back the space of deleted data by restoring a backup of a closed store in its place. It
    /// needs room for the new copy. A crash leaves the old store or the new one.
    pub fn compact(directory: impl AsRef<Path>) -> Result<Compaction> {
        let path = directory.as_ref();
        let version = Directory::version(path)?;
        let directory = Directory::lock(path)?;
        let bytes_before = database_bytes(&directory.database());
        let (old, _) = open_checked(&directory, version, COPY_CACHE_BYTES)?;
        directory.replace_database(|new| {
            // Closed before the swap.
            let old = old;
            let (input, output) = io::pipe().map_err(|e| StoreError::io("make a pipe", &e))?;
            thread::scope(|scope| {
                let source = scope.spawn(|| backup::write(&old, output));
                let copied = backup::Reader::new(input)
                    .and_then(|mut reader| fill(&directory, new, |batch| reader.read_into(batch)));
                match (source.join(), copied) {
                    // The stream was cut because its source failed, which is the cause to name.
                    (Ok(Err(cause)), Err(StoreError::BadBackup(_))) => Err(cause),
                    (_, copied) => copied,
                }
            })
        })?;
        Ok(Compaction { bytes_before, bytes_after: database_bytes(&directory.database()) })
    }

    /// Writes what is queued and releases the directory. Later calls on any clone get
    /// [`StoreError::Closed`]. Returns the failure that stopped the store, if one did.
    pub fn close(&self) -> Result<()> {
        self.0.close()
    }

    pub(crate) fn trees(&self) -> Result<Arc<Trees>> {
        self.0.open.read().as_ref().map(|open| open.trees.clone()).ok_or(StoreError::Closed)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Store").field(&self.0.database).finish()
    }
}

impl Shared {
    fn close(&self) -> Result<()> {
        let mut writer = self.writer.lock();
        let open = self.open.write().take();
        // The writer holds the last reference to the trees, and ends when its queue does.
        drop(open.map(|Open { trees, queue }| {
            drop(trees);
            queue
        }));
        if writer.take().is_some_and(|writer| writer.join().is_err()) {
            return Err(StoreError::Failed("the writer panicked".into()));
        }
        self.status.healthy()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // A failure was logged and given to its writers when it happened.
        let _ = self.close();
    }
}
