"""One caller on one connection: its metadata, and calls that are resent until they are settled."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, BinaryIO, Self, TypeVar

import grpc
from google.protobuf.message import Message

from . import v1
from ._config import Config, FilePath, is_sendable, random_key, sendable_key
from ._errors import InvalidError, RefusedError
from ._files import Download, open_sink
from ._retry import Fault, Retry, fault_of
from ._rpc import node_of, rpc_of
from ._transport import Call, Metadata, Transport

T = TypeVar("T")
M = TypeVar("M", bound=Message)

CHUNK_BYTES = 1 << 20


@dataclass
class Connection:
    transport: Transport
    close_daemon: Callable[[], None] | None = None
    """Set for a private daemon, which lives as long as anything can call it."""
    closed: bool = False
    has_answered: bool = False
    limits: v1.Limits | None = None
    placing: Counter[str] = field(default_factory=Counter)
    """Creates under way by node, which the node's own count may not show yet."""


@dataclass(frozen=True)
class Caller:
    connection: Connection
    config: Config
    node: str | None = None
    traceparent: str | None = None
    console: int | None = None

    @property
    def transport(self) -> Transport:
        if self.connection.closed:
            raise InvalidError("the client is closed")
        return self.connection.transport

    @property
    def granted_session_id(self) -> str:
        return (self.config.grant or "").rpartition(":")[0]

    def changed(self, **settings: Any) -> Self:
        return replace(self, config=replace(self.config, **settings))

    def as_owner(self, key: str | None) -> Self:
        return self.changed(owner=sendable_key(key or random_key()))

    def on_node(self, node: str | None) -> Self:
        return replace(self, node=node)

    def on_console(self, console: int) -> Self:
        if console not in (1, 2):
            raise InvalidError(f"there is no console {console!r}; they are 1 and 2")
        return replace(self, console=int(console))

    def node_for(self, any_id: str = "") -> str | None:
        """The node to which a request about this id goes; `None` leaves the choice to the proxy."""
        return node_of(any_id) or self.node or node_of(self.granted_session_id)

    def _route(self, request: Message) -> str | None:
        for name in rpc_of(request).routed_by:
            if any_id := getattr(request, name):
                return self.node_for(any_id)
        return self.node_for()

    @cached_property
    def metadata(self) -> Callable[[str | None], Metadata]:
        """For a call to that node."""
        return cache(partial(self._metadata, self.config, self.traceparent, self.console))

    @staticmethod
    def _metadata(
        config: Config, traceparent: str | None, console: int | None, node: str | None
    ) -> Metadata:
        bearer = config.token and f"Bearer {config.token}"
        own = {"authorization": bearer, "framestep-owner": config.owner}
        pairs = {"framestep-grant": config.grant} if config.grant else own
        pairs |= {"framestep-node": node, "traceparent": traceparent}
        pairs["framestep-console"] = str(console or "")
        for key, value in pairs.items():
            if value and not is_sendable(value):
                what = "token" if key == "authorization" else key.removeprefix("framestep-")
                raise InvalidError(f"the {what} holds characters other than printable ASCII")
        return tuple((key, value) for key, value in pairs.items() if value)

    def retry(self, request: Message) -> Retry:
        return Retry(request, self.config.address, self._route(request), self.config.patience)

    def pause_after(self, retry: Retry, fault: Fault) -> float:
        if isinstance(fault, RefusedError):
            self.connection.has_answered = True
        return retry.after(fault, self.connection.has_answered)

    async def _settle(
        self, request: Message, attempt: Callable[[Call], Awaitable[T]], retry: Retry | None = None
    ) -> T:
        call = Call(rpc_of(request).path, self.metadata(self._route(request)), self.config.timeout)
        while True:
            try:
                reply = await attempt(call)
            except grpc.RpcError as error:
                fault = fault_of(error)
            else:
                self.connection.has_answered = True
                return reply
            retry = retry or self.retry(request)
            await self.transport.sleep(self.pause_after(retry, fault))

    async def call(self, request: Message, reply: type[M], retry: Retry | None = None) -> M:
        payload = request.SerializeToString()

        def attempt(call: Call) -> Awaitable[bytes]:
            return self.transport.unary(call, payload)

        return reply.FromString(await self._settle(request, attempt, retry))

    async def delete(self, request: Message, reply: type[Message], gone: str) -> None:
        """After a lost reply, the reason `gone` means that the earlier attempt worked."""
        retry = self.retry(request)
        try:
            await self.call(request, reply, retry)
        except RefusedError as refusal:
            if not (refusal.reason == gone and retry.doubt):
                raise

    async def upload(self, head: Any, reply: type[M], source: Callable[[], BinaryIO]) -> M:
        """Sends `head`, then a file in chunks. A resend starts it again."""

        async def attempt(call: Call) -> bytes:
            unreadable: list[OSError] = []

            # gRPC would log an exception of this iterator and report a cancelled call.
            def messages(file: BinaryIO) -> Iterator[bytes]:
                yield head.SerializeToString()
                try:
                    with file:
                        while chunk := file.read(CHUNK_BYTES):
                            yield type(head)(chunk=chunk).SerializeToString()
                except OSError as error:
                    unreadable.append(error)

            try:
                return await self.transport.upload(call, messages(source()))
            finally:
                if unreadable:
                    raise unreadable[0]

        return reply.FromString(await self._settle(head, attempt))

    async def download(
        self, request: Any, reply: type[M], to: FilePath | None, body: bytes | None = None
    ) -> Download[M]:
        """With a `body`, that goes up first, in chunks of the request's type."""

        def payload() -> bytes | Iterator[bytes]:
            if body is None:
                return bytes(request.SerializeToString())
            chunks = (body[at : at + CHUNK_BYTES] for at in range(0, len(body), CHUNK_BYTES))
            return (type(request)(chunk=chunk).SerializeToString() for chunk in chunks)

        async def attempt(call: Call) -> Download[M]:
            heads: list[M] = []

            def take(data: bytes) -> None:
                message: Any = reply.FromString(data)
                sink.write(message.chunk)
                if not heads:
                    message.ClearField("chunk")
                    heads.append(message)

            with open_sink(to) as sink:
                await self.transport.download(call, payload(), take)
                return Download(heads[0] if heads else reply(), to, sink)

        return await self._settle(request, attempt)

    async def get_node(self) -> v1.GetNodeResponse:
        return await self.call(v1.GetNodeRequest(), v1.GetNodeResponse)

    async def limits(self) -> v1.Limits:
        """Asked once for each connection; the nodes of a fleet share their configuration."""
        if self.connection.limits is None:
            self.connection.limits = (await self.get_node()).limits
        return self.connection.limits
