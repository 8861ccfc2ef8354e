//! What the client knows of each request: its RPC, its reply, its node and whether it changes anything.

use std::sync::LazyLock;

use bytes::Bytes;
use framestep_api::v1::*;
use prost::Message;

/// A request message of the API.
pub trait Rpc: Message + Sized {
    type Reply: Message + Default;
    /// `/package.Service/Method`.
    const PATH: &'static str;
    /// Whether a lost reply leaves the outcome unknown.
    const CHANGES: bool;

    /// The id that decides which node is asked; empty when there is none.
    fn routing_id(&self) -> &str {
        ""
    }

    /// The request id and expected revision, where it has them.
    fn identity(&self) -> (&str, Option<u64>) {
        ("", None)
    }
}

/// A request with one reply, for [`Client::call`](crate::Client::call).
pub trait Unary: Rpc {}

/// A request that is answered with a file in chunks, for [`Client::download`](crate::Client::download).
pub trait Download: Rpc {
    fn take_chunk(reply: &mut Self::Reply) -> Bytes;
}

/// A request that runs once on one session, for [`Session::change`](crate::Session::change).
pub trait Change: Unary + Clone {
    /// `session_id`, `request_id` and `expected_revision`.
    fn header(&mut self) -> (&mut String, &mut String, &mut Option<u64>);
}

/// A reply that says where its session stands.
pub trait HasMoment {
    fn moment(&self) -> &Moment;
}

/// A reply that may hold pictures and reads.
pub trait HasCaptured {
    fn captured(&self) -> &Captured;
}

macro_rules! rpc {
    ($service:literal, $name:literal, $request:ty, $reply:ty, $changes:literal, [$($target:ident)?] $($more:item)?) => {
        impl Rpc for $request {
            type Reply = $reply;
            const PATH: &'static str = concat!("/framestep.v1.", $service, "Service/", $name);
            const CHANGES: bool = $changes;
            $(fn routing_id(&self) -> &str { &self.$target })?
            $($more)?
        }
    };
}

macro_rules! unary {
    (changes: $changes:literal; $($service:literal $name:literal $request:ty => $reply:ty $(, by $target:ident)?;)*) => {$(
        rpc!($service, $name, $request, $reply, $changes, [$($target)?]);
        impl Unary for $request {}
    )*};
}

unary! {
    changes: false;
    "Node" "GetNode" GetNodeRequest => GetNodeResponse;
    "File" "InspectRom" InspectRomRequest => InspectRomResponse;
    "Session" "GetSession" GetSessionRequest => GetSessionResponse, by session_id;
    "Session" "ListSessions" ListSessionsRequest => ListSessionsResponse;
    "Session" "RenewSessions" RenewSessionsRequest => RenewSessionsResponse, by session_id;
    "Session" "Observe" ObserveRequest => ObserveResponse, by session_id;
    "Session" "Inspect" InspectRequest => InspectResponse, by session_id;
    "Session" "ReadVariables" ReadVariablesRequest => ReadVariablesResponse, by session_id;
    "Session" "PlanAct" PlanActRequest => PlanActResponse, by session_id;
    "Session" "Evaluate" EvaluateRequest => EvaluateResponse, by session_id;
    "Session" "ExportSave" ExportSaveRequest => ExportSaveResponse, by session_id;
    "Checkpoint" "GetCheckpoint" GetCheckpointRequest => GetCheckpointResponse, by checkpoint_id;
    "Checkpoint" "ListCheckpoints" ListCheckpointsRequest => ListCheckpointsResponse;
    "Recording" "GetRecording" GetRecordingRequest => GetRecordingResponse, by recording_id;
    "Recording" "ListRecordings" ListRecordingsRequest => ListRecordingsResponse;
    "Recording" "ListEntries" ListEntriesRequest => ListEntriesResponse, by recording_id;
    "Recording" "ReviewRecording" ReviewRecordingRequest => ReviewRecordingResponse, by recording_id;
    "Exploration" "GetExploration" GetExplorationRequest => GetExplorationResponse, by exploration_id;
    "Exploration" "ListExplorations" ListExplorationsRequest => ListExplorationsResponse;
    "Operator" "ListAllSessions" ListAllSessionsRequest => ListAllSessionsResponse;
    "Operator" "GetUsage" GetUsageRequest => GetUsageResponse;
}

unary! {
    changes: true;
    "Session" "BatchStep" BatchStepRequest => BatchStepResponse;
    "Session" "CancelStep" CancelStepRequest => CancelStepResponse, by session_id;
    "Session" "CloseSession" CloseSessionRequest => CloseSessionResponse, by session_id;
    "Session" "CreateGrant" CreateGrantRequest => CreateGrantResponse, by session_id;
    "Session" "RevokeGrant" RevokeGrantRequest => RevokeGrantResponse, by session_id;
    "Checkpoint" "DeleteCheckpoint" DeleteCheckpointRequest => DeleteCheckpointResponse, by checkpoint_id;
    "Recording" "DeleteRecording" DeleteRecordingRequest => DeleteRecordingResponse, by recording_id;
    "Recording" "KeepRecording" KeepRecordingRequest => KeepRecordingResponse, by recording_id;
    "Exploration" "StopExploration" StopExplorationRequest => StopExplorationResponse, by exploration_id;
    "Exploration" "DeleteExploration" DeleteExplorationRequest => DeleteExplorationResponse, by exploration_id;
    "Checkpoint" "PersistCheckpoint" PersistCheckpointRequest => PersistCheckpointResponse, by checkpoint_id;
    "Operator" "ForceClose" ForceCloseRequest => ForceCloseResponse, by session_id;
    "Operator" "Drain" DrainRequest => DrainResponse;
}

macro_rules! creations {
    ($($service:literal $name:literal $request:ty => $reply:ty $(, by $target:ident)?;)*) => {$(
        rpc!($service, $name, $request, $reply, true, [$($target)?]
            fn identity(&self) -> (&str, Option<u64>) { (&self.request_id, None) });
        impl Unary for $request {}
    )*};
}

creations! {
    "Session" "CreateSession" CreateSessionRequest => CreateSessionResponse;
    "Session" "ForkCheckpoint" ForkCheckpointRequest => ForkCheckpointResponse, by checkpoint_id;
    "Checkpoint" "RecordRoute" RecordRouteRequest => RecordRouteResponse, by checkpoint_id;
    "Exploration" "StartExploration" StartExplorationRequest => StartExplorationResponse;
    "Exploration" "ForkExploration" ForkExplorationRequest => ForkExplorationResponse, by exploration_id;
}

rpc!(
    "Exploration",
    "MergeDiscoveries",
    MergeDiscoveriesRequest,
    MergeDiscoveriesResponse,
    false,
    []
);
rpc!("Session", "StepStream", StepStreamRequest, StepStreamResponse, true, []);
// Uploading the same bytes again is harmless, so there is no outcome to settle.
rpc!("File", "UploadFile", UploadFileRequest, UploadFileResponse, false, []);
rpc!("Checkpoint", "ImportCheckpoint", ImportCheckpointRequest, ImportCheckpointResponse, true, []
    fn identity(&self) -> (&str, Option<u64>) { (&self.request_id, None) });
rpc!("Recording", "ImportRecording", ImportRecordingRequest, ImportRecordingResponse, true, []
    fn identity(&self) -> (&str, Option<u64>) { (&self.request_id, None) });

macro_rules! changes {
    ($($service:literal $name:literal $request:ty => $reply:ty;)*) => {$(
        rpc!($service, $name, $request, $reply, true, [session_id]
            fn identity(&self) -> (&str, Option<u64>) { (&self.request_id, self.expected_revision) });
        impl Unary for $request {}
        impl Change for $request {
            fn header(&mut self) -> (&mut String, &mut String, &mut Option<u64>) {
                (&mut self.session_id, &mut self.request_id, &mut self.expected_revision)
            }
        }
    )*};
}

changes! {
    "Session" "Step" StepRequest => StepResponse;
    "Session" "Poke" PokeRequest => PokeResponse;
    "Session" "SetWatches" SetWatchesRequest => SetWatchesResponse;
    "Session" "Reboot" RebootRequest => RebootResponse;
    "Session" "AdvanceClock" AdvanceClockRequest => AdvanceClockResponse;
    "Session" "Tilt" TiltRequest => TiltResponse;
    "Session" "StartRecording" StartRecordingRequest => StartRecordingResponse;
    "Session" "StopRecording" StopRecordingRequest => StopRecordingResponse;
    "Session" "Mark" MarkRequest => MarkResponse;
    "Session" "AddEvent" AddEventRequest => AddEventResponse;
    "Session" "Claim" ClaimRequest => ClaimResponse;
    "Session" "RestoreCheckpoint" RestoreCheckpointRequest => RestoreCheckpointResponse;
    "Checkpoint" "SaveCheckpoint" SaveCheckpointRequest => SaveCheckpointResponse;
}

macro_rules! questions {
    ($($name:literal $request:ty => $reply:ty;)*) => {$(
        rpc!("Debug", $name, $request, $reply, false, []
            fn routing_id(&self) -> &str {
                if self.session_id.is_empty() { &self.recording_id } else { &self.session_id }
            });
        impl Unary for $request {}
    )*};
}

questions! {
    "Explain" ExplainRequest => ExplainResponse;
    "FindWrites" FindWritesRequest => FindWritesResponse;
    "ListInstructions" ListInstructionsRequest => ListInstructionsResponse;
    "Disassemble" DisassembleRequest => DisassembleResponse;
    "FindHit" FindHitRequest => FindHitResponse;
    "DrawVideo" DrawVideoRequest => DrawVideoResponse;
    "CallRoutine" CallRoutineRequest => CallRoutineResponse;
    "MeasureCoverage" MeasureCoverageRequest => MeasureCoverageResponse;
    "SearchMemory" SearchMemoryRequest => SearchMemoryResponse;
}

macro_rules! downloads {
    ($($service:literal $name:literal $request:ty => $reply:ty, by $target:ident;)*) => {$(
        rpc!($service, $name, $request, $reply, false, [$target]);
        impl Download for $request {
            fn take_chunk(reply: &mut $reply) -> Bytes {
                std::mem::take(&mut reply.chunk)
            }
        }
    )*};
}

downloads! {
    "Checkpoint" "ExportCheckpoint" ExportCheckpointRequest => ExportCheckpointResponse, by checkpoint_id;
    "Exploration" "GetDiscoveries" GetDiscoveriesRequest => GetDiscoveriesResponse, by exploration_id;
    "Recording" "ExportRecording" ExportRecordingRequest => ExportRecordingResponse, by recording_id;
    "Recording" "ClipRecording" ClipRecordingRequest => ClipRecordingResponse, by recording_id;
    "Recording" "ReportRecording" ReportRecordingRequest => ReportRecordingResponse, by recording_id;
}

/// The daemon always sets these fields, so callers are spared an `Option`.
macro_rules! always_set {
    ($trait:ident, $field:ident: $type:ty; $($reply:ty),*) => {$(
        impl $trait for $reply {
            fn $field(&self) -> &$type {
                static EMPTY: LazyLock<$type> = LazyLock::new(<$type>::default);
                self.$field.as_ref().unwrap_or(&EMPTY)
            }
        }
    )*};
}

always_set! {
    HasMoment, moment: Moment;
    Session, StepResponse, ObserveResponse, InspectResponse, ReadVariablesResponse, PokeResponse,
    EvaluateResponse, PlanActResponse,
    SetWatchesResponse, RebootResponse, AdvanceClockResponse, TiltResponse, ExportSaveResponse,
    StartRecordingResponse, StopRecordingResponse, MarkResponse, AddEventResponse, ClaimResponse,
    RestoreCheckpointResponse
}

always_set! {
    HasCaptured, captured: Captured;
    StepResponse, ObserveResponse, RestoreCheckpointResponse, ReviewRecordingResponse
}
