use std::{
    collections::BTreeMap,
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use framestep_api::metadata;
use tokio::task::JoinHandle;
use tonic::{
    body::Body,
    codegen::http::{Request, Response, StatusCode},
    transport::{Channel, Server, server::TcpIncoming},
};
use tower::ServiceExt;

use super::TestDaemon;

/// What a fleet's proxy does: it routes by `framestep-node`, and gives other calls to each node in turn.
pub struct Router {
    address: String,
    task: JoinHandle<Result<(), tonic::transport::Error>>,
}

impl Router {
    pub fn to(nodes: &[(&str, &TestDaemon)]) -> Self {
        Self::starting(nodes, 0)
    }

    /// One that has no routes for its first `early_calls` calls.
    pub fn starting(nodes: &[(&str, &TestDaemon)], early_calls: usize) -> Self {
        let calls = Arc::new(AtomicUsize::new(0));
        let channel = |daemon: &TestDaemon| {
            Channel::from_shared(format!("http://{}", daemon.address())).unwrap().connect_lazy()
        };
        let nodes: BTreeMap<_, _> =
            nodes.iter().map(|(name, daemon)| (name.to_string(), channel(daemon))).collect();
        let turn = Arc::new(AtomicUsize::new(0));
        let route = move |request: Request<Body>| {
            let node = match request.headers().get(metadata::NODE) {
                _ if calls.fetch_add(1, Ordering::Relaxed) < early_calls => None,
                Some(name) => nodes.get(name.to_str().unwrap()).cloned(),
                None => {
                    nodes.values().nth(turn.fetch_add(1, Ordering::Relaxed) % nodes.len()).cloned()
                }
            };
            async move {
                let Some(node) = node else {
                    return Ok::<_, Infallible>(page(StatusCode::NOT_FOUND));
                };
                Ok(node.oneshot(request).await.unwrap_or_else(|_| page(StatusCode::BAD_GATEWAY)))
            }
        };
        let incoming =
            TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap().with_nodelay(Some(true));
        let address = incoming.local_addr().unwrap().to_string();
        Self {
            address,
            task: tokio::spawn(
                Server::builder().serve_with_incoming(tower::service_fn(route), incoming),
            ),
        }
    }

    pub fn address(&self) -> &str {
        &self.address
    }
}

/// Traefik's own answers are plain HTTP, with a line of text.
fn page(status: StatusCode) -> Response<Body> {
    Response::builder().status(status).body(Body::new(status.to_string())).unwrap()
}

impl Drop for Router {
    fn drop(&mut self) {
        self.task.abort();
    }
}
