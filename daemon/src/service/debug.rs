//! `DebugService`. The debugger validates the questions; this finds whose past they are about.

use std::sync::Arc;

use framestep_api::v1::{self, debug_service_server::DebugService};
use tonic::Request;

use super::{Debuggers, Gate, ReplyMemory, Rpc, debuggers::Question, respond};
use crate::{
    Caller, Refusal, Result, Right,
    sessions::{Need, Sessions},
};

/// Set aside while a reply is made. Once it is, its real size counts.
const REPLY_BYTES: u64 = 1 << 20;

pub(crate) struct DebugApi {
    pub gate: Gate,
    pub sessions: Arc<Sessions>,
    pub debuggers: Debuggers,
    pub reply_memory: ReplyMemory,
}

/// The fields with which every request begins.
struct Subject {
    session_id: String,
    recording_id: String,
    branch: Option<u32>,
}

impl DebugApi {
    async fn ask<T: Send + 'static>(
        &self,
        caller: &Caller,
        Subject { session_id, recording_id, branch }: Subject,
        question: Question<T>,
    ) -> Result<T> {
        if caller.grant().is_none() {
            caller.principal()?;
        }
        let _room = self.reply_memory.budget.take(&caller.account(), REPLY_BYTES)?;
        match (session_id.is_empty(), recording_id.is_empty()) {
            (false, false) => Err(Refusal::invalid("give session_id or recording_id, not both")),
            (true, true) if caller.grant().is_none() => {
                Err(Refusal::invalid("give a session_id or a recording_id to ask about"))
            }
            (true, false) => {
                self.debuggers.ask_recording(caller, &recording_id, branch, question).await
            }
            (_, true) => {
                let need = Need::Grant(Right::Inspect);
                let access = self.sessions.access(caller, &session_id, need)?;
                self.debuggers.ask_session(&access, branch, question).await
            }
        }
    }
}

/// Each RPC is the debugger's method of the same name.
macro_rules! debug_service {
    ($($name:ident: $request:ty => $response:ty;)*) => {
        #[tonic::async_trait]
        impl DebugService for DebugApi {$(
            async fn $name(&self, request: Request<$request>) -> Rpc<$response> {
                let (caller, request) = self.gate.open(request)?;
                let subject = Subject {
                    session_id: request.session_id.clone(),
                    recording_id: request.recording_id.clone(),
                    branch: request.branch,
                };
                let question: Question<$response> =
                    Box::new(|debugger| Box::pin(async move { debugger.$name(&request).await }));
                respond(self.ask(&caller, subject, question).await?)
            }
        )*}
    };
}

debug_service! {
    explain: v1::ExplainRequest => v1::ExplainResponse;
    find_writes: v1::FindWritesRequest => v1::FindWritesResponse;
    list_instructions: v1::ListInstructionsRequest => v1::ListInstructionsResponse;
    disassemble: v1::DisassembleRequest => v1::DisassembleResponse;
    find_hit: v1::FindHitRequest => v1::FindHitResponse;
    draw_video: v1::DrawVideoRequest => v1::DrawVideoResponse;
    call_routine: v1::CallRoutineRequest => v1::CallRoutineResponse;
    measure_coverage: v1::MeasureCoverageRequest => v1::MeasureCoverageResponse;
    search_memory: v1::SearchMemoryRequest => v1::SearchMemoryResponse;
}
