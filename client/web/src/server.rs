//! A server for one page: loopback only, behind a secret path, and deaf to other sites.

use std::{convert::Infallible, io, net::Ipv4Addr, sync::Arc, time::Duration};

use bytes::Bytes;
use framestep_client::random_key;
use framestep_types::ContentHash;
use http_body_util::{BodyExt, Full, Limited};
use hyper::{
    Method, Request, Response, StatusCode, body::Incoming, header, server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::{
    net::TcpListener,
    task::{AbortHandle, JoinSet},
};

const MAX_REQUEST_BYTES: usize = 256 << 10;
/// After a failed accept, which is usually a passing want of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// What a page's script may ask.
pub trait Backend: Send + Sync + 'static {
    type Request: DeserializeOwned + Send;

    /// An error is shown to the person.
    fn handle(&self, request: Self::Request) -> impl Future<Output = Result<Value, String>> + Send;
}

/// Serves until it is dropped.
pub struct Server {
    url: String,
    task: AbortHandle,
}

struct Site<B> {
    /// Compared by hash, so that the time taken says nothing about the secret.
    path: ContentHash,
    page: Bytes,
    backend: Arc<B>,
}

impl Server {
    /// Port 0 is any free one.
    pub async fn start<B: Backend>(port: u16, page: String, backend: Arc<B>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let path = format!("/{}", random_key());
        let url = format!("http://{}{path}", listener.local_addr()?);
        let site = Site { path: ContentHash::of(path.as_bytes()), page: page.into(), backend };
        Ok(Self { url, task: tokio::spawn(accept(listener, Arc::new(site))).abort_handle() })
    }

    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept<B: Backend>(listener: TcpListener, site: Arc<Site<B>>) {
    let mut connections = JoinSet::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        // Without it the page is only slower.
        let _ = stream.set_nodelay(true);
        let site = site.clone();
        let service = service_fn(move |request| {
            let site = site.clone();
            async move { Ok::<_, Infallible>(site.respond(request).await) }
        });
        let mut http = http1::Builder::new();
        connections
            .spawn(http.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service));
    }
}

impl<B: Backend> Site<B> {
    async fn respond(&self, request: Request<Incoming>) -> Response<Full<Bytes>> {
        if !is_from_this_page(request.headers()) {
            return refusal(StatusCode::FORBIDDEN, "open this page at 127.0.0.1 or localhost");
        }
        if ContentHash::of(request.uri().path().trim_end_matches('/').as_bytes()) != self.path {
            return refusal(StatusCode::NOT_FOUND, "open the whole address that framestep printed");
        }
        match *request.method() {
            Method::GET => response(StatusCode::OK, "text/html; charset=utf-8", self.page.clone()),
            Method::POST => self.call(request.into_body()).await,
            _ => refusal(StatusCode::METHOD_NOT_ALLOWED, "only GET and POST are served"),
        }
    }

    async fn call(&self, body: Incoming) -> Response<Full<Bytes>> {
        let Ok(body) = Limited::new(body, MAX_REQUEST_BYTES).collect().await else {
            let message = format!("a request may be {MAX_REQUEST_BYTES} bytes at most");
            return refusal(StatusCode::PAYLOAD_TOO_LARGE, &message);
        };
        let request = match serde_json::from_slice(&body.to_bytes()) {
            Ok(request) => request,
            Err(error) => return refusal(StatusCode::BAD_REQUEST, &error.to_string()),
        };
        // Its own task, so that a tab that closes does not cut a change off halfway.
        let backend = self.backend.clone();
        let reply = tokio::spawn(async move { backend.handle(request).await }).await;
        let reply = reply
            .unwrap_or_else(|panic| Err(panic.to_string()))
            .unwrap_or_else(|error| json!({"error": error}));
        response(StatusCode::OK, "application/json", reply.to_string().into())
    }
}

/// Another site can point a name of its own at loopback, but cannot make the browser call it ours.
/// Any port will do, for the sake of SSH tunnels.
fn is_from_this_page(headers: &hyper::HeaderMap) -> bool {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(header::HOST).unwrap_or_default();
    let name = host.rsplit_once(':').map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|ours| name.eq_ignore_ascii_case(ours))
        && text(header::ORIGIN).is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
}

fn refusal(status: StatusCode, message: &str) -> Response<Full<Bytes>> {
    response(status, "application/json", json!({"error": message}).to_string().into())
}

fn response(status: StatusCode, content_type: &'static str, body: Bytes) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    for (name, value) in [
        (header::CONTENT_TYPE, content_type),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ] {
        response.headers_mut().insert(name, header::HeaderValue::from_static(value));
    }
    response
}
