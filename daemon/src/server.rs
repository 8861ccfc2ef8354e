//! Starting and stopping a daemon.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::oneshot,
    task::{JoinHandle, JoinSet},
};

use crate::{
    auth::Tokens,
    config::{Address, Config, Retention, StartError},
    listen::{Listener, connections},
    node::Node,
    service, sessions, telemetry,
};

/// How long answers that are on their way get, once every session is stored.
const FAREWELL: Duration = Duration::from_secs(2);
const TOKEN_RELOAD_PERIOD: Duration = Duration::from_secs(1);
/// Finds connections whose other end has gone without a word.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// A daemon that is serving, on the tokio runtime that started it.
pub struct Daemon {
    node: Arc<Node>,
    addresses: Vec<Address>,
    stop_serving: oneshot::Sender<()>,
    serving: JoinHandle<Result<(), tonic::transport::Error>>,
    /// Aborted on drop.
    chores: JoinSet<()>,
}

impl Daemon {
    /// Returns once stored sessions have been resumed and calls are being answered.
    pub async fn start(config: Config) -> Result<Self, StartError> {
        config.limits.validate()?;
        let tokens = Tokens::load(&config)?;
        let server = tonic::transport::Server::builder().trace_fn(telemetry::call_span);
        let server = match &config.tls {
            Some(tls) => tls.secure(server)?,
            None => server,
        };
        let listeners = bind(&config, tokens.required()).await?;
        let opening = config.clone();
        let node = tokio::task::spawn_blocking(move || Node::open(&opening, tokens)).await;
        let node = node.map_err(|error| {
            StartError::Environment(format!("cannot open the store: {error}"))
        })??;
        telemetry::metrics::observe(&node);
        let resumed = sessions::resume_all(&node).await?;
        node.drain(false).await;

        let mut chores = JoinSet::new();
        chores.spawn(sweep(node.clone(), config.retention));
        if node.tokens.has_file() {
            chores.spawn(reload_tokens(node.clone()));
        }
        let addresses = listeners.iter().map(|listener| listener.address.clone()).collect();
        let (stop_serving, stopped) = oneshot::channel();
        let server = server
            .max_concurrent_streams(node.limits.connection_streams as u32)
            .http2_keepalive_interval(Some(KEEPALIVE))
            .http2_keepalive_timeout(Some(KEEPALIVE))
            .add_routes(service::routes(&node))
            .serve_with_incoming_shutdown(connections(listeners, node.limits.connections), async {
                drop(stopped.await)
            });
        tracing::info!(node = node.ids.node.as_str(), data_dir = %node.data_dir.display(), resumed, auth = node.tokens.required(), "started");
        Ok(Self { node, addresses, stop_serving, serving: tokio::spawn(server), chores })
    }

    /// As bound, in the config's order.
    pub fn addresses(&self) -> &[Address] {
        &self.addresses
    }

    /// Ends running steps with a normal reply, stores every session and closes the store.
    pub async fn stop(self) -> Result<(), StartError> {
        let node = self.node.clone();
        tracing::info!(sessions = node.admission.sessions(), "stopping");
        node.begin_stopping().await;
        drop(node.creating.write().await);
        let unstored = sessions::suspend_all(&node).await;
        self.close(FAREWELL).await?;
        match unstored {
            0 => Ok(()),
            _ => Err(StartError::Environment(format!(
                "{unstored} sessions could not be stored; only the recorded ones will resume"
            ))),
        }
    }

    /// Stops at once and stores nothing, for a daemon whose data is about to be deleted.
    pub(crate) async fn discard(self) -> Result<(), StartError> {
        self.node.begin_stopping().await;
        self.close(Duration::ZERO).await
    }

    async fn close(self, farewell: Duration) -> Result<(), StartError> {
        let Self { node, stop_serving, mut serving, chores, .. } = self;
        drop((chores, stop_serving));
        if tokio::time::timeout(farewell, &mut serving).await.is_err() {
            serving.abort();
        }
        node.arbiters.stop();
        let closed = node.blocking(|node| Ok(node.catalog.store.close())).await;
        Ok(closed.map_err(|refusal| StartError::Environment(refusal.to_string()))??)
    }
}

async fn bind(config: &Config, auth_required: bool) -> Result<Vec<Listener>, StartError> {
    let usual = [Address::Tcp(framestep_api::DEFAULT_ADDRESS.into())];
    let mut listeners = Vec::new();
    for address in if config.listen.is_empty() { &usual[..] } else { &config.listen } {
        let listener = Listener::bind(address).await?;
        if listener.reachable_from_other_hosts && !auth_required && !config.allow_unauthenticated {
            return Err(StartError::Config(format!(
                "{address} is reachable from other hosts and no token is configured, so anyone could act as operator; \
                 add one with `framestepd token new`, or pass --allow-unauthenticated"
            )));
        }
        listeners.push(listener);
    }
    Ok(listeners)
}

async fn sweep(node: Arc<Node>, retention: Retention) {
    loop {
        tokio::time::sleep(retention.sweep_every.0).await;
        if let Some(written) = node.catalog.sweep(&retention)
            && let Err(error) = written.await
        {
            tracing::warn!(%error, "retention could not delete");
        }
    }
}

/// Polls, because a mounted secret is replaced by swapping a link, which file watchers miss.
async fn reload_tokens(node: Arc<Node>) {
    let mut last_fault = None;
    loop {
        tokio::time::sleep(TOKEN_RELOAD_PERIOD).await;
        let reloaded = node.tokens.reload().map_err(|error| error.to_string());
        match &reloaded {
            Ok(true) => tracing::info!("reloaded the tokens"),
            Err(fault) if last_fault.as_ref() != Some(fault) => {
                tracing::error!(fault, "keeping the old tokens")
            }
            _ => {}
        }
        last_fault = reloaded.err();
    }
}
