from framestep.v1 import access_pb2 as _access_pb2
from framestep.v1 import file_pb2 as _file_pb2
from framestep.v1 import game_pb2 as _game_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OUTCOME_UNSPECIFIED: _ClassVar[Outcome]
    OUTCOME_PASSED: _ClassVar[Outcome]
    OUTCOME_FAILED: _ClassVar[Outcome]
    OUTCOME_NEEDS_REVIEW: _ClassVar[Outcome]
    OUTCOME_CANCELLED: _ClassVar[Outcome]

class ExportFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EXPORT_FORMAT_UNSPECIFIED: _ClassVar[ExportFormat]
    EXPORT_FORMAT_FSREC: _ClassVar[ExportFormat]
    EXPORT_FORMAT_JSON: _ClassVar[ExportFormat]
    EXPORT_FORMAT_CSV: _ClassVar[ExportFormat]
    EXPORT_FORMAT_TRACE: _ClassVar[ExportFormat]

class ClipFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CLIP_FORMAT_UNSPECIFIED: _ClassVar[ClipFormat]
    CLIP_FORMAT_GIF: _ClassVar[ClipFormat]
    CLIP_FORMAT_WAV: _ClassVar[ClipFormat]

class ReportFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REPORT_FORMAT_UNSPECIFIED: _ClassVar[ReportFormat]
    REPORT_FORMAT_MARKDOWN: _ClassVar[ReportFormat]
    REPORT_FORMAT_JSON: _ClassVar[ReportFormat]
    REPORT_FORMAT_HTML: _ClassVar[ReportFormat]
OUTCOME_UNSPECIFIED: Outcome
OUTCOME_PASSED: Outcome
OUTCOME_FAILED: Outcome
OUTCOME_NEEDS_REVIEW: Outcome
OUTCOME_CANCELLED: Outcome
EXPORT_FORMAT_UNSPECIFIED: ExportFormat
EXPORT_FORMAT_FSREC: ExportFormat
EXPORT_FORMAT_JSON: ExportFormat
EXPORT_FORMAT_CSV: ExportFormat
EXPORT_FORMAT_TRACE: ExportFormat
CLIP_FORMAT_UNSPECIFIED: ClipFormat
CLIP_FORMAT_GIF: ClipFormat
CLIP_FORMAT_WAV: ClipFormat
REPORT_FORMAT_UNSPECIFIED: ReportFormat
REPORT_FORMAT_MARKDOWN: ReportFormat
REPORT_FORMAT_JSON: ReportFormat
REPORT_FORMAT_HTML: ReportFormat

class RecordingOptions(_message.Message):
    __slots__ = ("name", "max_frames", "max_bytes", "max_execution_ms", "omit_pictures", "sample_every", "counters", "frame_counter", "main_loop", "clip_every")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MAX_FRAMES_FIELD_NUMBER: _ClassVar[int]
    MAX_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_EXECUTION_MS_FIELD_NUMBER: _ClassVar[int]
    OMIT_PICTURES_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_EVERY_FIELD_NUMBER: _ClassVar[int]
    COUNTERS_FIELD_NUMBER: _ClassVar[int]
    FRAME_COUNTER_FIELD_NUMBER: _ClassVar[int]
    MAIN_LOOP_FIELD_NUMBER: _ClassVar[int]
    CLIP_EVERY_FIELD_NUMBER: _ClassVar[int]
    name: str
    max_frames: int
    max_bytes: int
    max_execution_ms: int
    omit_pictures: bool
    sample_every: int
    counters: _containers.RepeatedScalarFieldContainer[str]
    frame_counter: str
    main_loop: str
    clip_every: int
    def __init__(self, name: _Optional[str] = ..., max_frames: _Optional[int] = ..., max_bytes: _Optional[int] = ..., max_execution_ms: _Optional[int] = ..., omit_pictures: bool = ..., sample_every: _Optional[int] = ..., counters: _Optional[_Iterable[str]] = ..., frame_counter: _Optional[str] = ..., main_loop: _Optional[str] = ..., clip_every: _Optional[int] = ...) -> None: ...

class Recording(_message.Message):
    __slots__ = ("recording_id", "name", "session_id", "running", "outcome", "reason", "rom_sha256", "model", "symbol_files", "emulation_revision", "created_unix_ms", "entries", "frames", "branches", "size", "execution_ms", "max_frames", "max_bytes", "max_execution_ms", "chain_head", "truncated", "dropped_items", "events", "marks", "errors", "dropped_frames", "counters", "kept", "task", "partner_rom_sha256", "partner_task")
    class CountersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    ROM_SHA256_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SYMBOL_FILES_FIELD_NUMBER: _ClassVar[int]
    EMULATION_REVISION_FIELD_NUMBER: _ClassVar[int]
    CREATED_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    BRANCHES_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_MS_FIELD_NUMBER: _ClassVar[int]
    MAX_FRAMES_FIELD_NUMBER: _ClassVar[int]
    MAX_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_EXECUTION_MS_FIELD_NUMBER: _ClassVar[int]
    CHAIN_HEAD_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    DROPPED_ITEMS_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FRAMES_FIELD_NUMBER: _ClassVar[int]
    COUNTERS_FIELD_NUMBER: _ClassVar[int]
    KEPT_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    PARTNER_ROM_SHA256_FIELD_NUMBER: _ClassVar[int]
    PARTNER_TASK_FIELD_NUMBER: _ClassVar[int]
    recording_id: str
    name: str
    session_id: str
    running: bool
    outcome: Outcome
    reason: str
    rom_sha256: str
    model: _game_pb2.Model
    symbol_files: _containers.RepeatedCompositeFieldContainer[_file_pb2.SymbolFile]
    emulation_revision: int
    created_unix_ms: int
    entries: int
    frames: int
    branches: int
    size: int
    execution_ms: int
    max_frames: int
    max_bytes: int
    max_execution_ms: int
    chain_head: str
    truncated: bool
    dropped_items: int
    events: int
    marks: int
    errors: int
    dropped_frames: int
    counters: _containers.ScalarMap[str, int]
    kept: bool
    task: _game_pb2.TaskProgress
    partner_rom_sha256: str
    partner_task: _game_pb2.TaskProgress
    def __init__(self, recording_id: _Optional[str] = ..., name: _Optional[str] = ..., session_id: _Optional[str] = ..., running: bool = ..., outcome: _Optional[_Union[Outcome, str]] = ..., reason: _Optional[str] = ..., rom_sha256: _Optional[str] = ..., model: _Optional[_Union[_game_pb2.Model, str]] = ..., symbol_files: _Optional[_Iterable[_Union[_file_pb2.SymbolFile, _Mapping]]] = ..., emulation_revision: _Optional[int] = ..., created_unix_ms: _Optional[int] = ..., entries: _Optional[int] = ..., frames: _Optional[int] = ..., branches: _Optional[int] = ..., size: _Optional[int] = ..., execution_ms: _Optional[int] = ..., max_frames: _Optional[int] = ..., max_bytes: _Optional[int] = ..., max_execution_ms: _Optional[int] = ..., chain_head: _Optional[str] = ..., truncated: bool = ..., dropped_items: _Optional[int] = ..., events: _Optional[int] = ..., marks: _Optional[int] = ..., errors: _Optional[int] = ..., dropped_frames: _Optional[int] = ..., counters: _Optional[_Mapping[str, int]] = ..., kept: bool = ..., task: _Optional[_Union[_game_pb2.TaskProgress, _Mapping]] = ..., partner_rom_sha256: _Optional[str] = ..., partner_task: _Optional[_Union[_game_pb2.TaskProgress, _Mapping]] = ...) -> None: ...

class Entry(_message.Message):
    __slots__ = ("index", "branch", "op", "frame", "state_digest", "screen_digest", "inputs", "events", "json")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    STATE_DIGEST_FIELD_NUMBER: _ClassVar[int]
    SCREEN_DIGEST_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    index: int
    branch: int
    op: str
    frame: int
    state_digest: str
    screen_digest: str
    inputs: _containers.RepeatedCompositeFieldContainer[_game_pb2.Input]
    events: _containers.RepeatedCompositeFieldContainer[_game_pb2.Event]
    json: str
    def __init__(self, index: _Optional[int] = ..., branch: _Optional[int] = ..., op: _Optional[str] = ..., frame: _Optional[int] = ..., state_digest: _Optional[str] = ..., screen_digest: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[_game_pb2.Input, _Mapping]]] = ..., events: _Optional[_Iterable[_Union[_game_pb2.Event, _Mapping]]] = ..., json: _Optional[str] = ...) -> None: ...

class GetRecordingRequest(_message.Message):
    __slots__ = ("recording_id",)
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    recording_id: str
    def __init__(self, recording_id: _Optional[str] = ...) -> None: ...

class GetRecordingResponse(_message.Message):
    __slots__ = ("recording",)
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    recording: Recording
    def __init__(self, recording: _Optional[_Union[Recording, _Mapping]] = ...) -> None: ...

class ListRecordingsRequest(_message.Message):
    __slots__ = ("page_size", "page_token", "session_id", "mine")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    MINE_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    session_id: str
    mine: bool
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., session_id: _Optional[str] = ..., mine: bool = ...) -> None: ...

class ListRecordingsResponse(_message.Message):
    __slots__ = ("recordings", "next_page_token")
    RECORDINGS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    recordings: _containers.RepeatedCompositeFieldContainer[Recording]
    next_page_token: str
    def __init__(self, recordings: _Optional[_Iterable[_Union[Recording, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ListEntriesRequest(_message.Message):
    __slots__ = ("recording_id", "page_size", "page_token", "branch")
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    recording_id: str
    page_size: int
    page_token: str
    branch: int
    def __init__(self, recording_id: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., branch: _Optional[int] = ...) -> None: ...

class ListEntriesResponse(_message.Message):
    __slots__ = ("entries", "next_page_token")
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[Entry]
    next_page_token: str
    def __init__(self, entries: _Optional[_Iterable[_Union[Entry, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ExportRecordingRequest(_message.Message):
    __slots__ = ("recording_id", "format", "with_rom", "branch")
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    WITH_ROM_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    recording_id: str
    format: ExportFormat
    with_rom: bool
    branch: int
    def __init__(self, recording_id: _Optional[str] = ..., format: _Optional[_Union[ExportFormat, str]] = ..., with_rom: bool = ..., branch: _Optional[int] = ...) -> None: ...

class ExportRecordingResponse(_message.Message):
    __slots__ = ("chunk",)
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    chunk: bytes
    def __init__(self, chunk: _Optional[bytes] = ...) -> None: ...

class ImportRecordingRequest(_message.Message):
    __slots__ = ("request_id", "chunk")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    chunk: bytes
    def __init__(self, request_id: _Optional[str] = ..., chunk: _Optional[bytes] = ...) -> None: ...

class ImportRecordingResponse(_message.Message):
    __slots__ = ("recording", "duplicate")
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    recording: Recording
    duplicate: bool
    def __init__(self, recording: _Optional[_Union[Recording, _Mapping]] = ..., duplicate: bool = ...) -> None: ...

class DeleteRecordingRequest(_message.Message):
    __slots__ = ("recording_id", "as_operator")
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    AS_OPERATOR_FIELD_NUMBER: _ClassVar[int]
    recording_id: str
    as_operator: bool
    def __init__(self, recording_id: _Optional[str] = ..., as_operator: bool = ...) -> None: ...

class DeleteRecordingResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class KeepRecordingRequest(_message.Message):
    __slots__ = ("recording_id", "keep")
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    recording_id: str
    keep: bool
    def __init__(self, recording_id: _Optional[str] = ..., keep: bool = ...) -> None: ...

class KeepRecordingResponse(_message.Message):
    __slots__ = ("recording",)
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    recording: Recording
    def __init__(self, recording: _Optional[_Union[Recording, _Mapping]] = ...) -> None: ...

class FrameRange(_message.Message):
    __slots__ = ("from_frame", "to_frame")
    FROM_FRAME_FIELD_NUMBER: _ClassVar[int]
    TO_FRAME_FIELD_NUMBER: _ClassVar[int]
    from_frame: int
    to_frame: int
    def __init__(self, from_frame: _Optional[int] = ..., to_frame: _Optional[int] = ...) -> None: ...

class EntryRange(_message.Message):
    __slots__ = ("from_entry", "to_entry")
    FROM_ENTRY_FIELD_NUMBER: _ClassVar[int]
    TO_ENTRY_FIELD_NUMBER: _ClassVar[int]
    from_entry: int
    to_entry: int
    def __init__(self, from_entry: _Optional[int] = ..., to_entry: _Optional[int] = ...) -> None: ...

class PictureSource(_message.Message):
    __slots__ = ("replayed", "why_not_replayed", "may_be_off")
    REPLAYED_FIELD_NUMBER: _ClassVar[int]
    WHY_NOT_REPLAYED_FIELD_NUMBER: _ClassVar[int]
    MAY_BE_OFF_FIELD_NUMBER: _ClassVar[int]
    replayed: bool
    why_not_replayed: str
    may_be_off: str
    def __init__(self, replayed: bool = ..., why_not_replayed: _Optional[str] = ..., may_be_off: _Optional[str] = ...) -> None: ...

class ReviewRecordingRequest(_message.Message):
    __slots__ = ("recording_id", "branch", "frames", "entries", "max_images", "image")
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    MAX_IMAGES_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    recording_id: str
    branch: int
    frames: FrameRange
    entries: EntryRange
    max_images: int
    image: _game_pb2.ImageOptions
    def __init__(self, recording_id: _Optional[str] = ..., branch: _Optional[int] = ..., frames: _Optional[_Union[FrameRange, _Mapping]] = ..., entries: _Optional[_Union[EntryRange, _Mapping]] = ..., max_images: _Optional[int] = ..., image: _Optional[_Union[_game_pb2.ImageOptions, _Mapping]] = ...) -> None: ...

class ReviewedInput(_message.Message):
    __slots__ = ("entry", "start_frame", "input", "pressed", "released")
    ENTRY_FIELD_NUMBER: _ClassVar[int]
    START_FRAME_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    PRESSED_FIELD_NUMBER: _ClassVar[int]
    RELEASED_FIELD_NUMBER: _ClassVar[int]
    entry: int
    start_frame: int
    input: _game_pb2.Input
    pressed: _containers.RepeatedScalarFieldContainer[_game_pb2.Button]
    released: _containers.RepeatedScalarFieldContainer[_game_pb2.Button]
    def __init__(self, entry: _Optional[int] = ..., start_frame: _Optional[int] = ..., input: _Optional[_Union[_game_pb2.Input, _Mapping]] = ..., pressed: _Optional[_Iterable[_Union[_game_pb2.Button, str]]] = ..., released: _Optional[_Iterable[_Union[_game_pb2.Button, str]]] = ...) -> None: ...

class ReviewRecordingResponse(_message.Message):
    __slots__ = ("branch", "from_frame", "to_frame", "inputs", "events", "truncated", "captured", "source", "largest_gap")
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    FROM_FRAME_FIELD_NUMBER: _ClassVar[int]
    TO_FRAME_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    CAPTURED_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    LARGEST_GAP_FIELD_NUMBER: _ClassVar[int]
    branch: int
    from_frame: int
    to_frame: int
    inputs: _containers.RepeatedCompositeFieldContainer[ReviewedInput]
    events: _containers.RepeatedCompositeFieldContainer[_game_pb2.Event]
    truncated: bool
    captured: _game_pb2.Captured
    source: PictureSource
    largest_gap: int
    def __init__(self, branch: _Optional[int] = ..., from_frame: _Optional[int] = ..., to_frame: _Optional[int] = ..., inputs: _Optional[_Iterable[_Union[ReviewedInput, _Mapping]]] = ..., events: _Optional[_Iterable[_Union[_game_pb2.Event, _Mapping]]] = ..., truncated: bool = ..., captured: _Optional[_Union[_game_pb2.Captured, _Mapping]] = ..., source: _Optional[_Union[PictureSource, _Mapping]] = ..., largest_gap: _Optional[int] = ...) -> None: ...

class ClipRecordingRequest(_message.Message):
    __slots__ = ("recording_id", "format", "branch", "cuts", "every", "max_pictures", "scale")
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    CUTS_FIELD_NUMBER: _ClassVar[int]
    EVERY_FIELD_NUMBER: _ClassVar[int]
    MAX_PICTURES_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    recording_id: str
    format: ClipFormat
    branch: int
    cuts: _containers.RepeatedCompositeFieldContainer[FrameRange]
    every: int
    max_pictures: int
    scale: int
    def __init__(self, recording_id: _Optional[str] = ..., format: _Optional[_Union[ClipFormat, str]] = ..., branch: _Optional[int] = ..., cuts: _Optional[_Iterable[_Union[FrameRange, _Mapping]]] = ..., every: _Optional[int] = ..., max_pictures: _Optional[int] = ..., scale: _Optional[int] = ...) -> None: ...

class ClipRecordingResponse(_message.Message):
    __slots__ = ("chunk", "source", "frames", "pictures")
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    PICTURES_FIELD_NUMBER: _ClassVar[int]
    chunk: bytes
    source: PictureSource
    frames: int
    pictures: int
    def __init__(self, chunk: _Optional[bytes] = ..., source: _Optional[_Union[PictureSource, _Mapping]] = ..., frames: _Optional[int] = ..., pictures: _Optional[int] = ...) -> None: ...

class ReportRecordingRequest(_message.Message):
    __slots__ = ("recording_id", "baseline_recording_id", "format", "branch", "target_fps")
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    BASELINE_RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    TARGET_FPS_FIELD_NUMBER: _ClassVar[int]
    recording_id: str
    baseline_recording_id: str
    format: ReportFormat
    branch: int
    target_fps: float
    def __init__(self, recording_id: _Optional[str] = ..., baseline_recording_id: _Optional[str] = ..., format: _Optional[_Union[ReportFormat, str]] = ..., branch: _Optional[int] = ..., target_fps: _Optional[float] = ...) -> None: ...

class ReportRecordingResponse(_message.Message):
    __slots__ = ("chunk", "regressed")
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    REGRESSED_FIELD_NUMBER: _ClassVar[int]
    chunk: bytes
    regressed: bool
    def __init__(self, chunk: _Optional[bytes] = ..., regressed: bool = ...) -> None: ...
