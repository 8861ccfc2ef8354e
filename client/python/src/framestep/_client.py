"""One caller of one daemon or fleet."""

import copy
import weakref
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Literal, Self, TypedDict, TypeVar, Unpack

from google.protobuf.message import Message

from . import _boot, _fleet, v1
from ._batch import AsyncStepStream, Batch, BatchResult
from ._boot import BootOptions, SetupOptions
from ._caller import Caller, Connection
from ._config import Config, Endpoint, FilePath, Overrides, endpoint, random_key, resolve
from ._daemon import PrivateDaemon
from ._debug import AsyncDebugger
from ._errors import InvalidError
from ._exploration import AsyncExploration, attach, merge
from ._explore import Explore, ExploreOptions
from ._files import Download, Rom, Source, opener
from ._fleet import Listing, list_everywhere, on_every_node
from ._lease import LeaseKeeper, renew_all
from ._options import names_mistakes, refuse_misfits
from ._requests import ImageFormat, Span, checkpoint_id, frame_range, image_options, recording_id
from ._results import Review
from ._session import AsyncSession, State
from ._transport import AsyncioTransport, Transport
from ._words import to_wire

M = TypeVar("M", bound=Message)


class DaemonOptions(TypedDict, total=False):
    """See `PrivateDaemon`."""

    threads: int
    limits: Mapping[str, int] | None
    data_dir: FilePath | None


class AsyncClient:
    """One owner on one connection, made on the first call and again whenever it is lost.

    The clients that `new_owner`, `on_node` and the `with_` methods give share the connection,
    which only the first client closes.
    """

    _transport: Callable[[Endpoint], Transport] = AsyncioTransport

    def __init__(self, daemon: Config | str | None = None, **overrides: Unpack[Overrides]) -> None:
        """Unless `daemon` is a `Config`, the `FRAMESTEP_` variables give what is not named."""
        config = resolve(daemon, **overrides)
        where = endpoint(config)
        self._caller = Caller(Connection(self._transport(where)), config).as_owner(config.owner)
        self._leases = LeaseKeeper(where)
        self._stop_leases = weakref.finalize(self._caller.connection, self._leases.stop)
        self._is_first = True

    @classmethod
    def private(cls, **options: Unpack[DaemonOptions]) -> Self:
        """A client of a new daemon of its own, which stops when the client is closed."""
        refuse_misfits(options, DaemonOptions.__annotations__)
        daemon = PrivateDaemon(**options)
        client = cls(daemon.config)
        client._caller.connection.close_daemon = daemon.close
        return client

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Stops renewing and disconnects. Sessions of a shared daemon last out their leases."""
        connection = self._caller.connection
        if self._is_first and not connection.closed:
            connection.closed = True
            self._stop_leases()
            await connection.transport.close()
            if connection.close_daemon:
                await connection.transport.offload(connection.close_daemon)

    def __repr__(self) -> str:
        return f"<client of {self.config.address}>"

    @property
    def config(self) -> Config:
        """With the owner key in use, so that another process can be the same owner."""
        return self._caller.config

    def _as(self, caller: Caller) -> Self:
        client = copy.copy(self)
        client._caller, client._is_first = caller, False
        return client

    def new_owner(self, key: str | None = None) -> Self:
        """Another owner, with the same token."""
        return self._as(self._caller.changed(grant=None).as_owner(key))

    def with_token(self, token: str) -> Self:
        return self._as(self._caller.changed(token=token))

    def with_grant(self, grant: str) -> Self:
        """A caller that sends this grant's token, and neither bearer token nor owner key."""
        return self._as(self._caller.changed(grant=grant, token=None).as_owner(None))

    def with_timeout(self, seconds: float | None) -> Self:
        """Gives each attempt a deadline. A step stops early to meet it."""
        return self._as(self._caller.changed(timeout=seconds))

    def with_patience(self, seconds: float) -> Self:
        """See `Config.patience`. With zero, nothing is ever resent."""
        return self._as(self._caller.changed(patience=seconds))

    def with_traceparent(self, traceparent: str) -> Self:
        """Continues a W3C trace in the daemon."""
        return self._as(replace(self._caller, traceparent=traceparent))

    def on_node(self, node: str) -> Self:
        """Places, lists and asks on this node only. Ids still lead to their own nodes."""
        return self._as(self._caller.on_node(node))

    def on_console(self, console: int) -> Self:
        """Its calls are about console 1 or 2 of a linked session, or of its recording."""
        return self._as(self._caller.on_console(console))

    async def call(self, request: Message, reply: type[M]) -> M:
        """Sends any request that has one reply, as it stands, and resends it while that is lost.

        A change needs its `request_id` for that to be safe; a session's `change` fills it in.
        """
        return await self._caller.call(request, reply)

    # Nodes

    async def node(self) -> v1.GetNodeResponse:
        """Whichever node answers, or the one chosen with `on_node`."""
        return await self._caller.get_node()

    async def nodes(self) -> Listing[v1.GetNodeResponse]:
        return await _fleet.nodes(self._caller)

    async def limits(self) -> v1.Limits:
        return await self._caller.limits()

    async def _placed(self) -> Caller:
        return self._caller.on_node((await _fleet.place(self._caller)).node)

    # Sessions

    def _handle(self, created: v1.CreateSessionResponse) -> AsyncSession:
        self._leases.keep(self.config, created.session.ttl_ms)
        return AsyncSession(self._caller, State(self._caller, created))

    async def run(self, rom: Rom | Source, **options: Unpack[BootOptions]) -> AsyncSession:
        """Boots a ROM on one of the emptier nodes, uploading what that node lacks."""
        boot = await self._caller.transport.offload(partial(_boot.Boot, rom, **options))
        return self._handle(await boot.run(self._caller))

    async def fork(
        self, checkpoint: v1.Checkpoint | str, count: int = 1, **options: Unpack[SetupOptions]
    ) -> list[AsyncSession]:
        """Makes sessions from a checkpoint, on its node, all or none."""
        if count < 1:
            raise InvalidError(f"count is {count}; fork 1 or more sessions")
        setup = await self._caller.transport.offload(partial(_boot.Setup, **options))
        made = await _boot.fork(self._caller, checkpoint_id(checkpoint), count, setup)
        return [self._handle(v1.CreateSessionResponse(session=status)) for status in made]

    async def session(self, session_id: str = "") -> AsyncSession:
        """A handle on a session that exists; with no id, on that of this client's grant."""
        if not (session_id or self.config.grant):
            raise InvalidError("name a session, or give the client a grant (FRAMESTEP_GRANT)")
        request = v1.GetSessionRequest(session_id=session_id or self._caller.granted_session_id)
        status = (await self.call(request, v1.GetSessionResponse)).session
        return self._handle(v1.CreateSessionResponse(session=status))

    async def sessions(self) -> Listing[v1.Session]:
        """This owner's, from every node, oldest first."""
        request = v1.ListSessionsRequest()
        return await list_everywhere(self._caller, request, v1.ListSessionsResponse, "sessions")

    async def close_all(self) -> Listing[str]:
        """Closes this owner's sessions on every node, and gives their ids."""
        listing = await self.sessions()
        ids = [status.moment.session_id for status in listing]
        await self._caller.transport.gather(
            [self.call(v1.CloseSessionRequest(session_id=i), v1.CloseSessionResponse) for i in ids]
        )
        return Listing(ids, listing.unreached)

    async def renew_all(self) -> Listing[v1.RenewSessionsResponse]:
        """Renews this owner's sessions, or a grant's one; one item for each node."""
        return await renew_all(self._caller)

    async def batch(self, batch: Batch) -> list[BatchResult]:
        """Gives each item its own result, in order. That of an item that failed is its error."""
        return await AsyncStepStream(self._caller, streaming=False).send(batch)

    def step_stream(self) -> AsyncStepStream:
        """For one batch after another, without the cost of a call."""
        return AsyncStepStream(self._caller)

    async def upload_rom(self, rom: Rom | Source) -> v1.Rom:
        """Stores a ROM on a node, unless it is there already, and describes its header."""
        read = await self._caller.transport.offload(partial(Rom.of, rom))
        return await _boot.upload_rom(await self._placed(), read)

    # Checkpoints

    async def checkpoint(self, checkpoint: v1.Checkpoint | str) -> v1.Checkpoint:
        request = v1.GetCheckpointRequest(checkpoint_id=checkpoint_id(checkpoint))
        return (await self.call(request, v1.GetCheckpointResponse)).checkpoint

    async def checkpoints(
        self, *, session_id: str = "", mine: bool = False, newest: int | None = None
    ) -> Listing[v1.Checkpoint]:
        """The principal's, or only this owner's, from every node, newest first."""
        request = v1.ListCheckpointsRequest(session_id=session_id, mine=mine)
        reply = v1.ListCheckpointsResponse
        return await list_everywhere(
            self._caller, request, reply, "checkpoints", newest_first=True, most=newest
        )

    async def export_checkpoint(
        self, checkpoint: v1.Checkpoint | str, to: FilePath | None = None
    ) -> Download[v1.ExportCheckpointResponse]:
        """A `.fsstate` file."""
        request = v1.ExportCheckpointRequest(checkpoint_id=checkpoint_id(checkpoint))
        return await self._caller.download(request, v1.ExportCheckpointResponse, to)

    async def import_checkpoint(
        self, file: Source, rom: Rom | Source | None = None
    ) -> v1.Checkpoint:
        """`rom` is uploaded too. A PyBoy state needs it, as does one with a BESS block.

        In a fleet, choose the node of the session that will restore it with `on_node`.
        """
        node, head = self, v1.ImportCheckpointRequest(request_id=random_key())
        if rom is not None:
            node = self.on_node((await _fleet.place(self._caller)).node)
            head.rom_sha256 = (await node.upload_rom(rom)).sha256
        reply = await node._import(head, v1.ImportCheckpointResponse, file, "a checkpoint")
        return reply.checkpoint

    async def _import(self, head: Message, reply: type[M], file: Source, what: str) -> M:
        source = opener(file, what, (await self.limits()).archive_bytes)
        return await (await self._placed()).upload(head, reply, source)

    async def persist_checkpoint(
        self, checkpoint: v1.Checkpoint | str, label: str = ""
    ) -> v1.Checkpoint:
        """Makes a scratch checkpoint durable, under the same id."""
        request = v1.PersistCheckpointRequest(checkpoint_id=checkpoint_id(checkpoint), label=label)
        return (await self.call(request, v1.PersistCheckpointResponse)).checkpoint

    async def record_route(self, checkpoint: v1.Checkpoint | str, name: str = "") -> v1.Recording:
        """Plays the route that led to a checkpoint into a finished recording."""
        request = v1.RecordRouteRequest(
            checkpoint_id=checkpoint_id(checkpoint), name=name, request_id=random_key()
        )
        return (await self.call(request, v1.RecordRouteResponse)).recording

    async def delete_checkpoint(
        self, checkpoint: v1.Checkpoint | str, *, as_operator: bool = False
    ) -> None:
        request = v1.DeleteCheckpointRequest(
            checkpoint_id=checkpoint_id(checkpoint), as_operator=as_operator
        )
        await self._caller.delete(request, v1.DeleteCheckpointResponse, "CHECKPOINT_NOT_FOUND")

    # Recordings

    async def recording(self, recording: v1.Recording | str) -> v1.Recording:
        """Its status, with live counters while it runs."""
        request = v1.GetRecordingRequest(recording_id=recording_id(recording))
        return (await self.call(request, v1.GetRecordingResponse)).recording

    async def recordings(
        self, *, session_id: str = "", mine: bool = False, newest: int | None = None
    ) -> Listing[v1.Recording]:
        """The principal's, or only this owner's, from every node, newest first."""
        request = v1.ListRecordingsRequest(session_id=session_id, mine=mine)
        reply = v1.ListRecordingsResponse
        return await list_everywhere(
            self._caller, request, reply, "recordings", newest_first=True, most=newest
        )

    @names_mistakes
    async def entries(
        self, recording: v1.Recording | str, *, branch: int | None = None
    ) -> list[v1.Entry]:
        """The whole journal, or one branch's history from its root."""
        request = v1.ListEntriesRequest(recording_id=recording_id(recording), branch=branch)
        return await _fleet.pages(self._caller, request, v1.ListEntriesResponse, "entries")

    @names_mistakes
    async def export_recording(
        self,
        recording: v1.Recording | str,
        to: FilePath | None = None,
        *,
        format: Literal["fsrec", "json", "csv", "trace"] = "fsrec",
        with_rom: bool = False,
        branch: int | None = None,
    ) -> Download[v1.ExportRecordingResponse]:
        request = v1.ExportRecordingRequest(
            recording_id=recording_id(recording),
            format=to_wire(v1.ExportFormat, format, "format"),
            with_rom=with_rom,
            branch=branch,
        )
        return await self._caller.download(request, v1.ExportRecordingResponse, to)

    async def import_recording(self, file: Source) -> v1.Recording:
        head = v1.ImportRecordingRequest(request_id=random_key())
        return (await self._import(head, v1.ImportRecordingResponse, file, "an archive")).recording

    async def keep_recording(
        self, recording: v1.Recording | str, keep: bool = True
    ) -> v1.Recording:
        """Exempts a recording from retention by age, or lets it go again."""
        request = v1.KeepRecordingRequest(recording_id=recording_id(recording), keep=keep)
        return (await self.call(request, v1.KeepRecordingResponse)).recording

    async def delete_recording(
        self, recording: v1.Recording | str, *, as_operator: bool = False
    ) -> None:
        request = v1.DeleteRecordingRequest(
            recording_id=recording_id(recording), as_operator=as_operator
        )
        await self._caller.delete(request, v1.DeleteRecordingResponse, "RECORDING_NOT_FOUND")

    @names_mistakes
    async def review(
        self,
        recording: v1.Recording | str,
        *,
        frames: Span | None = None,
        entries: Span | None = None,
        branch: int | None = None,
        samples: int = 4,
        image: ImageFormat = "png",
        scale: int = 1,
        downscale: int = 1,
    ) -> Review:
        """The inputs, events and pictures of an interval of frames or of entries."""
        if frames and entries:
            raise InvalidError("give the interval in frames or in entries, not both")
        request = v1.ReviewRecordingRequest(
            recording_id=recording_id(recording),
            branch=branch,
            frames=frame_range(frames) if frames else None,
            entries=v1.EntryRange(from_entry=entries[0], to_entry=entries[1]) if entries else None,
            max_images=samples,
            image=image_options(image, scale, downscale),
        )
        return Review(await self.call(request, v1.ReviewRecordingResponse), request.image)

    @names_mistakes
    async def clip(
        self,
        recording: v1.Recording | str,
        to: FilePath | None = None,
        *,
        format: Literal["gif", "wav"] = "gif",
        cuts: Iterable[Span] = (),
        branch: int | None = None,
        every: int = 0,
        max_pictures: int = 0,
        scale: int = 0,
    ) -> Download[v1.ClipRecordingResponse]:
        """A GIF or WAV of the intervals of frames in `cuts`, or of the whole branch."""
        request = v1.ClipRecordingRequest(
            recording_id=recording_id(recording),
            format=to_wire(v1.ClipFormat, format, "format"),
            cuts=map(frame_range, cuts),
            branch=branch,
            every=every,
            max_pictures=max_pictures,
            scale=scale,
        )
        return await self._caller.download(request, v1.ClipRecordingResponse, to)

    @names_mistakes
    async def report(
        self,
        recording: v1.Recording | str,
        to: FilePath | None = None,
        *,
        format: Literal["markdown", "json", "html"] = "markdown",
        baseline: v1.Recording | str = "",
        branch: int | None = None,
        target_fps: float | None = None,
    ) -> Download[v1.ReportRecordingResponse]:
        """The playtest report, or the comparison with `baseline`."""
        request = v1.ReportRecordingRequest(
            recording_id=recording_id(recording),
            baseline_recording_id=recording_id(baseline),
            format=to_wire(v1.ReportFormat, format, "format"),
            branch=branch,
            target_fps=target_fps,
        )
        return await self._caller.download(request, v1.ReportRecordingResponse, to)

    def debug(self, recording: v1.Recording | str, *, branch: int | None = None) -> AsyncDebugger:
        """Asks a recording what a session can be asked: `explain`, `find_writes` and the rest."""
        refuse_misfits({"branch": branch}, {"branch": int})
        return AsyncDebugger(self._caller, recording_id(recording), branch)

    # Explorations

    async def explore(
        self, rom: Rom | Source | None = None, **options: Unpack[ExploreOptions]
    ) -> AsyncExploration:
        """Starts playing a game unaided, on every node that takes work. It does not wait.

        From a `checkpoint` with no ROM, it runs on the checkpoint's node alone.
        """
        explore = await self._caller.transport.offload(partial(Explore, rom, **options))
        return await explore.start(self._caller, self._leases)

    async def exploration(self, exploration: v1.Exploration | str) -> AsyncExploration:
        """A handle on an exploration that exists, or on one share of it."""
        name = exploration if isinstance(exploration, str) else exploration.exploration_id
        return await attach(self._caller, self._leases, name)

    async def explorations(self) -> Listing[v1.Exploration]:
        """This owner's, from every node, newest first. Each share is listed by itself."""
        request, reply = v1.ListExplorationsRequest(), v1.ListExplorationsResponse
        return await list_everywhere(
            self._caller, request, reply, "explorations", newest_first=True
        )

    async def merge_discoveries(self, found: Iterable[v1.Discoveries]) -> v1.Discoveries:
        """Makes one of what several explorations found from the same start."""
        return await merge(await self._placed(), found)

    # For an operator

    async def all_sessions(self) -> Listing[v1.Session]:
        """Every owner's, from every node, oldest first."""
        request = v1.ListAllSessionsRequest()
        return await list_everywhere(self._caller, request, v1.ListAllSessionsResponse, "sessions")

    async def force_close(self, session_id: str, reason: str = "") -> v1.ForceCloseResponse:
        """Closes anyone's session. Its owner is shown `reason`."""
        request = v1.ForceCloseRequest(session_id=session_id, reason=reason)
        return await self.call(request, v1.ForceCloseResponse)

    async def drain(self, draining: bool = True) -> v1.DrainResponse:
        """Stops or resumes taking new sessions. In a fleet, choose the node with `on_node`."""
        if not self._caller.node and len(fleet := (await self.node()).fleet) > 1:
            raise InvalidError(f"name the node to drain with on_node: one of {', '.join(fleet)}")
        return await self.call(v1.DrainRequest(undo=not draining), v1.DrainResponse)

    async def usage(self) -> Listing[tuple[str | None, v1.GetUsageResponse]]:
        """What each principal uses, with the name of each node."""

        async def ask(node: Caller) -> list[tuple[str | None, v1.GetUsageResponse]]:
            return [(node.node, await node.call(v1.GetUsageRequest(), v1.GetUsageResponse))]

        return await on_every_node(self._caller, ask)
