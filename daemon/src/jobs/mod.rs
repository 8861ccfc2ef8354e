//! Long work that outlives its call: one actor for each running exploration.

mod actor;
mod handle;
mod registry;
mod turns;
mod work;

use std::{io, sync::Arc, time::Duration};

use futures::future::{BoxFuture, join_all};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub(crate) use self::work::Work;
use self::{
    actor::{JobActor, Resources},
    handle::{Handle, Lease, Message},
    registry::Registry,
    turns::Turns,
};
use crate::{
    ExplorationId, InFlight, Limits, Owner, Refusal, RequestKey, Result,
    catalog::{
        Asker, Catalog, ExplorationRecord, ExplorationStart, JobState, JobStatus, StoreError,
    },
    compute::{Arbiters, Pool},
    metrics,
};

pub(crate) struct Jobs {
    resources: Arc<Resources>,
    /// Apart from the sessions', so that no step waits while a job takes in its turns.
    arbiters: Arbiters,
    in_flight: InFlight,
    /// Held from finding room for a job until it is stored. A shutdown waits for it.
    starting: Mutex<()>,
    stopping: CancellationToken,
}

/// A job that is ready to be stored and run.
pub(crate) struct NewJob<W> {
    pub record: ExplorationRecord,
    pub start: ExplorationStart,
    pub work: W,
}

impl Jobs {
    pub fn new(
        catalog: Arc<Catalog>,
        pool: Arc<Pool>,
        limits: &Limits,
        stopping: CancellationToken,
    ) -> io::Result<Arc<Self>> {
        let registry = Registry::default();
        Ok(Arc::new(Self {
            resources: Arc::new(Resources { catalog, pool, registry, limits: limits.clone() }),
            arbiters: Arbiters::start("jobs", 1)?,
            in_flight: InFlight::default(),
            starting: Mutex::new(()),
            stopping,
        }))
    }

    /// Starts what `make` gives, unless this request has started a job already. Says which.
    pub async fn start_once<W: Work>(
        self: &Arc<Self>,
        owner: &Owner,
        request: Option<RequestKey>,
        make: BoxFuture<'_, Result<NewJob<W>>>,
    ) -> Result<(ExplorationRecord, bool)> {
        let in_flight = self.in_flight.lock(owner, request.as_ref()).await;
        let Resources { catalog, registry, limits, .. } = &*self.resources;
        if let Some(earlier) = catalog.exploration_made_by(owner, request.as_ref())? {
            self.renew(&earlier.id);
            return Ok((Arc::unwrap_or_clone(earlier), true));
        }
        // Asked twice, so that a full node does not load a game only to refuse it.
        registry.room(limits, owner)?;
        let mut job = make.await?;
        job.record.meta.request = request;
        let jobs = self.clone();
        // Apart from the call, so that the store, the actor and a resent request agree if it is cut.
        let starting = async move {
            let _in_flight = in_flight;
            jobs.start(job).await
        };
        Ok((tokio::spawn(starting.in_current_span()).await??, false))
    }

    async fn start<W: Work>(&self, job: NewJob<W>) -> Result<ExplorationRecord> {
        let NewJob { record, start, work } = job;
        let _starting = self.starting.lock().await;
        if self.stopping.is_cancelled() {
            return Err(Refusal::shutting_down());
        }
        self.resources.registry.room(&self.resources.limits, &record.meta.owner)?;
        let handle = JobActor::launch(record.clone(), work, &self.resources, self.arbiters.next());
        match self.resources.catalog.add_exploration(record.clone(), start).await {
            Ok(()) => handle.actor.do_send(Message::Begin),
            Err(refusal) => {
                self.abandon(&record.id);
                return Err(refusal);
            }
        }
        tracing::debug!(exploration = record.id.as_str(), "exploration started");
        Ok(record)
    }

    /// Goes on with a job from before a restart, whatever the limits are now. One whose work could
    /// not be made again fails.
    pub async fn resume<W: Work>(
        &self,
        mut record: ExplorationRecord,
        work: Result<W>,
    ) -> Result<(), StoreError> {
        let catalog = &self.resources.catalog;
        let cause = match work {
            Ok(work) => {
                if let Some(loss) = catalog.new_loss() {
                    record.status.message = format!("{loss}, so it went on from what was left");
                }
                let handle = JobActor::launch(record, work, &self.resources, self.arbiters.next());
                handle.actor.do_send(Message::Begin);
                return Ok(());
            }
            Err(cause) => cause,
        };
        let ExplorationRecord { id, mut status, .. } = record;
        status.state = JobState::Failed;
        status.message = format!("it could not go on after a restart: {cause}");
        tracing::error!(exploration = id.as_str(), cause = status.message, "an exploration failed");
        metrics::exploration_ended(true);
        catalog.update_exploration(&id, status, None).await
    }

    pub fn running(&self) -> u64 {
        self.resources.registry.all().len() as u64
    }

    pub fn renew(&self, id: &ExplorationId) {
        if let Some(handle) = self.resources.registry.get(id) {
            handle.lease.renew();
        }
    }

    /// Newer than the record's, while the job runs.
    pub fn status(&self, record: &ExplorationRecord) -> JobStatus {
        match self.resources.registry.get(&record.id) {
            Some(handle) => handle.status(),
            // It may have ended since the record was read.
            None => self.stored(&record.id).map_or(record.status.clone(), |now| now.status.clone()),
        }
    }

    fn stored(&self, id: &ExplorationId) -> Result<Arc<ExplorationRecord>> {
        self.resources.catalog.exploration(Asker::Operator, id)
    }

    /// Waits for the job's end, for up to `longest`, and keeps its lease meanwhile.
    pub async fn wait(&self, id: &ExplorationId, longest: Duration) {
        let Some(handle) = self.resources.registry.get(id) else { return };
        if !longest.is_zero() {
            let mut status = handle.status.clone();
            tokio::select! {
                _ = status.wait_for(|(status, _)| !status.state.is_running()) => {}
                () = tokio::time::sleep(longest) => {}
                () = self.stopping.cancelled() => {}
                () = handle.lease.hold() => {}
            }
        }
        handle.lease.renew();
    }

    /// Answers once a restart would not undo it.
    pub async fn stop(&self, id: &ExplorationId, shrink: bool) -> Result<()> {
        if let Some(handle) = self.resources.registry.get(id)
            && let Some(stored) = handle.ask(|responder| Message::Stop { shrink, responder }).await
        {
            return stored;
        }
        // Only a shutdown leaves a running job with no actor.
        if self.stored(id)?.status.state.is_running() {
            return Err(Refusal::shutting_down());
        }
        Ok(())
    }

    pub async fn results(&self, id: &ExplorationId) -> Result<Vec<u8>> {
        if let Some(handle) = self.resources.registry.get(id)
            && let Some(results) = handle.ask(Message::Results).await
        {
            return results;
        }
        let record = self.stored(id)?;
        let read = move |catalog: &Arc<Catalog>| catalog.exploration_results(&record);
        Ok(self.resources.catalog.blocking(read).await?.unwrap_or_default())
    }

    pub async fn delete(&self, id: &ExplorationId) -> Result<()> {
        let deleted = self.resources.catalog.delete_exploration(id);
        self.abandon(id);
        deleted.await.map_err(Refusal::unknown_outcome)
    }

    fn abandon(&self, id: &ExplorationId) {
        if let Some(handle) = self.resources.registry.remove(id) {
            handle.actor.do_send(Message::Abandon);
        }
    }

    /// Stores every job for the next start. One that cannot be goes on from its last save.
    pub async fn suspend_all(&self) {
        drop(self.starting.lock().await);
        let handles = self.resources.registry.all();
        join_all(handles.iter().map(|handle| handle.ask(Message::Suspend))).await;
    }

    /// Drops every actor.
    pub fn shut_down(&self) {
        self.arbiters.stop();
    }
}
