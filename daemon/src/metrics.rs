//! The metrics. Every label has a small fixed set of values: none is an id, an owner or a principal.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use framestep_api::Reason;
use opentelemetry::{
    KeyValue,
    metrics::{AsyncInstrument, Counter, Histogram, Meter},
};

const SECONDS: [f64; 15] = [
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0,
    300.0,
];

struct Instruments {
    frames: Counter<u64>,
    refusals: Counter<u64>,
    sessions_ended: Counter<u64>,
    explored_frames: Counter<u64>,
    explorations_ended: Counter<u64>,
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
        let histogram = meter.f64_histogram(name).with_description(about);
        histogram.with_unit("s").with_boundaries(SECONDS.into()).build()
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
        explored_frames: counter("framestep_explored_frames", "Frames run by explorations"),
        explorations_ended: counter(
            "framestep_explorations_ended",
            "Explorations that were done or failed",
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

fn count_ended(fate: &'static str, count: u64) {
    INSTRUMENTS.sessions_ended.add(count, &[KeyValue::new("fate", fate)]);
}

pub(crate) fn session_ended(fate: &'static str) {
    count_ended(fate, 1);
}

pub(crate) fn explored(frames: u64) {
    INSTRUMENTS.explored_frames.add(frames, &[]);
}

fn count_ended_explorations(has_failed: bool, count: u64) {
    let state = if has_failed { "failed" } else { "done" };
    INSTRUMENTS.explorations_ended.add(count, &[KeyValue::new("state", state)]);
}

pub(crate) fn exploration_ended(has_failed: bool) {
    count_ended_explorations(has_failed, 1);
}

/// A series has to be there at zero for an alert to see its first rise.
pub(crate) fn start_at_zero(fates: &[&'static str]) {
    INSTRUMENTS.frames.add(0, &[]);
    for reason in (0..).map_while(|number| Reason::try_from(number).ok()) {
        count_refusals(reason, 0);
    }
    explored(0);
    for has_failed in [false, true] {
        count_ended_explorations(has_failed, 0);
    }
    for fate in fates {
        count_ended(fate, 0);
    }
}

/// Metrics that are read from a part of the daemon at each collection, for as long as it exists.
pub(crate) struct Observed<'a, T>(pub &'a Arc<T>);

impl<T: Send + Sync + 'static> Observed<'_, T> {
    pub fn gauge(&self, name: &'static str, about: &'static str, read: fn(&T) -> f64) {
        let callback = self.callback(read, Vec::new());
        meter().f64_observable_gauge(name).with_description(about).with_callback(callback).build();
    }

    pub fn counter(&self, name: &'static str, about: &'static str, read: fn(&T) -> f64) {
        let callback = self.callback(read, Vec::new());
        meter()
            .f64_observable_counter(name)
            .with_description(about)
            .with_callback(callback)
            .build();
    }

    fn callback(
        &self,
        read: fn(&T) -> f64,
        labels: Vec<KeyValue>,
    ) -> impl Fn(&dyn AsyncInstrument<f64>) + use<T> {
        let part = Arc::downgrade(self.0);
        move |observer| {
            if let Some(part) = part.upgrade() {
                observer.observe(read(&part), &labels);
            }
        }
    }
}

/// One gauge that is read from several parts, each under its own value of a label.
pub(crate) fn gauges<'a, T: Send + Sync + 'static>(
    name: &'static str,
    about: &'static str,
    label: &'static str,
    parts: impl Iterator<Item = (&'static str, &'a Arc<T>)>,
    read: fn(&T) -> f64,
) {
    let meter = meter();
    let mut gauge = meter.f64_observable_gauge(name).with_description(about);
    for (value, part) in parts {
        gauge =
            gauge.with_callback(Observed(part).callback(read, vec![KeyValue::new(label, value)]));
    }
    gauge.build();
}
