//! Which sessions exist or existed, and who may reach them.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    ops::Bound,
    sync::Arc,
};

use framestep_api::Reason;
use framestep_types::{RecordingId, SessionId};
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use super::{Handle, Right, grants};
use crate::{
    auth::{Caller, Owner},
    catalog::Page,
    node::Node,
    refusal::{Refusal, Result},
    requests::{OwnersRequest, RequestKey},
};

const MAX_TOMBSTONES: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fate {
    Closed,
    Expired,
    Lost,
}

/// Why a session is no more.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Tombstone {
    pub id: SessionId,
    pub owner: Owner,
    pub fate: Fate,
    /// Completes "session X ...".
    pub story: String,
    pub recording: Option<RecordingId>,
}

impl Tombstone {
    pub fn refusal(&self) -> Refusal {
        let reason = match self.fate {
            Fate::Closed => Reason::SessionClosed,
            Fate::Expired => Reason::SessionExpired,
            Fate::Lost => Reason::SessionLost,
        };
        let kept = self
            .recording
            .as_ref()
            .map(|id| format!("; its recording is {id}"))
            .unwrap_or_default();
        Refusal::new(
            reason,
            format!("session {} {}{kept}; start another with `framestep run`", self.id, self.story),
        )
    }
}

type ByAge = BTreeMap<u64, Arc<Handle>>;

#[derive(Default)]
struct Sessions {
    by_id: HashMap<SessionId, Arc<Handle>>,
    by_age: ByAge,
    by_owner: HashMap<Owner, ByAge>,
    by_request: HashMap<OwnersRequest, ByAge>,
    tombstones: HashMap<SessionId, Arc<Tombstone>>,
    /// Oldest first.
    buried: VecDeque<SessionId>,
}

#[derive(Default)]
pub(crate) struct Registry(RwLock<Sessions>);

fn remove_from<K: Eq + std::hash::Hash>(groups: &mut HashMap<K, ByAge>, key: &K, created_us: u64) {
    if groups
        .get_mut(key)
        .is_some_and(|group| group.remove(&created_us).is_some() && group.is_empty())
    {
        groups.remove(key);
    }
}

impl Registry {
    pub(super) fn insert(&self, handle: &Arc<Handle>) {
        let (mut sessions, identity) = (self.0.write(), &handle.identity);
        let entry = || (identity.created_us, handle.clone());
        sessions.by_id.insert(identity.id.clone(), handle.clone());
        sessions.by_age.extend([entry()]);
        sessions.by_owner.entry(identity.owner.clone()).or_default().extend([entry()]);
        if let Some(request) = &identity.request {
            sessions
                .by_request
                .entry(request.of_owner(&identity.owner))
                .or_default()
                .extend([entry()]);
        }
    }

    /// Puts the tombstone in its session's place.
    pub(super) fn bury(&self, tombstone: Arc<Tombstone>) {
        let mut sessions = self.0.write();
        if let Some(handle) = sessions.by_id.remove(&tombstone.id) {
            let identity = &handle.identity;
            sessions.by_age.remove(&identity.created_us);
            remove_from(&mut sessions.by_owner, &identity.owner, identity.created_us);
            if let Some(request) = &identity.request {
                remove_from(
                    &mut sessions.by_request,
                    &request.of_owner(&identity.owner),
                    identity.created_us,
                );
            }
        }
        if sessions.tombstones.insert(tombstone.id.clone(), tombstone.clone()).is_none() {
            sessions.buried.push_back(tombstone.id.clone());
        }
        if sessions.buried.len() > MAX_TOMBSTONES
            && let Some(oldest) = sessions.buried.pop_front()
        {
            sessions.tombstones.remove(&oldest);
        }
    }

    pub fn tombstone(&self, id: &SessionId) -> Option<Arc<Tombstone>> {
        self.0.read().tombstones.get(id).cloned()
    }

    /// Oldest first.
    pub(super) fn tombstones(&self) -> Vec<Arc<Tombstone>> {
        let sessions = self.0.read();
        sessions.buried.iter().map(|id| sessions.tombstones[id].clone()).collect()
    }

    /// With no check of access: for operators.
    pub fn any(&self, id: &SessionId) -> Option<Arc<Handle>> {
        self.0.read().by_id.get(id).cloned()
    }

    /// One owner's sessions, or with `None` everyone's, oldest first.
    pub fn list(&self, owner: Option<&Owner>, page: Page) -> (Vec<Arc<Handle>>, Option<u64>) {
        let sessions = self.0.read();
        let listed = owner.map_or(Some(&sessions.by_age), |owner| sessions.by_owner.get(owner));
        let range = (page.after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded);
        let handles = listed
            .into_iter()
            .flat_map(|listed| listed.range(range))
            .map(|(_, handle)| handle.clone());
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
        let made = self
            .0
            .read()
            .by_request
            .get(&request.of_owner(owner))
            .map(|made| made.values().cloned().collect::<Vec<_>>());
        let Some(made) = made else { return Ok(None) };
        Ok(request.repeats(made[0].identity.request.as_ref())?.then_some(made))
    }
}

/// What a call needs of its caller.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Need {
    Owner,
    /// The owner, or a grant with at least this right.
    Grant(Right),
}

/// A session that the caller may use.
#[derive(Clone)]
pub(crate) struct Access {
    pub handle: Arc<Handle>,
    /// `None` for the owner.
    pub grant: Option<Right>,
}

impl Access {
    pub fn sees_memory(&self) -> bool {
        self.grant.is_none_or(|right| right == Right::Inspect)
    }
}

impl Node {
    /// The only way from a caller to a session, so that no handler can forget the check. It renews the
    /// lease for the owner or a player.
    pub fn access(&self, caller: &Caller, id: &str, need: Need) -> Result<Access> {
        let access = match (caller.grant(), need) {
            (Some(token), Need::Grant(needed)) => self.access_by_grant(token, id, needed)?,
            _ => self.access_as(caller.owner()?, id)?,
        };
        if access.grant != Some(Right::Watch) {
            access.handle.renew();
        }
        Ok(access)
    }

    /// For a call that names its sessions later: the caller must be an owner, or hold a grant to play.
    pub fn check_player(&self, caller: &Caller) -> Result<()> {
        match caller.grant() {
            Some(token) => self.access_by_grant(token, "", Right::Play).map(drop),
            None => caller.owner().map(drop),
        }
    }

    fn access_as(&self, owner: &Owner, id: &str) -> Result<Access> {
        let id: SessionId = self.parse_id(id)?;
        match self.sessions.any(&id) {
            Some(handle) if handle.identity.owner == *owner => Ok(Access { handle, grant: None }),
            Some(_) => Err(not_found(&id)),
            None => Err(match self.sessions.tombstone(&id) {
                Some(tombstone) if tombstone.owner == *owner => tombstone.refusal(),
                None if self.ids.is_from_earlier_boot(id.local_part()) => {
                    let message = format!(
                        "session {id} is from before the daemon last stopped, and was not resumed: only a recorded \
                         session survives a crash; start another, with --record to make it durable"
                    );
                    Refusal::new(Reason::SessionLost, message)
                }
                _ => not_found(&id),
            }),
        }
    }

    fn access_by_grant(&self, token: &str, id: &str, needed: Right) -> Result<Access> {
        let granted: SessionId = self.parse_id(grants::session_of(token)?.as_str())?;
        let handle = self.sessions.any(&granted).ok_or_else(grants::invalid)?;
        let right = handle.grants.right_of(token).ok_or_else(grants::invalid)?;
        if !id.is_empty() && id != granted.as_str() {
            return Err(not_found(&id.parse()?));
        }
        if right < needed {
            let [needed, right] = [needed, right].map(|right| format!("{right:?}").to_lowercase());
            return Err(Refusal::denied(format!(
                "this needs the {needed} right, and the grant gives only {right}"
            )));
        }
        Ok(Access { handle, grant: Some(right) })
    }
}

pub(crate) fn not_found(id: &SessionId) -> Refusal {
    let message = format!(
        "you have no session {id}; `framestep ls` lists yours, and an owner key reaches only its own"
    );
    Refusal::new(Reason::SessionNotFound, message)
}
