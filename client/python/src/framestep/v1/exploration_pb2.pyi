from framestep.v1 import access_pb2 as _access_pb2
from framestep.v1 import debug_pb2 as _debug_pb2
from framestep.v1 import file_pb2 as _file_pb2
from framestep.v1 import game_pb2 as _game_pb2
from framestep.v1 import session_pb2 as _session_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ExplorationState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EXPLORATION_STATE_UNSPECIFIED: _ClassVar[ExplorationState]
    EXPLORATION_STATE_SEARCHING: _ClassVar[ExplorationState]
    EXPLORATION_STATE_SHRINKING: _ClassVar[ExplorationState]
    EXPLORATION_STATE_DONE: _ClassVar[ExplorationState]
    EXPLORATION_STATE_FAILED: _ClassVar[ExplorationState]

class Strategy(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STRATEGY_UNSPECIFIED: _ClassVar[Strategy]
    STRATEGY_GUIDED: _ClassVar[Strategy]
    STRATEGY_RANDOM: _ClassVar[Strategy]
EXPLORATION_STATE_UNSPECIFIED: ExplorationState
EXPLORATION_STATE_SEARCHING: ExplorationState
EXPLORATION_STATE_SHRINKING: ExplorationState
EXPLORATION_STATE_DONE: ExplorationState
EXPLORATION_STATE_FAILED: ExplorationState
STRATEGY_UNSPECIFIED: Strategy
STRATEGY_GUIDED: Strategy
STRATEGY_RANDOM: Strategy

class Exploration(_message.Message):
    __slots__ = ("exploration_id", "state", "progress", "elapsed_ms", "frames", "time_ms", "rom_sha256", "model", "ttl_ms", "created_unix_ms", "message", "principal")
    EXPLORATION_ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    ELAPSED_MS_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    TIME_MS_FIELD_NUMBER: _ClassVar[int]
    ROM_SHA256_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TTL_MS_FIELD_NUMBER: _ClassVar[int]
    CREATED_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    PRINCIPAL_FIELD_NUMBER: _ClassVar[int]
    exploration_id: str
    state: ExplorationState
    progress: ExplorationProgress
    elapsed_ms: int
    frames: int
    time_ms: int
    rom_sha256: str
    model: _game_pb2.Model
    ttl_ms: int
    created_unix_ms: int
    message: str
    principal: str
    def __init__(self, exploration_id: _Optional[str] = ..., state: _Optional[_Union[ExplorationState, str]] = ..., progress: _Optional[_Union[ExplorationProgress, _Mapping]] = ..., elapsed_ms: _Optional[int] = ..., frames: _Optional[int] = ..., time_ms: _Optional[int] = ..., rom_sha256: _Optional[str] = ..., model: _Optional[_Union[_game_pb2.Model, str]] = ..., ttl_ms: _Optional[int] = ..., created_unix_ms: _Optional[int] = ..., message: _Optional[str] = ..., principal: _Optional[str] = ...) -> None: ...

class StartExplorationRequest(_message.Message):
    __slots__ = ("request_id", "plan", "ttl_ms", "threads")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    TTL_MS_FIELD_NUMBER: _ClassVar[int]
    THREADS_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    plan: ExplorationPlan
    ttl_ms: int
    threads: int
    def __init__(self, request_id: _Optional[str] = ..., plan: _Optional[_Union[ExplorationPlan, _Mapping]] = ..., ttl_ms: _Optional[int] = ..., threads: _Optional[int] = ...) -> None: ...

class StartExplorationResponse(_message.Message):
    __slots__ = ("exploration", "duplicate", "warnings")
    EXPLORATION_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    exploration: Exploration
    duplicate: bool
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, exploration: _Optional[_Union[Exploration, _Mapping]] = ..., duplicate: bool = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class GetExplorationRequest(_message.Message):
    __slots__ = ("exploration_id", "wait_ms")
    EXPLORATION_ID_FIELD_NUMBER: _ClassVar[int]
    WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    exploration_id: str
    wait_ms: int
    def __init__(self, exploration_id: _Optional[str] = ..., wait_ms: _Optional[int] = ...) -> None: ...

class GetExplorationResponse(_message.Message):
    __slots__ = ("exploration",)
    EXPLORATION_FIELD_NUMBER: _ClassVar[int]
    exploration: Exploration
    def __init__(self, exploration: _Optional[_Union[Exploration, _Mapping]] = ...) -> None: ...

class ListExplorationsRequest(_message.Message):
    __slots__ = ("page_size", "page_token", "as_operator")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    AS_OPERATOR_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    as_operator: bool
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., as_operator: bool = ...) -> None: ...

class ListExplorationsResponse(_message.Message):
    __slots__ = ("explorations", "next_page_token")
    EXPLORATIONS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    explorations: _containers.RepeatedCompositeFieldContainer[Exploration]
    next_page_token: str
    def __init__(self, explorations: _Optional[_Iterable[_Union[Exploration, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class StopExplorationRequest(_message.Message):
    __slots__ = ("exploration_id", "skip_shrinking", "as_operator")
    EXPLORATION_ID_FIELD_NUMBER: _ClassVar[int]
    SKIP_SHRINKING_FIELD_NUMBER: _ClassVar[int]
    AS_OPERATOR_FIELD_NUMBER: _ClassVar[int]
    exploration_id: str
    skip_shrinking: bool
    as_operator: bool
    def __init__(self, exploration_id: _Optional[str] = ..., skip_shrinking: bool = ..., as_operator: bool = ...) -> None: ...

class StopExplorationResponse(_message.Message):
    __slots__ = ("exploration",)
    EXPLORATION_FIELD_NUMBER: _ClassVar[int]
    exploration: Exploration
    def __init__(self, exploration: _Optional[_Union[Exploration, _Mapping]] = ...) -> None: ...

class DeleteExplorationRequest(_message.Message):
    __slots__ = ("exploration_id", "as_operator")
    EXPLORATION_ID_FIELD_NUMBER: _ClassVar[int]
    AS_OPERATOR_FIELD_NUMBER: _ClassVar[int]
    exploration_id: str
    as_operator: bool
    def __init__(self, exploration_id: _Optional[str] = ..., as_operator: bool = ...) -> None: ...

class DeleteExplorationResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetDiscoveriesRequest(_message.Message):
    __slots__ = ("exploration_id",)
    EXPLORATION_ID_FIELD_NUMBER: _ClassVar[int]
    exploration_id: str
    def __init__(self, exploration_id: _Optional[str] = ...) -> None: ...

class GetDiscoveriesResponse(_message.Message):
    __slots__ = ("chunk",)
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    chunk: bytes
    def __init__(self, chunk: _Optional[bytes] = ...) -> None: ...

class ForkExplorationRequest(_message.Message):
    __slots__ = ("request_id", "exploration_id", "route", "options")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    EXPLORATION_ID_FIELD_NUMBER: _ClassVar[int]
    ROUTE_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    exploration_id: str
    route: str
    options: _session_pb2.SessionOptions
    def __init__(self, request_id: _Optional[str] = ..., exploration_id: _Optional[str] = ..., route: _Optional[str] = ..., options: _Optional[_Union[_session_pb2.SessionOptions, _Mapping]] = ...) -> None: ...

class ForkExplorationResponse(_message.Message):
    __slots__ = ("session", "duplicate")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    session: _session_pb2.Session
    duplicate: bool
    def __init__(self, session: _Optional[_Union[_session_pb2.Session, _Mapping]] = ..., duplicate: bool = ...) -> None: ...

class MergeDiscoveriesRequest(_message.Message):
    __slots__ = ("chunk",)
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    chunk: bytes
    def __init__(self, chunk: _Optional[bytes] = ...) -> None: ...

class DiscoveriesList(_message.Message):
    __slots__ = ("discoveries",)
    DISCOVERIES_FIELD_NUMBER: _ClassVar[int]
    discoveries: _containers.RepeatedCompositeFieldContainer[Discoveries]
    def __init__(self, discoveries: _Optional[_Iterable[_Union[Discoveries, _Mapping]]] = ...) -> None: ...

class MergeDiscoveriesResponse(_message.Message):
    __slots__ = ("chunk",)
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    chunk: bytes
    def __init__(self, chunk: _Optional[bytes] = ...) -> None: ...

class ExplorationPlan(_message.Message):
    __slots__ = ("rom_sha256", "model", "save", "clock_seconds", "ram_seed", "checkpoint_id", "symbol_files", "frames", "time_ms", "seed", "strategy", "goals", "invariants", "maximize", "routes", "buttons")
    ROM_SHA256_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SAVE_FIELD_NUMBER: _ClassVar[int]
    CLOCK_SECONDS_FIELD_NUMBER: _ClassVar[int]
    RAM_SEED_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    SYMBOL_FILES_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    TIME_MS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    STRATEGY_FIELD_NUMBER: _ClassVar[int]
    GOALS_FIELD_NUMBER: _ClassVar[int]
    INVARIANTS_FIELD_NUMBER: _ClassVar[int]
    MAXIMIZE_FIELD_NUMBER: _ClassVar[int]
    ROUTES_FIELD_NUMBER: _ClassVar[int]
    BUTTONS_FIELD_NUMBER: _ClassVar[int]
    rom_sha256: str
    model: _game_pb2.Model
    save: bytes
    clock_seconds: int
    ram_seed: int
    checkpoint_id: str
    symbol_files: _containers.RepeatedCompositeFieldContainer[_file_pb2.SymbolFile]
    frames: int
    time_ms: int
    seed: int
    strategy: Strategy
    goals: _containers.RepeatedScalarFieldContainer[str]
    invariants: _containers.RepeatedScalarFieldContainer[str]
    maximize: str
    routes: _containers.RepeatedCompositeFieldContainer[Leg]
    buttons: _containers.RepeatedScalarFieldContainer[_game_pb2.Button]
    def __init__(self, rom_sha256: _Optional[str] = ..., model: _Optional[_Union[_game_pb2.Model, str]] = ..., save: _Optional[bytes] = ..., clock_seconds: _Optional[int] = ..., ram_seed: _Optional[int] = ..., checkpoint_id: _Optional[str] = ..., symbol_files: _Optional[_Iterable[_Union[_file_pb2.SymbolFile, _Mapping]]] = ..., frames: _Optional[int] = ..., time_ms: _Optional[int] = ..., seed: _Optional[int] = ..., strategy: _Optional[_Union[Strategy, str]] = ..., goals: _Optional[_Iterable[str]] = ..., invariants: _Optional[_Iterable[str]] = ..., maximize: _Optional[str] = ..., routes: _Optional[_Iterable[_Union[Leg, _Mapping]]] = ..., buttons: _Optional[_Iterable[_Union[_game_pb2.Button, str]]] = ...) -> None: ...

class Leg(_message.Message):
    __slots__ = ("after", "inputs")
    AFTER_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    after: int
    inputs: str
    def __init__(self, after: _Optional[int] = ..., inputs: _Optional[str] = ...) -> None: ...

class ExplorationProgress(_message.Message):
    __slots__ = ("frames", "other_frames", "instructions", "scenes", "states", "faults", "suspicions", "goals_reached", "best")
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    OTHER_FRAMES_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTIONS_FIELD_NUMBER: _ClassVar[int]
    SCENES_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    SUSPICIONS_FIELD_NUMBER: _ClassVar[int]
    GOALS_REACHED_FIELD_NUMBER: _ClassVar[int]
    BEST_FIELD_NUMBER: _ClassVar[int]
    frames: int
    other_frames: int
    instructions: int
    scenes: int
    states: int
    faults: int
    suspicions: int
    goals_reached: int
    best: float
    def __init__(self, frames: _Optional[int] = ..., other_frames: _Optional[int] = ..., instructions: _Optional[int] = ..., scenes: _Optional[int] = ..., states: _Optional[int] = ..., faults: _Optional[int] = ..., suspicions: _Optional[int] = ..., goals_reached: _Optional[int] = ..., best: _Optional[float] = ...) -> None: ...

class Discoveries(_message.Message):
    __slots__ = ("progress", "coverage", "faults", "suspicions", "slowdowns", "goals", "best", "scenes", "timeline", "routes")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    SUSPICIONS_FIELD_NUMBER: _ClassVar[int]
    SLOWDOWNS_FIELD_NUMBER: _ClassVar[int]
    GOALS_FIELD_NUMBER: _ClassVar[int]
    BEST_FIELD_NUMBER: _ClassVar[int]
    SCENES_FIELD_NUMBER: _ClassVar[int]
    TIMELINE_FIELD_NUMBER: _ClassVar[int]
    ROUTES_FIELD_NUMBER: _ClassVar[int]
    progress: ExplorationProgress
    coverage: _debug_pb2.Coverage
    faults: _containers.RepeatedCompositeFieldContainer[Discovery]
    suspicions: _containers.RepeatedCompositeFieldContainer[Discovery]
    slowdowns: _containers.RepeatedCompositeFieldContainer[Discovery]
    goals: _containers.RepeatedCompositeFieldContainer[Discovery]
    best: Discovery
    scenes: _containers.RepeatedCompositeFieldContainer[Scene]
    timeline: _containers.RepeatedCompositeFieldContainer[ExplorationProgress]
    routes: _containers.RepeatedCompositeFieldContainer[Leg]
    def __init__(self, progress: _Optional[_Union[ExplorationProgress, _Mapping]] = ..., coverage: _Optional[_Union[_debug_pb2.Coverage, _Mapping]] = ..., faults: _Optional[_Iterable[_Union[Discovery, _Mapping]]] = ..., suspicions: _Optional[_Iterable[_Union[Discovery, _Mapping]]] = ..., slowdowns: _Optional[_Iterable[_Union[Discovery, _Mapping]]] = ..., goals: _Optional[_Iterable[_Union[Discovery, _Mapping]]] = ..., best: _Optional[_Union[Discovery, _Mapping]] = ..., scenes: _Optional[_Iterable[_Union[Scene, _Mapping]]] = ..., timeline: _Optional[_Iterable[_Union[ExplorationProgress, _Mapping]]] = ..., routes: _Optional[_Iterable[_Union[Leg, _Mapping]]] = ...) -> None: ...

class Discovery(_message.Message):
    __slots__ = ("kind", "key", "sentence", "route", "frames", "unshrunk_frames", "found_after_frames", "picture", "scene", "fault", "cause", "condition", "value")
    KIND_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    SENTENCE_FIELD_NUMBER: _ClassVar[int]
    ROUTE_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    UNSHRUNK_FRAMES_FIELD_NUMBER: _ClassVar[int]
    FOUND_AFTER_FRAMES_FIELD_NUMBER: _ClassVar[int]
    PICTURE_FIELD_NUMBER: _ClassVar[int]
    SCENE_FIELD_NUMBER: _ClassVar[int]
    FAULT_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    CONDITION_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    kind: str
    key: str
    sentence: str
    route: str
    frames: int
    unshrunk_frames: int
    found_after_frames: int
    picture: bytes
    scene: str
    fault: _session_pb2.Fault
    cause: _session_pb2.Place
    condition: str
    value: float
    def __init__(self, kind: _Optional[str] = ..., key: _Optional[str] = ..., sentence: _Optional[str] = ..., route: _Optional[str] = ..., frames: _Optional[int] = ..., unshrunk_frames: _Optional[int] = ..., found_after_frames: _Optional[int] = ..., picture: _Optional[bytes] = ..., scene: _Optional[str] = ..., fault: _Optional[_Union[_session_pb2.Fault, _Mapping]] = ..., cause: _Optional[_Union[_session_pb2.Place, _Mapping]] = ..., condition: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...

class Scene(_message.Message):
    __slots__ = ("name", "title", "tiles", "route", "frames", "found_after_frames", "picture", "leads_to")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    TILES_FIELD_NUMBER: _ClassVar[int]
    ROUTE_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    FOUND_AFTER_FRAMES_FIELD_NUMBER: _ClassVar[int]
    PICTURE_FIELD_NUMBER: _ClassVar[int]
    LEADS_TO_FIELD_NUMBER: _ClassVar[int]
    name: str
    title: str
    tiles: bytes
    route: str
    frames: int
    found_after_frames: int
    picture: bytes
    leads_to: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., title: _Optional[str] = ..., tiles: _Optional[bytes] = ..., route: _Optional[str] = ..., frames: _Optional[int] = ..., found_after_frames: _Optional[int] = ..., picture: _Optional[bytes] = ..., leads_to: _Optional[_Iterable[int]] = ...) -> None: ...
