//! Records of one kind, by id, by age and by the request that made them.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use super::Tag;
use crate::{
    auth::{Owner, Principal},
    refusal::Result,
    requests::{OwnersRequest, RequestKey},
};

pub(super) trait Record {
    fn id(&self) -> &str;
    fn tag(&self) -> &Tag;
}

/// One page of a list that is ordered by creation time.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Page {
    pub size: usize,
    /// Where the page before ended.
    pub after: Option<u64>,
}

impl Page {
    /// The page's items, and where it ends if more follow.
    pub fn take<T>(
        self,
        items: impl Iterator<Item = T>,
        position: impl Fn(&T) -> u64,
    ) -> (Vec<T>, Option<u64>) {
        let mut items: Vec<_> = items.take(self.size + 1).collect();
        let more = items.len() > self.size;
        items.truncate(self.size);
        let end = items.last().filter(|_| more).map(position);
        (items, end)
    }
}

pub(super) struct Shelf<T> {
    by_id: HashMap<String, Arc<T>>,
    by_age: BTreeMap<(Principal, u64), Arc<T>>,
    by_request: HashMap<OwnersRequest, String>,
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self { by_id: HashMap::new(), by_age: BTreeMap::new(), by_request: HashMap::new() }
    }
}

fn age(tag: &Tag) -> (Principal, u64) {
    (tag.owner.principal.clone(), tag.created_us)
}

impl<T: Record> Shelf<T> {
    pub fn get(&self, id: &str) -> Option<&Arc<T>> {
        self.by_id.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<T>> {
        self.by_id.values()
    }

    /// Returns the record that it replaces.
    pub fn put(&mut self, record: Arc<T>) -> Option<Arc<T>> {
        let tag = record.tag();
        self.by_request.extend(
            tag.request.iter().map(|request| (request.of_owner(&tag.owner), record.id().into())),
        );
        self.by_age.insert(age(tag), record.clone());
        self.by_id.insert(record.id().into(), record)
    }

    pub fn remove(&mut self, id: &str) -> Option<Arc<T>> {
        let record = self.by_id.remove(id)?;
        let tag = record.tag();
        self.by_age.remove(&age(tag));
        if let Some(request) = &tag.request {
            self.by_request.remove(&request.of_owner(&tag.owner));
        }
        Some(record)
    }

    pub fn made_by(&self, owner: &Owner, request: Option<&RequestKey>) -> Result<Option<Arc<T>>> {
        let Some(request) = request else { return Ok(None) };
        let Some(record) =
            self.by_request.get(&request.of_owner(owner)).and_then(|id| self.get(id))
        else {
            return Ok(None);
        };
        Ok(request.repeats(record.tag().request.as_ref())?.then(|| record.clone()))
    }

    pub fn newest_first(
        &self,
        principal: &Principal,
        page: Page,
        wanted: impl Fn(&T) -> bool,
    ) -> (Vec<Arc<T>>, Option<u64>) {
        let older = self
            .by_age
            .range((principal.clone(), 0)..(principal.clone(), page.after.unwrap_or(u64::MAX)));
        let records =
            older.rev().map(|(_, record)| record).filter(|record| wanted(record)).cloned();
        page.take(records, |record| record.tag().created_us)
    }
}
