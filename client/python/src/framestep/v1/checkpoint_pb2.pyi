from framestep.v1 import access_pb2 as _access_pb2
from framestep.v1 import file_pb2 as _file_pb2
from framestep.v1 import game_pb2 as _game_pb2
from framestep.v1 import recording_pb2 as _recording_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Checkpoint(_message.Message):
    __slots__ = ("checkpoint_id", "label", "session_id", "frame", "buttons", "state_digest", "screen_digest", "rom_sha256", "model", "symbol_files", "emulation_revision", "created_unix_ms", "size", "recording_id", "partner_rom_sha256", "scratch")
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    BUTTONS_FIELD_NUMBER: _ClassVar[int]
    STATE_DIGEST_FIELD_NUMBER: _ClassVar[int]
    SCREEN_DIGEST_FIELD_NUMBER: _ClassVar[int]
    ROM_SHA256_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SYMBOL_FILES_FIELD_NUMBER: _ClassVar[int]
    EMULATION_REVISION_FIELD_NUMBER: _ClassVar[int]
    CREATED_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    PARTNER_ROM_SHA256_FIELD_NUMBER: _ClassVar[int]
    SCRATCH_FIELD_NUMBER: _ClassVar[int]
    checkpoint_id: str
    label: str
    session_id: str
    frame: int
    buttons: _containers.RepeatedScalarFieldContainer[_game_pb2.Button]
    state_digest: str
    screen_digest: str
    rom_sha256: str
    model: _game_pb2.Model
    symbol_files: _containers.RepeatedCompositeFieldContainer[_file_pb2.SymbolFile]
    emulation_revision: int
    created_unix_ms: int
    size: int
    recording_id: str
    partner_rom_sha256: str
    scratch: bool
    def __init__(self, checkpoint_id: _Optional[str] = ..., label: _Optional[str] = ..., session_id: _Optional[str] = ..., frame: _Optional[int] = ..., buttons: _Optional[_Iterable[_Union[_game_pb2.Button, str]]] = ..., state_digest: _Optional[str] = ..., screen_digest: _Optional[str] = ..., rom_sha256: _Optional[str] = ..., model: _Optional[_Union[_game_pb2.Model, str]] = ..., symbol_files: _Optional[_Iterable[_Union[_file_pb2.SymbolFile, _Mapping]]] = ..., emulation_revision: _Optional[int] = ..., created_unix_ms: _Optional[int] = ..., size: _Optional[int] = ..., recording_id: _Optional[str] = ..., partner_rom_sha256: _Optional[str] = ..., scratch: bool = ...) -> None: ...

class SaveCheckpointRequest(_message.Message):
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

class SaveCheckpointResponse(_message.Message):
    __slots__ = ("checkpoint", "duplicate")
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    checkpoint: Checkpoint
    duplicate: bool
    def __init__(self, checkpoint: _Optional[_Union[Checkpoint, _Mapping]] = ..., duplicate: bool = ...) -> None: ...

class PersistCheckpointRequest(_message.Message):
    __slots__ = ("checkpoint_id", "label")
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    checkpoint_id: str
    label: str
    def __init__(self, checkpoint_id: _Optional[str] = ..., label: _Optional[str] = ...) -> None: ...

class PersistCheckpointResponse(_message.Message):
    __slots__ = ("checkpoint",)
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    checkpoint: Checkpoint
    def __init__(self, checkpoint: _Optional[_Union[Checkpoint, _Mapping]] = ...) -> None: ...

class RecordRouteRequest(_message.Message):
    __slots__ = ("checkpoint_id", "request_id", "name")
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    checkpoint_id: str
    request_id: str
    name: str
    def __init__(self, checkpoint_id: _Optional[str] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class RecordRouteResponse(_message.Message):
    __slots__ = ("recording", "duplicate")
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    recording: _recording_pb2.Recording
    duplicate: bool
    def __init__(self, recording: _Optional[_Union[_recording_pb2.Recording, _Mapping]] = ..., duplicate: bool = ...) -> None: ...

class GetCheckpointRequest(_message.Message):
    __slots__ = ("checkpoint_id",)
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    checkpoint_id: str
    def __init__(self, checkpoint_id: _Optional[str] = ...) -> None: ...

class GetCheckpointResponse(_message.Message):
    __slots__ = ("checkpoint",)
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    checkpoint: Checkpoint
    def __init__(self, checkpoint: _Optional[_Union[Checkpoint, _Mapping]] = ...) -> None: ...

class ListCheckpointsRequest(_message.Message):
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

class ListCheckpointsResponse(_message.Message):
    __slots__ = ("checkpoints", "next_page_token")
    CHECKPOINTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    checkpoints: _containers.RepeatedCompositeFieldContainer[Checkpoint]
    next_page_token: str
    def __init__(self, checkpoints: _Optional[_Iterable[_Union[Checkpoint, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ExportCheckpointRequest(_message.Message):
    __slots__ = ("checkpoint_id",)
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    checkpoint_id: str
    def __init__(self, checkpoint_id: _Optional[str] = ...) -> None: ...

class ExportCheckpointResponse(_message.Message):
    __slots__ = ("chunk",)
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    chunk: bytes
    def __init__(self, chunk: _Optional[bytes] = ...) -> None: ...

class ImportCheckpointRequest(_message.Message):
    __slots__ = ("request_id", "chunk", "rom_sha256")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    ROM_SHA256_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    chunk: bytes
    rom_sha256: str
    def __init__(self, request_id: _Optional[str] = ..., chunk: _Optional[bytes] = ..., rom_sha256: _Optional[str] = ...) -> None: ...

class ImportCheckpointResponse(_message.Message):
    __slots__ = ("checkpoint", "duplicate")
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    checkpoint: Checkpoint
    duplicate: bool
    def __init__(self, checkpoint: _Optional[_Union[Checkpoint, _Mapping]] = ..., duplicate: bool = ...) -> None: ...

class DeleteCheckpointRequest(_message.Message):
    __slots__ = ("checkpoint_id", "as_operator")
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    AS_OPERATOR_FIELD_NUMBER: _ClassVar[int]
    checkpoint_id: str
    as_operator: bool
    def __init__(self, checkpoint_id: _Optional[str] = ..., as_operator: bool = ...) -> None: ...

class DeleteCheckpointResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
