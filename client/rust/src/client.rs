use std::{
    collections::HashMap,
    fmt,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use framestep_api::{Reason, metadata, v1};
use framestep_types::{ContentHash, NodeName};
use futures::{StreamExt, stream, stream::BoxStream};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, watch};
use tonic::{metadata::MetadataMap, transport::Channel};

use crate::{
    Config, Error, Listing, Result, Rpc, Session, Unary, random_key,
    retry::Retry,
    transport::{self, Fault, Replies},
};

const MAX_OWNER_KEY: usize = 256;
const CLOSES_AT_ONCE: usize = 32;

/// One caller of one daemon or fleet. Clones, and the clients made by the `with_` methods, share
/// the connection.
#[derive(Clone)]
pub struct Client {
    pub(crate) connection: Arc<Connection>,
    caller: Arc<Caller>,
}

pub(crate) struct Connection {
    channel: Channel,
    address: String,
    has_answered: AtomicBool,
    limits: OnceCell<v1::Limits>,
    /// Creates under way by node, which the node's own count may not show yet.
    pub placing: Mutex<HashMap<String, u64>>,
    /// The shortest lease of any session seen on this connection.
    pub shortest_ttl: watch::Sender<Duration>,
}

#[derive(Clone)]
struct Caller {
    token: Option<String>,
    owner: String,
    grant: Option<String>,
    node: Option<String>,
    traceparent: Option<String>,
    patience: Duration,
    timeout: Option<Duration>,
}

impl Client {
    /// Connects on the first call, and again whenever the connection is lost. Needs a tokio runtime.
    pub fn new(config: Config) -> Result<Self> {
        let connection = Connection {
            channel: config.endpoint()?.connect_lazy(),
            address: config.address,
            has_answered: AtomicBool::new(false),
            limits: OnceCell::new(),
            placing: Mutex::default(),
            shortest_ttl: watch::Sender::new(Duration::MAX),
        };
        let caller = Caller {
            token: config.token,
            owner: config.owner.map_or_else(random_key, sendable_key),
            grant: config.grant,
            node: None,
            traceparent: None,
            patience: config.patience,
            timeout: None,
        };
        Ok(Self { connection: Arc::new(connection), caller: Arc::new(caller) })
    }

    /// As the `FRAMESTEP_` variables say, with a fresh owner key if they give none.
    pub fn from_env() -> Result<Self> {
        Self::new(Config::from_env())
    }

    fn with(&self, change: impl FnOnce(&mut Caller)) -> Self {
        let mut client = self.clone();
        change(Arc::make_mut(&mut client.caller));
        client
    }

    /// Another owner, with the same token.
    pub fn new_owner(&self) -> Self {
        self.with_owner(random_key())
    }

    pub fn with_owner(&self, key: impl Into<String>) -> Self {
        self.with(|caller| (caller.owner, caller.grant) = (sendable_key(key.into()), None))
    }

    pub fn with_token(&self, token: impl Into<String>) -> Self {
        self.with(|caller| caller.token = Some(token.into()))
    }

    /// A caller that sends this grant, and neither token nor owner key.
    pub fn with_grant(&self, grant: impl Into<String>) -> Self {
        self.with(|caller| caller.grant = Some(grant.into()))
    }

    /// Continues a W3C trace in the daemon.
    pub fn with_traceparent(&self, traceparent: impl Into<String>) -> Self {
        self.with(|caller| caller.traceparent = Some(traceparent.into()))
    }

    /// See [`Config::patience`]. With zero, nothing is ever resent.
    pub fn with_patience(&self, patience: Duration) -> Self {
        self.with(|caller| caller.patience = patience)
    }

    /// Gives each attempt a deadline. A step stops early to meet it.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        self.with(|caller| caller.timeout = Some(timeout))
    }

    /// Places, lists and asks on this node only. Ids still lead to their own nodes.
    pub fn on_node(&self, node: impl Into<String>) -> Self {
        self.with(|caller| caller.node = Some(node.into()))
    }

    pub fn address(&self) -> &str {
        &self.connection.address
    }

    pub fn owner_key(&self) -> &str {
        &self.caller.owner
    }

    /// The id of the session that this client's grant is for.
    pub fn granted_session_id(&self) -> Option<&str> {
        Some(self.caller.grant.as_ref()?.split_once(':')?.0)
    }

    pub(crate) fn patience(&self) -> Duration {
        self.caller.patience
    }

    /// The node to which a request about `id` goes; `None` leaves the choice to the proxy.
    pub(crate) fn node_for<'a>(&'a self, id: &'a str) -> Option<&'a str> {
        let node_of = |id: &'a str| {
            id.split_once('.').map(|(node, _)| node).filter(|node| node.parse::<NodeName>().is_ok())
        };
        node_of(id).or(self.caller.node.as_deref()).or_else(|| node_of(self.granted_session_id()?))
    }

    fn metadata(&self, node: Option<&str>) -> Result<MetadataMap> {
        let caller = &*self.caller;
        let own = caller.grant.is_none();
        let bearer = caller.token.as_ref().filter(|_| own).map(|token| format!("Bearer {token}"));
        let mut map = MetadataMap::new();
        for (key, what, value) in [
            (metadata::AUTHORIZATION, "token", bearer.as_deref()),
            (metadata::OWNER, "owner key", own.then_some(&*caller.owner)),
            (metadata::GRANT, "grant", caller.grant.as_deref()),
            (metadata::NODE, "node name", node),
            ("traceparent", "traceparent", caller.traceparent.as_deref()),
        ] {
            let Some(value) = value else { continue };
            let value = value.parse().ok().filter(|_| value.is_ascii()).ok_or_else(|| {
                let message = format!("the {what} holds characters other than printable ASCII");
                Error::invalid(Reason::InvalidArgument, message)
            })?;
            map.insert(key, value);
        }
        Ok(map)
    }

    /// One attempt to start a call.
    pub(crate) async fn open(
        &self,
        path: &'static str,
        node: Option<&str>,
        messages: BoxStream<'static, Bytes>,
    ) -> Result<Replies, Fault> {
        let metadata = self.metadata(node).map_err(Fault::Local)?;
        let channel = self.connection.channel.clone();
        transport::open(channel, path, metadata, self.caller.timeout, messages).await
    }

    /// One attempt to start a call that has one request.
    pub(crate) async fn send<R: Rpc>(&self, request: &R) -> Result<Replies, Fault> {
        let message = stream::iter([request.encode_to_vec().into()]).boxed();
        self.open(R::PATH, self.node_for(request.routing_id()), message).await
    }

    pub(crate) fn retry<R: Rpc>(&self, request: &R) -> Retry<'_> {
        Retry::new(
            request,
            self.address(),
            self.node_for(request.routing_id()),
            self.caller.patience,
        )
    }

    /// Judges an attempt: its reply, a pause before the next, or the call's error.
    pub(crate) async fn settle<T>(
        &self,
        retry: &mut Retry<'_>,
        attempt: Result<T, Fault>,
    ) -> Result<Option<T>> {
        match attempt {
            Ok(reply) => {
                self.connection.has_answered.store(true, Ordering::Relaxed);
                Ok(Some(reply))
            }
            Err(fault) => {
                tokio::time::sleep(self.pause_after(retry, fault)?).await;
                Ok(None)
            }
        }
    }

    pub(crate) fn pause_after(&self, retry: &mut Retry<'_>, fault: Fault) -> Result<Duration> {
        let has_answered = &self.connection.has_answered;
        has_answered.fetch_or(fault.is_an_answer(), Ordering::Relaxed);
        retry.after(fault, has_answered.load(Ordering::Relaxed))
    }

    /// Sends any request as it stands to the node that its id names, and resends it while its
    /// outcome is unknown. A change needs its `request_id` for that to be safe; [`Session::change`]
    /// fills it in.
    pub async fn call<R: Unary>(&self, request: R) -> Result<R::Reply> {
        self.call_with(&request, &mut self.retry(&request)).await
    }

    pub(crate) async fn call_with<R: Unary>(
        &self,
        request: &R,
        retry: &mut Retry<'_>,
    ) -> Result<R::Reply> {
        loop {
            let attempt = async { self.send(request).await?.only().await }.await;
            if let Some(reply) = self.settle(retry, attempt).await? {
                return Ok(reply);
            }
        }
    }

    /// Whichever node answers, or the one chosen with [`Client::on_node`].
    pub async fn node(&self) -> Result<v1::GetNodeResponse> {
        self.call(v1::GetNodeRequest {}).await
    }

    /// Asked once for each connection; the nodes of a fleet share their configuration.
    pub async fn limits(&self) -> Result<&v1::Limits> {
        let ask = async || Ok(self.node().await?.limits.unwrap_or_default());
        self.connection.limits.get_or_try_init(ask).await
    }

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
        Session::new(
            self.clone(),
            v1::CreateSessionResponse { session: Some(status), ..Default::default() },
        )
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

    /// For an operator: stops or resumes taking new sessions. In a fleet, choose the node with
    /// [`Client::on_node`].
    pub async fn drain(&self, draining: bool) -> Result<v1::DrainResponse> {
        if self.caller.node.is_none() {
            let fleet = self.node().await?.fleet;
            if fleet.len() > 1 {
                let message = format!("name the node to drain: one of {}", fleet.join(", "));
                return Err(Error::invalid(Reason::InvalidArgument, message));
            }
        }
        self.call(v1::DrainRequest { undo: !draining }).await
    }

    /// For an operator: what each principal uses, by node.
    pub async fn usage(&self) -> Result<Listing<(String, v1::GetUsageResponse)>> {
        self.on_every_node(|node| async move {
            let name = node.node_for("").unwrap_or_default().to_string();
            Ok(vec![(name, node.call(v1::GetUsageRequest {}).await?)])
        })
        .await
    }
}

/// Any text may be an owner key; what metadata cannot carry is sent as its SHA-256.
fn sendable_key(key: String) -> String {
    let fits = key.len() <= MAX_OWNER_KEY
        && key.trim() == key
        && key.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if fits { key } else { ContentHash::of(key.as_bytes()).to_string() }
}

/// Leaves the secrets out.
impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("address", &self.address()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client() -> Client {
        Client::new(Config { token: Some("secret".into()), ..Config::new("127.0.0.1:1") }).unwrap()
    }

    #[tokio::test]
    async fn a_grant_travels_without_token_or_owner_key_and_names_its_node() {
        let holder = client().with_grant("n2.abc:xyz");
        let sent = holder.metadata(holder.node_for("")).unwrap();
        assert!(!sent.contains_key(metadata::AUTHORIZATION) && !sent.contains_key(metadata::OWNER));
        assert_eq!(sent.get(metadata::NODE).unwrap(), "n2");
    }

    #[tokio::test]
    async fn an_id_leads_to_its_own_node_whatever_was_chosen() {
        let pinned = client().on_node("n1");
        assert_eq!(
            ["n2.abc", "", "né.x"].map(|id| pinned.node_for(id).unwrap()),
            ["n2", "n1", "n1"]
        );
    }

    #[tokio::test]
    async fn a_traceparent_is_sent_only_when_given() {
        assert!(!client().metadata(None).unwrap().contains_key("traceparent"));
        let sent = client().with_traceparent("00-ab-cd-01").metadata(None).unwrap();
        assert_eq!(sent.get("traceparent").unwrap(), "00-ab-cd-01");
    }

    #[tokio::test]
    async fn any_text_serves_as_an_owner_key() {
        for key in ["clé".into(), "two\nlines".into(), "x".repeat(300)] {
            assert_eq!(
                client()
                    .with_owner(key)
                    .metadata(None)
                    .unwrap()
                    .get(metadata::OWNER)
                    .unwrap()
                    .len(),
                64
            );
        }
    }
}
