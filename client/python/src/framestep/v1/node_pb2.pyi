from framestep.v1 import access_pb2 as _access_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GetNodeRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetNodeResponse(_message.Message):
    __slots__ = ("name", "version", "emulation_revision", "analysis_version", "sessions", "waiting", "compute_threads", "draining", "auth_required", "limits", "uptime_ms", "fleet", "explorations", "sleeping_sessions")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    EMULATION_REVISION_FIELD_NUMBER: _ClassVar[int]
    ANALYSIS_VERSION_FIELD_NUMBER: _ClassVar[int]
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_THREADS_FIELD_NUMBER: _ClassVar[int]
    DRAINING_FIELD_NUMBER: _ClassVar[int]
    AUTH_REQUIRED_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    UPTIME_MS_FIELD_NUMBER: _ClassVar[int]
    FLEET_FIELD_NUMBER: _ClassVar[int]
    EXPLORATIONS_FIELD_NUMBER: _ClassVar[int]
    SLEEPING_SESSIONS_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: str
    emulation_revision: int
    analysis_version: int
    sessions: int
    waiting: int
    compute_threads: int
    draining: bool
    auth_required: bool
    limits: Limits
    uptime_ms: int
    fleet: _containers.RepeatedScalarFieldContainer[str]
    explorations: int
    sleeping_sessions: int
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ..., emulation_revision: _Optional[int] = ..., analysis_version: _Optional[int] = ..., sessions: _Optional[int] = ..., waiting: _Optional[int] = ..., compute_threads: _Optional[int] = ..., draining: bool = ..., auth_required: bool = ..., limits: _Optional[_Union[Limits, _Mapping]] = ..., uptime_ms: _Optional[int] = ..., fleet: _Optional[_Iterable[str]] = ..., explorations: _Optional[int] = ..., sleeping_sessions: _Optional[int] = ...) -> None: ...

class Limits(_message.Message):
    __slots__ = ("input_frames", "step_inputs", "step_frames", "step_seconds", "samples", "initial_frames", "rom_bytes", "symbol_file_bytes", "archive_bytes", "recording_frames", "recording_bytes", "recording_seconds", "max_recording_frames", "max_recording_bytes", "max_recording_seconds", "node_sessions", "principal_sessions", "owner_sessions", "session_checkpoints", "waiting_creates", "wait_seconds", "ttl_seconds", "max_ttl_seconds", "queued_commands", "batch_items", "reply_bytes", "clip_frames", "principal_bytes", "connections", "connection_streams", "transfers", "queued_reply_bytes", "running_step_bytes", "receipt_bytes", "symbol_memory_bytes", "transfer_bytes", "transfer_idle_seconds", "debug_frames", "debug_bytes", "history_bytes", "explain_seconds", "node_explorations", "principal_explorations", "owner_explorations", "exploration_frames", "exploration_seconds", "awake_bytes", "sleeping_bytes", "scratch_bytes")
    INPUT_FRAMES_FIELD_NUMBER: _ClassVar[int]
    STEP_INPUTS_FIELD_NUMBER: _ClassVar[int]
    STEP_FRAMES_FIELD_NUMBER: _ClassVar[int]
    STEP_SECONDS_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    INITIAL_FRAMES_FIELD_NUMBER: _ClassVar[int]
    ROM_BYTES_FIELD_NUMBER: _ClassVar[int]
    SYMBOL_FILE_BYTES_FIELD_NUMBER: _ClassVar[int]
    ARCHIVE_BYTES_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FRAMES_FIELD_NUMBER: _ClassVar[int]
    RECORDING_BYTES_FIELD_NUMBER: _ClassVar[int]
    RECORDING_SECONDS_FIELD_NUMBER: _ClassVar[int]
    MAX_RECORDING_FRAMES_FIELD_NUMBER: _ClassVar[int]
    MAX_RECORDING_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_RECORDING_SECONDS_FIELD_NUMBER: _ClassVar[int]
    NODE_SESSIONS_FIELD_NUMBER: _ClassVar[int]
    PRINCIPAL_SESSIONS_FIELD_NUMBER: _ClassVar[int]
    OWNER_SESSIONS_FIELD_NUMBER: _ClassVar[int]
    SESSION_CHECKPOINTS_FIELD_NUMBER: _ClassVar[int]
    WAITING_CREATES_FIELD_NUMBER: _ClassVar[int]
    WAIT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    TTL_SECONDS_FIELD_NUMBER: _ClassVar[int]
    MAX_TTL_SECONDS_FIELD_NUMBER: _ClassVar[int]
    QUEUED_COMMANDS_FIELD_NUMBER: _ClassVar[int]
    BATCH_ITEMS_FIELD_NUMBER: _ClassVar[int]
    REPLY_BYTES_FIELD_NUMBER: _ClassVar[int]
    CLIP_FRAMES_FIELD_NUMBER: _ClassVar[int]
    PRINCIPAL_BYTES_FIELD_NUMBER: _ClassVar[int]
    CONNECTIONS_FIELD_NUMBER: _ClassVar[int]
    CONNECTION_STREAMS_FIELD_NUMBER: _ClassVar[int]
    TRANSFERS_FIELD_NUMBER: _ClassVar[int]
    QUEUED_REPLY_BYTES_FIELD_NUMBER: _ClassVar[int]
    RUNNING_STEP_BYTES_FIELD_NUMBER: _ClassVar[int]
    RECEIPT_BYTES_FIELD_NUMBER: _ClassVar[int]
    SYMBOL_MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    TRANSFER_BYTES_FIELD_NUMBER: _ClassVar[int]
    TRANSFER_IDLE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    DEBUG_FRAMES_FIELD_NUMBER: _ClassVar[int]
    DEBUG_BYTES_FIELD_NUMBER: _ClassVar[int]
    HISTORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_SECONDS_FIELD_NUMBER: _ClassVar[int]
    NODE_EXPLORATIONS_FIELD_NUMBER: _ClassVar[int]
    PRINCIPAL_EXPLORATIONS_FIELD_NUMBER: _ClassVar[int]
    OWNER_EXPLORATIONS_FIELD_NUMBER: _ClassVar[int]
    EXPLORATION_FRAMES_FIELD_NUMBER: _ClassVar[int]
    EXPLORATION_SECONDS_FIELD_NUMBER: _ClassVar[int]
    AWAKE_BYTES_FIELD_NUMBER: _ClassVar[int]
    SLEEPING_BYTES_FIELD_NUMBER: _ClassVar[int]
    SCRATCH_BYTES_FIELD_NUMBER: _ClassVar[int]
    input_frames: int
    step_inputs: int
    step_frames: int
    step_seconds: int
    samples: int
    initial_frames: int
    rom_bytes: int
    symbol_file_bytes: int
    archive_bytes: int
    recording_frames: int
    recording_bytes: int
    recording_seconds: int
    max_recording_frames: int
    max_recording_bytes: int
    max_recording_seconds: int
    node_sessions: int
    principal_sessions: int
    owner_sessions: int
    session_checkpoints: int
    waiting_creates: int
    wait_seconds: int
    ttl_seconds: int
    max_ttl_seconds: int
    queued_commands: int
    batch_items: int
    reply_bytes: int
    clip_frames: int
    principal_bytes: int
    connections: int
    connection_streams: int
    transfers: int
    queued_reply_bytes: int
    running_step_bytes: int
    receipt_bytes: int
    symbol_memory_bytes: int
    transfer_bytes: int
    transfer_idle_seconds: int
    debug_frames: int
    debug_bytes: int
    history_bytes: int
    explain_seconds: int
    node_explorations: int
    principal_explorations: int
    owner_explorations: int
    exploration_frames: int
    exploration_seconds: int
    awake_bytes: int
    sleeping_bytes: int
    scratch_bytes: int
    def __init__(self, input_frames: _Optional[int] = ..., step_inputs: _Optional[int] = ..., step_frames: _Optional[int] = ..., step_seconds: _Optional[int] = ..., samples: _Optional[int] = ..., initial_frames: _Optional[int] = ..., rom_bytes: _Optional[int] = ..., symbol_file_bytes: _Optional[int] = ..., archive_bytes: _Optional[int] = ..., recording_frames: _Optional[int] = ..., recording_bytes: _Optional[int] = ..., recording_seconds: _Optional[int] = ..., max_recording_frames: _Optional[int] = ..., max_recording_bytes: _Optional[int] = ..., max_recording_seconds: _Optional[int] = ..., node_sessions: _Optional[int] = ..., principal_sessions: _Optional[int] = ..., owner_sessions: _Optional[int] = ..., session_checkpoints: _Optional[int] = ..., waiting_creates: _Optional[int] = ..., wait_seconds: _Optional[int] = ..., ttl_seconds: _Optional[int] = ..., max_ttl_seconds: _Optional[int] = ..., queued_commands: _Optional[int] = ..., batch_items: _Optional[int] = ..., reply_bytes: _Optional[int] = ..., clip_frames: _Optional[int] = ..., principal_bytes: _Optional[int] = ..., connections: _Optional[int] = ..., connection_streams: _Optional[int] = ..., transfers: _Optional[int] = ..., queued_reply_bytes: _Optional[int] = ..., running_step_bytes: _Optional[int] = ..., receipt_bytes: _Optional[int] = ..., symbol_memory_bytes: _Optional[int] = ..., transfer_bytes: _Optional[int] = ..., transfer_idle_seconds: _Optional[int] = ..., debug_frames: _Optional[int] = ..., debug_bytes: _Optional[int] = ..., history_bytes: _Optional[int] = ..., explain_seconds: _Optional[int] = ..., node_explorations: _Optional[int] = ..., principal_explorations: _Optional[int] = ..., owner_explorations: _Optional[int] = ..., exploration_frames: _Optional[int] = ..., exploration_seconds: _Optional[int] = ..., awake_bytes: _Optional[int] = ..., sleeping_bytes: _Optional[int] = ..., scratch_bytes: _Optional[int] = ...) -> None: ...
