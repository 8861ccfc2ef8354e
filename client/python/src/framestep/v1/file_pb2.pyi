from framestep.v1 import access_pb2 as _access_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FileKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FILE_KIND_UNSPECIFIED: _ClassVar[FileKind]
    FILE_KIND_ROM: _ClassVar[FileKind]
    FILE_KIND_SYMBOLS: _ClassVar[FileKind]

class ColourMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    COLOUR_MODE_UNSPECIFIED: _ClassVar[ColourMode]
    COLOUR_MODE_DMG_ONLY: _ClassVar[ColourMode]
    COLOUR_MODE_COMPATIBLE: _ClassVar[ColourMode]
    COLOUR_MODE_CGB_ONLY: _ClassVar[ColourMode]
FILE_KIND_UNSPECIFIED: FileKind
FILE_KIND_ROM: FileKind
FILE_KIND_SYMBOLS: FileKind
COLOUR_MODE_UNSPECIFIED: ColourMode
COLOUR_MODE_DMG_ONLY: ColourMode
COLOUR_MODE_COMPATIBLE: ColourMode
COLOUR_MODE_CGB_ONLY: ColourMode

class UploadFileRequest(_message.Message):
    __slots__ = ("kind", "chunk")
    KIND_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    kind: FileKind
    chunk: bytes
    def __init__(self, kind: _Optional[_Union[FileKind, str]] = ..., chunk: _Optional[bytes] = ...) -> None: ...

class UploadFileResponse(_message.Message):
    __slots__ = ("sha256", "size", "rom")
    SHA256_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    ROM_FIELD_NUMBER: _ClassVar[int]
    sha256: str
    size: int
    rom: Rom
    def __init__(self, sha256: _Optional[str] = ..., size: _Optional[int] = ..., rom: _Optional[_Union[Rom, _Mapping]] = ...) -> None: ...

class InspectRomRequest(_message.Message):
    __slots__ = ("sha256",)
    SHA256_FIELD_NUMBER: _ClassVar[int]
    sha256: str
    def __init__(self, sha256: _Optional[str] = ...) -> None: ...

class InspectRomResponse(_message.Message):
    __slots__ = ("rom",)
    ROM_FIELD_NUMBER: _ClassVar[int]
    rom: Rom
    def __init__(self, rom: _Optional[_Union[Rom, _Mapping]] = ...) -> None: ...

class Rom(_message.Message):
    __slots__ = ("sha256", "size", "title", "colour_mode", "cartridge_type", "mapper", "supported", "has_battery", "has_clock", "declared_rom_size", "declared_ram_size", "logo_valid", "header_checksum_valid", "global_checksum_valid", "warnings")
    SHA256_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    COLOUR_MODE_FIELD_NUMBER: _ClassVar[int]
    CARTRIDGE_TYPE_FIELD_NUMBER: _ClassVar[int]
    MAPPER_FIELD_NUMBER: _ClassVar[int]
    SUPPORTED_FIELD_NUMBER: _ClassVar[int]
    HAS_BATTERY_FIELD_NUMBER: _ClassVar[int]
    HAS_CLOCK_FIELD_NUMBER: _ClassVar[int]
    DECLARED_ROM_SIZE_FIELD_NUMBER: _ClassVar[int]
    DECLARED_RAM_SIZE_FIELD_NUMBER: _ClassVar[int]
    LOGO_VALID_FIELD_NUMBER: _ClassVar[int]
    HEADER_CHECKSUM_VALID_FIELD_NUMBER: _ClassVar[int]
    GLOBAL_CHECKSUM_VALID_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    sha256: str
    size: int
    title: str
    colour_mode: ColourMode
    cartridge_type: int
    mapper: str
    supported: bool
    has_battery: bool
    has_clock: bool
    declared_rom_size: int
    declared_ram_size: int
    logo_valid: bool
    header_checksum_valid: bool
    global_checksum_valid: bool
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, sha256: _Optional[str] = ..., size: _Optional[int] = ..., title: _Optional[str] = ..., colour_mode: _Optional[_Union[ColourMode, str]] = ..., cartridge_type: _Optional[int] = ..., mapper: _Optional[str] = ..., supported: bool = ..., has_battery: bool = ..., has_clock: bool = ..., declared_rom_size: _Optional[int] = ..., declared_ram_size: _Optional[int] = ..., logo_valid: bool = ..., header_checksum_valid: bool = ..., global_checksum_valid: bool = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class SymbolFile(_message.Message):
    __slots__ = ("sha256", "name")
    SHA256_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    sha256: str
    name: str
    def __init__(self, sha256: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class SymbolFileSummary(_message.Message):
    __slots__ = ("file", "format", "symbols", "skipped_lines", "warnings")
    FILE_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    SYMBOLS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_LINES_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    file: SymbolFile
    format: str
    symbols: int
    skipped_lines: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, file: _Optional[_Union[SymbolFile, _Mapping]] = ..., format: _Optional[str] = ..., symbols: _Optional[int] = ..., skipped_lines: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...
