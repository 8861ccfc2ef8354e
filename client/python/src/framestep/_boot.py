"""Making sessions: from a ROM, or from a checkpoint."""

import io
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, TypedDict, TypeVar, Unpack

from google.protobuf.message import Message

from . import v1
from ._caller import Caller
from ._config import FilePath, random_key
from ._errors import RefusedError
from ._files import Rom, Source, SymbolFile, is_blamed, left_out
from ._fleet import is_full, place, reserved
from ._options import takes
from ._requests import listed
from ._saves import SavedGame
from ._words import to_wire

M = TypeVar("M", bound=Message)
Symbols = SymbolFile | Source | Iterable[SymbolFile | Source]
Model = Literal["dmg", "cgb"]


class SetupOptions(TypedDict, total=False):
    """What a new session has besides its machine, whether it boots or is forked."""

    symbols: Symbols
    """Besides those found beside the ROM. For a fork, in place of the checkpoint's."""
    ttl: float
    """Seconds that the session may idle when nothing renews it."""
    wait: float
    """Seconds to wait for room on a full node."""
    labels: Mapping[str, str]
    watches: Iterable[v1.Watch]
    listen: bool
    """In a GB Studio game, make the events `said` and `scene_changed`."""
    freeze: str | Iterable[str]
    """Values to hold for as long as the game runs: `"lives=3"`, or a GameShark code."""
    record: bool | v1.RecordingOptions
    task: v1.Task | None
    request_id: str


class PowerOnOptions(TypedDict, total=False):
    model: Model | None
    """Unset, it follows the cartridge."""
    save: Source | None
    """A `.sav` file."""
    clock_seconds: int | None
    """Where the cartridge clock starts, from day 0."""
    rtc_file: FilePath | None
    """PyBoy's `.rtc` file, in place of `clock_seconds`."""
    ram_seed: int | None
    """Fills WRAM and HRAM from this seed, as hardware leaves them arbitrary. Unset, zeros."""


class BootOptions(SetupOptions, PowerOnOptions, total=False):
    initial_frames: int | None
    """Run with nothing held. Unset, 120."""
    link: "Link | Rom | Source | None"
    """A second console, on a link cable. A ROM alone gets the first one's model and seed."""


def symbol_files(given: Symbols) -> list[SymbolFile]:
    if isinstance(given, str | bytes | bytearray | memoryview):
        return [SymbolFile(given)]
    return [SymbolFile.of(each) for each in (given if isinstance(given, Iterable) else [given])]


class Setup:
    @takes(SetupOptions)
    def __init__(
        self,
        *,
        symbols: Symbols = (),
        ttl: float = 0,
        wait: float = 0,
        labels: Mapping[str, str] | None = None,
        watches: Iterable[v1.Watch] = (),
        listen: bool = False,
        freeze: str | Iterable[str] = (),
        record: bool | v1.RecordingOptions = False,
        task: v1.Task | None = None,
        request_id: str = "",
    ) -> None:
        self.symbols = symbol_files(symbols)
        self.request_id = request_id or random_key()
        self._options = v1.SessionOptions(
            ttl_ms=math.ceil(ttl * 1000),
            wait_ms=math.ceil(wait * 1000),
            labels=labels,
            watches=watches,
            listen=listen,
            freeze=listed(freeze),
            recording=v1.RecordingOptions() if record is True else record or None,
            task=task,
        )

    def options(self, more: Iterable[SymbolFile] = ()) -> v1.SessionOptions:
        # A file may be both named and found beside the ROM.
        files = {file.sha256: file.name for file in (*self.symbols, *more)}
        named = (v1.SymbolFile(sha256=sha256, name=name) for sha256, name in files.items())
        options = v1.SessionOptions(symbol_files=named)
        options.MergeFrom(self._options)
        return options


class Boot:
    """One create, with its files read."""

    @takes(BootOptions)
    def __init__(
        self,
        rom: Rom | Source,
        *,
        model: Model | None = None,
        initial_frames: int | None = None,
        save: Source | None = None,
        clock_seconds: int | None = None,
        rtc_file: FilePath | None = None,
        ram_seed: int | None = None,
        link: "Link | Rom | Source | None" = None,
        **setup: Unpack[SetupOptions],
    ) -> None:
        self._rom = Rom.of(rom)
        self._setup = Setup(**setup)
        self._setup.symbols += self._rom.patches
        # Nobody asked for these, so one that is unreadable is only a warning.
        self._found = list(self._rom.symbols)
        saved = SavedGame(save, clock_seconds, rtc_file)
        self.warnings = self._rom.warnings + saved.warnings
        self._request = v1.CreateSessionRequest(
            request_id=self._setup.request_id,
            rom_sha256=self._rom.sha256,
            model=to_wire(v1.Model, model, "model"),
            initial_frames=initial_frames,
            save=saved.ram,
            clock_seconds=saved.clock_seconds,
            ram_seed=ram_seed,
        )
        if link is not None and not isinstance(link, Link):
            link = Link(link, model=model, ram_seed=ram_seed)
        self._link = link
        self.warnings += [it for it in (link.warnings if link else ()) if it not in self.warnings]

    def request(self) -> v1.CreateSessionRequest:
        self._request.options.CopyFrom(self._setup.options(self._found))
        if self._link:
            its = self._link.request()
            self._request.link.CopyFrom(narrowed(its, v1.Link))
            self._request.options.partner.CopyFrom(narrowed(its.options, v1.PartnerOptions))
        return self._request

    async def run(self, caller: Caller) -> v1.CreateSessionResponse:
        tried: list[str] = []
        while True:
            node, has_alternatives = await place(caller, tried)
            try:
                with reserved(caller, node) as there:
                    created = await self.call(there, self.request, v1.CreateSessionResponse)
            except RefusedError as refusal:
                if not (has_alternatives and is_full(refusal)):
                    raise
                tried.append(node)
            else:
                created.warnings.extend(self.warnings)
                return created

    async def call(self, node: Caller, request: Callable[[], Message], reply: type[M]) -> M:
        """Sends a request that names this game. It is built anew when a symbol file is dropped."""
        while True:
            try:
                return await self._call_or_upload(node, request(), reply)
            except RefusedError as refusal:
                if not (refusal.reason == "INVALID_SYMBOLS" and self._leave_out(refusal)):
                    raise

    async def _call_or_upload(self, node: Caller, request: Message, reply: type[M]) -> M:
        try:
            return await node.call(request, reply)
        except RefusedError as refusal:
            if refusal.reason != "FILE_NOT_FOUND":
                raise
        await self.upload(node)
        return await node.call(request, reply)

    async def upload(self, node: Caller) -> None:
        await upload_rom(node, self._rom)
        for file in (*self._setup.symbols, *self._found):
            await upload_file(node, v1.FILE_KIND_SYMBOLS, file.data)
        if self._link:
            await self._link.upload(node)

    def _leave_out(self, refusal: RefusedError) -> bool:
        """Drops the found file that is blamed, or all of them. False when none can be to blame."""
        boots = [self, self._link] if self._link else [self]
        named = [file for boot in boots for file in boot._setup.symbols]
        found = [file for boot in boots for file in boot._found]
        if not found or any(is_blamed(file, refusal) for file in named):
            return False
        dropped = [file for file in found if is_blamed(file, refusal)] or found
        for boot in boots:
            boot._found = [file for file in boot._found if file not in dropped]
        self.warnings.append(left_out(refusal))
        return True


class Link(Boot):
    """A second console, as in `client.run(rom, link=Link(rom2, save="second.sav"))`.

    Of `run`'s options it has its own model, save, clock, seed, symbols, watches, listen, freeze
    and task.
    """


def narrowed(message: Message, to: type[M]) -> M:
    """The fields of `message` that the other type has too."""
    known = to.DESCRIPTOR.fields_by_name
    return to(**{field.name: value for field, value in message.ListFields() if field.name in known})


async def fork(caller: Caller, checkpoint_id: str, count: int, setup: Setup) -> list[v1.Session]:
    node = caller.on_node(caller.node_for(checkpoint_id))
    for file in setup.symbols:
        await upload_file(node, v1.FILE_KIND_SYMBOLS, file.data)
    request = v1.ForkCheckpointRequest(
        request_id=setup.request_id,
        checkpoint_id=checkpoint_id,
        count=count,
        options=setup.options(),
    )
    forked = await node.call(request, v1.ForkCheckpointResponse)
    if forked.abridged:
        first = forked.sessions[0]
        shared = v1.Session(
            labels=first.labels,
            symbol_files=first.symbol_files,
            watches=first.watches,
            task=first.task if first.HasField("task") else None,
        )
        for session in forked.sessions[1:]:
            session.MergeFrom(shared)
    return list(forked.sessions)


async def upload_rom(node: Caller, rom: Rom) -> v1.Rom:
    try:
        return (await node.call(v1.InspectRomRequest(sha256=rom.sha256), v1.InspectRomResponse)).rom
    except RefusedError as refusal:
        if refusal.reason != "FILE_NOT_FOUND":
            raise
    return (await upload_file(node, v1.FILE_KIND_ROM, rom.data)).rom


async def upload_file(node: Caller, kind: v1.FileKind, data: bytes) -> v1.UploadFileResponse:
    head = v1.UploadFileRequest(kind=kind)
    return await node.upload(head, v1.UploadFileResponse, lambda: io.BytesIO(data))
