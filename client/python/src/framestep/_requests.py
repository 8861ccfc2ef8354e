"""Keyword arguments into requests."""

import operator
from collections.abc import Iterable
from typing import Literal, TypedDict, Unpack

from . import v1
from ._memory import Range, wire_range
from ._options import takes
from ._words import Inputs, parse_inputs, to_wire

ImageFormat = Literal["png", "rgb", "grey", "contact_sheet", "none"]
Span = tuple[int | None, int | None]
"""Both ends included. `None` is the branch's own end."""


class CaptureOptions(TypedDict, total=False):
    """What to get back with a reply. None of it changes the game."""

    image: ImageFormat | None
    """Ask for pictures. "none" gives their frames and digests only."""
    samples: int | None
    """How many, evenly spread, the last at the end. One if only `image` is given."""
    scale: int
    """Enlarges PNG pictures 1 to 4 times."""
    downscale: int
    """Shrinks "rgb" and "grey" pictures by 1, 2, 4 or 8."""
    variables: str | Iterable[str]
    """Read at the end, as in `score` or `$C0A0:u16`."""
    memory: Range | Iterable[Range]
    describe: bool
    """Get the scene in words, as `description`."""


class StepOptions(CaptureOptions, total=False):
    until: str
    """Stop at the end of the first frame on which this condition holds."""
    stop_at_breakpoint: bool
    stop_at_crash: bool
    """Stop, as "cpu_locked", on the frame on which `moment.crash` becomes set."""
    stop_on_error: bool
    """Stop, as "error", on the first frame with a runtime error that is no mere warning."""
    sound: bool
    partner: Inputs
    """What the other console of a linked session holds meanwhile."""
    partner_capture: CaptureOptions | None
    """What to get back of that console, as the result's `partner`."""
    request_id: str
    """In place of a fresh id: to cancel this step by name, or to settle an unknown outcome."""
    expected_revision: int | None
    """In place of the revision that the handle last saw."""


@takes(CaptureOptions)
def capture(
    *,
    image: ImageFormat | None = None,
    samples: int | None = None,
    scale: int = 1,
    downscale: int = 1,
    variables: str | Iterable[str] = (),
    memory: Range | Iterable[Range] = (),
    describe: bool = False,
) -> v1.Capture:
    return v1.Capture(
        sample_count=int(image is not None) if samples is None else samples,
        image=image_options(image, scale, downscale),
        variables=listed(variables),
        memory=map(wire_range, [memory] if isinstance(memory, Range) else memory),
        describe=v1.DescribeOptions() if describe else None,
    )


def image_options(image: ImageFormat | None, scale: int, downscale: int) -> v1.ImageOptions:
    wire = to_wire(v1.ImageFormat, image, "image format")
    return v1.ImageOptions(format=wire, scale=scale, downscale=downscale)


@takes(StepOptions)
def step_request(
    inputs: Inputs,
    *,
    until: str = "",
    stop_at_breakpoint: bool = False,
    stop_at_crash: bool = False,
    stop_on_error: bool = False,
    sound: bool = False,
    partner: Inputs = "",
    partner_capture: CaptureOptions | None = None,
    request_id: str = "",
    expected_revision: int | None = None,
    **wanted: Unpack[CaptureOptions],
) -> v1.StepRequest:
    return v1.StepRequest(
        request_id=request_id,
        expected_revision=expected_revision,
        inputs=parse_inputs(inputs),
        capture=capture(**wanted) if wanted else None,
        until=until,
        stop_at_breakpoint=stop_at_breakpoint,
        stop_at_crash=stop_at_crash,
        stop_on_error=stop_on_error,
        sound=sound,
        partner_inputs=parse_inputs(partner) if partner else None,
        partner_capture=capture(**partner_capture) if partner_capture else None,
    )


def restore_request(
    checkpoint: v1.Checkpoint | str, **wanted: Unpack[CaptureOptions]
) -> v1.RestoreCheckpointRequest:
    return v1.RestoreCheckpointRequest(
        checkpoint_id=checkpoint_id(checkpoint), capture=capture(**wanted) if wanted else None
    )


def poke_request(target: str | int, value: int | str | bytes) -> v1.PokeRequest:
    request = v1.PokeRequest(target=place_text(target))
    set_content(request, value)
    return request


def checkpoint_id(checkpoint: v1.Checkpoint | str) -> str:
    return checkpoint if isinstance(checkpoint, str) else checkpoint.checkpoint_id


def recording_id(recording: v1.Recording | str) -> str:
    return recording if isinstance(recording, str) else recording.recording_id


def frame_range(span: Span) -> v1.FrameRange:
    return v1.FrameRange(from_frame=span[0], to_frame=span[1])


def listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def place_text(place: str | int) -> str:
    return place if isinstance(place, str) else f"${place:04X}"


def number_text(number: str | int) -> str:
    return number if isinstance(number, str) else f"{operator.index(number):d}"


def set_content(write: v1.PokeRequest | v1.Assignment, value: int | str | bytes) -> None:
    if isinstance(value, bytes | bytearray):
        write.data = bytes(value)
    else:
        write.value = number_text(value)
