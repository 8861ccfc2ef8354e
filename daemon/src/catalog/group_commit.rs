//! Lets the recorded items of a batch share one write and one flush.

use std::{sync::Arc, time::Duration};

use framestep_store::{Batch, Pending, Store, StoreError};
use futures::{FutureExt, future::Shared};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::Writes;

/// The longest that a finished item waits for the rest. Its session is busy meanwhile, and two
/// batches may be waiting for each other's sessions.
const LONGEST_WAIT: Duration = Duration::from_millis(250);

/// Each item holds a clone. The write goes out when the last clone has been used or dropped.
#[derive(Clone)]
pub(crate) struct GroupCommit(Arc<WriteOnDrop>);

struct WriteOnDrop(Arc<Group>);

struct Group {
    store: Store,
    /// Each item's writes, and where to tell it of their outcome.
    waiting: Mutex<Vec<(Batch, oneshot::Sender<Shared<Pending>>)>>,
}

impl Group {
    fn write_waiting(&self) {
        let waiting = std::mem::take(&mut *self.waiting.lock());
        if waiting.is_empty() {
            return;
        }
        let (batches, items): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
        let written = self.store.write(Batch::unrelated(batches)).shared();
        for item in items {
            let _ = item.send(written.clone());
        }
    }
}

impl Drop for WriteOnDrop {
    fn drop(&mut self) {
        self.0.write_waiting();
    }
}

impl GroupCommit {
    pub(super) fn new(store: Store) -> Self {
        let group = Arc::new(Group { store, waiting: Mutex::default() });
        Self(Arc::new(WriteOnDrop(group)))
    }

    pub async fn write(self, writes: Writes) -> Result<(), StoreError> {
        let group = self.0.0.clone();
        let (sender, mut sent) = oneshot::channel();
        group.waiting.lock().push((writes.0.essential(), sender));
        drop(self);
        let written = match tokio::time::timeout(LONGEST_WAIT, &mut sent).await {
            Ok(written) => written,
            Err(_) => {
                group.write_waiting();
                sent.await
            }
        };
        written.map_err(|_| StoreError::Closed)?.await
    }
}
