//! Who is calling: tokens name principals, and a principal with a secret key is an owner.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use framestep_api::{Reason, metadata};
use framestep_types::ContentHash;
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use tonic::metadata::MetadataMap;

use crate::{
    config::{Config, StartError, read_toml},
    refusal::{Refusal, Result},
};

const MAX_OWNER_KEY_BYTES: usize = 256;
const MAX_PRINCIPAL_BYTES: usize = 128;

/// The name attached to a token, or `local` with auth off.
pub(crate) type Principal = Arc<str>;

/// One job or agent. Only the hash of its key is kept.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Owner {
    pub principal: Principal,
    pub hash: ContentHash,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenEntry {
    pub principal: String,
    /// The token's SHA-256, as `framestepd token new` prints it.
    pub sha256: Option<ContentHash>,
    /// The token itself, instead of its hash.
    pub token: Option<String>,
    #[serde(default)]
    pub operator: bool,
}

impl std::fmt::Debug for TokenEntry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TokenEntry").field("principal", &self.principal).finish_non_exhaustive()
    }
}

impl TokenEntry {
    pub(crate) fn hash(&self) -> Result<ContentHash, StartError> {
        let wrong = |what: &str| {
            Err(StartError::Config(format!("the token of {:?} {what}", self.principal)))
        };
        if !(1..=MAX_PRINCIPAL_BYTES).contains(&self.principal.len())
            || self.principal.contains(char::is_control)
        {
            return wrong(&format!(
                "needs a principal of 1 to {MAX_PRINCIPAL_BYTES} printable bytes"
            ));
        }
        match (self.sha256, &self.token) {
            (Some(hash), None) => Ok(hash),
            (None, Some(token)) if !token.is_empty() => Ok(ContentHash::of(token.as_bytes())),
            _ => wrong("needs either sha256 or token; `framestepd token new` makes one"),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TokensFile {
    #[serde(default)]
    tokens: Vec<TokenEntry>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Bearer {
    principal: Principal,
    operator: bool,
}

/// The valid tokens, by hash. Whether auth is on is settled at start, so that emptying the tokens
/// file locks everyone out instead of letting everyone in.
pub(crate) struct Tokens {
    inline: Vec<TokenEntry>,
    file: Option<PathBuf>,
    bearers: RwLock<HashMap<ContentHash, Bearer>>,
    anonymous: Option<Bearer>,
}

impl Tokens {
    pub fn load(config: &Config) -> Result<Self, StartError> {
        let auth_off = config.tokens.is_empty() && config.tokens_file.is_none();
        let tokens = Self {
            inline: config.tokens.clone(),
            file: config.tokens_file.clone(),
            bearers: RwLock::default(),
            anonymous: auth_off.then(|| Bearer { principal: "local".into(), operator: true }),
        };
        tokens.reload()?;
        Ok(tokens)
    }

    /// Reads the tokens file again and says whether anything changed. On an error the old tokens stay.
    pub fn reload(&self) -> Result<bool, StartError> {
        let from_file = self.file.as_deref().map(read_toml::<TokensFile>).transpose()?;
        let mut bearers = HashMap::new();
        for entry in self.inline.iter().chain(from_file.iter().flat_map(|file| &file.tokens)) {
            let bearer =
                Bearer { principal: entry.principal.as_str().into(), operator: entry.operator };
            if bearers
                .insert(entry.hash()?, bearer.clone())
                .is_some_and(|earlier| earlier != bearer)
            {
                let message = format!(
                    "the token of {:?} is listed twice with different rights",
                    entry.principal
                );
                return Err(StartError::Config(message));
            }
        }
        let changed = *self.bearers.read() != bearers;
        *self.bearers.write() = bearers;
        Ok(changed)
    }

    pub fn required(&self) -> bool {
        self.anonymous.is_none()
    }

    pub fn has_file(&self) -> bool {
        self.file.is_some()
    }

    /// Reads a call's credentials. Nothing is refused until a handler asks for what it needs.
    pub fn caller(&self, metadata: &MetadataMap) -> Caller {
        let value = |key| {
            metadata
                .get(key)
                .map(|value| value.as_encoded_bytes())
                .filter(|bytes| !bytes.is_empty())
        };
        if let Some(grant) = value(metadata::GRANT) {
            return Caller(Credentials::Grant(String::from_utf8_lossy(grant).into_owned()));
        }
        let token = value(metadata::AUTHORIZATION).map(|header| {
            match header.split_at_checked("bearer ".len()) {
                Some((scheme, token)) if scheme.eq_ignore_ascii_case(b"bearer ") => {
                    token.trim_ascii()
                }
                _ => &[],
            }
        });
        let known = || self.bearers.read().get(&ContentHash::of(token?)).cloned();
        let Some(bearer) = self.anonymous.clone().or_else(known) else {
            return Caller(Credentials::Unknown { sent_token: token.is_some() });
        };
        let key = value(metadata::OWNER).filter(|key| key.len() <= MAX_OWNER_KEY_BYTES);
        let owner = key.map(|key| Owner {
            principal: bearer.principal.clone(),
            hash: ContentHash::of_parts(&[
                b"framestep owner\0",
                bearer.principal.as_bytes(),
                b"\0",
                key,
            ]),
        });
        Caller(Credentials::Token { bearer, owner })
    }
}

enum Credentials {
    Unknown { sent_token: bool },
    Token { bearer: Bearer, owner: Option<Owner> },
    Grant(String),
}

/// What a call presented. Each method is one access class.
pub(crate) struct Caller(Credentials);

impl Caller {
    fn token(&self) -> Result<(&Bearer, Option<&Owner>)> {
        match &self.0 {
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
        match &self.0 {
            Credentials::Grant(token) => Some(token),
            _ => None,
        }
    }
}
