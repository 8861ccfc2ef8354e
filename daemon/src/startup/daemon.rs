//! Starting and stopping a daemon.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::oneshot,
    task::{JoinHandle, JoinSet},
};

use super::{
    Address, Config, Retention, StartError, gauges,
    listen::{Listener, connections},
    telemetry, tokens,
    wiring::{self, Parts},
};
use crate::{
    catalog::{Catalog, blocking},
    service::resume_explorations,
};

/// How long replies that are on their way get, once every session is stored.
const LAST_REPLIES: Duration = Duration::from_secs(2);
/// Finds connections whose other end has gone without a word.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// A daemon that is serving, on the tokio runtime that started it.
pub struct Daemon {
    parts: Parts,
    addresses: Vec<Address>,
    stop_serving: oneshot::Sender<()>,
    serving: JoinHandle<Result<(), tonic::transport::Error>>,
    /// Aborted on drop.
    background: JoinSet<()>,
}

impl Daemon {
    /// Returns once stored sessions have been resumed and calls are being answered.
    pub async fn start(config: Config) -> Result<Self, StartError> {
        config.limits.validate().map_err(StartError::Config)?;
        let tokens = Arc::new(tokens::load(&config)?);
        let server = tonic::transport::Server::builder().trace_fn(telemetry::call_span);
        let server = match &config.tls {
            Some(tls) => tls.secure(server)?,
            None => server,
        };
        let listeners = bind(&config, tokens.required()).await?;
        let built = blocking({
            let config = config.clone();
            let tokens = tokens.clone();
            move || wiring::build(&config, tokens)
        });
        let panicked = |error| StartError::Environment(format!("cannot open the store: {error}"));
        let (parts, front_door) = built.await.map_err(panicked)??;
        gauges::register(&parts.sessions, &parts.jobs, &parts.catalog, &parts.budgets);
        let resumed = parts.sessions.resume_all().await?;
        let explorations = resume_explorations(&parts.jobs, &parts.catalog).await?;
        parts.readiness.open().await;

        let mut background = JoinSet::new();
        background.spawn(sweep(parts.catalog.clone(), config.retention.clone()));
        if config.tokens_file.is_some() {
            background.spawn(tokens::keep_reloading(tokens.clone(), config.clone()));
        }
        let addresses = listeners.iter().map(|listener| listener.address.clone()).collect();
        let (stop_serving, stopped) = oneshot::channel();
        let server = server
            .max_concurrent_streams(config.limits.connection_streams as u32)
            .http2_keepalive_interval(Some(KEEPALIVE))
            .http2_keepalive_timeout(Some(KEEPALIVE))
            .serve_with_incoming_shutdown(
                front_door,
                connections(listeners, config.limits.connections),
                async { drop(stopped.await) },
            );
        tracing::info!(node = config.node.as_str(), data_dir = %config.data_dir()?.display(), resumed, explorations, auth = tokens.required(), "started");
        Ok(Self { parts, addresses, stop_serving, serving: tokio::spawn(server), background })
    }

    /// As bound, in the config's order.
    pub fn addresses(&self) -> &[Address] {
        &self.addresses
    }

    /// Ends running steps with a normal reply, stores every session and job, and closes the store.
    pub async fn stop(self) -> Result<(), StartError> {
        let Parts { sessions, jobs, readiness, .. } = &self.parts;
        tracing::info!(sessions = sessions.admission.sessions(), "stopping");
        readiness.begin_stopping().await;
        let (unstored, ()) = tokio::join!(sessions.suspend_all(), jobs.suspend_all());
        self.close(LAST_REPLIES).await?;
        match unstored {
            0 => Ok(()),
            _ => Err(StartError::Environment(format!(
                "{unstored} sessions could not be stored; only the recorded ones will resume"
            ))),
        }
    }

    /// Stops at once and stores nothing, for a daemon whose data is about to be deleted.
    pub(super) async fn discard(self) -> Result<(), StartError> {
        self.parts.readiness.begin_stopping().await;
        self.close(Duration::ZERO).await
    }

    async fn close(self, last_replies: Duration) -> Result<(), StartError> {
        let Self { parts, stop_serving, mut serving, background, .. } = self;
        drop((background, stop_serving));
        if tokio::time::timeout(last_replies, &mut serving).await.is_err() {
            serving.abort();
        }
        parts.sessions.stop();
        parts.jobs.shut_down();
        let closed = blocking(move || parts.catalog.close()).await;
        Ok(closed.map_err(|error| StartError::Environment(error.to_string()))??)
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

async fn sweep(catalog: Arc<Catalog>, retention: Retention) {
    let max_age = retention.max_age.map(|span| span.0);
    loop {
        tokio::time::sleep(retention.sweep_every.0).await;
        if let Some(written) = catalog.sweep(max_age, retention.unused_files.0)
            && let Err(error) = written.await
        {
            tracing::warn!(%error, "retention could not delete");
        }
    }
}
