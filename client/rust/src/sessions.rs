//! Finding, listing and closing sessions.

use framestep_api::v1;
use futures::{StreamExt, stream};

use crate::{Client, Listing, Result, Session};

const CLOSES_AT_ONCE: usize = 32;

impl Client {
    /// A handle on a session that exists.
    pub async fn session(&self, id: &str) -> Result<Session> {
        Ok(self.handle(self.status(id).await?))
    }

    /// A handle on the session of this client's grant.
    pub async fn granted_session(&self) -> Result<Session> {
        self.session(self.granted_session_id().unwrap_or_default()).await
    }

    /// A handle on a session that was listed.
    pub fn handle(&self, status: v1::Session) -> Session {
        let created = v1::CreateSessionResponse { session: Some(status), ..Default::default() };
        Session::new(self.clone(), created)
    }

    pub async fn status(&self, id: &str) -> Result<v1::Session> {
        let reply = self.call(v1::GetSessionRequest { session_id: id.into() }).await?;
        Ok(reply.session.unwrap_or_default())
    }

    pub async fn close(&self, id: &str) -> Result<v1::CloseSessionResponse> {
        self.call(v1::CloseSessionRequest { session_id: id.into() }).await
    }

    /// This owner's sessions on every node, oldest first.
    pub async fn sessions(&self) -> Result<Listing<v1::Session>> {
        let request = |page_size, page_token| v1::ListSessionsRequest { page_size, page_token };
        let listing = self.list(usize::MAX, request, |page| (page.sessions, page.next_page_token));
        Ok(listing.await?.sorted_by_key(|session| session.created_unix_ms))
    }

    /// Closes this owner's sessions on every node, and gives their ids. One that fails does not
    /// keep the others open.
    pub async fn close_all(&self) -> Result<Listing<String>> {
        let Listing { items, unreached } = self.sessions().await?;
        let close = |status| {
            let session = self.handle(status);
            async move { session.close().await.map(|_| session.id().to_string()) }
        };
        let closed: Vec<_> =
            stream::iter(items).map(close).buffered(CLOSES_AT_ONCE).collect().await;
        Ok(Listing { items: closed.into_iter().collect::<Result<_>>()?, unreached })
    }

    /// For an operator: every owner's sessions on every node, oldest first.
    pub async fn all_sessions(&self) -> Result<Listing<v1::Session>> {
        let request = |page_size, page_token| v1::ListAllSessionsRequest { page_size, page_token };
        let listing = self.list(usize::MAX, request, |page| (page.sessions, page.next_page_token));
        Ok(listing.await?.sorted_by_key(|session| session.created_unix_ms))
    }

    /// For an operator: closes anyone's session. Its owner is shown `reason`.
    pub async fn force_close(&self, id: &str, reason: &str) -> Result<v1::ForceCloseResponse> {
        self.call(v1::ForceCloseRequest { session_id: id.into(), reason: reason.into() }).await
    }
}
