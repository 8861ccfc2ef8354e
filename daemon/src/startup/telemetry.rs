//! The exporters of logs, traces and metrics. None of them is ever given a token, an owner key or a grant.

use std::{
    collections::BTreeSet,
    io::{self, IsTerminal},
    time::Duration,
};

use opentelemetry::{
    propagation::{Extractor, TextMapPropagator},
    trace::TracerProvider,
};
use opentelemetry_otlp::{MetricExporter, SpanExporter, WithExportConfig};
use opentelemetry_sdk::{
    metrics::SdkMeterProvider, propagation::TraceContextPropagator, trace::SdkTracerProvider,
};
use tonic::codegen::http;
use tracing::{Level, Span};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{
    EnvFilter, Layer,
    filter::{FilterExt, Targets},
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

use super::{Config, StartError, otel, prometheus_endpoint};

/// How long a stopping daemon waits for its collector.
const LAST_EXPORT: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum LogFormat {
    #[default]
    Text,
    Json,
}

/// The process's exporters. They work on threads of their own, from bounded queues, so a dead
/// collector costs only the data that it misses.
pub(super) struct Telemetry {
    traces: Option<SdkTracerProvider>,
    meters: Option<SdkMeterProvider>,
    /// Where Prometheus can scrape, as bound.
    pub metrics_address: Option<std::net::SocketAddr>,
}

impl Telemetry {
    pub async fn start(config: &Config, format: LogFormat) -> Result<Self, StartError> {
        let configured = config.otlp_endpoint.as_deref();
        if configured.is_some_and(|endpoint| !endpoint.is_empty() && !otel::is_usable(endpoint)) {
            let advice = otel::ENDPOINT_ADVICE;
            return Err(StartError::Config(format!("cannot use the OTLP endpoint: {advice}")));
        }
        let resource = otel::resource(config.node.to_string());
        let mut warnings = Vec::new();
        let mut traces = None;
        if let Some(endpoint) = otel::endpoint("TRACES", configured, &mut warnings) {
            let provider = SdkTracerProvider::builder().with_resource(resource.clone());
            match SpanExporter::builder().with_tonic().with_endpoint(endpoint).build() {
                Ok(spans) => traces = Some(provider.with_batch_exporter(spans).build()),
                Err(error) => warnings.push(format!("traces are not exported: {error}")),
            }
        }
        let mut meters = SdkMeterProvider::builder().with_resource(resource);
        let mut exports_metrics = false;
        if let Some(endpoint) = otel::endpoint("METRICS", configured, &mut warnings) {
            match MetricExporter::builder().with_tonic().with_endpoint(endpoint).build() {
                Ok(points) => {
                    meters = meters.with_periodic_exporter(points);
                    exports_metrics = true;
                }
                Err(error) => warnings.push(format!("metrics are not exported: {error}")),
            }
        }
        let mut metrics_address = None;
        if let Some(address) = &config.metrics_listen {
            let (reader, bound) = prometheus_endpoint::serve(address).await?;
            meters = meters.with_reader(reader);
            metrics_address = Some(bound);
        }
        let meters = (exports_metrics || metrics_address.is_some()).then(|| meters.build());
        if let Some(meters) = &meters {
            opentelemetry::global::set_meter_provider(meters.clone());
        }
        subscribe(format, traces.as_ref());
        for warning in BTreeSet::from_iter(warnings) {
            tracing::warn!("{warning}");
        }
        Ok(Self { traces, meters, metrics_address })
    }

    /// Sends what is left, if the collector takes it quickly.
    pub async fn stop(self) {
        let traces =
            tokio::task::spawn_blocking(move || self.traces.map(|traces| traces.shutdown()));
        let meters =
            tokio::task::spawn_blocking(move || self.meters.map(|meters| meters.shutdown()));
        let _ = tokio::time::timeout(LAST_EXPORT, futures::future::join(traces, meters)).await;
    }
}

fn subscribe(format: LogFormat, traces: Option<&SdkTracerProvider>) {
    let ours = || Targets::new().with_target("framestep", Level::TRACE);
    let logs = tracing_subscriber::fmt::layer().with_writer(io::stderr);
    let logs = match format {
        LogFormat::Text => logs.with_ansi(io::stderr().is_terminal()).boxed(),
        LogFormat::Json => logs.json().flatten_event(true).boxed(),
    };
    let asked = EnvFilter::try_from_default_env().unwrap_or_else(|_| "warn,framestep=info".into());
    // Below this level the HTTP libraries may print headers, whatever RUST_LOG asks for.
    let safe = ours().with_default(Level::INFO);
    let spans = traces.map(|traces| {
        tracing_opentelemetry::layer()
            .with_tracer(traces.tracer("framestepd"))
            .with_location(false)
            .with_filter(ours())
    });
    tracing_subscriber::registry().with(logs.with_filter(asked.and(safe))).with(spans).init();
}

/// The span of one call, which continues the caller's `traceparent`.
pub(super) fn call_span(request: &http::Request<()>) -> Span {
    struct Headers<'a>(&'a http::HeaderMap);
    impl Extractor for Headers<'_> {
        fn get(&self, key: &str) -> Option<&str> {
            self.0.get(key)?.to_str().ok()
        }

        fn keys(&self) -> Vec<&str> {
            self.0.keys().map(http::HeaderName::as_str).collect()
        }
    }

    let Some(method) =
        request.uri().path().strip_prefix('/').filter(|path| path.starts_with("framestep."))
    else {
        return Span::none();
    };
    let span =
        tracing::debug_span!("rpc", otel.name = method, otel.kind = "server", rpc.system = "grpc");
    if !span.is_disabled() {
        // Fails only when traces are not being exported.
        let _ = span.set_parent(TraceContextPropagator::new().extract(&Headers(request.headers())));
    }
    span
}
