"""A handle on one console."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self, TypeVar, Unpack

from google.protobuf.message import Message

from . import v1
from ._caller import Caller
from ._config import random_key
from ._debug import AsyncQuestions
from ._errors import FramestepError, RefusedError
from ._memory import Range, wire_range
from ._options import names_mistakes
from ._requests import (
    CaptureOptions,
    StepOptions,
    capture,
    poke_request,
    restore_request,
    step_request,
)
from ._results import ActResult, Observation, StepResult, values
from ._words import Inputs, to_wire

M = TypeVar("M", bound=Message)
Outcome = Literal["passed", "failed", "needs_review", "cancelled"]

# How often a shared handle tries again when others keep getting in first.
SHARED_ATTEMPTS = 64


class State:
    """What all handles made from one another share."""

    def __init__(self, caller: Caller, created: v1.CreateSessionResponse) -> None:
        self.created = created
        self.id = created.session.moment.session_id
        self.node = caller.node_for(self.id)
        self.revision = created.session.moment.revision
        self.turn = caller.transport.lock()

    def stamp(self, request: Any, request_id: str) -> None:
        """Fills in the session, and the request id and revision unless they are set."""
        request.session_id = self.id
        if not request.request_id:
            request.request_id = request_id
        if not request.HasField("expected_revision"):
            request.expected_revision = self.revision

    def saw(self, moment: v1.Moment) -> None:
        self.revision = max(self.revision, moment.revision)


class Handle:
    """What a session's handle knows without asking."""

    _state: State
    _console: int | None

    @property
    def id(self) -> str:
        return self._state.id

    @property
    def revision(self) -> int:
        """The highest seen in any reply."""
        return self._state.revision

    @property
    def created(self) -> v1.CreateSessionResponse:
        """The status when this handle was made; after `run`, the warnings and first events too."""
        return self._state.created

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id} at revision {self.revision}>"


class AsyncSession(Handle, AsyncQuestions):
    """One session. As a context manager it closes the session, unless it came from a grant.

    Each change carries the revision last seen, so after a change by anyone else the next is
    refused as STALE_REVISION until `status` has seen it. Tasks that share a handle take turns.
    """

    def __init__(self, caller: Caller, state: State, shared: bool = False) -> None:
        self._caller = caller
        self._state, self._console = state, caller.console
        self._shared = shared

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _type: object, cause: BaseException | None, _trace: object) -> None:
        if self._caller.config.grant:
            return
        try:
            await self.close()
        except FramestepError:
            # The lease will end it, and what went wrong first is what the caller needs to see.
            if cause is None:
                raise

    def shared(self) -> "AsyncSession":
        """A handle for a session that others change too: a stale change is sent again."""
        return AsyncSession(self._caller, self._state, shared=True)

    def with_timeout(self, seconds: float | None) -> "AsyncSession":
        """The same handle with a deadline on each attempt. A step stops early to meet it."""
        return AsyncSession(self._caller.changed(timeout=seconds), self._state, self._shared)

    def console(self, console: int) -> "AsyncSession":
        """The same handle on console 1 or 2 of a linked session. Its grants are for that one."""
        return AsyncSession(self._caller.on_console(console), self._state, self._shared)

    async def change(self, request: Message, reply: type[M]) -> M:
        """Sends any change exactly once, filling in its session, request id and revision."""
        async with self._state.turn:
            may_follow = self._shared and not request.HasField("expected_revision")
            for _ in range(SHARED_ATTEMPTS - 1 if may_follow else 0):
                try:
                    return await self._send_stamped(request, reply)
                except RefusedError as refusal:
                    if refusal.reason != "STALE_REVISION":
                        raise
                await self.status()
            return await self._send_stamped(request, reply)

    async def _send_stamped(self, request: Message, reply: type[M]) -> M:
        stamped = type(request)()
        stamped.CopyFrom(request)
        self._state.stamp(stamped, random_key())
        return await self._ask(stamped, reply)

    async def _ask(self, request: Any, reply: type[M]) -> M:
        request.session_id = self.id
        answer = await self._caller.call(request, reply)
        if moment := getattr(answer, "moment", None):
            self._state.saw(moment)
        return answer

    async def step(self, inputs: Inputs, **options: Unpack[StepOptions]) -> StepResult:
        """Plays `"right+a:12 none:4"`. The last set of buttons stays held."""
        request = step_request(inputs, **options)
        reply = await self.change(request, v1.StepResponse)
        return StepResult(reply, request.capture, request.partner_capture)

    async def cancel(self, request_id: str = "") -> bool:
        """Ends the running step, not the session. False when none was running."""
        request = v1.CancelStepRequest(request_id=request_id)
        return (await self._ask(request, v1.CancelStepResponse)).cancelled

    async def status(self) -> v1.Session:
        """The committed status; it answers during a step."""
        status = (await self._ask(v1.GetSessionRequest(), v1.GetSessionResponse)).session
        self._state.saw(status.moment)
        return status

    async def observe(self, **wanted: Unpack[CaptureOptions]) -> Observation:
        """The current picture, as PNG unless `image` says otherwise, and reads. Runs no frame."""
        wanted.setdefault("image", "png")
        request = v1.ObserveRequest(capture=capture(**wanted))
        return Observation(await self._ask(request, v1.ObserveResponse), request.capture)

    @names_mistakes
    async def describe(self, *, whole_map: bool = False) -> v1.Description:
        """The scene in words: dialogue, menu, actors and a map."""
        request = v1.ObserveRequest(capture=v1.Capture(describe={"whole_map": whole_map}))
        return (await self._ask(request, v1.ObserveResponse)).captured.description

    @names_mistakes
    async def walk_to(self, target: str | tuple[int, int], *, max_frames: int = 0) -> ActResult:
        """Walks to a tile, an actor, a trigger, or a scene to which a trigger leads."""
        text = target if isinstance(target, str) else ",".join(map(str, target))
        return await self._act(v1.PlanActRequest(walk_to=text, max_frames=max_frames))

    @names_mistakes
    async def talk_to(self, actor: str, *, max_frames: int = 0) -> ActResult:
        return await self._act(v1.PlanActRequest(talk_to=actor, max_frames=max_frames))

    @names_mistakes
    async def read(self, *, max_frames: int = 0) -> ActResult:
        """Presses through dialogue until the player has control or a menu opens."""
        return await self._act(v1.PlanActRequest(read=True, max_frames=max_frames))

    @names_mistakes
    async def choose(self, item: str, *, max_frames: int = 0) -> ActResult:
        """Chooses a menu's item by its text, a part of that, or its number as "#2"."""
        return await self._act(v1.PlanActRequest(choose=item, max_frames=max_frames))

    async def _act(self, request: v1.PlanActRequest) -> ActResult:
        plan = await self._ask(request, v1.PlanActResponse)
        if not plan.inputs:
            return ActResult(plan, None)
        step = v1.StepRequest(
            inputs=plan.inputs, expected_revision=plan.moment.revision, stop_at_crash=True
        )
        return ActResult(plan, StepResult(await self.change(step, v1.StepResponse), step.capture))

    async def renew(self) -> None:
        await self._ask(v1.RenewSessionsRequest(), v1.RenewSessionsResponse)

    async def close(self) -> v1.CloseSessionResponse:
        """Seals the recording and frees the session. Deletes nothing stored."""
        return await self._ask(v1.CloseSessionRequest(), v1.CloseSessionResponse)

    async def _inspect(self, **view: Any) -> v1.InspectResponse:
        return await self._ask(v1.InspectRequest(**view), v1.InspectResponse)

    async def memory(self, wanted: Range) -> bytes:
        """Reads `range(0xC000, 0xC100)`, or a `framestep.region`."""
        return (await self._inspect(memory=wire_range(wanted))).memory

    @names_mistakes
    async def objects(self, *, visible_only: bool = False, limit: int = 0) -> v1.ObjectTable:
        view = v1.InspectRequest.Objects(visible_only=visible_only, limit=limit)
        return (await self._inspect(objects=view)).objects

    async def registers(self) -> v1.Registers:
        return (await self._inspect(registers={})).registers

    async def tile_map(self) -> v1.TileMap:
        return (await self._inspect(tile_map={})).tile_map

    async def palettes(self) -> v1.Palettes:
        return (await self._inspect(palettes={})).palettes

    async def variables(self, *names: str) -> dict[str, Any]:
        """Reads by name, as in `score`, `scene` or `$C0A0:u16`; with none, the game's first 32."""
        request = v1.ReadVariablesRequest(names=names)
        return values((await self._ask(request, v1.ReadVariablesResponse)).variables)

    async def evaluate(self, expression: str) -> Any:
        """Computes an expression now, with no frame run. Its counts of events are 0."""
        request = v1.EvaluateRequest(expression=expression)
        return json.loads((await self._ask(request, v1.EvaluateResponse)).value_json)

    async def poke(self, target: str | int, value: int | str | bytes) -> v1.PokeResponse:
        """Writes a number in the type of a variable or address, or bytes from there on."""
        return await self.change(poke_request(target, value), v1.PokeResponse)

    async def set_watches(
        self, watches: Iterable[v1.Watch], *, listen: bool = False
    ) -> v1.SetWatchesResponse:
        request = v1.SetWatchesRequest(watches=watches, listen=listen)
        return await self.change(request, v1.SetWatchesResponse)

    async def reboot(self) -> v1.RebootResponse:
        """Switches off and on, keeping battery RAM and the clock."""
        return await self.change(v1.RebootRequest(), v1.RebootResponse)

    @names_mistakes
    async def advance_clock(self, seconds: int) -> v1.AdvanceClockResponse:
        return await self.change(v1.AdvanceClockRequest(seconds=seconds), v1.AdvanceClockResponse)

    @names_mistakes
    async def tilt(self, x: float, y: float) -> v1.TiltResponse:
        """Tilts an MBC7 cartridge. At 1, its right edge (x) or its bottom edge (y) points down."""
        return await self.change(v1.TiltRequest(x=x, y=y), v1.TiltResponse)

    async def export_save(self) -> bytes:
        """The battery save, as the bytes of a `.sav` file."""
        return (await self._ask(v1.ExportSaveRequest(), v1.ExportSaveResponse)).save

    async def start_recording(self, options: v1.RecordingOptions | None = None) -> v1.Recording:
        request = v1.StartRecordingRequest(options=options)
        return (await self.change(request, v1.StartRecordingResponse)).recording

    @names_mistakes
    async def stop_recording(
        self, outcome: Outcome | None = None, reason: str = ""
    ) -> v1.Recording:
        claim = to_wire(v1.Outcome, outcome, "outcome")
        request = v1.StopRecordingRequest(outcome=claim, reason=reason)
        return (await self.change(request, v1.StopRecordingResponse)).recording

    @names_mistakes
    async def mark(self, label: str) -> v1.MarkResponse:
        """Opens a section of the playtest report."""
        return await self.change(v1.MarkRequest(label=label), v1.MarkResponse)

    @names_mistakes
    async def event(self, name: str, data: Mapping[str, Any] | None = None) -> v1.AddEventResponse:
        """Adds the caller's event to the recording."""
        text = json.dumps(dict(data), ensure_ascii=False) if data else ""
        return await self.change(v1.AddEventRequest(name=name, data_json=text), v1.AddEventResponse)

    @names_mistakes
    async def claim(self, tokens: int = 0, cost: float = 0, note: str = "") -> v1.ClaimResponse:
        """Records the tokens and US dollars spent since the last claim. A grant to play may."""
        request = v1.ClaimRequest(tokens=tokens, cost=cost, note=note)
        return await self.change(request, v1.ClaimResponse)

    @names_mistakes
    async def save_checkpoint(self, label: str = "") -> v1.Checkpoint:
        request = v1.SaveCheckpointRequest(label=label)
        return (await self.change(request, v1.SaveCheckpointResponse)).checkpoint

    async def restore(
        self, checkpoint: v1.Checkpoint | str, **wanted: Unpack[CaptureOptions]
    ) -> Observation:
        request = restore_request(checkpoint, **wanted)
        return Observation(
            await self.change(request, v1.RestoreCheckpointResponse), request.capture
        )

    async def grant(self, right: Literal["watch", "play", "inspect"]) -> v1.CreateGrantResponse:
        """Mints a `token` that is all its holder needs for this session."""
        request = v1.CreateGrantRequest(right=to_wire(v1.Right, right, "right"))
        return await self._ask(request, v1.CreateGrantResponse)

    async def revoke(self, grant: v1.CreateGrantResponse | str) -> bool:
        """False when the session had no such grant."""
        grant_id = grant if isinstance(grant, str) else grant.grant.grant_id
        request = v1.RevokeGrantRequest(grant_id=grant_id)
        return (await self._ask(request, v1.RevokeGrantResponse)).revoked
