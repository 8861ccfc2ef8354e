from framestep.v1 import access_pb2 as _access_pb2
from framestep.v1 import game_pb2 as _game_pb2
from framestep.v1 import recording_pb2 as _recording_pb2
from framestep.v1 import session_pb2 as _session_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class VideoView(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VIDEO_VIEW_UNSPECIFIED: _ClassVar[VideoView]
    VIDEO_VIEW_TILES: _ClassVar[VideoView]
    VIDEO_VIEW_BACKGROUND: _ClassVar[VideoView]
    VIDEO_VIEW_WINDOW: _ClassVar[VideoView]
    VIDEO_VIEW_OBJECTS: _ClassVar[VideoView]
VIDEO_VIEW_UNSPECIFIED: VideoView
VIDEO_VIEW_TILES: VideoView
VIDEO_VIEW_BACKGROUND: VideoView
VIDEO_VIEW_WINDOW: VideoView
VIDEO_VIEW_OBJECTS: VideoView

class Searched(_message.Message):
    __slots__ = ("from_frame", "to_frame", "from_power_on", "has_earlier_frames")
    FROM_FRAME_FIELD_NUMBER: _ClassVar[int]
    TO_FRAME_FIELD_NUMBER: _ClassVar[int]
    FROM_POWER_ON_FIELD_NUMBER: _ClassVar[int]
    HAS_EARLIER_FRAMES_FIELD_NUMBER: _ClassVar[int]
    from_frame: int
    to_frame: int
    from_power_on: bool
    has_earlier_frames: bool
    def __init__(self, from_frame: _Optional[int] = ..., to_frame: _Optional[int] = ..., from_power_on: bool = ..., has_earlier_frames: bool = ...) -> None: ...

class ExplainRequest(_message.Message):
    __slots__ = ("session_id", "recording_id", "branch", "frames", "omit_pictures")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    OMIT_PICTURES_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    recording_id: str
    branch: int
    frames: _recording_pb2.FrameRange
    omit_pictures: bool
    def __init__(self, session_id: _Optional[str] = ..., recording_id: _Optional[str] = ..., branch: _Optional[int] = ..., frames: _Optional[_Union[_recording_pb2.FrameRange, _Mapping]] = ..., omit_pictures: bool = ...) -> None: ...

class ExplainResponse(_message.Message):
    __slots__ = ("faults", "searched", "omitted_faults")
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    SEARCHED_FIELD_NUMBER: _ClassVar[int]
    OMITTED_FAULTS_FIELD_NUMBER: _ClassVar[int]
    faults: _containers.RepeatedCompositeFieldContainer[_session_pb2.Fault]
    searched: Searched
    omitted_faults: int
    def __init__(self, faults: _Optional[_Iterable[_Union[_session_pb2.Fault, _Mapping]]] = ..., searched: _Optional[_Union[Searched, _Mapping]] = ..., omitted_faults: _Optional[int] = ...) -> None: ...

class FindWritesRequest(_message.Message):
    __slots__ = ("session_id", "recording_id", "branch", "variable", "frame", "max_writes", "changed", "made_true")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    MAX_WRITES_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    MADE_TRUE_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    recording_id: str
    branch: int
    variable: str
    frame: int
    max_writes: int
    changed: bool
    made_true: str
    def __init__(self, session_id: _Optional[str] = ..., recording_id: _Optional[str] = ..., branch: _Optional[int] = ..., variable: _Optional[str] = ..., frame: _Optional[int] = ..., max_writes: _Optional[int] = ..., changed: bool = ..., made_true: _Optional[str] = ...) -> None: ...

class FindWritesResponse(_message.Message):
    __slots__ = ("writes", "variable", "searched")
    WRITES_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    SEARCHED_FIELD_NUMBER: _ClassVar[int]
    writes: _containers.RepeatedCompositeFieldContainer[_session_pb2.MemoryWrite]
    variable: _game_pb2.Variable
    searched: Searched
    def __init__(self, writes: _Optional[_Iterable[_Union[_session_pb2.MemoryWrite, _Mapping]]] = ..., variable: _Optional[_Union[_game_pb2.Variable, _Mapping]] = ..., searched: _Optional[_Union[Searched, _Mapping]] = ...) -> None: ...

class ListInstructionsRequest(_message.Message):
    __slots__ = ("session_id", "recording_id", "branch", "frames", "function", "max_instructions", "skip")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    MAX_INSTRUCTIONS_FIELD_NUMBER: _ClassVar[int]
    SKIP_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    recording_id: str
    branch: int
    frames: _recording_pb2.FrameRange
    function: str
    max_instructions: int
    skip: int
    def __init__(self, session_id: _Optional[str] = ..., recording_id: _Optional[str] = ..., branch: _Optional[int] = ..., frames: _Optional[_Union[_recording_pb2.FrameRange, _Mapping]] = ..., function: _Optional[str] = ..., max_instructions: _Optional[int] = ..., skip: _Optional[int] = ...) -> None: ...

class ListInstructionsResponse(_message.Message):
    __slots__ = ("instructions", "truncated")
    INSTRUCTIONS_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    instructions: _containers.RepeatedCompositeFieldContainer[_session_pb2.Instruction]
    truncated: bool
    def __init__(self, instructions: _Optional[_Iterable[_Union[_session_pb2.Instruction, _Mapping]]] = ..., truncated: bool = ...) -> None: ...

class DisassembleRequest(_message.Message):
    __slots__ = ("session_id", "recording_id", "branch", "place", "before", "after", "frame")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    PLACE_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    recording_id: str
    branch: int
    place: str
    before: int
    after: int
    frame: int
    def __init__(self, session_id: _Optional[str] = ..., recording_id: _Optional[str] = ..., branch: _Optional[int] = ..., place: _Optional[str] = ..., before: _Optional[int] = ..., after: _Optional[int] = ..., frame: _Optional[int] = ...) -> None: ...

class DisassembleResponse(_message.Message):
    __slots__ = ("place", "instructions")
    PLACE_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTIONS_FIELD_NUMBER: _ClassVar[int]
    place: _session_pb2.Place
    instructions: _containers.RepeatedCompositeFieldContainer[_session_pb2.Instruction]
    def __init__(self, place: _Optional[_Union[_session_pb2.Place, _Mapping]] = ..., instructions: _Optional[_Iterable[_Union[_session_pb2.Instruction, _Mapping]]] = ...) -> None: ...

class FindHitRequest(_message.Message):
    __slots__ = ("session_id", "recording_id", "branch", "frames", "place", "condition", "nth", "variables")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    PLACE_FIELD_NUMBER: _ClassVar[int]
    CONDITION_FIELD_NUMBER: _ClassVar[int]
    NTH_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    recording_id: str
    branch: int
    frames: _recording_pb2.FrameRange
    place: str
    condition: str
    nth: int
    variables: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, session_id: _Optional[str] = ..., recording_id: _Optional[str] = ..., branch: _Optional[int] = ..., frames: _Optional[_Union[_recording_pb2.FrameRange, _Mapping]] = ..., place: _Optional[str] = ..., condition: _Optional[str] = ..., nth: _Optional[int] = ..., variables: _Optional[_Iterable[str]] = ...) -> None: ...

class FindHitResponse(_message.Message):
    __slots__ = ("hit", "hits", "searched")
    HIT_FIELD_NUMBER: _ClassVar[int]
    HITS_FIELD_NUMBER: _ClassVar[int]
    SEARCHED_FIELD_NUMBER: _ClassVar[int]
    hit: Hit
    hits: int
    searched: Searched
    def __init__(self, hit: _Optional[_Union[Hit, _Mapping]] = ..., hits: _Optional[int] = ..., searched: _Optional[_Union[Searched, _Mapping]] = ...) -> None: ...

class Hit(_message.Message):
    __slots__ = ("frame", "scanline", "at", "registers", "variables", "backtrace", "instructions")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    SCANLINE_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    REGISTERS_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    BACKTRACE_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTIONS_FIELD_NUMBER: _ClassVar[int]
    frame: int
    scanline: int
    at: _session_pb2.Place
    registers: _session_pb2.Registers
    variables: _containers.RepeatedCompositeFieldContainer[_game_pb2.Variable]
    backtrace: _containers.RepeatedCompositeFieldContainer[_session_pb2.Place]
    instructions: _containers.RepeatedCompositeFieldContainer[_session_pb2.Instruction]
    def __init__(self, frame: _Optional[int] = ..., scanline: _Optional[int] = ..., at: _Optional[_Union[_session_pb2.Place, _Mapping]] = ..., registers: _Optional[_Union[_session_pb2.Registers, _Mapping]] = ..., variables: _Optional[_Iterable[_Union[_game_pb2.Variable, _Mapping]]] = ..., backtrace: _Optional[_Iterable[_Union[_session_pb2.Place, _Mapping]]] = ..., instructions: _Optional[_Iterable[_Union[_session_pb2.Instruction, _Mapping]]] = ...) -> None: ...

class DrawVideoRequest(_message.Message):
    __slots__ = ("session_id", "recording_id", "branch", "view", "frame", "scale")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    recording_id: str
    branch: int
    view: VideoView
    frame: int
    scale: int
    def __init__(self, session_id: _Optional[str] = ..., recording_id: _Optional[str] = ..., branch: _Optional[int] = ..., view: _Optional[_Union[VideoView, str]] = ..., frame: _Optional[int] = ..., scale: _Optional[int] = ...) -> None: ...

class DrawVideoResponse(_message.Message):
    __slots__ = ("frame", "png", "width", "height")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    PNG_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    frame: int
    png: bytes
    width: int
    height: int
    def __init__(self, frame: _Optional[int] = ..., png: _Optional[bytes] = ..., width: _Optional[int] = ..., height: _Optional[int] = ...) -> None: ...

class Assignment(_message.Message):
    __slots__ = ("target", "value", "data")
    TARGET_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    target: str
    value: str
    data: bytes
    def __init__(self, target: _Optional[str] = ..., value: _Optional[str] = ..., data: _Optional[bytes] = ...) -> None: ...

class CallRoutineRequest(_message.Message):
    __slots__ = ("session_id", "recording_id", "branch", "routine", "frame", "registers", "assignments", "stack", "interrupts", "max_frames", "variables", "memory", "measure_coverage")
    class RegistersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    ROUTINE_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    REGISTERS_FIELD_NUMBER: _ClassVar[int]
    ASSIGNMENTS_FIELD_NUMBER: _ClassVar[int]
    STACK_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTS_FIELD_NUMBER: _ClassVar[int]
    MAX_FRAMES_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    MEASURE_COVERAGE_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    recording_id: str
    branch: int
    routine: str
    frame: int
    registers: _containers.ScalarMap[str, str]
    assignments: _containers.RepeatedCompositeFieldContainer[Assignment]
    stack: bytes
    interrupts: bool
    max_frames: int
    variables: _containers.RepeatedScalarFieldContainer[str]
    memory: _containers.RepeatedCompositeFieldContainer[_game_pb2.MemoryRange]
    measure_coverage: bool
    def __init__(self, session_id: _Optional[str] = ..., recording_id: _Optional[str] = ..., branch: _Optional[int] = ..., routine: _Optional[str] = ..., frame: _Optional[int] = ..., registers: _Optional[_Mapping[str, str]] = ..., assignments: _Optional[_Iterable[_Union[Assignment, _Mapping]]] = ..., stack: _Optional[bytes] = ..., interrupts: bool = ..., max_frames: _Optional[int] = ..., variables: _Optional[_Iterable[str]] = ..., memory: _Optional[_Iterable[_Union[_game_pb2.MemoryRange, _Mapping]]] = ..., measure_coverage: bool = ...) -> None: ...

class CallRoutineResponse(_message.Message):
    __slots__ = ("returned", "registers", "cycles", "variables", "memory", "faults", "coverage")
    RETURNED_FIELD_NUMBER: _ClassVar[int]
    REGISTERS_FIELD_NUMBER: _ClassVar[int]
    CYCLES_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    returned: bool
    registers: _session_pb2.Registers
    cycles: int
    variables: _containers.RepeatedCompositeFieldContainer[_game_pb2.Variable]
    memory: _containers.RepeatedScalarFieldContainer[bytes]
    faults: _containers.RepeatedCompositeFieldContainer[_session_pb2.Fault]
    coverage: Coverage
    def __init__(self, returned: bool = ..., registers: _Optional[_Union[_session_pb2.Registers, _Mapping]] = ..., cycles: _Optional[int] = ..., variables: _Optional[_Iterable[_Union[_game_pb2.Variable, _Mapping]]] = ..., memory: _Optional[_Iterable[bytes]] = ..., faults: _Optional[_Iterable[_Union[_session_pb2.Fault, _Mapping]]] = ..., coverage: _Optional[_Union[Coverage, _Mapping]] = ...) -> None: ...

class Coverage(_message.Message):
    __slots__ = ("rom_sha256", "instructions", "executed", "scenes", "scripts")
    ROM_SHA256_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTIONS_FIELD_NUMBER: _ClassVar[int]
    EXECUTED_FIELD_NUMBER: _ClassVar[int]
    SCENES_FIELD_NUMBER: _ClassVar[int]
    SCRIPTS_FIELD_NUMBER: _ClassVar[int]
    rom_sha256: str
    instructions: int
    executed: bytes
    scenes: _containers.RepeatedScalarFieldContainer[str]
    scripts: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, rom_sha256: _Optional[str] = ..., instructions: _Optional[int] = ..., executed: _Optional[bytes] = ..., scenes: _Optional[_Iterable[str]] = ..., scripts: _Optional[_Iterable[str]] = ...) -> None: ...

class Outline(_message.Message):
    __slots__ = ("title", "labels", "lines", "scenes", "scripts", "scene_titles")
    class SceneTitlesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    TITLE_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    SCENES_FIELD_NUMBER: _ClassVar[int]
    SCRIPTS_FIELD_NUMBER: _ClassVar[int]
    SCENE_TITLES_FIELD_NUMBER: _ClassVar[int]
    title: str
    labels: _containers.RepeatedCompositeFieldContainer[OutlineLabel]
    lines: _containers.RepeatedCompositeFieldContainer[OutlineLine]
    scenes: _containers.RepeatedScalarFieldContainer[str]
    scripts: _containers.RepeatedScalarFieldContainer[str]
    scene_titles: _containers.ScalarMap[str, str]
    def __init__(self, title: _Optional[str] = ..., labels: _Optional[_Iterable[_Union[OutlineLabel, _Mapping]]] = ..., lines: _Optional[_Iterable[_Union[OutlineLine, _Mapping]]] = ..., scenes: _Optional[_Iterable[str]] = ..., scripts: _Optional[_Iterable[str]] = ..., scene_titles: _Optional[_Mapping[str, str]] = ...) -> None: ...

class OutlineLabel(_message.Message):
    __slots__ = ("name", "offset", "instructions", "locals")
    class LocalsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTIONS_FIELD_NUMBER: _ClassVar[int]
    LOCALS_FIELD_NUMBER: _ClassVar[int]
    name: str
    offset: int
    instructions: _containers.RepeatedScalarFieldContainer[int]
    locals: _containers.ScalarMap[str, int]
    def __init__(self, name: _Optional[str] = ..., offset: _Optional[int] = ..., instructions: _Optional[_Iterable[int]] = ..., locals: _Optional[_Mapping[str, int]] = ...) -> None: ...

class OutlineLine(_message.Message):
    __slots__ = ("file", "line", "offset")
    FILE_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    file: str
    line: int
    offset: int
    def __init__(self, file: _Optional[str] = ..., line: _Optional[int] = ..., offset: _Optional[int] = ...) -> None: ...

class MeasureCoverageRequest(_message.Message):
    __slots__ = ("session_id", "recording_id", "branch", "frames", "starts_crashed", "with_outline")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    STARTS_CRASHED_FIELD_NUMBER: _ClassVar[int]
    WITH_OUTLINE_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    recording_id: str
    branch: int
    frames: _recording_pb2.FrameRange
    starts_crashed: bool
    with_outline: bool
    def __init__(self, session_id: _Optional[str] = ..., recording_id: _Optional[str] = ..., branch: _Optional[int] = ..., frames: _Optional[_Union[_recording_pb2.FrameRange, _Mapping]] = ..., starts_crashed: bool = ..., with_outline: bool = ...) -> None: ...

class MeasureCoverageResponse(_message.Message):
    __slots__ = ("coverage", "searched", "has_later_frames", "ends_crashed", "outline")
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    SEARCHED_FIELD_NUMBER: _ClassVar[int]
    HAS_LATER_FRAMES_FIELD_NUMBER: _ClassVar[int]
    ENDS_CRASHED_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_FIELD_NUMBER: _ClassVar[int]
    coverage: Coverage
    searched: Searched
    has_later_frames: bool
    ends_crashed: bool
    outline: Outline
    def __init__(self, coverage: _Optional[_Union[Coverage, _Mapping]] = ..., searched: _Optional[_Union[Searched, _Mapping]] = ..., has_later_frames: bool = ..., ends_crashed: bool = ..., outline: _Optional[_Union[Outline, _Mapping]] = ...) -> None: ...

class SearchMemoryRequest(_message.Message):
    __slots__ = ("session_id", "recording_id", "branch", "clues", "search")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    CLUES_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    recording_id: str
    branch: int
    clues: _containers.RepeatedScalarFieldContainer[str]
    search: bytes
    def __init__(self, session_id: _Optional[str] = ..., recording_id: _Optional[str] = ..., branch: _Optional[int] = ..., clues: _Optional[_Iterable[str]] = ..., search: _Optional[bytes] = ...) -> None: ...

class SearchMemoryResponse(_message.Message):
    __slots__ = ("count", "candidates", "search")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    count: int
    candidates: _containers.RepeatedCompositeFieldContainer[Candidate]
    search: bytes
    def __init__(self, count: _Optional[int] = ..., candidates: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ..., search: _Optional[bytes] = ...) -> None: ...

class Candidate(_message.Message):
    __slots__ = ("readings",)
    READINGS_FIELD_NUMBER: _ClassVar[int]
    readings: _containers.RepeatedCompositeFieldContainer[CandidateReading]
    def __init__(self, readings: _Optional[_Iterable[_Union[CandidateReading, _Mapping]]] = ...) -> None: ...

class CandidateReading(_message.Message):
    __slots__ = ("variable", "value", "entry_json")
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    ENTRY_JSON_FIELD_NUMBER: _ClassVar[int]
    variable: str
    value: int
    entry_json: str
    def __init__(self, variable: _Optional[str] = ..., value: _Optional[int] = ..., entry_json: _Optional[str] = ...) -> None: ...
