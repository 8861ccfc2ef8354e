//! Serves `/metrics` in Prometheus's text format.

use std::{convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use hyper::{
    Request, Response, StatusCode, body::Incoming, header, server::conn::http1, service::service_fn,
};
use hyper_util::rt::TokioIo;
use opentelemetry_prometheus::PrometheusExporter;
use prometheus::{Registry, TextEncoder};
use tokio::{net::TcpListener, sync::Semaphore};

use super::StartError;

const MAX_SCRAPES: usize = 16;
const LONGEST_SCRAPE: Duration = Duration::from_secs(10);

pub(super) async fn serve(address: &str) -> Result<(PrometheusExporter, SocketAddr), StartError> {
    let failed = |cause: &dyn std::fmt::Display| {
        StartError::Environment(format!(
            "cannot serve metrics on {address}: {cause}; choose another with --metrics-listen"
        ))
    };
    let registry = Registry::new();
    let exporter = opentelemetry_prometheus::exporter().with_registry(registry.clone());
    let exporter = exporter.without_target_info().scope_info_enabled(false);
    let exporter = exporter.build().map_err(|error| failed(&error))?;
    let listener = TcpListener::bind(address).await.map_err(|error| failed(&error))?;
    let bound = listener.local_addr().map_err(|error| failed(&error))?;
    tokio::spawn(accept(listener, registry));
    Ok((exporter, bound))
}

async fn accept(listener: TcpListener, registry: Registry) {
    let scrapes = Arc::new(Semaphore::new(MAX_SCRAPES));
    while let Ok(room) = scrapes.clone().acquire_owned().await {
        let Ok((socket, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let registry = registry.clone();
        let service = service_fn(move |request| {
            std::future::ready(Ok::<_, Infallible>(respond(&request, &registry)))
        });
        let connection =
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service);
        tokio::spawn(async move {
            drop((tokio::time::timeout(LONGEST_SCRAPE, connection).await, room))
        });
    }
}

fn respond(request: &Request<Incoming>, registry: &Registry) -> Response<String> {
    let (status, body) = match request.uri().path() {
        "/metrics" => match TextEncoder::new().encode_to_string(&registry.gather()) {
            Ok(text) => (StatusCode::OK, text),
            Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
        },
        _ => (StatusCode::NOT_FOUND, "the metrics are at /metrics\n".into()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, header::HeaderValue::from_static(prometheus::TEXT_FORMAT));
    response
}
