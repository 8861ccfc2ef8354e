//! One session's grants. They are stored apart from it, so that a revocation never waits for a step.

use framestep_types::{ContentHash, SessionId};
use parking_lot::Mutex;

use crate::{
    Grant, Result,
    catalog::{Catalog, Pending, Writes},
    limits,
};

const MAX_GRANTS: u64 = 256;

#[derive(Default)]
pub(crate) struct Grants(Mutex<Vec<Grant>>);

impl Grants {
    pub fn of(grants: Vec<Grant>) -> Self {
        Self(Mutex::new(grants))
    }

    pub fn list(&self) -> Vec<Grant> {
        self.0.lock().clone()
    }

    pub fn find(&self, token: &str) -> Option<Grant> {
        let hash = ContentHash::of(token.as_bytes());
        self.0.lock().iter().find(|grant| grant.token_hash == hash).cloned()
    }

    pub fn add(&self, catalog: &Catalog, session: &SessionId, grant: Grant) -> Result<Pending> {
        catalog.disk_room()?;
        let mut grants = self.0.lock();
        let count = grants.len() as u64 + 1;
        limits::check("session_grants", MAX_GRANTS, count, "grants on one session")?;
        grants.push(grant);
        Ok(write(catalog, session, &grants))
    }

    /// Says whether there was such a grant.
    pub fn revoke(&self, catalog: &Catalog, session: &SessionId, id: &str) -> (bool, Pending) {
        let mut grants = self.0.lock();
        let revoked = grants.extract_if(.., |grant| grant.id() == id).count() > 0;
        (revoked, write(catalog, session, &grants))
    }
}

/// Called under the lock, so that writes reach the store in the order of the changes.
fn write(catalog: &Catalog, session: &SessionId, grants: &[Grant]) -> Pending {
    let mut writes = Writes::default();
    writes.put_grants(session, grants.to_vec());
    catalog.write(writes)
}
