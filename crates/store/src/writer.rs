//! The one thread that writes: drain the queue, apply, flush once, acknowledge all.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use futures::channel::oneshot;
use parking_lot::Mutex;
use tracing::Span;

use crate::{
    Batch, Options, Result, StoreError,
    directory::{Directory, database_bytes},
    trees::{GARBAGE, Trees},
};

/// A group takes no more batches once it is this large, so that the first need not wait for long.
const GROUP_BYTES: u64 = 4 << 20;
/// How stale the free space that [`Status::room`] judges by can be.
const IDLE_TICK: Duration = Duration::from_millis(250);
const SWEEP_PAUSE: Duration = Duration::from_millis(1);

/// Left free even by essential batches: a refusal is better than sled meeting a full disk.
pub(crate) const LAST_RESERVE: u64 = 4 << 20;

/// The most disk that sled was seen to take for so many logical bytes.
pub(crate) fn disk_cost(bytes: u64) -> u64 {
    bytes * 4
}

pub(crate) struct QueuedBatch {
    pub batch: Batch,
    pub span: Span,
    pub done: oneshot::Sender<Result<()>>,
}

/// What the writer shares with the handles.
#[derive(Default)]
pub(crate) struct Status {
    pub failure: OnceLock<StoreError>,
    pub free_bytes: AtomicU64,
    /// About how much can be written into what deletes have left. sled keeps that inside its file.
    pub reusable_bytes: AtomicU64,
    /// The size of sled's files when it was last measured.
    database_bytes: AtomicU64,
    pub batches: AtomicU64,
    pub bytes: AtomicU64,
    pub flushes: AtomicU64,
    pub flush_nanos: AtomicU64,
    /// Held while the trees change. A backup holds it to see one moment.
    pub writing: Mutex<()>,
}

impl Status {
    pub fn healthy(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub fn room(&self, floor: u64) -> Result<()> {
        self.healthy()?;
        fits(self.free_bytes.load(Relaxed), self.lowered(floor))
    }

    /// What deletes have left counts toward the floor, so deleting makes room. It is an estimate, so
    /// it never stands in for the last reserve.
    fn lowered(&self, floor: u64) -> u64 {
        floor.saturating_sub(self.reusable_bytes.load(Relaxed)).max(LAST_RESERVE)
    }

    fn use_up(&self, bytes: u64) {
        self.reusable_bytes.store(self.reusable_bytes.load(Relaxed).saturating_sub(bytes), Relaxed);
    }
}

pub(crate) fn fits(free: u64, floor: u64) -> Result<()> {
    if free < floor { Err(StoreError::DiskFull { free, floor }) } else { Ok(()) }
}

pub(crate) struct Writer {
    pub trees: Arc<Trees>,
    pub directory: Directory,
    pub status: Arc<Status>,
    pub options: Options,
}

impl Writer {
    /// Runs until every sender is gone and the queue is empty.
    pub fn run(self, queue: &Receiver<QueuedBatch>) {
        let mut pause = SWEEP_PAUSE;
        loop {
            match queue.recv_timeout(pause) {
                Ok(first) => self.write_group(first, queue),
                Err(RecvTimeoutError::Timeout) if pause == IDLE_TICK => {
                    self.tend_disk();
                    // A failure is logged, and given to the next batch.
                    let _ = self.guarded(|| self.trees.mark.lock().sync());
                }
                Err(RecvTimeoutError::Timeout) => drop(self.measure_free()),
                Err(RecvTimeoutError::Disconnected) => break,
            }
            pause = if self.sweep() { SWEEP_PAUSE } else { IDLE_TICK };
        }
        if self.guarded(|| self.trees.flush().and_then(|()| self.trees.mark.lock().sync())).is_err()
        {
            // Dropping a failed database flushes it, which can hang.
            std::mem::forget(self.trees);
        }
    }

    /// Says whether there was any garbage, and room to remove it.
    fn sweep(&self) -> bool {
        if self.status.free_bytes.load(Relaxed) < LAST_RESERVE
            && (self.trees.tree(GARBAGE).is_empty() || self.make_room(LAST_RESERVE) < LAST_RESERVE)
        {
            return false;
        }
        let Ok(Some(bytes)) = self.guarded(|| self.trees.sweep()) else { return false };
        self.status.reusable_bytes.fetch_add(bytes, Relaxed);
        true
    }

    fn make_room(&self, needed: u64) -> u64 {
        // If the disk cannot be measured, the last figure stands.
        let _ = self.directory.make_room(needed);
        self.measure_free()
    }

    /// Measures the free space, and grows the ballast back when there is plenty.
    pub fn tend_disk(&self) {
        // What sled gives back to the disk must not count twice.
        let size = database_bytes(&self.directory.database());
        self.status.use_up(self.status.database_bytes.swap(size, Relaxed).saturating_sub(size));

        let Options { ballast_bytes, free_space_floor, .. } = self.options;
        let missing = ballast_bytes.saturating_sub(self.directory.ballast_bytes());
        let spare = self.measure_free().saturating_sub(free_space_floor.max(LAST_RESERVE));
        if (1..=spare).contains(&missing) {
            self.directory.set_ballast(ballast_bytes);
            self.measure_free();
        }
    }

    fn measure_free(&self) -> u64 {
        if let Ok(free) = self.directory.free_bytes() {
            self.status.free_bytes.store(free, Relaxed);
        }
        self.status.free_bytes.load(Relaxed)
    }

    fn write_group(&self, first: QueuedBatch, queue: &Receiver<QueuedBatch>) {
        let mut free = self.measure_free();
        let (mut lone, mut changes, mut waiting, mut bytes) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for QueuedBatch { batch, span, done } in std::iter::once(first).chain(queue.try_iter()) {
            let floor = if batch.essential { 0 } else { self.options.free_space_floor };
            let needed =
                self.status.lowered(floor).saturating_add(disk_cost(bytes + batch.bytes()));
            if batch.essential && free < needed {
                free = self.make_room(needed);
            }
            if !batch.is_empty()
                && let Err(full) = fits(free, needed)
            {
                let _ = done.send(self.status.healthy().and(Err(full)));
                continue;
            }
            bytes += batch.bytes();
            let batch = Batch::unrelated([batch]);
            // Nothing overtakes a change that was queued before it.
            if changes.is_empty() { &mut lone } else { &mut changes }.extend(batch.lone);
            changes.extend(batch.changes);
            waiting.push((span, done));
            if bytes >= GROUP_BYTES {
                break;
            }
        }
        if waiting.is_empty() {
            return;
        }

        let group = waiting.len() as u64;
        let outcome = self.guarded(|| {
            let rest = self.trees.insert_new(lone)?;
            self.trees.apply(rest.chain(changes))?;
            let started = Instant::now();
            self.trees.flush()?;
            let nanos = started.elapsed().as_nanos() as u64;
            self.status.flushes.fetch_add(1, Relaxed);
            self.status.flush_nanos.fetch_add(nanos, Relaxed);
            self.status.batches.fetch_add(group, Relaxed);
            self.status.bytes.fetch_add(bytes, Relaxed);
            self.status.use_up(bytes);
            Ok(nanos)
        });
        for (span, done) in waiting {
            if let Ok(nanos) = outcome {
                span.record("group", group).record("flush_micros", nanos / 1000);
            }
            drop(span);
            // Nobody need be listening.
            let _ = done.send(outcome.clone().map(drop));
        }
    }

    /// After one failed write sled fails or hangs on every other, so the first is the store's end.
    fn guarded<T>(&self, write: impl FnOnce() -> Result<T>) -> Result<T> {
        self.status.healthy()?;
        let _writing = self.status.writing.lock();
        let cause = match catch_unwind(AssertUnwindSafe(write)) {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(StoreError::Io { cause, .. } | StoreError::Damaged(cause))) => cause,
            Ok(Err(error)) => error.to_string(),
            Err(_) => "the database panicked".into(),
        };
        tracing::error!(cause, "a write failed, so the store takes no more");
        Err(self.status.failure.get_or_init(|| StoreError::Failed(cause)).clone())
    }
}
