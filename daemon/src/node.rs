//! What every part of a running daemon shares.

use std::{
    path::PathBuf,
    str::FromStr,
    sync::Arc,
    time::{Duration, Instant},
};

use framestep_api::{PLACEMENT_SERVICE, Reason, metadata};
use framestep_store::{Batch, Store, Table};
use framestep_types::{NodeName, ParseError};
use serde::{Deserialize, Serialize};
use tokio::sync::{OwnedSemaphorePermit, RwLock, Semaphore, watch};
use tonic_health::{ServingStatus, server::HealthReporter};

use crate::{
    arbiters::Arbiters,
    auth::{Caller, Tokens},
    catalog::Catalog,
    config::{Config, StartError},
    ids::Ids,
    limits::{Limits, within},
    pool::Pool,
    records,
    refusal::{Refusal, Result},
    requests::InFlight,
    sessions::{Admission, Registry},
};

const BOOT_KEY: &[u8] = b"boot";

/// Whose data this is, and how often it has been started.
#[derive(Serialize, Deserialize)]
struct BootRecord {
    node: NodeName,
    boot: u64,
}

pub(crate) struct Node {
    pub ids: Ids,
    pub fleet: Vec<NodeName>,
    pub limits: Limits,
    pub data_dir: PathBuf,
    pub started: Instant,
    pub tokens: Tokens,
    pub catalog: Arc<Catalog>,
    pub sessions: Registry,
    pub admission: Arc<Admission>,
    pub in_flight: InFlight,
    pub pool: Pool,
    pub arbiters: Arbiters,
    pub health: HealthReporter,
    /// Read while sessions are being made, so that a shutdown can wait for them.
    pub creating: RwLock<()>,
    stopping: watch::Sender<bool>,
    queued_commands: Arc<Semaphore>,
    transfers: Arc<Semaphore>,
    reply_bytes: Arc<Semaphore>,
}

impl Node {
    /// Opens the store. Blocks.
    pub fn open(config: &Config, tokens: Tokens) -> Result<Arc<Self>, StartError> {
        let (data_dir, limits) = (config.data_dir()?, config.limits.clone());
        let store = Store::open(&data_dir, (&config.store).into())?;
        let ids = count_boot(&store, &config.node)?;
        let no_threads = |error| StartError::Environment(format!("cannot start threads: {error}"));
        let semaphore = |permits: u64| Arc::new(Semaphore::new(permits as usize));
        Ok(Arc::new(Self {
            ids,
            fleet: config.fleet.clone(),
            data_dir,
            started: Instant::now(),
            tokens,
            catalog: Catalog::open(store, &limits)?,
            sessions: Registry::default(),
            admission: Admission::new(&limits),
            in_flight: InFlight::default(),
            pool: Pool::start(config.threads(), config.normal_priority).map_err(no_threads)?,
            arbiters: Arbiters::start(config.threads()).map_err(no_threads)?,
            health: HealthReporter::new(),
            creating: RwLock::new(()),
            stopping: watch::Sender::new(false),
            queued_commands: semaphore(limits.queued_commands),
            transfers: semaphore(limits.transfers),
            reply_bytes: semaphore(limits.queued_reply_bytes.max(limits.reply_bytes)),
            limits,
        }))
    }

    /// Refuses a call that was meant for another node.
    pub fn caller<T>(&self, request: &tonic::Request<T>) -> Result<Caller> {
        if let Some(node) = request.metadata().get(metadata::NODE).filter(|node| !node.is_empty()) {
            self.check_name(&String::from_utf8_lossy(node.as_encoded_bytes()))?;
        }
        Ok(self.tokens.caller(request.metadata()))
    }

    /// Refuses another node's id.
    pub fn parse_id<Id: FromStr<Err = ParseError>>(&self, text: &str) -> Result<Id> {
        let id = text.parse()?;
        self.check_name(text.split_once('.').map_or(text, |(node, _)| node))?;
        Ok(id)
    }

    fn check_name(&self, wanted: &str) -> Result<()> {
        if wanted == self.ids.node.as_str() {
            return Ok(());
        }
        let message = format!(
            "that belongs to node {wanted:.63?} and this is node \"{}\", which does not forward; call the right daemon, \
             or send framestep-node through the fleet's proxy",
            self.ids.node
        );
        Err(Refusal::new(Reason::WrongNode, message))
    }

    pub fn queue_room(&self) -> Result<OwnedSemaphorePermit> {
        let full = |_| {
            Refusal::busy("changes are waiting", "queued_commands", self.limits.queued_commands)
        };
        self.queued_commands.clone().try_acquire_owned().map_err(full)
    }

    /// Waits a little, because many jobs of a farm upload at the same moment.
    pub async fn transfer_room(&self) -> Result<OwnedSemaphorePermit> {
        let room =
            tokio::time::timeout(Duration::from_secs(5), self.transfers.clone().acquire_owned())
                .await;
        let full =
            || Refusal::busy("files are being sent or made", "transfers", self.limits.transfers);
        room.ok().and_then(Result::ok).ok_or_else(full)
    }

    /// Memory for a reply of about `bytes`.
    pub fn reply_room(&self, bytes: u64) -> Result<OwnedSemaphorePermit> {
        let limits = &self.limits;
        within!(limits.reply_bytes, bytes, "bytes of pictures, sound and memory in one reply")?;
        let full = |_| {
            Refusal::busy(
                "bytes of replies are being made",
                "queued_reply_bytes",
                limits.queued_reply_bytes,
            )
        };
        self.reply_bytes.clone().try_acquire_many_owned(bytes as u32).map_err(full)
    }

    /// Runs work that reads or writes the store, off the threads that answer calls. It runs to its
    /// end even if the caller goes.
    pub async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Arc<Self>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (node, span) = (self.clone(), tracing::Span::current());
        tokio::task::spawn_blocking(move || span.in_scope(|| work(&node))).await?
    }

    pub async fn drain(&self, draining: bool) {
        if self.is_stopping() {
            return;
        }
        let message =
            format!("node {} is draining and takes no new sessions; use another", self.ids.node);
        self.admission.shut(draining.then(|| Refusal::new(Reason::Draining, message)));
        let status = if draining { ServingStatus::NotServing } else { ServingStatus::Serving };
        self.health.set_service_status(PLACEMENT_SERVICE, status).await;
    }

    pub async fn begin_stopping(&self) {
        self.stopping.send_replace(true);
        self.admission.shut(Some(Refusal::shutting_down()));
        for service in ["", PLACEMENT_SERVICE] {
            self.health.set_service_status(service, ServingStatus::NotServing).await;
        }
    }

    pub fn is_stopping(&self) -> bool {
        *self.stopping.borrow()
    }

    pub async fn stopping(&self) {
        let _ = self.stopping.subscribe().wait_for(|&stopping| stopping).await;
    }
}

fn count_boot(store: &Store, node: &NodeName) -> Result<Ids, StartError> {
    let last = store
        .get(Table::Meta, BOOT_KEY)?
        .map(|bytes| records::decode::<BootRecord>(&bytes))
        .transpose()?;
    if let Some(BootRecord { node: stored, .. }) = last.as_ref().filter(|last| last.node != *node) {
        return Err(StartError::Config(format!(
            "the data directory belongs to node \"{stored}\", whose name is in every id; start with --node {stored}, or \
             use another directory"
        )));
    }
    let record = BootRecord { node: node.clone(), boot: last.map_or(1, |last| last.boot + 1) };
    let mut batch = Batch::new().essential();
    batch.put(Table::Meta, BOOT_KEY, records::encode(&record));
    store.write(batch).wait()?;
    Ok(Ids { node: record.node, boot: record.boot })
}
