from framestep.v1 import access_pb2 as _access_pb2
from framestep.v1 import file_pb2 as _file_pb2
from framestep.v1 import game_pb2 as _game_pb2
from framestep.v1 import recording_pb2 as _recording_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class StopReason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STOP_REASON_UNSPECIFIED: _ClassVar[StopReason]
    STOP_REASON_COMPLETED: _ClassVar[StopReason]
    STOP_REASON_CONDITION_MET: _ClassVar[StopReason]
    STOP_REASON_CANCELLED: _ClassVar[StopReason]
    STOP_REASON_DEADLINE: _ClassVar[StopReason]
    STOP_REASON_LIMIT: _ClassVar[StopReason]
    STOP_REASON_SHUTDOWN: _ClassVar[StopReason]
    STOP_REASON_CPU_LOCKED: _ClassVar[StopReason]
    STOP_REASON_BREAKPOINT: _ClassVar[StopReason]
    STOP_REASON_TASK_DONE: _ClassVar[StopReason]
    STOP_REASON_BUDGET_SPENT: _ClassVar[StopReason]
    STOP_REASON_ERROR: _ClassVar[StopReason]
    STOP_REASON_PARTNER: _ClassVar[StopReason]

class Writer(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    WRITER_UNSPECIFIED: _ClassVar[Writer]
    WRITER_CPU: _ClassVar[Writer]
    WRITER_OAM_DMA: _ClassVar[Writer]
    WRITER_VRAM_DMA: _ClassVar[Writer]
    WRITER_POKE: _ClassVar[Writer]
    WRITER_REBOOT: _ClassVar[Writer]

class ActStop(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ACT_STOP_UNSPECIFIED: _ClassVar[ActStop]
    ACT_STOP_CONTROL: _ClassVar[ActStop]
    ACT_STOP_DIALOGUE: _ClassVar[ActStop]
    ACT_STOP_MENU: _ClassVar[ActStop]
    ACT_STOP_BUTTON: _ClassVar[ActStop]
    ACT_STOP_FRAME_LIMIT: _ClassVar[ActStop]
    ACT_STOP_NOT_FOUND: _ClassVar[ActStop]
    ACT_STOP_NO_WAY: _ClassVar[ActStop]
    ACT_STOP_CRASHED: _ClassVar[ActStop]
STOP_REASON_UNSPECIFIED: StopReason
STOP_REASON_COMPLETED: StopReason
STOP_REASON_CONDITION_MET: StopReason
STOP_REASON_CANCELLED: StopReason
STOP_REASON_DEADLINE: StopReason
STOP_REASON_LIMIT: StopReason
STOP_REASON_SHUTDOWN: StopReason
STOP_REASON_CPU_LOCKED: StopReason
STOP_REASON_BREAKPOINT: StopReason
STOP_REASON_TASK_DONE: StopReason
STOP_REASON_BUDGET_SPENT: StopReason
STOP_REASON_ERROR: StopReason
STOP_REASON_PARTNER: StopReason
WRITER_UNSPECIFIED: Writer
WRITER_CPU: Writer
WRITER_OAM_DMA: Writer
WRITER_VRAM_DMA: Writer
WRITER_POKE: Writer
WRITER_REBOOT: Writer
ACT_STOP_UNSPECIFIED: ActStop
ACT_STOP_CONTROL: ActStop
ACT_STOP_DIALOGUE: ActStop
ACT_STOP_MENU: ActStop
ACT_STOP_BUTTON: ActStop
ACT_STOP_FRAME_LIMIT: ActStop
ACT_STOP_NOT_FOUND: ActStop
ACT_STOP_NO_WAY: ActStop
ACT_STOP_CRASHED: ActStop

class Session(_message.Message):
    __slots__ = ("moment", "rom_sha256", "title", "model", "labels", "principal", "created_unix_ms", "ttl_ms", "expires_in_ms", "busy", "game_seconds", "execution_seconds", "recording", "symbol_files", "watches", "task", "grants", "console", "partner")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    ROM_SHA256_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    PRINCIPAL_FIELD_NUMBER: _ClassVar[int]
    CREATED_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    TTL_MS_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_IN_MS_FIELD_NUMBER: _ClassVar[int]
    BUSY_FIELD_NUMBER: _ClassVar[int]
    GAME_SECONDS_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_SECONDS_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    SYMBOL_FILES_FIELD_NUMBER: _ClassVar[int]
    WATCHES_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    GRANTS_FIELD_NUMBER: _ClassVar[int]
    CONSOLE_FIELD_NUMBER: _ClassVar[int]
    PARTNER_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    rom_sha256: str
    title: str
    model: _game_pb2.Model
    labels: _containers.ScalarMap[str, str]
    principal: str
    created_unix_ms: int
    ttl_ms: int
    expires_in_ms: int
    busy: bool
    game_seconds: float
    execution_seconds: float
    recording: _recording_pb2.Recording
    symbol_files: _containers.RepeatedCompositeFieldContainer[_file_pb2.SymbolFileSummary]
    watches: _containers.RepeatedCompositeFieldContainer[_game_pb2.Watch]
    task: _game_pb2.Task
    grants: _containers.RepeatedCompositeFieldContainer[Grant]
    console: int
    partner: Session
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., rom_sha256: _Optional[str] = ..., title: _Optional[str] = ..., model: _Optional[_Union[_game_pb2.Model, str]] = ..., labels: _Optional[_Mapping[str, str]] = ..., principal: _Optional[str] = ..., created_unix_ms: _Optional[int] = ..., ttl_ms: _Optional[int] = ..., expires_in_ms: _Optional[int] = ..., busy: bool = ..., game_seconds: _Optional[float] = ..., execution_seconds: _Optional[float] = ..., recording: _Optional[_Union[_recording_pb2.Recording, _Mapping]] = ..., symbol_files: _Optional[_Iterable[_Union[_file_pb2.SymbolFileSummary, _Mapping]]] = ..., watches: _Optional[_Iterable[_Union[_game_pb2.Watch, _Mapping]]] = ..., task: _Optional[_Union[_game_pb2.Task, _Mapping]] = ..., grants: _Optional[_Iterable[_Union[Grant, _Mapping]]] = ..., console: _Optional[int] = ..., partner: _Optional[_Union[Session, _Mapping]] = ...) -> None: ...

class SessionOptions(_message.Message):
    __slots__ = ("ttl_ms", "labels", "wait_ms", "symbol_files", "watches", "recording", "task", "listen", "freeze", "start_inputs", "partner")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    TTL_MS_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    SYMBOL_FILES_FIELD_NUMBER: _ClassVar[int]
    WATCHES_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    LISTEN_FIELD_NUMBER: _ClassVar[int]
    FREEZE_FIELD_NUMBER: _ClassVar[int]
    START_INPUTS_FIELD_NUMBER: _ClassVar[int]
    PARTNER_FIELD_NUMBER: _ClassVar[int]
    ttl_ms: int
    labels: _containers.ScalarMap[str, str]
    wait_ms: int
    symbol_files: _containers.RepeatedCompositeFieldContainer[_file_pb2.SymbolFile]
    watches: _containers.RepeatedCompositeFieldContainer[_game_pb2.Watch]
    recording: _recording_pb2.RecordingOptions
    task: _game_pb2.Task
    listen: bool
    freeze: _containers.RepeatedScalarFieldContainer[str]
    start_inputs: _containers.RepeatedCompositeFieldContainer[_game_pb2.Input]
    partner: PartnerOptions
    def __init__(self, ttl_ms: _Optional[int] = ..., labels: _Optional[_Mapping[str, str]] = ..., wait_ms: _Optional[int] = ..., symbol_files: _Optional[_Iterable[_Union[_file_pb2.SymbolFile, _Mapping]]] = ..., watches: _Optional[_Iterable[_Union[_game_pb2.Watch, _Mapping]]] = ..., recording: _Optional[_Union[_recording_pb2.RecordingOptions, _Mapping]] = ..., task: _Optional[_Union[_game_pb2.Task, _Mapping]] = ..., listen: bool = ..., freeze: _Optional[_Iterable[str]] = ..., start_inputs: _Optional[_Iterable[_Union[_game_pb2.Input, _Mapping]]] = ..., partner: _Optional[_Union[PartnerOptions, _Mapping]] = ...) -> None: ...

class PartnerOptions(_message.Message):
    __slots__ = ("symbol_files", "watches", "task", "listen", "freeze", "start_inputs")
    SYMBOL_FILES_FIELD_NUMBER: _ClassVar[int]
    WATCHES_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    LISTEN_FIELD_NUMBER: _ClassVar[int]
    FREEZE_FIELD_NUMBER: _ClassVar[int]
    START_INPUTS_FIELD_NUMBER: _ClassVar[int]
    symbol_files: _containers.RepeatedCompositeFieldContainer[_file_pb2.SymbolFile]
    watches: _containers.RepeatedCompositeFieldContainer[_game_pb2.Watch]
    task: _game_pb2.Task
    listen: bool
    freeze: _containers.RepeatedScalarFieldContainer[str]
    start_inputs: _containers.RepeatedCompositeFieldContainer[_game_pb2.Input]
    def __init__(self, symbol_files: _Optional[_Iterable[_Union[_file_pb2.SymbolFile, _Mapping]]] = ..., watches: _Optional[_Iterable[_Union[_game_pb2.Watch, _Mapping]]] = ..., task: _Optional[_Union[_game_pb2.Task, _Mapping]] = ..., listen: bool = ..., freeze: _Optional[_Iterable[str]] = ..., start_inputs: _Optional[_Iterable[_Union[_game_pb2.Input, _Mapping]]] = ...) -> None: ...

class Link(_message.Message):
    __slots__ = ("rom_sha256", "model", "save", "clock_seconds", "ram_seed")
    ROM_SHA256_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SAVE_FIELD_NUMBER: _ClassVar[int]
    CLOCK_SECONDS_FIELD_NUMBER: _ClassVar[int]
    RAM_SEED_FIELD_NUMBER: _ClassVar[int]
    rom_sha256: str
    model: _game_pb2.Model
    save: bytes
    clock_seconds: int
    ram_seed: int
    def __init__(self, rom_sha256: _Optional[str] = ..., model: _Optional[_Union[_game_pb2.Model, str]] = ..., save: _Optional[bytes] = ..., clock_seconds: _Optional[int] = ..., ram_seed: _Optional[int] = ...) -> None: ...

class CreateSessionRequest(_message.Message):
    __slots__ = ("request_id", "rom_sha256", "model", "initial_frames", "save", "clock_seconds", "options", "ram_seed", "link")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    ROM_SHA256_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    INITIAL_FRAMES_FIELD_NUMBER: _ClassVar[int]
    SAVE_FIELD_NUMBER: _ClassVar[int]
    CLOCK_SECONDS_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    RAM_SEED_FIELD_NUMBER: _ClassVar[int]
    LINK_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    rom_sha256: str
    model: _game_pb2.Model
    initial_frames: int
    save: bytes
    clock_seconds: int
    options: SessionOptions
    ram_seed: int
    link: Link
    def __init__(self, request_id: _Optional[str] = ..., rom_sha256: _Optional[str] = ..., model: _Optional[_Union[_game_pb2.Model, str]] = ..., initial_frames: _Optional[int] = ..., save: _Optional[bytes] = ..., clock_seconds: _Optional[int] = ..., options: _Optional[_Union[SessionOptions, _Mapping]] = ..., ram_seed: _Optional[int] = ..., link: _Optional[_Union[Link, _Mapping]] = ...) -> None: ...

class CreateSessionResponse(_message.Message):
    __slots__ = ("session", "duplicate", "warnings", "events", "errors", "faults")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    session: Session
    duplicate: bool
    warnings: _containers.RepeatedScalarFieldContainer[str]
    events: _containers.RepeatedCompositeFieldContainer[_game_pb2.Event]
    errors: _containers.RepeatedCompositeFieldContainer[_game_pb2.RuntimeError]
    faults: _containers.RepeatedCompositeFieldContainer[Fault]
    def __init__(self, session: _Optional[_Union[Session, _Mapping]] = ..., duplicate: bool = ..., warnings: _Optional[_Iterable[str]] = ..., events: _Optional[_Iterable[_Union[_game_pb2.Event, _Mapping]]] = ..., errors: _Optional[_Iterable[_Union[_game_pb2.RuntimeError, _Mapping]]] = ..., faults: _Optional[_Iterable[_Union[Fault, _Mapping]]] = ...) -> None: ...

class GetSessionRequest(_message.Message):
    __slots__ = ("session_id",)
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    def __init__(self, session_id: _Optional[str] = ...) -> None: ...

class GetSessionResponse(_message.Message):
    __slots__ = ("session",)
    SESSION_FIELD_NUMBER: _ClassVar[int]
    session: Session
    def __init__(self, session: _Optional[_Union[Session, _Mapping]] = ...) -> None: ...

class ListSessionsRequest(_message.Message):
    __slots__ = ("page_size", "page_token")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListSessionsResponse(_message.Message):
    __slots__ = ("sessions", "next_page_token")
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    sessions: _containers.RepeatedCompositeFieldContainer[Session]
    next_page_token: str
    def __init__(self, sessions: _Optional[_Iterable[_Union[Session, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class RenewSessionsRequest(_message.Message):
    __slots__ = ("session_id",)
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    def __init__(self, session_id: _Optional[str] = ...) -> None: ...

class RenewSessionsResponse(_message.Message):
    __slots__ = ("renewed", "shortest_ttl_ms")
    RENEWED_FIELD_NUMBER: _ClassVar[int]
    SHORTEST_TTL_MS_FIELD_NUMBER: _ClassVar[int]
    renewed: int
    shortest_ttl_ms: int
    def __init__(self, renewed: _Optional[int] = ..., shortest_ttl_ms: _Optional[int] = ...) -> None: ...

class StepRequest(_message.Message):
    __slots__ = ("session_id", "request_id", "expected_revision", "inputs", "capture", "until", "stop_at_breakpoint", "sound", "stop_at_crash", "tally", "stop_on_error", "partner_inputs", "partner_capture")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    STOP_AT_BREAKPOINT_FIELD_NUMBER: _ClassVar[int]
    SOUND_FIELD_NUMBER: _ClassVar[int]
    STOP_AT_CRASH_FIELD_NUMBER: _ClassVar[int]
    TALLY_FIELD_NUMBER: _ClassVar[int]
    STOP_ON_ERROR_FIELD_NUMBER: _ClassVar[int]
    PARTNER_INPUTS_FIELD_NUMBER: _ClassVar[int]
    PARTNER_CAPTURE_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    request_id: str
    expected_revision: int
    inputs: _containers.RepeatedCompositeFieldContainer[_game_pb2.Input]
    capture: _game_pb2.Capture
    until: str
    stop_at_breakpoint: bool
    sound: bool
    stop_at_crash: bool
    tally: _game_pb2.TallyOptions
    stop_on_error: bool
    partner_inputs: _containers.RepeatedCompositeFieldContainer[_game_pb2.Input]
    partner_capture: _game_pb2.Capture
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., expected_revision: _Optional[int] = ..., inputs: _Optional[_Iterable[_Union[_game_pb2.Input, _Mapping]]] = ..., capture: _Optional[_Union[_game_pb2.Capture, _Mapping]] = ..., until: _Optional[str] = ..., stop_at_breakpoint: bool = ..., sound: bool = ..., stop_at_crash: bool = ..., tally: _Optional[_Union[_game_pb2.TallyOptions, _Mapping]] = ..., stop_on_error: bool = ..., partner_inputs: _Optional[_Iterable[_Union[_game_pb2.Input, _Mapping]]] = ..., partner_capture: _Optional[_Union[_game_pb2.Capture, _Mapping]] = ...) -> None: ...

class StepResponse(_message.Message):
    __slots__ = ("moment", "duplicate", "advanced_frames", "stop_reason", "captured", "events", "dropped_events", "errors", "pad_read", "reward", "sound", "tally", "faults", "partner", "checkpoint_id")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    ADVANCED_FRAMES_FIELD_NUMBER: _ClassVar[int]
    STOP_REASON_FIELD_NUMBER: _ClassVar[int]
    CAPTURED_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    DROPPED_EVENTS_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    PAD_READ_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    SOUND_FIELD_NUMBER: _ClassVar[int]
    TALLY_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    PARTNER_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    duplicate: bool
    advanced_frames: int
    stop_reason: StopReason
    captured: _game_pb2.Captured
    events: _containers.RepeatedCompositeFieldContainer[_game_pb2.Event]
    dropped_events: int
    errors: _containers.RepeatedCompositeFieldContainer[_game_pb2.RuntimeError]
    pad_read: bool
    reward: float
    sound: Sound
    tally: _game_pb2.Tally
    faults: _containers.RepeatedCompositeFieldContainer[Fault]
    partner: StepResponse
    checkpoint_id: str
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., duplicate: bool = ..., advanced_frames: _Optional[int] = ..., stop_reason: _Optional[_Union[StopReason, str]] = ..., captured: _Optional[_Union[_game_pb2.Captured, _Mapping]] = ..., events: _Optional[_Iterable[_Union[_game_pb2.Event, _Mapping]]] = ..., dropped_events: _Optional[int] = ..., errors: _Optional[_Iterable[_Union[_game_pb2.RuntimeError, _Mapping]]] = ..., pad_read: bool = ..., reward: _Optional[float] = ..., sound: _Optional[_Union[Sound, _Mapping]] = ..., tally: _Optional[_Union[_game_pb2.Tally, _Mapping]] = ..., faults: _Optional[_Iterable[_Union[Fault, _Mapping]]] = ..., partner: _Optional[_Union[StepResponse, _Mapping]] = ..., checkpoint_id: _Optional[str] = ...) -> None: ...

class Place(_message.Message):
    __slots__ = ("bank", "address", "symbol", "function", "file", "line")
    BANK_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    SYMBOL_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    bank: int
    address: int
    symbol: str
    function: str
    file: str
    line: int
    def __init__(self, bank: _Optional[int] = ..., address: _Optional[int] = ..., symbol: _Optional[str] = ..., function: _Optional[str] = ..., file: _Optional[str] = ..., line: _Optional[int] = ...) -> None: ...

class Instruction(_message.Message):
    __slots__ = ("at", "code", "text", "frame", "registers")
    AT_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    REGISTERS_FIELD_NUMBER: _ClassVar[int]
    at: Place
    code: bytes
    text: str
    frame: int
    registers: Registers
    def __init__(self, at: _Optional[_Union[Place, _Mapping]] = ..., code: _Optional[bytes] = ..., text: _Optional[str] = ..., frame: _Optional[int] = ..., registers: _Optional[_Union[Registers, _Mapping]] = ...) -> None: ...

class MemoryWrite(_message.Message):
    __slots__ = ("frame", "from_json", "to_json", "at", "backtrace", "by", "target")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    FROM_JSON_FIELD_NUMBER: _ClassVar[int]
    TO_JSON_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    BACKTRACE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    frame: int
    from_json: str
    to_json: str
    at: Place
    backtrace: _containers.RepeatedCompositeFieldContainer[Place]
    by: Writer
    target: Place
    def __init__(self, frame: _Optional[int] = ..., from_json: _Optional[str] = ..., to_json: _Optional[str] = ..., at: _Optional[_Union[Place, _Mapping]] = ..., backtrace: _Optional[_Iterable[_Union[Place, _Mapping]]] = ..., by: _Optional[_Union[Writer, str]] = ..., target: _Optional[_Union[Place, _Mapping]] = ...) -> None: ...

class Fault(_message.Message):
    __slots__ = ("kind", "is_error", "frame", "at", "backtrace", "instructions", "sentence", "cause", "cause_frame", "cause_backtrace", "cause_is_certain", "runtime_error", "last_write", "picture")
    KIND_FIELD_NUMBER: _ClassVar[int]
    IS_ERROR_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    BACKTRACE_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTIONS_FIELD_NUMBER: _ClassVar[int]
    SENTENCE_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FRAME_FIELD_NUMBER: _ClassVar[int]
    CAUSE_BACKTRACE_FIELD_NUMBER: _ClassVar[int]
    CAUSE_IS_CERTAIN_FIELD_NUMBER: _ClassVar[int]
    RUNTIME_ERROR_FIELD_NUMBER: _ClassVar[int]
    LAST_WRITE_FIELD_NUMBER: _ClassVar[int]
    PICTURE_FIELD_NUMBER: _ClassVar[int]
    kind: str
    is_error: bool
    frame: int
    at: Place
    backtrace: _containers.RepeatedCompositeFieldContainer[Place]
    instructions: _containers.RepeatedCompositeFieldContainer[Instruction]
    sentence: str
    cause: Place
    cause_frame: int
    cause_backtrace: _containers.RepeatedCompositeFieldContainer[Place]
    cause_is_certain: bool
    runtime_error: str
    last_write: MemoryWrite
    picture: bytes
    def __init__(self, kind: _Optional[str] = ..., is_error: bool = ..., frame: _Optional[int] = ..., at: _Optional[_Union[Place, _Mapping]] = ..., backtrace: _Optional[_Iterable[_Union[Place, _Mapping]]] = ..., instructions: _Optional[_Iterable[_Union[Instruction, _Mapping]]] = ..., sentence: _Optional[str] = ..., cause: _Optional[_Union[Place, _Mapping]] = ..., cause_frame: _Optional[int] = ..., cause_backtrace: _Optional[_Iterable[_Union[Place, _Mapping]]] = ..., cause_is_certain: bool = ..., runtime_error: _Optional[str] = ..., last_write: _Optional[_Union[MemoryWrite, _Mapping]] = ..., picture: _Optional[bytes] = ...) -> None: ...

class Sound(_message.Message):
    __slots__ = ("sample_rate", "pcm")
    SAMPLE_RATE_FIELD_NUMBER: _ClassVar[int]
    PCM_FIELD_NUMBER: _ClassVar[int]
    sample_rate: int
    pcm: bytes
    def __init__(self, sample_rate: _Optional[int] = ..., pcm: _Optional[bytes] = ...) -> None: ...

class BatchItem(_message.Message):
    __slots__ = ("step", "restore", "poke", "branch")
    STEP_FIELD_NUMBER: _ClassVar[int]
    RESTORE_FIELD_NUMBER: _ClassVar[int]
    POKE_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    step: StepRequest
    restore: RestoreCheckpointRequest
    poke: PokeRequest
    branch: Branch
    def __init__(self, step: _Optional[_Union[StepRequest, _Mapping]] = ..., restore: _Optional[_Union[RestoreCheckpointRequest, _Mapping]] = ..., poke: _Optional[_Union[PokeRequest, _Mapping]] = ..., branch: _Optional[_Union[Branch, _Mapping]] = ...) -> None: ...

class Branch(_message.Message):
    __slots__ = ("step", "checkpoint_id", "fork", "keep", "discard")
    STEP_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    FORK_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    DISCARD_FIELD_NUMBER: _ClassVar[int]
    step: StepRequest
    checkpoint_id: str
    fork: bool
    keep: bool
    discard: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, step: _Optional[_Union[StepRequest, _Mapping]] = ..., checkpoint_id: _Optional[str] = ..., fork: bool = ..., keep: bool = ..., discard: _Optional[_Iterable[str]] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ("reason", "message", "retry_after_ms")
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    RETRY_AFTER_MS_FIELD_NUMBER: _ClassVar[int]
    reason: _access_pb2.Reason
    message: str
    retry_after_ms: int
    def __init__(self, reason: _Optional[_Union[_access_pb2.Reason, str]] = ..., message: _Optional[str] = ..., retry_after_ms: _Optional[int] = ...) -> None: ...

class BatchResult(_message.Message):
    __slots__ = ("step", "restore", "failure", "poke")
    STEP_FIELD_NUMBER: _ClassVar[int]
    RESTORE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    POKE_FIELD_NUMBER: _ClassVar[int]
    step: StepResponse
    restore: RestoreCheckpointResponse
    failure: Failure
    poke: PokeResponse
    def __init__(self, step: _Optional[_Union[StepResponse, _Mapping]] = ..., restore: _Optional[_Union[RestoreCheckpointResponse, _Mapping]] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ..., poke: _Optional[_Union[PokeResponse, _Mapping]] = ...) -> None: ...

class BatchStepRequest(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[BatchItem]
    def __init__(self, items: _Optional[_Iterable[_Union[BatchItem, _Mapping]]] = ...) -> None: ...

class BatchStepResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[BatchResult]
    def __init__(self, results: _Optional[_Iterable[_Union[BatchResult, _Mapping]]] = ...) -> None: ...

class StepStreamRequest(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[BatchItem]
    def __init__(self, items: _Optional[_Iterable[_Union[BatchItem, _Mapping]]] = ...) -> None: ...

class StepStreamResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[BatchResult]
    def __init__(self, results: _Optional[_Iterable[_Union[BatchResult, _Mapping]]] = ...) -> None: ...

class CancelStepRequest(_message.Message):
    __slots__ = ("session_id", "request_id")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    request_id: str
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class CancelStepResponse(_message.Message):
    __slots__ = ("cancelled",)
    CANCELLED_FIELD_NUMBER: _ClassVar[int]
    cancelled: bool
    def __init__(self, cancelled: bool = ...) -> None: ...

class ObserveRequest(_message.Message):
    __slots__ = ("session_id", "capture")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    capture: _game_pb2.Capture
    def __init__(self, session_id: _Optional[str] = ..., capture: _Optional[_Union[_game_pb2.Capture, _Mapping]] = ...) -> None: ...

class ObserveResponse(_message.Message):
    __slots__ = ("moment", "captured", "recent_events")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    CAPTURED_FIELD_NUMBER: _ClassVar[int]
    RECENT_EVENTS_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    captured: _game_pb2.Captured
    recent_events: _containers.RepeatedCompositeFieldContainer[_game_pb2.Event]
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., captured: _Optional[_Union[_game_pb2.Captured, _Mapping]] = ..., recent_events: _Optional[_Iterable[_Union[_game_pb2.Event, _Mapping]]] = ...) -> None: ...

class CloseSessionRequest(_message.Message):
    __slots__ = ("session_id",)
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    def __init__(self, session_id: _Optional[str] = ...) -> None: ...

class CloseSessionResponse(_message.Message):
    __slots__ = ("already_closed", "recording_id")
    ALREADY_CLOSED_FIELD_NUMBER: _ClassVar[int]
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    already_closed: bool
    recording_id: str
    def __init__(self, already_closed: bool = ..., recording_id: _Optional[str] = ...) -> None: ...

class InspectRequest(_message.Message):
    __slots__ = ("session_id", "objects", "registers", "tile_map", "palettes", "memory")
    class Objects(_message.Message):
        __slots__ = ("visible_only", "limit")
        VISIBLE_ONLY_FIELD_NUMBER: _ClassVar[int]
        LIMIT_FIELD_NUMBER: _ClassVar[int]
        visible_only: bool
        limit: int
        def __init__(self, visible_only: bool = ..., limit: _Optional[int] = ...) -> None: ...
    class Whole(_message.Message):
        __slots__ = ()
        def __init__(self) -> None: ...
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    REGISTERS_FIELD_NUMBER: _ClassVar[int]
    TILE_MAP_FIELD_NUMBER: _ClassVar[int]
    PALETTES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    objects: InspectRequest.Objects
    registers: InspectRequest.Whole
    tile_map: InspectRequest.Whole
    palettes: InspectRequest.Whole
    memory: _game_pb2.MemoryRange
    def __init__(self, session_id: _Optional[str] = ..., objects: _Optional[_Union[InspectRequest.Objects, _Mapping]] = ..., registers: _Optional[_Union[InspectRequest.Whole, _Mapping]] = ..., tile_map: _Optional[_Union[InspectRequest.Whole, _Mapping]] = ..., palettes: _Optional[_Union[InspectRequest.Whole, _Mapping]] = ..., memory: _Optional[_Union[_game_pb2.MemoryRange, _Mapping]] = ...) -> None: ...

class InspectResponse(_message.Message):
    __slots__ = ("moment", "objects", "registers", "tile_map", "palettes", "memory")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    REGISTERS_FIELD_NUMBER: _ClassVar[int]
    TILE_MAP_FIELD_NUMBER: _ClassVar[int]
    PALETTES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    objects: ObjectTable
    registers: Registers
    tile_map: TileMap
    palettes: Palettes
    memory: bytes
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., objects: _Optional[_Union[ObjectTable, _Mapping]] = ..., registers: _Optional[_Union[Registers, _Mapping]] = ..., tile_map: _Optional[_Union[TileMap, _Mapping]] = ..., palettes: _Optional[_Union[Palettes, _Mapping]] = ..., memory: _Optional[bytes] = ...) -> None: ...

class Object(_message.Message):
    __slots__ = ("index", "x", "y", "tile", "attributes", "width", "height", "visible")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    TILE_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    VISIBLE_FIELD_NUMBER: _ClassVar[int]
    index: int
    x: int
    y: int
    tile: int
    attributes: int
    width: int
    height: int
    visible: bool
    def __init__(self, index: _Optional[int] = ..., x: _Optional[int] = ..., y: _Optional[int] = ..., tile: _Optional[int] = ..., attributes: _Optional[int] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., visible: bool = ...) -> None: ...

class ObjectTable(_message.Message):
    __slots__ = ("objects", "peak_per_line", "lines_over_limit")
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    PEAK_PER_LINE_FIELD_NUMBER: _ClassVar[int]
    LINES_OVER_LIMIT_FIELD_NUMBER: _ClassVar[int]
    objects: _containers.RepeatedCompositeFieldContainer[Object]
    peak_per_line: int
    lines_over_limit: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, objects: _Optional[_Iterable[_Union[Object, _Mapping]]] = ..., peak_per_line: _Optional[int] = ..., lines_over_limit: _Optional[_Iterable[int]] = ...) -> None: ...

class Registers(_message.Message):
    __slots__ = ("a", "f", "b", "c", "d", "e", "h", "l", "sp", "pc", "interrupts_enabled", "halted", "double_speed", "location")
    A_FIELD_NUMBER: _ClassVar[int]
    F_FIELD_NUMBER: _ClassVar[int]
    B_FIELD_NUMBER: _ClassVar[int]
    C_FIELD_NUMBER: _ClassVar[int]
    D_FIELD_NUMBER: _ClassVar[int]
    E_FIELD_NUMBER: _ClassVar[int]
    H_FIELD_NUMBER: _ClassVar[int]
    L_FIELD_NUMBER: _ClassVar[int]
    SP_FIELD_NUMBER: _ClassVar[int]
    PC_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTS_ENABLED_FIELD_NUMBER: _ClassVar[int]
    HALTED_FIELD_NUMBER: _ClassVar[int]
    DOUBLE_SPEED_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    a: int
    f: int
    b: int
    c: int
    d: int
    e: int
    h: int
    l: int
    sp: int
    pc: int
    interrupts_enabled: bool
    halted: bool
    double_speed: bool
    location: _game_pb2.Location
    def __init__(self, a: _Optional[int] = ..., f: _Optional[int] = ..., b: _Optional[int] = ..., c: _Optional[int] = ..., d: _Optional[int] = ..., e: _Optional[int] = ..., h: _Optional[int] = ..., l: _Optional[int] = ..., sp: _Optional[int] = ..., pc: _Optional[int] = ..., interrupts_enabled: bool = ..., halted: bool = ..., double_speed: bool = ..., location: _Optional[_Union[_game_pb2.Location, _Mapping]] = ...) -> None: ...

class TileMap(_message.Message):
    __slots__ = ("columns", "rows", "tiles")
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    TILES_FIELD_NUMBER: _ClassVar[int]
    columns: int
    rows: int
    tiles: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, columns: _Optional[int] = ..., rows: _Optional[int] = ..., tiles: _Optional[_Iterable[int]] = ...) -> None: ...

class Palette(_message.Message):
    __slots__ = ("colours",)
    COLOURS_FIELD_NUMBER: _ClassVar[int]
    colours: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, colours: _Optional[_Iterable[int]] = ...) -> None: ...

class Palettes(_message.Message):
    __slots__ = ("background", "objects")
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    background: _containers.RepeatedCompositeFieldContainer[Palette]
    objects: _containers.RepeatedCompositeFieldContainer[Palette]
    def __init__(self, background: _Optional[_Iterable[_Union[Palette, _Mapping]]] = ..., objects: _Optional[_Iterable[_Union[Palette, _Mapping]]] = ...) -> None: ...

class ReadVariablesRequest(_message.Message):
    __slots__ = ("session_id", "names")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, session_id: _Optional[str] = ..., names: _Optional[_Iterable[str]] = ...) -> None: ...

class ReadVariablesResponse(_message.Message):
    __slots__ = ("moment", "variables", "scene", "scene_name", "warnings")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    SCENE_FIELD_NUMBER: _ClassVar[int]
    SCENE_NAME_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    variables: _containers.RepeatedCompositeFieldContainer[_game_pb2.Variable]
    scene: str
    scene_name: str
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., variables: _Optional[_Iterable[_Union[_game_pb2.Variable, _Mapping]]] = ..., scene: _Optional[str] = ..., scene_name: _Optional[str] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class EvaluateRequest(_message.Message):
    __slots__ = ("session_id", "expression", "events", "marks", "logged", "said")
    class EventsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class MarksEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class LoggedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class SaidEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    LOGGED_FIELD_NUMBER: _ClassVar[int]
    SAID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    expression: str
    events: _containers.ScalarMap[str, int]
    marks: _containers.ScalarMap[str, int]
    logged: _containers.ScalarMap[str, int]
    said: _containers.ScalarMap[str, int]
    def __init__(self, session_id: _Optional[str] = ..., expression: _Optional[str] = ..., events: _Optional[_Mapping[str, int]] = ..., marks: _Optional[_Mapping[str, int]] = ..., logged: _Optional[_Mapping[str, int]] = ..., said: _Optional[_Mapping[str, int]] = ...) -> None: ...

class EvaluateResponse(_message.Message):
    __slots__ = ("moment", "value_json", "holds")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    VALUE_JSON_FIELD_NUMBER: _ClassVar[int]
    HOLDS_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    value_json: str
    holds: bool
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., value_json: _Optional[str] = ..., holds: bool = ...) -> None: ...

class PlanActRequest(_message.Message):
    __slots__ = ("session_id", "walk_to", "talk_to", "read", "choose", "max_frames")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    WALK_TO_FIELD_NUMBER: _ClassVar[int]
    TALK_TO_FIELD_NUMBER: _ClassVar[int]
    READ_FIELD_NUMBER: _ClassVar[int]
    CHOOSE_FIELD_NUMBER: _ClassVar[int]
    MAX_FRAMES_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    walk_to: str
    talk_to: str
    read: bool
    choose: str
    max_frames: int
    def __init__(self, session_id: _Optional[str] = ..., walk_to: _Optional[str] = ..., talk_to: _Optional[str] = ..., read: bool = ..., choose: _Optional[str] = ..., max_frames: _Optional[int] = ...) -> None: ...

class PlanActResponse(_message.Message):
    __slots__ = ("moment", "inputs", "succeeded", "stop", "sentence", "said")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    SUCCEEDED_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    SENTENCE_FIELD_NUMBER: _ClassVar[int]
    SAID_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    inputs: _containers.RepeatedCompositeFieldContainer[_game_pb2.Input]
    succeeded: bool
    stop: ActStop
    sentence: str
    said: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., inputs: _Optional[_Iterable[_Union[_game_pb2.Input, _Mapping]]] = ..., succeeded: bool = ..., stop: _Optional[_Union[ActStop, str]] = ..., sentence: _Optional[str] = ..., said: _Optional[_Iterable[str]] = ...) -> None: ...

class PokeRequest(_message.Message):
    __slots__ = ("session_id", "request_id", "expected_revision", "target", "value", "data")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    request_id: str
    expected_revision: int
    target: str
    value: str
    data: bytes
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., expected_revision: _Optional[int] = ..., target: _Optional[str] = ..., value: _Optional[str] = ..., data: _Optional[bytes] = ...) -> None: ...

class PokeResponse(_message.Message):
    __slots__ = ("moment", "duplicate")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    duplicate: bool
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., duplicate: bool = ...) -> None: ...

class SetWatchesRequest(_message.Message):
    __slots__ = ("session_id", "request_id", "expected_revision", "watches", "listen")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    WATCHES_FIELD_NUMBER: _ClassVar[int]
    LISTEN_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    request_id: str
    expected_revision: int
    watches: _containers.RepeatedCompositeFieldContainer[_game_pb2.Watch]
    listen: bool
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., expected_revision: _Optional[int] = ..., watches: _Optional[_Iterable[_Union[_game_pb2.Watch, _Mapping]]] = ..., listen: bool = ...) -> None: ...

class SetWatchesResponse(_message.Message):
    __slots__ = ("moment", "duplicate")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    duplicate: bool
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., duplicate: bool = ...) -> None: ...

class RebootRequest(_message.Message):
    __slots__ = ("session_id", "request_id", "expected_revision")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    request_id: str
    expected_revision: int
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., expected_revision: _Optional[int] = ...) -> None: ...

class RebootResponse(_message.Message):
    __slots__ = ("moment", "duplicate")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    duplicate: bool
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., duplicate: bool = ...) -> None: ...

class AdvanceClockRequest(_message.Message):
    __slots__ = ("session_id", "request_id", "expected_revision", "seconds")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    request_id: str
    expected_revision: int
    seconds: int
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., expected_revision: _Optional[int] = ..., seconds: _Optional[int] = ...) -> None: ...

class AdvanceClockResponse(_message.Message):
    __slots__ = ("moment", "duplicate")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    duplicate: bool
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., duplicate: bool = ...) -> None: ...

class TiltRequest(_message.Message):
    __slots__ = ("session_id", "request_id", "expected_revision", "x", "y")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    request_id: str
    expected_revision: int
    x: float
    y: float
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., expected_revision: _Optional[int] = ..., x: _Optional[float] = ..., y: _Optional[float] = ...) -> None: ...

class TiltResponse(_message.Message):
    __slots__ = ("moment", "duplicate")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    duplicate: bool
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., duplicate: bool = ...) -> None: ...

class ExportSaveRequest(_message.Message):
    __slots__ = ("session_id",)
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    def __init__(self, session_id: _Optional[str] = ...) -> None: ...

class ExportSaveResponse(_message.Message):
    __slots__ = ("moment", "save")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    SAVE_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    save: bytes
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., save: _Optional[bytes] = ...) -> None: ...

class StartRecordingRequest(_message.Message):
    __slots__ = ("session_id", "request_id", "expected_revision", "options")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    request_id: str
    expected_revision: int
    options: _recording_pb2.RecordingOptions
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., expected_revision: _Optional[int] = ..., options: _Optional[_Union[_recording_pb2.RecordingOptions, _Mapping]] = ...) -> None: ...

class StartRecordingResponse(_message.Message):
    __slots__ = ("moment", "duplicate", "recording")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    duplicate: bool
    recording: _recording_pb2.Recording
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., duplicate: bool = ..., recording: _Optional[_Union[_recording_pb2.Recording, _Mapping]] = ...) -> None: ...

class StopRecordingRequest(_message.Message):
    __slots__ = ("session_id", "request_id", "expected_revision", "outcome", "reason")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    request_id: str
    expected_revision: int
    outcome: _recording_pb2.Outcome
    reason: str
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., expected_revision: _Optional[int] = ..., outcome: _Optional[_Union[_recording_pb2.Outcome, str]] = ..., reason: _Optional[str] = ...) -> None: ...

class StopRecordingResponse(_message.Message):
    __slots__ = ("moment", "duplicate", "recording")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    duplicate: bool
    recording: _recording_pb2.Recording
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., duplicate: bool = ..., recording: _Optional[_Union[_recording_pb2.Recording, _Mapping]] = ...) -> None: ...

class MarkRequest(_message.Message):
    __slots__ = ("session_id", "request_id", "expected_revision", "label")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    request_id: str
    expected_revision: int
    label: str
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., expected_revision: _Optional[int] = ..., label: _Optional[str] = ...) -> None: ...

class MarkResponse(_message.Message):
    __slots__ = ("moment", "duplicate", "recorded")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    RECORDED_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    duplicate: bool
    recorded: bool
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., duplicate: bool = ..., recorded: bool = ...) -> None: ...

class AddEventRequest(_message.Message):
    __slots__ = ("session_id", "request_id", "expected_revision", "name", "data_json")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    DATA_JSON_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    request_id: str
    expected_revision: int
    name: str
    data_json: str
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., expected_revision: _Optional[int] = ..., name: _Optional[str] = ..., data_json: _Optional[str] = ...) -> None: ...

class AddEventResponse(_message.Message):
    __slots__ = ("moment", "duplicate", "recorded")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    RECORDED_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    duplicate: bool
    recorded: bool
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., duplicate: bool = ..., recorded: bool = ...) -> None: ...

class ClaimRequest(_message.Message):
    __slots__ = ("session_id", "request_id", "expected_revision", "tokens", "cost", "note")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    request_id: str
    expected_revision: int
    tokens: int
    cost: float
    note: str
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., expected_revision: _Optional[int] = ..., tokens: _Optional[int] = ..., cost: _Optional[float] = ..., note: _Optional[str] = ...) -> None: ...

class ClaimResponse(_message.Message):
    __slots__ = ("moment", "duplicate", "recorded")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    RECORDED_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    duplicate: bool
    recorded: bool
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., duplicate: bool = ..., recorded: bool = ...) -> None: ...

class RestoreCheckpointRequest(_message.Message):
    __slots__ = ("session_id", "request_id", "expected_revision", "checkpoint_id", "capture")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_REVISION_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    request_id: str
    expected_revision: int
    checkpoint_id: str
    capture: _game_pb2.Capture
    def __init__(self, session_id: _Optional[str] = ..., request_id: _Optional[str] = ..., expected_revision: _Optional[int] = ..., checkpoint_id: _Optional[str] = ..., capture: _Optional[_Union[_game_pb2.Capture, _Mapping]] = ...) -> None: ...

class RestoreCheckpointResponse(_message.Message):
    __slots__ = ("moment", "duplicate", "captured")
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    CAPTURED_FIELD_NUMBER: _ClassVar[int]
    moment: _game_pb2.Moment
    duplicate: bool
    captured: _game_pb2.Captured
    def __init__(self, moment: _Optional[_Union[_game_pb2.Moment, _Mapping]] = ..., duplicate: bool = ..., captured: _Optional[_Union[_game_pb2.Captured, _Mapping]] = ...) -> None: ...

class ForkCheckpointRequest(_message.Message):
    __slots__ = ("request_id", "checkpoint_id", "count", "options")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    checkpoint_id: str
    count: int
    options: SessionOptions
    def __init__(self, request_id: _Optional[str] = ..., checkpoint_id: _Optional[str] = ..., count: _Optional[int] = ..., options: _Optional[_Union[SessionOptions, _Mapping]] = ...) -> None: ...

class ForkCheckpointResponse(_message.Message):
    __slots__ = ("sessions", "duplicate", "abridged")
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    ABRIDGED_FIELD_NUMBER: _ClassVar[int]
    sessions: _containers.RepeatedCompositeFieldContainer[Session]
    duplicate: bool
    abridged: bool
    def __init__(self, sessions: _Optional[_Iterable[_Union[Session, _Mapping]]] = ..., duplicate: bool = ..., abridged: bool = ...) -> None: ...

class Grant(_message.Message):
    __slots__ = ("grant_id", "right", "console")
    GRANT_ID_FIELD_NUMBER: _ClassVar[int]
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    CONSOLE_FIELD_NUMBER: _ClassVar[int]
    grant_id: str
    right: _access_pb2.Right
    console: int
    def __init__(self, grant_id: _Optional[str] = ..., right: _Optional[_Union[_access_pb2.Right, str]] = ..., console: _Optional[int] = ...) -> None: ...

class CreateGrantRequest(_message.Message):
    __slots__ = ("session_id", "right")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    right: _access_pb2.Right
    def __init__(self, session_id: _Optional[str] = ..., right: _Optional[_Union[_access_pb2.Right, str]] = ...) -> None: ...

class CreateGrantResponse(_message.Message):
    __slots__ = ("grant", "token")
    GRANT_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    grant: Grant
    token: str
    def __init__(self, grant: _Optional[_Union[Grant, _Mapping]] = ..., token: _Optional[str] = ...) -> None: ...

class RevokeGrantRequest(_message.Message):
    __slots__ = ("session_id", "grant_id")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    GRANT_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    grant_id: str
    def __init__(self, session_id: _Optional[str] = ..., grant_id: _Optional[str] = ...) -> None: ...

class RevokeGrantResponse(_message.Message):
    __slots__ = ("revoked",)
    REVOKED_FIELD_NUMBER: _ClassVar[int]
    revoked: bool
    def __init__(self, revoked: bool = ...) -> None: ...
