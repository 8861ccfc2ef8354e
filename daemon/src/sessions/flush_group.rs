//! Lets the recorded items of a batch share one write and one flush.

use std::{sync::Arc, time::Duration};

use framestep_store::{Batch, Pending, Store, StoreError};
use futures::{FutureExt, future::Shared};
use parking_lot::Mutex;
use tokio::sync::oneshot;

/// The longest that a finished item waits for the rest. Its session is busy meanwhile, and two
/// batches may be waiting for each other's sessions.
const PATIENCE: Duration = Duration::from_millis(250);

#[derive(Default)]
struct Gathered {
    batches: Vec<Batch>,
    waiting: Vec<oneshot::Sender<Shared<Pending>>>,
}

pub(crate) struct FlushGroup {
    store: Store,
    gathered: Mutex<Gathered>,
}

/// One item's place. The write goes out when the last seat is used or dropped.
#[derive(Clone)]
pub(crate) struct Seat(Arc<Departure>);

struct Departure(Arc<FlushGroup>);

impl FlushGroup {
    /// Clone the seat for each item.
    pub fn seat(store: &Store) -> Seat {
        Seat(Arc::new(Departure(Arc::new(Self {
            store: store.clone(),
            gathered: Mutex::default(),
        }))))
    }

    fn write_gathered(&self) {
        let Gathered { batches, waiting } = std::mem::take(&mut *self.gathered.lock());
        if !waiting.is_empty() {
            let written = self.store.write(Batch::unrelated(batches)).shared();
            waiting.into_iter().for_each(|item| drop(item.send(written.clone())));
        }
    }
}

impl Drop for Departure {
    fn drop(&mut self) {
        self.0.write_gathered();
    }
}

impl Seat {
    pub async fn write(self, batch: Batch) -> Result<(), StoreError> {
        let (group, (sender, mut sent)) = (self.0.0.clone(), oneshot::channel());
        {
            let mut gathered = group.gathered.lock();
            gathered.batches.push(batch);
            gathered.waiting.push(sender);
        }
        drop(self);
        let written = match tokio::time::timeout(PATIENCE, &mut sent).await {
            Ok(written) => written,
            Err(_) => {
                group.write_gathered();
                sent.await
            }
        };
        written.map_err(|_| StoreError::Closed)?.await
    }
}
