//! The metrics that are read from the daemon's parts at each collection.

use std::sync::Arc;

use crate::{
    Budget,
    catalog::{Catalog, Fate},
    jobs::Jobs,
    metrics::{self, Observed},
    sessions::Sessions,
};

pub(super) fn register(
    sessions: &Arc<Sessions>,
    jobs: &Arc<Jobs>,
    catalog: &Arc<Catalog>,
    budgets: &[Arc<Budget>],
) {
    metrics::start_at_zero(&[Fate::Closed, Fate::Expired, Fate::Lost].map(Fate::name));

    let about = "Open sessions that are packed";
    Observed(sessions).gauge("framestep_sleeping_sessions", about, |all| all.sleeping() as f64);
    let observed = Observed(&sessions.admission);
    observed.gauge("framestep_sessions", "Open sessions", |admission| admission.sessions() as f64);
    let about = "The most sessions that the node takes";
    observed.gauge("framestep_session_limit", about, |admission| admission.node_limit() as f64);
    observed.gauge("framestep_waiting_creates", "Creates waiting for room", |admission| {
        admission.waiting() as f64
    });
    observed.gauge("framestep_draining", "1 while the node takes no new sessions", |admission| {
        admission.is_shut().into()
    });

    let about = "Running explorations";
    Observed(jobs).gauge("framestep_explorations", about, |jobs| jobs.running() as f64);

    let about = "Memory that counts against each limit";
    let held = budgets.iter().map(|budget| (budget.name(), budget));
    metrics::gauges("framestep_memory_bytes", about, "limit", held, |budget| budget.held() as f64);

    let observed = Observed(catalog);
    observed.gauge("framestep_disk_bytes", "The store's size on disk", |catalog| {
        catalog.stats().disk_bytes as f64
    });
    observed.gauge("framestep_disk_free_bytes", "Free space on the store's disk", |catalog| {
        catalog.stats().free_bytes as f64
    });
    observed.gauge("framestep_stored_bytes", "Logical bytes, as quotas count them", |catalog| {
        catalog.usage().values().map(|usage| usage.bytes).sum::<u64>() as f64
    });
    let about = "0 when the disk is full or a write has failed";
    observed.gauge("framestep_store_writable", about, |catalog| catalog.disk_room().is_ok().into());
    observed.counter("framestep_store_flushes", "Flushes to disk", |catalog| {
        catalog.stats().flushes as f64
    });
    observed.counter("framestep_store_flush_seconds", "Time spent flushing", |catalog| {
        catalog.stats().flush_seconds
    });
}
