//! Who is calling: tokens name principals, and a principal with a secret key is an owner.

use std::{collections::HashMap, sync::Arc};

use framestep_api::Reason;
use framestep_types::{Console, ContentHash};
use parking_lot::RwLock;

use crate::refusal::{Refusal, Result};

const MAX_OWNER_KEY_BYTES: usize = 256;

/// The name attached to a token, or `local` with auth off.
pub(crate) type Principal = Arc<str>;

/// One agent, or one job of a CI farm. Only the hash of its key is kept.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Owner {
    pub principal: Principal,
    pub hash: ContentHash,
}

impl Owner {
    fn new(principal: &Principal, key: &[u8]) -> Self {
        let hash = ContentHash::of_parts(&[b"framestep owner\0", principal.as_bytes(), b"\0", key]);
        Self { principal: principal.clone(), hash }
    }

    #[cfg(test)]
    pub fn for_test(principal: &str, key: impl ToString) -> Self {
        Self::new(&Principal::from(principal), key.to_string().as_bytes())
    }
}

/// Whoever presents a valid token.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Bearer {
    pub principal: Principal,
    pub operator: bool,
}

/// The valid tokens, by hash. Whether auth is on is settled at start, so that emptying the tokens
/// file locks everyone out instead of letting everyone in.
pub(crate) struct Tokens {
    bearers: RwLock<HashMap<ContentHash, Bearer>>,
    /// Whom every caller counts as while auth is off.
    anonymous: Option<Bearer>,
}

impl Tokens {
    pub fn new(bearers: HashMap<ContentHash, Bearer>) -> Self {
        Self { bearers: RwLock::new(bearers), anonymous: None }
    }

    pub fn auth_off() -> Self {
        let anonymous = Some(Bearer { principal: "local".into(), operator: true });
        Self { bearers: RwLock::default(), anonymous }
    }

    /// Says whether anything changed.
    pub fn replace(&self, bearers: HashMap<ContentHash, Bearer>) -> bool {
        let mut current = self.bearers.write();
        let changed = *current != bearers;
        *current = bearers;
        changed
    }

    pub fn required(&self) -> bool {
        self.anonymous.is_none()
    }

    /// Nothing is refused until a handler asks the caller for what it needs.
    pub fn caller(&self, token: Option<&[u8]>, owner_key: Option<&[u8]>) -> Caller {
        let known = || self.bearers.read().get(&ContentHash::of(token?)).cloned();
        let Some(bearer) = self.anonymous.clone().or_else(known) else {
            return Caller::of(Credentials::Unknown { sent_token: token.is_some() });
        };
        let owner_key = owner_key.filter(|key| key.len() <= MAX_OWNER_KEY_BYTES);
        let owner = owner_key.map(|key| Owner::new(&bearer.principal, key));
        Caller::of(Credentials::Token { bearer, owner })
    }
}

enum Credentials {
    Unknown { sent_token: bool },
    Token { bearer: Bearer, owner: Option<Owner> },
    Grant(String),
}

/// What a call presented. Each method is one access class.
pub(crate) struct Caller {
    credentials: Credentials,
    /// The one that the call names.
    pub console: Option<Console>,
}

impl Caller {
    fn of(credentials: Credentials) -> Self {
        Self { credentials, console: None }
    }

    pub fn with_grant(token: String) -> Self {
        Self::of(Credentials::Grant(token))
    }

    fn token(&self) -> Result<(&Bearer, Option<&Owner>)> {
        match &self.credentials {
            Credentials::Token { bearer, owner } => Ok((bearer, owner.as_ref())),
            Credentials::Grant(_) => {
                Err(Refusal::denied("a grant does not allow this; it needs the session's owner"))
            }
            Credentials::Unknown { sent_token: true } => Err(Refusal::new(
                Reason::Unauthenticated,
                "this daemon does not know the token; check FRAMESTEP_TOKEN, sent as `authorization: Bearer TOKEN`",
            )),
            Credentials::Unknown { sent_token: false } => Err(Refusal::new(
                Reason::Unauthenticated,
                "this daemon needs a token; set FRAMESTEP_TOKEN, or send `authorization: Bearer TOKEN`",
            )),
        }
    }

    pub fn principal(&self) -> Result<&Principal> {
        Ok(&self.token()?.0.principal)
    }

    pub fn owner(&self) -> Result<&Owner> {
        self.token()?.1.ok_or_else(|| {
            let message = format!(
                "this call needs an owner key: send a secret of 1 to {MAX_OWNER_KEY_BYTES} characters as \
                 framestep-owner metadata, or set FRAMESTEP_OWNER"
            );
            Refusal::new(Reason::OwnerKeyMissing, message)
        })
    }

    /// Whose share of a budget the call takes. All grants together count as one principal.
    pub fn account(&self) -> Owner {
        match &self.credentials {
            Credentials::Token { owner: Some(owner), .. } => owner.clone(),
            Credentials::Token { bearer, owner: None } => {
                Owner { principal: bearer.principal.clone(), hash: ContentHash::default() }
            }
            Credentials::Grant(token) => Owner::new(&Principal::default(), token.as_bytes()),
            Credentials::Unknown { .. } => Owner::new(&Principal::default(), &[]),
        }
    }

    /// Checks the operator right and logs its use.
    pub fn operator(&self, action: &str, target: &str) -> Result<&Principal> {
        let (Bearer { principal, operator }, _) = self.token()?;
        if !operator {
            return Err(Refusal::denied(format!(
                "this needs an operator token, and that of {principal:?} is none"
            )));
        }
        // A grant pasted in place of an id has its secret after the colon.
        let subject = format!("{:.96}", target.split(':').next().unwrap_or_default());
        tracing::info!(target: "framestep::audit", operator = &**principal, action, subject, "operator action");
        Ok(principal)
    }

    pub fn grant(&self) -> Option<&str> {
        match &self.credentials {
            Credentials::Grant(token) => Some(token),
            _ => None,
        }
    }
}
