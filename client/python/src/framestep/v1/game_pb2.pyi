from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Model(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MODEL_UNSPECIFIED: _ClassVar[Model]
    MODEL_DMG: _ClassVar[Model]
    MODEL_CGB: _ClassVar[Model]

class Button(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    BUTTON_UNSPECIFIED: _ClassVar[Button]
    BUTTON_A: _ClassVar[Button]
    BUTTON_B: _ClassVar[Button]
    BUTTON_UP: _ClassVar[Button]
    BUTTON_DOWN: _ClassVar[Button]
    BUTTON_LEFT: _ClassVar[Button]
    BUTTON_RIGHT: _ClassVar[Button]
    BUTTON_START: _ClassVar[Button]
    BUTTON_SELECT: _ClassVar[Button]

class EventSource(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EVENT_SOURCE_UNSPECIFIED: _ClassVar[EventSource]
    EVENT_SOURCE_MESSAGE: _ClassVar[EventSource]
    EVENT_SOURCE_SERIAL: _ClassVar[EventSource]
    EVENT_SOURCE_BREAKPOINT: _ClassVar[EventSource]
    EVENT_SOURCE_WATCH: _ClassVar[EventSource]
    EVENT_SOURCE_CALLER: _ClassVar[EventSource]
    EVENT_SOURCE_CARTRIDGE: _ClassVar[EventSource]

class EventKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EVENT_KIND_UNSPECIFIED: _ClassVar[EventKind]
    EVENT_KIND_EVENT: _ClassVar[EventKind]
    EVENT_KIND_MARK: _ClassVar[EventKind]
    EVENT_KIND_LOG: _ClassVar[EventKind]
    EVENT_KIND_PASS: _ClassVar[EventKind]
    EVENT_KIND_FAIL: _ClassVar[EventKind]

class Region(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REGION_UNSPECIFIED: _ClassVar[Region]
    REGION_ROM: _ClassVar[Region]
    REGION_VRAM: _ClassVar[Region]
    REGION_SRAM: _ClassVar[Region]
    REGION_WRAM: _ClassVar[Region]
    REGION_OAM: _ClassVar[Region]
    REGION_IO: _ClassVar[Region]
    REGION_HRAM: _ClassVar[Region]
    REGION_BG_PALETTES: _ClassVar[Region]
    REGION_OBJ_PALETTES: _ClassVar[Region]

class ImageFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    IMAGE_FORMAT_UNSPECIFIED: _ClassVar[ImageFormat]
    IMAGE_FORMAT_PNG: _ClassVar[ImageFormat]
    IMAGE_FORMAT_RGB: _ClassVar[ImageFormat]
    IMAGE_FORMAT_GREY: _ClassVar[ImageFormat]
    IMAGE_FORMAT_CONTACT_SHEET: _ClassVar[ImageFormat]
    IMAGE_FORMAT_NONE: _ClassVar[ImageFormat]
MODEL_UNSPECIFIED: Model
MODEL_DMG: Model
MODEL_CGB: Model
BUTTON_UNSPECIFIED: Button
BUTTON_A: Button
BUTTON_B: Button
BUTTON_UP: Button
BUTTON_DOWN: Button
BUTTON_LEFT: Button
BUTTON_RIGHT: Button
BUTTON_START: Button
BUTTON_SELECT: Button
EVENT_SOURCE_UNSPECIFIED: EventSource
EVENT_SOURCE_MESSAGE: EventSource
EVENT_SOURCE_SERIAL: EventSource
EVENT_SOURCE_BREAKPOINT: EventSource
EVENT_SOURCE_WATCH: EventSource
EVENT_SOURCE_CALLER: EventSource
EVENT_SOURCE_CARTRIDGE: EventSource
EVENT_KIND_UNSPECIFIED: EventKind
EVENT_KIND_EVENT: EventKind
EVENT_KIND_MARK: EventKind
EVENT_KIND_LOG: EventKind
EVENT_KIND_PASS: EventKind
EVENT_KIND_FAIL: EventKind
REGION_UNSPECIFIED: Region
REGION_ROM: Region
REGION_VRAM: Region
REGION_SRAM: Region
REGION_WRAM: Region
REGION_OAM: Region
REGION_IO: Region
REGION_HRAM: Region
REGION_BG_PALETTES: Region
REGION_OBJ_PALETTES: Region
IMAGE_FORMAT_UNSPECIFIED: ImageFormat
IMAGE_FORMAT_PNG: ImageFormat
IMAGE_FORMAT_RGB: ImageFormat
IMAGE_FORMAT_GREY: ImageFormat
IMAGE_FORMAT_CONTACT_SHEET: ImageFormat
IMAGE_FORMAT_NONE: ImageFormat

class Input(_message.Message):
    __slots__ = ("buttons", "frames")
    BUTTONS_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    buttons: _containers.RepeatedScalarFieldContainer[Button]
    frames: int
    def __init__(self, buttons: _Optional[_Iterable[_Union[Button, str]]] = ..., frames: _Optional[int] = ...) -> None: ...

class Moment(_message.Message):
    __slots__ = ("session_id", "frame", "revision", "buttons", "state_digest", "screen_digest", "recording_id", "branch", "recorded_entries", "task", "lock", "crash")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    BUTTONS_FIELD_NUMBER: _ClassVar[int]
    STATE_DIGEST_FIELD_NUMBER: _ClassVar[int]
    SCREEN_DIGEST_FIELD_NUMBER: _ClassVar[int]
    RECORDING_ID_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    RECORDED_ENTRIES_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    LOCK_FIELD_NUMBER: _ClassVar[int]
    CRASH_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    frame: int
    revision: int
    buttons: _containers.RepeatedScalarFieldContainer[Button]
    state_digest: str
    screen_digest: str
    recording_id: str
    branch: int
    recorded_entries: int
    task: TaskProgress
    lock: CpuLock
    crash: Crash
    def __init__(self, session_id: _Optional[str] = ..., frame: _Optional[int] = ..., revision: _Optional[int] = ..., buttons: _Optional[_Iterable[_Union[Button, str]]] = ..., state_digest: _Optional[str] = ..., screen_digest: _Optional[str] = ..., recording_id: _Optional[str] = ..., branch: _Optional[int] = ..., recorded_entries: _Optional[int] = ..., task: _Optional[_Union[TaskProgress, _Mapping]] = ..., lock: _Optional[_Union[CpuLock, _Mapping]] = ..., crash: _Optional[_Union[Crash, _Mapping]] = ...) -> None: ...

class Crash(_message.Message):
    __slots__ = ("location", "frame")
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    location: Location
    frame: int
    def __init__(self, location: _Optional[_Union[Location, _Mapping]] = ..., frame: _Optional[int] = ...) -> None: ...

class CpuLock(_message.Message):
    __slots__ = ("location", "opcode")
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    OPCODE_FIELD_NUMBER: _ClassVar[int]
    location: Location
    opcode: int
    def __init__(self, location: _Optional[_Union[Location, _Mapping]] = ..., opcode: _Optional[int] = ...) -> None: ...

class Location(_message.Message):
    __slots__ = ("bank", "address", "symbol")
    BANK_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    SYMBOL_FIELD_NUMBER: _ClassVar[int]
    bank: int
    address: int
    symbol: str
    def __init__(self, bank: _Optional[int] = ..., address: _Optional[int] = ..., symbol: _Optional[str] = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ("name", "instructions", "allowed_buttons", "frame_budget", "score", "reward", "done", "allow_describe", "silence_ms", "silence_forfeits")
    NAME_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTIONS_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_BUTTONS_FIELD_NUMBER: _ClassVar[int]
    FRAME_BUDGET_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DESCRIBE_FIELD_NUMBER: _ClassVar[int]
    SILENCE_MS_FIELD_NUMBER: _ClassVar[int]
    SILENCE_FORFEITS_FIELD_NUMBER: _ClassVar[int]
    name: str
    instructions: str
    allowed_buttons: _containers.RepeatedScalarFieldContainer[Button]
    frame_budget: int
    score: str
    reward: str
    done: str
    allow_describe: bool
    silence_ms: int
    silence_forfeits: bool
    def __init__(self, name: _Optional[str] = ..., instructions: _Optional[str] = ..., allowed_buttons: _Optional[_Iterable[_Union[Button, str]]] = ..., frame_budget: _Optional[int] = ..., score: _Optional[str] = ..., reward: _Optional[str] = ..., done: _Optional[str] = ..., allow_describe: bool = ..., silence_ms: _Optional[int] = ..., silence_forfeits: bool = ...) -> None: ...

class TaskProgress(_message.Message):
    __slots__ = ("score", "total_reward", "done", "frames_used", "frame_budget", "forfeited")
    SCORE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_REWARD_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    FRAMES_USED_FIELD_NUMBER: _ClassVar[int]
    FRAME_BUDGET_FIELD_NUMBER: _ClassVar[int]
    FORFEITED_FIELD_NUMBER: _ClassVar[int]
    score: float
    total_reward: float
    done: bool
    frames_used: int
    frame_budget: int
    forfeited: bool
    def __init__(self, score: _Optional[float] = ..., total_reward: _Optional[float] = ..., done: bool = ..., frames_used: _Optional[int] = ..., frame_budget: _Optional[int] = ..., forfeited: bool = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("frame", "name", "source", "kind", "text", "data_json")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    DATA_JSON_FIELD_NUMBER: _ClassVar[int]
    frame: int
    name: str
    source: EventSource
    kind: EventKind
    text: str
    data_json: str
    def __init__(self, frame: _Optional[int] = ..., name: _Optional[str] = ..., source: _Optional[_Union[EventSource, str]] = ..., kind: _Optional[_Union[EventKind, str]] = ..., text: _Optional[str] = ..., data_json: _Optional[str] = ...) -> None: ...

class RuntimeError(_message.Message):
    __slots__ = ("is_error", "kind", "location", "count", "first_frame")
    IS_ERROR_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    FIRST_FRAME_FIELD_NUMBER: _ClassVar[int]
    is_error: bool
    kind: str
    location: Location
    count: int
    first_frame: int
    def __init__(self, is_error: bool = ..., kind: _Optional[str] = ..., location: _Optional[_Union[Location, _Mapping]] = ..., count: _Optional[int] = ..., first_frame: _Optional[int] = ...) -> None: ...

class EventFilter(_message.Message):
    __slots__ = ("name", "mark", "logged", "event", "said", "data_json")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MARK_FIELD_NUMBER: _ClassVar[int]
    LOGGED_FIELD_NUMBER: _ClassVar[int]
    EVENT_FIELD_NUMBER: _ClassVar[int]
    SAID_FIELD_NUMBER: _ClassVar[int]
    DATA_JSON_FIELD_NUMBER: _ClassVar[int]
    name: str
    mark: str
    logged: str
    event: str
    said: str
    data_json: str
    def __init__(self, name: _Optional[str] = ..., mark: _Optional[str] = ..., logged: _Optional[str] = ..., event: _Optional[str] = ..., said: _Optional[str] = ..., data_json: _Optional[str] = ...) -> None: ...

class TallyOptions(_message.Message):
    __slots__ = ("filters", "stop_at_fail")
    FILTERS_FIELD_NUMBER: _ClassVar[int]
    STOP_AT_FAIL_FIELD_NUMBER: _ClassVar[int]
    filters: _containers.RepeatedCompositeFieldContainer[EventFilter]
    stop_at_fail: bool
    def __init__(self, filters: _Optional[_Iterable[_Union[EventFilter, _Mapping]]] = ..., stop_at_fail: bool = ...) -> None: ...

class Tally(_message.Message):
    __slots__ = ("counts", "fail", "marks", "errors", "warnings", "names", "labels")
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    FAIL_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    counts: _containers.RepeatedCompositeFieldContainer[EventCount]
    fail: Event
    marks: int
    errors: ErrorCount
    warnings: ErrorCount
    names: _containers.RepeatedScalarFieldContainer[str]
    labels: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, counts: _Optional[_Iterable[_Union[EventCount, _Mapping]]] = ..., fail: _Optional[_Union[Event, _Mapping]] = ..., marks: _Optional[int] = ..., errors: _Optional[_Union[ErrorCount, _Mapping]] = ..., warnings: _Optional[_Union[ErrorCount, _Mapping]] = ..., names: _Optional[_Iterable[str]] = ..., labels: _Optional[_Iterable[str]] = ...) -> None: ...

class EventCount(_message.Message):
    __slots__ = ("count", "last_frame", "unread")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    LAST_FRAME_FIELD_NUMBER: _ClassVar[int]
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    count: int
    last_frame: int
    unread: int
    def __init__(self, count: _Optional[int] = ..., last_frame: _Optional[int] = ..., unread: _Optional[int] = ...) -> None: ...

class ErrorCount(_message.Message):
    __slots__ = ("count", "first")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    count: int
    first: RuntimeError
    def __init__(self, count: _Optional[int] = ..., first: _Optional[_Union[RuntimeError, _Mapping]] = ...) -> None: ...

class Watch(_message.Message):
    __slots__ = ("name", "changes", "reaches", "capture")
    NAME_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    REACHES_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_FIELD_NUMBER: _ClassVar[int]
    name: str
    changes: str
    reaches: str
    capture: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., changes: _Optional[str] = ..., reaches: _Optional[str] = ..., capture: _Optional[_Iterable[str]] = ...) -> None: ...

class MemoryRange(_message.Message):
    __slots__ = ("region", "offset", "length", "bank")
    REGION_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    BANK_FIELD_NUMBER: _ClassVar[int]
    region: Region
    offset: int
    length: int
    bank: int
    def __init__(self, region: _Optional[_Union[Region, str]] = ..., offset: _Optional[int] = ..., length: _Optional[int] = ..., bank: _Optional[int] = ...) -> None: ...

class Variable(_message.Message):
    __slots__ = ("name", "value_json", "signed_value", "unsigned_value", "type", "type_is_default", "location")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_JSON_FIELD_NUMBER: _ClassVar[int]
    SIGNED_VALUE_FIELD_NUMBER: _ClassVar[int]
    UNSIGNED_VALUE_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    TYPE_IS_DEFAULT_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    name: str
    value_json: str
    signed_value: int
    unsigned_value: int
    type: str
    type_is_default: bool
    location: Location
    def __init__(self, name: _Optional[str] = ..., value_json: _Optional[str] = ..., signed_value: _Optional[int] = ..., unsigned_value: _Optional[int] = ..., type: _Optional[str] = ..., type_is_default: bool = ..., location: _Optional[_Union[Location, _Mapping]] = ...) -> None: ...

class ImageOptions(_message.Message):
    __slots__ = ("format", "scale", "downscale")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    DOWNSCALE_FIELD_NUMBER: _ClassVar[int]
    format: ImageFormat
    scale: int
    downscale: int
    def __init__(self, format: _Optional[_Union[ImageFormat, str]] = ..., scale: _Optional[int] = ..., downscale: _Optional[int] = ...) -> None: ...

class Capture(_message.Message):
    __slots__ = ("sample_count", "image", "variables", "memory", "describe", "colours")
    SAMPLE_COUNT_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    DESCRIBE_FIELD_NUMBER: _ClassVar[int]
    COLOURS_FIELD_NUMBER: _ClassVar[int]
    sample_count: int
    image: ImageOptions
    variables: _containers.RepeatedScalarFieldContainer[str]
    memory: _containers.RepeatedCompositeFieldContainer[MemoryRange]
    describe: DescribeOptions
    colours: Colours
    def __init__(self, sample_count: _Optional[int] = ..., image: _Optional[_Union[ImageOptions, _Mapping]] = ..., variables: _Optional[_Iterable[str]] = ..., memory: _Optional[_Iterable[_Union[MemoryRange, _Mapping]]] = ..., describe: _Optional[_Union[DescribeOptions, _Mapping]] = ..., colours: _Optional[_Union[Colours, _Mapping]] = ...) -> None: ...

class Colours(_message.Message):
    __slots__ = ("pyboy", "shades")
    PYBOY_FIELD_NUMBER: _ClassVar[int]
    SHADES_FIELD_NUMBER: _ClassVar[int]
    pyboy: bool
    shades: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, pyboy: bool = ..., shades: _Optional[_Iterable[int]] = ...) -> None: ...

class DescribeOptions(_message.Message):
    __slots__ = ("whole_map",)
    WHOLE_MAP_FIELD_NUMBER: _ClassVar[int]
    whole_map: bool
    def __init__(self, whole_map: bool = ...) -> None: ...

class Description(_message.Message):
    __slots__ = ("scene", "scene_name", "scene_type", "text", "typing", "waits_for", "menu", "has_control", "scripted_buttons", "player", "actors", "triggers", "map", "unknown")
    SCENE_FIELD_NUMBER: _ClassVar[int]
    SCENE_NAME_FIELD_NUMBER: _ClassVar[int]
    SCENE_TYPE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TYPING_FIELD_NUMBER: _ClassVar[int]
    WAITS_FOR_FIELD_NUMBER: _ClassVar[int]
    MENU_FIELD_NUMBER: _ClassVar[int]
    HAS_CONTROL_FIELD_NUMBER: _ClassVar[int]
    SCRIPTED_BUTTONS_FIELD_NUMBER: _ClassVar[int]
    PLAYER_FIELD_NUMBER: _ClassVar[int]
    ACTORS_FIELD_NUMBER: _ClassVar[int]
    TRIGGERS_FIELD_NUMBER: _ClassVar[int]
    MAP_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    scene: str
    scene_name: str
    scene_type: str
    text: str
    typing: bool
    waits_for: _containers.RepeatedScalarFieldContainer[Button]
    menu: Menu
    has_control: bool
    scripted_buttons: _containers.RepeatedScalarFieldContainer[Button]
    player: Actor
    actors: _containers.RepeatedCompositeFieldContainer[Actor]
    triggers: _containers.RepeatedCompositeFieldContainer[SceneTrigger]
    map: Grid
    unknown: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, scene: _Optional[str] = ..., scene_name: _Optional[str] = ..., scene_type: _Optional[str] = ..., text: _Optional[str] = ..., typing: bool = ..., waits_for: _Optional[_Iterable[_Union[Button, str]]] = ..., menu: _Optional[_Union[Menu, _Mapping]] = ..., has_control: bool = ..., scripted_buttons: _Optional[_Iterable[_Union[Button, str]]] = ..., player: _Optional[_Union[Actor, _Mapping]] = ..., actors: _Optional[_Iterable[_Union[Actor, _Mapping]]] = ..., triggers: _Optional[_Iterable[_Union[SceneTrigger, _Mapping]]] = ..., map: _Optional[_Union[Grid, _Mapping]] = ..., unknown: _Optional[_Iterable[str]] = ...) -> None: ...

class Menu(_message.Message):
    __slots__ = ("choices", "cursor")
    CHOICES_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    choices: _containers.RepeatedScalarFieldContainer[str]
    cursor: int
    def __init__(self, choices: _Optional[_Iterable[str]] = ..., cursor: _Optional[int] = ...) -> None: ...

class Actor(_message.Message):
    __slots__ = ("id", "name", "x", "y", "facing", "mark", "solid", "hidden", "pinned", "has_script", "leads_to", "sprite")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    FACING_FIELD_NUMBER: _ClassVar[int]
    MARK_FIELD_NUMBER: _ClassVar[int]
    SOLID_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_FIELD_NUMBER: _ClassVar[int]
    PINNED_FIELD_NUMBER: _ClassVar[int]
    HAS_SCRIPT_FIELD_NUMBER: _ClassVar[int]
    LEADS_TO_FIELD_NUMBER: _ClassVar[int]
    SPRITE_FIELD_NUMBER: _ClassVar[int]
    id: int
    name: str
    x: int
    y: int
    facing: Button
    mark: str
    solid: bool
    hidden: bool
    pinned: bool
    has_script: bool
    leads_to: _containers.RepeatedScalarFieldContainer[str]
    sprite: Sprite
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ..., x: _Optional[int] = ..., y: _Optional[int] = ..., facing: _Optional[_Union[Button, str]] = ..., mark: _Optional[str] = ..., solid: bool = ..., hidden: bool = ..., pinned: bool = ..., has_script: bool = ..., leads_to: _Optional[_Iterable[str]] = ..., sprite: _Optional[_Union[Sprite, _Mapping]] = ...) -> None: ...

class Sprite(_message.Message):
    __slots__ = ("x", "y", "width", "height", "tile")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    TILE_FIELD_NUMBER: _ClassVar[int]
    x: int
    y: int
    width: int
    height: int
    tile: int
    def __init__(self, x: _Optional[int] = ..., y: _Optional[int] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., tile: _Optional[int] = ...) -> None: ...

class SceneTrigger(_message.Message):
    __slots__ = ("id", "name", "x", "y", "width", "height", "mark", "leads_to")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    MARK_FIELD_NUMBER: _ClassVar[int]
    LEADS_TO_FIELD_NUMBER: _ClassVar[int]
    id: int
    name: str
    x: int
    y: int
    width: int
    height: int
    mark: str
    leads_to: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ..., x: _Optional[int] = ..., y: _Optional[int] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., mark: _Optional[str] = ..., leads_to: _Optional[_Iterable[str]] = ...) -> None: ...

class Grid(_message.Message):
    __slots__ = ("x", "y", "scene_width", "scene_height", "rows", "legend")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    SCENE_WIDTH_FIELD_NUMBER: _ClassVar[int]
    SCENE_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    LEGEND_FIELD_NUMBER: _ClassVar[int]
    x: int
    y: int
    scene_width: int
    scene_height: int
    rows: _containers.RepeatedScalarFieldContainer[str]
    legend: str
    def __init__(self, x: _Optional[int] = ..., y: _Optional[int] = ..., scene_width: _Optional[int] = ..., scene_height: _Optional[int] = ..., rows: _Optional[_Iterable[str]] = ..., legend: _Optional[str] = ...) -> None: ...

class Sample(_message.Message):
    __slots__ = ("frame", "buttons", "screen_digest", "image", "width", "height")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    BUTTONS_FIELD_NUMBER: _ClassVar[int]
    SCREEN_DIGEST_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    frame: int
    buttons: _containers.RepeatedScalarFieldContainer[Button]
    screen_digest: str
    image: bytes
    width: int
    height: int
    def __init__(self, frame: _Optional[int] = ..., buttons: _Optional[_Iterable[_Union[Button, str]]] = ..., screen_digest: _Optional[str] = ..., image: _Optional[bytes] = ..., width: _Optional[int] = ..., height: _Optional[int] = ...) -> None: ...

class Captured(_message.Message):
    __slots__ = ("samples", "contact_sheet", "image_error", "variables", "memory", "description")
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    CONTACT_SHEET_FIELD_NUMBER: _ClassVar[int]
    IMAGE_ERROR_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    samples: _containers.RepeatedCompositeFieldContainer[Sample]
    contact_sheet: bytes
    image_error: str
    variables: _containers.RepeatedCompositeFieldContainer[Variable]
    memory: _containers.RepeatedScalarFieldContainer[bytes]
    description: Description
    def __init__(self, samples: _Optional[_Iterable[_Union[Sample, _Mapping]]] = ..., contact_sheet: _Optional[bytes] = ..., image_error: _Optional[str] = ..., variables: _Optional[_Iterable[_Union[Variable, _Mapping]]] = ..., memory: _Optional[_Iterable[bytes]] = ..., description: _Optional[_Union[Description, _Mapping]] = ...) -> None: ...
