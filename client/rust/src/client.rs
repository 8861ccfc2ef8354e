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
use framestep_types::{Console, ContentHash, NodeName};
use futures::{FutureExt, StreamExt, future::BoxFuture, stream, stream::BoxStream};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, watch};
use tonic::{metadata::MetadataMap, transport::Channel};

use crate::{
    Config, Error, Result, Rpc, Unary, random_key,
    retry::Retry,
    transport::{self, Fault, Replies},
};

const MAX_OWNER_KEY: usize = 256;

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
    console: Option<Console>,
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
            console: None,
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

    /// Its calls are about that console of a linked session, or of its recording.
    pub fn on_console(&self, console: Console) -> Self {
        self.with(|caller| caller.console = Some(console))
    }

    pub fn console(&self) -> Option<Console> {
        self.caller.console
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

    pub(crate) fn chosen_node(&self) -> Option<&str> {
        self.caller.node.as_deref()
    }

    pub(crate) fn patience(&self) -> Duration {
        self.caller.patience
    }

    /// The node to which a request about `id` goes; `None` leaves the choice to the proxy.
    pub(crate) fn node_for<'a>(&'a self, id: &'a str) -> Option<&'a str> {
        let node_of = |id: &'a str| {
            id.split_once('.').map(|(node, _)| node).filter(|node| node.parse::<NodeName>().is_ok())
        };
        node_of(id).or(self.chosen_node()).or_else(|| node_of(self.granted_session_id()?))
    }

    fn metadata(&self, node: Option<&str>) -> Result<MetadataMap> {
        let caller = &*self.caller;
        let own = caller.grant.is_none();
        let bearer = caller.token.as_ref().filter(|_| own).map(|token| format!("Bearer {token}"));
        let console = caller.console.map(|console| console.to_string());
        let mut map = MetadataMap::new();
        for (key, what, value) in [
            (metadata::AUTHORIZATION, "token", bearer.as_deref()),
            (metadata::OWNER, "owner key", own.then_some(&*caller.owner)),
            (metadata::GRANT, "grant", caller.grant.as_deref()),
            (metadata::NODE, "node name", node),
            (metadata::CONSOLE, "console", console.as_deref()),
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

    /// One attempt to start a call. Boxed, so that the gRPC machinery is compiled in this crate alone.
    pub(crate) fn open(
        &self,
        path: &'static str,
        node: Option<&str>,
        messages: BoxStream<'static, Bytes>,
    ) -> BoxFuture<'static, Result<Replies, Fault>> {
        let channel = self.connection.channel.clone();
        match self.metadata(node) {
            Ok(metadata) => {
                transport::open(channel, path, metadata, self.caller.timeout, messages).boxed()
            }
            Err(error) => std::future::ready(Err(Fault::Local(error))).boxed(),
        }
    }

    /// One attempt to start a call that has one request.
    pub(crate) async fn send<R: Rpc>(&self, request: &R) -> Result<Replies, Fault> {
        let message = stream::iter([request.encode_to_vec().into()]).boxed();
        self.open(R::PATH, self.node_for(request.routing_id()), message).await
    }

    pub(crate) fn retry<R: Rpc>(&self, request: &R) -> Retry<'_> {
        let node = self.node_for(request.routing_id());
        Retry::new(request, self.address(), node, self.caller.patience)
    }

    /// Makes attempts, with pauses between them, until one succeeds or `retry` gives up.
    pub(crate) async fn resend<T, F: Future<Output = Result<T, Fault>>>(
        &self,
        retry: &mut Retry<'_>,
        attempt: impl Fn() -> F,
    ) -> Result<T> {
        loop {
            match attempt().await {
                Ok(reply) => {
                    self.connection.has_answered.store(true, Ordering::Relaxed);
                    return Ok(reply);
                }
                Err(fault) => tokio::time::sleep(self.pause_after(retry, fault)?).await,
            }
        }
    }

    pub(crate) fn pause_after(&self, retry: &mut Retry<'_>, fault: Fault) -> Result<Duration> {
        let has_answered = &self.connection.has_answered;
        has_answered.fetch_or(fault.is_a_reply(), Ordering::Relaxed);
        retry.after(fault, has_answered.load(Ordering::Relaxed))
    }

    /// Sends any request as it stands to the node that its id names, and resends it while its
    /// outcome is unknown. A change needs its `request_id` for that to be safe; [`change`]
    /// fills it in.
    ///
    /// [`change`]: crate::Session::change
    pub async fn call<R: Unary>(&self, request: R) -> Result<R::Reply> {
        self.resend(&mut self.retry(&request), || self.call_once(&request)).await
    }

    pub(crate) async fn call_once<R: Unary>(&self, request: &R) -> Result<R::Reply, Fault> {
        self.send(request).await?.only().await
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
