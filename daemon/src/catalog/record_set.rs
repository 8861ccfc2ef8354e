//! Records of one kind, by id, by age and by the request that made them.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use super::{CheckpointRecord, ExplorationRecord, Metadata, Page, RecordingRecord};
use crate::{Owner, OwnersRequest, Principal, RequestKey, Result};

pub(super) trait Record {
    fn id(&self) -> &str;
    fn meta(&self) -> &Metadata;
}

macro_rules! records {
    ($($type:ty),*) => {$(
        impl Record for $type {
            fn id(&self) -> &str {
                self.id.as_str()
            }

            fn meta(&self) -> &Metadata {
                &self.meta
            }
        }
    )*};
}

records!(CheckpointRecord, RecordingRecord, ExplorationRecord);

pub(super) struct RecordSet<T> {
    by_id: HashMap<String, Arc<T>>,
    by_age: BTreeMap<(Principal, u64), Arc<T>>,
    by_request: HashMap<OwnersRequest, String>,
}

impl<T> Default for RecordSet<T> {
    fn default() -> Self {
        Self { by_id: HashMap::new(), by_age: BTreeMap::new(), by_request: HashMap::new() }
    }
}

fn age(meta: &Metadata) -> (Principal, u64) {
    (meta.owner.principal.clone(), meta.created_us)
}

impl<T: Record> RecordSet<T> {
    pub fn get(&self, id: &str) -> Option<&Arc<T>> {
        self.by_id.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<T>> {
        self.by_id.values()
    }

    pub fn matching(&self, wanted: impl Fn(&T) -> bool) -> Vec<Arc<T>> {
        self.iter().filter(|record| wanted(record)).cloned().collect()
    }

    /// Returns the record that it replaces.
    pub fn put(&mut self, record: Arc<T>) -> Option<Arc<T>> {
        let meta = record.meta();
        if let Some(request) = &meta.request {
            self.by_request.insert(request.of_owner(&meta.owner), record.id().into());
        }
        self.by_age.insert(age(meta), record.clone());
        self.by_id.insert(record.id().into(), record)
    }

    pub fn remove(&mut self, id: &str) -> Option<Arc<T>> {
        let record = self.by_id.remove(id)?;
        let meta = record.meta();
        self.by_age.remove(&age(meta));
        if let Some(request) = &meta.request {
            self.by_request.remove(&request.of_owner(&meta.owner));
        }
        Some(record)
    }

    pub fn made_by(&self, owner: &Owner, request: Option<&RequestKey>) -> Result<Option<Arc<T>>> {
        let Some(request) = request else { return Ok(None) };
        let id = self.by_request.get(&request.of_owner(owner));
        let Some(record) = id.and_then(|id| self.get(id)) else { return Ok(None) };
        Ok(request.repeats(record.meta().request.as_ref())?.then(|| record.clone()))
    }

    pub fn newest_first(
        &self,
        principal: &Principal,
        page: Page,
        wanted: impl Fn(&T) -> bool,
    ) -> (Vec<Arc<T>>, Option<u64>) {
        let oldest = (principal.clone(), 0);
        let end = (principal.clone(), page.after.unwrap_or(u64::MAX));
        let records = self.by_age.range(oldest..end).rev().map(|(_, record)| record);
        let records = records.filter(|record| wanted(record)).cloned();
        page.take(records, |record| record.meta().created_us)
    }
}
