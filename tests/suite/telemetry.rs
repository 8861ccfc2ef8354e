use std::sync::Arc;

use opentelemetry_proto::tonic::{
    collector::{
        metrics::v1::{
            ExportMetricsServiceRequest, ExportMetricsServiceResponse,
            metrics_service_server::{MetricsService, MetricsServiceServer},
        },
        trace::v1::{
            ExportTraceServiceRequest, ExportTraceServiceResponse,
            trace_service_server::{TraceService, TraceServiceServer},
        },
    },
    trace::v1::Span,
};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};
use tonic::{Request, Response, Status, transport::server::TcpIncoming};

use crate::support::*;

const TOKEN: &str = "token-that-must-stay-secret";
const OWNER_KEY: &str = "owner-key-that-must-stay-secret";

#[derive(Clone, Default)]
struct Collector {
    spans: Arc<Mutex<Vec<Span>>>,
    metrics: Arc<Mutex<String>>,
}

impl Collector {
    fn serve(&self, listener: TcpListener) {
        let routes = tonic::service::Routes::new(TraceServiceServer::new(self.clone()));
        let routes = routes.add_service(MetricsServiceServer::new(self.clone()));
        tokio::spawn(
            tonic::transport::Server::builder()
                .add_routes(routes)
                .serve_with_incoming(TcpIncoming::from(listener)),
        );
    }
}

#[tonic::async_trait]
impl TraceService for Collector {
    async fn export(
        &self,
        request: Request<ExportTraceServiceRequest>,
    ) -> Result<Response<ExportTraceServiceResponse>, Status> {
        let scopes = request
            .into_inner()
            .resource_spans
            .into_iter()
            .flat_map(|resource| resource.scope_spans);
        self.spans.lock().extend(scopes.flat_map(|scope| scope.spans));
        Ok(Response::new(Default::default()))
    }
}

#[tonic::async_trait]
impl MetricsService for Collector {
    async fn export(
        &self,
        request: Request<ExportMetricsServiceRequest>,
    ) -> Result<Response<ExportMetricsServiceResponse>, Status> {
        *self.metrics.lock() += &format!("{:?}", request.into_inner());
        Ok(Response::new(Default::default()))
    }
}

async fn daemon_exporting_to(listener: &TcpListener) -> TestDaemon {
    let endpoint = listener.local_addr().unwrap();
    let config = format!(
        "otlp_endpoint = 'http://{endpoint}'\nmetrics_listen = '127.0.0.1:0'\n[[tokens]]\nprincipal = 'ci'\ntoken = '{TOKEN}'\noperator = true"
    );
    TestDaemon::with_config(&config).await
}

async fn scrape(daemon: &TestDaemon) -> String {
    let log = daemon.log();
    let address = log.split_once("metrics are at http://").unwrap().1.split_once('/').unwrap().0;
    let (mut socket, mut page) = (TcpStream::connect(address).await.unwrap(), String::new());
    socket.write_all(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n").await.unwrap();
    socket.read_to_string(&mut page).await.unwrap();
    page
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn one_trace_runs_from_the_caller_to_the_store_and_no_telemetry_holds_a_secret() {
    let (listener, collector) =
        (TcpListener::bind("127.0.0.1:0").await.unwrap(), Collector::default());
    let mut daemon = daemon_exporting_to(&listener).await;
    collector.serve(listener);
    let owner = daemon.new_owner().with_owner(OWNER_KEY);
    let session = owner.run(demo_game().record()).await.unwrap();
    let grant = session.grant(v1::Right::Play).await.unwrap().token;

    let traced = owner.with_grant(&grant).with_traceparent(format!(
        "00-{}-{}-01",
        "ab".repeat(16),
        "cd".repeat(8)
    ));
    session.through(&traced).step("none:600").await.unwrap();
    assert!(owner.force_close(&grant, "pasted by mistake").await.is_err());

    let of_the_trace = || -> Vec<Span> {
        collector.spans.lock().iter().filter(|span| span.trace_id == [0xAB; 16]).cloned().collect()
    };
    eventually("the trace arrives", async || of_the_trace().len() >= 4).await;
    let spans = of_the_trace();
    let named = |name: &str| {
        spans
            .iter()
            .find(|span| span.name == name)
            .unwrap_or_else(|| panic!("no {name} in {spans:?}"))
    };
    let (call, actor) = (named("framestep.v1.SessionService/Step"), named("session.change"));
    assert_eq!((&call.parent_span_id[..], &actor.parent_span_id), (&[0xCD; 8][..], &call.span_id));
    assert_eq!(
        [&named("pool.run").parent_span_id, &named("store.write").parent_span_id],
        [&actor.span_id; 2]
    );

    let page = scrape(&daemon).await;
    assert!(daemon.stop().await.success());
    assert_mentions(
        &collector.metrics.lock(),
        &["framestep_frames", "framestep_sessions", "framestep_step_duration"],
    );
    let everything =
        format!("{:?}{}{page}{}", collector.spans.lock(), collector.metrics.lock(), daemon.log());
    for secret in [TOKEN, OWNER_KEY, grant.split_once(':').unwrap().1] {
        assert!(!everything.contains(secret), "{secret}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn metrics_count_what_happened_beside_a_collector_that_never_answers() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut daemon = daemon_exporting_to(&silent).await;
    let owner = daemon.new_owner();
    let (session, closed) =
        (owner.run(demo::ROM).await.unwrap(), owner.run(demo::ROM).await.unwrap());
    // More spans than the exporter's queue holds.
    for _ in 0..1_200 {
        session.step("none:1").await.unwrap();
    }
    closed.close().await.unwrap();
    refused(closed.step("none:1").await, Reason::SessionClosed);
    let explore = framestep_client::Explore::new(tiny::ticker()).frames(300);
    let done = owner.explore(explore).await.unwrap().wait().await.unwrap().progress.unwrap();

    let explored = format!("\nframestep_explored_frames_total {}\n", 300 + done.other_frames);
    let expected = [
        &explored,
        "\nframestep_explorations 0\n",
        "\nframestep_explorations_ended_total{state=\"done\"} 1\n",
        "\nframestep_sessions 1\n",
        "\nframestep_frames_total 1200\n",
        "\nframestep_step_duration_seconds_count{recorded=\"false\"} 1200\n",
        "\nframestep_refusals_total{reason=\"SESSION_CLOSED\"} 1\n",
        "\nframestep_sessions_ended_total{fate=\"closed\"} 1\n",
        "\nframestep_store_writable 1\n",
        "\nframestep_store_flush_seconds_total ",
    ];
    assert_mentions(&scrape(&daemon).await, &expected);
    assert!(daemon.stop().await.success());
}

/// Runs a daemon with these variables, in which `HERE` stands for a collector's host and port. Gives
/// whether spans came, the metrics that came, and the log.
#[cfg(unix)]
async fn exported_under(variables: &[(&'static str, &str)]) -> (bool, String, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let here = listener.local_addr().unwrap().to_string();
    let collector = Collector::default();
    collector.serve(listener);
    let mut daemon = TestDaemon::restartable("").await;
    daemon.kill();
    daemon.variables =
        variables.iter().map(|(name, value)| (*name, value.replace("HERE", &here))).collect();
    daemon.restart().await;
    daemon.new_owner().run(tiny::boot(tiny::ticker())).await.unwrap();
    assert!(daemon.stop().await.success());
    let metrics = collector.metrics.lock().clone();
    (!collector.spans.lock().is_empty(), metrics, daemon.log())
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn opentelemetrys_variables_name_the_service_and_choose_what_is_exported() {
    let endpoint = ("OTEL_EXPORTER_OTLP_ENDPOINT", "http://HERE");
    let attributes = ("OTEL_RESOURCE_ATTRIBUTES", "service.name=loser,service.instance.id=rack-9");

    let (has_spans, metrics, log) = exported_under(&[
        endpoint,
        attributes,
        ("OTEL_SERVICE_NAME", "farm"),
        ("OTEL_SDK_DISABLED", "1"),
    ])
    .await;
    assert!(has_spans && !metrics.contains("loser"));
    assert_mentions(&metrics, &["\"farm\"", "rack-9"]);
    assert_mentions(&log, &["OTEL_SDK_DISABLED is ignored"]);

    for (variables, expected) in [
        ([endpoint, ("OTEL_SDK_DISABLED", "True")], (false, false)),
        ([endpoint, ("OTEL_TRACES_EXPORTER", "none")], (false, true)),
        (
            [
                ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "HERE"),
                ("OTEL_EXPORTER_OTLP_INSECURE", "true"),
            ],
            (true, false),
        ),
    ] {
        let (has_spans, metrics, _) = exported_under(&variables).await;
        assert_eq!((has_spans, metrics.contains("\"framestepd\"")), expected, "{variables:?}");
    }
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn a_variable_that_cannot_be_used_is_a_warning_and_the_daemon_serves() {
    let (has_spans, _, log) =
        exported_under(&[("OTEL_EXPORTER_OTLP_ENDPOINT", "https://me:hunter2@HERE")]).await;

    assert!(!has_spans && !log.contains("hunter2"), "{log}");
    assert_mentions(&log, &["OTEL_EXPORTER_OTLP_ENDPOINT is ignored"]);
}
