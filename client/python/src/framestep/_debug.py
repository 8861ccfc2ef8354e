"""Questions about what happened inside frames, for a session or a recording."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar

from google.protobuf.message import Message
from PIL import Image

from . import v1
from ._caller import Caller
from ._coverage import Coverage
from ._memory import Range, wire_range
from ._options import names_mistakes
from ._requests import Span, frame_range, listed, number_text, place_text, set_content
from ._search import Search
from ._words import to_wire

M = TypeVar("M", bound=Message)


class AsyncQuestions(ABC):
    """Each is answered by playing a copy again, and changes nothing.

    A place is a symbol, an address or a line, as in "main+$1F", "01:4A20" or "player.c:42". An
    unset `frame` is the last.
    """

    @abstractmethod
    async def _ask(self, request: Any, reply: type[M]) -> M:
        """Fills in what the request is about, and sends it."""

    @names_mistakes
    async def explain(
        self, *, frames: Span | None = None, pictures: bool = True
    ) -> v1.ExplainResponse:
        """The crashes, hangs and misuses, each with the instruction that set it off."""
        request = v1.ExplainRequest(
            frames=frame_range(frames) if frames else None, omit_pictures=not pictures
        )
        return await self._ask(request, v1.ExplainResponse)

    @names_mistakes
    async def find_writes(
        self,
        variable: str | int,
        *,
        frame: int | None = None,
        max_writes: int = 0,
        changed: bool = False,
        made_true: str = "",
    ) -> v1.FindWritesResponse:
        """Who wrote a variable, newest first: all, or those that changed it or met a condition."""
        request = v1.FindWritesRequest(
            variable=place_text(variable),
            frame=frame,
            max_writes=max_writes,
            changed=changed,
            made_true=made_true,
        )
        return await self._ask(request, v1.FindWritesResponse)

    @names_mistakes
    async def list_instructions(
        self,
        *,
        frames: Span | None = None,
        function: str = "",
        max_instructions: int = 0,
        skip: int = 0,
    ) -> v1.ListInstructionsResponse:
        """What ran in some frames, or in the last, with the registers before each."""
        request = v1.ListInstructionsRequest(
            frames=frame_range(frames) if frames else None,
            function=function,
            max_instructions=max_instructions,
            skip=skip,
        )
        return await self._ask(request, v1.ListInstructionsResponse)

    @names_mistakes
    async def disassemble(
        self,
        place: str | int = "",
        *,
        before: int | None = None,
        after: int | None = None,
        frame: int | None = None,
    ) -> v1.DisassembleResponse:
        """The code around a place, or around PC."""
        request = v1.DisassembleRequest(
            place=place_text(place), before=before, after=after, frame=frame
        )
        return await self._ask(request, v1.DisassembleResponse)

    @names_mistakes
    async def find_hit(
        self,
        place: str | int = "",
        *,
        condition: str = "",
        nth: int = 1,
        frames: Span | None = None,
        variables: str | Iterable[str] = (),
    ) -> v1.FindHitResponse:
        """The machine at the nth time that a place was reached or a condition became true."""
        request = v1.FindHitRequest(
            place=place_text(place),
            condition=condition,
            nth=nth,
            frames=frame_range(frames) if frames else None,
            variables=listed(variables),
        )
        return await self._ask(request, v1.FindHitResponse)

    @names_mistakes
    async def draw_video(
        self,
        view: Literal["tiles", "background", "window", "objects"],
        *,
        frame: int | None = None,
        scale: int = 0,
    ) -> Image.Image:
        """A picture of the tiles, a whole map or the objects."""
        wire = to_wire(v1.VideoView, view, "view")
        request = v1.DrawVideoRequest(view=wire, frame=frame, scale=scale)
        return Image.open(io.BytesIO((await self._ask(request, v1.DrawVideoResponse)).png))

    @names_mistakes
    async def call_routine(
        self,
        routine: str | int,
        *,
        registers: Mapping[str, int | str] | None = None,
        assignments: Mapping[Any, int | str | bytes] | None = None,
        stack: bytes = b"",
        interrupts: bool = False,
        frame: int | None = None,
        max_frames: int = 0,
        variables: str | Iterable[str] = (),
        memory: Range | Iterable[Range] = (),
    ) -> v1.CallRoutineResponse:
        """Runs one routine on a copy. `assignments` are written first, as by `poke`."""
        request = v1.CallRoutineRequest(
            routine=place_text(routine),
            stack=stack,
            interrupts=interrupts,
            frame=frame,
            max_frames=max_frames,
            variables=listed(variables),
            memory=map(wire_range, [memory] if isinstance(memory, Range) else memory),
        )
        for name, number in (registers or {}).items():
            request.registers[name] = number_text(number)
        for target, value in (assignments or {}).items():
            set_content(request.assignments.add(target=place_text(target)), value)
        return await self._ask(request, v1.CallRoutineResponse)

    @names_mistakes
    async def search(self, *clues: int | str, within: Search | None = None) -> Search:
        """Finds a variable, or narrows an earlier search.

        A clue is the number that it equals; "changed", "same", "rose" or "fell" since the clue
        before; or "any". "300:rose" is about frame 300.
        """
        so_far = within.reply.search if within else b""
        request = v1.SearchMemoryRequest(clues=map(number_text, clues), search=so_far)
        return Search(await self._ask(request, v1.SearchMemoryResponse))

    @names_mistakes
    async def coverage(self, *, frames: Span | None = None) -> Coverage:
        """What ran and what did not, after the first of these frames or in all there are."""
        span = frame_range(frames) if frames else v1.FrameRange()
        request = v1.MeasureCoverageRequest(frames=span, with_outline=True)
        reply = await self._ask(request, v1.MeasureCoverageResponse)
        coverage = Coverage(reply.coverage, reply.outline)
        while reply.has_later_frames and not span.HasField("to_frame"):
            rest = v1.FrameRange(from_frame=reply.searched.to_frame)
            request = v1.MeasureCoverageRequest(frames=rest, starts_crashed=reply.ends_crashed)
            reply = await self._ask(request, v1.MeasureCoverageResponse)
            coverage |= reply.coverage
        return coverage


class AsyncDebugger(AsyncQuestions):
    """A session's questions, asked of one branch of a recording."""

    def __init__(self, caller: Caller, recording_id: str, branch: int | None) -> None:
        self._caller = caller
        self._recording_id = recording_id
        self._branch = branch

    async def _ask(self, request: Any, reply: type[M]) -> M:
        request.MergeFrom(type(request)(recording_id=self._recording_id, branch=self._branch))
        return await self._caller.call(request, reply)
