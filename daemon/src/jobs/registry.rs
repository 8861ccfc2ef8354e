//! The jobs that are running, and how many may.

use std::{collections::HashMap, sync::Arc, time::Duration};

use framestep_api::Reason;
use parking_lot::Mutex;

use super::Handle;
use crate::{ExplorationId, Limits, Owner, Refusal, Result};

#[derive(Default)]
pub(super) struct Registry(Mutex<HashMap<ExplorationId, Arc<Handle>>>);

impl Registry {
    pub fn get(&self, id: &ExplorationId) -> Option<Arc<Handle>> {
        self.0.lock().get(id).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Handle>> {
        self.0.lock().values().cloned().collect()
    }

    pub fn insert(&self, id: ExplorationId, handle: Arc<Handle>) {
        self.0.lock().insert(id, handle);
    }

    pub fn remove(&self, id: &ExplorationId) -> Option<Arc<Handle>> {
        self.0.lock().remove(id)
    }

    /// Whether `owner` may start one more.
    pub fn room(&self, limits: &Limits, owner: &Owner) -> Result<()> {
        let running = self.all();
        let owners = || running.iter().map(|handle| &handle.owner);
        let of_owner = owners().filter(|other| *other == owner).count();
        let of_principal = owners().filter(|other| other.principal == owner.principal).count();
        for (name, limit, count) in [
            ("owner_explorations", limits.owner_explorations, of_owner),
            ("principal_explorations", limits.principal_explorations, of_principal),
            ("node_explorations", limits.node_explorations, running.len()),
        ] {
            if count as u64 >= limit {
                let message = format!(
                    "no room for another running exploration: the limit is {limit} ({name}); stop \
                     one, or try again later"
                );
                let refusal = Refusal::new(Reason::NoRoom, message).with_limit(name, limit);
                return Err(refusal.retry_after(Duration::from_secs(1)));
            }
        }
        Ok(())
    }
}
