//! The sessions that are awake, by when they were last used. The oldest are sent to sleep when
//! their machines take too much memory.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;

use super::Handle;

pub(super) struct Awake {
    limit: u64,
    order: Mutex<Order>,
}

#[derive(Default)]
struct Order {
    by_use: BTreeMap<u64, Arc<Handle>>,
    uses: u64,
    bytes: u64,
}

impl Order {
    fn remove(&mut self, used: u64) -> Option<Arc<Handle>> {
        let handle = self.by_use.remove(&used)?;
        self.bytes -= handle.loaded.machine_bytes();
        Some(handle)
    }
}

/// A session's place in the order, given up on drop.
pub(super) struct Rank {
    awake: Arc<Awake>,
    used: u64,
}

impl Awake {
    pub fn new(limit: u64) -> Arc<Self> {
        Arc::new(Self { limit, order: Mutex::default() })
    }

    /// Puts the session last in line.
    pub fn rank(self: &Arc<Self>, handle: &Arc<Handle>) -> Rank {
        let mut order = self.order.lock();
        order.uses += 1;
        let used = order.uses;
        order.by_use.insert(used, handle.clone());
        order.bytes += handle.loaded.machine_bytes();
        while order.bytes > self.limit
            && let Some(&oldest) = order.by_use.keys().next()
        {
            order.remove(oldest).inspect(|oldest| oldest.send_to_sleep());
        }
        Rank { awake: self.clone(), used }
    }
}

impl Drop for Rank {
    fn drop(&mut self) {
        self.awake.order.lock().remove(self.used);
    }
}
