"""Many sessions in one call: split by node and by the node's limits, each item run exactly once."""

from collections import deque
from typing import Self, Unpack

import grpc

from . import v1
from ._caller import Caller
from ._config import random_key
from ._errors import FramestepError, InvalidError, RefusedError
from ._requests import CaptureOptions, StepOptions, restore_request, step_request
from ._results import RAW_CHANNELS, Observation, StepResult
from ._retry import Fault, Retry, Silence, fault_of
from ._rpc import RPCS
from ._session import Handle, State
from ._transport import Call, Duplex
from ._words import Inputs, to_word

BatchResult = StepResult | Observation | FramestepError
Request = v1.StepRequest | v1.RestoreCheckpointRequest

# Leaves room under the 4 MiB that a gRPC server takes in one message.
MAX_REQUEST_BYTES = 3 << 20
STAMP_BYTES = 256
SCREEN_PIXELS = 160 * 144
# Generous, since a reply that is thought too large only costs a second message.
PNG_BYTES = 64 << 10
VARIABLE_BYTES = 1 << 10
SOUND_BYTES_PER_FRAME = 4 << 10


class Command:
    """A step or restore that is ready to be sent to any session, any number of times."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.capture = capture = request.capture
        self.request_bytes = request.ByteSize() + STAMP_BYTES
        picture = 0 if capture.image.format == v1.IMAGE_FORMAT_NONE else PNG_BYTES
        if (channels := RAW_CHANNELS.get(capture.image.format)) is not None:
            picture = SCREEN_PIXELS * (sum(channels) or 1) // (capture.image.downscale or 1) ** 2
        self.reply_bytes = capture.sample_count * picture + len(capture.variables) * VARIABLE_BYTES
        self.reply_bytes += sum(wanted.length for wanted in capture.memory)
        if isinstance(request, v1.StepRequest):
            self.kind, self.item = "step", v1.BatchItem(step=request)
            self.captures = (capture, request.partner_capture)
            if request.sound:
                self.reply_bytes += SOUND_BYTES_PER_FRAME * sum(i.frames for i in request.inputs)
        else:
            self.kind, self.item = "restore", v1.BatchItem(restore=request)


class Batch:
    """Steps and restores, at most one for each session. It can be sent more than once."""

    def __init__(self) -> None:
        self._commands: dict[str, tuple[State, Command]] = {}

    def __len__(self) -> int:
        return len(self._commands)

    def step(self, session: Handle, inputs: Inputs, **options: Unpack[StepOptions]) -> Self:
        return self._add(session, Command(step_request(inputs, **options)))

    def restore(
        self, session: Handle, checkpoint: v1.Checkpoint | str, **wanted: Unpack[CaptureOptions]
    ) -> Self:
        return self._add(session, Command(restore_request(checkpoint, **wanted)))

    def _add(self, session: Handle, command: Command) -> Self:
        state = session._state
        if session._console == 2:
            raise InvalidError("a batch is about the first console; give the second's as `partner`")
        if state.id in self._commands:
            raise InvalidError(f"{state.id} is in this batch already; join its inputs in one step")
        self._commands[state.id] = (state, command)
        return self


class Item:
    """One command on its way to one session."""

    __slots__ = ("command", "result", "retry", "sent", "state")

    result: BatchResult

    def __init__(self, state: State, command: Command) -> None:
        self.state = state
        self.command = command
        self.sent: v1.BatchItem | None = None
        self.retry: Retry | None = None

    def settle(self, answer: v1.BatchResult) -> Fault | None:
        match answer.WhichOneof("outcome"):
            case "step":
                self.result = seen = StepResult(answer.step, *self.command.captures)
                self.state.saw(seen.moment)
            case "restore":
                self.result = restored = Observation(answer.restore, self.command.capture)
                self.state.saw(restored.moment)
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
        items = [Item(state, command) for state, command in batch._commands.values()]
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
        # Ids are remembered by session, so one serves the whole batch.
        request_id = random_key()
        while waiting:
            sent = take_fitting(waiting, limits)
            request = v1.BatchStepRequest()
            for item in sent:
                wire = request.items.add()
                wire.CopyFrom(item.sent or item.command.item)
                item.state.stamp(getattr(wire, item.command.kind), request_id)
                item.sent = wire
            pause = 0.0
            for item, fault in zip(sent, await self._attempt(node, request, sent), strict=True):
                if fault is None:
                    continue
                item.retry = item.retry or caller.retry(getattr(item.sent, item.command.kind))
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
        request_room -= waiting[0].command.request_bytes
        reply_room -= waiting[0].command.reply_bytes
        if taken and (len(taken) >= most or request_room < 0 or reply_room < 0):
            break
        taken.append(waiting.popleft())
    return taken
