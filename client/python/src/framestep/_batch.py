"""Many sessions in one call: split by node and by the node's limits, each item run exactly once."""

from collections import deque
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple, Self, Unpack

import grpc

from . import v1
from ._caller import Caller
from ._config import random_key
from ._errors import FramestepError, InvalidError, RefusedError
from ._requests import (
    CaptureOptions,
    StepOptions,
    checkpoint_id,
    poke_request,
    restore_request,
    step_request,
)
from ._results import RAW_CHANNELS, Observation, StepResult
from ._retry import Fault, Retry, Silence, fault_of
from ._rpc import RPCS
from ._session import Handle, State
from ._transport import Call, Duplex
from ._words import Inputs, to_word

BatchResult = StepResult | Observation | FramestepError
Request = v1.StepRequest | v1.RestoreCheckpointRequest | v1.PokeRequest

# Leaves room under the 4 MiB that a gRPC server takes in one message.
MAX_REQUEST_BYTES = 3 << 20
STAMP_BYTES = 384
ID_BYTES = 96
SCREEN_PIXELS = 160 * 144
# Generous, since a reply that is thought too large only costs a second message.
PNG_BYTES = 64 << 10
VARIABLE_BYTES = 1 << 10
SOUND_BYTES_PER_FRAME = 4 << 10


class Command:
    """A request that is ready to be sent to any session, any number of times."""

    def __init__(self, request: Request, branch: v1.Branch | None = None) -> None:
        self.request = request
        self.is_fork = branch is not None and branch.fork
        self.capture = capture = (
            v1.Capture() if isinstance(request, v1.PokeRequest) else request.capture
        )
        self.request_bytes = request.ByteSize() + STAMP_BYTES
        picture = 0 if capture.image.format == v1.IMAGE_FORMAT_NONE else PNG_BYTES
        if (channels := RAW_CHANNELS.get(capture.image.format)) is not None:
            picture = SCREEN_PIXELS * (sum(channels) or 1) // (capture.image.downscale or 1) ** 2
        self.reply_bytes = capture.sample_count * picture + len(capture.variables) * VARIABLE_BYTES
        self.reply_bytes += sum(wanted.length for wanted in capture.memory)
        if isinstance(request, v1.StepRequest):
            self.kind, self.item = "step", v1.BatchItem(step=request)
            if branch is not None:
                self.kind, self.item = "branch", v1.BatchItem(branch=branch)
                self.item.branch.step.CopyFrom(request)
            self.captures = (capture, request.partner_capture)
            if request.sound:
                self.reply_bytes += SOUND_BYTES_PER_FRAME * sum(i.frames for i in request.inputs)
        elif isinstance(request, v1.PokeRequest):
            self.kind, self.item = "poke", v1.BatchItem(poke=request)
        else:
            self.kind, self.item = "restore", v1.BatchItem(restore=request)


class Entry(NamedTuple):
    state: State
    command: Command
    start: str = ""
    """The checkpoint from which a branch plays."""
    discard: tuple[str, ...] = ()


class Batch:
    """At most one item for each session, and any number of forks. It can be sent more than once."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._sessions: set[str] = set()

    def __len__(self) -> int:
        return len(self._entries)

    def step(self, session: Handle, inputs: Inputs, **options: Unpack[StepOptions]) -> Self:
        return self._add(session, Command(step_request(inputs, **options)))

    def restore(
        self, session: Handle, checkpoint: v1.Checkpoint | str, **wanted: Unpack[CaptureOptions]
    ) -> Self:
        return self._add(session, Command(restore_request(checkpoint, **wanted)))

    def poke(self, session: Handle, target: str | int, value: int | str | bytes) -> Self:
        """Its result is an `Observation` with no picture or reads."""
        return self._add(session, Command(poke_request(target, value)))

    def branch(
        self,
        session: Handle,
        checkpoint: v1.Checkpoint | str | None,
        inputs: Inputs,
        *,
        keep: bool = False,
        discard: Iterable[str] = (),
        **options: Unpack[StepOptions],
    ) -> Self:
        """Restores the checkpoint, if there is one, and steps.

        With `keep`, the result's `checkpoint_id` names a scratch checkpoint of where it ends. The
        scratch checkpoints in `discard` are deleted before the batch runs.
        """
        command = Command(step_request(inputs, **options), v1.Branch(keep=keep))
        return self._add(session, command, checkpoint_id(checkpoint or ""), tuple(discard))

    def forks(
        self,
        session: Handle,
        moves: Iterable[tuple[v1.Checkpoint | str, str]],
        *,
        keep: bool = False,
        discard: Iterable[str] = (),
        **options: Unpack[StepOptions],
    ) -> Self:
        """As `branch` for each checkpoint and its inputs, on forks that leave the session alone."""
        state, unwanted = state_of(session), tuple(discard)
        commands: dict[str, Command] = {}
        for checkpoint, inputs in moves:
            if inputs not in commands:
                branch = v1.Branch(fork=True, keep=keep)
                request = step_request(inputs, **options)
                request.session_id = state.id
                commands[inputs] = Command(request, branch)
            self._entries.append(
                Entry(state, commands[inputs], checkpoint_id(checkpoint), unwanted)
            )
            unwanted = ()
        return self

    def _add(
        self, session: Handle, command: Command, start: str = "", discard: tuple[str, ...] = ()
    ) -> Self:
        state = state_of(session)
        if state.id in self._sessions:
            raise InvalidError(f"{state.id} is in this batch already; join its inputs in one step")
        self._sessions.add(state.id)
        self._entries.append(Entry(state, command, start, discard))
        return self


def state_of(session: Handle) -> State:
    if session._console == 2:
        raise InvalidError("a batch is about the first console; give the second's as `partner`")
    return session._state


class Item:
    """One command on its way to one session."""

    __slots__ = ("command", "discard", "request", "result", "retry", "sent", "start", "state")

    request: Request
    result: BatchResult

    def __init__(self, entry: Entry) -> None:
        self.state, self.command, self.start, self.discard = entry
        self.sent: v1.BatchItem | None = None
        self.retry: Retry | None = None

    def write(self, wire: v1.BatchItem, request_id: str) -> None:
        """A resend is the same as the first."""
        if self.sent is not None:
            return wire.CopyFrom(self.sent)
        command, self.sent = self.command, wire
        wire.CopyFrom(command.item)
        if command.kind == "branch":
            branch = wire.branch
            branch.checkpoint_id = self.start
            if self.discard:
                branch.discard.extend(self.discard)
            self.request = branch.step
        else:
            self.request = getattr(wire, command.kind)
        if not command.is_fork:
            self.state.stamp(self.request, request_id)
        elif not command.request.request_id:
            # A fork leaves the session alone, so no revision is expected or seen.
            self.request.request_id = request_id

    def settle(self, answer: v1.BatchResult) -> Fault | None:
        match answer.WhichOneof("outcome"):
            case "step":
                self.result = seen = StepResult(answer.step, *self.command.captures)
                if not self.command.is_fork:
                    self.state.saw(seen.moment)
            case "restore":
                self.result = restored = Observation(answer.restore, self.command.capture)
                self.state.saw(restored.moment)
            case "poke":
                poked = v1.ObserveResponse(moment=answer.poke.moment)
                self.result = Observation(poked, self.command.capture)
                self.state.saw(poked.moment)
            case "failure" if answer.failure.reason:
                failure = answer.failure
                reason = to_word(v1.Reason, failure.reason).upper()
                return RefusedError(failure.message, reason, failure.retry_after_ms / 1000 or None)
            case _:
                return Silence("unknown", answer.failure.message or "the item has no result")
        return None


class AsyncStepStream:
    """Sends batches over one stream for each node. A stream that breaks is opened again."""

    def __init__(self, caller: Caller, streaming: bool = True) -> None:
        self._caller = caller
        # A deadline would count for the whole stream.
        self._streaming = streaming and caller.config.timeout is None
        self._idle: dict[str | None, Duplex] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        while self._idle:
            self._idle.popitem()[1].cancel()

    async def send(self, batch: Batch) -> list[BatchResult]:
        """Gives each item its own result, in order. That of an item that failed is its error."""
        limits = await self._caller.limits()
        items = [Item(entry) for entry in batch._entries]
        lanes: dict[str | None, list[Item]] = {}
        for item in items:
            lanes.setdefault(item.state.node, []).append(item)
        await self._caller.transport.gather(
            [self._run_lane(node, deque(lane), limits) for node, lane in lanes.items()]
        )
        return [item.result for item in items]

    async def _run_lane(self, node: str | None, waiting: deque[Item], limits: v1.Limits) -> None:
        """Sends the items, and again those that are worth it, until each has its result."""
        caller = self._caller
        request_ids = map(f"{random_key()}.{{}}".format, count())
        while waiting:
            sent = take_fitting(waiting, limits)
            request = v1.BatchStepRequest()
            for item in sent:
                item.write(request.items.add(), next(request_ids))
            pause = 0.0
            for item, fault in zip(sent, await self._attempt(node, request, sent), strict=True):
                if fault is None:
                    continue
                item.retry = item.retry or caller.retry(item.request)
                try:
                    pause = max(pause, caller.pause_after(item.retry, fault))
                    waiting.append(item)
                except FramestepError as error:
                    item.result = error
            if pause:
                await caller.transport.sleep(pause)

    async def _attempt(
        self, node: str | None, request: v1.BatchStepRequest, sent: list[Item]
    ) -> list[Fault | None]:
        try:
            reply = await self._exchange(node, request.SerializeToString())
        except grpc.RpcError as error:
            return [fault_of(error)] * len(sent)
        answers = v1.BatchStepResponse.FromString(reply or b"").results
        if len(answers) != len(sent):
            return [Silence("unknown", "the stream ended")] * len(sent)
        return [item.settle(answer) for item, answer in zip(sent, answers, strict=True)]

    async def _exchange(self, node: str | None, request: bytes) -> bytes | None:
        """A batch and a stream's message are the same on the wire."""
        caller = self._caller
        if not self._streaming:
            call = Call(RPCS["BatchStepRequest"].path, caller.metadata(node), caller.config.timeout)
            return await caller.transport.unary(call, request)
        transport, path = caller.transport, RPCS["StepStreamRequest"].path
        stream = self._idle.pop(node, None) or transport.duplex(path, caller.metadata(node))
        reply = None
        try:
            reply = await stream.exchange(request)
            return reply
        finally:
            # An interrupted stream still owes a reply, which is not the next batch's.
            if reply is None or self._idle.setdefault(node, stream) is not stream:
                stream.cancel()


def take_fitting(waiting: deque[Item], limits: v1.Limits) -> list[Item]:
    """The first items, as many as fit one request and its reply; at least one."""
    taken: list[Item] = []
    most, request_room, reply_room = limits.batch_items, MAX_REQUEST_BYTES, limits.reply_bytes
    while waiting:
        first = waiting[0]
        request_room -= first.command.request_bytes + ID_BYTES * len(first.discard)
        reply_room -= first.command.reply_bytes
        if taken and (len(taken) >= most or request_room < 0 or reply_room < 0):
            break
        taken.append(waiting.popleft())
    return taken
