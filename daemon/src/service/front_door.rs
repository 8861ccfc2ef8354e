//! What every call passes on its way in and out, whichever service it is for.

use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
};

use futures::future::BoxFuture;
use hyper::{Request, Response};
use tonic::{Status, body::Body, codegen::Service, metadata::MetadataMap, service::Routes};

use super::{Gate, ReplyMemory, reply_memory::ChargedBody, status::name_oversized_request};

/// How the names of the methods that change nothing begin. Only their replies can still be refused
/// once they are made. The others that can be large set room aside before they run.
const READS: &[&str] = &[
    "Get",
    "List",
    "Read",
    "Inspect",
    "Observe",
    "Evaluate",
    "Export",
    "Review",
    "Clip",
    "Report",
    "Explain",
    "Find",
    "Disassemble",
    "Draw",
    "Call",
    "Measure",
    "Search",
    "Plan",
    "Merge",
];

fn is_read(method: &str) -> bool {
    READS.iter().any(|verb| method.starts_with(verb))
}

#[derive(Clone)]
pub(crate) struct FrontDoor {
    pub routes: Routes,
    pub gate: Gate,
    pub reply_memory: ReplyMemory,
}

impl Service<Request<Body>> for FrontDoor {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let metadata = MetadataMap::from_headers(std::mem::take(request.headers_mut()));
        let charge =
            Arc::new(self.reply_memory.budget.open(&self.gate.credentials(&metadata).account()));
        // For a stream, whose next reply goes where its last one was.
        request.extensions_mut().insert(charge.clone());
        *request.headers_mut() = metadata.into_headers();
        let method = request.uri().path().rsplit('/').next().unwrap_or_default();
        let only_reads = is_read(method);

        let response = self.routes.call(request);
        Box::pin(async move {
            let (parts, body) = response.await?.into_parts();
            if let Some(refusal) = parts.extensions.get().and_then(name_oversized_request) {
                return Ok(Status::from(refusal).into_http());
            }
            let body = ChargedBody::new(body, charge);
            if !only_reads {
                body.force_room();
            } else if let Err(refusal) = body.take_room() {
                return Ok(Status::from(refusal).into_http());
            }
            Ok(Response::from_parts(parts, Body::new(body)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::is_read;

    #[test]
    fn every_question_counts_as_a_read() {
        let debugger = include_str!("../../../proto/framestep/v1/debug.proto");
        let methods = debugger.lines().filter_map(|line| line.strip_prefix("  rpc "));
        for method in methods.chain(["PlanAct", "MergeDiscoveries"]) {
            assert!(is_read(method), "{method}");
        }
    }
}
