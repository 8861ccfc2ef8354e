//! Tokens that give their holder limited rights on one session.

use framestep_api::Reason;
use framestep_store::{Batch, Pending, Store, Table};
use framestep_types::{ContentHash, SessionId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{
    ids, records,
    refusal::{Refusal, Result},
};

const MAX_GRANTS: usize = 256;
const ID_CHARACTERS: usize = 12;

/// Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Right {
    Watch,
    Play,
    Inspect,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Grant {
    /// Of the token.
    hash: ContentHash,
    pub right: Right,
}

impl Grant {
    pub fn id(&self) -> String {
        format!("{:.ID_CHARACTERS$}", self.hash)
    }
}

/// One session's. They are stored apart from the session, so that a revocation never waits for a step.
#[derive(Default)]
pub(crate) struct Grants(Mutex<Vec<Grant>>);

pub(super) const KEY_SUFFIX: &[u8] = b"g";

pub(super) fn key(session: &SessionId) -> Vec<u8> {
    records::key(&[], session.as_str(), KEY_SUFFIX)
}

pub(super) fn invalid() -> Refusal {
    Refusal::new(
        Reason::InvalidGrant,
        "the grant is unknown or revoked, or its session has ended; ask its owner for a new one",
    )
}

/// The session that a token claims to be for.
pub(super) fn session_of(token: &str) -> Result<SessionId> {
    token.split_once(':').and_then(|(id, _)| id.parse().ok()).ok_or_else(invalid)
}

impl Grants {
    pub fn of(grants: Vec<Grant>) -> Self {
        Self(Mutex::new(grants))
    }

    pub fn list(&self) -> Vec<Grant> {
        self.0.lock().clone()
    }

    pub fn right_of(&self, token: &str) -> Option<Right> {
        let hash = ContentHash::of(token.as_bytes());
        self.0.lock().iter().find(|grant| grant.hash == hash).map(|grant| grant.right)
    }

    /// Gives the grant, its token, and the write that makes it last.
    pub fn mint(
        &self,
        store: &Store,
        session: &SessionId,
        right: Right,
    ) -> Result<(Grant, String, Pending)> {
        store.room()?;
        let token = format!("{session}:{}", ids::secret());
        let grant = Grant { hash: ContentHash::of(token.as_bytes()), right };
        let mut grants = self.0.lock();
        crate::limits::check(
            "session_grants",
            MAX_GRANTS as u64,
            grants.len() as u64 + 1,
            "grants on one session",
        )?;
        grants.push(grant.clone());
        Ok((grant, token, write(store, session, &grants)))
    }

    pub fn revoke(&self, store: &Store, session: &SessionId, id: &str) -> (bool, Pending) {
        let mut grants = self.0.lock();
        let revoked = grants.extract_if(.., |grant| grant.id() == id).count() > 0;
        (revoked, write(store, session, &grants))
    }
}

/// Called under the lock, so that writes reach the store in the order of the changes.
fn write(store: &Store, session: &SessionId, grants: &[Grant]) -> Pending {
    let mut batch = Batch::new().essential();
    match grants {
        [] => batch.delete(Table::Sessions, key(session)),
        _ => batch.put(Table::Sessions, key(session), records::encode(&grants)),
    };
    store.write(batch)
}
