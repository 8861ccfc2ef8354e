//! Which sessions exist, and why those that existed ended.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    ops::Bound,
    sync::Arc,
};

use framestep_types::SessionId;
use parking_lot::RwLock;

use super::{Handle, last_moment::LastMoment};
use crate::{
    Owner, OwnersRequest, RequestKey, Result,
    catalog::{Moment, Page, Tombstone},
};

const MAX_TOMBSTONES: usize = 20_000;

type ByAge = BTreeMap<u64, Arc<Handle>>;

#[derive(Default)]
struct Index {
    by_id: HashMap<SessionId, Arc<Handle>>,
    by_age: ByAge,
    by_owner: HashMap<Owner, ByAge>,
    by_request: HashMap<OwnersRequest, ByAge>,
    tombstones: HashMap<SessionId, Arc<Tombstone>>,
    last_moments: HashMap<SessionId, Arc<LastMoment>>,
    /// Oldest first.
    buried: VecDeque<SessionId>,
}

#[derive(Default)]
pub(crate) struct Registry(RwLock<Index>);

fn remove_from<K: Eq + std::hash::Hash>(groups: &mut HashMap<K, ByAge>, key: &K, created_us: u64) {
    let Some(group) = groups.get_mut(key) else { return };
    group.remove(&created_us);
    if group.is_empty() {
        groups.remove(key);
    }
}

impl Registry {
    pub(super) fn insert(&self, handle: &Arc<Handle>) {
        let identity = &handle.identity;
        let add_to = |group: &mut ByAge| group.insert(identity.created_us, handle.clone());
        let mut sessions = self.0.write();
        sessions.by_id.insert(identity.id.clone(), handle.clone());
        add_to(&mut sessions.by_age);
        add_to(sessions.by_owner.entry(identity.owner.clone()).or_default());
        if let Some(request) = &identity.request {
            add_to(sessions.by_request.entry(request.of_owner(&identity.owner)).or_default());
        }
    }

    /// Puts the tombstone in its session's place.
    pub(super) fn bury(&self, tombstone: Arc<Tombstone>) {
        let mut sessions = self.0.write();
        if let Some(handle) = sessions.by_id.remove(&tombstone.id) {
            handle.tombstone.get_or_init(|| tombstone.clone());
            let identity = &handle.identity;
            sessions.by_age.remove(&identity.created_us);
            remove_from(&mut sessions.by_owner, &identity.owner, identity.created_us);
            if let Some(request) = &identity.request {
                let key = request.of_owner(&identity.owner);
                remove_from(&mut sessions.by_request, &key, identity.created_us);
            }
        }
        if sessions.tombstones.insert(tombstone.id.clone(), tombstone.clone()).is_none() {
            sessions.buried.push_back(tombstone.id.clone());
        }
        if sessions.buried.len() > MAX_TOMBSTONES
            && let Some(oldest) = sessions.buried.pop_front()
        {
            sessions.tombstones.remove(&oldest);
            sessions.last_moments.remove(&oldest);
        }
    }

    /// Call just before burying the session.
    pub(super) fn keep_last_moment(&self, handle: &Handle, moments: Vec<Moment>) {
        let last = Arc::new(LastMoment { moments, grants: handle.grants.list() });
        self.0.write().last_moments.insert(handle.id().clone(), last);
    }

    pub(super) fn last_moment(&self, id: &SessionId) -> Option<Arc<LastMoment>> {
        self.0.read().last_moments.get(id).cloned()
    }

    pub fn tombstone(&self, id: &SessionId) -> Option<Arc<Tombstone>> {
        self.0.read().tombstones.get(id).cloned()
    }

    /// Oldest first.
    pub(super) fn tombstones(&self) -> Vec<Arc<Tombstone>> {
        let sessions = self.0.read();
        sessions.buried.iter().map(|id| sessions.tombstones[id].clone()).collect()
    }

    /// With no check of access.
    pub fn any(&self, id: &SessionId) -> Option<Arc<Handle>> {
        self.0.read().by_id.get(id).cloned()
    }

    /// One owner's sessions, or with `None` everyone's, oldest first.
    pub fn list(&self, owner: Option<&Owner>, page: Page) -> (Vec<Arc<Handle>>, Option<u64>) {
        let sessions = self.0.read();
        let listed = owner.map_or(Some(&sessions.by_age), |owner| sessions.by_owner.get(owner));
        let range = (page.after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded);
        let Some(listed) = listed else { return (Vec::new(), None) };
        let handles = listed.range(range).map(|(_, handle)| handle.clone());
        page.take(handles, |handle| handle.identity.created_us)
    }

    pub fn all(&self, owner: Option<&Owner>) -> Vec<Arc<Handle>> {
        self.list(owner, Page { size: usize::MAX - 1, after: None }).0
    }

    /// The sessions that an earlier send of this request made, and that are still open.
    pub(super) fn made_by(
        &self,
        owner: &Owner,
        request: Option<&RequestKey>,
    ) -> Result<Option<Vec<Arc<Handle>>>> {
        let Some(request) = request else { return Ok(None) };
        let sessions = self.0.read();
        let Some(made) = sessions.by_request.get(&request.of_owner(owner)) else { return Ok(None) };
        let made: Vec<_> = made.values().cloned().collect();
        Ok(request.repeats(made[0].identity.request.as_ref())?.then_some(made))
    }
}
