use std::{sync::Arc, time::Instant};

use framestep_api::v1::{self, node_service_server::NodeService};
use framestep_types::NodeName;
use tonic::Request;

use super::{Gate, Rpc, respond};
use crate::{Limits, jobs::Jobs, sessions::Sessions};

pub(crate) struct NodeApi {
    pub gate: Gate,
    pub sessions: Arc<Sessions>,
    pub jobs: Arc<Jobs>,
    pub limits: Arc<Limits>,
    pub fleet: Vec<NodeName>,
    pub compute_threads: usize,
    pub started: Instant,
}

#[tonic::async_trait]
impl NodeService for NodeApi {
    async fn get_node(&self, request: Request<v1::GetNodeRequest>) -> Rpc<v1::GetNodeResponse> {
        self.gate.open(request)?;
        respond(v1::GetNodeResponse {
            name: self.gate.ids.node.to_string(),
            version: env!("CARGO_PKG_VERSION").into(),
            emulation_revision: framestep_gameboy::EMULATION_REVISION,
            analysis_version: framestep_monitor::ANALYSIS_VERSION,
            sessions: self.sessions.admission.sessions(),
            sleeping_sessions: self.sessions.sleeping(),
            waiting: self.sessions.admission.waiting(),
            compute_threads: self.compute_threads as u32,
            draining: self.sessions.admission.is_shut(),
            auth_required: self.gate.tokens.required(),
            limits: Some(v1::Limits::from(&*self.limits)),
            uptime_ms: self.started.elapsed().as_millis() as u64,
            explorations: self.jobs.running(),
            fleet: self.fleet.iter().map(ToString::to_string).collect(),
        })
    }
}
