//! The first thing that every call passes: is it for this node, and who is calling?

use std::sync::Arc;

use framestep_api::metadata::{AUTHORIZATION, CONSOLE, GRANT, NODE, OWNER};
use tonic::{Request, metadata::MetadataMap};

use crate::{Caller, Ids, Result, Tokens};

#[derive(Clone)]
pub(crate) struct Gate {
    pub ids: Ids,
    pub tokens: Arc<Tokens>,
}

impl Gate {
    pub(super) fn open<T>(&self, request: Request<T>) -> Result<(Caller, T)> {
        Ok((self.caller(request.metadata())?, request.into_inner()))
    }

    /// Refuses a call that was meant for another node.
    pub(super) fn caller(&self, metadata: &MetadataMap) -> Result<Caller> {
        if let Some(node) = header(metadata, NODE) {
            self.ids.check_node(&String::from_utf8_lossy(node))?;
        }
        let mut caller = self.credentials(metadata);
        let console = header(metadata, CONSOLE).map(String::from_utf8_lossy);
        caller.console = console.map(|console| console.parse()).transpose()?;
        Ok(caller)
    }

    pub(super) fn credentials(&self, metadata: &MetadataMap) -> Caller {
        let header = |key| header(metadata, key);
        match header(GRANT) {
            Some(grant) => Caller::with_grant(String::from_utf8_lossy(grant).into_owned()),
            None => self.tokens.caller(header(AUTHORIZATION).map(bearer_token), header(OWNER)),
        }
    }
}

fn header<'a>(metadata: &'a MetadataMap, key: &str) -> Option<&'a [u8]> {
    Some(metadata.get(key)?.as_encoded_bytes()).filter(|bytes| !bytes.is_empty())
}

/// Empty, and so unknown, under any other scheme.
fn bearer_token(header: &[u8]) -> &[u8] {
    match header.split_at_checked("bearer ".len()) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case(b"bearer ") => token.trim_ascii(),
        _ => &[],
    }
}
