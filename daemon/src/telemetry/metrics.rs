//! The metrics. Every label has a small fixed set of values: none is an id, an owner or a principal.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use framestep_api::Reason;
use opentelemetry::{
    KeyValue,
    metrics::{Counter, Histogram, Meter},
};

use crate::{node::Node, sessions::Fate};

const SECONDS: [f64; 15] = [
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0,
    300.0,
];

struct Instruments {
    frames: Counter<u64>,
    refusals: Counter<u64>,
    sessions_ended: Counter<u64>,
    step_duration: Histogram<f64>,
    queue_wait: Histogram<f64>,
}

fn meter() -> Meter {
    opentelemetry::global::meter("framestepd")
}

/// They do nothing unless telemetry was started before their first use.
static INSTRUMENTS: LazyLock<Instruments> = LazyLock::new(|| {
    let meter = meter();
    let counter =
        |name, about: &'static str| meter.u64_counter(name).with_description(about).build();
    let histogram = |name, about: &'static str| {
        meter
            .f64_histogram(name)
            .with_description(about)
            .with_unit("s")
            .with_boundaries(SECONDS.into())
            .build()
    };
    Instruments {
        frames: counter("framestep_frames", "Frames run by steps"),
        refusals: counter(
            "framestep_refusals",
            "Calls and batch items that failed; UNSPECIFIED is an unknown outcome",
        ),
        sessions_ended: counter(
            "framestep_sessions_ended",
            "Sessions that were closed, expired or were lost",
        ),
        step_duration: histogram(
            "framestep_step_duration",
            "From accepting a step to committing it",
        ),
        queue_wait: histogram(
            "framestep_queue_wait",
            "Waits for a first turn on the compute pool, or for room for a session",
        ),
    }
});

pub(crate) fn step(frames: u64, took: Duration, recorded: bool) {
    INSTRUMENTS.frames.add(frames, &[]);
    INSTRUMENTS.step_duration.record(took.as_secs_f64(), &[KeyValue::new("recorded", recorded)]);
}

pub(crate) fn waited(queue: &'static str, took: Duration) {
    INSTRUMENTS.queue_wait.record(took.as_secs_f64(), &[KeyValue::new("queue", queue)]);
}

fn count_refusals(reason: Reason, count: u64) {
    INSTRUMENTS.refusals.add(count, &[KeyValue::new("reason", reason.name())]);
}

pub(crate) fn refused(reason: Reason) {
    count_refusals(reason, 1);
}

fn count_ended(fate: Fate, count: u64) {
    INSTRUMENTS
        .sessions_ended
        .add(count, &[KeyValue::new("fate", format!("{fate:?}").to_lowercase())]);
}

pub(crate) fn session_ended(fate: Fate) {
    count_ended(fate, 1);
}

/// Registers what is read from the node at each collection.
pub(crate) fn observe(node: &Arc<Node>) {
    // A series has to be there at zero for an alert to see its first rise.
    INSTRUMENTS.frames.add(0, &[]);
    (0..)
        .map_while(|number| Reason::try_from(number).ok())
        .for_each(|reason| count_refusals(reason, 0));
    [Fate::Closed, Fate::Expired, Fate::Lost].into_iter().for_each(|fate| count_ended(fate, 0));

    type Reading = (&'static str, &'static str, fn(&Node) -> f64);
    let gauges: [Reading; 8] = [
        ("framestep_sessions", "Open sessions", |node| node.admission.sessions() as f64),
        ("framestep_session_limit", "The most sessions that the node takes", |node| {
            node.limits.node_sessions as f64
        }),
        ("framestep_waiting_creates", "Creates waiting for room", |node| {
            node.admission.waiting() as f64
        }),
        ("framestep_draining", "1 while the node takes no new sessions", |node| {
            node.admission.is_shut().into()
        }),
        ("framestep_disk_bytes", "The store's size on disk", |node| {
            node.catalog.store.stats().disk_bytes as f64
        }),
        ("framestep_disk_free_bytes", "Free space on the store's disk", |node| {
            node.catalog.store.stats().free_bytes as f64
        }),
        ("framestep_stored_bytes", "Logical bytes, as quotas count them", |node| {
            node.catalog.usage().values().map(|usage| usage.bytes).sum::<u64>() as f64
        }),
        ("framestep_store_writable", "0 when the disk is full or a write has failed", |node| {
            node.catalog.store.room().is_ok().into()
        }),
    ];
    let counters: [Reading; 2] = [
        ("framestep_store_flushes", "Flushes to disk", |node| {
            node.catalog.store.stats().flushes as f64
        }),
        ("framestep_store_flush_seconds", "Time spent flushing", |node| {
            node.catalog.store.stats().flush_seconds
        }),
    ];
    let callback = |read: fn(&Node) -> f64| {
        let node = Arc::downgrade(node);
        move |observer: &dyn opentelemetry::metrics::AsyncInstrument<f64>| {
            node.upgrade().into_iter().for_each(|node| observer.observe(read(&node), &[]));
        }
    };
    for (name, about, read) in gauges {
        meter()
            .f64_observable_gauge(name)
            .with_description(about)
            .with_callback(callback(read))
            .build();
    }
    for (name, about, read) in counters {
        meter()
            .f64_observable_counter(name)
            .with_description(about)
            .with_callback(callback(read))
            .build();
    }
}
