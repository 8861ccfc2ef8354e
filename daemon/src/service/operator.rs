use framestep_api::v1::{self, operator_service_server::OperatorService};
use framestep_types::SessionId;
use tonic::Request;

use super::{Api, Rpc, from_wire, reply, to_wire::or_empty};
use crate::sessions::{Ending, not_found};

#[tonic::async_trait]
impl OperatorService for Api {
    async fn list_all_sessions(
        &self,
        request: Request<v1::ListAllSessionsRequest>,
    ) -> Rpc<v1::ListAllSessionsResponse> {
        let (caller, request) = self.open(request)?;
        caller.operator("list_all_sessions", "")?;
        let (handles, end) =
            self.0.sessions.list(None, from_wire::page(request.page_size, &request.page_token)?);
        reply(v1::ListAllSessionsResponse {
            sessions: self.statuses(handles).await,
            next_page_token: or_empty(end),
        })
    }

    async fn force_close(
        &self,
        request: Request<v1::ForceCloseRequest>,
    ) -> Rpc<v1::ForceCloseResponse> {
        let (caller, request) = self.open(request)?;
        let operator = caller.operator("force_close", &request.session_id)?.clone();
        let id: SessionId = self.0.parse_id(&request.session_id)?;
        let reason = from_wire::text("the reason", request.reason, from_wire::MAX_NAME_BYTES)?;
        let closed = match self.0.sessions.any(&id) {
            Some(handle) => {
                handle.close(Ending::ForceClosed { operator, reason }).await.transpose()?
            }
            None => None,
        };
        let already_closed = closed.is_none();
        let tombstone =
            closed.or_else(|| self.0.sessions.tombstone(&id)).ok_or_else(|| not_found(&id))?;
        reply(v1::ForceCloseResponse {
            already_closed,
            recording_id: or_empty(tombstone.recording.as_ref()),
        })
    }

    async fn drain(&self, request: Request<v1::DrainRequest>) -> Rpc<v1::DrainResponse> {
        let (caller, request) = self.open(request)?;
        caller.operator(
            if request.undo { "undo_drain" } else { "drain" },
            self.0.ids.node.as_str(),
        )?;
        self.0.drain(!request.undo).await;
        reply(v1::DrainResponse {
            draining: self.0.admission.is_shut(),
            sessions: self.0.admission.sessions(),
        })
    }

    async fn get_usage(&self, request: Request<v1::GetUsageRequest>) -> Rpc<v1::GetUsageResponse> {
        self.0.caller(&request)?.operator("get_usage", "")?;
        let (mut stored, sessions) = (self.0.catalog.usage(), self.0.admission.by_principal());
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
        });
        let disk = self.0.catalog.store.stats();
        reply(v1::GetUsageResponse {
            principals: principals.collect(),
            disk_bytes: disk.disk_bytes,
            free_disk_bytes: disk.free_bytes,
        })
    }
}
