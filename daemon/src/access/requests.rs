//! Telling a resent request from a new one.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use framestep_api::Reason;
use framestep_types::{ContentHash, Digest};
use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

use super::caller::Owner;
use crate::refusal::{Refusal, Result};

const MAX_ID_BYTES: usize = 128;

/// A request's id, and a digest of what it asked for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct RequestKey {
    pub id: String,
    pub fingerprint: Digest,
}

impl RequestKey {
    /// `None` for an empty id, which asks for no deduplication.
    pub fn new(id: String, fingerprint: impl FnOnce() -> Digest) -> Result<Option<Self>> {
        if id.len() > MAX_ID_BYTES {
            let message = format!("request_id has {} bytes; the most is {MAX_ID_BYTES}", id.len());
            return Err(Refusal::invalid(message));
        }
        Ok((!id.is_empty()).then(|| Self { id, fingerprint: fingerprint() }))
    }

    /// Whether this is `earlier` sent again. The same id on another request is refused.
    pub fn repeats(&self, earlier: Option<&Self>) -> Result<bool> {
        match earlier {
            Some(earlier) if earlier.id == self.id && earlier.fingerprint != self.fingerprint => {
                let message = format!(
                    "request id {:?} was used for a different request; use a new id",
                    self.id
                );
                Err(Refusal::new(Reason::RequestIdReused, message))
            }
            _ => Ok(earlier.is_some_and(|earlier| earlier.id == self.id)),
        }
    }

    pub fn of_owner(&self, owner: &Owner) -> OwnersRequest {
        (owner.hash, self.id.clone())
    }
}

pub(crate) type OwnersRequest = (ContentHash, String);

/// Makes a resent create, save or import wait for the original, so that it can find what that made.
#[derive(Default)]
pub(crate) struct InFlight(Mutex<HashMap<OwnersRequest, Weak<tokio::sync::Mutex<()>>>>);

impl InFlight {
    /// A request with no id waits for nothing.
    pub async fn lock(
        &self,
        owner: &Owner,
        request: Option<&RequestKey>,
    ) -> Option<OwnedMutexGuard<()>> {
        let key = request?.of_owner(owner);
        let lock = {
            let mut locks = self.0.lock();
            // Forgetting finished requests only when the map would grow keeps the cost constant.
            if locks.len() == locks.capacity() {
                locks.retain(|_, lock| lock.strong_count() > 0);
            }
            let known = locks.entry(key).or_default();
            let lock = known.upgrade().unwrap_or_default();
            *known = Arc::downgrade(&lock);
            lock
        };
        Some(lock.lock_owned().await)
    }
}
