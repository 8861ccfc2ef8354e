use std::sync::Arc;

use framestep_api::v1::{self, operator_service_server::OperatorService};
use framestep_types::SessionId;
use tonic::Request;

use super::{
    Gate, Readiness, Rpc, from_wire, respond,
    to_wire::{self, or_empty},
};
use crate::{
    catalog::Catalog,
    jobs::Jobs,
    sessions::{Ending, Sessions, not_found},
};

pub(crate) struct OperatorApi {
    pub gate: Gate,
    pub sessions: Arc<Sessions>,
    pub jobs: Arc<Jobs>,
    pub catalog: Arc<Catalog>,
    pub readiness: Readiness,
}

#[tonic::async_trait]
impl OperatorService for OperatorApi {
    async fn list_all_sessions(
        &self,
        request: Request<v1::ListAllSessionsRequest>,
    ) -> Rpc<v1::ListAllSessionsResponse> {
        let (caller, request) = self.gate.open(request)?;
        caller.operator("list_all_sessions", "")?;
        let (handles, end) = self
            .sessions
            .registry
            .list(None, from_wire::page(request.page_size, &request.page_token)?);
        respond(v1::ListAllSessionsResponse {
            sessions: to_wire::sessions(&self.catalog, handles).await,
            next_page_token: or_empty(end),
        })
    }

    async fn force_close(
        &self,
        request: Request<v1::ForceCloseRequest>,
    ) -> Rpc<v1::ForceCloseResponse> {
        let (caller, request) = self.gate.open(request)?;
        let operator = caller.operator("force_close", &request.session_id)?.clone();
        let id: SessionId = self.gate.ids.parse(&request.session_id)?;
        let reason = from_wire::text("the reason", request.reason, from_wire::MAX_NAME_BYTES)?;
        let closed = match self.sessions.registry.any(&id) {
            Some(handle) => handle.close(Ending::ForceClosed { operator, reason }).await?,
            None => None,
        };
        let already_closed = closed.is_none();
        let tombstone = closed
            .or_else(|| self.sessions.registry.tombstone(&id))
            .ok_or_else(|| not_found(&id))?;
        respond(v1::ForceCloseResponse {
            already_closed,
            recording_id: or_empty(tombstone.recording.as_ref()),
        })
    }

    async fn drain(&self, request: Request<v1::DrainRequest>) -> Rpc<v1::DrainResponse> {
        let (caller, request) = self.gate.open(request)?;
        let node = self.gate.ids.node.as_str();
        if request.undo {
            caller.operator("undo_drain", node)?;
            self.readiness.open().await;
        } else {
            caller.operator("drain", node)?;
            self.readiness.drain().await;
        }
        respond(v1::DrainResponse {
            draining: self.sessions.admission.is_shut(),
            sessions: self.sessions.admission.sessions(),
            explorations: self.jobs.running(),
        })
    }

    async fn get_usage(&self, request: Request<v1::GetUsageRequest>) -> Rpc<v1::GetUsageResponse> {
        self.gate.caller(request.metadata())?.operator("get_usage", "")?;
        let mut stored = self.catalog.usage();
        let sessions = self.sessions.admission.by_principal();
        for principal in sessions.keys() {
            stored.entry(principal.clone()).or_default();
        }
        let principals = stored.into_iter().map(|(principal, usage)| v1::Usage {
            sessions: sessions.get(&principal).copied().unwrap_or(0),
            principal: principal.to_string(),
            recordings: usage.recordings,
            checkpoints: usage.checkpoints,
            files: usage.files,
            stored_bytes: usage.bytes,
            explorations: usage.explorations,
        });
        let disk = self.catalog.stats();
        respond(v1::GetUsageResponse {
            principals: principals.collect(),
            disk_bytes: disk.disk_bytes,
            free_disk_bytes: disk.free_bytes,
        })
    }
}
