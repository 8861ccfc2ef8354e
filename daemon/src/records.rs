//! How records and their keys are written in the store. `docs/format-store.md` lists them.

use framestep_store::StoreError;
use framestep_types::SessionId;
use serde::{Serialize, de::DeserializeOwned};

pub(crate) fn encode(record: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(512);
    ciborium::into_writer(record, &mut bytes)
        .expect("a record is plain data, and a vector takes any write");
    bytes
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, StoreError> {
    ciborium::from_reader(bytes)
        .map_err(|error| StoreError::Damaged(format!("a record cannot be read ({error})")))
}

/// `before`, the part of `id` after its dot padded with zeros to a fixed width, then `after`.
pub(crate) fn key(before: &[u8], id: &str, after: &[u8]) -> Vec<u8> {
    let local = id.split_once('.').map_or(id, |(_, local)| local).as_bytes();
    let padding = &[0; SessionId::MAX_LOCAL_PART][local.len()..];
    [before, local, padding, after].concat()
}
