use framestep_api::v1::{self, node_service_server::NodeService};
use tonic::Request;

use super::{Api, Rpc, reply};

#[tonic::async_trait]
impl NodeService for Api {
    async fn get_node(&self, request: Request<v1::GetNodeRequest>) -> Rpc<v1::GetNodeResponse> {
        let node = &self.0;
        node.caller(&request)?;
        reply(v1::GetNodeResponse {
            name: node.ids.node.to_string(),
            version: env!("CARGO_PKG_VERSION").into(),
            emulation_revision: framestep_gameboy::EMULATION_REVISION,
            analysis_version: framestep_monitor::ANALYSIS_VERSION,
            sessions: node.admission.sessions(),
            waiting: node.admission.waiting(),
            compute_threads: node.pool.threads as u32,
            draining: node.admission.is_shut(),
            auth_required: node.tokens.required(),
            limits: Some((&node.limits).into()),
            uptime_ms: node.started.elapsed().as_millis() as u64,
            fleet: node.fleet.iter().map(ToString::to_string).collect(),
        })
    }
}
