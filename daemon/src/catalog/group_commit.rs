//! Lets the recorded items of a batch share one write and one flush.

use std::{sync::Arc, time::Duration};

use framestep_store::{Batch, Store, StoreError};
use futures::FutureExt;
use parking_lot::Mutex;
use tokio::{runtime::Handle, sync::oneshot};

use super::Writes;
use crate::compute::ByThread;

/// The longest that a finished item waits for the rest. Its session is busy meanwhile, and two
/// batches may be waiting for each other's sessions.
const LONGEST_WAIT: Duration = Duration::from_millis(250);

/// Each item holds a clone. The write goes out when the last clone has been used or dropped.
#[derive(Clone)]
pub(crate) struct GroupCommit(Arc<WriteOnDrop>);

struct WriteOnDrop(Arc<Group>);

struct Group {
    store: Store,
    waiting: Mutex<Waiting>,
}

/// The items' writes, and where to tell each item of the outcome.
#[derive(Default)]
struct Waiting {
    batches: Vec<Batch>,
    items: ByThread<oneshot::Sender<Result<(), StoreError>>>,
}

impl Group {
    fn write_waiting(&self) {
        let Waiting { batches, mut items } = std::mem::take(&mut *self.waiting.lock());
        if batches.is_empty() {
            return;
        }
        let written = self.store.write(Batch::unrelated(batches)).shared();
        items.hand_over(|items| {
            written.clone().map(|outcome| {
                items.into_iter().for_each(|item| drop(item.send(outcome.clone())));
            })
        });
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
        {
            let mut waiting = group.waiting.lock();
            waiting.batches.push(writes.0.essential());
            waiting.items.push(&Handle::current(), sender);
        }
        drop(self);
        let written = match tokio::time::timeout(LONGEST_WAIT, &mut sent).await {
            Ok(written) => written,
            Err(_) => {
                group.write_waiting();
                sent.await
            }
        };
        written.map_err(|_| StoreError::Closed)?
    }
}
