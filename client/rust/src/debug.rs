//! Questions about what happened inside frames. They change nothing, so they are resent freely.

use framestep_api::v1;

use crate::{Client, Result, Session};

macro_rules! questions {
    ($($(#[$doc:meta])* $name:ident: $request:ty => $reply:ty;)*) => {
        /// Each request names a session or a recording. With a grant both may be left empty.
        impl Client {$(
            $(#[$doc])*
            pub async fn $name(&self, request: $request) -> Result<$reply> {
                self.call(request).await
            }
        )*}

        /// These fill in the request's `session_id`.
        impl Session {$(
            $(#[$doc])*
            pub async fn $name(&self, mut request: $request) -> Result<$reply> {
                request.session_id = self.id().into();
                self.client().call(request).await
            }
        )*}
    };
}

questions! {
    /// The crashes, hangs and misuses of a run, each with the instruction that set it off.
    explain: v1::ExplainRequest => v1::ExplainResponse;
    /// Who wrote a variable, newest first.
    find_writes: v1::FindWritesRequest => v1::FindWritesResponse;
    /// The instructions that ran in some frames, with the registers before each.
    list_instructions: v1::ListInstructionsRequest => v1::ListInstructionsResponse;
    /// The code around a place.
    disassemble: v1::DisassembleRequest => v1::DisassembleResponse;
    /// The machine at the Nth time that a place was reached or a condition became true.
    find_hit: v1::FindHitRequest => v1::FindHitResponse;
    /// A picture of the tiles, a map or the objects.
    draw_video: v1::DrawVideoRequest => v1::DrawVideoResponse;
    /// Runs one routine on a copy of the machine.
    call_routine: v1::CallRoutineRequest => v1::CallRoutineResponse;
    /// Which instructions ran, and which of GB Studio's scenes and scripts.
    measure_coverage: v1::MeasureCoverageRequest => v1::MeasureCoverageResponse;
    /// The places in memory that fit some clues.
    search_memory: v1::SearchMemoryRequest => v1::SearchMemoryResponse;
}
