//! Tokens that give their holder limited rights on one session.

use framestep_types::{Console, ContentHash, SessionId};

use crate::ids;

const ID_CHARACTERS: usize = 12;

/// Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Right {
    Watch,
    Play,
    Inspect,
}

#[derive(Debug, Clone)]
pub(crate) struct Grant {
    pub token_hash: ContentHash,
    pub right: Right,
    /// Set when it is for one console of a linked session.
    pub console: Option<Console>,
}

impl Grant {
    /// A new grant, and its token, which is not kept.
    pub fn mint(session: &SessionId, right: Right, console: Option<Console>) -> (Self, String) {
        let token = format!("{session}:{}", ids::secret());
        (Self { token_hash: ContentHash::of(token.as_bytes()), right, console }, token)
    }

    /// The session that a token claims to be for.
    pub fn session_of(token: &str) -> Option<SessionId> {
        token.split_once(':')?.0.parse().ok()
    }

    pub fn id(&self) -> String {
        format!("{:.ID_CHARACTERS$}", self.token_hash)
    }
}
