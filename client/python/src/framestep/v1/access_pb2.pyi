from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from typing import ClassVar as _ClassVar

DESCRIPTOR: _descriptor.FileDescriptor

class Access(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ACCESS_UNSPECIFIED: _ClassVar[Access]
    ACCESS_OPEN: _ClassVar[Access]
    ACCESS_PRINCIPAL: _ClassVar[Access]
    ACCESS_OWNER: _ClassVar[Access]
    ACCESS_OPERATOR: _ClassVar[Access]

class Right(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RIGHT_UNSPECIFIED: _ClassVar[Right]
    RIGHT_WATCH: _ClassVar[Right]
    RIGHT_PLAY: _ClassVar[Right]
    RIGHT_INSPECT: _ClassVar[Right]

class Reason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REASON_UNSPECIFIED: _ClassVar[Reason]
    REASON_INVALID_ARGUMENT: _ClassVar[Reason]
    REASON_LIMIT_EXCEEDED: _ClassVar[Reason]
    REASON_INVALID_ROM: _ClassVar[Reason]
    REASON_UNSUPPORTED_MAPPER: _ClassVar[Reason]
    REASON_INVALID_SAVE: _ClassVar[Reason]
    REASON_INVALID_SYMBOLS: _ClassVar[Reason]
    REASON_INVALID_EXPRESSION: _ClassVar[Reason]
    REASON_INVALID_FILE: _ClassVar[Reason]
    REASON_NEWER_FORMAT: _ClassVar[Reason]
    REASON_REQUEST_ID_REUSED: _ClassVar[Reason]
    REASON_UNAUTHENTICATED: _ClassVar[Reason]
    REASON_OWNER_KEY_MISSING: _ClassVar[Reason]
    REASON_INVALID_GRANT: _ClassVar[Reason]
    REASON_PERMISSION_DENIED: _ClassVar[Reason]
    REASON_SESSION_NOT_FOUND: _ClassVar[Reason]
    REASON_SESSION_CLOSED: _ClassVar[Reason]
    REASON_SESSION_EXPIRED: _ClassVar[Reason]
    REASON_SESSION_LOST: _ClassVar[Reason]
    REASON_FILE_NOT_FOUND: _ClassVar[Reason]
    REASON_CHECKPOINT_NOT_FOUND: _ClassVar[Reason]
    REASON_RECORDING_NOT_FOUND: _ClassVar[Reason]
    REASON_STALE_REVISION: _ClassVar[Reason]
    REASON_WRONG_NODE: _ClassVar[Reason]
    REASON_CHECKPOINT_MISMATCH: _ClassVar[Reason]
    REASON_ALREADY_RECORDING: _ClassVar[Reason]
    REASON_NOT_RECORDING: _ClassVar[Reason]
    REASON_RECORDING_FULL: _ClassVar[Reason]
    REASON_NOT_ON_CARTRIDGE: _ClassVar[Reason]
    REASON_TASK_OVER: _ClassVar[Reason]
    REASON_CANNOT_REPLAY: _ClassVar[Reason]
    REASON_NO_ROOM: _ClassVar[Reason]
    REASON_BUSY: _ClassVar[Reason]
    REASON_QUOTA_EXCEEDED: _ClassVar[Reason]
    REASON_DISK_FULL: _ClassVar[Reason]
    REASON_DRAINING: _ClassVar[Reason]
    REASON_SHUTTING_DOWN: _ClassVar[Reason]
    REASON_DATA_DAMAGED: _ClassVar[Reason]
    REASON_EXPLORATION_NOT_FOUND: _ClassVar[Reason]
ACCESS_UNSPECIFIED: Access
ACCESS_OPEN: Access
ACCESS_PRINCIPAL: Access
ACCESS_OWNER: Access
ACCESS_OPERATOR: Access
RIGHT_UNSPECIFIED: Right
RIGHT_WATCH: Right
RIGHT_PLAY: Right
RIGHT_INSPECT: Right
REASON_UNSPECIFIED: Reason
REASON_INVALID_ARGUMENT: Reason
REASON_LIMIT_EXCEEDED: Reason
REASON_INVALID_ROM: Reason
REASON_UNSUPPORTED_MAPPER: Reason
REASON_INVALID_SAVE: Reason
REASON_INVALID_SYMBOLS: Reason
REASON_INVALID_EXPRESSION: Reason
REASON_INVALID_FILE: Reason
REASON_NEWER_FORMAT: Reason
REASON_REQUEST_ID_REUSED: Reason
REASON_UNAUTHENTICATED: Reason
REASON_OWNER_KEY_MISSING: Reason
REASON_INVALID_GRANT: Reason
REASON_PERMISSION_DENIED: Reason
REASON_SESSION_NOT_FOUND: Reason
REASON_SESSION_CLOSED: Reason
REASON_SESSION_EXPIRED: Reason
REASON_SESSION_LOST: Reason
REASON_FILE_NOT_FOUND: Reason
REASON_CHECKPOINT_NOT_FOUND: Reason
REASON_RECORDING_NOT_FOUND: Reason
REASON_STALE_REVISION: Reason
REASON_WRONG_NODE: Reason
REASON_CHECKPOINT_MISMATCH: Reason
REASON_ALREADY_RECORDING: Reason
REASON_NOT_RECORDING: Reason
REASON_RECORDING_FULL: Reason
REASON_NOT_ON_CARTRIDGE: Reason
REASON_TASK_OVER: Reason
REASON_CANNOT_REPLAY: Reason
REASON_NO_ROOM: Reason
REASON_BUSY: Reason
REASON_QUOTA_EXCEEDED: Reason
REASON_DISK_FULL: Reason
REASON_DRAINING: Reason
REASON_SHUTTING_DOWN: Reason
REASON_DATA_DAMAGED: Reason
REASON_EXPLORATION_NOT_FOUND: Reason
ACCESS_FIELD_NUMBER: _ClassVar[int]
access: _descriptor.FieldDescriptor
GRANT_FIELD_NUMBER: _ClassVar[int]
grant: _descriptor.FieldDescriptor
