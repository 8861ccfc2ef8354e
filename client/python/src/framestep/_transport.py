"""One attempt at one call, blocking or on asyncio.

All that is above this layer is written once, as coroutines over a `Transport`. Those over a
`BlockingTransport` never suspend, so `complete` runs them without an event loop. Messages cross
as bytes, so that a resend is the same bytes.
"""

import asyncio
import queue
import threading
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, suppress
from functools import cache, cached_property
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import grpc

from ._config import Endpoint

T = TypeVar("T")
Work = Coroutine[Any, Any, T]
Payload = bytes | Iterator[bytes]
"""One message, or a stream of them."""
Metadata = tuple[tuple[str, str], ...]

AT_ONCE = 32


def channel_options(endpoint: Endpoint) -> list[tuple[str, int | str]]:
    options: list[tuple[str, int | str]] = [
        # The daemon bounds its replies, by a limit that its operator may raise.
        ("grpc.max_receive_message_length", -1),
        ("grpc.http2.lookahead_bytes", 8 << 20),
        # A step may run for minutes, so a dead peer is found by pings and not by a deadline.
        ("grpc.keepalive_time_ms", 15_000),
        ("grpc.keepalive_timeout_ms", 30_000),
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1_000),
        ("grpc.dns_min_time_between_resolutions_ms", 1_000),
        ("grpc.use_local_subchannel_pool", 1),
        ("grpc.enable_http_proxy", 0),
        ("grpc.enable_retries", 0),
    ]
    if endpoint.target.startswith("unix:"):
        # The default is the socket's path, which is no valid HTTP/2 authority.
        options.append(("grpc.default_authority", "localhost"))
    return options


class Call(NamedTuple):
    path: str
    metadata: Metadata
    timeout: float | None


class Duplex(Protocol):
    async def exchange(self, request: bytes) -> bytes | None:
        """Sends one message and waits for one. `None` when the stream has ended."""

    def cancel(self) -> None: ...


class Transport(Protocol):
    """A failed attempt raises `grpc.RpcError`."""

    _grpc: Any
    _endpoint: Endpoint

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    @cached_property
    def _channel(self) -> Any:
        """Made on first use, since an asyncio one belongs to the loop that is running then."""
        target, credentials = self._endpoint
        if credentials:
            return self._grpc.secure_channel(target, credentials, channel_options(self._endpoint))
        return self._grpc.insecure_channel(target, channel_options(self._endpoint))

    @cached_property
    def _unary(self) -> Callable[[str], Any]:
        return cache(self._channel.unary_unary)

    def _downloader(self, call: Call, request: Payload) -> Any:
        if isinstance(request, bytes):
            return self._channel.unary_stream(call.path)
        return self._channel.stream_stream(call.path)

    async def unary(self, call: Call, request: bytes) -> bytes: ...

    async def upload(self, call: Call, requests: Iterator[bytes]) -> bytes: ...

    async def download(
        self, call: Call, request: Payload, take: Callable[[bytes], None]
    ) -> None: ...

    def duplex(self, path: str, metadata: Metadata) -> Duplex: ...

    async def sleep(self, seconds: float) -> None: ...

    async def gather(self, work: Sequence[Work[T]]) -> list[T]:
        """Runs all of it side by side, to its end even when some fails."""

    async def offload(self, slow: Callable[[], T]) -> T: ...

    def lock(self) -> AbstractAsyncContextManager[None]: ...

    async def close(self) -> None: ...


def complete(work: Work[T]) -> T:
    """Runs a coroutine over a `BlockingTransport`."""
    try:
        work.send(None)
    except StopIteration as end:
        return cast(T, end.value)
    work.close()
    raise RuntimeError("a blocking client was given an asyncio session")


class BlockingTransport(Transport):
    _grpc = grpc

    async def unary(self, call: Call, request: bytes) -> bytes:
        send = self._unary(call.path)
        return cast(bytes, send(request, call.timeout, call.metadata))

    async def upload(self, call: Call, requests: Iterator[bytes]) -> bytes:
        send = self._channel.stream_unary(call.path)
        return cast(bytes, send(requests, call.timeout, call.metadata))

    async def download(self, call: Call, request: Payload, take: Callable[[bytes], None]) -> None:
        replies = self._downloader(call, request)(request, call.timeout, call.metadata)
        try:
            for reply in replies:
                take(reply)
        finally:
            replies.cancel()

    def duplex(self, path: str, metadata: Metadata) -> Duplex:
        return BlockingDuplex(self._channel, path, metadata)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def gather(self, work: Sequence[Work[T]]) -> list[T]:
        if len(work) <= 1:
            return [complete(each) for each in work]
        with ThreadPoolExecutor(AT_ONCE, "framestep") as pool:
            futures = [pool.submit(complete, each) for each in work]
        return [future.result() for future in futures]

    async def offload(self, slow: Callable[[], T]) -> T:
        return slow()

    def lock(self) -> AbstractAsyncContextManager[None]:
        return BlockingLock()

    async def close(self) -> None:
        if "_channel" in vars(self):
            self._channel.close()


class BlockingLock:
    def __init__(self) -> None:
        self._lock = threading.Lock()

    async def __aenter__(self) -> None:
        self._lock.acquire()

    async def __aexit__(self, *_: object) -> None:
        self._lock.release()


class BlockingDuplex:
    def __init__(self, channel: Any, path: str, metadata: Metadata) -> None:
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        requests = iter(self._requests.get, None)
        self._call = channel.stream_stream(path)(requests, metadata=metadata)

    async def exchange(self, request: bytes) -> bytes | None:
        self._requests.put(request)
        return next(self._call, None)

    def cancel(self) -> None:
        self._requests.put(None)
        self._call.cancel()


class AsyncioTransport(Transport):
    _grpc = grpc.aio

    async def unary(self, call: Call, request: bytes) -> bytes:
        send = self._unary(call.path)
        return cast(bytes, await send(request, timeout=call.timeout, metadata=call.metadata))

    async def upload(self, call: Call, requests: Iterator[bytes]) -> bytes:
        send = self._channel.stream_unary(call.path)
        return cast(bytes, await send(requests, timeout=call.timeout, metadata=call.metadata))

    async def download(self, call: Call, request: Payload, take: Callable[[bytes], None]) -> None:
        send = self._downloader(call, request)
        replies = send(request, timeout=call.timeout, metadata=call.metadata)
        try:
            async for reply in replies:
                take(reply)
        finally:
            replies.cancel()

    def duplex(self, path: str, metadata: Metadata) -> Duplex:
        return AsyncioDuplex(self._channel.stream_stream(path)(metadata=metadata))

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def gather(self, work: Sequence[Work[T]]) -> list[T]:
        room = asyncio.Semaphore(AT_ONCE)

        async def in_turn(each: Work[T]) -> T:
            async with room:
                return await each

        tasks = [asyncio.ensure_future(in_turn(each)) for each in work]
        await asyncio.gather(*tasks, return_exceptions=True)
        return [task.result() for task in tasks]

    async def offload(self, slow: Callable[[], T]) -> T:
        return await asyncio.to_thread(slow)

    def lock(self) -> AbstractAsyncContextManager[None]:
        return asyncio.Lock()

    async def close(self) -> None:
        if "_channel" in vars(self):
            await self._channel.close()


class AsyncioDuplex:
    def __init__(self, call: Any) -> None:
        self._call = call

    async def exchange(self, request: bytes) -> bytes | None:
        # The read says why a finished call cannot be written to.
        with suppress(asyncio.InvalidStateError):
            await self._call.write(request)
        reply = await self._call.read()
        return reply if isinstance(reply, bytes) else None

    def cancel(self) -> None:
        self._call.cancel()
