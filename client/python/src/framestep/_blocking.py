"""The blocking client: the asyncio client's own methods, over a transport that never suspends."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, Generic, ParamSpec, Self, TypeVar, Unpack

from . import v1
from ._batch import AsyncStepStream
from ._boot import BootOptions, SetupOptions
from ._client import AsyncClient, DaemonOptions
from ._config import Config, Overrides
from ._debug import AsyncDebugger, AsyncQuestions
from ._exploration import AsyncExploration, Shares
from ._explore import ExploreOptions
from ._files import Rom, Source
from ._session import AsyncSession, Handle
from ._transport import BlockingTransport, Work, complete

A_co = TypeVar("A_co", covariant=True)
Q_co = TypeVar("Q_co", bound=AsyncQuestions, covariant=True)
A = TypeVar("A")
P = ParamSpec("P")
T = TypeVar("T")


class Blocking(Generic[A_co]):
    _inner: A_co


def blocking(
    method: Callable[Concatenate[A, P], Work[T]],
) -> Callable[Concatenate[Blocking[A], P], T]:
    @wraps(method)
    def run(self: Blocking[A], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return complete(method(self._inner, *args, **kwargs))

    return run


def derived(
    method: Callable[Concatenate[AsyncClient, P], AsyncClient],
) -> Callable[Concatenate["Client", P], "Client"]:
    @wraps(method)
    def run(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> "Client":
        return self._around(method(self._inner, *args, **kwargs))

    return run


class Questions(Blocking[Q_co]):
    explain = blocking(AsyncQuestions.explain)
    find_writes = blocking(AsyncQuestions.find_writes)
    list_instructions = blocking(AsyncQuestions.list_instructions)
    disassemble = blocking(AsyncQuestions.disassemble)
    find_hit = blocking(AsyncQuestions.find_hit)
    draw_video = blocking(AsyncQuestions.draw_video)
    call_routine = blocking(AsyncQuestions.call_routine)
    search = blocking(AsyncQuestions.search)
    coverage = blocking(AsyncQuestions.coverage)


class Debugger(Questions[AsyncDebugger]):
    """A session's questions, asked of one branch of a recording."""

    def __init__(self, inner: AsyncDebugger) -> None:
        self._inner = inner


class Session(Handle, Questions[AsyncSession]):
    """One session. As a context manager it closes the session, unless it came from a grant.

    Threads that share a handle take turns. See `AsyncSession`.
    """

    def __init__(self, inner: AsyncSession) -> None:
        self._inner = inner
        self._state, self._console = inner._state, inner._console

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, cause: BaseException | None, trace: object) -> None:
        complete(self._inner.__aexit__(kind, cause, trace))

    def shared(self) -> "Session":
        """A handle for a session that others change too: a stale change is sent again."""
        return Session(self._inner.shared())

    def with_timeout(self, seconds: float | None) -> "Session":
        """The same handle with a deadline on each attempt. A step stops early to meet it."""
        return Session(self._inner.with_timeout(seconds))

    def console(self, console: int) -> "Session":
        """The same handle on console 1 or 2 of a linked session. Its grants are for that one."""
        return Session(self._inner.console(console))

    change = blocking(AsyncSession.change)
    step = blocking(AsyncSession.step)
    cancel = blocking(AsyncSession.cancel)
    status = blocking(AsyncSession.status)
    observe = blocking(AsyncSession.observe)
    describe = blocking(AsyncSession.describe)
    walk_to = blocking(AsyncSession.walk_to)
    talk_to = blocking(AsyncSession.talk_to)
    read = blocking(AsyncSession.read)
    choose = blocking(AsyncSession.choose)
    renew = blocking(AsyncSession.renew)
    close = blocking(AsyncSession.close)
    memory = blocking(AsyncSession.memory)
    objects = blocking(AsyncSession.objects)
    registers = blocking(AsyncSession.registers)
    tile_map = blocking(AsyncSession.tile_map)
    palettes = blocking(AsyncSession.palettes)
    variables = blocking(AsyncSession.variables)
    evaluate = blocking(AsyncSession.evaluate)
    poke = blocking(AsyncSession.poke)
    set_watches = blocking(AsyncSession.set_watches)
    reboot = blocking(AsyncSession.reboot)
    advance_clock = blocking(AsyncSession.advance_clock)
    tilt = blocking(AsyncSession.tilt)
    export_save = blocking(AsyncSession.export_save)
    start_recording = blocking(AsyncSession.start_recording)
    stop_recording = blocking(AsyncSession.stop_recording)
    mark = blocking(AsyncSession.mark)
    event = blocking(AsyncSession.event)
    claim = blocking(AsyncSession.claim)
    save_checkpoint = blocking(AsyncSession.save_checkpoint)
    restore = blocking(AsyncSession.restore)
    grant = blocking(AsyncSession.grant)
    revoke = blocking(AsyncSession.revoke)


class StepStream(Blocking[AsyncStepStream]):
    """Sends batches over one stream for each node. A stream that breaks is opened again."""

    def __init__(self, inner: AsyncStepStream) -> None:
        self._inner = inner

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    send = blocking(AsyncStepStream.send)
    close = blocking(AsyncStepStream.close)


class Exploration(Shares, Blocking[AsyncExploration]):
    """A search for a game's faults. As a context manager it deletes the exploration.

    See `AsyncExploration`.
    """

    def __init__(self, inner: AsyncExploration) -> None:
        self._inner = inner
        self._shares, self.warnings, self.lost = inner._shares, inner.warnings, inner.lost

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, cause: BaseException | None, trace: object) -> None:
        complete(self._inner.__aexit__(kind, cause, trace))

    def fork(self, at: v1.Discovery | v1.Scene | str, **options: Unpack[SetupOptions]) -> Session:
        """A new session at a discovery, at a scene, or at the end of inputs from the start."""
        return Session(complete(self._inner.fork(at, **options)))

    status = blocking(AsyncExploration.status)
    wait = blocking(AsyncExploration.wait)
    stop = blocking(AsyncExploration.stop)
    discoveries = blocking(AsyncExploration.discoveries)
    delete = blocking(AsyncExploration.delete)


class NeverSuspending(AsyncClient):
    _transport = BlockingTransport


class Client(Blocking[AsyncClient]):
    """One owner on one connection, safe to share between threads. See `AsyncClient`."""

    def __init__(self, daemon: Config | str | None = None, **overrides: Unpack[Overrides]) -> None:
        """Unless `daemon` is a `Config`, the `FRAMESTEP_` variables give what is not named."""
        self._inner = NeverSuspending(daemon, **overrides)

    @classmethod
    def _around(cls, inner: AsyncClient) -> Self:
        client = cls.__new__(cls)
        client._inner = inner
        return client

    @classmethod
    def private(cls, **options: Unpack[DaemonOptions]) -> Self:
        """A client of a new daemon of its own, which stops when the client is closed."""
        return cls._around(NeverSuspending.private(**options))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return repr(self._inner)

    @property
    def config(self) -> Config:
        """With the owner key in use, so that another process can be the same owner."""
        return self._inner.config

    def run(self, rom: Rom | Source, **options: Unpack[BootOptions]) -> Session:
        """Boots a ROM on one of the emptier nodes, uploading what that node lacks."""
        return Session(complete(self._inner.run(rom, **options)))

    def fork(
        self, checkpoint: v1.Checkpoint | str, count: int = 1, **options: Unpack[SetupOptions]
    ) -> list[Session]:
        """Makes sessions from a checkpoint, on its node, all or none."""
        return [Session(made) for made in complete(self._inner.fork(checkpoint, count, **options))]

    def session(self, session_id: str = "") -> Session:
        """A handle on a session that exists; with no id, on that of this client's grant."""
        return Session(complete(self._inner.session(session_id)))

    def step_stream(self) -> StepStream:
        """For one batch after another, without the cost of a call."""
        return StepStream(self._inner.step_stream())

    def debug(self, recording: v1.Recording | str, *, branch: int | None = None) -> Debugger:
        """Asks a recording what a session can be asked: `explain`, `find_writes` and the rest."""
        return Debugger(self._inner.debug(recording, branch=branch))

    def explore(
        self, rom: Rom | Source | None = None, **options: Unpack[ExploreOptions]
    ) -> Exploration:
        """Starts playing a game unaided, on every node that takes work. It does not wait.

        From a `checkpoint` with no ROM, it runs on the checkpoint's node alone.
        """
        return Exploration(complete(self._inner.explore(rom, **options)))

    def exploration(self, exploration: v1.Exploration | str) -> Exploration:
        """A handle on an exploration that exists, or on one share of it."""
        return Exploration(complete(self._inner.exploration(exploration)))

    new_owner = derived(AsyncClient.new_owner)
    with_token = derived(AsyncClient.with_token)
    with_grant = derived(AsyncClient.with_grant)
    with_timeout = derived(AsyncClient.with_timeout)
    with_patience = derived(AsyncClient.with_patience)
    with_traceparent = derived(AsyncClient.with_traceparent)
    on_node = derived(AsyncClient.on_node)
    on_console = derived(AsyncClient.on_console)

    close = blocking(AsyncClient.close)
    call = blocking(AsyncClient.call)
    node = blocking(AsyncClient.node)
    nodes = blocking(AsyncClient.nodes)
    limits = blocking(AsyncClient.limits)
    sessions = blocking(AsyncClient.sessions)
    close_all = blocking(AsyncClient.close_all)
    renew_all = blocking(AsyncClient.renew_all)
    batch = blocking(AsyncClient.batch)
    upload_rom = blocking(AsyncClient.upload_rom)
    checkpoint = blocking(AsyncClient.checkpoint)
    checkpoints = blocking(AsyncClient.checkpoints)
    export_checkpoint = blocking(AsyncClient.export_checkpoint)
    import_checkpoint = blocking(AsyncClient.import_checkpoint)
    persist_checkpoint = blocking(AsyncClient.persist_checkpoint)
    record_route = blocking(AsyncClient.record_route)
    delete_checkpoint = blocking(AsyncClient.delete_checkpoint)
    recording = blocking(AsyncClient.recording)
    recordings = blocking(AsyncClient.recordings)
    entries = blocking(AsyncClient.entries)
    export_recording = blocking(AsyncClient.export_recording)
    import_recording = blocking(AsyncClient.import_recording)
    keep_recording = blocking(AsyncClient.keep_recording)
    delete_recording = blocking(AsyncClient.delete_recording)
    review = blocking(AsyncClient.review)
    clip = blocking(AsyncClient.clip)
    report = blocking(AsyncClient.report)
    explorations = blocking(AsyncClient.explorations)
    merge_discoveries = blocking(AsyncClient.merge_discoveries)
    all_sessions = blocking(AsyncClient.all_sessions)
    force_close = blocking(AsyncClient.force_close)
    drain = blocking(AsyncClient.drain)
    usage = blocking(AsyncClient.usage)
