//! Who may reach a session.

use std::sync::Arc;

use framestep_api::Reason;
use framestep_session::{CommandError, Session};
use framestep_types::{Console, SessionId};

use super::{Committed, Handle, Sessions};
use crate::{Caller, Grant, Owner, Refusal, Result, Right, catalog::LoadedGame};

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
    /// The one that the call is about.
    pub console: Console,
    /// The grant is for that console, and nothing of the other may show.
    pub is_player: bool,
}

impl Access {
    /// For a session that has just been made or listed for its owner.
    pub fn of_owner(handle: Arc<Handle>) -> Self {
        Self { handle, grant: None, console: Console::First, is_player: false }
    }

    /// To the other console, if there is one and the caller may use it.
    pub fn partner(&self) -> Option<Self> {
        let partner = || Self { console: self.console.other(), ..self.clone() };
        (self.handle.is_linked() && !self.is_player).then(partner)
    }

    pub fn loaded(&self) -> &LoadedGame {
        self.handle.loaded.side(self.console)
    }

    pub fn side<'a>(&self, committed: &'a Committed) -> &'a Session {
        committed.session.side(self.console)
    }

    pub fn sees_memory(&self) -> bool {
        self.grant.is_none_or(|right| right == Right::Inspect)
    }
}

impl Sessions {
    /// The only way from a caller to a session, so that no handler can forget the check. It renews the
    /// lease for the owner or a player.
    pub fn access(&self, caller: &Caller, id: &str, need: Need) -> Result<Access> {
        let mut access = match (caller.grant(), need) {
            (Some(token), Need::Grant(needed)) => self.access_by_grant(token, id, needed)?,
            _ => self.access_as(caller.owner()?, id, caller.console)?,
        };
        if caller.console.is_some_and(|named| named != access.console) {
            if access.is_player {
                let message = format!("the grant is for console {} only", access.console);
                return Err(Refusal::denied(message));
            }
            access = access.partner().ok_or(CommandError::NotLinked)?;
        }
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

    fn access_as(&self, owner: &Owner, id: &str, console: Option<Console>) -> Result<Access> {
        let id: SessionId = self.resources.ids.parse(id)?;
        let catalog = &self.resources.catalog;
        match self.registry.any(&id) {
            Some(handle) if handle.identity.owner == *owner => Ok(Access::of_owner(handle)),
            Some(_) => Err(catalog.not_found(Reason::SessionNotFound, not_found(&id))),
            None => Err(match self.registry.tombstone(&id) {
                Some(tombstone) if tombstone.owner == *owner => {
                    match self.registry.last_moment(&id) {
                        Some(last) => last.add_to(tombstone.refusal(), console.unwrap_or_default()),
                        None => tombstone.refusal(),
                    }
                }
                None if self.resources.ids.is_from_earlier_boot(id.local_part()) => {
                    let message = format!(
                        "session {id} is from before the daemon last stopped, and was not resumed: only a recorded \
                         session survives a crash, and only while its stored record can be read; start another, with \
                         --record to make it durable"
                    );
                    catalog.not_found(Reason::SessionLost, message)
                }
                _ => catalog.not_found(Reason::SessionNotFound, not_found(&id)),
            }),
        }
    }

    fn access_by_grant(&self, token: &str, id: &str, needed: Right) -> Result<Access> {
        let granted = Grant::session_of(token).ok_or_else(invalid_grant)?;
        self.resources.ids.check_node(granted.node())?;
        let Some(handle) = self.registry.any(&granted) else {
            let last = self.registry.last_moment(&granted);
            return Err(
                match last.as_ref().and_then(|last| Some((last, last.console_of(token)?))) {
                    Some((last, console)) => last.add_to(invalid_grant(), console),
                    None => invalid_grant(),
                },
            );
        };
        let Grant { right, console, .. } = handle.grants.find(token).ok_or_else(invalid_grant)?;
        if !id.is_empty() && id != granted.as_str() {
            return Err(not_found(&id.parse()?));
        }
        if right < needed {
            let [needed, right] = [needed, right].map(|right| format!("{right:?}").to_lowercase());
            return Err(Refusal::denied(format!(
                "this needs the {needed} right, and the grant gives only {right}"
            )));
        }
        let is_player = console.is_some();
        Ok(Access { handle, grant: Some(right), console: console.unwrap_or_default(), is_player })
    }
}

pub(crate) fn not_found(id: &SessionId) -> Refusal {
    let message = format!(
        "you have no session {id}; `framestep ls` lists yours, and an owner key reaches only its own"
    );
    Refusal::new(Reason::SessionNotFound, message)
}

fn invalid_grant() -> Refusal {
    let message =
        "the grant is unknown or revoked, or its session has ended; ask its owner for a new one";
    Refusal::new(Reason::InvalidGrant, message)
}
